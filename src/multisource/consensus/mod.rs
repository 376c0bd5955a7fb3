//! Consensus of many clusterings: the balanced cuts of Strehl and Ghosh (2002).
//!
//! The papers call METIS. Here a local search improves given starts, which lets a similarity stay
//! in its factors: a pass costs O(entries · parts), with no matrix of rows by rows.

pub mod balanced;
pub mod objective;
