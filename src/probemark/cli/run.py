"""`probemark run`, `demo` and `generate`."""

import atexit
import gc
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from probemark.cli.config import config_with_flags
from probemark.cli.messages import notice, say, status_of
from probemark.core.loop import Loop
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


def run_tests(out: Path, **flags: Any) -> int:
    plan = _plan(**flags)
    if not plan.config.dry_run:
        return _execute(plan, out)
    print(Pipeline(plan, out, notice).dry_run())
    say("Nothing was sent. The answers' tokens come on top; repeated and cached inputs are not sent.")
    return 0


def run_demo(out: Path) -> int:
    plan = _plan(model=_DEMO_MODEL, data=str(sample_path()))
    plan.data.source = "the built-in sample (model-written and model-labelled)"
    status = _execute(plan, out)
    return 0 if status == 1 else status


def generate_cases(out: Path, **flags: Any) -> int:
    plan = _plan(**flags)
    tests = {name: test for name, test in plan.selection.ner.items() if test.entry.has_cases}
    if not tests:
        raise InputError("None of these tests has cases. Robustness tests, bias tests and the audits do.")
    plan = replace(plan, selection=replace(plan.selection, ner=tests))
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
    flags |= flags.pop("reading", {}) | flags.pop("calling", {})
    given = {name: value for name, value in flags.items() if value is not False}
    if given.pop("no_cache", None):
        given["cache"] = False
    if headers := [header.partition(":") for header in given.pop("header", ())]:
        if not all(colon for _, colon, _ in headers):
            raise InputError("--header takes 'Name: value'")
        given["headers"] = {name.strip(): value.strip() for name, _, value in headers}
    return Plan.of(
        config_with_flags(config, given), names, command=safe_command(["probemark", *sys.argv[1:]])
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
