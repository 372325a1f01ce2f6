"""Where today's answer is meant to differ from a release's. CHANGELOG.md has each that needs an upgrade step."""

from copy import deepcopy

from scoring.registry import built_in_kinds

REVISIONS = {kind.name: str(kind.revision) for kind in built_in_kinds()}
# Where entrants answer by id, a report lists only these cases for anyone but an organiser.
OPEN_CASES = {"paths": "", "labels": "", "sums": "abcd"}


def as_meant(step, answer, seen):
    """A release's `answer` to a step, with the changes. `seen` is today's."""
    answer = deepcopy(answer)
    if not isinstance(answer, dict):
        return answer
    body, address = answer.get("json"), step[2] if step[0] == "get" else ""
    if isinstance(body, dict) and "revision" in body and "cases" in body:
        # A stored report has the release's revision, and a fresh one has today's.
        if seen["json"]["revision"] == REVISIONS.get(body["kind"]):
            body["revision"] = REVISIONS[body["kind"]]
    if address.endswith("/report") and step[1] != "admin":
        _withhold(body)
    if step == ["get", "bob", "/api/v1/atlases/routes/submissions"]:
        # An entrant's count leaves out the private cases, which are half of the 12.
        for each in body["items"]:
            each["cases_done"] = 6
    if step == ["get", "admin", "/atlases/sums/versions/1/"]:
        # An organiser's page of a version shows sample cases, with their answers.
        answer["secrets"] = ["zzsecrettotal3", "zzsecrettotal4", "zzsecrettotal8"]
    return answer


def _withhold(report):
    if (shown := OPEN_CASES.get(report.get("kind"))) is not None:
        for pool in filter(None, (report, report.get("private"))):
            listed = [case for case in pool["cases"] if case["id"] in list(shown)]
            pool |= {"cases": listed, "withheld": len(pool["cases"]) - len(listed)}
