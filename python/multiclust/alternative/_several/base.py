"""What the methods share: the clusters asked of each view, and the way from centres to views."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, TypeAlias

import numpy as np

from multiclust._messages import counted
from multiclust.alternative._base import Comparing
from multiclust.alternative._several.sample import Sample
from multiclust.centers import moments
from multiclust.estimator import Bounds, Count, Features, Found
from multiclust.estimator.wrapping import join

#: The type of an ``n_views`` parameter.
ViewCount: TypeAlias = Annotated[int, Bounds(1, 1000, "[]")]
#: A column is relevant if a view explains this much of it, relative to the view's best column.
RELEVANT = 0.1


class SeveralViews(Comparing):
    """A method that is told how many clusters each of its views has."""

    n_clusters: Count | Sequence[Count] = 2

    def _counts(self, n_views: int | None = None) -> list[int]:
        """The clusters of each view."""
        counts: list[int] = np.atleast_1d(self.n_clusters).tolist()
        if not counts:
            raise ValueError("n_clusters must name at least one view, as in (3, 4)")
        if not np.ndim(self.n_clusters):
            return counts * (n_views or 2)
        if n_views not in (None, len(counts)):
            raise ValueError(f"n_clusters lists {counted(len(counts), 'view')}, but n_views is {n_views}")
        return counts


def _with_columns(found: Found, features: Features, sample: Sample) -> Found:
    """Declare the columns whose variance the clusters explain."""
    labels = found.rows.labels().ravel()[sample.rows]
    if labels.max() < 1:
        return found
    sizes, means, scatters = moments(sample.centered, labels, diagonal=True)
    between = sizes @ (means - sizes @ means / sizes.sum()) ** 2
    explained = between / np.maximum(between + scatters.sum(axis=0), np.finfo(float).tiny)
    chance = 6 * len(sizes) / sizes.sum()
    least = min(max(RELEVANT * explained.max(), chance), explained.max() / 2)
    columns = tuple(features.columns(np.flatnonzero(explained >= least).tolist()))
    views = [v._with(clusters=tuple(c._with(columns=columns) for c in v.clusters)) for v in found.views]
    return replace(found, views=views)


def note_shortfall(features: Features, results: Sequence[Found], counts: Sequence[int]) -> None:
    """Tell the user of fewer views or clusters than were asked for."""
    sizes = [len(found.rows) for found in results]
    if len(sizes) < len(counts):
        features.notes.append(f"The table supports only {counted(len(sizes), 'view')}, not {len(counts)}.")
    elif any(size < count for size, count in zip(sizes, counts, strict=False)):
        features.notes.append(f"The rows support only {tuple(sizes)} clusters, not {tuple(counts)}.")


def gather(features: Features, sample: Sample, results: Sequence[Found], counts: Sequence[int] = ()) -> Found:
    """Join the views, declare their relevant columns, and note what falls short of ``counts``."""
    note_shortfall(features, results, counts)
    return join([_with_columns(found, features, sample) for found in results], features.n_rows)
