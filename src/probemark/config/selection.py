"""Which tests run, and with what settings: from a config's `tests` block and from names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, get_type_hints

from annotated_types import Ge

from probemark.config.probes import check_probe_settings
from probemark.config.settings import Keys, SettingError, mapping, number, suggestion, typed, under
from probemark.errors import InputError
from probemark.llm.catalogue import PROBES
from probemark.ner.catalogue import CATEGORIES, CHAINS, UNITS, Entry, NerTest, Threshold, catalogue
from probemark.ner.perturbations import PERTURBATIONS
from probemark.ner.perturbations.registry import Perturbation
from probemark.stats import MarkDefinition

DEFAULT_SUITE = (
    "min_micro_f1_score",
    "min_f1_score",
    "uppercase",
    "lowercase",
    "add_typo",
    "add_ocr_typo",
    "add_context",
    "swap_entities",
    "replace_to_female_pronouns",
    "replace_to_male_pronouns",
    "replace_to_low_income_country",
    "replace_to_black_firstnames",
    "replace_to_asian_lastnames",
    "min_gender_f1_score",
    "min_label_representation_count",
    "min_gender_representation_count",
)
_DEFAULT_CHAIN = ["lowercase", "add_typo"]
_CHAIN_KEY = re.compile(r"perturbations\d*")
_EXTRA_KEYS = {"perturbation": ("prob", "parameters"), "groups": ("max_gap",), "speed": ("unit",)}
_BY_GROUP = ("per_label", "groups", "count", "proportion")
_MARKED = ("perturbation", "per_label", "average", "groups", "audit")
_SEE_LIST = "`probemark list` shows them all."


@dataclass
class Selection:
    ner: dict[str, NerTest] = field(default_factory=dict)
    probes: dict[str, dict[str, Any]] = field(default_factory=dict)
    defaults: dict[str, float] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @classmethod
    def from_config(cls, block: Any) -> "Selection":
        selection, entries = cls(), catalogue()
        categories = mapping(block, ("tests",))
        defaults = mapping(
            categories.pop("defaults", None), ("tests", "defaults"), ("min_pass_rate", "min_score")
        )
        selection.defaults = {
            key: number(value, ("tests", "defaults", key)) for key, value in defaults.items()
        }
        for category, tests in categories.items():
            if category not in (*CATEGORIES, "probes"):
                hint = suggestion(category, (*CATEGORIES, "probes"))
                hint = f"It goes under {entries[category].category}." if category in entries else hint
                raise SettingError(("tests", category), f"unknown category. {hint}")
            if isinstance(tests, list) and all(isinstance(name, str) for name in tests):
                tests = dict.fromkeys(tests)
            for name, body in mapping(tests, ("tests", category)).items():
                selection._add(name, body, ("tests", category, name), entries)
        return selection

    def named(self, names: Sequence[str]) -> "Selection":
        """Just these tests, categories and probes, each with its settings from here if it has any."""
        chosen, entries = Selection(defaults=self.defaults, notices=self.notices), catalogue()
        chains = {name: test for name, test in self.ner.items() if test.entry.name == CHAINS}
        for name in _expand(names, entries):
            if name in PROBES:
                chosen.probes[name] = self.probes.get(name, {})
            elif name in self.ner:
                chosen.ner[name] = self.ner[name]
            elif name == CHAINS and chains:
                chosen.ner |= chains
            elif name in entries:
                chosen._add(name, None, ("tests", entries[name].category, name), entries)
            else:
                chosen._add(
                    CHAINS, {"perturbations": name.split("-")}, ("tests", "robustness", CHAINS), entries
                )
        return chosen

    def for_cases(self, name: str) -> NerTest:
        """The test that stored cases belong to. Its name may be the user's own."""
        entries = catalogue()
        if name in entries and not entries[name].has_cases:
            raise InputError(f"{name} is a test without cases; give your cases another test name")
        if name in self.ner:
            return self.ner[name]
        own = Entry(name, "robustness", "Cases from a file.", "perturbation", "min_pass_rate", 0.7)
        entry = entries.get(name, entries[CHAINS] if _is_chain(name) else own)
        return NerTest(name, entry, self._threshold(entry, {}, ()))

    def _add(self, name: str, body: Any, keys: Keys, entries: Mapping[str, Entry]) -> None:
        category = "probes" if name in PROBES else entries[name].category if name in entries else None
        if category is None:
            raise SettingError(keys, f"unknown test. {suggestion(name, [*entries, *PROBES], _SEE_LIST)}")
        if category != keys[1]:
            raise SettingError(keys, f"this test goes under {category}")
        if category == "probes":
            self.probes[name] = mapping(body, keys)
            with under(keys):
                check_probe_settings(name, self.probes[name])
            return
        entry, body = entries[name], mapping(body, keys)
        chains = {key: body.pop(key) for key in list(body) if name == CHAINS and _CHAIN_KEY.fullmatch(key)}
        settings = self._settings(entry, body, keys)
        names = [_chain(steps, (*keys, key)) for key, steps in chains.items()]
        for each in names or ["-".join(_DEFAULT_CHAIN) if name == CHAINS else name]:
            self.ner[each] = NerTest(each, entry, self._threshold(entry, body, keys), settings)

    def _threshold(self, entry: Entry, body: Mapping[str, Any], keys: Keys) -> Threshold:
        key = entry.threshold_key
        if key is None or body.get(key) is None:
            # The `min_pass_rate` of `speed` is a throughput, so the shared default is not for it.
            return None if entry.kind == "speed" else self.defaults.get(key or "", entry.default)
        highest = None if entry.kind in ("count", "speed") else 1
        if entry.kind not in _BY_GROUP or not isinstance(body[key], Mapping) or not body[key]:
            return number(body[key], (*keys, key), highest)
        limits = {
            str(group): number(value, (*keys, key, group), highest) for group, value in body[key].items()
        }
        if entry.kind == "proportion" and sum(limits.values()) > 1 + 1e-9:
            raise SettingError(
                (*keys, key), "the proportions add up to more than 1, so no data can meet them"
            )
        return limits

    def _settings(self, entry: Entry, body: dict[str, Any], keys: Keys) -> dict[str, Any]:
        allowed = [*_EXTRA_KEYS.get(entry.kind, ()), *(["mark_ranges"] if entry.kind in _MARKED else [])]
        if entry.threshold_key != "min_pass_rate" and body.pop("min_pass_rate", None) is not None:
            self.notices.append(f"{entry.name} ignores min_pass_rate: it passes only if every group does.")
        mapping(body, keys, [*allowed, *([entry.threshold_key] if entry.threshold_key else [])])
        settings = {key: body[key] for key in allowed if body.get(key) is not None}
        step = PERTURBATIONS.get(entry.name)
        if step and step.category == "bias" and step.built_in:
            for key in [
                key for key in ("prob", "parameters") if settings.pop(key, None) not in (None, 1, {})
            ]:
                self.notices.append(f"{entry.name} ignores {key}, as all built-in bias tests do.")
        for key in {"prob", "max_gap"} & set(settings):
            settings[key] = number(settings[key], (*keys, key))
        if "parameters" in settings:
            settings["parameters"] = _parameters(step, settings["parameters"], (*keys, "parameters"))
        if "mark_ranges" in settings:
            settings["mark_ranges"] = _mark_ranges(entry, settings["mark_ranges"], (*keys, "mark_ranges"))
        if "unit" in settings and str(settings["unit"]) not in UNITS:
            raise SettingError((*keys, "unit"), f"unknown unit. {suggestion(settings['unit'], UNITS)}")
        return settings


