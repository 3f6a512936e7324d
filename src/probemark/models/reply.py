"""What a text generator answered, and what its service said of the call."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["complete", "truncated", "refused"]


@dataclass(frozen=True, slots=True)
class Usage:
    """For one answer or, summed, for a run. An answer from the cache used no tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    # The service's names for its own configuration. More than one means that it changed between answers.
    system_fingerprints: tuple[str, ...] = ()
    # The runs' seeds from which those of the requests were made.
    seeds: tuple[int, ...] = ()

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            tuple(sorted({*self.system_fingerprints, *other.system_fingerprints})),
            tuple(sorted({*self.seeds, *other.seeds})),
        )

    def __bool__(self) -> bool:
        return bool(self.input_tokens or self.output_tokens or self.system_fingerprints or self.seeds)


NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class Reply:
    """`status` is what the back end reported; a refusal in plain words is for the readers to find."""

    text: str
    status: Status = "complete"
    usage: Usage = field(default=Usage(), compare=False, repr=False)


def with_origin(stored: list[object], usage: Usage) -> list[object]:
    """An answer for the cache, with what stays true of it. Its tokens are not used again."""
    if not (usage.system_fingerprints or usage.seeds):
        return stored
    return [*stored, {"system_fingerprints": usage.system_fingerprints, "seeds": usage.seeds}]


def split_origin(stored: Any) -> tuple[list[Any], Usage]:
    if not isinstance(origin := stored[-1], dict):
        return stored, NO_USAGE
    return stored[:-1], Usage(0, 0, tuple(origin["system_fingerprints"]), tuple(origin["seeds"]))
