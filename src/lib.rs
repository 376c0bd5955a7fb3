//! The core of multiclust: every loop over rows, cells or neighbours.
//!
//! Data flows one way: table, method, model, scorer, row sets. Only `bindings` knows Python.

pub mod alternative;
mod bindings;
pub mod centers;
pub mod error;
pub mod job;
pub mod lattice;
pub mod linalg;
pub mod metrics;
pub mod model;
pub mod multisource;
pub mod neighbors;
pub mod random;
pub mod rowset;
pub mod score;
pub mod simd;
pub mod subspace;
pub mod table;
pub mod xml;
