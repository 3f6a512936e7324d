from functools import cache

from probemark import datasets
from tests.shared import ENGLISH_CORPORA


@cache
def english_sentences():
    return [sentence for path in ENGLISH_CORPORA for sentence in datasets.load(path).sentences]


def labelled_sentences():
    return [sentence for sentence in english_sentences() if sentence.entities]
