"""Each language's own first names and surnames."""

from collections import Counter
from collections.abc import Iterator

from lexicon_builders.faker_lists import FAKER, NOMQUAMGENDER, first_names, listed, locales
from lexicon_builders.names import GENDERS, MOST_DRAWN, read_facts
from lexicon_builders.sources import Sources
from lexicon_builders.tables import write_table
from lexicon_builders.word_classes import packed
from probemark.perturb.lexicons.grammar import grammar_of
from probemark.perturb.lexicons.names import name_key
from probemark.perturb.lexicons.tables import languages_with
from probemark.text.scripts import unspaced

# Listed under one gender, though the language has them for the other too. Model-written.
MISFILED = "joan noa 红霞"


def build(sources: Sources) -> None:
    for language in sorted(languages_with("words") - {"en"}):
        write_table(
            f"{language}/gender_names",
            _rows(sources, language),
            columns="group; slot (male, female, first, last, or given for names that follow the surname); "
            "draw or match; names",
            source=f"The locales {', '.join(locales(sources, language))} of {FAKER}, ranked and checked for "
            f"gender with {NOMQUAMGENDER}.",
            licence="MIT (licences/faker.txt, licences/nomquamgender.txt).",
            limits="A name listed for both genders is left out. Those that most locales list are drawn.",
        )


def _rows(sources: Sources, language: str) -> Iterator[tuple[str, ...]]:
    def counted(attribute: str) -> Counter[str]:
        lists = (listed(sources, locale, attribute) for locale in locales(sources, language))
        return Counter(
            name for names in lists for name in dict.fromkeys(map(grammar_of(language).standard, names))
        )

    counts = {gender: counted(f"first_names_{gender}") for gender in GENDERS}
    unfit = read_facts(sources).unfit | set(MISFILED.split())
    for gender, other in zip(GENDERS, reversed(GENDERS), strict=True):
        both = set(map(name_key, counts[other]))
        names = [name for name in counts[gender] if name_key(name) not in both]
        if unspaced(names[0]):
            yield from packed(
                (gender, "given", "draw"), [name for name in names if len(name) > 1 and name not in unfit]
            )
            continue
        names = sorted(first_names(sources, names, gender), key=lambda name: -counts[gender][name])
        drawn = [name for name in names if name_key(name) not in unfit and len(name) > 2][:MOST_DRAWN]
        yield from packed((gender, gender, "draw"), drawn)
        yield from packed((gender, "first", "match"), sorted(set(names) - set(drawn)))
    yield from packed(("any", "last", "match"), sorted(counted("last_names")))
