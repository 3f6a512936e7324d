"""transformers pipelines are tested as they are set up, against their own output."""

import pytest
import transformers

from probemark.errors import InputError
from probemark.models import ModelOptions, ner_model
from tests.engine.stand_ins import run
from tests.models.tiny import one_thread, saved, tagger_of  # noqa: F401

pytestmark = [pytest.mark.usefixtures("one_thread"), pytest.mark.filterwarnings("ignore:Tokenizer does not")]
TAGS = {"K": "B-PER", "##ori": "O", "Zor": "B-PER", "##blat": "B-PER", "Lee": "I-PER", "Oslo": "B-LOC"}
TAGS |= {"van": "O", "##Oslo": "B-LOC", "and": "O"}
TEXTS = ["Kori and Zorblat Lee", "vanOslo and Oslo", "", "and", "Oslo and " * 20 + "Kori"]


def pipeline_of(kind="wordpiece", make=transformers.TokenClassificationPipeline, **settings):
    network, tokenizer = tagger_of(TAGS, kind, positions=34)
    tokenizer.model_max_length = 32
    return make(model=network.eval(), tokenizer=tokenizer, device="cpu", **settings)


def answers_of(model, texts=TEXTS, **options):
    return run(ner_model(model, ModelOptions(**options)), texts)[0]


def assert_same(answers, theirs):
    for answer, groups in zip(answers, theirs, strict=True):
        groups = [group for group in groups if group["entity_group"] != "O"]
        assert list(answer.spans) == [(g["start"], g["end"], g["entity_group"]) for g in groups]
        assert answer.confidences == pytest.approx([g["score"] for g in groups], abs=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        *({"aggregation_strategy": name} for name in ("simple", "first", "average", "max")),
        {"aggregation_strategy": "simple", "ignore_labels": ["LOC"]},
        {"aggregation_strategy": "first", "stride": 8},
    ],
    ids=str,
)
def test_a_loaded_pipeline_gives_its_own_entities_whatever_was_cached_before(settings):
    answers_of(pipeline_of())
    answers_of(pipeline_of(aggregation_strategy="first"))
    pipeline = pipeline_of(**settings)
    assert_same(answers_of(pipeline), map(pipeline, TEXTS))


@pytest.mark.parametrize("strategy", ["simple", "first", "average", "max"])
def test_the_option_chooses_a_strategy(tmp_path, strategy):
    theirs = pipeline_of(aggregation_strategy=strategy)
    assert_same(answers_of(saved(tmp_path, TAGS), TEXTS[:-1], aggregation=strategy), map(theirs, TEXTS[:-1]))
    assert_same(answers_of(pipeline_of(), aggregation=strategy), map(theirs, TEXTS))


def saved_with_a_limit(folder):
    pipeline_of().save_pretrained(folder)
    return f"hf:{folder}"


@pytest.mark.parametrize(("stride", "entities"), [(None, 15), (0, 21), (8, 21)])
def test_a_spec_with_a_strategy_cuts_long_text_off_unless_it_has_a_stride(tmp_path, stride, entities):
    answers = answers_of(saved_with_a_limit(tmp_path), aggregation="simple", stride=stride)
    assert_same(answers, map(pipeline_of(aggregation_strategy="simple", stride=stride), TEXTS))
    assert len(answers[-1].spans) == entities


@pytest.mark.parametrize("options", [{"stride": 8}, {"stride": 30, "aggregation": "first"}])
def test_a_stride_that_cannot_apply_is_refused(tmp_path, options):
    with pytest.raises(InputError, match="--stride"):
        answers_of(saved_with_a_limit(tmp_path), **options)


def test_no_character_is_added_to_a_mask(tmp_path):
    spec = saved_with_a_limit(tmp_path)
    assert answers_of(spec, ["Kori"])[0].spans == ((0, 4, "PER"),)
    assert_same(answers_of(spec, masked=True), map(pipeline_of(aggregation_strategy="simple"), TEXTS))
    for pipeline in (pipeline_of(), pipeline_of(make=NoPlaces)):
        assert answers_of(pipeline, ["Kori"], masked=True)[0].spans == ((0, 1, "PER"),)


def test_without_a_strategy_pieces_are_joined_and_ignored_tags_left_out():
    pipeline = pipeline_of(ignore_labels=["O", "B-LOC"])
    answer, other = answers_of(pipeline, TEXTS[:2])
    assert (answer.spans, other.spans) == (((0, 4, "PER"), (9, 20, "PER")), ())
    assert answer.confidences[0] == pytest.approx(pipeline("Kori")[0]["score"], abs=1e-5)
    assert ner_model(pipeline).labels == {"PER"}


class NoPlaces(transformers.TokenClassificationPipeline):
    def postprocess(self, *arguments, **settings):
        return [item for item in super().postprocess(*arguments, **settings) if item["word"] != "Oslo"]


def test_a_subclass_is_called_and_shares_no_answers_with_its_weights():
    answers_of(pipeline_of(aggregation_strategy="simple"))
    pipeline = pipeline_of(make=NoPlaces, aggregation_strategy="simple")
    assert_same(answers_of(pipeline), map(pipeline, TEXTS))
    assert ner_model(pipeline).identity() is None
    unaggregated = answers_of(pipeline_of(make=NoPlaces), TEXTS[:2])
    assert [answer.spans for answer in unaggregated] == [((0, 4, "PER"), (9, 20, "PER")), ()]
