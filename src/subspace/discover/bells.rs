//! Grows a pocket from a few rows. In each of its columns the members' ranks form a bell.

use std::f64::consts::TAU;

use super::information::divergence;
use super::sample::{SLICES, Sample};

pub const LEAST_ROWS: usize = 8;
/// A column belongs to a pocket if its bell holds this share of the members.
const MOST: f64 = 0.85;
/// A wider bell is hardly narrower than the whole column, whose ranks deviate by 0.29.
const WIDEST: f64 = 0.2;

/// The members' ranks in one column: a share of them is normal, and the rest is anywhere.
#[derive(Clone, Copy)]
pub struct Bell {
    pub column: usize,
    pub mean: f64,
    pub deviation: f64,
    pub share: f64,
    /// What it saves on all members.
    pub nats: f64,
}

fn middle(slice: usize) -> f64 {
    (slice as f64 + 0.5) / SLICES as f64
}

impl Bell {
    /// The bell of these counts, if it saves more than `cost`.
    fn fit(column: usize, counts: &[u32; SLICES], cost: f64) -> Option<Self> {
        let mut below = [0; SLICES + 1];
        (0..SLICES).for_each(|slice| below[slice + 1] = below[slice] + counts[slice]);
        let total = f64::from(below[SLICES]);
        let fullest = |width: usize| {
            let inside = below[width..].iter().zip(&below).map(|(to, from)| to - from).max().unwrap_or(0);
            let (share, expected) = (f64::from(inside) / total, width as f64 / SLICES as f64);
            (if share > expected { total * divergence(share, expected) } else { 0.0 }, width, inside)
        };
        let (nats, width, inside) =
            [4, 8, 16, 32].map(fullest).into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        if nats < cost || inside < LEAST_ROWS as u32 / 2 {
            return None;
        }
        let start = (0..=SLICES - width).find(|&start| below[start + width] - below[start] == inside)?;
        let mean = (start as f64 + width as f64 / 2.0) / SLICES as f64;
        let (deviation, share) = (width as f64 / SLICES as f64 / 3.0, 0.9 * f64::from(inside) / total);
        let mut bell = Self { column, mean, deviation, share, nats };
        for _ in 0..6 {
            let mut sums = [1e-9, 0.0, 0.0];
            for slice in (0..SLICES).filter(|&slice| counts[slice] > 0) {
                let (place, peak) = (middle(slice), bell.peak(slice));
                let weight = f64::from(counts[slice]) * peak / (peak + 1.0 - bell.share);
                sums = [sums[0] + weight, sums[1] + weight * place, sums[2] + weight * place * place];
            }
            bell.mean = sums[1] / sums[0];
            bell.deviation = ((sums[2] / sums[0] - bell.mean.powi(2)).max(0.0) + middle(0).powi(2)).sqrt();
            bell.share = sums[0] / (total + 1.0);
        }
        bell.take_in_tails(counts);
        bell.nats =
            counts.iter().zip(bell.evidence()).map(|(&count, e)| f64::from(count) * f64::from(e)).sum();
        (bell.nats > cost && bell.deviation < WIDEST).then_some(bell)
    }

    /// Next to another cluster, ranks draw a bell's tail out. If hardly a member lies far away,
    /// those just outside are such a tail, and no background.
    fn take_in_tails(&mut self, counts: &[u32; SLICES]) {
        let is_near = |slice: usize| (middle(slice) - self.mean).abs() < 2.5 * self.deviation + 0.15;
        let [mut all, mut near, mut sum, mut squares, mut far_width] = [0.0; 5];
        for (slice, count) in counts.iter().map(|&count| f64::from(count)).enumerate() {
            all += count;
            if is_near(slice) {
                near += count;
                sum += count * middle(slice);
                squares += count * middle(slice).powi(2);
            } else {
                far_width += 1.0 / SLICES as f64;
            }
        }
        let strays = (all - near + 1.0) / far_width / all;
        if strays < 0.05 && strays < 0.5 * (1.0 - self.share) {
            (self.mean, self.share) = (sum / near, 1.0 - strays);
            self.deviation = ((squares / near - self.mean.powi(2)).max(0.0) + middle(0).powi(2)).sqrt();
        }
    }

    fn peak(&self, slice: usize) -> f64 {
        let z = (middle(slice) - self.mean) / self.deviation;
        if z.abs() > 6.0 { 0.0 } else { self.share * (-0.5 * z * z).exp() / (self.deviation * TAU.sqrt()) }
    }

