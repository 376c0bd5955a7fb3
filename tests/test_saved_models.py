"""Files written by released versions open, whole. Never rewrite one; add a folder for a new format."""

from pathlib import Path

import pytest
from lxml import etree

import multiclust as mc

FILES = sorted((Path(__file__).parent / "fixtures").glob("format-*/*.pmml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_opens_whole(path):
    root = etree.parse(path).getroot()
    assert root.findall(
        ".//{*}ModelVerification//{*}row"
    )  # loading scores these rows and compares their labels
    model = mc.read_pmml(path)
    assert len(model.clusters) == len(root.findall(".//{*}SubspaceCluster") or root.findall(".//{*}Cluster"))
    assert model.columns[0] == "customer_id"
    assert model.info["n_rows"] == 300
    assert all(cluster.size for cluster in model.clusters)
