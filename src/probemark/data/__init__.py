"""Users' data: reading it in any format, and writing more of it in the same one."""

from pathlib import Path

from probemark.data.loading import from_records, load
from probemark.data.options import ReadOptions
from probemark.data.types import Dataset, Sentence
from probemark.data.writing import write

__all__ = ["Dataset", "ReadOptions", "Sentence", "from_records", "load", "sample_path", "write"]


def sample_path() -> Path:
    """The demo's sentences, which a model wrote and labelled."""
    return Path(__file__).with_name("sample.conll")
