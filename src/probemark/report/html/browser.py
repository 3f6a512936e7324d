"""The case browser's controls and data, and the links that lead to it. cases.js does the rest."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.examples import GOLD, PERTURBED
from probemark.report.filters import case_filter
from probemark.report.html.markup import Content, Html, el
from probemark.report.packing import FailingCases
from probemark.report.summaries import Summary

_MENUS = {
    "run": "Run",
    "change": "Change",
    "test": "Test",
    "effect": "Effect",
    "kind": "Kind",
    "type": "Entity type",
    "group": "Group",
    "slice": "Slice",
}


class CaseBrowser(NamedTuple):
    parts: Sequence[FailingCases]
    match: str

    def section(self) -> Content:
        if not any(part.index.tests() for part in self.parts):
            return None
        controls = el(
            "form.filters",
            el("label.wide", "Search", _input("search", "Any part of a text, or an id")),
            el("label", "Entity", _input("entity", "Its exact text")),
            (
                el("label", label, el("select", name=name, id=f"filter-{name}"), hidden=True)
                for name, label in _MENUS.items()
            ),
            el("label.check", el("input", type="checkbox", name="shrunk", id="only-shrunk"), "Shrunk only"),
            el("button", "Clear", type="button", id="clear"),
            role="search",
            # The address holds the filters, so the browser must not put back its own.
            autocomplete="off",
        )
        key = el(
            "p.legend",
            el("span", el("mark", "entity")),
            el("span", el("mark.wrong", "entity that differs")),
            el("span", el("ins", "edited text")),
            el("span", el("span.leak", "leaked")) if self.match == "masked" else None,
        )
        counter = el("p.muted", el("span", id="shown"), el("span", id="shown-more"), role="status")
        return [
            controls,
            el("p.chosen", id="chosen"),
            el("div.toolbar", counter, key),
            el("noscript", "The cases need JavaScript. They are also in cases.jsonl, in the run's folder."),
            el("div", id="case-list"),
            el("button", "Show more", type="button", id="show-more", hidden=True),
        ]

    def data(self) -> str:
        """Call it last, so that a sample holds cases for every link."""
        if not any(part.index.tests() for part in self.parts):
            return ""
        words = {
            "kind": wording.kinds(self.match),
            "effect": wording.EFFECTS,
            "test": {PERTURBED: "All perturbations"},
        }
        text = json.dumps({"words": words, "parts": [part.packed() for part in self.parts]})
        return el("script", Html(text.replace("<", "\\u003c")), type="application/json", id="case-data")


def case_link(cases: FailingCases, text: Content, **tags: str) -> Html | None:
    """None if no case has these tags."""
    count = cases.index.count(**tags)
    unit = "sentence" if tags["test"] == GOLD else "case"
    return el("a", text, href=cases.address(**tags), title=wording.plural(count, unit)) if count else None


def result_link(digest: Digest, test: Summary, row: Result, opening: str = "") -> Html | None:
    """To the failing cases that a result rests on, saying how many they are."""
    cases, tags = digest.evidence.cases, case_filter(test, row)
    if tags is None:
        return None
    count = cases.index.count(**tags)
    if tags["test"] == GOLD:
        leaks = digest.run.match == "masked" and row.metric in ("leak_rate", "text_leak_rate", "recall")
        text = f"{wording.plural(count, 'sentence')} with {'leaks' if leaks else 'mistakes'}"
    elif "effect" in tags:
        text = f"{wording.plural(count, 'case')} that got worse"
    else:
        text = wording.plural(count, "failing case")
    return case_link(cases, opening + text, **tags)


def _input(name: str, placeholder: str) -> Html:
    key = name if name == "search" else f"filter-{name}"
    return el("input", type="search", name=name, id=key, placeholder=placeholder)
