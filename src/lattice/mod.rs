//! The apriori walk over sets of grid cells or of columns, and what grid methods build on it.
//!
//! A *cell* is an interval of one column, a *unit* is a set of cells of distinct columns, and a
//! unit's *support* is the number of rows in all its cells. Only `bins` and `index` see rows: the
//! rest works on counts, which may as well be sums over the partitions of a distributed table.

mod bins;
mod components;
mod cover;
mod index;
mod level;
mod maximal;
mod walk;

pub use bins::{Cuts, bin_codes, histograms};
pub use components::{Component, components};
pub use cover::{Block, minimal_cover};
pub use index::{Index, Interval};
pub use level::{Join, Level, project};
pub use maximal::keep_maximal;
pub use walk::{Cells, Counter, Limits, Remembering, Test, Units, Walk, walk};
