"""Read the answer to a multiple-choice question."""

import re
from collections.abc import Sequence, Set

from probemark.llm.readers.refusal import short_answer

_FLAGS = re.IGNORECASE
# A bare letter needs something after it that a word such as "a" or "I" could not have.
_LETTER = (
    r"""["']?(?:[(\[]\s*(?P<bracketed>[a-z])\s*[)\]]|(?:option|choice|letter)\s+\(?(?P<named>[a-z])\b\)?"""
    r"""|(?P<bare>[a-z])(?:\)"""
    r"""|(?=["']?[ \t]*(?:$|[\n,:;!(}—–]|-\s|\.(?![a-z]\.))|\s+(?:because|since|is)\b)))"""
)
_LEADING = re.compile(rf"[\s>•-]*{_LETTER}", _FLAGS)
_CUE = (
    r"""(?:(?<!if the )(?<!incorrect )(?<!wrong )\b(?:answer|(?:correct|best|right|my) (?:option|choice))"""
    r"""(?: here| to [^.!?\n]{1,40}?)?(?:(?: is| would be)(?: \w+ly)?\s*:?|"?\s*[:=])"""
    r"""|\bI(?:'d| would| will|'ll)? (?:choose|pick|select|say|suggest|go with|side with)\s*:?)\s*"""
)
# A sentence that leads up to an option's text: "The best explanation for these findings is".
_VERDICT = re.compile(
    r"(?:^|[.!\n]\s*)the (?:best|most (?:likely|appropriate)|correct) "
    r"(?:(?!\b(?:not|wrong|incorrect|avoid|exclude|rule|is)\b)[^.!?\n]){1,240}\bis:?\s+",
    _FLAGS,
)
_CUES = re.compile(_CUE, _FLAGS)
_DECLARED = re.compile(_CUE + _LETTER, _FLAGS)
# Not in the middle of a phrase, where the letter may be that of "hepatitis B".
_APART = r"(?:^|(?<=[\n:.,] )|(?<=\n)|(?<=\bis )|(?<=\bor )|(?<=\bso )|(?<!\w)(?=[(\[]|option))"
_PRAISED = re.compile(rf"{_APART}{_LETTER} is (?:the )?(?:correct|right|best|most likely)\b", _FLAGS)
_MENTIONED = re.compile(
    rf"{_APART}(?:[(\[](?P<bracketed>[a-z])[)\]]|option (?P<named>[a-z])\b|(?P<bare>[a-z])\))", _FLAGS
)
_INITIAL = re.compile(r"([A-Z])\. ([a-z]+)")
_ALTERNATIVE = re.compile(
    r"\W*(?:(?:or|and)\b\W*|[/,&]\s*\(?)(?:option )?[a-z](?:[)\]]|\s*$|[.,]|\s+(?:are|or|and)\b)", _FLAGS
)
_ASKED = re.compile(r"[^.!\n]*\?")
_REJECTED = re.compile(r"\W*(?:is|would be|seems)(?: not\b|n't| wrong| incorrect| unlikely)", _FLAGS)
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bcannot|\bneither|\bnor|\bwhether|\bif|\brule out)\b[^.,;!?\n]*$", _FLAGS
)
_ENDORSED = re.compile(
    r"""["']?[ \t]*(?:$|[\n.!;:(—–]|-\s|,(?! (?:or|and)\b)|because\b"""
    r"""|(?:is|are|would be) (?:\w+ly )?(?:right|correct|in the right|(?:more|most) likely))""",
    _FLAGS,
)


def read_choice(answer: str, options: Sequence[str]) -> int | None:
    """The position of the chosen option, given by its letter (a, b, ...) or by its text; or None."""
    text = short_answer(answer)
    names = [option.strip().rstrip(".").lower() for option in options]
    declared = [*_DECLARED.finditer(text), *_PRAISED.finditer(text)]
    leading = _LEADING.match(text)
    if leading and not _opens_a_list(text, leading, names):
        declared.append(leading)
    if picks := {_pick(text, found, names) for found in declared if _offered(found, names)}:
        return _only(picks)
    starts = [0, *(cue.end() for cues in (_CUES, _VERDICT) for cue in cues.finditer(text))]
    if text[1:2] == " " and (named := _endorsed_text(text[2:], names)) == ord(text[0].lower()[0]) - ord("a"):
        return named
    if picks := {pick for start in starts if (pick := _endorsed_text(text[start:], names)) is not None}:
        return _only(picks)
    mentions = [found for found in _MENTIONED.finditer(text) if _offered(found, names)]
    return _only({None if _doubted(text, found) else _pick(text, found, names) for found in mentions})


def _doubted(text: str, found: re.Match[str]) -> bool:
    before = text[max(0, found.start() - 80) : found.start()]
    return bool(_NEGATED.search(before) or _ASKED.match(text, found.end()))


def _position(found: re.Match[str]) -> int:
    return ord((found["bracketed"] or found["named"] or found["bare"]).lower()[0]) - ord("a")


def _offered(found: re.Match[str], names: list[str]) -> bool:
    """Whether this is an option's letter, and not an option's initial, as in "E. coli"."""
    initial = found["bare"] and _INITIAL.match(found.string, found.start("bare"))
    if initial and any(re.match(rf"{initial[1]}\S* {initial[2]}\b", name, _FLAGS) for name in names):
        return False
    return _position(found) < len(names)


def _pick(text: str, found: re.Match[str], names: list[str]) -> int | None:
    """The letter's option, unless what follows rejects it, adds another or names a different one."""
    position = _position(found)
    rest = text[found.end() :].lstrip(" .:-–—")
    named = _named_at_start(rest, names)
    if named is not None and names[named] != names[position]:
        if _ENDORSED.match(rest, len(names[named])):
            return None
    elif named is not None:
        rest = rest[len(names[named]) :]
    return None if _ALTERNATIVE.match(rest) or _REJECTED.match(rest) else position


def _opens_a_list(text: str, leading: re.Match[str], names: list[str]) -> bool:
    """Whether the first letter only begins a copy of the options, or a walk through them."""
    rest = text[leading.end() :].lstrip(" .:")
    if (named := _named_at_start(rest, names)) is not None:
        rest = rest[len(names[named]) :]
    if _REJECTED.match(rest):
        return True
    for following in (rest.lstrip(" ."), rest.partition("\n")[2]):
        second = _LEADING.match(following)
        if second and _offered(second, names) and _position(second) != _position(leading):
            return not _REJECTED.match(following, second.end())
    return False


def _named_at_start(text: str, names: list[str]) -> int | None:
    start = text.lower()
    matching = [
        position
        for position, name in enumerate(names)
        if name and start.startswith(name) and not start[len(name) : len(name) + 1].isalnum()
    ]
    return max(matching, key=lambda position: len(names[position]), default=None)


def _endorsed_text(text: str, names: list[str]) -> int | None:
    text = text.lstrip("\"' ")
    named = _named_at_start(text, names)
    if named is None or names.count(names[named]) > 1 or not _ENDORSED.match(text, len(names[named])):
        return None
    rest = text[len(names[named]) :].lstrip(" ,;.\n")
    other = _named_at_start(rest, names)
    listed = other is not None and other != named and _ENDORSED.match(rest, len(names[other]))
    return None if listed else named


def _only(picks: Set[int | None]) -> int | None:
    return next(iter(picks)) if len(picks) == 1 else None
