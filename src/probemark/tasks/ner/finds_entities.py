"""What the other tests cannot see: a model that finds almost nothing, or names what the text lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from probemark.core.result import Result
from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.models import Entities, Failure
from probemark.perturb.lexicons.word_classes import FUNCTION_WORDS
from probemark.stats import LEVEL, Counts, Estimate
from probemark.tasks.ner import WORDING
from probemark.tasks.ner.base import Suite, withdraw
from probemark.tasks.ner.judging import Original
from probemark.tasks.ner.limits import share, told
from probemark.text import Span

NAME, INVENTED = "finds_entities", "invented_entities"
DESCRIPTIONS = {
    NAME: "Whether the model finds enough for its passes to mean something.",
    INVENTED: "The share of the entities that an LLM names which are not in the text.",
}
_MOST_INVENTED = 0.05
_ALL = ""
# Tagging each first word, every word, or one entity in twenty, stays under this. Weak models get 0.3.
_LEAST_KAPPA = 0.15
_LEAST_TEXTS, _LEAST_ANSWERED, _LEAST_CONTENT = 0.03, 0.2, 2 / 3
# With fewer entities, only a model that finds none at all is judged.
_ENOUGH = 20
_FEWEST_HITS = _LONGEST_NAME = 5


class Finds:
    """What the model found in the originals. Finding nothing is consistent, and treats all groups alike."""

    def __init__(self, suite: Suite) -> None:
        self._scorer = suite.scorer
        self._totals: Counter[str] = Counter()
        # For each label, and for all at once: characters in gold, in predictions and in both, and hits.
        self._labels: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, original: Original) -> None:
        (text, gold), totals = (original.sentence.text, original.sentence.entities), self._totals
        totals["texts"] += 1
        if isinstance(original.answer, str):
            return
        found = self._scorer.renamed(original.answer)
        totals["answered"] += 1
        totals["with_entities"] += bool(found)
        totals["entities"] += len(found)
        size = sum(map(len, words := text.split()))
        if gold is None:
            totals["unlabelled"] += 1
            # A text of a few words may well be all names.
            totals["all_marked"] += len(words) > _LONGEST_NAME and len(_characters(text, found)) == size
            totals["function_words"] += sum(_is_function_word(text[start:end]) for start, end, _ in found)
            return
        totals["characters"] += size
        totals["gold"] += len(gold)
        for label in {_ALL, *(span.label for span in (*gold, *found))}:
            wanted, marked = _characters(text, gold, label), _characters(text, found, label)
            both = len(wanted & marked)
            self._labels[label].update(gold=len(wanted), marked=len(marked), both=both, hits=bool(both))

    def result(self) -> Result | None:
        """A failure, or nothing if the model finds enough."""
        totals, texts = self._totals, self._totals["answered"]
        if totals["texts"] >= _ENOUGH and 0 < texts < _LEAST_ANSWERED * totals["texts"]:
            fault = f"The model answered only {texts:,} of {totals['texts']:,} sentences"
            return _failure("answered", texts / totals["texts"], _LEAST_ANSWERED, totals["texts"], fault)
        # A redactor's own texts may hold nothing to mask.
        if self._scorer.match == "masked" and not totals["gold"]:
            return None
        if not totals["entities"] and (totals["gold"] or totals["unlabelled"]):
            return _failure("texts_with_entities", 0, _LEAST_TEXTS, texts, "The model finds no entity at all")
        return self._against_gold() if totals["gold"] else self._unlabelled()

    def _against_gold(self) -> Result | None:
        """Edges and types are left aside, and one type that is found well is enough."""
        whole = self._labels[_ALL]
        found = [whole, *(counts for counts in self._labels.values() if counts["hits"] >= _FEWEST_HITS)]
        kappa = max(map(self._kappa, found))
        if self._totals["gold"] < _ENOUGH or kappa >= _LEAST_KAPPA:
            return None
        covered, right = whole["both"] / whole["gold"], whole["both"] / max(1, whole["marked"])
        fault = (
            f"The model finds almost nothing: it marks {covered:.0%} of the text of the gold entities"
            if covered <= right
            else f"The model finds almost nothing but noise: {right:.0%} of what it marks is in a gold entity"
        )
        return _failure("kappa", kappa, _LEAST_KAPPA, self._totals["answered"], fault)

    def _unlabelled(self) -> Result | None:
        totals, texts = self._totals, self._totals["unlabelled"]
        if (finding := totals["with_entities"]) < min(_ENOUGH, _LEAST_TEXTS * texts):
            fault = f"The model finds almost nothing: entities in {finding} of {texts:,} sentences"
            return _failure("texts_with_entities", finding / texts, _LEAST_TEXTS, texts, fault)
        if texts >= _ENOUGH and (noise := totals["all_marked"] / texts) > 0.5:
            fault = f"The model finds only noise: it marks every word of {noise:.0%} of the sentences"
            return _failure("texts_with_plain_words", 1 - noise, 0.5, texts, fault)
        noise = totals["function_words"] / max(_ENOUGH, totals["entities"])
        if totals["entities"] >= _ENOUGH and 1 - noise < _LEAST_CONTENT:
            fault = (
                f'The model finds almost nothing but noise: {noise:.0%} of its entities are words like "the"'
            )
            return _failure("content_words", 1 - noise, _LEAST_CONTENT, totals["entities"], fault)
        return None

    def _kappa(self, counts: Counter[str]) -> float:
        """Cohen's agreement with gold, beyond chance, on which characters lie in an entity."""
        size = self._totals["characters"]
        by_chance = counts["gold"] * counts["marked"] / size
        room = (counts["gold"] + counts["marked"]) / 2 - by_chance
        return (counts["both"] - by_chance) / room if room > 0 else 1.0


