"""What orthogonal clustering leaves of the rows, as fields that a model can compute."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from multiclust import _core
from multiclust._types import Floats, Labels
from multiclust.alternative._axes import add_axes, by_centers
from multiclust.alternative._several.sample import Sample
from multiclust.alternative._several.subspaces import Subspace
from multiclust.estimator import Features, Found
from multiclust.model import Apply, Constant, Expression, Linear, Ref


def _beside(fields: Features, names: Sequence[str], values: _core.Table) -> Features:
    categories = fields.categories + (None,) * len(names)
    return replace(
        fields, names=(*fields.names, *names), table=fields.table.beside(values), categories=categories
    )


@dataclass(frozen=True)
class Residual:
    """What is left of each row: ``(fields - origin) @ matrix``.

    The fields are the features and, after a view of variant 1, the length that it took from a
    row along each cluster's mean. ``matrix`` is kept as its difference from the identity.
    """

    fields: Features
    origin: Floats
    #: The matrix is [I; 0] - left @ right.
    left: Floats
    right: Floats
    #: The residuals of the sample's rows.
    rows: Floats

    def of(self, points: Floats) -> Floats:
        offsets = points - self.origin
        return offsets[:, : self.right.shape[1]] - offsets @ self.left @ self.right

    def weights(self, vectors: Floats) -> Floats:
        """For each vector, the fields' weights in its dot product with the residual."""
        weights = -(vectors @ self.right.T) @ self.left.T
        weights[:, : vectors.shape[1]] += vectors
        return weights

    def view(self, centers: Floats) -> Found:
        """The view in which a row joins the centre that is nearest to its residual."""
        weights = self.weights(centers)
        if len(self.origin) == centers.shape[1]:
            return by_centers(self.fields, self.origin + weights)
        offsets = (centers**2).sum(axis=1) - (weights**2).sum(axis=1)
        # An offset is the square of a centre's coordinate in a field that is always 0.
        zero = self.fields.add("offset", Constant(0.0))
        fields = _beside(self.fields, [zero], _core.Table(np.zeros((self.fields.n_rows, 1))))
        return by_centers(fields, np.c_[self.origin + weights, np.sqrt(offsets - offsets.min())])

    def clusters(self, labels: Labels) -> Subspace:
        """The clusters' mean residuals over all rows."""
        view = Subspace.of(self.fields.table, labels, self.right[:0])
        return replace(view, means=self.of(view.means))

    def moved(self, shift: Floats) -> "Residual":
        """Before the first view: about another origin."""
        return replace(self, origin=self.origin + shift, rows=self.rows - shift)

    def outside(self, axes: Floats) -> "Residual":
        """Variant 2: without a subspace."""
        rows = self.rows - self.rows @ axes.T @ axes
        return replace(self, left=np.c_[self.left, axes.T], right=np.r_[self.right, axes], rows=rows)

    def across(self, means: Floats, name: str, sample: Sample) -> "Residual":
        """Variant 1: each row without its part along the nearest mean."""
        fields, lengths = self.fields, np.linalg.norm(means, axis=1)
        units = means / np.where(lengths > 0, lengths, 1)[:, None]
        along = add_axes(fields, f"{name} along", self.weights(units), self.origin)
        closeness = [
            fields.add(f"{field} (closeness)", Linear([field], [length], -length * length / 2))
            for field, length in zip(along, lengths.tolist(), strict=True)
        ]
        best = fields.add(f"{name} closest", Apply("max", list(map(Ref, closeness))))
        ties = [Apply("equal", [Ref(field), Ref(best)]) for field in closeness]
        taken = []
        for label, field in enumerate(along):
            length: Expression = Apply("if", [ties[label], Ref(field), Constant(0.0)])
            if label:
                earlier = Apply("or", ties[:label]) if label > 1 else ties[0]
                length = Apply("if", [earlier, Constant(0.0), length])
            taken.append(fields.add(f"{field} (taken)", length))
        added = fields.evaluate(taken)
        return Residual(
            _beside(fields, taken, added.table),
            np.r_[self.origin, np.zeros(len(units))],
            block_diag(self.left, np.eye(len(units))),
            np.r_[self.right, units],
            self.rows - added.matrix(sample.rows) @ units,
        )
