//! The core of multiclust: every loop over rows, cells or neighbours.
//!
//! Data flows one way: table, method, model, scorer, row sets. Only `bindings` knows Python.

mod alternative;
mod bindings;
mod centers;
mod error;
mod job;
mod lattice;
mod linalg;
mod metrics;
mod model;
mod multisource;
mod neighbors;
mod random;
mod rowset;
mod score;
mod simd;
mod subspace;
mod table;
mod xml;
