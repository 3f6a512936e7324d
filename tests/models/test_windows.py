import re

from hypothesis import given
from hypothesis import strategies as st

from probemark.models.windows import read_in_windows, windows
from probemark.text import Span


def nested(text):
    """A name, and within it each of its words."""
    patterns = {"NAME": r"Ann(?: Lee)?|Lee", "WORD": r"Ann|Lee"}
    return [
        (Span(*m.span(), label), 0.5) for label, each in patterns.items() for m in re.finditer(each, text)
    ]


@given(
    st.lists(st.sampled_from(["Ann Lee", "Ann", "Lee", "x", "nobody"]), max_size=200), st.integers(80, 200)
)
def test_windows_find_what_one_reading_finds(words, size):
    text = " ".join(words)
    [answer] = read_in_windows(
        [text], lambda text: windows(len(text), size), lambda parts: map(nested, parts)
    )
    assert answer.spans == tuple(sorted(span for span, _ in nested(text)))
