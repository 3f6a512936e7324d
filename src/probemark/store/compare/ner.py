"""The sentences that changed, in the form that report/ takes."""

from collections.abc import Iterator
from typing import Any

from probemark.store.compare.counts import Overlap
from probemark.store.compare.lines import ALL_CHANGES, Turned, paired_sentences, spans_of
from probemark.store.reading import SavedRun
from probemark.text.matching import mistakes

__all__ = ["ALL_CHANGES", "Turned", "new_mistakes"]


def new_mistakes(earlier: SavedRun, later: SavedRun) -> Iterator[Any]:
    for before, line in paired_sentences(earlier, later, Overlap()):
        if isinstance(line["gold"], list):
            gold, text, match = spans_of(line["gold"]), line["text"], later.run.match
            old, new = (mistakes(gold, spans_of(own["predicted"]), text, match) for own in (before, line))
            known = {one.expected or one.actual for one in old}
            if fresh := [one for one in new if (one.expected or one.actual) not in known]:
                yield line, before["predicted"], fresh
