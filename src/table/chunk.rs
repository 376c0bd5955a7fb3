//! One buffer of a column: NumPy's strides, Arrow's validity bits and dictionaries, SciPy's sparse form.

use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    F64,
    F32,
    I64,
    I32,
    I16,
    I8,
    U64,
    U32,
    U16,
    U8,
}

/// Runs `$body` with `$t` as the Rust type of a `Kind`.
macro_rules! with_type {
    ($kind:expr, $t:ident, $body:expr) => {
        with_type!($kind, $t, $body; F64 f64, F32 f32, I64 i64, I32 i32, I16 i16, I8 i8, U64 u64, U32 u32, U16 u16, U8 u8)
    };
    ($kind:expr, $t:ident, $body:expr; $($name:ident $type:ty),+) => {
        match $kind {
            $(Kind::$name => {
                type $t = $type;
                $body
            })+
        }
    };
}

pub(super) use with_type;

impl Kind {
    pub fn size(self) -> usize {
        with_type!(self, T, size_of::<T>())
    }
}

#[derive(Clone)]
pub struct Chunk {
    pub data: *const u8,
    pub len: usize,
    /// Bytes from one row to the next.
    pub stride: isize,
    pub kind: Kind,
    /// A bitmap and the position of this chunk's first bit. A clear bit is a gap.
    pub validity: Option<(*const u8, usize)>,
    /// If present, the buffer holds positions in this list.
    pub dictionary: Option<Arc<[f64]>>,
    /// If present, the buffer has values only for these ascending rows, and the others are 0.
    pub sparse: Option<*const [i32]>,
    /// The chunk's first row in its table.
    pub(super) start: usize,
}

// SAFETY: the pointers are only read, and the table that holds a chunk keeps their targets alive.
unsafe impl Send for Chunk {}
// SAFETY: as above.
unsafe impl Sync for Chunk {}

#[allow(clippy::unnecessary_cast, reason = "the cast is written once for every type, f64 included")]
impl Chunk {
    pub fn new(data: *const u8, len: usize, stride: isize, kind: Kind) -> Self {
        Self { data, len, stride, kind, validity: None, dictionary: None, sparse: None, start: 0 }
    }

    #[inline(always)]
    pub fn address(&self, row: usize) -> *const u8 {
        self.data.wrapping_offset(row as isize * self.stride)
    }

    /// Asks for some rows that will be read soon, if they lie one after another.
    #[inline(always)]
    pub fn prefetch(&self, rows: std::ops::Range<usize>) {
        if self.stride == self.kind.size() as isize {
            let bytes = self.address(rows.start) as usize..self.address(rows.end) as usize;
            bytes.step_by(crate::simd::LINE).for_each(|at| crate::simd::prefetch(at as *const u8));
        }
    }

    /// Whether, in every row, the other chunk's value directly follows this one's.
    pub fn is_beside(&self, next: &Self) -> bool {
        (self.kind, self.stride) == (next.kind, next.stride)
            && self.data.wrapping_add(self.kind.size()) == next.data
    }

    pub(super) fn as_f64(&self) -> Option<&[f64]> {
        let data = self.data.cast::<f64>();
        let contiguous = self.kind == Kind::F64 && self.stride == 8 && data.is_aligned();
        // SAFETY: the buffer holds `len` aligned f64 values with no padding.
        contiguous.then(|| unsafe { std::slice::from_raw_parts(data, self.len) })
    }

    pub(super) fn read_span(&self, first: usize, out: &mut [f64]) {
        assert!(first + out.len() <= self.len);
        if let Some(rows) = self.stored_rows() {
            out.fill(0.0);
            for at in rows.partition_point(|&row| (row as usize) < first)..rows.len() {
                let Some(slot) = out.get_mut((rows[at] as usize).wrapping_sub(first)) else { break };
                self.read_each(|_| at, std::slice::from_mut(slot));
            }
        } else if self.stride == self.kind.size() as isize {
            let data = self.address(first);
            crate::vectorized!(with_type!(self.kind, T, {
                for (i, value) in out.iter_mut().enumerate() {
                    // SAFETY: row `first + i` is in the buffer, by the assertion.
                    *value = unsafe { data.cast::<T>().add(i).read_unaligned() } as f64;
                }
            }));
            self.look_up(out);
            self.blank_span(first, out);
        } else {
            self.read_each(|i| first + i, out);
        }
    }

    /// `rows` are numbered as in the table, and all lie in this chunk.
    pub(super) fn read_picked(&self, rows: &[u32], out: &mut [f64]) {
        if self.sparse.is_none() {
            return self.read_each(|i| rows[i] as usize - self.start, out);
        }
        for (&row, slot) in rows.iter().zip(out) {
            self.read_span(row as usize - self.start, std::slice::from_mut(slot));
        }
    }

    pub(super) fn stored_rows(&self) -> Option<&[i32]> {
        // SAFETY: the table that holds the chunk keeps the list alive.
        self.sparse.map(|rows| unsafe { &*rows })
    }

    #[inline(always)]
    fn read_each(&self, row: impl Fn(usize) -> usize, out: &mut [f64]) {
        with_type!(self.kind, T, {
            for (i, value) in out.iter_mut().enumerate() {
                // SAFETY: every caller asks only for values that the buffer holds.
                *value = unsafe { self.address(row(i)).cast::<T>().read_unaligned() } as f64;
            }
        });
        self.decode(row, out);
    }

    #[inline(always)]
    fn look_up(&self, out: &mut [f64]) {
        if let Some(dictionary) = &self.dictionary {
            for value in out.iter_mut() {
                *value = dictionary.get(*value as i32 as usize).copied().unwrap_or(f64::NAN);
            }
        }
    }

    /// Marks the gaps among consecutive rows, a byte of the bitmap at a time.
    fn blank_span(&self, first: usize, out: &mut [f64]) {
        let Some((bits, offset)) = self.validity else { return };
        let start = offset + first;
        for byte in start / 8..(start + out.len()).div_ceil(8) {
            // SAFETY: the bitmap has a bit for each row of the chunk.
            let gaps = !unsafe { *bits.add(byte) };
            crate::rowset::for_each_bit(&[gaps.into()], |bit| {
                if let Some(value) = out.get_mut((byte * 8 + bit).wrapping_sub(start)) {
                    *value = f64::NAN;
                }
            });
        }
    }

    #[inline(always)]
    fn decode(&self, row: impl Fn(usize) -> usize, out: &mut [f64]) {
        self.look_up(out);
        if let Some((bits, offset)) = self.validity {
            for (i, value) in out.iter_mut().enumerate() {
                let bit = offset + row(i);
                // SAFETY: the bitmap has a bit for each row of the chunk.
                let known = unsafe { *bits.add(bit / 8) } >> (bit % 8) & 1 == 1;
                *value = if known { *value } else { f64::NAN };
            }
        }
    }
}
