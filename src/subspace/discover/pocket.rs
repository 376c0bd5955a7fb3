//! Cuts a box around grown bells, and tests that it stands alone.

use super::bells::{Bell, LEAST_ROWS, bell_cost};
use super::information::{divergence, moments};
use super::part::Part;
use super::sample::{Column, Sample};
use super::splitting::SLANTED;

/// A side reaches at most this many deviations from its bell's mean.
const REACH: f64 = 4.5;
/// For new rows, a side goes this share of its width beyond its last member, if there is room.
const MARGIN: f64 = 0.15;
/// More rows than this around a pocket, per member and beyond chance, make it part of a continuum.
const CROWDED: f64 = 0.25;
/// A gap keeps a row out of a box, so a side must be known for this share of the members.
const KNOWN: f64 = 0.9;
/// A side's flanks each have this share of its width.
const FLANK: f32 = 0.3;
/// A side is no border if its flanks have this share of its own density.
const EVEN: f32 = 0.5;

pub struct Side {
    pub column: usize,
    pub limits: [f64; 2],
    /// What it saves per member.
    pub nats: f64,
}

pub struct Pocket {
    pub rows: Vec<u32>,
    pub sides: Vec<Side>,
}

fn misses(value: f64, limits: [f64; 2]) -> bool {
    value < limits[0] || value > limits[1]
}

/// The limits in one column, given the rows that fit all other sides.
///
/// Those of them far from the bell show the background's density. From the middle outwards, the
/// side takes in rows as long as most of them are not to be expected from that background.
fn limits(column: &Column, bell: &Bell, rows: impl Iterator<Item = usize>) -> Option<[f64; 2]> {
    let mut cells: Vec<(f64, [f32; 2])> = rows.map(|row| (column.values[row], column.spans[row])).collect();
    cells.retain(|cell| !cell.0.is_nan());
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let around = |reach: f64| [-reach, reach].map(|z| (bell.mean + z * bell.deviation).clamp(0.0, 1.0));
    let within = |[low, high]: [f64; 2]| {
        cells.partition_point(|c| f64::from(c.1[1]) <= low)
            ..cells.partition_point(|c| f64::from(c.1[0]) < high)
    };
    let (core, reach) = (around(3.0), within(around(REACH)));
    let background = ((cells.len() - within(core).len()) as f64 + 0.5) / (1.0 - core[1] + core[0]).max(0.1);
    let centre = reach.start + reach.len() / 2;
    let start = cells.get(centre).filter(|_| !reach.is_empty())?.1;
    let worth = |end: usize, at: usize| {
        at.abs_diff(centre) as f64 - 2.0 * background * f64::from(cells[at].1[end] - start[end]).abs()
    };
    let low = (reach.start..=centre).max_by(|&a, &b| worth(0, a).total_cmp(&worth(0, b)))?;
    let high = (centre..reach.end).max_by(|&a, &b| worth(1, a).total_cmp(&worth(1, b)))?;
    let (low, high) = (cells[low].0, cells[high].0);
    let margin = if column.categorical { 0.0 } else { MARGIN * high - MARGIN * low };
    let before = cells.iter().rfind(|cell| cell.0 < low).map_or(f64::MIN, |cell| cell.0.midpoint(low));
    let after = cells.iter().find(|cell| cell.0 > high).map_or(f64::MAX, |cell| cell.0.midpoint(high));
    Some([(low - margin).max(before), (high + margin).min(after)])
}

/// Whether the rows that fit all other sides go on evenly beyond these limits.
///
/// Another cluster takes up the ranks where it is dense. An even spread then looks like a bell on
/// either side of it, and only the levels show that nothing ends there.
fn is_even(column: &Column, limits: [f64; 2], rows: &[usize]) -> bool {
    let span = |[low, high]: [f32; 2], level: f32| [low.min(level), high.max(level)];
    let known = rows.iter().copied().filter(|&row| !column.values[row].is_nan());
    let inside = known.clone().filter(|&row| !misses(column.values[row], limits));
    let [low, high] = inside.clone().map(|row| column.levels[row]).fold([f32::MAX, f32::MIN], span);
    let flank = FLANK * (high - low);
    let [from, to] = [(low - flank).max(column.extent[0]), (high + flank).min(column.extent[1])];
    let (around, inside) =
        (known.filter(|&row| (from..=to).contains(&column.levels[row])).count(), inside.count());
    // The root of a count has a standard deviation of one half.
    let outside = ((around.saturating_sub(inside) as f32).sqrt() - 0.5).max(0.0).powi(2);
    column.continuous && outside * (high - low) > EVEN * inside as f32 * (low - from + to - high)
}

