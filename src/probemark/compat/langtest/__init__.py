"""`Harness`, which takes LangTest's calls."""
