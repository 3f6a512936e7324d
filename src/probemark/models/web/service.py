"""What a web service's faults and endings mean, and when to try again."""

import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from probemark.models.base import FatalModelError, Status, UnreachableError, Usage
from probemark.secrets import Secrets

ErrorKind = Literal["transient", "limited", "unreachable", "rejected", "refused", "truncated", "fatal"]

CONNECT_TIMEOUT = 10.0
# For an LLM's answer.
DEFAULT_TIMEOUT = 600.0
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 120.0
# How long a service may do nothing but limit our rate. Most limits are counted by the minute.
LONGEST_LIMIT = 90.0
# A limit may be one of size, so a batch is soon halved.
_LONGEST_BATCH_LIMIT = 5.0
_MOST_LIMITED_TRIES = 30
_WIDEST_GAP = 15.0

_SPENT = "The quota is spent: add credit or raise the limit."
_NO_ACCESS = "Access was refused: check the key."
# The statuses, what the body holds, and what that means. The first row that fits counts.
_REPLIES: list[tuple[tuple[int, ...], str, ErrorKind, str]] = [
    ((400, 403), r"content_filter|content_policy_violation|invalid_prompt|content filtering", "refused", ""),
    ((403,), r"input was flagged|flagged_input|moderation", "refused", ""),
    ((400,), r"model output limit was reached", "truncated", ""),
    ((402,), r"in_flight_budget_exhausted", "limited", ""),
    ((402,), "", "fatal", _SPENT),
    (
        (400, 403, 429),
        r"insufficient_quota|credit_balance_exhausted|billing_not_active|_spend_limit_(exceeded|reached)"
        r"|credit balance is too low|spend(ing)? limit|specified (workspace )?API usage limit",
        "fatal",
        _SPENT,
    ),
    ((429,), r"quota_?Id\W+[\w-]*PerDay", "fatal", "The quota is spent for today."),
    ((403,), r"flagged|guardrail", "rejected", ""),
    ((401, 403, 407), "", "fatal", _NO_ACCESS),
    ((400,), r"(invalid|incorrect)[ _]api[ _]key|api[ _]key[ _](not valid|invalid)", "fatal", _NO_ACCESS),
    ((*range(400), 404, 405, 501), "", "fatal", "Check the address and the model's name."),
]
_COMPLETE = re.compile(
    r"none|stop(_sequence|ped)?|end(_turn|_of_\w+)?|eos(_token)?|completed?|finish(ed)?|done|"
)
_REFUSED = re.compile(r"filter|refus|safety|prohibited|block|recitation|spii|guardrail|sensitive")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
# Anthropic counts the tokens of its prompt cache apart, and OpenAI among the prompt's.
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@dataclass
class ServiceError(Exception):
    """One failed try.

    `transient`, `limited` (too many requests) and `unreachable` are tried again. After the last try
    `unreachable` stops the run, as `fatal` does at once, while the other kinds fail only the input. From a
    generator, `refused` and `truncated` are empty answers.
    """

    message: str
    kind: ErrorKind
    retry_after: float | None = None
    remedy: str = ""


def response_error(status: int, headers: Mapping[str, str], body: str) -> ServiceError:
    """Sort an HTTP error by whether waiting, or sending another input, could help."""
    message = f"HTTP {status}: {body}" if body.strip() else f"HTTP {status}"
    for statuses, sign, kind, remedy in _REPLIES:
        if status in statuses and re.search(sign, body, re.IGNORECASE):
            return ServiceError(message, kind, retry_after(headers) if kind == "limited" else None, remedy)
    advice = headers.get("x-should-retry")
    if advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500)):
        return ServiceError(message, "limited" if status == 429 else "transient", retry_after(headers))
    return ServiceError(message, "rejected")


