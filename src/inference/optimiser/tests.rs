//! The optimiser alone, on losses whose minima are known.

use nalgebra::{DMatrix, DVector, dmatrix, dvector};

use super::*;
use crate::budget::Budget;
use crate::data::ValueAndGradient;
use crate::definition::{Domain, Point};
use crate::error::{ErrorKind, Result};
use crate::inference::work::SearchLimit;
use crate::model::Model;

const MAX_ITERATIONS: usize = 400;

/// Gives the value and the gradient at a point.
type Formula<'a> = dyn Fn(&[f64]) -> (f64, DVector<f64>) + 'a;

/// A loss with its gradient and its metric written out.
struct Written<'a> {
    domain: &'a Domain,
    loss: &'a Formula<'a>,
    metric: fn(&[f64]) -> DMatrix<f64>,
}

impl Loss for Written<'_> {
    fn at(&self, point: &[f64]) -> Result<ValueAndGradient> {
        self.domain.check(&Point::new(point))?;
        let (value, gradient) = (self.loss)(point);
        Ok(ValueAndGradient { value, gradient })
    }

    fn metric(&self, point: &[f64]) -> Result<DMatrix<f64>> {
        Ok((self.metric)(point))
    }
}

fn domain(ranges: &[&str]) -> Domain {
    let squares: Vec<String> = ranges
        .iter()
        .map(|own| format!("{}^2", &own[..1]))
        .collect();
    let model = Model::from_potential(squares.join(" + ")).parameters(ranges.to_vec());
    model.build().unwrap().engine().definition.domain.clone()
}

fn euclidean(point: &[f64]) -> DMatrix<f64> {
    DMatrix::identity(point.len(), point.len())
}

/// That of a scale, in which each factor of e is a step of length 1.
fn logarithmic(point: &[f64]) -> DMatrix<f64> {
    dmatrix![point[0].powi(-2)]
}

struct Outcome {
    ending: Ending,
    point: Vec<f64>,
    drift: DVector<f64>,
    iterations: usize,
}

fn run(loss: Written<'_>, start: &[f64], scheme: Scheme<'_>) -> Result<Outcome> {
    let limit = SearchLimit::begin(start.len());
    let mut diagnosis = Diagnosis::new(start.len(), MAX_ITERATIONS, &limit);
    let stopped = minimise(loss, start, scheme, &mut diagnosis)?;
    let conclusion = diagnosis.conclude(&stopped);

    Ok(Outcome {
        ending: conclusion.ending,
        point: stopped.state.here.position.point,
        drift: conclusion.drift,
        iterations: stopped.state.iterations,
    })
}

/// By the method that fits use.
fn by_lbfgs(loss: Written<'_>, start: &[f64]) -> Result<Outcome> {
    let scheme = Scheme {
        coordinates: Coordinates::stretched(loss.domain),
        direction: DirectionRule::lbfgs(),
        step: StepRule::ApproximateWolfe,
        damping: 0.0,
    };
    run(loss, start, scheme)
}

/// In the model's own coordinates.
fn by(direction: DirectionRule, step: StepRule, loss: Written<'_>, start: &[f64]) -> Outcome {
    let scheme = Scheme {
        coordinates: Coordinates::own(loss.domain),
        direction,
        step,
        damping: 0.0,
    };
    run(loss, start, scheme).unwrap()
}

#[track_caller]
fn assert_converged_to(outcome: &Outcome, minimum: &[f64]) {
    assert_eq!(outcome.ending, Ending::Converged, "at {:?}", outcome.point);
    for (found, expected) in outcome.point.iter().zip(minimum) {
        assert!((found - expected).abs() < 1e-9, "{:?}", outcome.point);
    }
}

fn bowl_hessian(_: &[f64]) -> DMatrix<f64> {
    dmatrix![3.0, 1.0; 1.0, 0.5]
}

/// A quadratic whose minimum is at (1, −2).
fn bowl(point: &[f64]) -> (f64, DVector<f64>) {
    let offset = dvector![point[0] - 1.0, point[1] + 2.0];
    let gradient = bowl_hessian(point) * &offset;
    (offset.dot(&gradient) / 2.0, gradient)
}

fn rosenbrock(point: &[f64]) -> (f64, DVector<f64>) {
    let x = point[0];
    let height = point[1] - x * x;
    let value = (1.0 - x).powi(2) + 100.0 * height * height;
    let gradient = dvector![2.0 * (x - 1.0) - 400.0 * x * height, 200.0 * height];
    (value, gradient)
}

