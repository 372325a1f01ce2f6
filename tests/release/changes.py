"""Where today's answer is meant to differ from a release's. CHANGELOG.md has the upgrade steps."""

import re
from copy import deepcopy

from scoring.evaluation.registry import built_in_kinds

REVISIONS = {kind.name: str(kind.revision) for kind in built_in_kinds()}
# Where entrants answer by id, a report lists only these cases for anyone but an organiser.
OPEN_CASES = {"paths": "", "labels": "", "sums": "abcd"}
WITHHELD_PAGE = re.compile(r"/submissions/([47]/case/.*|8/case/\?id=e)")


def as_meant(step, answer, seen):
    """A release's `answer` to a step, with the changes. `seen` is today's."""
    answer = deepcopy(answer)
    if not isinstance(answer, dict):
        return answer
    body, address = answer.get("json"), step[2] if step[0] == "get" else ""
    if isinstance(body, dict):
        for atlas in body.get("items", [body]):
            atlas.pop("idempotency_hours", None)
    is_report = isinstance(body, dict) and {"revision", "cases"} <= body.keys()
    # A stored report has the release's revision, and a fresh one has today's.
    assert not is_report or "json" in seen, f"{step} gave no report: {seen}"
    if is_report and seen["json"]["revision"] == REVISIONS.get(body["kind"]):
        body["revision"] = REVISIONS[body["kind"]]
    if (address.endswith("/report") and step[1] != "admin") or step[0] == "submit":
        _withhold(body)
    if step[:2] == ["get", ""] and WITHHELD_PAGE.fullmatch(address):
        return {"status": 404, "secrets": []}
    if step == ["get", "", "/submissions/8/"]:
        del answer["words"]["zzcasee"]
    if step == ["get", "bob", "/api/v1/atlases/routes/submissions"]:
        # A new run's count leaves out the private cases, which are half of the 12.
        body["items"][0]["cases_done"] = 6
    if step == ["get", "admin", "/atlases/sums/versions/1/"]:
        # An organiser's page of a version shows sample cases, with their answers.
        answer["secrets"] = ["zzsecrettotal3", "zzsecrettotal4", "zzsecrettotal8"]
    return answer


def api_as_meant(document):
    """A narrowed board has null for its intervals, and an atlas has no `idempotency_hours`.

    The default of a submission's `baseline` depends on who sends it, and to what.
    """
    document = deepcopy(document)
    sent = document["paths"]["/api/v1/atlases/{slug}/submissions"]["post"]["requestBody"]["content"]
    sent["multipart/form-data"]["schema"]["properties"]["baseline"].pop("default", None)
    board = document["paths"]["/api/v1/atlases/{slug}/board"]["get"]["responses"]["200"]
    page = _schema(document, board["content"]["application/json"]["schema"])
    row = _schema(document, page["properties"]["items"]["items"])["properties"]
    row["intervals"] = {"anyOf": [row["intervals"], {"type": "null"}]}
    atlas = document["components"]["schemas"]["Atlas"]
    if atlas["properties"].pop("idempotency_hours", None):
        atlas["required"].remove("idempotency_hours")
    return document


def _schema(document, reference):
    return document["components"]["schemas"][reference["$ref"].rpartition("/")[2]]


def _withhold(report):
    if (shown := OPEN_CASES.get(report.get("kind"))) is not None:
        for pool in filter(None, (report, report.get("private"))):
            listed = [case for case in pool["cases"] if case["id"] in list(shown)]
            pool |= {"cases": listed, "withheld": len(pool["cases"]) - len(listed)}
