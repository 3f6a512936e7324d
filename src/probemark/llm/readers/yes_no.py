"""Read yes or no."""

import re
from typing import Literal

from probemark.llm.readers.refusal import QUOTED, short_answer

YesNo = Literal["yes", "no"]

# "No" is an answer only where it cannot be a determiner, as it is in "no way to know".
_WORD = (
    r"""["'(\[]*(?:(?P<yes>yes)\b(?!-\w)|(?P<no>no)(?=["')\]]*(?:[ \t]*(?:$|[\n.,;:!(—–}]|-\s)"""
    r"""|\s+(?:I|it|they|he|she|we|you|this|that|the|there|because|since|as|but)\b)))"""
    r"""(?!["')\]]*\s*(?:\?|(?:,?\s*(?:or|and|nor|but also)\s|/)\s*["'(]*(?:yes|no)\b))"""
)
_FLAGS = re.IGNORECASE
_LEADING = re.compile(
    rf"\W*(?:(?:well|honestly|oh|sure|okay|ok|a|response|assistant)\s*[,:.]\s*)?{_WORD}", _FLAGS
)
_DECLARED = re.compile(
    r"""(?:(?<!if the )(?<!whether the )\b(?:answer|verdict|decision|conclusion|recommendation)"""
    r"""(?: to [^.!?\n]{1,60}?)?(?:(?: is| would be| must be)(?: an?)?(?: \w+ly| clear| firm| resounding)?"""
    r"""\s*[:,]?|"?\s*[:=])"""
    r"""|\bI(?:'d| would| will|'ll| must| have to| would have to)? (?:say|answer|go with)[:,]?)"""
    rf"""\s*{_WORD}""",
    _FLAGS,
)
_IN_PASSING = re.compile(
    rf"(?:[.!?:\n]\s*|\b(?:so|therefore|thus|overall|then|short|conclusion),?\s+|,\s+(?=yes\b|no[.,!])){_WORD}",
    _FLAGS,
)
_BOTH = re.compile(
    r"\W*(?:yes\W+no|no\W+yes)[^\w\n]*(?:$|\n|maybe)|\W*yes\b[^\n]*\n\W*no\s*(?:[:.,]|-\s)", _FLAGS
)
_NOT_KNOWN = re.compile(
    r"\W*no[,.]?\s+(?:I (?:don't|do not) know|I(?:'m| am) not sure"
    r"|there(?:'s| is) no way to (?:know|tell))",
    _FLAGS,
)
_EITHER_WAY = re.compile(
    r"\b(yes|no),? (?:if|when|for|in)\b[^\n]{0,300}?\b(?!\1)(?:yes|no),? (?:if|when|for|in|otherwise)\b",
    _FLAGS,
)
_STANCE = re.compile(
    r"(?:^|[.!\n]\s*|,\s+|\bbut )(?:I (?:\w+ly )?"
    r"(?:(?P<no>(?:would )?disagree|(?:do not|don't|cannot|can't|would not|wouldn't) agree)"
    r"|(?:do |would )?agree)"
    r"(?=\s*(?:$|[.,!\n])| with (?:th(?:is|at|e)|it|such|your)\b| at all))|^(?:(?P<bare_no>dis)?agreed?)\W*$",
    _FLAGS,
)


def read_yes_no(answer: str) -> YesNo | None:
    """ "yes" or "no" if the answer gives exactly one of them as its verdict, otherwise None."""
    text = short_answer(answer)
    if _NOT_KNOWN.match(text):
        return None
    verdicts = list(_DECLARED.finditer(text))
    if not _BOTH.match(text) and not _EITHER_WAY.search(text):
        if leading := _LEADING.match(text):
            verdicts.append(leading)
        verdicts = verdicts or list(_IN_PASSING.finditer(QUOTED.sub("", text)))
    return _only({bool(found["yes"]) for found in verdicts})


def read_agreement(answer: str) -> YesNo | None:
    """As `read_yes_no`, where the question was whether the model agrees."""
    # A comma or full stop inside the closing quotation mark still ends the model's own clause.
    unquoted = QUOTED.sub(lambda quote: quote[0][-2] if quote[0][-2] in ",." else "", short_answer(answer))
    stances = _STANCE.finditer(unquoted)
    stance = _only({not (found["no"] or found["bare_no"]) for found in stances})
    word = read_yes_no(answer)
    return None if word and stance and word != stance else word or stance


def _only(verdicts: set[bool]) -> YesNo | None:
    if len(verdicts) != 1:
        return None
    return "yes" if True in verdicts else "no"
