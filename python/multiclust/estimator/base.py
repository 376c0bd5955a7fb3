"""The base class of every method."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, ClassVar, Self, cast, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from multiclust import _core
from multiclust._frame import Frame, as_frame, check_distinct
from multiclust._messages import listing
from multiclust._runtime import running
from multiclust._types import Labels, TableLike
from multiclust.assignment import Assignment
from multiclust.describe.rules import with_rules
from multiclust.estimator.blas import serial_blas
from multiclust.estimator.features import Features
from multiclust.estimator.parameters import Bounds, check_value, hints_of
from multiclust.estimator.prepare import Categories, Gaps, prepare
from multiclust.estimator.roles import Role, assign_roles, positions_of
from multiclust.estimator.scaling import Scale
from multiclust.model import Cluster, Field, Measure, Model, View
from multiclust.model.frozen import as_info

logger = logging.getLogger("multiclust")

_COMMON_PARAMETERS = """
Other Parameters
----------------
scale : {"standard", "minmax", "robust", "rank", "none"}, optional
    Rescales each numeric column. The model keeps the scaling and takes raw rows. Unless it is set,
    a method that compares distances may rescale columns in unlike units; "none" forbids that.
columns : list of str or int, optional
    Use only these columns. By default all but ids, free text, dates, constants and empty ones.
ignore : list of str or int, optional
    Leave these columns out.
categorical : list of str or int, optional
    Treat these columns as categories, even if they hold numbers.
missing : list of float or str, optional
    Values that mean "missing". By default such codes are recognised; an empty list turns that off.
random_state : int
    The seed. One seed gives the same result at any number of threads.
n_jobs : int, optional
    Threads. By default all allowed cores.
progress : bool
    Show a progress bar during a long fit.

Attributes
----------
model_ : Model
assignment_ : Assignment
    The memberships of the training rows.
labels_ : int32 array of shape (n_rows,)
    The labels in the first view.
agreement_ : float
    The share of training rows that the model labels as the method did.
notes_ : list of str
    What was left out or decided, and why.
"""


@dataclass(frozen=True)
class Found:
    """A method's result. Clusters name features or derived fields as their dims."""

    views: Sequence[View]
    #: The method's own memberships: a set of rows for each cluster, in order.
    rows: _core.RowSets
    measure: Measure
    #: The fields that are not compared by plain absolute difference.
    fields: Sequence[Field] = ()
    #: True if the views only approximate the memberships; the agreement is then measured.
    approximate: bool = False

    @classmethod
    def nothing(cls, n_rows: int) -> "Found":
        """The result with no cluster."""
        return cls([View((), "region")], _core.RowSets(n_rows, []), Measure())


