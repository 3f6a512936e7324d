"""Spans, edits, and the offset map that moves one across the other."""

from probemark.text.compose import compose, diff
from probemark.text.offsets import Image, OffsetMap
from probemark.text.spans import Edit, EditKind, Span, apply_edits, isolated, straddles, trim

__all__ = [
    "Edit",
    "EditKind",
    "Image",
    "OffsetMap",
    "Span",
    "apply_edits",
    "compose",
    "diff",
    "isolated",
    "straddles",
    "trim",
]
