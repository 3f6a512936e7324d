"""What a test can ask a report to draw. Reports know these shapes, and no test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

# Finds a result's cases: a field of a case, and the value that it must have.
CaseFilter = Mapping[str, str]
# Values of a filter's "test": the sentences that were scored, and every perturbation's cases.
GOLD, PERTURBED = "against gold labels", "*"
Value = str | int | float | None


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str = field(default="", kw_only=True)
    # Whether it quotes the user's data, which keeps it out of any output that must hold no text.
    holds_text: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Table(Figure):
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    # For each row, if there are any: the cases that it opens.
    cases: Sequence[CaseFilter | None] = ()
    kind: Literal["table"] = "table"


@dataclass(frozen=True)
class Curve(Figure):
    """Each series is a list of (x, y), with both from 0 to 1."""

    x_label: str
    y_label: str
    series: Mapping[str, Sequence[tuple[float, float | None]]]
    # A step's y holds from just past the x before it up to its own x.
    steps: bool = True
    # Lines to draw: a limit on y, and values of x by name, such as the one in use.
    limit: float | None = None
    marked: Mapping[str, float] = field(default_factory=dict)
    kind: Literal["curve"] = "curve"


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    text: str
    # From 0 to 1: how strongly to shade it.
    harm: float = 0.0
    cases: CaseFilter | None = None


@dataclass(frozen=True)
class Grid(Figure):
    """Rows and columns come in the order in which the cells first name them."""

    row_label: str
    column_label: str
    cells: Sequence[Cell]
    kind: Literal["grid"] = "grid"


AnyFigure = Table | Curve | Grid
