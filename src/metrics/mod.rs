//! The counts behind the evaluation measures. The formulas are in `multiclust.metrics`.

mod cells;
mod overlap;

pub use cells::shared_cells;
pub use overlap::{add_rows, overlaps, union};
