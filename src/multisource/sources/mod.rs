//! Methods on several groups of columns, or on several sites.

pub mod dbdc;
pub mod dbscan;