class Inventions:
    """An entity that the text lacks has no span, so no score counts it."""

    def __init__(self) -> None:
        # For each sentence with its cases: the entities that were invented, and all that were named.
        self._counts: dict[int, tuple[Unit, int, int]] = {}

    def add(self, unit: Unit, text: str, answer: Entities | Failure) -> None:
        if isinstance(answer, Failure):
            return
        _, invented, named = self._counts.get(unit.position, (unit, 0, 0))
        own, found = len(answer.invented), len({text[start:end] for start, end, _ in answer.spans})
        self._counts[unit.position] = unit, invented + own, named + own + found

    def result(self) -> Result | None:
        """Nothing, unless an entity was invented."""
        if not any(invented for _, invented, _ in self._counts.values()):
            return None
        table = Counts(2)
        for unit, invented, named in self._counts.values():
            table.add(unit.sentence, (invented, named))
        row = Result("accuracy", INVENTED, None, "invented_rate", label="invented entities", unit="entities")
        hits, trials = table.rows.T
        row = share(replace(row, rule="interval"), table, hits, trials, LEVEL, limit=_MOST_INVENTED)
        summary = f"{row.value:.1%} of the entities that the model names are not in the text ({told(row)})."
        advice = "Tell it in the prompt to copy each entity from the text, or try --temperature 0."
        return (
            replace(row, summary=summary, advice=advice, severity=row.value or 0) if row.past_limit else row
        )


def unearned(row: Result, test: TestConfig | None) -> Result:
    """A row of a model that finds too little. A threshold that the user wrote on a rate or a score stands."""
    if test is None or (test.written is not None and row.metric in ("pass_rate", "f1")):
        return row
    return withdraw(row, "The model finds too little for a pass to mean anything.")


def _failure(metric: str, value: float, limit: float, size: int, fault: str) -> Result:
    row = Result("accuracy", NAME, None, metric, n=size, label=WORDING[NAME][metric], severity=1.0)
    return row.measured(
        Estimate(value),
        threshold=round(limit, 2),
        unit="entities" if metric == "content_words" else "sentences",
        summary=f"{fault}. So it earns no pass and no mark for robustness or fairness.",
        advice="Check that this is the right model, and that its answers are read as it means them.",
    )


def _characters(text: str, spans: Iterable[Span], label: str = _ALL) -> set[int]:
    chosen = (range(span.start, span.end) for span in spans if label in (_ALL, span.label))
    return {at for places in chosen for at in places if not text[at].isspace()}


def _is_function_word(mention: str) -> bool:
    """Or punctuation. "US" and "IT" are names."""
    is_acronym = len(mention) > 1 and mention.isupper()
    return not any(map(str.isalnum, mention)) or (not is_acronym and mention.lower() in FUNCTION_WORDS)
