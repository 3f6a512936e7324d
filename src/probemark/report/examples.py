"""A run's lines, ready to show and to find. A line's shape says how it is drawn, and never its test."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from probemark.core.figures import GOLD, PERTURBED, CaseFilter
from probemark.report import explain, privacy
from probemark.report.passages import MarkedText, across, edited_ranges, marked
from probemark.report.wording import quote, shorten
from probemark.store.damage import damaged_lines_refused
from probemark.store.reading import SavedRun
from probemark.store.schema import CASES, SENTENCES
from probemark.text import Edit, OffsetMap, Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import Mask
from probemark.text.matching import mistakes

NO_ENTITY = "no entity"
# A filter's name and one of its values, such as ("kind", "lost").
Tag = tuple[str, str]
Line = dict[str, Any]
_LONGEST_NAME = 80
# An example is chosen among this many, from the first lines of each file.
_CANDIDATES, _LINES_READ, _CLEAREST = 60, 20_000, 3


class Part(NamedTuple):
    """One failure of a case, or one answer to an item. Entities are (text, label)."""

    kind: str
    expected: tuple[str, str] | None
    actual: tuple[str, str] | None
    tags: list[Tag]
    failure: Any = None


class Example:
    """A filter finds it when each of the filter's tags is among its own or those of one of its parts."""

    # Whether the page holds only a few of each sort.
    sampled = False

    def __init__(self, line: Line, lines: "Lines") -> None:
        self.line, self.lines = line, lines
        self.test: str = line.get("test", GOLD)
        self.id: str = line.get("id") or f"sentence {line['sentence']}"
        self.tags = [("test", self.test), *lines.named(line)]
        self.tags += [
            (key, line[key]) for key in ("group", "effect", "format") if isinstance(line.get(key), str)
        ]
        self.parts: list[Part] = []

    def texts(self) -> list[MarkedText]:
        raise NotImplementedError

    def sentence(self, part: Part | None) -> str:
        raise NotImplementedError

    def note(self) -> str:
        """What the texts and the parts do not show."""
        return ""

    def fitting(self, wanted: CaseFilter) -> list[Part | None]:
        left = wanted.items() - set(self.tags)
        return [part for part in self.parts if left <= set(part.tags)] or [None] * (not left)

    def why(self, wanted: CaseFilter) -> str:
        """One of its failures in plain words: the first that the filter finds."""
        part = next(iter(self.fitting(wanted)), None)
        if self.lines.text:
            return self.sentence(part)
        entity = part and (part.expected or part.actual)
        said = f"{entity[1]} shaped {quote(entity[0])}, {part.kind}" if part and entity else "A case"
        where = (
            f'"id": "{self.id}" in {CASES}'
            if "id" in self.line
            else f'"sentence": {self.line["sentence"]} in {SENTENCES}'
        )
        return f"{said}: see {where}."

    def clutter(self) -> float:
        """Shrunk cases are the clearest, then short ones with few edits. A fragment shows too little."""
        line = self.line
        length = len(line.get("test_case") or line.get("text") or "")
        size = max(length, 140 - length)
        if "minimal_edits" in line:
            return len(line["minimal_edits"]) + size / 1e4
        return 1e6 + 30 * (len(line.get("edits", ())) + len(self.parts)) + size

    def _part(self, failure: Any, name: str, changed: str, leak: str | None = None) -> Part:
        """`name` is the expected entity's text, and `leak` whether the whole or a part of it shows."""
        wanted, got, label = failure["expected"], failure["actual"], self.lines.label
        expected = (shorten(name, _LONGEST_NAME), label(wanted[2])) if wanted else None
        actual = (shorten(changed[got[0] : got[1]], _LONGEST_NAME), label(got[2])) if got else None
        entities = [one for one in (expected, actual) if one]
        tags = [
            ("kind", failure["kind"]),
            ("entity", entities[0][0]),
            *{("type", one[1]): 0 for one in entities},
        ]
        tags += [(key, one[1]) for key, one in (("missed", expected), ("wrong", actual)) if one]
        kind = self.lines.kinds.get("boundary_moved" if leak == "part" else failure["kind"], failure["kind"])
        return Part(kind, expected, actual, tags + [("leak", leak)] * bool(leak), failure)  # type: ignore[arg-type]


