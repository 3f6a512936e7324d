"""Where the parts of a drawing go. Positions are percentages of its box."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from probemark.core.figures import Cell, Curve, Grid, Table
from probemark.core.result import Result
from probemark.stats import LETTERS, Bounds

# A part's CSS classes, its left edge, its width and its text.
Box = tuple[str, float, float, str]
Points = Sequence[tuple[float, float | None]]
# A band narrower than this share of the axis has no room for its letter.
_LETTER_ROOM = 0.028
_ROWS_OF_A_CURVE = 25


def axis_of(results: Iterable[Result | None]) -> Bounds:
    """One axis for rows that are read together. Wide outer bands are cropped to leave room for the rest."""
    rows = list(filter(None, results))
    points = [x for row in rows for x in (row.value, row.threshold, *(row.interval or ())) if x is not None]
    edges = sorted(
        {x for row in rows for own in (row.mark_ranges or {}).values() for ends in own for x in ends}
    )
    if not edges:
        return min([0, *points]), max([0, *points, *(1 for row in rows if row.scale == "share")]) or 1
    inner = points + edges[1:-1] or edges
    if (edges[0], edges[-1]) == (0, 1) and max(inner) > 0.5:
        return min(0, *inner), max(1, *inner)
    low, high = max(edges[0], round(min(inner) - 0.15, 1)), min(edges[-1], round(max(inner) + 0.15, 1))
    return min(low, *inner), max(high, *inner)


def interval_boxes(row: Result, axis: Bounds) -> Iterator[Box]:
    """The interval over its bands, with the limit. A row without marks is drawn as a bar."""
    for band, ranges in (row.mark_ranges or {}).items():
        for ends in ranges:
            look, left, width, _ = box(axis, f"band m{band}", *ends)
            if width:
                yield look, left, width, LETTERS[band] * (width > 100 * _LETTER_ROOM)
    if row.value is not None and not row.mark_ranges:
        yield box(axis, "bar", min(0, row.value), max(0, row.value))
    if row.threshold is not None:
        yield box(axis, "limit", row.threshold, row.threshold)
    if row.interval:
        yield box(axis, "interval", *row.interval)
    if row.value is not None and row.mark_ranges:
        yield box(axis, "point", row.value, row.value)


def box(axis: Bounds, look: str, start: float, end: float) -> Box:
    low, high = axis
    left, right = (100 * (min(max(x, low), high) - low) / ((high - low) or 1) for x in (start, end))
    return look, round(left, 1), round(right - left, 1), ""


def path(points: Points, steps: bool) -> str:
    """An SVG path. A step holds from just past the x before it up to its own."""
    drawn = [
        (f"{100 * x:.1f}", f"{100 - 100 * y:.1f}")
        for x, y in sorted(points, key=lambda p: p[0])
        if y is not None
    ]
    if not steps:
        return "M" + "L".join(f"{x},{y}" for x, y in drawn) if drawn else ""
    return "".join(f"M0,{y}" for _, y in drawn[:1]) + "".join(f"V{y}H{x}" for x, y in dict.fromkeys(drawn))


def curve_table(curve: Curve) -> Table:
    """A curve's figures at its marked places, and at some of its own."""
    series = [sorted(points, key=lambda point: point[0]) for points in curve.series.values()]
    places = sorted({x for points in series for x, _ in points})
    places = places[:: 1 + len(places) // _ROWS_OF_A_CURVE] + places[-1:] + [*curve.marked.values()]

    def height(points: Points, x: float) -> float | None:
        at = bisect_left(points, x, key=lambda point: point[0])
        return points[at][1] if at < len(points) and (curve.steps or points[at][0] == x) else None

    rows = [[f"{x:g}", *(height(points, x) for points in series)] for x in sorted(set(places))]
    return Table(curve.title, [curve.x_label, *curve.series], rows)


def grid_rows(grid: Grid) -> tuple[list[str], dict[str, dict[str, Cell]], bool]:
    """The columns, each row's cells, and whether rows share too few columns to stand under one heading."""
    columns = [*dict.fromkeys(cell.column for cell in grid.cells)]
    rows: dict[str, dict[str, Cell]] = {}
    for cell in grid.cells:
        rows.setdefault(cell.row, {})[cell.column] = cell
    return columns, rows, len(grid.cells) < 0.6 * len(rows) * len(columns)
