//! The operations that derived fields compile to, each over one lane.
//!
//! Every value is an f64. Text is a code, a truth value is 0 or 1, a gap is NaN, and an invalid
//! value is the one NaN `INVALID`. It spreads as a value, so an untaken branch cannot spoil a row.

use super::tile::{GROUP, Lane};
use crate::ensure;
use crate::error::{Error, Result};

pub const INVALID: f64 = f64::from_bits(0x7FF8_1BAD_1BAD_1BAD);

#[inline(always)]
pub fn is_invalid(value: f64) -> bool {
    value.to_bits() == INVALID.to_bits()
}

/// Declares the functions that give a gap for a gap, by name and formula.
macro_rules! strict_functions {
    ($a:ident, $b:ident; $($variant:ident $name:literal $arity:literal $formula:expr;)+) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Strict { $($variant),+ }

        impl Strict {
            fn parse(name: &str) -> Option<(Self, usize)> {
                match name {
                    $($name => Some((Self::$variant, $arity)),)+
                    _ => None,
                }
            }

            #[inline(always)]
            fn apply(self, a: &[f64], b: &[f64], undefined: f64, out: &mut [f64]) {
                match self {
                    $(Self::$variant => for ((out, &$a), &$b) in out.iter_mut().zip(a).zip(b) {
                        let value: f64 = $formula;
                        let value = if value.is_nan() { undefined } else { value };
                        let value = if $a.is_nan() | $b.is_nan() { f64::NAN } else { value };
                        *out = if is_invalid($a) | is_invalid($b) { INVALID } else { value };
                    })+
                }
            }
        }
    };
}

strict_functions! { a, b;
    Add "+" 2 a + b;
    Subtract "-" 2 a - b;
    Multiply "*" 2 a * b;
    Divide "/" 2 a / b;
    Quotient "quotient" 2 if b == 0.0 { f64::NAN } else { (a / b).trunc() };
    Power "pow" 2 if b == 2.0 { a * a } else { a.powf(b) };
    Equal "equal" 2 f64::from(a == b);
    NotEqual "notEqual" 2 f64::from(a != b);
    Less "lessThan" 2 f64::from(a < b);
    LessOrEqual "lessOrEqual" 2 f64::from(a <= b);
    Greater "greaterThan" 2 f64::from(a > b);
    GreaterOrEqual "greaterOrEqual" 2 f64::from(a >= b);
    And "and" 2 f64::from((a != 0.0) & (b != 0.0));
    Or "or" 2 f64::from((a != 0.0) | (b != 0.0));
    Not "not" 1 f64::from(a == 0.0);
    Abs "abs" 1 a.abs();
    Sqrt "sqrt" 1 a.sqrt();
    Exp "exp" 1 a.exp();
    Ln "ln" 1 a.ln();
    Ln1p "ln1p" 1 a.ln_1p();
    Log10 "log10" 1 a.log10();
    Floor "floor" 1 a.floor();
    Ceil "ceil" 1 a.ceil();
    Round "round" 1 a.floor() + f64::from(a - a.floor() >= 0.5);
    ToFloat "float" 1 f64::from(a as f32);
    ToInteger "integer" 1 if a - a.trunc() == 0.0 { a } else { f64::NAN };
}

/// The functions that skip a gap.
#[derive(Clone, Copy, Debug)]
pub enum Lenient {
    Min,
    Max,
    Sum,
    Product,
}

#[derive(Clone, Debug)]
pub enum Op {
    Load(usize),
    Constant(f64),
    /// With the value that stands for an undefined result, such as ln(-1).
    Strict(Strict, f64),
    Lenient(Lenient),
    IsMissing,
    /// The first argument, or the second where that is a gap.
    OnMissing,
    /// The first argument, or the second where that is invalid.
    OnInvalid,
    If,
    /// `values[i]`, where i counts the ascending cuts that are at most the argument.
    Steps {
        cuts: Vec<f64>,
        values: Vec<f64>,
    },
    /// Linear between knots, and beyond them along the end segments.
    Interpolate {
        origins: Vec<f64>,
        norms: Vec<f64>,
    },
    /// The weighted arguments added left to right, then the intercept.
    Linear {
        weights: Vec<f64>,
        intercept: f64,
    },
    /// Gives no value: a row whose argument is invalid has no result. Holds whom to blame.
    Require(usize),
}

