//! Several sources, and consensus.

pub mod consensus;
pub mod sources;
