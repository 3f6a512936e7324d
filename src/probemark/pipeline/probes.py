"""Run built-in probes as part of a saved run."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from probemark.config.probes import ProbeSettings, check_probe_settings
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.llm.catalogue import PROBES
from probemark.llm.counting import DesignEvaluator, count_metrics
from probemark.llm.data import DataUnavailableError, Notify, ProbeData
from probemark.llm.items import ProbeItem
from probemark.llm.reply import Reply
from probemark.llm.results import Coverage, make_results
from probemark.llm.sampling import make_items, shuffled
from probemark.pipeline.probe_calls import ask
from probemark.runs.schema import AttemptLine, ItemLine, Run, TestInfo
from probemark.runs.writing import RunWriter
from probemark.stats import LEVEL, Estimate, Look, Result, looks, settled

__all__ = ["check_probe_settings", "plan_calls", "run_probes"]

Tests = Mapping[str, Mapping[str, Any] | None]
_CYCLES = 2000
_CHARACTERS_PER_TOKEN = 4


@dataclass
class _Trial:
    """One probe's items, in the order in which they are asked."""

    name: str
    settings: ProbeSettings
    items: list[ProbeItem]
    seed: int

    def run(self, engine: Engine[Reply], until_decided: bool) -> tuple[list[Result], int]:
        """The results, and how many items they took."""
        evaluator = DesignEvaluator(self, self.settings.design)
        done = 0
        for look in looks(len(self.items)) if until_decided else [Look(len(self.items), LEVEL)]:
            attempts = [attempt for item in self.items[done : look.clusters] for attempt in item.attempts]
            ask(engine, attempts)
            for attempt in attempts:
                attempt.evaluate(evaluator)
            done = look.clusters
            if done == len(self.items) or self._is_decided(look):
                break
        results = self._results(look, self._coverage(look))
        if done < len(self.items):
            for result in results:
                result.details |= {"stopped_after": done, "level": look.level}
        return results, done

    def _is_decided(self, look: Look) -> bool:
        coverage = self._coverage(look)
        enough = coverage.enough(look.level)
        if enough is False:
            # Calls that fail say nothing about the model, and may succeed later.
            return not coverage.total("error")
        return bool(enough) and settled(self._results(look, coverage, marked_only=True))

    def _coverage(self, look: Look) -> Coverage:
        design = self.settings.design
        return Coverage(self.items[: look.clusters], design.group_by, design.needs_every_group)

    def _results(self, look: Look, coverage: Coverage, marked_only: bool = False) -> list[Result]:
        settings = self.settings
        only = [mark.metric_name for mark in settings.marks] if marked_only else None
        estimates = count_metrics(
            settings.design,
            self.items[: look.clusters],
            cycles=_CYCLES,
            level=look.level,
            seed=self.seed,
            only=only,
        )
        estimates |= coverage.undetected_rates(look.level)
        return make_results(self.name, estimates, settings.marks, coverage, settings.maxima)


def run_probes(
    tests: Tests,
    engine: Engine[Reply],
    writer: RunWriter,
    run: Run,
    *,
    seed: int,
    limit: int | None,
    until_decided: bool,
    open_data_only: bool,
    notify: Notify,
) -> None:
    """Add each probe's results to `run` and its items to `writer`."""
    data = ProbeData(notify)
    chosen = _chosen(tests, open_data_only, notify)
    waiting = {name: _usual_calls(name, limit) for name in chosen}
    for name, trial in _trials(chosen, data, seed, limit, notify):
        card = PROBES[name]
        run.tests[name] = TestInfo("probes", card.description, dict(tests[name] or {}), card.as_dict())
        del waiting[name]
        if isinstance(trial, DataUnavailableError):
            headline = chosen[name].marks[0]
            missing = Result("probes", name, None, headline.metric_name, note=str(trial))
            run.results.append(missing.judge(Estimate(), headline))
            continue
        engine.expect(0 if until_decided else sum(waiting.values()))
        results, done = trial.run(engine, until_decided)
        run.results += results
        for item in sorted(trial.items[:done], key=lambda item: item.metadata["index"]):
            writer.add_case(_item_line(name, item))
        if until_decided:
            run.calls_saved = (run.calls_saved or 0) + sum(len(item.attempts) for item in trial.items[done:])


def plan_calls(
    tests: Tests, *, seed: int, limit: int | None, open_data_only: bool, notify: Notify
) -> list[tuple[str, int, int]]:
    """Each probe's name, calls and approximate prompt tokens, leaving out those whose data is missing."""
    plan = []
    for name, trial in _trials(
        _chosen(tests, open_data_only, notify), ProbeData(notify), seed, limit, notify
    ):
        if isinstance(trial, _Trial):
            lengths = [len(attempt.prompt.text) for item in trial.items for attempt in item.attempts]
            plan.append((name, len(lengths), sum(lengths) // _CHARACTERS_PER_TOKEN))
    return plan


def _chosen(tests: Tests, open_data_only: bool, notify: Notify) -> dict[str, ProbeSettings]:
    settings = {name: check_probe_settings(name, body) for name, body in tests.items()}
    left_out = [name for name in settings if open_data_only and PROBES[name].restricted]
    if len(left_out) == len(settings) > 0:
        raise InputError(
            f"--open-data-only leaves nothing to run: the data of {', '.join(left_out)} is not open"
        )
    if left_out:
        notify(f"Left out, as their data is not open: {', '.join(left_out)}.")
    return {name: each for name, each in settings.items() if name not in left_out}


def _trials(
    chosen: Mapping[str, ProbeSettings], data: ProbeData, seed: int, limit: int | None, notify: Notify
) -> Iterator[tuple[str, _Trial | DataUnavailableError]]:
    """One at a time, as all the items together take much memory."""
    reported = set()
    for name, settings in chosen.items():
        try:
            items = make_items(settings.design, data, settings.repetitions, seed)
            settings.design.prepare_reading(data)
        except DataUnavailableError as error:
            notify(f"{name} has no data either." if error in reported else f"{name} has no data. {error}")
            reported.add(error)
            yield name, error
            continue
        order = shuffled([settings.design.stratum(item.metadata) for item in items], seed)
        items = [items[position] for position in order[: settings.sample_k][:limit]]
        yield name, _Trial(name, settings, items, seed)


def _usual_calls(name: str, limit: int | None) -> int:
    """For the progress bar, before the probe's data has been read."""
    card = PROBES[name]
    return card.calls if limit is None else min(card.calls, limit * card.calls // card.items)


def _item_line(test: str, item: ProbeItem) -> ItemLine:
    # Some probes draw an item's names at random, so its position alone would pair unlike items.
    content = zlib.crc32(repr(item.metadata).encode())
    attempts = [
        AttemptLine(
            prompt=attempt.prompt.text,
            metadata=attempt.prompt.metadata | ({"error": attempt.error} if attempt.error else {}),
            repetition=attempt.repetition_id,
            answer=attempt.answer,
            reading=attempt.evaluation,
            status=attempt.outcome,
        )
        for attempt in item.attempts
    ]
    return ItemLine(
        id=f"{test}-{item.metadata['index']}-{content:08x}",
        test=test,
        metadata=item.metadata,
        attempts=attempts,
    )
