"""Runs a probemark command with a clock inside it: `inside.py RESULT ARGUMENTS...`.

The clock starts after probemark's modules are imported and stops while the model loads.
"""

import contextlib
import importlib
import json
import pkgutil
import sys
import time
from pathlib import Path

import probemark
from probemark.cli.main import main
from probemark.engine import Engine, calls

_NOT_IMPORTED = ("models.", "engine.dask_runner", "testing", "__main__")
loading, texts = [], []
load, attempt = calls.load, calls.attempt


def timed_load(model):
    started = time.perf_counter()
    load(model)
    loading.append(time.perf_counter() - started)


def watched_attempt(model, batch, *rest):
    texts.extend(batch)
    return attempt(model, batch, *rest)


for module in pkgutil.walk_packages(probemark.__path__, "probemark."):
    if not module.name.removeprefix("probemark.").startswith(_NOT_IMPORTED):
        importlib.import_module(module.name)
calls.load, calls.attempt = timed_load, watched_attempt
# Loading in the background could not be told from the work beside it.
Engine.warm_up = lambda self: None
result = Path(sys.argv.pop(1))
started = time.perf_counter()
with contextlib.suppress(SystemExit):
    main()
seconds = time.perf_counter() - started - sum(loading)
result.write_text(json.dumps({"seconds": seconds, "texts": texts, "torch": "torch" in sys.modules}))
