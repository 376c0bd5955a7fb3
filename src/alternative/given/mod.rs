//! Methods that take a known clustering.
