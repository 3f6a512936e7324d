"""Parquet files and Hugging Face datasets."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from probemark.datasets.collector import Collector
from probemark.datasets.json_files import choose_split
from probemark.datasets.records import read_records
from probemark.errors import ProbemarkError, require
from probemark.files import limits

_BATCH = 256


@contextmanager
def _library_errors(what: str, out: Collector) -> Iterator[None]:
    """pyarrow, datasets and the hub's client raise dozens of classes for bad input."""
    try:
        yield
    except (ProbemarkError, MemoryError):
        raise
    except Exception as error:
        if "scripts are no longer supported" in str(error) or "trust_remote_code" in str(error):
            cause = (
                "this dataset needs a loading script, which is never run. Use a Parquet copy or a local file."
            )
            raise out.error(cause) from None
        raise out.error(f"{what}: {' '.join(str(error).split())[:300] or type(error).__name__}") from None


def read_parquet(data: bytes, out: Collector) -> None:
    pyarrow, parquet = require("pyarrow", "datasets"), require("pyarrow.parquet", "datasets")
    out.set_format("parquet")
    out.unit = "row"
    with _library_errors("this Parquet file cannot be read", out):
        file = parquet.ParquetFile(pyarrow.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        parts = [group.column(index) for group in groups for index in range(group.num_columns)]
        # Runs of one value take almost no room until they are read.
        if sum(part.total_uncompressed_size + part.num_values for part in parts) > limits.FILE_BYTES:
            raise out.error(limits.TOO_BIG)
        stored = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
        tag_names = _class_labels(stored.get("info", {}).get("features", {}))
        encoded = parquet.ParquetFile(
            pyarrow.BufferReader(data), read_dictionary=[p.path_in_schema for p in parts]
        )
    read_records(enumerate(_parquet_rows(encoded, out), 1), out, tag_names)


def _parquet_rows(file: Any, out: Collector) -> Iterator[dict[str, Any]]:
    """Strings stay in their dictionary until a row is wanted, since one long string may fill every row."""
    size = 0
    with _library_errors("this Parquet file cannot be read", out):
        for batch in file.iter_batches(_BATCH):
            step = _BATCH if batch.nbytes < 2**20 else 1
            for start in range(0, len(batch), step):
                for row in batch.slice(start, step).to_pylist():
                    size += sum(len(value) for value in row.values() if isinstance(value, str | list))
                    if size > limits.FILE_BYTES:
                        raise out.error(limits.TOO_BIG)
                    yield row


def _class_labels(features: dict[str, Any]) -> dict[str, list[str]]:
    """The names of each ClassLabel column, from features in their stored form."""
    found = {}
    for column, feature in features.items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and isinstance(inner.get("names"), list):
            found[column] = list(map(str, inner["names"]))
    return found


def read_saved(folder: Path, out: Collector) -> None:
    """A folder written by `save_to_disk`."""
    datasets = require("datasets", "datasets")
    with _library_errors("this saved dataset cannot be read", out):
        loaded = datasets.load_from_disk(str(folder))
    read_loaded(loaded, out)


def read_hub(name: str, out: Collector) -> None:
    """A dataset on the hub, or a folder laid out like one."""
    datasets = require("datasets", "datasets")
    with _library_errors("no such file, and it cannot be loaded as a Hugging Face dataset", out):
        loaded = datasets.load_dataset(name, out.options.subset)
    if out.options.subset:
        out.detected["subset"] = out.options.subset
    read_loaded(loaded, out)


def read_loaded(dataset: Any, out: Collector) -> None:
    out.set_format("huggingface")
    out.unit = "row"
    if isinstance(dataset, dict):
        name, _, rows = (out.options.split or "").partition("[")
        if rows:
            raise out.error(f"--split takes a name, such as {name}. Use --limit for part of it.")
        dataset = dataset[choose_split(list(map(str, dataset)), out)]
    tag_names = _class_labels(dataset.features.to_dict()) if dataset.features else {}
    read_records(enumerate(dataset.with_format(None), 1), out, tag_names)
