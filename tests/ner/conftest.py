import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from probemark.cli.app import app

_REPLAY = """
import json

with open("answers.json", encoding="utf-8") as file:
    ANSWERS = json.load(file)


def predict(texts):
    return [[tuple(span) for span in ANSWERS.get(text, [])] for text in texts]
"""


def _lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else None


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """Runs the command with a model that gives set answers. `data` is a file, or each text's gold spans."""
    monkeypatch.chdir(tmp_path)

    def run(data, answers, flags, config=None):
        if isinstance(data, dict):
            records = (
                {"text": text} | ({} if gold is None else {"label": gold}) for text, gold in data.items()
            )
            data = Path("data.jsonl")
            data.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        Path("answers.json").write_text(json.dumps(answers))
        model = Path(f"replay{len(list(Path().glob('replay*.py')))}.py")
        model.write_text(_REPLAY)
        line = [
            "run",
            "--model",
            f"python:{model}:predict",
            "--data",
            str(data),
            "--out",
            "run",
            *flags.split(),
        ]
        if config:
            Path("config.json").write_text(json.dumps(config))
            line.append("config.json")
        done = CliRunner().invoke(app, line, catch_exceptions=False)
        assert done.exit_code in (0, 1), done.output
        saved = json.loads(Path("run/results.json").read_text("utf-8"))
        return SimpleNamespace(
            status=done.exit_code,
            results=saved["results"],
            rows={(row["metric"], row["group"]): row for row in saved["results"]},
            notices="\n".join(saved["notices"]),
            lines=lambda name: _lines(Path("run", f"{name}.jsonl")),
        )

    return run
