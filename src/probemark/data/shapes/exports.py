"""Records as annotation tools export them, made flat."""

from collections.abc import Mapping
from typing import Any

from probemark.data.collector import Collector
from probemark.data.columns.spans import keys_of, unwrap
from probemark.data.columns.tag_columns import is_tag
from probemark.data.errors import BadRow, shown

Record = Mapping[str, Any]

_REFUSED = ("reject", "ignore")


def flatten(line: int, item: Any, out: Collector) -> Record | None:
    """One of the shapes that JSON records come in, as a flat mapping. None for a record to leave out."""
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, list | tuple):
        return _from_list(item, out)
    if not isinstance(item, Mapping):
        raise BadRow(f"{shown(item)} is not a record")
    record = {str(key): value for key, value in item.items()}
    if record.get("answer") in _REFUSED:
        out.remark(line, "Records left out because their annotator rejected or ignored them")
        return None
    if isinstance(record.get("data"), dict) and {"annotations", "completions", "predictions"} & set(record):
        return _from_label_studio(line, record, out)
    if record.get("answer") == "accept":
        out.layout.dialect = "Prodigy"
        record.setdefault("spans", [])
    if isinstance(record.get("spans"), list):
        record["spans"] = _accepted(line, record["spans"], out)
    if record.get("_view_id") == "ner":
        what = "Records from Prodigy's accept-or-reject view, whose labels may be partial"
        out.remark(line, f"{what} (merge them with data-to-spacy, or pass --tag-column none)")
    tokens = record.get("tokens")
    if "text" not in record and isinstance(tokens, list) and tokens and isinstance(tokens[0], dict):
        return {**record, **_from_list(tokens, out)}
    for key in ("meta", "metadata"):
        if out.options.group_column and isinstance(record.get(key), dict):
            record = {**record[key], **record}
    return record


def _accepted(line: int, spans: list[Any], out: Collector) -> list[Any]:
    kept = [span for span in spans if not isinstance(span, dict) or span.get("answer") not in _REFUSED]
    if len(kept) < len(spans):
        out.remark(line, "Spans left out because their annotator rejected them", len(spans) - len(kept))
    return kept


def _from_list(item: list[Any] | tuple[Any, ...], out: Collector) -> Record:
    if len(item) == 2 and isinstance(item[0], str) and isinstance(item[1], dict | list):
        out.layout.dialect = "spaCy"
        return {"text": item[0], "entities": unwrap(item[1])}
    if all(isinstance(token, str) for token in item):
        return {"tokens": list(item)}
    if all(isinstance(token, dict) for token in item):
        return {str(key): [token.get(key) for token in item] for key in item[0]}
    if all(isinstance(part, list | tuple) and part for part in item):
        if len(item) == 2 and all(is_tag(str(tag)) for tag in item[1]):
            return {"tokens": item[0], "tags": item[1]}
        return {"tokens": [pair[0] for pair in item], "tags": [pair[-1] for pair in item]}
    raise BadRow(f"{shown(item)} is not a record")


def _from_label_studio(line: int, task: dict[str, Any], out: Collector) -> Record:
    out.layout.dialect = "Label Studio"
    try:
        done = [
            one
            for one in task.get("annotations") or task.get("completions") or ()
            if not one.get("was_cancelled")
        ]
        done.sort(key=lambda one: not one.get("ground_truth"))
        regions = [
            [part["value"] for part in one["result"] if "start" in part.get("value", ())] for one in done
        ]
        # A note, choice or rating on a region repeats its offsets, with no label.
        results = [list(filter(keys_of, parts)) for parts in regions]
        if regions and {(one["start"], one.get("end")) for one in regions[0]} - {
            (one["start"], one.get("end")) for one in results[0]
        }:
            out.remark(line, "Tasks with a region that has no label, which is left out")
    except (AttributeError, KeyError, TypeError):
        raise BadRow("these are not Label Studio's annotations") from None
    if any(result != results[0] for result in results):
        out.remark(line, "Tasks with several annotations, read from the ground truth or else the first")
    return {**task["data"], "label": results[0] if results else None}
