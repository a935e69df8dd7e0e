//! Seeded values, and a count of the heap, for the unit tests.
#![allow(unsafe_code, reason = "a global allocator cannot be written without")]

#[cfg(feature = "data")]
mod simulation;
pub(crate) mod sketch;

use std::alloc::{GlobalAlloc, Layout as AllocLayout, System};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use twox_hash::XxHash64;

use crate::column::{Layout, nanos_per_unit};
use crate::spec::datum::Datum;
use crate::spec::types::{DataType, Kind};

pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        self.0 = XxHash64::oneshot(self.0, b"next");
        self.0 % limit
    }

    pub(crate) fn chance(&mut self, percent: u64) -> bool {
        self.below(100) < percent
    }

    pub(crate) fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len() as u64) as usize]
    }

    /// One of at most `distinct` values.
    pub(crate) fn datum(&mut self, data_type: &DataType, distinct: u64) -> Datum {
        Self(self.below(distinct)).any(data_type)
    }

    fn any(&mut self, data_type: &DataType) -> Datum {
        if data_type.nullable && self.below(6) == 0 {
            return Datum::Null;
        }
        let number = self.below(u64::MAX) as i64 >> self.below(64);
        let special = [f64::NAN, -0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY].get(self.below(12) as usize).copied();
        let length = 0..self.below(4);
        match (&data_type.kind, Layout::of(&data_type.kind)) {
            (Kind::Decimal { precision, .. }, _) => {
                Datum::Decimal(i128::from(number) * 1001 % 10i128.pow((*precision).into()))
            }
            (Kind::Timestamp { precision, .. }, _) => {
                Datum::Timestamp(i128::from(number >> 16) * nanos_per_unit(*precision))
            }
            (_, Layout::Boolean) => Datum::Boolean(number % 2 == 0),
            (_, Layout::Int32) => Datum::Int((number as i32).into()),
            (_, Layout::Int64 | Layout::Int128) => Datum::Int(number),
            (_, Layout::Float32) => Datum::Float(special.unwrap_or(number as f64 / 8.0) as f32),
            (_, Layout::Float64) => Datum::Double(special.unwrap_or(number as f64 / 8.0)),
            (_, Layout::Bytes) => {
                Datum::Bytes((0..self.below(14)).map(|_| b"\0\x01aab"[self.below(5) as usize]).collect())
            }
            (_, Layout::List(element)) => Datum::List(length.map(|_| self.any(element)).collect()),
            (_, Layout::Entries(types)) => {
                Datum::List(length.map(|_| Datum::List(types.map(|t| self.any(t)).into())).collect())
            }
            (_, Layout::Struct(fields)) => Datum::List(fields.iter().map(|field| self.any(&field.data_type)).collect()),
        }
    }
}

/// Runs a test from each of `usual` seeds, on every core, and returns how many there were. `LITHIFY_SEEDS` gives
/// another number, and `LITHIFY_SEED` one seed alone or, with that number, the first.
pub(crate) fn for_each_seed(usual: u64, test: impl Fn(u64) + Sync) -> u64 {
    const MOST_FAILURES: usize = 20;
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a number"));
    let first = setting("LITHIFY_SEED");
    let count = setting("LITHIFY_SEEDS");
    let seeds = first.map_or(0..count.unwrap_or(usual), |first| first..first + count.unwrap_or(1));
    let waiting = Mutex::new(seeds.clone());
    let failed = Mutex::new(Vec::new());
    let next = || waiting.lock().unwrap().next().filter(|_| failed.lock().unwrap().len() < MOST_FAILURES);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    if catch_unwind(AssertUnwindSafe(|| test(seed))).is_err() {
                        eprintln!("LITHIFY_SEED={seed} failed");
                        failed.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [0; 0], "these seeds failed");
    seeds.end - seeds.start
}

/// The most that this thread's heap grew while `work` ran. zstd's contexts, which C allocates, are not seen.
pub(crate) fn peak_heap<T>(work: impl FnOnce() -> T) -> (T, usize) {
    HEAP.set((0, 0));
    (work(), HEAP.get().1 as usize)
}

thread_local!(static HEAP: Cell<(isize, isize)> = const { Cell::new((0, 0)) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: AllocLayout) -> *mut u8 {
        let (held, peak) = HEAP.get();
        HEAP.set((held + layout.size() as isize, peak.max(held + layout.size() as isize)));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: AllocLayout) {
        let (held, peak) = HEAP.get();
        HEAP.set((held - layout.size() as isize, peak));
        unsafe { System.dealloc(pointer, layout) }
    }
}
