//! Drops centres whose balls add nothing to the union of the others.
//!
//! Take a grid whose cells have a diagonal just under ε, so that any centre covers its own cell. If
//! every cell that a cell's balls can reach holds a centre, one centre of that cell is enough.

use rustc_hash::FxHashMap;

/// Beyond this, a cell has so many neighbours that they are hardly ever all filled.
const MOST_DIMS: usize = 4;
/// The bits of a cell's key that each dim gets, at most. Rounding stays far below the grid's slack.
const MOST_BITS: usize = 24;
/// Cells are numbered from here, so that no neighbour has a negative number.
const MARGIN: f64 = 4.0;

/// The differences between a cell's key and those of the cells within ε of it, far ones first.
fn neighbor_offsets(n_dims: usize, n_bits: usize) -> Vec<i64> {
    let mut offsets = vec![(0, 0)];
    for _ in 0..n_dims {
        let extend = |&(key, gaps): &(i64, i64)| {
            (-3..=3i64).map(move |step| ((key << n_bits) + step, gaps + (step.abs() - 1).max(0).pow(2)))
        };
        offsets = offsets.iter().flat_map(extend).filter(|offset| offset.1 <= n_dims as i64).collect();
    }
    offsets.sort_by_key(|offset| -offset.1);
    offsets.into_iter().map(|offset| offset.0).collect()
}

/// The centres, given one after another, that are needed for the union of their balls.
pub fn thin(centers: Vec<f64>, n_dims: usize, eps: f64) -> Vec<f64> {
    if n_dims > MOST_DIMS || centers.len() <= n_dims * 5usize.pow(n_dims as u32) {
        return centers;
    }
    let (n_bits, scale) = ((62 / n_dims).min(MOST_BITS), (n_dims as f64).sqrt() / eps * (1.0 + 1e-6));
    let least =
        |dim| centers.iter().skip(dim).step_by(n_dims).fold(f64::MAX, |a, &b| if b < a { b } else { a });
    let lows: Vec<f64> = (0..n_dims).map(least).collect();

    // Each centre's cell, and for each cell its key and whether it has several centres.
    let (mut numbers, mut cells) = (FxHashMap::<i64, u32>::default(), Vec::<(i64, bool)>::new());
    let mut cell_of = Vec::with_capacity(centers.len() / n_dims);
    for center in centers.chunks_exact(n_dims) {
        let mut key = 0;
        for (value, low) in center.iter().zip(&lows) {
            let place = (value - low) * scale + MARGIN;
            if !(0.0..(1u64 << n_bits) as f64 - MARGIN).contains(&place) {
                return centers;
            }
            key = (key << n_bits) + place as i64;
        }
        let cell = *numbers.entry(key).or_insert(cells.len() as u32);
        match cells.get_mut(cell as usize) {
            Some(known) => known.1 = true,
            None => cells.push((key, false)),
        }
        cell_of.push(cell);
    }
    let offsets = neighbor_offsets(n_dims, n_bits);
    let surrounded = |key: i64| offsets.iter().all(|offset| numbers.contains_key(&(key + offset)));
    let inner: Vec<bool> = cells.iter().map(|&(key, several)| several && surrounded(key)).collect();

    let (mut kept, mut seen) = (Vec::new(), 0);
    for (center, &cell) in centers.chunks_exact(n_dims).zip(&cell_of) {
        if cell == seen || !inner[cell as usize] {
            kept.extend_from_slice(center);
        }
        seen += u32::from(cell == seen);
    }
    kept
}
