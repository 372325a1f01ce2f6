from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from scoring.core.cases import Case
from scoring.evaluation.registry import get_kind
from scoring.kind import Reading
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.ceilings import find_ceilings
from tests.support import SUITE, indexed

contents = st.lists(st.integers(0, 6), min_size=1, max_size=14)


@given(contents, contents)
def test_the_ceiling_is_the_best_score_of_any_verifier(valid, invalid):
    labelled = list(enumerate([(True, n) for n in valid] + [(False, n) for n in invalid]))
    cases = [Case(str(i), Artifact(label, "")._asdict(), {}) for i, (label, _) in labelled]
    files = {str(i): {"case": bytes([n])} for i, (_, n) in labelled}
    best = max(
        min(sum(accepts[n] for n in valid) / len(valid), sum(not accepts[n] for n in invalid) / len(invalid))
        for accepts in product([True, False], repeat=7)
    )
    assert find_ceilings(Reading(cases, files)) == ({"default": best} if best < 1 else {})


def test_the_same_bytes_under_both_labels_lower_it_and_no_case_is_named(load):
    outline = load(SUITE | {"invalid/copy/twin.txt": "good 1"}).outline
    assert outline.ceilings == {"default": 4 / 5}
    assert "twin" not in outline.model_dump_json() + " ".join(get_kind("verifiers").caveats(outline))


def test_whatever_a_verifier_is_told_can_tell_cases_apart(load):
    def ceilings(**difference):
        same = {"text": "same", "anchor": "a"}
        atlas = indexed({"id": "a", "valid": True, **same}, {"id": "b", "valid": False, **same, **difference})
        return load(atlas).outline.ceilings

    assert ceilings(title="Not told") == ceilings(path="b.json") == {"artifact-only": 0, "anchored": 0}
    assert ceilings(anchor="b") == ceilings(text="other", tags=["requires-anchor"]) == {"artifact-only": 0}
    assert ceilings(family="other") == {}
