"""A saved harness: a folder of plain text that holds no model, no key and nothing that runs."""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError, to_jsonable_python

from probemark.compat.langtest.case_sets import CaseSet, NamedRun, own_steps
from probemark.core.config import Config
from probemark.data import Dataset, Sentence
from probemark.data.files import atomic_write, parse_json, read_json, read_text, read_yaml
from probemark.data.files.paths import write_text
from probemark.errors import InputError
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.secrets import safe_options
from probemark.store.case_file import read_cases, write_cases
from probemark.store.ownership import check_file, owned, replacing
from probemark.store.schema import FORMAT, check_format, validated
from probemark.store.writing import RunWriter, json_line
from probemark.text.wording import print_notice

MANIFEST, CONFIG = "harness.json", "config.yaml"
# These name things outside the folder, which loading would run, read or call.
_OUTSIDE = ("plugins", "model", "data", "train", "cases", "scheduler")
# What the manifest keeps of a `Dataset`, beside its sentences.
_FACTS = ("source", "detected", "notices", "skipped_rows", "language")


@dataclass
class SavedData:
    name: str | None
    source: str
    sentences: int
    english: bool
    detected: dict[str, str]
    notices: list[str]
    skipped_rows: int
    tests: list[str]
    # How many cases each test has, for the tests that have any. The others make theirs anew.
    cases: dict[str, int]
    # Early files have only `english`.
    language: str | None = None


@dataclass
class Manifest:
    """harness.json."""

    format: int
    seed: int
    datasets: list[SavedData]
    # The model's name and the dataset's name for each saved run.
    runs: list[tuple[str | None, str | None]] = field(default_factory=list)
    # Perturbations of the user's own, which must be registered before loading.
    plugins: list[str] = field(default_factory=list)


def save(
    folder: Path,
    settings: Mapping[str, Any],
    config: Config,
    sets: Sequence[CaseSet],
    runs: Sequence[NamedRun],
) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a harness is saved in a folder")
    withheld: list[str] = []
    text = _config_text(settings, withheld)
    inputs = [*config.files, *(Path(each.dataset.source) for each in sets)]
    names = [f"{stem}-{n}.jsonl" for n in range(1, len(sets) + 1) for stem in ("data", "test_cases")]
    with ExitStack() as stack:
        for name in (*names, CONFIG, MANIFEST):
            check_file(folder / name, () if name == CONFIG else inputs)
            stack.enter_context(replacing(folder / name))
        # Without its manifest, a folder that is half overwritten cannot be taken for a harness.
        (folder / MANIFEST).unlink(missing_ok=True)
        write_text(folder / CONFIG, text)
        datasets = [_save_data(folder, number, each, config) for number, each in enumerate(sets, 1)]
        for number, run in enumerate(runs, 1):
            _copy_run(run, folder / f"run-{number}")
        plugins = sorted({step for each in sets for name in each.tests for step in own_steps(name)})
        manifest = Manifest(FORMAT, config.seed, datasets, [run[:2] for run in runs], plugins)
        write_text(folder / MANIFEST, json.dumps(asdict(manifest), indent=1) + "\n")
    if outside := ", ".join(key for key in ("train", "scheduler") if settings.get(key)):
        print_notice(f"Not saved, since they lie outside the folder: {outside}. Give them to run().")
    if secret := ", ".join(dict.fromkeys(withheld)):
        print_notice(f"Not saved, since they may hold a key: {secret}. Give them with the model.")


def _config_text(settings: Mapping[str, Any], withheld: list[str]) -> str:
    import yaml

    kept = safe_options({k: v for k, v in settings.items() if k not in _OUTSIDE and v is not None}, withheld)
    try:
        plain = to_jsonable_python(kept, fallback=lambda value: value.tolist())  # NumPy's numbers
    except (PydanticSerializationError, AttributeError):
        raise InputError("The config cannot be saved: it holds an object that YAML cannot") from None
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True)


