"""Reading files as people save them, within limits, and writing them whole or not at all."""

from probemark.data.files.paths import StrPath, atomic_write, cache_dir
from probemark.data.files.structured import parse_json, read_json, read_yaml
from probemark.data.files.text import read_text

__all__ = ["StrPath", "atomic_write", "cache_dir", "parse_json", "read_json", "read_text", "read_yaml"]