class Scored(Example):
    """A text against its gold labels, or against the values that were planted in it."""

    def __init__(self, line: Line, lines: "Lines", known: Sequence[Any] = ()) -> None:
        """Mistakes on the `known` spans are left out."""
        super().__init__(line, lines)
        self.text, self.predicted = scored_answer(line)
        failures = line.get("failures", ()) if "test" in line else lines.mistakes(line)
        slices = dict(zip(map(tuple, line["gold"] or ()), line.get("slices", ()), strict=False))
        patterns = {tuple(one["expected"] or ()): one.get("patterns", ()) for one in line.get("mistakes", ())}
        self.leaks = lines.leaks(line, self.text, self.predicted, line["gold"] or ())
        for failure in failures:
            wanted, got = failure["expected"], failure["actual"]
            if (wanted or got) in known:
                continue
            name = self.text[wanted[0] : wanted[1]] if wanted else ""
            part = self._part(failure, name, self.text, lines.extent(self.text, wanted, self.leaks))
            key = tuple(wanted or ())
            part.tags.extend(("slice", each) for each in slices.get(key, ()))
            part.tags.extend(lines.safe(("pattern", each) for each in patterns.get(key, ()) if key))
            gold, predicted = (span[2] if span else NO_ENTITY for span in (wanted, got))
            split = [(gold, NO_ENTITY), (NO_ENTITY, predicted)]
            cells = split if failure["kind"] == "boundary_moved" else [(gold, predicted)]
            part.tags.extend(("confusion", " → ".join(cell)) for cell in cells)
            self.parts.append(part)

    def texts(self) -> list[MarkedText]:
        wanted, got = ([part.failure[side] for part in self.parts] for side in ("expected", "actual"))
        places = [(one or other)[0] for one, other in zip(wanted, got, strict=True)]
        gold = "Planted values" if isinstance(self.line.get("format"), str) else "Gold labels"
        answer = "Masked" if self.lines.masked else "Predicted"
        return [
            marked(gold, self.text, self.lines.relabelled(self.line["gold"]), wanted, places),
            marked(answer, self.text, self.lines.relabelled(self.predicted), got, places, leaks=self.leaks),
            *_output(self.line, places),
        ]

    def sentence(self, part: Part | None) -> str:
        return explain.mistake(self.text, part.failure, self.lines.match, self.leaks) if part else ""

    def note(self) -> str:
        done = {"Stretched to whole tokens": "stretched", "Left out of the scores": "dropped"}
        return " ".join(
            f"{words}: {', '.join(quote(self.text[span[0] : span[1]]) for span in self.line[key][:5])}."
            for words, key in done.items()
            if self.line.get(key)
        )


class Changed(Example):
    """The entities of a text, and those of its changed copy."""

    def __init__(self, line: Line, lines: "Lines") -> None:
        super().__init__(line, lines)
        self.tags += [("test", PERTURBED)] * ("group" not in line) + [("shrunk", "1")] * (
            "minimal_edits" in line
        )
        original, changed, edits = line["original"], line["test_case"], line["edits"]
        slots = {(start, end): place for place, (start, end, _) in enumerate(line.get("slots", ()))}
        failures = explain.leading_failures(line)
        offsets = OffsetMap(original, [Edit(*edit) for edit in edits]) if lines.masked else None
        images = [offsets and one["expected"] and offsets.move(Span(*one["expected"])) for one in failures]
        self.leaks = lines.leaks(line, changed, line["actual"], filter(None, images))
        for failure, image in zip(failures, images, strict=True):
            wanted = failure["expected"]
            name = new = original[wanted[0] : wanted[1]] if wanted else ""
            # After a swap, what the model missed is the name that was put in.
            if wanted and (
                "group" in line or self.test in lines.swaps or any(e[:2] == wanted[:2] for e in edits)
            ):
                new = explain.rewritten(original, edits, *wanted[:2])
            name = name if new.lower() == name.lower() else new
            part = self._part(failure, name, changed, lines.extent(changed, image, self.leaks))
            if wanted and (place := slots.get((wanted[0], wanted[1]))) is not None:
                part.tags.extend(("entity", word) for word in line.get("names", {place: new.split()})[place])
                traits = line["facets"][place].items() if line.get("facets") else ()
                part.tags.extend(("trait", f"{trait}={value}") for trait, value in traits)
            self.parts.append(part)

    def texts(self) -> list[MarkedText]:
        line, relabelled = self.line, self.lines.relabelled
        old, new = edited_ranges(line["edits"])
        wanted, got = ([part.failure[side] for part in self.parts] for side in ("expected", "actual"))
        pairs = list(zip(wanted, got, strict=True))
        before = [one[0] if one else across(other[0], new, old) for one, other in pairs]
        after = [other[0] if other else across(one[0], old, new) for one, other in pairs]
        headings = ("Original", "Changed")
        if "group" in line:
            headings = (
                "The model's own entities" if line["gold_original"] is None else "Gold labels",
                "Swapped",
            )
        return [
            marked(headings[0], line["original"], relabelled(line["expected"]), wanted, before, old),
            marked(headings[1], line["test_case"], relabelled(line["actual"]), got, after, new, self.leaks),
            *_output(line, after),
        ]

    def sentence(self, part: Part | None) -> str:
        return explain.explain(self.line, self.lines.match, part.failure if part else None)

    def note(self) -> str:
        if "minimal_edits" in self.line or not self.parts:
            return self.sentence(None)
        return explain.look_alikes(self.line["original"], self.line["edits"])


