//! Seeded choices. Numbers have few digits, so that a model is easy to read.

use std::ops::Range;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

pub struct Draw(TestRunner);

pub fn short(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap()
}

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(TestRunner::new(ProptestConfig {
            rng_seed: RngSeed::Fixed(seed),
            ..ProptestConfig::default()
        }))
    }

    pub fn from<S: Strategy>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.0).unwrap().current()
    }

    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        short(self.from(range))
    }

    /// As likely in each decade as in any other.
    pub fn magnitude(&mut self, range: Range<f64>) -> f64 {
        short(self.from(range.start.ln()..range.end.ln()).exp())
    }

    pub fn sign(&mut self) -> f64 {
        self.pick(&[-1.0, 1.0])
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.from(0..choices.len())]
    }
}
