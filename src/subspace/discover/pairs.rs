//! What each two columns say about each other. Every search starts from here.

use super::information::{chance_nats, x_ln_x};
use super::sample::{Column, Sample};
use crate::error::Result;
use crate::job::Job;

/// Columns whose ranks correlate this well are one measurement, and no evidence of a grouping.
const COPY: f64 = 0.98;
/// How many over-full cells are kept as starts for pockets.
const CELLS: usize = 400;

/// A window on the bins of two columns that holds more rows than chance would put there.
pub struct Cell {
    surprise: f64,
    pub columns: [usize; 2],
    pub bins: [std::ops::Range<u8>; 2],
}

pub struct Pairs {
    /// Per column: the columns that depend on it with the nats beyond chance, strongest first.
    pub links: Vec<Vec<(usize, f64)>>,
    /// Per column: the first column that it is a copy of, or itself.
    pub original: Vec<usize>,
    /// Most surprising first.
    pub cells: Vec<Cell>,
}

/// The counts of two columns' bins, for the rows where both are known.
#[derive(Default)]
struct Crossing {
    counts: Vec<u32>,
    stride: usize,
    margins: [Vec<u32>; 2],
    total: u32,
    corner_sums: Vec<u32>,
}

impl Crossing {
    fn fill(&mut self, a: &Column, b: &Column) {
        self.stride = b.n_bins() + 1;
        self.counts.clear();
        self.counts.resize((a.n_bins() + 1) * self.stride, 0);
        for (&x, &y) in a.bins.iter().zip(&b.bins) {
            self.counts[x as usize * self.stride + y as usize] += 1;
        }
        let [across, down] = &mut self.margins;
        across.clear();
        down.clear();
        down.resize(b.n_bins(), 0);
        for row in self.counts.chunks(self.stride).take(a.n_bins()) {
            across.push(row[..b.n_bins()].iter().sum());
            down.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
        }
        self.total = across.iter().sum();
    }

    fn rows(&self) -> impl Iterator<Item = &[u32]> {
        self.counts.chunks(self.stride).take(self.margins[0].len()).map(|row| &row[..self.stride - 1])
    }

    /// The nats that the columns share, and those of the richer one. `table` holds x ln x.
    fn nats(&self, table: &[f64]) -> (f64, f64) {
        let sum = |counts: &[u32]| counts.iter().map(|&count| table[count as usize]).sum::<f64>();
        let all = table[self.total as usize];
        let (a, b) = (all - sum(&self.margins[0]), all - sum(&self.margins[1]));
        (a + b - all + self.rows().map(sum).sum::<f64>(), a.max(b))
    }

    fn rank_correlation(&self) -> f64 {
        let total = f64::from(self.total);
        let [a, b] = self.margins.each_ref().map(|margin| {
            let mut below = -total / 2.0;
            let centred = margin.iter().map(|&count| {
                below += f64::from(count);
                below - f64::from(count) / 2.0
            });
            let ranks: Vec<f64> = centred.collect();
            let norm =
                ranks.iter().zip(margin).map(|(r, &count)| r * r * f64::from(count)).sum::<f64>().sqrt();
            ranks.into_iter().map(|rank| rank / norm).collect::<Vec<_>>()
        });
        let dot = |row: &[u32]| row.iter().zip(&b).map(|(&count, y)| f64::from(count) * y).sum::<f64>();
        self.rows().zip(a).map(|(row, x)| x * dot(row)).sum()
    }

