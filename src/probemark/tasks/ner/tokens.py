"""Put predicted character spans on the data's own tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from probemark.text import OffsetMap, Span
from probemark.text.masks import Mask, overlapping
from probemark.text.scripts import split_on_spaces

Tokens = Sequence[tuple[int, int]]


def between_spaces(text: str, span: Span) -> bool:
    return not (text[max(0, span.start - 1) : span.start] + text[span.end : span.end + 1]).strip()


def starts_no_token(span: Span, tokens: Tokens) -> bool:
    return bisect_left(tokens, (span.start,)) == bisect_left(tokens, (span.end,))


def on_tokens(spans: Sequence[Span], tokens: Tokens, *, any_piece: bool = False) -> list[Span]:
    """Give each token the label of its first piece, as scoring a token classifier does.

    Later pieces are dropped. A span that overlaps another is no piece, and stays as it is; with
    `any_piece`, so does one in a token that has no label.
    """
    projected = _by_first_piece(spans, tokens)
    if inner := [span for span in spans if starts_no_token(span, tokens)]:
        nested, labelled = overlapping(spans), Mask("", projected)
        projected += [span for span in inner if span in nested or (any_piece and not labelled.touches(span))]
    return sorted(set(projected))


def _by_first_piece(spans: Iterable[Span], tokens: Tokens) -> list[Span]:
    projected: list[Span] = []
    for start, end, label in sorted(spans):
        first, after = bisect_left(tokens, (start,)), bisect_left(tokens, (end,))
        if first == after:
            continue
        # A span that began inside the token before makes this token an I-, which continues its like.
        began_earlier = first and start < tokens[first - 1][1]
        if began_earlier and projected and projected[-1][1:] == (tokens[first - 1][1], label):
            projected[-1] = projected[-1]._replace(end=tokens[after - 1][1])
        else:
            projected.append(Span(tokens[first][0], tokens[after - 1][1], label))
    return projected


def moved_tokens(tokens: Tokens, offsets: OffsetMap) -> Tokens:
    """The tokens of a changed text: split at white space and wherever a token ended before."""
    moved = offsets.move_all(Span(start, end, "") for start, end in tokens)
    cuts = sorted({edge for span in moved for edge in span[:2]})
    pieces: list[tuple[int, int]] = []
    for start, end in split_on_spaces(offsets.changed):
        inner = cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]
        pieces += zip([start, *inner], [*inner, end], strict=True)
    return pieces
