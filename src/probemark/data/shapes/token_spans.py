"""Spans that count tokens, with their ends excluded or, as in GLiNER's files, included."""

from collections.abc import Sequence

from probemark.data.collector import Collector
from probemark.data.errors import BadRow
from probemark.data.shapes.offsets import UNITS, Annotated
from probemark.text import Span

_STRAY_SHARE = 0.1


def add_over_tokens(
    texts: Sequence[Annotated], tokens: Sequence[list[str]], is_gliner: bool, out: Collector
) -> bool:
    """Add the texts and return True, unless their spans count characters."""
    rows = list(zip(texts, tokens, strict=True))
    edges = [(one.start, one.end, len(words)) for each, words in rows for one in each.annotations or ()]
    if out.options.offsets in UNITS or 2 * sum(end <= length for _, end, length in edges) <= len(edges):
        return False
    inclusive = _ends_are_inclusive(edges, is_gliner, out)
    out.layout.offsets, out.layout.inclusive_ends = "tokens", inclusive
    out.detected["offsets"] = f"tokens, end {'inclusive' if inclusive else 'exclusive'}"
    for each, words in rows:
        out.document = each.document
        with out.row(each.line):
            spans = sorted(
                {Span(one.start, one.end + inclusive, one.label) for one in each.annotations or ()}
            )
            for start, end, _ in spans:
                if not 0 <= start < end <= len(words):
                    raise BadRow(f"span [{start}, {end}) is empty or lies outside the {len(words)} tokens")
            if words:
                out.add_token_spans(each.line, words, None if each.annotations is None else spans, each.group)
            else:
                out.add_text(each.line, each.text, None if each.annotations is None else (), each.group)
    return True


def _ends_are_inclusive(edges: Sequence[tuple[int, int, int]], is_gliner: bool, out: Collector) -> bool:
    if out.options.offsets:
        return out.options.offsets == "inclusive"
    # Only an inclusive span can end where it starts, and only an exclusive one at the number of tokens.
    empty = sum(start == end for start, end, _ in edges)
    full = sum(end == length for _, end, length in edges)
    if empty > _STRAY_SHARE * len(edges) and full >= empty:
        raise out.error(
            "some spans include their last token and some do not. Pass --offsets inclusive or exclusive."
        )
    if empty > _STRAY_SHARE * len(edges) or (is_gliner and empty >= full):
        out.notices.append(
            "Its spans are read as including their last token, as GLiNER's do. "
            "If they do not, pass --offsets exclusive."
        )
        return True
    return False
