"""A web service on loopback whose replies a test scripts."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from probemark.engine import Engine, EngineOptions
from probemark.models import ModelOptions, ner_model

HANG = object()
DROP = object()


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class StandIn(ThreadingHTTPServer):
    """`respond(body)` gives JSON values, a Response, HANG or DROP."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.respond = None
        self.bodies, self.headers, self.paths = [], [], []
        # The path and headers of the request that is being answered.
        self.request = threading.local()
        self.closing = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.request.path, self.server.request.headers = self.path, self.headers
        self.server.bodies.append(body)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        reply = self.server.respond(body)
        if reply is HANG:
            self.server.closing.wait()
        if reply is HANG or reply is DROP:
            return
        reply = reply if isinstance(reply, Response) else Response(reply)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {"content-type": "application/json", "content-length": len(data), **reply.headers}
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def in_turn(*replies):
    """Give these replies in order, and then the last one for ever."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def read_reply(texts, reply, **options):
    """As if a service had sent this. No connection is made."""
    return ner_model("http://127.0.0.1:9/", ModelOptions(**options))._read(texts, reply)


def ask(model, texts, repeats=None, **options):
    with Engine(model, EngineOptions(**options)) as engine:
        return engine.ask(texts, repeats)
