//! Density-based methods, all on `neighbors`.

pub mod condense;
pub mod dbscan;
pub mod dusc;
pub mod region;
pub mod ris;
pub mod subclu;
mod thin;
pub mod walk;
