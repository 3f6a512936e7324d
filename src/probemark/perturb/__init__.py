"""Whatever changes a text, for any task."""
