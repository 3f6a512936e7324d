"""What a task, NER or probes, gives the loop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from probemark.core.result import Result
from probemark.core.stopping import Look, Rule
from probemark.engine import Engine
from probemark.models import Failure, Model
from probemark.store.schema import Run
from probemark.store.writing import RunWriter

Notify = Callable[[str], None]


class Question(NamedTuple):
    """One input to the model. `repeat` numbers the samples of a text, and `test` says who needs it."""

    text: str
    repeat: int
    test: str


class Cluster(Protocol):
    """What is sampled as one: a sentence with its variants, or a probe's item with its prompts."""

    @property
    def position(self) -> int: ...


class Cases(Protocol):
    """One cluster's cases."""

    @property
    def questions(self) -> Sequence[Question]: ...


class Trial(Protocol):
    """One test in progress."""

    @property
    def name(self) -> str: ...

    @property
    def asks(self) -> bool:
        """Whether it needs the model's answers on the clusters."""

    def results(self, level: float) -> list[Result]:
        """From the clusters counted so far."""

    def is_settled(self, level: float, settled: Rule) -> bool:
        """Whether it may stop. `settled` is the run's rule for a test's results."""


C = TypeVar("C", bound=Cluster)
K = TypeVar("K", bound=Cases)
T = TypeVar("T", bound=Trial)
A = TypeVar("A")


class Study(Protocol[C, K, T, A]):
    """Tests that share their clusters. All NER tests make one study, and each probe makes its own."""

    # For the progress bar: about how many questions the task's later studies hold.
    questions_after: int

    def shuffled(self) -> Sequence[C]:
        """Every cluster, in a seeded order of which each beginning is a fair sample."""

    def looks(self, total: int) -> list[Look]:
        """When to look whether a test may stop, among this many clusters."""

    def start(self, sample: Sequence[C]) -> Sequence[T]: ...

    def cases(self, cluster: C, trials: Sequence[T]) -> K: ...

    def count(self, answered: Sequence[tuple[K, Sequence[A | Failure]]], engine: Engine[A]) -> None:
        """Turn a chunk of clusters into rows of counts. The engine takes any further questions."""

    def further(self, engine: Engine[A] | None) -> Iterable[tuple[T, Sequence[Any]]]:
        """Tests that go on after the sample, each with clusters of its own. They stop once settled."""

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        """Record what remains, and give the results in the order in which they are shown."""


@dataclass(frozen=True)
class Record:
    """Where a study puts what it finds. A run that is not saved has no writer."""

    run: Run
    writer: RunWriter | None
    notify: Notify


class Task(Protocol):
    """Building one checks all that can be checked without loading the model."""

    @property
    def model(self) -> Model[Any] | None: ...

    def studies(self, record: Record) -> Iterator[Study[Any, Any, Any, Any]]:
        """One at a time, since each may take much memory."""
