"""Models whose calls can be counted and whose faults can be chosen."""

from probemark.engine import Engine, EngineOptions
from probemark.models import Model


class Echo(Model):
    """Answers with the text in capitals and the repeat number. `before` sees each batch first."""

    name = "echo"

    def __init__(self, before=None, *, version="1", seen=None, settings=None, **attributes):
        self.before, self.version, self.seen, self.settings = before, version, seen, settings or {}
        self.calls, self.answered, self.loads = [], [], 0
        self.batch_size = 10
        vars(self).update(attributes)

    def identity(self):
        return self.version

    def fingerprint(self):
        return self.seen

    def load(self):
        self.loads += 1

    def predict(self, texts, repeats):
        self.calls.append(list(texts))
        if self.before:
            self.before(texts)
        self.answered += texts
        return [f"{text.upper()}/{repeat}" for text, repeat in zip(texts, repeats, strict=True)]

    def encode(self, answer):
        return answer

    def decode(self, stored):
        return stored


TEXTS = [f"text {number:03}" for number in range(100)]


def right(texts):
    return [f"{text.upper()}/0" for text in texts]


def run(model, texts=TEXTS, repeats=None, **options):
    with Engine(model, EngineOptions(**options)) as engine:
        return engine.ask(texts, repeats), engine


def raise_on(text, error):
    def before(texts):
        if text in texts:
            raise error

    return before
