"""Drive a report's page in Chromium or Firefox. Tests use only what both drivers can do."""

import json
import re
import socket
import subprocess
import time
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
_FIREFOX = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "dom.navigation.navigationRateLimit.count": 0,
}
_HELPERS = """
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const pause = (time) => new Promise((done) => setTimeout(done, time));
const settled = async () => {
  while ($("#case-list") && $("#case-list").ariaBusy !== "false") await pause();
};
await settled();
"""
_CLICK_EACH = """
const seen = [];
// Laying out and painting the page after each click would take most of the time.
document.body.style.display = "none";
for (const link of $$("a[href^='#']")) {
  link.click();
  await settled();
  const arrived = !!document.getElementById(location.hash.slice(1).split("?")[0]);
  seen.push([link.getAttribute("href"), link.title, $("#shown").textContent, $$(".case").length, arrived]);
}
document.body.style.display = "";
return seen;
"""


class Followed(NamedTuple):
    filters: dict[str, str]
    title: str
    total: int
    cards: int


class Page:
    """A driver adds `goto`, `reload`, `resize`, `close` and `js`, which waits until the cases are drawn."""

    def texts(self, selector):
        return self.js(f"return $$({json.dumps(selector)}).map((node) => node.textContent.trim())")

    def counter(self):
        return self.texts("#shown")[0]

    def click(self, selector, text=""):
        found = f"$$({json.dumps(selector)}).find((node) => node.textContent.includes({json.dumps(text)}))"
        self.js(f"{found}.click()")

    def enter(self, selector, value, event="input"):
        node, event = f"$({json.dumps(selector)})", f"new Event('{event}', {{bubbles: true}})"
        self.js(f"{node}.value = {json.dumps(value)}; {node}.dispatchEvent({event})")

    def back(self):
        self.js("await new Promise((done) => { addEventListener('popstate', done); history.back(); })")

    def follow_every_link(self):
        """Each link must lead to a part of the page. Gives what those with filters opened."""
        followed = []
        for href, title, counter, cards, arrived in self.js(_CLICK_EACH):
            assert arrived, href
            if "?" in href:
                total = number(counter.partition(" of ")[2] or "0")
                followed.append(Followed(dict(parse_qsl(href.partition("?")[2])), title, total, cards))
        return followed


class Chromium(Page):
    """`problems` gets each error, and each request for anything but a file."""

    def __init__(self, browser):
        self.page, self.problems = browser.new_page(offline=True), []
        self.goto, self.reload, self.close = self.page.goto, self.page.reload, self.page.close
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", lambda one: one.url.startswith("file:") or self.problems.append(one.url))

    def js(self, code):
        return self.page.evaluate(f"async () => {{{_HELPERS}{code}}}")

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 800})


class Firefox(Page):
    """Playwright drives only its own build, so this speaks Marionette, which every Firefox has."""

    problems = ()

    def __init__(self, path, profile):
        prefs = (f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in _FIREFOX.items())
        (profile / "user.js").write_text("".join(prefs))
        command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + 180
        while not (port.exists() and port.read_text()):
            assert self._process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self._stream = connection.makefile("rwb")
        self._receive()
        self._ask("NewSession", timeouts={"script": 300_000})

    def goto(self, url):
        self._ask("Navigate", url="about:blank")
        self._ask("Navigate", url=url)

    def reload(self):
        self._ask("Refresh")

    def js(self, code):
        script = f"return (async () => {{{_HELPERS}{code}}})()"
        return self._ask("ExecuteScript", script=script, args=[])["value"]

    def resize(self, width):
        self._ask("SetWindowRect", width=width, height=900)

    def close(self):
        self._stream.close()
        self._process.terminate()
        self._process.wait()

    def _ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, answer = self._receive()
        assert not error, error
        return answer

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


def number(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))
