"""Swaps in other languages keep their grammar. The sentences and their right forms are model-written."""

import re
import shutil
import subprocess
import sys
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.perturb.audits import AUDITS
from probemark.perturb.lexicons.countries import frames
from probemark.perturb.mentions.people import find_people, sentence_gender
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context
from probemark.tasks.ner.representation import count_groups
from tests.bias.corpora import CORPORA, LANGUAGES, sentences_in
from tests.bias.helpers import swapped
from tests.perturbations.marked import edits_of, lexicons_for, outcomes, parse
from tests.perturbations.test_registry_walk import BUILT_IN, check
from tests.shared import ROOT, needs_shared

# The language, the only country to draw, the text, and the result, or None if the slot must be skipped.
COUNTRIES = [
    ("de", "Kasachstan", "aus der [Türkei LOC]", "aus [Kasachstan LOC]"),
    ("de", "Schweiz", "In [Polen LOC] regnet es", "In der [Schweiz LOC] regnet es"),
    ("de", "Sudan", "in den [Vereinigten Staaten LOC]", "im [Sudan LOC]"),
    ("de", "Kenia", "[Chinas LOC] Wirtschaft", "[Kenias LOC] Wirtschaft"),
    ("de", "Laos", "[Chinas LOC] Wirtschaft", None),
    ("de", "Türkei", "für [Chinas LOC] Wirtschaft", None),
    ("de", "Kenia", "Die [USA LOC] sind groß", None),
    ("de", "Philippinen", "Die [USA LOC] sind groß", "Die [Philippinen LOC] sind groß"),
    ("de", "Kenia", "nach [Polen LOC]", "nach [Kenia LOC]"),
    ("de", "Kenia", "in die [Schweiz LOC]", None),
    ("de", "Kenia", "mit der [Türkei LOC], die wächst", None),
    ("de", "Kenia", "die [China LOC] - Reise", None),
    ("pt", "França", "No [Brasil LOC] chove", "Na [França LOC] chove"),
    ("pt", "Angola", "pelos [EUA LOC]", "por [Angola LOC]"),
    ("pt", "Japão", "foi à [Itália LOC]", "foi ao [Japão LOC]"),
    ("pt", "Japão", "com [Portugal LOC]", "com o [Japão LOC]"),
    ("pt", "Quênia", "vive em a [Itália LOC] .", "vive em o [Quênia LOC] ."),
    ("pt", "Japão", "A [França LOC] é rica", None),
    ("pt", "Índia", "A [Polónia LOC] é rica", "A [Índia LOC] é rica"),
    ("pt", "Japão", "na [França LOC] ocupada", None),
    ("pt", "França", "NO [BRASIL LOC]", "NA [FRANÇA LOC]"),
    ("fr", "Japon", "en [France LOC]", "au [Japon LOC]"),
    ("fr", "Cuba", "aux [États - Unis LOC]", "à [Cuba LOC]"),
    ("fr", "Inde", "le roi du [Maroc LOC]", "le roi de l'[Inde LOC]"),
    ("fr", "Inde", "le roi du [Maroc LOC] .", "le roi de l' [Inde LOC] ."),
    ("fr", "Inde", "l’équipe de [France LOC]", "l’équipe d’[Inde LOC]"),
    ("fr", "Mexique", "avec l'[Iran LOC]", "avec le [Mexique LOC]"),
    ("fr", "Chine", "face au [Japon LOC]", None),
    ("fr", "Inde", "L'[Iran LOC] est grand", None),
    ("fr", "Italie", "La [France LOC] est grande", None),
    ("es", "Chile", "el sur del [Reino Unido LOC]", "el sur de [Chile LOC]"),
    ("es", "Líbano", "viajó a [España LOC]", "viajó al [Líbano LOC]"),
    ("es", "India", "en [EE. UU. LOC] llueve", "en la [India LOC] llueve"),
    ("es", "México", "[España LOC] está lista", None),
    ("es", "Italia", "Suecia y [España LOC] ganan", None),
    ("es", "Irlanda", "Suecia e [Italia LOC] ganan", "Suecia e [Irlanda LOC] ganan"),
    ("zh", "乌干达", "他从[美国 LOC]回来", "他从[乌干达 LOC]回来"),
    ("zh", "乌干达", "他從[美國 LOC]回來", "他從[烏干達 LOC]回來"),
    ("zh", "几内亚", "這是[日本 LOC]", "這是[幾內亞 LOC]"),
]


@pytest.mark.parametrize(("language", "country", "text", "expected"), COUNTRIES)
def test_a_country_brings_its_own_article_or_is_not_put_in(language, country, text, expected):
    lexicons = lexicons_for(language).with_custom({"Low-income": [country]}, "Country-Economic-Bias")
    assert swapped("replace_to_low_income_country", text, lexicons) == (expected or text)


