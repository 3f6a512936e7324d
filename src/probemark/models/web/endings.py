"""What a generator's service says beside the answer: how it ended, and what it used."""

import re
from collections.abc import Mapping
from typing import Any

from probemark.models.reply import Status, Usage
from probemark.models.web.service import ServiceError

_COMPLETE = re.compile(
    r"none|stop(_sequence|ped)?|end(_turn|_of_\w+)?|eos(_token)?|completed?|finish(ed)?|done|"
)
_REFUSED = re.compile(r"filter|refus|safety|prohibited|block|recitation|spii|guardrail|sensitive")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
# Anthropic counts the tokens of its prompt cache apart, and OpenAI among the prompt's.
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_ending(reason: object, *, only_thought: bool = False) -> Status:
    """Thinking can use up the token budget in a reply that still claims to be complete.

    An ending that is not known is never taken for a complete answer.
    """
    if reason in _BROKEN_OFF:
        raise ServiceError(f"the service broke off its answer ({reason})", "transient")
    if _REFUSED.search(ending := str(reason).lower()):
        return "refused"
    return "complete" if _COMPLETE.fullmatch(ending) and not only_thought else "truncated"


def read_usage(reply: Mapping[str, Any], seed: int | None = None) -> Usage:
    """Under OpenAI's names or Anthropic's."""
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    counts = {name: count for name, count in usage.items() if type(count) is int and count > 0}
    fingerprint = reply.get("system_fingerprint")
    return Usage(
        counts.get("prompt_tokens") or sum(counts.get(name, 0) for name in _INPUTS),
        counts.get("completion_tokens") or counts.get("output_tokens", 0),
        (fingerprint,) if fingerprint and isinstance(fingerprint, str) else (),
        () if seed is None else (seed,),
    )
