"""Word pieces, which a file holds when it was saved after a model's tokenizer had run."""

import re
from collections.abc import Iterable, Sequence

# WordPiece marks the inside of a word, SentencePiece and byte-level BPE its start, and subword-nmt a cut.
PIECE = re.compile(r"(?:##|[▁Ġ])\w|\w+@@$")
SPECIAL_TOKENS = frozenset({"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>"})
_STARTS = ("▁", "Ġ")
_PIECE_MARK = re.compile(r"^(?:##(?=.)|[▁Ġ])|@@$")


def are_pieces(sample: Sequence[str], labels: Iterable[str] = ()) -> bool:
    """One `##word` may be a mistyped hashtag, so it takes several, or another trace of a tokenizer."""
    marked = list(filter(PIECE.match, sample))
    traces = len(set(marked)) > 2 or not {"X", "-100"}.isdisjoint(labels)
    return "[CLS]" in sample[:1] or (traces and 100 * len(marked) >= len(sample) > 0)


def joined_pieces(pieces: Sequence[str]) -> list[tuple[int, str]]:
    """The words, each with the position of its first piece."""
    marks_starts = any(piece.startswith(_STARTS) for piece in pieces)
    words: list[tuple[int, list[str]]] = []
    goes_on = False
    for position, piece in enumerate(pieces):
        if piece in SPECIAL_TOKENS:
            continue
        inner = (
            not piece.startswith(_STARTS) and piece[:1].isalnum() if marks_starts else piece.startswith("##")
        )
        if not words or not (inner or goes_on):
            words.append((position, []))
        words[-1][1].append(_PIECE_MARK.sub("", piece))
        goes_on = piece.endswith("@@")
    return [(position, "".join(parts)) for position, parts in words]
