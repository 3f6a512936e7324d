"""Read the tables in `data/`. Each opens with `# ` lines that give its source, licence and limits."""

from functools import cache
from importlib.resources import files


@cache
def read_table(name: str) -> tuple[tuple[str, ...], ...]:
    """The rows of `data/NAME.tsv`, immutable because every run in the process shares them."""
    text = (files("probemark.lexicons") / "data" / f"{name}.tsv").read_text(encoding="utf-8")
    return tuple(tuple(line.split("\t")) for line in text.split("\n") if line and not line.startswith("# "))
