//! Takes apart a partition that is the product of two, as it is when some columns mix them.

use rand::seq::SliceRandom;

use super::classes::Classes;
use super::information::moments;
use super::sample::Column;
use crate::random::stream;

const RESTARTS: u64 = 6;
/// Two factors must explain this share of the differences between the classes.
const ADDITIVE: f32 = 0.75;

/// The groups along both sides of a grid that is filled line by line.
fn sides(grid: &[usize], width: usize) -> [Vec<Vec<usize>>; 2] {
    let down = (0..width).map(|start| grid.iter().copied().skip(start).step_by(width).collect());
    [grid.chunks(width).map(<[usize]>::to_vec).collect(), down.collect()]
}

/// The two partitions on the sides of each grid in which like classes line up well.
pub fn factors(columns: &[&Column], classes: &Classes) -> Vec<Classes> {
    let count = classes.count;
    let centre = |rows: &Vec<u32>| -> Vec<f32> {
        columns.iter().map(|column| moments(rows.iter().map(|&row| column.levels[row as usize])).0).collect()
    };
    let centres: Vec<Vec<f32>> = classes.rows().iter().map(centre).collect();
    let apart = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(x, y)| (x - y).powi(2).max(0.0)).sum::<f32>();
    let squares: Vec<f32> = centres.iter().flat_map(|a| centres.iter().map(|b| apart(a, b))).collect();
    let total = squares.iter().sum::<f32>() / (2 * count) as f32;

    let mut found = Vec::new();
    for width in (2..=count.isqrt()).filter(|&width| count.is_multiple_of(width)) {
        // The scatter within the grid's lines and within its files, added up.
        let scatter = |grid: &[usize]| -> f32 {
            let of = |a: usize| {
                let to = |b: usize| squares[grid[a] * count + grid[b]];
                let line: f32 = (a - a % width..a).map(to).sum();
                line / width as f32
                    + (a % width..a).step_by(width).map(to).sum::<f32>() / (count / width) as f32
            };
            (0..count).map(of).sum()
        };
        let arrange = |restart: u64| {
            let mut grid: Vec<usize> = (0..count).collect();
            grid.shuffle(&mut stream(0, restart));
            let mut least = scatter(&grid);
            for (a, b) in (0..4).flat_map(|_| (0..count).flat_map(|a| (0..a).map(move |b| (a, b)))) {
                grid.swap(a, b);
                match scatter(&grid) {
                    less if less < least => least = less,
                    _ => grid.swap(a, b),
                }
            }
            (least, grid)
        };
        let best = (0..RESTARTS).map(arrange).min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, grid)) = best.filter(|best| 2.0 * total - best.0 > ADDITIVE * total) {
            found.extend(sides(&grid, width).map(|groups| classes.joined(&groups)));
        }
    }
    found
}
