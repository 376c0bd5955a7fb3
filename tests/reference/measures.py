"""The subspace measures from their definitions. A cluster is a set of rows and a set of columns."""

from collections import Counter
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment


def f(a, b):
    return 2 * len(a & b) / (len(a) + len(b))


def best_f(these, those):
    return np.mean([max((f(a, b) for b in those), default=0) for a in these] or [0])


def measures(true, found):
    true_rows, found_rows = ([rows for rows, _ in side] for side in (true, found))
    true_cells, found_cells = ([set(product(*cluster)) for cluster in side] for side in (true, found))
    h, g = (Counter(cell for cells in side for cell in cells) for side in (true_cells, found_cells))
    common = np.array([[len(a & b) for b in found_cells] for a in true_cells])
    recall, precision = best_f(true_cells, found_cells), best_f(found_cells, true_cells)
    merged = [set() for _ in true]
    for rows in found_rows:
        shares = [len(rows & hidden) / len(hidden) for hidden in true_rows]
        if max(shares):
            merged[np.argmax(shares)] |= rows
    return {
        "e4sc": 2 * recall * precision / (recall + precision) if recall else 0,
        "f1": np.mean([f(a, b) for a, b in zip(true_rows, merged, strict=True)]),
        "f1_recall": best_f(true_rows, found_rows),
        "f1_precision": best_f(found_rows, true_rows),
        "ce": 1 - common[linear_sum_assignment(common, maximize=True)].sum() / (h | g).total(),
        "rnia": 1 - (h & g).total() / (h | g).total(),
    }
