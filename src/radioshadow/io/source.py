"""A file, pipe or table, gzipped or not, as blocks of whole lines."""

import codecs
import gzip
import io
import json
import logging
import re
import shutil
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple, cast

from radioshadow import limits
from radioshadow.errors import InputError
from radioshadow.io.spreadsheets import DataFrame, is_workbook, write_data_frame, write_workbook

log = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 20
HEAD_LINES = 500
"""How far down a header, or the first line of data, is looked for."""
GZIP, NPY, ZIP, MAT, XLS = b"\x1f", b"\x93NUMPY", b"PK\x03\x04", b"MATLAB ", b"\xd0\xcf\x11\xe0"
"""How each kind of file begins."""

Readable = Path | str | DataFrame


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("radioshadow.windows-1252", _as_windows_1252)


class Block(NamedTuple):
    first_line: int
    text: str
    """Whole lines, each ending in a newline."""

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.first_line)


class Source:
    """Lines of text that arrive as soon as they are written, and that a file can give twice."""

    def __init__(self, file: io.BufferedReader, name: str, may_be_cut: bool = True) -> None:
        self.name = name
        self.is_file = file.seekable()
        self.strangers: Counter[str] | None = None
        """Set to have readings of unknown node ids counted here, instead of refused."""
        self.strays = 0
        """How many values were left out so far for being no dBm."""
        self.file, self.magic = file, file.peek(8)[:8]
        self._origin = file.tell() if self.is_file else 0
        self._may_be_cut = may_be_cut
        self._warned: set[str] = set()
        self._peeked: list[Block] = []
        self._unread = self._read()

    def head(self) -> Iterator[tuple[int, str]]:
        """The first lines and their numbers, read only as far as asked and not used up."""
        return islice(chain.from_iterable(map(Block.lines, self._peek())), HEAD_LINES)

    def blocks(self) -> Iterator[Block]:
        """Everything, from the first line."""
        if not self.is_file:
            return chain(self._peeked, self._unread)
        self.file.seek(self._origin)
        return self._read()

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}" if line else f"{self.name}: {cause}")

    def warn(self, kind: str, cause: str) -> None:
        """Tell the user, once for each kind of trouble."""
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning(f"{self.name}: {cause}")

    def _peek(self) -> Iterator[Block]:
        for index in count():
            if index == len(self._peeked):
                if (block := next(self._unread, None)) is None:
                    return
                self._peeked.append(block)
            yield self._peeked[index]

    def _read(self) -> Iterator[Block]:
        line, unfinished, recent = 1, "", ""
        for text in self._text():
            if line == 1 and "\0" in text[:200]:
                raise self.error("this is not text; save it as CSV")
            if len(unfinished) + len(text.partition("\n")[0]) > limits.MAX_LINE:
                raise self.error(f"the line is over {limits.MAX_LINE:,} characters long", line)
            end = text.rfind("\n") + 1
            if end:
                whole, unfinished = unfinished + text[:end], ""
                yield Block(line, whole)
                line += whole.count("\n")
                recent = whole if len(whole) > 2000 else recent[-2000:] + whole
            unfinished += text[end:]
        if not self._may_be_cut:
            yield Block(line, unfinished)
        elif _looks_cut(unfinished, recent):
            self.warn("cut", f"line {line}, the last, is cut off and was left out")
        elif unfinished:
            yield Block(line, unfinished + "\n")

    def _text(self) -> Iterator[str]:
        read = self.file.read1
        if self.file.peek(1).startswith(GZIP):
            unzipped = gzip.GzipFile(fileobj=self.file, mode="rb")
            read = unzipped.read if self.is_file else unzipped.read1
        try:
            data = read(BLOCK_BYTES)
            # JSON's rule tells UTF-8 from UTF-16 in any text that starts with a mark or ASCII.
            codec = codecs.getincrementaldecoder(json.detect_encoding(data))
            decoder = io.IncrementalNewlineDecoder(codec("radioshadow.windows-1252"), True)
            while data:
                yield decoder.decode(data).replace("\ufeff", "")  # joined files have several
                data = read(BLOCK_BYTES)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data is damaged or cut off ({error})") from None
        yield decoder.decode(b"", final=True)


def _looks_cut(last_line: str, before: str) -> bool:
    """Whether a line with no newline stops short of those above it: -6 may be half of -63."""

    def shape(line: str) -> tuple[int, int]:
        fields = re.split(r"\s*[,;|]\s*|\s+", line.strip())
        return len(fields), len(fields[-1])

    above = [shape(line) for line in before.rsplit("\n", 21)[1:] if line.strip(",;\t ")]
    if not above or not last_line.strip(",;\t "):
        return False
    fields, width = shape(last_line)
    if last_line.count('"') % 2 or last_line.endswith("-") or fields < min(above)[0]:
        return True
    alike = [other for number, other in above if number == fields]
    return bool(alike) and width < min([other for other in alike if other or not width] or [0])


@contextmanager
def open_source(given: Readable, may_be_cut: bool = True) -> Iterator[Source]:
    """Open a path, standard input for "-", or a DataFrame. A workbook is read as its CSV."""
    name = name_of(given)
    with ExitStack() as stack:
        try:
            if isinstance(given, DataFrame):
                file = stack.enter_context(_written(partial(write_data_frame, given)))
            else:
                file = (
                    _standard_input()
                    if str(given) == "-"
                    else stack.enter_context(Path(given).open("rb"))
                )
            magic = file.peek(8)
            if magic.startswith(XLS):
                raise InputError("Excel's old .xls format is not read; save it as .xlsx or CSV")
            if magic.startswith((NPY, ZIP, MAT)) and not file.seekable():
                pipe = file
                file = stack.enter_context(
                    _written(lambda out: shutil.copyfileobj(pipe, out.buffer))
                )
            if magic.startswith(ZIP) and is_workbook(file):
                file = stack.enter_context(_written(partial(write_workbook, file)))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        yield Source(file, name, may_be_cut)


def name_of(given: Readable) -> str:
    if isinstance(given, DataFrame):
        return "the DataFrame"
    return "standard input" if str(given) == "-" else str(given)


@contextmanager
def _written(write: Callable[[io.TextIOWrapper], None]) -> Iterator[io.BufferedReader]:
    """A temporary file that holds what `write` gives it, ready to be read."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as file:
        write(file)
        file.seek(0)
        yield cast(io.BufferedReader, file.buffer)


def _standard_input() -> io.BufferedReader:
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    if not hasattr(stdin, "peek"):
        stdin = io.BufferedReader(stdin)
    _widen_pipe(stdin)
    return stdin


def read_small_file(given: Readable) -> str:
    """The whole text of a site or labels file."""
    with open_source(given, may_be_cut=False) as source:
        text = ""
        for block in source.blocks():
            text += block.text
            if len(text) > limits.MAX_SMALL_FILE:
                raise source.error(f"the file is over {limits.MAX_SMALL_FILE:,} characters long")
        return text


def _widen_pipe(pipe: io.BufferedReader) -> None:
    """Let a quick writer fill whole blocks: parsing them 64 kB at a time is far slower."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, BLOCK_BYTES)
