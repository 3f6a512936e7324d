"""PubTator: a title line, an abstract line, and a line for each entity, all led by the document's id."""

import re
from collections.abc import Iterator, Sequence

from probemark.data.collector import Collector
from probemark.data.columns.spans import annotation
from probemark.data.errors import BadRow, shown
from probemark.data.files.text import lines
from probemark.data.shapes.offsets import Annotated, add_annotated
from probemark.data.types import Sentence

_TITLE = re.compile(r"\s*+[^\s|]++\|t\|")
_PASSAGE = re.compile(r"[^\s|]++\|[a-z_]{1,20}\|(.*)", re.DOTALL)


def looks_like_pubtator(text: str) -> bool:
    return _TITLE.match(text) is not None


def read_pubtator(text: str, out: Collector) -> None:
    out.set_format("pubtator")
    out.layout.shape = "spans"
    texts = []
    for rows in _documents(text):
        with out.row(rows[0][0]):
            texts.append(_document(rows, out))
    if not any(each.annotations for each in texts):
        texts = [each._replace(annotations=None) for each in texts]
    add_annotated(texts, out, whole_words=False)


def _documents(text: str) -> Iterator[list[tuple[int, str]]]:
    rows: list[tuple[int, str]] = []
    for number, line in enumerate(lines(text), 1):
        if rows and _TITLE.match(line):
            yield rows
            rows = []
        if line.strip():
            rows.append((number, line.lstrip()))
    if rows:
        yield rows


def _document(rows: Sequence[tuple[int, str]], out: Collector) -> Annotated:
    name = rows[0][1].partition("|")[0]
    passages, spans = [], []
    for line, row in rows:
        place, cells = f"{out.source}, line {line}", [cell.strip() for cell in row.split("\t")]
        if (found := _PASSAGE.fullmatch(row)) and row.startswith(f"{name}|"):
            passages.append(found[1])
        elif cells[0] == name and len(cells) >= 5 and cells[1].isdecimal() and cells[2].isdecimal():
            spans.append(annotation(cells[1][:11], cells[2][:11], cells[4], cells[3], place))
        elif cells[0] != name or len(cells) < 4 or not cells[1][:1].isalpha():  # else a relation
            advice = "An entity is the id, start, end, text and type, parted by tabs."
            raise BadRow(f"{shown(row)} is no passage or entity of document {shown(name)}. {advice}", place)
    # Offsets count one character between passages. Blanks that an editor added to a line are not counted.
    readings = (" ".join(passages), " ".join(map(str.rstrip, passages)))
    text = max(readings, key=lambda text: sum(text[one.start : one.end] == one.quote for one in spans))
    out.new_document(name)
    return Annotated(rows[0][0], text.rstrip(), spans, None, out.document)


def pubtator_lines(sentences: Sequence[Sentence]) -> Iterator[str]:
    """Each text is a title with an empty abstract."""
    for number, sentence in enumerate(sentences, 1):
        text = re.sub(r"[\t\r\n]", " ", sentence.text)
        yield f"{number}|t|{text}\n{number}|a|\n"
        for start, end, label in sentence.entities or ():
            yield f"{number}\t{start}\t{end}\t{text[start:end]}\t{label}\t-\n"
        yield "\n"
