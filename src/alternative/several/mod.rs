//! Methods that find several clusterings at once.
