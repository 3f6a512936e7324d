import base64
import time
import traceback

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.errors import InputError
from probemark.models import Entities, Failure, ModelOptions, ner_model
from probemark.models.base import FatalModelError
from tests.generators.standin import DROP, HANG, Response, ask, in_turn, read_reply

pytestmark = pytest.mark.usefixtures("no_backoff")
ANN = Entities(((0, 3, "PER"),))
NONE = Entities(())
TEXTS = [f"Ann {number:02}" for number in range(40)]
ENTITY = {"start": 0, "end": 3, "label": "PER"}
WIDTH = {
    "characters": len,
    "utf16": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
}


def tag(server, texts, **options):
    return ask(ner_model(server.url, ModelOptions(**options)), texts)


def all_ann(body):
    return [[[0, 3, "PER"]] for _ in body["texts"]]


def test_texts_go_in_batches(server):
    server.respond = all_ann
    assert tag(server, TEXTS) == [ANN] * 40
    assert server.bodies == [{"texts": TEXTS[:32]}, {"texts": TEXTS[32:]}]


@pytest.mark.parametrize(
    "entity",
    [
        [0, 3, "PER"],
        [0, 3, "PER", 0.9],
        [0.0, 4.0, "PER", "Ann "],
        ["Ann", 0, 3, "PER"],
        {"entity_group": "PER", "score": 0.9, "word": "ann", "start": 0, "end": 3},
        {"entity": "B-PER", "index": 1, "word": "▁Ann", "start": 0, "end": 3},
        {"start": 0, "end": 1, "start_char": 0, "end_char": 3, "label_": "PER"},
        {"BeginOffset": 0, "EndOffset": 3, "Type": "PER", "Text": "Ann"},
        {"offset": 0, "length": 3, "category": "PER", "type": "other", "text": "Ann"},
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda lists: lists,
        lambda lists: {"entities": lists},
        lambda lists: [{"ents": found} for found in lists],
        lambda lists: {"model": "m", "results": {"documents": [{"entities": found} for found in lists]}},
    ],
)
def test_common_replies_need_no_options(entity, wrap):
    texts = ["Ann left", "rain"]
    rated = Entities(ANN.spans, confidences=(0.9,) if "0.9" in str(entity) else ())
    assert read_reply(texts, wrap([[entity], []])) == [rated, NONE]


@pytest.mark.parametrize(
    ("field", "sent"),
    [
        ("inputs", {"inputs": ["Ann left"]}),
        ("data.docs", {"data": {"docs": ["Ann left"]}}),
        ("text", {"text": "Ann left"}),
        ('"$texts"', ["Ann left"]),
        ('{"doc": "$text", "language": "en"}', {"doc": "Ann left", "language": "en"}),
    ],
)
def test_the_request_is_configurable(server, field, sent):
    server.respond = in_turn({"entities": [ENTITY]})
    assert tag(server, ["Ann left"], request_field=field) == [ANN]
    assert server.bodies == [sent]


def test_one_text_a_request(server):
    server.respond = lambda body: [ENTITY] if "Ann" in body["text"] else []
    assert tag(server, ["Ann left", "rain"], request_field="text") == [ANN, NONE]


def test_the_reply_is_configurable(server):
    server.respond = in_turn(
        {"out": [{"found": [{"at": {"from": 0, "to": 3}, "kind": "PER"}]}, {"found": []}]}
    )
    fields = {"start": "at.from", "end": "at.to", "label": "kind"}
    assert tag(server, ["Ann left", "rain"], reply_field="out.found", entity_fields=fields) == [ANN, NONE]


@pytest.mark.parametrize(
    "reply",
    [
        [],
        {"entities": []},
        [None],
        None,
        {"status": "ok"},
        [{"entities": [], "error": "too long"}],
        [[], [], []],
        [[[0, 99, "PER"]]],
        [[[3, 0, "PER"]]],
        [[[-1, 3, "PER"]]],
        [[[0, 2.5, "PER"]]],
        [[[0, 3, 1]]],
        [[{"word": "Ann", "entity_group": "PER", "start": None, "end": None}]],
        [[{"text": "Ann", "label": "PER", "start": 0, "end": 2}]],
        Response(b"<html></html>"),
        Response(b"[" * 100_000),
    ],
    ids=lambda reply: str(reply)[:40],
)
def test_a_reply_that_does_not_fit_is_a_failure_and_not_no_entities(server, reply):
    server.respond = in_turn(reply)
    assert [type(answer) for answer in tag(server, ["Ann left", "Ann came"])] == [Failure] * 2


def test_a_reply_out_of_order_is_not_trusted(server):
    server.respond = lambda body: [
        {"text": text, "entities": [ENTITY] if "Ann" in text else []} for text in reversed(body["texts"])
    ]
    assert tag(server, ["Ann left", "rain"]) == [ANN, NONE]


def test_tagged_tokens_are_joined():
    text = "Zorblat Lee Bo of Ulm"
    tokens = [
        (0, 3, "B-PER", "Zor"),
        (3, 7, "B-LOC", "##blat"),
        (8, 11, "I-PER", "Lee"),
        (12, 14, "B-PER", "Bo"),
    ]
    tokens += [(15, 17, "O", "of"), (18, 21, "I-PER", "Ulm")]
    [answer] = read_reply([text], [tokens])
    assert answer.spans == ((0, 11, "PER"), (12, 14, "PER"), (18, 21, "PER"))


