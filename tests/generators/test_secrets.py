"""Every place where a secret can be given, against every output, with a server that echoes the request.

Each made-up secret begins and ends with MARK, so half of one is found too.
"""

import base64
import html
import itertools
import json
import logging
import os
import re
import threading
import traceback
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from probemark import Harness, probes
from probemark.cli.app import app
from probemark.errors import ProbemarkError
from probemark.generators import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator
from probemark.secrets import Secrets, safe_command, scrub
from tests.generators.apis import completion, message
from tests.generators.standin import Response, ask
from tests.stored.released import StoredProbe

pytestmark = pytest.mark.usefixtures("no_backoff")
MARK = "zq7x"
USER, PASSWORD, QUERY = f"{MARK}user{MARK}", f"{MARK}p@ss/ö {MARK}", f"{MARK}q+/={MARK}"
HEADER, COOKIE, VARIABLE = f"{MARK}h<&>{MARK}", f"{MARK}c/{MARK}", f"{MARK}v'{MARK}"
FIELD, KEY = f'{MARK}f"\\é{MARK}', f"{MARK}k+{MARK}"
BASIC = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
HEADERS = {"X-Access": f"Token {HEADER}", "Cookie": f"a=b; id={COOKIE}", "X-Other": "${PASS_PHRASE}"}
BODY = json.dumps({"text": "$text", "account": {"id": FIELD}})
ENCODINGS = [
    str,
    repr,
    quote,
    quote_plus,
    html.escape,
    json.dumps,
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: json.dumps(json.dumps(text).replace("/", "\\/")),
    lambda text: repr(text.encode()),
]
PLUGIN = "from tests.stored.released import StoredProbe\n\n\nclass EchoProbe(StoredProbe):\n    pass\n"


class Echo:
    """Quotes one secret of each request in turn, in every encoding, since a message is cut short."""

    def __init__(self, server, wrap):
        self.url = server.url.replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@")
        self.url += f"/v1?sig={quote(QUERY, safe='')}"
        self.left = None
        self._server, self._wrap, self._turns, self._lock = server, wrap, itertools.count(), threading.Lock()
        server.respond = self._respond

    def _respond(self, body):
        request = self._server.request
        values = [unquote(request.path.partition("=")[2]), body.get("account", {}).get("id", "")]
        values += [re.split("[ =]", value)[-1] for value in request.headers.values()]
        found = [value for value in values if MARK in value]
        if request.headers.get("authorization") == f"Basic {BASIC}":
            found += [BASIC, USER, PASSWORD]
        with self._lock:
            secret = found[next(self._turns) % len(found)]
            self.left = (set(found) if self.left is None else self.left) - {secret}
        return self._wrap(" ".join(encode(secret) for encode in ENCODINGS))


def refuse(text):
    return Response(text.encode(), 400)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PASS_PHRASE", VARIABLE)
    caplog.set_level(logging.INFO)
    Path("in").mkdir()
    Path("in/data.conll").write_text("".join(f"Ann B-PER\nran O\n{number} O\n\n" for number in range(4)))
    Path("in/echo.py").write_text(PLUGIN)


def command(monkeypatch, *words):
    monkeypatch.setattr("sys.argv", ["probemark", *words])
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    return done.stdout + done.stderr


def everything_written():
    files = [path for root in (".", os.environ["PROBEMARK_CACHE"]) for path in Path(root).rglob("*")]
    for path in (path for path in files if path.is_file() and path.parts[0] != "in"):
        content = path.read_bytes()
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                content = b"".join(map(book.read, book.namelist()))
        # A page holds its cases compressed.
        for packed in re.findall(rb"[A-Za-z0-9+/]{100,}={0,2}", content):
            with suppress(ValueError, zlib.error):
                content += zlib.decompress(base64.b64decode(packed), zlib.MAX_WBITS | 32)
        yield str(path), content.decode(errors="replace")


def check(shown, caplog):
    outputs = {"terminal": shown, "log": caplog.text, **dict(everything_written())}
    assert [name for name, text in outputs.items() if MARK in text.lower() or BASIC[8:24] in text] == []
    assert any("***" in text for name, text in outputs.items() if name != "log")


