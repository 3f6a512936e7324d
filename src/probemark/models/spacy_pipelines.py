"""A spaCy pipeline's files, and what each of its components has to do with its entities."""

import importlib.util
import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from probemark.errors import InputError, require
from probemark.models.identity import digest_files, installed_version

_RUN_TIME_SECTION = re.compile(r"^\[(?:nlp|components)\b.*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_REGISTERED_NAME = re.compile(r'(?:^factory|@\w+"?)\s*[=:]\s*"([^"]+)"', re.MULTILINE)
FINDERS = {"ner", "beam_ner", "entity_ruler"}
SPAN_FINDERS = {"spancat", "spancat_singlelabel", "span_ruler"}
# The parser stays, though it is slow: no entity crosses a sentence start that it sets.
_FEEDERS = {"tok2vec", "transformer", "curated_transformer", "parser", "senter", "sentencizer"}
_BYSTANDERS = {
    "tagger",
    "morphologizer",
    "lemmatizer",
    "trainable_lemmatizer",
    "attribute_ruler",
    "textcat",
    "textcat_multilabel",
}
_KNOWN = FINDERS | SPAN_FINDERS | _FEEDERS | _BYSTANDERS
_GRAMMAR = {"TAG", "POS", "MORPH", "LEMMA", "DEP"}
_PARSED = {"DEP", "HEAD", "SENT_START"}
# The factories that come with spaCy.
BUILT_IN = _KNOWN - {"transformer", "curated_transformer"}
BUILT_IN |= {"merge_entities", "merge_noun_chunks", "merge_subtokens", "entity_linker"}


class PipelineFolder:
    """A saved pipeline, which is found and pinned down without importing spaCy."""

    def __init__(self, target: str, name: str) -> None:
        """`target` is an installed package or a folder, and `name` is what an error calls it."""
        spec = target.isidentifier() and installed_version(target) and importlib.util.find_spec(target)
        package = Path(spec.origin).parent if spec and spec.origin else None
        self.path = path = package or Path(target).expanduser().absolute()
        # What `spacy.load` takes: a package's name, or the path.
        self.source = target if package else str(path)
        self._name = name
        try:
            self.meta: dict[str, Any] = dict(json.loads((path / "meta.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            if os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
                raise InputError(f"{name} is not a spaCy pipeline: it has no readable meta.json") from None
            raise InputError(
                f"{name}: no such folder or installed package. "
                "Published pipelines are installed with: python -m spacy download NAME"
            ) from None

    def load(self) -> Any:
        spacy = require("spacy", "spacy")
        try:
            return spacy.load(self.source)
        except (OSError, ValueError) as error:
            raise InputError(f"{self._name} does not load: {str(error).strip().splitlines()[0]}") from error

    @cached_property
    def outside_code(self) -> set[str]:
        """The factories and functions that its config names and that are not spaCy's own."""
        configs = "".join(path.read_text("utf-8", "replace") for path in self.path.rglob("config.cfg"))
        names = _REGISTERED_NAME.findall("".join(_RUN_TIME_SECTION.findall(configs)))
        return {name for name in names if not name.startswith(("spacy.", "spacy-legacy."))} - BUILT_IN

    def content(self) -> str:
        return f"{_digest(self.path)} spacy=={installed_version('spacy')}"

    def identity(self) -> str | None:
        """Its files, and the packages that offer its outside code. None if no package offers some of it."""
        if not self.outside_code:
            return self.content()
        offered = metadata.entry_points()
        entries = [
            entry for group in offered.groups if "spacy" in group for entry in offered.select(group=group)
        ]
        packages = set()
        for name in self.outside_code:
            # A package's functions are often named after it, as `spacy-transformers.strided_spans.v1` is.
            owners = [each for each in entries if each.name.partition(".")[0] == name.partition(".")[0]]
            if not owners:
                return None
            packages |= {(each.module.partition(".")[0], each.dist and each.dist.version) for each in owners}
        code = sorted(f"{module}=={version} {_source_digest(module)}" for module, version in packages)
        return " ".join([self.content(), *code])


def _digest(path: Path) -> str:
    files = [each for each in (path, *path.rglob("*")) if "__pycache__" not in each.parts and each.is_file()]
    return digest_files(path, files)


def _source_digest(module: str) -> str:
    """A package that is installed for editing changes without a new version."""
    spec = importlib.util.find_spec(module)
    places = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
    return " ".join(_digest(Path(place)) for place in places)


def declared_labels(components: Sequence[str], labels: Mapping[str, Sequence[str]]) -> frozenset[str] | None:
    # A span ruler can also write to `doc.ents`.
    if not _KNOWN.issuperset(components) or (FINDERS.intersection(components) and "span_ruler" in components):
        return None
    finders = FINDERS.intersection(components) or SPAN_FINDERS.intersection(components)
    return frozenset(label for name in finders for label in labels.get(name, ())) or None


def unused_components(nlp: Any) -> list[str]:
    """The components that provably change no entity. With one that we do not know, that is none."""
    kinds = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    if (
        not set(kinds.values()) <= FINDERS | _FEEDERS | _BYSTANDERS
        # Set when a component was trained on another's output.
        or nlp.config["training"].get("annotating_components")
        or any(_needs_grammar(nlp, name, kind) for name, kind in kinds.items())
    ):
        return []
    last = max((at for at, kind in enumerate(kinds.values()) if kind in FINDERS), default=-1)
    return [name for at, (name, kind) in enumerate(kinds.items()) if at > last or kind in _BYSTANDERS]


def ner_only_needs_sentences(nlp: Any, unused: list[str]) -> bool:
    """True of the published CPU pipelines, whose NER has an encoder of its own."""
    names = [name for name in nlp.pipe_names if name not in unused]
    return (
        names == [nlp.get_pipe_meta(name).factory for name in names] == ["tok2vec", "parser", "ner"]
        and "ner" not in nlp.get_pipe("tok2vec").listening_components
        and not nlp.config["training"].get("annotating_components")
        and not any(f'"{attribute}"' in json.dumps(nlp.get_pipe_config("ner")) for attribute in _PARSED)
    )


def _needs_grammar(nlp: Any, name: str, kind: str) -> bool:
    """Whether the component can turn tags or lemmas into something that bears on entities."""
    if kind == "attribute_ruler":
        rules = nlp.get_pipe(name).patterns
        return any(str(key).upper() not in _GRAMMAR for rule in rules for key in rule["attrs"])
    if kind in _BYSTANDERS:
        return False
    reads = [nlp.get_pipe_config(name)]
    if kind == "entity_ruler":
        reads += [
            rule["pattern"] for rule in nlp.get_pipe(name).patterns if not isinstance(rule["pattern"], str)
        ]
    described = json.dumps(reads, default=str).upper()
    return any(f'"{attribute}"' in described for attribute in _GRAMMAR)
