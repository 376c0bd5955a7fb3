//! The apriori walk over sets of grid cells or of columns, and what grid methods build on it.

mod level;

pub use level::{Join, Level, project};
