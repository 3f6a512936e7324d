"""Users' data: reading it in any format, and writing more of it in the same one."""

from pathlib import Path

from probemark.datasets import tags
from probemark.datasets.loading import load
from probemark.datasets.options import ReadOptions
from probemark.datasets.types import Dataset, Sentence

__all__ = ["Dataset", "ReadOptions", "Sentence", "load", "sample_path", "tags"]


def sample_path() -> Path:
    """The demo's sentences, which a model wrote and labelled."""
    return Path(__file__).with_name("sample.conll")
