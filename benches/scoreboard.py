"""``python -m benches.scoreboard [PART ...]``: how well `discover` does, with no parameters.

It reads the benchmark sets in ``../shared/data``, and generates the rest from ``--seed``.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.preprocessing import scale

import multiclust as mc
from multiclust.datasets import make_subspace_clusters, make_views
from multiclust.metrics import ce, e4sc
from multiclust.subspace import Discover
from tests import opensubspace
from tests.shared import shared


class Figure(NamedTuple):
    """One line. Without a range that it must lie in, it is only reported."""

    name: str
    value: float
    least: float | None = None
    most: float = np.inf


def found_in(table: Any, **options: Any) -> mc.Assignment:
    return Discover(n_resamples=0, **options).fit(table).assignment_


def best(score: Callable[[Any, Any], float], truth: Any, found: mc.Assignment) -> float:
    """The score of the view that matches best, on the rows whose truth is known."""
    known = ~pd.isna(truth)
    return max(score(np.asarray(truth)[known], labels[known]) for labels in found.labels.T)


def purity(truth: Any, labels: Any) -> float:
    return float(pd.crosstab(labels, truth).max(axis=1).sum() / len(labels))


def shape(found: mc.Assignment) -> list[int]:
    return [sum(cluster.view == view for cluster in found.clusters) for view in found.views]


def benchmark(rng: np.random.Generator) -> Iterator[Figure]:
    scores = []
    for name in opensubspace.SYNTHETIC:
        X, truth = opensubspace.load(name)
        found = found_in(X)
        scores.append((e4sc(truth, found), 1 - ce(truth, found)))
        yield Figure(f"{name} {shape(found)}: E4SC", scores[-1][0])
    yield Figure("mean E4SC", np.mean(scores, axis=0)[0], 0.97)
    yield Figure("mean 1-CE", np.mean(scores, axis=0)[1], 0.95)


def pockets(rng: np.random.Generator) -> Iterator[Figure]:
    scores = []
    for width in (12, 12, 20, 20, 30, 30, 50, 50, 75, 75, 100, 100):
        n, count = int(rng.choice([1500, 3000, 6000])), int(rng.integers(3, 9))
        noise, spread, seed = rng.uniform(0.1, 0.5), rng.uniform(0.01, 0.04), int(rng.integers(2**31))
        X, truth = make_subspace_clusters(
            n, width, count, (3, 8), noise=noise, spread=spread, imbalance=4, skew=4, random_state=seed
        )
        found = found_in(X)
        scores.append(e4sc(truth, found))
        yield Figure(f"{count} in {n} x {width}, spread {spread:.3f}, found {shape(found)}: E4SC", scores[-1])
    yield Figure("mean E4SC", np.mean(scores), 0.93)


def planted_views(rng: np.random.Generator, n_views: int) -> tuple[Any, Any]:
    """Views of 2 to 5 uneven classes in 3 to 5 columns each, with noise columns, skew and gaps."""
    counts, widths = rng.integers(2, 6, n_views), rng.integers(3, 6, n_views)
    noise, apart, seed = int(rng.integers(4, 20)), rng.uniform(6, 9), int(rng.integers(2**31))
    X, truth = make_views(40_000, counts, widths, n_noise_columns=noise, separation=apart, random_state=seed)
    odds = np.prod([rng.uniform(0.2, 1, k)[z] for k, z in zip(counts, truth.labels.T, strict=True)], axis=0)
    rows = rng.choice(len(X), rng.choice([1000, 3000]), replace=False, p=odds / odds.sum())
    X = np.exp(scale(X[rows]) * rng.uniform(0.1, 1.5, X.shape[1]))
    return np.where(rng.random(X.shape) < 0.02, np.nan, X), truth.labels[rows]


def views(rng: np.random.Generator) -> Iterator[Figure]:
    right, scores = [], []
    for n_views in (2, 3, 4) * 5:
        X, truth = planted_views(rng, n_views)
        found = found_in(X)
        right.append(len(found.views) == n_views)
        scores += [best(adjusted_rand_score, labels, found) for labels in truth.T]
        planted = (truth.max(axis=0) + 1).tolist()
        yield Figure(f"{planted} in {X.shape}, found {shape(found)}: least ARI", min(scores[-n_views:]))
    yield Figure("share of tables with the right number of views", np.mean(right), 1)
    yield Figure("mean ARI", np.mean(scores))
    yield Figure("least ARI", min(scores), 0.95)


def nothing(rng: np.random.Generator) -> Iterator[Figure]:
    draws: dict[str, Callable[[Any], Any]] = {
        "normal": lambda size: rng.normal(size=size),
        "skewed": lambda size: rng.lognormal(0, 2, size),
        "counts": lambda size: rng.poisson(rng.uniform(0.05, 4, size[1]), size),
        "flags": lambda size: (rng.random(size) < rng.uniform(0.02, 0.5, size[1])).astype(float),
    }
    for name, draw in draws.items():
        sizes = [(20, 5), (30, 300), (60, 600), (200, 300), (300, 8), (5000, 20)]
        yield Figure(f"{name}: clusters", sum(len(found_in(draw(size)).clusters) for size in sizes), 0, 0)
    cards = mc.read_table(shared("real/CC GENERAL.csv")).to_pandas().select_dtypes("number")
    for name, X in {"cards": cards, "D20": opensubspace.load("D20")[0]}.items():
        yield Figure(f"shuffled {name}: clusters", len(found_in(rng.permuted(X, axis=0)).clusters), 0, 0)


def labelings(rng: np.random.Generator) -> Iterator[Figure]:
    for name in ("stickfigures", "moons", "nrletters", "fruit", "aloi_small"):
        table = pd.read_csv(shared(f"multilabel/{name}.csv.gz"))
        labels = table.filter(like="label_")
        found = found_in(table.drop(columns=labels.columns))
        for column in labels:
            score = best(normalized_mutual_info_score, labels[column], found)
            yield Figure(
                f"{name} {shape(found)}, {column}: NMI", score, 0.95 if name == "stickfigures" else None
            )


def real(rng: np.random.Generator) -> Iterator[Figure]:
    def halves(values: Any) -> Any:
        labels = KMeans(2, n_init=4, random_state=0).fit_predict(scale(values.dropna()))
        return pd.Series(labels, values.dropna().index).reindex(values.index)

    def air(t: Any) -> dict[str, Any]:
        t = t.replace(-200, np.nan)
        return {"pollution": halves(t.filter(regex=r"C6H6|S[1235]\(")), "season": halves(t[["T", "AH"]])}

    expected: dict[str, Callable[[Any], dict[str, Any]]] = {
        "AirQualityUCI": air,
        "CC GENERAL": lambda t: {
            "purchase style": 2 * (t.ONEOFF_PURCHASES > 0) + (t.INSTALLMENTS_PURCHASES > 0)
        },
        "marketing_campaign": lambda t: {"spending": halves(np.log1p(t.filter(like="Mnt")))},
        "Wholesale customers data": lambda t: {"retail against catering": t.Channel},
        "Data_Cortex_Nuclear": lambda t: {"Behavior": t.Behavior},
    }
    for name, groups in expected.items():
        table = mc.read_table(shared(f"real/{name}.csv"))
        found = found_in(table)
        yield Figure(f"{name} {shape(found)}: views", len(found.views), 1, 6)
        yield Figure(f"{name}: most clusters in a view", max(shape(found)), 2, 12)
        for group, truth in groups(table.to_pandas()).items():
            yield Figure(f"{name}, {group}: ARI", best(adjusted_rand_score, truth, found))
            yield Figure(f"{name}, {group}: purity", best(purity, truth, found))
    mice = mc.read_table(shared("real/Data_Cortex_Nuclear.csv")).to_pandas()
    found = found_in(mice.filter(regex="_N$"))
    yield Figure(
        f"mice proteins alone {shape(found)}, Behavior: purity", best(purity, mice.Behavior, found), 0.9
    )


PARTS = {part.__name__: part for part in (benchmark, pockets, views, nothing, labelings, real)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.scoreboard", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all of: {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=0, help="of the generated tables")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in options.parts or PARTS:
        print(f"== {name} ==")
        for figure in PARTS[name](np.random.default_rng(options.seed)):
            verdict = ""
            if figure.least is not None:
                mark = figure.least if figure.most == np.inf else f"{figure.least} to {figure.most}"
                verdict = f"mark {mark}: {'met' if figure.least <= figure.value <= figure.most else 'MISSED'}"
            print(f"  {figure.name:<72}{figure.value:>7.3g}  {verdict}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
