"""Small saved runs, written as a real run writes them."""

from contextlib import chdir

from typer.testing import CliRunner

from probemark.cli.app import app
from probemark.core.figures import GOLD, Cell, Curve, Grid, Table
from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.stats import Estimate, MarkDefinition, wilson
from probemark.store.reading import open_run
from probemark.store.schema import DataInfo, RunSummary
from probemark.store.schema import TestInfo as Info
from probemark.store.writing import RunWriter
from probemark.text import Edit, apply_edits

RATE_MARKS = MarkDefinition(
    "rate", {0: (0.95, 1), 1: (0.85, 0.95), 2: (0.7, 0.85), 3: (0, 0.7)}, ["Brittleness"], ""
)
GAP_MARKS = MarkDefinition("gap", [0, 0.03, 0.1, 0.3, 1], ["Outcome disparity"], "")
# Markup of every format, terminal escapes, characters that XML forbids, and a lone surrogate.
NASTY = '</script><img src=x onerror="window.hit=1"><!-- ]]> & [bold red]x[/] | `a` *b* '
NASTY += "\x1b[31m\x00\ufffe\ud800\u202e"


def rate_result(
    test, passed, n, *, category="robustness", threshold=0.7, metric="pass_rate", group=None, **more
):
    estimate = Estimate(passed / n, wilson(passed / n, n)) if n else Estimate()
    more = {"scale": "share", "severity": 1 - passed / n if n else 0, "cases": {"test": test}} | more
    return Gate().judge(
        Result(category, test, group, metric, n=n, **more).measured(estimate, RATE_MARKS, threshold)
    )


def gap_result(test, value, interval, **more):
    more = {"role": "gap", "rule": "significant", "unit": "names", "n": 200, "severity": value} | more
    row = Result("fairness", test, None, "gap", summary=f"In {test}, one group is served worse.", **more)
    return Gate().judge(row.measured(Estimate(value, interval), GAP_MARKS, 0.03, "max"))


def judged(results, **fields):
    run = RunSummary(results=list(results), **fields)
    run.verdict = run.gate.verdict(run.results, run.named, run.requests.failed)
    return run


def case(test, original, edits, expected, actual, failures=(), sentence=0, **more):
    return {
        "id": f"{test}-{sentence}",
        "test": test,
        "sentence": sentence,
        "original": original,
        "test_case": apply_edits(original, [Edit(*edit) for edit in edits]),
        "edits": edits,
        "gold_original": None,
        "gold": None,
        "expected": expected,
        "actual": actual,
        "pass": not failures,
        **({"failures": list(failures)} if failures else {}),
        **more,
    }


def lost(span):
    return {"kind": "lost", "expected": span, "actual": None}


def shouted(test, name, sentence=0, *, label="LOC", fails=True, tail=" won the match.", **more):
    """A case in which `name` is put in capitals, and lost if the case fails."""
    span = [0, len(name), label]
    edits = [[0, len(name), name.upper()]]
    actual, failures = ([], [lost(span)]) if fails else ([span], [])
    return case(test, name + tail, edits, [span], actual, failures, sentence, **more)


def save(folder, results, cases=(), sentences=(), **fields):
    tests = {row.test: Info(row.category, f"About {row.test}.") for row in results}
    defaults = {"model": "python:toy.py:tag", "tests": tests, "data": DataInfo("toy.conll", 100, 100, 150)}
    with RunWriter(folder) as writer:
        for line in cases:
            writer.add_case(line)
        for line in sentences:
            writer.add_sentence(line)
        writer.add_results(judged(results, **defaults | fields))
        writer.publish()
    return open_run(folder)


def real_run(folder, flags, out="run"):
    """`probemark run`, with paths that start from `folder`."""
    with chdir(folder):
        CliRunner().invoke(app, ["run", *flags.split(), "--no-cache", "--out", out], catch_exceptions=False)
    return open_run(folder / out)


