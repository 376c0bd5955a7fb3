//! Density-based methods, all on `neighbors`.

pub mod dbscan;
pub mod region;
mod thin;
