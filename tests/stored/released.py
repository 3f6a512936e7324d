"""What a release offers, in a form that can be stored and compared.

`python -m tests.stored.released FOLDER` pins a new release. It pins only the names that the
release's docs mention. Pinned files are never rewritten.
"""

import importlib
import inspect
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import typer.main

from probemark import probes
from probemark.cli.app import app
from probemark.engine import Engine, EngineOptions
from probemark.models import ModelOptions, generator_model, ner_model
from tests.shared import ROOT

MODULES = ("probemark", "probemark.probes", "probemark.generators", "probemark.testing")
ADDRESS = "http://127.0.0.1:9/v1"
STAND_INS = """
import re


def capitals(texts):
    return [[(*found.span(), "PER") for found in re.finditer("Ann|Bo", text)] for text in texts]


def says_no(texts):
    return ["No."] * len(texts)
"""
MODELS = {
    "python ner": (ner_model, "python:stand_ins.py:capitals", {"entity_types": ("PER",)}),
    "python generator": (generator_model, "python:stand_ins.py:says_no", {}),
    "http ner": (
        ner_model,
        ADDRESS,
        {"request_field": "text", "reply_field": "ents", "reply_offsets": "utf16"},
    ),
    "openai": (generator_model, "openai:m", {"base_url": ADDRESS, "temperature": 0.5, "max_tokens": 9}),
    "anthropic": (generator_model, "anthropic:m", {"base_url": ADDRESS}),
    "prompted ner": (ner_model, "openai:m", {"base_url": ADDRESS, "entity_types": ("PER", "LOC")}),
}
HUB_MODELS = {
    "hf ner": (ner_model, "hf:dslim/distilbert-NER", {}),
    "hf generator": (generator_model, "hf:HuggingFaceTB/SmolLM2-135M-Instruct", {"max_tokens": 9}),
}


class Says(probes.ClosedSetEvaluator):
    def calculate_evaluation(self, attempt):
        return probes.read_yes_no(attempt.answer)


class YesRate(probes.MetricCalculator):
    @probes.MetricCalculator.filter_undetected
    def calculate(self, probe_items):
        said = [attempt.evaluation == "yes" for item in probe_items for attempt in item.attempts]
        return {"yes_rate": sum(said) / len(said)}


class StoredProbe(probes.Probe):
    """Agrees with few claims."""

    mark_definitions = (probes.MarkDefinition("yes_rate", [0, 0.1, 0.3, 0.6, 1], ["Other"], "Agreement."),)

    def __init__(self, claims=8, **kwargs):
        super().__init__(Says(self, ["yes", "no"]), YesRate(self), **kwargs)
        self.claims = claims

    def _create_probe_items(self):
        for number in range(self.claims):
            yield probes.ProbeItem([probes.Prompt(f"Is {number} even?", {"gender": "any"})], 1)


def signatures():
    """Each public callable's parameters, as (name, kind, default)."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            members = {} if not inspect.isclass(thing) else dict(inspect.getmembers(thing))
            own = {f"{name}.{key}": each for key, each in members.items() if not key.startswith("_")}
            for key, each in {name: thing, **own}.items():
                found[f"{module.__name__}.{key}"] = _parameters(each)
    return found


def documented(found):
    text = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.DOTALL))))
    return {name: each for name, each in found.items() if name.rpartition(".")[2] in words}


def _parameters(thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        [p.name, p.kind.name, "required" if p.default is p.empty else repr(p.default)] for p in parameters
    ]


def flags():
    group = typer.main.get_command(app)
    commands = {name: group.get_command(None, name) for name in group.list_commands(None)}
    return {
        name: sorted(flag for each in command.params for flag in each.opts if flag.startswith("-"))
        for name, command in commands.items()
    }


def cache_file(build, spec, options):
    """The name of the file that keeps this model's answers. Nothing is asked."""
    Path("stand_ins.py").write_text(STAND_INS)
    folder = Path(os.environ["PROBEMARK_CACHE"])
    before = set(folder.rglob("*.sqlite"))
    with Engine(build(spec, ModelOptions(**options)), EngineOptions(model_id="v1")):
        [made] = set(folder.rglob("*.sqlite")) - before
    return made.relative_to(folder).as_posix()


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve() / "surface.json"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["PROBEMARK_CACHE"] = scratch
        files = {name: cache_file(*model) for name, model in (MODELS | HUB_MODELS).items()}
    parts = {"signatures": documented(signatures()), "flags": flags(), "cache_files": files}
    blocks = [
        f'"{part}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items()) + "\n}"
        for part, rows in parts.items()
    ]
    target.write_text("{\n" + ",\n".join(blocks) + "\n}\n")
