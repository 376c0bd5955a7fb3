"""Views with enough centres for the index score as the exact kernel does."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import multiclust as mc
from multiclust.model import Field

NAMES = ["a", "b", "c", "d", "e"]
SUBSPACES = [["a", "c", "d"], ["b"], ["a", "b", "c", "d", "e"], ["c", "e"]]
measures = st.builds(
    mc.Measure,
    st.sampled_from(["euclidean", "euclidean", "squaredEuclidean", "cityBlock", "chebychev"]),
    normalization=st.sampled_from(["none", "none", "product", "inverse"]),
)
cases = given(st.integers(0, 2**32), measures, st.sampled_from([0.0, 1.7e9]), st.sampled_from([1.0, 0.1]))


def lattice(rng, shape, offset, step):
    """Values on a lattice, so that centres coincide and rows lie on the edges of regions."""
    return offset + step * rng.integers(0, 14, shape)


def rows_and_fields(rng, offset, step):
    X = lattice(rng, (600, 5), offset, step)
    odd = rng.random(X.shape) < 0.02
    X[odd] = rng.choice([np.nan, np.inf, 1e200, -3.0], odd.sum())
    weights = rng.choice([1.0, 0.25, 3.0], 5) if rng.random() < 0.4 else np.ones(5)
    return X, [Field(name, weight=weight) for name, weight in zip(NAMES, weights, strict=True)]


def pieces(cluster):
    """The cluster cut into parts too small for the index."""
    for start in range(0, len(cluster.centers), 100):
        parts = (cluster.centers, cluster.deviations, cluster.radii)
        yield mc.Cluster(
            cluster.dims, *(None if part is None else part[start : start + 100] for part in parts)
        )


@settings(max_examples=60)
@cases
def test_regions(seed, measure, offset, step):
    rng = np.random.default_rng(seed)
    X, fields = rows_and_fields(rng, offset, step)
    clusters, with_sides = [], rng.random() < 0.4
    for _ in range(12):
        dims, count = SUBSPACES[rng.integers(4)], rng.choice([1, 30, 300])
        centers = lattice(rng, (count, len(dims)), offset, step)
        centers[:, 0] = offset + (centers[:, 0] - offset) / 4 + step * rng.integers(12)
        radii = step * rng.choice([-1, 0, 1, 2**0.5, 2], count)
        sides = step * rng.choice([0, 1, 2], centers.shape) if with_sides else None
        radii[0] = np.inf if rng.random() < 0.1 else radii[0]
        clusters.append(mc.Cluster(dims, centers, sides, radii))

    def model(views):
        return mc.Model([mc.View(view, "region") for view in views], NAMES, measure, fields=fields)

    held = [(model([[piece] for piece in pieces(c)]).labels(X) == 0).any(axis=1) for c in clusters]
    held = np.transpose(held)
    np.testing.assert_array_equal(model([clusters]).assign(X).membership.toarray(), held)
    first = np.where(held.any(axis=1), held.argmax(axis=1), -1)
    np.testing.assert_array_equal(model([clusters]).labels(X)[:, 0], first)


@settings(max_examples=30)
@cases
def test_best_centres(seed, measure, offset, step):
    rng = np.random.default_rng(seed)
    X, fields = rows_and_fields(rng, offset, step)
    subspaces = [["a", "c", "d"], ["b", "c", "e"]][: rng.integers(1, 3)]
    clusters = [
        mc.Cluster(subspaces[rng.integers(len(subspaces))], lattice(rng, (150, 3), offset, 2 * step))
        for _ in range(30)
    ]
    model = mc.Model([mc.View(clusters)], NAMES, measure, fields=fields)
    # Distances always come from the exact kernel.
    distances = np.nan_to_num(model.distances(X), nan=np.inf)
    best = np.where(np.isfinite(distances).any(axis=1), distances.argmin(axis=1), -1)
    np.testing.assert_array_equal(model.labels(X)[:, 0], best)
    np.testing.assert_array_equal(model.assign(X).labels[:, 0], best)
