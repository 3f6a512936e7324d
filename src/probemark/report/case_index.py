"""How many failing cases each filter finds, and the clearest of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from probemark.report.examples import PERTURBED, SPARSE, Contrast, Example, Tag
from probemark.report.sampling import Sample

_CLEAREST = 3
# A test, then one tag of a whole case and one of a failure, where the filter has them.
_Key = tuple[str, Tag | None, Tag | None]
# An example, and which of its failures to speak of.
Shown = tuple[Example, Contrast | None]
_OF_CASES = ("group", "effect")


class CaseIndex:
    """Answers for a test, narrowed by at most one tag of a case and one of a failure."""

    def __init__(self) -> None:
        self._counts: Counter[_Key] = Counter()
        self._clearest: dict[_Key, Sample[Shown]] = defaultdict(lambda: Sample(_CLEAREST))

    def add(self, example: Example) -> None:
        narrowings = [None, *(tag for tag in example.tags if tag[0] in _OF_CASES)]
        tests = [value for name, value in example.tags if name == "test"]
        scopes = [(test, narrowing) for test in tests for narrowing in narrowings]
        # Later failures of a case are the less telling ones.
        tags: dict[Tag | None, Contrast | None] = {
            tag: contrast for contrast in reversed(example.contrasts) for tag in contrast.tags
        }
        leading = tags[None] = next(iter(example.contrasts), None)
        clutter = _clutter(example)
        tags |= {tag: None for tag in example.tags if tag[0] in SPARSE}
        for tag, contrast in tags.items():
            if tag and tag[0] in SPARSE:
                # To spare memory, these are counted under the widest test only.
                self._counts.update([(tests[-1], narrowing, tag) for narrowing in narrowings])
                continue
            rank = clutter if contrast is leading else clutter + 1e7
            for test, narrowing in scopes:
                self._counts[key := (test, narrowing, tag)] += 1
                if test != PERTURBED and (best := self._clearest[key]).wants(rank):
                    best.add(rank, (example, contrast))

    def count(self, test: str, **tags: str) -> int:
        return self._counts[_key(test, tags)]

    def clearest(self, test: str, **tags: str) -> list[Shown]:
        return [*self._clearest.get(_key(test, tags), ())]

    def tests(self) -> dict[str, int]:
        counts = self._counts.items()
        return {test: count for (test, *tags), count in counts if not any(tags) and test != PERTURBED}

    def ranking(self, test: str, name: str) -> list[tuple[str, int]]:
        """The values of one filter under a test, the commonest first."""
        return sorted(self._values(test, name), key=lambda entry: (-entry[1], entry[0]))

    def _values(self, test: str, name: str) -> Iterator[tuple[str, int]]:
        for (own, narrowing, detail), count in self._counts.items():
            if own == test and not (narrowing and detail) and (tag := narrowing or detail) and tag[0] == name:
                yield tag[1], count


def _key(test: str, tags: dict[str, str]) -> _Key:
    narrowings = [tag for tag in tags.items() if tag[0] in _OF_CASES]
    details = [tag for tag in tags.items() if tag[0] not in _OF_CASES]
    assert len(narrowings) <= 1 and len(details) <= 1, tags
    return test, next(iter(narrowings), None), next(iter(details), None)


def _clutter(example: Example) -> float:
    """Shrunk cases are the clearest, then short ones with few edits. A fragment shows too little."""
    first = example.texts[0]
    size = max(len(first.text), 140 - len(first.text))
    if edits := example.line.get("minimal_edits"):
        return len(edits) + size / 1e4  # type: ignore[arg-type]
    return 1e6 + 30 * (len(first.edits) + len(example.contrasts)) + size
