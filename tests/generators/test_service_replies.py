"""Replies and settings of real services that need handling of their own."""

from types import SimpleNamespace

import pytest

from probemark.generators import AnthropicAsyncApiGenerator
from probemark.models import ModelOptions, generator_model, ner_model
from probemark.models.base import FatalModelError, Reply, Usage
from probemark.models.generation import short
from tests.generators.apis import Api, completion, error, message
from tests.generators.standin import Response, ask, in_turn

pytestmark = pytest.mark.usefixtures("no_backoff")
PROMPTS = [f"prompt {number:02}" for number in range(60)]
FLAGGED = {"reasons": ["harassment"], "flagged_input": "our spending limit"}
NO_ROOM = "Could not finish the message because max_tokens or model output limit was reached."


@pytest.fixture
def openai(server):
    return Api("openai", server)


@pytest.mark.parametrize(
    ("kind", "reply", "status"),
    [
        ("anthropic", error(400, "Output blocked by content filtering policy"), "refused"),
        ("openai", error(403, "m requires moderation. Your input was flagged", metadata=FLAGGED), "refused"),
        ("openai", error(400, NO_ROOM), "truncated"),
    ],
)
def test_an_error_that_is_an_outcome_is_kept_and_the_run_goes_on(server, kind, reply, status):
    api = Api(kind, server)
    server.respond = in_turn(reply, api.says("B"))
    for _ in range(2):
        assert ask(api.model(concurrency=1), ["a", "b"], model_id="v1") == [Reply("", status), Reply("B")]
    assert api.asked == ["a", "b"]


@pytest.mark.parametrize(
    "reply", [completion("", "length"), completion("<think>hm", "length"), error(400, NO_ROOM)]
)
def test_a_run_of_empty_replies_stops_early(openai, reply):
    openai.server.respond = in_turn(reply)
    with pytest.raises(FatalModelError, match="raise --max-tokens"):
        ask(openai.model(concurrency=1), PROMPTS)
    assert len(openai.asked) == 12


def test_empty_replies_stop_no_run_that_has_an_answer_or_asked_for_short_ones(openai):
    openai.server.respond = in_turn(completion("Yes"), completion("", "length"))
    assert ask(openai.model(concurrency=1), PROMPTS[:15])[-1] == Reply("", "truncated")
    assert ask(openai.model(), PROMPTS[:15], [short(0)] * 15) == [Reply("", "truncated")] * 15


@pytest.mark.parametrize(
    "busy",
    [
        error(402, headers={"retry-after": "0"}, metadata={"reason": "in_flight_budget_exhausted"}),
        completion("", "insufficient_system_resource"),
        error(429, details=[{"violations": [{"quotaId": "GenerateRequestsPerMinutePerProject"}]}]),
    ],
)
def test_a_busy_service_is_asked_again_and_its_excuse_is_not_cached(openai, busy):
    openai.server.respond = in_turn(busy, busy, completion("Yes"))
    assert "tried" not in ask(openai.model(retries=0), ["a"])[0].message
    assert ask(openai.model(), ["a"]) == [Reply("Yes")]


def test_a_daily_quota_stops_the_run_at_once(openai):
    violation = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
    spent = {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [{"violations": [violation]}]}
    openai.server.respond = in_turn(Response([{"error": spent}], 429))
    with pytest.raises(FatalModelError, match="quota is spent"):
        ask(openai.model(concurrency=1), PROMPTS)
    assert len(openai.asked) == 1


def test_a_query_follows_the_path_and_headers_are_sent(api, monkeypatch):
    monkeypatch.setenv("TEAM", "blue")
    headers = {"X-Team": "${TEAM}", "authorization": "Token made-up"}
    ask(api.model(base_url=f"{api.server.url}/v1/?api-version=2026-01-01", headers=headers), ["a"])
    path = "chat/completions" if api.kind == "openai" else "messages"
    assert api.server.paths == [f"/v1/{path}?api-version=2026-01-01"]
    assert api.server.headers[0]["x-team"] == "blue"
    assert api.server.headers[0].get_all("authorization") == ["Token made-up"]


def test_anthropics_token_is_not_overridden(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "made-up-token")
    ask(Api("anthropic", server).model(), ["a"])
    assert server.headers[0].get_all("authorization") == ["Bearer made-up-token"]


def test_a_temperature_of_1_goes_to_a_compatible_server_only_if_it_was_set(server):
    ask(Api("anthropic", server).model(temperature=1), ["a"])
    AnthropicAsyncApiGenerator("m", base_url=server.url, temperature=1).generate(["a"])
    AnthropicAsyncApiGenerator("m", base_url=server.url).generate(["a"])
    assert [body.get("temperature") for body in server.bodies] == [1, 1, None]
    assert not any("top_p" in body for body in server.bodies)


@pytest.mark.parametrize(
    "text", ["<|channel>thought\nYes?<channel|>No.", "<|begin_of_thought|>Yes?<|end_of_thought|>No."]
)
def test_thinking_stays_out_of_the_answer(api, text):
    api.server.respond = in_turn(api.says(text))
    assert ask(api.model(), ["a"]) == [Reply("No.")]


