"""brat's stand-off format: each text in a .txt file, and its spans in the .ann file beside it."""

import codecs
import os
import re
from collections.abc import Sequence
from pathlib import Path

from probemark.data.collector import Collector
from probemark.data.columns.spans import Annotation, annotation
from probemark.data.errors import BadRow, shown
from probemark.data.files import atomic_write, limits
from probemark.data.files.text import decode, lines, read_bytes, unix_newlines
from probemark.data.shapes.offsets import Annotated, add_annotated
from probemark.data.types import Sentence
from probemark.errors import InputError

_ENTITY = re.compile(r"T\w*+\s++(\S++) ++(\d{1,11} ++\d{1,11}(?:; *+\d{1,11} ++\d{1,11})*+)(?:\s(.*))?")
# Relations, events, attributes, normalisations, notes and equivalences.
_OTHER = re.compile(r"(?:[REAMN#]\d\w*|\*)\s|#")
_OPENS = re.compile(r"\s*(?:T\d+\s+\S+ \d+ \d+|(?:[REAMN#]\d+|\*)\t\S+ (?:\w+:)?[TE]\d|$)")


def annotation_files(path: Path, out: Collector) -> list[Path]:
    """The .ann files that a folder holds, or the one that a file is or has beside it."""
    if out.options.format not in (None, "brat"):
        return []
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return sorted(found for found in path.rglob("*.ann") if not found.name.startswith("."))
    if path.suffix.lower() not in (".ann", ".txt") and not out.options.format:
        return []
    found = path.with_suffix(".ann") if path.suffix.lower() == ".txt" else path
    if out.options.format:
        return [found]
    is_brat = os.path.isfile(found) and _OPENS.match(  # noqa: PTH113
        decode(read_bytes(found), found, out.options.encoding, lambda _: None)[0]
    )
    return [found] if is_brat else []


def read_brat(files: Sequence[Path], out: Collector) -> None:
    out.set_format("brat")
    out.layout.shape, out.unit = "spans", "document"
    texts, size = [], 0
    for number, file in enumerate(files, 1):
        if not os.path.isfile(file.with_suffix(".txt")):  # noqa: PTH113
            raise InputError.at(
                file, None, f"brat needs the text in {file.with_suffix('.txt').name} beside it"
            )
        text, listing = read_bytes(file.with_suffix(".txt")), read_bytes(file)
        if (size := size + len(text) + len(listing)) > limits.FILE_BYTES:
            raise out.error(limits.TOO_BIG)
        with out.row(number):
            texts.append(read_pair(number, text, listing, file, out))
    if os.path.isdir(out.source):  # noqa: PTH112
        annotated = {file.with_suffix(".txt") for file in files}
        if left := sorted(set(Path(out.source).rglob("*.txt")) - annotated):
            out.notices.append(f"Texts with no .ann file, left out: {len(left):,} ({shown(left[0].name)}).")
    add_annotated(texts, out, whole_words=False)


def read_pair(number: int, data: bytes, listing: bytes, file: Path, out: Collector) -> Annotated:
    def notify(_: str) -> None:
        out.remark(number, "Files that are not Unicode, read as Windows-1252 unless --encoding is given")

    encoding = out.options.encoding
    text, out.detected["encoding"] = decode(data, file.with_suffix(".txt"), encoding, notify)
    spans: list[Annotation] = []
    for line, row in enumerate(lines(unix_newlines(decode(listing, file, encoding, notify)[0])), 1):
        if found := _ENTITY.fullmatch(row.strip()):
            spans += _fragments(found, text, f"{file}, line {line}", number, out)
        elif row.strip() and not _OTHER.match(row.lstrip()):
            raise BadRow(f"{shown(row)} is not brat's ID, label, offsets and text", f"{file}, line {line}")
    # brat counts a byte-order mark as a character, and other tools that write its format do not.
    if data.startswith(codecs.BOM_UTF8) and spans and all(_is_quoted(text, span, 1) for span in spans):
        spans = [span._replace(start=span.start - 1, end=span.end - 1) for span in spans]
    out.new_document()
    return Annotated(number, text, spans, None, out.document)


def _is_quoted(text: str, span: Annotation, shift: int) -> bool:
    return text[span.start - shift : span.end - shift] == span.quote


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
        with atomic_write(name.with_suffix(".txt")) as stream:
            stream.write(sentence.text)
        with atomic_write(name.with_suffix(".ann")) as stream:
            for index, (start, end, label) in enumerate(sentence.entities or (), 1):
                parts = list(re.compile(r"\S(?:[^\r\n]*\S)?").finditer(sentence.text, start, end))
                edges = ";".join(f"{part.start()} {part.end()}" for part in parts)
                stream.write(f"T{index}\t{label} {edges}\t{' '.join(part[0] for part in parts)}\n")
