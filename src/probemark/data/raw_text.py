"""Finding a sentence's tokens in its text as it was written."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from probemark.text.scripts import inside_word

# Matching is quadratic, and is needed only where the tokens do not spell the text.
_LONGEST_MATCHED = 2000
_LEAST_LIKENESS = 0.6


def place_tokens(tokens: Sequence[str], text: str) -> list[tuple[int, int]] | None:
    """Each token's place, or None if this is another text. `in` and `dem` both get the place of `im`."""
    positions = [position for position, char in enumerate(text) if not char.isspace()]
    squeezed = ["".join(token.split()) for token in tokens]
    spelt, written = "".join(squeezed), "".join(text.split())
    edges = list(pairwise(accumulate(map(len, squeezed), initial=0)))
    if spelt == written:
        return [(positions[start], positions[end - 1] + 1) for start, end in edges]
    if max(len(spelt), len(written)) > _LONGEST_MATCHED:
        return None
    matcher = SequenceMatcher(None, spelt, written, autojunk=False)
    if matcher.ratio() < _LEAST_LIKENESS:
        return None
    shifts = {at: b - a for a, b, size in matcher.get_matching_blocks() for at in range(a, a + size)}
    found: list[tuple[int, int] | None] = []
    for start, end in edges:
        shift = shifts.get(start)
        whole = shift is not None and all(shifts.get(at) == shift for at in range(start, end))
        found.append(
            (positions[start + shifts[start]], positions[end - 1 + shifts[start]] + 1) if whole else None
        )
    return _filled(found, text)


def _filled(found: list[tuple[int, int] | None], text: str) -> list[tuple[int, int]]:
    """A run of tokens that were not found shares the text between its neighbours, out to whole words."""
    places: list[tuple[int, int]] = []
    while len(places) < len(found):
        if place := found[len(places)]:
            places.append(place)
            continue
        first = last = len(places)
        while first and inside_word(text, places[first - 1][1]):
            first -= 1
        while last < len(found) and (not (after := found[last]) or inside_word(text, after[0])):
            last += 1
        start = places[first - 1][1] if first else 0
        end = after[0] if last < len(found) and after else len(text)
        between = text[start:end]
        start += len(between) - len(between.lstrip())
        places[first:] = [(start, start + len(between.strip()))] * (last - first)
    return places