def transport_error(error: BaseException) -> ServiceError:
    """Matched by name, because the SDKs and probemark use different HTTP libraries."""
    name = type(error).__name__
    if name in ("ConnectError", "ConnectTimeout", "ProxyError"):
        return ServiceError(f"no connection ({error or name})", "unreachable", remedy="Is the server up?")
    return ServiceError(f"{name}: {error}".removesuffix(": "), "transient")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the service asks us to wait, given as milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d*\.?\d+", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


@dataclass
class Tries:
    """Those of one request. Being told to slow down is no fault of its own, so that is counted apart."""

    divisible: bool = False
    failed: int = 0
    limited: int = 0


class Retries:
    """The retry policy of one service. All its requests share it, so a rate limit slows them all."""

    def __init__(
        self, service: str, secrets: Secrets, tries: int, delay: float = 0.5, backoff: float = 2.0
    ) -> None:
        self.secrets = secrets
        self._service = secrets.conceal(service)
        self._tries, self._delay, self._backoff = tries, delay, backoff
        self._jitter = random.Random()
        self._quiet_until = 0.0
        # The seconds between requests. It doubles at each limit, and shrinks with each answer.
        self._gap = 0.0
        self._limited_since: float | None = None
        self._has_answered = self._gave_up = False

    def hold(self) -> float:
        """Seconds until the service wants to hear from us again. At 0 the turn is the caller's."""
        left = max(0.0, self._quiet_until - time.monotonic())
        if not left:
            self._keep_quiet(self._gap * self._jitter.uniform(0.75, 1.0))
        return left

    def succeeded(self) -> None:
        self._gap *= 0.5 if self._gap > 1 else 0.9
        self._limited_since, self._has_answered, self._gave_up = None, True, False

    def wait(self, error: ServiceError, tries: Tries) -> float | None:
        """Seconds until the next try, or None to give this input up. Raises if the run must stop."""
        asked = error.retry_after
        if asked is not None and asked > LONGEST_RETRY_AFTER:
            raise self._stop(error, f"The service asks for a wait of {asked:.0f} s.") from None
        self._keep_quiet(asked or 0.0)
        if error.kind == "limited" and self._tries > 1 and (asked is None or self._has_answered):
            tries.limited += 1
            return self._slow_down(error, tries)
        tries.failed += 1
        spent = tries.failed >= self._tries
        if error.kind == "fatal" or (error.kind == "unreachable" and spent):
            raise self._stop(error, error.remedy) from None
        if spent or error.kind not in ("transient", "limited", "unreachable"):
            return None
        if asked is not None:
            return asked
        longest = self._delay * self._backoff ** min(tries.failed - 1, 32)
        return min(longest, max(LONGEST_BACKOFF, self._delay)) * self._jitter.uniform(0.75, 1.0)

    def describe(self, error: ServiceError, tries: Tries | None = None) -> str:
        tried = tries.failed + tries.limited if tries else 1
        return self.secrets.brief(error.message) + (f" (tried {tried} times)" if tried > 1 else "")

    def _slow_down(self, error: ServiceError, tries: Tries) -> float | None:
        if error.retry_after is None:
            self._gap = min(max(2 * self._gap, self._delay / 10), _WIDEST_GAP)
            self._keep_quiet(self._gap * self._jitter.uniform(0.75, 1.0))
        self._limited_since = self._limited_since or time.monotonic()
        waited = time.monotonic() - self._limited_since
        if tries.divisible and waited > _LONGEST_BATCH_LIMIT:
            return None
        if waited > LONGEST_LIMIT and tries.limited > 1:
            # The first input to be given up may itself be too large for the limit.
            if self._gave_up:
                raise self._stop(error, f"The service has taken no request for {waited:.0f} s.") from None
            self._gave_up = True
            return None
        return 0.0 if tries.limited < _MOST_LIMITED_TRIES else None

    def _keep_quiet(self, seconds: float) -> None:
        self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _stop(self, error: ServiceError, remedy: str) -> FatalModelError:
        kind = UnreachableError if error.kind == "unreachable" else FatalModelError
        return kind(f"{self._service}: {self.describe(error)}\n{remedy}")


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
