"""`probemark inspect`: what a data file holds, and each guess made in reading it."""

import json
import sys
from collections import Counter
from typing import Annotated, Any

from typer import Argument

from probemark.cli.options import Flags, Json, command
from probemark.core.options import ReadSettings
from probemark.data import Dataset, ReadOptions, load
from probemark.data.files.paths import StrPath
from probemark.data.tokens import tokenise
from probemark.settings import checked


@command(Flags(ReadSettings, "Reading the data"))
def main(path: Annotated[str, Argument(metavar="PATH")], as_json: Json = False, **options: Any) -> int:
    return inspect_data(path, ReadOptions(**checked(ReadSettings, options).given), as_json)


def inspect_data(path: StrPath, options: ReadOptions, as_json: bool) -> int:
    dataset = load(path, options)
    summary = _summary(dataset)
    for notice in dataset.notices:
        print(_printable(notice), file=sys.stderr)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print("\n".join(map(_printable, _lines(summary, dataset))))
    return 0


def _summary(dataset: Dataset) -> dict[str, Any]:
    sentences = dataset.sentences
    types = Counter(span.label for sentence in sentences for span in sentence.entities or ())
    return {
        "sentences": len(sentences),
        "tokens": sum(len(s.tokens or tokenise(s.text, (), None, pretokenised=False)) for s in sentences),
        "entities": types.total(),
        "entities_per_type": dict(sorted(types.items())),
        "unlabelled_sentences": sum(sentence.entities is None for sentence in sentences),
        "skipped_rows": dataset.skipped_rows,
        "detected": dataset.detected,
        "notices": dataset.notices,
    }


def _lines(summary: dict[str, Any], dataset: Dataset) -> list[str]:
    counts = [(key, summary[key]) for key in ("sentences", "tokens", "entities")]
    counts += [(f"  {label}", count) for label, count in summary["entities_per_type"].items()]
    counts += [
        (key.replace("_", " "), summary[key])
        for key in ("unlabelled_sentences", "skipped_rows")
        if summary[key]
    ]
    guesses = [(key.replace("_", " "), value) for key, value in dataset.detected.items()]
    width = max(len(name) for name, _ in counts + guesses) + 2
    first = next((sentence for sentence in dataset.sentences if sentence.entities), dataset.sentences[0])
    return [
        *(f"{name:{width}}{count:,}" for name, count in counts),
        "",
        *(f"{name:{width}}{value}" for name, value in guesses),
        "",
        f"{'example':{width}}{_shortened(first.text)}",
        *(
            f"{'  ' + label:{width}}{_shortened(first.text[start:end])}"
            for start, end, label in (first.entities or ())[:5]
        ),
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def _printable(text: str) -> str:
    """Control characters in a user's file must not reach the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
