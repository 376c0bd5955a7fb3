"""Which columns put a row in its cluster, or kept it out of the nearest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from multiclust import _core
from multiclust._frame import Frame, as_frame
from multiclust._messages import counted
from multiclust._types import Floats, Labels, TableLike
from multiclust.describe.extent import Phrases
from multiclust.describe.sample import Column, read_columns
from multiclust.describe.units import Range, in_source
from multiclust.model import Cluster, Constant, Field, Linear, Model, Ref, View
from multiclust.model.pipeline import Pipeline
from multiclust.model.schema import Schema

#: Columns named in one explanation.
MAX_COLUMNS = 3


@dataclass(frozen=True)
class Explanation:
    """Why one row has its label in one view."""

    row: int
    view: str
    label: int
    #: The columns that decided, the strongest first.
    columns: tuple[str, ...]
    reason: str

    def __str__(self) -> str:
        return f"row {self.row}, {self.view}: {self.reason}"


class Explanations(tuple[Explanation, ...]):
    """An Explanation for each row and, within it, each view."""

    def __repr__(self) -> str:
        rest = [f"and {counted(len(self) - 50, 'more explanation')}"] if len(self) > 50 else []
        return "\n".join([*map(str, self[:50]), *rest])

    def to_frame(self) -> Any:
        """The same as a ``pyarrow.Table``."""
        import pyarrow as pa

        return pa.Table.from_pylist([vars(one) for one in self])


#: The columns that decided, and the reason in words.
Verdict = tuple[list[str], str]


def explain(model: Model, X: TableLike) -> Explanations:
    """See ``Model.explain``."""
    frame = as_frame(X)
    size = frame.n_rows * (600.0 * len(model.views) + 16 * (len(model.columns) + len(model.fields)))
    _core.check_memory(size, "the explanations", "explain fewer rows")
    labels, columns = model.labels(frame), read_columns(model, frame)
    by_view = []
    for view, own in zip(model.views, labels.T, strict=True):
        verdicts: dict[int, Verdict] = {}
        if view.assignment == "best" and view.clusters:
            verdicts.update(_Margins(model, view, frame).verdicts(own, columns))
        if view.clusters and (view.assignment == "region" or view.bounded) and len(verdicts) < len(own):
            regions = _Regions(model, view, frame, columns)
            verdicts.update(
                (row, regions.verdict(row, own[row])) for row in range(len(own)) if row not in verdicts
            )
        by_view.append(verdicts)

    def undecided(row: int) -> Verdict:
        unknown = [name for name, c in columns.items() if not np.isfinite(c.values[row])][:MAX_COLUMNS]
        return unknown, "in no cluster" + (f": {', '.join(unknown)} is missing or invalid" if unknown else "")

    def one(row: int, index: int) -> Explanation:
        names, reason = by_view[index].get(row) or undecided(row)
        return Explanation(row, model.views[index].name, int(labels[row, index]), tuple(names), reason)

    return Explanations(one(row, index) for row in range(frame.n_rows) for index in range(len(model.views)))


class _Margins:
    """A column's part in a win is what the lead over the runner-up loses when that column is hidden."""

    def __init__(self, model: Model, view: View, frame: Frame) -> None:
        self.view, self.groups = view, model._groups[view.name]
        self.model = _tolerant(model, view)
        self.table = self.model._scoring.pipeline.table(frame)
        self.sign = -1 if model.measure.kind == "similarity" else 1

    def _costs(self, table: _core.Table) -> Floats:
        return self.sign * self.model._scoring.scorer.distances(table)[0]

    def verdicts(self, labels: Labels, columns: Mapping[str, Column]) -> Iterator[tuple[int, Verdict]]:
        rows, reads = np.arange(len(labels)), self.model.required_columns
        costs = np.nan_to_num(self._costs(self.table), nan=np.inf, posinf=np.inf)
        costs[rows, labels] = np.inf
        rivals = np.where(np.isfinite(costs.min(axis=1)), costs.argmin(axis=1), -1)

        def lead(table: _core.Table) -> Floats:
            costs = np.nan_to_num(self._costs(table))
            return np.where(rivals < 0, 0, costs[rows, rivals]) - costs[rows, labels]

        padded = self.table.beside(_core.Table(np.broadcast_to(np.nan, (len(rows), 1))))
        hidden = (
            padded.select([len(reads) if j == gone else j for j in range(len(reads))])
            for gone in range(len(reads))
        )
        parts = lead(self.table)[:, None] - np.column_stack(
            [lead(table) for table in hidden] or [np.zeros(len(rows))]
        )
        for row in np.flatnonzero(labels >= 0).tolist():
            own = {self.model.columns[dim] for dim in self.groups[labels[row]].dims}
            order = [j for j in np.argsort(-parts[row], kind="stable") if reads[j] in own]
            order = [j for j in order if not np.isnan(columns[reads[j]].values[row])][:MAX_COLUMNS]
            strongest = parts[row, order[0]] if order else 0
            names = [reads[j] for j in order if strongest <= 0 or parts[row, j] >= 0.1 * strongest]
            rival = f" rather than {self.view.clusters[rivals[row]].name}" if rivals[row] >= 0 else ""
            because = f", because {', '.join(columns[name].text(row) for name in names)}" if names else ""
            yield row, (names, f"in {self.view.clusters[labels[row]].name}{rival}{because}")


