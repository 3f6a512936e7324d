import socket
import threading

import pytest

from tests.generators.apis import Api
from tests.generators.standin import StandIn


@pytest.fixture
def server():
    with StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.closing.set()
        stand_in.shutdown()


@pytest.fixture(params=["openai", "anthropic"])
def api(request, server):
    return Api(request.param, server)


@pytest.fixture
def dead_url():
    """An address that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for sdk in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "AUTH_TOKEN", "BASE_URL", "CUSTOM_HEADERS"):
            monkeypatch.delenv(f"{sdk}_{name}", raising=False)


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr("probemark.models.web.service.random.Random.uniform", lambda *_: 0.0)
