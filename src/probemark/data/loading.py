"""From a path, a dataset id or records in memory to a Dataset."""

import gc
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from probemark.data.collector import Collector, Sample
from probemark.data.files.paths import StrPath
from probemark.data.files.text import File, Text
from probemark.data.formats import docbin, huggingface, standoff
from probemark.data.formats.detection import read_any_text
from probemark.data.formats.json_files import unpack
from probemark.data.formats.tables import read_workbook
from probemark.data.options import DELIMITERS, ReadOptions
from probemark.data.shapes.exports import plain
from probemark.data.shapes.records import read_records
from probemark.data.types import Dataset, Sentence

_GUESS_ALL = ReadOptions()
_UNREADABLE = {
    (b"\xd0\xcf\x11\xe0",): "this is an old or password-protected Office file. Save it as xlsx or CSV.",
    (b"\x80\x04\x95", b"\x80\x05\x95"): "pickles can run code, so they are not read. Save it as Parquet.",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "of compressed files, only gzip is read. Unpack it.",
}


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


def scan(source: StrPath, options: ReadOptions, visit: Callable[[int, Sentence], object]) -> Dataset:
    """Call `visit` with each position and text. Of a large file, only a sample is returned."""
    out = Collector(os.fspath(source), options, Sample(1000, visit=visit))
    _read_source(source, out)
    return out.finish()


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
        read_file(File(source, streamed=out.sample.limit is not None), out)


def _read_held(records: Any, out: Collector) -> None:
    out.detected["format"], out.unit = "records", "record"
    if type(records).__module__.partition(".")[0] == "datasets" and hasattr(records, "with_format"):
        huggingface.read_loaded(records, out)
        return
    if hasattr(records, "itertuples"):  # pandas
        records = records.astype(object).where(records.notna(), None).to_dict("records")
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
        read_records(enumerate(map(plain, chain(first, rest)), 1), out)


def read_file(file: File, out: Collector) -> None:
    """Read a file in whatever format it has."""
    kind, suffix = out.options.format, Path(out.source.lower().removesuffix(".gz")).suffix
    if kind == "xlsx" or file.start.startswith(b"PK\x03\x04"):
        read_workbook(file.read(), out)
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
        read_any_text(text, suffix, out)
        if mark := out.layout.delimiter:
            out.detected["delimiter"] = {mark: name for name, mark in DELIMITERS.items()}.get(mark, mark)
