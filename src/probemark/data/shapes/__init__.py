"""From rows or records to sentences."""
