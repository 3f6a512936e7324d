"""What the commands say on standard error, and the exit status of an error."""

import sys
import threading
import traceback

from probemark.errors import ProbemarkError

_INCOMPLETE, _INTERRUPTED = 3, 130
# Set when threads that a hung model started may keep the process from ending.
abandon_threads = threading.Event()


def say(message: str) -> None:
    """Write to standard error. Users' text inside the message cannot steer the terminal."""
    from probemark.report.wording import visible
    from probemark.secrets import scrub

    print(visible(scrub(message)), file=sys.stderr, flush=True)


def status_of(error: BaseException) -> int:
    """Report what stopped a command. Status 1 is never used, since it means that a test failed."""
    if isinstance(error, ProbemarkError):
        say(f"error: {error}")
        return error.exit_status
    if isinstance(error, KeyboardInterrupt):
        say("Interrupted. Run the same command again to continue from the answers in the cache.")
        return _INTERRUPTED
    if isinstance(error, OSError) and error.strerror:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error.strerror}")
    elif isinstance(error, MemoryError):
        say("error: out of memory. --limit tests a sample of the data.")
    else:
        say("".join(traceback.format_exception(error)))
    return _INCOMPLETE
