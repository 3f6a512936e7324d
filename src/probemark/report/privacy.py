"""Whether a report may hold text from the data, and what stands in for the text where it may not."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from probemark.core.result import Result
from probemark.store.schema import RunSummary
from probemark.text.masks import shape

_CURLY = re.compile("(?<=“).+?(?=”)", re.DOTALL)
_MAY_BE_DATA = re.compile(
    r"""
      (?P<lead>(?:inputs?|Error|Exception):\ (?:\w+(?:Error|Exception)\b:?\ ?)?) (?P<error>.*)
    | “.+?” | (?<!\w)'.+?'(?!\w) | (?<!\w)".+?"(?!\w)
    | \S+@\S+ | \d{5,}
    """,
    re.VERBOSE | re.DOTALL,
)
_ERROR_TYPE = re.compile(r"\w+(?:Error|Exception)\b|HTTP \d{3}\b")
_ADVISED = re.compile("--(?:reply-field|reply-offsets|request-field|max-tokens|prompt|show-text)")


def shows_text(run: RunSummary, asked: bool | None = None, page: bool = False) -> bool:
    """A redactor's data is personal, so by default only the HTML page holds it. `asked` overrules that."""
    return (run.match != "masked" or run.show_text or page) if asked is None else asked


def hide(message: str) -> str:
    """A notice or an error message, with a shape for whatever in it may come from the data."""
    return _MAY_BE_DATA.sub(
        lambda found: found["lead"] + hide_error(found["error"]) if found["lead"] else shape(found[0]),
        message,
    )


def hide_error(message: str) -> str:
    """A model's error message may repeat its input anywhere, so only its type and our advice are kept."""
    kind, flags = _ERROR_TYPE.search(message), ", ".join(dict.fromkeys(_ADVISED.findall(message)))
    hidden = f"(message hidden; see {flags})" if flags else "(message hidden)" * bool(message)
    return f"{kind[0]} {hidden}" if kind else hidden


def run_without_text(run: RunSummary) -> RunSummary:
    results = [_result_without_text(row) for row in run.results]
    notices, not_tested = ([*map(hide, own)] for own in (run.notices, run.not_tested))
    return replace(run, results=results, notices=notices, not_tested=not_tested, custom_data=[])


def line_without_text(line: Mapping[str, Any]) -> dict[str, Any]:
    """A case, sentence or item with shapes for its texts."""
    hidden = dict(line)
    for key in line.keys() & {"original", "test_case", "text", "output"}:
        hidden[key] = line[key] and shape(line[key])
    for key in line.keys() & {"edits", "minimal_edits"}:
        hidden[key] = [[start, end, shape(new), *kind] for start, end, new, *kind in line[key]]
    if "names" in line:
        hidden["names"] = [[*map(shape, names)] for names in line["names"]]
    if "attempts" in line:
        hidden["attempts"] = [one | {"prompt": "", "answer": ""} for one in line["attempts"]]
    return hidden


def _result_without_text(row: Result) -> Result:
    """A result should hold text only in figures that say so. A user's own test may not know that."""

    def unquoted(text: str | None) -> str | None:
        return text and _CURLY.sub(lambda found: shape(found[0]), text)

    return replace(
        row,
        group=unquoted(row.group),
        summary=unquoted(row.summary),
        advice=unquoted(row.advice),
        note=row.note and (hide(row.note) if row.errors else unquoted(row.note)),
        cases=None if "“" in str(row.cases) else row.cases,
        details={key: value for key, value in row.details.items() if isinstance(value, int | float)},
        figures=[figure for figure in row.figures if not figure.holds_text],
    )
