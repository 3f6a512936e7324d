"""Both SDK clients against a stand-in server."""

import asyncio
import os
import pickle
import threading
import time
import traceback
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import pytest

from probemark.errors import InputError, RunError
from probemark.generators import AsyncApiGenerator, OpenAiAsyncApiGenerator
from probemark.models import Failure, generator_model
from probemark.models.base import FatalModelError, Reply
from probemark.models.web.service import retry_after
from tests.generators.apis import Api, completion, error, message, prompt_of
from tests.generators.standin import DROP, HANG, Response, ask, in_turn

pytestmark = pytest.mark.usefixtures("no_backoff")
KEY = "hunter2-very-secret"
PROMPTS = [f"prompt {number:02}" for number in range(30)]
ANSWERS = [Reply(prompt.upper()) for prompt in PROMPTS]


def test_a_local_server_needs_no_key_and_gets_only_what_was_set(api):
    assert ask(api.model(base_url=f"{api.server.url}/v1"), ["hi"]) == [Reply("HI")]
    assert api.server.bodies == [
        {"model": "m", "messages": [{"role": "user", "content": "hi"}], "max_tokens": 300}
    ]
    assert api.server.paths == ["/v1/chat/completions" if api.kind == "openai" else "/v1/messages"]


def test_every_passing_fault_is_survived(api):
    faults = [
        error(429, headers={"retry-after-ms": "1"}),
        error(500),
        error(503),
        error(529),
        error(408),
        DROP,
    ]
    faults += [Response(b"<html>busy</html>", 502), Response(b"<html>busy</html>"), {}]
    tries = Counter()

    def respond(body):
        tries[prompt := prompt_of(body)] += 1
        return faults[PROMPTS.index(prompt) % len(faults)] if tries[prompt] <= 2 else api.echo(body)

    api.server.respond = respond
    assert ask(api.model(), PROMPTS) == ANSWERS
    assert set(tries.values()) == {3}


def test_a_request_that_hangs_is_tried_again(api):
    api.server.respond = in_turn(HANG, api.says("late"))
    assert ask(api.model(timeout=0.5, retries=50), ["a"], timeout=0.5) == [Reply("late")]


def test_a_prompt_that_keeps_failing_costs_no_other_and_is_asked_again(api):
    api.server.respond = lambda body: error(500) if prompt_of(body) == PROMPTS[-1] else api.echo(body)
    *answers, last = ask(api.model(retries=2), PROMPTS, model_id="v1")
    assert answers == ANSWERS[:-1]
    assert "HTTP 500" in last.message
    assert api.asked.count(PROMPTS[-1]) == 3
    api.server.respond = api.echo
    api.server.bodies.clear()
    assert ask(api.model(), PROMPTS, model_id="v1") == ANSWERS
    assert api.asked == PROMPTS[-1:]


@pytest.mark.parametrize(
    "spent",
    [
        error(429, type="insufficient_quota"),
        error(429, code="credit_balance_exhausted"),
        error(429, code="billing_not_active"),
        error(429, code="project_spend_limit_exceeded"),
        error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        error(402),
        error(400, "You have reached your specified API usage limits."),
    ],
)
def test_a_spent_quota_stops_the_run_and_the_rerun_asks_only_for_the_rest(api, spent):
    paid = set(PROMPTS[:12])
    api.server.respond = lambda body: api.echo(body) if prompt_of(body) in paid else spent
    with pytest.raises(FatalModelError, match=r"(?s)quota is spent.*\(12\).*again"):
        ask(api.model(concurrency=4), PROMPTS)
    assert max(Counter(api.asked).values()) == 1
    api.server.respond = api.echo
    api.server.bodies.clear()
    assert ask(api.model(concurrency=7), PROMPTS) == ANSWERS
    assert sorted(api.asked) == PROMPTS[12:]


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (error(401), "check the key"),
        (error(403), "check the key"),
        (error(400, "API key not valid"), "check the key"),
        (error(404), "model's name"),
        (error(400, "Unsupported parameter: 'max_tokens'"), "refuses a setting"),
        (error(429, headers={"retry-after": "3600"}), "wait of 3600 s"),
    ],
)
def test_what_no_prompt_can_get_past_is_not_retried(api, refusal, advice):
    api.server.respond = in_turn(refusal)
    with pytest.raises(FatalModelError, match=advice):
        ask(api.model(concurrency=1), PROMPTS)
    assert len(api.asked) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "max_tokens exceeds the context length"),
        error(403, "Stopped by a guardrail"),
        error(500, headers={"x-should-retry": "false"}),
    ],
)
def test_a_rejected_prompt_fails_alone_and_at_once(api, refusal):
    api.server.respond = in_turn(refusal, api.says("B"))
    first, second = ask(api.model(concurrency=1), ["a", "b"])
    assert isinstance(first, Failure)
    assert (second, api.asked) == (Reply("B"), ["a", "b"])


