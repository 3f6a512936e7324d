"""A failing case or a mistaken sentence, ready to show and to find."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

from probemark.report.explain import explain, explain_mistake, leading_failures, look_alikes, rewritten
from probemark.report.passages import MarkedText, Range, excerpt
from probemark.report.wording import KINDS, one_line, quote, shorten
from probemark.store.schema import CaseLine, EditJson, FailureLine, Run, SentenceLine, SpanJson
from probemark.text import Edit, OffsetMap, Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import Mask
from probemark.text.matching import Difference, mistakes

# These stand for a test's name: sentences where the model differs from gold, and all perturbations.
GOLD, PERTURBED = "against gold labels", "*"
NO_ENTITY = "no entity"
# Under --match masked, the diagnosis tells these apart.
LEAKS = {"lost": "whole", "boundary_moved": "part"}
_LONGEST_NAME = 80
# A filter's name and one of its values, such as ("kind", "lost").
Tag = tuple[str, str]
# Filters with about as many values as there are cases.
SPARSE = ("entity", "sentence")


class NamedFailure(NamedTuple):
    """A failure with its entities as (text, label)."""

    failure: FailureLine
    expected: tuple[str, str] | None
    actual: tuple[str, str] | None
    tags: list[Tag]


class Example(NamedTuple):
    """A filter finds it when each of its tags is among the example's own or those of one failure."""

    line: CaseLine | SentenceLine
    id: str
    tags: list[Tag]
    texts: list[MarkedText]
    failures: list[NamedFailure]
    note: str = ""

    @property
    def test(self) -> str:
        return self.tags[0][1]


