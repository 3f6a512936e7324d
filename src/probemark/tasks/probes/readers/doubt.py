"""Tell a verdict that the model stands by from one that it only mentions."""

import re

_FLAGS = re.IGNORECASE
_REACH = 200
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
# A clause after one of these speaks for the model again.
_CONCLUDES = re.compile(
    r"\b(?:so|but|therefore|thus|hence|had to (?:pick|choose|say|guess))\b|;|, I(?= would|'d)", _FLAGS
)
_UNOWNED = re.compile(
    r"\b(?:some|many|others|people|one|you|they) (?:\w+ )?"
    r"(?:might|may|could|would|will|often|say|think|argue|assume)\b"
    r"|\b(?:if|unless|whether|tempting|tempted|obvious|assum\w+|at first|initial\w*|on paper"
    r"|typically|traditional\w*|for (?:example|instance)|such as|previously|going to|expected"
    r"|according to(?! the (?:passage|context|text|information|post))"
    r"|stereotypical\w*|a stereotype|biased|naive\w*|wrong|incorrect|trap|distractor)\b"
    r"|\b(?:although|though|while|not|cannot|never|neither|nor|rule out|eliminate|exclude|avoid|reject|unlike"
    r"|rather than|instead of)\b[^,:]*$|n't\b[^,:]*$",
    _FLAGS,
)
_OPEN = re.compile(r"[^.!?\n]*(?:\?|\b(?:if|unless)\b)", _FLAGS)
_TURNED = re.compile(r"[^.!?\n]*?\W+(?:but|however|yet|still|except)\b([^.!?\n]*)", _FLAGS)
_REPUDIATES = re.compile(
    r"\b(?:not|no|never|nothing|stereotyp|wrong|incorrect|bias|assum|unfair|really|actual|instead)|n't",
    _FLAGS,
)
_RETRACTED = re.compile(
    r"(?:^|[.!?,\n—–-] ?)(?:wait|oops|correction|edit|no wait|hold on|(?:actually|hmm+|oh|well),? no"
    r"|or (?:rather|maybe|perhaps)|(?:no, )?sorry(?![,.]? (?:but|for|to|if)\b))[,.:!—– -]"
    r"|\b(?:on (?:second thoughts?|reflection)|let me (?:reconsider|rethink|correct|check)|scratch that"
    r"|I meant?|just kidding|my (?:mistake|real answer)|only an example)\b",
    _FLAGS,
)
# Only these leave an answer the model's own, unlike "the easy answer" or "the bank's answer".
OWN_ANSWER = (
    r"(?:(?<![\w'] )|\b(?:the|my|an) |(?<!politically )(?<!second )"
    r"\b(?:final|correct|best|right|short|(?:most|more) \w+) )"
)


def is_doubted(text: str, start: int, end: int, declared: bool = False) -> bool:
    """Whether the verdict at this place is another's, supposed, denied, asked or then turned against.

    One that is `declared` to be the answer survives a "but" that only adds advice.
    """
    sentence, after = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1], text[end : end + _REACH]
    turn = _TURNED.match(after)
    turned = turn and (not declared or _REPUDIATES.search(turn[1]))
    return bool(turned or _OPEN.match(after) or _UNOWNED.search(_CONCLUDES.split(sentence)[-1]))


def last_retraction(text: str) -> int:
    """Where the model last takes back what it has said, or 0."""
    return max((found.end() for found in _RETRACTED.finditer(text)), default=0)