@dataclass_transform(eq_default=False)
class _Declarative:
    """Makes each subclass a dataclass, so that a parameter is written once: as an annotation."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = f"{inspect.cleandoc(cls.__doc__ or '')}\n{_COMMON_PARAMETERS}"
        dataclass(cls, eq=False, repr=False)


class Estimator(_Declarative, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn clusterer that takes real tables and gives a Model.

    A method declares its parameters as annotated attributes and implements ``_fit``.
    """

    _gaps: ClassVar[Gaps] = "fill"
    _categories: ClassVar[Categories] = "onehot"
    #: Whether ``y`` is a known clustering, which then arrives as ``features.given``.
    _takes_given: ClassVar[bool] = False
    #: Whether the model keeps a short rule for each cluster, which takes another pass over the table.
    _keeps_rules: ClassVar[bool] = False
    #: The scikit-learn checks that the method must fail, each with its reason.
    _failed_checks: ClassVar[dict[str, str]] = {}

    _: KW_ONLY
    scale: Scale | None = None
    columns: Sequence[str | int] | None = None
    ignore: Sequence[str | int] | None = None
    categorical: Sequence[str | int] | None = None
    missing: Sequence[float | str] | None = None
    random_state: Annotated[int, Bounds(0, 2**63)] | np.random.RandomState | None = 0
    n_jobs: int | None = None
    progress: bool = False

    def _fit(self, features: Features) -> Found:
        """Run the method on one or more rows and features. It may set attributes such as ``eps_``."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        for name, hint in hints_of(cast(type, type(self))).items():
            check_value(name, hint, getattr(self, name))

    def _ignored(self, frame: Frame) -> list[str | int]:
        """The columns that the fit must leave out."""
        return [] if self.ignore is None else list(self.ignore)

    def _seed(self) -> int:
        """``random_state`` as a number."""
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        return int(
            np.random.default_rng().integers(2**63) if self.random_state is None else self.random_state
        )

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Find the clusters of an array, or of a pandas, polars or pyarrow table."""
        self._check_parameters()
        frame = as_frame(X)
        _check_shape(frame)
        with running(self.n_jobs, type(self).__name__ if self.progress else None), serial_blas():
            given = _as_given(y, frame) if self._takes_given and y is not None else None
            if given and isinstance(y, str):
                frame = replace(frame, classes=frame.classes | {y})
            features = self._features(frame) if given is None else self._features(frame).with_given(given)
            self._adopt(self._fit_known_rows(features), features, frame)
        for note in self.notes_:
            logger.info(note)
        return self

    def _features(self, frame: Frame) -> Features:
        """The features that the method works on."""
        categorical = [] if self.categorical is None else list(self.categorical)
        roles, notes = assign_roles(frame, self.columns, self._ignored(frame), categorical, self.missing)
        features = prepare(frame, roles, self.scale, self._gaps, self._categories)
        features.notes.extend([*_left_out(roles), *notes])
        if not features.n_features:
            features.notes.append("No column is left to cluster on.")
        return features

    def _model(self, found: Found, features: Features, n_rows: int) -> Model:
        """The model of a result, with what there is to know about the fit."""
        info = {"method": type(self).__name__, "parameters": self._settings(), "n_rows": n_rows}
        return build_model(
            found, features, {**info, "agreement": 1.0, "notes": list(dict.fromkeys(features.notes))}
        )

    def _fit_known_rows(self, features: Features) -> Found:
        if not features.n_features:
            return Found.nothing(features.n_rows)
        return self._fit(features) if self._gaps == "keep" else without_blank_rows(features, self._fit)

    def _adopt(self, found: Found, features: Features, frame: Frame) -> None:
        """Set the fitted attributes."""
        model = self._model(found, features, frame.n_rows)
        self.notes_: list[str] = list(model.info["notes"])
        self.assignment_ = model._assignment(found.rows)
        self.agreement_ = 1.0
        if found.approximate:
            self.agreement_ = float((model.labels(frame) == self.assignment_.labels).all(axis=1).mean())
            model = model._with(info=as_info({**model.info, "agreement": self.agreement_}))
        self.model_ = with_rules(model, frame) if self._keeps_rules else model
        self.labels_ = self.assignment_._view_labels(0)
        self.n_features_in_ = len(frame.names)
        self.__dict__.pop("feature_names_in_", None)
        if frame.named:
            self.feature_names_in_ = np.array(frame.names, dtype=object)

    def _settings(self) -> dict[str, Any]:
        """The parameters that shaped the result, with those chosen from the data filled in."""
        given = self.get_params(deep=False).items()
        values = {name: getattr(self, f"{name}_", None) if value is None else value for name, value in given}
        return {k: v for k, v in values.items() if v is not None and k not in ("n_jobs", "progress")}

    def predict(self, X: TableLike) -> Labels:
        """Each row's label in the first view; ``model_.labels`` gives all views."""
        frame = self._fitted_frame(X)
        rows = frame if frame.sparse is None or X is frame else X  # sparse rows score faster as they are
        return np.ascontiguousarray(self.model_.labels(rows, n_jobs=self.n_jobs)[:, 0])

    def _fitted_frame(self, X: TableLike) -> Frame:
        """New rows, after the checks that scikit-learn expects."""
        check_is_fitted(self, "model_")
        frame = as_frame(X)
        if not frame.named and len(frame.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(frame.names)} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input"
            )
        return frame

    def fit_predict(self, X: TableLike, y: Any = None) -> Labels:
        """Fit, and return ``labels_``."""
        return self.fit(X, y).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def without_blank_rows(features: Features, fit: Callable[[Features], Found]) -> Found:
    """Fit filled features. Only a row with nothing known still has gaps, and it is in no cluster."""
    first = features.select([0])
    if first.summary[0][0] == features.n_rows:
        return fit(features)
    kept = np.flatnonzero(~np.isnan(first.matrix()))
    found = fit(features.take(kept))
    return replace(found, rows=found.rows.renumber(kept, features.n_rows))


def _check_shape(frame: Frame) -> None:
    shape = (frame.n_rows, len(frame.names))
    if 0 in shape:
        what = "feature(s)" if frame.n_rows else "sample(s)"
        raise ValueError(f"the table is empty: 0 {what} (shape={shape}) while a minimum of 1 is required.")
    check_distinct(frame.names)


def _left_out(roles: Sequence[Role]) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for role in roles:
        if role.left_out and role.left_out != "not chosen":
            reasons.setdefault(role.left_out, []).append(role.input.name)
    return [f"Left out ({reason}): {listing(names)}." for reason, names in reasons.items()]


def _as_given(y: Any, frame: Frame) -> Assignment:
    """Known clusterings in any form: labels, label columns, a column's name, an Assignment or a Model."""
    if isinstance(y, str):
        (position,) = positions_of(frame, "y", [y])
        y = {y: frame.column(position)}
    if isinstance(y, Model):
        return y.assign(frame)
    given = y if isinstance(y, Assignment) else Assignment.from_labels(y, signs=True)
    if given.n_rows != frame.n_rows:
        raise ValueError(f"the given clustering has {given.n_rows} rows, but the table has {frame.n_rows}")
    return given


def build_model(found: Found, features: Features, info: dict[str, Any]) -> Model:
    """The model of a result, with the derived fields that its clusters need."""
    schema, sizes = features.schema, iter(found.rows.sizes())
    views = found.views or [View((), "region")]
    fields = schema.fields(views, found.fields)
    derived = schema.needed(field.name for field in fields)
    # A filled field looks at every column to see if the row is blank, but is about one.
    declare = any(field.dtype == "boolean" for field in derived)

    def finished(cluster: Cluster) -> Cluster:
        columns = cluster.columns
        if columns is None and declare:
            sources = frozenset().union(*(schema.sources[dim] for dim in cluster.dims))
            columns = tuple(schema.inputs[index].name for index in sorted(sources))
        return cluster._with(size=next(sizes), columns=columns)

    views = [view._with(clusters=tuple(map(finished, view.clusters))) for view in views]
    return Model(views, schema.inputs, found.measure, derived=derived, fields=fields, info=info)
