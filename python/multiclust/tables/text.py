"""A text file as blocks of UTF-8."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

import charset_normalizer

BLOCK_BYTES = 1 << 22
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def utf8_blocks(file: BinaryIO, encoding: str | None) -> Iterator[bytes]:
    """The file's text, without a byte-order mark. The encoding is judged by the first block."""
    block = file.read(BLOCK_BYTES)
    while block[-1:] >= b"\x80" and (more := file.read(4)):  # end on a whole character
        block += more
    if encoding is None:
        match = charset_normalizer.from_bytes(block, cp_isolation=_ENCODINGS, threshold=10).best()
        if match is None:
            raise ValueError("the file is not text in a known encoding; name its encoding with encoding=")
        encoding = match.encoding
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"encoding must name a text encoding, such as 'cp1252', not {encoding!r}") from None
    decoder = codecs.getincrementaldecoder(encoding)()
    same = codecs.lookup(encoding).name == "utf-8"
    try:
        yield decoder.decode(block).removeprefix("\ufeff").encode()
        while block := file.read(BLOCK_BYTES):
            plain = same and block.isascii() and not decoder.getstate()[0]
            yield block if plain else decoder.decode(block).encode()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 10]
        raise ValueError(
            f"the text {near!r} is not {encoding}; name the file's encoding, as in encoding='cp1252'"
        ) from None