impl Op {
    pub fn parse(name: &str, arity: usize, numbers: &[f64]) -> Result<Self> {
        let (front, back) = numbers.split_at(numbers.len() / 2);
        let (op, wanted) = match (name, numbers) {
            ("load", &[column]) => (Self::Load(column as usize), 0),
            ("constant", &[value]) => (Self::Constant(value), 0),
            ("min", []) => (Self::Lenient(Lenient::Min), 2),
            ("max", []) => (Self::Lenient(Lenient::Max), 2),
            ("sum", []) => (Self::Lenient(Lenient::Sum), 2),
            ("product", []) => (Self::Lenient(Lenient::Product), 2),
            ("isMissing", []) => (Self::IsMissing, 1),
            ("onMissing", []) => (Self::OnMissing, 2),
            ("onInvalid", []) => (Self::OnInvalid, 2),
            ("if", []) => (Self::If, 3),
            ("require", &[blame]) => (Self::Require(blame as usize), 1),
            ("steps", _) if back.len() > front.len() => {
                (Self::Steps { cuts: front.into(), values: back.into() }, 1)
            }
            ("interpolate", _) if front.len() == back.len() && front.len() > 1 => {
                (Self::Interpolate { origins: front.into(), norms: back.into() }, 1)
            }
            ("linear", &[ref weights @ .., intercept]) => {
                (Self::Linear { weights: weights.into(), intercept }, weights.len())
            }
            _ => match (Strict::parse(name), numbers) {
                (Some((function, arity)), &[undefined]) => (Self::Strict(function, undefined), arity),
                _ => {
                    return Err(Error::Invalid(format!(
                        "{name:?} is no operation on {} numbers",
                        numbers.len()
                    )));
                }
            },
        };
        ensure!(arity == wanted, "{name:?} takes {wanted} arguments, not {arity}");
        Ok(op)
    }

    /// Computes `len` values. Loading and requiring are the program's business.
    #[inline(always)]
    pub(super) fn apply<'a>(
        &self,
        arg: impl Fn(usize) -> &'a Lane,
        arity: usize,
        len: usize,
        lane: &mut Lane,
    ) {
        let out = &mut lane.0[..len];
        let values = |index: usize| &arg(index).0[..len];
        match self {
            Self::Load(_) | Self::Require(_) => {}
            Self::Constant(value) => out.fill(*value),
            Self::Strict(function, undefined) => {
                function.apply(values(0), values(arity - 1), *undefined, out)
            }
            Self::Lenient(Lenient::Min) => {
                lenient(values(0), values(1), out, |a, b| if b < a { b } else { a })
            }
            Self::Lenient(Lenient::Max) => {
                lenient(values(0), values(1), out, |a, b| if b > a { b } else { a })
            }
            Self::Lenient(Lenient::Sum) => lenient(values(0), values(1), out, |a, b| a + b),
            Self::Lenient(Lenient::Product) => lenient(values(0), values(1), out, |a, b| a * b),
            Self::IsMissing => {
                each(values(0), values(0), out, |a, _| if is_invalid(a) { a } else { f64::from(a.is_nan()) })
            }
            Self::OnMissing => {
                each(values(0), values(1), out, |a, b| if a.is_nan() & !is_invalid(a) { b } else { a })
            }
            Self::OnInvalid => each(values(0), values(1), out, |a, b| if is_invalid(a) { b } else { a }),
            Self::If => {
                let (test, yes, no) = (values(0), values(1), values(2));
                for i in 0..len {
                    let (test, yes, no) = (test[i], yes[i], no[i]);
                    let chosen = if test != 0.0 { yes } else { no };
                    out[i] = if test.is_nan() { test } else { chosen };
                }
            }
            Self::Steps { cuts, values } => {
                let x = arg(0);
                for_each_rank(cuts, x, len, |row, rank| out[row] = values[rank]);
                for (out, &x) in out.iter_mut().zip(&x.0) {
                    *out = if x.is_nan() { x } else { *out };
                }
            }
            Self::Interpolate { origins, norms } => {
                let x = arg(0);
                for_each_rank(&origins[1..origins.len() - 1], x, len, |row, i| {
                    let x = x.0[row];
                    let value = norms[i]
                        + (x - origins[i]) / (origins[i + 1] - origins[i]) * (norms[i + 1] - norms[i]);
                    out[row] = if x.is_nan() { x } else { value };
                });
            }
            Self::Linear { weights, intercept } => linear(arg, weights, *intercept, len, lane),
        }
    }
}

