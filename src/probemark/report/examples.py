"""A run's lines, ready to show and to find. A line's shape says how it is drawn, and never its test."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from probemark.core.figures import GOLD, PERTURBED, CaseFilter
from probemark.report import explain, privacy
from probemark.report.passages import MarkedText, Range, across, edited_ranges, marked
from probemark.report.wording import quote, shorten
from probemark.store.reading import SavedRun, damaged_lines_refused
from probemark.store.schema import CASES, SENTENCES
from probemark.text import Edit, OffsetMap, Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import Mask
from probemark.text.matching import mistakes

NO_ENTITY = "no entity"
# A filter's name and one of its values, such as ("kind", "lost").
Tag = tuple[str, str]
Line = dict[str, Any]
_ALWAYS_TAGGED = ("group", "effect", "format")
# An example is chosen among this many. A search that has found any ends at the next so many lines.
_CANDIDATES, _PATIENCE, _LINES_READ = 100, 1000, 20_000


class Part(NamedTuple):
    """One failure of a case, or one answer to an item. Entities are (text, label)."""

    kind: str
    expected: tuple[str, str] | None
    actual: tuple[str, str] | None
    tags: list[Tag]
    failure: Any


class Example:
    """A filter finds it when each of the filter's tags is among its own or those of one of its parts.

    As it stands, it is a text that a classifier gets wrong.
    """

    def __init__(self, line: Line, lines: "Lines") -> None:
        self.line, self.lines, self.parts = line, lines, list[Part]()
        self.test: str = line.get("test", GOLD)
        self.id: str = line["id"] if "test" in line else f"sentence {line['sentence']}"
        self.tags = [("test", self.test), *lines.named(line)]
        self.tags += [(key, line[key]) for key in _ALWAYS_TAGGED if isinstance(line.get(key), str)]
        if "edits" in line and ("group" not in line and not _is_planted(line)):
            self.tags += [("test", PERTURBED)] + [("shrunk", "1")] * ("minimal_edits" in line)
        self.leaks: Sequence[Range] = ()

    def texts(self) -> list[MarkedText]:
        return [marked("Predicted: {predicted}. Gold: {gold}".format_map(self.line), self.line["text"])]

    def sentence(self, part: Part | None) -> str:
        return f"It labels {quote(self.line['text'])} as {self.line['predicted']}, not {self.line['gold']}."

    def note(self) -> str:
        """What the texts and the parts do not show."""
        return ""

    def fitting(self, wanted: CaseFilter) -> list[Part | None]:
        left = wanted.items() - set(self.tags)
        return [part for part in self.parts if left <= set(part.tags)] or [None] * (not left)

    def why(self, wanted: CaseFilter) -> str:
        """The first of its failures that the filter finds, in plain words or as a shape and a place."""
        part = next(iter(self.fitting(wanted)), None)
        if self.lines.text:
            return self.sentence(part)
        entity = part and (part.expected or part.actual)
        said = f"{entity[1]} shaped {quote(entity[0])}, {part.kind}" if part and entity else "For example"
        return f"{said}: " + (
            f"id {self.id} in {CASES}." if "test" in self.line else f"{self.id} in {SENTENCES}."
        )

    def clutter(self) -> float:
        """Shrunk cases are the clearest, then short ones with few edits. A fragment shows too little."""
        length = len(self.line.get("test_case") or self.line.get("text", ""))
        size = max(length, 140 - length)
        if "minimal_edits" in self.line:
            return len(self.line["minimal_edits"]) + size / 1e4
        return 1e6 + 30 * (len(self.line.get("edits", ())) + len(self.parts)) + size

    def _find_leaks(self, text: str, masks: Iterable[Any], values: Iterable[Any]) -> None:
        mask = Mask(text, map(Span._make, masks))
        found = self.line.get("leaks") or [leak for span in values if span for leak in mask.leaks(*span[:2])]
        self.leaks = [(leak[0], leak[1]) for leak in found]

    def _add(self, failure: Any, name: str, text: str, place: Any) -> list[Tag]:
        """`name` is the expected entity, and `place` where it lies in `text`. Gives the part's tags."""
        wanted, got, kind = failure["expected"], failure["actual"], failure["kind"]
        expected = (shorten(name, 80), wanted[2]) if wanted else None
        actual = (shorten(text[got[0] : got[1]], 80), got[2]) if got else None
        sides = {key: one for key, one in (("missed", expected), ("wrong", actual)) if one}
        tags = [("kind", kind), ("entity", next(iter(sides.values()))[0])]
        tags += [tag for key, (_, label) in sides.items() for tag in (("type", label), (key, label))]
        if self.lines.masked and place:
            leaked = Mask(text, (Span(*leak, "") for leak in self.leaks))
            partly = 0 < leaked.showing(*place[:2]) < leaked.size(*place[:2])
            kind, actual = "boundary_moved" if partly else "lost", None
            tags.append(("leak", "part" if partly else "whole"))
        self.parts.append(Part(self.lines.kinds.get(kind, kind), expected, actual, tags, failure))
        return tags

    def _spans(self) -> list[list[Any]]:
        return [[part.failure[side] for part in self.parts] for side in ("expected", "actual")]

    def _output(self, places: Sequence[int]) -> list[MarkedText]:
        return [marked("Output", self.line["output"], places=places)] if self.line.get("output") else []