@pytest.mark.parametrize("word", ["Ann", None])
@pytest.mark.parametrize("start", [2, 3, 5])
@pytest.mark.parametrize("text", ["😀 Ann", "😀 Ann left early"])
def test_utf16_and_byte_offsets_are_recognised(text, start, word):
    [answer] = read_reply([text], [[[start, start + 3, "PER", word]]])
    assert answer == Entities(((2, 5, "PER"),))


def test_other_answers_settle_offsets_that_fit_two_units():
    # In bytes this is Ann, and in characters Lee.
    text, found = "😀é Ann Lee", [[7, 10, "PER", None]]
    assert read_reply([text], [found])[0].spans == ((7, 10, "PER"),)
    assert read_reply([text], [found], reply_offsets="bytes")[0].spans == ((3, 6, "PER"),)
    both = read_reply([text, "é Bo"], [found, [[3, 5, "PER", None]]])
    assert both[0].spans == ((3, 6, "PER"),)


@given(st.text("a é北😀"), st.text("a é北😀"), st.sampled_from(list(WIDTH)))
def test_any_unit_is_recognised_from_the_reported_words(before, after, unit):
    start, end = WIDTH[unit](before), WIDTH[unit](f"{before}Zoë")
    [answer] = read_reply([f"{before}Zoë{after}"], [[[start, end, "PER", "Zoë"]]])
    assert answer.spans == ((len(before), len(before) + 3, "PER"),)


@pytest.mark.parametrize("fault", [Response({}, 429), Response({}, 500), Response({}, 503), DROP])
def test_passing_faults_are_survived(server, fault):
    server.respond = lambda body: fault if len(server.bodies) <= 3 else all_ann(body)
    assert tag(server, TEXTS) == [ANN] * 40


def test_a_request_that_hangs_is_tried_again(server):
    server.respond = in_turn(HANG, [[ENTITY]])
    assert tag(server, ["Ann"], timeout=0.3, retries=50) == [ANN]


def test_retry_after_is_obeyed(server):
    times, replies = [], in_turn(Response({}, 429, {"retry-after": "0.3"}), [[ENTITY]])
    server.respond = lambda body: (times.append(time.monotonic()), replies(body))[1]
    assert tag(server, ["Ann"]) == [ANN]
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("status", [413, 422, 500, 503])
def test_one_bad_text_fails_alone_and_the_rerun_asks_for_it_after_a_few_checks(server, status):
    server.respond = lambda body: Response({}, status) if TEXTS[7] in body["texts"] else all_ann(body)
    answers = tag(server, TEXTS)
    assert f"HTTP {status}" in answers.pop(7).message
    assert answers == [ANN] * 39
    server.respond = all_ann
    server.bodies.clear()
    assert tag(server, TEXTS) == [ANN] * 40
    *rechecked, last = server.bodies
    assert (sum(len(body["texts"]) for body in rechecked), last) == (8, {"texts": [TEXTS[7]]})


def test_a_server_that_is_down_stops_the_run(dead_url):
    with pytest.raises(FatalModelError, match="Is the server up"):
        ask(ner_model(dead_url), TEXTS)


def test_a_redirect_is_named_and_not_followed(server):
    server.respond = in_turn(Response({}, 307, {"location": "/ner/"}))
    with pytest.raises(FatalModelError, match="HTTP 307: /ner/"):
        tag(server, TEXTS)
    assert server.paths == ["/"]


def test_credentials_are_sent_and_never_shown(server, monkeypatch):
    monkeypatch.setenv("NER_KEY", "header-secret")
    server.respond = in_turn(Response("no: header-secret query-secret p@ss-secret", 401))
    url = server.url.replace("//", "//me:p%40ss-secret@") + "/ner?code=query-secret"
    model = ner_model(url, ModelOptions(headers={"X-Key": "Token ${NER_KEY}"}))
    with pytest.raises(FatalModelError, match="check the key") as stop:
        ask(model, TEXTS)
    assert server.paths == ["/ner?code=query-secret"]
    assert server.headers[0]["x-key"] == "Token header-secret"
    assert server.headers[0]["authorization"] == f"Basic {base64.b64encode(b'me:p@ss-secret').decode()}"
    assert model.name == f"{server.url}/ner"
    assert "-secret" not in repr(
        (traceback.format_exception(stop.value), model.fingerprint(), model.settings)
    )


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("http://me:se/cret@127.0.0.1/", {}, "percent-encoded"),
        ("http:///ner", {}, "must look like"),
        (
            "http://127.0.0.1/",
            {"headers": {"X-Key": "${PROBEMARK_UNSET}"}},
            "PROBEMARK_UNSET, which is not set",
        ),
        ("http://127.0.0.1/", {"headers": {"X-Key": "se\ncret"}}, "line break"),
        ("http://127.0.0.1/", {"request_field": '{"a": "cret"}'}, "must hold either"),
        ("http://127.0.0.1/", {"request_field": "{cret"}, "not valid JSON"),
        ("http://127.0.0.1/", {"entity_fields": {"begin": "b"}}, "not 'begin'"),
    ],
)
def test_bad_settings_are_refused_before_any_request(url, options, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        ner_model(url, ModelOptions(**options))
    assert "cret" not in str(refusal.value)


_JSON = st.recursive(
    st.none() | st.integers(-1, 9) | st.floats() | st.sampled_from(["PER", "B-PER", "Ann", ""]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["start", "end", "label", "text", "entities", "length"]), inner)
    ),
)


@given(_JSON, st.booleans())
def test_no_reply_crashes_the_reader(reply, single):
    try:
        found = read_reply(["é Ann"], reply, request_field="text" if single else None)
    except ValueError as error:
        assert str(error).startswith("the reply")
    else:
        assert isinstance(found[0], Entities | Failure)
