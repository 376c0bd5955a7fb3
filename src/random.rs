//! Seeded random streams. Each task takes its own, so results ignore the thread count.

use rand::SeedableRng;

pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The stream of one task (a restart, a seed row, a block) under the user's seed.
pub fn stream(seed: u64, task: u64) -> Rng {
    Rng::seed_from_u64(seed.wrapping_mul(0xD134_2543_DE82_EF95).rotate_left(32) ^ task)
}

/// `count` distinct rows of `0..n_rows` (all, if there are fewer), ascending.
pub fn sample_rows(rng: &mut Rng, n_rows: usize, count: usize) -> Vec<u32> {
    let picked = rand::seq::index::sample(rng, n_rows, count.min(n_rows));
    let mut rows: Vec<u32> = picked.iter().map(|row| row as u32).collect();
    rows.sort_unstable();
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_are_pinned_across_releases_of_rand() {
        assert_eq!(sample_rows(&mut stream(1, 2), 1000, 4), [47, 288, 352, 623]);
    }
}
