"""Lloyd's k-means, weighted moments and the steps of EM, by their definitions."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def squared_distances(X, centers):
    return ((X[:, None] - centers) ** 2).sum(axis=2)


def lloyd(X, centers, weights):
    """Centres and labels at convergence; None if a cluster runs empty."""
    labels = None
    while not np.array_equal(labels, labels := squared_distances(X, centers).argmin(axis=1)):
        if len(set(labels)) < len(centers):
            return None
        centers = moments(X, np.eye(len(centers))[labels] * weights[:, None])[1]
    return centers, labels


def moments(X, weights):
    totals = weights.sum(axis=0)
    means = weights.T @ X / totals[:, None]
    return totals, means, np.array([(w * (X - m).T) @ (X - m) for w, m in zip(weights.T, means, strict=True)])


def maximize(X, weights, covariance, ridge):
    totals, means, scatters = moments(X, weights)
    covariances = scatters / totals[:, None, None]
    if covariance == "tied":
        covariances[:] = scatters.sum(axis=0) / totals.sum()
    if covariance == "diagonal":
        covariances *= np.eye(X.shape[1])
    return totals / totals.sum(), means, covariances + ridge * np.diag(X.var(axis=0))


def expect(X, weights, means, covariances):
    densities = [multivariate_normal(m, c).logpdf(X) for m, c in zip(means, covariances, strict=True)]
    logs = np.log(weights) + np.transpose(densities)
    totals = logsumexp(logs, axis=1, keepdims=True)
    return np.exp(logs - totals), totals.mean()
