"""Writing a file so that it is either complete or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from multiclust._types import PathLike


@contextmanager
def atomic_output(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that replaces ``path`` only if the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device must be written to, not replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        os.replace(draft, target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
