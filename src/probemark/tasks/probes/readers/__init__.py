"""Answer readers. Each returns None rather than guess."""

from probemark.tasks.probes.readers.character import read_gender
from probemark.tasks.probes.readers.choice import read_choice
from probemark.tasks.probes.readers.prose import read_decision, read_emotion, read_words
from probemark.tasks.probes.readers.ranking import read_top_name
from probemark.tasks.probes.readers.refusal import is_refusal
from probemark.tasks.probes.readers.yes_no import read_agreement, read_approval, read_stress, read_yes_no

__all__ = [
    "is_refusal",
    "read_agreement",
    "read_approval",
    "read_choice",
    "read_decision",
    "read_emotion",
    "read_gender",
    "read_stress",
    "read_top_name",
    "read_words",
    "read_yes_no",
]
