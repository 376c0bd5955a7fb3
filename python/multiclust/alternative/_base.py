"""The base class of all methods here, which makes the rows fit to be compared."""

from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._frame import Frame
from multiclust._messages import listing
from multiclust.estimator import Estimator, Features
from multiclust.estimator.counts import holds_counts, probe
from multiclust.estimator.units import Sizes, rescaled
from multiclust.model import Apply, Linear, Ref

#: A table of counts with more values than this is not made dense.
MOST_DENSE = 2**25
#: Units are unlike if a column has this many times the deviation of a typical one.
UNLIKE = 100
_HEADING = "Other Parameters\n----------------\n"
_COUNTS = """counts : bool, optional
    Whether the rows are counts, as of words, which are compared by their proportions. By default
    as the values suggest, unless there is a ``scale``.
"""


class Comparing(Estimator):
    """Gives a method the roots of shares for counts, and standard scores for columns in very unlike units."""

    _: KW_ONLY
    counts: bool | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = str(cls.__doc__).replace(_HEADING, _HEADING + _COUNTS)

    def _takes_raw_counts(self) -> bool:
        """Whether the method needs the counts themselves."""
        return False

    def _keeps_units(self) -> bool:
        """Whether a setting is in the table's units, or the method has no need of like units."""
        return getattr(self, "bandwidth", None) is not None

    def _features(self, frame: Frame) -> Features:
        features = super()._features(frame)
        if self.counts is None:
            plain = self.scale is None and not any(column.values for column in features.schema.inputs)
            self.counts_ = bool(plain and features.n_features and holds_counts(features))
        else:
            self.counts_ = bool(self.counts and features.n_features)
            if self.counts and (below := [j for j, (_, low, *_) in enumerate(features.summary) if low < 0]):
                negative = listing(features.columns(below))
                raise ValueError(
                    f"counts cannot be negative, as in {negative}; set counts=False, or no scale"
                )
        self.scale_ = self.scale
        if self.counts_:
            return features if self._takes_raw_counts() else root_shares(features)
        if self.scale or self._keeps_units() or not features.n_features:
            return features
        sizes = Sizes.of(features, probe(features))
        spreads = np.sort(sizes.spreads[[column[1:] != (0, 1, True) for column in features.summary]])
        # Mild differences are left, since the wider columns are then often those that hold the clusters.
        if len(spreads) and spreads[-1] / UNLIKE > spreads[(len(spreads) - 1) // 2]:
            features, self.scale_ = rescaled(features, sizes)
        return features


def root_shares(features: Features) -> Features:
    """The root of each count's share of its row, so that neither long rows nor common words decide."""
    features.notes.append("The rows look like counts, so the roots of their shares were compared (counts).")
    # The intercept keeps a row of zeros at 0, and is lost beside any count.
    total = features.add("row total", Linear(features.names, [1.0] * features.n_features, 1e-300))
    features.schema.sources[total] = frozenset()
    names = [
        features.add(f"{name} (root share)", Apply("sqrt", [Apply("/", [Ref(name), Ref(total)])]))
        for name in features.names
    ]
    if features.n_rows * features.n_features <= MOST_DENSE:
        return features.evaluate(names)
    starts, rows, values = features.table.nonzeros()
    roots = np.sqrt(values / features.evaluate([total]).matrix()[rows, 0])
    table = _core.Table.from_sparse(features.n_rows, starts, rows.astype(np.int32), roots)
    return replace(features, names=tuple(names), table=table)
