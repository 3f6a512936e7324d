"""`probemark run`, `demo` and `generate`."""

import atexit
import gc
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from probemark.cli.messages import notice, say, status_of
from probemark.cli.options import ConfigFile, Flags, Tests, command
from probemark.core.config import Config, load_config
from probemark.core.loop import Loop
from probemark.core.options import ModelSettings, ReadSettings, RunOptions, VerdictOptions
from probemark.core.plan import Plan
from probemark.core.run import Pipeline
from probemark.core.task import Record
from probemark.data import sample_path
from probemark.errors import InputError
from probemark.report.terminal import print_run
from probemark.secrets import safe_command
from probemark.store.case_file import write_cases
from probemark.store.ownership import check_file
from probemark.store.schema import Run
from probemark.tasks.ner.study import NerStudy

_DEMO_MODEL = "hf:dslim/distilbert-NER"


Out = Annotated[Path, Option(metavar="DIR", help="Where to save the run.")]


@command(
    Flags(Config, None, ("model", "data", "task", "limit", "seed", "verbose")),
    Flags(VerdictOptions, "What passes"),
    Flags(RunOptions, "Cost and speed", ("until_decided", "dry_run", "cache", "workers", "scheduler")),
    Flags(ReadSettings, "Reading the data"),
    Flags(ModelSettings, "Calling the model"),
    Flags(RunOptions, "More"),
    Flags(Config, "More", ("train",)),
)
def main(
    config: ConfigFile = None, *, tests: Tests = None, out: Out = Path("probemark-run"), **options: Any
) -> int:
    plan = _plan(config, tests, **options)
    if not plan.config.dry_run:
        return _execute(plan, out)
    print(Pipeline(plan, out, notice).dry_run())
    say("Nothing was sent. The answers' tokens come on top; repeated and cached inputs are not sent.")
    return 0


@command()
def demo(out: Out = Path("probemark-demo")) -> int:
    plan = _plan(model=_DEMO_MODEL, data=str(sample_path()))
    plan.data.source = "the built-in sample (model-written and model-labelled)"
    status = _execute(plan, out)
    return 0 if status == 1 else status


@command(Flags(Config, None, ("data", "limit", "seed")), Flags(ReadSettings, "Reading the data"))
def generate(
    config: ConfigFile = None,
    *,
    tests: Tests = None,
    out: Annotated[Path, Option(metavar="FILE.jsonl", help="The case file to write.")],
    **options: Any,
) -> int:
    plan = _plan(config, tests, **options)
    chosen = {name: test for name, test in plan.selection.ner.items() if test.entry.has_cases}
    if not chosen:
        raise InputError("None of these tests has cases. Robustness tests, bias tests and the audits do.")
    plan = replace(plan, selection=replace(plan.selection, ner=chosen))
    check_file(out, plan.inputs)
    for message in (*plan.config.notices, *plan.selection.notices):
        notice(message)
    loop = Loop(NerStudy(plan, Record(Run(), None, notice)), plan.sampling)
    cases = (
        case for at, sentence, _ in loop.sample for trial in loop.trials for case in trial.cases(at, sentence)
    )
    counts = write_cases(out, cases, plan.data.language)
    say(f"Wrote {counts.total():,} cases of {len(counts)} tests to {out}")
    return 0


def _plan(config: Path | None = None, tests: list[str] | None = None, **flags: Any) -> Plan:
    names = [name.strip() for names in tests or () for name in names.split(",") if name.strip()]
    if tests and not names:
        raise InputError("--tests names no test. `probemark list` shows them all.")
    return Plan.of(
        load_config(config).overlaid(**flags), names, command=safe_command(["probemark", *sys.argv[1:]])
    )


def _execute(plan: Plan, out: Path) -> int:
    pipeline = Pipeline(plan, out, notice)
    try:
        saved = pipeline.execute()
        print_run(saved)
        say(f"Saved in {out}. Open {out / 'report.html'} for the whole report.")
        status = saved.run.exit_status
    except (Exception, KeyboardInterrupt) as error:
        status = status_of(error)
    if pipeline.recording.left_a_call_hanging:
        # Threads that the hung model started would keep the process from ending.
        sys.stdout.flush()
        os._exit(status)
    # With transformers imported, the last collection takes over a second. A user's code may need it to flush.
    if all(model and model.self_contained for model in pipeline.models) and not plan.config.plugins:
        atexit.register(gc.freeze)
    return status
