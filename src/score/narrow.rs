//! Turns rows into the filter's input: shifted, scaled f32 values, a strip per field.

use crate::model::tile::Lane;
use crate::table::{Chunk, Kind, Lookahead, Table};

/// Rows that the filter takes at once.
pub const PANEL: usize = 64;

#[derive(Clone)]
#[repr(align(64))]
pub struct Strip(pub [f32; PANEL]);
pub type Panel = [Strip];

#[derive(Clone, Copy)]
pub struct Axis {
    pub shift: f64,
    pub scale: f64,
}

impl Axis {
    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        (value - self.shift) * self.scale
    }
}

/// One panel's rows of a lane, starting at `first`.
#[inline(always)]
pub fn from_lane(lane: &Lane, first: usize, axis: Axis, strip: &mut Strip) {
    for (out, &x) in strip.0.iter_mut().zip(&lane.0[first..first + PANEL]) {
        *out = axis.apply(x) as f32;
    }
}

/// Reads float columns straight from the table's buffers, skipping the tile.
pub struct Direct<'a> {
    chunks: Vec<&'a Chunk>,
    axes: &'a [Axis],
    quads: Vec<Quad<'a>>,
    /// The slots in no quad.
    singles: Vec<usize>,
}

/// Four columns that lie side by side in each row, from a slot on.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
struct Quad<'a> {
    chunk: &'a Chunk,
    slot: usize,
    shifts: [f64; 4],
    scales: [f32; 4],
}

impl<'a> Direct<'a> {
    pub fn plan(table: &'a Table, columns: &[usize], axes: &'a [Axis]) -> Option<Self> {
        let float =
            |&column: &usize| table.plain(column).filter(|chunk| matches!(chunk.kind, Kind::F64 | Kind::F32));
        let chunks: Vec<&Chunk> = columns.iter().map(float).collect::<Option<_>>()?;
        let (mut quads, mut singles, mut start) = (Vec::new(), Vec::new(), 0);
        for run in chunks.chunk_by(|a, b| a.is_beside(b)) {
            let end = start + run.len();
            if run.len() >= 4 && transpose::is_available() {
                quads.extend((start..end).step_by(4).map(|slot| slot.min(end - 4)).map(|slot| Quad {
                    chunk: chunks[slot],
                    slot,
                    shifts: std::array::from_fn(|i| axes[slot + i].shift),
                    scales: std::array::from_fn(|i| axes[slot + i].scale as f32),
                }));
            } else {
                singles.extend(start..end);
            }
            start = end;
        }
        Some(Self { chunks, axes, quads, singles })
    }

    /// Fills the panel from `PANEL` rows starting at `first`.
    pub fn fill(&self, first: usize, ahead: &mut Lookahead, panel: &mut Panel) {
        assert!(first + PANEL <= self.chunks[0].len);
        if !self.quads.is_empty() {
            // SAFETY: `plan` checked the CPU and that the columns of a quad are adjacent floats;
            // the rows exist by the assertion.
            unsafe { transpose::quads(&self.quads, first, ahead, panel) };
        }
        crate::vectorized!(for &slot in &self.singles {
            let (chunk, axis, strip) = (self.chunks[slot], self.axes[slot], &mut panel[slot]);
            let data = chunk.address(first);
            if let Some(later) = self.chunks.get(slot + 6).filter(|_| ahead.is_idle()) {
                later.prefetch(first..first + PANEL);
            }
            ahead.step();
            ahead.step();
            // SAFETY: the rows exist by the assertion, and hold floats of this kind and stride.
            unsafe {
                match (chunk.kind, chunk.stride) {
                    (Kind::F64, 8) => single::<f64>(data, 8, axis, strip),
                    (Kind::F64, stride) => single::<f64>(data, stride, axis, strip),
                    (_, 4) => single::<f32>(data, 4, axis, strip),
                    (_, stride) => single::<f32>(data, stride, axis, strip),
                }
            }
        });
    }
}

/// # Safety
/// `PANEL` values of type `T`, `stride` bytes apart, must be readable from `data` on.
#[inline(always)]
unsafe fn single<T: Into<f64>>(data: *const u8, stride: isize, axis: Axis, strip: &mut Strip) {
    for (row, out) in strip.0.iter_mut().enumerate() {
        // SAFETY: by the caller's promise.
        *out = axis.apply(unsafe { data.offset(row as isize * stride).cast::<T>().read_unaligned() }.into())
            as f32;
    }
}

#[cfg(target_arch = "x86_64")]
mod transpose {
    use std::arch::x86_64::*;

    use super::{Kind, Lookahead, PANEL, Quad, Strip};

    pub fn is_available() -> bool {
        is_x86_feature_detected!("avx2")
    }

    /// Narrows the quads, eight rows at a time, so that each row is read from left to right.
    ///
    /// # Safety
    /// The CPU must have AVX2, and each quad's floats must be readable at each of the panel's rows.
    #[target_feature(enable = "avx2")]
    pub unsafe fn quads(quads: &[Quad], first: usize, ahead: &mut Lookahead, panel: &mut [Strip]) {
        for group in 0..PANEL / 8 {
            for quad in quads {
                ahead.step();
                let (data, stride) = (quad.chunk.address(first + 8 * group), quad.chunk.stride);
                let at = |row: usize| data.wrapping_offset(row as isize * stride);
                let columns = if quad.chunk.kind == Kind::F64 {
                    // SAFETY: by the caller's promise.
                    turn(quad, |row| unsafe { _mm256_loadu_pd(at(row).cast()) })
                } else {
                    // SAFETY: by the caller's promise.
                    turn(quad, |row| _mm256_cvtps_pd(unsafe { _mm_loadu_ps(at(row).cast()) }))
                };
                for (strip, column) in panel[quad.slot..quad.slot + 4].iter_mut().zip(columns) {
                    strip.0.as_chunks_mut::<8>().0[group] = bytemuck::cast(column);
                }
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn turn(quad: &Quad, load: impl Fn(usize) -> __m256d) -> [__m256; 4] {
        let (shift, scale) = (bytemuck::cast(quad.shifts), bytemuck::cast(quad.scales));
        let row = |i: usize| _mm256_cvtpd_ps(_mm256_sub_pd(load(i), shift));
        let pair =
            |i: usize| _mm256_mul_ps(_mm256_set_m128(row(i + 4), row(i)), _mm256_set_m128(scale, scale));
        let (a, b, c, d) = (pair(0), pair(1), pair(2), pair(3));
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
            _mm256_shuffle_ps::<0xEE>(ab_low, cd_low),
            _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
            _mm256_shuffle_ps::<0xEE>(ab_high, cd_high),
        ]
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod transpose {
    use super::{Lookahead, Quad, Strip};

    pub fn is_available() -> bool {
        false
    }

    pub unsafe fn quads(_: &[Quad], _: usize, _: &mut Lookahead, _: &mut [Strip]) {}
}