class Scored(Example):
    """A text against its gold labels, or against the values that were planted in it."""

    def __init__(self, line: Line, lines: "Lines") -> None:
        super().__init__(line, lines)
        gold, (text, answer) = (
            line["gold"],
            ("test_case", "actual") if "test" in line else ("text", "predicted"),
        )
        self.text, self.answer = line[text], line[answer]
        if _is_planted(line):
            failures = line.get("failures", ())
        else:
            found = mistakes(map(Span._make, gold), map(Span._make, self.answer), self.text, lines.match)
            failures = [one._asdict() for one in found]
        if lines.masked:
            self._find_leaks(self.text, self.answer, gold)
        slices = dict(zip(map(tuple, gold), line.get("slices", ()), strict=False))
        patterns = {tuple(one["expected"] or ()): one.get("patterns", ()) for one in line.get("mistakes", ())}
        for failure in failures:
            wanted, got = tuple(failure["expected"] or ()), failure["actual"]
            tags = self._add(failure, self.text[slice(*wanted[:2] or [0])], self.text, wanted)
            tags += [("slice", name) for name in slices.get(wanted, ())]
            tags += [tag for name in patterns.get(wanted, ()) for tag in lines.named({"pattern": name})]
            first, second = (span[2] if span else NO_ENTITY for span in (wanted, got))
            apart = [f"{first} → {NO_ENTITY}", f"{NO_ENTITY} → {second}"]
            cells = apart if failure["kind"] == "boundary_moved" else [f"{first} → {second}"]
            tags += [("confusion", cell) for cell in cells]

    def texts(self) -> list[MarkedText]:
        wanted, got = self._spans()
        places = [(one or other)[0] for one, other in zip(wanted, got, strict=True)]
        gold = "Planted values" if _is_planted(self.line) else "Gold labels"
        answer = "Masked" if self.lines.masked else "Predicted"
        return [
            marked(gold, self.text, self.line["gold"], wanted, places),
            marked(answer, self.text, self.answer, got, places, leaks=self.leaks),
            *self._output(places),
        ]

    def sentence(self, part: Part | None) -> str:
        return explain.mistake(self.text, part.failure, self.lines.match, self.leaks) if part else ""

    def note(self) -> str:
        done = {"stretched": "Stretched to whole tokens", "dropped": "Left out of the scores"}
        spans = {key: [quote(self.text[a:b]) for a, b, _ in self.line.get(key, ())[:5]] for key in done}
        return " ".join(f"{done[key]}: {', '.join(own)}." for key, own in spans.items() if own)


class Changed(Example):
    """The entities of a text, and those of its changed copy."""

    def __init__(self, line: Line, lines: "Lines") -> None:
        super().__init__(line, lines)
        original, edits, failures = line["original"], line["edits"], explain.leading_failures(line)
        slots = {(start, end): place for place, (start, end, _) in enumerate(line.get("slots", ()))}
        images: list[Span | None] = [None] * len(failures)
        if lines.masked:
            offsets = OffsetMap(original, [Edit(*edit) for edit in edits])
            images = [(one["expected"] and offsets.move(Span(*one["expected"]))) or None for one in failures]
            self._find_leaks(line["test_case"], line["actual"], images)
        for failure, image in zip(failures, images, strict=True):
            start, end, _ = failure["expected"] or [0, 0, ""]
            name = original[start:end]
            # After a swap, what the model missed is the name that was put in.
            if "group" in line or self.test in lines.swaps or any(edit[:2] == [start, end] for edit in edits):
                new = explain.rewritten(original, edits, start, end)
                name = name if new.lower() == name.lower() else new
            tags = self._add(failure, name, line["test_case"], image)
            if (place := slots.get((start, end))) is not None:
                tags += [("entity", word) for word in line.get("names", {place: name.split()})[place]]
                traits = line["facets"][place].items() if line.get("facets") else ()
                tags += [("trait", f"{trait}={value}") for trait, value in traits]

    def texts(self) -> list[MarkedText]:
        line, (wanted, got), (old, new) = self.line, self._spans(), edited_ranges(self.line["edits"])
        before = [a[0] if a else across(b[0], new, old) for a, b in zip(wanted, got, strict=True)]
        after = [b[0] if b else across(a[0], old, new) for a, b in zip(wanted, got, strict=True)]
        first, second = (
            ("Original, with the names to swap", "Swapped") if "group" in line else ("Original", "Changed")
        )
        return [
            marked(first, line["original"], line["expected"], wanted, before, old),
            marked(second, line["test_case"], line["actual"], got, after, new, self.leaks),
            *self._output(after),
        ]

    def sentence(self, part: Part | None) -> str:
        return explain.explain(self.line, self.lines.match, part.failure if part else None)

    def note(self) -> str:
        shrunk = "minimal_edits" in self.line or not self.parts
        return (
            self.sentence(None) if shrunk else explain.look_alikes(self.line["original"], self.line["edits"])
        )


