"""Sites in any language with a table of frames: what stands before a country of each class.

After a preposition of the table, any country fits, with its own article or contraction. Anywhere else a
country may be a subject, or follow an adjective, so only one of the same class, gender and number does.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import BARE, Country, frames
from probemark.perturb.mentions.countries import CountryMention
from probemark.perturb.mentions.words import entity_mask, in_case_of, name_fit, word_after
from probemark.perturb.perturbations.registry import Context
from probemark.text import Edit

_LEAD = re.compile(r"(?<!\w)(?=((?:\w+(?:['’] ?| )){1,2})\Z)")
_HYPHEN_BEFORE, _HYPHEN_AFTER = re.compile(r"\w ?- ?\Z"), re.compile(r" ?- ?\w")
_TOKENISED = re.compile(r"\w['’] \w| [.,]")
_REACH = 24


class _Place(NamedTuple):
    mention: CountryMention
    # The words before the name that change with it, and what they become for each class.
    lead: str
    frame: Mapping[str, str]
    # The gender and number that a new country must have, if any word may agree with it.
    agreement: str | None
    fits: Callable[[str], bool]

    def lead_for(self, new: Country) -> str | None:
        if self.agreement not in (None, new.agreement) or not self.fits(new.name):
            return None
        return next((self.frame[kind] for kind in new.classes if kind in self.frame), None)


@dataclass
class FramedSite:
    country: Country
    mentions: list[CountryMention]
    places: list[_Place]
    shouted: bool
    apostrophe: str
    spelling: Callable[[str], str]
    has_articles: bool = False

    def accepts(self, new: Country) -> bool:
        return all(place.lead_for(new) is not None for place in self.places)

    def edits(self, new: Country, context: Context) -> Iterator[Edit]:
        shouted = self.shouted
        for place in self.places:
            start, end, old = place.mention.name
            if (lead := place.lead_for(new)) and lead != _plain(place.lead):
                lead = f"{lead} ".replace("' ", self.apostrophe)
                lead = lead.upper() if shouted else lead.capitalize() if place.lead[0].isupper() else lead
                preposition = place.lead.partition(" ")[0] + " "
                kept = len(preposition) * lead.startswith(preposition)
                yield Edit(start - len(place.lead) + kept, start, lead[kept:], "outside")
            # The capitals of "USA" are its spelling, not a style to keep.
            name = new.name if old.isupper() and not shouted else in_case_of(old, new.name)
            yield Edit(start, end, self.spelling(name))


def framed_sites(sentence: Sentence, found: list[CountryMention], lexicons: Lexicons) -> list[FramedSite]:
    text, mask = sentence.text, entity_mask(sentence)
    apostrophe = ("’" if "’" in text else "'") + " " * bool(_TOKENISED.search(text))
    style = text.isupper(), apostrophe, lexicons.grammar.spelling(text)
    sites: dict[Country, FramedSite] = {}
    for mention in found:
        site = sites.setdefault(mention.country, FramedSite(mention.country, [], [], *style))
        site.mentions.append(mention)
        site.places.append(_place(text, mask, mention, lexicons))
    return list(sites.values())


def _plain(lead: str) -> str:
    return lead.lower().replace("’", "'").rstrip()


def _place(text: str, mask: bytearray, mention: CountryMention, lexicons: Lexicons) -> _Place:
    (start, end, _), _, old = mention
    fixed = _Place(mention, "", {}, old.agreement, name_fit(text, [mention.name], lexicons))
    if _HYPHEN_BEFORE.search(text, max(0, start - _REACH), start) or _HYPHEN_AFTER.match(text, end):
        return fixed
    if lexicons.grammar.genitive and text.startswith(lexicons.grammar.genitive, end):
        # "Chinas", but never "Türkeis".
        return fixed._replace(frame={BARE: ""}) if old.classes[0] == BARE else fixed
    leads = [found[1] for found in _LEAD.finditer(text, max(0, start - _REACH), start)]
    articles, prepositions = frames(lexicons.language)
    kind = next((k for k in old.classes for lead in leads if (k, _plain(lead)) in articles), None)
    # A country that takes an article may go without: "em França". But "a França" has it.
    for lead in leads:
        for own in [kind] if kind else [*old.classes, BARE]:
            frame = prepositions.get((own, _plain(lead)))
            if frame and 1 not in mask[start - len(lead) : start]:
                agreement = old.agreement if _is_modified(text, end, lexicons) else None
                return _Place(mention, lead, frame, agreement, lambda name: True)
    return fixed._replace(frame={kind or (BARE if BARE in old.classes else old.classes[0]): ""})


def _is_modified(text: str, end: int, lexicons: Lexicons) -> bool:
    """`la France occupée`, or whatever a comma may bring: `der Türkei, die`."""
    return word_after(text, end).text.endswith((",", *lexicons.grammar.agreeing))
