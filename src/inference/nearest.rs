//! The m-projection of one distribution onto another model.

use nalgebra::DVector;

use super::ascent::{Climb, Ending};
use super::budget::Budget;
use super::fit::rough_metric;
use super::likelihood::{balls, normalised, sloped};
use super::maximum;
use super::maximum::{Examiner, Maximum, PRECISE_BITS, shifted_exactly};
use super::search::hints;
use super::soundness::{check_density, check_distribution};
use super::survey::Survey;
use super::tilt::Tilt;
use crate::data::Design;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Inequality, Point};
use crate::engine::Engine;
use crate::error::{Cause, Error, Result};
use crate::expr::{Comparison, Expr, Func, Name};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, TOLERANCE, Tape};

/// A divergence below this is what is left by rounding the estimate to doubles, and is given as zero.
const NEGLIGIBLE: f64 = 1e-24;
/// The places, in deviations from the distribution's mean, at which other maxima are looked for.
const LANDMARKS: [f64; 9] = [-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0];

/// The member of a model that is nearest to a given distribution P, in KL(P‖·).
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Nearest {
    format: Version,
    /// Its parameters.
    pub estimate: Vec<f64>,
    /// KL from P to it.
    pub divergence: f64,
}

/// The model's parameters are inputs of their own, apart from the source's.
fn renamed(name: &str) -> Name {
    format!("#onto_{name}").into()
}

fn check_supports(
    source: &Distribution,
    target: &Distribution,
    names: &[Name],
    point: &Point,
    fill: &dyn Fn(&Expr) -> Expr,
) -> Result<()> {
    let kinds = |distribution: &Distribution| {
        distribution
            .variables
            .iter()
            .map(|variable| variable.is_discrete)
            .collect::<Vec<_>>()
    };
    let covers = |(own, other): (&crate::definition::Variable, &crate::definition::Variable)| {
        (0..2).all(
            |side| match (&own.bounds[side], other.bounds[side].as_ref().map(fill)) {
                (_, None) => true,
                (Some(own), Some(other)) => {
                    *own == other
                        || Some(Tape::compile(&[own - other], names).eval::<Ball>(&point.get())[0])
                            .is_some_and(|gap| {
                                gap.is_valid()
                                    && gap.sign().is_none_or(|sign| {
                                        sign.is_eq() || sign.is_gt() == (side == 0)
                                    })
                            })
                }
                _ => false,
            },
        )
    };
    if kinds(source) == kinds(target) && source.variables.iter().zip(&target.variables).all(covers)
    {
        return Ok(());
    }
    Err(Error::limit(
        "a projection needs a model whose support is fixed, and contains the distribution's",
    ))
}

/// Minus the divergence from one distribution to the members of a model.
struct Closeness<'a> {
    point: &'a Point,
    integrator: Integrator,
    is_source_normalised: bool,
    /// That of the model.
    normaliser: Option<Normaliser>,
}

impl<'a> Closeness<'a> {
    /// `density` is the model's, in the source's variables and its own renamed parameters.
    fn new(
        own: &Domain,
        source: &Distribution,
        point: &'a Point,
        domain: &Domain,
        target: &Distribution,
        density: Expr,
    ) -> Result<Self> {
        let n = domain.dimension;
        let fixed = own.names().len();
        let components = move |frame: &Frame<'_>| {
            let order = (fixed..fixed + n)
                .chain(0..fixed)
                .chain(fixed + n..frame.names.len());
            let (names, wires): (Vec<Name>, Vec<_>) = order
                .map(|index| (frame.names[index].clone(), frame.wires[index].clone()))
                .unzip();
            let logs = [Scaled::of(&frame.extras[0]).log(), frame.logs[0].clone()];
            let mut differentiator = Differentiator::new(frame.graph, &logs, &names, &wires, n)?;

            let log = differentiator.derivative(1, &[]);
            let weight = (log.clone() + &frame.log_jacobian).apply(Func::Exp);
            let first = [
                weight.clone(),
                (differentiator.derivative(0, &[]) - log) * &weight,
            ];
            Ok(first
                .into_iter()
                .chain((0..n).map(|i| differentiator.derivative(0, &[i]) * &weight))
                .collect())
        };

