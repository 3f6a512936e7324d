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

from probemark.errors import InputError
from probemark.files import limits
from probemark.files.paths import StrPath

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 2**20
# What other code pages look like when read as Windows-1252: runs of accented letters and signs, a sign
# inside a word, or an accented capital after a small letter.
_GARBLED = re.compile(
    r"[^\x00-\x7f\xa0]{4,}|[\xa2-\xaa\xac-\xbe][\xc0-\xff]{2}|[ƒ‚ˆ‰][^\x00-\x7f]"
    r"|[a-z][¡£¥¨ª¯±³¶¸¹º¼¾¿ƒ†‡ˆ‰‹›˜][a-z]|[a-z][À-ÖØ-ÞŠŒŽŸ]"
)


Notify = Callable[[str], None]


def read_text(path: StrPath, encoding: str | None = None, notify: Notify = warnings.warn) -> str:
    """A file's text, uncompressed, with no byte-order mark and with \\n for every line ending."""
    return unix_newlines(decode(read_bytes(path), path, encoding)[0])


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
    while block := stream.read(_SAMPLE):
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


def decode(data: bytes, source: StrPath, encoding: str | None = None) -> tuple[str, str]:
    """The text and the name of its encoding. A byte-order mark outranks `encoding`."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), encoding) or _wide(data)
    if encoding is None and b"\0" in data.rstrip(b"\0"):
        raise InputError.at(source, None, "this is not a text file: it holds zero bytes")
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a known text encoding") from None
    except UnicodeError as error:
        if encoding:
            raise _undecodable(data, source, encoding, getattr(error, "start", 0)) from None
        text, encoding = _windows_1252(data, source, getattr(error, "start", 0)), "cp1252"
    # Joined files keep a mark at each seam, and DOS tools end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\0\x1a")
    # A file copied from a chat or a README may keep its code fence.
    if (fence := re.match(r"```\w*(?=[\r\n])", text)) and text.rstrip().endswith("```"):
        text = text.rstrip()[fence.end() : -3]
    return text, encoding or "utf-8"


def _wide(data: bytes) -> str | None:
    """UTF-16 with no byte-order mark, which has a zero beside each space, digit and newline."""
    even, odd = data[:4096:2].count(0), data[1:4096:2].count(0)
    if len(data) % 2 or max(even, odd) <= max(4 * min(even, odd), len(data[:4096]) // 40):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _windows_1252(data: bytes, source: StrPath, first_bad: int) -> str:
    """Nearly any bytes decode as Windows-1252, so the result must also look like Western text."""
    sample = data[max(0, first_bad - _SAMPLE) : first_bad + _SAMPLE]
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    sound = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken
    western = sample.decode("cp1252", "replace")
    garbled = sum(map(len, _GARBLED.findall(western)))
    if sound * 10 <= broken and garbled * 5 <= broken:
        try:
            return data.decode("cp1252")
        except UnicodeDecodeError:
            pass
    if sound >= broken:
        line = data.count(b"\n", 0, first_bad) + 1
        raise InputError.at(source, line, "the file is UTF-8, but this line is not. Save it again as UTF-8.")
    raise _undecodable(data, source, "UTF-8 or Windows-1252", first_bad)


def _undecodable(data: bytes, source: StrPath, tried: str, position: int) -> InputError:
    import charset_normalizer

    guess = charset_normalizer.from_bytes(data[:_SAMPLE]).best()
    hint = f" (perhaps {guess.encoding})" if guess else ""
    cause = f"the text is not {tried}. Save the file as UTF-8, or name its encoding with --encoding{hint}."
    return InputError.at(source, data.count(b"\n", 0, position) + 1, cause)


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
