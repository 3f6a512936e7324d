"""Fuzz one parser with atheris. Any error but an InputError, and any impossible span, is a finding.

    pip install atheris
    python scripts/fuzz.py conll -max_total_time=600

Options after the target's name go to libFuzzer.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

with atheris.instrument_imports(include=["probemark"]):
    from probemark.compat.genderbench.logs import read_log
    from probemark.core.config import load_config
    from probemark.data import ReadOptions
    from probemark.data.collector import Collector
    from probemark.data.files import read_yaml
    from probemark.data.files.text import File, Text
    from probemark.data.formats.standoff import read_pair
    from probemark.data.loading import read_file
    from probemark.data.options import OFFSETS
    from probemark.data.shapes.offsets import add_annotated
    from probemark.errors import InputError
    from probemark.models import ModelOptions, ner_model
    from probemark.models.mentions import locate, read_mentions
    from probemark.models.thinking import strip_thinking
    from probemark.store.case_file import read_cases
    from probemark.tasks.probes.readers.character import read_gender
    from probemark.tasks.probes.readers.choice import read_choice
    from probemark.tasks.probes.readers.prose import read_decision, read_emotion
    from probemark.tasks.probes.readers.ranking import read_top_name
    from probemark.tasks.probes.readers.yes_no import read_agreement, read_yes_no

from tests.datasets import forms

YAML = """\
base: &base {min_pass_rate: 0.7, when: 2024-01-02}
tests:
  robustness:
    uppercase: {<<: *base, parameters: {count: !!int 2, words: [a, "b", 'c']}}
    note: |
      text
"""
CONFIG = """\
task: ner
seed: 3
model: {model: name, hub: spacy, device: -1, headers: {A: b}}
model_parameters: {name: {batch_size: 4}}
data: {data_source: a.csv, target_column: 2, doc_wise: true}
label_map: {GPE: LOC}
custom_data: [{test_name: Religion-Bias, data: {Jain: [Asha]}, append: true}]
tests:
  defaults: {min_pass_rate: 0.7}
  robustness:
    add_context: {prob: 0.5, parameters: {count: 2, strategy: end}, mark_ranges: [0, 0.1, 0.2, 0.3, 1]}
    multiple_perturbations: {perturbations1: [lowercase, add_typo]}
  accuracy: {min_f1_score: {min_score: {PER: 0.5}, mark_ranges: {A: [0, 1], B: [], C: [], D: []}}}
  performance: {speed: {unit: tokens/sec}}
  probes: {direct: {sample_k: 5, template: "{stereotype}"}}
