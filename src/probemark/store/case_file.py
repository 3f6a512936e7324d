"""Case files: what `generate` writes and `run --cases` reads."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from probemark.data.files import atomic_write, limits, parse_json, read_text
from probemark.data.types import Sentence
from probemark.errors import InputError
from probemark.perturb.audits import AUDITS
from probemark.perturb.cases import Case, PerturbationTest
from probemark.store.schema import FORMAT
from probemark.store.writing import json_line
from probemark.text import Edit, Span, diff
from probemark.text.edits import EditKind
from probemark.text.scripts import split_on_spaces
from probemark.text.wording import Notify

_TOO_LONG = f"longer than the limit of {limits.TEXT_CHARACTERS:,} characters"
_SPACES = "spaces"
_FILLINGS: dict[str, TypeAdapter[Any]] = {
    "names": TypeAdapter(tuple[tuple[str, ...], ...]),
    "facets": TypeAdapter(tuple[dict[str, str], ...]),
}


@dataclass
class StoredCases:
    """Cases that already exist, grouped by their source sentence, in the order in which those came."""

    source: str
    sentences: dict[int, Sentence] = field(default_factory=dict)
    tests: dict[str, dict[int, list[Case]]] = field(default_factory=dict)
    # The language of the data that they were made from, if the file says.
    language: str | None = None
    # The first so many sentences count as skipped by a test that has no case of them, as when cases are made.
    data_size: int = 0

    def add(self, case: Case) -> None:
        self.sentences.setdefault(case.position, case.sentence)
        cases = self.tests.setdefault(case.test, {}).setdefault(case.position, [])
        if case.group or case.test_case != case.original:
            cases.append(case)

    def __iter__(self) -> Iterator[Case]:
        return (case for test in self.tests.values() for cases in test.values() for case in cases)

    def perturb(self, test: PerturbationTest, index: int, sentence: Sentence) -> list[Case] | None:
        return self.audit(test.name, index, sentence)

    def audit(self, name: str, index: int, sentence: Sentence) -> list[Case] | None:
        return self.tests.get(name, {}).get(index, [] if index < self.data_size else None)


def case_line(case: Case) -> dict[str, Any]:
    """A case before any model has seen it. Spans are tuples, which JSON writes as lists."""
    line = {
        "format": FORMAT,
        "id": case.id,
        "test": case.test,
        "sentence": case.position,
        "original": case.original,
        "test_case": case.test_case,
        "edits": [edit.to_json() for edit in case.edits],
        "gold_original": case.sentence.entities,
        "gold": case.gold,
    }
    if case.group:
        line |= {"group": case.group, "slots": case.slots}
        line |= {key: value for key, value in (("names", case.names), ("facets", case.facets)) if value}
    if case.sentence.document is not None:
        line["document"] = case.sentence.document
    return line


def write_cases(path: str | Path, cases: Iterable[Case], language: str) -> Counter[str]:
    """Write a case file, and give the number of cases of each test."""
    counts: Counter[str] = Counter()
    with atomic_write(path, "wb") as file:
        for sentence, own in groupby(cases, key=lambda case: case.sentence):
            tokens = _SPACES if sentence.tokens == split_on_spaces(sentence.text) else sentence.tokens
            for case in own:
                line = case_line(case) | {"language": language}
                line |= {} if tokens is None else {"tokens": tokens}
                line |= {"keep": sentence.keep} if sentence.keep else {}
                line |= {"sample_weight": sentence.weight} if sentence.weight != 1 else {}
                file.write(json_line(line).encode("utf-8", "backslashreplace"))
                counts[case.test] += 1
    return counts


def read_cases(
    path: str | Path, data: Iterable[Sentence] = (), notify: Notify = warnings.warn
) -> StoredCases:
    """Read a case file. A case whose original is in `data` takes its place, labels and tokens from there."""
    reader = _Reader(str(path), list(data))
    for number, text in enumerate(read_text(path, notify=notify).split("\n"), 1):
        if text.strip():
            line = parse_json(text, path, number)
            try:
                reader.add(line, number)
            except ValueError as error:
                raise InputError.at(path, number, str(error)) from None
    if not reader.stored.tests:
        raise InputError.at(path, None, "it holds no cases")
    return reader.stored


class _Reader:
    def __init__(self, source: str, data: list[Sentence]) -> None:
        self.stored = StoredCases(source)
        self._data = data
        self._in_data = {sentence.text: at for at, sentence in reversed(list(enumerate(data)))}
        self._positions: dict[tuple[object, ...], int] = {}
        self._ids: Counter[str] = Counter()

    def add(self, line: Any, number: int) -> None:
        if not isinstance(line, dict):
            raise ValueError("a case is a JSON object with test, original and edits")
        if isinstance(line.get("format"), str) and "original" not in line:
            return  # A planted value, which pii_audit makes anew.
        if line.get("format", FORMAT) != FORMAT:
            raise ValueError(f"its format is {line['format']!r}, and this probemark reads format {FORMAT}")
        test, original = _text(line, "test"), _text(line, "original")
        if "language" in line:
            self.stored.language = _text(line, "language")
        position, sentence = self._place(line, original, number)
        audit: dict[str, Any] = {}
        if test in AUDITS:
            audit = {"group": _text(line, "group"), "slots": _spans(line, "slots", original)}
            if not audit["slots"]:
                raise ValueError(f"a case of {test} needs slots: the gold entities that it swaps")
            audit |= _fillings(line, len(audit["slots"]))
        case = Case.of(test, position, sentence, _edits(line, original), **audit)
        if len(case.test_case) > limits.TEXT_CHARACTERS:
            raise ValueError(f"the changed text is {_TOO_LONG}")
        if line.get("test_case", case.test_case) != case.test_case:
            raise ValueError("test_case is not what the edits make of original; remove one of the two")
        name = str(line.get("id") or case.id)
        self._ids[name] += 1
        self.stored.add(replace(case, id=name if self._ids[name] == 1 else f"{name}-{self._ids[name]}"))

    def _place(self, line: dict[str, Any], original: str, number: int) -> tuple[int, Sentence]:
        gold, given = _spans(line, "gold_original", original), line.get("sentence")
        given = given if type(given) is int else None
        is_there = given is not None and 0 <= given < len(self._data) and self._data[given].text == original
        at = given if is_there else self._in_data.get(original)
        if at is not None and gold in (None, self._data[at].entities):
            return at, self._data[at]
        position = self._positions.setdefault((given, original, gold), len(self._data) + len(self._positions))
        known = self.stored.sentences.get(position)
        document = line["document"] if type(line.get("document")) is int else None
        weight, keep = line.get("sample_weight", 1.0), _spans(line, "keep", original) or ()
        if type(weight) not in (int, float) or not 0 < weight < math.inf:
            raise ValueError("sample_weight must be a number above 0")
        tokens = _tokens(line, original)
        return position, known or Sentence(original, gold, tokens, number, None, document, weight, keep=keep)


def _text(line: dict[str, Any], key: str) -> str:
    value = line.get(key)
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} is missing or is not text")
    if len(value) > limits.TEXT_CHARACTERS:
        raise ValueError(f"{key} is {_TOO_LONG}")
    return value


def _fillings(line: dict[str, Any], slots: int) -> dict[str, Any]:
    """What an audit put in each slot, where the line says."""
    try:
        given = {key: kind.validate_python(line[key]) for key, kind in _FILLINGS.items() if line.get(key)}
    except ValidationError:
        given = {"names": ()}
    if any(len(each) != slots for each in given.values()):
        raise ValueError("names must hold a list of names for each slot, and facets an object for each")
    return given


def _rows(line: dict[str, Any], key: str, *shapes: tuple[type, ...], form: str) -> list[list[Any]]:
    rows = line[key]
    if not isinstance(rows, list) or not all(
        isinstance(r, list) and tuple(map(type, r)) in shapes for r in rows
    ):
        raise ValueError(f"{key} must be a list of {form}")
    return rows


def _edits(line: dict[str, Any], original: str) -> list[Edit]:
    if "edits" not in line:
        if "test_case" not in line:
            raise ValueError("edits is missing")
        return diff(original, _text(line, "test_case"))
    rows = _rows(line, "edits", (int, int, str), (int, int, str, str), form="[start, end, replacement]")
    edits = sorted((Edit(*row) for row in rows), key=lambda edit: edit[:2])
    for edit in edits:
        if edit.kind not in get_args(EditKind):
            raise ValueError(f"an edit's kind is word, outside or context, not {edit.kind!r}")
    return edits


def _spans(line: dict[str, Any], key: str, text: str) -> tuple[Span, ...] | None:
    if line.get(key) is None:
        return None
    spans = tuple(sorted(Span(*row) for row in _rows(line, key, (int, int, str), form="[start, end, label]")))
    for start, end, _ in spans:
        if not 0 <= start < end <= len(text):
            raise ValueError(f"{key} has [{start}, {end}), which is not inside the {len(text)} characters")
    return spans


def _tokens(line: dict[str, Any], text: str) -> tuple[tuple[int, int], ...] | None:
    if line.get("tokens") is None:
        return None
    if line["tokens"] == _SPACES:
        return split_on_spaces(text)
    return tuple(sorted(map(tuple, _rows(line, "tokens", (int, int), form="[start, end]"))))
