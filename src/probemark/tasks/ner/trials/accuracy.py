from probemark.tasks.ner import scores
from probemark.tasks.ner.scores import for_labels as for_labels
from probemark.tasks.ner.suite import Suite

Suite.obstacle = Suite.unsupported  # type: ignore[attr-defined]


class Scored(scores.Scored):
    book = property(lambda self: self.scores)
    books = property(lambda self: self.collectors, lambda self, value: setattr(self, "collectors", value))
