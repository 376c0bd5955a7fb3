"""The base class of the methods that take several sources."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from multiclust._frame import Frame, as_frame
from multiclust._messages import counted, listing
from multiclust._types import Labels, TableLike
from multiclust.estimator import Count, Estimator, Features, Found
from multiclust.estimator.base import _check_shape
from multiclust.multisource._joining import as_sources, choose_names, join, runs
from multiclust.multisource._matrices import is_sparse
from multiclust.multisource._spaces import draw

#: By default, centres are fitted on this many rows, or on this many for each cluster if that is more.
FITTED_ROWS, ROWS_PER_CLUSTER = 20_000, 1000


class MultiSourceEstimator(Estimator):
    """A method on sources: disjoint groups of columns that describe the same rows.

    It takes a list of tables, or one table with ``sources``, and its model takes the joined
    table. A method implements ``_fit_sources``. After a fit, ``sources_`` names each source's columns.
    """

    #: The most sources that the method is defined for.
    _most_sources: ClassVar[int | None] = None

    _: KW_ONLY
    sources: Count | Sequence[Sequence[str | int]] | None = None

    def _fit_sources(self, features: Features, parts: list[Features]) -> Found:
        """Run the method. ``parts`` are each source's features, of which there is at least one."""
        raise NotImplementedError

    def fit(self, X: TableLike | Sequence[TableLike], y: Any = None) -> Self:
        """Find the clusters of a list of tables, or of one table whose columns ``sources`` groups."""
        self._check_parameters()
        if (frames := as_sources(X, self.sources is None)) is None:
            frame = as_frame(X)
            _check_shape(frame)
            groups = self._groups(frame)
            naming = [{frame.names[j]: frame.names[j] for j in group} for group in groups]
        elif self.sources is None:
            naming = choose_names(frames)
            frame = replace(join(frames, naming), named=any(part.named for part in frames))
        else:
            raise ValueError("sources groups the columns of one table; leave it out with a list of tables")
        if self._most_sources is not None and len(naming) > self._most_sources:
            raise ValueError(
                f"{type(self).__name__} takes at most {self._most_sources} sources, not {len(naming)}; "
                "join some, or use RandomWalkSpectral or MultiViewKMeans, which take any number"
            )
        self._naming = naming
        self.sources_ = [list(names.values()) for names in naming]
        return super().fit(frame, y)

    def _groups(self, frame: Frame) -> Sequence[Sequence[int]]:
        """The positions of each source's columns."""
        width = len(frame.names)
        if self.sources is None:
            raise ValueError(
                f"{type(self).__name__} needs several sources: pass a list of tables (a file for each), "
                "or group the columns of this one with sources"
            )
        if isinstance(self.sources, int | np.integer):
            if self.sources > width:
                raise ValueError(f"sources={self.sources} needs a column for each, but n_features={width}")
            return runs([len(part) for part in np.array_split(np.arange(width), self.sources)])
        position: dict[str | int, int] = {name: j for j, name in enumerate(frame.names)}
        position.update((j, j) for j in range(width))
        if unknown := [column for group in self.sources for column in group if column not in position]:
            raise ValueError(
                f"sources names {listing(unknown)}, but the table has {listing(frame.names, 30)}"
            )
        groups = [[position[column] for column in group] for group in self.sources]
        if not groups:
            raise ValueError("sources must hold one or more groups of columns")
        uses = np.bincount([j for group in groups for j in group], minlength=width)
        if repeated := [frame.names[j] for j in np.flatnonzero(uses > 1)]:
            raise ValueError(f"sources must not share columns, but {listing(repeated)} is repeated")
        return groups

    def _ignored(self, frame: Frame) -> list[str | int]:
        inside = {name for names in self.sources_ for name in names}
        return [*super()._ignored(frame), *(name for name in frame.names if name not in inside)]

    def _fit(self, features: Features) -> Found:
        if not hasattr(self, "sources_"):
            raise ValueError(f"{type(self).__name__} takes several sources, so it cannot be a clusterer")
        source_of = {name: number for number, names in enumerate(self.sources_) for name in names}
        groups: list[list[int]] = [[] for _ in self.sources_]
        for position in range(features.n_features):
            groups[source_of[features.columns([position])[0]]].append(position)
        if outside := [column.name for column in features.schema.inputs if column.name not in source_of]:
            features.notes.append(f"Left out (in no source): {listing(outside)}.")
        for number, (group, names) in enumerate(zip(groups, self.sources_, strict=True), 1):
            if not group:
                raise ValueError(
                    f"source {number} ({listing(names, 5) or counted(0, 'column')}) has no usable column: "
                    "each is constant, empty, an id, free text or left out; take it out of the sources"
                )
        return self._fit_sources(features, [features.select(group) for group in groups])

    def _sample(self, parts: list[Features], size: int | None, n_clusters: int) -> list[Features]:
        """The rows to fit centres on. A sparse source needs all, since each says little about a column."""
        if size is None and any(map(is_sparse, parts)):
            return parts
        size = size or max(FITTED_ROWS, ROWS_PER_CLUSTER * n_clusters)
        return draw(parts, size, np.random.default_rng(self._seed()))

    def _per_source(self, name: str, value: Any) -> list[Any]:
        """A parameter that is one value for all sources, or one for each."""
        values = list(value) if np.ndim(value) else [value] * len(self.sources_)
        if len(values) != len(self.sources_):
            raise ValueError(f"{name} has {counted(len(values), 'value')} for {len(self.sources_)} sources")
        return values

    def predict(self, X: TableLike | Sequence[TableLike]) -> Labels:
        """Each row's label in the first view, from a list of tables as in `fit` or the joined table."""
        check_is_fitted(self, "model_")
        return super().predict(self._joined(X))

    def _joined(self, X: TableLike | Sequence[TableLike]) -> TableLike:
        frames = as_sources(X, self.sources is None and all(len(names) == 1 for names in self._naming))
        return X if frames is None else join(frames, self._naming)
