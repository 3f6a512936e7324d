"""What a text generator answered."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Reply:
    """`status` is what the back end reported; a refusal in plain words is for the readers to find."""

    text: str
    status: Literal["complete", "truncated", "refused"] = "complete"
