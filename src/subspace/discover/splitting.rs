//! The partitions that one group of columns offers, found by splitting one class at a time.

use super::classes::{Classes, MAX_CLASSES};
use super::factors::factors;
use super::part::Part;
use super::sample::{Column, Sample};
use super::valleys::{are_apart, separated_groups};
use crate::error::Result;
use crate::job::Job;

/// A partition has more classes than this only if they leave no dependence among its columns.
const MANY: usize = 12;
/// Rows lie along a gradient if its variance is this much above chance; that of one column is 1.
pub const SLANTED: f32 = 0.2;
/// Splitting ends after so many splits in a row that found no further gap.
const PATIENCE: usize = 4;
/// How many classes are tried before splitting is given up.
const ATTEMPTS: usize = 3;
const LEAST_ROWS: usize = 5;

/// A partition, and whether gaps lie between its classes. If not, it halves a gradient.
pub struct Offer {
    pub classes: Classes,
    pub gaps: bool,
}

fn is_discrete(columns: &[&Column]) -> bool {
    2 * columns.iter().filter(|column| column.categorical || column.n_bins() <= 2).count() > columns.len()
}

/// The fit with one class more: by a split at a gap, or else one that saves more than `saved` nats.
fn split(sample: &Sample, parts: &[Part], classes: &Classes, saved: f64) -> Option<(Classes, f64)> {
    let columns = parts[0].columns;
    let refit = |side: &[u32], steps: usize| {
        let mut labels = classes.labels();
        side.iter().for_each(|&row| labels[row as usize] = classes.count as u8);
        let mut finer = Classes::from_labels(&labels, classes.count + 1);
        let nats = finer.fit(sample, columns, steps);
        finer.rows().iter().all(|rows| rows.len() >= LEAST_ROWS).then_some((finer, nats))
    };
    let mut large: Vec<&Part> = parts.iter().filter(|part| part.rows.len() >= 2 * LEAST_ROWS).collect();
    large.sort_by_key(|part| std::cmp::Reverse(part.rows.len()));
    // The first split must not depend on gaps: it is also how a gradient is halved.
    if classes.count > 1 && !is_discrete(columns) {
        // The main axis mixes "none" with "little", so the border between them is tried as it is.
        let mut at_none: Vec<_> = large.iter().filter_map(|part| part.none_and_some(SLANTED)).collect();
        at_none.sort_by(|a, b| b.0.total_cmp(&a.0));
        let at_none = at_none.into_iter().take(ATTEMPTS).map(|(_, sides)| sides).filter(are_apart);
        let on_axis = large.iter().map(|part| part.halves()).filter(are_apart).take(ATTEMPTS);
        // EM sees no gap that lies in one column alone, and would blur it.
        if let Some(finer) = at_none.chain(on_axis).find_map(|[side, _]| refit(&side.rows, 1)) {
            return Some(finer);
        }
    }
    let by_dependence = |part: &&Part| {
        let (excess, side) = part.dependence();
        (part.rows.len() as f32 * excess, side)
    };
    let mut halves: Vec<_> = large.iter().map(by_dependence).collect();
    halves.sort_by(|a, b| b.0.total_cmp(&a.0));
    halves.iter().take(ATTEMPTS).find_map(|(_, side)| refit(side, 25).filter(|finer| finer.1 > saved))
}

/// For each number of classes, the best partition that these columns give; and its factors.
pub fn offers(job: &Job, sample: &Sample, group: &[usize], max_classes: usize) -> Result<Vec<Offer>> {
    let columns: Vec<&Column> = group.iter().map(|&index| &sample.columns[index]).collect();
    // Categories and flags have no continuum to cut through.
    let discrete = is_discrete(&columns);
    let (mut classes, mut saved) = (Classes::from_labels(&vec![0; sample.n_rows], 1), f64::NEG_INFINITY);
    let (mut best, mut most, mut fruitless) = (Vec::<(f64, Offer)>::new(), 1, 0);
    let parts_of = |classes: &Classes| -> Vec<Part> {
        classes.rows().into_iter().map(|rows| Part::new(&columns, rows)).collect()
    };
    let mut parts = parts_of(&classes);
    while fruitless < PATIENCE && classes.count < if discrete { MANY } else { MAX_CLASSES } {
        job.check()?;
        let Some(finer) = split(sample, &parts, &classes, saved) else { break };
        (classes, saved) = finer;
        parts = parts_of(&classes);
        let groups = match discrete {
            true => (0..classes.count).map(|class| vec![class]).collect(),
            false => separated_groups(&parts),
        };
        if groups.len() > MANY && groups.len() + 2 < classes.count {
            break;
        }
        (most, fruitless) = if groups.len() > most { (groups.len(), 0) } else { (most, fruitless + 1) };
        let gaps = groups.len() > 1;
        if gaps || classes.count == 2 {
            let classes = if gaps { classes.joined(&groups) } else { classes.clone() };
            let nats = columns.iter().map(|c| classes.saving(sample, c)).sum::<f64>() - classes.cost(sample);
            let rival = best.iter().position(|(_, o)| (o.classes.count, o.gaps) == (classes.count, gaps));
            match rival {
                Some(index) if best[index].0 >= nats => {}
                Some(index) => best[index] = (nats, Offer { classes, gaps }),
                None => best.push((nats, Offer { classes, gaps })),
            }
        }
    }
    let is_plain = |classes: &Classes| {
        let left = parts_of(classes).into_iter().map(|part| part.rows.len() as f32 * part.dependence().0);
        left.sum::<f32>() < SLANTED * sample.n_rows as f32
    };
    let finest = best.iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let sides = finest.map_or(Vec::new(), |(_, offer)| factors(&columns, &offer.classes));
    let sides = sides.into_iter().map(|classes| Offer { classes, gaps: true });
    let all = best.into_iter().map(|(_, offer)| offer).chain(sides);
    let fits =
        |classes: &Classes| classes.count <= max_classes && (classes.count <= MANY || is_plain(classes));
    Ok(all.filter(|offer| fits(&offer.classes)).collect())
}
