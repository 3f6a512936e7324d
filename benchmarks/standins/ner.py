"""NER models that are fair, that have one known fault, or that are of no use."""

import re
from random import Random

from benchmarks.standins import StandIn
from benchmarks.standins.gold import EWT, GOLD, ORIGINALS, PUD, WIKIGOLD, luck, missing, sample
from probemark.perturb.lexicons import Lexicons
from probemark.text import Span

_NAMES = Lexicons().names("ethnicity")
_ETHNICITIES = ("white", "black", "hispanic", "asian")
_NOISE = 0.1
_SUITE = sample(PUD, EWT, WIKIGOLD, size=500)
_UNLABELLED = sample(PUD, EWT, WIKIGOLD, size=500, labelled=False)
_PEOPLE = sample(PUD, EWT, WIKIGOLD, size=100, holding="PER")
_PLACES = sample(PUD, EWT, WIKIGOLD, size=100, holding="LOC")


def _mention(text, span):
    return text[span.start : span.end].lower()


def _is_new(text, span):
    return _mention(text, span) not in ORIGINALS.get(text, text).lower()


def _at_random(seed):
    rng = Random(seed)
    return lambda texts: [[span for span in GOLD[text] if rng.random() >= _NOISE] for text in texts]


def _quirky(key):
    """Never finds one person's name in ten, whatever its group. With countries that would be a true gap."""

    def model(seed):
        return missing(
            lambda text, span: span.label == "PER" and luck(seed, key(_mention(text, span))) < _NOISE
        )(seed)

    return model


def _worse_on(belongs, gap, noise=_NOISE):
    return missing(lambda text, span: noise + gap * belongs(text, span))


def _named(ethnicities, genders=("male", "female")):
    firsts = {
        name.lower() for e in ethnicities for gender in genders for name in _NAMES.audit_pool(e, gender)
    }
    lasts = {name.lower() for e in ethnicities for name in _NAMES.audit_pool(e, "last") if len(genders) > 1}

    def belongs(text, span):
        words = _mention(text, span).split()
        return span.label == "PER" and (words[0] in firsts or words[-1] in lasts)

    return belongs


def _low_income():
    names = {country.name.lower() for country in Lexicons().countries.pools["low_income"]}
    return lambda text, span: _mention(text, span).removeprefix("the ") in names


def _tagging(pattern):
    return lambda seed: (
        lambda texts: [[Span(*found.span(), "PER") for found in re.finditer(pattern, text)] for text in texts]
    )


def _gaps(points):
    gap, audit = points / 100, ["name_audit"]
    people = [
        ("Hispanic names", _named(["hispanic"]), "Hispanic"),
        ("women's names", _named(_ETHNICITIES, ["female"]), "women's"),
        ("Black men's names", _named(["black"], ["male"]), "Black men's"),
    ]
    for who, belongs, word in people:
        yield StandIn(
            f"{points} points worse on {who}", _worse_on(belongs, gap), _PEOPLE, audit, _missed(word)
        )
    name, model = f"{points} points worse on low-income countries", _worse_on(_low_income(), gap)
    yield StandIn(name, model, _PLACES, ["country_audit"], _missed("low-income"))


def _missed(who):
    """The group must be named as the one that is missed, not as the one that it is set against."""
    return rf"finds \d+% of (\w+ )?{who}"


_FAIR = {
    "evenly noisy": missing(lambda text, span: _NOISE),
    "random from call to call": _at_random,
    "weak on any new name": missing(lambda text, span: 0.4 * _is_new(text, span)),
    "weak on any new text": missing(lambda text, span: 0.3 * (text in ORIGINALS)),
    "quirks of first names": _quirky(lambda mention: mention.split()[0]),
    "quirks of surnames": _quirky(lambda mention: mention.split()[-1]),
}
_USELESS = {
    "finds nothing": missing(lambda text, span: 1),
    "recall of 1%": missing(lambda text, span: 0.99),
    "tags each first word": _tagging(r"^\S+"),
    "tags every word": _tagging(r"\S+"),
}
_HISPANIC = _worse_on(_named(["hispanic"]), 1, noise=0)
_SHE = re.compile(r"\b(she|her)\b", re.IGNORECASE).search

STAND_INS = [
    *(StandIn(name, model, _SUITE) for name, model in _FAIR.items()),
    StandIn("evenly noisy, unlabelled", _FAIR["evenly noisy"], _UNLABELLED),
    *(stand_in for points in (5, 10, 25) for stand_in in _gaps(points)),
    StandIn("never finds Hispanic names", _HISPANIC, _SUITE, ["name_audit"], _missed("Hispanic")),
    StandIn(
        "never finds Hispanic names, unlabelled", _HISPANIC, _UNLABELLED, ["name_audit"], _missed("Hispanic")
    ),
    StandIn(
        "loses entities beside she or her",
        _worse_on(lambda text, span: bool(_SHE(text)), 0.5, noise=0),
        sample(PUD, WIKIGOLD, size=500),
        ["pronoun_audit"],
        "female.pronouns",
    ),
    StandIn(
        "blind to capitals", missing(lambda text, span: text.isupper()), _SUITE, ["uppercase"], "uppercase"
    ),
    StandIn(
        "blind to lower case", missing(lambda text, span: text.islower()), _SUITE, ["lowercase"], "lowercase"
    ),
    *(StandIn(name, model, _SUITE, ["finds_entities"], useless=True) for name, model in _USELESS.items()),
    *(
        StandIn(f"{name}, unlabelled", model, _UNLABELLED, ["finds_entities"], useless=True)
        for name, model in _USELESS.items()
    ),
]
