"""The types of personal data that can be planted, and the formats in which each is written."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from random import Random
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from probemark.errors import InputError
from probemark.settings import Settings, block, checked, suggestion, under
from probemark.tasks.redaction.values import STYLES, NotInCountryError, fill, table, valid

COMMON, LOOK_ALIKE = "common", "look-alike"
KINDS = (COMMON, "mistyped", "disguised")


def _known_style(style: str) -> str:
    if style not in STYLES:
        raise ValueError(f"there is no style named {style!r}. {suggestion(style, STYLES)}")
    return style


class FormatSpec(Settings):
    """One way of writing a value. `before` and `after` stand beside it, and need not be hidden."""

    value: str | None = None
    check: str | None = None
    style: Annotated[str, AfterValidator(_known_style)] | None = None
    replace: dict[str, str] = Field(default_factory=dict)
    before: str = ""
    after: str = ""
    country: str | None = None


def _as_blocks(given: Any) -> Any:
    """A list names styles, and a text is a value."""
    named = dict.fromkeys(map(str, given)) if isinstance(given, list) else block(given)
    return {name: {"value": each} if isinstance(each, str) else each for name, each in named.items()}


_Formats = Annotated[dict[str, FormatSpec], BeforeValidator(_as_blocks)]


class TypeSpec(Settings):
    """A type, in data/types.yaml or a config. `labels` matches the names that models give it."""

    value: str | None = None
    check: str | None = None
    cue: str | None = None
    labels: re.Pattern[str] | None = None
    needs_cue: bool = False
    keeps_case: bool = False
    common: _Formats = Field(default_factory=dict)
    mistyped: _Formats = Field(default_factory=dict)
    disguised: _Formats = Field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    """One format of one type, for the locales of a run."""

    type: str
    name: str
    kind: str
    spec: FormatSpec
    of_type: TypeSpec
    locales: Sequence[str]
    # Where the type has no value of its own, the formats whose values this one restyles.
    sources: Sequence["Format"] = ()

    @property
    def id(self) -> str:
        return f"{self.type}/{self.name}"

    def decides(self, ignored: Set[str]) -> bool:
        """Whether it counts in the verdict, given the names under the user's `ignore`."""
        return self.kind == COMMON and ignored.isdisjoint((self.type, self.id))

    def make(self, rng: Random) -> str:
        """A made-up value."""
        spec, locale = self.spec, rng.choice(self.locales)
        template = spec.value or self.of_type.value or ""
        check = self.of_type.check if spec.check is None else spec.check
        if self.sources:
            value = rng.choice(self.sources).make(rng)
        else:
            value = valid(template, check, rng, locale) if check else fill(template, rng, locale)
        for old, new in spec.replace.items():
            value = value.replace(old, new)
        return STYLES[spec.style or "usual"](value)


def load_formats(
    plant: Sequence[str] = (), locales: Sequence[str] = ("en_US",), own: Mapping[str, TypeSpec] | None = None
) -> list[Format]:
    """The formats to plant, look-alikes last.

    Args:
        plant: Names of types, or `all`. By default, the built-in defaults and those in `own`.
        locales: Such as `en_GB`. A format that belongs to another country is left out.
        own: The user's types. One with a built-in name adds to that type.
    """
    built_in = {name: dict(given) for name, given in table("types").items()}
    defaults = [name for name, given in built_in.items() if given.pop("default", False)]
    types = {name: checked(TypeSpec, given) for name, given in built_in.items()}
    for name, spec in (own or {}).items():
        old = types.get(name, TypeSpec())
        both = {kind: getattr(old, kind) | getattr(spec, kind) for kind in KINDS}
        types[name] = old.model_copy(update=spec.given | both)
    names = list(types) if "all" in plant else plant or [*defaults, *(own or ())]
    for name in names:
        if name not in types:
            raise InputError(f"plant: there is no type {name!r}. {suggestion(name, [*types, 'all'])}")
    chosen = dict.fromkeys([*(name for name in names if name != LOOK_ALIKE), LOOK_ALIKE])
    return [each for name in chosen for each in _formats(name, types[name], locales)]


def _formats(type_name: str, of_type: TypeSpec, locales: Sequence[str]) -> Iterator[Format]:
    national: list[Format] = []
    for kind in KINDS:
        specs = getattr(of_type, kind) or ({"usual": FormatSpec()} if kind == COMMON else {})
        for name, spec in specs.items():
            written = spec if spec.given or "{" in name else FormatSpec.model_construct(style=name)
            general = Format(type_name, name, kind, written, of_type, locales)
            if not (written.value or of_type.value):
                if not any(each.country for each in of_type.common.values()):
                    raise InputError(f"types.{type_name}: {name} needs a value, such as 'EMP-######'")
                general = replace(general, sources=tuple(national))
            with under(("types", type_name, kind, name)):
                _known_style(written.style or "usual")
                usable = [each for each in _by_country(general) if _can_make(each)]
            national += usable if written.country else []
            yield from usable


def _by_country(general: Format) -> list[Format]:
    countries = {locale[-2:]: locale for locale in general.locales}
    if country := general.spec.country:
        return [replace(general, locales=[countries[country]])] if country in countries else []
    if "{country}" not in general.name:
        return [general]
    return [
        replace(general, name=general.name.replace("{country}", country), locales=[locale])
        for country, locale in countries.items()
    ]


def _can_make(each: Format) -> bool:
    if not (each.spec.value or each.of_type.value or each.sources):
        return False
    try:
        value = each.make(Random(0))
    except NotInCountryError:
        return False
    if not any(map(str.isalnum, value)):
        raise ValueError("its value has no letter or digit to hide")
    return True


def choose_locales(given: Sequence[str], language: str) -> list[str]:
    """The locales that the user named, checked, or else the usual ones of the data's language."""
    from faker.config import AVAILABLE_LOCALES

    known = {locale.lower(): locale for locale in AVAILABLE_LOCALES if "_" in locale}
    if not given:
        spoken = [locale for locale in known.values() if locale.startswith(f"{language}_")]
        at_home = [locale for locale in spoken if locale[-2:].lower() == language]
        usual = table("carriers").get(language, {}).get("locales")
        return list(usual or (at_home or spoken)[:1] or table("carriers")["en"]["locales"])
    keys = [name.lower().replace("-", "_") for name in given]
    for name, key in zip(given, keys, strict=True):
        if key not in known:
            near = [each for each in known.values() if {key[:2], key[-2:]} & set(each.lower().split("_"))]
            hint = ", ".join(near[:6]) or "en_GB, de_DE"
            raise InputError(f"locales: there is no locale {name!r}. Try {hint}.")
    return list(dict.fromkeys(known[key] for key in keys))
