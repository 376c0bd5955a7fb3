//! The core of multiclust: every loop over rows, cells or neighbours.
//!
//! Data flows one way: table, method, model, scorer, row sets. Only `bindings` knows Python.

mod bindings;
pub mod error;
pub mod job;
pub mod linalg;
pub mod model;
pub mod random;
pub mod rowset;
pub mod score;
pub mod simd;
pub mod table;
