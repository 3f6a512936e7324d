"""A sample's round trip through a real Label Studio server on loopback, with gold standing in for people.

    python -m benchmarks.labelling_tool LABEL_STUDIO_COMMAND DATA_FOLDER

Label Studio needs an environment of its own. Its telemetry and version check are switched off.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import probemark
from benchmarks.labelling import CORPORA
from probemark import data

MODEL, SIZE, FINISHED = "spacy:en_core_web_sm", 300, 200
QUIET = {"COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}


@contextmanager
def server(command, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex(20)
    flags = f"start --no-browser --internal-host 127.0.0.1 --port {port} --enable-legacy-api-token"
    user = f"--username user@example.com --password {token} --user-token {token}"
    environment = os.environ | QUIET | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder), "PYTHONPATH": ""}
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [command, *f"{flags} {user}".split()], env=environment, stdout=log, stderr=log
        )
    headers = {"Authorization": f"Token {token}"}
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False
        ) as client:
            while process.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/health")
                    break
                time.sleep(2)
            yield client
    finally:
        process.terminate()
        process.wait()


def label(client, tasks, gold):
    project = client.post("/api/projects", json={"label_config": tasks.with_suffix(".xml").read_text()})
    address = f"/api/projects/{project.raise_for_status().json()['id']}"
    client.post(f"{address}/import", files={"file": (tasks.name, tasks.read_bytes())}).raise_for_status()
    listed = client.get(
        f"{address}/export", params={"exportType": "JSON", "download_all_tasks": "true"}
    ).json()
    for task in sorted(listed, key=lambda task: task["id"])[:FINISHED]:
        text = task["data"]["text"]
        values = [{"start": a, "end": b, "text": text[a:b], "labels": [own]} for a, b, own in gold[text]]
        result = [{"from_name": "label", "to_name": "text", "type": "labels", "value": x} for x in values]
        client.post(f"/api/tasks/{task['id']}/annotations", json={"result": result}).raise_for_status()
    return address


def score(name, source):
    row = probemark.evaluate(MODEL, source, ["min_micro_f1_score"], notify=print)["min_micro_f1_score"]
    print(f"{name}: F1 {row.value:.3f} ({row.interval[0]:.3f} to {row.interval[1]:.3f}) on {row.n:,}")


def main(command, corpus, folder):
    sentences = data.load(corpus).sentences
    pool, tasks = folder / "pool.jsonl", folder / "tasks.json"
    pool.write_text("".join(json.dumps({"text": each.text}) + "\n" for each in sentences))
    flags = f"--model {MODEL} --n {SIZE} --labels PER,ORG,LOC --to label-studio --pre-annotate"
    subprocess.run(["probemark", "sample", *flags.split(), "--data", pool, "--out", tasks], check=True)
    with server(command, folder) as client:
        address = label(client, tasks, {each.text: each.entities for each in sentences})
        for kind, name in {"JSON": "all.json", "JSON_MIN": "min.json", "CSV": "all.csv"}.items():
            export = client.get(
                f"{address}/export", params={"exportType": kind, "download_all_tasks": "true"}
            )
            (folder / name).write_bytes(export.raise_for_status().content)
    for name in ("all.json", "min.json", "all.csv"):
        score(name, str(folder / name))
    score("The whole pool", [{"text": each.text, "label": each.entities} for each in sentences])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2]) / CORPORA["EWT"], Path(scratch))
