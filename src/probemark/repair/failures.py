"""What a saved run failed, and the perturbations that make training sentences of that kind."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from probemark.data.types import Sentence
from probemark.errors import InputError
from probemark.perturb.audits import AUDITS
from probemark.perturb.cases import PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GROUPS, name_key, origins
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.lexicons.word_classes import is_ordinary
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context, Perturbation
from probemark.settings import suggestion
from probemark.store.reading import SavedRun
from probemark.store.schema import RunSummary
from probemark.text import Edit, Span
from probemark.text.labels import canonical
from probemark.text.spans import isolated

Notify = Callable[[str], None]
# A model would learn a shorter list by heart.
_FEWEST_NAMES = 50


def failed_tests(run: RunSummary, names: Sequence[str] = ()) -> list[str]:
    """The named tests and categories of a run, or else the tests that its model failed."""
    rows = [row for row in run.results if row.category not in ("representation", "performance")]
    known = dict.fromkeys(name for row in rows for name in (row.test, row.category))
    for name in names:
        if name not in known:
            raise InputError(f"{name!r} is not among the run's tests. {suggestion(name, known)}")
    chosen = (row for row in rows if ({row.test, row.category} & {*names} if names else row.status == "fail"))
    return list(dict.fromkeys(row.test for row in chosen))


def tested_sentences(saved: SavedRun) -> list[Sentence]:
    """The sentences that a run saved, with their gold labels."""
    lines = {case["original"]: case.get("gold_original") for case in saved.cases() if "original" in case}
    lines |= {line["text"]: line.get("gold") for line in saved.sentences()}
    return [
        Sentence(text, None if gold is None else tuple(map(Span._make, gold))) for text, gold in lines.items()
    ]


def bare(text: str) -> str:
    """Without case, spaces and punctuation, so that a tokenised copy of a sentence is still found."""
    return re.sub(r"\W+", "", text.casefold())


def is_perturbation(name: str) -> bool:
    return name in PERTURBATIONS or PERTURBATIONS.keys() >= set(name.split("-"))


def may_be_length(saved: SavedRun, tests: Sequence[str]) -> bool:
    """Whether a text's length could be why one of these failed. A typo or a change of case adds no text."""
    longer = {c["test"] for c in saved.cases() if any("context" in edit[3:] for edit in c.get("edits", ()))}
    return any(name in longer or not is_perturbation(name) for name in tests)


def audits_names(name: str) -> bool:
    return name in AUDITS and AUDITS[name].label == "PER"


def training_tests(
    run: RunSummary, names: Sequence[str], lexicons: Lexicons, notify: Notify
) -> Iterator[PerturbationTest]:
    """Each test with the settings that it had in the run. An audit of names gets names that it never uses."""
    for name in names:
        settings = run.tests[name].settings if name in run.tests else {}
        if audits_names(name):
            swap = partial(_swap_names, _unaudited_names(lexicons))
            yield PerturbationTest(name, (Perturbation(name, swap, "bias", "", None, True, False),))
        elif not is_perturbation(name):
            notify(f"{name} adds nothing: no perturbation of that name is registered here.")
        elif "repeat_mentions" in name:
            notify(f"{name} adds nothing: the mentions that it adds have no labels.")
        else:
            test = PerturbationTest.of(name, settings)
            if not any(step.unsupported(lexicons.language) for step in test.steps):
                yield test
            else:
                notify(f"{name} adds nothing: it does not suit the language of the training data.")


def _unaudited_names(lexicons: Lexicons) -> dict[str, list[list[str]]]:
    """Each group's first names and surnames, less every name that an audit or a swap can draw."""
    tables = [lexicons.names(dimension) for dimension in GROUPS]
    drawn = [" ".join(pool) for table in tables for pool in (*table.pools.values(), *table.extras.values())]
    drawn += [row[-1] for row in read_table("world/name_shapes")]
    drawn += [
        " ".join(pool) for region in origins().values() for each in region for pool in each.lists.values()
    ]
    taken = set(map(name_key, re.findall(r"[^\W_]+", " ".join(drawn))))
    groups: dict[str, dict[str, list[str]]] = {"first": defaultdict(list), "last": defaultdict(list)}
    for table in tables:
        for slot, members in table.members.items():
            for key, group in members.items():
                if key not in taken and not is_ordinary(key):
                    groups[slot][group].append(key.title())
    return {
        slot: [names for names in own.values() if len(names) >= _FEWEST_NAMES] for slot, own in groups.items()
    }


def _swap_names(names: dict[str, list[list[str]]], sentence: Sentence, context: Context) -> Iterator[Edit]:
    rng = context.rng
    for start, end, label in isolated(sentence.entities or ()):
        if canonical(label) == "PER" and all(names.values()):
            first, last, other = (rng.choice(rng.choice(names[slot])) for slot in ("first", "last", "last"))
            forms = (f"{first} {last}", first, last, f"{first} {last}-{other}")
            weights = (20, 0, 0, 1) if " " in sentence.text[start:end] else (2, 2, 1, 0)
            yield Edit(start, end, rng.choices(forms, weights)[0])
