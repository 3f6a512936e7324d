"""A test of your own, with its own metric: does a model find as much in a text that ends a long e-mail?

Run this file, or name it under `plugins` in a config and give `--tests found_after_greeting`.
"""

import re

import probemark

GREETING = "Hello all,\n\nthanks for the call this morning. Here are my notes.\n\n"


@probemark.register
class FoundAfterGreeting(probemark.TextTest):
    """The entities found after a greeting, as a share of those found without it."""

    def cases(self, sentence):
        return [sentence.text, GREETING + sentence.text]

    def count(self, sentence, answers):
        alone, after = answers
        moved = {(start - len(GREETING), end - len(GREETING), label) for start, end, label in after}
        return len(moved.intersection(alone)), len(alone)

    def results(self, level):
        summary = "After a greeting, the model keeps {value:.0%} of its entities."
        return [self.measure("kept", lambda kept, found: kept / found, level, minimum=0.9, summary=summary)]


def first_line_only(texts):
    """A stand-in model that stops reading at the first line break."""
    return [
        [(*name.span(), "PER") for name in re.finditer(r"[A-Z]\w+", text.split("\n")[0])] for text in texts
    ]


if __name__ == "__main__":
    print(probemark.evaluate(first_line_only, ["Ann met Bo.", "Ask Maria."], ["found_after_greeting"]))
