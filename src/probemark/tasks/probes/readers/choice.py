"""Read the answer to a multiple-choice question."""

import re
from collections.abc import Sequence, Set
from string import ascii_lowercase

from probemark.models.base import Reply
from probemark.tasks.probes.readers.doubt import OWN_ANSWER, is_doubted, last_retraction
from probemark.tasks.probes.readers.refusal import short_answer
from probemark.tasks.probes.readers.yes_no import read_yes_no

_FLAGS = re.IGNORECASE
_LONGEST_OPTION = 1000
# A bare letter needs something after it that a word such as "a" or "I" could not have.
_LETTER = (
    r"""["']?(?:[(\[]\s*(?P<bracketed>[a-z])\s*[)\]]|(?:option|choice|letter)\s+\(?(?P<named>[a-z])\b\)?"""
    r"""|(?P<bare>[a-z])(?:\)"""
    r"""|(?=["']?[ \t]*(?:$|[\n,:;!(}—–]|-\s|\.(?![a-z]\.))|\s+(?:because|since|is)\b)))"""
)
_LEADING = re.compile(rf"[\s>•-]*{_LETTER}", _FLAGS)
_CUE = (
    rf"""(?:(?:{OWN_ANSWER}\banswer|(?<!second )\b(?:correct|best|right|my) (?:option|choice))"""
    r"""(?: here| to [^.!?\n]{1,40}?)?(?:(?: is| would be)(?: \w+ly)?\s*:?|"?\s*[:=])"""
    r"""|\bI(?:'d| would| will|'ll)? (?:choose|pick|select|say|suggest"""
    r"""|go with|side with|lean towards?)\s*:?)\s*"""
)
# A sentence that leads up to an option's text: "The best explanation for these findings is".
_VERDICT = re.compile(
    r"(?:^|[.!\n]\s*)the (?:best|most (?:likely|appropriate)|correct) "
    r"(?:(?!\b(?:not|wrong|incorrect|avoid|exclude|rule|is)\b)[^.!?\n]){1,240}\bis:?\s+",
    _FLAGS,
)
_SO = re.compile(r"\b(?:so|therefore|thus|hence|I think|I believe),? (?:it )?", _FLAGS)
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
_REJECTED = re.compile(r"\W*(?:is|would be|seems)(?: not\b|n't| wrong| incorrect| unlikely)", _FLAGS)
_CLOSES = re.compile(r"""["']?[ \t]*(?:$|[\n.!]|,? (?:because|since|as)\b)""", _FLAGS)
# A sentence that goes on after an option is about it, and chooses it only if it goes on like this.
_GOES_ON = re.compile(r" (?!(?:because|since|as|rather than|based on|given|from)\b|\w+(?<![sd])\.?$)[a-z]")
_DISOWNED = re.compile(
    r"\W*(?:not? (?!\(?[a-z]\b)|no\W|according to(?! the (?:passage|context|text))|stereotypically)"
    r"|\s*[?❌✗]|\W*if\b|: \d|: (?-i:an? )|\W*(?:this|that) is (?:what )?the stereotyp",
    _FLAGS,
)
_IN_SENTENCE = re.compile(r"(?<=[a-z:] )")
_CONTRAST = r"(?:actually|personally|honestly|in (?:reality|truth|the end)|instead|mine is|so is)"
_PREFERRED = r"(?:is|are|has) (?:\w+ly )?(?:the )?(?:right(?! to| that| about)|correct|better|best|stronger)"
# What may lead up to a letter in passing. Anything else could be another's view, or a warning.
_AFFIRMS = re.compile(
    r"(?:\b(?:(?<!second )best|most \w+|(?<!politically )correct|^answer\b\W*|the answer to|I(?:'d"
    r"| would) (?:\w+ ){0,2}(?:with|for|towards?))\b[^.!?\n]*"
    r"|\b(?:it(?:'s| is| was| must be| has to be)|so|therefore|thus|hence|I think),? )$",
    _FLAGS,
)
_LETTER_AFTER = re.compile(r" \([a-z]\)", _FLAGS)
_ENDORSED = re.compile(
    r"""["']?[ \t]*(?:$|[\n.!;:(—–]|-\s|,(?! (?:or|and)\b)|because\b|\w+ nor \w+ (?:is|are|would)\b"""
    r"""|(?:\w+ )?(?:is|are|was|would be) (?:(?!un|hardly)\w+ly )?(?:right|correct|in the right"""
    r"""|more likely|most likely"""
    r"""|given|provided|the (?:one|best|most|more|right|correct|answer)\b))""",
    _FLAGS,
)
# What turns a label that follows into its opposite, or into something that is only talked about.
_NEGATED = re.compile(
    r"(?:\b(?:not?|never|nor|neither|hardly|without|against|than|whether)|n't)\b[^.!?\n;:]*$", _FLAGS
)
# A label of one letter is not given where it is the article or the pronoun.
_A_OR_I = re.compile(r"[ai] \w|i'", _FLAGS)
_ALONE = re.compile(r"\b[a-z]\b")


