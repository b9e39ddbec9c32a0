"""A file or pipe, gzipped or not, as blocks of whole lines."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple, cast

from radioshadow import limits
from radioshadow.errors import InputError

log = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 20
HEAD_LINES = 500
"""How far down a header, or the first line of data, is looked for."""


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
        self._file = file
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
        self._file.seek(self._origin)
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
                raise self.error("this is not UTF-8 text; save it as UTF-8 (in Excel, CSV UTF-8)")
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
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8")("replace"), translate=True
        )
        read = self._file.read1
        if self._file.peek(1).startswith(b"\x1f"):
            unzipped = gzip.GzipFile(fileobj=self._file, mode="rb")
            read = unzipped.read if self.is_file else unzipped.read1
        try:
            while data := read(BLOCK_BYTES):
                yield decoder.decode(data).replace("\ufeff", "")  # joined files have several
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
def open_source(path: Path | str, may_be_cut: bool = True) -> Iterator[Source]:
    """Open a path, or standard input for "-"."""
    if str(path) == "-":
        stdin = cast(io.BufferedReader, sys.stdin.buffer)
        if not hasattr(stdin, "peek"):
            stdin = io.BufferedReader(stdin)
        _widen_pipe(stdin)
        yield Source(stdin, "standard input", may_be_cut)
        return
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with file:
        yield Source(file, str(path), may_be_cut)


def read_small_file(path: Path | str) -> str:
    """The whole text of a site or labels file."""
    with open_source(path, may_be_cut=False) as source:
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