class Labelled(Example):
    """Two texts, each with a label and perhaps a score."""

    def texts(self) -> list[MarkedText]:
        line, (old, new) = self.line, edited_ranges(self.line.get("edits", ()))
        first = f"{line.get('expected_group', 'Original')}: {explain.label_text(line, 'expected')}"
        second = f"{line.get('group', 'Changed')}: {explain.label_text(line, 'actual')}"
        sides = ((first, line["original"], old), (second, line["test_case"], new))
        return [marked(name, text, places=[at for at, _ in own], edits=own) for name, text, own in sides]

    def sentence(self, part: Part | None) -> str:
        return explain.relabelling(self.line)

    def note(self) -> str:
        gold = self.line.get("gold_label")
        return self.sentence(None) + f" The gold label is {gold}." * (gold is not None)


class Item(Example):
    """A probe's item, with its prompts and their answers."""

    def __init__(self, line: Line, lines: "Lines") -> None:
        super().__init__(line, lines)
        self.tags += lines.named(line["metadata"])
        for one in line["attempts"]:
            tags = [("status", one["status"]), *lines.named(one["metadata"] | {"reading": one["reading"]})]
            self.parts.append(Part("", None, None, tags, one))

    def texts(self) -> list[MarkedText]:
        info = self.lines.saved.run.tests.get(self.test)
        prefix = ((info and info.card) or {}).get("reading", "")
        # The first answer of each sort comes before more of the same.
        firsts = {id(part) for part in {tuple(part.tags): part for part in reversed(self.parts)}.values()}
        parts = sorted(self.parts, key=lambda part: id(part) not in firsts)[: min(12, max(4, len(firsts)))]
        return [
            marked(heading, text, places=[0, len(text) - 450, len(text) - 150])
            for one in (part.failure for part in parts)
            for heading, text in (
                ("Prompt", one["prompt"]),
                (explain.reading_text(one, prefix), one["answer"] or ""),
            )
        ]


class Turned(Example):
    """A case that one of two runs gets wrong, with both answers against gold. `failing` is 0 for A."""

    def __init__(self, pair: Sequence[Any], runs: Sequence["Lines"], failing: int) -> None:
        shown = [(lines.shown(line), lines) for line, lines in zip(pair, runs, strict=True)]
        self._gold = isinstance(pair[failing].get("gold"), list)
        self._sides = [Scored(line, lines) if self._gold else lines.of_shape(line) for line, lines in shown]
        self._own = own = self._sides[failing]
        known = pair[failing].get("gold", pair[failing].get("gold_label")) is not None
        super().__init__(own.line | {"effect": ("fixed", "broke")[failing] if known else None}, own.lines)
        old = [part.failure["expected"] or part.failure["actual"] for part in self._sides[1 - failing].parts]
        new = [part for part in own.parts if (part.failure["expected"] or part.failure["actual"]) not in old]
        self.parts = new or own.parts

    def texts(self) -> list[MarkedText]:
        sides = zip("AB", (side.texts()[self._gold :] for side in self._sides), strict=True)
        answers = [one._replace(heading=f"{name}: {one.heading}") for name, texts in sides for one in texts]
        return self._own.texts()[: self._gold] + answers

    def sentence(self, part: Part | None) -> str:
        return self._own.sentence(part)


