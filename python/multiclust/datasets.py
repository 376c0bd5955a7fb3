"""Generated tables with known clusters. Each ``make_`` function returns the data and its truth."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from multiclust._messages import check_choice
from multiclust._types import Floats
from multiclust.assignment import Assignment

__all__ = ["demo_table", "make_customers", "make_sources", "make_subspace_clusters", "make_views"]


def make_subspace_clusters(
    n_rows: int = 1000,
    n_columns: int = 10,
    n_clusters: int = 5,
    n_dims: int | tuple[int, int] | None = None,
    *,
    noise: float = 0.1,
    spread: float = 0.02,
    shape: Literal["bell", "flat"] = "bell",
    imbalance: float = 1.0,
    overlap: float = 0.0,
    skew: float = 0.0,
    random_state: int | None = 0,
) -> tuple[Floats, Assignment]:
    """Clusters that are each tight in their own columns, and uniform on [0, 1] in the others.

    Parameters
    ----------
    n_rows, n_columns, n_clusters : int
    n_dims : int or (int, int), optional
        The relevant columns of a cluster, or their least and greatest number. By default 5, or
        one fewer than the columns of a narrower table.
    noise : float
        The share of rows that are in no cluster.
    spread : float
        A cluster's standard deviation in its columns.
    shape : {"bell", "flat"}
        Normal, or uniform in a box.
    imbalance : float
        The size of the first cluster over that of the last.
    overlap : float
        The share of each cluster's own rows that are also in the next. The two then have the
        same centre in the columns that they share.
    skew : float
        Stretches every column by ``exp(skew * x)``, back onto [0, 1]; 3 gives a long right tail.
    random_state : int, optional
    """
    _check(1, n_rows=n_rows, n_columns=n_columns, n_clusters=n_clusters, imbalance=imbalance)
    _check(0, 1, noise=noise, overlap=overlap, spread=spread)
    _check(-50, 50, skew=skew)
    check_choice("shape", shape, ("bell", "flat"))
    widths = np.broadcast_to(max(1, min(5, n_columns - 1)) if n_dims is None else n_dims, 2).tolist()
    _check(1, n_columns - (overlap > 0), n_dims=widths[1])
    _check(1, widths[1], n_dims=widths[0])
    weights = np.geomspace(imbalance, 1, n_clusters)
    sizes = (int(n_rows * (1 - noise)) * weights // weights.sum()).astype(int)
    if not sizes.all():
        raise ValueError("a cluster would be empty; raise n_rows, or lower n_clusters, noise or imbalance")

    rng = np.random.default_rng(random_state)
    X = rng.random((n_rows, n_columns))
    clusters = []
    previous: dict[int, float] = {}
    start = borrowed = 0
    for size in sizes.tolist():
        dims = _draw_dims(rng, n_columns, widths, set(previous))
        draws = zip(dims, rng.uniform(0.15, 0.85, len(dims)), strict=True)
        center = [previous.get(dim, value) for dim, value in draws]
        rows, cells = slice(start - borrowed, start + size), (borrowed + size, len(dims))
        offsets = rng.standard_normal(cells) if shape == "bell" else rng.uniform(-(3**0.5), 3**0.5, cells)
        X[rows, dims] = center + spread * offsets
        clusters.append((rows, dims))
        start, borrowed = start + size, int(overlap * size)
        if overlap:
            previous = dict(zip(dims, center, strict=True))
    if skew:
        X = np.expm1(skew * X) / np.expm1(skew)
    order = rng.permutation(n_rows)
    members = [((order >= rows.start) & (order < rows.stop), dims) for rows, dims in clusters]
    return X[order], Assignment.from_clusters(members, n_rows)


def _draw_dims(rng: np.random.Generator, n_columns: int, widths: list[int], other: set[int]) -> list[int]:
    """Columns that neither contain, nor lie within, those of an overlapping cluster."""
    while True:
        width = widths[0] if widths[0] == widths[1] else rng.integers(widths[0], widths[1] + 1)
        dims = set(rng.choice(n_columns, width, replace=False).tolist())
        if not other or (dims - other and other - dims):
            return sorted(dims)


def make_views(
    n_rows: int = 1000,
    n_clusters: Sequence[int] = (3, 4),
    n_dims: int | Sequence[int] = 2,
    *,
    n_noise_columns: int = 0,
    separation: float = 8.0,
    rotate: bool = False,
    random_state: int | None = 0,
) -> tuple[Floats, Assignment]:
    """Several independent clusterings of the same rows, each in its own block of columns.

    Parameters
    ----------
    n_rows : int
    n_clusters : sequence of int
        The clusters of each view. They are normal, with standard deviation 1.
    n_dims : int or sequence of int
        The columns of each view.
    n_noise_columns : int
        Further columns, standard normal, after those of the views.
    separation : float
        The distance between the two closest centres of a view.
    rotate : bool
        Mix all columns by a random rotation, so that every view spans all of them.
    random_state : int, optional
    """
    counts = np.atleast_1d(n_clusters).tolist()
    if not counts or np.size(n_dims) not in (1, len(counts)):
        raise ValueError("n_clusters needs a number for each view, and n_dims one for all or one for each")
    widths = np.broadcast_to(n_dims, len(counts)).tolist()
    _check(1, n_rows=n_rows, n_clusters=min(counts), n_dims=min(widths))
    _check(0, n_noise_columns=n_noise_columns, separation=separation)
    rng = np.random.default_rng(random_state)
    X = rng.standard_normal((n_rows, sum(widths) + n_noise_columns))
    labels = np.column_stack([rng.permutation(n_rows) % count for count in counts])
    blocks = [range(end - width, end) for end, width in zip(np.cumsum(widths), widths, strict=True)]
    for view, block in enumerate(blocks):
        X[:, block] += _centers(rng, counts[view], len(block), separation)[labels[:, view]]
    if rotate:
        X = X @ np.linalg.qr(rng.standard_normal((X.shape[1], X.shape[1])))[0]
        blocks = [range(X.shape[1])] * len(blocks)
    return X, Assignment.from_labels(labels, blocks)


def make_sources(
    n_rows: int = 1000,
    n_clusters: int = 3,
    n_columns: Sequence[int] = (4, 6),
    *,
    separation: float = 4.0,
    disagreement: float = 0.0,
    random_state: int | None = 0,
) -> tuple[list[Floats], Assignment]:
    """One clustering, seen through several tables that are independent given the cluster.

    Parameters
    ----------
    n_rows, n_clusters : int
    n_columns : sequence of int
        The columns of each source.
    separation : float
        The distance between the two closest centres of a source, in standard deviations.
    disagreement : float
        In each source, the share of rows that are drawn from a random cluster instead.
    random_state : int, optional
    """
    widths = np.atleast_1d(n_columns).tolist()
    _check(1, n_rows=n_rows, n_clusters=n_clusters, n_columns=min(widths, default=0))
    _check(0, separation=separation)
    _check(0, 1, disagreement=disagreement)
    rng = np.random.default_rng(random_state)
    labels = rng.permutation(n_rows) % n_clusters
    sources = []
    for width in widths:
        seen = np.where(rng.random(n_rows) < disagreement, rng.integers(n_clusters, size=n_rows), labels)
        centers = _centers(rng, n_clusters, width, separation)
        sources.append(centers[seen] + rng.standard_normal((n_rows, width)))
    return sources, Assignment.from_labels(labels, [range(sum(widths))])


def _centers(rng: np.random.Generator, count: int, width: int, separation: float) -> Floats:
    """Random centres, spread by farthest-first choice, whose closest two are ``separation`` apart."""
    pool = rng.uniform(-1, 1, (20 * count, width))
    chosen, nearest, gap = [0], np.full(len(pool), np.inf), 1.0
    while len(chosen) < count:
        nearest = np.minimum(nearest, np.linalg.norm(pool - pool[chosen[-1]], axis=1))
        chosen.append(int(nearest.argmax()))
        gap = nearest.max()
    centers: Floats = (pool[chosen] - pool[chosen].mean(axis=0)) * separation / gap
    return centers


def make_customers(n_rows: int = 2000, random_state: int | None = 0) -> tuple[Any, Assignment]:
    """Invented customers, as a ``pyarrow.Table``, who fall into groups in two unrelated ways.

    ``age`` and ``income_eur`` tell their stage of life; ``visits_per_month``, ``basket_eur`` and
    ``channel`` tell how they shop. ``distance_km`` and ``months_as_member`` are noise, and 1% of
    the incomes and distances are missing.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    _check(1, n_rows=n_rows)
    rng = np.random.default_rng(random_state)
    stage = rng.choice(3, n_rows, p=[0.28, 0.42, 0.30])
    habit = rng.choice(3, n_rows, p=[0.38, 0.34, 0.28])

    def normal(group: Any, means: list[float], deviations: list[float], least: float) -> Any:
        values = np.take(means, group) + np.take(deviations, group) * rng.standard_normal(n_rows)
        return np.maximum(values, least)

    def with_gaps(values: Any) -> Any:
        return pa.array(values, mask=rng.random(n_rows) < 0.01)

    numbers = pc.utf8_lpad(pa.array(np.arange(1, n_rows + 1)).cast(pa.string()), len(str(n_rows)), "0")
    income = normal(stage, [16_000, 68_000, 38_000], [2_600, 3_800, 3_000], 1_000)
    channel = np.where(rng.random(n_rows) < 0.06, rng.integers(3, size=n_rows), habit)
    table = pa.table(
        {
            "customer_id": pc.binary_join_element_wise("C", numbers, ""),
            "age": normal(stage, [24, 44, 69], [2.2, 3.0, 2.8], 18).round().astype(np.int64),
            "income_eur": with_gaps(income.round(-1).astype(np.int64)),
            "visits_per_month": normal(habit, [18, 3, 9], [1.1, 0.7, 0.9], 0.1).round(1),
            "basket_eur": normal(habit, [18, 72, 145], [4, 6, 7], 1).round(2),
            "channel": pa.array(["store", "web", "delivery"]).take(channel),
            "distance_km": with_gaps(rng.uniform(0.2, 30, n_rows).round(1)),
            "months_as_member": rng.integers(1, 61, n_rows),
        }
    )
    labels = {
        "stage of life": pa.array(["student", "family", "retired"]).take(stage),
        "shopping habit": pa.array(["daily errands", "occasional", "big orders"]).take(habit),
    }
    truth = Assignment.from_labels(pa.table(labels), [(1, 2), (3, 4, 5)])
    return table, Assignment(truth._rows, truth._groups, table.column_names)


def demo_table(n_rows: int = 2000, random_state: int | None = 0) -> Any:
    """The table of `make_customers`, to try the package on."""
    return make_customers(n_rows, random_state)[0]


def _check(low: float, high: float = np.inf, **values: float) -> None:
    for name, value in values.items():
        if not low <= value <= high:
            wanted = f"at least {low}" if high == np.inf else f"between {low} and {high}"
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
