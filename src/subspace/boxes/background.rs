//! What a column looks like without clusters, and how surprising a count is against that.

use statrs::function::beta::checked_beta_reg;

/// Uniform over the column's range, with two allowances for real tables: a frequent value keeps
/// its own share, and the outer hundredths are spread apart so that outliers stretch nothing.
pub struct Background {
    /// The frequent values, ascending, and the summed shares before each and after the last.
    frequent: Vec<f64>,
    frequent_below: Vec<f64>,
    /// The corners (value, share below) of the other values' distribution function.
    knots: Vec<(f64, f64)>,
    /// Half the least step between values: the room that a single value takes.
    margin: f64,
    /// The range without the outer hundredths. It is positive.
    pub span: f64,
    /// The share of the infrequent values before each of `STEPS` even steps across the inner knots.
    profile: Vec<f32>,
}

const STEPS: usize = 128;

impl Background {
    pub fn new(values: &[f64]) -> Self {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|x| x.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let total = sorted.len();
        let steps = sorted.windows(2).map(|pair| pair[1] / 2.0 - pair[0] / 2.0);
        let margin = steps.filter(|&step| step > 0.0).reduce(f64::min).unwrap_or(0.0);
        let range = |cut: usize| Some(sorted.get(total.checked_sub(cut + 1)?)? - sorted[cut]);
        let span = [total / 100, 0].into_iter().filter_map(range).find(|&range| range > 0.0);

        let (mut frequent, mut frequent_below, mut rest) = (Vec::new(), vec![0.0], Vec::new());
        for run in sorted.chunk_by(|a, b| a == b) {
            if run.len() >= (total / 50).max(5) {
                frequent_below.push(frequent_below[frequent.len()] + run.len() as f64 / total as f64);
                frequent.push(run[0]);
            } else {
                rest.extend_from_slice(run);
            }
        }
        let (mut knots, mut profile) = (Vec::new(), Vec::new());
        if let Some(last) = rest.len().checked_sub(1) {
            let cut = rest.len() / 100;
            let share = |count: usize| count as f64 / total as f64;
            knots.extend([0, cut].map(|at| (rest[at] - margin, share(at))));
            knots.extend([last - cut, last].map(|at| (rest[at] + margin, share(at + 1))));
            let edges =
                (0..=STEPS).map(|step| knots[1].0 + (knots[2].0 - knots[1].0) / STEPS as f64 * step as f64);
            profile.extend(edges.map(|edge| rest.partition_point(|&x| x < edge) as f32 / rest.len() as f32));
        }
        Self {
            frequent,
            frequent_below,
            knots,
            margin,
            profile,
            span: span.unwrap_or(1.0).min(f64::MAX / 8.0),
        }
    }

    fn spread_below(&self, x: f64) -> f64 {
        let next = self.knots.partition_point(|knot| knot.0 <= x);
        match (next.checked_sub(1).map(|at| self.knots[at]), self.knots.get(next)) {
            (None, _) => 0.0,
            (Some((_, share)), None) => share,
            (Some((a, from)), Some(&(b, to))) => {
                from + (to - from) * ((x / 2.0 - a / 2.0) / (b / 2.0 - a / 2.0)).min(1.0)
            }
        }
    }

    /// About how many times an even spread's share of the values lie within this reach of x.
    /// A frequent value is no more crowded than its own share says.
    pub fn crowding(&self, x: f64, reach: f64) -> f64 {
        let [_, (low, _), (high, _), _] = self.knots[..] else { return 1.0 };
        let scale = STEPS as f64 / (high - low);
        if !(reach * scale).is_normal() || self.frequent.contains(&x) {
            return 1.0;
        }
        let below = |x: f64| {
            let place = ((x - low) * scale).clamp(0.0, STEPS as f64);
            let step = (place as usize).min(STEPS - 1);
            let [from, to] = [step, step + 1].map(|at| f64::from(self.profile[at]));
            from + (to - from) * (place - step as f64)
        };
        ((below(x + reach) - below(x - reach)) * STEPS as f64 / (2.0 * reach * scale)).max(0.0)
    }

    /// The share of values below x.
    pub fn below(&self, x: f64) -> f64 {
        self.frequent_below[self.frequent.partition_point(|&v| v < x)] + self.spread_below(x - self.margin)
    }

    /// The share of values up to and including x.
    pub fn up_to(&self, x: f64) -> f64 {
        self.frequent_below[self.frequent.partition_point(|&v| v <= x)] + self.spread_below(x + self.margin)
    }

    /// The share of a closed interval. It is positive.
    pub fn share(&self, low: f64, high: f64) -> f64 {
        (self.up_to(high) - self.below(low)).clamp(1e-12, 1.0)
    }
}

/// ln P(X >= hits) for a binomial X; 0 unless the hits exceed their mean.
pub fn ln_tail(hits: usize, trials: usize, chance: f64) -> f64 {
    if hits as f64 <= trials as f64 * chance {
        return 0.0;
    }
    checked_beta_reg(hits as f64, (trials - hits + 1) as f64, chance).map_or(0.0, f64::ln)
}

/// The log likelihood ratio of the observed rate of hits against a lower rate of exp(`ln_chance`).
pub fn surprise(hits: usize, trials: usize, ln_chance: f64) -> f64 {
    let (rate, misses) = (hits as f64 / trials as f64, (trials - hits) as f64);
    if hits == 0 || rate.ln() <= ln_chance {
        return 0.0;
    }
    let outside = if misses > 0.0 { misses * ((1.0 - rate) / -ln_chance.exp_m1()).ln() } else { 0.0 };
    hits as f64 * (rate.ln() - ln_chance) + outside
}

/// Whether there are more hits than chance explains, and by enough to matter: among many rows,
/// the slightest unevenness is significant.
pub fn stands_out(hits: usize, trials: usize, chance: f64, ln_level: f64) -> bool {
    const LEAST_ODDS_RATIO: f64 = 1.5;
    hits as f64 * (1.0 - chance) >= LEAST_ODDS_RATIO * chance * (trials - hits) as f64
        && ln_tail(hits, trials, chance) < ln_level
}
