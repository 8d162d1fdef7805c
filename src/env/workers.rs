//! Threads that share one job with the caller, and sleep between jobs.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::error::{Result, ensure, try_with_capacity};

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
    pub fn for_each<T: Send>(
        &mut self,
        wanted: usize,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) + Sync,
    ) {
        let tasks = tasks.into_iter();
        let count = tasks.size_hint().0;
        let threads = self.threads_for(wanted.min(count));
        let run_len = count.div_ceil(threads);
        // Where the system refuses threads or memory, the caller does all the work.
        if let Some(pool) = self.pool(threads - 1)
            && let Some(runs) = empty_runs(threads, run_len)
        {
            share(pool, runs, run_len, tasks, &work);
        } else {
            tasks.for_each(work);
        }
    }

    /// The same on every thread, for work that can fail. After a failure, no task is begun.
    pub fn try_for_each<T: Send>(
        &mut self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let failure = OnceLock::new();
        self.for_each(usize::MAX, tasks, |task| {
            if failure.get().is_none()
                && let Err(error) = work(task)
            {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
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
            let threads = ThreadPoolBuilder::new()
                .num_threads(helpers)
                .thread_name(|index| format!("cloudhop-{index}"))
                .build();
            self.pool = Some(Pool { process, threads: threads.ok() });
        }
        self.pool.as_ref()?.threads.as_ref()
    }
}

fn empty_runs<T>(threads: usize, run_len: usize) -> Option<Vec<VecDeque<T>>> {
    (0..threads).map(|_| try_with_capacity(run_len, "tasks").ok().map(VecDeque::from)).collect()
}

fn share<T: Send>(
    pool: &ThreadPool,
    mut runs: Vec<VecDeque<T>>,
    run_len: usize,
    tasks: impl Iterator<Item = T>,
    work: &(impl Fn(T) + Sync),
) {
    let threads = runs.len();
    for (number, task) in tasks.enumerate() {
        runs[(number / run_len).min(threads - 1)].push_back(task);
    }
    let runs: Vec<_> = runs.into_iter().map(Mutex::new).collect();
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
