"""How fast a large CoNLL file is read, and how fast each limit refuses, under a 1 GB memory cap.

    python benchmarks/reading.py
    python benchmarks/reading.py growth    # what ten times the input costs, for each shape of input
    python benchmarks/reading.py pools     # a whole run with --limit 2000 on a million texts

Each file is read by a process of its own. Its CPU time includes starting Python. Linux only.
"""

import gzip
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from probemark.data import ReadOptions, load, sample_path
from probemark.data.files.tables import write_table

MIB = 2**20
READ = """
import sys
from probemark.data import load
from probemark.errors import InputError
from probemark.data.files import read_yaml
path = sys.argv[1]
try:
    print(read_yaml(path) if path.endswith("yaml") else f"{len(load(path).sentences):,} sentences")
except InputError as error:
    print(str(error).removeprefix(path).splitlines()[0][:90])
"""


def corpus() -> bytes:
    blocks = sample_path().read_bytes().strip().split(b"\n\n")[1:]
    # Two of the sample's sentences make one of the length usual in news.
    pairs = (blocks[n % len(blocks)] + b"\n" + blocks[n * 7 % len(blocks)] for n in range(100_000))
    return b"\n\n".join(pairs)


def zip_bomb() -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/workbook.xml", bytes(300 * MIB))
    return stream.getvalue()


def sparse_sheet() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "a.xlsx"), ["text"], [[None] * 16_383 + ["x"]] * 700)
        return path.read_bytes()


def parquet_bomb() -> bytes:
    import pyarrow
    from pyarrow import parquet

    column = pyarrow.DictionaryArray.from_arrays([0] * 100_000, ["word " * 200_000])
    parquet.write_table(pyarrow.table({"text": column}), stream := io.BytesIO(), store_schema=False)
    return stream.getvalue()


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
FILES: dict[str, Callable[[], bytes]] = {
    "corpus.conll": corpus,
    "size.conll.gz": lambda: gzip.compress(bytes(64 * MIB), 1) * 64,
    "size.xlsx": zip_bomb,
    "size.spacy": lambda: zlib.compress(b"version" + bytes(300 * MIB), 1),
    "size.parquet": parquet_bomb,
    "texts.txt": lambda: b"Hi there\n" * (249 * MIB // 9),
    "cells.xlsx": sparse_sheet,
    "line.conll.gz": lambda: gzip.compress(b"a " * 32 * MIB, 1) * 3,
    "line.jsonl": lambda: b'{"text": "' + b"ab " * 20 * MIB + b'"}\n',
    "text.txt": lambda: b"ab " * 6 * MIB,
    "text.csv": lambda: b"text,tags\n" + b"ab " * 6 * MIB + b",O\n",
    "text.json": lambda: b'[{"text": "' + b"ab " * 20 * MIB + b'"}]',
    "text.conll": lambda: b"word O\n" * 10 * MIB,
    "nesting.json": lambda: b"[" * MIB,
    "nesting.yaml": lambda: b"[" * MIB,
    "aliases.yaml": ALIASES.encode,
    "size.yaml": lambda: b"- a\n" * 10 * MIB,
}


def one_text(count: int) -> str:
    step = 7  # in UTF-16 units
    spans = [
        {"start": n * step + 3, "end": n * step + 6, "label": "PER", "text": "Zoë"} for n in range(count)
    ]
    return json.dumps({"text": "😀 Zoë " * count, "spans": spans})


GROWING: dict[str, Callable[[int], str]] = {
    "sentences.conll": lambda count: "".join(f"Ann B-PER\nw{n} O\n\n" for n in range(count)),
    "documents.conll": lambda count: "".join(f"# newdoc id = {n}\nAnn B-PER\n\n" for n in range(count)),
    "words.conll": lambda count: "# text = " + "Ann, " * count + "\n" + "Ann B-PER\n, O\n" * count,
    "labels.conll": lambda count: "".join(f"Ann B-L{n}\n\n" for n in range(count)),
    "entities.jsonl": one_text,
    "nested.jsonl": lambda count: json.dumps(
        {"text": "ab " * count, "spans": [[0, 3 * n + 2, "X"] for n in range(count)]}
    ),
    "records.jsonl": lambda count: (one_text(2) + "\n") * count,
    "rows.csv": lambda count: "id, text, spans\n" + '1, Ann left, "[[0, 3, ""PER""]]"\n' * count,
    "entities.pubtator": lambda count: (
        f"1|t|{'Ann ' * count}\n" + "".join(f"1\t{4 * n}\t{4 * n + 3}\tAnn\tPER\n" for n in range(count))
    ),
}


def growth() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, make in GROWING.items():
            seconds = []
            for count in (5_000, 50_000):
                (path := Path(folder, name)).write_text(make(count), encoding="utf-8")
                start = time.process_time()
                load(path, ReadOptions(raw_text=True))
                seconds.append(time.process_time() - start)
            print(
                f"{name:18}{seconds[0]:6.2f} s{seconds[1]:6.2f} s{seconds[1] / seconds[0]:6.1f} times",
                flush=True,
            )


ENGLISH = "Ann said that the parcel would reach her by the end of week"
GERMAN = "Ann sagt, das Paket sei noch nicht angekommen seit Woche"
POOLS: dict[str, Callable[[int], str]] = {
    "english.txt": lambda n: f"{ENGLISH} {n}\n",
    "german.txt": lambda n: f"{GERMAN} {n}\n",
    "english.csv": lambda n: f"{n},{ENGLISH}\n" if n else f"id,text\n0,{ENGLISH}\n",
    "german.jsonl": lambda n: json.dumps({"doc_id": n, "text": GERMAN, "spans": [[0, 3, "PER"]]}) + "\n",
}


def pools() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text("def predict(texts): return [[(0, 3, 'PER')] for _ in texts]")
        for name, line in POOLS.items():
            with Path(folder, name).open("w", encoding="utf-8") as file:
                file.writelines(map(line, range(10**6)))
            command = f"probemark run --model python:model.py:predict --data {name} --limit 2000"
            flags = "--tests uppercase --no-cache --out run"
            measure(name, f"{command} {flags}".split(), folder)


def measure(name: str, command: list[str], folder: str) -> None:
    child = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder, preexec_fn=cap_memory)
    said = child.stdout.read().strip().partition("\n")[0] if child.stdout else ""
    usage = os.wait4(child.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{name:15}{seconds:5.1f} s{usage.ru_maxrss / 1024:6.0f} MiB  {said}", flush=True)


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or FILES:
            path = Path(folder, name)
            # Built in a child, so that the reader does not inherit this process's peak memory.
            if not (builder := os.fork()):
                path.write_bytes(FILES[name]())
                os._exit(0)
            os.waitpid(builder, 0)
            measure(name, [sys.executable, "-c", READ, str(path)], folder)
            path.unlink()


if __name__ == "__main__":
    {"growth": growth, "pools": pools}.get("".join(sys.argv[1:]), main)()
