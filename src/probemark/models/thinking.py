"""Keep a model's reasoning out of its answer.

Each family of models has markers of its own, such as `<think>`, `[THINK]` and `<|begin_of_thought|>`. They
are told by their shape and by the words in their names, not from a list.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARKER = re.compile(
    r"<\|channel\|?>(?:thought|analysis|final)(?:<\|message\|>)?"
    r"|<(?P<name>[/|｜\\]{0,2}[^\W\d][\w:▁-]{0,40}[|｜]?)(?: [\w-]+=[^<>]{1,200})?>"
    r"|\[(?P<word>/?(?-i:[A-Z_]{3,40})|/?think)\]|◁/?\w{1,40}▷",
    re.IGNORECASE,
)
_NAMES = "think(?:ing)?|thoughts?|reasoning|scratchpad|monologue"
_THINKING = re.compile(f"{_NAMES}|channel.*analysis")
_ANSWER = re.compile("answer|respon|reply|final|output|solution|result|verdict|decision|choice|entit")
_END = re.compile(r"/|\\|(?<![a-z])(end|stop|suffix)|^<\w+\|>|channel.*final")
_AFFIX = re.compile(r"(?<![a-z])(begin|start|end|stop|of|prefix|suffix)|[\W\d_]")
# These lay out an answer, and hide nothing.
_HTML = re.compile(r"[abipqu]|h|em|strong|span|div|[ou]l|li|code|pre|table|blockquote|html|body|mark|s")
_FEWEST_WORDS = 4
# Other models set their reasoning apart in words: under a heading, in a fenced block, or as Ollama prints it.
_HEADING = r"[#*_ ]{{0,8}}(?:\w+ ){{0,3}}(?:{})(?: process)?[*_ ]*[:\n]"
_IN_WORDS = re.compile(
    rf"\s*(?:```(?:{_NAMES})\n.*?```|thinking\.\.\..*?done thinking\."
    rf"|{_HEADING.format(_NAMES)}.*?(?<=[\n.])(?={_HEADING.format('answer|response')}))",
    re.IGNORECASE | re.DOTALL,
)
# A server that drops special tokens leaves the names of gpt-oss's channels glued to their text, and Gemini
# may print a paragraph under "THOUGHT:". Without its end, all of such a text is thinking.
_BARE = re.compile(
    r"\s*(?:.*assistantfinal|(?:assistant)?analysis(?=[A-Z]).*|THOUGHT:.*?(?:\n\n|\Z))", re.DOTALL
)


class _Marker(NamedTuple):
    start: int
    end: int
    # Without its brackets and such words as "begin" and "end", so that the two of a pair have one name.
    name: str
    closes: bool
    thinking: bool


def strip_thinking(text: str) -> tuple[str, bool]:
    """The answer without reasoning blocks, and whether the text ended inside one before any answer.

    Chat templates often supply the opening marker themselves, so all text before a lone closing one is
    reasoning too.
    """
    text = _after_preface(text)
    if bare := _BARE.match(text):
        return strip_thinking(rest) if (rest := text[bare.end() :].strip()) else ("", True)
    before: list[str] = []
    start, opened = 0, None
    for marker in _markers(text):
        # A special token that opens the answer ends the reasoning too. A tag may just be mentioned in it.
        answers = opened is not None and text.startswith("<|", marker.start) and _ANSWER.search(marker.name)
        if answers or (marker.thinking and marker.closes):
            before.append("" if opened is None else text[start:opened])
            start, opened = marker.end, None
        elif marker.thinking and opened is None:
            opened = marker.start
    # Text before a block is a preamble when an answer follows the block.
    answer = _unmarked(text[start:opened]) or _unmarked("".join(before))
    return answer, opened is not None and not answer


def opens_thinking(prompt: str) -> bool:
    """Whether a prompt ends where a model's reasoning begins."""
    end = len(prompt.rstrip())
    return any(marker.end == end and marker.thinking and not marker.closes for marker in _markers(prompt))


def _markers(text: str) -> Iterator[_Marker]:
    for found in _MARKER.finditer(text):
        written = (f"<{found['name']}>" if found["name"] else found[0]).lower()
        name, closes = _AFFIX.sub("", written), bool(_END.search(written))
        # A channel is named where it opens, and only the reasoning has one that closes.
        thinking = bool(_THINKING.search(name)) or (closes and name.startswith("channel"))
        yield _Marker(*found.span(), name, closes, thinking)


def _after_preface(text: str) -> str:
    """Whatever its markers are called, prose that they set apart before the rest is not the answer."""
    if (worded := _IN_WORDS.match(text)) and text[worded.end() :].strip():
        return text[worded.end() :]
    markers = _markers(text)
    first = next(markers, None)
    if not first or first.closes or first.thinking or text[: first.start].strip():
        return text
    last = next((marker for marker in markers if marker.name == first.name), None)
    if not last or not last.closes or _ANSWER.search(first.name) or _HTML.fullmatch(first.name):
        return text
    preface, rest = text[first.end : last.start].strip(), text[last.end :]
    is_prose = len(preface.split()) >= _FEWEST_WORDS and not preface.startswith(("{", "["))
    return rest if is_prose and _unmarked(rest) else text


def _unmarked(text: str) -> str:
    """Without special tokens, such as `<|begin_of_solution|>`, which are never part of what is said."""
    return re.sub(r"<[|｜][\w▁]{1,40}[|｜]>", " ", text).strip()
