//! The catalogue's models over seeded points, from 1e-6 to 1e6, by both routes and by its kernel.
//!
//! `DIVGEO_SWEEP_POINTS=20 cargo test --release --test sweep -- --nocapture` takes every model, and gives the figures
//! in docs/accuracy.md. Otherwise a share of the models is taken.

mod common;

use std::collections::HashMap;

use divgeo::{ErrorKind, Evaluation, Method, Model, Quantity, Table};
use rayon::prelude::*;

/// For each model, unless the environment asks for a long run.
const POINTS: usize = 3;
/// A short run takes one model in so many.
const SHARE: u32 = 3;
const DECADES: f64 = 12.0;
/// Far out, quadrature can take many seconds a point in several variables, or where there is no closed form. So for
/// those models only a long run goes there.
const QUICK_DECADES: f64 = 2.0;
const QUANTITIES: [Quantity; 6] = [
    Quantity::Metric,
    Quantity::Gamma,
    Quantity::GammaDual,
    Quantity::Cubic,
    Quantity::Christoffel,
    Quantity::ScalarCurvature,
];

/// A point of a low-discrepancy sequence, spread over `decades` on each axis.
fn point(model: &Model, index: usize, decades: f64) -> Vec<f64> {
    let steps = [2.0f64, 3.0, 5.0, 7.0, 11.0, 13.0].map(f64::sqrt);
    let value = |(axis, [low, high]): (usize, [f64; 2])| {
        let share = ((index + 1) as f64 * steps[axis]
            + model.file().to_toml().len() as f64 * steps[5 - axis])
            .fract();
        let size = 10f64.powf(decades * (share - 0.5));
        match (low.is_finite(), high.is_finite()) {
            (true, true) => low + (high - low) * size / (1.0 + size),
            (true, false) if axis >= model.parameters().len() => (low + size).ceil() + 1.0,
            (true, false) => low + size,
            (false, true) => high - size,
            (false, false) => {
                size * if (index + axis).is_multiple_of(2) {
                    1.0
                } else {
                    -1.0
                }
            }
        }
    };
    model.ranges().into_iter().enumerate().map(value).collect()
}

/// Beyond a table's conditions its integrals may diverge.
fn meets_conditions(model: &Model, table: &Table, point: &[f64]) -> bool {
    let names = [model.parameters(), model.constants()].concat();
    let values: Vec<(&str, f64)> = names
        .iter()
        .map(String::as_str)
        .zip(point.iter().copied())
        .collect();
    table
        .conditions()
        .iter()
        .all(|condition| common::holds(condition, &values))
}

/// Each entry, named as a kernel's column, with its value and the size that its error is measured against.
fn entries(evaluation: &Evaluation) -> HashMap<String, (f64, f64)> {
    let (names, mut found) = (&evaluation.parameters, HashMap::new());
    let unit = |axis: usize| evaluation.quantities[&Quantity::Metric][[axis, axis]].sqrt();
    for (quantity, tensor) in &evaluation.quantities {
        for (flat, value) in tensor.entries().iter().enumerate() {
            let axes: Vec<usize> = (0..tensor.order() as u32)
                .rev()
                .map(|place| flat / names.len().pow(place) % names.len())
                .collect();
            let power = |place: usize| {
                if *quantity == Quantity::Christoffel && place == 2 {
                    -1
                } else {
                    1
                }
            };
            let natural: f64 = axes
                .iter()
                .enumerate()
                .map(|(place, axis)| unit(*axis).powi(power(place)))
                .product();
            let at = axes
                .iter()
                .map(|axis| names[*axis].as_str())
                .collect::<Vec<_>>()
                .join(",");
            found.insert(
                format!("{quantity}[{at}]").replace("[]", ""),
                (*value, value.abs().max(natural)),
            );
        }
    }
    found
}

fn largest_gap(evaluation: &Evaluation, others: impl IntoIterator<Item = (String, f64)>) -> f64 {
    let own = entries(evaluation);
    let gap = |(name, other): (String, f64)| {
        let (value, size) = own[&name];
        assert!(other.is_finite(), "{name}");
        if value == other {
            0.0
        } else {
            (value - other).abs() / size
        }
    };
    others.into_iter().map(gap).fold(0.0, f64::max)
}

#[derive(Default)]
struct Tally {
    is_closed: bool,
    points: usize,
    compared: usize,
    /// Answers beyond the range of a double, or that do not exist.
    rightly_refused: usize,
    refused: [usize; 2],
    gap: f64,
}

