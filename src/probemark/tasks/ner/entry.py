"""The bands of the NER tests' marks."""

from probemark.core.test import DROP_MARKS as DROP_MARKS
from probemark.core.test import GAP_MARKS as GAP_MARKS
from probemark.core.test import RATE_MARKS as RATE_MARKS
from probemark.core.test import SCORE_MARKS as SCORE_MARKS
from probemark.core.test import Entry as Entry
from probemark.core.test import GapRanges as GapRanges
from probemark.core.test import ScoreRanges as ScoreRanges
from probemark.core.test import TestConfig

NerTest = TestConfig
