//! Methods that study a row's surroundings, or pairs of columns, to tell where clusters lie.

pub mod densest;
pub mod fires;
pub mod fourc;
pub mod local;
pub mod predecon;