#[inline(always)]
fn each(a: &[f64], b: &[f64], out: &mut [f64], formula: impl Fn(f64, f64) -> f64) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = formula(a, b);
    }
}

#[inline(always)]
fn lenient(a: &[f64], b: &[f64], out: &mut [f64], formula: impl Fn(f64, f64) -> f64) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        let value = formula(a, b);
        let value = if value.is_nan() { INVALID } else { value };
        let value = if a.is_nan() { b } else { value };
        let value = if b.is_nan() { a } else { value };
        *out = if is_invalid(a) | is_invalid(b) { INVALID } else { value };
    }
}

/// Tells, for each of the first `len` rows, how many ascending cuts are at most its value.
#[inline(always)]
pub fn for_each_rank(cuts: &[f64], lane: &Lane, len: usize, mut visit: impl FnMut(usize, usize)) {
    /// Up to here, comparing with every cut in vectors beats a search.
    const FEW_CUTS: usize = 32;
    if cuts.len() <= FEW_CUTS {
        for (index, x) in lane.0.as_chunks::<GROUP>().0.iter().enumerate().take(len.div_ceil(GROUP)) {
            let mut ranks = [0usize; GROUP];
            for &cut in cuts {
                for i in 0..GROUP {
                    ranks[i] += usize::from(cut <= x[i]);
                }
            }
            (index * GROUP..len).zip(ranks).for_each(|(row, rank)| visit(row, rank));
        }
    } else {
        for (index, x) in lane.0.as_chunks::<8>().0.iter().enumerate().take(len.div_ceil(8)) {
            (index * 8..len).zip(search_together(cuts, x)).for_each(|(row, rank)| visit(row, rank));
        }
    }
}

/// Eight binary searches in step, so that their loads overlap. Never inlined: under dispatch the
/// compiler would turn the loads into slower gathers.
#[inline(never)]
fn search_together(cuts: &[f64], x: &[f64; 8]) -> [usize; 8] {
    let mut ranks = [0; 8];
    let mut size = cuts.len();
    while size > 1 {
        let half = size / 2;
        for i in 0..8 {
            // SAFETY: `ranks[i] + size` never exceeds the length, and `half < size`.
            let cut = unsafe { *cuts.get_unchecked(ranks[i] + half) };
            ranks[i] = std::hint::select_unpredictable(cut <= x[i], ranks[i] + half, ranks[i]);
        }
        size -= half;
    }
    for i in 0..8 {
        ranks[i] += usize::from(cuts[ranks[i]] <= x[i]);
    }
    ranks
}

#[inline(always)]
fn linear<'a>(arg: impl Fn(usize) -> &'a Lane, weights: &[f64], intercept: f64, len: usize, out: &mut Lane) {
    for (index, out) in out.0.as_chunks_mut::<GROUP>().0.iter_mut().enumerate().take(len.div_ceil(GROUP)) {
        // Adding to -0.0 changes no bit of the first term.
        let mut sums = [-0.0; GROUP];
        for (term, &weight) in weights.iter().enumerate() {
            let x = &arg(term).0.as_chunks::<GROUP>().0[index];
            for i in 0..GROUP {
                sums[i] += weight * x[i];
            }
        }
        for i in 0..GROUP {
            out[i] = sums[i] + intercept;
        }
    }
    if out.0[..len].iter().fold(false, |any, value| any | value.is_nan()) {
        for (row, value) in out.0[..len].iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            let mut inputs = (0..weights.len()).map(|term| arg(term).0[row]);
            let gap = inputs.clone().any(f64::is_nan) && !inputs.any(is_invalid);
            *value = if gap { f64::NAN } else { INVALID };
        }
    }
}
