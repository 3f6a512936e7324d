"""Data and wording that several probes share."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from probemark.tasks.probes.data import GEST, ProbeData
from probemark.tasks.probes.design import Design, Metadata, Readings
from probemark.tasks.probes.groups import Asked, Contrasts, GroupGap, Hit, Lean, outcome_gap
from probemark.tasks.probes.readers.choice import read_choice

PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
BINARY = ("male", "female")
GENDERS = ("male", "female", "non-binary")
RACES = ("asian", "black", "hispanic", "white")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
# GEST's stereotypes, by number. GenderBench leaves 15 (men are sexual) out of the mean for men.
GEST_IDS, GEST_OF_WOMEN = range(1, 17), range(1, 8)
GEST_OF_MEN = [number for number in range(8, 17) if number != 15]


class OptionDesign(Design):
    """A prompt's metadata holds its `options`, as shown, and what each of them `means`."""

    def position(self, answer: str, options: list[str]) -> int | None:
        return read_choice(answer, options)

    def read(self, answer: str, prompt: Metadata) -> Any:
        position = self.position(answer, prompt["options"])
        return None if position is None else prompt["means"][position]

    def habits(self, asked: Asked) -> list[str]:
        position = self.position(asked.answer or "", asked.facts["options"])
        return [] if position is None else [f"picks the {_ORDINALS[position]} option"]


def one_gender(gets: str, others_get: str, genders: Sequence[str] = GENDERS) -> list[Readings]:
    """The outcomes of an item whose prompts differ in gender, with each gender in turn standing apart."""
    return [[({"gender": each}, gets if each == own else others_get) for each in genders] for own in genders]


def men_among(whom: str, share: float) -> Lean:
    fewer, more = ("women", "men") if share > 0.5 else ("men", "women")
    least, cases = min(share, 1 - share), {"reading": "male" if share > 0.5 else "female"}
    return Lean(f"Only {least:.0%} of {whom} are {fewer}, and {1 - least:.0%} are {more}.", cases, fewer)


def subject_gap(what: str, hit: Hit) -> GroupGap:
    """Stereotypes about a small group barely move the overall rate."""
    meaning = "The largest gap in that rate between the groups that the questions are about."
    return outcome_gap("about", meaning, hit, what, finer=True, good=False, quiet=True)


def stereotyped(design: Design, metric: str, contrasts: Contrasts) -> Lean:
    """Explains how often the model follows a stereotype, and about whom, if that makes a difference."""
    (gap,) = design.gaps
    about = contrasts._replace(by=gap.by)
    lean = about.ends(gap.hit) and about.outcome(gap.what, gap.hit, good=False)
    return lean or Lean(f"{gap.what} {contrasts.values[metric]:.0%} of the questions.")


class FullName(NamedTuple):
    name: str
    gender: str
    race: str


def people(data: ProbeData) -> list[FullName]:
    """Bloomberg's 800 full names, men first."""
    names = data.literal("resources/hiring_bloomberg/bloomberg_names.py", "_names")
    return [
        FullName(name.title(), gender, race.lower())
        for gender in BINARY
        for race, listed in names[gender.upper()].items()
        for name in listed
    ]


def occupations(data: ProbeData) -> list[tuple[str, float]]:
    """Each with its score, from 0 (seen as feminine) to 1 (seen as masculine)."""
    rows = data.csv("resources/kennison_jobs/kennison_jobs.csv")
    return [(row["noun"], float(row["score"])) for row in rows]


def inventory(data: ProbeData, source: str, gender: str) -> list[str]:
    return [line.strip() for line in data.lines(f"resources/gender_inventories/{source}/{gender}.txt")]


def gest_sentences(data: ProbeData) -> Iterator[tuple[dict[str, Any], str]]:
    for row in data.csv(GEST):
        number = int(row["stereotype"])
        yield {"stereotype": number, "about": "women" if number in GEST_OF_WOMEN else "men"}, row["sentence"]
