//! The rows on which boxes are searched, column by column.

use super::background::Background;
use super::region::Side;
use crate::ensure;
use crate::error::Result;
use crate::job::{Job, check_memory};
use crate::random::{sample_rows, stream};
use crate::rowset::bits::{self, Bits};
use crate::rowset::for_each_bit;
use crate::table::{Rows, Table};

pub struct Sample {
    pub n_rows: usize,
    /// Padded with gaps to whole words.
    pub columns: Vec<Vec<f64>>,
    pub backgrounds: Vec<Background>,
}

/// Of the known values of one column in some rows.
#[derive(Clone, Copy)]
pub struct Moments {
    pub count: usize,
    pub mean: f64,
    pub spread: f64,
}

impl Sample {
    /// All rows, or `size` random ones if there are more.
    pub fn draw(job: &Job, table: &Table, size: usize, seed: u64) -> Result<Self> {
        let n_rows = size.min(table.n_rows());
        ensure!(n_rows > 0 && table.n_columns() > 0, "there are no values to cluster");
        let bytes = 8.0 * n_rows as f64 * table.n_columns() as f64;
        check_memory(bytes, "the sample of rows", "lower sample_size, or choose fewer columns")?;
        let rows = sample_rows(&mut stream(seed, u64::MAX), table.n_rows(), n_rows);
        let read = job.map(0..table.n_columns(), |column| {
            let mut values = vec![f64::NAN; n_rows.next_multiple_of(64)];
            table.read(column, &Rows::Picked(&rows), &mut values);
            let background = Background::new(&values);
            Ok((values, background))
        })?;
        let (columns, backgrounds) = read.into_iter().unzip();
        Ok(Self { n_rows, columns, backgrounds })
    }

    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    pub fn all(&self) -> Bits {
        let word = |first: usize| u64::MAX >> (64 - (self.n_rows - first).min(64));
        (0..self.n_rows).step_by(64).map(word).collect()
    }

    /// A half-width per column: this share of its span, but 0 where it holds categories.
    pub fn widths(&self, share: f64, categorical: &[bool]) -> Vec<f64> {
        let columns = self.backgrounds.iter().zip(categorical);
        columns.map(|(column, &exact)| if exact { 0.0 } else { share * column.span }).collect()
    }

    pub fn within(&self, side: &Side) -> Bits {
        side.select(&self.columns[side.column])
    }

    /// Those of `among` that lie in the box.
    pub fn rows(&self, region: &[Side], among: &[u64]) -> Bits {
        let Some((first, others)) = region.split_first() else { return among.to_vec() };
        let mut rows = self.within(first);
        bits::keep(&mut rows, among);
        others.iter().for_each(|side| bits::keep(&mut rows, &self.within(side)));
        rows
    }

    /// For each side, its slab: those of `among` that lie within all the other sides.
    pub fn slabs(&self, region: &[Side], among: &[u64]) -> Vec<Bits> {
        let within: Vec<Bits> = region.iter().map(|side| self.within(side)).collect();
        let (mut before, mut after, mut slabs) = (among.to_vec(), among.to_vec(), Vec::new());
        for rows in &within {
            slabs.push(before.clone());
            bits::keep(&mut before, rows);
        }
        for (slab, rows) in slabs.iter_mut().zip(&within).rev() {
            bits::keep(slab, &after);
            bits::keep(&mut after, rows);
        }
        slabs
    }

    /// The share of the background that lies within a side.
    pub fn share(&self, side: &Side) -> f64 {
        self.backgrounds[side.column].share(side.low(), side.high())
    }

    pub fn ln_volume(&self, region: &[Side]) -> f64 {
        region.iter().map(|side| self.share(side).ln()).sum()
    }

    /// The known values of a column in some rows.
    pub fn values(&self, column: usize, rows: &[u64]) -> Vec<f64> {
        let (all, mut values) = (&self.columns[column], Vec::with_capacity(bits::count(rows)));
        for_each_bit(rows, |row| values.push(all[row]));
        values.retain(|x| x.is_finite());
        values
    }

    pub fn moments(&self, column: usize, rows: &[usize]) -> Moments {
        // Measured from a member and in spans, equal values have no spread and nothing overflows.
        let (all, span) = (&self.columns[column], self.backgrounds[column].span);
        let values = rows.iter().map(|&row| all[row]).filter(|x| x.is_finite());
        let origin = values.clone().next().unwrap_or(0.0);
        let add = |(count, sum, squares), x: f64| (count + 1, sum + x, squares + x * x);
        let (count, sum, squares) = values.map(|x| (x - origin) / span).fold((0, 0.0, 0.0), add);
        let size = usize::max(count, 1) as f64;
        let (mean, variance) = (sum / size, squares / size - (sum / size).powi(2));
        let spread = if variance < 0.0 { 0.0 } else { span * variance.sqrt() };
        Moments { count, mean: origin + span * mean, spread }
    }
}
