//! The local step of DBDC (Januzaj, Kriegel and Pfeifle, 2004): DBSCAN, and a few cores for each cluster.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::Result;
use crate::job::Job;
use crate::neighbors::{Tree, squared_limit};
use crate::subspace::density::dbscan::Clusters;
use crate::subspace::density::region::Region;
use crate::table::Table;

/// Makes up for rounding in the triangle inequality, by which a ball holds its cores' neighbours.
const WIDEN: f64 = 1.0 + 1e-12;

/// Each cluster of a site with its specific cores: more than `eps` apart, and within `eps` of all
/// its cores. Their balls reach `eps` beyond the cores that they stand for, so they cover the cluster.
pub fn specific_cores(job: &Job, table: &Table, eps: f64, min_samples: usize) -> Result<Vec<Region>> {
    let (tree, limit) = (Tree::of(job, table)?, squared_limit(eps));
    let clusters = Clusters::find(job, &tree, eps, min_samples)?;
    let mut is_core = vec![false; tree.n_points()];
    clusters.cores.iter().flatten().for_each(|&core| is_core[core as usize] = true);
    // Cores within eps of each other are in one cluster, so no two tasks touch the same flag.
    let covered: Vec<AtomicBool> = is_core.iter().map(|_| AtomicBool::new(false)).collect();
    job.map(clusters.cores.iter().zip(&clusters.borders), |(cores, borders)| {
        let (mut kept, mut radii) = (Vec::new(), Vec::new());
        for &core in cores.iter().filter(|&&core| !covered[core as usize].load(Relaxed)) {
            job.check()?;
            let mut farthest = 0.0f64;
            tree.visit(tree.point(core as usize), limit, |other, squared| {
                if is_core[other] {
                    covered[other].store(true, Relaxed);
                    farthest = farthest.max(squared);
                }
                true
            });
            kept.push(core);
            radii.push(if farthest > 0.0 { (eps + farthest.sqrt()) * WIDEN } else { eps });
        }
        let rows = tree.row_set(cores.iter().chain(borders).copied(), table.n_rows());
        Ok(Region { dims: Vec::from_iter(0..tree.n_dims()), centers: tree.gather(&kept), radii, rows })
    })
}
