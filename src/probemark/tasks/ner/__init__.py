"""NER tests: perturbations, scoring, fairness and representation."""

import tomllib
from pathlib import Path

WORDING = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
