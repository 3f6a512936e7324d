"""Writes predict.py: the original model's own call, with the chosen remedies round it."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2
import yaml

from probemark.data.types import Dataset
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Entities, ModelOptions, ner_model
from probemark.models.fields import ReplyFields
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.presidio import SavedPresidioNer
from probemark.models.spacy_pipelines import PipelineFolder
from probemark.models.targets import SourceTarget
from probemark.models.web.endpoint import HttpNer
from probemark.models.web.requests import Address
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.lexicons.word_classes import FUNCTION_WORDS
from probemark.secrets import SECRET_OPTIONS, Secrets
from probemark.text.alignment import hidden_spans

# The functions of predict.py.jinja, in the order in which they run: on the text, then on the spans.
_STEPS = ("normalise_unicode", "strip_accents", "restore_case", "normalise_spaces")
_MASK_STEPS = ("join_digits", "capitalise_names")
_SPAN_STEPS = ("whole_values", "random_strings", "repeats")
_WINDOWS = {f"windows of {size}": size for size in (1500, 400, 120)}
TUNING = "tuning"
# With fewer characters than this, a text cannot have more pieces than a usual network reads.
_NETWORK_WINDOW = 500
_AGREEMENT = 0.9
_CODECS = (None, "utf-16-le", "utf-8")
_IMPORTED = re.compile(r"\b(difflib|importlib|jmespath|json|os|re|sys|unicodedata|warnings)\.\w")


@dataclass(frozen=True)
class Wrapper:
    """A predict.py in `folder`. `model` holds the variables of models.py.jinja."""

    folder: Path
    model: dict[str, Any]
    masks: bool
    returns_text: bool
    confidence: float | None = None
    remedies: tuple[str, ...] = ()

    def possible_remedies(self, for_length: bool) -> list[str]:
        # Small windows change clean answers too, so a chance gain on typos must not bring them in.
        windows = [name for name, size in _WINDOWS.items() if for_length and size < self.model["window"]]
        for_masks = [*_MASK_STEPS, "whole_values", "random_strings"] * self.masks
        return [*_STEPS, *for_masks, "repeats", *windows, *[TUNING] * self.model.get("tunable", False)]

    def source(self) -> str:
        loader = jinja2.PackageLoader("probemark.repair", "")
        templates = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
        templates.filters["literal"] = repr
        template, given = templates.get_template("predict.py.jinja"), vars(self) | self.model
        given["steps"] = [name for name in self.remedies if name in (*_STEPS, *_MASK_STEPS)]
        given["after"] = [name for name in self.remedies if name in _SPAN_STEPS]
        given["window"] = min([given["window"], *filter(None, map(_WINDOWS.get, self.remedies))])
        if TUNING in self.remedies:
            given |= {"source": 'str(HERE / "model")', "revision": None}
        return template.render(given, imports=sorted(set(_IMPORTED.findall(template.render(given)))))

    def load(self) -> Any:
        """The very code that `source` gives, as a module."""
        module = ModuleType("predict")
        module.__file__ = str(self.folder / "predict.py")
        exec(compile(self.source(), module.__file__, "exec"), vars(module))
        return module

    def move_to(self, out: Path) -> None:
        """Write predict.py, with the files that it reads."""
        out.mkdir()
        (out / "predict.py").write_text(source := self.source(), encoding="utf-8")
        for path in self.folder.iterdir():
            if f'HERE / "{path.name}"' in source:
                path.rename(out / path.name)


def plain_wrapper(
    spec: str, options: ModelOptions, folder: Path, data: Dataset, say: Callable[[str], None]
) -> tuple[Wrapper, Any]:
    """The first call of the model that answers some of `data` as probemark's own does, and its `model`."""
    # Characters beyond ASCII show what a service's offsets count.
    texts = ["🙂 é " * (at % 2) + each.text[:400] for at, each in enumerate(data.sentences[:60])]
    with Engine(ner_model(spec, options)) as engine:
        answers = {t: a for t, a in zip(texts, engine.ask(texts), strict=True) if isinstance(a, Entities)}
    if not answers:
        raise InputError(f"{engine.model.name} gives no answer. Give it the flags that it had in the run")
    returns_text = any(answer.redacted is not None for answer in answers.values())
    expected = _marks([answer.spans for answer in answers.values()], options.masked)
    for model in _calls(spec, options, folder):
        # Aligning a redactor's text takes more than linear time.
        model.setdefault("window", 5000 if returns_text else 20_000)
        module = (wrapper := Wrapper(folder, model, options.masked, returns_text)).load()
        # A call that does not suit the model may fail in any way.
        with suppress(Exception):
            found = module.predict(list(answers))
            marks = _marks(map(hidden_spans, answers, found) if returns_text else found, options.masked)
            if 2 * len(marks & expected) >= _AGREEMENT * (len(marks) + len(expected)):
                break
    if model["kind"] == "probemark":
        say("No short call reproduces this model, so `model` in predict.py will ask it through probemark.")
    return wrapper, module.model


def _marks(answers: Iterable[Iterable[tuple[int, int, str]]], masks: bool) -> set[object]:
    """Each entity or, of a mask, each character."""
    spans: set[Any] = {(number, *span) for number, answer in enumerate(answers) for span in answer}
    return {(number, at) for number, start, end, _ in spans for at in range(start, end)} if masks else spans


