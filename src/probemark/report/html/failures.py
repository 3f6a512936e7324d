"""Failures counted by kind, type and entity; the cases themselves; and the inputs that broke the model."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.evidence import Tally
from probemark.report.examples import GOLD
from probemark.report.html import charts
from probemark.report.html.markup import Content, Html, el, table

_LISTED = 10


def counts(digest: Digest) -> list[Html]:
    evidence = digest.evidence
    sorts = [
        (evidence.changed, "When the text is changed", "failing case", "changed"),
        (evidence.gold, "Against the gold labels", "sentence", "gold"),
    ]
    return [_tally_card(*sort) for sort in sorts if sort[0].failures]


def explorer(digests: Sequence[Digest]) -> Content:
    """The controls and the data. report.js draws the cases, a page at a time."""
    samples = [
        [(place, *example) for example in digest.evidence.examples[test]]
        for place, digest in enumerate(digests)
        for test, _ in digest.evidence.failing.most_common()
    ]
    # Tests take turns, so that the first page shows some of each.
    cases = [case for turn in zip_longest(*samples) for case in turn if case]
    if not cases:
        return None
    total = sum(digest.evidence.failing.total() for digest in digests)
    data = {"runs": [digest.name for digest in digests], "kinds": wording.KINDS, "gold": GOLD, "cases": cases}
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), check_circular=False)
    text = text.replace("<", "\\u003c").encode("utf-8", "backslashreplace").decode()
    sample = (
        f"This is a sample of {len(cases):,} of the {total:,} failures. The counts above cover them all, "
        "and so do cases.jsonl and sentences.jsonl."
    )
    selects = {"run": "Run"} if len(digests) > 1 else {}
    selects |= {"test": "Test", "kind": "Kind", "type": "Entity type"}
    controls = el(
        "div.filters",
        el(
            "label.wide",
            "Search",
            el("input", type="search", id="search", placeholder="A word, a name or an id"),
        ),
        (el("label", label, el("select", id=f"filter-{name}")) for name, label in selects.items()),
        el("label.check", el("input", type="checkbox", id="only-shrunk"), "Shrunk only"),
        el("button", "Clear", type="button", id="clear"),
        role="search",
    )
    key = el(
        "p.legend",
        el("span", el("mark", "entity")),
        el("span", el("mark.wrong", "entity that differs")),
        el("span", el("ins", "edited text")),
    )
    return [
        el("p.muted", sample) if len(cases) < total else None,
        controls,
        el("div.toolbar", el("p.muted", id="shown", role="status"), key),
        el("noscript", "The cases need JavaScript. They are also in cases.jsonl, in the run's folder."),
        el("div", id="case-list"),
        el("button", "Show more", type="button", id="show-more", hidden=True),
        el("script", Html(text), type="application/json", id="case-data"),
    ]


def errors(digest: Digest) -> Content:
    found = sorted(digest.evidence.errors.values(), key=lambda error: -error.tests.total())
    if not found:
        return None
    total = wording.plural(sum(error.tests.total() for error in found), "case")
    rows = (
        [
            error.message,
            f"{error.tests.total():,}",
            wording.shorten(", ".join(error.tests), 120),
            el("bdi", error.text),
        ]
        for error in found
    )
    return el(
        "div.card",
        el("p", f"The model broke on {total}. They count as neither passes nor failures."),
        table("Errored cases", ["Error", "Cases", "Tests", "First input"], rows, "text"),
    )


def _tally_card(tally: Tally, title: str, unit: str, scope: str) -> Html:
    kinds: Counter[str] = Counter()
    types: Counter[str] = Counter()
    for (label, kind), count in tally.failures.items():
        kinds[kind] += count
        types[label] += count

    def link(text: Content, **chosen: str) -> Html:
        return el("a", text, href="#cases", data_test=GOLD if scope == "gold" else "*", **chosen)

    size = f"{wording.plural(kinds.total(), 'difference')} in {wording.plural(tally.cases, unit)}"
    lists: dict[str, list[tuple[Content, int]]] = {
        "By kind": [(link(wording.KINDS.get(k, k), data_kind=k), n) for k, n in kinds.most_common()],
        "By entity type": [(link(el("bdi", t), data_type=t), n) for t, n in types.most_common(_LISTED)],
        "Most-missed entities": [
            ([link(el("bdi", text), data_search=text), " ", el("span.type", label)], n)
            for (text, label), n in tally.missed.most_common(_LISTED)
        ],
    }
    columns = (el("div", el("h4.sub", name), _ranking(entries)) for name, entries in lists.items() if entries)
    return el("div.card", el("h3", title, el("span.muted", size)), el("div.columns", columns))


def _ranking(entries: Sequence[tuple[Content, int]]) -> Html:
    most = entries[0][1]
    return el(
        "ul.ranking", (el("li", el("span", name), charts.meter(n, most), f"{n:,}") for name, n in entries)
    )
