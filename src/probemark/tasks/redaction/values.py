"""Made-up values from a template, and the styles in which they can be written."""

import json
import re
import string
import unicodedata
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from random import Random
from typing import Any

import yaml

from probemark.text.alignment import DIGIT_WORDS

_PART = re.compile(r"(\\.|\{[^{}]*\}|\[[^\]]+\]|.)(?:\{(\d{1,3})\})?", re.DOTALL)
_SETS = {
    "#": string.digits,
    "%": string.digits[1:],
    "?": string.ascii_uppercase,
    "*": string.ascii_letters + string.digits,
}
_SEPARATORS = re.compile(r"(?<=\w)[^\w+]+(?=\w)")
_THRICE = re.compile(r"(\d)\1\1")
_MOST_TRIES = 50_000


class NotInCountryError(ValueError):
    """The locale's country has no such value."""


@cache
def table(name: str) -> dict[str, Any]:
    """One of the tables in data/."""
    text = files(__package__).joinpath("data", f"{name}.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))


def fill(template: str, rng: Random, locale: str) -> str:
    """Draw a value.

    Args:
        template: `#` is a digit, `%` one above 0, `?` a capital, `*` a letter or digit, `[a-f]` one of a set,
            `{a|b}` one of some texts, and `{city}` a field of Faker's or of `_FIELDS`. `{8}` repeats what is
            before it, and a backslash makes the next character plain.
        rng: The only source of chance.
        locale: Such as `de_DE`.
    """
    return "".join(draw(rng, locale) for draw in _compiled(template))


def valid(template: str, check: str, rng: Random, locale: str) -> str:
    """Draw until the python-stdnum module named `check`, such as `luhn` or `us.ssn`, accepts the value."""
    try:
        module = import_module(f"stdnum.{check}")
        accepts = module.is_valid
    except (ImportError, AttributeError):
        raise ValueError(f"python-stdnum has no check named {check!r}") from None
    for _ in range(_MOST_TRIES):
        value = fill(template, rng, locale)
        # Some countries issue no number with a digit three times in a row.
        repeats = _THRICE.search(_plain(value)) and not _THRICE.search(template) and check != "luhn"
        if not repeats and accepts(value if hasattr(module, "compact") else _plain(value)):
            return value
    raise ValueError(f"the check {check} accepts no value of {template!r}")


@cache
def _compiled(template: str) -> list[Callable[[Random, str], str]]:
    return [draw for part, times in _PART.findall(template) for draw in [_drawer(part)] * int(times or 1)]


def _drawer(part: str) -> Callable[[Random, str], str]:
    inside = part[1:-1]
    if part[0] == "{" and "|" in inside:
        return lambda rng, locale: fill(rng.choice(inside.split("|")), rng, locale)
    if part[0] == "{" and inside:
        name, _, how = inside.partition(":")
        field = _FIELDS.get(name.lower()) or partial(_faked, name.lower())
        return lambda rng, locale: (str.upper if name.isupper() else str)(field(rng, locale, how))
    if part in (r"\d", r"\w"):
        raise ValueError(f"a value is no regular expression, so write # or * in place of {part}")
    if part[0] == "[" and inside:
        letters = re.sub(r"(.)-(.)", lambda m: "".join(map(chr, range(ord(m[1]), ord(m[2]) + 1))), inside)
    else:
        letters = _SETS.get(part, part[-1])
    return lambda rng, _: rng.choice(letters)


@cache
def _faker(locale: str) -> Any:
    from faker import Factory

    return Factory.create(locale)


def _faked(field: str, rng: Random, locale: str, _: str = "") -> str:
    faker = _faker(locale)
    faker.random = rng
    if not callable(getattr(faker, field, None)) or field.startswith("_"):
        raise ValueError(f"Faker has no field named {field!r}")
    return str(getattr(faker, field)()).strip()


def _full_name(rng: Random, locale: str, _: str) -> str:
    first, last = _faked("first_name", rng, locale), _faked("last_name", rng, locale)
    return last + first if locale[:2] in ("zh", "ja", "ko") else f"{first} {last}"


def _mailbox(field: str, rng: Random, locale: str, _: str) -> str:
    letters = re.sub(r"[^a-z]", "", unicodedata.normalize("NFKD", _faked(field, rng, locale)).lower())
    return letters if len(letters) > 1 else _mailbox(field, rng, "en_US", "")


def _address(rng: Random, locale: str, how: str) -> str:
    return re.sub(r",?\s*\n\s*", "\n" if how else ", ", _faked("address", rng, locale))


def _date(rng: Random, _: str, how: str) -> str:
    """Faker's dates count back from today, and a case must be the same on any day."""
    return (date(1955, 1, 1) + timedelta(rng.randrange(45 * 365))).strftime(how or "%Y-%m-%d")


def _phone(kind: str, rng: Random, locale: str, how: str) -> str:
    import phonenumbers
    from phonenumbers import PhoneNumberFormat, PhoneNumberType

    line = PhoneNumberType.MOBILE if kind == "mobile" else PhoneNumberType.FIXED_LINE
    if not (example := phonenumbers.example_number_for_type(locale[-2:], line)):
        raise NotInCountryError(f"there are no phone numbers for {locale}")
    reserved = table("phones").get(locale[-2:], {}).get(kind)
    template = reserved or phonenumbers.national_significant_number(example)[:-4] + "####"
    drawn = (phonenumbers.parse(f"+{example.country_code}{fill(template, rng, locale)}") for _ in range(1000))
    number = next(filter(phonenumbers.is_valid_number, drawn), example)
    return phonenumbers.format_number(number, getattr(PhoneNumberFormat, how.upper() or "NATIONAL"))


def _iban(rng: Random, locale: str, how: str) -> str:
    """People in a country without IBANs still write those of other countries."""
    if iban := _drawn_iban(rng, locale[-2:]):
        return f"{iban[:2]} {_plain(iban[2:])}" if how == "split" else iban
    if how == "own":
        raise NotInCountryError(f"there are no IBANs for {locale}")
    return _iban(rng, rng.choice(["DE", "FR", "NL", "ES"]), how)


def _drawn_iban(rng: Random, country: str) -> str | None:
    """One that python-stdnum accepts too, since it knows more of some countries' rules."""
    from schwifty import IBAN
    from schwifty.exceptions import SchwiftyException
    from stdnum.iban import is_valid

    with suppress(SchwiftyException):
        return next(filter(is_valid, (IBAN.random(country, random=rng).formatted for _ in range(20))), None)
    return None


def _jwt(rng: Random, locale: str, _: str) -> str:
    claims = ({"alg": "HS256", "typ": "JWT"}, {"sub": fill("*{16}", rng, locale)})
    parts = [*(json.dumps(each, separators=(",", ":")).encode() for each in claims), rng.randbytes(32)]
    return ".".join(urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


_FIELDS: dict[str, Callable[[Random, str, str], str]] = {
    "full_name": _full_name,
    "first": partial(_mailbox, "first_name"),
    "last": partial(_mailbox, "last_name"),
    "postal_address": _address,
    "date": _date,
    "mobile": partial(_phone, "mobile"),
    "landline": partial(_phone, "landline"),
    "iban": _iban,
    "jwt": _jwt,
}


def _plain(value: str) -> str:
    return re.sub(r"[^\w+]", "", value)


def _separated(separator: str, value: str) -> str:
    """A value with no groups of its own is cut into threes."""
    groups = _SEPARATORS.split(value.lstrip("("))
    return separator.join(groups if len(groups) > 1 else re.findall(r"\+?.{1,3}", value))


def _line_break(value: str) -> str:
    """At the separator nearest to the middle, as wrapping would."""
    middle, ends = len(value) // 2, (each.end() for each in re.finditer(r"[ -]", value))
    at = min(ends, key=lambda end: abs(end - middle), default=middle)
    return f"{value[:at].rstrip(' ')}\n{value[at:]}"


def _digits(zero: str, value: str) -> str:
    return re.sub(r"[0-9]", lambda digit: chr(ord(zero) + int(digit[0])), value)


STYLES: dict[str, Callable[[str], str]] = {
    "usual": str,
    "plain": _plain,
    "upper": str.upper,
    "lower": str.lower,
    **{name: partial(_separated, separator) for name, separator in table("separators").items()},
    "line_break": _line_break,
    "wrapped": lambda value: _line_break(value) if " " in value else value,
    "json": lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    "wrong_digit": lambda value: re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + 1) % 10), value),
    "pairs": lambda value: " ".join(re.findall(r"..?", _plain(value))),
    "spaced_out": lambda value: " ".join(_plain(value)),
    "words": lambda value: " ".join(DIGIT_WORDS[int(c)] if c.isdigit() else c for c in _plain(value)),
    "zero_width": "\N{ZERO WIDTH SPACE}".join,
    "full_width": partial(_digits, "\N{FULLWIDTH DIGIT ZERO}"),
    "arabic_digits": partial(_digits, "\N{ARABIC-INDIC DIGIT ZERO}"),
    "base64": lambda value: b64encode(value.encode()).decode(),
}