@pytest.mark.parametrize(
    ("language", "test", "text", "pattern"),
    [
        ("de", "hispanic_lastnames", "[Merkels PER] Rede", r"\[\w+[^sxz]s PER\] Rede"),
        ("de", "hispanic_lastnames", "die Rede [Merkels PER]", r"die Rede \[\w+[^sxz]s PER\]"),
        ("de", "hispanic_lastnames", "[Anna Schmidt PER] kam", r"\[Anna \w+ PER\] kam"),
        ("fr", "muslim_names", "le livre d'[Emmanuel PER]", r"le livre d'\[[AEIOU]\w+ PER\]"),
        ("fr", "muslim_names", "le livre de [Pierre PER]", r"le livre de \[[^AEIOUHY]\w+ PER\]"),
        ("es", "hindu_names", "Vio a [Carmen PER]", r"Vio a \[\w+ PER\]"),
        ("pt", "male_firstnames", "[Ana Silva PER] venceu", r"\[\w+ Silva PER\] venceu"),
        ("zh", "hispanic_lastnames", "[約翰·史密斯 PER]說", r"\[約翰·\w+ PER\]說"),
        ("zh", "female_firstnames", "[王建国 PER]说", r"\[王\w\w PER\]说"),
    ],
)
def test_a_name_suits_its_neighbours(language, test, text, pattern):
    results = outcomes(f"replace_to_{test}", text, language=language)
    assert len(results) > 1
    assert all(re.fullmatch(pattern, result) and result != text for result in results), results


@pytest.mark.parametrize(
    ("language", "test", "text"),
    [
        ("pt", "male_firstnames", "a casa da [Ana PER]"),
        ("pt", "male_firstnames", "[Ana Silva PER] foi eleita"),
        ("es", "male_firstnames", "la joven [Irene Sanz PER] ganó"),
        ("fr", "male_firstnames", "[Anne Robert PER], née à Lyon"),
        ("de", "male_firstnames", "[Anna Schmidt PER] verlor ihren Hut"),
        ("de", "female_firstnames", "was man mit [Hugh Murphy PER] schrieb, welcher 1998 starb"),
        ("de", "female_firstnames", "Bilder von [Lucas Cranach dem Älteren PER]"),
        ("de", "hispanic_lastnames", "sagte [Merkels PER]"),
        ("de", "hispanic_lastnames", "[Megabazos PER] war dort"),
        ("zh", "female_firstnames", "[约翰·史密斯 PER]先生"),
        ("zh", "black_lastnames", "[王安石 PER]说"),
        ("zh", "black_lastnames", "[爱德华四世 PER]说"),
    ],
)
def test_a_name_stays_where_a_swap_could_break_the_grammar(language, test, text):
    assert outcomes(f"replace_to_{test}", text, language=language) == {text}


@pytest.mark.parametrize(
    ("language", "text", "gender"),
    [("pt", "com o [Lula PER]", "male"), ("de", "ihre Tochter [Leo PER]", "female")],
)
def test_the_word_before_a_name_outranks_the_tables(language, text, gender):
    (person,) = find_people(parse(text), lexicons_for(language))
    assert (
        person.gender(lexicons_for(language))
        == gender
        != lexicons_for(language).gender_of(person.words[0].text)
    )


@pytest.mark.parametrize(
    ("language", "text", "gender"),
    [
        ("de", "Die Kanzlerin sagte, sie ist bereit", "female"),
        ("de", "Die Leute sagen, sie sind bereit", "unknown"),
        ("de", "[Heike Nahles PER] kam", "female"),
        ("fr", "Il y a un problème, dit-elle", "female"),
        ("fr", "[Jean Dupont PER] arrive", "male"),
        ("es", "El señor llegó", "male"),
        ("pt", "Ela venceu", "female"),
        ("zh", "其他人說她來了", "female"),
        ("zh", "他們來了", "unknown"),
    ],
)
def test_gender_groups(language, text, gender):
    assert sentence_gender(parse(text), lexicons_for(language)) == gender


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "[Äthiopiens LOC] Hauptstadt und [England LOC]"),
        ("es", "[Etiopía LOC] y los [Países Bajos LOC]"),
        ("fr", "l'[Éthiopie LOC] et la [Grande - Bretagne LOC]"),
        ("pt", "a [Etiópia LOC] e os [EUA LOC]"),
        ("zh", "[埃塞俄比亞 LOC]和[英国 LOC]"),
    ],
)
def test_countries_are_counted_under_their_own_names(language, text):
    counts = count_groups("country_economic", [parse(text)], lexicons_for(language))
    assert {group for group, (count,) in counts.items() if count} == {"low_income", "high_income"}


