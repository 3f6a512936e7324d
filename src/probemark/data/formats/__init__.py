"""From a file to its rows or records: one module for each format."""
