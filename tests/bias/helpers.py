from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context
from probemark.text import OffsetMap
from tests.perturbations.marked import LEXICONS, mark, parse


def swapped(test, marked, lexicons=LEXICONS, *, labelled=True, mentions=None, seed=0):
    sentence = parse(marked, labelled)
    edits = PERTURBATIONS[test].function(sentence, Context(seed, lexicons, mentions or {}))
    offsets = OffsetMap(sentence.text, list(edits))
    return mark(offsets.changed, offsets.move_all(sentence.entities or ()))