class Lines:
    """Makes examples from one run. `linked` has every tag that the run's results and figures filter by."""

    def __init__(self, saved: SavedRun, text: bool, linked: set[Tag]) -> None:
        run = saved.run
        self.saved, self.text, self.match, self.masked = saved, text, run.match, run.match == "masked"
        self.kinds = explain.LEAK_KINDS if self.masked else explain.KINDS
        self.swaps = {row.test for row in run.results if row.category == "bias"}
        self._linked, self._names = linked, {name for name, _ in linked} - {"test", *_ALWAYS_TAGGED}
        # Cases hold the model's own labels, which would make two types of PERSON and PER.
        labels = [gold for gold, _, _ in run.confusion if gold]
        aligner = LabelAligner(labels, {})
        self._label = cache(lambda x: x if x in labels else run.label_map.get(x) or aligner.in_data(x) or x)

    def read(self, most: int | None = None) -> Iterator[Line]:
        """The lines that did not pass, up to `most` of each file."""
        sentences = (
            one for one in self.saved.lines(SENTENCES) if one["gold"] not in (None, one["predicted"])
        )
        return chain(islice(sentences, most), islice(self.saved.lines(CASES, skip=b'"pass": true'), most))

    def shown(self, line: Line) -> Line:
        """The line as people may see it."""
        return self._relabelled(line if self.text else privacy.line_without_text(line))

    def _relabelled(self, line: Line) -> Line:
        if "test_case" in line and not _is_planted(line):
            failures = [*line.get("failures", ()), *filter(None, [line.get("minimal_failure")])]
            spans = [one[side] for one in failures for side in ("expected", "actual")]
            for span in filter(None, chain(spans, line.get("expected") or (), line.get("actual") or ())):
                span[2] = self._label(span[2])
        return line

    def example(self, line: Line) -> Example | None:
        """None for a line that the model raised an error on, or that shows no failure."""
        example = None if _has_error(line) else self.of_shape(self.shown(line))
        return None if isinstance(example, Scored) and not example.parts else example

    def errors(self, line: Line) -> Iterator[tuple[str, str]]:
        """The message and the input of each call that raised an error."""
        failed = [(line, line.get("test_case") or line.get("text", ""))] * _has_error(line)
        failed += [(x["metadata"], x["prompt"]) for x in line.get("attempts", ()) if x["status"] == "error"]
        for source, text in failed:
            message = shorten(source.get("error") or "no answer", 300)
            yield (message, shorten(text, 300)) if self.text else (privacy.hide_error(message), "")

    def of_shape(self, line: Line) -> Example:
        if "test" not in line:
            return (Example if isinstance(line["predicted"], str) else Scored)(line, self)
        if "attempts" in line:
            return Item(line, self)
        return (Labelled if "actual_label" in line else Scored if _is_planted(line) else Changed)(line, self)

    def named(self, fields: Mapping[str, Any]) -> list[Tag]:
        """A field is a tag only where a filter names its value, so no other field of a line is ever shown."""
        tags = ((name, str(fields[name])) for name in sorted(self._names & fields.keys()))
        return [tag for tag in tags if tag in self._linked]

    def clearest(self, filters: Mapping[int, CaseFilter]) -> dict[int, list[str]]:
        """A few examples for each filter, in words: the clearest of those that fail in the commonest way."""
        found: dict[int, list[tuple[Example, str]]] = {key: [] for key in filters}
        wanted = dict(filters)
        with damaged_lines_refused(self.saved):
            for number, line in enumerate(self.read(_LINES_READ), 1):
                if number % _PATIENCE == 0:
                    wanted = {key: own for key, own in wanted.items() if not found[key]}
                if not wanted or "attempts" in line:
                    break
                keys = [key for key, own in wanted.items() if _may_fit(line, own)]
                # These are only counted. The few that are shown lose their text, if they must, below.
                example = self.of_shape(self._relabelled(line)) if keys and not _has_error(line) else None
                for key in keys:
                    if example and (parts := example.fitting(wanted[key])):
                        found[key].append((example, parts[0].kind if parts[0] else ""))
                    if len(found[key]) == _CANDIDATES:
                        del wanted[key]
            return {key: self._chosen(own, filters[key]) for key, own in found.items()}

    def _chosen(self, found: list[tuple[Example, str]], wanted: CaseFilter) -> list[str]:
        kinds = Counter(part.kind for example, _ in found for part in example.fitting(wanted) if part)
        best = sorted(found, key=lambda each: (-kinds[each[1]], each[0].clutter()))[:3]
        return [shown.why(wanted) for one, _ in best if (shown := self.example(one.line))]


def _has_error(line: Line) -> bool:
    return line.get("pass", False) is None or line.get("predicted", ()) is None


def _may_fit(line: Line, wanted: CaseFilter) -> bool:
    if wanted.get("test") not in (line.get("test", GOLD), PERTURBED, None):
        return False
    return all(str(line.get(key, value)) == value for key, value in wanted.items() if key != "test")


def _is_planted(line: Line) -> bool:
    return isinstance(line.get("format"), str)
