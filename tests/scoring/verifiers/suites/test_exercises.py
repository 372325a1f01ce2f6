import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.registry import get_kind
from scoring.verifiers.suites.statements import Statement

DATA = {
    f"data/{name}.{end}": name for name in ("sample/1", "secret/a/1", "secret/b/1") for end in ("in", "ans")
}
CHECKER = "def check(given, output, expected): return True"


def package(problem="", **more):
    return {f"p/{name}": text for name, text in {"problem.yaml": problem, **DATA, **more}.items()}


def test_the_published_package_loads_with_no_flag(load, reference_suites):
    atlas = load(reference_suites / "oddecho.zip", rules={"sides": "family"})
    assert atlas.outline.sides == [("subtask1", 3), ("subtask2", 13)]
    assert [name for name, case in atlas.cases.items() if case.visibility] == ["sample/1", "sample/2"]
    assert "not applied: on_reject, grader_flags, accept_score" in " ".join(atlas.outline.notes)
    assert not atlas.outline.built_in_recipe
    for part in (
        "# Odd Echo\n\nECHO!",
        "## Input\n\nThe first line of the input contains an integer N (1 ≤ N ≤ 10).",
        "| Group | Points | Constraints |\n| --- | --- | --- |\n| 1 | 1 | N is always 5 |",
        "Output\n\n```\nhello\nam\necho\n```",
        "Credits: Johan Sannemo.",
    ):
        assert part in atlas.outline.description


def test_a_folder_of_inputs_and_answers_opens_only_its_samples(load):
    names = ["sample1", "Samples/a", "hard/sample_size", "secret/sample", "7"]
    files = {f"hw/{name}.{end}": name for name in names for end in ("in", "out")}
    atlas = load(files | {"hw/7.ans": "the answer", "hw/statement.md": "Add $a_1 + b^2$."})
    assert {name: case.visibility for name, case in atlas.cases.items()} == {
        name: "open" if name in names[:2] else None for name in names
    }
    assert atlas.contents["7"]["expected"] == b"the answer"
    assert atlas.outline.rules == {"output": "tokens"}
    assert atlas.outline.description.startswith("Add a₁ + b².")
    assert "Not matched, and not read: 7.out." in atlas.outline.notes


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (package("type: interactive"), "the type interactive"),
        (package("type: [scoring, multi-pass]"), "the type multi-pass"),
        (package("type: submit-answer"), "the type submit-answer"),
        (package("validation: custom interactive", **{"checker.py": CHECKER}), "the validation interactive"),
        (package("validation: custom score", **{"checker.py": CHECKER}), "the validation score"),
        (package("validation: custom"), "custom output validator"),
        (package(**{"output_validator/v.cpp": ""}), "custom output validator"),
        (package("scoring: {objective: min}"), "objective min"),
        (package("languages: [cpp]"), "a choice of languages"),
        (package("allow_file_writing: true"), "allow_file_writing"),
        (package("problem_format_version: 2031-01"), "2031-01"),
        (package("limits: {memory: lots}"), "'lots' cannot be the limit memory"),
        (package("limits: {stack: 8}"), "unknown key 'stack'"),
        (package("limits: 3"), "limits must have keys and values"),
        (package("a: [b"), "not valid YAML"),
        (package("validator_flags: sorted"), "no flag 'sorted'"),
        (package("validator_flags: float_tolerance"), "tolerance must be a number"),
        (package(**{"include/cpp/main.cpp": ""}), "included files"),
        (package(**{"graders/g.py": ""}), "a custom grader"),
        (package(**{"data/secret/a/testdata.yaml": "grading: custom"}), "a custom grader"),
        (package(**{"data/secret/a/1.yaml": "args: [x]"}), "arguments for the program"),
        (package(**{"data/secret/a/1.files/x.txt": ""}), "files for the program to open"),
        (package(**{"data/secret/a/2.in": ""}), "no expected output for secret/a/2"),
        (package(**{"checker.py": "def verify(): pass"}), "must define check"),
        (package() | {f"q{name[1:]}": text for name, text in package().items()}, "several problems"),
        ({"1.in": "", "1.out": "", "2.in": ""}, "no expected output for 2"),
        ({"1.in": "", "1.out": "", "tools/checker.py": CHECKER}, "has tools/checker.py"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(load, files, named):
    with pytest.raises(InputError, match=named):
        load(files)


def test_a_packages_limits_replace_defaults_but_not_choices_or_the_sites_caps(load):
    outline = load(package("limits: {time_limit: 1.5, memory: 256, output: 4000}")).outline
    limits = outline.limits_in_force(Limits.from_environment().but(program_memory_mb=2048))
    assert (limits.program_seconds, limits.program_memory_mb, limits.output_mb) == (1.5, 2048, 16)
    assert "The limit output is cut to 16" in outline.warnings[0]
    assert load(package(**{".timelimit": "2\n"})).outline.limits == {"program_seconds": 2}
    assert outline.limits_in_force(Limits(program_seconds=2000)).run_seconds > 3 * 2000


def test_the_download_reads_back_with_its_limits_and_flags_and_has_nothing_else(load):
    more = {"data/secret/test_group.yaml": "output_validator_args: [case_sensitive]"}
    atlas = load(package("limits: {time_limit: 2}", **more, **{"submissions/accepted/a.py": "SOLVED"}))
    with Pack(atlas.pack) as pack:
        files = dict(get_kind("verifiers").export(pack, [atlas.cases["sample/1"]]))
    assert {name for name in files if "/" in name} == {"sample/1.in", "sample/1.ans", "sample/1.yaml"}
    again = load(files)
    assert again.cases == {"sample/1": atlas.cases["sample/1"]}
    assert (again.outline.limits, again.outline.rules) == ({"program_seconds": 2}, {"output": "tokens"})


@pytest.mark.parametrize(
    ("latex", "markdown"),
    [
        (r"$1 \leq a_i \le 2 \cdot 10^{9}$, $x_{lo}$, $\frac{a+b}{2}$", r"1 ≤ aᵢ ≤ 2 · 10⁹, x\_lo, (a+b)/2"),
        ("a\nb % why\n\n``c''---\\textbf{d} \\texttt{e\\_f} 5\\% \\'e", "a b\n\n“c”—**d** `e_f` 5% é"),
        (r"\begin{itemize}\item a\begin{enumerate}\item b\end{enumerate}\end{itemize}", "- a\n    1. b"),
        ("\\begin{Input}At most \\constant{max_n}.\\end{Input}", "## Input\n\nAt most 50."),
        ("\\begin{verbatim}\n *_% $\n\\end{verbatim}<b>", "```\n *_% $\n```\n\n\\<b>"),
        (r"a\iffalse sort it\fi\begin{comment}and add\end{comment}", "a"),
        (r"\illustration{0.3}{a.png}{A cave}{", "*A picture is left out here.* A cave"),
    ],
)
def test_latex_becomes_markdown(latex, markdown):
    assert Statement({"max_n": "50"}).from_latex(latex) == markdown


def test_markdown_keeps_its_code_and_prices():
    text = "For $5 or $6, `$a$` and $n \\ge 1$.{{nextsample}}<!-- Sort\nit. -->"
    assert Statement({}).from_markdown(text) == "For $5 or $6, `$a$` and n ≥ 1."
