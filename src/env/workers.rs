//! Threads that share one job with the caller, and sleep between jobs.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::error::{Result, ensure};

/// The most threads that may be asked for.
pub const MAX_THREADS: usize = 1024;

/// The cores that this process may run on, after affinity and container quotas.
pub fn usable_cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS)
}

/// A private pool, started on first use.
pub struct Workers {
    limit: usize,
    pool: Option<Pool>,
}

/// A forked child inherits the pool without its threads, so the pool remembers its process.
struct Pool {
    process: u32,
    threads: Option<ThreadPool>,
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // Shutting down would wait on locks that the parent's threads held at the fork.
            std::mem::forget(self.threads.take());
        }
    }
}

impl Clone for Workers {
    fn clone(&self) -> Self {
        Self { limit: self.limit, pool: None }
    }
}

impl Workers {
    /// Only the calling thread.
    pub const NONE: Self = Self { limit: 1, pool: None };

    /// At most `limit` threads, the caller's included.
    pub fn new(limit: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_THREADS).contains(&limit),
            "num_threads must be from 1 to {MAX_THREADS}, not {limit}"
        );
        Ok(Self { limit, pool: None })
    }

    /// How many threads a job gets that could keep `wanted` busy.
    #[inline]
    pub fn threads_for(&self, wanted: usize) -> usize {
        wanted.clamp(1, self.limit)
    }

    /// Runs `work` on every task, on up to `wanted` threads.
    ///
    /// Each thread starts on its own run of tasks, the same at every call so that they stay in its
    /// cache, and then takes from the far end of the others. A late thread thus delays no task.
    pub fn for_each<T: Send>(&mut self, wanted: usize, tasks: Vec<T>, work: impl Fn(T) + Sync) {
        let threads = self.threads_for(wanted.min(tasks.len()));
        match self.pool(threads - 1) {
            Some(pool) => share(pool, threads, tasks, &work),
            None => tasks.into_iter().for_each(work),
        }
    }

    #[inline]
    fn pool(&mut self, helpers: usize) -> Option<&ThreadPool> {
        if helpers == 0 {
            return None;
        }
        let process = std::process::id();
        let fits = |pool: &Pool| {
            pool.process == process
                && pool.threads.as_ref().is_none_or(|pool| pool.current_num_threads() >= helpers)
        };
        if !self.pool.as_ref().is_some_and(fits) {
            // Where the system refuses threads, the caller does all the work, with equal results.
            let threads = ThreadPoolBuilder::new()
                .num_threads(helpers)
                .thread_name(|index| format!("cloudhop-{index}"))
                .build();
            self.pool = Some(Pool { process, threads: threads.ok() });
        }
        self.pool.as_ref()?.threads.as_ref()
    }
}

fn share<T: Send>(pool: &ThreadPool, threads: usize, tasks: Vec<T>, work: &(impl Fn(T) + Sync)) {
    let run_len = tasks.len().div_ceil(threads);
    let mut tasks = tasks.into_iter();
    let runs: Vec<Mutex<VecDeque<T>>> =
        (0..threads).map(|_| Mutex::new(tasks.by_ref().take(run_len).collect())).collect();
    let take = |run: usize, from_front: bool| {
        let mut run = runs[run % threads].lock().unwrap_or_else(PoisonError::into_inner);
        if from_front { run.pop_front() } else { run.pop_back() }
    };
    let drain = |home: usize| {
        for run in home..home + threads {
            while let Some(task) = take(run, run == home) {
                work(task);
            }
        }
    };
    let done = AtomicUsize::new(0);
    pool.in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| {
                drain(1 + rayon::current_thread_index().unwrap_or(0) % (threads - 1));
                done.fetch_add(1, Ordering::Release);
            });
        }
        drain(0);
        // The scope would put this thread to sleep, and waking takes longer than the last task.
        for _ in 0..256 {
            if done.load(Ordering::Acquire) == threads - 1 {
                break;
            }
            std::thread::yield_now();
        }
    });
}
