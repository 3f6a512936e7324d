"""Formats whose spans stand apart from the text: brat, PubTator, and the XML of i2b2 and MEDDOCAN."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from probemark.data.collector import Collector
from probemark.data.files import atomic_write, limits
from probemark.data.files.paths import write_text
from probemark.data.files.text import File, Text, read_text
from probemark.data.shapes.cells import Annotation, annotation
from probemark.data.shapes.offsets import Annotated, add_annotated
from probemark.data.types import Sentence
from probemark.errors import BadRow, InputError, shown

_ENTITY = re.compile(r"T\w*+\s++(\S++) ++(\d{1,11} ++\d{1,11}(?:; *+\d{1,11} ++\d{1,11})*+)(?:\s(.*))?")
# Relations, events, attributes, normalisations, notes and equivalences.
_OTHER = re.compile(r"(?:[REAMN#]\d\w*|\*)\s|#")
_OPENS = re.compile(r"\s*(?:T\d+\s+\S+ \d+ \d+|(?:[REAMN#]\d+|\*)\t\S+ (?:\w+:)?[TE]\d|$)")
PUBTATOR_TITLE = re.compile(r"\s*+[^\s|]++\|t\|")
_PASSAGE = re.compile(r"[^\s|]++\|[a-z_]{1,20}\|(.*)", re.DOTALL)
_GUESSED = "Files that are not Unicode, whose encoding is guessed unless --encoding is given"
_OTHER_XML = (
    "of XML, only the TEXT and TAGS of i2b2 and MEDDOCAN are read. Convert it, or pass --format text."
)


def annotation_files(path: Path, out: Collector) -> list[Path]:
    """The .ann or else .xml files that a folder holds, or the .ann that a file is or has beside it."""
    kind, suffix = out.options.format, path.suffix.lower()
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        patterns = {None: ["*.ann", "*.xml"], "brat": ["*.ann"], "xml": ["*.xml"]}.get(kind, [])
        found = (sorted(one for one in path.rglob(each) if not one.name.startswith(".")) for each in patterns)
        return next(filter(None, found), [])
    listing = path.with_suffix(".ann") if suffix == ".txt" else path
    if kind or suffix not in (".ann", ".txt") or not os.path.isfile(listing):  # noqa: PTH113
        return [listing] * (kind == "brat")
    return [listing] * bool(_OPENS.match(read_text(listing, out.options.encoding, lambda _: None)))


def read_files(files: Sequence[Path], out: Collector) -> None:
    is_xml = files[0].suffix == ".xml"
    out.set_format("xml" if is_xml else "brat", "document")
    if not is_xml and os.path.isdir(out.source):  # noqa: PTH112
        annotated = {file.with_suffix(".txt") for file in files}
        if left := sorted(set(Path(out.source).rglob("*.txt")) - annotated):
            out.notices.append(f"Texts with no .ann file, left out: {len(left):,} ({shown(left[0].name)}).")
    add_annotated(_documents_in(files, is_xml, out), out, whole_words=False)


def _documents_in(files: Sequence[Path], is_xml: bool, out: Collector) -> Iterator[Annotated]:
    size = 0
    for number, path in enumerate(files, 1):
        beside = path.with_suffix(".txt")
        if not is_xml and not beside.is_file():
            raise InputError.at(path, None, f"brat needs the text in {beside.name} beside it")
        parts = [File(path)] if is_xml else [File(beside), File(path)]
        if (size := size + sum(part.size() for part in parts)) > limits.FILE_BYTES and not out.sample.limit:
            raise out.error(limits.TOO_BIG)
        notices: list[str] = []
        texts = [Text(part, out.options.encoding, notices.append) for part in parts]
        out.detected["encoding"] = texts[0].encoding
        if notices:
            out.remark(number, _GUESSED)
        with out.row(number):
            if is_xml:
                yield from _xml_texts(texts[0], number, out)
            else:
                yield read_pair(number, texts[0], texts[1], out)


def read_xml(text: Text, out: Collector) -> None:
    out.set_format("xml", "document")
    with out.row(1):
        add_annotated(_xml_texts(text, 1, out), out, whole_words=False)


def _xml_texts(file: Text, number: int, out: Collector) -> Iterator[Annotated]:
    """Each TEXT element, with the spans in the TAGS beside it or, as in i2b2 2006, the elements inside it."""
    from defusedxml.ElementTree import fromstring

    raw, place = file.read(), str(file.file.path)
    try:
        root = fromstring(raw.lstrip())
    except (SyntaxError, ValueError) as error:
        raise InputError.at(place, None, f"not valid XML: {str(error)[:200]}") from None
    if not (records := [(one, body) for one in root.iter() if (body := one.find("TEXT")) is not None]):
        raise InputError.at(place, None, _OTHER_XML)
    for each, (record, body) in enumerate(records, number):
        text, spans = body.text or "", []
        for inner in body:
            end = len(text) + len(mention := "".join(inner.itertext()))
            spans.append(annotation(len(text), end, inner.get("TYPE", inner.tag), None, place))
            text += mention + (inner.tail or "")
        if not spans and "\r\n" in raw:
            text = text.replace("\n", "\r\n")  # the parser drops each CR, which offsets may count
        for tag in record.iterfind("TAGS/*"):
            parts = {key.lower(): value for key, value in tag.attrib.items()}
            label = parts.get("type") or tag.tag
            spans.append(annotation(parts.get("start"), parts.get("end"), label, parts.get("text"), place))
        out.new_document()
        yield Annotated(out.at(each), text, spans if spans or record.find("TAGS") is not None else None)


def read_pair(number: int, content: Text, listing: Text, out: Collector) -> Annotated:
    text, file = content.read(), listing.file.path
    spans: list[Annotation] = []
    for line, row in enumerate(listing.lines(), 1):
        if found := _ENTITY.fullmatch(row.strip()):
            spans += _fragments(found, text, f"{file}, line {line}", number, out)
        elif row.strip() and not _OTHER.match(row.lstrip()):
            raise BadRow(f"{shown(row)} is not brat's ID, label, offsets and text", f"{file}, line {line}")
    # brat counts a byte-order mark as a character, and other tools that write its format do not.
    shifted = (text[span.start - 1 : span.end - 1] == span.quote for span in spans)
    if content.file.start.startswith(codecs.BOM_UTF8) and all(shifted):
        spans = [span._replace(start=span.start - 1, end=span.end - 1) for span in spans]
    out.new_document()
    return Annotated(out.at(number), text, spans)


def _fragments(found: re.Match[str], text: str, place: str, number: int, out: Collector) -> list[Annotation]:
    """brat cuts a span at each line break, and those parts are one entity again."""
    label, edges, quote = found[1], [int(edge) for edge in re.findall(r"\d+", found[2])], found[3]
    parts = list(zip(edges[::2], edges[1::2], strict=True))
    gaps = zip(edges[1:-1:2], edges[2::2], strict=True)
    if all(0 <= start - end < 100 and not text[end:start].strip() for end, start in gaps):
        return [annotation(edges[0], edges[-1], label, quote, place)]
    out.remark(number, "Discontinuous entities, read as one entity for each part")
    # The quote joins the parts with single spaces.
    spans, at = [], 0
    for start, end in parts:
        spans.append(annotation(start, end, label, quote and quote[at : at + end - start], place))
        at += max(end - start, 0) + 1
    return spans


def write_brat(path: Path, sentences: Sequence[Sentence]) -> None:
    """A new folder with a pair of files for each text."""
    if path.suffix.lower() in (".ann", ".txt") or (path.exists() and (path.is_file() or any(path.iterdir()))):
        cause = "brat is written to a new or empty folder. Name one, or a file such as .jsonl or .conll."
        raise InputError.at(path, None, cause)
    for number, sentence in enumerate(sentences, 1):
        name = path / f"{number:0{len(str(len(sentences)))}}"
        write_text(name.with_suffix(".txt"), sentence.text)
        with atomic_write(name.with_suffix(".ann")) as stream:
            for index, (start, end, label) in enumerate(sentence.entities or (), 1):
                parts = list(re.compile(r"\S(?:[^\r\n]*\S)?").finditer(sentence.text, start, end))
                edges = ";".join(f"{part.start()} {part.end()}" for part in parts)
                stream.write(f"T{index}\t{label} {edges}\t{' '.join(part[0] for part in parts)}\n")


def read_pubtator(text: Text, out: Collector) -> None:
    out.set_format("pubtator")
    text.file.size()
    texts = []
    for rows in _documents(text):
        with out.row(rows[0][0]):
            texts.append(_document(rows, out))
    if not any(each.annotations for each in texts):
        texts = [each._replace(annotations=None) for each in texts]
    add_annotated(texts, out, whole_words=False)


def _documents(text: Text) -> Iterator[list[tuple[int, str]]]:
    rows: list[tuple[int, str]] = []
    for number, line in enumerate(text.lines(), 1):
        if rows and PUBTATOR_TITLE.match(line):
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
    return Annotated(out.at(rows[0][0]), text.rstrip(), spans)


def pubtator_lines(sentences: Sequence[Sentence]) -> Iterator[str]:
    """Each text is a title with an empty abstract."""
    for number, sentence in enumerate(sentences, 1):
        text = re.sub(r"[\t\r\n]", " ", sentence.text)
        yield f"{number}|t|{text}\n{number}|a|\n"
        for start, end, label in sentence.entities or ():
            yield f"{number}\t{start}\t{end}\t{text[start:end]}\t{label}\t-\n"
        yield "\n"
