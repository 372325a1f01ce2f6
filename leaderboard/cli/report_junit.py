"""A run as JUnit XML, with a test for each case."""

from xml.etree import ElementTree

from leaderboard.cli.outcomes import Outcome
from scoring.display import figure, printable


def report_junit(outcome: Outcome, min_score: float) -> bytes:
    """A `min_score` above 0 is one more test."""
    kind, outline, totals = outcome.kind, outcome.outline, outcome.marks.totals
    root = ElementTree.Element("testsuites")
    suite = _add(root, "testsuite", name=outcome.atlas_name)
    facts = {
        "submission": outcome.submission_name,
        "digest": outline.digest,
        "track": outcome.summary.track,
        "pool": outcome.pool,
        "score": totals.score,
        **{f"side.{name}": totals.values[name] for name in outline.side_names},
    }
    properties = _add(suite, "properties")
    for name, value in facts.items():
        _add(properties, "property", name=name, value=value)

    if min_score:
        gate = _add(suite, "testcase", classname=outcome.atlas_name, name="minimum score")
        if totals.score < min_score:
            _add(gate, "failure", type="score", message=f"{figure(totals.score)} is below {min_score}.")
    facet = next(iter(outline.facets), "")
    for case, judgement in outcome.cases:
        test = _add(
            suite, "testcase", classname=_suite_name(outcome, facet, case.groups.get(facet)), name=case.id
        )
        if not judgement.correct:
            verdict = kind.term(judgement.verdict)
            titles = ", ".join([verdict.title, *(kind.term(flag).title for flag in judgement.flags)])
            failure = _add(test, "failure", type=judgement.verdict, message=titles)
            failure.text = printable("\n".join(filter(None, [judgement.detail, verdict.meaning])))

    counts = {
        "tests": len(suite.findall("testcase")),
        "failures": len(suite.findall("*/failure")),
        "errors": 0,
    }
    for element in (root, suite):
        element.attrib |= {name: str(number) for name, number in counts.items()}
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _suite_name(outcome: Outcome, facet: str, group: str | None) -> str:
    return f"{outcome.kind.term(facet).title} {group}" if group else outcome.atlas_name


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    """XML has no way to write a control character, so it is spelt out."""
    return ElementTree.SubElement(parent, tag, {name: printable(str(v)) for name, v in attributes.items()})
