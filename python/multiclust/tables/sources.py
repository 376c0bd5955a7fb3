"""Opens a table from wherever it is, in whatever format its first bytes show."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa

from multiclust._types import PathLike
from multiclust.tables.stream import Options, Stream

#: A path, a folder or pattern of Parquet files, a list of them, "-" or a binary file.
Source: TypeAlias = PathLike | Sequence[PathLike] | BinaryIO

_PACKED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_ARFF = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s*+%[^\n]*+)*+\s*@relation\s")


def files_of(source: PathLike | Sequence[PathLike]) -> list[Path]:
    """The files that a path, a folder, a pattern or a list of these stands for."""
    if not isinstance(source, str | os.PathLike):
        return [file for one in source for file in files_of(one)]
    path = Path(source).expanduser()
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.suffix.lower() in (".parquet", ".pq"))
        found = [f for f in files if f.is_file() and not any(s[0] in "._" for s in f.relative_to(path).parts)]
        if not found:
            raise ValueError(f"the folder {os.fspath(source)!r} holds no Parquet files")
        return sorted(found)
    matches = [] if path.exists() else sorted(glob.glob(os.fspath(path), recursive=True))
    return [Path(match) for match in matches] or [path]


def check_parquet(files: Sequence[Path], rule: str) -> None:
    """Refuse a file of another format, by this rule."""
    for path in files:
        with path.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise ValueError(f"{rule}, and {path} is none")


@contextmanager
def open_table(source: Source, options: Options) -> Iterator[Stream]:
    """Open a table for reading in parts. A damaged file is a ValueError, whenever that shows."""
    with ExitStack() as stack:
        try:
            yield _open(source, options, stack)
        except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError) as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from None


def _open(source: Source, options: Options, stack: ExitStack) -> Stream:
    if isinstance(source, str) and source == "-":
        return _open_file(sys.stdin.buffer, None, options)
    if not isinstance(source, str | os.PathLike | list | tuple):
        if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise TypeError(f"expected a path or a binary file, not {type(source).__name__}")
        return _open_file(source, None, options)
    files = files_of(source)
    paths = [source] if isinstance(source, str | os.PathLike) else source
    folder = Path(paths[0]).expanduser() if len(paths) == 1 and os.path.isdir(paths[0]) else None
    if folder or len(files) != 1:
        from multiclust.tables.columnar import open_parquet

        check_parquet(files, "only Parquet files can be read as one table")
        return open_parquet(files, folder)
    file = stack.enter_context(files[0].open("rb"))
    return _open_file(file, files[0] if files[0].is_file() else None, options)


class _Rejoined(io.RawIOBase):
    """A file that may not seek, with the bytes that were read from it put back in front."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        head = self._head.read(size)
        return head + (self._rest.read() if size < 0 else self._rest.read(size - len(head)))


def _open_file(
    file: Any, path: Path | None, options: Options, done: Callable[[], float | None] | None = None
) -> Stream:
    """``path`` is given if the file's own bytes lie there."""
    if done is None:
        original, size = file, path.stat().st_size if path else 0
        done = lambda: original.tell() / size if size else None  # noqa: E731
    head = file.read(1 << 16)
    file = _Rejoined(head, file)
    for signature, unpack in _PACKED.items():
        if head.startswith(signature):
            return _open_file(unpack(file), None, options, done)
    # Each reader is imported when it is needed, which keeps the start of a command short.
    if head.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff", b"\x93NUMPY")):
        from multiclust.tables import columnar

        if head.startswith(b"PAR1"):
            return columnar.open_parquet([path or pa.py_buffer(file.read())])
        if head.startswith(b"\x93NUMPY"):
            return columnar.open_npy(path or file.read())
        if head.startswith(b"ARROW1"):
            return columnar.open_arrow_file(pa.OSFile(str(path)) if path else pa.py_buffer(file.read()))
        return columnar.open_arrow_stream(file)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from multiclust.tables.excel import open_excel

        return open_excel(file.read(), options)
    if _ARFF.match(head) or (path and path.suffix.lower() == ".arff"):
        from multiclust.tables.arff import read_arff
        from multiclust.tables.text import utf8_blocks

        return Stream.of(read_arff(b"".join(utf8_blocks(file, options.encoding)).decode()))
    from multiclust.tables.delimited import open_delimited

    return open_delimited(file, options, done)
