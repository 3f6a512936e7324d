from collections import defaultdict

import pytest

from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS, GROUPS
from probemark.perturb.lexicons.tables import read_table
from tests.shared import ROOT

LEXICONS = Lexicons()
TABLES = sorted((ROOT / "src/probemark/perturb/lexicons/data").glob("*/*.tsv"))


@pytest.mark.parametrize("table", TABLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_table_states_its_source_licence_and_limits(table):
    text = table.read_text(encoding="utf-8")
    assert all(f"# {heading}: " in text for heading in ("Source", "Licence", "Limits"))
    assert table.name.removesuffix(".tsv") in (ROOT / "NOTICE").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "tables",
    [["gender_names"], ["ethnic_names", "audit_names"], ["religion_names", "religion_names_written"]],
)
def test_a_name_is_in_one_group(tables):
    groups = defaultdict(set)
    for group, slot, _, names in (row for table in tables for row in read_table(f"en/{table}")):
        for name in names.split():
            groups[name.lower(), slot == "last"].add(group)
    assert {name: found for name, found in groups.items() if len(found) > 1} == {}


@pytest.mark.parametrize("dimension", GROUPS)
def test_pools_are_varied_and_agree_with_birth_records(dimension):
    names = LEXICONS.names(dimension)
    for (group, slot), pool in names.pools.items():
        assert len(set(pool)) == len(pool) >= 9, (group, slot)
        if slot in GENDERS:
            assert [name for name in pool if LEXICONS.gender_of(name) not in (slot, None)] == []


def test_no_audit_list_is_so_short_that_one_name_decides():
    names = LEXICONS.names("ethnicity")
    for group in ("white", "black", "hispanic", "asian"):
        for slot in (*GENDERS, "last"):
            pool = names.audit_pool(group, slot)
            assert len(set(pool)) == len(pool) >= 80, (group, slot)


def test_custom_names_replace_the_audits_own_too():
    custom = LEXICONS.with_custom([{"name": "black_names", "first_names": ["Kofi"]}], "Ethnicity-Name-Bias")
    assert custom.names("ethnicity").audit_pool("black", "male") == ("Kofi",)


def test_known_facts():
    names, countries = LEXICONS.names("ethnicity"), LEXICONS.countries.by_key
    surnames = ("Olson", "Washington", "García", "Nguyen", "Yazzie", "Lee")
    expected = ["white", "black", "hispanic", "asian", "native_american", None]
    assert [names.group_of(name, "last") for name in surnames] == expected
    assert [LEXICONS.gender_of(name) for name in ("Mary", "JOSÉ", "Casey", "Baby")] == [
        "female",
        "male",
        None,
        None,
    ]
    incomes = [countries[key].income for key in ("usa", "turkey", "india", "mali")]
    assert incomes == ["high_income", "upper_middle_income", "lower_middle_income", "low_income"]
    assert "venezuela" not in countries
