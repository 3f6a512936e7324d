"""What a generator's service says beside the answer: how it ended, and what it used."""

from collections.abc import Mapping
from typing import Any

from probemark.models.reply import Status, Usage
from probemark.models.web.service import ServiceError

_ENDINGS: dict[str, Status] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
# Anthropic counts the tokens of its prompt cache apart, and OpenAI among the prompt's.
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_ending(reason: object, *, only_thought: bool = False) -> Status:
    """Thinking can use up the token budget in a reply that still claims to be complete."""
    if reason in _BROKEN_OFF:
        raise ServiceError(f"the service broke off its answer ({reason})", "transient")
    return _ENDINGS.get(str(reason), "truncated" if only_thought else "complete")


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
