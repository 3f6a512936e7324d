"""Hugging Face datasets: on the hub, in a folder or in memory."""

import os
import re
from pathlib import Path
from typing import Any

from probemark.datasets.collector import Collector
from probemark.datasets.formats.json_files import choose_split
from probemark.datasets.formats.parquet import class_labels
from probemark.datasets.options import ReadOptions
from probemark.datasets.shapes.records import read_records
from probemark.errors import InputError, require
from probemark.files.text import missing_file

_HUB_ID = re.compile(r"[A-Za-z0-9][\w\-]*/[A-Za-z0-9][\w\-]*(?:\.\d[\w\-]*)*", re.ASCII)
_USUAL_FOLDERS = ("data", "dataset", "datasets", "corpus", "test", "tests", "input", "tmp", "shared")
_SCRIPT = "this dataset needs a loading script, which is never run. Use a Parquet copy or a local file."


def is_hub_id(source: str, options: ReadOptions) -> bool:
    """`owner/name` with no extension, where `owner` is not a folder. Anything else must be asked for."""
    if options.format == "huggingface" or source.startswith("hf:"):
        return True
    if "://" in source:
        raise InputError(f"{source}: addresses are not read. Download the file first.")
    if re.fullmatch(r"[\w\-]+", source):
        if options.split or options.subset:
            return True
        raise InputError(f"{missing_file(source)} (for a dataset on the Hugging Face hub, write OWNER/NAME)")
    owner = source.partition("/")[0]
    return bool(_HUB_ID.fullmatch(source)) and owner not in _USUAL_FOLDERS and not os.path.lexists(owner)


def read_folder(folder: Path, out: Collector) -> None:
    if (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file():
        with out.library("this saved dataset cannot be read"):
            loaded = require("datasets", "datasets").load_from_disk(str(folder))
        read_loaded(loaded, out)
    elif (folder / f"{folder.resolve().name}.py").is_file():
        raise out.error(_SCRIPT)
    elif out.options.format == "huggingface" or [*folder.glob("*.parquet"), *folder.glob("*/*.parquet")]:
        read_hub(str(folder), out)
    else:
        raise out.error("this is a folder, and no saved Hugging Face dataset. Name a file in it.")


def read_hub(name: str, out: Collector) -> None:
    """A dataset on the hub, or a folder laid out like one."""
    with out.library("no such file, and it cannot be loaded as a Hugging Face dataset"):
        try:
            loaded = require("datasets", "datasets").load_dataset(name, out.options.subset)
        except RuntimeError as error:
            raise out.error(_SCRIPT) if "scripts are no longer supported" in str(error) else error from None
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
    tag_names = class_labels(dataset.features.to_dict()) if dataset.features else {}
    read_records(enumerate(dataset.with_format(None), 1), out, tag_names)
