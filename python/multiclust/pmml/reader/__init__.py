"""From PMML text to a Model."""

import os
from pathlib import Path
from typing import IO, Any

from multiclust._core import xml
from multiclust._types import PathLike
from multiclust.model import Model
from multiclust.pmml.reader.document import read_document


def read_pmml(source: PathLike | bytes | IO[Any]) -> Model:
    """Load a ClusteringModel of PMML 3.0 to 4.4, or a SubspaceClusteringModel.

    Parameters
    ----------
    source : path, str, bytes or file
        A string that starts with ``<`` is the XML itself; any other is a path.

    Raises
    ------
    ValueError
        If the file is damaged, uses markup that is not supported, or fails its own
        ModelVerification. The message gives the line and the element.
    """
    if isinstance(source, os.PathLike) or (isinstance(source, str) and not _is_markup(source)):
        try:
            return read_pmml(Path(source).read_bytes())
        except ValueError as error:
            raise ValueError(f"{os.fspath(source)}: {error}") from None
    content = source.read() if hasattr(source, "read") else source
    if not isinstance(content, str | bytes):
        raise TypeError(f"expected a path, XML text, bytes or a file, not {type(source).__name__}")
    return read_document(xml.parse(content))


def _is_markup(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("<")
