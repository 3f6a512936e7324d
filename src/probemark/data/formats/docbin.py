"""spaCy's DocBin files."""

import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files import limits
from probemark.data.tokens import tokenise
from probemark.data.types import Sentence
from probemark.errors import require
from probemark.text import Span


def looks_like_docbin(data: bytes) -> bool:
    try:
        return b"version" in zlib.decompressobj().decompress(data[:4096], 32)
    except zlib.error:
        return False


def read_docbin(data: bytes, out: Collector) -> None:
    out.set_format("spacy", "document")
    require("spacy", "spacy")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with out.library("this is not a spaCy DocBin, or it is damaged"):
        inflate, starts = zlib.decompressobj().decompress, range(0, len(data), 2**14)
        sizes = accumulate(len(inflate(data[start : start + 2**14])) for start in starts)
        if any(size > limits.FILE_BYTES for size in sizes):
            raise out.error(limits.TOO_BIG)
        docs = list(DocBin().from_bytes(data).get_docs(Vocab()))
    read_docs(docs, out)


def read_docs(docs: Sequence[Any], out: Collector) -> None:
    """Entities come from `doc.ents`, or from the span group that --tag-column names."""
    key = str(out.options.tag_column or "")
    groups = sorted({name for doc in docs for name, group in doc.spans.items() if len(group)})
    if not key and groups and not any(doc.ents for doc in docs):
        key = groups[0] if len(groups) == 1 else "?"
    if key in groups:
        out.layout.tag_key = out.detected["tag_column"] = key
    elif key and key != "ents":
        raise out.error(f"choose the entities with --tag-column, from: {', '.join(['ents', *groups])}")
    for number, doc in enumerate(docs, 1):
        found = doc.spans.get(key, ()) if key in groups else doc.ents
        spans: list[Span] | None = [Span(span.start_char, span.end_char, span.label_) for span in found]
        if key not in groups and not all(token.ent_iob for token in doc):
            out.remark(number, "Documents with unannotated tokens, read as having no gold labels")
            spans = None
        tokens = tuple((token.idx, token.idx + len(token)) for token in doc if not token.is_space)
        classes = [name for name, score in doc.cats.items() if score == 1]
        at = out.at(number, label=classes[0] if len(classes) == 1 else None)
        with out.row(number):
            out.add_text(at, doc.text, spans, tokens=tokenise(doc.text, (), tokens, pretokenised=False))


def docbin_bytes(sentences: Sequence[Sentence], pretokenised: bool, span_group: str | None) -> bytes:
    require("spacy", "spacy")
    from spacy.tokens import Doc, DocBin
    from spacy.util import get_words_and_spaces
    from spacy.vocab import Vocab

    vocab, docs = Vocab(), DocBin(attrs=["ORTH", "SPACY", "ENT_IOB", "ENT_TYPE"])
    for sentence in sentences:
        text = sentence.text
        tokens = tokenise(text, sentence.entities or (), sentence.tokens, pretokenised)
        doc = Doc(vocab, *get_words_and_spaces([text[start:end] for start, end in tokens], text))
        spans = [doc.char_span(start, end, label) for start, end, label in sentence.entities or ()]
        if span_group:
            doc.spans[span_group] = spans
        elif sentence.entities is not None:
            doc.set_ents(spans)
        docs.add(doc)
    return bytes(docs.to_bytes())
