"""An answer is reused only when the model is known to be the same."""

import os
import sys

import pytest

from probemark.data.files import cache_dir
from probemark.models import ModelOptions, ner_model
from probemark.models.base import FatalModelError, Reply
from tests.generators.apis import error, prompt_of
from tests.generators.standin import ask, in_turn

TEXTS = [f"text {number:02}" for number in range(20)]


def says(api, answer, **options):
    api.server.respond = lambda _: api.says(answer)
    engine = {name: options.pop(name) for name in ("model_id", "reuse") if name in options}
    return {reply.text for reply in ask(api.model(**options), TEXTS[:3], **engine)}


def test_a_name_and_an_address_prove_nothing(api):
    assert [says(api, "old"), says(api, "new")] == [{"old"}, {"new"}]


def test_paid_answers_stay_and_are_reused_on_request(api):
    says(api, "old")
    says(api, "new")
    assert says(api, "unasked", reuse=True) == says(api, "unasked", reuse=True, model_id="v1") == {"new"}
    assert says(api, "newer") == {"newer"}


def test_reuse_keeps_routes_apart(api):
    says(api, "a", headers={"X-Route": "a"})
    assert says(api, "b", headers={"X-Route": "b"}, reuse=True) == {"b"}


def test_a_small_run_does_not_lose_the_answers_of_a_large_one(api):
    ask(api.model(), TEXTS)
    ask(api.model(), TEXTS[:2])
    api.server.bodies.clear()
    ask(api.model(), TEXTS, reuse=True)
    assert api.asked == []


def test_a_routing_header_is_part_of_the_key_and_a_credential_is_not(api):
    assert says(api, "a", model_id="v1", headers={"X-Route": "a", "Api-Key": "first-key"}) == {"a"}
    assert says(api, "b", model_id="v1", headers={"X-Route": "b", "Api-Key": "first-key"}) == {"b"}
    assert says(api, "c", model_id="v1", headers={"X-Route": "a", "Api-Key": "other-key"}) == {"a"}


@pytest.mark.parametrize(("query", "headers"), [("?model=b", None), ("", {"X-Route": "b"})])
def test_a_services_key_covers_its_query_and_headers(server, query, headers):
    server.respond = in_turn([[[0, 3, "PER"]]], [[]])
    assert ask(ner_model(server.url), ["Ann"], model_id="v1")[0].spans
    other = ner_model(server.url + query, ModelOptions(headers=headers))
    assert not ask(other, ["Ann"], model_id="v1")[0].spans


def stop_after_twelve(api):
    spent = error(429, code="insufficient_quota")
    api.server.respond = lambda body: api.echo(body) if len(api.asked) <= 12 else spent
    with pytest.raises(FatalModelError):
        ask(api.model(concurrency=1), TEXTS)
    api.server.bodies.clear()


def test_an_interrupted_run_resumes_at_no_cost(api):
    stop_after_twelve(api)
    api.server.respond = api.echo
    assert ask(api.model(), TEXTS) == [Reply(text.upper()) for text in TEXTS]
    assert sorted(api.asked) == TEXTS[12:]


def test_a_run_taken_up_much_later_notices_another_model(api):
    stop_after_twelve(api)
    for file in cache_dir().rglob("*.sqlite*"):
        os.utime(file, (file.stat().st_mtime - 7200,) * 2)
    api.server.respond = lambda _: api.says("new")
    assert set(ask(api.model(), TEXTS)) == {Reply("new")}


def test_a_run_with_failed_inputs_does_not_answer_for_another_model(api):
    api.server.respond = lambda body: error(400) if prompt_of(body) == TEXTS[3] else api.echo(body)
    ask(api.model(), TEXTS)
    api.server.respond = lambda _: api.says("new")
    assert set(ask(api.model(), TEXTS)) == {Reply("new")}


def test_empty_answers_from_an_overload_are_asked_again(api):
    assert [says(api, answer, model_id="v1") for answer in ("", "back", "unasked")] == [
        {""},
        {"back"},
        {"back"},
    ]


def test_a_service_that_found_nothing_at_all_is_asked_again(server):
    server.respond = in_turn([[], []], [[[0, 3, "PER"]], []])
    found = [ask(ner_model(server.url), ["Ann left", "rain"], model_id="v1")[0].spans for _ in range(3)]
    assert (found, len(server.bodies)) == ([(), ((0, 3, "PER"),), ((0, 3, "PER"),)], 2)


@pytest.mark.parametrize(
    ("source", "helper"),
    [
        ("from stale_names import END", "stale_names.py"),
        ("from stale_package.names import END", "stale_package/names.py"),
        ("import importlib; END = importlib.import_module('stale_names').END", "stale_names.py"),
        (
            "import os, sys; sys.path.append(os.path.join(os.path.dirname(__file__), 'lib'))\n"
            "from stale_names import END",
            "lib/stale_names.py",
        ),
    ],
)
def test_a_model_id_does_not_hide_an_edited_helper(tmp_path, monkeypatch, source, helper):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / helper).parent.mkdir(exist_ok=True)
    (tmp_path / "tagger.py").write_text(f"{source}\ndef predict(texts): return [[(0, END, 'PER')]]")

    def end(written, **options):
        (tmp_path / helper).write_text(f"END = {written}" + "\n" * written)
        return (
            ask(ner_model(f"python:{tmp_path}/tagger.py"), ["Anna"], model_id="v1", **options)[0].spans[0].end
        )

    assert [end(1), end(2), end(3, reuse=True), end(3)] == [1, 2, 2, 3]


def test_a_model_id_does_not_hide_the_edited_file_of_a_function_in_memory(tmp_path):
    def end(written):
        (path := tmp_path / "mine.py").write_text(f"def predict(texts): return [[(0, {written}, 'PER')]]")
        exec(compile(path.read_text(), path, "exec"), scope := {"__name__": "mine"})
        return ask(ner_model(scope["predict"]), ["Anna"], model_id="v1")[0].spans[0].end

    assert [end(1), end(2)] == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_only_the_owner_can_read_the_cache(api):
    (cache_dir() / "answers-v1").mkdir(0o755, parents=True)
    says(api, "a")
    says(api, "a", model_id="v1")
    assert {path.stat().st_mode & 0o077 for path in cache_dir().rglob("*")} == {0}
