"""The parts of speech of common words, by how often WordNet's tagged texts use each."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_table

LETTERS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
SENSE_KEY_LETTERS = dict(zip("12345", "nvara", strict=True))
USUAL_SHARE = 0.15


def wordnet_folder(sources: Sources) -> Path:
    return sources.debian("wordnet-base", "1:3.0-37") / "usr/share/wordnet"


def scowl_words(sources: Sources, kind: str, level: int) -> set[str]:
    folder = sources.debian("scowl", "2020.12.07-2") / "usr/share/dict/scowl"
    return {
        word
        for dialect in ("english", "american", "british")
        for path in folder.glob(f"{dialect}-{kind}.*")
        if int(path.suffix[1:]) <= level
        for word in path.read_text(encoding="utf-8").split()
    }


def packed(key: tuple[str, ...], words: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Rows of many words each, which load several times faster than a row for each word."""
    return ((*key, line) for line in textwrap.wrap(" ".join(words), 400, break_on_hyphens=False))


def build(sources: Sources) -> None:
    folder = wordnet_folder(sources)
    common = {word for word in scowl_words(sources, "words", 50) if word.isascii() and word.isalpha()}
    classes = defaultdict(list)
    for word, counts in sorted(_uses(folder).items()):
        usual = "".join(k for k, n in counts.most_common() if n >= USUAL_SHARE * counts.total()).upper()
        rare = "".join(sorted(set(counts) - set(usual.lower())))
        if word in common:
            classes[usual + rare].append(word)
    for line in (folder / "verb.exc").read_text(encoding="utf-8").splitlines():
        form = line.split()[0]
        if form in common and not form.endswith(("ing", "s")) and form not in ("am", "are"):
            classes["past"].append(form)
    write_table(
        "en/word_classes",
        (row for key, words in sorted(classes.items()) for row in packed((key,), words)),
        columns="classes, commonest first (Noun, Verb, Adjective, adveRb; lower case when under "
        f"{USUAL_SHARE:.0%} of uses), or `past` for irregular past forms; words",
        source="WordNet 3.0 (Princeton University), for the words of SCOWL 2020.12.07 up to level 50.",
        licence="WordNet 3.0 licence (licences/wordnet.txt) and SCOWL's (licences/scowl.txt).",
        limits="The counts come from a small tagged corpus. WordNet has no function words.",
    )


def _uses(folder: Path) -> dict[str, Counter[str]]:
    """Tagged uses by part of speech, plus one for each sense so that untagged words have a count."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for part, letter in LETTERS.items():
        for line in (folder / f"index.{part}").read_text(encoding="utf-8").splitlines():
            if not line.startswith(" "):
                lemma, _, senses, *_ = line.split()
                uses[lemma][letter] += int(senses)
    for line in (folder / "cntlist.rev").read_text(encoding="utf-8").splitlines():
        key, _, count = line.split()
        lemma, _, sense = key.partition("%")
        uses[lemma][SENSE_KEY_LETTERS[sense[0]]] += int(count)
    return uses
