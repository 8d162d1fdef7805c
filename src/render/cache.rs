//! A cache with a budget of bytes, which all threads share.
//!
//! It has no lock, so a thread never waits, and a forked child cannot inherit a lock that one of
//! its parent's threads held. Entries are only ever added to a table. When the table has spent its
//! budget an empty one takes its place, and the last thread to leave the old one frees it.

use arc_swap::{ArcSwapOption, Guard};
use once_cell::race::OnceBox;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Something that a cache can hold.
pub trait Weigh {
    /// The bytes that it owns on the heap.
    fn heap_bytes(&self) -> usize;
}

/// Whether the process could allocate enough to draw any one frame from empty caches.
pub fn memory_to_spare() -> bool {
    const SPARE_BYTES: usize = 24 << 20;
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(SPARE_BYTES).is_ok();
    // An allocation that nothing uses would be optimised away.
    std::hint::black_box(&mut probe);
    granted
}

pub struct Cache<T> {
    table: ArcSwapOption<Table<T>>,
    bucket_count: usize,
    budget_bytes: usize,
}

impl<T: Weigh> Cache<T> {
    /// A cache with `2^bucket_bits` buckets, which allocates nothing until it is opened.
    pub const fn new(bucket_bits: u32, budget_bytes: usize) -> Self {
        Self { table: ArcSwapOption::const_empty(), bucket_count: 1 << bucket_bits, budget_bytes }
    }

    /// The table in use, or a new one if that is full.
    pub fn open(&self) -> OpenTable<T> {
        let seen = self.table.load();
        if seen.as_ref().is_some_and(|table| !table.is_full()) {
            return OpenTable(seen);
        }
        let empty = Table {
            buckets: (0..self.bucket_count).map(|_| OnceBox::new()).collect(),
            spent_bytes: AtomicUsize::new(0),
            budget_bytes: self.budget_bytes,
        };
        // If another thread has replaced it meanwhile, that one's table stands.
        self.table.compare_and_swap(&seen, Some(Arc::new(empty)));
        OpenTable(self.table.load())
    }
}

/// Keeps a table alive.
pub struct OpenTable<T>(Guard<Option<Arc<Table<T>>>>);

impl<T> Deref for OpenTable<T> {
    type Target = Table<T>;

    #[inline(always)]
    fn deref(&self) -> &Table<T> {
        self.0.as_ref().expect("a cache has a table once it is opened")
    }
}

/// A hash table with a chain of entries in each bucket.
pub struct Table<T> {
    buckets: Box<[OnceBox<Entry<T>>]>,
    spent_bytes: AtomicUsize,
    budget_bytes: usize,
}

struct Entry<T> {
    key: u64,
    next: OnceBox<Entry<T>>,
    value: T,
}

/// A key's low bits are its place within a family of keys, such as the phases of one picture.
pub const FAMILY_SHIFT: u32 = 20;

impl<T: Weigh> Table<T> {
    /// Whether to open the cache again. A full table still works, but grows past its budget.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.spent_bytes.load(Relaxed) >= self.budget_bytes
    }

    /// The value of a key. Threads that miss at once each call `make`, and one's value is kept.
    #[inline(always)]
    pub fn get(&self, key: u64, make: impl Fn() -> T) -> &T {
        // A family's keys get neighbouring buckets, and so share lines of the processor's cache.
        let family = (key >> FAMILY_SHIFT).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        let mut link = &self.buckets[family.wrapping_add(key) as usize & (self.buckets.len() - 1)];
        while let Some(entry) = link.get() {
            if entry.key == key {
                return &entry.value;
            }
            link = &entry.next;
        }
        self.append(link, key, make)
    }

    /// Adds an entry after `link`, or finds the one that another thread has just added.
    #[cold]
    #[inline(never)]
    fn append<'a>(&self, mut link: &'a OnceBox<Entry<T>>, key: u64, make: impl Fn() -> T) -> &'a T {
        loop {
            let entry = link.get_or_init(|| self.new_entry(key, make()));
            if entry.key == key {
                return &entry.value;
            }
            link = &entry.next;
        }
    }

    fn new_entry(&self, key: u64, value: T) -> Box<Entry<T>> {
        const ALLOCATOR_OVERHEAD_BYTES: usize = 32;
        const PROBE_EVERY_BYTES: usize = 4 << 20;
        let bytes = size_of::<Entry<T>>() + value.heap_bytes() + ALLOCATOR_OVERHEAD_BYTES;
        let before = self.spent_bytes.fetch_add(bytes, Relaxed);
        // A failed allocation would abort the process, so the table counts as full well before.
        if before % PROBE_EVERY_BYTES + bytes >= PROBE_EVERY_BYTES && !memory_to_spare() {
            self.spent_bytes.fetch_add(self.budget_bytes, Relaxed);
        }
        Box::new(Entry { key, next: OnceBox::new(), value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weigh for Vec<u64> {
        fn heap_bytes(&self) -> usize {
            size_of_val(self.as_slice())
        }
    }

    #[test]
    fn threads_get_each_keys_own_value_while_tables_come_and_go() {
        let cache = Cache::<Vec<u64>>::new(2, 20_000);
        std::thread::scope(|scope| {
            for stride in [1, 3, 7, 11] {
                let cache = &cache;
                scope.spawn(move || {
                    for key in (0..20_000).map(|turn| turn * stride % 200 * 0x0007_0001) {
                        let table = cache.open();
                        assert_eq!(table.get(key, || vec![key; 40]), &[key; 40]);
                        assert!(table.spent_bytes.load(Relaxed) < 30_000);
                    }
                });
            }
        });
    }

    #[test]
    fn a_value_is_made_once_within_the_budget() {
        let (cache, made) = (Cache::<Vec<u64>>::new(2, 20_000), AtomicUsize::new(0));
        for key in (0..30).cycle().take(300) {
            cache.open().get(key, || vec![made.fetch_add(1, Relaxed) as u64]);
        }
        assert_eq!(made.into_inner(), 30);
    }
}
