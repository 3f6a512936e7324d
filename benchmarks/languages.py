"""How many slots the swaps skip in each language, and a sample of swapped sentences to read.

Run from the repository's root: python -m benchmarks.languages [--read LANGUAGE]
"""

import argparse
from collections.abc import Sequence
from random import Random

from probemark.data.types import Sentence
from probemark.perturb.audits import AUDITS
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit, Span, apply_edits
from probemark.text.labels import canonical
from tests.bias.corpora import LANGUAGES, sentences_in
from tests.perturbations.marked import lexicons_for

KINDS = ("country", "country_audit", "ethnicity", "religion", "gender", "origin_audit")
READ = 60


def swaps(kind: str, sentence: Sentence, language: str, seed: int) -> list[Sequence[Edit]]:
    context = Context(seed, lexicons_for(language), {})
    if kind in AUDITS:
        return [variant.edits for variant in AUDITS[kind].variants(sentence, context)]
    tests = [test for test in PERTURBATIONS.values() if test.swap and test.swap.control_name.startswith(kind)]
    return [edits for test in tests if (edits := test.function(sentence, context))]


def slots(kind: str, sentence: Sentence, language: str) -> list[Span]:
    if kind.startswith("country"):
        return [mention.entity for mention in find_countries(sentence, lexicons_for(language))]
    return [span for span in sentence.entities or () if canonical(span.label) == "PER"]


def skipped(kind: str, language: str) -> str:
    """The slots that no test of the kind changes."""
    changed = []
    for seed, sentence in enumerate(sentences_in(language)):
        edits = [edit for each in swaps(kind, sentence, language, seed) for edit in each]
        changed += [any(s.start <= e.start < s.end for e in edits) for s in slots(kind, sentence, language)]
    return f"{changed.count(False) / len(changed):.0%} of {len(changed)}"


def sample(language: str, seed: int) -> list[str]:
    """As many of each kind as of any other, each from a different sentence where there are enough."""
    rng, drawn = Random(seed), []
    for kind in KINDS:
        made = [(s, swaps(kind, s, language, seed + at)) for at, s in enumerate(sentences_in(language))]
        texts = [
            apply_edits(s.text, [e._replace(replacement=f"[{e.replacement}]") for e in rng.choice(each)])
            for s, each in made
            if each
        ]
        drawn.append(rng.sample(texts, len(texts)))
    return [texts[at] for at in range(READ) for texts in drawn if at < len(texts)][:READ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read", choices=LANGUAGES, help=f"print {READ} swapped sentences")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.read:
        print("\n".join(sample(arguments.read, arguments.seed)))
        return
    print("language", *KINDS, sep=" | ")
    for language in LANGUAGES:
        print(language, *(skipped(kind, language) for kind in KINDS), sep=" | ")


if __name__ == "__main__":
    main()
