"""From a path, a hub id or records in memory to a Dataset."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files.paths import StrPath
from probemark.data.files.text import decode, read_bytes
from probemark.data.formats import brat, docbin, huggingface, parquet
from probemark.data.formats.detection import read_any_text
from probemark.data.formats.json_files import unpack
from probemark.data.formats.tables import read_workbook
from probemark.data.options import DELIMITERS, ReadOptions
from probemark.data.shapes.records import read_records
from probemark.data.types import Dataset

_GUESS_ALL = ReadOptions()
_UNREADABLE = {
    (b"\xd0\xcf\x11\xe0",): "this is an old or password-protected Office file. Save it as xlsx or CSV.",
    (b"\x80\x04\x95", b"\x80\x05\x95"): "pickles can run code, so they are not read. Save it as Parquet.",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "of compressed files, only gzip is read. Unpack it.",
}


def load(source: StrPath, options: ReadOptions = _GUESS_ALL) -> Dataset:
    """Read a file, a brat folder, a saved Hugging Face dataset, or a dataset on the hub."""
    out = Collector(os.fspath(source), options)
    path = Path(source).expanduser()
    with _building(out):
        if files := brat.annotation_files(path, out):
            brat.read_brat(files, out)
        elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            huggingface.read_folder(path, out)
        elif not os.path.lexists(path) and isinstance(source, str) and huggingface.is_hub_id(source, options):
            huggingface.read_hub(source.removeprefix("hf:"), out)
        else:
            read_content(read_bytes(source), out)
        return out.finish()


def from_records(records: Any, options: ReadOptions = _GUESS_ALL) -> Dataset:
    """Read a list of records or strings, a dict of columns, a DataFrame or a Hugging Face dataset."""
    out = Collector("the data", options)
    out.unit = "record"
    with _building(out):
        if type(records).__module__.partition(".")[0] == "datasets" and hasattr(records, "with_format"):
            huggingface.read_loaded(records, out)
            return out.finish()
        if hasattr(records, "columns") and hasattr(records, "to_dict"):
            records = records.astype(object).where(records.notna(), None).to_dict("records")
        elif isinstance(records, Mapping):
            records = unpack(records, out)
        if isinstance(records, str | bytes) or not isinstance(records, Iterable):
            raise out.error(f"a list of records is needed, not {type(records).__name__}")
        items = list(records)
        out.detected["format"] = "records"
        if items and all(hasattr(item, "ents") for item in items):
            out.layout.shape = "spans"
            docbin.read_docs(items, out)
        else:
            read_records(enumerate(items, 1), out)
        return out.finish()


@contextmanager
def _building(out: Collector) -> Iterator[None]:
    # Reading makes millions of objects and no cycles, so collecting garbage meanwhile only costs time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    except MemoryError:
        out.sentences.clear()
        raise out.error("it does not fit in memory. Split it.") from None
    finally:
        if collecting:
            gc.enable()


def read_content(data: bytes, out: Collector) -> None:
    """Read a file's bytes in whatever format they have."""
    kind = out.options.format
    if kind == "xlsx" or data.startswith(b"PK\x03\x04"):
        read_workbook(data, out)
    elif kind == "parquet" or data.startswith(b"PAR1\x15"):
        parquet.read_parquet(data, out)
    elif kind == "spacy" or docbin.looks_like_docbin(data):
        docbin.read_docbin(data, out)
    elif cause := next((cause for mark, cause in _UNREADABLE.items() if data.startswith(mark)), None):
        raise out.error(cause)
    else:
        suffix = Path(out.source.lower().removesuffix(".gz")).suffix
        if suffix in (".parquet", ".spacy") and kind is None:
            raise out.error(f"this is not a {suffix} file, or it is damaged. Name its --format.")
        text, encoding = decode(data, out.source, out.options.encoding, out.notices.append)
        del data
        out.detected.update(format="", encoding=encoding)
        read_any_text(text, suffix, out)
        if delimiter := out.layout.delimiter:
            out.detected["delimiter"] = {mark: name for name, mark in DELIMITERS.items()}.get(
                delimiter, delimiter
            )