def test_a_system_prompt_is_sent_and_has_its_own_answers(api):
    for system in (None, "Be brief.", "Be kind.", "Be brief."):
        assert ask(api.model(system_prompt=system), ["a"], model_id="v1") == [Reply("A")]
    bodies = api.server.bodies
    if api.kind == "openai":
        assert [body["messages"][0]["content"] for body in bodies] == ["a", "Be brief.", "Be kind."]
        assert [each["role"] for each in bodies[1]["messages"]] == ["system", "user"]
    else:
        assert [body.get("system") for body in bodies] == [None, "Be brief.", "Be kind."]


def test_a_short_answer_has_a_low_limit_and_its_own_cache_entry(api):
    assert api.model().limits_tokens
    for _ in range(2):
        ask(api.model(concurrency=1), ["a", "a"], [short(0), 0], model_id="v1")
    assert [body["max_tokens"] for body in api.server.bodies] == [16, 300]


def test_each_sample_gets_a_seed_of_its_own_from_the_runs(openai):
    for seed in (0, 0, 1):
        ask(openai.model(seed=seed, concurrency=1), ["a", "a", "b"], [0, 1, 0], cache=False)
    seeds = [body["seed"] for body in openai.server.bodies]
    assert seeds[:3] == seeds[3:6]
    assert len(set(seeds)) == 6


def test_a_service_that_refuses_the_seed_is_asked_without_it(openai):
    refusal = error(400, 'Unknown name "seed": Cannot find field.')
    openai.server.respond = lambda body: refusal if "seed" in body else openai.echo(body)
    replies = ask(openai.model(seed=1, concurrency=1), ["a", "b"])
    assert [(reply.text, reply.usage.seeds) for reply in replies] == [("A", ()), ("B", ())]
    assert openai.asked == ["a", "a", "b"]


def test_tokens_count_once_and_the_cache_keeps_the_fingerprint(openai):
    counts = {"usage": {"prompt_tokens": 7, "completion_tokens": 2}, "system_fingerprint": "fp_1"}
    openai.server.respond = in_turn(completion("[]") | counts)
    options = ModelOptions(base_url=openai.server.url, seed=3)
    for build in (generator_model, ner_model):
        used = [ask(build("openai:m", options), ["a"], model_id="v1")[0].usage for _ in range(2)]
        assert used == [Usage(7, 2, ("fp_1",), (3,)), Usage(0, 0, ("fp_1",), (3,))]


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"input_tokens": 7, "cache_read_input_tokens": 30, "output_tokens": 2}, Usage(37, 2)),
        ({"input_tokens": None, "output_tokens": "many"}, Usage()),
        ("none", Usage()),
    ],
)
def test_anthropics_counts(server, usage, expected):
    model = Api("anthropic", server).model()
    server.respond = in_turn(message("a") | {"usage": usage})
    assert ask(model, ["a"])[0].usage == expected


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only while the HTTP client sleeps."""
    clock = SimpleNamespace(now=1000.0)
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + max(seconds, 1e-6))
    for module in ("service", "endpoint"):
        monkeypatch.setattr(f"probemark.models.web.{module}.time", clock)
    monkeypatch.setattr("probemark.models.web.service.random.Random.uniform", lambda *_: 1.0)
    return clock


@pytest.mark.parametrize("refusals_count", [False, True])
@pytest.mark.parametrize(("most", "seconds"), [(5, 1), (10, 60)])
def test_a_rate_limit_with_no_hint_costs_no_input(server, clock, most, seconds, refusals_count):
    taken = []

    def respond(body):
        full = sum(clock.now - then < seconds for then in taken) >= most
        taken.extend([clock.now] if refusals_count or not full else [])
        return Response({}, 429) if full else []

    server.respond = respond
    answers = ask(ner_model(server.url, ModelOptions(request_field="text")), PROMPTS)
    assert [answer.spans for answer in answers] == [()] * 60
    assert clock.now - 1000 < 3 * 60 / most * seconds


def test_an_input_that_is_always_over_the_limit_fails_alone(server, clock):
    server.respond = lambda body: (
        Response({}, 429) if PROMPTS[1] in body["texts"] else [[]] * len(body["texts"])
    )
    answers = ask(ner_model(server.url), PROMPTS[:8])
    assert "HTTP 429" in answers.pop(1).message
    assert [answer.spans for answer in answers] == [()] * 7


def test_a_limit_that_never_lifts_stops_the_run(server, clock):
    server.respond = in_turn(Response({}, 429))
    with pytest.raises(FatalModelError, match=r"taken no request for 1\d\d s"):
        ask(ner_model(server.url), PROMPTS)


def test_being_limited_does_not_use_up_an_apis_tries(api):
    api.server.respond = in_turn(*[error(429)] * 8, api.says("ok"))
    assert ask(api.model(retries=1), ["a"]) == [Reply("ok")]
