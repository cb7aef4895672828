//! Seeded choices.

use std::ops::Range;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

pub struct Draw(TestRunner);

impl Draw {
    /// The choices for one `purpose`, which do not depend on what else is tested.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let mix = |seed: u64, byte: u8| seed.wrapping_mul(257).wrapping_add(byte.into());
        Self(TestRunner::new(ProptestConfig {
            rng_seed: RngSeed::Fixed(purpose.bytes().fold(seed, mix)),
            ..ProptestConfig::default()
        }))
    }

    fn from<S: Strategy>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.0).unwrap().current()
    }

    /// Four digits are easy to read, and still fill the whole mantissa.
    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        // Proptest's own doubles crowd towards zero.
        let share = f64::from(self.from(0..u32::MAX)) / f64::from(u32::MAX);
        short(range.start + share * (range.end - range.start))
    }

    /// Ten to a power in `exponents`.
    pub fn magnitude(&mut self, exponents: Range<f64>) -> f64 {
        short(10f64.powf(self.uniform(exponents)))
    }

    pub fn sign(&mut self) -> f64 {
        self.pick(&[-1.0, 1.0])
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.from(0..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.from(0..choices.len())].clone()
    }

    pub fn shuffled<T: Clone + std::fmt::Debug>(&mut self, items: Vec<T>) -> Vec<T> {
        self.from(Just(items).prop_shuffle())
    }
}

pub fn short(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap()
}
