"""No text from the data reaches what CI shows of a redactor, or any report under --no-text."""

import base64
import json
import re
import zipfile
import zlib
from contextlib import chdir

import pytest
from typer.testing import CliRunner

from probemark.cli.app import app
from probemark.report.privacy import hide

MODELS = """
import re

def found(pattern, texts):
    matches = [re.finditer(pattern, text) for text in texts]
    return [[(*m.span(), "PER" if m[0][0] == "Q" else "CARD", 0.9) for m in own] for own in matches]

def sound(texts):
    return found(r"Quill\\w+ Zor\\w+|\\d{4} \\d{4}", texts)

def leaky(texts):
    return found(r"Quill\\w+|\\d{3}(?= )", texts)

def raises(texts):
    if any("7003" in text for text in texts):
        raise RuntimeError(f"cannot read {texts[-1]}")
    return leaky(texts)
"""
# Every word of the data but the commonest has one of these in it.
DATA = re.compile("(?i)quill|zorb|wombat|(?<!\\w)4111(?!\\w)|\\b70\\d\\d ")
FORMATS = [".md", ".xml", ".json", ".csv", ".xlsx"]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("private"), []
    for i in range(40):
        name = f"Quill{'a' * (i % 5 + 1)} Zorba"
        spans = [(7, 7 + len(name), "PER"), (11 + len(name), 20 + len(name), "CARD")]
        entities = [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]
        rows.append(json.dumps({"text": f"Wombat {name} on {7000 + i} 4111.", "entities": entities}) + "\n")
    (folder / "pii.jsonl").write_text("".join(rows))
    (folder / "toy.py").write_text(MODELS)

    def run(line, *files):
        """What it prints, and what those files then hold."""
        if line.startswith("run"):
            line += " --data pii.jsonl --no-cache --tests max_leak_rate,error_analysis,uppercase,min_f1_score"
        with chdir(folder):
            done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert done.exit_code != 2, done.output
        return done.output + "".join(content(folder / name) for name in files)

    for model in ("sound", "leaky"):
        run(f"run --model python:toy.py:{model} --match masked --out {model}")
    return run


def content(path):
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            return "".join(archive.read(name).decode() for name in archive.namelist())
    text = path.read_text(encoding="utf-8")
    packed = r'"(eJ[\w+/=]+)"'
    return re.sub(packed, lambda found: zlib.decompress(base64.b64decode(found[1])).decode(), text)


@pytest.mark.parametrize("model", ["leaky", "raises"])
def test_a_masked_run_shows_shapes_and_where_to_look(command, model):
    line = f"run --model python:toy.py:{model} --match masked --verbose --out r"
    shown = command(line, "r/junit.xml", "r/results.json")
    assert not DATA.findall(shown)
    assert re.search(r"shaped “(Xx+ Xxxxx|9999 9999)”, partly masked: sentence \d+ in sentences.jsonl", shown)
    assert DATA.search(command("report r --out r.html", "r.html"))


@pytest.mark.parametrize("suffix", FORMATS)
def test_its_reports_hold_no_text(command, suffix):
    assert not DATA.findall(command(f"report leaky --out r{suffix}", f"r{suffix}"))


@pytest.mark.parametrize("flags", ["--out c.md", "--out c.json", "--out c.md --json", "--out c.md --drift"])
def test_its_comparisons_hold_no_text(command, flags):
    assert not DATA.findall(command(f"compare sound leaky --verbose {flags}", flags.split()[1]))


def test_show_text_puts_it_back(command):
    assert DATA.search(command("run --model python:toy.py:leaky --match masked --show-text --out shown"))
    assert DATA.search(command("report leaky --show-text --out r.md", "r.md"))
    assert DATA.search(command("compare sound leaky --show-text"))


def test_no_text_does_the_same_for_any_run_and_format(command):
    assert DATA.search(command("run --model python:toy.py:raises --out plain", "plain/junit.xml"))
    for suffix in [*FORMATS, ".html"]:
        for runs in ("plain", "plain leaky"):
            assert not DATA.findall(command(f"report {runs} --no-text --out r{suffix}", f"r{suffix}"))


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_the_auditors_copy_has_the_verdict_the_limits_the_method_and_the_hashes(command, suffix):
    copy = command(f"report leaky --no-text --out a{suffix}", f"a{suffix}")
    for part in ("Fail: ", "≤ 5%", "A value leaks unless", "no text from the data"):
        assert part in copy
    assert sorted(re.findall(r"Hash of the (\w+)\D{2,12}[0-9a-f]{64}", copy)) == ["config", "data", "results"]


@pytest.mark.parametrize(
    ("message", "hidden"),
    [
        (
            "The model's spans, such as 'Ann' in \"O'Neil\".",
            "The model's spans, such as 'Xxx' in \"X'Xxxx\".",
        ),
        (
            "It raised on 2 inputs: ValueError: Ann Berg",
            "It raised on 2 inputs: ValueError: (message hidden)",
        ),
        ("line 12: ann@b.se and 123456", "line 12: xxx@x.xx and 999999"),
    ],
)
def test_a_message_keeps_its_sense_without_its_text(message, hidden):
    assert hide(message) == hide(hidden) == hidden


def test_a_hidden_error_keeps_the_flags_that_it_advises_and_nothing_else():
    lead = "The model raised an error on 3 inputs: "
    hidden = hide(f"{lead}Ann Lee is no entity (see --reply-field): --ann-lee --reply-field=Ann")
    assert hidden == hide(hidden) == f"{lead}(message hidden; see --reply-field)"