def _tolerant(model: Model, view: View) -> Model:
    """The view's model, in which a hidden column simply adds nothing to a score or to a linear map."""
    schema, zeroed = Schema([column._with(required=False) for column in model.inputs]), dict[str, str]()
    schema.sources.update((field.name, model.sources(field.name)) for field in model.derived)
    for field in model.derived:
        if isinstance(node := field.expression, Linear):
            zeroed.update(
                (name, schema.add(name, Ref(name, 0.0))) for name in node.fields if name not in zeroed
            )
            field = replace(field, expression=replace(node, fields=[zeroed[name] for name in node.fields]))
        schema.derived[field.name] = field
    # This field outweighs all others in the adjustment for gaps, which so becomes 1.
    anchor = (
        []
        if model.measure.pair_weights
        else [Field(schema.add("anchor", Constant(0.0)), weight=0, gap_weight=1e30)]
    )
    clusters = [
        Cluster([*c.dims, *(field.name for field in anchor)], np.pad(c.centers, [(0, 0), (0, len(anchor))]))
        for c in view.clusters
    ]
    derived, fields = list(schema.derived.values()), [*model.fields, *anchor]
    return Model([View(clusters)], schema.inputs, model.measure, derived=derived, fields=fields)


class _Regions:
    """Holds a row against the sides of its region, or of the one that it misses by least."""

    def __init__(self, model: Model, view: View, frame: Frame, columns: Mapping[str, Column]) -> None:
        self.model, self.view, self.columns, self.phrases = model, view, columns, Phrases(model)
        self.groups = model._groups[view.name]
        dims = list(dict.fromkeys(dim for cluster in view.clusters for dim in cluster.dims))
        pipeline, slots = (
            Pipeline(model.inputs, model.derived, dims),
            {dim: slot for slot, dim in enumerate(dims)},
        )
        self.values = pipeline.evaluate(pipeline.table(frame), dims)
        self.slots = [[slots[dim] for dim in cluster.dims] for cluster in view.clusters]
        self.reach = [self.phrases.reach(cluster) for cluster in view.clusters]

    def _closest(self, row: int, label: int) -> tuple[float, int, int, Floats]:
        """The cluster's best centre, and how far out the row is on each side; 1 is on the edge."""
        gaps, reach = (
            np.abs(self.values[row, self.slots[label]] - self.view.clusters[label].centers),
            self.reach[label],
        )
        with np.errstate(all="ignore"):
            out = np.where(np.isinf(reach) | (gaps == 0), 0, np.nan_to_num(gaps / reach, nan=1e6, posinf=1e3))
        misses = (out > 1).sum(axis=1) + out.max(axis=1) / (1 + out.max(axis=1))
        return float(misses.min()), label, int(misses.argmin()), out[misses.argmin()]

    def verdict(self, row: int, label: int) -> Verdict:
        candidates = [label] if label >= 0 else range(len(self.view.clusters))
        _, nearest, index, out = min(
            (self._closest(row, one) for one in candidates), key=lambda found: found[0]
        )
        cluster, slots = (
            self.view.clusters[nearest],
            np.argsort(out if label >= 0 else -out, kind="stable").tolist(),
        )
        if label < 0:
            slots = [slot for slot in slots if out[slot] > 1] or slots
        own = {self.model.columns[dim] for dim in self.groups[nearest].dims} & self.columns.keys()
        facts: dict[str, str] = {}
        for slot in slots:
            center, reach = float(cluster.centers[index, slot]), float(self.reach[nearest][index, slot])
            side = in_source(self.phrases.derived, Range(cluster.dims[slot], center - reach, center + reach))
            shown = isinstance(side, Range) or (side and label < 0)
            sources = [self.model.columns[j] for j in sorted(self.model.sources(cluster.dims[slot]))]
            for name in [side.column] if side else [name for name in sources if name in own]:
                bound = (
                    f" ({'within' if label >= 0 else 'needs'} {side})" if shown and np.isfinite(reach) else ""
                )
                facts.setdefault(name, self.columns[name].text(row) + bound)
        names = list(facts)[:MAX_COLUMNS]
        opening = (
            f"in {cluster.name}, because"
            if label >= 0
            else f"in no cluster; kept out of {cluster.name}, because"
        )
        return names, f"{opening} {', '.join(facts[name] for name in names)}"
