//! The m-projection of one distribution onto another model.

use super::ascent::Climb;
use super::fit::{hints, rough_metric};
use super::likelihood::normalised;
use super::tilt::Tilt;
use crate::definition::stored::Version;
use crate::definition::{Distribution, Inequality, Point};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Comparison, Expr, Func, Name};
use crate::geometry::integral::logspace::Scaled;
use crate::geometry::integral::{Frame, Integrator, Problem};
use crate::geometry::moments::Normaliser;
use crate::geometry::{Design, Engine, Query};
use crate::numeric::{Differentiator, Tape};
use crate::special::{Ball, Real};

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
        distribution.variables.iter().map(|variable| variable.is_discrete).collect::<Vec<_>>()
    };
    let covers = |(own, other): (&crate::definition::Variable, &crate::definition::Variable)| {
        (0..2).all(|side| match (&own.bounds[side], other.bounds[side].as_ref().map(fill)) {
            (_, None) => true,
            (Some(own), Some(other)) => {
                *own == other
                    || Some(Tape::compile(&[own - other], names).eval::<Ball>(&point.get())[0]).is_some_and(|gap| {
                        gap.is_valid() && gap.sign().is_none_or(|sign| sign.is_eq() || sign.is_gt() == (side == 0))
                    })
            }
            _ => false,
        })
    };
    if kinds(source) == kinds(target) && source.variables.iter().zip(&target.variables).all(covers) {
        return Ok(());
    }
    Err(Error::nonexistent(
        "the model's support must be fixed and contain the distribution's, or the divergence is infinite",
    ))
}

pub(crate) fn nearest(
    from: &Engine,
    source: &Distribution,
    point: &Point,
    onto: &Engine,
    target: &Distribution,
) -> Result<Nearest> {
    let (own, domain) = (&from.definition.domain, &onto.definition.domain);
    let (n, fixed) = (domain.dimension, own.names().len());
    if let Some(name) = domain.names().get(n).or(own.covariates.first()) {
        return Err(
            Error::input(format!("`{name}` has no value")).with_hint("give it one with `fix` in the model file")
        );
    }
    let variable = |name: &str| {
        target
            .variables
            .iter()
            .zip(&source.variables)
            .find(|pair| &*pair.0.name == name)
            .map(|pair| pair.1.name.clone())
    };
    let fill =
        |expr: &Expr| expr.substitute(|name| Some(Expr::symbol(&variable(name).unwrap_or_else(|| renamed(name)))));
    check_supports(source, target, &own.names(), point, &fill)?;
    from.check_soundness(&Query::new(&[], point))?;
    let components = move |frame: &Frame<'_>| {
        let reordered = |length: usize| (fixed..fixed + n).chain(0..fixed).chain(fixed + n..length);
        let (names, wires): (Vec<Name>, Vec<_>) =
            reordered(frame.names.len()).map(|index| (frame.names[index].clone(), frame.wires[index].clone())).unzip();
        let mut differentiator = Differentiator::new(
            frame.graph,
            &[Scaled::of(&frame.extras[0]).log(), frame.logs[0].clone()],
            &names,
            &wires,
            n,
        )?;
        let log = differentiator.derivative(1, &[]);
        let weight = (log.clone() + &frame.log_jacobian).apply(Func::Exp);
        let first = [weight.clone(), (differentiator.derivative(0, &[]) - log) * &weight];
        Ok(first.into_iter().chain((0..n).map(|i| differentiator.derivative(0, &[i]) * &weight)).collect())
    };
    let mut problem = Problem {
        extras: vec![fill(&target.with_exact_zeros(domain))],
        is_polynomial: false,
        parameters: domain.parameters().iter().map(|name| renamed(name)).collect(),
        ..Problem::of(own, source, Box::new(components))
    };
    problem.names.extend(problem.parameters.clone());
    let (integrator, design) = (Integrator::new(problem)?, Design { rows: vec![(Vec::new(), 1.0)] });
    let normaliser = target.normalize.then(|| Normaliser::new(domain, target, 1)).transpose()?;
    let objective = |at: &[f64]| {
        let inputs: Vec<Ball> = point.get().into_iter().chain(at.iter().map(|value| Ball::exact(*value))).collect();
        let integrals = integrator
            .integrate(&inputs, true)
            .map_err(|failure| failure.explain::<Ball>("the divergence to the model, which may be infinite,"))?;
        let mean = |index: usize| (integrals.values[index] / integrals.values[0]).mid();
        let log_mass = if source.normalize { integrals.values[0].ln().mid() + integrals.log_scale } else { 0.0 };
        let sums = (1..2 + n).map(|index| Ball::exact(mean(index) + if index == 1 { log_mass } else { 0.0 })).collect();
        normalised(normaliser.as_ref(), at, &design, sums)
    };
    let first = Inequality::new(Expr::symbol(&source.variables[0].name), Comparison::Equal, 0.into());
    let (mean, variance) = Tilt::new(source, &[first], &own.names())?.means(&point.values).unwrap_or((1.0, 1.0));
    let climb = Climb { domain, objective: &objective, metric: &|at| rough_metric(onto, at, None) };
    let summit = climb
        .search(&[], &hints(&[mean - variance.sqrt(), mean + variance.sqrt()], mean, variance.sqrt()))?
        .into_maximum(domain, "the expected log-likelihood")?;
    onto.check_soundness(&Query::new(&[], &Point::new(&summit.point[..])))
        .or_else(|error| if error.kind() == ErrorKind::DoesNotExist { Err(error) } else { Ok(()) })?;
    Ok(Nearest {
        format: Version,
        divergence: if summit.value < -1e-13 { -summit.value } else { 0.0 },
        estimate: summit.point,
    })
}