#[test]
fn a_quadratic_takes_one_natural_step_or_a_conjugate_one_for_each_axis() {
    let plane = domain(&["x", "y"]);
    let iterations = |direction, metric| {
        let loss = Written {
            domain: &plane,
            loss: &bowl,
            metric,
        };
        let outcome = by(direction, StepRule::ArmijoSecant, loss, &[0.0, 1.0]);
        assert_converged_to(&outcome, &[1.0, -2.0]);
        outcome.iterations
    };

    assert_eq!(iterations(DirectionRule::NaturalGradient, bowl_hessian), 1);
    assert_eq!(iterations(DirectionRule::Newton, bowl_hessian), 1);
    assert_eq!(iterations(DirectionRule::conjugate(), euclidean), 2);
    assert!(iterations(DirectionRule::Gradient, euclidean) > 10);
}

#[test]
fn rosenbrocks_valley_needs_the_memory_of_curvature() {
    let plane = domain(&["x", "y"]);
    let valley = || Written {
        domain: &plane,
        loss: &rosenbrock,
        metric: |point| euclidean(point) * 100.0,
    };
    let start = [-1.2, 1.0];

    let lbfgs = by_lbfgs(valley(), &start).unwrap();
    assert_eq!(lbfgs.ending, Ending::Converged);
    assert!(lbfgs.point.iter().all(|own| (own - 1.0).abs() < 1e-8));

    let natural = DirectionRule::NaturalGradient;
    let steepest = by(natural, StepRule::ApproximateWolfe, valley(), &start);
    assert_eq!(steepest.ending, Ending::Stalled);
    assert_eq!(steepest.iterations, MAX_ITERATIONS);
}

#[test]
fn a_minimum_beside_a_bound_is_reached_from_inside() {
    let half_line = domain(&["x > 0"]);
    let loss = || Written {
        domain: &half_line,
        loss: &|point| {
            (
                1e6 * point[0] - point[0].ln(),
                dvector![1e6 - 1.0 / point[0]],
            )
        },
        metric: logarithmic,
    };

    // The first natural step ends at −10⁶.
    let natural = DirectionRule::NaturalGradient;
    let shortened = by(natural, StepRule::Rate(1.0), loss(), &[1.0]);
    for outcome in [by_lbfgs(loss(), &[1.0]).unwrap(), shortened] {
        assert_eq!(outcome.ending, Ending::Converged);
        assert!((outcome.point[0] / 1e-6 - 1.0).abs() < 1e-9);
    }
}

#[test]
fn a_minimum_on_a_bound_is_an_escape_towards_it() {
    // A Poisson rate, when every count is zero.
    let loss = Written {
        domain: &domain(&["x > 0"]),
        loss: &|point| (point[0], dvector![1.0]),
        metric: |point| dmatrix![1.0 / point[0]],
    };

    let outcome = by_lbfgs(loss, &[1.0]).unwrap();
    assert_eq!(outcome.ending, Ending::Escaping);
    assert!(outcome.drift[0] < 0.0 && outcome.point[0] > 0.0);
}

#[test]
fn a_plateau_is_no_minimum_however_small_its_gradient() {
    // The tail of a logistic loss, on data that are separated.
    let line = domain(&["x"]);
    let loss = || Written {
        domain: &line,
        loss: &|point| ((-point[0]).exp(), dvector![-(-point[0]).exp()]),
        metric: |point| dmatrix![(-point[0]).exp()],
    };
    let outcome = by_lbfgs(loss(), &[0.0]).unwrap();
    assert_eq!(outcome.ending, Ending::Escaping);
    assert!(outcome.drift[0] > 0.0 && outcome.iterations < 60);

    // Here the gradient has underflowed, so the first step is already zero.
    let underflowed = Written {
        metric: |_| dmatrix![1e-200],
        ..loss()
    };
    let outcome = by_lbfgs(underflowed, &[800.0]).unwrap();
    assert_eq!((outcome.ending, outcome.iterations), (Ending::Escaping, 0));
}

#[test]
fn a_loss_with_no_lower_bound_is_followed_only_so_far() {
    let loss = Written {
        domain: &domain(&["x > 0"]),
        loss: &|point| (-point[0].ln(), dvector![-1.0 / point[0]]),
        metric: logarithmic,
    };

    let outcome = by_lbfgs(loss, &[1.0]).unwrap();
    assert_eq!(outcome.ending, Ending::Escaping);
    assert!(outcome.drift[0] > 0.0 && outcome.point[0].is_finite());
}

#[test]
fn a_cancelled_run_evaluates_no_more() {
    let budget = Budget::new();
    let evaluations = std::cell::Cell::new(0);
    let counting = |point: &[f64]| {
        evaluations.set(evaluations.get() + 1);
        if evaluations.get() == 5 {
            budget.canceller().cancel();
        }
        rosenbrock(point)
    };
    let loss = Written {
        domain: &domain(&["x", "y"]),
        loss: &counting,
        metric: euclidean,
    };

    let result = budget.run(|| by_lbfgs(loss, &[-1.2, 1.0]).map(drop));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(evaluations.get(), 5);
}
