"""RESCU and OSCLU from their definitions. A cluster is a set of rows and a set of columns."""


def preferred(clusters):
    return sorted(clusters, key=lambda c: (-len(c[1]), -len(c[0]), sorted(c[1])))


def rescu(clusters, min_gain, exponent):
    picks, covered = [], set()

    def gain(cluster):
        return len(cluster[0] - covered) * len(cluster[1]) ** exponent

    while clusters and gain(best := max(preferred(clusters), key=gain)) > min_gain:
        picks.append(best)
        covered |= best[0]
    return picks


def is_new(cluster, others, alpha, beta):
    rows, dims = cluster
    group = [their_rows for their_rows, their_dims in others if len(dims & their_dims) / len(dims) >= beta]
    return len(rows.difference(*group)) / len(rows) >= alpha


def is_orthogonal(clusters, alpha, beta):
    return all(is_new(c, clusters[:i] + clusters[i + 1 :], alpha, beta) for i, c in enumerate(clusters))


def osclu(clusters, alpha, beta, known=()):
    picks = []
    for cluster in sorted(preferred(clusters), key=lambda c: -len(c[0]) * len(c[1]) ** 2):
        if is_new(cluster, known, alpha, beta) and is_orthogonal([*picks, cluster], alpha, beta):
            picks.append(cluster)
    return picks
