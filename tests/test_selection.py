import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from multiclust import Assignment, Cluster, Model, View, datasets, metrics, read_pmml
from multiclust.subspace import ASCLU, CLIQUE, OSCLU, RESCU, group_views, select_orthogonal, select_relevant
from tests.reference import selection as reference

clusters = st.lists(
    st.tuples(st.sets(st.integers(0, 11), min_size=1), st.sets(st.integers(0, 4), min_size=1)), max_size=10
)
fractions = st.sampled_from([0.01, 1 / 3, 0.5, 0.75, 1])
sizes = st.sampled_from([12, 150, 1000])


def as_pairs(clusters):
    return sorted((sorted(rows), sorted(dims)) for rows, dims in clusters)


def pairs_of(assignment):
    return as_pairs((cluster.rows, cluster.dims) for cluster in assignment.clusters)


@given(clusters, sizes, st.sampled_from([0, 2, 6]), st.sampled_from([0, 1, 2]))
def test_rescu_equals_the_plain_greedy_cover(candidates, n_rows, min_gain, exponent):
    offered = Assignment.from_clusters(candidates, n_rows)
    chosen = select_relevant(offered, min_gain=min_gain, dims_exponent=exponent)
    assert pairs_of(chosen) == as_pairs(reference.rescu(candidates, min_gain, exponent))


@given(clusters, clusters, sizes, fractions, fractions)
def test_osclu_and_asclu_equal_the_definition(candidates, known, n_rows, alpha, beta):
    offered, options = (
        Assignment.from_clusters(candidates, n_rows),
        {"min_new_rows": alpha, "min_shared_dims": beta},
    )
    assert pairs_of(select_orthogonal(offered, **options)) == as_pairs(
        reference.osclu(candidates, alpha, beta)
    )
    chosen = select_orthogonal(offered, known=Assignment.from_clusters(known[:2], n_rows), **options)
    assert pairs_of(chosen) == as_pairs(reference.osclu(candidates, alpha, beta, known[:2]))


@pytest.mark.parametrize("kind", [RESCU, OSCLU])
def test_cut_every_projection_down_to_the_planted_clusters(kind):
    X, true = datasets.make_subspace_clusters(3000, spread=0.01, random_state=1)
    method = kind(CLIQUE(10, 0.03)).fit(X)
    assert method.n_candidates_ > 100
    widest = [cluster.dims for cluster in method.assignment_.clusters if len(cluster.dims) > 1]
    assert sorted(widest) == sorted(cluster.dims for cluster in true.clusters)
    assert method.model_.assign(X) == method.assignment_
    select = select_relevant if kind is RESCU else select_orthogonal
    assert select(CLIQUE(10, 0.03).fit(X).model_, X).assign(X) == method.assignment_


@pytest.mark.parametrize("as_labels", [False, True])
def test_asclu_finds_the_view_that_is_not_known(as_labels):
    table, true = datasets.make_customers()
    known = true.labels[:, 0] if as_labels else Assignment.from_labels(true.labels[:, 0], [(1, 2)])
    method = ASCLU().fit(table, known)
    assert {cluster.columns for cluster in method.known_.clusters} == {("age", "income_eur")}
    assert metrics.e4sc(true.labels[:, 1], method.assignment_) > 0.85
    assert method.model_.assign(table) == method.assignment_


def test_a_whole_best_view_is_kept_and_a_part_of_one_becomes_regions():
    rng = np.random.default_rng(0)
    X = np.repeat([[0, 0], [10, 0], [0, 10]], [200, 150, 20], axis=0) + rng.standard_normal((370, 2))
    whole, part = (RESCU(KMeans(3, n_init=3), gain).fit(X) for gain in (0, 100))
    assert [m.model_.views[0].assignment for m in (whole, part)] == ["best", "region"]
    assert pairs_of(part.assignment_) == as_pairs([(range(200), [0, 1]), (range(200, 350), [0, 1])])
    assert read_pmml(part.model_.to_pmml()).assign(X) == part.assignment_
    assert select_relevant(whole.model_, X, min_gain=100).assign(X) == part.assignment_


def test_groups_clusters_into_views():
    table, true = datasets.make_customers()
    method = OSCLU().fit(table)
    assert group_views(method.model_).assign(table) == group_views(method.assignment_)
    assert len(group_views(method.model_).views) == 2
    assert metrics.labelings_score(true, group_views(method.assignment_)) > 0.75


def test_grouping_leaves_best_views_whole():
    regions = [Cluster(dims, [0] * len(dims), radii=1) for dims in (["a", "b"], ["c"], ["a"])]
    model = Model([View([Cluster("a", 0), Cluster("c", 1)]), View(regions, "region")], ["a", "b", "c"])
    assert [len(view.clusters) for view in group_views(model).views] == [2, 1, 2]
    assert [len(view.clusters) for view in group_views(model, 1).views] == [1, 1, 1, 2]
    with pytest.raises(ValueError, match="pass the table X"):
        select_relevant(model)


def test_a_result_given_as_candidates_is_sent_to_the_functions():
    X = datasets.make_subspace_clusters(200)[0]
    fitted = CLIQUE().fit(X)
    for result in (fitted.model_, fitted.assignment_):
        with pytest.raises(ValueError, match=r"select_relevant\(result, X\)"):
            RESCU(candidates=result).fit(X)
