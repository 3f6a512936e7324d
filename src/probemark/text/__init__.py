"""Spans, edits, and the offset map that moves one across the other."""

from probemark.text.edits import Edit, OffsetMap, apply_edits, compose, diff
from probemark.text.spans import Span, isolated, trim

__all__ = ["Edit", "OffsetMap", "Span", "apply_edits", "compose", "diff", "isolated", "trim"]
