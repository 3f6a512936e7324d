"""What is sampled as one: the document where the data marks documents, and otherwise the sentence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Fewer documents say too little of how documents differ, so their sentences stand for them.
_FEWEST_DOCUMENTS = 5


def cluster_numbers(documents: Sequence[int | None]) -> NDArray[np.intp]:
    """Each sentence's cluster, numbered from 0. A sentence in no document is a cluster of its own."""
    if len(set(documents) - {None}) < _FEWEST_DOCUMENTS:
        return np.arange(len(documents))
    keys = [-1 - at if document is None else document for at, document in enumerate(documents)]
    return np.unique(keys, return_inverse=True)[1]


def by_document(counts: ArrayLike, documents: Sequence[int | None]) -> NDArray[np.float64]:
    """Sum rows of counts, one for each sentence, into one for each cluster."""
    rows, clusters = np.asarray(counts, dtype=float), cluster_numbers(documents)
    sums = np.zeros((clusters.max(initial=-1) + 1, *rows.shape[1:]))
    np.add.at(sums, clusters, rows)
    return sums
