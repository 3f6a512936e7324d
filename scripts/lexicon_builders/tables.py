"""Write a table, or a licence notice, where `probemark.perturb.lexicons.tables` reads it."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "src/probemark/perturb/lexicons/data"


def write_table(
    name: str, rows: Iterable[Sequence[object]], *, columns: str, source: str, licence: str, limits: str
) -> None:
    facts = {"Columns": columns, "Source": source, "Licence": licence, "Limits": limits}
    header = [f"# {line}" for key, fact in facts.items() for line in textwrap.wrap(f"{key}: {fact}", 108)]
    lines = ["\t".join(map(str, row)) for row in rows]
    (DATA / name).parent.mkdir(exist_ok=True)
    (DATA / f"{name}.tsv").write_text("\n".join([*header, *lines, ""]), encoding="utf-8", newline="\n")
    print(f"{name}.tsv: {len(lines):,} rows")


def write_notice(name: str, text: str) -> None:
    """Keep a source's own licence text as `licences/NAME.txt`."""
    (DATA / "licences").mkdir(exist_ok=True)
    (DATA / "licences" / f"{name}.txt").write_text(text.strip() + "\n", encoding="utf-8", newline="\n")
