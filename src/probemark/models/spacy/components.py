"""What each component of a spaCy pipeline has to do with its entities."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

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
_GRAMMAR = {"TAG", "POS", "MORPH", "LEMMA", "DEP"}
_PARSED = {"DEP", "HEAD", "SENT_START"}
# The factories that come with spaCy.
BUILT_IN = (FINDERS | SPAN_FINDERS | _FEEDERS | _BYSTANDERS) - {"transformer", "curated_transformer"} | {
    "merge_entities",
    "merge_noun_chunks",
    "merge_subtokens",
    "entity_linker",
}


def _are_stock(components: Iterable[str]) -> bool:
    """Whether all of these are spaCy's own, going by their names."""
    return set(components) <= FINDERS | SPAN_FINDERS | _FEEDERS | _BYSTANDERS


def declared_labels(components: Sequence[str], labels: Mapping[str, Sequence[str]]) -> frozenset[str] | None:
    # A span ruler can also write to `doc.ents`.
    if not _are_stock(components) or (FINDERS.intersection(components) and "span_ruler" in components):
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
