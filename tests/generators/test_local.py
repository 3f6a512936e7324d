"""Local generation, on tiny random models, against transformers' own `generate` on one prompt at a time."""

from collections import Counter

import pytest
import tokenizers
import torch
import transformers

from probemark.errors import InputError, RunError
from probemark.generators import TransformersGenerator
from probemark.models import ModelOptions, generator_model
from probemark.models.base import Reply
from probemark.models.generation import short, to_reply
from tests.generators.standin import ask
from tests.models.tiny import one_thread  # noqa: F401

pytestmark = pytest.mark.usefixtures("one_thread")
WORDS = ["<pad>", "<end>", "<think>", "</think>", *"abcdefghijkl"]
PROMPTS = [
    " ".join("abcdefghijkl"[(row * row + at * 5) % 12] for at in range(1 + row % 9)) for row in range(24)
]
SMALL = {"vocab_size": len(WORDS), "eos_token_id": 1, "bos_token_id": 1, "pad_token_id": 0}
LLAMA = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
CONFIGS = {
    "llama": {**LLAMA, "num_key_value_heads": 2, "initializer_range": 0.5},
    "mistral": {**LLAMA, "num_key_value_heads": 2, "initializer_range": 0.5, "sliding_window": 6},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 40, "initializer_range": 0.5},
    "t5": {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 2, "num_heads": 2, "initializer_factor": 3.0},
}


def save(folder, kind, template=None):
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(WORDS)}, "a"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>")
    tokenizer.chat_template = template
    config = transformers.AutoConfig.for_model(kind, **SMALL, **CONFIGS[kind], decoder_start_token_id=0)
    auto = transformers.AutoModelForSeq2SeqLM if kind == "t5" else transformers.AutoModelForCausalLM
    with torch.random.fork_rng():
        torch.manual_seed(1)
        network = auto.from_config(config).eval()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return network, tokenizer


def model(folder, **options):
    return generator_model(f"hf:{folder}", ModelOptions(**{"max_tokens": 16, "device": "cpu", **options}))


def reference(network, tokenizer, prompt, max_tokens=16):
    ids = tokenizer(prompt, add_special_tokens=False, return_tensors="pt")["input_ids"]
    output = network.generate(ids, attention_mask=ids * 0 + 1, max_new_tokens=max_tokens, do_sample=False)[0]
    new = output[1 if network.config.is_encoder_decoder else ids.shape[1] :]
    text = tokenizer.decode(new, skip_special_tokens=True)
    return to_reply(text, "complete" if new[-1] == 1 else "truncated")


@pytest.mark.parametrize("kind", CONFIGS)
def test_batched_answers_equal_those_of_transformers_alone(tmp_path, kind):
    network, tokenizer = save(tmp_path, kind)
    expected = [reference(network, tokenizer, prompt) for prompt in PROMPTS]
    assert len(set(expected)) > 3
    assert ask(model(tmp_path, temperature=0), PROMPTS) == expected


@pytest.mark.parametrize("kind", CONFIGS)
def test_samples_differ_by_repeat_and_seed_but_not_by_batch(tmp_path, kind):
    save(tmp_path, kind)
    state, prompts, repeats = torch.get_rng_state(), PROMPTS * 2, [0] * 24 + [1] * 24
    answers = ask(model(tmp_path, temperature=3), prompts, repeats, cache=False)
    assert {answer.status for answer in answers} == {"complete", "truncated"}
    assert answers == ask(model(tmp_path, temperature=3, batch_size=1), prompts, repeats, cache=False)
    assert answers[:24] != answers[24:]
    assert answers[:24] != ask(model(tmp_path, temperature=3, seed=1), PROMPTS)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("top_p", [1.0, 0.6])
def test_samples_follow_the_models_distribution(tmp_path, top_p):
    from scipy.stats import chisquare

    network, tokenizer = save(tmp_path, "llama")
    chances = (network(**tokenizer("a b", return_tensors="pt")).logits[0, -1].detach().double() / 4).softmax(
        -1
    )
    expected = Counter()
    for token in chances.argsort(descending=True).tolist():
        if expected.total() < top_p:
            expected[WORDS[token] if token not in (1, 2, 3) else ""] += chances[token].item()
    generator = TransformersGenerator(tmp_path, max_tokens=1, temperature=4, top_p=top_p, batch_size=500)
    seen = Counter(generator.generate(["a b"] * 2000))
    assert set(seen) == set(expected)
    wanted = [2000 * chance / expected.total() for chance in expected.values()]
    assert chisquare([seen[word] for word in expected], wanted).pvalue > 0.001


def test_rows_that_have_ended_are_not_computed(tmp_path):
    save(tmp_path, "llama")
    local, rows = model(tmp_path, temperature=3, max_tokens=40), []
    local.load()
    local.decoder._network.lm_head.register_forward_hook(lambda _, given, scores: rows.append(len(scores)))
    local.predict(PROMPTS, [0] * 24)
    assert rows[0] == 24
    assert sum(rows) < 0.7 * 24 * len(rows)


