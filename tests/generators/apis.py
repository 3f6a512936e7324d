"""Replies in the forms of OpenAI and Anthropic."""

from probemark.generators import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator
from probemark.models import ModelOptions, generator_model
from tests.generators.standin import Response


def completion(content, finish="stop", **fields):
    return {
        "choices": [{"message": {"role": "assistant", "content": content, **fields}, "finish_reason": finish}]
    }


def message(content, stop="end_turn"):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop}


def error(status, text="", headers=None, **fields):
    return Response({"error": {"message": text, **fields}}, status, headers or {})


def prompt_of(body):
    return body["messages"][-1]["content"]


class Api:
    def __init__(self, kind, server):
        self.kind, self.server = kind, server
        self.says = completion if kind == "openai" else message
        self.generator = OpenAiAsyncApiGenerator if kind == "openai" else AnthropicAsyncApiGenerator
        server.respond = self.echo

    def echo(self, body):
        return self.says(prompt_of(body).upper())

    def model(self, **options):
        return generator_model(f"{self.kind}:m", ModelOptions(**{"base_url": self.server.url, **options}))

    @property
    def asked(self):
        return [prompt_of(body) for body in self.server.bodies]
