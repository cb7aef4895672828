//! The prior's integral for a density with one parameter, where the metric has no formula.
//!
//! Let t be a coordinate that runs over the whole line. By the Cauchy–Schwarz inequality,
//! (∫ √g dt)² ≤ π ∫ (1 + t²) g dt, and the right side is a plain double integral over the parameter and the variable.
//! Where that is finite, the prior is proper. Its total is then taken by the trapezoidal rule, whose nodes must
//! reproduce the double integral too, so that nothing narrow lies unseen between them.

use super::VOLUME;
use crate::definition::{Distribution, Domain, Point, Source, Stretch, Symbol, Variable};
use crate::engine::{Engine, Method};
use crate::expr::{Expr, Func};
use crate::geometry::Query;
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::{Ball, Real};
use crate::tape::{Differentiator, TOLERANCE};

/// The parameter's derivative is taken in a shift of it, since the parameter itself is integrated over.
const SHIFT: &str = "#shift";
/// The steps in t that are tried. The finest takes a few thousand quadratures.
const STEPS: [f64; 5] = [1.0, 0.5, 0.25, 0.125, 0.0625];
/// The rule ends where the integrand has fallen to this share of its sum, and fails if that is beyond [`REACH`].
const NEGLIGIBLE: f64 = 1e-12;
const REACH: f64 = 80.0;
/// How closely the rule must reproduce the double integral.
const AGREEMENT: f64 = 1e-8;

/// A length that is known to be finite.
pub(super) struct Length {
    /// `None` if it could not be computed to the promised accuracy.
    pub value: Option<f64>,
}

/// The coordinate t, as a formula in the parameter, and dθ/dt.
fn coordinate(symbol: &Symbol) -> [Expr; 2] {
    let theta = Expr::symbol(&symbol.name);
    match symbol
        .bounds
        .each_ref()
        .map(|bound| bound.as_ref().map(|(end, _)| end))
    {
        [Some(low), Some(high)] => [
            (&theta - low).log() - (high - &theta).log(),
            (&theta - low) * (high - &theta) / (high - low),
        ],
        [Some(low), None] => [(&theta - low).log(), theta - low],
        [None, Some(high)] => [-(high - &theta).log(), high - theta],
        [None, None] => [theta.apply(Func::Asinh), (theta.pow(2) + 1).sqrt()],
    }
}

/// The parameter at `t`, and dθ/dt.
fn parameter(stretch: Stretch, t: f64) -> [f64; 2] {
    let [value, slope, _] = if stretch.is_none() {
        [t.sinh(), t.cosh(), 0.0]
    } else {
        stretch.jet(t)
    };
    [value, slope]
}

/// ∫ (1 + t²) g dt, if it is found to be finite.
fn weighted_information(symbol: &Symbol, distribution: &Distribution) -> Option<f64> {
    let [t, slope] = coordinate(symbol);
    let shifted = distribution.density.replace(
        &symbol.name,
        &(Expr::symbol(&symbol.name) + Expr::symbol(SHIFT)),
    );
    let range = Variable {
        name: symbol.name.clone(),
        bounds: symbol.bounds.clone().map(|bound| bound.map(|(end, _)| end)),
        is_discrete: false,
    };
    let joint = Distribution {
        variables: [&[range], &distribution.variables[..]].concat(),
        density: shifted * (t.pow(2) + 1) * slope,
        ..distribution.clone()
    };

    let components = |frame: &Frame<'_>| {
        let mut differentiator =
            Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, 1)?;
        let weight = (differentiator.derivative(0, &[]) + &frame.log_jacobian).apply(Func::Exp);
        let score = differentiator.derivative(0, &[0]);
        Ok(vec![score.clone() * score * weight])
    };
    let shift = Domain::new(vec![Symbol::free(SHIFT.into())], 1, Vec::new(), Vec::new());
    let problem = Problem {
        is_polynomial: false,
        ..Problem::of(&shift, &joint, Box::new(components))
    };

    let total = Integrator::new(problem)
        .ok()?
        .integrate(&[Ball::exact(0.0)], false)
        .ok()?
        .values[0];
    total.is_valid().then(|| total.mid())
}

/// Sums over the nodes of the trapezoidal rule, not yet times its step.
#[derive(Default)]
struct Sums {
    length: f64,
    weighted_information: f64,
}

/// Adds the nodes from `first` outwards, `stride` apart, until they no longer count.
fn add_nodes(engine: &Engine, sums: &mut Sums, first: f64, stride: f64) -> Option<()> {
    let stretch = Stretch(engine.definition.domain.symbols[0].interval());
    let mut t = first;
    while t.abs() < REACH {
        let [value, slope] = parameter(stretch, t);
        let point = Point::new([value]);
        let values = engine
            .values(
                &Query {
                    is_rough: true,
                    ..Query::new(&[VOLUME], &point)
                },
                Method::Auto,
            )
            .ok()?;
        let speed = values.tensors[0][[]] * slope;

        sums.length += speed;
        sums.weighted_information += (1.0 + t * t) * speed * speed;
        if speed <= NEGLIGIBLE * sums.length * stride.abs() {
            return Some(());
        }
        t += stride;
    }
    None
}

/// ∫ √g dθ, once two steps agree and the nodes give `expected` for ∫ (1 + t²) g dt.
fn length_by_nodes(engine: &Engine, expected: f64) -> Option<f64> {
    // The nodes are off centre, since a symmetric family often has no information there.
    const CENTRE: f64 = 1.0 / 3.0;

    let mut sums = Sums::default();
    add_nodes(engine, &mut sums, CENTRE, STEPS[0])?;
    add_nodes(engine, &mut sums, CENTRE - STEPS[0], -STEPS[0])?;

    for step in &STEPS[1..] {
        let coarse = sums.length * 2.0 * step;
        add_nodes(engine, &mut sums, CENTRE + step, 2.0 * step)?;
        add_nodes(engine, &mut sums, CENTRE - step, -2.0 * step)?;

        let length = sums.length * step;
        let is_settled = (length - coarse).abs() <= TOLERANCE * length;
        if is_settled && (sums.weighted_information * step - expected).abs() <= AGREEMENT * expected
        {
            return Some(length);
        }
    }
    None
}

/// The length of a family of densities in one parameter, if it is shown to be finite.
pub(super) fn finite_length(engine: &Engine) -> Option<Length> {
    let domain = &engine.definition.domain;
    let ([symbol], Source::Distribution(distribution, _)) =
        (&domain.symbols[..], &engine.definition.source)
    else {
        return None;
    };
    let mut ends = distribution
        .variables
        .iter()
        .flat_map(|variable| variable.bounds.iter().flatten());
    let is_suited = distribution.variables.len() == 1
        && distribution.probabilities.is_none()
        && !distribution.normalize
        && domain.inequalities.len() == domain.ranges
        && !ends.any(|end| end.mentions(&symbol.name));
    if !is_suited {
        return None;
    }

    let information = weighted_information(symbol, distribution)?;
    Some(Length {
        value: length_by_nodes(engine, information),
    })
}
