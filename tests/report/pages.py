"""Drive a report's page in Chromium."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The browser ignores a page that changes its address more than 200 times in ten seconds.
FLAGS += ["--disable-ipc-flooding-protection"]
_CLICK_EACH = """async () => {
  const list = document.getElementById("case-list"), seen = [];
  // Laying out and painting the page after each click would take most of the time.
  document.body.style.display = "none";
  for (const link of document.querySelectorAll("a[href^='#']")) {
    link.click();
    while (list.ariaBusy === "true") await new Promise((done) => setTimeout(done));
    const counter = document.getElementById("shown").textContent;
    const section = document.getElementById(location.hash.slice(1).split("?")[0]);
    const href = link.getAttribute("href");
    seen.push([href, link.textContent, link.title, counter, list.children.length, !!section]);
  }
  document.body.style.display = "";
  return seen;
}"""


class Followed(NamedTuple):
    filters: dict[str, str]
    text: str
    title: str
    total: int
    cards: int


def settle(page):
    """Wait until the cases are drawn, and give the counter's text."""
    if not page.locator("#case-list").count():
        return ""
    page.locator("#case-list[aria-busy=false]").wait_for(state="attached")
    return page.locator("#shown").inner_text()


def follow_every_link(page):
    """Each link must lead to a part of the page. Gives what those with filters opened."""
    followed = []
    for href, text, title, counter, cards, arrived in page.evaluate(_CLICK_EACH):
        assert arrived, href
        if "?" in href:
            total = re.fullmatch(r"Showing \d+ of ([\d,]+)", counter)
            filters = dict(parse_qsl(href.partition("?")[2]))
            followed.append(Followed(filters, text, title, number(total[1]) if total else 0, cards))
    return followed


def number(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))
