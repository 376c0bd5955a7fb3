"""Consensus of a label matrix."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import rand_score

import multiclust as mc
from multiclust.centers import kmeans
from multiclust.metrics import anmi
from multiclust.multisource import consensus, consensus_per_grouping, group_clusterings
from multiclust.multisource._consensus import cuts
from multiclust.multisource._consensus.groupings import agreements
from multiclust.multisource._consensus.votes import Votes
from tests.reference import consensus as reference
from tests.reference.consensus import noisy_copies

METHODS = ["auto", "mixture", "linkage", "spectral", "cspa", "hgpa", "mcla", "supra"]
every_method = pytest.mark.parametrize("method", METHODS)
quick = settings(max_examples=25, deadline=None, derandomize=True)
small_labels = arrays(
    np.int32, st.tuples(st.integers(3, 14), st.integers(1, 4)), elements=st.integers(-1, 3), fill=st.nothing()
)

#: The example of Strehl and Ghosh.
PAPER = np.array(
    [
        [1, 1, 1, 2, 2, 3, 3],
        [2, 2, 2, 3, 3, 1, 1],
        [1, 1, 2, 2, 3, 3, 3],
        [1, 2, np.nan, 1, 2, np.nan, np.nan],
    ]
).T


@every_method
def test_solves_the_papers_example(method):
    labels = consensus(PAPER, 3, method)
    assert labels.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert anmi(PAPER, labels) == pytest.approx(0.717818, abs=1e-6)


def test_mcla_takes_the_papers_steps():
    votes = Votes.of(PAPER)
    groups = cuts.meta_clusters(votes, 3, 0)
    assert {tuple(np.flatnonzero(groups == g) + 1) for g in range(3)} == {
        (1, 5, 7, 11),
        (2, 6, 8, 10),
        (3, 4, 9),
    }
    assert reference.edge_cut(cuts.jaccard(votes).toarray(), groups) == pytest.approx(2.75)
    shares = (votes.incidence @ cuts.associations(groups)).toarray()
    assert shares.max(axis=1) / shares.sum(axis=1) == pytest.approx([3 / 4, 1, 2 / 3, 1, 6 / 13, 1, 1])


@quick
@given(arrays(np.int32, (7, 3), elements=st.integers(0, 2), fill=st.nothing()), st.integers(2, 3))
def test_tiny_cuts_are_the_least(labels, n_clusters):
    edges, partitions = reference.incidence(labels), list(reference.balanced_partitions(7, n_clusters))
    for method, cut, matrix in [
        ("cspa", reference.edge_cut, edges @ edges.T),
        ("hgpa", reference.hyperedge_cut, edges),
    ]:
        assert cut(matrix, consensus(labels, n_clusters, method)) == min(cut(matrix, p) for p in partitions)


@every_method
@quick
@given(small_labels, st.integers(1, 3))
def test_labels_each_row_with_a_vote_whatever_the_clusters_are_called(method, labels, n_clusters):
    assume(method != "mcla" or Votes.of(labels).counts.sum() >= n_clusters)
    before, found = labels.copy(), consensus(labels, n_clusters, method)
    np.testing.assert_array_equal(labels, before)
    np.testing.assert_array_equal(found < 0, (labels < 0).all(axis=1))
    assert list(dict.fromkeys(found[found >= 0])) == list(range(found.max() + 1))
    assert found.max() < n_clusters
    text = np.where(labels < 0, None, np.array(list("abcd"), object)[labels])
    np.testing.assert_array_equal(consensus(pd.DataFrame(text), n_clusters, method), found)


@quick
@given(small_labels)
def test_supra_consensus_has_the_highest_anmi(labels):
    assume(Votes.of(labels).counts.sum() >= 2)
    scores = [anmi(labels, consensus(labels, 2, method)) for method in ("cspa", "hgpa", "mcla")]
    assert anmi(labels, consensus(labels, 2, "supra")) == pytest.approx(max(scores))


@pytest.mark.parametrize("method", ["auto", "mixture", "linkage", "spectral", "mcla", "supra"])
@quick
@given(st.lists(st.integers(1, 200), min_size=1, max_size=7), st.integers(1, 5))
def test_copies_of_one_partition_come_back_unchanged(method, sizes, count):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    np.testing.assert_array_equal(consensus(noisy_copies(truth, count, 0), method=method), truth)


@pytest.mark.parametrize("method", ["cspa", "hgpa"])
def test_balanced_cuts_are_balanced_on_uneven_clusters(method):
    labels = noisy_copies(np.repeat([0, 1, 2, 3], [1700, 200, 70, 30]), 5, 0.1)
    assert np.abs(np.bincount(consensus(labels, 4, method)) - 500).max() <= 25


@every_method
def test_removes_noise_from_more_rows_than_are_searched(method):
    truth = np.arange(16_000) % 8
    labels = noisy_copies(truth, 10, 0.3, gaps=0.1)
    found = consensus(labels, 8, method)
    assert ari(truth, found) > 0.98
    np.testing.assert_array_equal(consensus(labels, 8, method, n_jobs=1), found)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_finds_small_clusters_and_ignores_useless_clusterings(seed):
    truth = np.repeat(np.arange(5), [9000, 700, 200, 70, 30])
    found = consensus(noisy_copies(truth, 12, [0.2] * 8 + [1.0] * 4, seed=seed), 5)
    assert ari(truth, found) > 0.98
    assert np.bincount(found[truth == 4]).max() >= 27
    assert np.bincount(found).min() <= 40


@pytest.mark.parametrize("seed", range(3))
def test_the_default_rejoins_a_large_cluster_that_every_clustering_splits(seed):
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(4), [1500, 200, 60, 30])
    X = 12 * np.eye(6)[truth] + rng.normal(size=(len(truth), 6))
    labels = np.column_stack([kmeans(X, 6 + run % 6, seed=run).labels for run in range(12)])
    assert ari(truth, consensus(labels, 4)) > 0.99


def test_a_column_of_ids_or_of_gaps_sways_nothing():
    truth = np.arange(900) % 3
    assert ari(truth, consensus(np.c_[noisy_copies(truth, 7, 0.1), np.arange(900), np.full(900, -1)])) > 0.99


def test_many_clusterings_do_not_overflow_the_row_keys():
    labels = np.zeros((4, 200), np.int32)
    labels[1, 0] = labels[2, -1] = labels[3] = 1
    distinct, places = Votes.of(labels[[0, 1, 2, 3, 1]]).distinct()
    np.testing.assert_array_equal(distinct.codes[places], labels[[0, 1, 2, 3, 1]])
    assert sorted(distinct.weights) == [1, 1, 1, 2]


def test_takes_an_assignment_with_an_empty_cluster():
    given = mc.Assignment.from_clusters([([0, 1], []), ([], []), ([3], [])], 4)
    assert consensus(given).tolist() == [0, 0, -1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PAPER, 0), "n_clusters"),
        ((PAPER.T, 5), "a column for each clustering"),
        ((PAPER, 3, "best"), "method must be"),
        ((PAPER[:, :1], 4, "mcla"), "3 base clusters"),
        ((np.empty((0, 3)),), "at least one row"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        consensus(*arguments)


@quick
@given(small_labels)
def test_agreements_are_the_rand_indices_on_common_rows(labels):
    first, last = labels[(labels[:, [0, -1]] >= 0).all(axis=1)][:, [0, -1]].T
    assume(len(first) > 1)
    assert agreements(Votes.of(labels))[0, -1] == pytest.approx(ari(first, last))
    assert agreements(Votes.of(labels), "rand")[0, -1] == pytest.approx(rand_score(first, last))


def test_equal_partitions_share_a_group():
    labels = np.c_[noisy_copies(np.arange(60) % 3, 2, 0), noisy_copies(np.arange(60) % 4, 3, 0)]
    assert [group.members.tolist() for group in group_clusterings(labels, 4)] == [[2, 3, 4], [0, 1]]
    assert len(group_clusterings(labels, 1)) == 1


@pytest.mark.parametrize("noise", [0.05, 0.5])
def test_the_medoid_is_the_cleanest_of_one_grouping(noise):
    (group,) = group_clusterings(noisy_copies(np.arange(6000) % 4, 6, [noise, noise, 0, noise, noise, noise]))
    assert group.medoid == 2


def test_gives_a_consensus_for_each_grouping():
    rng = np.random.default_rng(0)
    truths = [rng.integers(count, size=5000) for count in (3, 5, 2)]
    labels = np.hstack([noisy_copies(truth, 9 - j, 0.25, 0.05, seed=j) for j, truth in enumerate(truths)])
    order = rng.permutation(24)
    found = consensus_per_grouping(labels[:, order])
    assert [sorted(order[m]) for m in found.members] == [[*range(9)], [*range(9, 17)], [*range(17, 24)]]
    assert min(ari(truth, one) for truth, one in zip(truths, found.labels.T, strict=True)) > 0.95
