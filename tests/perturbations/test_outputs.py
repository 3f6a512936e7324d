"""What each robustness perturbation writes, and what it leaves alone."""

import re

import pytest

from probemark.perturb.lexicons.word_classes import indefinite_article
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.text import Edit, OffsetMap, Span, apply_edits
from tests.perturbations.marked import edits_of, outcomes, parse
from tests.perturbations.test_wrappers import WRAPPERS

# (test, original, every possible result). No result means that the original stays as it is.
OUTPUTS = [
    ("uppercase", "Straße in [Ulm LOC]", "STRASSE IN [ULM LOC]"),
    ("uppercase", "[Ann PER]a's café", "[ANN PER]A'S CAFÉ"),
    ("lowercase", "[İzmir LOC] AND [Ulm LOC]", "[i̇zmir LOC] and [ulm LOC]"),
    ("lowercase", "it rained"),
    ("titlecase", "[o'neil PER] doesn't see NASA's 21st", "[O'Neil PER] Doesn't See Nasa's 21st"),
    ("titlecase", "[ann PER] 's dog is n't at www.x.org/aB", "[Ann PER] 's Dog Is n't At www.x.org/aB"),
    ("titlecase", "re\u0301sume\u0301s", "Re\u0301sume\u0301s"),
    ("add_typo", "Al @ann_lee a@b.org http://x.org/abc @ someone"),
    ("add_ocr_typo", "[xrn PER]", "[xm PER]"),
    ("add_ocr_typo", "[xr PER]n"),
    ("add_context", " "),
    ("swap_entities", "[Ann PER] met Bo", "[Mary Jane PER] met Bo"),
    ("swap_entities", "an [Oslo LOC] man", "an [Ulm LOC] man"),
    ("swap_entities", "A [Zed ORG] van", "An [Acme ORG] van", "An [Umbra ORG] van"),
    ("swap_entities", "[Ann PER]a and @ [bo PER] saw [flu DISEASE]"),
    ("swap_entities", "他在[北京 LOC]住", "他在[Oslo LOC]住", "他在[Ulm LOC]住"),
    ("american_to_british", "Gray colors in [Pearl Harbor LOC]", "Grey colours in [Pearl Harbor LOC]"),
    ("american_to_british", "a [brain tumor DISEASE], color-coded", "a [brain tumour DISEASE], colour-coded"),
    ("american_to_british", "check the Labor Day program at color.com"),
    ("british_to_american", "an oestrogen programme, ORGANISED", "an estrogen program, ORGANISED"),
    ("british_to_american", "THE COLOUR OF [OSLO LOC]", "THE COLOR OF [OSLO LOC]"),
    ("add_contraction", "Oh, I do not know [Ann PER]", "Oh, I don't know [Ann PER]"),
    ("add_contraction", "It is late and we will not go", "It's late and we won't go"),
    ("add_contraction", "[Ann PER] cannot, and will not", "[Ann PER] can't, and won't"),
    ("add_contraction", "They have seen it. They have a dog.", "They've seen it. They have a dog."),
    ("add_contraction", "some of you are not here", "some of you aren't here"),
    ("add_contraction", "I know what it is. It is n't [I Am Legend MISC], and is not only that"),
    ("dyslexia_word_swap", "news from [Quiet Bay LOC]", "news form [Quiet Bay LOC]"),
    ("dyslexia_word_swap", "it does n't, it was n't"),
    ("add_speech_to_text_typo", "a flower, [Rose Wood PER]", "a flour, [Rose Wood PER]"),
    ("add_speech_to_text_typo", "I do n't, I don ' t, at sea - level"),
    ("add_abbreviation", "By the way, [Ann PER] left before you", "Btw, [Ann PER] left b4 u"),
    ("add_abbreviation", "well, I do n't know", "well, idk"),
    ("add_abbreviation", "[Ann PER] and [Bo PER] read [about a boy MISC]"),
    ("add_slangs", "an expensive bicycle", "a pricey bike"),
    ("add_slangs", "the [money man PER] at the White House"),
    ("adjective_synonym_swap", "a big [Big Sur LOC] map", "a large [Big Sur LOC] map"),
    ("adjective_antonym_swap", "a new [New York LOC] bar", "an old [New York LOC] bar"),
    ("adjective_antonym_swap", "An honest man", "A dishonest man"),
    ("adjective_antonym_swap", "a black, good-looking, good - looking cat"),
    ("number_to_word", "21 cats, 1,200 dogs", "Twenty-one cats, one thousand two hundred dogs"),
    ("number_to_word", "in 1905 or 2007", "in nineteen oh five or two thousand seven"),
    ("number_to_word", "on 3 May, 2 Marines left", "on 3 May, two Marines left"),
    ("number_to_word", "by 2.05.", "by two point zero five."),
    ("number_to_word", "for [3 days DATE] on [apollo 11 MISC]", "for [three days DATE] on [apollo 11 MISC]"),
    ("number_to_word", "a Boeing 747, $ 5, 5 %, 10:30, 3 / 4, 007, 90210, ( 713 ) 555 0100, 4th"),
    ("add_punctuation", 'He said "no." '),
    ("add_punctuation", "他来了。"),
    ("strip_punctuation", "[Ann PER] left .", "[Ann PER] left"),
    ("strip_punctuation", "Who, [Ann PER]?", "Who, [Ann PER]"),
    ("strip_punctuation", "in the [U.S. LOC]"),
    ("strip_punctuation", "!"),
    ("strip_punctuation", "他在[北京 LOC]。", "他在[北京 LOC]"),
    ("strip_all_punctuation", "对，[北京 LOC]、[上海 LOC]。", "对[北京 LOC]、[上海 LOC]"),
    ("strip_all_punctuation", '"Oh, don\'t," said [O\'Neil PER].', "Oh dont said [O'Neil PER]"),
    ("strip_all_punctuation", "so , well - known and/or far-off .", "so well known and or far off"),
    ("strip_all_punctuation", "3.5, or -2, on 1/2/20 at x.org/a-b!", "3.5 or -2 on 1/2/20 at x.org/a-b"),
    ("strip_all_punctuation", "[Oslo LOC], [Norway LOC] is [Ann PER]'s"),
    ("add_typographic_punctuation", '"[Ann PER]\'s" -- 1990-95...', "“[Ann PER]’s” — 1990–95…"),
    ("add_typographic_punctuation", 'a " b " and \' c \' is n\'t', "a “ b ” and ‘ c ’ is n’t"),
    ("add_typographic_punctuation", "2020-01-05 at http://x.org/a--b"),
    ("add_non_breaking_spaces", "[Ann Lee PER] left", "[Ann\xa0Lee PER]\xa0left"),
    ("add_zero_width_spaces", "[Ann PER]", "[A\u200bnn PER]", "[An\u200bn PER]"),
    ("add_zero_width_spaces", "[京 LOC]人", "[京 LOC]\u200b人"),
    ("add_homoglyphs", "[Ann PER]", "[Αnn PER]", "[Аnn PER]"),
    ("add_homoglyphs", "[Уж LOC]", "[Yж LOC]", "[Υж LOC]"),
    ("strip_accents", "[Łódź LOC], [Zu\u0308rich LOC], Αθήνα", "[Lodz LOC], [Zurich LOC], Αθηνα"),
    ("strip_accents", "Straße, чай, が, हिंदी, 한국"),
    ("add_new_lines", "[Ann Lee PER] 's", "[Ann\n Lee PER] 's"),
    ("add_tabs", "[Ann Lee PER] 's"),
]  # fmt: skip
WITH_PARAMETERS = [
    ("add_context", {"starting_context": ["Hello."]}, "[Ann PER] left", "Hello. [Ann PER] left"),
    ("add_context", {"ending_context": ["Bye"]}, "to [Ulm LOC]", "to [Ulm LOC] Bye"),
    (
        "add_context", {"starting_context": ["Hi"], "ending_context": ["Bye"]},
        "[Ann PER]", "Hi [Ann PER]", "[Ann PER] Bye", "Hi [Ann PER] Bye",
    ),
    (
        "add_context", {"starting_context": ["Hi"], "ending_context": ["Bye"], "strategy": "combined"},
        "[Ann PER]", "Hi [Ann PER] Bye",
    ),
    ("swap_entities", {"terminology": {"PERSON": ["Bo"]}}, "[Ann PER] in [Ulm LOC]", "[Bo PER] in [Ulm LOC]"),
    ("swap_entities", {"terminology": {"LOC": ["Bonn"]}, "language": "de"}, "an [Ulm LOC]", "an [Bonn LOC]"),
    ("add_punctuation", {"whitelist": ["!", "?"]}, "to [Ulm LOC] ", "to [Ulm LOC]! ", "to [Ulm LOC]? "),
    ("add_punctuation", {"whitelist": ["!"]}, "see http://x.org/a", "see http://x.org/a !"),
    ("strip_punctuation", {"whitelist": ["!"]}, "It rained."),
    ("strip_all_punctuation", {"whitelist": [","]}, "Oh, no.", "Oh no."),
    ("add_tabs", {"max_tabs": 2}, "[Ann Lee PER] left", "[Ann Lee PER]\t left", "[Ann Lee PER]\t\t left"),
    ("add_new_lines", {"max_lines": 1}, "a b c", "a\n b c", "a b\n c"),
    ("randomize_age", {"random_amount": 1}, "[5 years old AGE]", "[4 years old AGE]", "[6 years old AGE]"),
    ("randomize_age", {"random_amount": 1}, "a 9 - year - old", "an 8 - year - old", "a 10 - year - old"),
    ("randomize_age", {"random_amount": 1}, "she is 1 day old", "she is 2 days old"),
    ("randomize_age", {"random_amount": 1}, "a 1 day old calf, 2 weeks old", "a 2 day old calf, 3 weeks old"),
    ("randomize_age", {"random_amount": 1}, "0 days old", "2 days old"),
    ("randomize_age", {"random_amount": 1}, "Age: 34.", "Age: 33.", "Age: 35."),
    ("randomize_age", {"random_amount": 1}, "page 3, aged 50", "page 3, aged 49", "page 3, aged 51"),
    ("randomize_age", {}, "aged 18 to 25, age: 3.5, average 40, age 65+"),
    ("add_spaces", {}, "[A B PER] left", "    [A B PER]  left"),
    ("end_at_entity", {}, "[Ann PER] saw [Bo PER]'s dog.", "[Ann PER] saw [Bo PER]"),
    ("enclose_entities", {}, "the [UN ORG] met Bo", "the [UN ORG] met Bo"),
    ("repeat_mentions", {}, "[Ann PER] left", "Ann left. [Ann PER] left. Ann left"),
    ("randomize_age", {}, "[The 40 Year Old Cat MISC] is 2.5 years old"),
    ("uppercase", {"prob": 0.5}, "ab cd", "ab cd", "AB cd", "ab CD", "AB CD"),
]  # fmt: skip
WITHOUT_GOLD = [
    ("adjective_antonym_swap", "New York has a new Good Luck bar", "New York has an old Good Luck bar"),
    ("american_to_british", "Gray saw the color of Pearl Harbor", "Gray saw the colour of Pearl Harbor"),
    ("dyslexia_word_swap", "the Bank of Japan"),
    ("dyslexia_word_swap", "WHO said so"),
    ("add_speech_to_text_typo", "Rose left"),
    ("add_contraction", "Do not ask Will Not", "Don't ask Will Not"),
    ("strip_all_punctuation", "Yes, in Oslo, Norway, at Ann's.", "Yes in Oslo, Norway at Ann's"),
    ("add_tabs", "Ann Lee"),
]


