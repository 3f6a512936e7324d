"""A process that holds a model and answers batches, until its standard input closes."""

import gc
import os
import pickle
import sys
from contextlib import suppress
from typing import BinaryIO

from probemark.engine import calls
from probemark.errors import InputError, ProbemarkError


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    def reply(outcome: object) -> None:
        pickle.dump(outcome, replies)
        replies.flush()

    (packed,) = pickle.load(requests)
    try:
        try:
            model = pickle.loads(packed)
        except Exception as error:
            raise InputError(f"The model cannot be sent to a worker: {calls.describe(error)}") from error
        calls.load(model, alone=True)
        gc.freeze()
        reply(None)
        while True:
            texts, repeats = pickle.load(requests)
            reply(calls.attempt(model, texts, repeats, None))
    except ProbemarkError as error:
        reply(calls.portable(error))


def main() -> None:
    # Loading makes many objects and next to no garbage.
    gc.set_threshold(100_000, 20, 100)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the model reads or prints must not touch the pipes, and a child of its own must not hold them open.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, replies.fileno()))
    with suppress(EOFError, BrokenPipeError), replies:
        serve(requests, replies)


if __name__ == "__main__":
    main()
