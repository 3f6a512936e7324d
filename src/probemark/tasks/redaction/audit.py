"""pii_audit: plant made-up values in the user's texts, and see which of them the redactor lets through."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, Self

from probemark.core.plan import Plan
from probemark.core.result import Result
from probemark.core.task import Question, Record, Study
from probemark.core.test import Entry, Test, TestConfig
from probemark.data import Sentence
from probemark.errors import InputError
from probemark.models import Entities, Failure
from probemark.settings import Count, Names, suggestion
from probemark.stats import Counts
from probemark.store.schema import FORMAT, DataInfo, TestInfo
from probemark.tasks.ner.base import body
from probemark.tasks.ner.judging import Scorer
from probemark.tasks.ner.limits import AUDIT, LEAK_LIMITS, MAX_LEAK_RATE
from probemark.tasks.redaction.coverage import LONG_TEXTS, WORDS, Coverage, Observation
from probemark.tasks.redaction.formats import LOOK_ALIKE, TypeSpec, choose_locales, load_formats
from probemark.tasks.redaction.planting import CONTROL, PLAIN, POSITIONS, Planted, Planter
from probemark.tasks.redaction.values import table
from probemark.text import Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import Mask

_VALUES = 20
_MOST_TEXTS = 5000
# Without labels, the words of a text that are least likely to be personal data.
_WORD = re.compile(r"(?<![^\s，。])[^\W\d_]+(?=[,.!?]?(?:\s|$)|[，。])")


_BODY = body(LEAK_LIMITS, values=Count, ignore=Names, types=dict[str, TypeSpec])


def entry() -> Entry:
    text = "Plant made-up personal data in many formats and positions, and count what leaks."
    return Entry(AUDIT, "accuracy", text, PiiAudit, _BODY, "max_rate", MAX_LEAK_RATE)


def planter(plan: Plan, plant: Sequence[str], own: dict[str, TypeSpec] | None = None) -> Planter:
    """For these types, in the texts of the run's sample."""
    config, language = plan.config, plan.data.language
    formats = load_formats(plant, choose_locales(config.locales, language), own)
    texts = [unit.sentence.text for unit in plan.shuffled[: min(config.limit or _MOST_TEXTS, _MOST_TEXTS)]]
    return Planter(formats, texts, language, config.seed)


class _Cases(NamedTuple):
    planted: list[Planted]
    questions: list[Question]


