"""The classification task's own options."""

from typing import Annotated

from probemark.settings import Flag, Names, Settings


class ClassificationOptions(Settings):
    labels: Annotated[Names, Flag("The labels that an LLM may answer with.", "A,B")] = []  # noqa: RUF012
    positive: Annotated[str | None, Flag("The label whose rate the audits compare.", "LABEL")] = None
