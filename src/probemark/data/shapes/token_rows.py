"""One token per row, as in CoNLL: which column holds what, and where sentences end."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise

from probemark.data.collector import HELD_TEXTS, TOO_LONG, Collector
from probemark.data.files import limits
from probemark.data.files.tables import column_key
from probemark.data.shapes import names
from probemark.data.shapes.cells import TagReader, is_integer, is_tag, kind_of, outermost
from probemark.data.tokens import PIECE, kind_of_tokens
from probemark.errors import BadRow, shown
from probemark.text.wording import plural

Cells = list[str]
Rows = Iterable[tuple[int, Cells]]

DOCSTART = "-DOCSTART-"
SAMPLE_ROWS = 10_000
MOST_COLUMNS = 200
_METADATA = re.compile(r"#+\s*([\w.\-]+(?: id)?)\s*=\s(.*)")
_NEW_DOCUMENT = re.compile(
    r"#\s*(?:\w+:)?(?:newdoc(?: id)?|begin document|doc(?:ument)?[_ ]?id)\b[\s=:]*(.*)"
)
_WRITTEN = re.compile(r"#\s*text\s*=\s*(.*)")
_LANGUAGE = re.compile(r"[a-z]{2,6}(?:-[a-z]+)*:(?=.)(?!//.)")
_QUOTE_ADVICE = 'If " is a token here, pass --format conll, or write it as """".'
_SPACE_ADVICE = " A token with a space in it needs tabs between the columns."
_LONG_SENTENCE = 1000

# CoNLL-U gives a contraction such as `du` (1-2) and an elided word (5.1) rows of their own.
EXTRA_NODE = re.compile(r"\d+[-.]\d+")


def sample_columns(rows: Rows, width: int | None = None) -> list[list[str]]:
    """The token rows of the usual width, as columns."""
    filled = [[cell.strip() for cell in cells] for _, cells in rows if "".join(cells).strip()]
    filled = [cells for cells in filled if DOCSTART not in cells]
    body = [cells for cells in filled if not cells[0].startswith("#") or PIECE.match(cells[0])]
    body = body or [cells for cells in filled if is_tag(cells[-1])]
    if width is None:
        # Rows with a tag decide, so that in a short file a row that lost its tag is the bad one.
        tagged = [cells for cells in body if len(cells) > 1 and any(map(is_tag, cells))]
        widths = Counter(map(len, tagged if 3 * len(tagged) >= len(body) else body))
        width = max(widths, key=widths.__getitem__, default=0)
        body = [cells for cells in body if len(cells) == width]
    positions = range(min(width, MOST_COLUMNS))
    return [[cells[position] if position < len(cells) else "" for cells in body] for position in positions]


def read_token_rows(
    rows: Rows, header: Sequence[str] | None, out: Collector, *, spaced: bool = False
) -> None:
    """`spaced` says that spaces part the cells, so that an extra cell may be part of the token."""
    if names.find(header or (), [names.WEIGHT]) is not None:
        raise out.error(f"{names.WEIGHT} needs a text in each row, and here each row is a token")
    rows = iter(rows)
    head = list(islice(rows, SAMPLE_ROWS))
    columns = sample_columns(head, len(header) if header else None)
    out.layout.shape = "token rows"
    if not columns or not columns[0]:
        return
    filled = "".join("x" if "".join(cells).strip() else " " for _, cells in head)
    has_breaks = " " in filled.strip()
    chosen = _Columns(columns, header, has_breaks, out)
    tokens, tags = columns[chosen.text], [] if chosen.tags is None else columns[chosen.tags]
    out.layout.tokens = kind_of_tokens(tokens, tags)
    parser = _Parser(chosen, TagReader(tags, out.options.tag_names, out) if tags else None, out, spaced)
    rows = chain(head, rows)
    # WikiANN's files put the language before every token.
    prefixes = {found and found[0] for found in map(_LANGUAGE.match, tokens)}
    if len(prefixes) == 1 and len(tokens) > 1 and (prefix := prefixes.pop()):
        out.notices.append(f"Every token starts with {shown(prefix)}, which is left out.")
        rows = (
            (n, [c.removeprefix(prefix) if i == chosen.text else c for i, c in enumerate(row)])
            for n, row in rows
        )
    parser.parse(rows)
    if (group := out.options.group_column) and out.sample.size and not parser.has_groups:
        raise out.error(
            f"--group-column {shown(group)} names no filled column and no `# NAME = value` comment"
        )
    if out.sample.size == 1 and len(columns[0]) > _LONG_SENTENCE:
        out.notices.append("No blank row or --sentence-column parts its tokens, so they form one text.")


