//! Rows padded with zeros to whole vectors. Sums over them have the same bits on every CPU.

pub const LANES: usize = 8;
pub type Lanes = [f64; LANES];

#[inline(always)]
pub fn add_scaled(sums: &mut Lanes, factor: f64, values: &Lanes) {
    let (mut total, values) = (*sums, *values);
    for lane in 0..LANES {
        total[lane] += factor * values[lane];
    }
    *sums = total;
}

#[inline(always)]
pub fn difference(a: &Lanes, b: &Lanes) -> Lanes {
    let mut result = *a;
    for lane in 0..LANES {
        result[lane] -= b[lane];
    }
    result
}

#[inline(always)]
pub fn dot(a: &[Lanes], b: &[Lanes]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    total(sums)
}

#[inline(always)]
pub fn total(sums: Lanes) -> f64 {
    // Otherwise the compiler narrows the loop that made the sums to the pairs that are added here.
    let sums = std::hint::black_box(sums);
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}