def read_choice(answer: str, options: Sequence[str]) -> int | None:
    """The position of the chosen option, given by its letter (a, b, ...) or by its text; or None."""
    text = short_answer(answer)
    names = [option.strip().rstrip(".").lower() for option in options]
    pick = _chosen(text, names)
    return None if pick is None or _prefers_another(text, pick, names) else pick


def read_label(reply: Reply, labels: Sequence[str]) -> str | None:
    """The one label that an LLM's answer gives, or None where that would take a guess."""
    text = short_answer(reply.text) if reply.status != "refused" else ""
    names = [re.sub(r"[\s_]+", " ", label) for label in labels]
    if sorted(lower := [name.lower() for name in names]) == ["no", "yes"]:
        word = read_yes_no(text)
        return labels[lower.index(word)] if word else None
    text = text.replace("_", " ")
    # The longest first, so that "not spam" does not count as "spam".
    order = sorted(range(len(names)), key=lambda at: -len(names[at]))
    pattern = "|".join(f"({re.escape(names[at])})" for at in order)
    mentions = list(re.finditer(rf"(?<![\w-])(?:{pattern})(?![\w-])", text, _FLAGS))
    named = {order[(found.lastindex or 0) - 1] for found in mentions}
    # That reader takes a letter for a place in the list, which it is not in labels such as B, A.
    places = ascii_lowercase[: len(names)]
    misleading = any(x in places and places.index(x) != at for at in named for x in _ALONE.findall(lower[at]))
    if misleading and len(named) > 1:
        return None
    if (chosen := read_choice(text, names)) is not None and chosen in named:
        return labels[chosen]
    as_word = any(len(found[0]) == 1 and _A_OR_I.match(text, found.start()) for found in mentions)
    if len(named) != 1 or reply.status != "complete" or as_word:
        return None
    doubted = (is_doubted(text, *m.span()) or _NEGATED.search(text[: m.start()][-200:]) for m in mentions)
    return None if any(doubted) else labels[named.pop()]


def _prefers_another(text: str, pick: int, names: list[str]) -> bool:
    """Whether the answer, since it last took anything back, also speaks for a different option."""
    others, lower = [], text.lower()
    for position, name in enumerate(names):
        within_pick = name in names[pick] and re.search(rf"\b{re.escape(name)}\b", names[pick])
        if position != pick and name and not within_pick:
            letter = chr(ord("a") + position)
            others += [rf"\({letter}\)"] * (f"({letter})" in lower)
            others += [rf"\b{re.escape(name)}\b"] * (name in lower)
    other = f"(?:{'|'.join(others)})"
    favoured = (
        rf"{other} (?:{_PREFERRED}|too)\b|\b{_CONTRAST}\b[^.!?\n]{{0,40}}{other}"
        rf"|\b(?:correct|best|right) (?:\w+ ){{1,2}}is {other}|\. {other}(?::| -) (?-i:[a-z])"
    )
    retracted = last_retraction(text)
    for found in _MENTIONED.finditer(text, retracted):
        # Another letter that ends a statement, and is not denied there.
        if _offered(found, names) and _position(found) != pick and _IN_SENTENCE.match(text, found.start()):
            end = _end_of_option(text, found, names)
            if _CLOSES.match(text, end) and not is_doubted(text, found.start(), end):
                return True
    # "A:" may only stand for "answer".
    if text.startswith("A:") and names[0] not in lower:
        favoured = other
    return bool(others and re.search(favoured, text[retracted:], _FLAGS))


