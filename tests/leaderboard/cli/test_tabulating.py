import csv
import io
import json
import re
from pathlib import Path

import pytest

from scoring.core.errors import InputError
from scoring.core.statistics import Interval
from scoring.evaluation.local import LocalRunner
from scoring.reports.score_table import Cell, Heading, ScoreTable
from scoring.reports.tables import csv as as_csv
from scoring.reports.tables import latex, markdown
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, MISSES_QUIET, SUITE, folder, json_lines, run_file

ANSWERS, QUESTIONS = json.dumps(GRID_ANSWERS), json_lines(GRID_QUESTIONS)


@pytest.fixture
def scores(minrank):
    """Writes the files, and gives each entry's score or note by set, and what was said on standard error."""

    def scores(files, *arguments):
        folder(Path.cwd(), files)
        done = minrank("table", *arguments, "--format", "CSV")
        found = {}
        for row in csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff"))):
            sets = [name.removesuffix(" score") for name in row if name.endswith(" score")]
            found[row["entry"]] = {s: json.loads(row[f"{s} score"] or "null") for s in sets}
        return found, done.stderr

    return scores


def test_real_runs_group_by_their_data_set(scores, reference_paths):
    runs = sorted((reference_paths / "runs").glob("Qwen3-8B*"))
    found, said = scores({}, *runs, reference_paths / "questions/test_seen.json.gz")
    assert list(found.items()) == [
        ("Qwen/Qwen3-8B, thinking", {"PPNL_single": pytest.approx(0.880, abs=5e-4)}),
        ("Qwen/Qwen3-8B", {"PPNL_single": pytest.approx(0.069, abs=5e-4)}),
    ]
    assert said.count("Skipped") == said.count("test_seen.json.gz") == 1


def test_a_folder_of_runs_keeps_every_run_and_names_what_it_skips(scores):
    files = {
        "gens/1.json": run_file("S", "m", "ac"),
        "gens/2.json": run_file("S", "m", "ac", wrong="a"),
        "gens/more/plain.json": json.dumps(json.loads(run_file("", "", "ac"))["generations"]),
        "gens/other.json": json.dumps({"dataset_name": "GeoQA", "generations": [{"generated_answer": "x"}]}),
        "gens/empty.json": "",
    }
    found, said = scores(files, "gens", "gens/1.json")
    assert found == {"m (gens/1.json)": {"S": 1}, "plain": {"S": 1}, "m (gens/2.json)": {"S": 0}}
    assert "gens/2.json: 1 of the 2 answers could not be read" in said
    assert [line.partition(":")[0] for line in said.splitlines() if line.startswith("Skipped")] == [
        "Skipped gens/empty.json",
        "Skipped gens/other.json",
    ]


def test_answers_go_to_the_atlas_that_their_file_or_folder_names(scores):
    right = json.dumps(GRID_ANSWERS | {"b": "[(0,0),(0,1),(1,1),(2,1),(2,0)]"})
    files = {"easy.jsonl": QUESTIONS, "easy-2.jsonl": QUESTIONS}
    runs = {"gpt_EASY.json": ANSWERS, "easy-2/gpt.json": right, "llama/easy-2.json": ANSWERS}
    found, _ = scores(files | runs, *runs, "--atlas", "easy.jsonl", "--atlas", "easy-2.jsonl")
    assert found == {"gpt": {"easy": 1 / 3, "easy-2": 2 / 3}, "llama": {"easy": None, "easy-2": 1 / 3}}


def test_a_program_runs_on_every_atlas_that_takes_it(scores):
    loud = {name: text for name, text in SUITE.items() if "quiet" not in name}
    files = {
        f"{top}/cases/{name}": text
        for top, cases in (("a", SUITE), ("b", loud))
        for name, text in cases.items()
    }
    files |= {"q.jsonl": QUESTIONS, "v.py": MISSES_QUIET}
    found, said = scores(files, "v.py", "q.jsonl", "--atlas=a/cases", "--atlas=b/cases", "--atlas=q.jsonl")
    assert found == {"v": {"a": 0.75, "b": 1, "q": None}}
    assert "Skipped q.jsonl: it is one of the atlases." in said


@pytest.mark.parametrize(
    ("files", "atlases", "message"),
    [
        (
            {"1.json": run_file("S", "m", "ac"), "2.json": run_file("S", "n", "ca")},
            [],
            "their questions differ",
        ),
        ({"1.json": run_file("S", "m", "ac")[:-9]}, [], r"1\.json is not valid JSON"),
        ({"1.json": ANSWERS}, [], r"None of these files could be scored\.\nSkipped 1\.json: .* no --atlas"),
        ({"1.json": ANSWERS}, ["a.jsonl", "b.jsonl"], r"The answers in 1\.json could be for a or b"),
        ({"1.json": run_file("a", "m", "ac")}, ["a.jsonl"], r"1\.json, on a: 1\.json has 2 rows"),
    ],
)
def test_a_table_that_could_mislead_is_refused(scores, files, atlases, message):
    with pytest.raises(InputError, match=message):
        scores(files | dict.fromkeys(atlases, QUESTIONS), *files, *(f"--atlas={name}" for name in atlases))


