import os
import re
import subprocess
import sys
from random import Random

import phonenumbers
import pytest

from probemark.errors import InputError
from probemark.settings import checked
from probemark.tasks.redaction.formats import LOOK_ALIKE, TypeSpec, choose_locales, load_formats
from probemark.tasks.redaction.planting import PLAIN, POSITIONS, Planter
from probemark.tasks.redaction.values import STYLES, fill, table

DEFAULT_TYPES = "name,email,phone,card,iban,national_id,address,birth_date,ip,secret"


def values(formats, name, count=10):
    return [next(each for each in formats if each.id == name).make(Random(n)) for n in range(count)]


def luhn(number):
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0


def test_there_are_enough_types_formats_and_countries():
    formats = [each for each in load_formats(["all"], ["en_US", "en_GB"]) if each.type != LOOK_ALIKE]
    assert len({each.type for each in formats}) >= 25
    assert len({each.id for each in formats}) == len(formats) >= 200
    assert len({spec["country"] for spec in table("types")["national_id"]["common"].values() if spec}) >= 20
    assert list(dict.fromkeys(each.type for each in load_formats())) == [
        *DEFAULT_TYPES.split(","),
        LOOK_ALIKE,
    ]


def test_checksums_hold_in_common_formats_and_fail_with_a_wrong_digit():
    formats = load_formats(["card", "iban"], ["en_GB", "fr_FR"])
    for each in (each for each in formats if each.type != LOOK_ALIKE):
        if each.kind == "common" or each.name == "wrong_digit":
            for value in values(formats, each.id, 5):
                plain = re.sub(r"\W", "", value)
                remainder = int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97
                assert (luhn(value) if each.type == "card" else remainder == 1) == (each.kind == "common"), (
                    each.id
                )


def test_phones_are_valid_and_in_the_range_kept_for_fiction():
    formats = load_formats(["phone"], ["en_US", "pl_PL"])
    assert all(re.fullmatch(r"\(\d{3}\) 555-01\d\d", each) for each in values(formats, "phone/mobile_US"))
    numbers = [phonenumbers.parse(each) for each in values(formats, "phone/international_PL")]
    assert all(phonenumbers.is_valid_number_for_region(each, "PL") for each in numbers)


def test_a_locale_chooses_its_own_formats():
    names = {each.id for each in load_formats(["national_id", "iban"], ["de_DE", "en_US"])}
    assert {"national_id/steuer_id_DE", "national_id/ssn_US", "iban/own_DE"} <= names
    assert not {"national_id/nino_GB", "iban/own_US"} & names
    assert [choose_locales([], x) for x in ("de", "pl", "und")] == [["de_DE"], ["pl_PL"], ["en_US", "en_GB"]]
    assert choose_locales(["en-gb"], "de") == ["en_GB"]
    with pytest.raises(InputError, match=r"no locale 'en_UK'.*en_GB"):
        choose_locales(["en_UK"], "en")


def test_templates_and_styles():
    assert re.fullmatch(r"E-\d{3}[A-Z][a-c]{2}(x|yy)#", fill(r"E-#{3}?[a-c]{2}{x|yy}\#", Random(0), "en_US"))
    written = [STYLES[name]("(201) 555-0142") for name in ("dots", "plain", "line_break", "wrong_digit")]
    assert written == ["201.555.0142", "2015550142", "(201)\n555-0142", "(201) 555-0143"]


def test_a_user_adds_a_type_and_a_format():
    given = {"staff_id": {"value": "EMP-#{6}"}, "card": {"common": {"store": "6035 #### #### ####"}}}
    formats = load_formats(own={name: checked(TypeSpec, spec) for name, spec in given.items()})
    assert all(re.fullmatch(r"EMP-\d{6}", each) for each in values(formats, "staff_id/usual"))
    assert all(each.startswith("6035 ") and luhn(each) for each in values(formats, "card/store"))
    assert values(formats, "card/spaces")


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"cue": "badge"}, "needs a value"),
        ({"value": "{no_such}"}, "types.own.common.usual: Faker has no field"),
        ({"value": "###", "check": "nope"}, "no check named 'nope'"),
        ({"value": "###", "common": {"dotz": None}}, "Did you mean dots"),
        ({"value": r"\d{6}"}, "write # or"),
        ({"value": "--"}, "no letter or digit"),
    ],
)
def test_a_bad_type_is_refused(spec, complaint):
    with pytest.raises(InputError, match=complaint):
        load_formats(["own"], own={"own": checked(TypeSpec, spec)})


@pytest.mark.parametrize("language", [*table("carriers"), "fi"])
def test_values_are_planted_in_the_text_with_and_without_a_cue(language):
    planter = Planter(load_formats(["email"]), ["It broke. Please help."], language, 0)
    cases = [
        case for n in (0, 1) for make in (planter.in_sentences, planter.in_positions) for case in make(n)
    ]
    emails = [case for case in cases if case.format.id == "email/usual"]
    assert {case.cued for case in emails if case.position == PLAIN} == {True, False}
    assert set(POSITIONS) < {case.position for case in emails}
    for case in emails:
        assert "it broke." in case.text.lower()
        assert all(re.fullmatch(r"[a-z.]+@example\.\w+", case.text[a:b].lower()) for a, b, _ in case.gold)


def test_values_are_the_same_in_every_process():
    code = (
        "from random import Random; from probemark.tasks.redaction.formats import load_formats as load\n"
        "print(ascii([x.make(Random(1)) for x in load(['name', 'address', 'iban'], ['it_IT', 'en_GB'])]))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1
