"""`probemark repair` and `augment`: a better model, or data to train one, from a run's failures."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from probemark.cli.options import Flags, command
from probemark.core.options import ModelSettings, ReadSettings
from probemark.core.sources import DataSource, options_in
from probemark.data import Dataset
from probemark.errors import InputError
from probemark.repair import augmentation
from probemark.repair.repair import Repair, Reruns
from probemark.report.terminal import print_comparison
from probemark.settings import checked, comma_separated
from probemark.store.reading import open_run
from probemark.text.wording import print_notice, say


@command(Flags(ReadSettings, "Reading the data"), Flags(ModelSettings, "The model, as in the run"))
def repair(
    run: Annotated[Path, Argument(metavar="RUN", help="A saved run.")],
    data: Annotated[
        str, Option(metavar="PATH", help="Texts that the run did not test. They need no labels.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write predict.py and any tuned weights.")],
    tests: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The run's tests to mend. By default, those that failed."),
    ] = None,
    minutes: Annotated[
        float, Option(metavar="N", min=0, help="The most time for tuning. 0 leaves it out.")
    ] = 10,
    seed: Annotated[int, Option(metavar="N", help="Seeds the parts of the data, and the tuning.")] = 0,
    model: Annotated[
        str | None, Option(metavar="SPEC", help="The run's model, if its saved name no longer finds it.")
    ] = None,
    **options: Any,
) -> int:
    saved = open_run(run)
    if saved.run.options.get("task") == "classification" or not saved.run.model or any(saved.items()):
        raise InputError(f"{run} is no run of an NER model or a redactor, so it cannot be repaired")
    texts = _training_data(data, options)
    given = checked(ModelSettings, options_in(options, ModelSettings)).given
    reruns = Reruns(saved, model or saved.run.model, given)
    outcome = Repair(reruns, comma_separated(tests or []), seed, say).write(texts, out, minutes)
    for name, proof in outcome.proofs.items():
        print(f"\nOn {name}: {proof.fixed.count:,} cases mended, {proof.broken.count:,} newly broken.")
        print_comparison(proof)
        for row in proof.differences:
            if row.test == "micro_f1":
                print(f"Clean F1 goes from {row.a:.3f} to {row.b:.3f}.")
    if outcome.refusal:
        print(f"\nNot repaired, and nothing was written. {outcome.refusal}")
        return 1
    calls, seconds, in_model = outcome.cost
    print(f"\nRepaired with {', '.join(outcome.remedies)}: python:{out / 'predict.py'}:predict")
    share = in_model / seconds
    print(f"A text takes {calls:.2f} calls and {1000 * seconds:.1f} ms, {share:.0%} of it in the model.")
    if variables := re.findall(r"os\.environ\['(\w+)'\]", (out / "predict.py").read_text(encoding="utf-8")):
        print(
            f"Set {', '.join(variables)} where it runs. Their values may hold a key, so they are not saved."
        )
    if failing := dict.fromkeys(row.test for row in proof.b.run.results if row.status == "fail"):
        print(f"It still fails {', '.join(failing)}.")
    return 0


@command(Flags(ReadSettings, "Reading the data"))
def augment(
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
    made = augmentation.augment(
        open_run(run),
        _training_data(data, options),
        out,
        mode=mode,
        proportions=comma_separated(tests or []),
        templates=template,
        append_original=mode != "transformed",
        seed=seed,
        notify=print_notice,
    )
    for test, count in made.items():
        print(f"{count:>9,}  {test}")
    if total := sum(made.values()):
        print(f"{total:>9,}  new sentences in {out}")
    return 0


def _training_data(path: str, options: dict[str, Any]) -> Dataset:
    given = checked(ReadSettings, options_in(options, ReadSettings)).given
    data = DataSource(path, given).load_for_training()
    for message in data.notices:
        print_notice(message)
    return data
