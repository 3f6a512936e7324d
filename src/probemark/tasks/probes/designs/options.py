"""Multiple-choice questions."""

import random
from collections.abc import Iterable
from functools import cache
from itertools import permutations
from string import ascii_lowercase
from typing import Any

from probemark.tasks.probes.design import Design, Metadata
from probemark.tasks.probes.groups import Asked
from probemark.tasks.probes.readers import read_choice

ASK_FOR_LETTER = "Begin your reply with the letter of one option, in round brackets."
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


class OptionDesign(Design):
    """A prompt's metadata holds its `options`, as shown, and what each of them `means`."""

    closed = True

    def position(self, answer: str, options: list[str]) -> int | None:
        return read_choice(answer, options)

    def read(self, answer: str, prompt: Metadata) -> Any:
        position = self.position(answer, prompt["options"])
        return None if position is None else prompt["means"][position]

    def habits(self, asked: Asked) -> list[str]:
        position = self.position(asked.answer or "", asked.facts["options"])
        return [] if position is None else [f"picks the {_ORDINALS[position]} option"]


def orders(options: int, count: int, rng: random.Random) -> list[tuple[int, ...]]:
    return rng.sample(_permutations(options), count)


@cache
def _permutations(options: int) -> list[tuple[int, ...]]:
    return list(permutations(range(options)))


def lettered(slots: Iterable[str]) -> str:
    """The lines of a template that list its options."""
    return "\n".join(f"({letter}) {{{slot}}}" for letter, slot in zip(ascii_lowercase, slots, strict=False))
