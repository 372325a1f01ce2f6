"""A run as JUnit XML, with a test for each case."""

from xml.etree import ElementTree

from scoring.core.display import figure, printable
from scoring.reports.known_failures import GONE, PASSES, KnownFailures
from scoring.reports.local_run import LocalRun


def report_junit(run: LocalRun, min_score: float, known: KnownFailures | None = None) -> bytes:
    """A `min_score` above 0 is one more test. Known failures are skipped, and a stale one fails."""
    kind, outline, totals = run.kind, run.outline, run.result.totals
    root = ElementTree.Element("testsuites")
    suite = _add(root, "testsuite", name=run.atlas_name)
    facts = {
        "submission": run.submission_name,
        "digest": outline.digest,
        "track": run.evaluation.report.track,
        "pool": run.pool,
        "score": totals.score,
        **{f"side.{name}": totals.sides[name].value for name in outline.side_names},
    }
    properties = _add(suite, "properties")
    for name, value in facts.items():
        _add(properties, "property", name=name, value=value)

    if min_score:
        gate = _add(suite, "testcase", classname=run.atlas_name, name="minimum score")
        if totals.score < min_score:
            _add(gate, "failure", type="score", message=f"{figure(totals.score)} is below {min_score}.")
    expected, passing, gone = (known.expected, set(known.passing), known.gone) if known else ({}, set(), [])
    for case_id in gone:
        test = _add(suite, "testcase", classname=run.atlas_name, name=case_id)
        _add(test, "failure", type="known_failure", message=f"It {GONE}.")
    facet = next(iter(outline.facets), "")
    for case, judgement in run.cases:
        test = _add(
            suite, "testcase", classname=_suite_name(run, facet, case.groups.get(facet)), name=case.id
        )
        if case.id in expected:
            _add(test, "skipped", message=expected[case.id] or "known failure")
        elif case.id in passing:
            _add(test, "failure", type="known_failure", message=f"It {PASSES}.")
        elif not judgement.correct:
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
    if known:
        suite.set("skipped", str(len(expected)))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _suite_name(run: LocalRun, facet: str, group: str | None) -> str:
    return f"{run.kind.term(facet).title} {group}" if group else run.atlas_name


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    """XML has no way to write a control character, so it is spelt out."""
    return ElementTree.SubElement(parent, tag, {name: printable(str(v)) for name, v in attributes.items()})
