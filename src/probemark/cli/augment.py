"""`probemark augment`: training data aimed at the tests that a run failed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from probemark.cli.messages import notice
from probemark.core.sources import DataSource
from probemark.repair.augmentation import augment
from probemark.store.reading import open_run


def augment_data(
    run_dir: str | Path,
    data: str | Path,
    out: str | Path,
    options: Mapping[str, Any],
    mode: str,
    seed: int,
    templates: Sequence[str],
) -> int:
    saved = open_run(run_dir)
    train = DataSource(data, options).load_for_training()
    for message in train.notices:
        notice(message)
    made = augment(
        saved,
        train,
        out,
        mode=mode,
        templates=templates,
        append_original=mode != "transformed",
        seed=seed,
        notify=notice,
    )
    for test, count in made.items():
        print(f"{count:>9,}  {test}")
    if total := sum(made.values()):
        print(f"{total:>9,}  new sentences in {out}")
    return 0
