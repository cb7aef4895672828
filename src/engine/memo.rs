//! A bounded cache of results that cost counted work.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::budget;
use crate::error::Result;

/// How many results one memo keeps. No single request needs as many, so only a caller who sweeps through values of α,
/// lists of quantities or efforts makes it evict.
const CAPACITY: usize = 64;

/// Results by key, refusals included. When it is full, the least recently used goes.
///
/// What is found depends on the caller's [effort](budget::effort), so each effort has results of its own. Nothing is
/// kept from work that was stopped. A value is cloned for each caller, and so is usually an `Arc`.
pub(crate) struct Memo<K, V> {
    table: Mutex<Table<K, V>>,
}

struct Table<K, V> {
    entries: FxHashMap<AtEffort<K>, Entry<V>>,
    /// Counts the uses of the memo.
    clock: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct AtEffort<K> {
    key: K,
    effort_bits: u64,
}

struct Entry<V> {
    result: Result<V>,
    last_used: u64,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        let table = Table {
            entries: FxHashMap::default(),
            clock: 0,
        };
        Self {
            table: Mutex::new(table),
        }
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The result for `key`, from `compute` unless it is known.
    ///
    /// The lock is not held meanwhile, since `compute` may use this memo. So two threads may both compute a result.
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        let key = AtEffort {
            key,
            effort_bits: budget::effort().to_bits(),
        };
        if let Some(known) = self.lock().find(&key) {
            return known;
        }

        budget::check()?;
        let result = compute();
        budget::check()?;

        self.lock().insert(key, result.clone());
        result
    }

    fn lock(&self) -> MutexGuard<'_, Table<K, V>> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Hash + Eq, V: Clone> Table<K, V> {
    fn find(&mut self, key: &AtEffort<K>) -> Option<Result<V>> {
        let entry = self.entries.get_mut(key)?;
        self.clock += 1;
        entry.last_used = self.clock;
        Some(entry.result.clone())
    }

    fn insert(&mut self, key: AtEffort<K>, result: Result<V>) {
        self.clock += 1;
        let last_used = self.clock;
        self.entries.insert(key, Entry { result, last_used });

        if self.entries.len() > CAPACITY {
            let oldest = self.entries.values().map(|entry| entry.last_used).min();
            self.entries
                .retain(|_, entry| Some(entry.last_used) != oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::error::{Error, ErrorKind};

    /// Whether `key` is known. If not, it is afterwards.
    fn knows(memo: &Memo<usize, usize>, key: usize) -> bool {
        let mut is_known = true;
        let value = memo.get(key, || {
            is_known = false;
            Ok(2 * key)
        });
        assert_eq!(value, Ok(2 * key));
        is_known
    }

    #[test]
    fn a_full_memo_evicts_the_least_recently_used() {
        let memo = Memo::default();
        for key in 0..CAPACITY {
            assert!(!knows(&memo, key));
        }
        assert!(knows(&memo, 0));

        assert!(!knows(&memo, CAPACITY));
        assert_eq!(memo.lock().entries.len(), CAPACITY);
        assert!(knows(&memo, 0));
        assert!(knows(&memo, 2));
        assert!(!knows(&memo, 1));
    }

    #[test]
    fn a_refusal_is_kept_only_for_its_own_effort() {
        let memo = Memo::<(), u8>::default();
        let refusal = Error::not_computed("too hard");
        assert_eq!(memo.get((), || Err(refusal.clone())), Err(refusal.clone()));

        let harder = Budget::new().effort(10.0).run(|| memo.get((), || Ok(1)));
        assert_eq!(harder, Ok(1));
        assert_eq!(memo.get((), || Ok(2)), Err(refusal));
    }

    #[test]
    fn nothing_is_kept_from_work_that_was_stopped() {
        let memo = Memo::<(), &str>::default();
        let budget = Budget::new();
        let stopped = budget.run(|| {
            memo.get((), || {
                budget.canceller().cancel();
                Ok("partial")
            })
        });
        assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(memo.get((), || Ok("whole")), Ok("whole"));
    }

    #[test]
    fn a_computation_may_use_its_own_memo() {
        let memo = Memo::<u8, u8>::default();
        assert_eq!(memo.get(1, || memo.get(0, || Ok(7))), Ok(7));
        assert_eq!(memo.get(0, || Ok(8)), Ok(7));
    }
}
