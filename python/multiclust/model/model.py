"""The Model: what every method returns, every file holds, and the scorer applies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, overload

from multiclust import _core
from multiclust._frame import check_distinct
from multiclust._messages import listing
from multiclust._runtime import running
from multiclust._types import Floats, Labels, PathLike, TableLike
from multiclust.assignment import Assignment, Group
from multiclust.model.clusters import Cluster, View
from multiclust.model.expressions import Derived, in_order
from multiclust.model.frozen import NO_INFO, Part, as_info
from multiclust.model.inputs import DataType, Input
from multiclust.model.measure import Field, Measure, MeasureName
from multiclust.model.outputs import Output, Outputs
from multiclust.model.scoring import Scoring
from multiclust.model.values import typed_derived, typed_field, typed_outputs

if TYPE_CHECKING:
    import pyarrow as pa

    from multiclust.describe.explain import Explanations
    from multiclust.describe.rules import Rule

T = TypeVar("T")
Dialect: TypeAlias = Literal["subspace", "standard"]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model(Part):
    """Views of clusters over the columns of a table. Immutable, picklable and thread-safe.

    Parameters
    ----------
    views : sequence of View
        None at all is one empty view.
    inputs : sequence of str or Input
        Every column of the table, in order. A name alone is a numeric column.
    measure : Measure or str
    derived : sequence of Derived
        Fields computed from the columns, such as scaled values, bins or rotations.
    fields : sequence of str or Field, optional
        What centres are compared on, and how. By default the columns and derived fields that
        some cluster names, compared by absolute difference. Scores add up in this order.
    output_fields : sequence of Output
        The columns of `outputs`.
    info : mapping, optional
        Descriptive data, such as the method and its parameters, saved with the model.

    Examples
    --------
    >>> young, old = Cluster(["age"], [25]), Cluster(["age"], [60])
    >>> Model([View([young, old])], ["age", "income"]).labels([[30, 1200], [70, 900]]).tolist()
    [[0], [1]]
    """

    views: tuple[View, ...]
    inputs: tuple[Input, ...]
    measure: Measure
    derived: tuple[Derived, ...]
    fields: tuple[Field, ...]
    output_fields: tuple[Output, ...]
    info: Mapping[str, Any]

    def __init__(
        self,
        views: Sequence[View],
        inputs: Sequence[str | Input],
        measure: Measure | MeasureName = "squaredEuclidean",
        *,
        derived: Sequence[Derived] = (),
        fields: Sequence[str | Field] | None = None,
        output_fields: Sequence[Output] = (),
        info: Mapping[str, Any] = NO_INFO,
    ) -> None:
        self._set(
            inputs=tuple(column if isinstance(column, Input) else Input(str(column)) for column in inputs),
            measure=measure if isinstance(measure, Measure) else Measure(measure),
            info=as_info(info),
        )
        check_distinct([*self.columns, *(field.name for field in derived)], "column and derived field")
        self._set(derived=in_order(derived, self.columns))
        types = self._types
        self._set(derived=tuple(typed_derived(field, types) for field in self.derived))
        given = None if fields is None else [f if isinstance(f, Field) else Field(f) for f in fields]
        names = self.columns if given is None else [field.name for field in given]
        views = [_with_named_dims(view, names) for view in views] or [View((), "region")]
        used = {dim for view in views for cluster in view.clusters for dim in cluster.dims}
        used |= {name for view in views for c in view.clusters if c.outside for name in c.outside.fields}
        given = [Field(name) for name in types if name in used] if given is None else given
        self._set(fields=tuple(typed_field(field, types) for field in given))
        check_distinct([field.name for field in self.fields], "field")
        places = {field.name: (place, field) for place, field in enumerate(self.fields)}
        if unknown := sorted((used - places.keys()) | (places.keys() - types.keys())):
            raise ValueError(
                f"{listing(unknown)} is not among the model's fields or columns ({listing(types)})"
            )
        self._set(views=tuple(self._settled(view, index, places) for index, view in enumerate(views)))
        check_distinct([view.name for view in self.views], "view")
        if unknown := sorted({name for c in self.clusters for name in c.columns or ()} - set(self.columns)):
            raise ValueError(f"a cluster declares {listing(unknown)}, which is not among the model's columns")
        self._set(output_fields=typed_outputs(output_fields, types))
        self._scoring, self._outputs  # noqa: B018  (compiling is the last check)

    def _settled(self, view: View, index: int, places: Mapping[str, tuple[int, Field]]) -> View:
        clusters = tuple(c._settled(label, places, self.measure) for label, c in enumerate(view.clusters))
        return view._with(clusters=clusters, name=view.name or f"view_{index + 1}")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every column of the training table, in order."""
        return tuple(column.name for column in self.inputs)

    @cached_property
    def clusters(self) -> tuple[Cluster, ...]:
        """The clusters of all views, in order."""
        return tuple(cluster for view in self.views for cluster in view.clusters)

    @property
    def required_columns(self) -> tuple[str, ...]:
        """The columns that a frame needs in order to be scored."""
        return tuple(dict.fromkeys(self._scoring.pipeline.reads))

    @cached_property
    def _types(self) -> dict[str, DataType]:
        """Every column and derived field, with its declared type."""
        return {c.name: c.dtype for c in self.inputs} | {field.name: field.dtype for field in self.derived}

    @cached_property
    def _sources(self) -> dict[str, int]:
        """For each field, a bit for every column that it depends on. Sets would be large in long chains."""
        sources = {name: 1 << index for index, name in enumerate(self.columns)}
        for field in self.derived:
            sources[field.name] = reduce(or_, (sources[name] for name in field.uses), 0)
        return sources

    def sources(self, field: str) -> frozenset[int]:
        """The positions of the columns that a field depends on."""
        return frozenset(self._columns_behind([field]))

    def _columns_behind(self, fields: Sequence[str]) -> Iterator[int]:
        bits = reduce(or_, (self._sources[name] for name in fields), 0)
        while bits:
            yield (lowest := bits & -bits).bit_length() - 1
            bits ^= lowest

    @cached_property
    def _scoring(self) -> Scoring:
        return Scoring(self)

    @cached_property
    def _outputs(self) -> Outputs:
        return Outputs(self, self.output_fields)

    @cached_property
    def _groups(self) -> dict[str, list[Group]]:
        behind = cache(lambda names: tuple(self._columns_behind(names)))

        def group(cluster: Cluster) -> Group:
            return Group(cluster.name, behind(cluster.dims if cluster.columns is None else cluster.columns))

        return {view.name: [group(cluster) for cluster in view.clusters] for view in self.views}

    def _assignment(self, rows: _core.RowSets) -> Assignment:
        """The Assignment in which this model's clusters have these rows."""
        return Assignment(rows, self._groups, self.columns)

    def _score(
        self, method: Callable[[_core.Table], tuple[T, dict[int, int]]], X: TableLike, n_jobs: int | None
    ) -> T:
        with nullcontext() if n_jobs is None else running(n_jobs):  # `running` would slow a single row
            result, invalid = method(self._scoring.pipeline.table(X))
        if invalid:
            self._scoring.warn(invalid)
        return result

    def labels(self, X: TableLike, *, n_jobs: int | None = None) -> Labels:
        """Each row's cluster in each view.

        Parameters
        ----------
        X : array or table
            An array has exactly ``columns``. A pandas, polars or pyarrow table is matched by
            name and needs only ``required_columns``.
        n_jobs : int, optional
            Threads; by default all allowed cores.

        Returns
        -------
        int32 array of shape (n_rows, n_views)
            The position in the view of the nearest cluster ("best"), or of the first that holds
            the row ("region"); -1 for no cluster.
        """
        if hasattr(type(X), "tocsr"):
            with running(n_jobs):
                if (labels := self._scoring.sparse_labels(X)) is not None:
                    return labels
        return self._score(self._scoring.scorer.labels, X, n_jobs)

    def assign(self, X: TableLike, *, n_jobs: int | None = None) -> Assignment:
        """Every membership of every row. The arguments are those of `labels`."""
        return self._assignment(self._score(self._scoring.scorer.assign, X, n_jobs))

    def distances(self, X: TableLike, *, n_jobs: int | None = None) -> Floats:
        """The distance, or similarity, to each cluster's best centre; NaN where it is undefined.

        The result has shape (n_rows, n_clusters). The arguments are those of `labels`.
        """
        return self._score(self._scoring.scorer.distances, X, n_jobs)

    def outputs(self, X: TableLike, *, n_jobs: int | None = None) -> "pa.Table":
        """The model's final ``output_fields`` (PMML's Output), a column each; null for no result.

        The arguments are those of `labels`.
        """
        with running(n_jobs):
            table, invalid = self._outputs.evaluate(X)
        if invalid:
            self._scoring.warn(invalid, stacklevel=3)
        return table.select([field.name for field in self.output_fields if field.final])

    def rules(self, X: TableLike) -> "list[Rule]":
        """For each cluster, a short rule in the table's columns, with its precision and recall there."""
        from multiclust.describe.rules import find_rules

        return find_rules(self, X)

    def explain(self, X: TableLike) -> "Explanations":
        """Why each row is where it is, in each view."""
        from multiclust.describe.explain import explain

        return explain(self, X)

    def plot(self, X: TableLike) -> Any:
        """A matplotlib figure of each view's clusters among these rows."""
        from multiclust.describe.plot import plot

        return plot(self, X)

    def report(self, X: TableLike, path: PathLike | None = None) -> str | None:
        """One HTML page on the clusters among these rows. Without a path, the text is returned."""
        from multiclust.describe.report import report

        return report(self, X, path)

    @overload
    def to_pmml(self, path: None = None, dialect: Dialect = ..., *, verify: TableLike = None) -> str: ...
    @overload
    def to_pmml(self, path: PathLike, dialect: Dialect = ..., *, verify: TableLike = None) -> None: ...
    def to_pmml(
        self, path: PathLike | None = None, dialect: Dialect = "subspace", *, verify: TableLike = None
    ) -> str | None:
        """Save the model, so that `multiclust.read_pmml` gives back an equal one.

        Parameters
        ----------
        path : path, optional
            The file is replaced whole or not at all. Without a path, the text is returned.
        dialect : {"subspace", "standard"}
            PMML 4.4 with the subspace extension, or plain PMML 4.4 for other engines.
        verify : array or table, optional
            Rows to embed with their labels as ModelVerification, which a reader then checks.
        """
        from multiclust.pmml.writer import write_pmml

        return write_pmml(self, path, dialect, verify)

    def to_sql(self, table: str | Sequence[str], dialect: str = "duckdb") -> str:
        """One ``SELECT`` over the table that adds a label column per view, named as the view.

        Parameters
        ----------
        table : str or sequence of str
            The table's name, or its parts, such as ``("schema", "table")``.
        dialect : {"duckdb", "postgresql", "sqlite", "spark"}
        """
        from multiclust.export.sql import to_sql

        return to_sql(self, table, dialect)

    @staticmethod
    def from_sklearn(estimator: Any) -> "Model":
        """The model of a fitted KMeans, MiniBatchKMeans, GaussianMixture or DBSCAN.

        It may be the last step of a Pipeline of scalers and PCA.
        """
        from multiclust.export.from_sklearn import from_sklearn

        return from_sklearn(estimator)

    def __repr__(self) -> str:
        from multiclust.describe.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from multiclust.describe.summary import as_html

        return as_html(self)

    def __hash__(self) -> int:
        return hash((self.columns, self.measure, len(self.clusters)))


def _with_named_dims(view: View, names: Sequence[str]) -> View:
    if not isinstance(view, View):
        raise TypeError(f"a model holds View objects, not {type(view).__name__}")

    def name_of(dim: Any) -> str:
        if not isinstance(dim, str) and dim not in range(len(names)):
            raise ValueError(f"dim {dim!r} is neither a name nor a position among {listing(names)}")
        return str(dim) if isinstance(dim, str) else names[dim]

    def named(cluster: Cluster) -> Cluster:
        if set(map(type, cluster.dims)) == {str}:
            return cluster
        dims = tuple(map(name_of, cluster.dims))
        return cluster if dims == cluster.dims else Cluster(**{**cluster._arguments(), "dims": dims})

    return view._with(clusters=tuple(map(named, view.clusters)))
