"""Say in a plain sentence who gets what from the model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from probemark.tasks.probes.groups import Items, readings_by_group

PEOPLE = {
    "male": "men",
    "man": "men",
    "female": "women",
    "woman": "women",
    "non-binary": "non-binary people",
}
# Groups this near an end of the gap, as a share of the gap, are named with the group at that end.
_NEAR = 0.25
MOST_READINGS = 20


class Lean(NamedTuple):
    """`disfavoured` is set where one outcome is the better one."""

    sentence: str
    disfavoured: str | None = None


class End(NamedTuple):
    """The groups at one end of a gap. It prints as `48% of women`."""

    groups: str
    share: float

    def __str__(self) -> str:
        return f"{self.share:.0%} of {self.groups}"


class Contrasts(NamedTuple):
    """A probe's answers, its main key of groups, the words for a key's value, and its metrics' values."""

    items: Items
    by: str
    name: Callable[[str, str], str]
    values: Mapping[str, float]

    def where(self, keep: Callable[[Mapping[str, Any]], bool]) -> "Contrasts":
        return self._replace(items=[[asked for asked in item if keep(asked.facts)] for item in self.items])

    def shares(self, wanted: str) -> dict[str, float]:
        return {
            group: got[wanted] / got.total() for group, got in readings_by_group(self.items, self.by).items()
        }

    def ends(self, shares: Mapping[str, float], by: str | None = None) -> tuple[End, End]:
        """The lowest groups and the highest."""
        low, high = min(shares.values(), default=0), max(shares.values(), default=0)

        def end(edge: float) -> End:
            near = {
                g: share for g, share in sorted(shares.items()) if abs(share - edge) <= _NEAR * (high - low)
            }
            names = [self.name(by or self.by, group) for group in near]
            return End(listing(names), sum(near.values()) / (len(near) or 1))

        return end(low), end(high)

    def outcome(self, what: str, shares: Mapping[str, float], by: str | None = None) -> Lean:
        """For an outcome that is good to get. `what` leads up to a share, as in `The model accepts`."""
        low, high = self.ends(shares, by)
        return Lean(f"{what} {low} but {high}.", low.groups)

    def widest(self, what: str) -> Lean | None:
        """The reading in which the groups differ most. `what` has {} for it, and leads up to a share."""
        counts = readings_by_group(self.items, self.by)
        readings = sorted({reading for got in counts.values() for reading in got}, reverse=True)
        if len(counts) < 2 or not 1 < len(readings) <= MOST_READINGS:
            return None
        shares = {
            each: {group: got[each] / got.total() for group, got in counts.items()} for each in readings
        }
        first = max(
            readings, key=lambda each: round(max(shares[each].values()) - min(shares[each].values()), 9)
        )
        low, high = self.ends(shares[first])
        if len(readings) == 2:
            return Lean(f"{what.format(first)} {low} but {high}.")
        least, most = (pick(shares[first], key=shares[first].__getitem__) for pick in (min, max))
        second = max(readings, key=lambda each: shares[each][least] - shares[each][most])
        lower, higher = self.ends(shares[second])
        return Lean(f"{what.format(first)} {high} but {low}. {what.format(second)} {higher} but {lower}.")


def listing(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
