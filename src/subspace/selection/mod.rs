//! Choosing a few non-redundant clusters among many candidates.
//!
//! Candidates arrive in order of preference, which breaks every tie.

pub mod osclu;
pub mod rescu;