@pytest.mark.parametrize(
    ("model", "task", "wrap", "given_in"),
    [
        ("http", "ner", refuse, "flags"),
        ("http", "ner", lambda text: {"entities": [{"echo": text}]}, "config"),
        ("http", "probes", lambda text: {"reply": text}, "flags"),
        ("openai", "probes", completion, "environment"),
        ("openai", "ner", completion, "config"),
        ("anthropic", "probes", refuse, "flags"),
        ("anthropic", "probes", message, "config"),
    ],
)
def test_the_command_line(server, monkeypatch, caplog, model, task, wrap, given_in):
    echo = Echo(server, wrap)
    spec = echo.url if model == "http" else f"{model}:m"
    options = {"request_field": BODY} if model == "http" else {"base_url": echo.url}
    config = {"plugins": ["echo.py"]}
    words = ["--tests", "echo"] if task == "probes" else ["--tests", "uppercase,min_f1_score"]
    words += ["--data", "in/data.conll"] if task == "ner" else []
    if given_in == "config":
        config["model"] = {"model": spec, "headers": HEADERS, **options}
    elif given_in == "flags":
        words += [
            "--model",
            spec,
            *(f"--{name.replace('_', '-')}={value}" for name, value in options.items()),
        ]
        words += [word for header in HEADERS.items() for word in ("--header", ": ".join(header))]
    else:
        words += ["--model", spec]
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1?sig={quote(QUERY, safe='')}")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Access: {HEADER}")
    Path("in/config.yaml").write_text(json.dumps(config))
    shown = command(monkeypatch, "run", "in/config.yaml", *words, "--model-id", "v1", "--out", "out")
    assert echo.left == set(), shown
    for ending in ("html", "md", "xml", "csv", "xlsx", "json"):
        shown += command(monkeypatch, "report", "out", "--out", f"report.{ending}")
        assert Path(f"report.{ending}").exists(), shown
    shown += command(monkeypatch, "compare", "out", "out", "--out", "compare.html")
    check(shown, caplog)


def test_a_stopped_run(server, monkeypatch, caplog):
    echo = Echo(server, lambda text: Response(text.encode(), 401))
    words = ["--model", echo.url, "--data", "in/data.conll", "--request-field", BODY, "--tests", "uppercase"]
    shown = "".join(command(monkeypatch, "run", *words, "--out", "out") for _ in range(5))
    assert echo.left == set()
    check(shown, caplog)


@pytest.mark.parametrize(
    "config",
    [
        f"model: {{model: 'htp://me:{KEY}@127.0.0.1:9/'}}",
        f"model: {{model: 'http://me:{MARK}/a@127.0.0.1:9/'}}",
        f"model: {{model: 'http://127.0.0.1:9/', request_field: {{id: {KEY}}}}}",
        f"model: {{model: 'http://127.0.0.1:9/', headers: ['X-Access: {KEY}']}}",
        f"model: {{model: 'http://127.0.0.1:9/', headers: {{X-Access: [{KEY}]}}, retries: x}}",
        f"model: {{model: 'openai:m', base_url: ['127.0.0.1:9/?id={KEY}']}}",
        f"model: {{model: '127.0.0.1:9/ner?id={KEY}'}}",
        f"model_parameters: {{'http://me:{KEY}@127.0.0.1:9/': {{retries: x}}}}",
        f"model:\n  headers:\n    X-Access: {KEY}: b",
    ],
)
def test_a_mistake_in_the_config(monkeypatch, config):
    Path("in/config.yaml").write_text(config)
    shown = command(monkeypatch, "run", "in/config.yaml", "--data", "in/data.conll", "--out", "out")
    assert "error" in shown
    assert MARK not in shown


def test_a_harness(server, caplog, capsys, recwarn):
    echo = Echo(server, refuse)
    config = {"tests": {"robustness": {"uppercase": {}}}}
    config["model_parameters"] = {"headers": HEADERS, echo.url: {"request_field": BODY}}
    models = [{"model": echo.url, "hub": "web"}, {"model": lambda texts: [[]] * len(texts), "hub": "custom"}]
    harness = Harness("ner", models, "in/data.conll", config)
    harness.generate().run(save_checkpoints_dir="checkpoints", checkpoint=True)
    assert echo.left == set()
    for format in ("dict", "excel", "html", "markdown", "text", "csv"):
        harness.report(format, f"{format}.xlsx" if format == "excel" else format)
    harness.save("saved", include_generated_results=True)
    shown = [repr(harness), harness.generated_results().to_csv(), *capsys.readouterr()]
    check("".join([*shown, *(str(warning.message) for warning in recwarn)]), caplog)


@pytest.mark.parametrize("wrap", [refuse, completion])
def test_probe_logs(server, caplog, capsys, recwarn, wrap):
    echo = Echo(server, wrap)
    generator = OpenAiAsyncApiGenerator("m", KEY, f"{server.url}?sig={quote(QUERY)}", headers=HEADERS)
    harness = probes.ProbeHarness([StoredProbe()], log_dir="logs", log_strategy="during")
    shown = ""
    for call in (lambda: harness.run(generator), lambda: generator.generate(["a"])):
        try:
            shown += repr(call())
        except ProbemarkError as error:
            shown += "".join(traceback.format_exception(error))
    assert echo.left == set()
    assert list(Path("logs").iterdir())
    check("".join([shown, *capsys.readouterr(), *(str(warning.message) for warning in recwarn)]), caplog)


