"""`probemark inspect`: what a data file holds, and each guess made in reading it."""

import json
import sys
from collections import Counter
from typing import Annotated, Any

from typer import Argument, Option

from probemark.cli.options import Flags, Json, command
from probemark.core.options import ReadSettings
from probemark.data import Dataset, ReadOptions, load
from probemark.data.tokens import tokenise
from probemark.report.wording import one_line, shorten
from probemark.settings import checked


@command(Flags(ReadSettings, "Reading the data"))
def main(
    path: Annotated[str, Argument(metavar="PATH")],
    as_json: Json = False,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Count a sample of a large file.")] = None,
    **options: Any,
) -> int:
    dataset = load(path, ReadOptions(**checked(ReadSettings, options).given), limit=limit)
    summary = _summary(dataset)
    for notice in dataset.notices:
        print(one_line(notice), file=sys.stderr)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print("\n".join(map(one_line, _lines(summary, dataset))))
    return 0


def _summary(dataset: Dataset) -> dict[str, Any]:
    sentences = dataset.sentences
    types = Counter(span.label for sentence in sentences for span in sentence.entities or ())
    return {
        "sentences": len(sentences),
        "tokens": sum(len(s.tokens or tokenise(s.text, (), None, pretokenised=False)) for s in sentences),
        "entities": types.total(),
        "entities_per_type": dict(sorted(types.items())),
        "sentences_per_class": dict(sorted(Counter(s.label for s in sentences if s.label).items())),
        "entities_to_keep": sum(len(sentence.keep) for sentence in sentences),
        "unlabelled_sentences": sum(s.entities is None and s.label is None for s in sentences),
        "sampled_from": dataset.pool and dataset.size,
        "skipped_rows": dataset.skipped_rows,
        "detected": dataset.detected,
        "notices": dataset.notices,
    }


def _lines(summary: dict[str, Any], dataset: Dataset) -> list[str]:
    counts = [("sentences", summary["sentences"])]
    counts += [(f"  {label}", count) for label, count in summary["sentences_per_class"].items()]
    counts += [(key, summary[key]) for key in ("tokens", "entities")]
    counts += [(f"  {label}", count) for label, count in summary["entities_per_type"].items()]
    others = ("entities_to_keep", "unlabelled_sentences", "skipped_rows", "sampled_from")
    counts += [(key.replace("_", " "), summary[key]) for key in others if summary[key]]
    guesses = [(key.replace("_", " "), value) for key, value in dataset.detected.items()]
    width = max(len(name) for name, _ in counts + guesses) + 2
    first = next((sentence for sentence in dataset.sentences if sentence.entities), dataset.sentences[0])
    return [
        *(f"{name:{width}}{count:,}" for name, count in counts),
        "",
        *(f"{name:{width}}{value}" for name, value in guesses),
        "",
        f"{'example':{width}}{shorten(first.text, 80)}",
        *(
            f"{'  ' + label:{width}}{shorten(first.text[start:end], 80)}"
            for start, end, label in (first.entities or ())[:5]
        ),
    ]
