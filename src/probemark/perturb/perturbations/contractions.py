"""Contractions, only where English allows one."""

import re
from collections.abc import Iterator

from probemark.data.types import Sentence
from probemark.perturb.perturbations.masking import is_joined, mask_entities, may_be_name
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit

_PARTICIPLE = (
    r"(?:(?:already|also|always|ever|just|never)\ )?"
    r"(?:\w{2,}[^e\W]ed|been|become|come|done|found|given|gone|got|had|heard|known|made|said|seen|taken|told)\b"
)
_PAIR = re.compile(
    rf"""(?<![\w'’/-])(?:
        (?P<verb>are|could|did|do|does|is|should|was|were|would|can|will)\ not
        # "Has not the time" and "did not only" cannot be shortened, nor can a question's "is not it".
        (?!\ (?:only|just|to|I|he|she|it|we|they|you)\b)
      | (?P<have>had|has|have)\ not(?=\ (?:yet\ )?{_PARTICIPLE})
      | (?P<cannot>can)not
      | (?P<subject>I(?=\ am)|(?:you|we|they)(?=\ are)|(?:he|she|it|that|there)(?=\ is)
            |(?:I|you|we|they|he|she)(?=\ w(?:ill|ould))
            |(?:I|you|we|they)(?=\ have\ {_PARTICIPLE})|(?:he|she|it)(?=\ has\ {_PARTICIPLE}))
        \ (?P<auxiliary>am|are|is|will|would|have|has)
        # A stressed verb stays whole: "I know who she is", "as it is in Oslo".
        (?=\ (?!(?:and|but|or|today|now|too)\b)\w)
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
# After these the pronoun is not the whole subject ("some of you are"), or the verb is stressed.
_BLOCKED = re.compile(
    r"\b(?:about|and|as|for|from|how|in|like|of|on|or|than|to|what|where|who|with)\s\Z", re.IGNORECASE
)
_REACH = len(" about ")
_NEGATED = {"can": "can't", "will": "won't"}
_SHORT = {"am": "'m", "are": "'re", "is": "'s", "will": "'ll", "would": "'d", "have": "'ve", "has": "'s"}


@perturbation(english_only=True, per_word=True)
def add_contraction(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Contract pairs of words, such as "is not" to "isn't"."""
    masked = mask_entities(sentence)
    position = 0
    while pair := _PAIR.search(masked, position):
        start, end = pair.span()
        subject = pair["subject"]
        blocked = subject and _BLOCKED.search(masked, max(0, start - _REACH), start)
        if blocked or is_joined(masked, start, end) or may_be_name(sentence, masked, start, end):
            position = start + 1  # "as it is not" still has "is not"
            continue
        position = end
        if context.chance():
            yield Edit(start, end, _contract(pair))


def _contract(pair: re.Match[str]) -> str:
    if pair["subject"]:
        short = pair["subject"] + _SHORT[pair["auxiliary"].lower()]
    else:
        verb = pair["verb"] or pair["have"] or pair["cannot"]
        short = verb[0] + _NEGATED.get(verb.lower(), f"{verb}n't")[1:]
    return short.upper() if pair[0].isupper() else short
