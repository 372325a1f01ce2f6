import pytest

from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind
from tests.support import accepting

# Accepts the good cases, rejects the loud ones with 1, and fails on the quiet one with 70.
EXITS = '#!/bin/sh\ncase $(cat "$1") in good*) exit 0;; *loud*) exit 1;; esac\nexit 70\n'
KIND = get_kind("verifiers")


@pytest.mark.parametrize(
    ("rules", "verdict", "failures"),
    [
        ({}, "caught", 0),
        ({"crash_is_wrong": "true"}, "caught", 0),
        ({"reject_returncodes": "1"}, "caught", 1),
        ({"reject_returncodes": "1", "crash_is_wrong": "No"}, "caught", 1),
        ({"reject_returncodes": "[1]", "crash_is_wrong": "true"}, "missed", 1),
        ({"reject_returncodes": "1, 64-78", "crash_is_wrong": "true"}, "caught", 0),
        ({"reject_returncodes": "Any", "crash_is_wrong": "true"}, "caught", 0),
        ({"reject_returncodes": "1", "crash_is_wrong": "unless-exception"}, "missed", 1),
    ],
)
def test_the_rules_decide_what_another_exit_code_counts_as(run, rules, verdict, failures):
    scored = run(EXITS, "check", rules=rules)
    assert scored.verdicts["invalid/quiet/1"] == verdict
    assert scored.report["score"] == (1 if verdict == "caught" else 0.75)
    [figure] = KIND.figures(scored.summary.totals).values()
    assert (figure, type(figure)) == (failures, int)
    assert scored.report.get("rules") == (rules or None)
    assert "self_reported" not in scored.report


def test_where_a_crash_is_wrong_so_are_an_exception_and_a_timeout(run):
    source = accepting("'quiet' in text and __import__('time').sleep(60) or 1 / 0")
    scored = run(source, "a.py", rules={"crash_is_wrong": "yes"}, limits={"program_seconds": 1})
    totals = scored.summary.totals
    assert (totals.correct, KIND.figures(totals)) == (0, {"crashes_and_timeouts": 8})
    assert KIND.hints(totals)[0].startswith("It accepted no case at all.")


def test_a_missing_module_is_refused_under_the_rules_too(run):
    rules = {"reject_returncodes": "2", "crash_is_wrong": "true"}
    with pytest.raises(InputError, match="No module named 'absent'"):
        run("import absent\nabsent.main()", "a.py", rules=rules)


def test_a_program_cannot_accept_with_a_code_that_rejects(run):
    with pytest.raises(InputError, match="accept_returncode is 1, which on this atlas is a rejection"):
        run({"minrank.toml": 'command = "false"\naccept_returncode = 1'}, rules={"reject_returncodes": "1"})


@pytest.mark.parametrize(
    ("kind", "rules", "message"),
    [
        ("verifiers", {"strict": "1"}, "no rule 'strict'. It has: reject_returncodes, crash_is_wrong"),
        (
            "verifiers",
            {"crash_is_wrong": "maybe"},
            "must be true, false or unless-exception, and it is 'maybe'",
        ),
        ("verifiers", {"reject_returncodes": "0"}, "'0' is not one"),
        ("verifiers", {"reject_returncodes": "1 256"}, "'256' is not one"),
        ("verifiers", {"reject_returncodes": "9-2"}, "'9-2' is not one"),
        ("paths", {"crash_is_wrong": "true"}, "It has: samples"),
        ("traces", {"crash_is_wrong": "true"}, "It has none"),
    ],
)
def test_a_rule_that_cannot_be_used_is_refused(kind, rules, message):
    with pytest.raises(InputError, match=message):
        get_kind(kind).check_rules(rules)
