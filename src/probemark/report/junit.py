"""JUnit XML: a suite for each category and a test case for each test."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from probemark.report.views import RunView, TestView
from probemark.report.wording import figures_text, one_line, plural

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_LISTED = 10


def render(runs: Sequence[RunView]) -> str:
    root = Element("testsuites", name="probemark")
    for view in runs:
        root.extend(_suites(view, one_line(view.name) if len(runs) > 1 else "probemark"))
    for element in (*root, root):
        element.attrib |= {name: str(len([*element.iter(tag)])) for name, tag in _COUNTED.items()}
    # Jenkins' xUnit schema allows this on a suite only.
    del root.attrib["skipped"]
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suites(view: RunView, prefix: str) -> Element:
    run, suites = view.run, Element("testsuites")
    empty = run.gate.without_data(run.results, run.named)
    for category, tests in view.categories.items():
        suite = SubElement(suites, "testsuite", name=(name := f"{prefix}.{one_line(category)}"))
        properties = SubElement(suite, "properties")
        for key, value in {"model": run.model, "seed": str(run.seed), "verdict": run.verdict}.items():
            SubElement(properties, "property", name=key, value=one_line(value))
        for test in tests:
            case = SubElement(suite, "testcase", classname=name, name=one_line(test.name))
            _fill(case, test, view, needed=test.name in empty or category in empty)
    # CI must not show green for a run whose exit status is not 0.
    if run.exit_status and not [*suites.iter("failure"), *suites.iter("error")]:
        suite = SubElement(suites, "testsuite", name=f"{prefix}.run")
        case = SubElement(suite, "testcase", classname=f"{prefix}.run", name="verdict")
        _say(case, "failure" if run.exit_status == 1 else "error", [view.headline])
    return suites


def _fill(case: Element, test: TestView, view: RunView, needed: bool) -> None:
    note = next((row.note for row in test.rows if row.note), "no data")
    if test.outcome == "error":
        message = f"The model raised errors on {plural(test.errors, 'input')}." if test.errors else note
        _say(case, "error", [message, *view.run.notices[:_LISTED]])
    if test.fails_run:
        rows = sorted(filter(test.gate.fails, test.rows), key=lambda row: (not row.summary, -row.severity))
        told = [str(view.finding(row)) for row in rows[:_LISTED]]
        _say(case, "failure", [told[0], *view.examples(rows[0]), *told[1:]])
    elif test.outcome == "no_data":
        _say(case, "error" if needed else "skipped", [note])
    elif test.outcome == "undecided":
        unsure = (figures_text(row) for row in test.rows if test.gate.outcome([row]) == "undecided")
        _say(case, "skipped", [f"Undecided: {next(unsure)}"])
    lines = (f"{figures_text(row)}: {test.gate.outcome([row]).replace('_', ' ')}" for row in test.key_rows)
    SubElement(case, "system-out").text = "\n".join(map(one_line, lines))


def _say(case: Element, tag: str, lines: Sequence[str]) -> None:
    SubElement(case, tag, message=one_line(lines[0])).text = "\n".join(map(one_line, lines))