fn sweep(name: &str, count: usize) -> Tally {
    let model = Model::from_catalogue(name).unwrap();
    let table = model.formulas().table(&Quantity::DEFAULT).unwrap();
    let mut tally = Tally {
        is_closed: table
            .quantities
            .values()
            .all(|tensor| !tensor.entries().contains(&None)),
        ..Tally::default()
    };
    let is_costly = model.variables().len() > 1 || !tally.is_closed;
    let decades = if count <= POINTS && is_costly {
        QUICK_DECADES
    } else {
        DECADES
    };
    let points = (0..)
        .map(|index| point(&model, index, decades))
        .filter(|point| meets_conditions(&model, &table, point));
    for at in points.filter_map(|point| model.at(&point).ok()).take(count) {
        let by = |method: Method, quantities: &[Quantity]| {
            let start = std::time::Instant::now();
            let result = at
                .clone()
                .alpha(0.5)
                .unwrap()
                .method(method)
                .evaluate(quantities);
            if start.elapsed().as_secs() > 0 || result.is_err() {
                println!(
                    "{name} {:?} {method:?} {:.1?} {}",
                    at.point(),
                    start.elapsed(),
                    result.as_ref().err().map_or("", |error| error.message())
                );
            }
            result
        };
        let has_kink = name.contains("laplace");
        let quantities = if has_kink {
            &[Quantity::Metric, Quantity::Cubic][..]
        } else {
            &QUANTITIES
        };
        let auto = by(Method::Auto, &QUANTITIES);
        let was_numeric = auto
            .as_ref()
            .is_ok_and(|auto| auto.method == Method::Numeric);
        let other = tally.is_closed.then(|| {
            if was_numeric {
                by(Method::Symbolic, quantities)
            } else {
                by(Method::Numeric, quantities)
            }
        });
        tally.points += 1;
        if let (true, Ok(auto)) = (tally.is_closed, &auto) {
            let kernel = model
                .formulas()
                .alpha(0.5)
                .kernel(&QUANTITIES, Method::Auto)
                .unwrap();
            let mut out = vec![0.0; kernel.outputs()];
            kernel.eval(at.point(), &mut out).unwrap();
            let gap = largest_gap(auto, kernel.columns().iter().cloned().zip(out));
            assert!(
                gap < 1e-9,
                "{name} at {:?}: the kernel differs by {gap:e}",
                at.point()
            );
        }
        match (&auto, &other) {
            (Ok(auto), Some(Ok(other))) => {
                let gap = largest_gap(
                    auto,
                    entries(other)
                        .into_iter()
                        .map(|(name, entry)| (name, entry.0)),
                );
                assert!(
                    gap < 1e-9 && auto.rank == other.rank,
                    "{name} at {:?}: the routes differ by {gap:e}",
                    at.point()
                );
                (tally.compared, tally.gap) = (tally.compared + 1, tally.gap.max(gap));
            }
            (Ok(_), Some(Err(error))) => {
                assert!(
                    error.kind() == ErrorKind::NotComputed,
                    "{name} at {:?}: {error}",
                    at.point()
                );
                tally.refused[1] += 1;
            }
            (Ok(_), None) => {}
            (Err(error), _) if error.kind() == ErrorKind::Limit => tally.rightly_refused += 1,
            (Err(error), _) => {
                assert!(
                    !tally.is_closed && error.kind() == ErrorKind::NotComputed,
                    "{name} at {:?}: {error}",
                    at.point()
                );
                tally.refused[0] += 1;
            }
        }
    }
    tally
}

/// It depends on the name alone, so that a new model leaves the others' places as they were.
fn is_in_share(name: &str) -> bool {
    name.bytes()
        .map(u32::from)
        .sum::<u32>()
        .is_multiple_of(SHARE)
}

#[test]
fn the_routes_never_disagree_and_closed_forms_are_never_refused() {
    let count = std::env::var("DIVGEO_SWEEP_POINTS").map_or(POINTS, |count| count.parse().unwrap());
    let tallies: Vec<Tally> = Model::catalogue()
        .par_iter()
        .filter(|name| count > POINTS || is_in_share(name))
        .map(|name| sweep(name, count))
        .collect();
    for is_closed in [true, false] {
        let own: Vec<&Tally> = tallies
            .iter()
            .filter(|tally| tally.is_closed == is_closed)
            .collect();
        let sum = |read: fn(&Tally) -> usize| own.iter().map(|tally| read(tally)).sum::<usize>();
        println!(
            "closed form: {is_closed}; {} models, {} points, {} beyond a double; auto refused {}, the other route {}; {} compared, within {:.1e}",
            own.len(),
            sum(|tally| tally.points),
            sum(|tally| tally.rightly_refused),
            sum(|tally| tally.refused[0]),
            sum(|tally| tally.refused[1]),
            sum(|tally| tally.compared),
            own.iter().map(|tally| tally.gap).fold(0.0, f64::max),
        );
    }
    assert!(tallies.iter().map(|tally| tally.compared).sum::<usize>() * 2 >= tallies.len() * count);
}
