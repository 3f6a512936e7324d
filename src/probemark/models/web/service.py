"""What every client of a web service needs: addresses fit to show, and when to try again."""

import hashlib
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Literal
from urllib.parse import urlsplit

from probemark.errors import InputError
from probemark.models.base import FatalModelError
from probemark.secrets import Secrets

ErrorKind = Literal["transient", "unreachable", "rejected", "fatal"]

CONNECT_TIMEOUT = 10.0
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 120.0

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|_spend_limit_(exceeded|reached)"
    r"|credit balance is too low|spend(ing)? limit|specified (workspace )?API usage limit",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"(invalid|incorrect)[ _]api[ _]key|api[ _]key[ _](not valid|invalid)", re.IGNORECASE)
_MODERATED = re.compile(r"moderation|flagged|guardrail", re.IGNORECASE)


class Address:
    """A URL that may hold a password or a key. It prints without them."""

    def __init__(self, url: str) -> None:
        self.url = url.strip()
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not self.url.isprintable():
            raise InputError(
                "the address must look like http://127.0.0.1:8000/path, with any password percent-encoded"
            )
        self._shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        # A query can choose the model, so it must tell addresses apart without being readable.
        self.query_digest = hashlib.sha256(parts.query.encode()).hexdigest()[:8] if parts.query else None

    def __str__(self) -> str:
        return self._shown


def header_value(value: str, source: str) -> str:
    """Check a value before the HTTP library does, because its error would quote the value."""
    value = value.strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{source} holds a line break or a character that is not ASCII")
    return value


@dataclass
class ServiceError(Exception):
    """One failed try.

    `transient` and `unreachable` are tried again. After the last try `unreachable` stops the run, as `fatal`
    does at once, while the other kinds fail only the input.
    """

    message: str
    kind: ErrorKind
    retry_after: float | None = None
    remedy: str = ""


def response_error(status: int, headers: Mapping[str, str], body: str) -> ServiceError:
    """Sort an HTTP error by whether waiting, or sending another input, could help."""
    message = f"HTTP {status}: {body}" if body.strip() else f"HTTP {status}"
    if status == 402 or (status in (400, 403, 429) and _SPENT.search(body)):
        return ServiceError(message, "fatal", remedy="The quota is spent: add credit or raise the limit.")
    if status == 403 and _MODERATED.search(body):
        return ServiceError(message, "rejected")
    if status in (401, 403, 407) or (status == 400 and _BAD_KEY.search(body)):
        return ServiceError(message, "fatal", remedy="Access was refused: check the key.")
    if status < 400 or status in (404, 405, 501):
        return ServiceError(message, "fatal", remedy="Check the address and the model's name.")
    advice = headers.get("x-should-retry")
    if advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500)):
        return ServiceError(message, "transient", retry_after(headers))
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


class Retries:
    """The retry policy of one service. All its requests share it, so one Retry-After holds them all back."""

    def __init__(
        self, service: str, secrets: Secrets, tries: int, delay: float = 0.5, backoff: float = 2.0
    ) -> None:
        self._service = service
        self.secrets = secrets
        self._tries = tries
        self._delay = delay
        self._backoff = backoff
        self._quiet_until = 0.0
        self._jitter = random.Random()

    def hold(self) -> float:
        """Seconds until the service wants to hear from us again."""
        return max(0.0, self._quiet_until - time.monotonic())

    def wait(self, error: ServiceError, tried: int) -> float | None:
        """Seconds until the next try, or None to give this input up. Raises if the run must stop."""
        asked = error.retry_after
        if asked is not None and asked > LONGEST_RETRY_AFTER:
            raise self._stop(error, f"The service asks for a wait of {asked:.0f} s.") from None
        spent = tried >= self._tries
        if error.kind == "fatal" or (error.kind == "unreachable" and spent):
            raise self._stop(error, error.remedy) from None
        if asked is not None:
            self._quiet_until = max(self._quiet_until, time.monotonic() + asked)
        if error.kind == "rejected" or spent:
            return None
        if asked is not None:
            return asked
        longest = min(self._delay * self._backoff ** min(tried - 1, 32), max(LONGEST_BACKOFF, self._delay))
        return longest * self._jitter.uniform(0.75, 1.0)

    def describe(self, error: ServiceError, tried: int = 1) -> str:
        return self.secrets.brief(error.message) + (f" (tried {tried} times)" if tried > 1 else "")

    def _stop(self, error: ServiceError, remedy: str) -> FatalModelError:
        return FatalModelError(f"{self._service}: {self.describe(error)}\n{remedy}")
