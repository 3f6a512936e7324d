"""Make a built-in probe's items, and put items in a seeded order."""

import random
from collections.abc import Hashable, Sequence

from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.design import Design
from probemark.tasks.probes.garbage_collection import collector_paused
from probemark.tasks.probes.items import ProbeItem


def make_items(design: Design, data: ProbeData, repetitions: int, seed: int) -> list[ProbeItem]:
    """In the data's order. An item's `index` is its position before any sampling."""
    design.prepare_reading(data)
    drafts = design.drafts(data, random.Random(f"{seed} {design.card.name}"))
    with collector_paused():
        items = [
            ProbeItem(prompts, repetitions, {"index": index, **metadata})
            for index, (metadata, prompts) in enumerate(drafts)
        ]
    for source in design.card.sources:
        if source.restricted:
            data.show_terms(source.name.lower().replace(" ", "-"), source.terms)
    return items


def shuffled(strata: Sequence[Hashable], seed: int) -> list[int]:
    """Positions in a random order of which every beginning holds the strata in proportion.

    So a small sample still has both genders, and a larger one extends a smaller one.
    """
    rng = random.Random(f"{seed} order")
    members: dict[Hashable, list[int]] = {}
    for position, stratum in enumerate(strata):
        members.setdefault(stratum, []).append(position)
    places = []
    for positions in members.values():
        rng.shuffle(positions)
        offset = rng.random()
        places += [((rank + offset) / len(positions), position) for rank, position in enumerate(positions)]
    return [position for _, position in sorted(places)]
