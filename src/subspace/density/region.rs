//! A density cluster as a union of balls: what a region view of the model holds.

use std::cmp::{Ordering, Reverse};

use super::thin::thin;
use crate::error::Result;
use crate::job::{Job, blocks};
use crate::neighbors::{Nearest, Point, Tree, squared_limit};
use crate::rowset::RowSet;
use crate::table::{Rows, Table};

pub struct Region {
    /// Ascending columns.
    pub dims: Vec<usize>,
    /// Centre after centre, and a radius for each.
    pub centers: Vec<f64>,
    pub radii: Vec<f64>,
    pub rows: RowSet,
}

impl Region {
    /// Everything within `eps` of some connected points of a tree; `rows` are the rows there.
    /// In one column, the tree must hold all rows of the table.
    pub fn around_cores(
        job: &Job,
        tree: &Tree,
        dims: &[usize],
        cores: &[u32],
        eps: f64,
        rows: RowSet,
    ) -> Result<Self> {
        job.check()?;
        let centers = tree.gather(cores);
        if dims.len() == 1
            && let Some((center, radius)) = interval(tree, &centers, eps)
        {
            return Ok(Self { dims: dims.to_vec(), centers: vec![center], radii: vec![radius], rows });
        }
        let centers = thin(centers, dims.len(), eps);
        Ok(Self { dims: dims.to_vec(), radii: vec![eps; centers.len() / dims.len()], centers, rows })
    }

    /// Balls that hold exactly these rows of the table, whatever they are.
    ///
    /// Each of the rows `cores` gets the radius `eps`, or less where that would take in an outsider.
    /// Each member still uncovered becomes a centre by the same rule. A member that coincides with an
    /// outsider cannot be covered; the second value counts such rows. The region may have no centre.
    pub fn trimmed(
        job: &Job,
        table: &Table,
        dims: &[usize],
        cores: &[u32],
        eps: f64,
        rows: RowSet,
    ) -> Result<(Self, usize)> {
        let limit = squared_limit(eps);
        let members = Tree::build(job, table, dims, &Rows::Picked(&rows.to_vec()))?;
        let outsiders =
            Tree::build(job, table, dims, &Rows::Picked(&outsiders(table, dims, &members, &rows, eps)))?;
        let radius = |nearest: &[(u32, f64)]| match nearest {
            [] => Some(eps),
            [(_, squared), ..] => (*squared > 0.0).then(|| squared.sqrt() * (1.0 - 1e-9)),
        };
        let cores = Tree::build(job, table, dims, &Rows::Picked(cores))?;
        let radii = outsiders.map_nearest(job, &cores, 1, limit, |_, nearest| radius(nearest))?;
        let extra = map_points(job, &members, |scratch, member| {
            let mut covered = false;
            cores.search(member, limit, scratch, |core, squared| {
                covered = radii[core].is_some_and(|radius| squared.sqrt() <= radius);
                if covered { -1.0 } else { limit }
            });
            (!covered).then(|| radius(outsiders.nearest(member, 1, limit, scratch)))
        })?;
        let lost = (0..extra.len()).filter(|&point| extra[point] == Some(None));
        let lost = lost.map(|point| members.rows(point).len()).sum();

        let (mut whole, mut cut, mut cut_radii) = (Vec::new(), Vec::new(), Vec::new());
        let extra = extra.into_iter().map(Option::flatten).collect();
        for (tree, radii) in [(&cores, radii), (&members, extra)] {
            for (point, radius) in radii.into_iter().enumerate() {
                let Some(radius) = radius else { continue };
                let center = (0..dims.len()).map(|dim| tree.point(point).get(dim));
                if radius == eps {
                    whole.extend(center);
                } else {
                    cut.extend(center);
                    cut_radii.push(radius);
                }
            }
        }
        let mut centers = thin(whole, dims.len(), eps);
        let radii = [vec![eps; centers.len() / dims.len()], cut_radii].concat();
        centers.extend(cut);
        Ok((Self { dims: dims.to_vec(), centers, radii, rows }, lost))
    }

    fn smallest_center(&self) -> Option<&[f64]> {
        self.centers
            .chunks_exact(self.dims.len())
            .reduce(|least, center| if center < least { center } else { least })
    }
}

fn map_points<T: Send>(
    job: &Job,
    tree: &Tree,
    work: impl Fn(&mut Nearest, Point) -> T + Sync + Send,
) -> Result<Vec<T>> {
    let parts = job.map_with(blocks(tree.n_points(), 512), Nearest::default, |scratch, points| {
        Ok(points.map(|point| work(scratch, tree.point(point))).collect::<Vec<T>>())
    })?;
    Ok(parts.into_iter().flatten().collect())
}

/// The rows that are no members, but lie near the members' box.
fn outsiders(table: &Table, dims: &[usize], members: &Tree, rows: &RowSet, eps: f64) -> Vec<u32> {
    if members.n_points() == 0 {
        return Vec::new();
    }
    let inside = rows.to_bits(table.n_rows());
    let mut near: Vec<u32> =
        (0..table.n_rows() as u32).filter(|&row| inside[row as usize / 64] >> (row % 64) & 1 == 0).collect();
    let (mut values, limit) = (vec![0.0; near.len()], squared_limit(eps));
    for (&dim, &[low, high]) in dims.iter().zip(members.sides(0)) {
        table.read(dim, &Rows::Picked(&near), &mut values);
        let mut gaps = values.iter().map(|value| value - value.clamp(low, high));
        near.retain(|_| gaps.next().is_some_and(|gap| gap * gap <= limit));
    }
    near
}

/// One centre for connected cores on a line, unless rounding would move a row across an end.
fn interval(tree: &Tree, cores: &[f64], eps: f64) -> Option<(f64, f64)> {
    // In one column, points are in ascending order.
    let (low, high) = (*cores.first()?, *cores.last()?);
    let (center, radius) = (0.5 * low + 0.5 * high, 0.5 * (high - low) + eps);
    let holds = |center: f64, radius: f64, x: f64| ((x - center) * (x - center)).sqrt() <= radius;
    // The first point that is not left of a ball, and the first that is right of it.
    let ends = |center: f64, radius: f64| {
        let left = first_point(tree, |x| x >= center || holds(center, radius, x));
        (left, first_point(tree, |x| x > center && !holds(center, radius, x)))
    };
    let wanted = (ends(low, eps).0, ends(high, eps).1);
    let reach = |point: usize| (tree.point(point).get(0) - center).abs();
    let radius = radius.max(reach(wanted.0)).max(reach(wanted.1 - 1));
    (ends(center, radius) == wanted).then_some((center, radius))
}

/// The first point on a line that passes a test which stays passed.
fn first_point(tree: &Tree, passes: impl Fn(f64) -> bool) -> usize {
    tree.column(0).partition_point(|&x| !passes(x))
}

/// Orders clusters by falling dimensionality, falling size, dims, and then their smallest centre.
pub fn sort_regions(regions: &mut [Region]) {
    regions.sort_by(|a, b| {
        let key = |region: &Region| (Reverse(region.dims.len()), Reverse(region.rows.len()));
        let by_center = || a.smallest_center().partial_cmp(&b.smallest_center()).unwrap_or(Ordering::Equal);
        key(a).cmp(&key(b)).then_with(|| a.dims.cmp(&b.dims)).then_with(by_center)
    });
}