def _expand(names: Sequence[str], entries: Mapping[str, Entry]) -> Iterator[str]:
    for name in names:
        if name == "probes":
            yield from PROBES
        elif name in CATEGORIES:
            yield from (entry.name for entry in entries.values() if entry.category == name)
        elif name in entries or name in PROBES or _is_chain(name):
            yield name
        else:
            hint = suggestion(name, [*entries, *PROBES, *CATEGORIES, "probes"], _SEE_LIST)
            raise InputError(f"There is no test named {name!r}. {hint}")


def _is_chain(name: str) -> bool:
    return all(step in PERTURBATIONS for step in name.split("-"))


def _chain(steps: Any, keys: Keys) -> str:
    if not isinstance(steps, list | tuple) or len(steps) < 2:
        raise SettingError(keys, "expected a list of two or more perturbations")
    for step in map(str, steps):
        if step not in PERTURBATIONS:
            raise SettingError(
                keys, f"{step!r} is no perturbation. {suggestion(step, PERTURBATIONS, _SEE_LIST)}"
            )
    return "-".join(steps)


def _parameters(step: Perturbation | None, given: Any, keys: Keys) -> dict[str, Any]:
    """Check parameters against the function's keyword-only arguments."""
    kinds: dict[str, Any] = {"count": Annotated[int, Ge(1)]}
    if step:
        hints = get_type_hints(step.function, include_extras=True)
        kinds |= {argument.name: hints.get(argument.name, Any) for argument in step.parameters}
    return {key: typed(value, kinds[key], (*keys, key)) for key, value in mapping(given, keys, kinds).items()}


def _mark_ranges(entry: Entry, given: Any, keys: Keys) -> dict[int, list[tuple[float, float]]]:
    with under(keys):
        marks = MarkDefinition(entry.name, given, [], "")
    ranges = marks.mark_ranges
    reach = 0.0
    for low, high in sorted(bounds for each in ranges.values() for bounds in each):
        reach = max(reach, high) if low <= reach else reach
    if reach < 1:
        raise SettingError(
            keys, f"the ranges must cover 0 to 1, and no mark holds what lies just above {reach:g}"
        )
    # Edges ascend, but for a score the top band is the good one.
    if entry.kind != "audit" and not isinstance(given, Mapping):
        return {3 - mark: bounds for mark, bounds in reversed(ranges.items())}
    return ranges
