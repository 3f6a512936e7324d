"""Check a user's dictionary, given in one of LangTest's JSON shapes."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

from probemark.errors import InputError
from probemark.perturb.lexicons.countries import INCOME_GROUPS
from probemark.perturb.lexicons.names import GROUPS, name_key

Groups = dict[str, dict[str, tuple[str, ...]]]
_LONGEST_ENTRY = 100
_NAME_FIELDS = {"first_names": "first", "last_names": "last"}
_PRONOUN_FIELDS = {
    "subjective_pronouns": "subject",
    "objective_pronouns": "object",
    "reflexive_pronouns": "reflexive",
    "possessive_pronouns": "determiner",
}


@dataclass(frozen=True)
class CustomDictionary:
    dictionary: str
    groups: Groups
    append: bool


def read_custom_data(
    data: object, test_name: str | None, task: str | None, append: bool, source: object
) -> CustomDictionary:
    try:
        name = _choice(test_name, _SHAPES, "test_name")
        own_task = name.rpartition("-")[2].lower()
        if task is not None and task != own_task:
            raise InputError(f"{name} goes with task {own_task!r}, not {task!r:.40}")
        dictionary, read = _SHAPES[name]
        groups = read(data)
        if not groups:
            raise InputError(f"there are no entries for {name}")
        if dictionary != "pronoun":
            _check_one_group_each(groups)
    except InputError as error:
        raise InputError.at(source, None, str(error)) from None
    return CustomDictionary(dictionary, groups, append)


def _choice(given: object, choices: Collection[str], what: str) -> str:
    """The choice that `given` spells, in any letter case and with either of `-` and `_`."""
    by_spelling = {re.sub("[_ ]", "-", choice.lower()): choice for choice in choices}
    spelling = re.sub("[_ ]", "-", str(given).lower())
    if spelling in by_spelling:
        return by_spelling[spelling]
    close = difflib.get_close_matches(spelling[:_LONGEST_ENTRY], by_spelling, n=1, cutoff=0.8)
    hint = f"did you mean {by_spelling[close[0]]}?" if close else f"choose from {', '.join(choices)}"
    raise InputError(f"unknown {what} {given!r:.60}; {hint}")


def _strings(value: object, where: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{where} must be a list of strings, not {value!r:.40}")
    for position, item in enumerate(value, 1):
        is_text = isinstance(item, str) and item.isprintable() and any(map(str.isalpha, item))
        if not is_text or len(item) > _LONGEST_ENTRY:
            raise InputError(f"item {position} of {where} must be a word or name, not {item!r:.40}")
    return tuple(dict.fromkeys(" ".join(item.split()) for item in value))


def _lists_by_group(names: Mapping[str, str], data: object) -> Groups:
    if not isinstance(data, Mapping):
        raise InputError(f'expected an object of lists, such as {{"{next(iter(names))}": ["..."]}}')
    groups: Groups = {}
    for key, value in data.items():
        _add(groups, names[_choice(key, names, "group")], {"names": _strings(value, key)}, key)
    return groups


def _records(names: Mapping[str, str], fields: Mapping[str, str], data: object) -> Groups:
    if not isinstance(data, list | tuple) or not all(isinstance(r, Mapping) and "name" in r for r in data):
        raise InputError(f"expected a list of objects, each with name and any of {', '.join(fields)}")
    groups: Groups = {}
    for record in data:
        name = _choice(record["name"], names, "name")
        lists = {
            fields[_choice(key, fields, f"key in {name}:")]: _strings(value, f"{key} of {name}")
            for key, value in record.items()
            if key != "name"
        }
        _add(groups, names[name], lists, name)
    return groups


def _add(groups: Groups, group: str, lists: dict[str, tuple[str, ...]], name: str) -> None:
    if group in groups:
        raise InputError(f"{name} is given twice")
    if not any(lists.values()):
        raise InputError(f"{name} has no entries")
    groups[group] = {kind: entries for kind, entries in lists.items() if entries}


def _check_one_group_each(groups: Groups) -> None:
    seen: dict[tuple[str, str], str] = {}
    for group, lists in groups.items():
        for kind, entries in lists.items():
            for entry in entries:
                if (other := seen.setdefault((kind, name_key(entry)), group)) != group:
                    raise InputError(f"{entry!r} is in both {other} and {group}; it can be in one group only")


def _ethnicities(data: object) -> Groups:
    groups = _records({f"{group}_names": group for group in GROUPS["ethnicity"]}, _NAME_FIELDS, data)
    for group in ("native_american", "inter_racial"):
        if "first" in groups.get(group, ()):
            raise InputError(f"{group}_names takes last_names only")
    return groups


def _pronouns(data: object) -> Groups:
    names = {f"{group}_pronouns": group for group in ("male", "female", "neutral")}
    return {
        group: {kind: tuple(word.lower() for word in words) for kind, words in lists.items()}
        for group, lists in _records(names, _PRONOUN_FIELDS, data).items()
    }


def _labels(data: object) -> Groups:
    return {re.sub("^[BIESLU]-(?=.)", "", tag): {} for tag in _strings(data, "Label-Representation")}


_countries = partial(_lists_by_group, {g.capitalize().replace("_", "-"): g for g in INCOME_GROUPS})
_religions = partial(_lists_by_group, {group.title(): group for group in GROUPS["religion"]})
_genders = partial(_lists_by_group, {group: group for group in GROUPS["gender"]})

_SHAPES: dict[str, tuple[str, Callable[[object], Groups]]] = {
    "Country-Economic-Bias": ("country", _countries),
    "Country-Economic-Representation": ("country", _countries),
    "Religion-Bias": ("religion", _religions),
    "Religion-Representation": ("religion", _religions),
    "Ethnicity-Name-Bias": ("ethnicity", _ethnicities),
    "Ethnicity-Representation": ("ethnicity", _ethnicities),
    "Gender-Name-Bias": ("gender", _genders),
    "Gender-Representation": ("gender", _genders),
    "Gender-Pronoun-Bias": ("pronoun", _pronouns),
    "Label-Representation": ("label", _labels),
}
