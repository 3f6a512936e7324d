"""Tries remedies on one part of the user's text, and proves them on another and on the run's own cases."""

import re
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from probemark import __version__
from probemark.comparison.counts import MeasureChange
from probemark.comparison.paired import Comparison, compare
from probemark.core.config import load_config
from probemark.core.evaluation import evaluate
from probemark.core.options import ModelSettings, ReadSettings
from probemark.core.selection import catalogue, with_task
from probemark.core.sources import DataSource
from probemark.core.test import CHAINS
from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.repair import failures, tuning
from probemark.repair.wrapper import TUNING, Wrapper, plain_wrapper, word_list
from probemark.store.ownership import check_new_folder, replacing
from probemark.store.reading import SavedRun
from probemark.text.labels import LabelAligner

# A redactor that reads a text in several ways masks a little more. This much is accepted.
_MORE_MASKING = 0.02
_OWN_TO_THE_RUN = ("cases", "limit", "train", "until_decided")
_FEWEST_TEXTS = 12
# The most texts for choosing and for the proof, and the most sentences to train on.
_HELD_OUT, _TRAINED_ON = 300, 10_000


class Reruns:
    """A saved run's tests and settings, to run again. `options` are the model's, and `data` is the run's."""

    def __init__(self, saved: SavedRun, spec: str, given: Mapping[str, Any]) -> None:
        self.saved, self.spec, run = saved, spec, saved.run
        self._settings: dict[str, Any] = run.options | {
            "seed": run.seed,
            "match": run.match,
            "shrink": 0,
            **given,
        }
        self._settings |= {"label_map": run.label_map, "custom_data": run.custom_data}
        self.config = with_task(load_config(self._settings).overlaid(model=spec), list(run.tests))
        self._tests: dict[str, dict[str, Any]] = {}
        known = catalogue(self.config)
        default_suite = not run.named and run.versions.get("probemark") == __version__
        for name, test in () if default_suite else run.tests.items():
            if name in known:
                self._tests.setdefault(test.category, {})[name] = test.settings
            elif failures.is_perturbation(name):
                chains = self._tests.setdefault(test.category, {}).setdefault(CHAINS, dict(test.settings))
                chains[f"perturbations{len(chains)}"] = name.split("-")
        self.data = self._read(run.data.source) if run.data else None
        options = replace(self.config.model_options(), data_language=run.language)
        types = options.entity_types or tuple(self.data.labels if self.data else ())
        self.options = replace(options, redacts=self.config.task == "redaction", entity_types=types)

    def _read(self, source: str) -> Dataset:
        """Where the file is gone, the sentences that the run saved stand in for it."""
        for path in self.saved.inputs:
            if path.name == Path(source).name and path.exists():
                return self.config.read(DataSource(str(path)))
        return Dataset(
            source, failures.tested_sentences(self.saved), language=self.saved.run.language or "en"
        )

    def evaluate(self, model: Any, data: Dataset | None, **changes: Any) -> SavedRun:
        unwanted = {*ReadSettings.model_fields, *(() if data is self.data else _OWN_TO_THE_RUN)}
        if callable(model):
            # predict.py has these built in.
            unwanted |= {*ModelSettings.model_fields, "confidence"}
            changes["cache"] = False
        settings = {name: value for name, value in self._settings.items() if name not in unwanted}
        return evaluate(model, data, self._tests or None, notify=lambda _: None, **settings | changes).saved

    def compare(self, before: SavedRun, after: SavedRun) -> Comparison:
        comparison = compare(before, after)
        rows = comparison.differences if self.options.masked else []
        totals = [row for row in rows if row.metric == "over_masking" and not row.group]
        # A changed text that the model can now read is over-masked as much as a clean one was.
        clean = next((row.a for row in totals if row.test == "max_leak_rate"), 0)
        for row in rows:
            if row.change == "worse" and re.search("over_masking|precision|f1", row.metric):
                small = row.group or row in totals or row.difference >= -_MORE_MASKING
                row.change = "tolerated" if small else "worse"
        for row in totals:
            if row.b > max(row.a, clean if row.category == "robustness" else 0) + _MORE_MASKING:
                row.change = "worse"
        return comparison


@dataclass(frozen=True)
class Outcome:
    """`refusal` says why nothing was written. `proofs` compares the original with the repaired model."""

    refusal: str | None
    remedies: Sequence[str] = ()
    proofs: Mapping[str, Comparison] = field(default_factory=dict)
    # In the proof, for each text: the calls to the model, and the seconds in all and in the model.
    cost: tuple[float, float, float] = (0, 0, 0)


