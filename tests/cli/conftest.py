import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from probemark.cli.app import app

SENTENCES = [
    "Maria/B-PER Lopez/I-PER said she left Japan/B-LOC .",
    "Mr James/B-PER Miller/I-PER lost his bag in Kenya/B-LOC .",
    "Acme/B-ORG opened an office in Peru/B-LOC .",
    "it rained all day",
]
MODELS = """
import re

KNOWN = {"Maria Lopez": "PER", "James Miller": "PER", "Acme": "ORG"}
KNOWN |= {"Japan": "LOC", "Kenya": "LOC", "Peru": "LOC"}


def lookup(texts, known=KNOWN, flags=0):
    with open("calls.txt", "a") as calls:
        calls.write("x" * len(texts))
    return [
        [(*found.span(), label) for name, label in known.items() for found in re.finditer(name, text, flags)]
        for text in texts
    ]


def any_case(texts):
    return lookup(texts, flags=re.IGNORECASE)


def nothing(texts):
    return [[] for _ in texts]


def other_names(texts):
    names = {"PER": "PERSON", "LOC": "GPE", "ORG": "FIRM"}
    return lookup(texts, {name: names[label] for name, label in KNOWN.items()})


def dates(texts):
    return lookup(texts, {"day": "DATE"})


def men_only(texts):
    return lookup(texts, {name: label for name, label in KNOWN.items() if name != "Maria Lopez"})


def breaks_on_peru(texts):
    if any("PERU" in text for text in texts):
        raise RuntimeError("no Peru")
    return any_case(texts)
"""


def write_conll(path, sentences):
    words = ([word.partition("/") for word in sentence.split()] for sentence in sentences)
    blocks = ("".join(f"{token} {tag or 'O'}\n" for token, _, tag in sentence) for sentence in words)
    Path(path).write_text("\n".join(blocks), encoding="utf-8")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in a folder that holds data.conll and models.py."""
    monkeypatch.chdir(tmp_path)
    write_conll("data.conll", SENTENCES)
    Path("models.py").write_text(MODELS)

    def invoke(line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False)

    return invoke


@pytest.fixture
def run(cli):
    """Runs one of the functions in models.py, and reads what the run saved."""

    def strict(constant):
        raise AssertionError(f"{constant} is not JSON")

    def invoke(function, flags="", data="data.conll"):
        done = cli(
            f"run --model python:models.py:{function} --out out {flags}" + (f" --data {data}" if data else "")
        )
        assert Path("out/results.json").exists(), done.stderr
        saved = json.loads(Path("out/results.json").read_text(encoding="utf-8"), parse_constant=strict)
        return SimpleNamespace(
            status=done.exit_code,
            stdout=done.stdout,
            stderr=done.stderr,
            saved=saved,
            results=saved["results"],
            rows={(row["test"], row["group"], row["metric"]): row for row in saved["results"]},
            cases=[
                json.loads(line) for line in Path("out/cases.jsonl").read_text(encoding="utf-8").splitlines()
            ],
        )

    return invoke
