"""Put the page together."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

from probemark.report.digest import Digest
from probemark.report.headline import verdict_text
from probemark.report.html import (
    browser,
    diagnosis,
    failures,
    groups,
    models,
    overview,
    probes,
    repeat,
    results,
    thresholds,
)
from probemark.report.html.markup import Content, Html, el, join
from probemark.report.side_by_side import line_up

# A section's id, its name in the menu, its heading, and its body. Empty ones are left out.
Section = tuple[str, str, str, Content]
_SCRIPTS = ("text.js", "cases.js", "page.js")


def render(digests: Sequence[Digest]) -> str:
    cases = browser.CaseBrowser([digest.evidence.cases for digest in digests], digests[0].run.match)
    if len(digests) == 1:
        (digest,) = digests
        title = f"{digest.name}: {verdict_text(digest.tests)}"
        opening = [overview.headline(digest), overview.summary(digest)]
        return document(title, opening, _one_run(digest, cases), cases)
    opening = [models.headline(digests), models.scorecard(digests)]
    return document(f"{len(digests)} runs side by side", opening, _several_runs(digests, cases), cases)


def document(title: str, opening: Content, sections: Sequence[Section], cases: browser.CaseBrowser) -> str:
    folder = Path(__file__).parent
    style, script = (
        "".join(path.read_text(encoding="utf-8") for path in paths)
        for paths in (sorted(folder.glob("*.css"), reverse=True), [folder / name for name in _SCRIPTS])
    )
    # Should markup ever slip through, the browser still runs no other script and fetches nothing.
    fingerprint = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{fingerprint}'"
    )
    shown = [section for section in sections if section[3]]
    menu = el(
        "nav",
        el("a.brand", "probemark", href="#top"),
        (el("a", name, href=f"#{key}") for key, name, _, _ in shown),
        aria_label="Sections",
    )
    main = el(
        "main", opening, (el("section", el("h2", h), body, id=key) for key, _, h, body in shown), id="top"
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{join(title)} · probemark</title>\n<style>{style}</style></head>\n"
        f"<body>{menu}\n{main}\n{cases.data()}<script>{script}</script></body></html>\n"
    )


def _one_run(digest: Digest, cases: browser.CaseBrowser) -> list[Section]:
    lineups = line_up([digest])
    return [
        ("results", "Results", "Results", results.section(digest) if digest.tests else None),
        ("threshold", "Threshold", "Choosing a confidence threshold", thresholds.cards(digest)),
        ("diagnosis", "Diagnosis", "Why it fails", diagnosis.cards(digest)),
        ("groups", "Groups", "Gaps between groups", groups.gaps(digest)),
        ("leanings", "Women and men", "Women and men", probes.leanings([digest], lineups)),
        ("probes", "Probes", "Probes", probes.cards(digest)),
        ("normalised", "Normalised", "Normalised results", probes.normalised([digest], lineups)),
        ("labels", "Labels", "Label confusion", groups.confusion(digest)),
        ("failures", "Failures", "What goes wrong", failures.counts(digest)),
        ("errors", "Errors", "Errors", failures.errors(digest)),
        ("cases", "Cases", "Failing cases", cases.section()),
        ("run", "Run", "About this run", repeat.section(digest)),
    ]


def _several_runs(digests: Sequence[Digest], cases: browser.CaseBrowser) -> list[Section]:
    lineups = line_up(digests)
    return [
        ("findings", "Findings", "Worst findings", models.findings(digests)),
        ("results", "Results", "Results", models.results(digests, lineups)),
        ("leanings", "Women and men", "Women and men", probes.leanings(digests, lineups)),
        ("normalised", "Normalised", "Normalised results", probes.normalised(digests, lineups)),
        ("cases", "Cases", "Failing cases", cases.section()),
        ("run", "Runs", "About each run", [_about(digest) for digest in digests]),
    ]


def _about(digest: Digest) -> Html:
    sections = (
        failures.errors,
        thresholds.cards,
        diagnosis.cards,
        groups.gaps,
        groups.confusion,
        probes.cards,
    )
    parts = [section(digest) for section in sections]
    return el("details.run", el("summary", el("bdi", digest.name)), parts, repeat.section(digest))
