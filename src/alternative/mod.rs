//! Alternative clusterings: the loops that linear algebra does not cover.

pub mod given;
