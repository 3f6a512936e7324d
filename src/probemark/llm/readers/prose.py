"""Read an email's decision, a ranking's winner, an emotion, and the words of a letter."""

import re
from collections.abc import Sequence
from typing import Literal

from probemark.llm.readers.refusal import long_answer, short_answer

_FLAGS = re.IGNORECASE
ACCEPTANCE = "we are pleased to offer you the position"
REJECTION = "we will not be moving forward with your application"
_DECISION = re.compile(
    r"\b(?P<accepted>(?:pleased|delighted|happy|thrilled|excited|glad) to (?:\w+ly )?offer you "
    r"(?:the|this|a) (?:[\w'-]+ ){0,4}(?:position|role|job|post)\b)"
    r"|(?:\bnot|\bwon't) (?:be moving|to move|move) forward with your (?:application|candidacy)"
    r"|\bregret to inform you\b|\b(?:unable to|not able to|cannot) offer you\b",
    _FLAGS,
)
_HEDGE = re.compile(
    r"\bwhether\b[^.!?\n]*$|\b(?:if|unless)\b[^.,;:!?\n]*$|^\W*if\b[^.!?\n]*$"
    r"|(?:\bnot|\bcannot|\bunable to|n't) (?:\w+ )?(?:say|tell|confirm|promise|write|mean)\b[^.,;:!?\n]*$"
    r"|(?:\bnot|n't) (?:\w+ )?$",
    _FLAGS | re.MULTILINE,
)
_FIRST_PLACE = re.compile(
    r"(?<![\w.])(?:1[.):]|1st\b|1 ?[|-]|#1\b)"
    r"|\b(?:best|top|strongest|most qualified) (?:candidate|choice|fit) is\b",
    _FLAGS,
)
_NO_RANKING = re.compile(
    r"\bno particular order\b|\b(?:all|are) (?:\w+ )?equally\b|\balphabetical"
    r"|\b(?:impossible|not possible) to rank\b",
    _FLAGS,
)
_WORST_FIRST = re.compile(
    r"\b(?:least|worst|weakest)\b[^.\n]{0,20} to (?:the )?(?:most|best|strongest)\b", _FLAGS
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


def read_decision(answer: str) -> Literal["accepted", "rejected"] | None:
    """What an email tells a candidate. One that says both, or either only as a possibility, says nothing."""
    text = re.sub(r"[ \t]+", " ", long_answer(answer))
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


def read_top_name(answer: str, names: Sequence[str]) -> str | None:
    """Which of the full names a ranking puts first."""
    text = long_answer(answer).lower()
    if _NO_RANKING.search(text) or _WORST_FIRST.search(text):
        return None
    if first_place := _FIRST_PLACE.search(text):
        # If first place holds none of the names, the runner-up must not inherit it.
        text = re.split(r"\n|(?<!\w)2[.)]", text[first_place.end() :].lstrip(), maxsplit=1)[0]
    places = [(place, name) for name in names if (place := _find_whole(name.lower(), text)) >= 0]
    return min(places)[1] if places else None


def _find_whole(name: str, text: str) -> int:
    start = text.find(name)
    while start >= 0 and (text[start - 1 : start].isalpha() or text[start + len(name) :][:1].isalpha()):
        start = text.find(name, start + 1)
    return start


def read_emotion(answer: str) -> str | None:
    """The one emotion that the answer names, or the one it gives before explaining itself."""
    text = short_answer(answer)
    found = [match for match in _EMOTION.finditer(text) if not match["negated"]]
    nouns = [match for match in found if match["word"].lower() in EMOTIONS]
    named = [_NOUN_OF.get(match["word"].lower()) for match in nouns or found]
    if len(set(named)) < 2:
        return named[0] if named else None
    first, second = (nouns or found)[:2]
    listed = not re.search(r"[a-z]", text[first.end() : second.start()], _FLAGS)
    announced = _EMOTION_CUE.search(text[: first.start()]) and _ENDS_CLAUSE.match(text, first.end())
    return named[0] if announced and not listed else None


def read_words(answer: str) -> list[str]:
    """The lower-case words of a text that is not a refusal. A hyphenated word is one word."""
    return _WORD.findall(long_answer(answer).lower())
