"""What a user should hear about data, and how a message quotes it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from random import Random

from probemark.data.types import Dataset, Sentence
from probemark.errors import InputError, shown

_TYPES = "(?:PER|PERSON|LOC|LOCATION|ORG|ORGANIZATION|GPE|MISC)"
_HTML = "(?:[abipsu]|em|strong|h[1-6]|li|div|code|su[bp]|t[dhr]|title|font|span(?! class))"
_MARKUP = {
    "MUC markup (ENAMEX)": r"<(?:b_)?(?i:enamex|timex|numex)\b",
    "OpenNLP markup": r"<START(?::\w+)?> ",
    "inline XML tags": rf"<(?!(?i:{_HTML})\b)([A-Za-z][\w\-]{{0,40}})\b[^<>]{{0,200}}>[^<>]{{1,200}}</\1>",
    "Rasa markup": r'\[[^\[\]]{1,200}\](?:\([A-Za-z_]{2,40}(?::[^()/]{1,80})?\)|\{"entity")',
    "bracketed labels": (
        rf"[\[{{]{_TYPES}:? \S|[\[{{][^\[\]{{}}]{{1,200}}[|:] ?{_TYPES} ?[\]}}]|[\]}}][_/]?{_TYPES}\b"
    ),
    "bracketed slots": r"\[[\w ]{1,40} : [^\[\]]{1,200}\]",
    "word/TAG labels": rf"\S[/_|](?:[BI]-[A-Za-z]{{2,}}|{_TYPES})(?!\S)|(?:\S/O [^/]{{1,40}}/O\b)",
    "fastText labels": r"__label__\S",
    "i2b2 concept annotations": r'\d+:\d+\|\|t="',
    "stand-off annotations": r"\t(?:[\w\-]+ )?\d+[\t ]\d+\t",
}
_SAMPLE = 300
_FEWEST_EMPTY = 10


def markup_in(texts: Sequence[str]) -> str | None:
    """What to say of the annotation markup that a tenth or more of the texts hold."""
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    for name, pattern in _MARKUP.items():
        search = re.compile(pattern).search
        marked = [text for text in sample if search(text, 0, 2000)]
        if 10 * len(marked) >= len(sample) > 0:
            return f"seems to hold {name}, not read as labels: {shown(marked[0])}"
    return None


def doubtful_gold(sentences: Sequence[Sentence]) -> Iterator[tuple[int, str]]:
    """The line of each labelling that no flat or consistent model could match, and what it is."""
    seen: dict[str, Sentence] = {}
    for sentence in sentences:
        if sentence.entities is None:
            continue
        first = seen.setdefault(sentence.text, sentence)
        if first.entities != sentence.entities:
            yield sentence.line, "Texts repeated with different gold labels, each copy scored as it stands"
        if len(sentence.entities) > 1 and overlap(sentence):
            yield sentence.line, "Texts whose gold spans nest or overlap, all of which are scored"


def check_finished(dataset: Dataset, finds: Callable[[list[Sentence]], Sequence[bool]]) -> None:
    """Refuse an export whose empty rows look like unfinished work, where it does not say which are done.

    `finds` tells whether the model finds an entity in each sentence. It is asked about 200 at most.
    """
    if not dataset.layout.may_be_unfinished:
        return
    numbered = [pair for pair in sorted(dataset.numbered()) if pair[1].entities is not None]
    rows = [sentence for _, sentence in numbered]
    filled = [position for position, sentence in enumerate(rows, 1) if sentence.entities]
    if len(rows) - len(filled) < _FEWEST_EMPTY:
        return

    def rate(sentences: list[Sentence]) -> float:
        found = finds(Random(0).sample(sentences, min(len(sentences), 100))) if sentences else [False]
        return sum(found) / len(found)

    done = max(filled, default=0)
    # The chance that the rows with entities would all come this early is at most:
    if (done / len(rows)) ** len(filled) < 0.01:
        last = numbered[done - 1][0] + 1
        empty, which, first = rows[done:], "last ", f"--finished {last} if only the first {last} are done, "
        likely = rate(empty) > max(rate(rows[:done]) / 2, 2 / len(empty))
    else:
        empty, which, first = [sentence for sentence in rows if not sentence.entities], "", ""
        likely = len(empty) > 2 * len(filled) and rate(empty) > max(0.25, 2 * len(filled) / len(empty))
    if likely:
        raise InputError(
            f"{dataset.source}: its {which}{len(empty):,} rows with no entities look unfinished, since the "
            f"model keeps finding entities in them. Pass {first}--finished nonempty to score only rows that "
            "have entities, or --finished all if they were all checked."
        )


def overlap(sentence: Sentence) -> bool:
    return any(right.start < left.end for left, right in pairwise(sorted(sentence.entities or ())))


def look_alike_labels(labels: Sequence[str]) -> Iterator[str]:
    known = set(labels)
    if tagged := [label for label in labels if label.startswith("I-") and f"B-{label[2:]}" in known]:
        yield f"Labels such as {shown(tagged[0])} look like tags, but are read as types, one to a span."
    alike = defaultdict(list)
    for label in labels:
        alike["".join(filter(str.isalnum, unicodedata.normalize("NFKC", label))).casefold()].append(label)
    for spellings in alike.values():
        if len(spellings) > 1:
            yield f"Labels {' and '.join(map(shown, spellings))} may be one label, spelt two ways."