        let mut problem = Problem {
            extras: vec![density],
            is_polynomial: false,
            parameters: domain
                .parameters()
                .iter()
                .map(|name| renamed(name))
                .collect(),
            ..Problem::of(own, source, Box::new(components))
        };
        problem.names.extend(problem.parameters.clone());
        Ok(Self {
            point,
            integrator: Integrator::new(problem)?,
            is_source_normalised: !source.normalize,
            normaliser: target
                .normalize
                .then(|| Normaliser::new(domain, target, 1))
                .transpose()?,
        })
    }

    /// The value and then the gradient.
    fn eval<R: Real>(&self, at: &[R]) -> Result<Vec<R>> {
        let inputs = [&self.point.get()[..], at].concat();
        let integrals = self
            .integrator
            .integrate(&inputs, true)
            .map_err(|failure| failure.explain::<R>("the integral for the divergence"))?;

        let mass = &integrals.values[0];
        let mut sums: Vec<R> = integrals.values[1..]
            .iter()
            .map(|value| value.clone() / mass)
            .collect();
        if !self.is_source_normalised {
            sums[0] = sums[0].clone() + mass.ln() + integrals.log_scale;
        }
        normalised(
            self.normaliser.as_ref(),
            at,
            &Design::one_row(Vec::new()),
            sums,
        )
    }

    fn rounding(&self, at: &[f64], frame: &maximum::Frame) -> f64 {
        self.eval(&balls(at)).map_or(f64::INFINITY, |sums| {
            frame.greatest_length(&DVector::from_iterator(
                sums.len() - 1,
                sums[1..].iter().map(Real::radius),
            ))
        })
    }

    /// The least divergence, which is at `at` + `residue`. `frame` allows for what is left of the gradient there.
    fn least_divergence(
        &self,
        at: &[f64],
        residue: &[f64],
        frame: Option<maximum::Frame>,
    ) -> Result<f64> {
        let gain = |gradient: &DVector<f64>| {
            frame
                .as_ref()
                .map_or(0.0, |frame| frame.length(gradient).powi(2) / 2.0)
        };
        let in_doubles = self
            .eval(&balls(at))
            .ok()
            .map(|sums| (sums[0].radius(), sloped(sums)));

        let (value, gradient) = match in_doubles {
            Some((error, (value, gradient)))
                if error + gain(&gradient) <= TOLERANCE * value.abs() =>
            {
                (value, gradient)
            }
            _ => sloped(Big::with_bits(PRECISE_BITS, || {
                self.eval(&shifted_exactly(at, residue))
            })?),
        };
        let least = -value - gain(&gradient);
        Ok(if least < NEGLIGIBLE.max(gain(&gradient)) {
            0.0
        } else {
            least
        })
    }
}

/// The refusal of a search that could not start, for the reason `error`.
fn obstacle(error: Error) -> Error {
    if error.cause() == Some(Cause::Diverges) {
        Error::not_computed(
            "no nearest member was found: the integral for the divergence diverges where the search starts",
        )
    } else {
        error.in_context("no nearest member was found")
    }
}

pub(crate) fn nearest(
    from: &Engine,
    source: &Distribution,
    point: &Point,
    onto: &Engine,
    target: &Distribution,
) -> Result<Nearest> {
    let own = &from.definition.domain;
    let domain = &onto.definition.domain;
    if let Some(name) = domain
        .names()
        .get(domain.dimension)
        .or(own.covariates.first())
    {
        return Err(Error::input(format!("`{name}` has no value"))
            .with_hint("give it one with `fix` in the model file"));
    }

    let variable = |name: &str| {
        let place = target
            .variables
            .iter()
            .position(|variable| &*variable.name == name)?;
        Some(source.variables.get(place)?.name.clone())
    };
    let fill = |expr: &Expr| {
        expr.substitute(|name| {
            Some(Expr::symbol(
                &variable(name).unwrap_or_else(|| renamed(name)),
            ))
        })
    };
    check_supports(source, target, &own.names(), point, &fill)?;
    check_distribution(from, point)?;
    check_density(onto, &domain.sample(&mut Random::new(1), 1.0)?, None)?;

    let closeness = Closeness::new(
        own,
        source,
        point,
        domain,
        target,
        fill(&target.with_exact_zeros(domain)),
    )?;
    let first = Inequality::new(
        Expr::symbol(&source.variables[0].name),
        Comparison::Equal,
        0.into(),
    );
    let (mean, variance) = Tilt::new(source, &[first], &own.names())?
        .means(point)
        .unwrap_or((1.0, 1.0));
    let deviation = variance.sqrt();

    let climb = Climb {
        domain,
        objective: &|at| closeness.eval(&balls(at)).map(sloped),
        metric: &|at| rough_metric(onto, at, None),
        budget: &Budget::for_unknowns(domain.dimension),
    };
    let searched = climb
        .search(&hints(
            &[mean - deviation, mean + deviation],
            mean,
            deviation,
        ))
        .map_err(obstacle)?;
    let landmarks = LANDMARKS.map(|deviations| mean + deviations * deviation);
    let summit = Survey {
        climb: &climb,
        frequencies: &[],
        landmarks: &landmarks,
    }
    .after_search(searched)?;

    // An integral over a continuous variable smooths a kink away.
    let has_kink = target.variables.iter().any(|variable| variable.is_discrete)
        && target
            .density
            .switches()
            .iter()
            .any(|switch| switch.mentions_any(&domain.parameters()));
    let examiner = Examiner {
        climb: &climb,
        precise: &|at| closeness.eval(at).map(sloped),
        rounding: &|at, frame| closeness.rounding(at, frame),
        has_kink,
        may_climb_precisely: true,
    };
    let (estimate, residue) = match examiner.confirm(summit) {
        Ok(Maximum { point, residue, .. }) => (point, residue),
        // Nothing is nearer than the distribution itself, even where the model is singular.
        Err(summit)
            if summit.ending == Ending::Converged
                && closeness.least_divergence(&summit.point, &[], None) == Ok(0.0) =>
        {
            (summit.point, Vec::new())
        }
        Err(summit) => return Err(summit.refusal(domain, "the expected log-likelihood")),
    };

    check_density(onto, &Point::new(&estimate[..]), None)?;
    let divergence = closeness.least_divergence(
        &estimate,
        &residue,
        examiner.frame(&estimate).filter(|_| !has_kink),
    )?;
    Ok(Nearest {
        format: Version,
        estimate,
        divergence,
    })
}
