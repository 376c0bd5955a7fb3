//! XML in and out. It knows no PMML.
//!
//! A [`Document`] is a parsed file in flat arrays, and a [`Node`] is a tree to be written. Both treat
//! a run of like elements as arrays of numbers, so that no caller need visit them one by one.

mod document;
mod node;
mod parse;
mod text;

pub use document::{Document, Element};
pub use node::{Node, Value};
pub use parse::decode;
pub use text::restore;

/// How deep elements may nest, in what is read and in what is written.
const MAX_DEPTH: usize = 256;