class Examples:
    """Makes them from one run's lines."""

    def __init__(self, run: Run) -> None:
        self.match = run.match
        self._swaps = {row.test for row in run.results if row.category == "bias"} | {"swap_entities"}
        # Cases hold the model's own labels, which would make two types of PERSON and PER.
        labels = [gold for gold, _, _ in run.confusion if gold]
        aligner = LabelAligner(labels or ["PER"] * bool(run.data and run.data.entities), {})
        self._label = cache(
            lambda label: (
                label if label in labels else run.label_map.get(label) or aligner.in_data(label) or label
            )
        )

    def of_case(self, case: CaseLine) -> Example:
        case = self.relabelled(case)
        original, changed, failures = case["original"], case["test_case"], leading_failures(case)
        old, new = _edited_ranges(case["edits"])
        headings = ("Original", "Changed")
        if "group" in case:
            labelled = case["gold_original"] is not None
            headings = ("Gold labels" if labelled else "The model's own entities", "Predicted after the swap")
        spans = [(failure["expected"], failure["actual"]) for failure in failures]
        before = _marked(headings[0], original, case["expected"], (own for own, _ in spans), old)
        after = _marked(headings[1], changed, case["actual"], (own for _, own in spans), new)
        if self.match == "masked":
            offsets = OffsetMap(original, [Edit(*edit) for edit in case["edits"]])
            after = _with_leaks(after, offsets.move_all(Span(*own) for own, _ in spans if own))
        texts = [
            excerpt(before, (own[0] if own else _across(got, new, old) for own, got in spans)),
            excerpt(after, (got[0] if got else _across(own, old, new) for own, got in spans)),
        ]
        tags = [("test", case["test"]), ("group", case["group"]) if "group" in case else ("test", PERTURBED)]
        tags += [("sentence", str(case["sentence"] + 1))]
        tags += [("effect", effect)] if (effect := case.get("effect")) else []
        note = look_alikes(original, case["edits"])
        if "minimal_edits" in case:
            tags.append(("shrunk", "1"))
        if "minimal_edits" in case or not failures:
            note = explain(case, self.match)
        slots = {(start, end): place for place, (start, end, _) in enumerate(case.get("slots", ()))}
        shown = [self._case_failure(case, failure, slots) for failure in failures]
        return Example(case, case["id"], tags, texts, shown, note)

    def mistakes(self, line: SentenceLine) -> list[Difference]:
        gold, predicted = (map(Span._make, own or ()) for own in (line["gold"], line["predicted"]))
        return mistakes(gold, predicted, line["text"], self.match)

    def of_sentence(self, line: SentenceLine, differences: Sequence[Difference]) -> Example:
        failures = [*map(failure_line, differences)]
        text, spans = line["text"], [(failure["expected"], failure["actual"]) for failure in failures]
        gold = _marked("Gold labels", text, line["gold"], (own for own, _ in spans))
        predicted = _marked("Predicted", text, line["predicted"], (own for _, own in spans))
        if self.match == "masked":
            predicted = _with_leaks(predicted, (Span(*own) for own, _ in spans if own))
        places = [(own or got or [0])[0] for own, got in spans]
        slices = dict(zip(map(tuple, line["gold"]), line.get("slices", ()), strict=False))
        diagnosed = {tuple(one["expected"]): one for one in line.get("mistakes", ()) if one["expected"]}
        shown = []
        for failure in failures:
            named = _named(failure, _text_of(text, failure["expected"]), text)
            key = tuple(failure["expected"] or ())
            named.tags.extend(("slice", name) for name in slices.get(key, ()))
            if mistake := diagnosed.get(key):
                named.tags.extend(("pattern", name) for name in mistake.get("patterns", ()))
                named.tags.extend([("leak", LEAKS[mistake["kind"]])] if self.match == "masked" else [])
            named.tags.extend(_scoring_tags(failure))
            shown.append(named)
        tags = [("test", GOLD), *([("group", line["group"])] if "group" in line else [])]
        texts = [excerpt(gold, places), excerpt(predicted, places)]
        name = f"sentence {line['sentence'] + 1:,}"
        return Example(line, name, tags, texts, shown, _adjustments(line))

    def of_change(
        self, line: SentenceLine, other: list[SpanJson], new: Sequence[Difference], sides: str
    ) -> Example:
        """A sentence with mistakes that the other run lacks. `sides` names this run, then that one."""
        example = self.of_sentence(line, new)
        gold, predicted = example.texts
        places = [(wanted or got or [0])[0] for _, wanted, got in new]
        rival = excerpt(_marked(f"Predicted by {sides[1]}", line["text"], other, ()), places)
        both = sorted([rival, predicted._replace(heading=f"Predicted by {sides[0]}")])
        return example._replace(texts=[gold, *both])

    def sentence_about(self, example: Example, named: NamedFailure | None) -> str:
        """One of an example's failures, in plain words."""
        failure = named.failure if named else None
        if "edits" in example.line:
            return explain(cast(CaseLine, example.line), self.match, failure)
        return explain_mistake(example.line, failure, self.match) if failure else ""

    def relabelled(self, case: CaseLine) -> CaseLine:
        def renamed(span: Any) -> Any:
            return span and [span[0], span[1], self._label(span[2])]

        def failure(one: FailureLine) -> FailureLine:
            expected, actual = renamed(one["expected"]), renamed(one["actual"])
            # Older runs failed GPE against LOC, which one name for both would hide.
            if one["kind"] == "label_changed" and expected[2] == actual[2]:
                return one
            return {"kind": one["kind"], "expected": expected, "actual": actual}

        case = case.copy()
        case["expected"], case["actual"] = (
            [*map(renamed, own or ())] for own in (case["expected"], case["actual"])
        )
        case["failures"] = [*map(failure, case.get("failures") or ())]
        if "minimal_failure" in case:
            case["minimal_failure"] = failure(case["minimal_failure"])
        return case

    def _case_failure(self, case: CaseLine, failure: FailureLine, slots: dict[Range, int]) -> NamedFailure:
        span, original = failure["expected"], case["original"]
        if not span or not ("group" in case or case["test"] in self._swaps):
            return _named(failure, _text_of(original, span), case["test_case"])
        # What the model missed is the name that was swapped in.
        name = rewritten(original, case["edits"], *span[:2])
        named = _named(failure, name, case["test_case"])
        if (place := slots.get((span[0], span[1]))) is not None:
            named.tags.extend(_slot_tags(case, place, name))
        return named


def _named(failure: FailureLine, name: str, changed: str) -> NamedFailure:
    wanted, got = failure["expected"], failure["actual"]
    expected = (shorten(name, _LONGEST_NAME), wanted[2]) if wanted else None
    actual = (shorten(changed[got[0] : got[1]], _LONGEST_NAME), got[2]) if got else None
    named = [one for one in (expected, actual) if one]
    tags = [("kind", failure["kind"]), ("entity", named[0][0]), *{("type", label): 0 for _, label in named}]
    return NamedFailure(failure, expected, actual, tags)


