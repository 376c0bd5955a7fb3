//! MineClus's last step: merges boxes until a given number of clusters is left.

use super::extract::Taken;
use super::region::Region;
use super::sample::{Moments, Sample};
use crate::error::Result;
use crate::job::Job;

struct Group {
    regions: Vec<Region>,
    /// The columns that all its boxes share, ascending, each with the moments of its rows.
    shared: Vec<(usize, Moments)>,
}

/// Merges the pair that is tightest in its shared columns, again and again. Where no pair shares
/// a column, the cluster that was found last is dropped.
pub fn down_to(job: &Job, sample: &Sample, boxes: Vec<Taken>, count: usize) -> Result<Vec<Vec<Region>>> {
    let alone = |Taken { region, rows }| {
        let shared = region.iter().map(|side| (side.column, sample.moments(side.column, &rows))).collect();
        Group { shared, regions: vec![region] }
    };
    let mut groups: Vec<Group> = boxes.into_iter().map(alone).collect();
    while groups.len() > count {
        job.check()?;
        let pairs = (1..groups.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let tightest = pairs
            .filter_map(|(a, b)| Some((looseness(sample, &groups[a], &groups[b])?, a, b)))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, first, second)) = tightest {
            let second = groups.remove(second);
            groups[first].shared = united(&groups[first], &second).collect();
            groups[first].regions.extend(second.regions);
        } else {
            groups.pop();
        }
    }
    Ok(groups.into_iter().map(|group| group.regions).collect())
}

/// The union's mean spread in the shared columns, divided by their number: sharing many counts.
fn looseness(sample: &Sample, a: &Group, b: &Group) -> Option<f64> {
    let spreads = united(a, b).map(|(column, moments)| moments.spread / sample.backgrounds[column].span);
    let (sum, count) = spreads.fold((0.0, 0.0), |(sum, count), spread| (sum + spread, count + 1.0));
    (count > 0.0).then(|| sum / (count * count))
}

fn united<'a>(a: &'a Group, b: &'a Group) -> impl Iterator<Item = (usize, Moments)> + 'a {
    a.shared.iter().filter_map(|&(column, one)| {
        let other = b.shared[b.shared.binary_search_by_key(&column, |shared| shared.0).ok()?].1;
        let count = one.count + other.count;
        let (p, q) = (one.count as f64 / count as f64, other.count as f64 / count as f64);
        let within = (p.sqrt() * one.spread).hypot(q.sqrt() * other.spread);
        let spread = within.hypot((p * q).sqrt() * (one.mean - other.mean));
        Some((column, Moments { count, mean: p * one.mean + q * other.mean, spread }))
    })
}
