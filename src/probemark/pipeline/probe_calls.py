"""Send a probe's attempts through the engine."""

from collections.abc import Sequence

from probemark.engine import Engine
from probemark.llm.items import Attempt
from probemark.llm.reply import Reply
from probemark.models import Failure


def ask(engine: Engine[Reply], attempts: Sequence[Attempt]) -> None:
    texts = [attempt.prompt.text for attempt in attempts]
    replies = engine.ask(texts, [attempt.repetition_id for attempt in attempts])
    for attempt, reply in zip(attempts, replies, strict=True):
        if isinstance(reply, Failure):
            attempt.error = reply.message
        else:
            attempt.record(reply)
