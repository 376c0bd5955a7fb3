//! Methods with a centre and a subspace per cluster.
