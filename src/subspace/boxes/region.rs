//! Closed boxes, held as the model holds them, and the rows of a table that lie in them.

use crate::error::Result;
use crate::job::{Job, blocks};
use crate::rowset::RowSet;
use crate::rowset::bits::{self, Bits};
use crate::table::{Rows, Table};

/// The values x of one column with |x - center| <= deviation, as the scorer rounds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    pub column: usize,
    pub center: f64,
    pub deviation: f64,
}

impl Side {
    /// Holds both ends and, since rounding is monotonic, all between them.
    pub fn spanning(column: usize, low: f64, high: f64) -> Self {
        let (low, high) = (low.max(f64::MIN), high.min(f64::MAX));
        let center = low.midpoint(high);
        Self { column, center, deviation: (center - low).max(high - center) }
    }

    pub fn low(&self) -> f64 {
        self.center - self.deviation
    }

    pub fn high(&self) -> f64 {
        self.center + self.deviation
    }

    /// The values that lie within, out of a multiple of 64. A gap never does.
    pub fn select(&self, values: &[f64]) -> Bits {
        let Self { center, deviation, .. } = *self;
        let mut words = vec![0; values.len() / 64];
        crate::vectorized!(for (word, group) in words.iter_mut().zip(values.as_chunks::<64>().0) {
            let mut inside = 0;
            for i in 0..64 {
                inside |= u64::from((group[i] - center).abs() <= deviation) << i;
            }
            *word = inside;
        });
        words
    }
}

/// A box: one or more sides, by ascending column.
pub type Region = Vec<Side>;

/// The rows of each cluster, which is a union of boxes, in one pass over the table.
pub fn rows_of(job: &Job, table: &Table, clusters: &[Vec<Region>]) -> Result<Vec<RowSet>> {
    const TILE: usize = 512;
    let n_rows = table.n_rows();
    let mut used: Vec<usize> = clusters.iter().flatten().flatten().map(|side| side.column).collect();
    used.sort_unstable();
    used.dedup();
    let scratch = || vec![Vec::new(); table.n_columns()];
    let tiles = job.map_with(blocks(n_rows, TILE), scratch, |columns, span| {
        for &column in &used {
            columns[column].resize(TILE, 0.0);
            columns[column][span.len()..].fill(f64::NAN);
            table.read(column, &Rows::Span(span.clone()), &mut columns[column]);
        }
        let mut found = vec![[0u64; TILE / 64]; clusters.len()];
        for (members, regions) in found.iter_mut().zip(clusters) {
            for region in regions {
                let mut inside = [u64::MAX; TILE / 64];
                for side in region {
                    if inside != [0; TILE / 64] {
                        bits::keep(&mut inside, &side.select(&columns[side.column]));
                    }
                }
                bits::add(members, &inside);
            }
        }
        Ok(found)
    })?;
    let words = |index: usize| tiles.iter().flat_map(move |tile| tile[index]).take(n_rows.div_ceil(64));
    Ok((0..clusters.len()).map(|index| RowSet::from_bits(words(index).collect(), n_rows)).collect())
}
