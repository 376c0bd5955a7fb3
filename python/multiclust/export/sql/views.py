"""A view's label as SQL: the scorer's arithmetic, in the scorer's order."""

import math
from collections.abc import Mapping

from multiclust.export.regions import Limit, region_of
from multiclust.export.sql.dialects import Dialect
from multiclust.export.sql.fields import formula
from multiclust.export.sql.query import MAX_TERMS, Sql, case, chain, fold
from multiclust.model import Cluster, Field, Model, View

#: Up to this many centre values, a longer query costs the planner next to nothing.
_SHORT = 2000


class Labeller:
    """Writes the labels of one model over the SQL of its fields."""

    def __init__(self, model: Model, dialect: Dialect, values: Mapping[str, Sql]) -> None:
        self.model, self.measure, self.dialect, self.values = model, model.measure, dialect, values
        self.fields = {field.name: field for field in model.fields}
        self.infinity = self.number(math.inf)
        self._is_short = sum(cluster.centers.size for cluster in model.clusters) <= _SHORT
        self._adjustments: dict[tuple[str, ...], Sql] = {}

    def number(self, value: float) -> Sql:
        return Sql(self.dialect.number(float(value)), literal=True)

    def label(self, view: View) -> Sql:
        """The position of the row's cluster, or -1."""
        centers = [
            (str(label), c, index) for label, c in enumerate(view.clusters) for index in range(len(c.centers))
        ]
        if view.assignment == "region" or not centers:
            return case([(self._holds(cluster, index), label) for label, cluster, index in centers], "-1")
        scores = [self._score(cluster, index) for _, cluster, index in centers]
        keys = [self._key(score) for score in scores]
        best = fold(f"{self.dialect.least}(%s)", ", ", keys)
        results: list[Sql | str] = [label for label, _, _ in centers]
        if view.bounded:
            holds = [
                self._holds(cluster, index, score)
                for (_, cluster, index), score in zip(centers, scores, strict=True)
            ]
        if view.bounded == "own":
            results = [case([(test, label)], "-1") for test, label in zip(holds, results, strict=True)]
        winner = case(zip((Sql("{0} = {1}", key, best) for key in keys), results, strict=True))
        tests = [Sql("{0} < {1}", best, self.infinity)]
        if view.bounded == "any":
            tests.append(case([(test, "TRUE") for test in holds], "FALSE"))
        return case([(chain("AND", tests), winner)], "-1")

    def _key(self, score: Sql) -> Sql:
        """Lowest for the best score, and at least infinity for an undefined one."""
        if self.measure.kind == "distance":
            return Sql("COALESCE({0}, {1})", score, self.infinity)
        return Sql("CASE WHEN abs({0}) < {1} THEN -{0} ELSE {1} END", score, self.infinity)

    def _compare(self, field: Field, y: float) -> Sql:
        x, center = self.values[field.name], self.number(y)
        if field.compare == "gaussSim" and field.scale:
            numbers = (self.number(-math.log(2)), self.number(field.scale * field.scale))
            return formula(
                "exp", self.dialect, Sql("({2} * ({0} - {1}) * ({0} - {1}) / {3})", x, center, *numbers)
            )
        if field.compare == "table":
            column = self.model._scoring.level_of(field, y)
            return case(
                (Sql(f"{{0}} = {level}", x), self.number(row[column]))
                for level, row in enumerate(field.matrix)
            )
        if field.compare == "absDiff":
            return Sql("abs({0} - {1})", x, center)
        same, other = (1, 0) if field.compare == "equal" else (0, 1)
        return Sql(
            "CASE WHEN {0} = {1} THEN {2} WHEN {0} <> {1} THEN {3} END",
            x,
            center,
            self.number(same),
            self.number(other),
        )

    def _term(self, field: Field, y: float) -> Sql:
        """One field's share of the score; NULL for a gap."""
        x, name = self.values[field.name], self.measure.name
        if self.measure.p:
            term = formula("pow", self.dialect, self._compare(field, y), self.number(self.measure.p))
        elif name in ("cityBlock", "chebychev"):
            term = self._compare(field, y)
        elif field.compare == "absDiff":
            term = Sql("(({0} - {1}) * ({0} - {1}))", x, self.number(y))
        else:
            term = chain("*", [self._compare(field, y), self._compare(field, y)])
        return term if field.weight == 1 else Sql("{0} * {1}", self.number(field.weight), term)

    def _terms(self, pairs: list[tuple[Field, float]], for_gap: float) -> list[Sql]:
        return [Sql("COALESCE({0}, {1})", self._term(*pair), self.number(for_gap)) for pair in pairs]

    def _adjustment(self, dims: tuple[str, ...]) -> Sql:
        """The factor that makes up for gaps; NULL if nothing is known about the row."""
        if dims not in self._adjustments:
            known = {dim: Sql("{0} IS NOT NULL", self.values[dim]) for dim in dims if self.model.sources(dim)}
            factor, total = self.number(1), 0.0
            if not self.measure.pair_weights:
                shares = []
                for dim in dims:
                    total += self.fields[dim].gap_weight
                    weight = self.number(self.fields[dim].gap_weight)
                    shares.append(Sql("CASE WHEN {0} IS NULL THEN 0 ELSE {1} END", self.values[dim], weight))
                factor = Sql("{0} / NULLIF({1}, 0)", self.number(total), chain("+", shares))
            self._adjustments[dims] = (
                case([(chain("OR", list(known.values())), factor)]) if known else self.number(math.nan)
            )
        return self._adjustments[dims]

    def _has_shortcut(self, cluster: Cluster) -> bool:
        """Whether the plain sum, which is quicker and is the score of a row with no gap, is tried first."""
        return (
            self._is_short
            and not (self.measure.pair_weights or self.measure.name == "chebychev")
            and 1 < len(cluster.dims) <= MAX_TERMS
            and all(self.fields[dim].gap_weight == 1 and self.model.sources(dim) for dim in cluster.dims)
        )

    def _score(self, cluster: Cluster, index: int) -> Sql:
        measure, dialect = self.measure, self.dialect
        pairs = [
            (self.fields[dim], y)
            for dim, y in zip(cluster.dims, cluster.centers[index].tolist(), strict=True)
        ]
        if measure.pair_weights:
            score = Sql("({0} / NULLIF({1}, 0))", self._pairs(pairs, 0), self._pairs(pairs, 4))
        elif measure.name == "chebychev":
            score = fold(f"{dialect.greatest}(%s)", ", ", self._terms(pairs, -math.inf))
        else:
            score = chain("+", self._terms(pairs, 0))
        score = Sql("({0} * {1})", score, self._adjustment(tuple(cluster.dims)))
        if self._has_shortcut(cluster):
            score = Sql("COALESCE({0}, {1})", chain("+", [self._term(*pair) for pair in pairs]), score)
        if measure.p:
            score = formula("pow", dialect, score, self.number(1 / measure.p))
        elif measure.name == "euclidean":
            score = Sql("sqrt({0})", score)
        if measure.normalization == "none":
            return score
        return chain("*" if measure.normalization == "product" else "/", [score, self.number(len(pairs))])

    def _pairs(self, pairs: list[tuple[Field, float]], start: int) -> Sql:
        """A binary measure's numerator or denominator."""
        terms = []
        for x, y in ((1, 1), (1, 0), (0, 1), (0, 0)):
            hits = [
                Sql(f"CASE WHEN {{0}} = {x} THEN 1 ELSE 0 END", self.values[f.name])
                for f, at in pairs
                if at == y
            ]
            weight = self.number(self.measure.pair_weights[start + 2 * x + y])
            terms += [Sql("{0} * {1}", weight, chain("+", hits))] if hits else []
        return chain("+", terms)

    def _holds(self, cluster: Cluster, index: int, score: Sql | None = None) -> Sql:
        """Whether one centre's region holds the row. NULL is no."""

        def meets(value: Sql, limit: Limit) -> Sql:
            return Sql("{0} >= {1}" if limit.is_floor else "{0} <= {1}", value, self.number(limit.value))

        sides, radius, needs_score = region_of(self.model, self.fields, cluster, index)
        tests = [meets(self._compare(field, y), limit) for field, y, limit in sides]
        if radius:
            tests += [Sql("{0} IS NOT NULL", self.values[dim]) for dim in cluster.dims]
            tests.append(meets(score or self._score(cluster, index), radius))
        elif needs_score:
            tests.append(Sql("abs({0}) < {1}", score or self._score(cluster, index), self.infinity))
        return chain("AND", tests)
