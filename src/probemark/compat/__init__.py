"""LangTest's and GenderBench's Python APIs, over probemark's own."""
