"""From a Model to PMML text."""

from multiclust._files import atomic_output
from multiclust._messages import check_choice
from multiclust._types import PathLike, TableLike
from multiclust.model import Model
from multiclust.pmml.writer.subspace import to_subspace


def write_pmml(model: Model, path: PathLike | None, dialect: str, verify: TableLike) -> str | None:
    """See `Model.to_pmml`."""
    check_choice("dialect", dialect, ("subspace", "standard"))
    if dialect == "standard":
        from multiclust.pmml.standard import to_standard

        text: str = to_standard(model, verify)
    else:
        text = to_subspace(model, verify)
    if path is None:
        return text
    with atomic_output(path) as stream:
        stream.write(text.encode())
    return None