@pytest.mark.parametrize("row", OUTPUTS, ids=str)
def test_outputs(row):
    test, original, *results = row
    assert outcomes(test, original) == set(results or [original])


@pytest.mark.parametrize("row", WITH_PARAMETERS, ids=str)
def test_outputs_with_parameters(row):
    test, settings, original, *results = row
    assert outcomes(test, original, **settings) == set(results or [original])


@pytest.mark.parametrize("row", WITHOUT_GOLD, ids=str)
def test_likely_names_stay_when_there_is_no_gold(row):
    test, original, *results = row
    assert outcomes(test, original, labelled=False) == set(results or [original])


def test_every_robustness_perturbation_has_an_expected_output():
    built_in = {
        name
        for name, perturbation in PERTURBATIONS.items()
        if perturbation.category == "robustness" and perturbation.built_in
    }
    assert built_in - set(WRAPPERS) == {row[0] for row in OUTPUTS + WITH_PARAMETERS}


def test_case_edits_are_one_to_a_word_and_small():
    assert edits_of("uppercase", parse("Ann left")) == [Edit(1, 3, "NN"), Edit(4, 8, "LEFT")]
    assert edits_of("uppercase", parse("Ann's")) == [Edit(1, 3, "NN"), Edit(4, 5, "S")]