def _save_data(folder: Path, number: int, case_set: CaseSet, config: Config) -> SavedData:
    data = case_set.dataset
    with atomic_write(folder / f"data-{number}.jsonl") as file:
        file.writelines(json_line(asdict(sentence)) for sentence in data.sentences)
    cases = chain.from_iterable(map(case_set.cases_of, case_set.with_cases(config)))
    counts = write_cases(folder / f"test_cases-{number}.jsonl", cases, data.language)
    facts = {name: getattr(data, name) for name in _FACTS}
    facts |= {"sentences": len(data.sentences), "english": data.language == "en"}
    return SavedData(case_set.name, tests=case_set.tests, cases=dict(counts), **facts)


def _copy_run(run: NamedRun, target: Path) -> None:
    if (source := run.saved.folder) and source.resolve() != target.resolve():
        with RunWriter(target) as writer:
            for name in filter(lambda name: (source / name).exists(), owned(source)):
                shutil.copyfile(source / name, writer.staging / name)
            writer.publish()


def read_manifest(folder: Path) -> Manifest:
    """Once it is read, it is sure that loading the folder's config runs and fetches nothing."""
    path = folder / MANIFEST
    if not path.is_file():
        if any(folder.glob("*.pkl")):
            raise InputError(
                f"{folder} holds LangTest's pickles, which can run code and are not read. Make a Harness "
                "from its config.yaml and your data; LangTest's edit_testcases file can then be imported."
            )
        raise InputError(f"{folder} is not a saved harness: it has no {MANIFEST}")
    stored = read_json(path)
    check_format(stored.get("format") if isinstance(stored, dict) else None, path)
    manifest = validated(TypeAdapter(Manifest), stored, path)
    if not manifest.datasets:
        raise InputError.at(path, None, "it lists no dataset")
    if missing := [name for name in manifest.plugins if name not in PERTURBATIONS]:
        raise InputError(
            f"{folder} uses your own perturbation {missing[0]}. Loading runs no code, so import the file "
            "that registers it first."
        )
    settings = read_yaml(folder / CONFIG)
    for key in _OUTSIDE if isinstance(settings, Mapping) else ():
        if key in settings:
            raise InputError.at(folder / CONFIG, None, f"a saved harness may not have `{key}`; remove it")
    return manifest


def read_datasets(folder: Path, manifest: Manifest) -> dict[str | None, Dataset]:
    datasets = {}
    for number, data in enumerate(manifest.datasets, 1):
        path = folder / f"data-{number}.jsonl"
        sentences = _read_sentences(path)
        if len(sentences) != data.sentences:
            raise InputError.at(path, None, f"it does not hold the sentences that {MANIFEST} counts")
        data.language = data.language or ("en" if data.english else "und")
        datasets[data.name] = Dataset(sentences=sentences, **{name: getattr(data, name) for name in _FACTS})
    return datasets


def _read_sentences(path: Path) -> list[Sentence]:
    adapter, sentences = TypeAdapter(Sentence), []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if text.strip():
            sentences.append(sentence := validated(adapter, parse_json(text, path, line), path, line))
            for start, end in (*(span[:2] for span in sentence.entities or ()), *(sentence.tokens or ())):
                if not 0 <= start <= end <= len(sentence.text):
                    raise InputError.at(path, line, f"[{start}, {end}) is not inside the text")
    return sentences


def read_case_sets(folder: Path, manifest: Manifest, datasets: Mapping[str | None, Dataset]) -> list[CaseSet]:
    case_sets = []
    for number, data in enumerate(manifest.datasets, 1):
        case_set = CaseSet(data.name, datasets[data.name], data.tests)
        path = folder / f"test_cases-{number}.jsonl"
        case_set.cases.tests = {name: {} for name in data.cases}
        for case in read_cases(path, case_set.dataset.sentences) if any(data.cases.values()) else ():
            case_set.cases.add(case)
        found = {name: sum(map(len, cases.values())) for name, cases in case_set.cases.tests.items()}
        if found != data.cases:
            raise InputError.at(path, None, f"it does not hold the cases that {MANIFEST} counts")
        case_sets.append(case_set)
    return case_sets