def test_names_stay_text_in_every_format():
    cell = Cell(0.5, Interval(0.25, 0.75), best=False, notes=[])
    table = ScoreTable([Heading("=a_b", 2, [])], {"[_x]|<b>\n\\input{y} 5%&\x1b": [cell]})
    assert list(markdown(table))[2].startswith(
        r"| \[\_x\]\|\<b\> \\input{y} 5%\&\\x1b | 0.5000 (0.2500, 0.7500)"
    )
    assert (
        r"    {[}\_x]\textbar{}\textless{}b\textgreater{} "
        r"\textbackslash{}input\{y\} 5\%\&\textbackslash{}x1b & "
        r"0.5000 {\scriptsize (0.2500, 0.7500)} \\"
    ) in "".join(latex(table)).splitlines()
    assert next(as_csv(table)) == "\ufeffentry,'=a_b score,'=a_b low,'=a_b high,'=a_b note\r\n"


@pytest.fixture
def rows(minrank):
    def rows(*arguments):
        text = minrank("table", *arguments, "--format", "csv").stdout.removeprefix("\ufeff")
        return {row.pop("entry"): row for row in csv.DictReader(io.StringIO(text))}

    return rows


def test_the_published_figure_of_a_real_run(minrank, reference_paths):
    run = reference_paths / "runs/Qwen3-8B_think_PPNL_single.json.gz"
    assert "| **0.9192** " in minrank("table", run, "--metric", "optimal_ratio").stdout


def test_any_side_or_figure_can_be_a_column(minrank):
    folder(Path.cwd(), {"1.json": run_file("S", "m", "ac"), "2.json": run_file("S", "n", "ac", wrong="a")})
    metrics = [f"--metric={name}" for name in ("optimal_rate", "success_ratio", "distance")]
    lines = [
        line.strip() for line in minrank("table", ".", *metrics, "--format", "latex").stdout.splitlines()
    ]
    assert lines[7:13] == [
        r"& \multicolumn{3}{c}{S (n = 2)} \\",
        r"\cmidrule(lr){2-4}",
        r"Entry & optimal\_rate & success\_ratio & distance \\",
        r"\midrule",
        r"m & \textbf{1.0000} {\scriptsize (0.2065, 1.0000)} & \textbf{1.0000} & n/a \\",
        r"n & 0.0000 {\scriptsize (0.0000, 0.7935)} & 0.0000 & n/a \\",
    ]
    with pytest.raises(InputError, match=r"No run has the metric 'optimal'\. They have: score, optimal_rate"):
        minrank("table", ".", "--metric", "optimal")


def test_an_entrys_runs_and_reports_share_a_row_with_their_mean(minrank, rows):
    wrong = json.dumps(GRID_ANSWERS | {"a": "?"})
    files = {
        "q.jsonl": QUESTIONS,
        "gpt-4_seed1.json": ANSWERS,
        "gpt-4_seed2.json": wrong,
        "gpt-5/1.json": wrong,
    }
    folder(Path.cwd(), files)
    Path("gpt-4_seed3.json").write_text(minrank("score", "q.jsonl", "gpt-4_seed1.json", "--json").stdout)
    runs = [*sorted(Path().glob("gpt-4*")), "gpt-5/1.json", "--atlas", "q.jsonl", "--mean"]
    found = rows(*runs)
    assert list(found) == ["gpt-4", "gpt-5"]
    assert float(found["gpt-4"]["q score"]) == pytest.approx(2 / 9)
    assert (found["gpt-4"]["q runs"], found["gpt-5"]["q sd"]) == ("3", "")
    assert "**0.2222** ± 0.1925 (3)" in minrank("table", *runs).stdout


def test_a_report_needs_no_atlas_but_must_fit_one_that_it_names(minrank, rows):
    folder(
        Path.cwd(), {"q.jsonl": QUESTIONS, "other.jsonl": json_lines(GRID_QUESTIONS[:3]), "a.json": ANSWERS}
    )
    report = json.loads(minrank("score", "q.jsonl", "a.json", "--json").stdout)
    folder(
        Path.cwd(), {"m_other.json": json.dumps(report), "old.json": json.dumps(report | {"revision": "1"})}
    )
    name = f"questions {report['digest'][:8]} feasible_ratio"
    assert float(rows("m_other.json", "--metric", "feasible_ratio")["m_other"][name]) == 2 / 3
    assert ", revision 1 (n = 4)" in minrank("table", "m_other.json", "old.json").stdout
    with pytest.raises(InputError, match="a report on other questions than those of other"):
        minrank("table", "m_other.json", "--atlas", "other.jsonl")


