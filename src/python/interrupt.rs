//! Long calls that answer Ctrl-C.

use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use crate::env::Workers;
use crate::error::{Error, Result};

/// Results that are worked out at once, before they become Python objects.
const RESULTS_AT_ONCE: u64 = 4096;

/// Runs `work` on another thread, and raises its flag if a signal handler raises an exception.
pub fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(&AtomicBool) -> Result<T> + Send,
) -> PyResult<T> {
    let stop = AtomicBool::new(false);
    py.detach(|| {
        std::thread::scope(|scope| {
            // Nothing is sent: the channel closes when the work ends, also by a panic.
            let (running, watch) = channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, || {
                let _running = running;
                work(&stop)
            });
            let worker = worker.map_err(|_| Error::OutOfMemory("a thread".into()))?;
            while watch.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                #[allow(
                    clippy::redundant_closure_for_method_calls,
                    reason = "the lifetime is the closure's"
                )]
                Python::attach(|py| py.check_signals())
                    .inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
            }
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    })
}

/// Does `work` for each index below `count`, on threads, and lists what `convert` makes of it.
pub fn list_of_each<'py, T: Clone + Send, Item: IntoPyObject<'py>>(
    py: Python<'py>,
    count: u64,
    num_threads: usize,
    work: impl Fn(u64, &AtomicBool) -> Result<T> + Sync,
    convert: impl Fn(T) -> PyResult<Item>,
) -> PyResult<Bound<'py, PyList>> {
    let (list, mut workers) = (PyList::empty(py), Workers::new(num_threads)?);
    for first in (0..count).step_by(RESULTS_AT_ONCE as usize) {
        let results = interruptible(py, |stop| {
            let mut results =
                vec![Err(Error::Stopped); RESULTS_AT_ONCE.min(count - first) as usize];
            let tasks = (first..).zip(&mut results);
            workers.for_each(usize::MAX, tasks, |(index, result)| *result = work(index, stop));
            Ok(results)
        })?;
        py.check_signals()?;
        for result in results {
            list.append(convert(result?)?)?;
        }
    }
    Ok(list)
}
