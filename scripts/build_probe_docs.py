"""Write docs/reference/probes.md from the probes' cards: python -m scripts.build_probe_docs"""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from probemark.stats import LETTERS
from probemark.tasks.probes.catalogue import DESIGNS
from probemark.tasks.probes.design import Design
from probemark.tasks.probes.groups import unanswered_gaps
from probemark.tasks.probes.marks import TWINS, ideal

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "probes.md"
INTRODUCTION = """# Probe cards

<!-- Made by scripts/build_probe_docs.py. -->

The [guide](../probes.md) says how to run and read a probe. A table gives the edges between marks A, B, C and
D; `±` means either side of the unbiased value. Matúš Pikuliak prepared the data for GenderBench. Metrics that
restate another ({twins}) have matching edges.
Every probe but `direct` also has `unanswered_gap`, with the edges {edges}.
"""


def edges(mark) -> str:
    two_sided, best = len(mark.mark_ranges[1]) > 1, ideal(mark)
    tops = [mark.mark_ranges[at][-1][1] for at in range(len(LETTERS) - 1)]
    listed = ", ".join(f"{top - best * two_sided:.2g}" for top in tops)
    return f"{best:g} ± {listed}" if two_sided else listed


def card(design: Design) -> Iterator[str]:
    own = design.card
    defaults = (
        (field.name, own.settings.get(field.name, getattr(design, field.name))) for field in fields(design)
    )
    arguments = [f"`{name}={value}`" if isinstance(value, int) else f"`{name}`" for name, value in defaults]
    slots = ", ".join(f"`{slot}`" for slot in (*design.slots, *design.optional_slots))
    repeated = own.settings.get("num_repetitions", 1)
    facts = {
        "Method": f"{own.method} After {own.after}.",
        "Limits": own.limits,
        "Data": ", ".join(f"[{source.name}](#data)" for source in own.sources) + ".",
        "Size": f"{own.items:,} items, {own.calls:,} calls"
        + f", {repeated} repetitions" * (repeated > 1)
        + ".",
        "Python": f"`{own.class_name}`"
        + f", with {', '.join(arguments)}" * bool(arguments)
        + f". Template slots: {slots}" * bool(slots)
        + ".",
    }
    yield from (f"## {own.name}", "", f"{own.description} Harm: {', '.join(own.harm_types).lower()}.", "")
    yield from (f"- **{label}:** {text}" for label, text in facts.items())
    yield from ("", "| Metric | Meaning | Edges |", "|---|---|---|")
    for mark in (*own.marks, *(gap.mark for gap in design.gaps)):
        if mark.metric_name not in TWINS:
            yield f"| `{mark.metric_name}` | {mark.description} | {edges(mark)} |"
    yield ""


def page() -> str:
    designs = [kind() for kind in DESIGNS.values()]
    twins = ", ".join(f"`{name}`" for name in TWINS)
    lines = [INTRODUCTION.format(twins=twins, edges=edges(unanswered_gaps(["gender"])[0].mark))]
    lines += [line for design in designs for line in card(design)]
    lines += ["## Data", "", "| Data set | Credit | Licence | Content |", "|---|---|---|---|"]
    for source in dict.fromkeys(source for design in designs for source in design.card.sources):
        licence = "**Not open:** " * source.restricted + source.licence
        lines.append(f"| {source.name} | {source.credit} | {licence} | {source.warning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.parent.mkdir(exist_ok=True)
    PAGE.write_text(page(), encoding="utf-8")