def test_each_set_of_an_atlas_has_a_column(minrank, rows):
    files = {"q/easy.json": json.dumps(GRID_QUESTIONS[:2]), "q/hard.json": json.dumps(GRID_QUESTIONS[2:])}
    folder(Path.cwd(), files | {"a.json": ANSWERS})
    Path("saved.json").write_text(minrank("score", "q", "a.json", "--json").stdout)
    found = rows("a.json", "saved.json", "--atlas", "q")
    assert found["a"] == found["saved"]
    assert [float(found["a"][f"{name} score"]) for name in ("q", "q/easy", "q/hard")] == [1 / 3, 1 / 2, 0]
    assert "one side only" in found["a"]["q/easy note"]


def test_a_run_of_one_set_is_not_a_run_of_the_others(minrank, rows):
    files = {"q/easy.json": json.dumps(GRID_QUESTIONS[:2]), "q/hard.json": json.dumps(GRID_QUESTIONS[2:])}
    runs = {
        f"gpt_{name}.jsonl": json_lines({"id": i, "answer": GRID_ANSWERS[i], "output_tokens": n} for i in ids)
        for name, ids, n in (("easy", "ab", 10), ("hard", "cd", 30))
    }
    folder(Path.cwd(), files | runs)
    Path("saved.json").write_text(minrank("score", "q", "gpt_easy.jsonl", "--json").stdout)
    for flags in ([], ["--mean"]):
        found = rows(*runs, "saved.json", "--atlas=q", "--metric=score", "--metric=tokens_per_answer", *flags)
        assert {
            entry: [row[f"{name} score"] for name in ("q", "q/easy", "q/hard")]
            for entry, row in found.items()
        } == {"gpt": ["", "0.5", "0.0"], "saved": ["", "0.5", ""]}
        assert [float(found["gpt"][f"q/{name} tokens_per_answer"]) for name in ("easy", "hard")] == [10, 30]
    assert "Give its sets as one folder" in minrank("table", *runs, "--atlas=q").stderr


def test_a_run_with_missing_answers_has_a_footnote(minrank, rows):
    short = json.dumps({"a": GRID_ANSWERS["a"]})
    folder(Path.cwd(), {"q.jsonl": QUESTIONS, "whole.json": ANSWERS, "short.json": short})
    Path("saved.json").write_text(minrank("score", "q.jsonl", "short.json", "--json").stdout)
    found = rows("whole.json", "short.json", "saved.json", "--atlas=q.jsonl")
    note = "Some answers are missing, and count as wrong."
    assert {entry: row["q note"] for entry, row in found.items()} == {
        "whole": "",
        "short": note,
        "saved": note,
    }


def test_the_same_questions_are_prepared_once(scores, monkeypatch):
    prepared, prepare = [], LocalRunner.prepare
    monkeypatch.setattr(LocalRunner, "prepare", lambda *given: prepared.append(given[1]) or prepare(*given))
    files = {
        f"{model}.json": run_file("", model, ids) for model, ids in (("l", "ac"), ("m", "bc"), ("n", "ac"))
    }
    found, _ = scores(files, *files)
    assert (list(map(str, prepared)), found["n"]) == (["l.json", "m.json"], found["l"])


def test_rows_can_be_named_and_shares_be_percentages(minrank, scores):
    files = {"q.jsonl": QUESTIONS, "one.json": ANSWERS, "runs/t=1.json": json.dumps({"c": "[]"})}
    arguments = "one.json", "runs/t=1.json", "--atlas", "q.jsonl", "--name", "one=Ours, k=2"
    found, _ = scores(files, *arguments, "--name", "runs/t=1.json=Theirs")
    assert found == {"Ours, k=2": {"q": 1 / 3}, "Theirs": {"q": 0}}
    table = minrank("table", *arguments, "--percent", "--metric", "score", "--metric", "distance").stdout
    assert [cell.strip() for cell in table.splitlines()[0].split("|")[2:4]] == [
        "q (n = 4): score (%)",
        "q (n = 4): distance",
    ]
    assert re.search(r"Ours, k=2 +\| \*\*33\.3\*\* \(\d\.\d, \d\d\.\d\) +\| \d\.\d{4} ", table)
    with pytest.raises(InputError, match="'two=x' names no run"):
        minrank("table", *arguments, "--name", "two=x")