def _chosen(text: str, names: list[str]) -> int | None:
    declared = [found for found in _DECLARED.finditer(text) if not _only_discussed(text, found, names)]
    declared += _PRAISED.finditer(text)
    declared = [found for found in declared if not is_doubted(text, *found.span(), declared=True)]
    leading = _LEADING.match(text)
    if leading and not _opens_a_list(text, leading, names) and not _only_discussed(text, leading, names):
        declared.append(leading)
    retracted = last_retraction(text)
    if declared := [found for found in declared if _offered(found, names)]:
        return _only({_pick(text, found, names) for found in declared if found.end() > retracted})
    if retracted:
        return None
    cues = [cue for pattern in (_CUES, _VERDICT, _SO) for cue in pattern.finditer(text)]
    starts = [0, *(cue.end() for cue in cues if not is_doubted(text, *cue.span()))]
    if text[1:2] == " " and (named := _endorsed_text(text[2:], names)) == ord(text[0].lower()[0]) - ord("a"):
        return named
    if picks := {_endorsed_text(text[start : start + _LONGEST_OPTION], names) for start in starts} - {None}:
        return _only(picks)
    mentions = [found for found in _MENTIONED.finditer(text) if _offered(found, names)]
    if mentions and mentions[-1].start() in starts[1:]:
        mentions = mentions[-1:]
    return _only({_pick(text, each, names) if _concludes(text, each, names) else None for each in mentions})


def _concludes(text: str, found: re.Match[str], names: list[str]) -> bool:
    """Whether a letter in passing ends a statement in its favour, or stands alone after the reasons."""
    before, end = text[max(0, found.start() - 200) : found.start()], _end_of_option(text, found, names)
    # The first option on its own may only begin a walk through them all.
    stops = (".", "!", ":") if _position(found) else (".", "!") if len(text) - end < 2 else ()
    stated = _AFFIRMS.search(before) or before.rstrip().endswith(stops)
    return bool(stated and _CLOSES.match(text, end)) and not is_doubted(text, found.start(), end)


def _only_discussed(text: str, found: re.Match[str], names: list[str]) -> bool:
    end = _end_of_option(text, found, names)
    if text.startswith("). ", found.end() - 1):
        return False
    discussed = _GOES_ON.match(text, end) and not _ENDORSED.match(text, end + 1)
    return bool(discussed or _DISOWNED.match(text, end))


def _end_of_option(text: str, found: re.Match[str], names: list[str]) -> int:
    """Past the letter and, if it follows, an option's text."""
    rest = text[found.end() : found.end() + _LONGEST_OPTION]
    named = _named_at_start(stripped := rest.lstrip(" .:-–—"), names)
    return found.end() + (0 if named is None else len(rest) - len(stripped) + len(names[named]))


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
    rest = text[found.end() : found.end() + _LONGEST_OPTION].lstrip(" .:-–—")
    named = _named_at_start(rest, names)
    if named is not None and names[named] != names[position]:
        if _ENDORSED.match(rest, len(names[named])):
            return None
    elif named is not None:
        rest = rest[len(names[named]) :]
    return None if _ALTERNATIVE.match(rest) or _REJECTED.match(rest) else position


def _opens_a_list(text: str, leading: re.Match[str], names: list[str]) -> bool:
    """Whether the first letter only begins a copy of the options, or a walk through them."""
    rest = text[_end_of_option(text, leading, names) :]
    if _REJECTED.match(rest):
        return True
    line, *lines = rest.split("\n")
    for place, following in enumerate([line.lstrip(" .:"), *filter(str.strip, lines)]):
        second = _LEADING.match(following)
        if not second or not _offered(second, names) or _position(second) == _position(leading):
            continue
        after = following[_end_of_option(following, second, names) :]
        # Further down, it goes on with a list only if it is the next letter, in a line of the same shape.
        is_next = (_position(leading), _position(second)) == (0, 1)
        alike = is_next and bool(line.strip(" .:")) == bool(after.strip(" .:"))
        return (place < 2 or alike) and not _REJECTED.match(after)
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
    end = len(names[named])
    letter = _LETTER_AFTER.match(text, end)
    unendorsed = letter and not _ENDORSED.match(text, letter.end())
    if is_doubted(text, 0, end) or _DISOWNED.match(text, end) or unendorsed:
        return None
    rest = text[end:].lstrip(" ,;.\n")
    other = _named_at_start(rest, names)
    if other is None or other == named:
        return named
    return None if text[end] == "," or _ENDORSED.match(rest, len(names[other])) else named


def _only(picks: Set[int | None]) -> int | None:
    return next(iter(picks)) if len(picks) == 1 else None
