"""Models behind a web service."""
