import runpy
from itertools import product
from pathlib import Path

import pytest
from typer.testing import CliRunner

from probemark.cli.app import app

PEOPLE = ["Ingrid", "Tomasz", "Amara", "Kenji", "Priya", "Mateo", "Yusuf", "Freya", "Dmitri", "Chiara"]
TESTED = ["We met {} at the station .", "They asked {} for help .", "Later {} wrote a long letter ."]
UNTESTED = [
    " ".join(parts) + " ."
    for parts in product(
        ["We saw {}", "Then {} sang", "They paid {}"], ["in the garden", "after dinner", "on the train"]
    )
]


def conll(frames, people=PEOPLE):
    lines = (
        f"{name} B-PER" if word == "{}" else f"{word} O" if word else ""
        for frame, name in product(frames, people)
        for word in (*frame.split(), "")
    )
    return "\n".join(lines)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in a folder that holds test.conll and texts.txt, which share no sentence."""
    monkeypatch.chdir(tmp_path)
    Path("test.conll").write_text(conll(TESTED), encoding="utf-8")
    Path("texts.txt").write_text("\n".join(f.format(name) for f, name in product(UNTESTED, PEOPLE)))
    return lambda line, *more: CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)


@pytest.fixture
def repaired(cli):
    """Tests a model, which must fail, and repairs it."""

    def invoke(model, tests, *, run="", repair="", both=()):
        before = cli(
            f"run --model {model} --data test.conll --tests {tests} --shrink 0 --out run {run}", *both
        )
        assert before.exit_code == 1, before.output
        return cli(f"repair run --data texts.txt --out mended {repair}", *both)

    return invoke


def predict(*texts):
    return runpy.run_path("mended/predict.py")["predict"](list(texts))
