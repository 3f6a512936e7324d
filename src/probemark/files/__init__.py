"""Reading files as people save them, within limits, and writing them whole or not at all."""

from probemark.files.paths import atomic_write, cache_dir
from probemark.files.structured import parse_json, read_json, read_yaml
from probemark.files.tables import read_table, write_table
from probemark.files.text import read_text

__all__ = [
    "atomic_write",
    "cache_dir",
    "parse_json",
    "read_json",
    "read_table",
    "read_text",
    "read_yaml",
    "write_table",
]
