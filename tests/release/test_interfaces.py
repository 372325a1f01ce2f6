"""What a release offered to programs still works. test_stored_data.py covers what needs a running site."""

from tests.release.changes import as_meant
from tests.release.comparing import assert_none, losses, signature_losses
from tests.release.observing import ROOT, migration_hashes, read_help


def test_its_migrations_are_unchanged(expected):
    """That they load is shown by restoring a backup, which runs them on an empty database."""
    assert_none(losses(expected["migrations"], migration_hashes(ROOT)))


def test_its_commands_give_the_same_reports_and_exit_codes(expected, today, sandbox):
    for _, answer in expected["commands"]:
        report = answer.get("json")
        if isinstance(report, dict) and report.get("kind") == "traces" and "keys" not in report["sides"]:
            # Revision 2 ranks maps on two more sides, and the top of a score's interval rises with the sides.
            report["intervals"]["score"][1] = 0.8933428033001357
    assert_none(
        loss
        for command, answer in expected["commands"]
        for seen in [today.command(*command)]
        for loss in losses(as_meant(command, answer, seen), seen, " ".join(command[0]) + " ")
    )


def test_its_flags_and_arguments_are_taken(expected, today):
    """A flag may leave the help page, as long as it is still taken. An unknown one fails before --help."""
    lines = []
    for command, page in expected["help"].items():
        valued = [flag for flag, about in page["flags"].items() if about["takes a value"]]
        lines.append([*command.split(), *(word for flag in valued for word in (flag, "--no-flag")), "--help"])
    switches = [
        [*command.split(), flag, "--help"]
        for command, page in expected["help"].items()
        for flag, about in page["flags"].items()
        if not about["takes a value"] and flag != "--help"
    ]
    answers = today.probe([["command", line] for line in lines + switches])
    assert_none(
        f"{' '.join(line)}: {' '.join(text.split())}"
        for line, (status, text) in zip(lines + switches, answers, strict=True)
        if status != 0
    )
    found = []
    for (command, old), (_, text) in zip(expected["help"].items(), answers, strict=False):
        new, count = read_help(text), len(old["arguments"])
        assert "--help" in new["flags"], f"the help page cannot be read:\n{text}"
        if len(new["arguments"]) < count or new["arguments"].count("required") > old["arguments"].count(
            "required"
        ):
            found.append(f"{command}: the arguments were {old['arguments']}, and are {new['arguments']}")
        for flag, about in new["flags"].items():
            before = dict(old["flags"].get(flag, {"required": False}))
            if not before.pop("required") and about["required"]:
                found.append(f"{command} now requires {flag}")
            found += losses(before, about, f"{command} {flag}")
    assert_none(found)


def test_its_python_names_take_the_same_calls_and_give_the_same_results(expected, today):
    names = expected["names"]
    *described, results = today.probe([*(["describe", path] for path in names), ["calls", "calls.py"]])
    found = list(losses(expected["calls"], results))
    for (path, old), new in zip(names.items(), described, strict=True):
        if new is None:
            found.append(f"{path} is gone")
        elif isinstance(old, list):
            found += signature_losses(old, new, path) if isinstance(new, list) else [f"{path} is no function"]
    assert_none(found)


def test_its_environment_variables_are_read(expected, today):
    """The limits, the tokens and the toolchains are set in the tests of the commands and the site."""
    answers = zip(expected["settings"], today.probe(expected["settings"]), strict=True)
    assert_none(f"{question[1]} is not read" for question, read in answers if not read)


def test_its_example_plug_in_passes_the_contract(today):
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = today.run("-m", "pytest", "-q", "example", program="python", env=alone)
    assert " passed" in done.stdout
