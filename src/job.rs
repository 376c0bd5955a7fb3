//! What a long computation shares with its caller: cancellation, progress and a memory check.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::ensure;
use crate::error::{Error, Result};

/// One call into the core. It runs inside a pool of its own, or on the caller's thread.
#[derive(Default)]
pub struct Job {
    cancelled: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

impl Job {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Every loop that can run for a tenth of a second calls this.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Announces further steps for the progress bar.
    pub fn expect(&self, steps: usize) {
        self.total.fetch_add(steps as u64, Relaxed);
    }

    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps as u64, Relaxed);
    }

    /// Steps done, and steps announced.
    pub fn progress(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    /// Maps items in parallel and keeps their order. `init` makes scratch space for a run of items.
    ///
    /// Outside a pool it is serial: rayon's global pool would hang in a forked child.
    pub fn map_with<I: Send, S, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        init: impl Fn() -> S + Sync + Send,
        work: impl Fn(&mut S, I) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let items: Vec<I> = items.into_iter().collect();
        let step = |scratch: &mut S, item: I| {
            self.check()?;
            work(scratch, item)
        };
        if rayon::current_thread_index().is_some() && items.len() > 1 {
            items.into_par_iter().map_init(init, step).collect()
        } else {
            let mut scratch = init();
            items.into_iter().map(|item| step(&mut scratch, item)).collect()
        }
    }

    /// `map_with` for work that needs no scratch space.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        self.map_with(items, || (), |(), item| work(item))
    }
}

/// Cuts `0..count` into ranges of a fixed size. Sums added in this order ignore the thread count.
pub fn blocks(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    parts(0..count, size)
}

/// `blocks` for any range.
pub fn parts(whole: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = whole.end;
    whole.step_by(size).map(move |start| start..end.min(start + size))
}

/// Refuses an allocation that the machine, its control group or its address space cannot hold.
pub fn check_memory(bytes: f64, what: &str, advice: &str) -> Result<()> {
    const ALWAYS_FITS: f64 = 64e6;
    if bytes < ALWAYS_FITS {
        return Ok(());
    }
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let group = system.cgroup_limits().map_or(u64::MAX, |g| g.total_memory.saturating_sub(g.rss));
    let free = system.available_memory().min(group) as f64;
    let mut probe = Vec::<u8>::new();
    let fits = bytes < 0.9 * free && probe.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(&probe);
    ensure!(fits, "{what} would need {:.1} GB, more memory than is free; {advice}", bytes / 1e9);
    Ok(())
}
