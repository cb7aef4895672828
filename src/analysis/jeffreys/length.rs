//! The prior's integral for a density with one parameter, where the metric has no formula. It is the family's length.
//!
//! Let t be a coordinate that runs over the whole line. By the Cauchy–Schwarz inequality,
//! (∫ √g dt)² ≤ π ∫ (1 + t²) g dt, and the right side is a plain double integral over the parameter and the variable.
//! Where that is finite, the prior is proper. Its total is then taken by the trapezoidal rule, whose nodes must
//! reproduce the double integral too, so that nothing narrow lies unseen between them.

use super::total::Total;
use crate::budget::{self, Stage, Task};
use crate::definition::{Distribution, Domain, Point, Stretch, Symbol, Variable};
use crate::engine::{Engine, Method};
use crate::error::Result;
use crate::expr::{Expr, Func};
use crate::geometry::{Part, Quantity, Query};
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::{Ball, Real};
use crate::tape::{Differentiator, TOLERANCE, Wire};

/// The parameter's derivative is taken in a shift of it, since the parameter itself is integrated over.
const SHIFT: &str = "#shift";
/// The rule's first node. It is off centre, since a symmetric family often has no information at t = 0.
const FIRST_NODE: f64 = 1.0 / 3.0;
/// How often the rule's step is halved, from 1. The finest step takes a few thousand quadratures.
const HALVINGS: u64 = 4;
/// The rule ends where the integrand has fallen to this share of the integral, which is well below the tolerance.
const NEGLIGIBLE: f64 = 1e-12;
/// The rule fails if it has not ended by this |t|. The parameter is then within exp(−80) of an end, or beyond exp(80).
const REACH: f64 = 80.0;
/// The relative error within which the rule must reproduce the double integral. It allows for the errors of both.
const AGREEMENT: f64 = 1e-8;

/// The length of a family of densities in one parameter, if it is shown to be finite.
pub(super) fn total(engine: &Engine) -> Total {
    let domain = &engine.definition.domain;
    let ([symbol], Some(distribution)) = (&domain.symbols[..], engine.definition.distribution())
    else {
        return Total::Unknown;
    };

    let is_plain_density = distribution.variables.len() == 1
        && distribution.probabilities.is_none()
        && !distribution.normalize;
    let is_rectangle =
        domain.inequalities.len() == domain.range_count && !distribution.support_moves(domain);
    if !is_plain_density || !is_rectangle {
        return Total::Unknown;
    }

    match weighted_information(symbol, distribution) {
        Some(information) => Total::Finite {
            value: Trapezoid::new(engine, symbol).length(information),
            closed: None,
        },
        None => Total::Unknown,
    }
}

/// The coordinate t and dθ/dt, as formulas in the parameter θ.
struct Coordinate {
    t: Expr,
    slope: Expr,
}

impl Coordinate {
    /// A logit between two ends, a logarithm beyond one, and asinh on the whole line.
    fn of(range: &Variable) -> Self {
        let theta = Expr::symbol(&range.name);
        match &range.bounds {
            [Some(low), Some(high)] => Self {
                t: (&theta - low).log() - (high - &theta).log(),
                slope: (&theta - low) * (high - &theta) / (high - low),
            },
            [Some(low), None] => Self {
                t: (&theta - low).log(),
                slope: theta - low,
            },
            [None, Some(high)] => Self {
                t: -(high - &theta).log(),
                slope: high - theta,
            },
            [None, None] => Self {
                t: theta.apply(Func::Asinh),
                slope: (theta.pow(2) + 1).sqrt(),
            },
        }
    }
}

