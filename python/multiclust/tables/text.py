"""A text file as blocks of UTF-8."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

import chardet

BLOCK_BYTES = 1 << 22
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def utf8_blocks(file: BinaryIO, encoding: str | None) -> Iterator[bytes]:
    """The file's text, without a byte-order mark."""
    block = file.read(BLOCK_BYTES)
    encoding = (
        encoding or chardet.detect(block, max_bytes=BLOCK_BYTES, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ValueError("the file is no table in a known format; if it is text, give encoding=")
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"encoding must name a text encoding, such as 'cp1252', not {encoding!r}") from None
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        yield decoder.decode(block).removeprefix("\ufeff").encode()
        while block := file.read(BLOCK_BYTES):
            yield decoder.decode(block).encode()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 10]
        raise ValueError(
            f"the text {near!r} is not {encoding}; name the file's encoding, as in encoding='cp1252'"
        ) from None
