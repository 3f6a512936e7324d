"""Synonyms and antonyms of adjectives, each in its commonest sense."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_notice, write_table
from lexicon_builders.wordlists import SCOWL_CREDIT, words

# No tagger runs on the text, so a word must nearly always be an adjective, in one sense.
ADJECTIVE_SHARE, FIRST_SENSE_SHARE = 0.8, 0.5
LEFT_OUT = {
    # They describe groups of people, or offend.
    "black", "white", "gay", "queer", "midget", "retarded", "masculine", "feminine", "neuter", "barbaric",
    "savage", "crazy", "demented", "sane", "insane", "older", "elderly", "religious",
    # Determiners, and words whose opposite takes other grammar.
    "all", "some", "no", "many", "few", "fewer", "more", "other", "same", "different", "former", "latter",
    "twelve", "multiple", "single", "whole", "entire", "unlike", "little", "long", "early", "high", "sure",
    # WordNet's first sense is not today's, or the partner is not what a reader would call one.
    "actual", "annual", "antic", "basic", "biennial", "breathless", "cagey", "cerebral", "cloudy", "curious",
    "delicious", "divers", "exact", "extra", "fine", "fuzzed", "gaseous", "greatest", "gross", "haired",
    "hungry", "imperative", "inclined", "instrumental", "intermediate", "lone", "middle", "mobile", "nuclear",
    "oblique", "perennial", "plain", "planar", "remarkable", "ripe", "salient", "serial", "smaller",
    "spontaneous", "static", "sterling", "sunny", "undue", "vocal",
}  # fmt: skip
# Model-written: everyday adjectives that WordNet's first senses leave without a synonym.
MORE_SYNONYMS = {
    "amazing": "astonishing", "angry": "furious", "awful": "terrible", "beautiful": "lovely",
    "correct": "accurate", "dangerous": "hazardous", "difficult": "tough", "easy": "simple",
    "excellent": "superb", "expensive": "costly", "famous": "renowned", "happy": "glad",
    "important": "significant", "necessary": "essential", "nice": "pleasant", "obvious": "evident",
    "previous": "preceding", "rapid": "swift", "sad": "unhappy", "serious": "severe", "similar": "comparable",
    "small": "tiny", "strange": "odd", "strong": "powerful", "terrible": "awful", "unusual": "uncommon",
    "useful": "helpful", "wonderful": "marvelous",
}  # fmt: skip


class Synset(NamedTuple):
    members: list[str]
    # (position here, synset of the antonym, position there)
    antonyms: list[tuple[int, str, int]]


def build(sources: Sources) -> None:
    package = sources.debian("wordnet-base", "1:3.0-37")
    folder = package / "usr/share/wordnet"
    synsets = _synsets(folder)
    common = words(sources, "english", "american", level=35) - LEFT_OUT
    first_sense = {word: sense for word, sense in _first_senses(folder).items() if word in common}
    plain = _plain_adjectives(folder) & first_sense.keys()
    synonyms, antonyms = {}, {}
    for word in plain:
        members, pointers = synsets[first_sense[word]]
        if word not in members:
            continue
        if alike := [m for m in members if m != word and m in plain and first_sense[m] == first_sense[word]]:
            synonyms[word] = alike
        opposite = [synsets[to].members[there] for here, to, there in pointers if members[here] == word]
        if opposite := sorted(common.intersection(opposite)):
            antonyms[word] = opposite
    synonyms |= {word: [synonym] for word, synonym in MORE_SYNONYMS.items()}
    for name, partners in (("synonyms", synonyms), ("antonyms", antonyms)):
        write_table(
            f"en/adjective_{name}",
            sorted([word, *others] for word, others in partners.items()),
            columns=f"an adjective, then its {name}.",
            source=f"WordNet 3.0 (Princeton University), from Debian's wordnet-base package; {SCOWL_CREDIT}. "
            "Exclusions and a few added synonyms are model-written.",
            licence="WordNet 3.0 licence; see licences/wordnet.txt and licences/scowl.txt.",
            limits="only each word's commonest sense, which may not be the one that a sentence uses.",
        )
    write_notice("wordnet", (package / "usr/share/doc/wordnet-base/copyright").read_text(encoding="utf-8"))


def _records(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines() if line[0] != " "]


def _first_senses(folder: Path) -> dict[str, str]:
    return {fields[0]: fields[-int(fields[2])] for fields in _records(folder / "index.adj")}


def _synsets(folder: Path) -> dict[str, Synset]:
    synsets = {}
    for offset, _, _, count, *fields in _records(folder / "data.adj"):
        size = int(count, 16)
        # "(p)" and "(ip)" mark words that cannot stand before a noun; keeping the mark rules them out.
        members = [word.removesuffix("(a)") for word in fields[: 2 * size : 2]]
        pointers = re.findall(r"! (\d{8}) a (..)(..)", " ".join(fields[2 * size :]).partition("|")[0])
        synsets[offset] = Synset(members, [(int(a, 16) - 1, to, int(b, 16) - 1) for to, a, b in pointers])
    return synsets


def _plain_adjectives(folder: Path) -> set[str]:
    uses, as_adjective, in_first_sense = Counter(), Counter(), Counter()
    for key, sense, count in _records(folder / "cntlist.rev"):
        word, _, rest = key.partition("%")
        uses[word] += int(count)
        if rest[0] in "35":
            as_adjective[word] += int(count)
            in_first_sense[word] += int(count) * (sense == "1")
    verbs = {fields[0] for fields in _records(folder / "index.verb")}
    verb_forms = {fields[0] for fields in _records(folder / "verb.exc")}
    verb_forms |= {verb.removesuffix("e") + ending for verb in verbs for ending in ("ed", "ing")}
    return {
        word
        for word, count in as_adjective.items()
        if count >= ADJECTIVE_SHARE * uses[word]
        and in_first_sense[word] >= FIRST_SENSE_SHARE * count
        and word not in verb_forms
    }