class PiiAudit(Test, Study["PiiAudit", _Cases, Test, Entities]):
    """The test, its study, and its only cluster: a format that a sample left out would pass unseen."""

    name, asks, position = AUDIT, True, 0

    def __init__(self, test: TestConfig, plan: Plan, record: Record) -> None:
        self._test, self._plan, self._record = test, plan, record
        config = plan.config
        self._planter = planter(plan, config.plant, test.settings.get("types"))
        self._scorer = Scorer(LabelAligner([], config.label_map), config.seed, "masked", config.confidence)
        self._table, self._seen, self._errors = Counts(0), list[Observation](), 0
        formats = self._planter.formats
        self._types = [name for name in dict.fromkeys(each.type for each in formats) if name != LOOK_ALIKE]
        if missing := set(config.plant).difference(self._types, ["all"]):
            raise InputError(f"plant: these locales have no format of {', '.join(sorted(missing))}")
        known = [*self._types, *(each.id for each in formats), *POSITIONS, WORDS, LONG_TEXTS]
        known += [each.name for each in formats if each.type == LOOK_ALIKE]
        for name in (ignored := set(test.settings.get("ignore", ()))).difference(known):
            usual = "Name a type, a format, a position or a look-alike as the results do."
            hint = suggestion(name, known, usual)
            raise InputError(f"{AUDIT}: ignore names {name!r}, which this run does not plant. {hint}")
        if not any(each.decides(ignored) for each in formats if each.type != LOOK_ALIKE):
            raise InputError(f"{AUDIT}: ignore leaves no common format to judge")

    def shuffled(self) -> list[Self]:
        return [self]

    def start(self, sample: object) -> list[Self]:
        return [self]

    def cases(self, cluster: object, tests: object) -> _Cases:
        makers = self._planter.in_sentences, self._planter.in_positions
        numbers = range(self._test.settings.get("values", _VALUES))
        planted = [case for make in makers for number in numbers for case in make(number)]
        return _Cases(planted, [Question(case.text, 0, AUDIT) for case in planted])

    def count(self, answered: Sequence[tuple[_Cases, Sequence[Entities | Failure]]], engine: object) -> None:
        assert self._record.writer
        for cases, answers in answered:
            # A position is blamed only for a value that is hidden in a plain sentence.
            control_hidden = False
            for case, answer in zip(cases.planted, answers, strict=True):
                line = _line(case)
                if isinstance(answer, Failure):
                    self._errors += 1
                    line |= {"actual": None, "pass": None, "error": answer.message}
                else:
                    line |= self._judge(case, answer, counted=case.position == PLAIN or control_hidden)
                if case.position == CONTROL:
                    control_hidden = bool(line["pass"])
                elif case.position != PLAIN:
                    line["control"] = "hidden" if control_hidden else "leaked"
                self._record.writer.add_case(line)

    def _judge(self, case: Planted, answer: Entities, *, counted: bool) -> dict[str, Any]:
        masks = self._scorer.kept(answer.spans, answer.confidences)
        mask, value = Mask(case.text, masks), case.values[-1]
        # The value under test is the last, with its repeats. Another may stand before it.
        tested = [x for x in case.gold if case.text[x.start : x.end] == case.text[value.start : value.end]]
        leaks = [Span(*leak, span.label) for span in tested for leak in mask.leaks(span.start, span.end)]
        failures: list[dict[str, Any]] = [
            {"kind": "boundary_moved" if mask.touches(span) else "lost", "expected": span, "actual": None}
            for span in tested
            if any(map(span.overlaps, leaks))
        ]
        on_value, masked = [span for span in masks if span.overlaps(value)], _masked(mask, [value])
        if not case.gold and masked[0]:
            failures = [{"kind": "spurious", "expected": None, "actual": span} for span in on_value]
        if counted and case.position != CONTROL:
            words = (Span(*x.span(), "") for x in _WORD.finditer(case.text) if x[0] == x[0].lower())
            ordinary = _masked(mask, [word for word in words if not any(map(word.overlaps, case.values))])
            labels = frozenset(span.label for span in on_value)
            seen = (case.format, case.position, case.cued, bool(leaks), masked, ordinary, labels)
            self._seen.append(Observation(len(self._table), *seen))
            self._table.add(Sentence(case.text), ())
        line = {"actual": masks, "pass": not failures, "failures": failures, "leaks": leaks}
        line |= {"effect": "broke"} if failures else {}
        return line if answer.redacted is None else line | {"output": answer.redacted}

    def results(self, level: float) -> list[Result]:
        coverage = Coverage(self._test, self._planter.formats, self._table, self._seen, self._errors)
        return coverage.results(level)

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        run, data, test, config = self._record.run, self._plan.data, self._test, self._plan.config
        given = _BODY.model_validate({**test.settings, "max_rate": test.threshold_for(None)})
        settings = given.model_dump(mode="json", exclude_unset=True)
        run.tests[AUDIT] = TestInfo(test.entry.category, test.entry.description, settings)
        run.language = data.language
        used = min(data.size, config.limit or _MOST_TEXTS, _MOST_TEXTS)
        run.data = run.data or DataInfo(data.source, data.size, used, 0, data.skipped_rows, data.detected)
        locales = choose_locales(config.locales, data.language)
        run.not_tested.append(f"Formats of locales other than {', '.join(locales)} (--locales).")
        covered = {each.spec.country for each in self._planter.formats if each.type == "national_id"}
        if covered and (lacking := [each for each in locales if each[-2:] not in covered]):
            run.not_tested.append(f"National ids of {', '.join(lacking)}, which have no built-in format.")
        if others := [name for name in table("types") if name not in (*self._types, LOOK_ALIKE)]:
            run.not_tested.append(f"Types that were not planted (--plant): {', '.join(others)}.")
        if not any(name.endswith("typo") for name in self._plan.tests):
            run.not_tested.append("Typos and OCR errors in the words round a value (--tests robustness).")
        if not data.labels:
            run.not_tested.append("The leak rate of real traffic, which needs labels (`probemark sample`).")
        return results[AUDIT]


def _line(case: Planted) -> dict[str, Any]:
    """`format` is the value's, so the version of the line's own format has another name here."""
    key = f"{case.format.id} {case.position} {case.text}".encode(errors="surrogatepass")
    return {
        "version": FORMAT,
        "id": blake2b(key, digest_size=8).hexdigest(),
        "test": AUDIT,
        "format": case.format.id,
        "format_kind": LOOK_ALIKE if case.format.type == LOOK_ALIKE else case.format.kind,
        "position": case.position,
        "cue": case.cued,
        "test_case": case.text,
        "gold": case.gold,
    }


def _masked(mask: Mask, spans: Sequence[Span]) -> tuple[int, int]:
    """Of the letters and digits in these spans: those that are masked, and all."""
    size = sum(mask.size(start, end) for start, end, _ in spans)
    return size - sum(mask.showing(start, end) for start, end, _ in spans), size
