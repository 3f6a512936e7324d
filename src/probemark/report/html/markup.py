"""Build HTML so that text is escaped unless it was made here.

A template engine would take longer to import and compile than the whole report takes to write.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from html import escape
from typing import TypeAlias

from probemark.report.wording import visible


class Html(str):
    """Markup, as opposed to text."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def join(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(escape(visible(content), quote=False))
    return Html("".join([join(part) for part in content or () if part]))


def el(selector: str, *children: Content, **attributes: str | bool | None) -> Html:
    """`el("p.note", "text", aria_label="x")`. The selector is never the user's text."""
    tag, _, classes = selector.partition(".")
    opening = f'{tag} class="{classes.replace(".", " ")}"' if classes else tag
    for name, value in attributes.items():
        if value is not None and value is not False:
            text = "" if value is True else escape(visible(value))
            opening += f' {name.replace("_", "-")}="{text}"'
    return Html(f"<{opening}>" if tag == "input" else f"<{opening}>{join(children)}</{tag}>")


def paragraph(selector: str, text: str | None) -> Html | None:
    return el(selector, text) if text else None


def table(
    label: str, header: Sequence[Content], rows: Iterable[Sequence[Content]], style: str = "figures"
) -> Html:
    """Each row starts with its heading. A wide table scrolls by itself, also from the keyboard."""
    head = el("thead", el("tr", (el("th", name, scope="col") for name in header)))
    body = (
        el("tr", el("th", first, scope="row"), (c if _is_cell(c) else el("td", c) for c in cells))
        for first, *cells in rows
    )
    whole = el(f"table.{style}", head, el("tbody", body))
    return el("div.scroll", whole, tabindex="0", role="group", aria_label=label)


def facts(pairs: Iterable[tuple[str, Content]]) -> Html:
    return el("dl.facts", ([el("dt", name), el("dd", value)] for name, value in pairs if value))


def breakable(name: str) -> Html:
    """A long snake_case name that wraps at its underscores."""
    return Html(join(name).replace("_", "_<wbr>"))


def quoting(sentence: str) -> Html:
    """A sentence whose quotations each run in their own direction."""
    parts = re.split("(?<=“)([^”]+)(?=”)", sentence)
    return join(el("bdi", part) if place % 2 else part for place, part in enumerate(parts))


def anchor(kind: str, name: str) -> str:
    return f"{kind}-{zlib.crc32(name.encode('utf-8', 'replace')):x}"


def _is_cell(content: Content) -> bool:
    return isinstance(content, Html) and content.startswith("<td")