class _Parser:
    def __init__(self, columns: "_Columns", reader: TagReader | None, out: Collector, spaced: bool) -> None:
        self.columns = columns
        self.reader = reader
        self.out = out
        self.spaced = spaced
        self.tokens: list[str] = []
        self.tags: list[str | None] = []
        self.inner: list[list[str]] = [[] for _ in columns.inner]
        self.line = 0
        self.spoiled = self.has_groups = False
        self.group: str | None = None
        self.written: str | None = None
        self.previous: Cells | None = None
        self.document_name = ""
        self.sentence_names: set[str] = set()

    def parse(self, rows: Rows) -> None:
        columns, tokens, tags = self.columns, self.tokens, self.tags
        width, text, tag, index = columns.width, columns.text, columns.tags or 0, columns.index
        simple = {columns.sentence, columns.document, columns.group} == {None} and not columns.restarts
        known = self.reader.known if self.reader and simple and not columns.inner else {}
        most_tokens = limits.TEXT_CHARACTERS // 2
        for line, cells in rows:
            # Nearly every row takes this branch, which is `_row` for a token that needs no thought.
            if (
                tokens
                and len(cells) == width
                and cells[tag] in known
                and cells[text] != DOCSTART
                and "\n" not in cells[text]
                and (index is None or cells[index].isdigit())
                and len(tokens) < most_tokens
            ):
                tokens.append(cells[text])
                tags.append(known[cells[tag]])
                continue
            try:
                self._row(line, cells)
            except BadRow as cause:
                self.out.bad(line, cause)
                self.spoiled = True
        self._end_sentence()

    def _row(self, line: int, raw: Cells) -> None:
        cells = [cell.strip() for cell in raw]
        if not any(cells):
            if self.columns.sentence is None and not self.columns.restarts:
                self._end_sentence()
        elif DOCSTART in (cells[0], self._cell(cells, self.columns.text)):
            self._end_sentence()
            self.out.new_document()
        elif cells[0].startswith("#") and self._is_comment(cells):
            self._comment(" ".join(cells).strip())
        elif not EXTRA_NODE.fullmatch(self._cell(cells, self.columns.index)):
            self._break_before(line, cells)
            self._token(line, cells, raw)

    @staticmethod
    def _cell(cells: Cells, position: int | None) -> str:
        return cells[position] if position is not None and position < len(cells) else ""

    def _is_comment(self, cells: Cells) -> bool:
        """`# O` and `#win O` are tokens, and `#win` alone is a token that has lost its tag."""
        columns = self.columns
        if columns.sentence == 0 and len(cells) >= columns.width:
            return False
        if columns.index == 0 or (columns.text != 0 and columns.tags != 0):
            return True
        words = " ".join(cells).split()
        fits = len(cells) == columns.width or not self.spaced
        if self.reader is None:
            return len(words) > columns.width
        tag = self._cell(cells, columns.tags)
        is_metadata = words[1:2] != [tag] and _METADATA.match(" ".join(words))
        may_be_bare_tag = tag.isupper() and not self.reader.prefixed
        if fits and (may_be_bare_tag or (self.reader.accepts(tag) and not is_metadata)):
            return False
        if self.tokens:
            return len(words) > columns.width and words[0] == "#"
        return not words[0].strip("#-=") or len(words) > columns.width or bool(_NEW_DOCUMENT.match(words[0]))

    def _comment(self, comment: str) -> None:
        if found := _NEW_DOCUMENT.match(comment):
            self._end_sentence()
            self.out.new_document(found[1])
        elif self.out.options.raw_text and not self.tokens and (found := _WRITTEN.match(comment)):
            self.written = found[1]
        wanted = self.out.options.group_column
        if wanted and (found := _METADATA.match(comment)) and found[1] == wanted:
            self.group = found[2].strip()

    def _break_before(self, line: int, cells: Cells) -> None:
        columns, previous = self.columns, self.previous or []
        self.previous = cells
        document = self._cell(cells, columns.document)
        if document and document != self.document_name:
            self._end_sentence()
            self.out.new_document(document)
            self.document_name = document
            self.sentence_names.clear()
        # A name after a gap opens a sentence even if the last one had the same name.
        name = self._cell(cells, columns.sentence)
        if name and name != self._cell(previous, columns.sentence):
            self._end_sentence()
            if name in self.sentence_names:
                self.out.remark(line, "Sentence ids that come back, each read as a new sentence")
            if len(self.sentence_names) < HELD_TEXTS:
                self.sentence_names.add(name)
        if columns.restarts:
            before, now = self._cell(previous, columns.index), self._cell(cells, columns.index)
            if now in ("0", "1") and (before, now) != ("0", "1"):
                self._end_sentence()

    def _token(self, line: int, cells: Cells, raw: Cells) -> None:
        columns = self.columns
        needed = max(columns.text, columns.tags or 0, *columns.inner) + 1
        while len(cells) > columns.width and not cells[-1]:
            cells.pop()
        extra = cells[columns.width :]
        if len(cells) < needed or (self.spaced and len(cells) != columns.width) or any(map(is_tag, extra)):
            hint = _SPACE_ADVICE if self.spaced and extra else ""
            found = f"{shown(' '.join(cells))} has {plural(len(cells), 'column')}"
            raise BadRow(f"{found} where other rows have {columns.width}.{hint}")
        if "\n" in cells[columns.text]:
            raise BadRow(f"the token {shown(cells[columns.text])} holds a line break. {_QUOTE_ADVICE}")
        if self.reader:
            self.tags.append(self.reader.read(self._cell(cells, columns.tags)))
            for layer, position in zip(self.inner, columns.inner, strict=True):
                layer.append((cells[position].strip("_-") and self.reader.read(cells[position])) or "O")
        if not self.tokens:
            self.line = line
        self.tokens.append(raw[columns.text])
        self.group = self.group or self._cell(cells, columns.group) or None
        if 2 * len(self.tokens) > limits.TEXT_CHARACTERS:
            raise self.out.error(f"the text is {TOO_LONG}", self.line)

    def _end_sentence(self) -> None:
        if self.tokens and not self.spoiled:
            at, tags = self.out.at(self.line, self.group), self.tags if self.reader else None
            self.has_groups |= bool(self.group)
            with self.out.row(self.line):
                self.out.add_tokens(at, self.tokens, tags, self.written, self.inner)
        if self.tokens:
            self.group = self.written = None
        self.tokens.clear()
        self.tags.clear()
        self.inner = [[] for _ in self.inner]
        self.spoiled = False