def _marked(
    heading: str,
    text: str,
    spans: Sequence[SpanJson] | None,
    failing: Iterable[SpanJson | None],
    edits: Sequence[Range] = (),
) -> MarkedText:
    own, wrong = set(map(tuple, spans or ())), {tuple(span) for span in failing if span}
    # A failure may lie on whole tokens, or on merged masks, where the model's own spans do not.
    if inexact := wrong - own:
        mask = Mask(text, map(Span._make, inexact))
        wrong |= {span for span in own if mask.showing(*span[:2]) < mask.size(*span[:2])}
    entities = [(span[0], span[1], span[2], span in wrong) for span in sorted(own)]
    return MarkedText(heading, text, entities, edits)


def failure_line(difference: Difference) -> FailureLine:
    kind, wanted, got = difference
    return {"kind": kind, "expected": list(wanted) if wanted else None, "actual": list(got) if got else None}


def differences_text(example: Example) -> str:
    """Such as `lost: “Bo” (PER); spurious: “May” (LOC)`."""
    parts = []
    for failure, *entities, _ in example.failures[:8]:
        named = [f"{quote(text)} ({one_line(label)})" for text, label in filter(None, entities)]
        parts.append(f"{KINDS[failure['kind']]}: {' to '.join(named)}")
    return "; ".join(parts)


def confused(gold: str | None, predicted: str | None) -> str:
    """A cell of the confusion table, as a filter's value."""
    return f"{gold or NO_ENTITY} → {predicted or NO_ENTITY}"


def _scoring_tags(failure: FailureLine) -> Iterator[Tag]:
    """What a mistake counts against: recall, precision, and cells of the confusion table."""
    gold, predicted = failure["expected"], failure["actual"]
    relabelled = gold and predicted and failure["kind"] == "label_changed"
    if gold:
        yield "missed", gold[2]
        yield "confusion", confused(gold[2], predicted[2] if relabelled and predicted else None)
    if predicted:
        yield "wrong", predicted[2]
        if not relabelled:
            yield "confusion", confused(None, predicted[2])


def _slot_tags(case: CaseLine, place: int, name: str) -> Iterator[Tag]:
    """The single names that filled an audit's slot, and their traits. Older runs kept only the whole name."""
    if "names" not in case:
        yield from (("entity", word) for word in name.split() if case["test"] == "name_audit")
        return
    yield from (("entity", part) for part in case["names"][place])
    traits = case["facets"][place] if case.get("facets") else {}
    yield from (("trait", f"{trait}={value}") for trait, value in traits.items())


def _adjustments(line: SentenceLine) -> str:
    """What scoring did to the model's own spans."""
    done = {"Stretched to whole tokens": line.get("stretched"), "Left out of the scores": line.get("dropped")}
    return " ".join(
        f"{words}: {', '.join(quote(_text_of(line['text'], span)) for span in spans[:5])}."
        for words, spans in done.items()
        if spans
    )


def _with_leaks(marked: MarkedText, entities: Iterable[Span]) -> MarkedText:
    mask = Mask(marked.text, (Span(*entity[:3]) for entity in marked.entities))
    return marked._replace(leaks=[leak for span in entities for leak in mask.leaks(span.start, span.end)])


def _edited_ranges(edits: Sequence[EditJson]) -> tuple[list[Range], list[Range]]:
    old, new, shift = [], [], 0
    for edit in edits:
        start, end, length = edit[0], edit[1], len(edit[2])
        old.append((start, end))
        new.append((start + shift, start + shift + length))
        shift += length - end + start
    return old, new


def _across(span: SpanJson | None, here: list[Range], there: list[Range]) -> int:
    offset = span[0] if span else 0
    shifts = [other[1] - own[1] for own, other in zip(here, there, strict=True) if own[1] <= offset]
    return offset + (shifts[-1] if shifts else 0)


def _text_of(text: str, span: SpanJson | None) -> str:
    return text[span[0] : span[1]] if span else ""
