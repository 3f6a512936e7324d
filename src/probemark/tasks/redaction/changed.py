"""Moved."""

from probemark.tasks.ner.changed import ChangedTexts as ChangedTexts
