//! Runs core work without the GIL, in a pool of its own, while the caller polls for Ctrl-C.
//!
//! A pool per call is what lets a forked child work: it inherits no pool whose threads are gone.

use std::cell::RefCell;
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::error::Result;
use crate::job::Job;

/// The calling thread's wishes: a thread count, and a function that takes (done, total).
type Settings = (Option<usize>, Option<Py<PyAny>>);

thread_local! {
    static SETTINGS: RefCell<Settings> = const { RefCell::new((None, None)) };
}

/// Sets this thread's settings and returns the previous ones.
#[pyfunction]
pub fn configure(threads: Option<usize>, progress: Option<Py<PyAny>>) -> Settings {
    SETTINGS.replace((threads, progress))
}

#[pyfunction]
pub fn check_memory(bytes: f64, what: &str, advice: &str) -> PyResult<()> {
    Ok(crate::job::check_memory(bytes, what, advice)?)
}

/// The cores that this process may use. Schedulers such as joblib and Dask set `OMP_NUM_THREADS`.
#[pyfunction]
pub fn allowed_threads() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
    let limit = std::env::var("OMP_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
    limit.unwrap_or(cores).clamp(1, cores)
}

/// The threads that a call from this thread gets.
#[pyfunction]
pub fn threads() -> usize {
    SETTINGS.with_borrow(|(threads, _)| *threads).unwrap_or_else(allowed_threads).max(1)
}

/// Runs `work` inside a fresh rayon pool, where it may use rayon freely.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Job) -> Result<T> + Send) -> PyResult<T> {
    let (mut work, result) = (Some(work), Mutex::new(None));
    supervise(py, &mut |job| {
        if let (Some(work), Ok(mut slot)) = (work.take(), result.lock()) {
            *slot = Some(work(job));
        }
    })?;
    match result.into_inner() {
        Ok(Some(result)) => Ok(result?),
        _ => Err(PyRuntimeError::new_err("internal error in multiclust's core; please report it")),
    }
}

/// Like `run`, but skips the pool when `operations` is too little to pay for starting threads.
/// `work` must then reach parallelism only through `Job::map` and `Job::map_with`.
pub fn run_sized<T: Send>(
    py: Python<'_>,
    operations: usize,
    work: impl FnOnce(&Job) -> Result<T> + Send,
) -> PyResult<T> {
    const SMALL: usize = 4_000_000;
    if operations < SMALL { Ok(py.detach(|| work(&Job::default()))?) } else { run(py, work) }
}

fn supervise(py: Python<'_>, work: &mut (dyn FnMut(&Job) + Send)) -> PyResult<()> {
    const POLL: Duration = Duration::from_millis(50);
    let progress = SETTINGS.with_borrow(|(_, progress)| progress.as_ref().map(|p| p.clone_ref(py)));
    let threads = threads();
    let job = &Job::default();
    let poll = |py: Python<'_>| {
        py.check_signals()?;
        progress.as_ref().map_or(Ok(()), |report| report.call1(py, job.progress()).map(drop))
    };
    py.detach(|| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(8 << 20)
            .build()
            .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        let (running, finished) = mpsc::channel::<()>();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                // A bug leaves the result empty, which `run` reports as an ordinary exception.
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(job)));
                drop(running);
            });
            while finished.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                Python::attach(poll).inspect_err(|_| job.cancel())?;
            }
            Ok(())
        })
    })
}
