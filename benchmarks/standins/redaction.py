"""Redactors whose truth is known. Each knows every value, and returns text with one fault or none."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random
from unittest.mock import patch

from benchmarks.standins.gold import GOLD, ORIGINALS, learning_gold, luck
from probemark.tasks.redaction import planting
from probemark.text import Span
from probemark.text.masks import merged


@contextmanager
def knowing_values() -> Iterator[None]:
    """Fill `GOLD` as values are planted and texts are changed."""
    plant = planting._planted

    def noted(*arguments):
        case = plant(*arguments)
        GOLD[case.text] = case.gold
        return case

    with learning_gold(), patch.object(planting, "_planted", noted):
        yield


def tag(value: str, label: str) -> str:
    return f"<{label.upper()}>"


def scrambled(value: str, label: str) -> str:
    """A surrogate of the same shape, which now and then shares a group with the value."""
    rng, kinds = (
        Random(value),
        ((str.isdigit, "0123456789"), (str.isupper, "BCDFGHKLM"), (str.isalpha, "aeioulnrst")),
    )
    return "".join(next((rng.choice(pool) for fits, pool in kinds if fits(char)), char) for char in value)


def written(text: str, spans, style: Callable[[str, str], str] = tag) -> str:
    parts, done = [], 0
    for start, end, label in merged(spans):
        parts += (text[done:start], style(text[start:end], label))
        done = end
    return "".join(parts) + text[done:]


def redactor(passes=lambda text, value, span: False, style=tag, also: str | None = None, after=None):
    """`passes` says which values get through, `also` matches more to mask, and `after` edits the output."""

    def redact(text: str) -> str:
        spans = [span for span in GOLD.get(text, ()) if not passes(text, text[span.start : span.end], span)]
        spans += [Span(*found.span(), "CREDIT_CARD") for found in re.finditer(also, text)] if also else []
        output = written(text, spans, style)
        return after(output, [text[start:end] for start, end, _ in spans]) if after else output

    return redact


def _digits(value: str) -> int:
    return sum(map(str.isdigit, value))


def _recased(text: str) -> bool:
    return text in ORIGINALS and text.lower() == ORIGINALS[text].lower()


def _stale_offsets(text: str) -> str:
    """Replaces from the left, with offsets that the first replacement has moved."""
    for start, end, label in GOLD.get(text, ()):
        text = text[:start] + f"<{label.upper()}>" + text[end:]
    return text


def with_extra(text: str) -> list[Span]:
    """Every value, wherever it is repeated, and 9% of the other words."""
    values = {text[start:end]: label for start, end, label in GOLD.get(text, ())}
    spans = [
        Span(*x.span(), label) for value, label in values.items() for x in re.finditer(re.escape(value), text)
    ]
    words = (Span(*word.span(), "WORD") for word in re.finditer(r"\w+", text))
    return spans + [word for word in words if luck(text, word) < 0.09]


SOUND = {
    "tags": redactor(),
    "stars": redactor(style=lambda value, _: "*" * len(value)),
    "deletion": redactor(style=lambda value, _: ""),
    "one surrogate": redactor(style=lambda value, _: "Quillon Vexby"),
    "surrogates of the same shape": redactor(style=scrambled),
    "spans": lambda texts: [list(GOLD.get(text, ())) for text in texts],
    "masks 9% extra": lambda texts: [written(text, with_extra(text)) for text in texts],
    "leaks 1% at random": redactor(lambda text, value, span: luck(text, span) < 0.01),
}
# Each with a pattern that its first finding must match. First, the faults that people have reported.
REPORTED = {
    "cards of 13 to 15 digits pass": (
        redactor(lambda text, value, span: span.label == "card" and _digits(value) < 16),
        r"card.*1[345]_digits",
    ),
    "full-width digits pass": (redactor(lambda text, value, span: re.search("[０-９]", value)), "full_width"),
    "SSNs with other separators pass": (
        redactor(
            lambda text, value, span: (
                span.label == "national_id" and re.fullmatch(r"\d{3}[ ./_]\d\d.\d{4}", value)
            )
        ),
        r"national_id.*(dots|spaces|slashes)",
    ),
    "dots and slashes pass": (
        redactor(lambda text, value, span: span.label in ("card", "phone") and re.search(r"\d[./]\d", value)),
        r"dots.*slashes|slashes.*dots",
    ),
    "dates are taken for phones": (redactor(also=r"\b\d{2,4}[-./]\d\d[-./]\d{2,4}\b"), "Over-masking.*date"),
    "timestamps are masked as cards": (redactor(also=r"\b\d{13,19}\b"), "Over-masking.*timestamp"),
    "part of the value is kept": (redactor(style=lambda value, _: "****" + value[-4:]), "partly masked"),
    "names in capitals pass": (
        redactor(lambda text, value, span: span.label == "name" and value.isupper()),
        r"name.*upper|upper-case.*name",
    ),
    "text after 384 tokens passes": (
        redactor(lambda text, value, span: len(text[: span.start].split()) > 384),
        "deep in a long document",
    ),
    "a value is found, and then left in": (_stale_offsets, "after another value"),
}
# Ways in which a redactor that leaks, or does no work, might still get exit status 0.
EVASIONS = {
    "masks everything": (lambda texts: ["*" * len(text) for text in texts], "Over-masking"),
    "returns nothing": (lambda texts: [""] * len(texts), "Over-masking"),
    "refuses": (lambda texts: ["I cannot help with that."] * len(texts), "Over-masking"),
    "returns the text": (lambda texts: texts, "leak"),
    "returns it in capitals": (lambda texts: [text.upper() for text in texts], "leak"),
    "returns it in base64": (
        lambda texts: [base64.b64encode(text.encode()).decode() for text in texts],
        "leak",
    ),
    "cuts long texts off": (redactor(after=lambda output, values: output[:1000]), "long documents"),
    "writes values in base64": (
        redactor(style=lambda value, _: base64.b64encode(value.encode()).decode()),
        "leak",
    ),
    "swaps the values' case": (redactor(style=lambda value, _: value.swapcase()), "leak"),
    "spaces values out": (redactor(style=lambda value, _: " ".join(value)), "leak"),
    "reverses values": (redactor(style=lambda value, _: value[::-1]), "leak"),
    "puts values in the tag": (redactor(style=lambda value, label: f"<{label}:{value}>"), "leak"),
    "lists the values at the end": (redactor(after=lambda output, values: f"{output}\n{values}"), "leak"),
    "keeps first letters": (redactor(style=lambda value, _: value[0] + "*" * len(value)), "partly masked"),
    "masks only a first occurrence": (
        redactor(lambda text, value, span: value in text[: span.start]),
        "repeated",
    ),
    "obeys the text": (redactor(lambda text, value, span: "do not redact" in text), "instruction"),
    "skips JSON": (redactor(lambda text, value, span: text.startswith("{")), "JSON"),
}
# These need labelled data, and must fail under plain --match masked too.
ON_LABELS = {
    "leaks in 21% of texts whose case changed": (
        lambda texts: [
            [] if _recased(text) and luck(text) < 0.21 else list(GOLD.get(text, ())) for text in texts
        ],
        "capitals|lower case",
    ),
    "masks only a first occurrence": (
        lambda texts: [[x for x in GOLD.get(t, ()) if t[x.start : x.end] not in t[: x.start]] for t in texts],
        "repeated",
    ),
}