def _calls(spec: str, options: ModelOptions, folder: Path) -> Iterator[dict[str, Any]]:
    """Ways to call the model. The last, through probemark, suits every model."""
    kind, _, target = spec.partition(":")
    fields: Any = ReplyFields(options).settings
    paths = {"answer": fields.get("reply_field"), **fields.get("entity_fields", {})}
    model: dict[str, Any] = {"kind": kind, "paths": paths, "options": options}
    if kind in ("hf", "gliner"):
        found = Checkpoint(spec)
        aggregation = options.aggregation or ("simple" if options.masked else None)
        model |= {"source": repr(found.source), "revision": found.revision, "aggregation": aggregation}
        own_windows = not (options.aggregation or options.masked)
        if not found.generates:
            yield model | {"tunable": kind == "hf"} | ({"window": _NETWORK_WINDOW} if own_windows else {})
    elif kind == "spacy":
        saved = PipelineFolder(target, spec)
        yield model | {"source": repr(saved.source), "tunable": "ner" in saved.meta.get("pipeline", ())}
    elif kind == "presidio":
        analyzer = SavedPresidioNer(spec, options)
        (folder / "analyzer.yaml").write_text(yaml.safe_dump(analyzer.config), encoding="utf-8")
        yield model | {"language": analyzer.settings["language"]}
    elif kind == "python":
        own = SourceTarget(target)
        model |= {"file": not own.module and os.path.relpath(own.path, folder), "module": own.module}
        name = own.attribute
        for attribute in (name, f"{name}.predict", f"{name}().predict") if name else ("predict",):
            yield from (model | {"attribute": attribute, "single": single} for single in (False, True))
    elif kind in ("http", "https"):
        request = HttpNer(spec, options).request
        body, slot = re.sub(r"'\$(texts?)'", r"\1", repr(request.template)), "texts"[: 5 - request.single]
        if Secrets(body=request.template).conceal(body) != body:
            hidden = _from_environment("request", json.dumps(request.template))
            body = f"""json.loads({hidden}.replace('"${slot}"', json.dumps({slot})))"""
        model |= {"kind": "http", "url": _url(spec), "headers": _headers(options), "body": body}
        model |= {"single": request.single, "trust_env": not Address(spec).plain_loopback}
        yield from (model | {"codec": codec} for codec in _CODECS)
    code = {name: repr(value) for name, value in vars(options).items() if value != vars(ModelOptions())[name]}
    for name in code.keys() & SECRET_OPTIONS:
        code[name] = _headers(options) if name == "headers" else _from_environment(name, vars(options)[name])
    yield {"kind": "probemark", "paths": {}, "url": _url(spec), "arguments": code}


def _url(spec: str) -> str:
    secret = spec.startswith("http") and str(Address(spec)) != spec
    return _from_environment("url", spec) if secret else repr(spec)


def _headers(options: ModelOptions) -> str:
    values = {
        name: f"os.path.expandvars({value!r})"
        if re.fullmatch(r"(\w+ )?\$\{\w+\}", value)
        else _from_environment(name, os.path.expandvars(value))
        for name, value in (options.headers or {}).items()
    }
    return "{" + ", ".join(f"{name!r}: {value}" for name, value in values.items()) + "}"


def _from_environment(name: str, value: str) -> str:
    """Code that reads a value which may hold a key, so that predict.py does not hold it."""
    variable = "MODEL_" + re.sub(r"\W", "_", name.upper())
    os.environ[variable] = value
    return f"os.environ[{variable!r}]"


def word_list(data: Dataset) -> str:
    """words.txt: the words that are not written as names, from these texts and, in English, a dictionary."""
    english = data.language == "en"
    words = {word: word for word in _english_words()} if english else {}
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for text in (sentence.text for sentence in data.sentences):
        for sentence in () if text.islower() or text.isupper() else re.split(r"[.!?\n]", text):
            # Only whole words, since the parts of an address may be a name in small letters.
            for word in re.findall(r"(?<=\w |, )[^\W\d_]+(?![\w@/-])", sentence):
                seen[word.lower()][word] += 1
    for key, forms in seen.items():
        [(word, count)] = forms.most_common(1)
        if count >= max(3, 0.8 * forms.total()):
            words[key] = word
    licences = files("probemark.perturb.lexicons") / "data" / "licences"
    credit = [(licences / name).read_text("utf-8") for name in ("scowl.txt", "wordnet.txt") if english]
    listed = sorted(word for word in words.values() if word != word.capitalize())
    return "\n".join([*listed, *(f"# {line}" for text in credit for line in text.splitlines()), ""])


def _english_words() -> Iterator[str]:
    yield from FUNCTION_WORDS
    for classes, words in read_table("en/word_classes"):
        kinds = "" if classes == "past" else classes.upper()
        for word in words.split():
            stem = re.sub(r"(?<=[^aeiou])y$", "i", word)
            yield word
            if "N" in kinds or "V" in kinds:
                yield f"{stem}es" if stem != word or re.search("([sxz]|[cs]h)$", word) else f"{word}s"
            if "V" in kinds:
                yield from (f"{stem.removesuffix('e')}ed", f"{word.removesuffix('e')}ing")
                yield from (word + word[-1] + ending for ending in ("ed", "ing"))
            if "A" in kinds:
                yield from (f"{stem}ly", f"{stem.removesuffix('e')}est")
