"""Refuse a run whose lines are JSON, but not what a run writes."""

from collections.abc import Iterator
from contextlib import contextmanager

from probemark.errors import InputError
from probemark.store.reading import SavedRun


@contextmanager
def damaged_lines_refused(saved: SavedRun) -> Iterator[None]:
    """Checking a million lines field by field would cost more than the reader's own work."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong form"
        raise InputError(f"{saved.folder}: a saved case or sentence is damaged: {cause}") from error