    /// The window of this size whose count is most standard deviations above chance.
    fn fullest(&mut self, columns: [usize; 2], [tall, wide]: [usize; 2]) -> Cell {
        let (height, stride) = (self.margins[0].len(), self.stride);
        let mut sums = std::mem::take(&mut self.corner_sums);
        sums.clear();
        sums.resize((height + 1) * stride, 0);
        for (i, row) in self.rows().enumerate() {
            let mut run = 0;
            for (j, count) in row.iter().enumerate() {
                run += count;
                sums[(i + 1) * stride + j + 1] = sums[i * stride + j + 1] + run;
            }
        }
        let line = |i: usize| &sums[i * stride..][..stride];
        let (mut best, mut at, all) = (0.0, (0, 0), line(height));
        for i in 0..=height - tall {
            let (top, bottom) = (line(i), line(i + tall));
            let share = (bottom[stride - 1] - top[stride - 1]) as f32 / self.total as f32;
            for j in 0..stride - wide {
                let expected = share * (all[j + wide] - all[j]) as f32;
                let excess = (bottom[j + wide] + top[j] - bottom[j] - top[j + wide]) as f32 - expected;
                if excess * excess.abs() > best * (expected + 1.0) {
                    (best, at) = (excess * excess / (expected + 1.0), (i, j));
                }
            }
        }
        self.corner_sums = sums;
        let bins = [at.0 as u8..(at.0 + tall) as u8, at.1 as u8..(at.1 + wide) as u8];
        Cell { surprise: f64::from(best).sqrt(), columns, bins }
    }
}

fn keep_best(cells: &mut Vec<Cell>, count: usize) {
    cells.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    cells.truncate(count);
    cells.shrink_to_fit();
}

impl Pairs {
    pub fn new(job: &Job, sample: &Sample) -> Result<Self> {
        let columns = &sample.columns;
        let table: Vec<f64> = (0..=sample.n_rows).map(|count| x_ln_x(count as f64)).collect();
        let window = |column: &Column| if column.categorical { 1 } else { column.n_bins().div_ceil(9) };
        let found = job.map_with(0..columns.len(), Crossing::default, |crossing, i| {
            let (mut links, mut copied, mut cells) = (Vec::new(), Vec::new(), Vec::new());
            let a = &columns[i];
            for (j, b) in columns[..i].iter().enumerate().filter(|(_, b)| a.n_bins().min(b.n_bins()) > 1) {
                crossing.fill(a, b);
                let (shared, richer) = crossing.nats(&table);
                let chance = chance_nats((a.n_bins() - 1) * (b.n_bins() - 1), sample.naming);
                if shared > chance {
                    links.push((j, shared - chance));
                    let ordered = !a.categorical && !b.categorical;
                    if shared > COPY * richer || (ordered && crossing.rank_correlation().abs() > COPY) {
                        copied.push(j);
                    }
                }
                cells.push(crossing.fullest([i, j], [window(a), window(b)]));
            }
            cells.retain(|cell| cell.surprise > 3.0);
            keep_best(&mut cells, CELLS / 10);
            Ok((links, copied, cells))
        })?;

        let mut pairs =
            Self { links: vec![Vec::new(); columns.len()], original: Vec::new(), cells: Vec::new() };
        for (i, (links, copied, cells)) in found.into_iter().enumerate() {
            pairs.original.push(copied.into_iter().find(|&j| pairs.is_original(j)).unwrap_or(i));
            let counts = |j: usize| pairs.original[i] == i && pairs.original[j] == j;
            for (j, nats) in links.into_iter().filter(|link| counts(link.0)) {
                pairs.links[i].push((j, nats));
                pairs.links[j].push((i, nats));
            }
            pairs.cells.extend(cells.into_iter().filter(|cell| counts(cell.columns[1])));
        }
        pairs.links.iter_mut().for_each(|links| links.sort_by(|a, b| b.1.total_cmp(&a.1)));
        keep_best(&mut pairs.cells, CELLS);
        Ok(pairs)
    }

    pub fn is_original(&self, column: usize) -> bool {
        self.original[column] == column
    }

    /// The columns that take part in the search.
    pub fn originals(&self) -> Vec<usize> {
        (0..self.original.len()).filter(|&column| self.is_original(column)).collect()
    }

    /// These columns and their copies, ascending.
    pub fn with_copies(&self, columns: &[usize]) -> Vec<usize> {
        (0..self.original.len()).filter(|&column| columns.contains(&self.original[column])).collect()
    }
}