    /// Per slice, and last for a gap: the log of how much likelier it is in the pocket.
    pub fn evidence(&self) -> [f32; SLICES + 1] {
        let mut table = [0.0; SLICES + 1];
        (0..SLICES).for_each(|slice| table[slice] = ((self.peak(slice) + 1.0 - self.share) as f32).ln());
        table
    }

    /// Whether the members agree in this column, rather than just some of them.
    pub fn is_firm(&self) -> bool {
        self.share > MOST
    }

    /// The number of deviations between the mean and a row. NaN for a gap.
    pub fn distance(&self, sample: &Sample, row: usize) -> f64 {
        (f64::from(sample.columns[self.column].places[row]) - self.mean).abs() / self.deviation
    }
}

/// The nats that describe one side of a pocket.
pub fn bell_cost(sample: &Sample, n_members: usize) -> f64 {
    sample.naming + (n_members as f64).ln() + 1.0
}

/// The bells of those columns in which these rows agree beyond chance.
pub fn fit_bells(sample: &Sample, columns: &[usize], rows: &[u32], cost: f64) -> Vec<Bell> {
    let fit = |&column: &usize| {
        let (slices, mut counts) = (&sample.columns[column].slices, [0; SLICES + 1]);
        rows.iter().for_each(|&row| counts[slices[row as usize] as usize] += 1);
        Bell::fit(column, counts.first_chunk()?, cost)
    };
    columns.iter().filter_map(fit).collect()
}

/// The part of a pocket's rows that also agrees in a loose column, and perhaps in others with it.
pub fn narrow(
    sample: &Sample,
    columns: &[usize],
    rows: &[u32],
    firm: &[usize],
    loose: &Bell,
) -> (Vec<u32>, Vec<Bell>) {
    let mut part: Vec<u32> =
        rows.iter().copied().filter(|&row| loose.distance(sample, row as usize) < 2.5).collect();
    let fit = |part: &[u32]| fit_bells(sample, columns, part, bell_cost(sample, part.len()));
    for _ in 0..2 {
        let further = fit(&part).into_iter().filter(|bell| bell.share > 0.7 && !firm.contains(&bell.column));
        let tables: Vec<_> =
            further.map(|bell| (&sample.columns[bell.column].slices, bell.evidence())).collect();
        let score =
            |row: u32| tables.iter().map(|(slices, table)| table[slices[row as usize] as usize]).sum::<f32>();
        part = rows.iter().copied().filter(|&row| score(row) > 0.0).collect();
    }
    let bells = fit(&part);
    (part, bells)
}

/// Fits bells to the rows and takes the rows that fit the bells, by turns, until they settle.
pub fn grow(sample: &Sample, columns: &[usize], mut rows: Vec<u32>) -> Option<(Vec<u32>, Vec<Bell>)> {
    let (mut bells, mut scores) = (Vec::new(), vec![0.0_f32; sample.n_rows]);
    for turn in 0..12 {
        // A start is small and impure, so its columns get the benefit of the doubt.
        let cost = if turn < 2 { sample.naming + 1.0 } else { bell_cost(sample, rows.len()) };
        bells = fit_bells(sample, columns, &rows, cost);
        if bells.len() < 2 {
            return None;
        }
        scores.fill(0.0);
        for bell in &mut bells {
            if turn == 0 {
                // A start is cut out of its pocket, and so is narrower.
                (bell.deviation, bell.share) = (1.25 * bell.deviation, bell.share.min(0.95));
            }
            let (evidence, slices) = (bell.evidence(), &sample.columns[bell.column].slices);
            scores.iter_mut().zip(slices).for_each(|(score, &slice)| *score += evidence[slice as usize]);
        }
        let odds = ((sample.n_rows - rows.len()) as f32 / rows.len() as f32).ln();
        // With two columns the start's own rows barely beat the odds; they must not melt away.
        let bar = if turn < 2 { odds - 1.0 } else { odds };
        let next: Vec<u32> = scores.iter().zip(0..).filter(|(score, _)| **score > bar).map(|x| x.1).collect();
        let settled = turn >= 2 && next.len().abs_diff(rows.len()) <= rows.len() / 200;
        rows = next;
        if rows.len() < LEAST_ROWS {
            return None;
        }
        if settled {
            break;
        }
    }
    Some((rows, bells))
}
