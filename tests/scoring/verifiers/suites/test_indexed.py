import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from tests.support import SUITE, indexed, tarred, write, zipped

GOOD, BAD = {"id": "good", "valid": True}, {"id": "bad", "valid": False}


@pytest.fixture
def read(prepare):
    def read(atlas, **limits):
        with Pack(prepare(atlas, **limits)) as pack:
            return pack.outline, {case.id: case for case in pack.cases()}

    return read


def test_the_digest_is_the_same_however_the_atlas_was_packed(read, tmp_path):
    wrapped = {f"suite-main/tests/{name.capitalize()}": text for name, text in reversed(SUITE.items())}
    sources = [SUITE, write(tmp_path / "a.zip", zipped(wrapped)), write(tmp_path / "a.tgz", tarred(wrapped))]
    assert len({read(source)[0].digest for source in sources}) == 1


def test_the_digest_covers_labels_content_and_anchors_but_not_descriptions(read):
    def digest(**change):
        return read(indexed(GOOD, BAD, {"id": "third", "valid": True, "text": "same", **change}))[0].digest

    assert digest() == digest(title="A title", severity="high", visibility="open", path="moved.txt")
    assert len({digest(), digest(valid=False), digest(text="other"), digest(anchor="a"), digest(id="x")}) == 5


def test_a_misspelt_key_gets_a_warning_and_either_name_gives_the_anchor(read):
    outline, cases = read(
        indexed(GOOD | {"visiblity": "closed"}, BAD | {"expected_fingerprint": None, "anchor": "a"})
    )
    assert outline.warnings == ["These keys in the index mean nothing here, and were passed over: visiblity."]
    assert cases["bad"].data["anchor"] == "a"


def test_an_index_describes_its_cases(read):
    bad = BAD | {
        "defect": "torn",
        "severity": "high",
        "title": "Torn",
        "caught_by": "Looking",
        "anchor": "f00",
    }
    outline, cases = read(indexed(GOOD, bad | {"visibility": "Open"}) | {"spare.txt": ""})
    assert cases["bad"].groups == {"defect": "torn", "family": "notes", "severity": "high"}
    assert [(g.name, g.title, g.notes) for g in outline.groups] == [
        ("torn", "Torn", {"Caught by": "Looking"})
    ]
    assert (outline.tracks, outline.visibilities) == (["artifact-only", "anchored"], {"open": 1})
    assert outline.warnings == ["No case uses: spare.txt."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_saved_on_windows_reads_as_the_clean_one(read, encoding):
    files = indexed(GOOD, BAD | {"visibility": "closed"})
    saved = files["index.json"].replace("\n", "\r\n").replace("cases/", "cases\\\\").replace("visib", "Visib")
    assert read(files | {"index.json": saved.encode(encoding)}) == read(files)


@pytest.mark.parametrize(
    ("atlas", "message"),
    [
        (
            indexed(GOOD, BAD | {"text": None}),
            "index.json: case 'bad' names 'cases/1.txt', which is not in the",
        ),
        (indexed(GOOD, BAD, BAD), "index.json repeats the id 'bad'"),
        (indexed(GOOD), "has no invalid case"),
        (indexed(), "has no valid and no invalid case"),
        ({"invalid/a.txt": "x"}, "has no valid case"),
        (indexed(GOOD, BAD, n_valid=2), "says that n_valid is 2, but its cases make it 1"),
        (indexed(GOOD, BAD, digest="00"), "states the digest 00, but"),
        (
            indexed(GOOD, BAD | {"path": "../x", "text": None}),
            "at cases[1].path: '../x' is not a path in the",
        ),
        (indexed(GOOD, BAD | {"path": ".", "text": None}), "The whole atlas cannot be a case"),
        (indexed(GOOD, BAD | {"path": "index.json", "text": None}), "names 'index.json', which is not in"),
        (indexed(GOOD, {"id": "x"}), "at cases[1].valid: Field required"),
        (indexed(GOOD, BAD | {"valid": "maybe"}), "at cases[1].valid: Input should be a valid boolean"),
        (indexed(GOOD, BAD | {"visibility": "secret"}), "at cases[1].visibility: Input should be 'open', "),
        (indexed(GOOD, BAD | {"id": "a\0"}), "at cases[1].id: Text cannot hold a NUL"),
        (indexed(GOOD, BAD | {"title": "\ud800"}), "at cases[1].title"),
        (SUITE | {"index.json": "{}"}, "index.json, at cases: Field required"),
        ({"index.json": "[]"}, "index.json: Input should be an object"),
        (
            SUITE | {"invalid/loud/1.json": "{}"},
            "invalid/loud/1.txt would have the id 'invalid/loud/1', as invalid/loud/1.json has. Keep one",
        ),
        (
            {f"{top}/{name}": "" for top in "ab" for name in SUITE},
            "more than one atlas: a/invalid, b/invalid",
        ),
        (SUITE | {"number/invalid/nan.txt": ""}, "more than one atlas: invalid, number/invalid"),
        (SUITE | {"v2/valid/a.txt": "", "v2/invalid/a.txt": ""}, "more than one atlas: invalid, v2/invalid"),
        ({"notes.txt": "x"}, "does not look like an atlas. A verifiers atlas has an index.json, or the two"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_faulty_atlas_is_refused_with_the_file_and_the_cause(read, tmp_path, atlas, message):
    with pytest.raises(InputError) as refusal:
        read(write(tmp_path / "mine.zip", zipped(atlas)))
    assert str(refusal.value).startswith("mine.zip")
    assert message in str(refusal.value)


def test_the_number_and_size_of_cases_are_limited(read):
    assert read(SUITE, cases=8)[0].cases == 8
    with pytest.raises(InputError, match="has 8 cases, and the limit is 7"):
        read(SUITE, cases=7)
    with pytest.raises(InputError, match="case 'valid/big' is over the limit of 1 MB"):
        read(SUITE | {"valid/big.txt": bytes(2**20 + 1)}, case_mb=1)


def test_accents_read_the_same_whoever_packed_the_atlas(read):
    one, two = "\u00e9", "e\u0301"
    assert read(SUITE | {f"valid/{one}/a.txt": ""}) == read(SUITE | {f"valid/{two}/a.txt": ""})
    listed = indexed(GOOD, BAD | {"id": f" {two} ", "path": one, "text": None, "weight": float("nan")})
    assert list(read(listed | {two: "bad"})[1]) == ["good", one]


def test_two_names_for_the_anchor_must_agree(load):
    def atlas(anchor):
        both = {"anchor": anchor, "expected_fingerprint": "f00"}
        return indexed({"id": "a", "valid": True, **both}, {"id": "b", "valid": False})

    assert load(atlas("f00")).cases["a"].data["anchor"] == "f00"
    with pytest.raises(InputError, match=r"at cases\[0\]: anchor and expected_fingerprint .* differ"):
        load(atlas("ba2"))


def test_a_case_counts_under_each_of_its_tags(run, load):
    atlas = load(
        indexed(
            {"id": "a", "valid": True, "tags": ["x", "y", "x"]},
            {"id": "b", "valid": False, "tags": ["y", "Requires-Anchor"]},
            {"id": "c", "valid": False},
        )
    )
    assert atlas.outline.facets == ["defect", "family", "tag"]
    assert [case.metadata.in_group("tag", "x") for case in atlas.cases.values()] == [True, False, False]
    by_tag = run("def verify(path): return True", "v.py", atlas=atlas).breakdowns["tag"]
    counts = {tag: (totals.correct, totals.cases) for tag, totals in by_tag.items()}
    assert counts == {"x": (1, 1), "y": (1, 2), "": (0, 1)}
