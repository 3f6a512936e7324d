"""What a run's folder holds. docs/formats.md describes it for users."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, TypeVar

from pydantic import TypeAdapter, ValidationError

from probemark.core.gate import FailOn, Gate, Verdict
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.models.base import Usage
from probemark.text.matching import Match

T = TypeVar("T")
FORMAT = 1
RESULTS, REPORT, JUNIT = "results.json", "report.html", "junit.xml"
CASES, SENTENCES = "cases.jsonl", "sentences.jsonl"
COUNTS, FIGURES = "counts.jsonl", "figures.jsonl"
# A line of a run's .jsonl files. Each task has keys of its own, which docs/formats.md lists.
Line = Mapping[str, Any]
SpanJson = list[Any]  # [start, end, label]
EditJson = list[Any]  # [start, end, replacement] or [start, end, replacement, kind]


class FailureLine(TypedDict):
    """One difference between two answers. `expected` is in `original`, `actual` in `test_case`."""

    kind: Literal["lost", "spurious", "label_changed", "boundary_moved"]
    expected: SpanJson | None
    actual: SpanJson | None


def check_format(found: object, source: object, line: int | None = None) -> None:
    """Runs, case files, saved harnesses and probe logs are all at the same version."""
    if found != FORMAT:
        raise InputError.at(
            source, line, f"its format is {found!r}, and this probemark reads format {FORMAT}"
        )


def validated(kind: TypeAdapter[T], value: object, source: object, line: int | None = None) -> T:
    try:
        return kind.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError.at(source, line, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


@dataclass
class Requests:
    sent: int = 0
    cached: int = 0
    failed: int = 0


@dataclass
class TestInfo:
    """What a report says about a test beside its results."""

    category: str
    description: str
    # The test's body in a config: thresholds, `prob`, `parameters`.
    settings: dict[str, Any] = field(default_factory=dict)
    # A probe's card: `method`, `source`, `licence`, `limits` (text), and `offensive` (a flag).
    card: dict[str, Any] | None = None


@dataclass
class DataInfo:
    source: str
    sentences: int
    used: int
    entities: int
    skipped_rows: int = 0
    detected: dict[str, str] = field(default_factory=dict)


@dataclass
class RunSummary:
    """results.json."""

    format: int = FORMAT
    verdict: Verdict = "incomplete"
    model: str = ""
    seed: int = 0
    versions: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    requests: Requests = field(default_factory=Requests)
    results: list[Result] = field(default_factory=list)
    # The tests and categories that the user asked for.
    named: list[str] = field(default_factory=list)
    # What the run did not cover, each in a few words.
    not_tested: list[str] = field(default_factory=list)
    tests: dict[str, TestInfo] = field(default_factory=dict)
    data: DataInfo | None = None
    model_identity: str | None = None
    model_settings: dict[str, Any] = field(default_factory=dict)
    # The command line that repeats the run, or empty for a run made from Python.
    command: list[str] = field(default_factory=list)
    # (gold label, predicted label, entities) on the unchanged data; None stands for no entity.
    confusion: list[tuple[str | None, str | None, int]] = field(default_factory=list)
    # Under --until-decided, about how many model inputs stopping early saved.
    calls_saved: int | None = None
    # Whether a result with no data fails the run.
    strict: bool = False
    fail_on: FailOn = "value"
    min_mark: int | None = None
    # Whether a redactor's texts may be shown in the terminal, Markdown and JUnit.
    show_text: bool = False
    # When a gold entity counts as found, and the confidence under which predictions were left out.
    match: Match = "exact"
    confidence: float | None = None
    language: str | None = None
    # Tokens used, by the service's own counts.
    usage: Usage | None = None
    label_map: dict[str, str | None] = field(default_factory=dict)
    # The user's own dictionaries, as a config gives them.
    custom_data: list[dict[str, Any]] = field(default_factory=list)
    # The flags and config keys that were set, less secrets: with `tests` and `seed`, what repeats the run.
    options: dict[str, Any] = field(default_factory=dict)
    # Of each JSON Lines file that the run wrote.
    checksums: dict[str, str] = field(default_factory=dict)
    # SHA-256 of the data, of the config, and of the rest of this file.
    hashes: dict[str, str] = field(default_factory=dict)

    @property
    def gate(self) -> Gate:
        return Gate(self.min_mark, self.fail_on, self.strict)

    @property
    def exit_status(self) -> int:
        return self.gate.exit_status(self.verdict)
