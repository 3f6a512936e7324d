"""How many failing cases each filter finds, and the clearest of them."""

from collections import Counter, defaultdict
from operator import itemgetter

from probemark.report.examples import PERTURBED, SPARSE, Example, NamedFailure, Tag
from probemark.report.sampling import Sample

_CLEAREST = 3
# An example's rank, the example, and which of its failures to speak of.
_Ranked = tuple[float, Example, NamedFailure | None]
_OF_CASES = ("test", "group", "effect")
_ANY_PERTURBATION = frozenset([("test", PERTURBED)])


class CaseIndex:
    """Answers for any test, group and effect, with at most one more tag."""

    def __init__(self) -> None:
        # By the tags that cases share, and then by one more, or None for all of those cases.
        self._counts: dict[frozenset[Tag], Counter[Tag | None]] = defaultdict(Counter)
        self._clearest: dict[frozenset[Tag], dict[Tag | None, Sample[_Ranked]]] = defaultdict(
            lambda: defaultdict(lambda: Sample(_CLEAREST))
        )

    def add(self, example: Example) -> None:
        shared = frozenset([tag for tag in example.tags if tag[0] in _OF_CASES])
        tags: dict[Tag | None, NamedFailure | None] = {
            tag: named for named in reversed(example.failures) for tag in named.tags
        }
        leading = tags[None] = next(iter(example.failures), None)
        self._counts[shared].update(tags.keys())
        # Sentences are too many to count for each test.
        if ("test", PERTURBED) in shared:
            self._counts[_ANY_PERTURBATION].update([tag for tag in example.tags if tag[0] == "sentence"])
        clutter, clearest = _clutter(example), self._clearest[shared]
        for tag, named in tags.items():
            # Later failures of a case are the less telling ones.
            rank = clutter if named is leading else clutter + 1e7
            if not (tag and tag[0] in SPARSE) and clearest[tag].wants(rank):
                clearest[tag].add(rank, (rank, example, named))

    def count(self, **tags: str) -> int:
        wanted, detail = _split(tags)
        return sum(counts[detail] for shared, counts in self._counts.items() if wanted <= shared)

    def clearest(self, **tags: str) -> list[tuple[Example, NamedFailure | None]]:
        wanted, detail = _split(tags)
        found = [
            one for shared, own in self._clearest.items() if wanted <= shared for one in own.get(detail, ())
        ]
        return [one[1:] for one in sorted(found, key=itemgetter(0))[:_CLEAREST]]

    def tests(self) -> dict[str, int]:
        return {test: count for test, count in self.ranking("test") if test != PERTURBED}

    def ranking(self, name: str, **tags: str) -> list[tuple[str, int]]:
        """The values of one filter among some cases, the commonest first."""
        totals: Counter[str] = Counter()
        for shared, counts in self._counts.items():
            if tags.items() <= shared:
                own = [(tag, counts[None]) for tag in shared] if name in _OF_CASES else counts.items()
                totals.update({tag[1]: count for tag, count in own if tag and tag[0] == name})
        return sorted((+totals).items(), key=lambda entry: (-entry[1], entry[0]))


def _split(tags: dict[str, str]) -> tuple[set[Tag], Tag | None]:
    details = [tag for tag in tags.items() if tag[0] not in _OF_CASES]
    assert len(details) <= 1, tags
    return tags.items() - details, next(iter(details), None)


def _clutter(example: Example) -> float:
    """Shrunk cases are the clearest, then short ones with few edits. A fragment shows too little."""
    first = example.texts[0]
    size = max(len(first.text), 140 - len(first.text))
    if edits := example.line.get("minimal_edits"):
        return len(edits) + size / 1e4  # type: ignore[arg-type]
    return 1e6 + 30 * (len(first.edits) + len(example.failures)) + size
