"""What every report format reads about a run."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from probemark.core.result import Result, Status
from probemark.errors import InputError
from probemark.report.evidence import Evidence
from probemark.report.examples import differences_text
from probemark.report.filters import example_filter
from probemark.report.findings import Finding, data_findings, is_shown, model_findings
from probemark.report.headline import overall_status, shows_nothing
from probemark.report.packing import CASE_BYTES
from probemark.report.summaries import GAPS, Summary, summaries
from probemark.store.reading import SavedRun


class Illustration(NamedTuple):
    """A failing case in a sentence, with its texts. They are the same where nothing was changed."""

    why: str
    original: str
    changed: str
    differences: str


class Digest:
    """The run's lines are read once, and only if a format needs them."""

    def __init__(self, saved: SavedRun, name: str | None = None, among: int = 1) -> None:
        self.saved, self.run = saved, saved.run
        self.name = name or saved.run.model or "no model"
        self.tests = summaries(saved.run)
        self.findings = model_findings(self.tests)
        self.data_findings = data_findings(self.tests)
        self._among = among

    @cached_property
    def evidence(self) -> Evidence:
        part = ("run", self.name) if self._among > 1 else None
        return Evidence(self.saved, CASE_BYTES / self._among, part)

    @property
    def tone(self) -> Status:
        """The verdict's colour. Green needs a sure pass, and no gap that a lack of limits let through."""
        status = overall_status(self.tests)
        gap = any(found.row.metric in GAPS and is_shown(found.row) for found in self.findings)
        excused = any(test.status == "fail" for test in self.tests)
        return "measured" if status == "pass" and (shows_nothing(self.tests) or gap or excused) else status

    def illustrations(self, test: Summary, row: Result) -> list[Illustration]:
        """The clearest few failing cases behind a result, harmful ones if there are any."""
        if not (chosen := example_filter(test, row)):
            return []
        index, examples = self.evidence.cases.index, self.evidence.examples
        loosened = {name: value for name, value in chosen.items() if name != "effect"}
        return [
            Illustration(
                examples.sentence_about(one, named),
                one.texts[0].text,
                one.texts[1].text,
                differences_text(one),
            )
            for one, named in index.clearest(**chosen) or index.clearest(**loosened)
        ]

    def example_text(self, finding: Finding) -> str:
        """One that no earlier finding has taken."""
        taken = {""}
        for found in [*self.findings, *self.data_findings]:
            sentences = (shown.why for shown in self.illustrations(found.test, found.row))
            taken.add(text := next((why for why in sentences if why not in taken), ""))
            if found is finding:
                break
        return text


def digest_all(runs: Sequence[SavedRun], names: Sequence[str] | None) -> list[Digest]:
    """Runs go by their models' names, with their folders' where that is not enough."""
    if not runs:
        raise InputError("a report needs at least one run")
    if names is not None and len(names) != len(runs):
        raise InputError(f"there are {len(runs)} runs but {len(names)} names")
    if names is None:
        models = Counter(saved.run.model for saved in runs)
        names = [
            f"{saved.run.model} ({saved.folder.name})"
            if models[saved.run.model] > 1 and saved.folder
            else saved.run.model
            for saved in runs
        ]
    copies = Counter(names)
    unique = [f"{name} #{place}" if copies[name] > 1 else name for place, name in enumerate(names, 1)]
    return [Digest(saved, name, len(runs)) for saved, name in zip(runs, unique, strict=True)]
