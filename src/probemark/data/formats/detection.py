"""Telling the text formats apart, by content first and by extension second."""

import re
from itertools import islice

from probemark.data.checks import markup_in
from probemark.data.collector import Collector
from probemark.data.columns import names
from probemark.data.columns.tag_columns import is_tag
from probemark.data.files.delimited import column_key, guess_delimiter
from probemark.data.files.text import Text, lines
from probemark.data.formats.conll import looks_like_conll, read_conll
from probemark.data.formats.json_files import looks_like_json, read_json_text
from probemark.data.formats.standoff import looks_like_pubtator, read_pubtator, read_xml
from probemark.data.formats.tables import read_delimited

CONLL_SUFFIXES = (".conll", ".conllu", ".conll03", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".ner")
_SAMPLE = 2**17
_TAG = re.compile(r"(?<![\w-])[BI]-[A-Za-z]{2,}(?![\w-])")
_UPPER_TAG = re.compile(r"(?<![\w-])[BI]-[A-Z]{3,}\b")
_OUTSIDE = re.compile(r"""(?:^|[\s,;|/'"\[])O(?=$|[\s,;|'"\]])""", re.MULTILINE)
_SPAN = re.compile(r"""[\[(]\d+, ?\d+, ?["']""")
_UNREADABLE = {
    "version https://git-lfs": "this is a Git LFS pointer, not the data. Run: git lfs pull",
    r"<!doctype html|<html|%PDF-|\{\\rtf": "HTML, PDF and RTF are not read. Save it as plain text.",
    "#FORMAT=WebAnno": "WebAnno TSV cannot be read. Export the project as CoNLL 2002.",
    r"T\d+\t\S+ \d+ \d+[\t;]": "these are brat annotations. Name them NAME.ann, beside NAME.txt.",
}


def read_any_text(text: Text, suffix: str, out: Collector) -> None:
    if not text.head.strip() and not any(map(str.strip, text.lines())):
        raise out.error("it is empty")
    readers = {"conll": read_conll, "pubtator": read_pubtator, "xml": read_xml, "text": _read_lines}
    readers |= {"json": read_json_text, "jsonl": read_json_text}
    readers.get(out.options.format or _guess(text.head, suffix, out), read_delimited)(text, out)


def _guess(text: str, suffix: str, out: Collector) -> str:
    sample = text[:_SAMPLE]
    is_named = suffix in (".json", ".jsonl", ".ndjson")
    if looks_like_json(sample) or (is_named and sample.lstrip().startswith(("{", "[", '"', "/"))):
        return "json"
    if suffix == ".xml" or re.match(r"\s*<(?:\?xml|deIdi2b2|MEDDOCAN)", sample):
        return "xml"
    for opening, cause in _UNREADABLE.items():
        if re.match(opening, sample.lstrip(), re.IGNORECASE):
            raise out.error(cause)
    return "pubtator" if looks_like_pubtator(sample) else _guess_columns(text, suffix, out)


def _guess_columns(text: str, suffix: str, out: Collector) -> str:
    sample = text[:_SAMPLE]
    delimiter = out.options.delimiter or guess_delimiter(sample, names.expected(out))
    if delimiter != " " and _has_header(sample, delimiter, suffix, out):
        return "csv"
    if out.options.label_column and _most_lines_have("\t", sample) and "\n\n" not in sample.strip():
        return "tsv"
    is_delimited = delimiter not in " \t" and (
        _has_tag_cells(sample, delimiter) or (suffix == ".csv" and _most_lines_have(delimiter, sample))
    )
    if not is_delimited and looks_like_conll(text, out):
        return "conll"
    tagged = _looks_labelled(sample)
    if suffix in (".csv", ".tsv") or (tagged and _most_lines_have(delimiter, sample)):
        return "csv"
    if suffix in CONLL_SUFFIXES or out.options.tag_column not in (None, names.NO_COLUMN):
        return "conll"
    # Prose from the web has inline tags too, so those get only a notice.
    if (found := markup_in(list(filter(str.strip, lines(sample))))) and "inline XML" not in found:
        raise out.error(f"it {found}. Convert it to CoNLL, or pass --format text.")
    if tagged or suffix in (".json", ".jsonl"):
        raise out.error(
            "it seems to hold labels, but in no layout that can be recognised. "
            "Name its --format, which is `text` if it is unlabelled."
        )
    return "text"


def _has_header(sample: str, delimiter: str, suffix: str, out: Collector) -> bool:
    is_table = suffix in (".csv", ".tsv")
    for number, line in enumerate(islice(filter(str.strip, lines(sample)), 30)):
        row = [cell.strip(' "') for cell in line.split(delimiter)]
        if any(map(is_tag, row)) or is_tag(line.split()[-1]):
            break
        known = len({column_key(cell) for cell in row} & names.expected(out))
        leads = number == 0 and len(row) > 1 and _most_lines_have(delimiter, sample)
        if known > 1 or (known and (is_table or leads)):
            return True
    return False


def _most_lines_have(delimiter: str, sample: str) -> bool:
    filled = list(filter(str.strip, lines(sample)))
    return 2 * sum(delimiter in line for line in filled) > len(filled)


def _has_tag_cells(sample: str, delimiter: str) -> bool:
    filled = list(filter(str.strip, lines(sample)))
    found = sum(any(is_tag(cell.strip(' "')) for cell in line.split(delimiter)[1:]) for line in filled)
    return 2 * found > len(filled)


def _looks_labelled(sample: str) -> bool:
    """Prose has the odd `B-movie` or `O`, but not as many of them as it has lines."""
    count = sum(bool(line.strip()) for line in lines(sample))
    tags, outside = len(_TAG.findall(sample)), len(_OUTSIDE.findall(sample))
    if 3 * max(len(_SPAN.findall(sample)), len(_UPPER_TAG.findall(sample))) >= count > 0:
        return True
    return outside > 1 and tags + outside >= 0.7 * count and 20 * (tags + outside) >= len(sample.split())


def _read_lines(text: Text, out: Collector) -> None:
    out.expect(map(str.strip, text.lines()))
    out.set_format("text")
    out.layout.shape = "text"
    for number, line in enumerate(text.lines(), 1):
        if line := line.strip():
            out.add_text(out.at(number), line)
        elif out.options.doc_wise:
            out.new_document()
