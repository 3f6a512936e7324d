"""The results of pii_audit: leaks by type, format and position, over-masking, and what they mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from probemark.core.figures import CaseFilter, Cell, Grid, Table
from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.core.test import TestConfig
from probemark.stats import Counts
from probemark.tasks.ner.limits import (
    AUDIT,
    LEAK_MARKS,
    MAX_OVER_MASKING,
    OVER_MASKING,
    one_of_many,
    over_limit,
    share,
    told,
)
from probemark.tasks.redaction.formats import COMMON, KINDS, LOOK_ALIKE, Format
from probemark.tasks.redaction.planting import DEEP, PLAIN, POSITIONS
from probemark.text.labels import canonical

WORDS, LONG_TEXTS = "ordinary_words", "long_documents"
_CAPTION = "Planted values measure which formats are covered, not the leak rate of real traffic."
# Labels that say what a model took a value for. Others, such as PII or REDACTED, name no type.
_TYPED = re.compile(
    r"^(per|loc|org|misc|nrp|norp|url|cardinal)$|date|time|phone|card|mail|bank|ssn|licen|nhs"
)
_NAMED = 4
_REPAIR = "Add a recognizer for each, or try `probemark repair RUN --data DATA --out repaired`."


class Observation(NamedTuple):
    """What became of one planted value. Each pair is the letters and digits masked, and all of them."""

    row: int
    format: Format
    position: str
    cued: bool
    leaked: bool
    masked: tuple[int, int]
    words_masked: tuple[int, int]
    labels: frozenset[str]

    @property
    def other_labels(self) -> list[str]:
        """The types that the model took it for, if its own is not among them."""
        pattern, name = self.format.of_type.labels, self.format.type
        if any(x.lower() == name or (pattern and pattern.search(x.lower())) for x in self.labels):
            return []
        return [label for label in self.labels if _TYPED.search(canonical(label).lower())]


Some = Sequence[Observation]


def _by(seen: Iterable[Observation], key: Callable[[Observation], str]) -> dict[str, list[Observation]]:
    groups = defaultdict(list)
    for each in seen:
        groups[key(each)].append(each)
    return groups


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMED
    return ", ".join(names) if more < 2 else f"{', '.join(names[:_NAMED])} and {more} more"


def _commonest_types(seen: Iterable[Observation]) -> str:
    return _some([name for name, _ in Counter(each.format.type for each in seen).most_common()])


def _pattern(seen: Some) -> str:
    """What nearly all the leaks have in common, as a sentence to append."""
    leaks = [each for each in seen if each.leaked]
    if sum(each.masked[0] > 0 for each in leaks) > 0.8 * len(leaks):
        return " Most of these are only partly masked: part of the value is kept."
    if len(leaks) >= 10 and not any(each.cued for each in leaks):
        return " They leak only where no cue word stands beside them."
    return ""


class Coverage:
    """Common formats and positions decide. What the user's `ignore` names is shown, and decides nothing."""

    def __init__(
        self, test: TestConfig, formats: Sequence[Format], table: Counts, seen: Some, errors: int
    ) -> None:
        self._test, self._table, self._seen, self._errors = test, table, seen, errors
        self._ignored = set(test.settings.get("ignore", ()))
        self._limit = test.threshold_for(None)
        self._formats = [each for each in formats if each.type != LOOK_ALIKE]
        self._plain = [each for each in seen if each.position == PLAIN and each.format.type != LOOK_ALIKE]
        self._judged = [each for each in self._plain if self._decides(each.format)]

    def results(self, level: float) -> list[Result]:
        by_format = _by(self._plain, lambda each: each.format.id)
        by_type = _by(self._judged, lambda each: each.format.type)
        # A hundred formats are a hundred chances of a false alarm, so they share the risk (Bonferroni).
        strict = 1 - (1 - level) / max(1, sum(map(self._decides, self._formats)))
        formats = {
            x.id: self._format(x, by_format[x.id], strict if self._decides(x) else level)
            for x in self._formats
        }
        types, leaking = [], {}
        for name in dict.fromkeys(each.type for each in self._formats if self._decides(each)):
            own = [formats[each.id] for each in self._formats if each.type == name and self._decides(each)]
            row, leaking[name] = self._type(name, own, by_type[name], level)
            types.append(row)
            # Equal summaries make one finding, so a type's formats are told together.
            story: dict[str, Any] = {"summary": row.summary, "advice": row.advice, "severity": row.severity}
            formats |= {str(each.group): replace(each, **story) for each in own if over_limit(each)}
        overall = self._overall(types, leaking, level)
        grids = [grid for kind in KINDS if (grid := self._grid(kind, formats)).cells]
        return [
            replace(overall, figures=[*grids, self._luck_table(by_type)]),
            *self._over_masking(level),
            *self._also_measured(level),
            *types,
            *self._positions(overall, level),
            *formats.values(),
        ]

    def _decides(self, each: Format) -> bool:
        return each.decides(self._ignored)

    def _row(self, metric: str, group: str | None, where: CaseFilter, **fields: Any) -> Result:
        row = Result("accuracy", AUDIT, group, metric, errors=self._errors, cases={"test": AUDIT, **where})
        row = replace(row, role="group" if group else "headline", label="leak rate", unit="planted values")
        return replace(row, **fields)

    def _leaks(self, row: Result, seen: Some, level: float, **rest: Any) -> Result:
        hits, at = [each.leaked for each in seen], [each.row for each in seen]
        return share(row, self._table, hits, [1] * len(at), level, at=at, **rest)

    def _format(self, each: Format, seen: Some, level: float) -> Result:
        where = {"format": each.id, "position": PLAIN}
        row = self._row("leak_rate", each.id, where, role="detail", details={"kind": each.kind})
        return one_of_many(self._leaks(row, seen, level, limit=self._limit if self._decides(each) else None))

    def _type(self, name: str, formats: Sequence[Result], seen: Some, level: float) -> tuple[Result, str]:
        """Also gives the formats that leak, in a few words."""
        row = self._row("leak_rate", name, {"type": name, "format_kind": COMMON, "position": PLAIN})
        row = one_of_many(self._leaks(row, seen, level, limit=self._limit))
        over = sorted(filter(over_limit, formats), key=lambda each: -(each.value or 0))
        if not over:
            return row, ""
        names = [str(each.group).partition("/")[2] for each in over]
        every = len(over) == len(formats) > 1
        rates = _some([f"{each} ({result.value:.0%})" for each, result in zip(names, over, strict=True)])
        where = "every common format" if every else f"{len(over)} of {len(formats)} common formats"
        summary = f"Planted {name} values leak in {where}: {rates}.{_pattern(seen)}"
        advice = _REPAIR
        if all(each.other_labels or not each.masked[0] for each in seen):
            summary = f"The model never predicts the type {name}: {row.value:.0%} of its planted values leak"
            summary += "." if row.value == 1 else ", and the rest are hidden by luck."
            advice = f"Add a recognizer for {name}, or leave it out of --plant."
        row = replace(row, summary=summary, advice=advice, severity=row.details["count"] / len(self._judged))
        return row, "all" if every else _some(names)

    def _overall(self, types: Sequence[Result], leaking: dict[str, str], level: float) -> Result:
        row = self._row("leak_rate", None, {"format_kind": COMMON, "position": PLAIN}, note=_CAPTION)
        row = replace(row, label="leak rate in common formats")
        row = self._leaks(row, self._judged, level, limit=self._limit, marks=self._test.marks(LEAK_MARKS))
        if row.value is None:
            return row
        summary = f"{row.value:.1%} of planted values in common formats leak ({told(row)})."
        if not over_limit(row):
            return replace(row, summary=summary)
        worst = [str(x.group) for x in sorted(types, key=lambda x: -x.severity) if leaking[str(x.group)]]
        named = [name if len(worst) > _NAMED else f"{name} ({leaking[name]})" for name in worst]
        summary += f" Types with the most leaks: {_some(named)}.{_pattern(self._judged)}"
        return replace(row, summary=summary, advice=_REPAIR, severity=row.value)

    def _positions(self, overall: Result, level: float) -> Iterable[Result]:
        moved = _by((x for x in self._seen if self._decides(x.format)), lambda each: each.position)
        for name, position in POSITIONS.items():
            if not moved[name]:
                continue
            where = {"position": name, "control": "hidden"}
            row = self._row("position_leak_rate", name, where, label="leak rate by position")
            limit = None if name in self._ignored else self._limit
            row = one_of_many(self._leaks(row, moved[name], level, limit=limit))
            if over_limit(row):
                types = _commonest_types(each for each in moved[name] if each.leaked)
                row = replace(
                    row,
                    summary=f"{row.value:.0%} of values that are hidden in a plain sentence leak when they "
                    f"stand {position['words']} ({told(row)}): {types}.",
                    advice=position.get("advice", "Open its cases, and make the recognizers allow for it."),
                    # Where plain sentences leak as much, the position is not the cause.
                    severity=max((row.value or 0) - (overall.value or 0), 0) / len(POSITIONS),
                )
            yield row

    def _over_masking(self, level: float) -> list[Result]:
        limit = self._test.settings.get("max_over_masking", MAX_OVER_MASKING)

        def measured(group: str | None, seen: Some, what: str, where: CaseFilter) -> Result:
            pairs = [each.words_masked if group in (WORDS, LONG_TEXTS) else each.masked for each in seen]
            masked, sizes, at = [x[0] for x in pairs], [x[1] for x in pairs], [each.row for each in seen]
            row = self._row("over_masking", group, where, **OVER_MASKING)
            own = None if group in self._ignored else limit
            row = share(row, self._table, masked, sizes, level, at=at, limit=own)
            row = one_of_many(row) if group else row
            if not over_limit(row):
                return row
            labels = sorted({label for each in seen for label in each.other_labels if group and where})
            taken = f" It takes them for {_some(labels)}." if labels else ""
            summary = f"Over-masking: the model masks {row.value:.0%} of {what}.{taken}"
            # Losing a look-alike harms less than a leak, and losing the whole text more.
            return replace(row, summary=summary, severity=(row.value or 0) / (100 if where else 1))

        alike = _by((x for x in self._seen if x.format.type == LOOK_ALIKE), lambda each: each.format.name)
        judged = [each for name, seen in alike.items() if name not in self._ignored for each in seen]
        rows = [
            measured(name, seen, f"{name} values, which are no personal data", {"format": seen[0].format.id})
            for name, seen in alike.items()
        ]
        worst = _some([str(row.group) for row in rows if would_fail(row)])
        what = "the values that only look like personal data" + f" ({worst})" * bool(worst)
        long = [each for each in self._seen if each.position == DEEP]
        return [
            measured(None, judged, what, {"format_kind": LOOK_ALIKE}),
            measured(WORDS, self._plain, "the ordinary words", {}),
            *([measured(LONG_TEXTS, long, "the ordinary words of long documents", {})] if long else []),
            *rows,
        ]

    def _also_measured(self, level: float) -> Iterable[Result]:
        hidden = [each for each in self._judged if not each.leaked]
        if types := _commonest_types(each for each in hidden if each.other_labels):
            hits, at = [bool(each.other_labels) for each in hidden], [each.row for each in hidden]
            row = self._row("hidden_by_luck", None, {}, label="hidden only under another type")
            row = share(row, self._table, hits, [1] * len(at), level, at=at)
            summary = f"{row.value:.0%} of hidden values are hidden only by luck, as another type: {types}."
            advice = "Add recognizers for these before you turn any type off."
            yield replace(row, cases=None, counts=None, summary=summary, advice=advice)
        for kind, seen in _by(self._plain, lambda each: each.format.kind).items():
            if kind != COMMON:
                row = self._row(f"{kind}_leak_rate", None, {"format_kind": kind}, label=f"{kind} leak rate")
                row = self._leaks(row, seen, level)
                yield replace(row, summary=f"{row.value:.0%} of {kind} values leak, which decides nothing.")

    def _grid(self, kind: str, rows: dict[str, Result]) -> Grid:
        cells = [
            Cell(each.type, each.name, told(row), row.value or 0, row.cases if row.value else None)
            for each in self._formats
            if each.kind == kind and (row := rows[each.id]).n
        ]
        caption = _CAPTION if kind == COMMON else ""
        return Grid(f"Leaks in {kind} formats", "Type", "Format", cells, caption=caption)

    def _luck_table(self, by_type: dict[str, list[Observation]]) -> Table:
        rows: list[list[str | int]] = []
        for name, seen in by_type.items():
            partly = sum(each.leaked and each.masked[0] > 0 for each in seen)
            lucky = [each for each in seen if not each.leaked and each.other_labels]
            leaked = sum(each.leaked for each in seen)
            labels = _some(sorted({label for each in lucky for label in each.other_labels}))
            rows.append([name, len(seen) - leaked - len(lucky), len(lucky), partly, leaked - partly, labels])
        columns = ["Type", "Masked", "Masked by luck", "Partly masked", "Leaked whole", "The luck is in"]
        return Table("What became of the values in common formats", columns, rows)
