"""Moved."""

from probemark.tasks.ner.leaks import entries as entries
