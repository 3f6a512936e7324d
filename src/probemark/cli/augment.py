"""`probemark augment`: training data aimed at the tests that a run failed."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from probemark.cli.messages import notice
from probemark.cli.options import Flags, command
from probemark.core.options import ReadSettings
from probemark.core.sources import DataSource
from probemark.repair.augmentation import augment
from probemark.settings import checked, comma_separated
from probemark.store.reading import open_run


@command(Flags(ReadSettings, "Reading the data"))
def main(
    run: Annotated[Path, Argument(metavar="DIR", help="A saved run.")],
    data: Annotated[str, Option(metavar="TRAIN", help="The training data.")],
    out: Annotated[Path, Option(metavar="FILE", help="The training data to write.")],
    tests: Annotated[
        list[str] | None, Option(metavar="A,B", help="The run's tests to use. By default, those that failed.")
    ] = None,
    mode: Annotated[
        str,
        Option(metavar="NAME", help="add (originals and new rows), inplace or transformed (new rows only)."),
    ] = "add",
    seed: Annotated[int, Option(metavar="N", help="Seeds the new rows.")] = 0,
    template: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Fill slots such as {PER}, instead of perturbing.")
    ] = None,
    **options: Any,
) -> int:
    saved = open_run(run)
    train = DataSource(data, checked(ReadSettings, options).given).load_for_training()
    for message in train.notices:
        notice(message)
    made = augment(
        saved,
        train,
        out,
        mode=mode,
        proportions=comma_separated(tests or []),
        templates=template,
        append_original=mode != "transformed",
        seed=seed,
        notify=notice,
    )
    for test, count in made.items():
        print(f"{count:>9,}  {test}")
    if total := sum(made.values()):
        print(f"{total:>9,}  new sentences in {out}")
    return 0