class _Columns:
    """Which column holds what, counted from 0. `has_breaks` says whether blank rows part the sample."""

    def __init__(
        self, columns: list[Cells], header: Sequence[str] | None, has_breaks: bool, out: Collector
    ) -> None:
        self.width, self._columns, self._out = len(columns), columns, out
        self._labels = labels = list(header or (str(number) for number in range(1, len(columns) + 1)))
        self._kinds = [kind_of(column) for column in columns]
        text, sentence = (names.chosen(out, option, labels) for option in ("text_column", "sentence_column"))
        if text is None:
            text = names.find(labels, (*names.TOKENS, "text"))
        if sentence is None and (sentence := names.find(labels, names.COLUMNS["sentence_id"])) == text:
            sentence = None
        index = next((at for at in self._other_than(text, sentence) if _counts(columns[at])), None)
        if len(columns) <= 2 and not (index == 0 and self._kinds[-1] == "other"):
            index = None
        # Further columns of tags hold entities that may nest in those of the first.
        layers = names.chosen_layers(out, labels)
        tags, self.inner = layers[0] if layers else None, layers[1:]
        if tags is None and not names.wants_no_tags(out):
            tags = self._tag_column(self._other_than(text, index, sentence))
        if text is None:
            text = self._text_column(self._other_than(tags, *layers, index, sentence))
        self.document = names.find(labels, names.COLUMNS["document_id"])
        if sentence is None and not has_breaks:
            sentence = self._sentence_column(self._other_than(text, tags, index, self.document))
        # In a CoNLL file, a group can also be named in a comment: `# gender = female`.
        in_comment = header is None and not is_integer(str(out.options.group_column))
        self.group = None if in_comment else names.chosen(out, "group_column", labels)
        self.text, self.tags, self.index, self.sentence = text, tags, index, sentence
        # Whether sentences begin where the index starts again, rather than after a blank row.
        self.restarts = index is not None and sentence is None and (header is not None or not has_breaks)
        self.restarts &= columns[index or 0].count(columns[index or 0][0]) > 1

        roles = {self.group: "group", index: "index", sentence: "sentence", tags: "tags", text: "text"}
        out.layout.columns = [(label, roles.get(position, "")) for position, label in enumerate(labels)]
        out.layout.header = header is not None
        for key, position in (("text", text), ("tag", tags), ("sentence", sentence), ("index", index)):
            if position is not None:
                out.detected[f"{key}_column"] = labels[position] or str(position + 1)

    def _other_than(self, *taken: int | None) -> list[int]:
        return [position for position in range(self.width) if position not in taken]

    def _tag_column(self, free: list[int]) -> int | None:
        labels, kinds, out = self._labels, self._kinds, self._out
        named = [position for position in free if column_key(labels[position]) in names.TAGS]
        found = [p for p in free if kinds[p] == "tags"] or [p for p in free if kinds[p] == "bare tags"]
        found = names.without_predictions(labels, found, out)
        if len(found) == self.width:
            found = found[1:]  # tokens such as O and B look like tags, but one column has to hold the tokens
        if len(found) > 1:
            shown_as = {labels[p] or str(p + 1): p for p in [p for p in found if p in named] or found}
            outer = outermost({label: self._columns[p] for label, p in shown_as.items()}, out)
            listing = names.listed([labels[position] for position in found])
            out.notices.append(
                f"Columns {listing} all hold tags. Column {outer} is read as the outer layer of nested "
                "entities; --tag-column chooses another, or several with commas between them."
            )
            return shown_as[outer]
        if found := found or [position for position in named if kinds[position] != "grammar"]:
            return found[0]
        if (last := self.width - 1) and last in free and kinds[last] == "ids":
            return last
        if self.width == len(free) == 2 and "grammar" not in kinds:
            raise out.error(
                "no column looks like entity tags. Name it with --tag-column, or pass --tag-column none."
            )
        if len(free) > 1:
            out.notices.append("No column holds entity tags, so it is read as unlabelled. See --tag-column.")
        return None

    def _text_column(self, free: list[int]) -> int:
        if not free:
            raise self._out.error("no column is left for the tokens. Name it with --text-column.")
        wordy = [p for p in free if self._kinds[p] == "other" and not _repeats(self._columns[p])] or free
        variety = {position: len(set(self._columns[position]) - {"", "_", "-"}) for position in wordy}
        # The first of them, since a lemma follows its word, unless it is far too uniform to be words.
        return next(position for position in wordy if 1.5 * variety[position] >= max(variety.values()))

    def _sentence_column(self, free: list[int]) -> int | None:
        found = [position for position in free if _names_sentences(self._columns[position])]
        if len(found) > 1:
            listing = names.listed([self._labels[position] for position in found])
            raise self._out.error(
                f"any of columns {listing} could mark sentences. Choose with --sentence-column."
            )
        return found[0] if found else None


def _counts(column: Cells) -> bool:
    """Whether the column numbers the tokens."""
    numbers = [int(value) for value in column if value.isdecimal() and len(value) < 10]
    steps = sum(after == before + 1 for before, after in pairwise(numbers))
    restarts = sum(before > after == numbers[0] for before, after in pairwise(numbers))
    if len(numbers) < 0.8 * sum(not EXTRA_NODE.fullmatch(value) for value in column):
        return False
    return set(numbers) == {1} or steps + restarts >= max(0.9 * (len(numbers) - 1), 1)


def _repeats(column: Cells) -> bool:
    """Whether values come in runs, as the name of a sentence does."""
    same = sum(not after or after == before for before, after in pairwise(column))
    return 3 * same >= len(column) > 2


def _names_sentences(column: Cells) -> bool:
    runs = [after for before, after in pairwise(["", *column]) if after and after != before]
    numbered = all(any(map(str.isdigit, value)) for value in runs)
    return bool(column[0]) and numbered and _repeats(column) and 1 < len(runs) == len(set(runs))
