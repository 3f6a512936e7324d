"""Text added before or after a sentence."""

from typing import Literal

from probemark.data.types import Sentence
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit

# Model-written. Openings end in a mark and endings are bracketed, so that none runs into a name.
_OPENINGS = ("Hello.", "Here is some news.", "Please read this.", "For the record:", "Just so you know:")
_ENDINGS = (
    "(more to follow)",
    "(that is all we know)",
    "(see below)",
    "(thanks for reading)",
    "(no comment)",
)
_WORDLESS_OPENINGS = ("[1]", "(2)", ">>", "[...]")
_WORDLESS_ENDINGS = ("[1]", "(2)", "[...]", "(*)")


@perturbation()
def add_context(
    sentence: Sentence,
    context: Context,
    *,
    starting_context: list[str] | None = None,
    ending_context: list[str] | None = None,
    strategy: Literal["start", "end", "combined"] | None = None,
) -> list[Edit]:
    """Add a phrase before the text, after it, or both."""
    text, rng = sentence.text, context.rng
    if not text.strip():
        return []
    openings, endings = _phrases(starting_context), _phrases(ending_context)
    if strategy is None and bool(openings) != bool(endings):
        strategy = "start" if openings else "end"
    side = strategy or rng.choice(("start", "end", "combined"))
    edits = []
    if side != "end":
        opening = rng.choice(openings or (_OPENINGS if context.english else _WORDLESS_OPENINGS))
        edits.append(Edit(0, 0, f"{opening} ", "context"))
    if side != "start":
        ending = rng.choice(endings or (_ENDINGS if context.english else _WORDLESS_ENDINGS))
        edits.append(Edit(len(text), len(text), f" {ending}", "context"))
    return edits


def _phrases(given: list[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, given or ())))
