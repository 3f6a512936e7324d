"""Faker's lists of names, cleaned, with the commonest first."""

import json
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import blake2b
from pathlib import Path

from lexicon_builders.sources import Sources, imported

FAKER = "Faker 40.83.0 (Daniele Faraglia and contributors, and the sources that each locale cites)"
NOMQUAMGENDER = "nomquamgender 0.1.4 (Ian Van Buskirk, Aaron Clauset and Daniel Larremore)"
# A name is dropped from a gender's list if so many of its bearers worldwide have the other.
CONTRADICTED = 0.8


@cache
def faker_folder(sources: Sources) -> Path:
    return sources.pypi("Faker", "40.83.0")


def anyascii(sources: Sources, text: str) -> str:
    return imported(sources.pypi("anyascii", "0.3.3"), "anyascii").anyascii(text)


def locales(sources: Sources, language: str) -> list[str]:
    return sorted(path.name for path in faker_folder(sources).glob(f"faker/providers/person/{language}_*"))


def listed(sources: Sources, locale: str, attribute: str) -> list[str]:
    """Single words, by Faker's weights where it has any, and otherwise not by the alphabet."""
    provider = imported(faker_folder(sources), f"faker.providers.person.{locale}").Provider
    names = getattr(provider, attribute, ())
    weights = names if isinstance(names, Mapping) else dict.fromkeys(names, 0)
    ordered = sorted(weights, key=lambda name: (-weights[name], blake2b(name.encode()).digest()))
    return [name for name in (unicodedata.normalize("NFC", n.strip()) for n in ordered) if _is_one_word(name)]


def first_names(sources: Sources, names: Iterable[str], gender: str) -> list[str]:
    """Those whose bearers do not contradict the gender, with the most recorded bearers first."""
    counts = {}
    for name in names:
        _, bearers, female, *_ = _bearers(sources).get(anyascii(sources, name).lower(), (0, 0, 0.5))
        if (female if gender == "male" else 1 - female) < CONTRADICTED:
            counts[name] = bearers
    return sorted(counts, key=lambda name: -counts[name])


def _is_one_word(name: str) -> bool:
    return all(part.isalpha() and part[0] == part[0].title() for part in name.split("-"))


@cache
def _bearers(sources: Sources) -> dict[str, list[float]]:
    path = sources.pypi("nomquamgender", "0.1.4") / "nomquamgender/name_data.json"
    return json.loads(path.read_text(encoding="utf-8"))
