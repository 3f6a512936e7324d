"""Notices, and what it takes to repeat the run."""

import json
import shlex
from collections.abc import Mapping

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.html.markup import Content, Html, el, facts
from probemark.report.summaries import data_text, knows_seed, usage_facts
from probemark.store.schema import Run

_NOTICES_SHOWN = 100


def section(digest: Digest) -> Content:
    return [_notices(digest.run.notices), _record(digest.run)]


def _notices(notices: list[str]) -> Html | None:
    shown = [wording.shorten(notice, 2000) for notice in notices[:_NOTICES_SHOWN]]
    if len(notices) > len(shown):
        shown.append(f"{len(notices) - len(shown):,} more are in results.json.")
    return (
        el("div.card", el("h3", "Notices"), el("ul.notices", (el("li", n) for n in shown))) if shown else None
    )


def _record(run: Run) -> Html:
    requests, data = run.requests, run.data
    inputs = f"{requests.sent:,} sent, {requests.cached:,} from the cache, {requests.failed:,} failed"
    pairs = [
        ("Model", run.model),
        ("Model identity", run.model_identity),
        ("Model settings", _settings(run.model_settings)),
        ("Data", data_text(run)),
        ("Read as", _settings(data.detected) if data else None),
        ("Skipped rows", f"{data.skipped_rows:,}" if data and data.skipped_rows else None),
        ("Seed", str(run.seed) if knows_seed(run) else None),
        ("Model inputs", inputs if requests.sent or requests.cached or requests.failed else None),
        (
            "Calls saved",
            None if run.calls_saved is None else f"about {run.calls_saved:,}, by stopping once decided",
        ),
        *usage_facts(run),
        ("Versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())),
    ]
    config = _config(run)
    return el(
        "div.card",
        el("h3", "To repeat this run"),
        el("pre.command", shlex.join(run.command)) if run.command else None,
        facts(pairs),
        el("details", el("summary", "The run's settings, as a config"), el("pre", config))
        if config
        else None,
    )


def _settings(settings: Mapping[str, object]) -> str:
    given = {name: str(value) for name, value in settings.items() if value is not None}
    return ", ".join(f"{name}: {wording.shorten(value, 2000)}" for name, value in given.items())


def _config(run: Run) -> str:
    """YAML, of which JSON is a part."""
    categories: dict[str, list[str]] = {}
    for name, info in run.tests.items():
        body = json.dumps(info.settings, ensure_ascii=False)
        categories.setdefault(info.category, []).append(f"    {name}: {body}")
    lines = [line for name, tests in categories.items() for line in (f"  {name}:", *tests)]
    given = run.options | {"label_map": run.label_map or None, "custom_data": run.custom_data or None}
    options = [
        f"{name}: {wording.shorten(json.dumps(value, ensure_ascii=False), 2000)}"
        for name, value in given.items()
        if value is not None
    ]
    return "\n".join([*options, "tests:", *lines]) if lines else ""
