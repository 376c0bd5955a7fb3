//! Methods that count rows in the cells of a grid.

pub mod concise;
pub mod dense;
mod mdl;
mod schism;
