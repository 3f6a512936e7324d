"""Fuzz one parser with atheris. Any error but an InputError, and any impossible span, is a finding.

    pip install atheris
    python scripts/fuzz.py conll -max_total_time=600

Options after the target's name go to libFuzzer.
"""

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
    from probemark.datasets import ReadOptions
    from probemark.datasets.collector import Collector
    from probemark.datasets.loading import read_content
    from probemark.errors import InputError
    from probemark.files.text import decode, unix_newlines
    from probemark.files.yaml_loader import parse_yaml

from tests.datasets import forms

YAML = """\
base: &base {min_pass_rate: 0.7, when: 2024-01-02}
tests:
  robustness:
    uppercase: {<<: *base, parameters: {count: !!int 2, words: [a, "b", 'c']}}
    note: |
      text
"""


def read_data(name: str, file_format: str | None, data: bytes) -> None:
    # The input's length picks the options, so that a finding can be replayed from its file alone.
    options = ReadOptions(
        format=file_format,
        skip_bad_rows=bool(len(data) & 1),
        doc_wise=len(data) % 5 == 0,
        tag_names=forms.NAMES if len(data) % 3 == 0 else None,
        scheme="BIOES" if len(data) % 7 == 0 else None,
    )
    out = Collector(name, options)
    read_content(data, out)
    for sentence in out.finish().sentences:
        text, spans = sentence.text, sentence.entities or ()
        assert text.strip() and text.encode()
        assert all(
            0 <= a < b <= len(text) and text[a:b] == text[a:b].strip() and label for a, b, label in spans
        )
        assert all(left.end <= right.start for left, right in pairwise(spans))


def read_config(data: bytes) -> None:
    parse_yaml(unix_newlines(decode(data, "config.yaml")[0]), "config.yaml")


def samples(*suffixes: str) -> list[bytes]:
    return [text.encode() for name, text in forms.FILES.items() if name.endswith(suffixes)]


TARGETS: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
    "conll": (partial(read_data, "a.conll", "conll"), samples(".conll", ".txt", ".iob2", ".bio")),
    "table": (partial(read_data, "a.csv", "csv"), samples(".csv", ".tsv")),
    "json": (partial(read_data, "a.json", "json"), samples(".json", ".jsonl")),
    "detect": (
        partial(read_data, "a.txt", None),
        samples("") + [save(forms.FILES["tabs.txt"]) for save in forms.SAVED.values()],
    ),
    "yaml": (read_config, [YAML.encode()]),
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"usage: fuzz.py {{{','.join(TARGETS)}}} [libFuzzer options]")
    parse, seeds = TARGETS[sys.argv[1]]

    def run(data: bytes) -> None:
        with suppress(InputError):
            parse(data)

    corpus = Path(tempfile.mkdtemp(prefix="probemark-fuzz-"))
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), "-print_final_stats=1", *sys.argv[2:]], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