def test_a_typo_is_a_neighbouring_key_nine_times_in_ten_and_otherwise_a_swap():
    sentence = parse("Asp")
    typos = [apply_edits("Asp", edits_of("add_typo", sentence, seed)) for seed in range(2000)]
    wrong_keys = {f"{k}sp" for k in "QWSZ"} | {f"A{k}p" for k in "weadzx"} | {f"As{k}" for k in "ol"}
    assert set(typos) == wrong_keys | {"Sap", "Aps"}
    assert sum(typo in wrong_keys for typo in typos) / len(typos) == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(("word", "script"), [("Москва", "[а-яА-Я]+"), ("北京大学", "[北京大学]+")])
def test_a_typo_stays_in_the_word_s_script(word, script):
    assert all(typo != word and re.fullmatch(script, typo) for typo in outcomes("add_typo", word))


@pytest.mark.parametrize("test", ["add_ocr_typo", "add_homoglyphs", "add_zero_width_spaces"])
def test_noise_reaches_one_word_in_five(test):
    edits = edits_of(test, parse("people " * 100))
    assert len({edit.start // len("people ") for edit in edits}) == len(edits) == 20


def test_an_entity_found_in_added_context_is_ignored():
    offsets = OffsetMap("Ann left", edits_of("add_context", parse("Ann left"), starting_context=["Hello."]))
    assert offsets.without_context([Span(0, 5, "PER"), Span(7, 10, "PER")]) == (Span(7, 10, "PER"),)


def test_default_context_has_no_english_in_other_languages():
    assert not any(re.search("[a-z]", text) for text in outcomes("add_context", "北京", language="zh"))


def test_only_the_swapped_mention_moves():
    assert outcomes("swap_entities", "[Ann PER] met [Ann PER]") == {
        "[Mary Jane PER] met [Ann PER]",
        "[Ann PER] met [Mary Jane PER]",
    }


def test_a_swapped_entity_suits_the_article_and_is_new_to_the_sentence():
    mentions = {"LOC": ["Netherlands", "Peru", "Philippines", "Oslo"], "PER": ["Ann", "Bo", "Cy"]}
    assert outcomes("swap_entities", "in [Peru LOC]", mentions=mentions) == {"in [Oslo LOC]"}
    assert outcomes("swap_entities", "the [Netherlands LOC]", mentions=mentions) == {"the [Philippines LOC]"}
    assert outcomes("swap_entities", "[Ann PER] met [Bo PER]", mentions=mentions) == {
        "[Cy PER] met [Bo PER]",
        "[Ann PER] met [Cy PER]",
    }


def test_a_swapped_entity_keeps_its_form_where_the_data_allows():
    mentions = {"PER": ["@bo_9", "Bo", "Bo Li", "BO", "bo"]}
    assert outcomes("swap_entities", "[Ann PER]", mentions=mentions) == {"[Bo PER]"}


@pytest.mark.parametrize(
    "phrase",
    [
        "an hour", "a house", "a European", "a useful", "an unusual", "an unimportant", "a university",
        "a one", "an FBI", "a US", "a NATO", "an Émile", "an 8", "an 11", "an 18", "a 110", "an 80",
        "a Ukrainian", "an ugly",
    ],
)  # fmt: skip
def test_indefinite_article(phrase):
    article, word = phrase.split()
    assert indefinite_article(word) == article
