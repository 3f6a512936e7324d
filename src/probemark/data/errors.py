"""What a reader raises when one row is at fault and the rest can still be read."""


class BadRow(Exception):
    """The message says what is wrong. The collector adds the file and the line."""

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(cause)
        # Where a row's spans stand apart from its text: their file and line.
        self.place = place


def shown(value: object) -> str:
    """A user's value, short and with control characters escaped, for a message."""
    text = repr(value[:200] if isinstance(value, str | list) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if noun.endswith("y") else f"{count:,} {noun}s"
