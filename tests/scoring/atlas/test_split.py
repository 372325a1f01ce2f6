from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.atlas.split import Split, by_pool
from scoring.core.cases import Case, Cases, Pool, Visibility
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from tests.support import SUITE, folder


def make(count, side="a", group="g", **more):
    return [Case(f"{side}/{group}/{n}", {}, {side: 1}, {"defect": group}, **more) for n in range(count)]


def pools(cases, earlier=(), **split):
    return {
        case.id: case.pool is Pool.PRIVATE
        for case in Split(**split).apply(Cases.of(cases), "defect", dict(earlier))
    }


@given(
    st.dictionaries(st.tuples(st.sampled_from("abc"), st.sampled_from("pqrstu")), st.integers(1, 30)),
    st.floats(0.05, 0.95),
    st.text(max_size=4),
)
def test_each_side_and_each_group_in_it_gets_its_share_to_within_one(sizes, share, seed):
    cases = make(20, "d") + [case for stratum, count in sizes.items() for case in make(count, *stratum)]
    found = pools(cases, share=share, seed=seed)
    for start in ["", *"abcd", *(f"{side}/{group}" for side, group in sizes)]:
        members = [private for case_id, private in found.items() if case_id.startswith(start)]
        assert abs(sum(members) - share * len(members)) <= 1
    assert pools(cases[::-1], share=share, seed=seed) == found


def test_the_seed_decides_and_gives_every_case_its_turn():
    cases = make(8) + [case for group in "pqrs" for case in make(1, "b", group)]
    turns = Counter()
    for seed in range(400):
        turns.update(case for case, private in pools(cases, share=0.25, seed=str(seed)).items() if private)
    assert all(70 < turns[case.id] < 130 for case in cases)


def test_a_stated_visibility_is_kept_and_a_named_case_is_private():
    cases = make(4, "a", "shown", visibility=Visibility.OPEN) + make(9)
    split = Split(ids=("a/g/0",), share=0.5).apply(Cases.of(cases), "defect", {})
    assert Counter(case.visibility for case in split) == {"open": 4, "private": 5, None: 4}
    assert split[4].pool is Pool.PRIVATE


def test_no_case_changes_pool_and_the_share_holds_as_cases_come_one_by_one():
    cases, before = make(60), {}
    for count in range(10, 61):
        after = pools(cases[:count], before, share=0.3, seed="s")
        assert after.items() >= before.items()
        assert abs(sum(after.values()) - 0.3 * count) <= 1
        before = after


def test_a_case_keeps_its_pool_when_it_is_corrected_and_others_go():
    cases = make(20, "a") + make(20, "b")
    before = pools(cases, share=0.5, seed="s")
    later = [replace(case, sides={"b": 1}, groups={"defect": "new"}) for case in cases[5:15]] + cases[15:]
    assert pools(later, before, share=0.5, seed="s") == {case.id: before[case.id] for case in later}


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"ids": ("a/g/0",)}, "With 1 of 5 cases private, no private case counts toward b."),
        ({"ids": ("a/g/0", "b/g/0")}, "no public case counts toward b."),
        ({"share": 0.95}, "no public case counts toward a or b."),
        ({"share": 0.01}, "A private share of 0.01 makes no case private."),
        ({"ids": ("a/g/9",)}, "not in the atlas: a/g/9."),
    ],
)
def test_a_split_that_cannot_be_scored_is_refused(split, message):
    with pytest.raises(InputError, match=message):
        by_pool(Split(**split).apply(Cases.of(make(4) + make(1, "b")), "defect", {}))


def test_with_no_split_there_are_no_pools():
    assert by_pool(Split().apply(Cases.of(make(4)), "defect", {})) == {}


def test_a_prepared_version_takes_its_pools_from_the_one_before(tmp_path):
    def private(name, files, **more):
        atlas, pack = folder(tmp_path / name, files), tmp_path / f"{name}.pack"
        PrepareTask(
            path=atlas,
            name=name,
            pack=pack,
            limits=Limits(),
            options=ReadOptions(private_share=0.5, seed="s"),
            **more,
        )()
        with Pack(pack) as prepared:
            return {case.id: case.pool is Pool.PRIVATE for case in prepared.cases()}

    larger = SUITE | {f"valid/plain/new{n}.txt": f"good new {n}" for n in range(40)}
    first = private("first", SUITE)
    second = private("second", larger, earlier=tmp_path / "first.pack")
    assert second.items() >= first.items()
    assert sum(second.values()) == 24
    assert not private("afresh", larger).items() >= first.items()
