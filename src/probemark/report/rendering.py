"""The Jinja templates. Whatever they print is escaped for their format, unless a macro made it."""

import base64
import hashlib
import json
import marshal
import re
import shlex
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from markupsafe import Markup, escape
from rich.style import Style

from probemark.core.figures import GOLD, PERTURBED
from probemark.data.files import atomic_write
from probemark.errors import ProbemarkError
from probemark.report import charts, views, wording
from probemark.report.packing import Cases
from probemark.text.wording import visible

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("text.js", "cases.js", "page.js")
_COLOURS = {"pass": "green", "undecided": "yellow", "fail": "red", "error": "magenta"}
_COLOURS |= {"incomplete": "magenta", "measured": "dim", "no_data": "dim"}
# GitHub turns these into links, and notifies whoever is mentioned, unless they are code.
_LINKED = re.compile(r"(\S*(?:@\w|#\d|://|www\.|:\w+:)\S*)")
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=](?!\d)|(?<=^\d)[.)](?= )")


class _Compiled(BytecodeCache):
    """Keeps compiled templates as Python keeps modules. Jinja's own file cache would unpickle them."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, ValueError):
            bucket.code = marshal.loads(self._path(bucket).read_bytes())

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(ProbemarkError), atomic_write(self._path(bucket), "wb") as file:
                file.write(marshal.dumps(bucket.code))

    def _path(self, bucket: Bucket) -> Path:
        return Path(cache_from_source(_TEMPLATES.with_name(f"{bucket.checksum}-{jinja2.__version__}.py")))


def page(template: str, parts: Sequence[Cases], runs: Sequence[views.RunView], **context: Any) -> str:
    """A whole page, whose case browser has the cases of `parts`."""
    style, *scripts = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.css", *_SCRIPTS))
    script = "".join(scripts)
    # Should markup ever slip through, the browser still runs no other script and fetches nothing.
    fingerprint = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    context |= {"style": Markup(style), "script": Markup(script), "fingerprint": fingerprint}
    kinds = {kind: word for view in runs for kind, word in view.lines.kinds.items()}
    words = {"kind": kinds, "effect": wording.EFFECTS, "test": {PERTURBED: "All perturbations"}}
    offensive = [test.name for view in runs for test in view.tests if (test.info.card or {}).get("offensive")]
    data = {"words": words, "offensive": offensive, "parts": [part.packed() for part in parts]}
    return html(template, parts=parts, runs=runs, case_words=words, case_data=data, **context)


def html(template: str, **context: Any) -> str:
    return _environment(visible, _html_code).get_template(template).render(context)


def markdown(template: str, **context: Any) -> str:
    text = _environment(markdown_text, markdown_code).get_template(template).render(context)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def xml(template: str, **context: Any) -> str:
    return _environment(wording.one_line, escape).get_template(template).render(context) + "\n"


def terminal(template: str, **context: Any) -> str:
    """Tabs part a table's cells, and styles are ANSI codes. No value can hold either."""
    text = _environment(_plain, _plain_code).get_template(template).render(context)
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")


def markdown_text(value: str) -> Markup:
    """Users' text as Markdown that shows it unchanged, in a paragraph or a table cell."""
    parts = enumerate(_LINKED.split(wording.one_line(value)))
    return Markup("".join(markdown_code(part) if at % 2 else _markdown_escape(part) for at, part in parts))


def markdown_code(value: str) -> Markup:
    value = wording.one_line(value)
    if "|" in value or "<" in value or not value.strip():
        return Markup(_markdown_escape(value))
    fence = "`" * (1 + max(map(len, re.findall("`+", value)), default=0))
    return Markup(f"{fence} {value} {fence}" if "`" in value else f"`{value}`")


@cache
def _environment(text: Callable[[str], str], code: Callable[[str], Markup]) -> Environment:
    # With a context, Jinja escapes no constant in advance, so all formats share the compiled code.
    @jinja2.pass_context
    def finalize(_: object, value: object) -> object:
        return value if isinstance(value, Markup) else "" if value is None else text(str(value))

    def prose(sentence: str) -> Markup:
        """One of our own sentences, whose commands are in backticks."""
        parts = enumerate(sentence.split("`"))
        return Markup().join(code(part) if at % 2 else text(part) for at, part in parts)

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
        bytecode_cache=_Compiled(),
    )
    environment.globals |= {
        "words": wording,
        "charts": charts,
        "views": views,
        "GOLD": GOLD,
        "PERTURBED": PERTURBED,
    }
    environment.filters |= {
        "code": code,
        "prose": prose,
        "command": shlex.join,
        "mark_name": wording.MARK_NAMES.__getitem__,
        "styled": _styled,
        "json": lambda value: wording.shorten(json.dumps(value, ensure_ascii=False), 2000),
        # A macro's lines are one sentence.
        "inline": lambda lines: Markup(re.sub(r" *\n\s*", " ", lines).strip()),
        "count": "{:,}".format,
        "anchor": lambda name: f"test-{zlib.crc32(name.encode('utf-8', 'replace')):x}",
        # A long snake_case name wraps at its underscores.
        "breakable": lambda name: escape(visible(name)).replace("_", Markup("_<wbr>")),
        # Each quotation runs in its own direction.
        "quoting": lambda text: Markup(re.sub("“([^”]+)”", r"“<bdi>\1</bdi>”", str(escape(visible(text))))),
    }
    return environment


def _plain(value: str) -> Markup:
    return Markup(wording.one_line(value))


def _plain_code(value: str) -> Markup:
    return _plain(f"`{value}`")


def _styled(value: str, style: str) -> Markup:
    """`style` is one of rich's, or an outcome."""
    text = value if isinstance(value, Markup) else _plain(value)
    return Markup(Style.parse(" ".join(_COLOURS.get(word, word) for word in style.split())).render(text))


def _html_code(value: str) -> Markup:
    return Markup("<code>%s</code>") % visible(value)


def _markdown_escape(value: str) -> str:
    value = _SPECIAL.sub(r"\\\g<0>", value)
    return value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