/// Whether the rows just outside are few. Those that shuffled columns would put there are
/// excused, unless the members themselves lie along a gradient.
fn stands_alone(sample: &Sample, bells: &[Bell], members: &[u32]) -> bool {
    let n = sample.n_rows;
    let (mut real, mut shuffled) = (vec![0.0_f32; n], vec![0.0_f32; n]);
    for (index, bell) in bells.iter().enumerate() {
        let (mean, scale) = (bell.mean as f32, bell.deviation.recip() as f32);
        let square = |place: &f32| if place.is_nan() { 1.0 } else { ((place - mean) * scale).powi(2) };
        let places = &sample.columns[bell.column].places;
        real.iter_mut().zip(places).for_each(|(sum, place)| *sum += square(place));
        // The sample is in random order, so rotating a column shuffles it.
        let (front, back) = places.split_at(index % n);
        let (first, last) = shuffled.split_at_mut(back.len());
        first.iter_mut().zip(back).for_each(|(sum, place)| *sum += square(place));
        last.iter_mut().zip(front).for_each(|(sum, place)| *sum += square(place));
    }
    let mut own: Vec<f32> = members.iter().map(|&row| real[row as usize]).collect();
    let rim = *own.select_nth_unstable_by(members.len() * 9 / 10, f32::total_cmp).1;
    let shell = |sums: &[f32]| sums.iter().filter(|&&sum| sum > rim && sum < 2.5 * rim).count() as f64;
    let beyond = shell(&real) - (0.1 + CROWDED) * members.len() as f64;
    let columns: Vec<&Column> = bells.iter().map(|bell| &sample.columns[bell.column]).collect();
    beyond < 0.0
        || (beyond < shell(&shuffled) && Part::new(&columns, members.into()).dependence().0 < SLANTED)
}

impl Pocket {
    /// The box around the firm ones of these bells, if it is a pocket that stands alone.
    pub fn cut(sample: &Sample, bells: &[Bell], members: &[u32]) -> Option<Self> {
        let is_known = |bell: &Bell| {
            let known =
                members.iter().filter(|&&row| !sample.columns[bell.column].values[row as usize].is_nan());
            known.count() as f64 > KNOWN * members.len() as f64
        };
        let bells: Vec<Bell> = bells.iter().copied().filter(Bell::is_firm).filter(is_known).collect();
        if bells.len() < 2 || members.len() < LEAST_ROWS || !stands_alone(sample, &bells, members) {
            return None;
        }
        let n = sample.n_rows;
        let far = |bell: &Bell| (0..n).map(|row| bell.distance(sample, row) > 3.0).collect();
        let mut outside: Vec<Vec<bool>> = bells.iter().map(far).collect();
        let mut missed = vec![0_u32; n];
        for flags in &outside {
            missed.iter_mut().zip(flags).for_each(|(count, &out)| *count += u32::from(out));
        }
        let mut found = vec![[0.0; 2]; bells.len()];
        for _ in 0..2 {
            for ((bell, flags), slot) in bells.iter().zip(&mut outside).zip(&mut found) {
                let column = &sample.columns[bell.column];
                // With many sides, a member may be just outside several of them at once.
                let spare = |row: usize| {
                    bells.len() > 8 && missed[row] <= 3 && members.binary_search(&(row as u32)).is_ok()
                };
                *slot = limits(
                    column,
                    bell,
                    (0..n).filter(|&row| missed[row] == u32::from(flags[row]) || spare(row)),
                )?;
                for ((count, flag), &value) in missed.iter_mut().zip(flags).zip(&column.values) {
                    let was = std::mem::replace(flag, misses(value, *slot));
                    *count = *count + u32::from(*flag) - u32::from(was);
                }
            }
        }
        let is_border = |&slot: &usize| {
            let others: Vec<usize> =
                (0..n).filter(|&row| missed[row] == u32::from(outside[slot][row])).collect();
            !is_even(&sample.columns[bells[slot].column], found[slot], &others)
        };
        let borders: Vec<usize> = (0..bells.len()).filter(is_border).collect();
        if borders.len() < bells.len() {
            let members: Vec<u32> = (0..n as u32)
                .filter(|&row| borders.iter().all(|&slot| !outside[slot][row as usize]))
                .collect();
            return Self::cut(sample, &borders.iter().map(|&slot| bells[slot]).collect::<Vec<_>>(), &members);
        }
        let known = |row: usize| bells.iter().any(|bell| !sample.columns[bell.column].values[row].is_nan());
        let rows: Vec<u32> =
            (0..n).filter(|&row| missed[row] == 0 && known(row)).map(|row| row as u32).collect();
        let side = |(bell, limits): (&Bell, [f64; 2])| Side {
            column: bell.column,
            limits,
            nats: saving(&sample.columns[bell.column], &rows),
        };
        let sides = bells.iter().zip(found).map(side).collect();
        (rows.len() >= LEAST_ROWS).then_some(Self { rows, sides })
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.sides.iter().map(|side| side.column)
    }

    /// How many columns the two have in common.
    pub fn shared_columns(&self, other: &Self) -> usize {
        self.columns()
            .filter(|column| other.sides.binary_search_by_key(column, |side| side.column).is_ok())
            .count()
    }

    /// The nats that describe its sides.
    pub fn description(&self, sample: &Sample) -> f64 {
        (self.sides.len() + 1) as f64 * bell_cost(sample, self.rows.len())
    }
}

/// The nats per member that a column saves: on the members, and on the others, which avoid them.
fn saving(column: &Column, rows: &[u32]) -> f64 {
    let places = || rows.iter().map(|&row| column.places[row as usize]).filter(|place| !place.is_nan());
    let share = rows.len() as f64 / column.places.len() as f64;
    // A flat interval with the same entropy as the bell.
    let width = (4.133 * f64::from(moments(places()).1).sqrt()).max(share).min(1.0);
    let others = (1.0 - share) / share * divergence((width - share) / (1.0 - share).max(1e-9), width);
    (others - width.ln()) * places().count() as f64 / rows.len() as f64
}
