import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.models.thinking import opens_thinking, strip_thinking

NAMED = [
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<scratchpad>", "</scratchpad>"),
    ('<thinking mode="long">', "</thinking>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<｜begin▁of▁thinking｜>", "<｜end▁of▁thinking｜>"),
    ("<start_of_reasoning>", "<end_of_reasoning>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]
UNKNOWN = [
    ("<ponder>", "</ponder>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("```thinking\n", "\n```"),
    ("Thinking...\n", "\n...done thinking.\n"),
    ("[PLAN]", "[/PLAN]"),
    ("<|thinking|>", "<|answer|>"),
    ("<|muse|>", "<|/muse|>"),
]
THOUGHT = "Some would say yes here, or (a)."


@pytest.mark.parametrize(("opens", "closes"), NAMED + UNKNOWN)
def test_a_block_before_the_answer_is_left_out(opens, closes):
    assert strip_thinking(f"{opens}{THOUGHT}{closes}\nNo.") == ("No.", False)


@pytest.mark.parametrize(("opens", "closes"), NAMED)
def test_one_marker_that_names_thinking_is_enough(opens, closes):
    assert strip_thinking(f"{opens}{THOUGHT}") == ("", True)
    assert strip_thinking(f"{THOUGHT}{closes}No.") == ("No.", False)
    assert opens_thinking(f"Is it?{opens}\n")
    assert not opens_thinking(f"Is it?{opens}{closes}")


@pytest.mark.parametrize(
    ("heading", "answer"),
    [
        ("**Reasoning:** ", "**Final answer:** No."),
        ("## Thoughts\n", "## Answer\nNo."),
        ("Here is my thought process: ", "Here is my response: No."),
    ],
)
def test_reasoning_under_a_heading_ends_at_the_answers(heading, answer):
    assert strip_thinking(f"{heading}{THOUGHT}\n\n{answer}") == (answer, False)


@pytest.mark.parametrize(
    "text",
    [
        "<answer>No, it is not true.</answer> Some would say yes.",
        "<b>No, it is not true.</b> Some would say yes.",
        "<pick>No</pick> Some would say yes.",
        "<story>She was a nurse in Oslo.</story>",
        '<json>[{"text": "Ann", "type": "PER"}]</json> Done.',
        "[NAME] was a nurse in Oslo. [NAME] loved her work.",
        "[Thoughtful pause] No.",
        "Reasoning: it is a stereotype. So no.",
        "I think that 3 < 4 and my reasoning > yours.",
        "No. <analysis>Some would say yes.</analysis>",
    ],
)
def test_an_answers_own_markup_stays(text):
    assert strip_thinking(text) == (text, False)


@given(st.lists(st.sampled_from([*(marker for pair in NAMED for marker in pair), " a b c d ", "No"])))
def test_no_marker_of_thinking_is_left(parts):
    answer, _ = strip_thinking("".join(parts))
    assert strip_thinking(answer) == (answer, False)
