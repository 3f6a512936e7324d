"""JUnit XML: a suite for each category and a test case for each test."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from probemark.report.digest import Digest
from probemark.report.summaries import Summary, by_category
from probemark.report.wording import figures_text, one_line, plural, status_text, visible
from probemark.stats import Result

_ERRORS_SHOWN = 5


def render(digests: Sequence[Digest]) -> str:
    root = Element("testsuites", name="probemark")
    for digest in digests:
        prefix = f"{digest.name}." if len(digests) > 1 else "probemark."
        for category, tests in by_category(digest.tests).items():
            name = one_line(prefix + category)
            suite = SubElement(root, "testsuite", name=name)
            properties = SubElement(suite, "properties")
            SubElement(properties, "property", name="model", value=one_line(digest.run.model))
            SubElement(properties, "property", name="seed", value=str(digest.run.seed))
            for test in tests:
                _fill(SubElement(suite, "testcase", classname=name, name=one_line(test.name)), test, digest)
            _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _fill(case: Element, test: Summary, digest: Digest) -> None:
    note = next((row.note for row in test.rows if row.note), None)
    if test.status == "error" or test.errors:
        message = f"the model broke on {plural(test.errors, 'case')}" if test.errors else note or "error"
        broken = [error for error in digest.evidence.errors.values() if test.source in error.tests][
            :_ERRORS_SHOWN
        ]
        lines = [f"{one_line(error.message)}\n  input: {one_line(error.text)}" for error in broken]
        SubElement(case, "error", message=one_line(message)).text = "\n".join(lines)
    if test.status == "fail":
        failed = [row for row in test.rows if row.status == "fail"]
        message = "; ".join(map(_complaint, failed))
        lines = [
            f"{shown.why}\n  original: {one_line(shown.before.text)}"
            f"\n  changed:  {one_line(shown.after.text)}"
            for shown in digest.evidence.illustrations[test.name]
        ]
        SubElement(case, "failure", message=one_line(message)).text = "\n".join(lines) or one_line(message)
    elif test.status == "no_data" and not test.errors:
        SubElement(case, "skipped", message=one_line(note or "no data"))
    lines = [
        f"{figures_text(row)}, n = {row.n:,}: {status_text(row)} {row.letters}".strip()
        for row in test.key_rows
    ]
    SubElement(case, "system-out").text = visible("\n".join(lines))


def _complaint(row: Result) -> str:
    mark = f", mark {row.letters}" if row.letters else ""
    return figures_text(row) + mark + (f". {row.note}" if row.note else "")


def _count(element: Element) -> None:
    for name, tag in {
        "tests": "testcase",
        "failures": "failure",
        "errors": "error",
        "skipped": "skipped",
    }.items():
        element.set(name, str(sum(1 for _ in element.iter(tag))))
