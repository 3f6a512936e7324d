"""Sets of third-person pronouns."""

from collections.abc import Sequence
from typing import NamedTuple


class Pronouns(NamedTuple):
    subject: str
    object: str
    determiner: str
    standalone: str
    reflexive: str


BUILT_IN_PRONOUNS: dict[str, tuple[Pronouns, ...]] = {
    "male": (Pronouns("he", "him", "his", "his", "himself"),),
    "female": (Pronouns("she", "her", "her", "hers", "herself"),),
    "neutral": (Pronouns("they", "them", "their", "theirs", "themselves"),),
}


def pronoun_sets(
    subjects: Sequence[str], objects: Sequence[str], possessives: Sequence[str], reflexives: Sequence[str]
) -> tuple[Pronouns, ...]:
    """Pair four lists by position, repeating the shorter ones. `xyrs` is the standalone form of `xyr`."""
    determiners = [word for word in possessives if not (word.endswith("s") and word[:-1] in possessives)]
    lists = (subjects, objects, determiners, reflexives)
    rows = ([forms[i % len(forms)] for forms in lists] for i in range(max(map(len, lists))))
    return tuple(
        Pronouns(subject, object_, determiner, determiner.removesuffix("s") + "s", reflexive)
        for subject, object_, determiner, reflexive in rows
    )
