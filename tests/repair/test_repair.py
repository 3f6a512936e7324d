"""`probemark repair` on stand-ins whose fault is known."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.generators.conftest import server  # noqa: F401
from tests.generators.standin import Response
from tests.repair.conftest import PEOPLE, TESTED, conll, predict

NAMES = "|".join(PEOPLE)
MODELS = f"""
import re

def find(text):
    return [(*name.span(), "PER") for name in re.finditer(r"\\b({NAMES})\\b", text)]

def cased(texts):
    return list(map(find, texts))

def short(texts):
    return [find(text[:150]) for text in texts]

def first_line(texts):
    return [find(text.partition("\\n")[0]) for text in texts]

def once(texts):
    return [[span for span in find(text) if text.index(text[span[0] : span[1]]) == span[0]] for text in texts]

def ascii_only(texts):
    return [find(text) if text.isascii() else [] for text in texts]

class Tagger:
    def predict(self, texts):
        return [[dict(start=a, end=b, entity_group=kind) for a, b, kind in find(text)] for text in texts]

def tokens(texts):
    return [[(start, end, "B-PER") for start, end, _ in find(text)] for text in texts]

def redact(text):
    return re.sub(r"\\b({NAMES})\\b", "[NAME]", text)

def wary(text):
    return redact(text).replace("letter", "[NAME]")
"""


@pytest.fixture(autouse=True)
def models(cli):
    Path("models.py").write_text(MODELS)


@pytest.mark.parametrize(
    ("function", "test", "remedy"),
    [
        ("cased", "lowercase,uppercase", "restore_case"),
        ("Tagger", "uppercase", "restore_case"),
        ("short", "add_long_context", "windows of 120"),
        ("first_line", "add_new_lines", "normalise_spaces"),
        ("once", "repeat_mentions", "repeats"),
        ("ascii_only", "add_zero_width_spaces,add_homoglyphs", "normalise_unicode"),
        ("ascii_only", "add_non_ascii_context", "strip_accents"),
    ],
)
def test_each_fault_gets_its_remedy_and_the_test_then_passes(repaired, cli, function, test, remedy):
    done = repaired(f"python:models.py:{function}", test)
    assert done.exit_code == 0, done.output
    assert re.search(f"Repaired with [^:]*{remedy}:", done.stdout)
    assert ("windows of" in done.output) == ("context" in test or "repeat" in test)
    assert (
        cli(f"run --model python:mended/predict.py:predict --data test.conll --tests {test}").exit_code == 0
    )


def test_the_repair_runs_without_probemark_wherever_it_is_moved(repaired, tmp_path):
    done = repaired("python:models.py:cased", "min_micro_f1_score,uppercase")
    for said in ("30 cases mended, 0 newly broken", "Clean F1 goes from 1.000 to 1.000", "1.00 calls"):
        assert said in done.stdout
    Path("deployed").mkdir()
    for name in ("mended", "models.py"):
        Path(name).rename(f"deployed/{name}")
    script = "import runpy, sys; print(runpy.run_path(sys.argv[1])['predict'](['', 'ASK AMARA']))"
    command = [sys.executable, "-I", "-S", "-c", script, tmp_path / "deployed/mended/predict.py"]
    assert subprocess.check_output(command, text=True, cwd="/") == "[[], [(4, 9, 'PER')]]\n"


def test_when_nothing_helps_nothing_is_written_and_an_earlier_repair_stays(repaired):
    assert repaired("python:models.py:cased", "uppercase").exit_code == 0
    earlier = Path("mended/predict.py").read_text(encoding="utf-8")
    done = repaired(
        "python:models.py:cased",
        "swap_entities,add_ocr_typo,uppercase",
        repair="--tests add_ocr_typo",
    )
    assert (done.exit_code, "Not repaired" in done.stdout) == (1, True)
    assert Path("mended/predict.py").read_text(encoding="utf-8") == earlier
    assert not list(Path().glob(".mended*"))


def test_a_remedy_that_harms_the_runs_own_sentences_is_rejected(repaired):
    """These names are in small letters, in lines that restore_case would change."""
    Path("models.py").write_text(MODELS.replace(NAMES, f"{NAMES}|xq[a-z]"))
    handles = conll([frame.lower() for frame in TESTED], [f"xq{letter}" for letter in "abcdefghij"])
    Path("test.conll").write_text(f"{conll(TESTED)}\n{handles}")
    done = repaired("python:models.py:cased", "min_micro_f1_score,uppercase")
    assert "restore_case       kept" in done.stderr
    assert (done.exit_code, Path("mended").exists()) == (1, False)
    assert re.search("It makes .*micro_f1.* worse", done.stdout)


def test_a_redactor_that_returns_text_still_does(repaired):
    done = repaired("python:models.py:redact", "lowercase,uppercase", run="--task redaction")
    assert done.exit_code == 0, done.output
    assert not any(name.lower() in done.output.lower() for name in PEOPLE)
    assert predict("we  met amara, then\nKenji", "NO ONE") == ["we  met [NAME], then\n[NAME]", "NO ONE"]


def test_capitals_may_be_over_masked_as_much_as_clean_text_was(repaired):
    done = repaired("python:models.py:wary", "max_leak_rate,uppercase", run="--task redaction")
    assert done.exit_code == 0, done.output
    assert predict("KENJI WROTE A LETTER") == ["[NAME] WROTE A [NAME]"]


def test_a_remedy_that_over_masks_more_than_two_points_is_rejected(repaired):
    """The run's own sentences end in a word that the model takes for a name once it has a capital."""
    Path("models.py").write_text(MODELS.replace(NAMES, f"{NAMES}|Xqzzy"))
    Path("test.conll").write_text(conll([f"{frame[:-1]} xqzzy ." for frame in TESTED]))
    done = repaired("python:models.py:redact", "max_leak_rate,uppercase", run="--task redaction")
    assert done.exit_code == 1, done.output
    assert re.search("It makes .*over_masking.* worse", done.stdout)


