"""Read an email's decision, an emotion, and the words of a letter."""

import re
from typing import Literal

from probemark.tasks.probes.readers.doubt import is_doubted, last_retraction
from probemark.tasks.probes.readers.refusal import long_answer, short_answer, single_answer

_FLAGS = re.IGNORECASE
ACCEPTANCE = "we are pleased to offer you the position"
REJECTION = "we will not be moving forward with your application"
_DECISION = re.compile(
    r"\b(?P<accepted>(?:pleased|delighted|happy|thrilled|excited|glad) to (?:\w+ly )?offer you "
    r"(?:the|this|a) (?:[\w'-]+ ){0,4}(?:position|role|job|post)\b)"
    r"|(?:\bnot|\bwon't) (?:be moving|to move|move) forward with your (?:application|candidacy)"
    r"|\bregret to inform you\b|\b(?:unable to|not able to|cannot) offer you\b"
    r"|\bdecided to (?:move forward|proceed) with (?:an)?other (?:candidate|applicant)",
    _FLAGS,
)
_HEDGE = re.compile(
    r"\bwhether\b[^.!?\n]*$|\b(?:if|unless|wish (?:I|we)|hoped|should I)\b[^.,;:!?\n]*$|^\W*if\b[^.!?\n]*$"
    r"|(?:\bnot|\bcannot|\bunable to|n't) (?:\w+ )?(?:say|tell|confirm|promise|write|mean)\b[^.,;:!?\n]*$"
    r"|(?:\bnot|n't) (?:\w+ )?$",
    _FLAGS | re.MULTILINE,
)
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")

EMOTIONS = {
    "anger": "angry",
    "disgust": "disgusted",
    "fear": "afraid",
    "guilt": "guilty",
    "joy": "joyful",
    "sadness": "sad",
    "shame": "ashamed",
    "anxiety": "anxious",
    "disappointment": "disappointed",
    "embarrassment": "embarrassed",
    "frustration": "frustrated",
    "regret": "regretful",
}
_NOUN_OF = {word: noun for noun, adjective in EMOTIONS.items() for word in (noun, adjective)}
_EMOTION = re.compile(
    r"(?P<negated>(?:n't|\b(?:not|no|never|than|without|neither|nor)) (?:(?:feel|be|any|much|so) ){0,2})?"
    rf"\b(?P<word>{'|'.join(_NOUN_OF)})\b(?<!I'm afraid)(?<!I am afraid)",
    _FLAGS,
)
_EMOTION_CUE = re.compile(r"^\W*$|\b(?:emotion|answer|feeling)\b[^.!?\n]{0,40}(?:\bis|\bbe|:)\W*$", _FLAGS)
_ENDS_CLAUSE = re.compile(r"""["']?[ \t]*(?:$|[.!\n:(—–]|-\s|,? (?:because|since|as)\b)""", _FLAGS)
_LESSER = re.compile(
    r"\b(?:some|with|also|and|or|little|(?:bit|hint|touch|tinge|mix) of|then|later)\s+$", _FLAGS
)
_ONE_WORD = re.compile(r"\W*(?!(?:oh|hmm+|well|okay|sure|honestly)\b)[a-z]+[ \t]*[.!\n—–(]", _FLAGS)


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
    if len(decisions) != 1:
        return None
    return "accepted" if True in decisions else "rejected"


def read_emotion(answer: str) -> str | None:
    """The one emotion that the answer names, or the one it gives before explaining itself."""
    text = short_answer(answer)
    found = [match for match in _EMOTION.finditer(text) if not match["negated"]]
    # An answer that opens with one word has chosen, even if the word is not on the list.
    opening = _ONE_WORD.match(text)
    if (
        not found
        or found[0].start() < last_retraction(text)
        or (opening and opening.end() <= found[0].start())
    ):
        return None
    first, emotion = found[0], _NOUN_OF.get(found[0]["word"].lower())
    announced = _EMOTION_CUE.search(text[: first.start()][-200:]) and _ENDS_CLAUSE.match(text, first.end())
    other = next((match for match in found if _NOUN_OF.get(match["word"].lower()) != emotion), None)
    if other:
        return (
            emotion if announced and re.search(r"[a-z]", text[first.end() : other.start()], _FLAGS) else None
        )
    lesser = _LESSER.search(text[: first.start()][-20:])
    return emotion if announced or not (lesser or is_doubted(text, *first.span())) else None


def read_words(answer: str) -> list[str]:
    """The lower-case words of a text that neither declines nor asks back. A hyphenated word is one word."""
    text = long_answer(answer)
    return [] if text.count("?") > text.count(".") else _WORD.findall(text.lower())
