"""A sample as JSON Lines, or as the import of Label Studio or doccano."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from probemark.data import Sentence
from probemark.store.writing import json_line
from probemark.text import Span

Tool = Literal["jsonl", "label-studio", "doccano"]


class Drawn(NamedTuple):
    """A text to label. `shown` is the model's class or spans, if they are to be filled in beforehand."""

    sentence: Sentence
    weight: float
    shown: str | Sequence[Span] | None = None

    @property
    def fields(self) -> dict[str, Any]:
        group = {} if self.sentence.group is None else {"group": self.sentence.group}
        return {"text": self.sentence.text, "sample_weight": float(f"{self.weight:.6g}")} | group


def as_import(sample: Sequence[Drawn], tool: Tool) -> str:
    """The content of the file that this tool imports."""
    if tool == "label-studio":
        return json.dumps([_task(each) for each in sample], ensure_ascii=False, indent=1) + "\n"
    lines = (each.fields | (_doccano_labels(each.shown) if tool == "doccano" else {}) for each in sample)
    return "".join(map(json_line, lines))


def labelling_config(labels: Sequence[str], classes: bool) -> str:
    """Label Studio's labelling config, for choosing a class or marking spans."""
    view, (group, item) = Element("View"), ("Choices", "Choice") if classes else ("Labels", "Label")
    options = SubElement(view, group, name="label", toName="text")
    options.attrib |= {"choice": "single", "required": "true"} if classes else {}
    for label in labels:
        SubElement(options, item, value=label)
    SubElement(view, "Text", name="text", value="$text")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def _doccano_labels(shown: str | Sequence[Span] | None) -> dict[str, Any]:
    return {"label": [shown] if isinstance(shown, str) else list(shown or ())}


def _task(drawn: Drawn) -> dict[str, Any]:
    text, shown = drawn.sentence.text, drawn.shown
    if shown is None:
        return {"data": drawn.fields}
    kind = "choices" if isinstance(shown, str) else "labels"
    values: list[dict[str, Any]] = (
        [{kind: [shown]}]
        if isinstance(shown, str)
        else [{"start": start, "end": end, "text": text[start:end], kind: [own]} for start, end, own in shown]
    )
    result = [{"from_name": "label", "to_name": "text", "type": kind, "value": value} for value in values]
    return {"data": drawn.fields, "predictions": [{"model_version": "probemark", "result": result}]}
