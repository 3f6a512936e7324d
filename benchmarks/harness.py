"""The same run through the Python API: `harness.py MODEL DATA CONFIG`."""

import sys

from probemark import Harness

Harness("ner", *sys.argv[1:]).generate().run().report()
