"""Word pieces, which a file holds when it was saved after a model's tokenizer had run."""

import re
from collections.abc import Sequence

# WordPiece marks the inside of a word, SentencePiece and byte-level BPE its start, and subword-nmt a cut.
PIECE = re.compile(r"##\w|\w+@@$")
SPECIAL_TOKENS = frozenset({"[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>"})
_STARTS = ("▁", "Ġ")
_PIECE_MARK = re.compile(r"^(?:##(?=.)|[▁Ġ])|@@$")


def are_pieces(sample: Sequence[str], labels: Sequence[str]) -> bool:
    """Ġ is also a Maltese letter, and a `##word` or two outside entities may be mistyped hashtags."""
    if "[CLS]" in sample[:1] or 3 * sum(token.startswith(_STARTS) for token in sample) > len(sample):
        return True
    inner = [position for position, token in enumerate(sample) if PIECE.match(token)]
    tagged = any(set(labels[position : position + 1]) - {"O", "0"} for position in inner)
    return 100 * len(inner) >= len(sample) and (tagged or len({sample[position] for position in inner}) > 2)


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
