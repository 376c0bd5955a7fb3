"""Where a cluster lies, as phrases in the user's names and units."""

import numpy as np

from multiclust._messages import counted
from multiclust._types import Floats
from multiclust.describe.units import Levels, Range, in_source, number
from multiclust.model import Cluster, Model, View

#: No line shows as many. Further columns are only named, so that they can be counted.
_MOST_PHRASES = 50


class Phrases:
    """Describes the clusters of one model from the model alone."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.derived = {field.name: field.expression for field in model.derived}
        self.fields = {field.name: field for field in model.fields}
        self._known_spans: dict[str, dict[str, Range]] = {}

    def of(self, view: View, cluster: Cluster) -> list[str]:
        """The bounds of a region, or else the centre; the most telling first where that is known."""
        if rule := cluster.info.get("rule"):
            return [str(rule)]
        if isinstance(typical := cluster.info.get("typical"), dict):
            return [_near(name, value) for name, value in typical.items()]
        reach = self.reach(cluster) if view.assignment == "region" else np.full_like(cluster.centers, np.inf)
        declared = set(self.model.columns if cluster.columns is None else cluster.columns)
        phrases, mixed, spans = [], set[int](), self._spans(view)
        slots = iter(self._order(view, cluster))
        for slot in slots:
            dim, centers = cluster.dims[slot], cluster.centers[:, slot]
            if bounded := np.isfinite(reach[:, slot]).all():
                low, high = (centers - reach[:, slot]).min(), (centers + reach[:, slot]).max()
            else:
                low = high = (centers / len(centers)).sum()
            found = in_source(self.derived, Range(dim, float(low), float(high)))
            if found is None:
                mixed |= self.model.sources(dim)
            elif found.column not in declared or (isinstance(found, Levels) and found.negated):
                continue
            elif isinstance(found, Range) and not bounded and found.low == found.high:
                phrases.append(_near(found.column, found.low, self._spacing(spans.get(dim))))
            else:
                phrases.append(str(found))
            if len(phrases) == _MOST_PHRASES:
                rest = self.model._columns_behind([cluster.dims[slot] for slot in slots])
                phrases += [self.model.columns[j] for j in rest if self.model.columns[j] in declared]
        if names := [self.model.columns[j] for j in sorted(mixed) if self.model.columns[j] in declared]:
            phrases += [f"a mix of {names[0]}", *names[1:]]
        several = len(cluster.centers) > 1
        return (
            [f"{counted(len(cluster.centers), 'centre')}: {phrases[0]}", *phrases[1:]]
            if several and phrases
            else phrases
        )

    def reach(self, cluster: Cluster) -> Floats:
        """How far each centre's region extends along each dim."""
        measure, fields = self.model.measure, [self.fields[dim] for dim in cluster.dims]
        reach = np.full_like(cluster.centers, np.inf) if cluster.deviations is None else cluster.deviations
        if cluster.radii is not None and measure.kind == "distance" and not measure.pair_weights:
            factor = {"none": 1, "product": 1 / len(fields), "inverse": len(fields)}[measure.normalization]
            power = measure.p or (2 if "uclidean" in measure.name else 1)
            radii = np.maximum(cluster.radii[:, None], 0) * factor
            radii = np.sqrt(radii) if measure.name == "squaredEuclidean" else radii
            with np.errstate(all="ignore"):
                reach = np.fmin(reach, radii / np.array([field.weight for field in fields]) ** (1 / power))
        return np.where([field.compare == "absDiff" for field in fields], reach, np.inf)

    @staticmethod
    def _rivals(view: View, cluster: Cluster) -> list[Cluster]:
        return [other for other in view.clusters[:50] if other.dims == cluster.dims]

    def _order(self, view: View, cluster: Cluster) -> list[int]:
        """In a best view, the dims in which the centre differs most from its rivals come first."""
        rivals = self._rivals(view, cluster)
        if view.assignment == "region" or len(rivals) < 2 or len(cluster.dims) <= 5:
            return list(range(len(cluster.dims)))
        with np.errstate(all="ignore"):
            gaps = np.abs(
                cluster.centers.mean(axis=0) - np.mean([r.centers.mean(axis=0) for r in rivals], axis=0)
            )
        return np.argsort(-gaps, kind="stable").tolist()  # type: ignore[no-any-return]

    def _spans(self, view: View) -> dict[str, Range]:
        """The range of the view's first centres in each of their dims."""
        if view.name not in self._known_spans:
            values: dict[str, list[float]] = {}
            for cluster in view.clusters[:50]:
                for dim, value in zip(cluster.dims, cluster.centers[0].tolist(), strict=True):
                    values.setdefault(dim, []).append(value)
            self._known_spans[view.name] = {dim: Range(dim, min(v), max(v)) for dim, v in values.items()}
        return self._known_spans[view.name]

    def _spacing(self, span: Range | None) -> float:
        """How far centres spread in their own column, so that enough digits are shown."""
        found = span and in_source(self.derived, span)
        return found.high - found.low if isinstance(found, Range) else 0.0


def _near(column: str, value: object, span: float = 0.0) -> str:
    return f"{column} ~ {number(value, span)}" if isinstance(value, int | float) else f"{column} is {value}"
