//! Methods on a grid of bins.
