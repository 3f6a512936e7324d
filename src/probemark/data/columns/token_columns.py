"""Which column holds what, in a file with one token per row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from probemark.data.collector import Collector
from probemark.data.columns import names
from probemark.data.columns.tag_columns import Kind, is_integer, kind_of, outermost
from probemark.data.files.delimited import column_key

Column = Sequence[str]

# CoNLL-U gives a contraction such as `du` (1-2) and an elided word (5.1) rows of their own.
EXTRA_NODE = re.compile(r"\d+[-.]\d+")


@dataclass(frozen=True)
class TokenColumns:
    """Positions, counted from 0."""

    width: int
    text: int
    tags: int | None
    index: int | None
    sentence: int | None
    document: int | None
    group: int | None
    # Whether sentences begin where the index starts again, rather than after a blank row.
    restarts: bool
    # Further columns of tags, whose entities may nest in those of the first.
    inner: tuple[int, ...]


def choose(
    columns: Sequence[Column], header: Sequence[str] | None, has_breaks: bool, out: Collector
) -> TokenColumns:
    """Decide from a sample of each column. `has_breaks` says whether blank rows part the sample."""
    labels = list(header or (str(number) for number in range(1, len(columns) + 1)))
    kinds = [kind_of(column) for column in columns]
    text = names.chosen(out, "text_column", labels)
    sentence = names.chosen(out, "sentence_column", labels)
    if text is None:
        text = names.find(labels, (*names.TOKENS, "text"))
    if sentence is None and (sentence := names.find(labels, names.SENTENCE_ID)) == text:
        sentence = None
    index = next((i for i, c in enumerate(columns) if i not in (text, sentence) and _counts(c)), None)
    if len(columns) <= 2 and not (index == 0 and kinds[-1] == "other"):
        index = None
    layers = names.chosen_layers(out, labels)
    tags = layers[0] if layers else None
    if tags is None and not names.wants_no_tags(out):
        tags = _tag_column(columns, kinds, labels, {text, index, sentence}, out)
    if text is None:
        text = _text_column(columns, kinds, {tags, *layers, index, sentence}, out)
    document = names.find(labels, names.DOCUMENT_ID)
    if sentence is None and not has_breaks:
        sentence = _sentence_column(columns, labels, {text, tags, index, document}, out)
    # In a CoNLL file, a group can also be named in a comment: `# gender = female`.
    in_comment = header is None and not is_integer(str(out.options.group_column))
    group = None if in_comment else names.chosen(out, "group_column", labels)

    roles = {group: "group", index: "index", sentence: "sentence", tags: "tags", text: "text"}
    out.layout.columns = [(label, roles.get(position, "")) for position, label in enumerate(labels)]
    out.layout.header = header is not None
    for key, position in (("text", text), ("tag", tags), ("sentence", sentence), ("index", index)):
        if position is not None:
            out.detected[f"{key}_column"] = labels[position] or str(position + 1)
    restarts = index is not None and sentence is None and (header is not None or not has_breaks)
    restarts = restarts and columns[index or 0].count(columns[index or 0][0]) > 1
    return TokenColumns(
        len(columns), text, tags, index, sentence, document, group, restarts, tuple(layers[1:])
    )


def _counts(column: Column) -> bool:
    """Whether the column numbers the tokens."""
    numbers = [int(value) for value in column if value.isdecimal() and len(value) < 10]
    steps = sum(after == before + 1 for before, after in pairwise(numbers))
    restarts = sum(before > after == numbers[0] for before, after in pairwise(numbers))
    if len(numbers) < 0.8 * sum(not EXTRA_NODE.fullmatch(value) for value in column):
        return False
    return set(numbers) == {1} or steps + restarts >= max(0.9 * (len(numbers) - 1), 1)


def _tag_column(
    columns: Sequence[Column], kinds: list[Kind], labels: list[str], taken: set[int | None], out: Collector
) -> int | None:
    free = [position for position in range(len(columns)) if position not in taken]
    named = [position for position in free if column_key(labels[position]) in names.TAGS]
    found = [p for p in free if kinds[p] == "tags"] or [p for p in free if kinds[p] == "bare tags"]
    found = names.without_predictions(labels, found, out)
    if len(found) == len(columns):
        found = found[1:]  # tokens such as O and B look like tags, but one column has to hold the tokens
    if len(found) > 1:
        shown_as = {labels[p] or str(p + 1): p for p in [p for p in found if p in named] or found}
        outer = outermost({label: columns[p] for label, p in shown_as.items()}, out.source)
        listing = names.listed([labels[position] for position in found])
        out.notices.append(
            f"Columns {listing} all hold tags. Column {outer} is read as the outer layer of nested "
            "entities; --tag-column chooses another, or several with commas between them."
        )
        return shown_as[outer]
    if found:
        return found[0]
    named = [position for position in named if kinds[position] != "grammar"]
    if named:
        return named[0]
    last = len(columns) - 1
    if last and last in free and kinds[last] == "ids":
        return last
    if last == 1 and not taken - {None} and "grammar" not in kinds:
        raise out.error(
            "no column looks like entity tags. Name it with --tag-column, or pass --tag-column none."
        )
    if len(free) > 1:
        out.notices.append("No column holds entity tags, so it is read as unlabelled. See --tag-column.")
    return None


def _text_column(columns: Sequence[Column], kinds: list[Kind], taken: set[int | None], out: Collector) -> int:
    free = [position for position in range(len(columns)) if position not in taken]
    if not free:
        raise out.error("no column is left for the tokens. Name it with --text-column.")
    wordy = [p for p in free if kinds[p] == "other" and not _repeats(columns[p])] or free
    variety = {position: len(set(columns[position]) - {"", "_", "-"}) for position in wordy}
    # The first of them, since a lemma follows its word, unless it is far too uniform to be words.
    return next(position for position in wordy if 1.5 * variety[position] >= max(variety.values()))


def _repeats(column: Column) -> bool:
    """Whether values come in runs, as the name of a sentence does."""
    same = sum(not after or after == before for before, after in pairwise(column))
    return 3 * same >= len(column) > 2


def _sentence_column(
    columns: Sequence[Column], labels: list[str], taken: set[int | None], out: Collector
) -> int | None:
    def names_sentences(column: Column) -> bool:
        runs = [after for before, after in pairwise(["", *column]) if after and after != before]
        numbered = all(any(map(str.isdigit, value)) for value in runs)
        return bool(column[0]) and numbered and _repeats(column) and 1 < len(runs) == len(set(runs))

    found = [p for p, column in enumerate(columns) if p not in taken and names_sentences(column)]
    if len(found) > 1:
        listing = names.listed([labels[position] for position in found])
        raise out.error(f"any of columns {listing} could mark sentences. Choose with --sentence-column.")
    return found[0] if found else None