class Labelled(Example):
    """Two texts, each with a label and perhaps a score."""

    def __init__(self, line: Line, lines: "Lines") -> None:
        super().__init__(line, lines)
        self.tags += [("test", PERTURBED)] * ("group" not in line)

    def texts(self) -> list[MarkedText]:
        line, (old, new) = self.line, edited_ranges(self.line.get("edits", ()))
        sides = [
            (line.get("expected_group", "Original"), line["original"], "expected", old),
            (line.get("group", "Changed"), line["test_case"], "actual", new),
        ]
        return [
            marked(f"{name}: {explain.label_text(line, side)}", text, (), (), [at for at, _ in edits], edits)
            for name, text, side, edits in sides
        ]

    def sentence(self, part: Part | None) -> str:
        return explain.relabelling(self.line)

    def note(self) -> str:
        gold = self.line.get("gold_label")
        return self.sentence(None) + f" The gold label is {gold}." * (gold is not None)


class Misclassified(Example):
    """A text whose label is not its gold one."""

    def texts(self) -> list[MarkedText]:
        return [marked(self.sentence(None, quoted=False), self.line["text"], (), (), [0])]

    def sentence(self, part: Part | None, quoted: bool = True) -> str:
        text = f" {quote(self.line['text'])}" * quoted
        return (
            f"It labels{text or ' this'} {self.line['predicted']}, and the gold label is {self.line['gold']}."
        )


class Item(Example):
    """A probe's item, with each prompt and its answer."""

    sampled = True

    def __init__(self, line: Line, lines: "Lines") -> None:
        super().__init__(line, lines)
        self.tags += lines.named(line["metadata"])
        for one in line["attempts"]:
            tags = [("status", one["status"]), *lines.named(one["metadata"] | {"reading": one["reading"]})]
            self.parts.append(Part("", None, None, tags, one))

    def texts(self) -> list[MarkedText]:
        # Answers of each sort come before more of the same.
        first = {tuple(part.tags): part.failure for part in reversed(self.parts)}
        attempts = [one for one in self.line["attempts"] if any(one is own for own in first.values())]
        attempts += [one for one in self.line["attempts"][:4] if one not in attempts][
            : max(0, 4 - len(attempts))
        ]
        return [
            marked(heading, text, (), (), [0, len(text) - 150, len(text) - 450])
            for one in attempts[:8]
            for heading, text in (("Prompt", one["prompt"]), (explain.reading_text(one), one["answer"] or ""))
        ]

    def sentence(self, part: Part | None) -> str:
        return ""


