"""`probemark run`, `demo` and `generate`."""

import atexit
import gc
import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from probemark.cli.main import say, status_of
from probemark.cli.request import Request
from probemark.datasets import sample_path
from probemark.errors import InputError
from probemark.ner.perturbations import PERTURBATIONS
from probemark.ner.trials.base import Inapplicable
from probemark.pipeline.plan import Plan
from probemark.pipeline.run import Pipeline
from probemark.report.terminal import print_run
from probemark.runs.case_file import write_cases

_DEMO_MODEL = "hf:dslim/distilbert-NER"
_CHARACTERS_A_TOKEN = 4


def run_tests(request: Request) -> int:
    plan = request.plan()
    if request.dry_run:
        return _dry_run(plan)
    return _execute(plan, request.out)


def run_demo(out: Path) -> int:
    plan = Request(out=out, model=_DEMO_MODEL, data=str(sample_path())).plan()
    plan.data.source = "the built-in sample (model-written and model-labelled)"
    status = _execute(plan, out)
    return 0 if status == 1 else status


def _execute(plan: Plan, out: Path) -> int:
    pipeline = Pipeline(plan, _notice)
    try:
        saved = pipeline.execute(out)
        print_run(saved)
        say(f"Saved in {out}. Open {out / 'report.html'} for the whole report.")
        status = saved.run.exit_status
    except (Exception, KeyboardInterrupt) as error:
        status = status_of(error)
    if pipeline.left_a_call_hanging:
        # Threads that the hung model started would keep the process from ending.
        sys.stdout.flush()
        os._exit(status)
    # With transformers imported, the last collection takes over a second. A user's code may need it to flush.
    own_code_only = all(perturbation.built_in for perturbation in PERTURBATIONS.values())
    if isinstance(plan.model, str) and plan.model.startswith("hf:") and own_code_only:
        atexit.register(gc.freeze)
    return status


def generate_cases(request: Request) -> int:
    plan = request.plan()
    tests = {name: test for name, test in plan.selection.ner.items() if test.entry.has_cases}
    if not tests:
        raise InputError("None of these tests has cases. Robustness tests, bias tests and the audits do.")
    plan = replace(plan, selection=replace(plan.selection, ner=tests))
    if request.out.exists() and request.out.resolve() == Path(plan.data.source).resolve():
        raise InputError(f"{request.out} is the data itself; choose another name for --out")
    for notice in (*plan.selection.notices, *plan.data.notices):
        _notice(notice)
    for trial in plan.suite().trials:
        if isinstance(trial, Inapplicable):
            _notice(f"No cases for {trial.test.name}. {trial.reason}")
    counts = write_cases(request.out, plan.cases())
    say(f"Wrote {counts.total():,} cases of {len(counts)} tests to {request.out}")
    return 0


def _dry_run(plan: Plan) -> int:
    """Print what a run would send if nothing were cached."""
    rows = _ner_calls(plan) if plan.selection.ner else []
    if plan.selection.probes:
        from probemark.pipeline.probes import plan_calls

        rows += plan_calls(
            plan.selection.probes,
            seed=plan.seed,
            limit=plan.limit,
            open_data_only=plan.open_data_only,
            notify=_notice,
        )
    rows.append(("total", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    width = max(len(name) for name, _, _ in rows)
    print(f"{'test':<{width}}  {'calls':>10}  {'input tokens, about':>20}")
    for name, calls, tokens in rows:
        print(f"{name:<{width}}  {calls:>10,}  {tokens:>20,}")
    say("Nothing was sent. The answers' tokens come on top; repeated and cached inputs are not sent.")
    return 0


def _ner_calls(plan: Plan) -> list[tuple[str, int, int]]:
    calls = Counter({"original sentences": len(plan.units)})
    characters = Counter({"original sentences": sum(len(unit.sentence.text) for unit in plan.units)})
    for case in plan.cases():
        calls[case.test] += 1
        characters[case.test] += len(case.test_case)
    return [(name, count, characters[name] // _CHARACTERS_A_TOKEN) for name, count in calls.items()]


def _notice(notice: str) -> None:
    say(notice, "notice")