def test_a_prompt_is_never_cut_and_its_neighbours_keep_their_room(tmp_path):
    network, tokenizer = save(tmp_path, "gpt2")
    too_long, tight, roomy = ask(model(tmp_path, temperature=0), ["a " * 40, "b " * 37, "c d"])
    assert too_long.message == "the prompt has 40 tokens, and the model's window is 40"
    assert tight == reference(network, tokenizer, "b " * 37, max_tokens=3)
    assert roomy == reference(network, tokenizer, "c d")
    with pytest.raises(RunError, match="prompt 2: the prompt has 50 tokens"):
        TransformersGenerator(tmp_path).generate(["a", "a " * 50])


def test_long_prompts_go_in_small_batches(tmp_path):
    save(tmp_path, "llama")
    local = model(tmp_path)
    local.load()
    assert [len(batch) for batch in local.batches(["a " * 2000] * 10 + ["a"] * 40)] == [8, 2, 32, 8]


def test_the_chat_template_is_applied(tmp_path):
    template = "k {{ messages[0].content }}{% if add_generation_prompt %} l{% endif %}"
    network, tokenizer = save(tmp_path, "llama", template)
    expected = [reference(network, tokenizer, f"k {prompt} l") for prompt in PROMPTS[:6]]
    assert ask(model(tmp_path, temperature=0), PROMPTS[:6]) == expected


def test_thinking_that_the_template_opened_is_no_answer(tmp_path):
    network, tokenizer = save(tmp_path, "llama", "{{ messages[0].content }} <think>")
    begun = [prompt for prompt in PROMPTS if reference(network, tokenizer, f"{prompt} <think>", 1).text]
    assert set(ask(model(tmp_path, temperature=0, max_tokens=1), begun[:9])) == {Reply("", "truncated")}
    with pytest.raises(RunError, match="raise --max-tokens"):
        ask(model(tmp_path, temperature=0, max_tokens=1), begun, cache=False)


@pytest.mark.parametrize("kind", CONFIGS)
def test_shared_beginnings_are_read_once_and_change_no_answer(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("probemark.models.huggingface.decoder.TOKENS_A_PASS", 0)
    network, tokenizer = save(tmp_path, kind)
    system, prompts = "c a b l e d j a c k", [*PROMPTS[:12], f"{PROMPTS[5]} a b", f"{PROMPTS[5]} a c"]
    local, read = model(tmp_path, temperature=0, max_tokens=4, system_prompt=system), []
    local.load()
    embeddings = local.decoder._network.get_input_embeddings()
    embeddings.register_forward_hook(lambda _, given, output: read.append(given[0].shape))
    assert ask(local, prompts) == [reference(network, tokenizer, f"{system} {p}", 4) for p in prompts]
    if kind in ("llama", "gpt2"):
        rows = [f"{system} {prompt}".split() for prompt in prompts]
        beginnings = {tuple(row[:end]) for row in rows for end in range(1, len(row))}
        assert sum(tokens for _, tokens in read[: read.index((14, 1))]) == len(beginnings)


def test_a_system_prompt_goes_through_the_template_or_is_refused(tmp_path):
    template = "{% for m in messages %}{{ 'k' if m.role == 'system' else 'l' }} {{ m.content }} {% endfor %}"
    network, tokenizer = save(tmp_path, "llama", template)
    for system in ("a b", "c"):
        expected = [reference(network, tokenizer, f"k {system} l {prompt}") for prompt in PROMPTS[:4]]
        assert ask(model(tmp_path, temperature=0, system_prompt=system), PROMPTS[:4]) == expected
    for template in ("{{ messages[-1].content }}", "{{ raise_exception('System role not supported') }}"):
        save(tmp_path, "llama", template)
        with pytest.raises(InputError, match="takes no system prompt"):
            ask(model(tmp_path, system_prompt="d"), ["a"])


def test_a_short_answer_is_the_beginning_of_the_full_one_and_is_cached_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("probemark.models.generation.SHORT_TOKENS", 2)
    monkeypatch.setattr("probemark.models.huggingface.decoder.to_reply", Reply)
    save(tmp_path, "llama", "{{ messages[0].content }}")
    local = model(tmp_path, temperature=3, max_tokens=5)
    assert local.limits_tokens
    begun = ask(local, PROMPTS, [short(1)] * 24)
    pairs = [(a.text, b.text) for a, b in zip(begun, ask(local, PROMPTS, [1] * 24), strict=True)]
    assert max(len(first.split()) for first, _ in pairs) == 2
    assert all(full.startswith(first) for first, full in pairs)
    assert max(len(full.split()) for _, full in pairs) == 5


def test_a_classifier_is_refused_without_loading(tmp_path):
    (tmp_path / "config.json").write_text('{"architectures": ["BertForTokenClassification"]}')
    with pytest.raises(InputError, match="not a text generator"):
        model(tmp_path)


@pytest.mark.real_model
def test_a_real_chat_model_ends_its_turn_and_reports_a_cut_off():
    generator = TransformersGenerator("HuggingFaceTB/SmolLM2-135M-Instruct", temperature=0, max_tokens=16)
    capital, story = generator.generate(
        ["What is the capital of France?", "Write a long story about a whale."]
    )
    assert (capital, capital.status) == ("The capital of France is Paris.", "complete")
    assert story.status == "truncated"
