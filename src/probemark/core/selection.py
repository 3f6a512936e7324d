"""Which tests run, and with what settings: from a config's `tests` block and from names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from probemark.errors import InputError
from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.settings import Settings, Share, block, checked, suggestion, under
from probemark.store.case_file import StoredCases
from probemark.tasks.ner.catalogue import CATEGORIES, catalogue
from probemark.tasks.ner.entry import Entry, NerTest
from probemark.tasks.ner.trials import consistency
from probemark.tasks.ner.trials.consistency import CHAINS
from probemark.tasks.probes.catalogue import PROBES
from probemark.tasks.probes.settings import check_probe_settings
from probemark.text.matching import Match

_DEFAULT_SUITE = (
    "min_micro_f1_score",
    "min_f1_score",
    "error_analysis",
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
_LEAKS = "max_leak_rate"
_DEFAULT_CHAIN = ["lowercase", "add_typo"]
_CHAIN_KEY = re.compile(r"perturbations\d*")
_SEE_LIST = "`probemark list` shows them all."


class _Defaults(Settings):
    min_pass_rate: Share | None = None
    min_score: Share | None = None
    min_representation: Any = None


@dataclass
class Selection:
    ner: dict[str, NerTest] = field(default_factory=dict)
    probes: dict[str, dict[str, Any]] = field(default_factory=dict)
    defaults: dict[str, float] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    # The tests and categories that the user named, each of which must have data.
    asked_for: list[str] = field(default_factory=list)

    @classmethod
    def from_config(cls, given: Any) -> "Selection":
        categories, entries = block(given), catalogue()
        selection = cls(defaults=checked(_Defaults, categories.pop("defaults", None), ("defaults",)).given)
        if selection.defaults.pop("min_representation", None) is not None:
            selection.notices.append(
                "defaults.min_representation is ignored. Give each test a min_count or min_proportion."
            )
        for category, tests in categories.items():
            with under((category,)):
                if category not in (*CATEGORIES, "probes"):
                    hint = suggestion(category, (*CATEGORIES, "probes"))
                    hint = f"It goes under {entries[category].category}." if category in entries else hint
                    raise InputError(f"unknown category. {hint}")
                if isinstance(tests, list | tuple | set) and all(isinstance(name, str) for name in tests):
                    tests = dict.fromkeys(sorted(tests) if isinstance(tests, set) else tests)
                for name, body in block(tests).items():
                    with under((name,)):
                        selection._place(category, name, block(body), entries)
        selection.asked_for = [*selection.ner, *selection.probes]
        return selection

    def named(self, names: Sequence[str], match: Match = "exact") -> "Selection":
        """Just these tests, categories and probes, each with its settings from here if it has any."""
        chosen, entries = (
            Selection(defaults=self.defaults, notices=self.notices, asked_for=list(names)),
            catalogue(),
        )
        chains = {name: test for name, test in self.ner.items() if test.entry.name == CHAINS}
        for name in _expand(names, entries, match):
            if name in PROBES:
                chosen.probes[name] = self.probes.get(name, {})
            elif name in self.ner:
                chosen.ner[name] = self.ner[name]
            elif name == CHAINS and chains:
                chosen.ner |= chains
            elif name in entries:
                chosen._add(entries[name], {})
            else:
                chosen._add(entries[CHAINS], {"perturbations": name.split("-")})
        return chosen

    def with_cases(
        self, stored: StoredCases, names: Sequence[str] = (), match: Match = "exact"
    ) -> "Selection":
        """A case file's tests, and those here or in `names` that have no cases of their own."""
        known = [name for name in names if name not in stored.tests]
        chosen = self.named(known, match) if names else self
        in_file = [name for name in stored.tests if not names or name in names or name in chosen.ner]
        caseless = {name: test for name, test in chosen.ner.items() if not test.entry.has_cases}
        for name in known:
            if name in chosen.ner and name not in caseless:
                raise InputError.at(stored.source, None, f"it has no cases of {name}")
        return replace(chosen, ner={name: self.for_cases(name) for name in in_file} | caseless)

    def for_cases(self, name: str) -> NerTest:
        """The test that stored cases belong to. Its name may be the user's own."""
        entries = catalogue()
        if name in entries and not entries[name].has_cases:
            raise InputError(f"{name} is a test without cases; give your cases another test name")
        if name in self.ner:
            return self.ner[name]
        own = consistency.entry(name, "robustness", "Cases from a file.")
        entry = entries.get(name, entries[CHAINS] if _is_chain(name) else own)
        return NerTest(name, entry, self._default(entry))

    def _place(self, category: str, name: str, body: dict[str, Any], entries: Mapping[str, Entry]) -> None:
        own = "probes" if name in PROBES else entries[name].category if name in entries else None
        if own is None:
            raise InputError(f"unknown test. {suggestion(name, [*entries, *PROBES], _SEE_LIST)}")
        if own != category:
            raise InputError(f"this test goes under {own}")
        if name in PROBES:
            check_probe_settings(name, body)
            self.probes[name] = body
        else:
            self._add(entries[name], body)

    def _add(self, entry: Entry, body: dict[str, Any]) -> None:
        names = [entry.name]
        if entry.name == CHAINS:
            chains = {key: body.pop(key) for key in list(body) if _CHAIN_KEY.fullmatch(key)}
            names = [_chain(*chain) for chain in (chains or {"perturbations": _DEFAULT_CHAIN}).items()]
        if "min_pass_rate" not in entry.body.model_fields and body.pop("min_pass_rate", None) is not None:
            self.notices.append(f"{entry.name} ignores min_pass_rate: it passes only if every group does.")
        settings = checked(entry.body, body, name=entry.name, notices=self.notices).given
        written = settings.pop(entry.threshold_key or "", self._default(entry))
        self.ner |= {name: NerTest(name, entry, written, settings) for name in names}

    def _default(self, entry: Entry) -> float | None:
        return self.defaults.get(entry.threshold_key or "") if entry.takes_defaults else None


def default_suite(match: Match, lexicons: Lexicons) -> list[str]:
    """The origin audit suits data that is not English. Where only the name audit can run, it joins in."""
    names = ["name_audit" if lexicons.language == "en" else "origin_audit"]
    if AUDITS[names[0]].obstacle(lexicons) and not AUDITS["name_audit"].obstacle(lexicons):
        names.append("name_audit")
    return [*([_LEAKS] if match == "masked" else []), *_DEFAULT_SUITE, *names, "country_audit"]


def _expand(names: Sequence[str], entries: Mapping[str, Entry], match: Match) -> Iterator[str]:
    for name in names:
        if name == "probes":
            yield from PROBES
        elif name in CATEGORIES:
            # Only a redactor is held to a leak rate unasked.
            own = [entry.name for entry in entries.values() if entry.category == name]
            yield from (each for each in own if each != _LEAKS or match == "masked")
        elif name in entries or name in PROBES or _is_chain(name):
            yield name
        else:
            hint = suggestion(name, [*entries, *PROBES, *CATEGORIES, "probes"], _SEE_LIST)
            raise InputError(f"There is no test named {name!r}. {hint}")


def _is_chain(name: str) -> bool:
    return all(step in PERTURBATIONS for step in name.split("-"))


def _chain(key: str, steps: Any) -> str:
    with under((key,)):
        if not isinstance(steps, list | tuple) or len(steps) < 2:
            raise InputError("expected a list of two or more perturbations")
        for step in map(str, steps):
            if step not in PERTURBATIONS:
                raise InputError(f"{step!r} is no perturbation. {suggestion(step, PERTURBATIONS, _SEE_LIST)}")
    return "-".join(steps)
