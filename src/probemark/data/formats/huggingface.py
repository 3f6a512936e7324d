"""Parquet files, and Hugging Face datasets: on the hub, in a folder or in memory."""

import json
import math
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files import limits
from probemark.data.files.text import File, missing_file
from probemark.data.formats.json_files import choose_split
from probemark.data.options import ReadOptions
from probemark.data.shapes.cells import plain
from probemark.data.shapes.names import USUAL
from probemark.data.shapes.records import read_records
from probemark.errors import InputError, require

_HUB_ID = re.compile(r"[A-Za-z0-9][\w\-]*/[A-Za-z0-9][\w\-]*(?:\.\d[\w\-]*)*(?:@[\w\-./]+)?", re.ASCII)
_PARQUET_COPY = "refs/convert/parquet"
_OWNERS: dict[str, str] = USUAL["hub"]["owners"]
_SCRIPT = "this dataset needs a loading script, which is never run. Use a Parquet copy or a local file."
_BATCH = 256
_datasets = partial(require, "datasets", "datasets")


def is_hub_id(source: str, options: ReadOptions) -> bool:
    """`owner/name` with no extension, where `owner` is not a folder. Anything else must be asked for."""
    if options.format == "huggingface" or source.startswith("hf:"):
        return True
    if "://" in source:
        raise InputError(f"{source}: addresses are not read. Download the file first.")
    if re.fullmatch(r"[\w\-]+", source):
        if options.split or options.subset:
            return True
        name = f"{_OWNERS[source]}/{source}" if source in _OWNERS else "OWNER/NAME"
        raise InputError(f"{missing_file(source)} (for a dataset on the Hugging Face hub, write {name})")
    owner = source.partition("/")[0]
    return (
        bool(_HUB_ID.fullmatch(source))
        and owner not in USUAL["hub"]["folders"]
        and not os.path.lexists(owner)
    )


def read_folder(folder: Path, out: Collector) -> None:
    if (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file():
        with out.library("this saved dataset cannot be read"):
            loaded = _datasets().load_from_disk(str(folder))
    elif (folder / f"{folder.resolve().name}.py").is_file():
        raise out.error(_SCRIPT)
    elif out.options.format == "huggingface" or [*folder.glob("*.parquet"), *folder.glob("*/*.parquet")]:
        with out.library("it cannot be loaded as a Hugging Face dataset"):
            # Streamed, since the library would otherwise leave a copy of the data in its cache.
            loaded = _datasets().load_dataset(str(folder), out.options.subset, streaming=True)
    else:
        raise out.error(
            "this is a folder, with no brat or XML files or saved Hugging Face dataset. Name a file in it."
        )
    read_loaded(loaded, out)


def read_hub(source: str, out: Collector) -> None:
    """`OWNER/NAME`, or `OWNER/NAME@REVISION`."""
    name, _, revision = source.partition("@")
    if name in _OWNERS:
        name = out.detected["dataset"] = f"{_OWNERS[name]}/{name}"
    advice = "" if "/" in name else " (write OWNER/NAME, as in its address on the hub)"
    with out.library(f"no such file, and it cannot be loaded as a Hugging Face dataset{advice}"):
        try:
            loaded = _load(name, revision, out)
        except RuntimeError as error:
            if "scripts are no longer supported" not in str(error):
                raise
            if revision:
                raise out.error(f"{_SCRIPT} The hub's copy is {name}@{_PARQUET_COPY}.") from None
            with out.library(f"{_SCRIPT} The hub's copy cannot be loaded"):
                loaded = _load(name, _PARQUET_COPY, out)
    read_loaded(loaded, out)


def _load(name: str, revision: str | None, out: Collector) -> Any:
    load_dataset, subset = _datasets().load_dataset, out.options.subset
    out.detected |= {key: value for key, value in (("subset", subset), ("revision", revision)) if value}
    if revision != _PARQUET_COPY:
        return load_dataset(name, subset, **({"revision": revision} if revision else {}))
    # The copy has no named subsets, but a folder for each.
    loaded = load_dataset(name, None, revision=revision, **({"data_dir": subset} if subset else {}))
    together = "" if subset else " If it has several subsets, all are read unless --subset names one."
    out.notices.append(f"It is read from the hub's Parquet copy, and no loading script is run.{together}")
    return loaded


def read_loaded(dataset: Any, out: Collector) -> None:
    out.set_format("huggingface", "row")
    if isinstance(dataset, dict):
        name, _, rows = (out.options.split or "").partition("[")
        if rows:
            raise out.error(f"--split takes a name, such as {name}. Use --limit for part of it.")
        dataset = dataset[choose_split(list(map(str, dataset)), out)]
    tag_names = class_labels(dataset.features.to_dict()) if dataset.features else {}
    read_records(out.numbered(map(plain, dataset.with_format(None))), out, tag_names)


def read_parquet(file: File, out: Collector) -> None:
    parquet = require("pyarrow.parquet", "datasets")
    out.set_format("parquet", "row")
    most = limits.FILE_BYTES if out.sample.limit is None else math.inf
    with file.open() as stream:
        with out.library("this Parquet file cannot be read"):
            table = parquet.ParquetFile(stream)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            parts = [group.column(index) for group in groups for index in range(group.num_columns)]
            # Runs of one value take almost no room until they are read.
            if sum(part.total_uncompressed_size + part.num_values for part in parts) > most:
                raise out.error(limits.TOO_BIG)
            stored = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
            tag_names = class_labels(stored.get("info", {}).get("features", {}))
            table = parquet.ParquetFile(stream, read_dictionary=[part.path_in_schema for part in parts])
        read_records(out.numbered(_parquet_rows(table, most, out)), out, tag_names)


def _parquet_rows(table: Any, most: float, out: Collector) -> Iterator[dict[str, Any]]:
    """Strings stay in their dictionary until a row is wanted, since one long string may fill every row."""
    size = 0
    for batch in table.iter_batches(_BATCH):
        step = _BATCH if batch.nbytes < 2**20 else 1
        for start in range(0, len(batch), step):
            for row in batch.slice(start, step).to_pylist():
                size += sum(len(value) for value in row.values() if isinstance(value, str | list))
                if size > most:
                    raise out.error(limits.TOO_BIG)
                yield row


def class_labels(features: dict[str, Any]) -> dict[str, list[str]]:
    """The names of each ClassLabel column, from features in their stored form."""
    found = {}
    for column, feature in features.items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and isinstance(inner.get("names"), list):
            found[column] = list(map(str, inner["names"]))
    return found
