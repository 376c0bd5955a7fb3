"""How a row is compared with a centre: field by field, and then as a whole."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from multiclust.model.frozen import Part
from multiclust.model.inputs import Interval, Value

Compare: TypeAlias = Literal["absDiff", "gaussSim", "delta", "equal", "table"]
Kind: TypeAlias = Literal["distance", "similarity"]
Normalization: TypeAlias = Literal["none", "product", "inverse"]
MeasureName: TypeAlias = Literal[
    "squaredEuclidean",
    "euclidean",
    "cityBlock",
    "chebychev",
    "minkowski",
    "simpleMatching",
    "jaccard",
    "tanimoto",
    "binarySimilarity",
]

#: The named binary measures as coefficients of ``binarySimilarity``.
_BINARY = {
    "simpleMatching": (1.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0),
    "jaccard": (0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0),
    "tanimoto": (1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 1.0),
}


@dataclass(frozen=True)
class Measure(Part):
    """How the fields' comparisons combine into one score.

    Parameters
    ----------
    name : str
        One of PMML's nine comparison measures.
    normalization : {"none", "product", "inverse"}
        Multiplies the score by 1, by the number of the cluster's dims, or by its inverse.
    kind : {"distance", "similarity"}, optional
        Whether the lowest or the highest score wins. By default the binary measures are similarities.
    p : float
        The exponent of "minkowski".
    coefficients : sequence of 8 floats
        c00, c01, c10, c11, d00, d01, d10 and d11 of "binarySimilarity".
    """

    name: MeasureName = "squaredEuclidean"
    normalization: Normalization = "none"
    _: KW_ONLY
    kind: Kind | None = None
    p: float | None = None
    coefficients: Sequence[float] = ()

    def __post_init__(self) -> None:
        self._set(coefficients=tuple(map(float, self.coefficients)))
        self._set(kind=self.kind or ("similarity" if self.pair_weights else "distance"))
        self._check_choices(name=MeasureName, normalization=Normalization, kind=Kind)
        if (self.name == "minkowski") != (self.p is not None) or not (
            self.p is None or 0 < self.p < math.inf
        ):
            raise ValueError(f"minkowski, and no other measure, takes a positive finite p; got p={self.p}")
        wanted = 8 if self.name == "binarySimilarity" else 0
        if len(self.coefficients) != wanted or not all(map(math.isfinite, self.coefficients)):
            raise ValueError(f"{self.name} takes {wanted} finite coefficients, not {self.coefficients}")

    @property
    def pair_weights(self) -> Sequence[float]:
        """The eight coefficients of any binary measure; empty for the others."""
        return _BINARY.get(self.name, self.coefficients)

    @property
    def no_limit(self) -> float:
        """The multivariate deviation that every score meets."""
        return -math.inf if self.kind == "similarity" else math.inf


@dataclass(frozen=True)
class Field(Part):
    """A column or derived field that centres have a value for: PMML's ClusteringField.

    Parameters
    ----------
    name : str
    compare : {"absDiff", "gaussSim", "delta", "equal", "table"}
    weight : float
    gap_weight : float
        Its share in the factor that makes up for missing fields (``MissingValueWeights``).
    scale : float
        The difference at which "gaussSim" is one half.
    levels, matrix : sequence
        For "table": the field's values or ranges, and ``matrix[row's level][centre's level]``.
        Where the levels are words, a centre names one by its position, from 1.
    """

    name: str
    _: KW_ONLY
    compare: Compare = "absDiff"
    weight: float = 1.0
    gap_weight: float = 1.0
    scale: float | None = None
    levels: Sequence[Value | Interval] = ()
    matrix: Sequence[Sequence[float]] = ()

    def __post_init__(self) -> None:
        self._check_choices(compare=Compare)
        self._set(weight=float(self.weight), gap_weight=float(self.gap_weight), levels=tuple(self.levels))
        self._set(matrix=tuple(tuple(map(float, row)) for row in self.matrix))
        if not (0 <= self.weight < math.inf and 0 <= self.gap_weight < math.inf):
            raise ValueError(f"the weights of {self.name!r} must be finite and not negative")
        if self.compare == "gaussSim" and not (self.scale and 1e-150 < abs(self.scale) < 1e150):
            raise ValueError(f"gaussSim on {self.name!r} needs a non-zero similarity scale, not {self.scale}")
        sizes = {len(self.matrix), *map(len, self.matrix)}
        finite = all(math.isfinite(cell) for row in self.matrix for cell in row)
        if self.compare == "table" and not (self.levels and sizes == {len(self.levels)} and finite):
            raise ValueError(
                f"the table of {self.name!r} needs a row and a column of finite numbers for each level"
            )

    def no_limit(self, measure: Measure) -> float:
        """The univariate deviation that every comparison meets: -∞ where higher means closer."""
        if self.compare == "table":
            return measure.no_limit
        return -math.inf if self.compare in ("gaussSim", "equal") else math.inf
