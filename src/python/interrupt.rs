//! Long calls that answer Ctrl-C.

use pyo3::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Runs `work` on another thread, and raises its flag if a signal handler raises an exception.
pub fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(&AtomicBool) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let stop = AtomicBool::new(false);
    py.detach(|| {
        std::thread::scope(|scope| {
            // Nothing is sent: the channel closes when the work ends, also by a panic.
            let (running, watch) = channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, || {
                let _running = running;
                work(&stop)
            })?;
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
