"""Other tools' PMML files beside JPMML-Evaluator, and large files beside lxml."""

import time
import warnings
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lxml import etree

import multiclust as mc
from benches.harness import Case, Timed
from tests.pmml_files import CASES, read_csv
from tests.shared import SHARED


def jpmml(path, table, n_rows):
    """Scores the table, and scales the time to ``n_rows``. Loading and one warming run are left out."""

    @cache
    def prepared():
        from jpmml_evaluator import make_evaluator

        evaluator, frame = make_evaluator(str(path)), table.to_pandas()
        evaluator.evaluateAll(frame)
        return evaluator, frame

    def score():
        evaluator, frame = prepared()
        start = time.perf_counter()
        evaluator.evaluateAll(frame)
        return Timed((time.perf_counter() - start) * n_rows / len(frame))

    return score


def scoring(quick):
    warnings.simplefilter("ignore", mc.InvalidRowsWarning)
    n_rows, n_peer_rows = (10_000, 300) if quick else (1_000_000, 20_000)
    for name in CASES[:2] if quick else CASES:
        folder = SHARED / "data" / "pmml" / name
        model, table = mc.read_pmml(folder / "model.pmml"), read_csv(folder / "input.csv")
        repeats = np.arange(n_rows) % len(table)
        rows = table.take(repeats)
        label_of = {cluster.id: label for label, cluster in enumerate(model.clusters)} | {None: -1}
        ids = read_csv(folder / "expected.csv", as_text=True)["cluster"].to_pylist()
        expected = np.array([label_of[id_] for id_ in ids])[repeats]
        yield Case(
            f"{name}, {n_rows:,} rows",
            partial(model.labels, rows),
            {f"JPMML ({n_peer_rows:,}, scaled)": jpmml(folder / "model.pmml", rows[:n_peer_rows], n_rows)},
            100,
            lambda labels, expected=expected: f"{np.mean(labels[:, 0] == expected):.4%} as expected",
        )


def large_file(quick):
    count, names = 2_000 if quick else 50_000, [f"x{j}" for j in range(6)]
    groups = np.random.default_rng(0).random((10, count // 10, 3))
    view = mc.View([mc.Cluster(names[::2], centers, radii=0.01) for centers in groups], "region")
    model = mc.Model([view], names, "euclidean", fields=names)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.pmml"
        model.to_pmml(path)
        peers = {"lxml, only parsing": partial(etree.parse, path)}

        def quality(result):
            return f"equal: {result == model}" if isinstance(result, mc.Model) else ""

        yield Case(f"loading {count:,} centres", partial(mc.read_pmml, path), peers, 0.5, quality)
        yield Case(f"writing {count:,} centres", partial(model.to_pmml, path.with_stem("copy")), peers, 0.5)


def many_clusters(quick):
    names = [f"x{j}" for j in range(6)]
    centers = np.random.default_rng(0).random((2_000 if quick else 50_000, 3))
    clusters = [mc.Cluster(names[j % 2 :: 2], center, deviations=0.01) for j, center in enumerate(centers)]
    text = mc.Model([mc.View(clusters, "region")], names).to_pmml().encode()
    peers = {"lxml, only parsing": partial(etree.fromstring, text)}
    yield Case(f"loading {len(clusters):,} clusters", partial(mc.read_pmml, text), peers)


def cases(quick):
    yield from large_file(quick)
    yield from many_clusters(quick)
    yield from scoring(quick)
