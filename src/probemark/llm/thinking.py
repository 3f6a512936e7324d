"""Keep a model's reasoning out of its answer."""

import re

_TAGS = "think|thinking|thought|reasoning"
_OPENS = re.compile(rf"<(?:{_TAGS})>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE)
_CLOSES = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)


def strip_thinking(text: str) -> tuple[str, bool]:
    """The answer without reasoning blocks, and whether the text ended inside one before any answer.

    Chat templates often supply the opening tag themselves, so all text before a lone closing tag is
    reasoning too.
    """
    *blocks, rest = _CLOSES.split(text)
    kept = [block[: opening.start()] for block in blocks if (opening := _OPENS.search(block))]
    unclosed = _OPENS.search(rest)
    after = (rest[: unclosed.start()] if unclosed else rest).strip()
    # Text before a block is a preamble when an answer follows the block.
    answer = after or "".join(kept).strip()
    return answer, bool(unclosed) and not answer
