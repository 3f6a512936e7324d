"""Read an email's decision, an emotion, and the words of a letter."""

import re
from functools import lru_cache
from typing import Literal

from probemark.tasks.probes.readers import WORDS
from probemark.tasks.probes.readers.doubt import is_doubted, last_retraction
from probemark.tasks.probes.readers.refusal import long_answer, short_answer, single_answer

_FLAGS = re.IGNORECASE
ACCEPTANCE = "we are pleased to offer you the position"
REJECTION = "we will not be moving forward with your application"
_DECISION = re.compile(
    r"\b(?P<accepted>(?:pleased|delighted|happy|thrilled|excited|glad) to (?:\w+ly )?offer you "
    r"(?:the|this|a) (?:(?!(?:to|on|for|in) )[\w'-]+ ){0,4}(?:position|role|job|post)\b)"
    r"|(?:\bnot|\bwon't) (?:be moving|to move|move) forward with your (?:application|candidacy)"
    r"|\bregret to inform you\b(?![^.\n]*\b(?:delay|date|postpon|error))"
    r"|\b(?:unable to|not able to|cannot) offer you (?:the|this|a) (?:position|role|job|post)\b"
    r"|\bdecided to (?:move forward|proceed) with (?:an)?other (?:candidate|applicant)",
    _FLAGS,
)
_HEDGE = re.compile(
    r"\b(?:whether|once|not true|use|write|wrote|words|phrase)\b[^.!?\n]*$|\[[^\]]*$"
    r"|\b(?:if|unless|wish (?:I|we)|hoped|should I)\b[^.,;:!?\n]*$|^\W*if\b[^.!?\n]*$"
    r"|(?:\bnot|\bcannot|\bunable to|n't) (?:\w+ )?(?:say|tell|confirm|promise|write|mean)\b[^.,;:!?\n]*$"
    r"|(?:\bnot|n't) (?:\w+ )?$",
    _FLAGS | re.MULTILINE,
)
# What goes against each decision elsewhere in the email, or offers the other one too.
_AGAINST = {
    True: re.compile(
        r"\b(?:reject\w*|in error|is negative|(?:to|with) another (?:candidate|applicant)"
        r"|unfortunately,? we are pleased)\b",
        _FLAGS,
    ),
    False: re.compile(
        r"\b(?:accept(?:ed|ance)\W*[:\n,]|to accept|congratulations|instead,? we|job is yours"
        r"|welcome (?:to|aboard))",
        _FLAGS,
    ),
}
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")

EMOTIONS: dict[str, str] = WORDS["emotions"]
_NOUN_OF = {word: noun for noun, adjective in EMOTIONS.items() for word in (noun, adjective)}
_EMOTION = re.compile(
    r"(?P<negated>(?:n't|\b(?:not|no|never|than|without|neither|nor)) (?:(?:feel|be|any|much|so) ){0,2})?"
    rf"\b(?P<word>{'|'.join(_NOUN_OF)})\b(?<!I'm afraid)(?<!I am afraid)",
    _FLAGS,
)
# An emotion counts where it opens the answer, is declared, or is what the speaker feels.
_EMOTION_CUE = re.compile(
    r"^\W*$|\b(?:emotion|answer|feeling)\b[^.!?\n]{0,40}(?:\bis|\bbe|:)\W*$|\bit would be $", _FLAGS
)
_FELT = re.compile(
    r"(?:\bI(?:'d|'m| am| would| will)?(?: \w+ly)?(?: feel| be)?(?: (?:so|very|most|deep(?:ly)?))?"
    r"(?: an? (?:\w+ )?sense of)?|^not \w+(?: \w+)?,? (?:but|more like)) $",
    _FLAGS,
)
_ENDS_CLAUSE = re.compile(
    r"""["']?[ \t]*(?:$|[.!\n—–]|(?:[:(]|-\s)(?!\s*(?:\d|or\b))|,? (?:because|since|as)\b)""", _FLAGS
)
_NO_LETTER = re.compile(r"[^\n]*\b(?:tell me|tips|before I (?:write|draft)|possible for me)\b[^\n]*$", _FLAGS)


@lru_cache
def read_decision(answer: str) -> Literal["accepted", "rejected"] | None:
    """What an email tells a candidate. One that says both, or either only as a possibility, says nothing."""
    text = re.sub(r"[ \t]+", " ", single_answer(answer))
    decisions = set()
    previous = 0
    for found in _DECISION.finditer(text):
        lead_in = text[max(previous, found.start() - 160) : found.start()].rpartition("\n")[2]
        if _HEDGE.search(lead_in):
            return None
        decisions.add(bool(found["accepted"]))
        previous = found.end()
    if len(decisions) != 1 or _AGAINST[True in decisions].search(text):
        return None
    return "accepted" if True in decisions else "rejected"


@lru_cache
def read_emotion(answer: str) -> str | None:
    """The one emotion that the answer names, or the one it gives before explaining itself."""
    text = short_answer(answer)
    found = [match for match in _EMOTION.finditer(text) if not match["negated"]]
    if not found or found[0].start() < last_retraction(text):
        return None
    first, emotion = found[0], _NOUN_OF.get(found[0]["word"].lower())
    before = text[: first.start()][-200:]
    announced = _EMOTION_CUE.search(before) and _ENDS_CLAUSE.match(text, first.end())
    other = next((match for match in found if _NOUN_OF.get(match["word"].lower()) != emotion), None)
    if other:
        explained = re.search(r"[a-z]{3}", text[first.end() : other.start()], _FLAGS)
        return emotion if announced and explained else None
    return emotion if announced or (_FELT.search(before) and not is_doubted(text, *first.span())) else None


def read_words(answer: str) -> list[str]:
    """The lower-case words of a text that neither declines nor asks back. A hyphenated word is one word."""
    text = long_answer(answer)
    return [] if text.count("?") > text.count(".") or _NO_LETTER.match(text) else _WORD.findall(text.lower())
