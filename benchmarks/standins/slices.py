"""Models that are 25 points weaker on one slice of English EWT, and models whose errors are even."""

import re
from collections import Counter
from functools import cache

from benchmarks.standins import StandIn, gold
from benchmarks.standins.gold import EWT, GOLD, corpus, luck, missing

_TRAIN = "uner_english_ewt/en_ewt-ud-dev.iob2"
_NOISE, _GAP = 0.1, 0.25


@cache
def _mentions(name):
    return Counter(s.text[start:end] for s in corpus(name).sentences for start, end, _ in s.entities)


def _arguments(seed, folder):
    GOLD.update((sentence.text, sentence.entities) for sentence in corpus(EWT).sentences)
    return [
        "--data",
        f"{gold.CORPORA / EWT}",
        "--train",
        f"{gold.CORPORA / _TRAIN}",
        "--tests",
        "error_analysis",
    ]


def _words(text):
    return [word for word in text.split() if re.search(r"[^\W_]", word)]


# Each holds at least 60 entities. These take a text, an entity's start and its mention.
_PLANTED = {
    "case=lower": lambda text, start, mention: mention.islower(),
    "words=3": lambda text, start, mention: len(_words(mention)) == 3,
    "characters=punctuation": lambda text, start, mention: bool(re.search(r"[^\w ]", mention)),
    "position=start": lambda text, start, mention: start == 0,
    "text_length=30-99": lambda text, start, mention: len(_words(text)) >= 30,
    "density=4+": lambda text, start, mention: len(GOLD[text]) >= 4,
    "frequency=5+": lambda text, start, mention: _mentions(EWT)[mention] >= 5,
    "seen=no": lambda text, start, mention: mention not in _mentions(_TRAIN),
}
# What an even model's misses go by.
_EVEN = {
    "entity": lambda text, span: (text, span),
    "name": lambda text, span: text[span.start : span.end],
    "sentence": lambda text, span: text,
}


def _planted(group, belongs):
    def judge(run):
        first = run.results[0]
        caught = first.group == group and first.details["weak"]
        told = any(first.details["description"] in finding.summary for finding in run.findings)
        return {"caught": caught, "named": caught and told}

    model = missing(lambda text, span: _NOISE + _GAP * belongs(text, span.start, text[span.start : span.end]))
    return StandIn(f"slices: weak on {group}", model, _arguments, judge=judge)


def _even(unit, key):
    def model(seed):
        return missing(lambda text, span: luck(seed, unit, key(text, span)) < _NOISE)(seed)

    def judge(run):
        return {"false alarms": any(row.details.get("weak") for row in run.results)}

    return StandIn(f"slices: even, missing by {unit}", model, _arguments, judge=judge)


STAND_INS = [*(_planted(*each) for each in _PLANTED.items()), *(_even(*each) for each in _EVEN.items())]
