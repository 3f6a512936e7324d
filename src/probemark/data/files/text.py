"""From a file's bytes to its text."""

import codecs
import difflib
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.errors import InputError

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_ADVICE = "Save the file as UTF-8, or name a data file's encoding with --encoding."

Notify = Callable[[str], None]


def read_text(path: StrPath, encoding: str | None = None, notify: Notify = warnings.warn) -> str:
    """A file's text, uncompressed, with no byte-order mark and with \\n for every line ending."""
    return unix_newlines(decode(read_bytes(path), path, encoding, notify)[0])


def read_bytes(path: StrPath) -> bytes:
    """A file's content, uncompressed if it is gzip."""
    try:
        with Path(path).expanduser().open("rb") as stream:
            data = _within_limit(stream, path)
    except FileNotFoundError:
        raise missing_file(path) from None
    except IsADirectoryError:
        raise InputError.at(path, None, "this is a folder, not a file") from None
    except OSError as error:
        raise InputError.at(path, None, f"cannot be read: {error.strerror}") from None
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), path)
    except (OSError, EOFError, zlib.error):
        raise InputError.at(path, None, "this gzip file is damaged or cut short") from None


def _within_limit(stream: io.BufferedIOBase, path: StrPath) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**20):
        content.write(block)
        if content.tell() > limits.FILE_BYTES:
            raise InputError.at(path, None, limits.TOO_BIG)
    return content.getvalue()


def missing_file(path: StrPath) -> InputError:
    wanted = Path(path)
    try:
        names = [entry.name for entry in wanted.parent.iterdir()]
    except OSError:
        names = []
    close = difflib.get_close_matches(wanted.name, names, n=1, cutoff=0.8)
    hint = f". Did you mean {wanted.with_name(close[0])}?" if close else ""
    return InputError.at(path, None, f"no such file{hint}")


def decode(
    data: bytes, source: StrPath, encoding: str | None = None, notify: Notify = warnings.warn
) -> tuple[str, str]:
    """The text and the name of its encoding. A byte-order mark outranks `encoding`."""
    if not encoding or data.startswith(_BYTE_ORDER_MARKS):
        encoding = _encoding_of(data, source, notify)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a known text encoding") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError.at(source, line, f"this line is not {encoding.upper()}. {_ADVICE}") from None
    # Joined files keep a mark at each seam, and DOS tools end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\0\x1a")
    # A file copied from a chat or a README may keep its code fence.
    if (fence := re.match(r"```\w*(?=[\r\n])", text)) and text.rstrip().endswith("```"):
        text = text.rstrip()[fence.end() : -3]
    return text, encoding


def _encoding_of(data: bytes, source: StrPath, notify: Notify) -> str:
    if data.startswith(_BYTE_ORDER_MARKS[1:]) or 40 * data.rstrip(b"\0").count(0) > len(data):
        candidates = _WIDE
    elif not (stray := len(data) - len(sound := data.decode("utf-8", "ignore").encode())):
        return "utf-8"
    elif len(sound) - len(sound.decode("ascii", "ignore")) >= 2 * stray:
        return "utf-8"  # with a stray byte, for which the library would garble every accent as Windows-1252
    else:
        candidates = ["cp1252"]
    import charset_normalizer

    # At the default threshold, a short column of tokens is too noisy for the library to accept as text.
    found = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=0.35).best()
    if found is None and candidates is _WIDE:
        raise InputError.at(source, None, "this is not a text file: it holds zero bytes")
    if found and found.encoding == "cp1252":
        words = re.finditer(r"[A-Za-z]{0,20}[^\x00-\x7f]\w{0,20}", str(found))
        word = next((match[0] for match in words), "")
        notify(f"{source}: It is not Unicode, and was read as Windows-1252 ({word!r}). {_ADVICE}")
    return found.encoding.replace("_", "-") if found else "utf-8"


def unix_newlines(text: str) -> str:
    """\\r\\r\\n is what Python's csv module writes on Windows when given the wrong kind of file."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def check_line_lengths(text: str, source: StrPath) -> None:
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        end = text.rfind("\n", start, start + limits.LINE_CHARACTERS + 1)
        if end < 0:
            cause = f"the line is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
            raise InputError.at(source, text.count("\n", 0, start) + 1, cause)
        start = end + 1


def lines(text: str) -> Iterator[str]:
    """Split at \\n alone, a block at a time: a list of all lines takes ten times the text's memory."""
    return chain.from_iterable(_blocks_of_lines(text))


def _blocks_of_lines(text: str) -> Iterator[list[str]]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**16)
        end = len(text) if end < 0 else end
        yield text[start:end].split("\n")
        start = end + 1
