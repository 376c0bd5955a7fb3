//! Methods that place boxes freely: DOC, MineClus, StatPC and MrCC.
//!
//! The first three search a `Sample` of the rows, through the `Masks` of one seed row at a time.
//! All four end with `Region`s, and one pass over the table finds the rows of those.

mod background;
mod doc;
pub mod extract;
mod fit;
mod masks;
mod merge;
mod mineclus;
pub mod mrcc;
mod redundancy;
pub mod region;
mod sample;
pub mod seeded;
pub mod statpc;
mod tally;
mod width;
