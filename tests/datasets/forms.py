"""Three sentences in every layout that is read, and the ways in which people save them."""

import csv
import gzip
import io
import json

TOKENS = [
    ["Zoë", "Müller", "left", "New", "York", "."],
    ["NA", "null", "007", ",", '"', "#", "None", ";"],
    ["#win", "for", "Acme", "and", "O'Neil"],
]
TAGS = [
    ["B-PER", "I-PER", "O", "B-LOC", "I-LOC", "O"],
    ["B-ORG", "O", "B-PER", "O", "O", "O", "O", "O"],
    ["O", "O", "B-ORG", "O", "B-PER"],
]
TEXTS = [" ".join(tokens) for tokens in TOKENS]
SPANS = [
    [[0, 10, "PER"], [16, 24, "LOC"]],
    [[0, 2, "ORG"], [8, 11, "PER"]],
    [[9, 13, "ORG"], [18, 24, "PER"]],
]
CLEAN = list(zip(TEXTS, SPANS, strict=True))
PAIRS = list(zip(TOKENS, TAGS, strict=True))
NAMES = ["O", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC"]


def content(dataset):
    return [
        (s.text, None if s.entities is None else [list(e) for e in s.entities]) for s in dataset.sentences
    ]


def entities(dataset):
    return [(s.text[start:end], label) for s in dataset.sentences for start, end, label in s.entities or ()]


def conll(template, before=""):
    blocks = [
        before
        + "".join(
            template.format(i=i, w=w, t=t) + "\n" for i, (w, t) in enumerate(zip(*pair, strict=True), 1)
        )
        for pair in PAIRS
    ]
    return "\n".join(blocks)


def delimited(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def keyed(spans, keys=("start", "end", "label")):
    return [dict(zip(keys, span, strict=True)) for span in spans]


def token_rows(name):
    return [
        [name(number, position), word, tag]
        for number, pair in enumerate(PAIRS, 1)
        for position, (word, tag) in enumerate(zip(*pair, strict=True))
    ]


def label_studio(text, spans):
    values = [{"start": a, "end": b, "text": text[a:b], "labels": [label]} for a, b, label in spans]
    return {"id": 1, "data": {"text": text}, "annotations": [{"result": [{"value": v} for v in values]}]}


TABLES = {
    "python-lists": [["tokens", "labels"], *([repr(w), repr(t)] for w, t in PAIRS)],
    "json-lists": [["id", "tokens", "ner_tags"], *([7, json.dumps(w), json.dumps(t)] for w, t in PAIRS)],
    "numpy-lists": [["tokens", "tags"], *([f"[{' '.join(map(repr, part))}]" for part in p] for p in PAIRS)],
    "spaced": [["text", "ner"], *([" ".join(w), " ".join(t)] for w, t in PAIRS)],
    "comma-tags": [["sentence", "word_labels"], *([" ".join(w), ",".join(t)] for w, t in PAIRS)],
    "other-names": [["Satz", "Marken"], *([" ".join(w), " ".join(t)] for w, t in PAIRS)],
    "spans": [["text", "entities"], *([text, json.dumps(spans)] for text, spans in CLEAN)],
    "first-row-only": [
        ["Sentence #", "Word", "Tag"],
        *token_rows(lambda n, i: "" if i else f"Sentence: {n}"),
    ],
    "numbered": [["sentence_id", "words", "labels"], *token_rows(lambda n, i: n)],
    "token-index": [["position", "token", "tag"], *token_rows(lambda n, i: i)],
}
RECORDS = [{"tokens": w, "ner_tags": t} for w, t in PAIRS]
FILES = {
    "spaces.conll": conll("{w} {t}"),
    "tabs.txt": conll("{w}\t{t}"),
    "aligned.conll": conll("{w:12}{t}"),
    "tag-first.bio": conll("{t}\t{w}"),
    "2003.txt": "-DOCSTART- -X- -X- O\n\n" + conll("{w} NNP B-NP {t}"),
    "chunk-last.conll": conll("{w} {t} NNP B-NP"),
    "indexed.iob2": conll("{i}\t{w}\t{t}\t-\t-", before="# sent_id = 1\n# text = not O\n"),
    "comments.conll": conll("{w} {t}", before="# id = 4\n"),
    "header.tsv": "word\ttag\n" + conll("{w}\t{t}"),
    "unquoted.tsv": "".join("\t".join(map(str, row)) + "\n" for row in TABLES["numbered"]),
    "no-header.tsv": delimited(TABLES["spaced"][1:], "\t"),
    "no-header.csv": delimited(TABLES["python-lists"][1:]),
    "no-header-rows.csv": delimited(TABLES["numbered"][1:]),
    "misnamed.txt": delimited(TABLES["python-lists"]),
    "conll-misnamed.csv": conll("{w} {t}"),
    "misc.conllu": conll(
        "{i}\t{w}\t_\tNOUN\t_\t_\t0\tdep\t_\tSpaceAfter=No|NE={t}", before="# sent_id = 1\n"
    ),
    "pubtator.txt": "\n".join(
        f"{n}|t|{text}\n{n}|a|\n"
        + "".join(f"{n}\t{a}\t{b}\t{text[a:b]}\t{label}\t-\n" for a, b, label in spans)
        for n, (text, spans) in enumerate(CLEAN, 1)
    ),
    "tags.jsonl": jsonl(RECORDS),
    "lines-misnamed.json": jsonl(RECORDS),
    "tags.json": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "splits.json": json.dumps({"train": RECORDS[:1], "test": RECORDS}),
    "columns.json": json.dumps({"tokens": TOKENS, "tags": TAGS}),
    "pairs.json": json.dumps([list(zip(w, t, strict=True)) for w, t in PAIRS]),
    "doccano.jsonl": jsonl({"id": 1, "text": text, "label": spans} for text, spans in CLEAN),
    "doccano-relations.jsonl": jsonl(
        {"text": text, "entities": keyed(spans, ("start_offset", "end_offset", "label")), "relations": []}
        for text, spans in CLEAN
    ),
    "prodigy.jsonl": jsonl(
        {"text": text, "tokens": [{"text": "x", "id": 0}], "spans": keyed(spans), "answer": "accept"}
        for text, spans in CLEAN
    ),
    "label-studio.json": json.dumps([label_studio(*pair) for pair in CLEAN], indent=1),
    "spacy.json": json.dumps([[text, {"entities": spans}] for text, spans in CLEAN]),
    "spacy-doc.jsonl": jsonl({"text": text, "ents": keyed(spans)} for text, spans in CLEAN),
    **{f"{name}.csv": delimited(rows) for name, rows in TABLES.items()},
    **{f"{name}.tsv": delimited(rows, "\t") for name, rows in TABLES.items()},
}
SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-no-bom": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-newline": lambda text: text.rstrip("\n").encode(),
    "blank-lines-around": lambda text: f"\n\n{text}\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}
EDITED = {
    "as-is": lambda rows: rows,
    "title-rows": lambda rows: [["Export of 3 May"], ["Checked, twice", ""], [], *rows],
    "blank-rows": lambda rows: [rows[0], [], *rows[1:3], [""] * len(rows[0]), *rows[3:], []],
    "empty-columns": lambda rows: [[*row, "", ""] for row in rows],
    "empty-first-column": lambda rows: [["", *row] for row in rows],
    "padded-header": lambda rows: [[f" {name} " for name in rows[0]], *rows[1:]],
    "upper-case-header": lambda rows: [[name.upper() for name in rows[0]], *rows[1:]],
    "reversed-columns": lambda rows: [row[::-1] for row in rows],
}
