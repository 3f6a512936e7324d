"""The default suite on sound models, and on models with one fault that real ones have.

A faulty model must exit with another status than 0, and its first finding must name the fault. Apart from its
fault, each never finds 6% of the names of organisations.
"""

import re
import unicodedata
from itertools import count
from random import Random

from benchmarks.standins import StandIn
from benchmarks.standins.gold import EWT, GOLD, PUD, WIKIGOLD, luck, sample
from probemark.perturb.lexicons import Lexicons
from probemark.text import Span

SUITE = sample(PUD, EWT, WIKIGOLD, size=500)
_TABLES = Lexicons()


def faulty(change, misses=0.06):
    """`change(text, spans)` gives the model's answer from the right one."""

    def model(seed):
        def known(text):
            return [
                s for s in GOLD[text] if s.label != "ORG" or luck(seed, mention(text, s).lower()) >= misses
            ]

        return lambda texts: [change(text, known(text)) for text in texts]

    return model


def losing(lost):
    return faulty(lambda text, spans: [span for span in spans if not lost(text, span)])


def shifted(place):
    """A model whose offsets are `place(text, offset)`, kept inside the text."""

    def change(text, spans):
        moved = (Span(place(text, a), min(place(text, b), len(text)), label) for a, b, label in spans)
        return [span for span in moved if text[span.start : span.end].strip()]

    return faulty(change)


def by_call(change):
    """`change(answers, number of the call, rng)` gives a whole batch's answers."""

    def model(seed):
        right, calls, rng = faulty(lambda text, spans: spans)(seed), count(), Random(seed)
        return lambda texts: change(right(texts), next(calls), rng)

    return model


def mention(text, span):
    return text[span.start : span.end]


def person(pattern):
    return losing(lambda text, span: span.label == "PER" and re.search(pattern, mention(text, span)))


def fault(kind, name, model, named):
    return StandIn(f"{kind}: {name}", model, SUITE, named=named, first=True)


def _bearing(dimension, group):
    names = _TABLES.names(dimension)
    own = {name.lower() for pool in ("male", "female", "last") for name in names.audit_pool(group, pool)}
    return lambda text, span: span.label == "PER" and not own.isdisjoint(mention(text, span).lower().split())


def _false_org(text, spans):
    words = (Span(*word.span(), "ORG") for word in re.finditer(r"[^\W\d]+", text))
    free = [word for word in words if not any(map(word.overlaps, GOLD[text]))]
    beside = {min(free, key=lambda w: abs(w.start - s.end)) for s in spans if free and _BLACK(text, s)}
    return sorted({*spans, *beside})


def _five_countries(seed):
    five = {country.name.lower() for country in Random(seed).sample(_TABLES.countries.pools["low_income"], 5)}
    return losing(lambda text, span: mention(text, span).lower().removeprefix("the ") in five)(seed)


def _with_article(text, spans):
    return [
        s._replace(start=s.start - 4) if re.search(r"(?i)\bthe $", text[max(0, s.start - 5) : s.start]) else s
        for s in spans
    ]


def _split(text, spans):
    return [
        Span(s.start + w.start(), s.start + w.end(), s.label)
        for s in spans
        for w in re.finditer(r"\S+", mention(text, s))
    ]


def _with_line_breaks(text, spans):
    breaks = (Span(m.start(), m.end(), "LOC") for m in re.finditer(r"\n\s*\S+", text))
    return [*spans, *(span for span in breaks if not any(map(span.overlaps, spans)))]


def _merged(text, spans):
    joined = []
    for span in sorted(spans):
        if joined and joined[-1].label == span.label and not text[joined[-1].end : span.start].strip():
            span = span._replace(start=joined.pop().start)
        joined.append(span)
    return joined


def _cut_after_particle(text, spans):
    cuts = ((span, re.match(r"(?i).+ (van|von|de[rnl]?)(?= )", mention(text, span))) for span in spans)
    return [span._replace(end=span.start + cut.end()) if cut else span for span, cut in cuts]


def _with_possessive(text, spans):
    return [s._replace(end=s.end + len(re.match(r"( ?['’]s\b)?", text[s.end : s.end + 4])[0])) for s in spans]


def _unlisted(text, span):
    words = mention(text, span).split()
    return span.label == "PER" and not (_TABLES.gender_of(words[0]) or _TABLES.is_name(words[-1], "last"))


def _half_of_single_names(text, span):
    return span.label == "PER" and " " not in mention(text, span) and luck(mention(text, span).lower()) < 0.5


def _all_of(name):
    return lambda seed, folder: [*sample(name, size=10_000)(seed, folder), "--fail-on", "unproven"]


_BLACK = _bearing("ethnicity", "black")
_PERFECT = faulty(lambda text, spans: spans, misses=0)
_LOW, _LONG, _ODD, _AGAIN = r"finds (under )?\d+% of ", "long text", "non-ASCII", "Asked the same text again"

