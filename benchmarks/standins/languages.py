"""Perfect models in other languages, and ones that are fair to every region's names or worse on one's."""

from random import Random

from benchmarks.standins import StandIn
from benchmarks.standins.gold import EWT, PUD, WIKIGOLD, luck, missing, sample
from probemark.perturb.lexicons.names import REGIONS, origins

GERMAN, PORTUGUESE = "uner_german_pud/de_pud-ud-test.iob2", "uner_portuguese_bosque/pt_bosque-ud-test.iob2"
CHINESE = "uner_chinese_pud/zh_pud-ud-test.iob2"
_NOISE = 0.1
_PEOPLE = sample(PUD, GERMAN, EWT, PORTUGUESE, WIKIGOLD, size=100, holding="PER", tests="origin_audit")
_HOMES = {
    name.lower(): region
    for region, countries in origins().items()
    for origin in countries
    for names in origin.lists.values()
    for name in names
}


def _opening(text, span):
    """A mention's first word, less a German genitive."""
    word = text[span.start : span.end].split()[0].lower()
    return word if word in _HOMES else word.removesuffix("s")


def _region(seed):
    return Random(seed).choice(list(REGIONS))


def _worse_on_a_region(gap):
    def model(seed):
        region = _region(seed)
        return missing(lambda text, span: _NOISE + gap * (_HOMES.get(_opening(text, span)) == region))(seed)

    return model


def _quirky(seed):
    return missing(lambda text, span: luck(seed, _opening(text, span)) < _NOISE)(seed)


def _fails_a_case(run):
    rates = [row.value for row in run.results if row.metric in ("pass_rate", "recall")]
    return {"false alarms": min(rate for rate in rates if rate is not None) < 1}


def _names_the_region(run):
    (gap,) = (result for result in run.results if result.metric == "max_gap")
    caught = gap.status == "fail"
    return {"caught": caught, "named": caught and gap.details["lowest"] == _region(run.saved.run.seed)}


STAND_INS = [
    *(
        StandIn(
            f"perfect, in {language}",
            missing(lambda text, span: 0),
            sample(corpus, size=100, tests="robustness,bias,fairness"),
            judge=_fails_a_case,
        )
        for language, corpus in (("German", GERMAN), ("Portuguese", PORTUGUESE), ("Chinese", CHINESE))
    ),
    StandIn("origins: evenly noisy", missing(lambda text, span: _NOISE), _PEOPLE),
    StandIn("origins: quirks of single names", _quirky, _PEOPLE),
    *(
        StandIn(
            f"origins: {points} points worse on one region",
            _worse_on_a_region(points / 100),
            _PEOPLE,
            ["origin_audit"],
            judge=_names_the_region,
        )
        for points in (5, 10, 25)
    ),
]
