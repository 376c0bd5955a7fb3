//! Methods that choose among, or merge, candidate clusters.
