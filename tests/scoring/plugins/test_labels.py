"""A plug-in, really installed, and the table reader that it stands on."""

import json

import pytest

from scoring import plugins
from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.registry import scorer_version
from scoring.evaluation.score import EarlierRun, ScoreTask
from tests.in_process import minrank
from tests.labels import PACKAGE, label_atlas, label_rows, predictions
from tests.support import folder, json_lines, write, zipped

pytestmark = pytest.mark.usefixtures("labels_kind")
ATLAS, PREDICTIONS = PACKAGE / "sample/atlas.csv", PACKAGE / "sample/predictions.csv"


def failing(*arguments):
    done = minrank(*arguments, "--json", status=1)
    assert not done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def score(tmp_path):
    def score(pack, content, name="predictions.csv", results="results", **more):
        path = write(tmp_path / "upload", content)
        return ScoreTask(
            path=path, name=name, pack=pack, results=tmp_path / results, limits=Limits(), **more
        )().report

    return score


def test_minrank_score_goes_by_the_worst_group():
    report = failing("score", ATLAS, PREDICTIONS, "--min-score", "0.6")
    assert (report["kind"], report["score"]) == ("labels", 0.5)
    values = {side: figures["value"] for side, figures in report["sides"].items()}
    assert values == {"English": 1, "French": 0.75, "German": 0.5}
    assert report["intervals"]["sides"]["German"] == pytest.approx([0.15, 0.85], abs=1e-3)
    assert [case["id"] for case in report["cases"] if not case["correct"]] == ["8", "10", "11"]


def test_minrank_check_audits_it(tmp_path):
    rows = label_rows(30)
    rows += [rows[0] | {"id": "copy"}, rows[1] | {"id": "clash", "label": "odd"}]
    rows.append({"id": "alone", "text": "east 1", "label": "odd", "group": "east"})
    report = failing("check", folder(tmp_path, label_atlas(rows)))
    assert {finding["code"]: finding["cases"] for finding in report["findings"]} == {
        "contradiction": ["q1", "clash"],
        "duplicate": ["q0", "copy"],
        "small_side": ["alone"],
        "label_leak": ["alone"],
        "lone_case": ["alone"],
    }


def test_a_receipt_can_name_the_package():
    assert scorer_version("labels") == f"{scorer_version('paths')}, minrank-labels 1.0.0"


def test_it_gets_private_cases_and_is_answered_from_its_download(labels_kind, tmp_path, score):
    atlas, pack = folder(tmp_path / "atlas", label_atlas()), tmp_path / "pack"
    PrepareTask(
        path=atlas, name="atlas", pack=pack, limits=Limits(), options=ReadOptions(private_share=0.25)
    )()
    with Pack(pack) as prepared:
        [questions] = [b"".join(content) for _, content in labels_kind.questions(prepared)]
        private = {case.id for case in prepared.cases() if case.pool == "private"}
    answers = predictions(questions, lambda asked: asked["id"] in private and "west" in asked["text"])
    summary = score(pack, answers, "predictions.jsonl")
    assert summary.totals.sides == {"north": (9, 9), "south": (9, 9), "west": (9, 9)}
    assert summary.private.totals.sides == {"north": (3, 3), "south": (3, 3), "west": (0, 3)}


def test_a_new_version_judges_only_what_changed(prepare, score, tmp_path):
    rows = label_rows(2)
    answers, old = predictions(json_lines(rows)), prepare(label_atlas(rows))
    score(old, answers, "a.jsonl", "earlier")
    new = prepare(label_atlas([rows[0] | {"label": "odd"}, *rows[2:], rows[1] | {"id": "new"}]))
    summary = score(new, answers, "a.jsonl", made_for=old, earlier=EarlierRun(old, tmp_path / "earlier"))
    assert (summary.cases_reused, summary.totals.counts) == (4, {"right": 4, "wrong": 1, "unanswered": 1})


NUMBERED = {"a.csv": "ID;Text;Label;Group\n1;a;0;g\n2;b;1;g\n3;c;True;g\n4;d;0.5;g"}
CLEAN = "id,prediction\n1,0\n2,1\n3,true\n4,0.5\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.tsv", CLEAN.upper().replace(",", "\t").encode("utf-16")),
        ("a.csv", "My run\n\n,Prediction,Id\n0,0.5,4\n\n1, TRUE ,3\n2,1.0,2\n3,0.0,1\n3,0.0,1"),
        ("a.jsonl", json_lines({"id": n + 1.0, "prediction": v} for n, v in enumerate([0, 1.0, True, 0.5]))),
        ("a.zip", zipped({"run/a.csv": CLEAN, "run/settings.json": "{}", "__MACOSX/._a.csv": "x"})),
    ],
    ids=range(5),
)
def test_predictions_read_alike_however_they_were_saved(prepare, score, name, content):
    assert score(prepare(NUMBERED), content, name).totals.score == 1


def test_an_empty_prediction_is_unanswered(prepare, score):
    content = (
        '{"id": 1, "prediction": NaN}\n{"id": 2, "prediction": null}\n{"id": 3, "prediction": "\\ud800"}'
    )
    assert score(prepare(NUMBERED), content, "a.jsonl").totals.counts == {"unanswered": 3, "wrong": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,guess\n1,0", "has no column called prediction. It needs: id, prediction."),
        ("prediction\n0", "has no column called id"),
        ("id,prediction\n1,0\n9,0", "line 3: the id '9' is unknown"),
        ("id,prediction\n1,0\n1,1", "line 3: it repeats the id '1', with other values"),
        ("id,prediction\n,0", "line 2: its id is not"),
        ('{"id": 1, "prediction": [0, 1]}', "its prediction is neither text nor a number"),
        ('[{"id": 1, "prediction": 0}, 7]', "row 2: it is not an object"),
    ],
)
def test_faulty_predictions_are_refused_with_their_place(prepare, score, content, message):
    with pytest.raises(InputError, match=message):
        score(prepare(NUMBERED), content, "answers")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,,g,", "line 2: it has no label"),
        ("1,a,x,g,hidden", "line 2: its visibility is 'hidden'"),
        ("1,a,x,g,Private\n2,b,y,g,\n3,c,x,h,", "no private case counts toward h"),
        ("\n".join(f"{n},a,x,{n}," for n in range(51)), "has 51 groups, and the limit is 50"),
    ],
    ids=range(4),
)
def test_a_faulty_atlas_is_refused(prepare, rows, message):
    with pytest.raises(InputError, match=message):
        prepare({"a.csv": f"id,text,label,group,visibility\n{rows}"})


def test_a_plug_in_that_drops_a_rows_visibility_cannot_make_it_public(labels_kind, monkeypatch, tmp_path):
    def prepared(visibility):
        rows = label_rows(4)
        rows[0]["visibility"] = visibility
        path = write(tmp_path / "atlas.jsonl", json_lines(rows))
        return PrepareTask(path=path, name=path.name, pack=tmp_path / visibility, limits=Limits())()

    def careless(tree, limits):
        rows = plugins.read_table(tree, ["label"], limits)
        return plugins.Reading(
            [plugins.Case(id_, {"label": row["label"]}, {"all": 1}) for id_, row in rows.items()]
        )

    monkeypatch.setattr(labels_kind, "read_atlas", careless)
    prepared("open")
    for visibility in ("closed", "private"):
        with pytest.raises(InputError, match="must give each Case its row's visibility"):
            prepared(visibility)
