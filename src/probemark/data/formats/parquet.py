"""Parquet files."""

import json
from collections.abc import Iterator
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files import limits
from probemark.data.shapes.records import read_records
from probemark.errors import require

_BATCH = 256


def read_parquet(data: bytes, out: Collector) -> None:
    pyarrow, parquet = require("pyarrow", "datasets"), require("pyarrow.parquet", "datasets")
    out.set_format("parquet")
    out.unit = "row"
    with out.library("this Parquet file cannot be read"):
        file = parquet.ParquetFile(pyarrow.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        parts = [group.column(index) for group in groups for index in range(group.num_columns)]
        # Runs of one value take almost no room until they are read.
        if sum(part.total_uncompressed_size + part.num_values for part in parts) > limits.FILE_BYTES:
            raise out.error(limits.TOO_BIG)
        stored = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
        tag_names = class_labels(stored.get("info", {}).get("features", {}))
        encoded = parquet.ParquetFile(
            pyarrow.BufferReader(data), read_dictionary=[p.path_in_schema for p in parts]
        )
    read_records(enumerate(_parquet_rows(encoded, out), 1), out, tag_names)


def _parquet_rows(file: Any, out: Collector) -> Iterator[dict[str, Any]]:
    """Strings stay in their dictionary until a row is wanted, since one long string may fill every row."""
    size = 0
    with out.library("this Parquet file cannot be read"):
        for batch in file.iter_batches(_BATCH):
            step = _BATCH if batch.nbytes < 2**20 else 1
            for start in range(0, len(batch), step):
                for row in batch.slice(start, step).to_pylist():
                    size += sum(len(value) for value in row.values() if isinstance(value, str | list))
                    if size > limits.FILE_BYTES:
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