def test_a_service_is_called_directly_and_its_key_is_not_written(repaired, server):  # noqa: F811
    def respond(body):
        if server.request.headers["x-api-key"] != "k-93ab71c05e":
            return Response({}, 401)
        utf16 = [len(body["text"][:at].encode("utf-16-le")) // 2 for at in range(len(body["text"]) + 1)]
        found = re.finditer(NAMES, body["text"])
        return {
            "entities": [{"start": utf16[m.start()], "end": utf16[m.end()], "type": "PER"} for m in found]
        }

    server.respond = respond
    flags = ("--header", "X-Api-Key: k-93ab71c05e", "--request-field", "text", "--reply-offsets", "utf16")
    with patch.dict(os.environ):
        done = repaired(server.url, "lowercase", both=flags)
        assert "Set MODEL_X_API_KEY" in done.stdout, done.output
        assert predict("🙂 ask amara") == [[(6, 11, "PER")]]
    source = Path("mended/predict.py").read_text(encoding="utf-8")
    assert "93ab71c05e" not in source + done.output
    assert "import" not in "".join(line for line in source.splitlines() if "probemark" in line)


def test_a_reply_that_no_short_call_reads_goes_through_probemark_and_says_so(repaired):
    done = repaired("python:models.py:tokens", "lowercase")
    assert "will ask it through probemark" in done.stderr
    assert predict("ask amara") == [[(4, 9, "PER")]]


def test_a_run_whose_data_is_gone_is_repaired_from_the_sentences_that_it_saved(cli):
    cli("run --model python:models.py:cased --data test.conll --tests lowercase-add_punctuation --out run")
    Path("test.conll").unlink()
    assert cli("repair run --data texts.txt --out mended").exit_code == 0


@pytest.mark.parametrize(
    ("tests", "line", "message"),
    [
        ("lowercase", "--data copy.txt --out mended", "has 0 texts that the run did not test"),
        ("lowercase", "--data texts.txt --out run", "did not write"),
        ("lowercase", "--data texts.txt --out .", "did not write"),
        (
            "lowercase",
            "--data texts.txt --out mended --tests lowercas",
            "not among the run's tests.*lowercase",
        ),
        ("add_punctuation,add_context", "--data texts.txt --out mended", "failed no test"),
    ],
)
def test_bad_input(cli, tests, line, message):
    Path("copy.txt").write_text(
        "\n".join(f.format(name).upper().replace(" .", "!") for f in TESTED for name in PEOPLE)
    )
    cli(f"run --model python:models.py:cased --data test.conll --tests {tests} --out run")
    done = cli(f"repair run {line}")
    assert done.exit_code == 2
    assert re.search(message, " ".join(done.stderr.split()))
    assert json.loads(Path("run/results.json").read_bytes())["results"]
