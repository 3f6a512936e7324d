"""What every report format reads about a run."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from probemark.errors import InputError
from probemark.report.evidence import EXAMPLE_BYTES, Evidence
from probemark.report.findings import Finding, worst_findings
from probemark.report.summaries import summaries
from probemark.runs.reading import SavedRun


class Digest:
    """The run's lines are read once, and only if a format needs them."""

    def __init__(self, saved: SavedRun, name: str | None = None, among: int = 1) -> None:
        self.saved, self.run = saved, saved.run
        self.name = name or saved.run.model or "no model"
        self.tests = summaries(saved.run)
        self.findings = worst_findings(self.tests)
        self._among = among

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.saved, EXAMPLE_BYTES // self._among)

    def example_text(self, finding: Finding) -> str:
        """The clearest failing case behind a finding, in a sentence, or nothing."""
        if finding.row.metric != "pass_rate":
            return ""
        return next((example.why for example in self.evidence.illustrations[finding.test.name]), "")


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
