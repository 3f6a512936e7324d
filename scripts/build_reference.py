"""Rewrite docs/reference/ from the code: the tests, the probes, the flags and the Python API."""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

from probemark.cli.app import app
from probemark.core.config import load_config
from probemark.core.plan import Plan
from probemark.core.selection import catalogue
from probemark.core.sources import built_in_sample
from probemark.core.task import TASKS
from probemark.core.test import Entry
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.report.wording import one_line
from probemark.tasks.probes.task import PROBES

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
MODULES = ("probemark", "probemark.testing", "probemark.generators", "probemark.probes")
PROBES_OPENING = (
    "The [guide](../probes.md) says how to run and read a probe. Matúš Pikuliak prepared the data for "
    "GenderBench. A twin restates its metric, and has matching marks. Every probe but `direct` also has "
    "`unanswered_gap`, whose marks A, B and C reach 0.03, 0.15 and 0.5."
)
LONGEST_EXAMPLE = 90
SHARED_KEYS = ("mark_ranges", "prob", "parameters")


def page(title: str, *blocks: str) -> str:
    return "\n\n".join([f"# {title}", "<!-- Made by `make docs`. Do not edit. -->", *blocks]) + "\n"


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["|".join(["", *(cell.replace("|", r"\|") for cell in row), ""]) for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def tests() -> str:
    blocks = [
        "Every test runs on its name alone, with the default shown. The [config](../verdicts.md#the-config) "
        "sets limits. The examples are real cases from the built-in sample, which a model wrote and labelled."
    ]
    examples = _examples()
    seen: set[tuple[str, str]] = set()
    for task in (task for task in TASKS if task != "probes"):
        entries = [e for e in catalogue(load_config({"task": task})).values() if e.task == task]
        entries = [e for e in entries if e.name not in PERTURBATIONS or PERTURBATIONS[e.name].built_in]
        shared = [e.name for e in entries if (e.name, e.description) in seen]
        own = [e for e in entries if e.name not in shared]
        seen |= {(e.name, e.description) for e in own}
        blocks.append(f"## `--task {task}`")
        if shared:
            blocks.append(
                f"Beside these it has {len(shared)} of the tests above: `probemark list --task {task}`."
            )
        for category in dict.fromkeys(e.category for e in own):
            rows = (_test(e, examples.get(e.name)) for e in own if e.category == category)
            blocks += [f"### {category.capitalize()}", table(["Test", "Does", "Settings"], rows)]
    return page("Tests", *blocks)


def _examples() -> dict[str, str]:
    """For each perturbation, its shortest case with an entity. A long one is left out."""
    names = [name for name, step in PERTURBATIONS.items() if step.built_in]
    sample, made = Plan.of(load_config({"data": built_in_sample()}), names).set_up()
    examples = {}
    for test in made:
        cases = (c for at, sentence, _ in sample if sentence.entities for c in test.cases(at, sentence))
        case = min(cases, key=lambda case: len(case.test_case), default=None)
        if case and len(case.test_case) <= LONGEST_EXAMPLE:
            texts = (one_line(text) for text in (case.original, case.test_case))
            examples[test.name] = " → ".join(
                f"`` {text} ``" if "`" in text else f"`{text}`" for text in texts
            )
    return examples


def _test(entry: Entry, example: str | None) -> list[str]:
    keys = {key: None for key in entry.body.model_fields if key not in SHARED_KEYS}
    keys |= {entry.threshold_key: entry.default} if entry.threshold_key else {}
    does = [entry.description]
    if step := PERTURBATIONS.get(entry.name):
        does += ["English only."] * step.english_only + ["Needs gold."] * step.needs_gold
        keys |= {each.name: each.default for each in step.parameters}
    settings = (f"`{key}`" if value is None else f"`{key}={_short(value)}`" for key, value in keys.items())
    return [f"`{entry.name}`", " ".join(does) + (f"<br>{example}" if example else ""), ", ".join(settings)]


def _short(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def probes() -> str:
    return page("Probes", PROBES_OPENING, *(card.markdown().strip() for card in PROBES.values()))


def flags() -> str:
    group: Any = typer.main.get_command(app)
    blocks, seen = [], set()
    for name in sorted(group.list_commands(None), key=lambda name: name != "run"):
        command = group.get_command(None, name)
        sections: dict[str, list[list[str]]] = {}
        repeated = []
        for each in command.params:
            flag = each.opts[0] if each.opts[0].startswith("-") else ""
            heading = getattr(each, "rich_help_panel", None) or ""
            if heading and (flag, each.help) in seen:
                repeated.append(heading.lower())
            else:
                seen.add((flag, each.help))
                written = " ".join(filter(None, [flag, each.metavar]))
                sections.setdefault(heading, []).append([f"`{written}`", each.help or ""])
        blocks += [f"## `probemark {name}`", inspect.cleandoc(command.help)]
        for heading, rows in sections.items():
            blocks.append(table([heading or "Argument", "Meaning"], rows))
        if repeated:
            blocks.append(f"It also has flags of `run`, for: {', '.join(dict.fromkeys(repeated))}.")
    return page(
        "Commands and flags", "A flag of `run` is also a config key and a keyword of `evaluate`.", *blocks
    )


def api() -> str:
    blocks = [
        "These names, the flags and the config keys keep working in later releases. The rest is private."
    ]
    for module in map(import_module, MODULES):
        things = {name: getattr(module, name) for name in module.__all__}
        built_in = [name for name in things if name.endswith("Probe") and name != "Probe"]
        blocks.append(f"## `{module.__name__}`")
        for name, thing in things.items():
            if name not in built_in:
                blocks += _described(name, thing, members=name in ("Run", "TextTest"))
        if built_in:
            blocks.append(f"The [built-in probes](probes.md): {', '.join(f'`{name}`' for name in built_in)}.")
    return page("Python API", *blocks)


def _described(name: str, thing: Any, members: bool, level: str = "###") -> Iterator[str]:
    yield f"{level} `{name}{_signature(thing)}`"
    yield _docstring(thing)
    for key, member in vars(thing).items() if members else ():
        if not key.startswith("_") and (isinstance(member, property) or inspect.isfunction(member)):
            yield from _described(f"{name}.{key}", member, False, "####")


def _signature(thing: Any) -> str:
    """Without annotations. Classes that only probemark makes, and enumerations, have none."""
    if isinstance(thing, property) or thing.__name__ in (
        "Run",
        "Result",
        "TextTest",
        "status",
        "ProbemarkError",
    ):
        return ""
    shown = [
        each.replace(
            annotation=each.empty,
            default=... if callable(each.default) and each.default is not each.empty else each.default,
        )
        for each in inspect.signature(thing).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


def _docstring(thing: Any) -> str:
    text, *sections = re.split(r"\n\n(Args|Attributes|Raises|Returns):\n", inspect.getdoc(thing) or "")
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        items = re.sub(r"\n +", " ", textwrap.dedent(body))
        text += f"\n\n{heading}:\n\n" + re.sub(r"^([\w*]+): ", r"- `\1`: ", items, flags=re.MULTILINE)
    return text


PAGES = {"tests.md": tests, "probes.md": probes, "flags.md": flags, "api.md": api}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, build in PAGES.items():
        (FOLDER / name).write_text(build(), encoding="utf-8")
