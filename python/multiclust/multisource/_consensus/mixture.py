"""Consensus as a mixture of multinomials (Topchy, Jain and Punch, 2004).

Given its true cluster, a row gets its labels independently. EM learns the clusters' sizes and how
each clustering labels each cluster, so no size is preferred and a useless clustering has no say.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from multiclust import _core
from multiclust._types import Floats, Indices, Labels
from multiclust.multisource._consensus.cuts import spectral_labels
from multiclust.multisource._consensus.groupings import agreements
from multiclust.multisource._consensus.linkage import MOST_LINKED, linked
from multiclust.multisource._consensus.votes import Votes, row_blocks

#: Rows imagined for each cluster in each clustering, so that no single vote is a veto.
SMOOTHING = 0.1
#: EM ends when the log-likelihood of a row gains less than this, or after so many rounds.
TOLERANCE, MOST_ROUNDS = 1e-5, 100
#: A merge and a split are kept if the log-likelihood of a row gains more than this.
LEAST_GAIN = 1e-4
#: Rounds on all rows, after the search on a sample.
FINAL_ROUNDS = 2
#: The most clusterings that are tried as starts.
MOST_COPIED = 4


class Tally(NamedTuple):
    """Expected rows: per base cluster and cluster, and per cluster."""

    shared: Floats
    sizes: Floats

    @classmethod
    def of(cls, votes: Votes, labels: Labels) -> "Tally":
        """From labels; rows with a negative one are left out."""
        members = Votes(labels[:, None], np.array([labels.max() + 1]), votes.weights)
        shared = np.zeros((len(votes.owners), len(members.owners)))
        for rows in row_blocks(len(votes), len(votes.counts)):
            shared += (votes.take(rows).incidence.T @ members.take(rows).weighted()).toarray()
        return cls(shared, members.sizes)

    def logarithms(self, votes: Votes) -> tuple[Floats, Floats]:
        """The M step: ln P(base cluster | cluster) and ln P(cluster)."""
        shared = self.shared + SMOOTHING / votes.counts[votes.owners, None]
        totals = np.zeros((len(votes.counts), len(self.sizes)))
        np.add.at(totals, votes.owners, shared)
        priors = np.maximum(self.sizes / self.sizes.sum(), np.finfo(float).tiny)
        return np.log(shared / totals[votes.owners]), np.log(priors)


def em_round(votes: Votes, blocks: Iterable[Votes], tally: Tally) -> tuple[Tally, float]:
    """The next tally, and the mean log-likelihood under this one."""
    evidence, priors = tally.logarithms(votes)
    shared, sizes, likelihood = np.zeros_like(evidence), np.zeros_like(priors), 0.0
    for block in blocks:
        incidence, weights = block.incidence, block.weights
        # With a row per cluster, each reduction runs along whole rows of the array.
        chances = np.ascontiguousarray((incidence @ evidence + priors).T)
        peaks = chances.max(axis=0)
        np.exp(chances - peaks, out=chances)
        totals = chances.sum(axis=0)
        chances *= weights / totals
        shared += incidence.T @ chances.T
        sizes += chances.sum(axis=1)
        likelihood += weights @ (peaks + np.log(totals))
    return Tally(shared, sizes), float(likelihood / sizes.sum())


def _converge(votes: Votes, start: Labels) -> tuple[Tally, float]:
    tally, before = Tally.of(votes, start), -np.inf
    blocks = list(votes.blocks(len(tally.sizes)))
    for _ in range(MOST_ROUNDS):
        tally, likelihood = em_round(votes, blocks, tally)
        if likelihood - before < TOLERANCE:
            break
        before = likelihood
    return tally, likelihood


def _largest(votes: Votes, clustering: int, n_clusters: int) -> Labels:
    """The largest clusters of one clustering."""
    ranks = np.argsort(np.argsort(-votes.sizes[votes.owners == clustering], kind="stable"))
    return np.append(np.where(ranks < n_clusters, ranks, -1), -1).astype(np.int32)[votes.codes[:, clustering]]


def _starts(votes: Votes, n_clusters: int, seed: int) -> Iterator[Labels]:
    yield spectral_labels(votes, n_clusters, seed)
    if n_clusters < len(votes.owners) <= MOST_LINKED:
        yield linked(votes, n_clusters, seed)
    central = np.argsort(-agreements(votes).sum(axis=1), kind="stable")
    for clustering in central[votes.counts[central] >= n_clusters][:MOST_COPIED]:
        if (start := _largest(votes, clustering, n_clusters)).max() >= 0:
            yield start


def _most_probable(votes: Votes, tally: Tally) -> Labels:
    evidence, priors = tally.logarithms(votes)
    blocks = votes.blocks(len(priors))
    return np.concatenate(
        [(block.incidence @ evidence + priors).argmax(axis=1) for block in blocks], dtype=np.int32
    )


def _best_split(votes: Votes, rows: Indices) -> tuple[float, Indices]:
    """Those of the rows in the base cluster that says most about their other votes, and how much it says."""
    inside = votes.take(rows)
    shared, known = inside.overlaps().tocoo(), np.bincount(votes.owners, inside.sizes)
    expected = inside.sizes[shared.row] * inside.sizes[shared.col] / known[votes.owners[shared.col]]
    # By chance alone, each cell adds about a half.
    terms = (shared.data * np.log(shared.data / expected) - 0.5) * (shared.row != shared.col)
    gains = np.bincount(shared.row, terms, len(votes.owners))
    return float(gains.max()), rows[inside.incidence[:, [gains.argmax()]].nonzero()[0]]


def _regroup(votes: Votes, tally: Tally, likelihood: float) -> Tally:
    """Merge the two most alike clusters and split another while that pays, which EM cannot do."""
    for _ in range(len(tally.sizes) - 1):
        profiles = normalize(np.sqrt(tally.shared.T))
        alike = np.triu(1 + profiles @ profiles.T, 1)
        kept, freed = np.unravel_index(alike.argmax(), alike.shape)
        labels = _most_probable(votes, tally)
        labels[labels == freed] = kept
        splits = (_best_split(votes, np.flatnonzero(labels == cluster)) for cluster in np.unique(labels))
        labels[max(splits, key=lambda split: split[0])[1]] = freed
        other, reached = _converge(votes, labels)
        if reached <= likelihood + LEAST_GAIN or len(other.sizes) < len(tally.sizes):
            break
        tally, likelihood = other, reached
    return tally


def mixture(votes: Votes, n_clusters: int, seed: int) -> Labels:
    """Each row's most probable cluster in the likeliest mixture that several starts reach."""
    _core.check_memory(64.0 * len(votes.owners) * n_clusters, "the consensus", "lower n_clusters")
    sample = votes.sample(n_clusters, seed)
    fits = (_converge(sample, start) for start in _starts(sample, n_clusters, seed))
    tally = _regroup(sample, *max(fits, key=lambda fit: fit[1]))
    for _ in range(0 if sample is votes else FINAL_ROUNDS):
        tally = em_round(votes, votes.blocks(n_clusters), tally)[0]
    return _most_probable(votes, tally)
