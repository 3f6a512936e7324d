"""From a path, a dataset id or records in memory to a Dataset. Content tells the format before the name."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from probemark.data.checks import markup_in
from probemark.data.collector import HELD_BYTES, Collector, Sample
from probemark.data.files.paths import StrPath
from probemark.data.files.tables import count_named, guess_delimiter
from probemark.data.files.text import File, Text, lines
from probemark.data.formats import docbin, huggingface, standoff
from probemark.data.formats.conll import looks_like_conll, read_conll
from probemark.data.formats.json_files import OPENS_JSON, read_json_text, unpack
from probemark.data.formats.standoff import PUBTATOR_TITLE, read_pubtator, read_xml
from probemark.data.formats.tables import read_delimited, read_workbook
from probemark.data.options import DELIMITERS, ReadOptions
from probemark.data.shapes import names
from probemark.data.shapes.cells import is_tag, plain
from probemark.data.shapes.records import read_records
from probemark.data.types import Dataset

_GUESS_ALL = ReadOptions()
_UNREADABLE = {
    (b"\xd0\xcf\x11\xe0",): "this is an old or password-protected Office file. Save it as xlsx or CSV.",
    (b"\x80\x04\x95", b"\x80\x05\x95"): "pickles can run code, so they are not read. Save it as Parquet.",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "of compressed files, only gzip is read. Unpack it.",
}
CONLL_SUFFIXES = (".conll", ".conllu", ".conll03", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".ner")
_SAMPLE = 2**17
_TAG = re.compile(r"(?<![\w-])[BI]-[A-Za-z]{2,}(?![\w-])")
_UPPER_TAG = re.compile(r"(?<![\w-])[BI]-[A-Z]{3,}\b")
_OUTSIDE = re.compile(r"""(?:^|[\s,;|/'"\[])O(?=$|[\s,;|'"\]])""", re.MULTILINE)
_SPAN = re.compile(r"""[\[(]\d+, ?\d+, ?["']""")


def load(
    source: StrPath, options: ReadOptions = _GUESS_ALL, *, limit: int | None = None, seed: int = 0
) -> Dataset:
    """Read a file, a folder of brat or XML files, a saved Hugging Face dataset, or a dataset on the hub.

    Args:
        source: A path, or a dataset's id on the hub.
        options: What is not to be guessed.
        limit: Of a large file, hold only this many texts. The sample is `shuffled(seed)[:limit]`.
        seed: Chooses the sample.
    """
    return _built(_read_source, source, Collector(os.fspath(source), options, Sample(limit, seed)))


def from_records(
    records: Any, options: ReadOptions = _GUESS_ALL, *, limit: int | None = None, seed: int = 0
) -> Dataset:
    """Read data that is in memory. The other arguments are those of `load`.

    Args:
        records: Texts, pairs of a text and its labels, records or spaCy Docs; a dict of columns; a table
            of pandas, Polars or Arrow; or a Hugging Face dataset.
    """
    return _built(_read_held, records, Collector("the data", options, Sample(limit, seed)))


def _built(read: Callable[[Any, Collector], None], source: Any, out: Collector) -> Dataset:
    # Holding a whole file makes millions of objects and no cycles, so collecting garbage only costs time.
    collecting = gc.isenabled()
    if out.sample.limit is None:
        gc.disable()
    try:
        read(source, out)
        return out.finish()
    except MemoryError:
        del out.sample
        raise out.error("it does not fit in memory. Pass --limit N to test a sample.") from None
    finally:
        if collecting:
            gc.enable()


def _read_source(source: StrPath, out: Collector) -> None:
    path = Path(source).expanduser()
    if files := standoff.annotation_files(path, out):
        standoff.read_files(files, out)
    elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        huggingface.read_folder(path, out)
    elif not os.path.lexists(path) and isinstance(source, str) and huggingface.is_hub_id(source, out.options):
        huggingface.read_hub(source.removeprefix("hf:"), out)
    else:
        file = File(source, streamed=out.sample.limit is not None)
        out.sample.is_large = path.stat().st_size > HELD_BYTES
        read_file(file, out)


def _read_held(records: Any, out: Collector) -> None:
    out.detected["format"], out.unit = "records", "record"
    if type(records).__module__.partition(".")[0] == "datasets" and hasattr(records, "with_format"):
        huggingface.read_loaded(records, out)
        return
    if hasattr(records, "notna"):  # pandas
        records = records.astype(object).where(records.notna(), None)
        records = records.to_dict("records") if records.ndim == 2 else records
    elif rows := getattr(records, "to_dicts", None) or getattr(records, "to_pylist", None):  # Polars, Arrow
        records = rows()
    if isinstance(records, Mapping) or "records" in out.options.paths:
        records = unpack(records, out)
    if isinstance(records, str | bytes) or not isinstance(records, Iterable):
        raise out.error(f"a list of texts or records is needed, not {type(records).__name__}")
    rest = (getattr(record, "reference", record) for record in records)  # a spaCy Example has a gold Doc
    first = list(islice(rest, 1))
    if first and hasattr(first[0], "ents") and hasattr(first[0], "vocab"):
        docbin.read_docs([*first, *rest], out)
    else:
        read_records(out.numbered(map(plain, chain(first, rest))), out)


def read_file(file: File, out: Collector) -> None:
    """Read a file in whatever format it has."""
    kind, suffix = out.options.format, Path(out.source.lower().removesuffix(".gz")).suffix
    if kind == "xlsx" or file.start.startswith(b"PK\x03\x04"):
        read_workbook(file, out)
    elif kind == "parquet" or file.start.startswith(b"PAR1\x15"):
        huggingface.read_parquet(file, out)
    elif kind == "spacy" or docbin.looks_like_docbin(file.start):
        docbin.read_docbin(file.read(), out)
    elif cause := next((cause for mark, cause in _UNREADABLE.items() if file.start.startswith(mark)), None):
        raise out.error(cause)
    elif suffix in (".parquet", ".spacy") and kind is None:
        raise out.error(f"this is not a {suffix} file, or it is damaged. Name its --format.")
    else:
        text = Text(file, out.options.encoding, out.notices.append)
        out.detected.update(format="", encoding=text.encoding)
        _read_text(text, suffix, out)
        if mark := out.layout.delimiter:
            out.detected["delimiter"] = {mark: name for name, mark in DELIMITERS.items()}.get(mark, mark)


def _read_text(text: Text, suffix: str, out: Collector) -> None:
    if not text.head.strip() and not any(map(str.strip, text.lines())):
        raise out.error("it is empty")
    readers = {"conll": read_conll, "pubtator": read_pubtator, "xml": read_xml, "text": _read_lines}
    readers |= {"json": read_json_text, "jsonl": read_json_text}
    readers.get(out.options.format or _guess(text.head[:_SAMPLE], suffix, out), read_delimited)(text, out)


def _guess(sample: str, suffix: str, out: Collector) -> str:
    is_named = suffix in (".json", ".jsonl", ".ndjson")
    if OPENS_JSON.match(sample) or (is_named and sample.lstrip().startswith(("{", "[", '"', "/"))):
        return "json"
    if suffix == ".xml" or re.match(r"\s*<(?:\?xml|deIdi2b2|MEDDOCAN)", sample):
        return "xml"
    for opening, cause in names.USUAL["unreadable_text"].items():
        if re.match(opening, sample.lstrip(), re.IGNORECASE):
            raise out.error(cause)
    return "pubtator" if PUBTATOR_TITLE.match(sample) else _guess_columns(sample, suffix, out)


def _guess_columns(sample: str, suffix: str, out: Collector) -> str:
    delimiter = out.options.delimiter or guess_delimiter(sample, names.expected(out))
    filled = list(filter(str.strip, lines(sample)))
    rows = [[cell.strip(' "') for cell in line.split(delimiter)] for line in filled]
    splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
    for number, (line, row) in enumerate(zip(filled[:30] if delimiter != " " else (), rows, strict=False)):
        if any(map(is_tag, row)) or is_tag(line.split()[-1]):
            break
        # One known name makes a header only where a table is likely anyway.
        is_likely = suffix in (".csv", ".tsv") or (number == 0 and len(row) > 1 and splits)
        if count_named(row, names.expected(out)) >= (1 if is_likely else 2):
            return "csv"
    if out.options.label_column and splits and delimiter == "\t" and "\n\n" not in sample.strip():
        return "csv"
    tag_cells = 2 * sum(any(map(is_tag, row[1:])) for row in rows) > len(rows)
    is_delimited = delimiter not in " \t" and (tag_cells or (suffix == ".csv" and splits))
    if not is_delimited and looks_like_conll(sample, out):
        return "conll"
    tagged = _looks_labelled(sample, len(filled))
    if suffix in (".csv", ".tsv") or (tagged and splits):
        return "csv"
    if suffix in CONLL_SUFFIXES or out.options.tag_column not in (None, names.NO_COLUMN):
        return "conll"
    # Prose from the web has inline tags too, so those get only a notice.
    if (found := markup_in(filled)) and "inline XML" not in found:
        raise out.error(f"it {found}. Convert it to CoNLL, or pass --format text.")
    if tagged or suffix in (".json", ".jsonl"):
        raise out.error(
            "it seems to hold labels, but in no layout that can be recognised. "
            "Name its --format, which is `text` if it is unlabelled."
        )
    return "text"


def _looks_labelled(sample: str, count: int) -> bool:
    """Prose has the odd `B-movie` or `O`, but not as many of them as it has lines."""
    tags, outside = len(_TAG.findall(sample)), len(_OUTSIDE.findall(sample))
    if 3 * max(len(_SPAN.findall(sample)), len(_UPPER_TAG.findall(sample))) >= count > 0:
        return True
    return outside > 1 and tags + outside >= 0.7 * count and 20 * (tags + outside) >= len(sample.split())


def _read_lines(text: Text, out: Collector) -> None:
    out.expect(map(str.strip, text.lines()))
    out.set_format("text")
    out.layout.shape = "text"
    for number, line in enumerate(text.lines(), 1):
        if line := line.strip():
            out.add_text(out.at(number), line)
        elif out.options.doc_wise:
            out.new_document()
