"""The one loop: sample the clusters, ask the model a chunk at a time, and stop each test when it may."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Generic

from probemark.core.options import RunOptions
from probemark.core.result import Result
from probemark.core.stopping import Look, Rule, looks
from probemark.core.task import A, C, K, Question, Study, T
from probemark.engine import Engine
from probemark.stats import LEVEL

# Large enough for batches of like lengths, small enough for memory not to grow with the data.
_CHUNK_INPUTS, _CHUNK_CHARACTERS = 10_000, 5_000_000
_FIRST_FURTHER_LOOK = 100


class Loop(Generic[C, K, T, A]):
    """One study's course. Building it draws the sample; nothing is asked until `run`."""

    def __init__(self, study: Study[C, K, T, A], options: RunOptions) -> None:
        self._study, self._options = study, options
        # A smaller limit takes part of a larger one's sample.
        self._drawn = study.shuffled()[: options.limit]
        self.sample = sorted(self._drawn, key=lambda cluster: cluster.position)
        self.tests = study.start(self.sample)
        self.calls_saved = 0

    @property
    def asks(self) -> bool:
        """Whether it needs an engine."""
        return any(test.asks for test in self.tests) or any(self._study.further(None))

    def questions(self) -> Iterator[Question]:
        """What a run that stops no test early would ask, as far as that is known beforehand."""
        study, asking = self._study, [test for test in self.tests if test.asks]
        yield from (each for cluster in self.sample for each in study.cases(cluster, asking).questions)
        for test, clusters in study.further(None):
            asked = (each for cluster in clusters for each in study.cases(cluster, [test]).questions)
            yield from dict.fromkeys(each for each in asked if each.test == test.name)

    def run(self, engine: Engine[A] | None) -> list[Result]:
        early, own_looks = self._options.until_decided, self._study.looks
        results: dict[str, list[Result]] = {}
        if engine:
            asking = [test for test in self.tests if test.asks]
            schedule = own_looks(len(self.sample)) if early else [Look(len(self.sample), LEVEL)]
            results, self.calls_saved = self._look(
                self._drawn if early else self.sample, asking, schedule, engine
            )
            for test, clusters in self._study.further(engine):
                # Without the flag the first look comes later, so that the figures are worth showing.
                schedule = own_looks(len(clusters)) if early else looks(len(clusters), _FIRST_FURTHER_LOOK)
                results |= self._look(clusters, [test], schedule, engine)[0]
        return self._study.finish(
            {test.name: results.get(test.name) or test.results(LEVEL) for test in self.tests}
        )

    def _look(
        self, clusters: Sequence[C], active: list[T], schedule: Sequence[Look], engine: Engine[A]
    ) -> tuple[dict[str, list[Result]], int]:
        """The results of the tests that are settled at a look before the last, and the calls that saved.

        Those are estimated from the rate at which each test was asking when it stopped.
        """
        results: dict[str, list[Result]] = {}
        asked: Counter[str] = Counter()
        in_full: dict[str, float] = {}
        done, total = 0, len(clusters)
        for look in schedule:
            if not active or not total:
                break
            asked += (now := self._advance(clusters[done : look.clusters], active, engine))
            done = look.clusters
            in_full |= {name: asked[name] * total / done for name in now}
            for test in list(active) if done < total else ():
                if test.is_settled(look.level, self._rule(done / total)):
                    active.remove(test)
                    results[test.name] = _stopped(test.results(look.level), look)
        return results, round(sum(in_full.values()) - asked.total())

    def _rule(self, taken: float) -> Rule:
        """Only an audit stops unasked, and not while more cases could sharpen its mark."""
        early, gate = self._options.until_decided, self._options.gate
        # Under `--fail-on value`, an undecided verdict is as good as a decided one.
        return Rule(taken if early and gate.fail_on == "value" else 0, gate.min_mark, one_mark=not early)

    def _advance(self, clusters: Sequence[C], tests: Sequence[T], engine: Engine[A]) -> Counter[str]:
        """Ask about these clusters and count the answers. Gives each test's number of questions."""
        asked: Counter[str] = Counter()
        done = 0
        for chunk in self._chunks(clusters, tests):
            questions = [question for cases in chunk for question in cases.questions]
            asked.update(question.test for question in questions)
            done += len(chunk)
            later = 0 if self._options.until_decided else self._study.questions_after
            engine.expected = round(asked.total() * (len(clusters) - done) / done) + later
            answers = iter(engine.ask([each.text for each in questions], [each.repeat for each in questions]))
            self._study.count([(cases, [next(answers) for _ in cases.questions]) for cases in chunk], engine)
        return asked

    def _chunks(self, clusters: Sequence[C], tests: Sequence[T]) -> Iterator[list[K]]:
        chunk: list[K] = []
        inputs = characters = 0
        for cluster in clusters:
            chunk.append(cases := self._study.cases(cluster, tests))
            inputs += len(cases.questions)
            characters += sum(len(question.text) for question in cases.questions)
            if inputs >= _CHUNK_INPUTS or characters >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, inputs, characters = [], 0, 0
        if chunk:
            yield chunk


def _stopped(rows: list[Result], look: Look) -> list[Result]:
    early: dict[str, Any] = {"stopped_after": look.clusters, "level": look.level}
    return [replace(row, details=row.details | early, **early) for row in rows]
