"""A task: a kind of model, with its tests. Each is a folder under tasks/, named in `TASKS`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from probemark.core.result import Result
from probemark.core.stopping import Look, close_looks
from probemark.core.test import Entry, Test
from probemark.data import Dataset, Sentence
from probemark.engine import Engine
from probemark.models import Failure, Model
from probemark.store.schema import RunSummary
from probemark.store.writing import RunWriter
from probemark.text.wording import Notify

if TYPE_CHECKING:
    from probemark.core.config import Config
    from probemark.core.plan import Plan

# Each task's class, in its `task` module.
TASKS = {
    "ner": "NerTask",
    "redaction": "RedactionTask",
    "classification": "ClassificationTask",
    "probes": "ProbeTask",
}


class Question(NamedTuple):
    """One input to the model. `repeat` numbers the samples of a text, and `test` says who needs it."""

    text: str
    repeat: int
    test: str


class Unit(NamedTuple):
    """A sentence at its place in the data. One that is not `scored` is there only for its stored cases."""

    position: int
    sentence: Sentence
    scored: bool = True


class Cluster(Protocol):
    """What is sampled as one: a sentence with its variants, or a probe's item with its prompts."""

    @property
    def position(self) -> int: ...


class Cases(Protocol):
    """One cluster's cases."""

    @property
    def questions(self) -> Sequence[Question]: ...


C = TypeVar("C", bound=Cluster)
K = TypeVar("K", bound=Cases)
T = TypeVar("T", bound=Test)
A = TypeVar("A")


class Study(ABC, Generic[C, K, T, A]):
    """Tests that share their clusters. All NER tests make one study, and each probe makes its own."""

    # For the progress bar: about how many questions the task's later studies hold.
    questions_after = 0

    @abstractmethod
    def shuffled(self) -> Sequence[C]:
        """Every cluster, in a seeded order of which each beginning is a fair sample."""

    def looks(self, total: int) -> list[Look]:
        """When to look whether a test may stop, among this many clusters."""
        return close_looks(total)

    @abstractmethod
    def start(self, sample: Sequence[C]) -> Sequence[T]: ...

    @abstractmethod
    def cases(self, cluster: C, tests: Sequence[T], /) -> K: ...

    @abstractmethod
    def count(self, answered: Sequence[tuple[K, Sequence[A | Failure]]], engine: Engine[A]) -> None:
        """Turn a chunk of clusters into rows of counts. The engine takes any further questions."""

    def further(self, engine: Engine[A] | None) -> Iterable[tuple[T, Sequence[Any]]]:
        """Tests that go on after the sample, each with clusters of its own. They stop once settled."""
        return ()

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        """Record what remains, and give the results in the order in which they are shown."""
        return [row for rows in results.values() for row in rows]


@dataclass(frozen=True)
class Record:
    """Where a study puts what it finds. A run that is not saved has no writer."""

    run: RunSummary
    writer: RunWriter | None
    notify: Notify


class Task(ABC):
    """Building one checks all that can be checked without loading the model."""

    # Options that the task sets, unless the user did.
    implies: ClassVar[Mapping[str, Any]] = {}
    reads_data: ClassVar[bool] = True

    def __init__(self, plan: "Plan", open_engine: Callable[..., Engine[Any]]) -> None:
        """`plan.tests` are this task's alone."""
        self.plan, self.open_engine = plan, open_engine

    @classmethod
    @abstractmethod
    def catalogue(cls, config: "Config") -> dict[str, Entry]:
        """Its tests by name, in the order of their categories."""

    @classmethod
    @abstractmethod
    def default_suite(cls, config: "Config", data: Dataset | None) -> list[str]: ...

    @classmethod  # noqa: B027
    def register(cls, namespace: Mapping[str, Any]) -> None:
        """Take up the tests that a plugin defines without registering them."""

    @property
    @abstractmethod
    def model(self) -> Model[Any] | None: ...

    @abstractmethod
    def studies(self, record: Record) -> Iterator[Study[Any, Any, Any, Any]]:
        """One at a time, since each may take much memory."""

    def plain(self, answer: Any) -> Any:
        """An answer as a user's own test gets it."""
        return answer


def task_class(name: str) -> type[Task]:
    kind: type[Task] = getattr(import_module(f"probemark.tasks.{name}.task"), TASKS[name])
    return kind
