"""`probemark sample`: the texts that are most worth labelling."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from probemark.cli.options import ConfigFile, Flags, command
from probemark.core.config import Config, load_config
from probemark.core.options import ModelSettings, ReadSettings, RunOptions
from probemark.data.files.paths import write_text
from probemark.errors import InputError
from probemark.labelling.imports import Tool, as_import, labelling_config
from probemark.labelling.picking import pick
from probemark.store.ownership import check_file, replacing
from probemark.text.wording import print_notice, visible


@command(
    Flags(Config, None, ("model", "data", "task", "seed")),
    Flags(ReadSettings, "Reading the data"),
    Flags(ModelSettings, "Calling the model"),
    Flags(RunOptions, "Calling the model", ("confidence", "cache", "workers", "scheduler")),
)
def main(
    config: ConfigFile = None,
    *,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    n: Annotated[int | None, Option("--n", min=1, metavar="N", help="How many texts to draw.")] = None,
    width: Annotated[
        float | None,
        Option(min=0.001, max=1, metavar="X", help="Or: as many as an interval this wide needs."),
    ] = None,
    to: Annotated[Tool, Option(help="Whose import to write.")] = "jsonl",
    labels: Annotated[str | None, Option(metavar="A,B", help="The labels that people will use.")] = None,
    pre_annotate: Annotated[
        bool, Option("--pre-annotate", help="Fill in the model's answers. People accept them too readily.")
    ] = False,
    limit: Annotated[
        int | None, Option(metavar="N", help="Texts that the model reads. [default: 20000]")
    ] = None,
    **options: Any,
) -> int:
    if (n is None) == (width is None):
        raise InputError("Give either --n, the number of texts, or --width, such as 0.1 for about ±0.05")
    if pre_annotate and to == "jsonl":
        raise InputError("--pre-annotate needs --to label-studio or --to doccano")
    if out.suffix.lower() not in (".json", ".jsonl", ""):
        raise InputError(f"{out}: the name should end in .jsonl, or in .json for Label Studio")
    settings = load_config(config).overlaid(labels=labels, limit=limit, **options)
    view = out.with_suffix(".xml")
    for path in (out, view) if to == "label-studio" else (out,):
        check_file(path, settings.files)
    sample = pick(settings, n, width, pre_annotate, print_notice)
    with replacing(out):
        write_text(out, as_import(sample.texts, to))
    drawn, classes = len(sample.texts), settings.task == "classification"
    lines = [f"Drew {drawn:,} of {sample.pool:,} texts, in a random order, into {out}."]
    if to == "label-studio":
        with replacing(view):
            write_text(view, labelling_config(sample.labels or ["ENTITY"], classes))
        lines.append(f"Paste {view} into the project's labelling interface.")
    lines.append(f"Labels: {', '.join(sample.labels) or 'the model gave none'}. --labels chooses others.")
    given = "" if classes else ", if the texts hold about as many entities as the model finds"
    lines.append(f"Expect a 95% interval about {sample.width:.2f} wide{given}.")
    lines.append("That is for a score near 0.5. One near 0.9 gets a little over half that width.")
    if drawn == sample.candidates and (drawn < (n or 0) or sample.width > (width or 1)):
        more = "Raise --limit for more." if drawn < sample.pool else "The pool has no more."
        lines.append(f"That is every text that the model read. {more}")
    lines.append("Label from the top, and give the export to `probemark run` as --data.")
    print(*map(visible, lines), sep="\n")
    return 0
