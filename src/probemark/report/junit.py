"""JUnit XML: a suite for each category and a test case for each test."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from probemark.core.result import Result
from probemark.report.digest import Digest
from probemark.report.summaries import Summary, by_category
from probemark.report.wording import figures_text, one_line, plural, size, status_text, visible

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
    # Jenkins' xUnit schema allows this on a suite only.
    del root.attrib["skipped"]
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
    if test.fails_run and test.status != "error":
        failed = [row for row in test.rows if digest.run.gate.fails(row)]
        message = "; ".join(map(_complaint, failed))
        lines = [
            f"{one_line(why)}\n  original: {one_line(original)}"
            + (f"\n  changed:  {one_line(changed)}" if changed != original else "")
            for why, original, changed, _ in digest.illustrations(test, failed[0])
        ]
        SubElement(case, "failure", message=one_line(message)).text = "\n".join(lines) or one_line(message)
    elif test.status == "no_data" and not test.errors:
        SubElement(case, "skipped", message=one_line(note or "no data"))
    lines = [
        f"{figures_text(row)}, n = {size(row)[0]:,}: {status_text(row)} {row.letters}".strip()
        for row in test.listed_rows
    ]
    SubElement(case, "system-out").text = visible("\n".join(lines))


def _complaint(row: Result) -> str:
    mark = f", mark {row.letters}" if row.letters else ""
    unproven = "An undecided pass fails under --fail-on unproven." if row.status == "pass" else None
    more = " ".join(filter(None, [row.details.get("finding"), row.note, unproven]))
    return figures_text(row) + mark + (f". {more}" if more else "")


def _count(element: Element) -> None:
    for name, tag in {
        "tests": "testcase",
        "failures": "failure",
        "errors": "error",
        "skipped": "skipped",
    }.items():
        element.set(name, str(sum(1 for _ in element.iter(tag))))