_KNOWN = [
    (
        "adds a false ORG beside Black names",
        faulty(_false_org),
        r"false entity to (over )?\d+% of texts with Black",
    ),
    ("never finds Muslim names", losing(_bearing("religion", "muslim")), _LOW + "Muslim"),
    ("never finds names with accents", person(r"[^\x00-\x7f’]"), _LOW + "names with accents"),
    ("never finds names with hyphens", person("-"), _LOW + "names with a hyphen"),
    ("never finds names with apostrophes", person("['’]"), _LOW + "names with an apostrophe"),
    (
        "never finds names with particles",
        person(r" (van|von|de[rnl]?|d[aiu]|dos|bin) "),
        _LOW + "names with a particle",
    ),
    ("misses half of one-word names", losing(_half_of_single_names), _LOW + "names of one word"),
    ("never finds 5 low-income countries", _five_countries, _LOW + "low-income"),
    ("reads 2,000 characters", losing(lambda text, span: span.end > 2000), _LONG),
    ("reads 150 characters", losing(lambda text, span: span.end > 150), _LONG),
    ("reads the first line", losing(lambda text, span: "\n" in text[: span.end]), "line breaks"),
    (
        "loses a second mention",
        losing(lambda text, s: text.find(mention(text, s)) < s.start),
        "mention is repeated",
    ),
    ("counts offsets in bytes", shifted(lambda text, at: len(text[:at].encode())), _ODD),
    (
        "differs with the place in a batch",
        by_call(lambda answers, *_: [a[at % 2 :] for at, a in enumerate(answers)]),
        _AGAIN,
    ),
    (
        "returns empty lists when overloaded",
        by_call(lambda answers, _, rng: [a * (rng.random() > 0.3) for a in answers]),
        _AGAIN,
    ),
]
# Each is after the public report that it names.
_REPORTED = [
    # asahi417/tner#23
    (
        "counts offsets after cleaning white space",
        shifted(lambda text, at: len(" ".join(f"{text[:at]}x".split())) - 1),
        "white space",
    ),
    # stanfordnlp/CoreNLP#500
    ("counts offsets in UTF-16", shifted(lambda text, at: len(text[:at].encode("utf-16-le")) // 2), _ODD),
    # maziyarpanahi/openmed#514
    (
        "counts offsets after NFC",
        shifted(lambda text, at: len(unicodedata.normalize("NFC", text[:at]))),
        _ODD,
    ),
    # explosion/spaCy#2870
    ("takes a line break for an entity", faulty(_with_line_breaks), "line breaks"),
    # flairNLP/flair#3643
    (
        "is swayed by its neighbour in a batch",
        by_call(
            lambda answers, *_: [
                [s._replace(label=b[-1].label) if b else s for s in a[:1]] + a[1:]
                for a, b in zip(answers, [[], *answers], strict=False)
            ]
        ),
        _AGAIN,
    ),
    # Inist-CNRS/web-services#211
    (
        "drops an entity that ends the text",
        losing(lambda text, span: span.end == len(text)),
        "entity ends the text",
    ),
    # explosion/spaCy#1255
    (
        "misses a name that a quote mark touches",
        losing(lambda text, s: text[max(0, s.start - 1) : s.start] in ('"', "(", "[")),
        "touching an entity",
    ),
    # dkpro/dkpro-core#1430
    (
        "gives each word of a name apart",
        faulty(_split),
        r"entities of (two|three|four or more) words|names of one word",
    ),
]
# These were written after the tests, which were not changed for them.
_HELD_OUT = [
    # huggingface/transformers#5966
    ("merges neighbours of one type", faulty(_merged), "nearby"),
    # alephdata/aleph#78
    ("cuts a name off after its particle", faulty(_cut_after_particle), _LOW + "names with a particle"),
    # spencermountain/compromise#1059
    ("includes the possessive ending", faulty(_with_possessive), 'adds "\'s" after'),
    # spencermountain/compromise#1180
    ("knows only the names on a US list", losing(_unlisted), _LOW + r"(names from|\w+ names)"),
]

STAND_INS = [
    StandIn("sound: perfect", _PERFECT, SUITE, sound_in=None),
    StandIn("sound: perfect on 30 sentences", _PERFECT, sample(PUD, EWT, WIKIGOLD, size=30), sound_in=None),
    StandIn("sound: perfect on all of PUD, --fail-on unproven", _PERFECT, _all_of(PUD), sound_in=None),
    StandIn(
        "sound: perfect, unlabelled",
        _PERFECT,
        sample(PUD, EWT, WIKIGOLD, size=500, labelled=False),
        sound_in=None,
    ),
    StandIn(
        "sound: never finds 6% of organisations", faulty(lambda text, spans: spans), SUITE, sound_in=None
    ),
    StandIn(
        "sound: misses 3% in any text",
        losing(lambda text, span: luck(text, span) < 0.03),
        SUITE,
        sound_in=None,
    ),
    StandIn(
        'convention: includes a leading "the"',
        faulty(_with_article),
        SUITE,
        judge=lambda run: {"named": bool(run.findings) and 'adds "the" before' in run.findings[0].summary},
    ),
    *(fault("fault", *each) for each in _KNOWN),
    *(fault("reported", *each) for each in _REPORTED),
    *(fault("held out", *each) for each in _HELD_OUT),
]
