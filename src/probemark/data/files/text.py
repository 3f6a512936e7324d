"""From a file's bytes to its text, a block at a time."""

import codecs
import difflib
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.errors import InputError
from probemark.text.wording import Notify

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ADVICE = "Save the file as UTF-8, or name a data file's encoding with --encoding."
_BLOCK = 2**19


def read_text(path: StrPath, encoding: str | None = None, notify: Notify = warnings.warn) -> str:
    """A file's text, uncompressed, with no byte-order mark and with \\n for every line ending."""
    return unix_newlines(Text(File(path), encoding, notify).read())


class File:
    """Bytes that can be read again and again, uncompressed if they are gzip.

    `data` stands in for the file's content. A `streamed` file may be of any size unless it is read whole.
    """

    def __init__(self, path: StrPath, data: bytes | None = None, *, streamed: bool = False) -> None:
        self.path, self._data = path, data
        with self.open() as stream:
            self.start = stream.read(4096)
        if not streamed:
            self.size()

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError.at(self.path, line, cause)

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        real = Path(self.path).expanduser()
        try:
            if self._data is None and not real.is_file():  # a pipe can be read only once
                with real.open("rb") as pipe:
                    self._data = pipe.read(limits.FILE_BYTES + 1)
            if len(self._data or b"") > limits.FILE_BYTES:
                raise self.error(limits.TOO_BIG)
            with real.open("rb") if self._data is None else io.BytesIO(self._data) as stream:
                packed = stream.read(2) == b"\x1f\x8b"
                stream.seek(0)
                yield gzip.GzipFile(fileobj=stream) if packed else stream
        except FileNotFoundError:
            raise missing_file(self.path) from None
        except IsADirectoryError:
            raise self.error("this is a folder, not a file") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self.error("this gzip file is damaged or cut short") from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}") from None

    def size(self) -> int:
        """Refuses a file that is too big to hold."""
        with self.open() as stream:
            is_packed = isinstance(stream, gzip.GzipFile)
            size = stream.seek(limits.FILE_BYTES + 1) if is_packed else stream.seek(0, io.SEEK_END)
        if size > limits.FILE_BYTES:
            raise self.error(limits.TOO_BIG)
        return size

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read(self.size())

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b"")


def missing_file(path: StrPath) -> InputError:
    wanted, names = Path(path), []
    with suppress(OSError):
        names = [entry.name for entry in wanted.parent.iterdir()]
    close = difflib.get_close_matches(wanted.name, names, n=1, cutoff=0.8)
    hint = f". Did you mean {wanted.with_name(close[0])}?" if close else ""
    return InputError.at(path, None, f"no such file{hint}")


class Text:
    """A file's text. `head` is its first block, with \\n for every line ending."""

    def __init__(self, file: File, encoding: str | None = None, notify: Notify = warnings.warn) -> None:
        self.file = file
        if not encoding or file.start.startswith(_BYTE_ORDER_MARKS):
            encoding = _encoding_of(file, notify)
        try:
            "".encode(encoding)
        except (LookupError, UnicodeError):
            raise InputError(f"--encoding: {encoding!r} is not a known text encoding") from None
        self.encoding = encoding
        self.head = unix_newlines(_tidy(next(self._decoded())))

    def _decoded(self) -> Iterator[str]:
        decoder, line = codecs.getincrementaldecoder(self.encoding)(), 1
        for block in chain(self.file.blocks(), [b""]):
            try:
                yield decoder.decode(block, final=not block)
            except UnicodeError as error:
                line += block.count(b"\n", 0, getattr(error, "start", 0))
                cause = f"this line is not {self.encoding.upper()}. {_ADVICE}"
                raise self.file.error(cause, line) from None
            line += block.count(b"\n")

    def read(self) -> str:
        """The whole text, with its line endings as saved."""
        self.file.size()
        return _tidy("".join(self._decoded()))

    def blocks(self) -> Iterator[str]:
        """As `read`, in blocks of whole lines."""
        rest, line = "", 1
        for piece in self._decoded():
            text = rest + piece
            rows = unix_newlines(text).split("\n") if len(text) > limits.LINE_CHARACTERS else ()
            if long := [number for number, row in enumerate(rows) if len(row) > limits.LINE_CHARACTERS]:
                cause = f"the line is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
                raise self.file.error(cause, line + long[0])
            cut = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
            rest, line = text[cut:], line + text.count("\n")
            yield _tidy(text[:cut])
        yield _tidy(rest)

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(lines, map(unix_newlines, self.blocks())))


def _tidy(text: str) -> str:
    """Joined files keep a byte-order mark at each seam, and DOS tools end a file with Ctrl-Z."""
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\0\x1a")


def _encoding_of(file: File, notify: Notify) -> str:
    sample = next((block for block in file.blocks() if not block.isascii() or b"\0" in block), b"")
    text = sample.decode("utf-8", "replace")
    # UTF-8 with a stray byte is still UTF-8: in any code page, all its accents would be garbled.
    if len(sample) - len(text) >= 2 * text.count("\ufffd") and 40 * text.strip("\0").count("\0") <= len(text):
        return "utf-8"
    import chardet

    # Long stretches of plain English would outvote the accented names among them.
    sample = re.sub(rb"([\x01-\x7f]{50})[\x01-\x7f]+([\x01-\x7f]{50})", rb"\1\2", sample)
    guess = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if (found := guess["encoding"]) is None:
        raise file.error("this is not a text file")
    if not found.lower().startswith("utf"):
        word = re.search(r"[A-Za-z]{0,20}[^\x00-\x7f]\w{0,20}|$", sample.decode(found, "replace"))
        notify(f"{file.path}: It is not Unicode, and was read as {found} ({word and word[0]!r}). {_ADVICE}")
    return codecs.lookup(found).name


def unix_newlines(text: str) -> str:
    """\\r\\r\\n is what Python's csv module writes on Windows when given the wrong kind of file."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines(text: str) -> list[str]:
    """Split at \\n alone, since the other ends of a line that Python knows may be data."""
    return text.removesuffix("\n").split("\n") if text else []
