"""The count table. A cluster is what was sampled as one: the document if any, or else the sentence."""

from array import array
from collections.abc import Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probemark.stats.rates import LEVEL, Estimate, rate

if TYPE_CHECKING:
    from probemark.data.types import Sentence

# Fewer documents say too little of how documents differ, so their sentences stand for them.
_FEWEST_DOCUMENTS = 5


def cluster_numbers(documents: Sequence[int | None]) -> NDArray[np.intp]:
    """Each sentence's cluster, numbered from 0. A sentence in no document is a cluster of its own."""
    if len(set(documents) - {None}) < _FEWEST_DOCUMENTS:
        return np.arange(len(documents))
    keys = [-1 - at if document is None else document for at, document in enumerate(documents)]
    return np.unique(keys, return_inverse=True)[1]


class Counts:
    """A growing table with a row of whole numbers for each sentence, its document and its sample weight.

    Estimates come from `by_cluster` or `rate`, which weigh the rows. What was really seen, such as a
    result's `n`, comes from `rows`, which does not.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._cells, self._weights, self._ids = array("i"), array("d"), array("Q")
        self._documents: list[int | None] = []

    def __len__(self) -> int:
        return len(self._documents)

    def add(self, sentence: "Sentence", row: Sequence[int]) -> None:
        """Add the one row of a sentence. Everything made from that sentence is summed in it."""
        self._cells.extend(row)
        self._weights.append(sentence.weight)
        self._documents.append(sentence.document)
        digest = blake2b(sentence.text.encode(errors="surrogatepass"), digest_size=8).digest()
        self._ids.append(int.from_bytes(digest))

    @property
    def rows(self) -> NDArray[np.float64]:
        """The counts as they were added, of shape (sentences, width)."""
        return np.array(self._cells, dtype=float).reshape(len(self), self._width)

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.array(self._weights)

    @property
    def clusters(self) -> NDArray[np.intp]:
        return cluster_numbers(self._documents)

    def by_cluster(self, values: ArrayLike | None = None, at: ArrayLike | None = None) -> NDArray[np.float64]:
        """Weighted sums, a row for each cluster, to give to `rate`, `f1_score` or `Bootstrap`.

        Args:
            values: What to sum, of any shape after the first axis. By default, the table's own rows.
            at: The sentence's row number for each of `values`, where they are of some sentences only, or
                of entities. By default, one value for each sentence.
        """
        rows = np.arange(len(self)) if at is None else np.asarray(at, dtype=np.intp)
        cells = self.rows[rows] if values is None else np.asarray(values, dtype=float)
        used, place = np.unique(rows, return_inverse=True)
        clusters = cluster_numbers([self._documents[row] for row in used.tolist()])[place]
        sums = np.zeros((clusters.max(initial=-1) + 1, *cells.shape[1:]))
        np.add.at(sums, clusters, (cells.T * self.weights[rows]).T)
        return sums

    def rate(
        self, hits: ArrayLike, trials: ArrayLike, level: float = LEVEL, at: ArrayLike | None = None
    ) -> Estimate:
        """Weighted hits over weighted trials, with its interval. `at` is as in `by_cluster`."""
        sums = self.by_cluster(np.column_stack([hits, trials]), at)
        return rate(sums[:, 0], sums[:, 1], level)

    def by_id(
        self, numerator: ArrayLike, denominator: ArrayLike, at: ArrayLike | None = None
    ) -> dict[str, tuple[float, float]]:
        """A result's `counts`, weighted. An id is a hash of the text, after "document/" if it is in one."""
        rows = range(len(self)) if at is None else np.asarray(at, dtype=np.intp).tolist()
        sums: dict[str, tuple[float, float]] = {}
        for row, (top, bottom) in zip(rows, np.column_stack([numerator, denominator]).tolist(), strict=True):
            document, weight = self._documents[row], self._weights[row]
            key = f"{self._ids[row]:x}" if document is None else f"{document}/{self._ids[row]:x}"
            before = sums.get(key, (0.0, 0.0))
            sums[key] = (before[0] + weight * top, before[1] + weight * bottom)
        return sums