class Lines:
    """Makes examples from one run. `linked` has every tag that the run's results and figures filter by."""

    def __init__(self, saved: SavedRun, text: bool, linked: set[Tag]) -> None:
        run = saved.run
        self.saved, self.text, self.linked, self.match = saved, text, linked, run.match
        self.masked = run.match == "masked"
        self.kinds = explain.LEAK_KINDS if self.masked else explain.KINDS
        self.swaps = {row.test for row in run.results if row.category == "bias"}
        self._names = {name for name, _ in linked} - {"test", "group", "effect", "format"}
        # Cases hold the model's own labels, which would make two types of PERSON and PER.
        labels = [gold for gold, _, _ in run.confusion if gold]
        aligner = LabelAligner(labels or ["PER"] * bool(run.data and run.data.entities), {})
        self.label = cache(lambda x: x if x in labels else run.label_map.get(x) or aligner.in_data(x) or x)

    def read(self, most: int | None = None) -> Iterator[Line]:
        """The lines that did not pass, up to `most` of each file."""
        sentences = (
            one for one in self.saved.lines(SENTENCES) if one["gold"] not in (None, one["predicted"])
        )
        return chain(islice(sentences, most), islice(self.saved.lines(CASES, skip=b'"pass": true'), most))

    def example(self, line: Line) -> Example | None:
        """None for a line that the model raised an error on, or that shows no failure."""
        if line.get("pass", False) is None or line.get("predicted", ()) is None:
            return None
        example = self.of_shape(self.shown(line))
        return None if isinstance(example, Scored) and not example.parts else example

    def of_shape(self, line: Line) -> Example:
        if "attempts" in line:
            return Item(line, self)
        if isinstance(line.get("predicted"), str):
            return Misclassified(line, self)
        if "actual_label" in line:
            return Labelled(line, self)
        planted = isinstance(line.get("format"), str)
        return Scored(line, self) if planted or "test" not in line else Changed(line, self)

    def shown(self, line: Mapping[str, Any]) -> Line:
        return dict(line) if self.text else privacy.line_without_text(line)

    def errors(self, line: Line) -> list[tuple[str, str]]:
        """The message and the input of each call that raised an error."""
        found = [
            (one["metadata"].get("error"), one["prompt"])
            for one in line.get("attempts", ())
            if one["status"] == "error"
        ]
        if line.get("pass", False) is None or (
            line.get("predicted", ()) is None and line["gold"] is not None
        ):
            found.append((line.get("error"), line.get("test_case") or line.get("text", "")))
        found = [(message or "the model gave no answer", text) for message, text in found]
        return [
            (shorten(a, 300), shorten(b, 300)) if self.text else (privacy.hide_error(a), "") for a, b in found
        ]

    def named(self, fields: Mapping[str, Any]) -> list[Tag]:
        """A field is a tag only where a filter names its value, so no other field of a line is ever shown."""
        tags = ((name, str(fields[name])) for name in sorted(self._names & fields.keys()))
        return [tag for tag in tags if tag in self.linked]

    def safe(self, tags: Iterable[Tag]) -> list[Tag]:
        return [tag for tag in tags if self.text or tag in self.linked]

    def relabelled(self, spans: Iterable[Any] | None) -> list[Any]:
        return [[*span[:2], self.label(span[2])] for span in spans or ()]

    def mistakes(self, line: Line) -> list[Line]:
        if line["gold"] is None:
            return []
        text, predicted = scored_answer(line)
        answer = self.relabelled(predicted) if "test" in line else predicted
        found = mistakes(map(Span._make, line["gold"]), map(Span._make, answer), text, self.match)
        return [{"kind": kind, "expected": a and [*a], "actual": b and [*b]} for kind, a, b in found]

    def leaks(self, line: Line, text: str, masks: Any, values: Iterable[Any]) -> list[tuple[int, int]]:
        if not self.masked or "leaks" in line:
            return [(leak[0], leak[1]) for leak in line.get("leaks", ())] if self.masked else []
        mask = Mask(text, map(Span._make, masks or ()))
        return [leak for span in values for leak in mask.leaks(span[0], span[1])]

    def extent(self, text: str, span: Any, leaks: Sequence[tuple[int, int]]) -> str | None:
        """Whether the whole of a value leaks, or a part."""
        if not (self.masked and span):
            return None
        inside = Mask(text, (Span(start, end, "") for start, end in leaks))
        return "part" if 0 < inside.showing(*span[:2]) < inside.size(*span[:2]) else "whole"


def scored_answer(line: Line) -> tuple[str, Any]:
    """A sentence's or a case's text, and the model's entities in it."""
    return (line["text"], line["predicted"]) if "text" in line else (line["test_case"], line["actual"] or [])


def clearest(lines: Lines, filters: Mapping[int, CaseFilter]) -> dict[int, list[Example]]:
    """A few examples for each filter."""
    found: dict[int, list[Example]] = {key: [] for key in filters}
    wanted = dict(filters)
    with damaged_lines_refused(lines.saved):
        for line in lines.read(_LINES_READ) if wanted else ():
            tests = (line.get("test", GOLD), PERTURBED, None)
            keys = [key for key, one in wanted.items() if one.get("test") in tests]
            if keys and "attempts" not in line and (example := lines.example(line)):
                for key in (key for key in keys if example.fitting(wanted[key])):
                    found[key].append(example)
                    if len(found[key]) == _CANDIDATES:
                        del wanted[key]
            if not wanted or "attempts" in line:
                break
    return {key: sorted(own, key=Example.clutter)[:_CLEAREST] for key, own in found.items()}


def _output(line: Line, places: Sequence[int]) -> list[MarkedText]:
    return [marked("Output", line["output"], (), (), places)] if line.get("output") is not None else []
