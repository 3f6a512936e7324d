"""Read the tables in `data/`: a folder for each language, and `world/` for those of no one language.

Each opens with `# ` lines that give its columns, source, licence and limits.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

Rows = tuple[tuple[str, ...], ...]
_DATA = files("probemark.perturb.lexicons") / "data"


@cache
def read_table(name: str) -> Rows:
    """The rows of `data/NAME.tsv`, immutable because every run in the process shares them."""
    text = (_DATA / f"{name}.tsv").read_text(encoding="utf-8")
    return tuple(tuple(line.split("\t")) for line in text.split("\n") if line and not line.startswith("# "))


@cache
def languages_with(table: str) -> frozenset[str]:
    return frozenset(folder.name for folder in _DATA.iterdir() if (folder / f"{table}.tsv").is_file())


def language_table(language: str, table: str) -> Rows:
    """A language's own table, or no rows if it has none."""
    return read_table(f"{language}/{table}") if language in languages_with(table) else ()


@cache
def by_kind(language: str, table: str) -> Mapping[str, tuple[str, ...]]:
    """The second cells of a language's table, under the first."""
    kinds: dict[str, tuple[str, ...]] = {}
    for kind, entry in language_table(language, table):
        kinds[kind] = (*kinds.get(kind, ()), entry)
    return kinds


@cache
def words_of(language: str, table: str, kind: str) -> frozenset[str]:
    """The words in a table's rows of one kind."""
    return frozenset(" ".join(by_kind(language, table).get(kind, ())).split())