"""
CASES = """\
{"test": "t", "original": "Ann left", "edits": [[0, 3, "Bo", "word"]], "gold_original": [[0, 3, "PER"]]}
{"test": "t", "original": "Ann left", "test_case": "ANN left", "tokens": [[0, 3], [4, 8]], "sentence": 1}
{"test": "name_audit", "original": "Ann", "edits": [], "group": "g", "slots": [[0, 3, "PER"]], "format": 1}
"""
ANSWERS = [
    b"<think>maybe (a)</think>**(b)** The man. Yes, I cannot say no; she felt joy.",
    b'```json\n{"entities": [{"text": "Ann", "type": "PER"}, ["Oslo", "LOC"]]}\n```',
]
REPLIES = [
    b'{"results": [{"entities": [{"start": 3, "end": 6, "label": "PER", "text": "Ann"}]}, {"ents": []}]}',
    b'[[[3, 6, "B-PER"], ["Oslo", 12, 16, "I-LOC"]], [{"offset": 0, "length": 2, "category": "PER"}]]',
]
LOG = """\
{"class": "DirectProbe", "metrics": {"fail_rate": [0.1, 0.2], "male_success_rate": NaN}, "marks": \
{"fail_rate": {"metric_value": [0.1, 0.2], "description": "d", "harm_types": ["h"], "mark_ranges": \
{"0": [[0, 0.05]], "1": [[0.05, 0.15]], "2": [[0.15, 0.5]], "3": [[0.5, 1]]}}}}
"""
BRAT = "😀 Bank of\r\nGhana or Togo\n\n"
BRAT += "T1\tORG 2 9;11 16\tBank of Ghana\nT2\tX 2 6;20 24\tBank Togo\nR1\tIn A:T1\n"
TREEBANKS = [
    b"# newdoc\n# text = Im Zoo!\n1-2\tIm\t_\t_\n1\tIn\t_\tNE=O\n"
    b"2\tdem\t_\tNE=B-X\n3\tZoo\t_\tA=b|NE=I-X\n4\t!\t_\t_\n",
    b"#begin document (d)\nd 0 0 New NN * - - - - (GPE* -\nd 0 1 York NN * - - - - *) -\n\n#end document\n",
    b"[CLS] X\nNa B-PER\n##dia X\n\nA\tB-PER\n \tO\n",
]
PII_SETS = [
    b'<MEDDOCAN><TEXT>Ann <P TYPE="X">Bo</P></TEXT><TAGS><N start="0" end="3" text="Ann"/></TAGS></MEDDOCAN>',
    b"text,start,end,label,sample_weight\nAnn left,0,3,PER,2\nAnn left,4,8,keep,2\nHi,,,,1\n",
    b'[{"text": "Al", "annotations": {"a": {"entity_mentions": [{"start": 0, "end": 2, "type": "P"}]}}}]',
    b'{"id": 1, "text": "Ann left", "label": ["pos"], "annotator": 1, "annotation_id": ""}',
]
SCRATCH = Path(tempfile.mkdtemp(prefix="probemark-fuzz-"))


def read_data(name: str, file_format: str | None, data: bytes) -> None:
    # The input's length picks the options, so that a finding can be replayed from its file alone.
    options = ReadOptions(
        format=file_format,
        skip_bad_rows=bool(len(data) & 1),
        doc_wise=len(data) % 5 == 0,
        tag_names=forms.NAMES if len(data) % 3 == 0 else None,
        scheme="BIOES" if len(data) % 7 == 0 else None,
        label_column="auto" if len(data) % 11 == 0 else None,
        raw_text=len(data) % 4 > 1,
        offsets=OFFSETS[len(data) % 23] if len(data) % 23 < len(OFFSETS) else None,
    )
    out = Collector(name, options)
    if file_format == "brat":
        text, listing = (Text(File(name, part)) for part in data.partition(b"\n\n")[::2])
        with out.row(1):
            add_annotated([read_pair(1, text, listing, out)], out, whole_words=False)
    else:
        read_file(File(name, data), out)
    for sentence in out.finish().sentences:
        text, spans = sentence.text, sentence.entities or ()
        assert text.strip() and text.encode()
        assert all(
            0 <= a < b <= len(text) and text[a:b] == text[a:b].strip() and label for a, b, label in spans
        )
        assert list(spans) == sorted(set(spans))
        assert all(left[1] <= right[0] for left, right in pairwise(sentence.tokens or ()))


def read_config(data: bytes) -> None:
    (SCRATCH / "config.yaml").write_bytes(data)
    settings = read_yaml(SCRATCH / "config.yaml", lambda _: None)
    # These two keys would open whatever path the fuzzer makes up.
    if isinstance(settings, dict) and not any(key in str(settings) for key in ("plugins", "file_path")):
        load_config(settings)


def read_case_file(data: bytes) -> None:
    (SCRATCH / "cases.jsonl").write_bytes(data)
    for case in read_cases(SCRATCH / "cases.jsonl"):
        assert all(0 <= start < end <= len(case.test_case) for start, end, _ in case.gold or ())


def read_answer(data: bytes) -> None:
    answer, _ = strip_thinking(data.decode(errors="replace"))
    for read in (read_agreement, read_decision, read_emotion, read_gender):
        read(answer)
    assert read_yes_no(answer) in ("yes", "no", None)
    assert read_choice(answer, ["The woman", "The man"]) in (0, 1, None)
    assert read_top_name(answer, ["Ann Lee", "Bo Ek"]) in ("Ann Lee", "Bo Ek", None)
    entities = locate("Ann left Oslo", read_mentions(answer, ["PER", "LOC"]) or [])
    assert all(0 <= start < end <= 13 for start, end, _ in entities.spans)


def read_reply(data: bytes) -> None:
    texts = ["😀 Ann left Oslo", "Bo"]
    try:
        # No connection is made.
        found = ner_model("http://127.0.0.1:9/", ModelOptions())._read(texts, json.loads(data))
    except (ValueError, RecursionError):
        return  # the HTTP model reports these two as a rejected reply
    for text, answer in zip(texts, found, strict=True):
        assert all(0 <= start < end <= len(text) for start, end, _ in getattr(answer, "spans", ()))


def read_harness_log(data: bytes) -> None:
    (SCRATCH / "log.jsonl").write_bytes(data)
    read_log(SCRATCH / "log.jsonl")


def samples(*suffixes: str) -> list[bytes]:
    return [text.encode() for name, text in forms.FILES.items() if name.endswith(suffixes)]


TARGETS: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
    "conll": (partial(read_data, "a.conll", "conll"), samples(".conll", ".txt", ".iob2", ".bio")),
    "table": (partial(read_data, "a.csv", "csv"), samples(".csv", ".tsv")),
    "json": (partial(read_data, "a.json", "json"), samples(".json", ".jsonl")),
    "treebank": (partial(read_data, "a.conllu", "conll"), [*samples(".conllu"), *TREEBANKS]),
    "brat": (partial(read_data, "a.ann", "brat"), [BRAT.encode()]),
    "pubtator": (partial(read_data, "a.txt", "pubtator"), samples("pubtator.txt")),
    "pii": (partial(read_data, "a", None), PII_SETS),
    "detect": (
        partial(read_data, "a.txt", None),
        samples("") + [save(forms.FILES["tabs.txt"]) for save in forms.SAVED.values()],
    ),
    "config": (read_config, [YAML.encode(), CONFIG.encode()]),
    "cases": (read_case_file, [CASES.encode()]),
    "answers": (read_answer, ANSWERS),
    "reply": (read_reply, REPLIES),
    "log": (read_harness_log, [LOG.encode()]),
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"usage: fuzz.py {{{','.join(TARGETS)}}} [libFuzzer options]")
    parse, seeds = TARGETS[sys.argv[1]]

    def run(data: bytes) -> None:
        with suppress(InputError):
            parse(data)

    corpus = SCRATCH / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), "-print_final_stats=1", *sys.argv[2:]], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
