import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

import probemark
from probemark.data import sample_path
from tests.shared import PUD, ROOT, needs_shared


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


def imported(stderr):
    """Packages, by their submodules too: `-X importtime` omits a module that `import_module` loads."""
    lines = (line for line in stderr.splitlines() if line.startswith("import time"))
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_every_public_name_can_be_imported():
    assert all(getattr(probemark, name) for name in probemark.__all__)


def test_the_version_is_the_changelogs_newest():
    newest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)[1]
    assert python("-m", "probemark", "--version").stdout == f"probemark {newest}\n"


def test_langtests_other_exports_say_what_to_use():
    with pytest.raises(ImportError, match="give Harness a function"):
        from probemark import ModelAPI  # noqa: F401


def test_help_imports_nothing_heavy():
    done = python("-X", "importtime", "-m", "probemark", "--help")
    assert "compare" in done.stdout
    assert not imported(done.stderr) & {"numpy", "pydantic", "pandas", "torch", "yaml"}


@pytest.mark.real_model
def test_the_wheel_runs_a_real_model_outside_the_checkout_and_a_second_run_sends_nothing(tmp_path):
    assert python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT).returncode == 0
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in python("-c", "import probemark; print(probemark.__file__)", **options).stdout
    runs = []
    for out in ("first", "second"):
        flags = ["--model", "hf:dslim/distilbert-NER", "--data", sample_path(), "--limit", 20, "--out", out]
        flags += [
            "--tests",
            "min_micro_f1_score,uppercase,add_typo,replace_to_black_firstnames,swap_entities",
        ]
        done = python("-X", "importtime", "-m", "probemark", "run", *flags, **options)
        assert done.returncode == 1, done.stderr[-2000:]
        runs.append((json.loads((tmp_path / out / "results.json").read_bytes()), imported(done.stderr)))
    (first, cold_imports), (second, warm_imports) = runs
    assert first["results"][0]["value"] > 0.7
    assert first["requests"]["sent"] == second["requests"]["cached"] > 100
    assert (second["requests"]["sent"], second["results"]) == (0, first["results"])
    assert "torch" in cold_imports - warm_imports


@needs_shared
@pytest.mark.real_model
def test_bert_scores_on_english_pud_as_seqeval_scores_it(tmp_path):
    flags = ["--model", "hf:dslim/bert-base-NER", "--data", PUD, "--tests", "min_micro_f1_score"]
    assert python("-m", "probemark", "run", *flags, "--out", tmp_path / "run").returncode == 0
    [result] = json.loads((tmp_path / "run/results.json").read_bytes())["results"]
    assert result["value"] == pytest.approx(0.8097, abs=0.0005)
