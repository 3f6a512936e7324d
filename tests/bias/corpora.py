from functools import cache
from pathlib import Path

from probemark import data as datasets
from tests.perturbations.marked import parse
from tests.shared import ENGLISH_CORPORA, SHARED

LANGUAGES = ("de", "es", "fr", "pt", "zh")
CORPORA = {
    "de": SHARED / "data/uner_german_pud/de_pud-ud-test.iob2",
    "pt": SHARED / "data/uner_portuguese_bosque/pt_bosque-ud-test.iob2",
    "zh": SHARED / "data/uner_chinese_pud/zh_pud-ud-test.iob2",
}


@cache
def sentences_in(language):
    """The sentences with an entity, from a real corpus or, where there is none, model-written ones."""
    if language in CORPORA:
        return [sentence for sentence in datasets.load(CORPORA[language]).sentences if sentence.entities]
    lines = (Path(__file__).parent / f"sentences/{language}.txt").read_text(encoding="utf-8").splitlines()
    return [parse(line) for line in lines if not line.startswith("#")]


@cache
def english_sentences():
    return [sentence for path in ENGLISH_CORPORA for sentence in datasets.load(path).sentences]


def labelled_sentences():
    return [sentence for sentence in english_sentences() if sentence.entities]
