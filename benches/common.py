"""``python -m benches.common [METHOD ...]``: every method on every public data set of its kind.

It prints the tables of docs/comparison.md. Methods get raw tables and no arguments.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

import multiclust as mc
from benches import public
from benches.harness import duration
from benches.trials import METHODS, Trial, kind_of, trial
from multiclust import metrics
from tests import opensubspace
from tests.shared import elki_table, shared


class Task(NamedTuple):
    """One data set. Those with the same heading share a cell of the table."""

    heading: str
    name: str
    X: Any
    score: Callable[[mc.Assignment], float]
    #: The true ``n_clusters``.
    counts: Any = None
    given: Any = None


def _nmi(truth: Any, found: mc.Assignment) -> float:
    """The mean over the true labelings of the NMI with the view that matches best."""
    return float(metrics.labelings_matrix(truth, found).max(axis=1, initial=0).mean())


def _counts(truth: Any) -> tuple[int, ...]:
    return tuple((truth.max(axis=0) + 1).tolist())


def _subspace() -> Iterator[Task]:
    for name in (*opensubspace.SYNTHETIC, *opensubspace.REAL):
        X, truth = opensubspace.load(name)
        if name in opensubspace.REAL:
            heading, measure = "7 real: F1", metrics.f1
        else:
            heading = {"D": "5 to 75 columns", "S": "1,500 to 5,500 rows", "N": "10 to 70% noise"}[name[0]]
            heading, measure = f"{heading}: E4SC", metrics.e4sc
        yield Task(heading, name, X, partial(measure, truth), len(truth.clusters))
    for path in sorted(shared("elki").glob("*-*")):
        X, labels = elki_table(path.name)
        heading = "ELKI, " + ("tilted" if path.name.startswith(("corr", "hier")) else "axis-parallel")
        codes = np.unique(labels, return_inverse=True)[1]
        yield Task(f"{heading}: NMI", path.name, X, partial(_nmi, codes), int(codes.max()) + 1)


def _given() -> Iterator[Task]:
    for name in public.MULTILABEL:
        X, truth = public.multilabel(name)
        for hidden, count in enumerate(_counts(truth)):
            score, known = partial(_nmi, truth[:, hidden]), np.delete(truth, hidden, axis=1)
            yield Task(name, f"{name}, labeling {hidden + 1}", X, score, count, known)


def _several() -> Iterator[Task]:
    for name in public.MULTILABEL:
        X, truth = public.multilabel(name)
        yield Task(name, name, X, partial(_nmi, truth), _counts(truth))


def _sources(join: Callable[[list[Any]], Any] = list) -> Iterator[Task]:
    for name, only in (("mfeat", ("fou", "fac")), ("mfeat", ()), ("nutrimouse", ()), ("3sources", ())):
        sources, truth = public.multisource(name, only)
        for labels, count in zip(truth.T, _counts(truth), strict=True):
            heading = f"{name}, {len(sources)} sources" + f", {count} classes" * (truth.shape[1] > 1)
            yield Task(heading, heading, join(sources), partial(_nmi, labels), count)


def _real() -> Iterator[Task]:
    for path in sorted(shared("real").glob("*.csv")):
        yield Task(path.stem, path.stem, mc.read_table(path), lambda found: len(found.clusters))


#: For each table: the kinds of method in it, and its data sets.
TABLES: dict[str, tuple[tuple[str, ...], Callable[[], Iterator[Task]]]] = {
    "subspace": (("subspace",), _subspace),
    "given": (("given",), _given),
    "several": (("several",), _several),
    "sources": (("sources",), _sources),
    "ensemble": (("ensemble",), partial(_sources, np.hstack)),
    "real": (("subspace", "given", "several", "ensemble"), _real),
}


@cache
def tasks_of(table: str) -> list[Task]:
    return list(TABLES[table][1]())


def run(name: str, task: Task, true_counts: bool, limit: float) -> Trial:
    method = METHODS[name]()
    if true_counts:
        method.set_params(n_clusters=task.counts)
    return trial(partial(method.fit, task.X, task.given), task.score, limit, budget=0.02)


def _cell(trials: list[Trial], counting: bool) -> str:
    """The mean score and the mean time. A fit that fails scores 0."""
    done = [one for one in trials if not one.failure]
    failures = [one.failure.partition(":")[0] for one in trials if one.failure]
    if not done:
        return failures[0]
    score, seconds = sum(one.score for one in done) / len(trials), np.mean([one.seconds for one in done])
    remark = f" ({len(failures)} {failures[0]})" if failures else ""
    return f"{score:.{0 if counting else 2}f}, {duration(seconds, 2)}{remark}"


def print_table(table: str, names: list[str], options: argparse.Namespace) -> None:
    tasks = tasks_of(table)
    headings = list(dict.fromkeys(task.heading for task in tasks))
    print(f"\n{table}\n\n| Method |", " | ".join(headings), "|\n|" + "---|" * (1 + len(headings)))
    for name in names:
        counted = table != "real" and "n_clusters" in METHODS[name]().get_params()
        for true_counts in (False, True)[: 1 + counted]:
            trials: dict[str, list[Trial]] = {heading: [] for heading in headings}
            for task in tasks:
                trials[task.heading].append(one := run(name, task, true_counts, options.limit))
                if options.each:
                    print(f"    {task.name}: {one.failure or _cell([one], table == 'real')}")
            cells = [_cell(group, table == "real") for group in trials.values()]
            print("| … true counts |" if true_counts else f"| `{name}` |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.common", description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS), metavar="METHOD")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--each", action="store_true", help="also print a line for each data set")
    parser.add_argument("--limit", type=float, default=60, help="seconds after which a fit is stopped")
    options = parser.parse_args()
    for table in options.tables:
        if names := [name for name in options.methods if kind_of(name) in TABLES[table][0]]:
            print_table(table, names, options)


if __name__ == "__main__":
    main()
