"""`probemark list`: every test and probe, or one in full."""

import json
import shutil
import textwrap
from functools import partial
from itertools import groupby
from typing import Annotated, Any

from typer import Argument, Option

from probemark.cli.options import Json, command
from probemark.core.config import load_config
from probemark.core.selection import catalogue
from probemark.core.task import TASKS
from probemark.core.test import Entry
from probemark.errors import InputError
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.settings import suggestion
from probemark.tasks.probes.task import PROBES


@command()
def main(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A test, probe or category.")] = None,
    as_json: Json = False,
    task: Annotated[str | None, Option(metavar="NAME", help="Only this task's tests.")] = None,
) -> int:
    entries: dict[str, Entry] = {}
    for each in [task] if task else TASKS:
        config = load_config({"task": each})
        entries |= {k: e for k, e in catalogue(config).items() if e.task == config.task and k not in entries}
    order = list(dict.fromkeys(entry.category for entry in catalogue(load_config(None)).values()))
    listed = sorted(entries.values(), key=lambda e: (order.index(e.category), list(TASKS).index(e.task)))
    rows = {e.name: {"name": e.name, "category": e.category, "description": e.description} for e in listed}
    if name in PROBES:
        card = {"name": name, "category": "probes", **PROBES[name].as_dict()}
        print(json.dumps(card, indent=1) if as_json else PROBES[name].markdown())
    elif name in entries:
        details = rows[name] | _details(entries[name])
        lines = (f"{key}: {own if isinstance(own, str) else json.dumps(own)}" for key, own in details.items())
        print(json.dumps(details, indent=1, default=str) if as_json else "\n".join(lines))
    elif chosen := [row for row in rows.values() if name in (None, row["category"])]:
        print(json.dumps(chosen, indent=1) if as_json else _table(chosen))
    else:
        known = dict.fromkeys(row[key] for row in rows.values() for key in ("name", "category"))
        raise InputError(
            f"There is no test named {name!r}. {suggestion(name, known, 'Leave it out to see all.')}"
        )
    return 0


def _details(entry: Entry) -> dict[str, Any]:
    details: dict[str, Any] = {entry.threshold_key: entry.default} if entry.threshold_key else {}
    if step := PERTURBATIONS.get(entry.name):
        details["languages"] = sorted(step.languages) if step.languages else "any"
        details |= {"english_only": step.english_only, "needs_gold": step.needs_gold}
        details["parameters"] = {argument.name: argument.default for argument in step.parameters}
    return details


def _table(rows: list[dict[str, str]]) -> str:
    width = max(60, min(100, shutil.get_terminal_size((100, 24)).columns))
    blocks = []
    for category, members in groupby(rows, key=lambda row: row["category"]):
        own = {f"  {row['name']}": row["description"] for row in members}
        column = max(map(len, own)) + 2
        fill = partial(textwrap.fill, width=max(width, column + 20), subsequent_indent=" " * column)
        lines = [fill(description, initial_indent=name.ljust(column)) for name, description in own.items()]
        blocks.append("\n".join([category, *lines]))
    return "\n\n".join(blocks)
