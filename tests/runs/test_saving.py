import json
from pathlib import Path

import pytest

from probemark.core.result import Result
from probemark.errors import InputError
from probemark.store.reading import open_run
from probemark.store.schema import RunSummary
from probemark.store.writing import RunWriter


def save(folder, model, text="plain"):
    run = RunSummary(model=model, results=[Result("robustness", "t", None, "pass_rate", 0.5, (0.1, 0.9))])
    with RunWriter(folder) as writer:
        writer.add_case({"original": text, "model": model})
        writer.add_results(run)
        writer.publish()
    return run


def test_a_run_reads_back_whatever_its_text(tmp_path):
    text = "a\u2028b\x85c\ud800😀\n"
    run = save(tmp_path / "run", text, text)
    saved = open_run(tmp_path / "run")
    assert (saved.run, [case["original"] for case in saved.cases()]) == (run, [text])
    assert len((tmp_path / "run/cases.jsonl").read_text(encoding="utf-8").splitlines()) == 1


def test_a_run_that_breaks_leaves_the_earlier_one(tmp_path):
    save(tmp_path / "run", "old")
    with pytest.raises(OSError, match=r"No space.*run"), RunWriter(tmp_path / "run") as writer:
        writer.add_case({"model": "new"})
        raise OSError(28, "No space left on device")
    assert [case["model"] for case in open_run(tmp_path / "run").cases()] == ["old"]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("moves", [0, 1, 2])
def test_a_replacement_cut_short_is_finished_by_the_next_reader(tmp_path, monkeypatch, moves):
    save(tmp_path / "run", "old")
    replace, allowed = Path.replace, iter(range(moves))

    def dying(path, target):
        if next(allowed, None) is None:
            raise SystemExit
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", dying)
        save(tmp_path / "run", "new")
    saved = open_run(tmp_path / "run")
    assert (saved.run.model, [case["model"] for case in saved.cases()]) == ("new", ["new"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ('{"format": 2}', "format is 2"),
        (json.dumps({"format": 1, "seed": []}), "seed"),
    ],
)
def test_a_damaged_run_says_why(tmp_path, content, cause):
    (tmp_path / "results.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        open_run(tmp_path)
