"""The engine: asks each distinct input once in a run, and once ever if the model has an identity."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from typing import Generic, Self

from probemark.engine.cache import AnswerCache
from probemark.engine.calls import EngineOptions, Fault, LocalRunner, Runner, cause_of, stdout_to_stderr
from probemark.engine.dispatch import Batch, Dispatcher, Input
from probemark.engine.processes import ProcessRunner
from probemark.engine.progress import Progress
from probemark.engine.store import input_key
from probemark.errors import ProbemarkError
from probemark.models.base import A, Failure, FatalModelError, Model, UnreachableError, Usage

# To see that a model is the same, one input in this many is asked again, within these bounds.
_ONE_IN, _FEWEST, _MOST = 50, 8, 32
_IF_CHANGED = "If the model has changed since, run again with --no-cache, or in Python with a new object."
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Engine(Generic[A]):
    """One run's calls to one model. Use it in a `with` block, which marks the run as finished.

    `sent`, `cached` and `failed` count distinct inputs; those that failed were also sent.
    `seconds` is the time spent waiting for the model, without its loading.
    """

    def __init__(self, model: Model[A], options: EngineOptions | None = None) -> None:
        self.model = model
        self.identity = model.identity()
        self.sent = self.cached = 0
        self.seconds = 0.0
        self.usage = Usage()
        # Set by the caller: about how many inputs will follow those of the next `ask`.
        self.expected = 0
        self._notices = [model.notice] if model.notice else []
        self._notify = self._notices.append
        self._options = options = options or EngineOptions()
        self._cleanup = ExitStack()
        self._progress: Progress | None = None
        self._runner: Runner[A] | None = None
        self._dispatcher: Dispatcher[A] | None = None
        # Not a set, which the garbage collector would walk again and again.
        self._seen: dict[bytes, None] = {}
        self._occurrences: dict[bytes, Iterator[int]] = defaultdict(count)
        self._failures: dict[bytes, Failure] = {}
        self._answers: dict[bytes, A | Failure] = {}
        self._windowed = 0
        self._rechecked = False
        self._cache = AnswerCache(self._notify)
        if options.cache:
            self._cache.attach(model, self.identity, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._cleanup:
            # Failed inputs get one rerun. An input that always fails must not keep old answers alive.
            self._cache.close(
                finished=error is None and bool(self.cached or not self._failures),
                doubtful=bool(self._failures) or isinstance(error, UnreachableError),
            )

    @property
    def notices(self) -> list[str]:
        windows = (
            f"{self._windowed:,} of the texts were longer than {self.model.name} reads at once, and were "
            "read in overlapping windows. A deployment that cuts long text off will miss more."
        )
        return list(dict.fromkeys(self._notices)) + [windows] * bool(self._windowed)

    @property
    def settings(self) -> dict[str, object]:
        """The model's settings as they may be saved, without any key."""
        conceal = self.model.secrets().conceal
        return {k: conceal(v) if isinstance(v, str) else v for k, v in self.model.settings.items()}

    @property
    def failed(self) -> int:
        return len(self._failures)

    @property
    def causes(self) -> Counter[str]:
        """How many inputs failed with each message."""
        return Counter(self._shown(failure.message) for failure in self._failures.values())

    def warm_up(self) -> None:
        """Start loading, if that needs no care and nothing is cached, so that cases can be made meanwhile."""
        if self.model.self_contained and self._cache.empty and not self._runner:
            self._runner = self._new_runner(background=True)

    def ask(self, texts: Sequence[str], repeats: Sequence[int] | None = None) -> list[A | Failure]:
        """One answer for each text. `repeats` numbers the samples of a text, and each is asked anew."""
        repeats = [0] * len(texts) if repeats is None else repeats
        keys = self._keys(texts, repeats)
        inputs = {item.key: item for item in map(Input, keys, texts, map(int, repeats))}
        self._answers = answers = self._recall(inputs)
        if missing := [item for key, item in inputs.items() if key not in answers]:
            answered = next((inputs[key] for key in answers if key not in self._failures), None)
            self._send(missing, answered, share=len(missing) / len(keys))
        self._answers = {}
        return [answers[key] for key in keys]

    def _keys(self, texts: Sequence[str], repeats: Sequence[int]) -> list[bytes]:
        keys = [input_key(text, repeat) for text, repeat in zip(texts, repeats, strict=True)]
        if self.model.in_order:
            return list(map(input_key, texts, repeats, [next(self._occurrences[key]) for key in keys]))
        return keys

    def _recall(self, inputs: dict[bytes, Input]) -> dict[bytes, A | Failure]:
        stored = self._cache.get([key for key in inputs if key not in self._failures])
        # One parse for all of them is several times faster than one each.
        values = json.loads(b"[" + b",".join(stored.values()) + b"]")
        answers = dict(zip(stored, map(self.model.decode, values), strict=True))
        # A paid run that was only paused goes on at no cost.
        if self._cache.unfinished and not self._rechecked and not (self._cache.paused and self.model.address):
            old = {inputs[key]: answer for key, answer in answers.items() if key not in self._seen}
            if old and self._has_changed(old):
                self._cache.keep_only(list(self._seen))
                answers = {key: answer for key, answer in answers.items() if key in self._seen}
        self.cached += self._count_new(answers)
        return answers | {key: self._failures[key] for key in self._failures.keys() & inputs.keys()}

    def _has_changed(self, old: dict[Input, A]) -> bool:
        """Whether a model with no identity is no longer the one that gave an unfinished run's answers."""
        self._rechecked, name = True, self.model.name
        reused = f"Answers from an unfinished run of {name} are reused"
        if self.model.in_order:
            # Asking again would move its state on.
            self._notify(f"{reused}. {_IF_CHANGED}")
            return False
        sample = _sample(self.model, old)
        fresh = self._ask_again(sample)
        failures = [answer for answer in fresh if isinstance(answer, Failure)]
        if len(failures) == len(sample):
            cause = self._shown(failures[-1].message)
            raise FatalModelError(f"{name} fails on inputs that it answered earlier: {cause}")
        differ = _differences(self.model, fresh, [old[item] for item in sample])
        if differ and differ > 2 * _differences(self.model, fresh, self._ask_again(sample)):
            self._notify(f"{name} has changed since its unfinished run, so all is asked again.")
            return True
        if differ:
            self._notify(f"{reused}. It answers at random, so a change in it would not show. {_IF_CHANGED}")
        else:
            self._notify(f"{reused}, since {len(sample)} asked again were the same. {_IF_CHANGED}")
        return False

    def _ask_again(self, inputs: Batch) -> list[A | Failure]:
        """Singly, so that no fault needs narrowing down."""
        with stdout_to_stderr():
            runner = self._ready(0, 0)
            outcomes = [runner.call([item.text], [item.repeat]) for item in inputs]
        return [Failure(each.message) if isinstance(each, Fault) else each[0] for each in outcomes]

    def _send(self, missing: Batch, answered: Input | None, share: float) -> None:
        texts = [item.text for item in missing]
        with stdout_to_stderr():
            characters = sum(map(len, texts))
            runner = self._ready(characters, round(characters * self.expected * share / len(texts)))
            self._dispatcher = self._dispatcher or Dispatcher(runner, self._record, self._shown)
            started = time.perf_counter()
            if self._progress:
                self._progress.add(texts, self.expected * share)
            batches = [[missing[at] for at in batch] for batch in runner.batches(texts)]
            try:
                self._dispatcher.send(batches, answered)
            except FatalModelError as error:
                if self._cache.saving and (kept := self.sent + self.cached - self.failed):
                    advice = f"Answers so far ({kept:,}) are saved. Run the same command again to continue."
                    error.args = (f"{error}\n{advice}",)
                raise
            finally:
                self.seconds += time.perf_counter() - started

    def _ready(self, characters: int, expected: int) -> Runner[A]:
        self._runner = self._runner or self._new_runner()
        try:
            self._runner.prepare(characters, expected)
        except ProbemarkError:
            if self._options.workers or self._dispatcher or not isinstance(self._runner, ProcessRunner):
                raise
            # It may need code that only this process has imported.
            self._runner = LocalRunner(self.model, self._options.timeout)
        return self._runner

    def _new_runner(self, *, background: bool = False) -> Runner[A]:
        model, options = self.model, self._options
        if options.progress:
            self._progress = Progress(model.name)
            self._cleanup.callback(self._progress.close)
        runner: Runner[A]
        if (options.scheduler or options.workers) and model.in_order:
            self._notify(
                f"{model.name} may have state, so it runs in this process and not on Dask or other workers."
            )
            runner = LocalRunner(model, options.timeout)
        elif options.scheduler:
            from probemark.engine.dask_runner import DaskRunner

            runner = DaskRunner(model, self.identity, options.timeout, options.scheduler)
        elif options.workers or model.one_core or (options.timeout and model.killable):
            if model.concurrency > 1:
                self._notify(
                    "A worker makes one call at a time, so --workers takes the place of --concurrency."
                )
            runner = ProcessRunner(model, options.timeout, options.workers or (None if model.one_core else 1))
        else:
            runner = LocalRunner(model, options.timeout, background=background)
        self._cleanup.callback(runner.close)
        return runner

    def _record(self, batch: Batch, answers: Sequence[A | Failure]) -> None:
        new = {item.key: answer for item, answer in zip(batch, answers, strict=True)}
        self._answers |= new
        self._failures |= {key: answer for key, answer in new.items() if isinstance(answer, Failure)}
        good = {key: answer for key, answer in new.items() if not isinstance(answer, Failure)}
        rows = [(key, _to_json(self.model.encode(answer)).encode()) for key, answer in good.items()]
        kept = self.model.worth_keeping(list(good.values()))
        for lasting in set(kept):
            self._cache.put([row for row, k in zip(rows, kept, strict=True) if k == lasting], lasting=lasting)
        self.sent += self._count_new(new)
        if self._progress:
            self._progress.advance([item.text for item in batch])

    def _count_new(self, answers: Mapping[bytes, object]) -> int:
        new = [answer for key, answer in answers.items() if key not in self._seen]
        self._seen.update(dict.fromkeys(answers))
        for answer in new:
            self._windowed += getattr(answer, "windowed", 0)
            if usage := getattr(answer, "usage", None):
                self.usage += usage
        return len(new)

    def _shown(self, message: str) -> str:
        return message if self._options.show_text else cause_of(message)


def _sample(model: Model[A], stored: Mapping[Input, A]) -> Batch:
    """The fullest answers show most of what a model does, and the others what it did not do."""
    fullest = sorted(stored, key=lambda item: len(str(model.encode(stored[item]))), reverse=True)
    half = min(max(_FEWEST, len(stored) // _ONE_IN), _MOST) // 2
    first, rest = fullest[:half], fullest[half:]
    return first + rest[:: max(1, len(rest) // len(first))][: len(first)]


def _differences(model: Model[A], these: Sequence[A | Failure], those: Sequence[A | Failure]) -> int:
    return sum(
        not (isinstance(one, Failure) or isinstance(other, Failure) or model.agree(one, other))
        for one, other in zip(these, those, strict=True)
    )
