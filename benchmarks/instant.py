"""A model that takes next to no time, so that only probemark's own work is measured."""

import re

_NAME = re.compile(r"(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)*")


def predict(texts):
    return [[(*found.span(), "PER") for found in _NAME.finditer(text)] for text in texts]