def ordinary(folder, **fields):
    """One test of each status, with cases."""
    span = [0, 10, "LOC"]
    shrunk = {"minimal_edits": [[1, 10, "ZBEKISTAN"]], "minimal_failure": lost(span)}
    cases = [shouted("uppercase", "Uzbekistan", **shrunk)]
    cases += [shouted("uppercase", "Oslo", i) for i in range(1, 30)]
    cases += [shouted("uppercase", "Lima", i, fails=False) for i in range(30, 40)]
    relabelled = {"kind": "label_changed", "expected": [0, 4, "PER"], "actual": [0, 4, "ORG"]}
    cases += [case("add_typo", "Anna left.", [[1, 2, "m"]], [[0, 4, "PER"]], [[0, 4, "ORG"]], [relabelled])]
    recall = {"category": "accuracy", "metric": "recall", "role": "group", "unit": "entities"}
    results = [
        rate_result(
            "uppercase", 10, 40, summary="Capitals lose entities.", advice="Try `probemark repair RUN`."
        ),
        rate_result("add_typo", 7, 8),
        rate_result("lowercase", 0, 0, note="No sentence changed."),
        rate_result(
            "min_recall_score", 199, 200, **recall, group="LOC", cases={"test": GOLD, "missed": "LOC"}
        ),
        rate_result(
            "min_recall_score", 100, 200, **recall, group="ORG", cases={"test": GOLD, "missed": "ORG"}
        ),
    ]
    sentences = [
        {
            "sentence": 0,
            "text": "Acme hired Bo.",
            "gold": [[0, 4, "ORG"], [11, 13, "PER"]],
            "predicted": [[11, 13, "PER"]],
        },
        {"sentence": 1, "text": "Bo left.", "gold": [[0, 2, "PER"]], "predicted": [[0, 2, "PER"]]},
    ]
    confusion = [("ORG", None, 1), ("PER", "PER", 2)]
    return save(folder, results, cases, sentences, confusion=confusion, **fields)


def hostile(folder):
    """NASTY wherever a user's text can reach."""
    broken = shouted("add_typo", "Oslo", 1, tail=NASTY) | {"pass": None, "actual": None, "error": NASTY}
    shrunk = {
        "minimal_edits": [[0, len(NASTY), NASTY.upper()]],
        "minimal_failure": lost([0, len(NASTY), NASTY]),
    }
    attempt = {
        "prompt": NASTY,
        "metadata": {},
        "repetition": 0,
        "answer": NASTY,
        "reading": NASTY,
        "status": "read",
    }
    figures = [
        Table(NASTY, [NASTY], [[NASTY]], [{"test": NASTY}], caption=NASTY),
        Grid(NASTY, NASTY, NASTY, [Cell(NASTY, NASTY, NASTY, 1, {"group": NASTY})]),
        Curve(NASTY, NASTY, NASTY, {NASTY: [(0.5, 0.5)]}, marked={NASTY: 0.5}),
    ]
    said = dict.fromkeys(["note", "summary", "advice", "label", "unit"], NASTY)
    results = [
        rate_result(NASTY, 1, 9, figures=figures, **said),
        rate_result("add_typo", 9, 9, errors=1),
        rate_result("min_f1_score", 1, 9, category="accuracy", metric="f1", group=NASTY),
        gap_result("name_audit", 0.5, (0.4, 0.6), harm_types=[NASTY]),
        rate_result("direct", 1, 9, category="probes", metric=NASTY, normalised=0.5),
    ]
    cases = [
        shouted(NASTY, NASTY, label=NASTY, group=NASTY, **shrunk),
        broken,
        {"id": "1", "test": "direct", "metadata": {}, "attempts": [attempt]},
    ]
    card = {"method": NASTY, "source": NASTY, "offensive": True}
    return save(
        folder,
        results,
        cases,
        [{"sentence": 0, "text": NASTY, "gold": [[0, 20, NASTY]], "predicted": []}],
        model="=" + NASTY,
        notices=[NASTY],
        not_tested=[NASTY],
        command=["probemark", NASTY],
        versions={NASTY: NASTY},
        tests={NASTY: Info("robustness", NASTY, {NASTY: NASTY}), "direct": Info("probes", NASTY, card=card)},
        data=DataInfo(NASTY, 9, 9, 9, 2, {NASTY: NASTY}),
        confusion=[(NASTY, None, 1)],
    )