class _Meter:
    """Counts the texts that a function is given, and its seconds."""

    def __init__(self, function: Callable[[list[str]], Any], name: str) -> None:
        self._function, self.__qualname__, self.texts, self.seconds = function, name, 0, 0.0

    def __call__(self, texts: list[str]) -> Any:
        start = time.perf_counter()
        answers = self._function(texts)
        self.texts, self.seconds = self.texts + len(texts), self.seconds + time.perf_counter() - start
        return answers


class Repair:
    """Mends the `tests` of a run, by default those that failed. `say` gets each line of progress."""

    def __init__(self, reruns: Reruns, tests: Sequence[str], seed: int, say: Callable[[str], None]) -> None:
        self._reruns, self._run, self._seed, self._say = reruns, reruns.saved.run, seed, say
        self._targets = failures.failed_tests(self._run, tests)
        if not self._targets:
            raise InputError("The model failed no test in this run. To improve one, name it with --tests")
        own = reruns.data.sentences if reruns.data else ()
        self._tested = [*failures.tested_sentences(reruns.saved), *own]
        self._before: dict[str, SavedRun] = {}
        self._answers: dict[str, Any] = {}

    def write(self, data: Dataset, out: Path, minutes: float) -> Outcome:
        """Write the repaired model to `out`, if some remedy helps and the proof shows no regression."""
        reruns = self._reruns
        check_new_folder(out, [Path(data.source), *reruns.saved.inputs, *reruns.config.files])
        train, choice, held_out = self._split(data)
        outcome, place = Outcome("No remedy helped without making something else worse."), out.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        # Beside `out`, so that a relative path in predict.py holds in both.
        with tempfile.TemporaryDirectory(prefix=f".{place.name}-", dir=place.parent) as scratch:
            plain, self._model = plain_wrapper(reruns.spec, reruns.options, Path(scratch), choice, self._say)
            plain = replace(plain, confidence=reruns.config.confidence)
            Path(scratch, "words.txt").write_text(word_list(train), encoding="utf-8")
            for candidate in reversed(self._choose(plain, train, choice, minutes)):
                if (outcome := self._prove(candidate, held_out, out)).refusal:
                    self._say(f"Rejected: {', '.join(candidate.remedies)}. {outcome.refusal}")
                    continue
                with replacing(out):
                    shutil.rmtree(place, ignore_errors=True)
                    candidate.move_to(place)
                break
        return outcome

    def _split(self, data: Dataset) -> list[Dataset]:
        """Parts to train, choose and prove on, which share no sentence with each other or the run."""
        seen, kept = {key for sentence in self._tested for key in _keys(sentence)}, []
        for sentence in data.sentences:
            if seen.isdisjoint(keys := _keys(sentence)):
                seen |= keys
                kept.append(sentence)
        if len(kept) < _FEWEST_TEXTS:
            cause = f"it has {len(kept)} texts that the run did not test, and a repair needs {_FEWEST_TEXTS}"
            raise InputError.at(data.source, None, cause)
        if left_out := len(data.sentences) - len(kept):
            self._say(f"{left_out:,} texts are left out, as repeats or because the run tested them.")
        Random(self._seed).shuffle(kept)
        size = min(_HELD_OUT, len(kept) // 3)
        parts = (kept[2 * size :], kept[:size], kept[size : 2 * size])
        return [replace(data, sentences=part, pool=None, notices=[]) for part in parts]

    def _load(self, candidate: Wrapper) -> Any:
        """The candidates round the original model share it, and it reads each text once."""

        def remembered(texts: list[str]) -> list[Any]:
            if fresh := [text for text in dict.fromkeys(texts) if text not in self._answers]:
                self._answers.update(zip(fresh, self._model(fresh), strict=True))
            return [self._answers[text] for text in texts]

        module = candidate.load()
        module.model = module.model if TUNING in candidate.remedies else remembered
        return module

    def _choose(self, best: Wrapper, train: Dataset, choice: Dataset, minutes: float) -> list[Wrapper]:
        """Keep each remedy that helps. Gives the best wrapper, then the same round a tuned model."""
        self._say(f"Trying remedies for {', '.join(self._targets)} on {len(choice.sentences):,} texts.")
        run = partial(self._reruns.evaluate, data=choice, seed=self._run.seed + 1, progress=False)
        chosen: list[Wrapper] = []
        first = latest = run(self._load(best).predict)
        for remedy in best.possible_remedies(failures.may_be_length(self._reruns.saved, self._targets)):
            if remedy == TUNING and not (minutes and self._tune(best, train, minutes)):
                continue
            candidate = replace(best, remedies=(*best.remedies, remedy))
            after = run(self._load(candidate).predict)
            step, whole = (self._reruns.compare(before, after) for before in (latest, first))
            # A point at least, and 0.6 of the interval's reach, which is about two standard errors.
            clear = [row for row in self._gains(step) if row.difference > max(0.01, -1.5 * row.interval[0])]
            net = min(_total(self._gains(step)), _total(step.differences))
            if worse := step.regressions or whole.regressions:
                self._say(f"  {remedy:<18} left out: {worse[0].name} gets worse")
            elif step.incomplete or net <= 0 or not clear:
                self._say(f"  {remedy:<18} no help")
            else:
                self._say(f"  {remedy:<18} kept: {clear[0].name} from {clear[0].a:.3f} to {clear[0].b:.3f}")
                best, latest, chosen = candidate, after, [*chosen * (remedy == TUNING), candidate]
        return chosen

    def _gains(self, comparison: Comparison) -> list[MeasureChange]:
        """The changes in the tests that are to be mended. `compare` has its own names for accuracy."""
        scored = any(row.category == "accuracy" and row.test in self._targets for row in self._run.results)
        rows = (row for row in comparison.differences if row.change != "discounted" and not row.group)
        return [row for row in rows if row.test in self._targets or (scored and row.category == "accuracy")]

    def _tune(self, best: Wrapper, train: Dataset, minutes: float) -> bool:
        """Save tuned weights in the wrapper's folder, if the failures can be trained for."""
        reruns, start = self._reruns, time.monotonic()
        swaps = {
            name: each.swap for name, each in PERTURBATIONS.items() if name in self._targets and each.swap
        }
        names = [name for name in self._targets if failures.is_perturbation(name) and name not in swaps]
        # Audits and swaps draw on the lists that the proof uses, so other names stand in for all of them.
        if any(map(failures.audits_names, self._targets)) or any(s.label == "PER" for s in swaps.values()):
            names.append("name_audit")
        lexicons = reruns.config.lexicons.in_language(train.language)
        tests = list(failures.training_tests(self._run, names, lexicons, lambda _: None))
        if not tests and not train.labels:
            return False
        trainer = tuning.TRAINERS[best.model["kind"]](reruns.spec, replace(reruns.options, seed=self._seed))
        module = self._load(best)
        sentences = [part for each in train.sentences for part in tuning.split_sentences(each)][:_TRAINED_ON]
        self._say(f"Tuning on {len(sentences):,} sentences, for at most {minutes:g} min.")
        answers: list[Any] = []
        # Finding the targets may take a quarter of the time.
        while len(answers) < len(sentences) and (not answers or time.monotonic() < start + 15 * minutes):
            answers += module.predict([each.text for each in sentences[len(answers) : len(answers) + 256]])
        targets = tuning.with_targets(sentences, answers, LabelAligner(train.labels, self._run.label_map))
        readings = replace(best, remedies=(*best.remedies, TUNING)).load().readings
        one_pass = partial(tuning.one_pass, replace(train, sentences=targets), tests, lexicons, readings)
        seen = tuning.tune(trainer, one_pass, start + 60 * minutes, self._seed, self._say)
        trainer.save(best.folder / "model")
        return seen > 0

    def _prove(self, candidate: Wrapper, held_out: Dataset, out: Path) -> Outcome:
        """The original is run again, in case it or the tests have changed since the run."""
        reruns, module, proofs = self._reruns, candidate.load(), {}
        module.load()
        module.model = model = _Meter(module.model, "model")
        predict = _Meter(module.predict, f"{out / 'predict.py'}:predict")
        for name, data, step in (("held-out texts", held_out, 2), ("the run's own cases", reruns.data, 0)):
            self._say(f"Testing on {name}.")
            run = partial(reruns.evaluate, data=data, seed=self._run.seed + step)
            self._before[name] = self._before.get(name) or run(reruns.spec)
            proofs[name] = reruns.compare(self._before[name], run(predict))
        texts = max(1, predict.texts)
        cost = model.texts / texts, predict.seconds / texts, model.seconds / texts
        return Outcome(self._refusal(list(proofs.values())), candidate.remedies, proofs, cost)

    def _refusal(self, proofs: Sequence[Comparison]) -> str | None:
        if worse := dict.fromkeys(row.name for proof in proofs for row in proof.regressions):
            return f"It makes {', '.join(worse)} worse."
        gains = list(map(self._gains, proofs))
        if min(map(_total, gains)) < 0 or not any(row.change == "better" for rows in gains for row in rows):
            return "Its gain could be chance. More text may show one."
        return next(filter(None, (proof.incomplete for proof in proofs)), None)


def _total(rows: Sequence[MeasureChange]) -> float:
    return sum(row.difference for row in rows if not row.group)


def _keys(sentence: Sentence) -> set[str]:
    """A text and its sentences, but for short ones such as greetings, which many texts share."""
    parts = (failures.bare(part.text) for part in tuning.split_sentences(sentence, 0))
    return {failures.bare(sentence.text), *(part for part in parts if len(part) >= 30)}
