//! Fits, optimisers, projections and finite alphabets.

mod alphabets;
mod budgets;
#[path = "../common/mod.rs"]
mod common;
mod descents;
mod fits;
mod projections;

use divgeo::{At, Data, Model};

fn model(name: &str) -> Model {
    Model::from_catalogue(name).unwrap()
}

fn at(name: &str, point: &[f64]) -> At {
    model(name).at(point).unwrap()
}

/// A sample at evenly spaced quantiles.
fn sample(count: usize, quantile: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..count)
        .map(|index| quantile((index as f64 + 0.5) / count as f64))
        .collect()
}

fn column(name: &str, values: Vec<f64>) -> Data {
    Data::new([(name, values)]).unwrap()
}
