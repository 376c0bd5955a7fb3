//! Views and clusters with no parameters.