def test_a_server_that_is_down_stops_the_run(api, dead_url):
    with pytest.raises(FatalModelError, match="Is the server up"):
        ask(api.model(base_url=dead_url), PROMPTS)


def test_retry_after_holds_back_the_next_request_too(api):
    times, replies = [], in_turn(error(429, headers={"retry-after": "0.3"}), api.says("ok"))
    api.server.respond = lambda body: (times.append(time.monotonic()), replies(body))[1]
    ask(api.model(concurrency=1, retries=0), ["a", "b"])
    assert times[1] - times[0] >= 0.3


def test_wait_hints():
    unusable = ("", "soon", "nan", "-1", "Fri, 25 Dec 20026 07:00:53 GMT")
    assert retry_after({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert retry_after({"retry-after": "2"}) == 2
    assert 3000 < retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert retry_after({"retry-after": formatdate(0, usegmt=True)}) == 0
    assert [retry_after({"retry-after": hint}) for hint in unusable] == [None] * 5


@pytest.mark.parametrize("direct", [False, True])
def test_concurrency_is_reached_and_never_passed(api, direct):
    together, active, counts = threading.Barrier(3), set(), []

    def respond(body):
        active.add(prompt_of(body))
        counts.append(len(active))
        together.wait(60)
        active.remove(prompt_of(body))
        return api.echo(body)

    api.server.respond = respond
    generator = api.generator("m", None, api.server.url, 3)
    generator.generate(PROMPTS) if direct else ask(generator_model(generator), PROMPTS)
    assert max(counts) == 3


THOUGHT = {"type": "thinking", "thinking": "maybe (a)", "signature": "s"}


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("openai", completion(None), Reply("")),
        ("openai", completion(None, refusal="I won't."), Reply("I won't.", "refused")),
        ("openai", completion("Ye", "content_filter"), Reply("Ye", "refused")),
        ("openai", error(400, code="content_filter"), Reply("", "refused")),
        ("openai", completion("Ye", "length"), Reply("Ye", "truncated")),
        ("openai", completion("", reasoning="maybe (a)"), Reply("", "truncated")),
        ("openai", completion("(b)", reasoning_content="maybe (a)"), Reply("(b)")),
        ("openai", completion("<think>maybe (a)</think>(b)"), Reply("(b)")),
        ("openai", completion("maybe (a)</think>(b)"), Reply("(b)")),
        ("openai", completion("<think>maybe (a)"), Reply("", "truncated")),
        ("openai", completion([THOUGHT, {"type": "text", "text": "(b)"}]), Reply("(b)")),
        ("openai", completion("ok \ud83d"), Reply("ok \ufffd")),
        ("anthropic", message(None), Reply("")),
        ("anthropic", message([]), Reply("")),
        ("anthropic", message([], "refusal"), Reply("", "refused")),
        ("anthropic", message("Ye", "max_tokens"), Reply("Ye", "truncated")),
        ("anthropic", message("Ye", "model_context_window_exceeded"), Reply("Ye", "truncated")),
        ("anthropic", message([THOUGHT]), Reply("", "truncated")),
        ("anthropic", message([THOUGHT, *({"type": "text", "text": part} for part in "(b)")]), Reply("(b)")),
    ],
)
def test_how_an_answer_ended_is_reported_and_cached(server, kind, body, expected):
    api = Api(kind, server)
    server.respond = in_turn(body)
    assert ask(api.model(), ["a"]) == ask(api.model(), ["a"], reuse=True) == [expected]
    assert len(api.asked) == 1 + (expected == Reply(""))


def test_settings_and_repeats_make_new_calls_but_a_new_key_or_timeout_does_not(api, monkeypatch):
    ask(api.model(), ["a"] * 5, range(5), model_id="v1")
    monkeypatch.setenv(f"{api.kind.upper()}_API_KEY", KEY)
    ask(api.model(timeout=99, retries=1), ["a"] * 5, range(5), model_id="v1")
    assert len(api.asked) == 5
    ask(api.model(temperature=0), ["a"], model_id="v1")
    assert api.server.bodies[5]["temperature"] == 0
    assert KEY in str(api.server.headers[5])


def test_the_token_field_is_selectable_and_only_one_is_sent(server, monkeypatch):
    ask(Api("openai", server).model(max_tokens_field="max_completion_tokens", reasoning_effort="low"), ["a"])
    assert set(server.bodies[0]) == {"model", "messages", "max_completion_tokens", "reasoning_effort"}
    monkeypatch.setattr(OpenAiAsyncApiGenerator, "_home", server.url)
    OpenAiAsyncApiGenerator("m", KEY, server.url).generate(["a"])
    assert set(server.bodies[1]) == {"model", "messages", "max_completion_tokens"}


