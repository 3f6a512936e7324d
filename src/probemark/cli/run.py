"""`probemark run`, `demo` and `generate`."""

import atexit
import gc
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from probemark.cli.app import abandon_threads
from probemark.cli.options import ConfigFile, Flags, Tests, command
from probemark.core.config import Config, load_config
from probemark.core.evaluation import evaluate
from probemark.core.options import ModelSettings, ReadSettings, RunOptions, TaskOptions, VerdictOptions
from probemark.core.plan import Plan
from probemark.core.sources import built_in_sample
from probemark.errors import InputError
from probemark.report.terminal import print_run
from probemark.secrets import safe_command
from probemark.store.case_file import write_cases
from probemark.store.ownership import check_file, replacing
from probemark.text.wording import print_notice, say

_DEMO_MODEL = "hf:dslim/distilbert-NER"
Out = Annotated[Path, Option(metavar="DIR", help="Where to save the run.")]


@command(
    Flags(Config, None, ("model", "data", "task", "limit", "seed", "verbose")),
    Flags(VerdictOptions, "What passes"),
    Flags(RunOptions, "Cost and speed", ("until_decided", "dry_run", "cache", "workers", "scheduler")),
    Flags(TaskOptions, "Redaction and classification"),
    Flags(ReadSettings, "Reading the data"),
    Flags(ModelSettings, "Calling the model"),
    Flags(RunOptions, "More"),
    Flags(Config, "More", ("train",)),
)
def main(
    config: ConfigFile = None, *, tests: Tests = None, out: Out = Path("probemark-run"), **options: Any
) -> int:
    settings = load_config(config).overlaid(**options)
    if not settings.dry_run:
        return _run(settings, tests, out)
    evaluate(None, tests=tests, config=settings)
    say("Nothing was sent. The answers' tokens come on top; repeated and cached inputs are not sent.")
    return 0


@command()
def demo(out: Out = Path("probemark-demo")) -> int:
    # The sample has few names, so more fills of their places would tell little.
    config = {"model": _DEMO_MODEL, "data": built_in_sample(), "tests": {"defaults": {"max_cases": 320}}}
    status = _run(load_config(config), None, out)
    return 0 if status == 1 else status


@command(Flags(Config, None, ("data", "task", "limit", "seed")), Flags(ReadSettings, "Reading the data"))
def generate(
    config: ConfigFile = None,
    *,
    tests: Tests = None,
    out: Annotated[Path, Option(metavar="FILE.jsonl", help="The case file to write.")],
    **options: Any,
) -> int:
    plan = Plan.of(load_config(config).overlaid(**options), tests)
    chosen = {name: test for name, test in plan.tests.items() if test.entry.has_cases}
    if not chosen:
        raise InputError("None of these tests has cases. Robustness tests, bias tests and the audits do.")
    check_file(out, plan.inputs)
    for message in plan.notices:
        print_notice(message)
    sample, made = replace(plan, tests=chosen).set_up(print_notice)
    cases = (case for at, sentence, _ in sample for test in made for case in test.cases(at, sentence))
    with replacing(out):
        counts = write_cases(out, cases, plan.data.language)
    say(f"Wrote {counts.total():,} cases of {len(counts)} tests to {out}")
    return 0


def _run(config: Config, tests: list[str] | None, out: Path) -> int:
    config._command = safe_command(["probemark", *sys.argv[1:]])
    if config.model_options().timeout:
        abandon_threads.set()
    # With transformers imported, the last collection takes over a second. A user's code may need it to flush.
    if str(config.model.model).startswith(("hf:", "spacy:", "presidio:", "gliner:")) and not config.plugins:
        atexit.register(gc.freeze)
    run = evaluate(None, tests=tests, out=out, config=config)
    print_run(run.saved, verbose=config.verbose)
    return run.exit_status
