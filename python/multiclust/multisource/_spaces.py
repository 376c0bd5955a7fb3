"""The rows and columns that a method is fitted on: a sample, like units, and topics in place of words.

What is made here is a derived field of the model, so the whole table is scored without a copy.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy.sparse import diags_array

from multiclust import _core
from multiclust._linalg import principal_axes, unit_rows
from multiclust._sampling import draw_rows
from multiclust._types import Labels
from multiclust.centers import extend
from multiclust.centers._kmeans import note_shortfall
from multiclust.estimator import Features, Found
from multiclust.estimator.counts import holds_counts
from multiclust.estimator.units import Sizes
from multiclust.model import Apply, Constant, Ref
from multiclust.multisource._matrices import Source, is_sparse

#: An ensemble is fitted on this many rows, or on this many for each cluster if that is more.
ENSEMBLE_ROWS, ROWS_PER_CLUSTER = 5000, 100
#: Counts are described by one topic for each cluster, but by no fewer and no more than this.
FEWEST_TOPICS, MOST_TOPICS = 6, 64


def ensemble_rows(n_clusters: int) -> int:
    return max(ENSEMBLE_ROWS, ROWS_PER_CLUSTER * n_clusters)


def draw(parts: Sequence[Features], size: int, rng: np.random.Generator) -> list[Features]:
    """The same rows of each source: at most this many, with a note if that is not all."""
    if parts[0].n_rows <= size:
        return list(parts)
    parts[0].notes.append(f"The method was fitted on {size:,} rows, and its model labelled all.")
    rows = draw_rows(parts[0].n_rows, size, rng)

    def take(part: Features) -> Features:
        if not is_sparse(part):
            return part.take(rows)
        X = part.sparse()[rows].tocsc()
        table = _core.Table.from_sparse(size, X.indptr.tolist(), X.indices.astype(np.int32), X.data)
        return replace(part, table=table)

    return [take(part) for part in parts]


def beside(parts: Sequence[Features]) -> Features:
    """The sources as one table, without a copy."""
    names = tuple(name for part in parts for name in part.names)
    table = reduce(_core.Table.beside, (part.table for part in parts))
    return replace(parts[0], names=names, table=table, categories=(None,) * len(names))


def in_like_units(parts: Sequence[Features], unitless: Sequence[bool]) -> list[Features]:
    """The sources, rescaled if the column with the largest unit would decide every distance.

    A source whose own columns are alike is scaled as a whole. Each is then weighed so that the
    noise in its squared distances, which grows with the root of its width, is like the others'.
    The ``unitless`` sources, such as counts, stay as they are, and so do sparse ones.
    """
    results = list(parts)
    sizes = {j: Sizes.of(part) for j, part in enumerate(parts) if not (unitless[j] or _only_sparse(part))}
    if not sizes or not (any(unitless) or Sizes(*np.hstack(list(sizes.values()))).unlike()):
        return results
    parts[0].notes.append("The columns are in unlike units, so they were standardised.")
    narrowest = min(parts[j].n_features for j in sizes)
    for j, own in sizes.items():
        part, top = parts[j], own.spreads.max()
        spreads = own.spreads if own.unlike() else top * np.sqrt(np.mean((own.spreads / top) ** 2))
        units = np.where(part.from_categories(), 1.0, spreads) * (part.n_features / narrowest) ** 0.25
        pairs = zip(part.names, units.tolist(), strict=True)
        results[j] = part.evaluate(
            [part.add(f"{x} (scaled)", Apply("/", [Ref(x), Constant(unit)])) for x, unit in pairs]
        )
    return results


def _only_sparse(part: Features) -> bool:
    """Whether a source is sparse, and not just through the flags of its categories."""
    return is_sparse(part) and not any(part.from_categories())


def comparable(parts: Sequence[Features], n_clusters: int, rng: np.random.Generator) -> list[Features]:
    """The sources as Euclidean distances need them: counts as `topics`, and the others `in_like_units`."""
    counts = [holds_counts(part) for part in parts]
    if any(counts):
        parts[0].notes.append("Counts are compared by their leading topics.")
    pairs = zip(in_like_units(parts, counts), counts, strict=True)
    return [topics(part, n_clusters, rng) if counted else part for part, counted in pairs]


def topics(part: Features, n_clusters: int, rng: np.random.Generator) -> Features:
    """A row's direction on the leading axes of its tf-idf weights (latent semantic analysis).

    Distances between raw counts say little but how long the rows are. The fields have a mean
    square of 1, as standardised columns do.
    """
    X = Source.of(part, centered=False).X
    idf = np.ones(part.n_features)
    if all(whole for *_, whole in part.summary):
        idf += np.log((1 + part.n_rows) / (1 + (X > 0).sum(axis=0)))
    count = min(int(np.clip(n_clusters + 1, FEWEST_TOPICS, MOST_TOPICS)), *X.shape)
    axes, _ = principal_axes(unit_rows(X @ diags_array(idf)), count, rng, rounds=4)
    return directions(part, part.add_linear("topic", axes * idf))


def directions(part: Features, names: Sequence[str]) -> Features:
    """These fields, each over the root mean square of all of them in its row."""
    mean = Apply("/", [Ref(length(part, "length", names)), Constant(len(names) ** 0.5)])
    return part.evaluate([part.add(f"{name} (share)", Apply("/", [Ref(name), mean])) for name in names])


def length(part: Features, name: str, names: Sequence[str]) -> str:
    """Define the Euclidean length of these fields."""
    squares = [Apply("*", [Ref(one), Ref(one)]) for one in names]
    # The constant lets a row of zeros be divided by it, and is lost beside any square of ordinary size.
    total = Apply("+", [Apply("sum", squares) if len(squares) > 1 else squares[0], Constant(1e-300)])
    return part.add(name, Apply("sqrt", [total]))


def as_found(features: Features, sample: Features, labels: Labels, wanted: int | None, seed: int) -> Found:
    """The result for the whole table, from a method's labels of the sample."""
    found = extend(features, sample, labels, seed=seed)
    note_shortfall(features, len(found.rows), wanted or 0)
    return found
