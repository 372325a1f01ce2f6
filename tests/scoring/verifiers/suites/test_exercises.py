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
MERGES = "a0: &a0 {b: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(18))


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
    names = ["sample1", "Samples/a", "hard/sample_size", "secret/sample", "hidden/example1", "7"]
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
        (package("limits: {memory: 64}\nlimits: {time_limit: 1}"), "repeats a key"),
        (package("name: a\n---\ntype: interactive"), "more than one document"),
        (package(MERGES), "has aliases that make it"),
        (package(**{"domjudge-problem.ini": "special_run = 'talk'"}), "has special_run"),
        (package(**{"domjudge-problem.ini": "special_compare=float"}), "custom output validator .special_co"),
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


def test_domjudges_settings_may_be_quoted_or_empty_and_are_read_quickly(load):
    text = "name = a\ntimelimit = '2.5'\nspecial_run = ''\nspecial_compare =" + "\n" * 250_000
    assert load(package(**{"domjudge-problem.ini": text})).outline.limits == {"program_seconds": 2.5}


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (package("limits: {time_multiplier: 2}\nallow_file_writing: no"), "not applied: time_multiplier"),
        (package(**{"data/sample/1.ans.statement": ""}), "are not used: data/sample/1.ans.statement"),
        (package(**{"data/sample/1.out": ""}), "are not used: data/sample/1.out"),
        (package(**{"statement/problem.tex": r"Add. \input{limits}"}), "that it includes: limits"),
    ],
)
def test_what_changes_no_verdict_and_is_not_used_is_named(load, files, named):
    outline = load(files).outline
    assert named in " ".join([*outline.notes, *outline.warnings])


def test_a_sample_that_the_statement_shows_cannot_be_private(load):
    files = package(**{"statement/problem.md": "Add."})
    assert load(files, private_cases="secret/a/1").cases["secret/a/1"].visibility == "private"
    with pytest.raises(InputError, match="cannot be private: sample/1"):
        load(files, private_cases="sample/1")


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
