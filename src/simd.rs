//! Run-time CPU dispatch for loops that the compiler vectorises.

/// Compiles the expression once per instruction set and runs the best that this CPU has.
///
/// Functions that it calls must be `#[inline(always)]` to share in that; `array::map` and
/// `array::from_fn` often are not inlined. Use it inside each parallel task, not around them.
#[macro_export]
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

/// The body of `vectorized!`. The `FnOnce` bound matters: any other closure is called through a
/// shim that is not inlined, and so is compiled for the baseline CPU.
#[inline(always)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// Asks for a cache line that will be read soon. Any address is allowed.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The top bit of each of 16, 32, 48 or 64 bytes. Compilers do not find this instruction by themselves.
#[inline(always)]
pub fn top_bits<const N: usize>(flags: &[u8; N]) -> u64 {
    let mut word = 0;
    for (index, part) in flags.as_chunks::<16>().0.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE2 is part of x86-64.
        let bits = unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(*part)) } as u64;
        #[cfg(not(target_arch = "x86_64"))]
        let bits = (0..16).fold(0, |bits, i| bits | u64::from(part[i] >> 7) << i);
        word |= bits << (16 * index);
    }
    word
}
