//! Consensus of many clusterings.
