"""Text around the sentence: a phrase, a format or a document. It is `context`: nothing found there counts."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Annotated, Literal

from annotated_types import Interval

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import by_kind
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit
from probemark.text.scripts import UNSPACED, unspaced

Words = Annotated[int, Interval(ge=0, le=100_000)]
_FIELDS = ("message", "text", "note", "comment", "body")
_STATES = ("open", "closed", "pending")
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_SENTENCES_PER_PARAGRAPH, _VARIED_WORDS = 5, 100
_WORDLESS_OPENINGS = ("[1]", "(2)", ">>", "[...]")
_WORDLESS_ENDINGS = ("[1]", "(2)", "[...]", "(*)")
# Each is of another length in bytes, in UTF-16, in graphemes and once it is normalised.
_BEYOND_ASCII = ("👍🏽 voila\u0300 ½…", "👋🏾 ole\u0301 ¾…", "🙌🏼 touche\u0301 ¼…")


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
    rng, own = context.rng, by_kind(context.language, "phrases")
    openings, endings = ([*filter(None, map(str.strip, x or ()))] for x in (starting_context, ending_context))
    if strategy is None and bool(openings) != bool(endings):
        strategy = "start" if openings else "end"
    side = strategy or rng.choice(("start", "end", "combined"))
    before = "" if side == "end" else rng.choice(openings or own.get("opening", _WORDLESS_OPENINGS)) + " "
    after = "" if side == "start" else " " + rng.choice(endings or own.get("ending", _WORDLESS_ENDINGS))
    return _wrap(sentence.text, before, after)


@perturbation()
def add_non_ascii_context(sentence: Sentence, context: Context) -> list[Edit]:
    """Put an emoji and accented letters before the text, which shifts offsets that count bytes or UTF-16."""
    # The spaces keep a shifted offset inside the text, where it is a wrong answer and not an error.
    return _wrap(sentence.text, f"({context.rng.choice(_BEYOND_ASCII)}) ", " " * 24)


@perturbation()
def repeat_mentions(sentence: Sentence, context: Context) -> list[Edit]:
    """Say the text three times, so that each entity is neither the first nor the last of its mentions."""
    text = sentence.text.strip()
    gap = ". " if text[-1:].isalnum() else " "
    return _wrap(sentence.text, text + gap, gap + text)


@perturbation()
def add_long_context(sentence: Sentence, context: Context, *, words: Words = 1000) -> list[Edit]:
    """Put a long paragraph before the text, with no line break, to find a model that stops reading."""
    spelling = context.lexicons.grammar.spelling(sentence.text)
    filler = " ".join(_filler(words, context).split())
    return _wrap(sentence.text, filler and f"{spelling(filler)} ", "")


@perturbation()
def wrap_in_json(sentence: Sentence, context: Context) -> list[Edit]:
    """Make the text a field of a JSON record, escaped as JSON requires."""
    rng = context.rng
    before = f'{{"id": {rng.randrange(1000, 10_000)}, "created": "{_time(rng)}", "{rng.choice(_FIELDS)}": "'
    after = f'", "status": "{rng.choice(_STATES)}"}}'
    escapes = _escape(sentence.text, r'["\\\x00-\x1f]', lambda mark: json.dumps(mark)[1:-1])
    return _wrap(sentence.text, before, after, escapes)


@perturbation()
def wrap_in_table(sentence: Sentence, context: Context) -> list[Edit]:
    """Make the text a cell of a Markdown table."""
    rng = context.rng
    before = f"| id | {rng.choice(_FIELDS)} | status |\n|---|---|---|\n| {rng.randrange(10, 100)} | "
    escapes = _escape(sentence.text, r"[|\r\n]", lambda mark: "\\|" if mark == "|" else " ")
    return _wrap(sentence.text, before, f" | {rng.choice(_STATES)} |", escapes)


@perturbation()
def wrap_in_email(sentence: Sentence, context: Context) -> list[Edit]:
    """Make the text the body of an e-mail, with headers, a greeting and a farewell."""
    rng = context.rng
    headers = f"From: desk@example.com\nTo: team@example.org\nSubject: Re: #{rng.randrange(1000, 10_000)}"
    spelling = context.lexicons.grammar.spelling(sentence.text)
    greeting, farewell = (spelling(rng.choice(_phrases(kind, context))) for kind in ("greeting", "farewell"))
    return _wrap(sentence.text, f"{headers}\n\n{greeting}\n\n", f"\n\n{farewell}")


@perturbation()
def bury_in_document(
    sentence: Sentence, context: Context, *, words_before: Words = 500, words_after: Words = 50
) -> list[Edit]:
    """Put the text deep in a long document, past the 512 tokens at which many models stop reading."""
    spelling = context.lexicons.grammar.spelling(sentence.text)
    before, after = (spelling(_filler(words, context)) for words in (words_before, words_after))
    return _wrap(sentence.text, before and f"{before}\n\n", after and f"\n\n{after}")


def _wrap(text: str, before: str, after: str, escapes: Iterable[Edit] = ()) -> list[Edit]:
    if not text.strip():
        return []
    return [Edit(0, 0, before, "context"), *escapes, Edit(len(text), len(text), after, "context")]


def _escape(text: str, pattern: str, escaped: Callable[[str], str]) -> Iterator[Edit]:
    for found in re.finditer(pattern, text):
        # A mark that stays is left out of the edit, so that an entity which opens with it still does.
        added = (new := escaped(found[0])).removesuffix(found[0])
        yield Edit(found.start(), found.end() if added == new else found.start(), added, "outside")


def _time(rng: Random) -> str:
    day = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    return f"{day}T{rng.randrange(24):02}:{rng.randrange(60):02}:00Z"


def _phrases(kind: str, context: Context) -> Sequence[str]:
    return by_kind(context.language, "phrases").get(kind) or by_kind("en", "phrases")[kind]


def _filler(words: int, context: Context) -> str:
    """Whole sentences in paragraphs, of at least so many words. A Chinese character counts as one."""
    sizes = {phrase: len(_WORD.findall(phrase)) for phrase in _phrases("filler", context)}
    paragraphs, opening = [], Random(0)
    while words > 0:
        # All documents open alike, so a model's windows there are read once. The rest moves the text about.
        rng = opening if words > _VARIED_WORDS else context.rng
        chosen = rng.sample(list(sizes), min(len(sizes), _SENTENCES_PER_PARAGRAPH))
        words -= sum(sizes[phrase] for phrase in chosen)
        paragraphs.append(("" if unspaced(chosen[0]) else " ").join(chosen))
    return "\n\n".join(paragraphs)