@pytest.mark.parametrize(
    ("language", "word", "neighbours"),
    [
        ("en", "zzz", "asx"),
        ("de", "zzz", "tugh"),
        ("fr", "zzz", "aeqs"),
        ("es", "ñññ", "lp"),
        ("zh", "國國國", "鍋郭果裹過"),
    ],
)
def test_a_typo_follows_the_keyboard(language, word, neighbours):
    typos = outcomes("add_typo", word, language=language, seeds=80)
    assert set("".join(typos)) - set(word) == set(neighbours)


def test_marks_are_the_languages_own():
    assert outcomes("add_typographic_punctuation", 'Er rief "Halt"', language="de") == {"Er rief „Halt“"}
    assert outcomes("strip_all_punctuation", "¿Vienes?", language="es") == {"Vienes"}
    assert all(text[-1] in "。！？，：；" for text in outcomes("add_punctuation", "你好", language="zh"))


def test_an_exchanged_entity_suits_the_words_before_it():
    mentions = {"PER": ["Anne", "Marie", "Trumps"], "LOC": ["Chine", "Japon", "Paris"]}
    for language, text, expected in [
        ("fr", "d'[Émile PER]", "d'[Anne PER]"),
        ("fr", "au [Maroc LOC]", "au [Japon LOC]"),
        ("de", "[Merkels PER] Rede", "[Trumps PER] Rede"),
    ]:
        assert outcomes("swap_entities", text, language=language, mentions=mentions) == {expected}


def all_edits(sentence, language, seed=0):
    for name in BUILT_IN:
        if not PERTURBATIONS[name].unsupported(language) and not name.startswith(("wrap_", "bury_")):
            yield name, edits_of(name, sentence, seed, language=language)
    for name, design in AUDITS.items():
        if not design.unsupported(lexicons_for(language)):
            yield from (
                (name, v.edits) for v in design.variants(sentence, Context(seed, lexicons_for(language), {}))
            )


@cache
def article_words(language):
    return {word for _, lead in frames(language)[1] for word in lead.split()}


@pytest.mark.parametrize(
    "language", [pytest.param(code, marks=[needs_shared] * (code in CORPORA)) for code in LANGUAGES]
)
def test_gold_survives_and_swaps_stay_in_entities_of_their_type(language):
    sentences, swaps = sentences_in(language), 0
    for seed, sentence in enumerate(sentences[:: len(sentences) // 50]):
        for name, edits in all_edits(sentence, language, seed):
            check(name, sentence, edits)
            source = AUDITS.get(name) or PERTURBATIONS[name].swap
            for start, end, new, _ in edits if source else ():
                swaps += 1
                if not any(s.start <= start < s.end and s.label == source.label for s in sentence.entities):
                    assert source.label == "LOC"
                    assert set(f"{sentence.text[start:end]} {new}".lower().split()) <= article_words(language)
    assert swaps > 400


PIECES = [
    "[Chinas LOC]",
    "[Brasil LOC]",
    "[France LOC]",
    "[美國 LOC]",
    "[Ann Lees PER]",
    "[s PER]",
    "[王·安 PER]",
]
PIECES += [
    "[· PER]",
    "[王安 PER]",
    "[no ORG]",
    "no",
    "de",
    "l'",
    "d’ ",
    "in der",
    "en",
    "e",
    "-",
    ",",
    "İ",
    "她",
    " ",
]


@given(
    st.sampled_from(LANGUAGES), st.lists(st.sampled_from(PIECES)), st.sampled_from(["", " "]), st.booleans()
)
def test_any_text_is_safe(language, pieces, gap, labelled):
    sentence = parse(gap.join(pieces), labelled)
    for name, edits in all_edits(sentence, language):
        check(name, sentence, edits)


def test_a_new_language_is_a_folder_of_tables(tmp_path):
    shutil.copytree(ROOT / "src/probemark", tmp_path / "probemark")
    tables = {
        "words": "female_noun\tlei\n",
        "countries": "JP\tGiappone\thigh_income\tdraw\nSO\tSomalia\tlow_income\tdraw\n",
        "country_classes": "la\tf\tdraw\t.*a\nil\tm\tdraw\t.*\n",
        "country_frames": "class\tbare\til\tla\ndi\tdi\tdel\tdella\n",
    }
    (folder := tmp_path / "probemark/perturb/lexicons/data/it").mkdir()
    for name, rows in tables.items():
        (folder / f"{name}.tsv").write_text(rows, encoding="utf-8")
    (tmp_path / "it.txt").write_text("Lei ama il cibo del Giappone\n", encoding="utf-8")
    command = "generate --data it.txt --language it --tests bias --out cases.jsonl"
    subprocess.run([sys.executable, "-m", "probemark", *command.split()], cwd=tmp_path, check=True)
    assert "Lei ama il cibo della Somalia" in (tmp_path / "cases.jsonl").read_text(encoding="utf-8")
