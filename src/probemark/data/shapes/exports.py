"""Records as annotation tools export them and as programs hold them, made flat."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from probemark.data.collector import Collector
from probemark.data.files.tables import column_key
from probemark.data.shapes import names
from probemark.data.shapes.cells import PARTS, is_tag, keys_of, search, unwrap
from probemark.errors import BadRow, shown

Record = dict[str, Any]

# Set on a record that its export says nobody has labelled.
UNFINISHED = "\0unfinished"
_REFUSED = ("reject", "ignore")
_SEVERAL = "Tasks with several annotations, read from the ground truth or else the first"


def flat_records(items: Iterable[tuple[int, Any]], out: Collector) -> Iterator[tuple[int, Record]]:
    """Each item as a mapping that has the fields which --field names."""
    # Where texts have classes, `label` is the class and not a part of a span.
    others = {"records", *PARTS} - ({"label"} if out.options.label_column else set())
    paths = {name: path for name, path in out.options.paths.items() if name not in others}
    tasks: set[str] = set()
    for line, item in items:
        try:
            record = _flatten(line, item, out)
            if record is not None and paths:
                record |= {name: search(path, item) for name, path in paths.items()}
        except BadRow as cause:
            out.bad(line, cause)
            continue
        # Label Studio's CSV and JSON-MIN have a row for each annotation, and for each task that has none.
        if record and (keys := _label_studio_keys(tuple(record))):
            out.detected["written_by"] = "Label Studio"
            record[UNFINISHED] = not str(record[keys[0]] or "").strip()
            if not record[UNFINISHED] and not keys_of(record):
                if (task := repr([record[key] for key in keys[1:]] or line)) in tasks:
                    out.remark(line, _SEVERAL)
                    continue
                tasks.add(task)
        if record is not None:
            yield line, record


@lru_cache(maxsize=256)
def _label_studio_keys(keys: tuple[str, ...]) -> list[str]:
    """Those of the annotation's id and, if it has one, of the task's id and its text."""
    known = {column_key(key): key for key in keys}
    if not {"annotation_id", "annotator"} <= known.keys():
        return []
    return [known[key] for key in ("annotation_id", *("id", "text") * ("id" in known)) if key in known]


def _flatten(line: int, item: Any, out: Collector) -> Record | None:
    if item is None or item != item:
        out.remark(line, "Null records left out")
        return None
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, list):
        return _from_list(item, out)
    if not isinstance(item, dict):
        raise BadRow(f"{shown(item)} is not a record")
    record = dict(item)
    if record.get("answer") in _REFUSED:
        out.remark(line, "Records left out because their annotator rejected or ignored them")
        return None
    if isinstance(record.get("data"), dict) and "text" not in record:
        return _from_label_studio(line, record, out)
    return _from_others(line, record, out)


def _from_others(line: int, record: Record, out: Collector) -> Record:
    if record.get("answer") == "accept":
        out.layout.dialect = "Prodigy"
        record.setdefault("spans", [])
    if isinstance(spans := record.get("spans"), list):
        record["spans"] = [one for one in spans if type(one) is not dict or one.get("answer") not in _REFUSED]
        out.remark(
            line, "Spans left out because their annotator rejected them", len(spans) - len(record["spans"])
        )
    if record.get("_view_id") == "ner":
        record[UNFINISHED] = True
        out.remark(line, "Records from Prodigy's accept-or-reject view, whose labels are partial")
    tokens = record.get("tokens")
    if "text" not in record and isinstance(tokens, list) and tokens and isinstance(tokens[0], dict):
        record |= _from_list(tokens, out)
    for meta in (record.get("meta"), record.get("metadata")):
        if isinstance(meta, dict) and (out.options.group_column or names.WEIGHT in meta):
            record = {**meta, **record}
    return record


def _from_list(item: list[Any], out: Collector) -> Record:
    if len(item) == 2 and isinstance(item[0], str):
        if out.options.label_column or (" " in item[0].strip() and not isinstance(item[1], dict | list)):
            return {"text": item[0], **(item[1] if isinstance(item[1], dict) else {"label": item[1]})}
        if isinstance(item[1], dict | list):
            out.layout.dialect = "spaCy"
            return {"text": item[0], "entities": unwrap(item[1])}
    if all(isinstance(token, str) for token in item):
        return {"tokens": item}
    if all(isinstance(token, dict) for token in item):
        return {key: [token.get(key) for token in item] for key in item[0]}
    if all(isinstance(part, list) and part for part in item):
        if len(item) == 2 and all(is_tag(str(tag)) for tag in item[1]):
            return {"tokens": item[0], "tags": item[1]}
        return {"tokens": [pair[0] for pair in item], "tags": [pair[-1] for pair in item]}
    raise BadRow(f"{shown(item)} is not a record")


def _from_label_studio(line: int, task: Record, out: Collector) -> Record:
    if not {"annotations", "completions", "predictions"} & task.keys():
        return {**task, **task["data"]}
    out.layout.dialect = "Label Studio"
    try:
        annotations = task.get("annotations") or task.get("completions") or ()
        done = [one for one in annotations if not one.get("was_cancelled")]
        done.sort(key=lambda one: not one.get("ground_truth"))
        results = [[(p.get("from_name"), p["value"]) for p in one["result"] if "value" in p] for one in done]
        parts = results[0] if results else []
        regions = [value for _, value in parts if "start" in value]
        # A note, choice or rating on a region repeats its offsets, with no label.
        spans = list(filter(keys_of, regions))
        if {(one["start"], one.get("end")) for one in regions} - {(s["start"], s["end"]) for s in spans}:
            out.remark(line, "Tasks with a region that has no label, which is left out")
        choices = {
            str(name): one["choices"] for name, one in parts if "choices" in one and "start" not in one
        }
    except (AttributeError, KeyError, TypeError):
        raise BadRow("these are not Label Studio's annotations") from None
    if any(result != parts for result in results):
        out.remark(line, _SEVERAL)
    labels = {"label": spans if done else None}
    if out.options.label_column:
        labels = {"label": next(iter(choices.values()), None), "spans": spans or None}
    return {**task["data"], **choices, **labels, UNFINISHED: not done}
