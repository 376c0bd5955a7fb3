//! Single-precision sums and functions that, unlike the library's, vectorise.

/// 2ˣ to five digits for x ≤ 0, and 0 where it is negligible.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    const ROUND: f32 = 12_582_912.0;
    let shifted = x + ROUND;
    let part = x - (shifted - ROUND);
    let series = 1.0 + part * (0.693_121 + part * (0.240_223_5 + part * (0.055_922 + part * 0.009_666_4)));
    let value = f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23));
    if x > -40.0 { value } else { 0.0 }
}

/// The normal density at `z` deviations, as a share of its peak.
#[inline(always)]
pub fn gauss(z: f32) -> f32 {
    exp2(-0.5 * std::f32::consts::LOG2_E * z * z)
}

/// The natural logarithm to seven digits. It is finite at 0, so that x ln x is 0 there.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let bits = x.to_bits() as i32;
    let exponent = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits(bits.wrapping_sub(exponent << 23) as u32);
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let series = 2.0 + t * t * (2.0 / 3.0 + t * t * (2.0 / 5.0 + t * t * (2.0 / 7.0)));
    exponent as f32 * std::f32::consts::LN_2 + t * series
}

/// The value, or 0 for a gap.
#[inline(always)]
pub fn or_zero(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { x }
}

#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Combines the lanes by halves.
#[inline(always)]
pub fn fold<T: Copy, const W: usize>(mut lanes: [T; W], combine: impl Fn(T, T) -> T) -> T {
    let mut half = W / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
        half /= 2;
    }
    lanes[0]
}

/// Σ term(a, b) over two slices of one length.
#[inline(always)]
pub fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    const LANES: usize = 16;
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    // Keeps the sums in one vector; the optimiser would else shape them after the fold.
    let mut total = fold(std::hint::black_box(sums), |a, b| a + b);
    for (&a, &b) in last_a.iter().zip(last_b) {
        total += term(a, b);
    }
    total
}

#[inline(always)]
pub fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    sum_pairs(
        values,
        values,
        #[inline(always)]
        |x, _| term(x),
    )
}