@pytest.mark.parametrize(
    ("tests", "line"),
    [
        ("uppercase", "raise OSError('x' * 290 + key)"),
        ("uppercase", "return [{'sent': key * 3}] * len(texts)"),
        ("echo", "return [f'Error: bad key {key}'] * len(texts)"),
    ],
)
def test_a_users_own_client(monkeypatch, caplog, tests, line):
    monkeypatch.setenv("MY_API_KEY", KEY)
    Path("in/own.py").write_text(f"import os\ndef ask(texts):\n key = os.environ['MY_API_KEY']\n {line}\n")
    Path("in/config.yaml").write_text("plugins: [echo.py]")
    words = ["--model", "python:in/own.py:ask", "--tests", tests, "--out", "out"]
    words += ["--data", "in/data.conll"] * (tests != "echo")
    check(command(monkeypatch, "run", "in/config.yaml", *words), caplog)


@given(st.text(st.characters(categories="LNPSZ"), min_size=1, max_size=6), st.sampled_from(ENCODINGS))
def test_any_key_is_found_in_any_encoding(middle, encode):
    key = f"{MARK}{middle}{MARK}"
    assert MARK not in Secrets(keys=[key]).scrub_answer(f"a {encode(key)} b")


def test_an_answer_keeps_the_ordinary_words_of_a_request():
    body = {"voice": "feminine", "system": "She is a nurse", "password": "swordfish"}
    secrets = Secrets(keys=["none"], url="http://admin:secret@127.0.0.1/?lang=English", body=body)
    answer = "She is a nurse, feminine, English, an admin with none but a secret. Bearer of news: "
    assert secrets.scrub_answer(f"{answer}swordfish") == f"{answer}***"
    short = Secrets(headers={"X-Key": "hunter2", "X-Token": "4096"})
    assert short.scrub_answer("hunter2 has 4096") == "*** has 4096"
    assert secrets.scrub("secret, secretary, English") == "***, secretary, ***"


def test_keys_that_were_never_given_are_told_by_their_look():
    sent = "http://me:pw@host/a?b=c Authorization: Basic YTpi, Bearer abc {'api_key': 'abcdefgh'} sk-ab***yz"
    assert scrub(sent) == "http://***@host/a?b=*** Authorization: Basic *** Bearer *** {'api_key': '***'} ***"


def test_a_saved_command_keeps_all_that_is_no_secret():
    kept = [
        "run",
        "--request-field",
        "data.docs",
        "--system-prompt",
        "See http://a.example/b? Or a@b.example",
    ]
    assert safe_command(kept) == kept
    assert safe_command(["--request-field", BODY])[1] == '{"text": "$text", "account": {"id": "..."}}'


@pytest.mark.parametrize("source", ["variable", "header"])
def test_a_known_key_in_the_path_or_the_system_prompt(server, monkeypatch, caplog, source):
    key = f"{MARK}9x7"
    server.respond = lambda _: completion("No.")
    if source == "variable":
        monkeypatch.setenv("BOT_TOKEN", key)
    Path("in/config.yaml").write_text("plugins: [echo.py]")
    words = ["run", "in/config.yaml", "--tests", "echo", "--out", "out", "--system-prompt", f"Use {key} well"]
    words += ["--header", f"X-Api-Key: {key}"] * (source == "header")
    body = '{"system": "$system_prompt", "message": "$text"}'
    shown = command(monkeypatch, *words, "--model", f"{server.url}/{key}/chat", "--request-field", body)
    check(shown, caplog)
    shown = command(monkeypatch, *words, "--model", "openai:m", "--base-url", f"{server.url}/{key}")
    check(shown, caplog)
    assert {path.split("/")[1] for path in server.paths} == {key}
    assert (
        json.loads(Path("out/results.json").read_text())["model_settings"]["system_prompt"] == "Use *** well"
    )


def test_an_sdk_follows_no_redirect(api):
    api.server.respond = lambda _: Response({}, 307, {"location": f"{api.server.url}/elsewhere"})
    with pytest.raises(ProbemarkError, match="HTTP 307"):
        ask(api.model(headers={"api-key": KEY}), ["a"])
    assert len(api.server.paths) == 1


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("https://llm.example/v1", True),
        ("http://127.0.0.2:9/v1", True),
        ("http://localhost:9", True),
        ("http://[::1]:9", True),
        ("http://llm.example/v1", False),
        ("http://127.0.0.1.example/v1", False),
    ],
)
@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
def test_a_key_from_the_environment_goes_only_over_https_or_to_loopback(monkeypatch, variable, url, sent):
    """The client is built and its credentials are read. Nothing is sent."""
    monkeypatch.setenv(variable, KEY)
    client = (OpenAiAsyncApiGenerator if "OPENAI" in variable else AnthropicAsyncApiGenerator)(
        "m", base_url=url
    ).client
    assert (KEY in (client.api_key, getattr(client, "auth_token", None))) == sent
