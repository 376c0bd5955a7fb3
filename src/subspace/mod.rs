//! The methods, by family. Each is built on the engines beside this folder.

pub mod boxes;
pub mod correlation;
pub mod density;
pub mod discover;
pub mod grid;
pub mod projected;
pub mod selection;
