"""Stream sentences through the trials, a chunk of model inputs at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from probemark.datasets.types import Sentence
from probemark.ner.cases import Case
from probemark.ner.shrinking import Shrunk, shrink
from probemark.ner.suite import Suite
from probemark.ner.trials.accuracy import degradation
from probemark.ner.trials.audit import Audit
from probemark.ner.trials.base import Outcome, Prediction, Trial
from probemark.ner.trials.consistency import Consistency
from probemark.stats import LEVEL, Look, Result
from probemark.text import Span

# Large enough for batches of like lengths, small enough for memory not to grow with the data.
_CHUNK_INPUTS, _CHUNK_CHARACTERS = 10_000, 5_000_000
Ask = Callable[[list[str]], Sequence[Prediction]]


class Unit(NamedTuple):
    """A cluster. One that is not `scored` is there only for its stored cases."""

    position: int
    sentence: Sentence
    scored: bool = True


class Recorder(Protocol):
    def case(self, outcome: Outcome, shrunk: Shrunk | None) -> None: ...

    def sentence(self, unit: Unit, predicted: Sequence[Span] | str, group: str | None) -> None: ...

    def expect(self, inputs: int) -> None:
        """About how many model inputs will follow the next chunk."""


class _Work(NamedTuple):
    unit: Unit
    scored: bool
    cases: list[tuple[Trial, list[Case]]]
    texts: list[str]


@dataclass
class Evaluation:
    suite: Suite
    ask: Ask
    recorder: Recorder
    shrink_each: int = 0
    # Inputs that stopping early saved, estimated from the rate at which each test was using them.
    calls_saved: int = field(default=0, init=False)
    _shrunk: Counter[str] = field(default_factory=Counter, init=False)
    _cases: Counter[str] = field(default_factory=Counter, init=False)
    _originals: int = field(default=0, init=False)

    def run(
        self, units: Sequence[Unit], looks: Sequence[Look], settled: Callable[[list[Result]], bool]
    ) -> dict[str, list[Result]]:
        """Each test's results. A test stops at the first look before the last at which it is settled."""
        trials = self.suite.trials
        active = [
            trial for trial in trials if trial.scores_originals or isinstance(trial, Consistency | Audit)
        ]
        results: dict[str, list[Result]] = {}
        done, originals_in_full = 0, 0.0
        for look in looks:
            if not active:
                break
            self._advance(units[done : look.clusters], active)
            done = look.clusters
            originals_in_full = max(originals_in_full, self._originals * len(units) / max(1, done))
            for trial in list(active) if done < len(units) else ():
                if settled(rows := trial.results(look.level)):
                    active.remove(trial)
                    results[trial.test.name] = [_stopped(row, look) for row in rows]
                    self.calls_saved += round(self._cases[trial.test.name] * (len(units) - done) / done)
        if results:
            self.calls_saved += round(originals_in_full - self._originals)
        return self._finish(results)

    def _finish(self, results: dict[str, list[Result]]) -> dict[str, list[Result]]:
        for trial in self.suite.trials:
            if trial.test.name not in results and trial.test.entry.kind not in ("degradation", "speed"):
                results[trial.test.name] = trial.results(LEVEL)
        for trial in self.suite.trials:
            if trial.test.entry.kind == "degradation":
                results[trial.test.name] = degradation(
                    trial, [row for rows in results.values() for row in rows]
                )
        return results

    def _advance(self, units: Sequence[Unit], active: Sequence[Trial]) -> None:
        done = inputs = 0
        for chunk in self._chunks(units, active):
            texts = list(dict.fromkeys(text for work in chunk for text in work.texts))
            done, inputs = done + len(chunk), inputs + len(texts)
            self.recorder.expect(round(inputs * (len(units) - done) / done))
            answers = dict(zip(texts, self.ask(texts), strict=True))
            outcomes = [outcome for work in chunk for outcome in self._observe(work, answers)]
            shrunk = self._shrink(outcomes)
            for outcome in outcomes:
                self.recorder.case(outcome, shrunk.get(id(outcome)))

    def _chunks(self, units: Sequence[Unit], active: Sequence[Trial]) -> Iterator[list[_Work]]:
        scoring = any(trial.scores_originals for trial in active)
        chunk: list[_Work] = []
        inputs = characters = 0
        for unit in units:
            position, sentence, _ = unit
            scored = scoring and unit.scored and sentence.entities is not None
            cases = [(trial, made) for trial in active if (made := trial.cases(position, sentence))]
            texts = [sentence.text] if scored or any(trial.needs_originals for trial, _ in cases) else []
            self._originals += len(texts)
            texts += [case.test_case for _, made in cases for case in made]
            chunk.append(_Work(unit, scored, cases, texts))
            inputs, characters = inputs + len(texts), characters + len(texts) * len(sentence.text)
            if inputs >= _CHUNK_INPUTS or characters >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, inputs, characters = [], 0, 0
        if chunk:
            yield chunk

    def _observe(self, work: _Work, answers: dict[str, Prediction]) -> Iterator[Outcome]:
        sentence = work.unit.sentence
        original = answers.get(sentence.text, ())
        if original and not isinstance(original, str):
            self.suite.scorer.found_any = True
        if work.scored:
            self.recorder.sentence(work.unit, *self.suite.book.add(sentence, original))
        for trial, cases in work.cases:
            self._cases[trial.test.name] += len(cases)
            yield from trial.observe(cases, original, [answers[case.test_case] for case in cases])

    def _shrink(self, outcomes: Sequence[Outcome]) -> dict[int, Shrunk]:
        chosen = []
        for outcome in outcomes if self.shrink_each else ():
            case = outcome.case
            if outcome.failures and not case.slots and self._shrunk[case.test] < self.shrink_each:
                self._shrunk[case.test] += 1
                chosen.append(outcome)
        if chosen:
            self.recorder.expect(0)
        return dict(zip(map(id, chosen), shrink(chosen, self.ask), strict=True))


def _stopped(row: Result, look: Look) -> Result:
    row.details |= {"stopped_after": look.clusters, "level": look.level}
    return row
