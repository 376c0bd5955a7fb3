//! Exact range and nearest queries in any subspace, and the phases of DBSCAN on top of them.
//!
//! One structure serves as sweep, grid and tree. Rows are sorted along a Z-order curve over a grid
//! that adapts to the data (in one column that is a plain sort), equal rows become one weighted
//! point, and the curve is cut into a tree of tight boxes. No neighbour list is stored.
//!
//! Squared distances add their terms as the scorer does. Rounding is monotone, so the same sum over
//! the gaps between two boxes is a true bound, and no test needs a tolerance.
//!
//! In many columns boxes prune little. Queries then go in batches (`sweep`), and products in `f32`
//! settle nearly all pairs (`screen`).

pub mod batch;
mod borders;
mod components;
mod density;
mod nearest;
mod order;
mod query;
mod screen;
mod sweep;
mod tree;

pub use components::{Components, NONE, UnionFind};
pub use density::Kernel;
pub use nearest::Nearest;
pub use tree::{LEAF, Point, Tree, bits, lanes};

/// The largest squared distance whose root is at most `eps`: the `limit` of every query.
pub fn squared_limit(eps: f64) -> f64 {
    let mut limit = (eps * eps).min(f64::MAX);
    while limit > 0.0 && limit.sqrt() > eps {
        limit = limit.next_down();
    }
    while limit < f64::MAX && limit.next_up().sqrt() <= eps {
        limit = limit.next_up();
    }
    limit
}

/// Runs two halves of a task on `size` points; side by side if that pays and there is a pool.
fn both<A: Send, B: Send>(size: usize, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    if size > 1024 && rayon::current_thread_index().is_some() { rayon::join(a, b) } else { (a(), b()) }
}