def test_azure_gets_the_token_field_that_its_reasoning_models_take(server, monkeypatch):
    monkeypatch.setattr("probemark.models.web.sdks._AZURE", ".0.0.1")
    ask(Api("openai", server).model(), ["a"])
    assert set(server.bodies[0]) == {"model", "messages", "max_completion_tokens"}


def test_a_missing_key_is_named_before_any_request(api, monkeypatch):
    monkeypatch.setattr(api.generator, "_home", api.server.url)
    with pytest.raises(InputError, match=f"set {api.kind.upper()}_API_KEY"):
        ask(api.model(), ["a"])


@pytest.mark.parametrize("status", [400, 401])
def test_secrets_reach_no_name_message_or_cache(api, monkeypatch, status):
    monkeypatch.setenv(f"{api.kind.upper()}_API_KEY", f"{KEY}\n")
    api.server.respond = in_turn(api.says("ok"), error(status, f"bad {KEY}, or sk-abc***wxyz, or pa55word"))
    model = api.model(base_url=api.server.url.replace("//", "//me:pa55word@"), concurrency=1)
    try:
        shown = repr(ask(model, ["a", "b"]))
    except FatalModelError as stop:
        shown = "".join(traceback.format_exception(stop))
    assert "bad ***" in shown
    shown += repr((model.name, model.identity(), model.fingerprint(), model.settings))
    shown += "".join(str(file.read_bytes()) for file in Path(os.environ["PROBEMARK_CACHE"]).rglob("*.*"))
    assert not [secret for secret in (KEY, "pa55word", "wxyz") if secret in shown]


def test_generators_work_in_a_script_and_in_a_running_loop(api):
    generator = api.generator("m", KEY, api.server.url)

    async def notebook():
        through_engine = ask(generator_model(generator), ["d"])
        return generator.generate(["b"]), await generator.async_generate(["c"]), through_engine

    assert generator.generate(["a", "a"]) == ["A", "A"]
    assert asyncio.run(notebook()) == (["B"], ["C"], [Reply("D")])
    assert asyncio.run(generator.async_generate([])) == []


@pytest.mark.parametrize("fault", [error(500), error(402)])
def test_a_direct_call_that_fails_keeps_its_finished_answers(api, fault):
    generator = api.generator("m", KEY, api.server.url, retry_count=2)
    api.server.respond = lambda body: fault if prompt_of(body) == PROMPTS[-1] else api.echo(body)
    with pytest.raises(RunError, match=r"\(29\) are kept"):
        generator.generate(PROMPTS)
    api.server.respond = api.echo
    api.server.bodies.clear()
    assert generator.generate(PROMPTS) == [prompt.upper() for prompt in PROMPTS]
    assert api.asked == PROMPTS[-1:]


def test_a_generator_object_has_an_address_unless_its_hooks_are_the_users(api):
    class Polite(api.generator):
        async def call_generation_api(self, text):
            return await super().call_generation_api(f"please {text}")

    class Loud(api.generator):
        def generate(self, texts):
            return [f"{answer}!" for answer in super().generate(texts)]

    for kind, expected in [(api.generator, "A"), (Polite, "PLEASE A"), (Loud, "A!")] * 2:
        assert ask(generator_model(kind("m", KEY, api.server.url)), ["a"], reuse=kind is api.generator) == [
            Reply(expected)
        ]
    assert api.asked == ["a", "please a", "a", "please a", "a"]


@pytest.mark.parametrize("assigns", [False, True])
def test_a_users_own_api_is_retried_and_resumed(assigns):
    calls = Counter()

    class Flaky(AsyncApiGenerator):
        def initialize_client(self, base_url, api_key):
            if not assigns:
                return str.upper
            self.client = str.upper
            return None

        async def call_generation_api(self, text):
            calls[text] += 1
            if calls[text] <= int(text[-1]):
                raise RuntimeError("busy")
            return self.client(text)

    generator = Flaky("m", retry_count=3)
    assert ask(generator_model(generator), ["a2", "b3"]) == [
        Reply("A2"),
        Failure("RuntimeError: busy (tried 3 times)"),
    ]
    assert ask(generator_model(generator), ["a2", "b3"]) == [Reply("A2"), Reply("B3")]
    assert calls == {"a2": 4, "b3": 4}  # "a2" once more, to see that the model is the same


def test_an_unloaded_model_can_go_to_a_worker(api):
    assert ask(pickle.loads(pickle.dumps(api.model())), ["a"]) == [Reply("A")]
