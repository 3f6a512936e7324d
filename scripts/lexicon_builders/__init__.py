"""Each module with a `build(sources)` function writes one family of tables."""