/// ∫ (1 + t²) g dt, if it is found to be finite. In θ it is ∫∫ (1 + t²) (dθ/dt) p l_θ² dx dθ.
fn weighted_information(symbol: &Symbol, distribution: &Distribution) -> Option<f64> {
    let range = Variable {
        name: symbol.name.clone(),
        bounds: symbol.bounds.clone().map(|bound| bound.map(|(end, _)| end)),
        is_discrete: false,
    };
    let Coordinate { t, slope } = Coordinate::of(&range);
    let shifted_theta = Expr::symbol(&symbol.name) + Expr::symbol(SHIFT);
    let shifted = distribution.density.replace(&symbol.name, &shifted_theta);

    // The weight is free of the shift, so the score of this joint density is l_θ.
    let joint = Distribution {
        variables: [&[range], &distribution.variables[..]].concat(),
        density: shifted * (t.pow(2) + 1) * slope,
        ..distribution.clone()
    };
    let shift = Domain::new(vec![Symbol::free(SHIFT.into())], 1, Vec::new(), Vec::new());
    let problem = Problem {
        is_polynomial: false,
        ..Problem::of(&shift, &joint, Box::new(squared_score))
    };

    let integrator = Integrator::new(problem).ok()?;
    let total = integrator.integrals(&[Ball::exact(0.0)]).ok()?[0];
    total.is_valid().then(|| total.mid())
}

/// The density times the square of its one score, and times the Jacobian of the quadrature's coordinates.
fn squared_score(frame: &Frame<'_>) -> Result<Vec<Wire>> {
    let mut log_density =
        Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, 1)?;
    let weight = (log_density.derivative(0, &[]) + &frame.log_jacobian).apply(Func::Exp);
    let score = log_density.derivative(0, &[0]);
    Ok(vec![score.clone() * score * weight])
}

/// The trapezoidal rule in t, as sums over its nodes so far. They are not yet multiplied by its step.
struct Trapezoid<'e> {
    engine: &'e Engine,
    stretch: Stretch,
    /// Of √g.
    length: f64,
    /// Of (1 + t²) g.
    weighted_information: f64,
}

impl<'e> Trapezoid<'e> {
    fn new(engine: &'e Engine, symbol: &Symbol) -> Self {
        Self {
            engine,
            stretch: Stretch(symbol.interval()),
            length: 0.0,
            weighted_information: 0.0,
        }
    }

    /// ∫ √g dt, once two steps agree on it and the nodes give `expected` for ∫ (1 + t²) g dt.
    fn length(mut self, expected: f64) -> Option<f64> {
        let task = Task::begin(Stage::Integrating, HALVINGS + 1);
        let mut step = 1.0;
        self.add_nodes(FIRST_NODE, step)?;
        self.add_nodes(FIRST_NODE - step, -step)?;

        for _ in 0..HALVINGS {
            task.advance(1);
            let coarse = self.length * step;

            // The new nodes lie halfway between the old.
            step /= 2.0;
            self.add_nodes(FIRST_NODE + step, 2.0 * step)?;
            self.add_nodes(FIRST_NODE - step, -2.0 * step)?;

            let length = self.length * step;
            let information = self.weighted_information * step;
            if (length - coarse).abs() <= TOLERANCE * length
                && (information - expected).abs() <= AGREEMENT * expected
            {
                return Some(length);
            }
        }
        None
    }

    /// Adds the nodes from `first` outwards, `stride` apart, until they no longer count.
    fn add_nodes(&mut self, first: f64, stride: f64) -> Option<()> {
        let mut t = first;
        while t.abs() < REACH {
            let speed = self.speed(t).ok()?;
            self.length += speed;
            self.weighted_information += (1.0 + t * t) * speed * speed;

            if speed <= NEGLIGIBLE * self.length * stride.abs() {
                return Some(());
            }
            t += stride;
        }
        None
    }

    /// √g in the [`Coordinate`] t.
    fn speed(&self, t: f64) -> Result<f64> {
        budget::check()?;
        let (theta, slope) = if self.stretch.is_none() {
            (t.sinh(), t.cosh())
        } else {
            let [theta, slope, _] = self.stretch.jet(t);
            (theta, slope)
        };

        let point = Point::new([theta]);
        let query = Query {
            is_rough: true,
            ..Query::new(&[Part::Quantity(Quantity::Volume)], &point)
        };
        let values = self.engine.values(&query, Method::Auto)?;
        Ok(values.tensors[0][[]] * slope)
    }
}
