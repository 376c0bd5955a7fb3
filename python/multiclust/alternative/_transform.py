"""``transform`` for the methods that cluster in a space of their own making."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from multiclust._runtime import running
from multiclust._types import Floats, TableLike
from multiclust.estimator import Estimator, Features, Found
from multiclust.model.pipeline import Pipeline


class Transforming(TransformerMixin, Estimator):  # type: ignore[misc]
    """An estimator whose ``_fit`` calls ``_keep_space`` with the fields that it clustered."""

    def _keep_space(self, features: Features, names: Sequence[str]) -> None:
        """Make these features or derived fields the columns of ``transform``."""
        self._space = features.schema.inputs, features.schema.needed(names), tuple(names)

    def _fit_known_rows(self, features: Features) -> Found:
        self._keep_space(features, ())
        return super()._fit_known_rows(features)

    def transform(self, X: TableLike) -> Floats:
        """Raw rows in the space that was clustered; NaN for a row with nothing known."""
        frame = self._fitted_frame(X)
        names = self._space[2]
        if not names:
            return np.empty((frame.n_rows, 0))
        pipeline = Pipeline(*self._space)
        with running(self.n_jobs, None):
            return pipeline.evaluate(pipeline.table(frame), names)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns of ``transform``."""
        check_is_fitted(self, "model_")
        return np.array(self._space[2], dtype=object)
