"""Damaged files give a model or a ValueError. Set PMML_FUZZ_ROUNDS for a longer run."""

import os
import random
import re
from copy import deepcopy
from functools import cache

import numpy as np
import pytest
from lxml import etree

from multiclust import read_pmml
from multiclust.model import Cluster, Derived, Field, Input, Interval, Linear, Measure, Model, Output, View
from tests.pmml_files import case_text
from tests.test_pmml_standard_files import verification

ROUNDS = int(os.environ.get("PMML_FUZZ_ROUNDS", "150"))
HOSTILE = ["", " ", "0", "-1", "1.5", "1e999", "-INF", "NaN", "9" * 5000, "²", "true", "null", "[[1]]", "{}"]


def our_file():
    names = [f"x{j}" for j in range(26)]
    table = Field("t", compare="table", levels=["a", "b"], matrix=[[0, 1], [1, 0]], gap_weight=2)
    cluster = Cluster(["sum", "t"], [[0, 1], [2, 2]], 1, [3, 4], id="c", size=3, columns=["t"], info={"a": 1})
    model = Model(
        [View([cluster, Cluster(["n"], [1])], bounded="own"), View([], "region")],
        [*names, Input("t", "string", values="ab"), Input("n", "integer", intervals=[Interval(0, 9)], low=1)],
        Measure("minkowski", "inverse", p=3),
        derived=[Derived("sum", Linear(names, np.arange(26)))],
        fields=["sum", table, Field("n", compare="gaussSim", scale=2)],
        output_fields=[Output("second", rank=2), Output("far", "affinity", "double", cluster="c")],
    )
    return model.to_pmml(verify={**{name: [0.0] for name in names}, "t": ["a"], "n": [1]})


SEEDS = {
    "ours": our_file,
    "verified": lambda: verification((3, 3, 1)),
    **{
        name: lambda name=name: case_text(name)
        for name in ("drools-derived-iris", "sklearn2pmml-mixed-columns", "dmg-spec-example")
    },
}


@cache
def vocabulary():
    """The tags, attribute names and values of all the seeds."""
    elements = [e for seed in SEEDS.values() for e in etree.fromstring(seed().encode()).iter("{*}*")]
    pairs = sorted({pair for element in elements for pair in element.items() if "{" not in pair[0]})
    more = [("dataType", t) for t in ("float", "boolean", "integer")] + [("kind", "symmetric")]
    more += [("function", name) for name in ("if", "equal", "isIn", "avg", "not", "round")]
    more += [(name, "1") for name in ("mapMissingTo", "defaultValue", "missing", "rank", "highValue")]
    return elements, pairs + more


def change_tree(data, rng):
    """Stays well-formed, so that it reaches the code behind the parser."""
    root, (donors, pairs) = etree.fromstring(data), vocabulary()
    for _ in range(rng.choice([1, 1, 2, 4])):
        by_tag = {}
        for element in root.iter("{*}*"):
            by_tag.setdefault(element.tag, []).append(element)
        element = rng.choice(rng.choice(list(by_tag.values())))
        name, parent = rng.choice(element.keys() or ["n"]), element.getparent()
        match rng.randrange(9):
            case 0 if parent is not None:
                parent.remove(element)
            case 1 if parent is not None:
                element.addnext(deepcopy(element))
            case 2:
                element.append(deepcopy(rng.choice(donors)))
            case 3:
                element.tag = rng.choice(donors).tag
            case 4:
                element.attrib.pop(name, None)
            case 5:
                element.set(name, rng.choice(HOSTILE))
            case 6:
                element.text = rng.choice(HOSTILE)
            case 7:
                element.set(*rng.choice([pair for pair in pairs if pair[0] == name] or pairs))
            case _:
                element.set(*rng.choice(pairs))
    return etree.tostring(root)


def change_bytes(data, rng):
    at = rng.choice([0, rng.randrange(60), rng.randrange(len(data))])
    pieces = [
        rng.randbytes(3),
        b"&#x110000;",
        b"<![CDATA[",
        b"<!--",
        b"<?",
        b"<!DOCTYPE",
        b"\xff\xfe",
        b">",
        b"",
    ]
    return data[:at] + rng.choice(pieces) + rng.choice([b"", data[at:], data[at + rng.randrange(20) :]])


@pytest.mark.filterwarnings("ignore::multiclust.InvalidRowsWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_only_a_value_error_comes_out(seed):
    rng, original, loaded = random.Random(seed), SEEDS[seed]().encode(), 0
    for _ in range(ROUNDS):
        data = rng.choice([change_tree] * 5 + [change_bytes])(original, rng)
        try:
            model = read_pmml(data)
        except ValueError as error:
            assert re.match(r"line \d+: |not readable as XML", str(error)), data
            continue
        loaded += 1
        rows = np.array([[0.0], [1.0], [np.nan]]).repeat(len(model.columns), axis=1)
        assert model.labels(rows).shape == (3, len(model.views))
        model.outputs(rows)
        assert read_pmml(model.to_pmml()) == model, data
    assert 0.1 * ROUNDS < loaded < 0.9 * ROUNDS
