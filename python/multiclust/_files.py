"""Writing a file so that it is either complete or untouched."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from multiclust._types import PathLike


@contextmanager
def atomic_output(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that replaces ``path`` only if the block ends without an error."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{os.urandom(8).hex()}.part"
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device must be written to, not replaced.
            with open(path, "wb") as stream:
                yield stream
            return
        try:
            with open(draft, "xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if error.filename == str(draft) or error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
