//! The divergence between two points, as a number.

use std::cmp::Ordering;

use super::engine::Engine;
use super::evaluate::Query;
use super::integral::{Failure, Frame, Integrator, Problem};
use super::moments::Normaliser;
use super::overlap::{self, Piece};
use super::recipe::finite_divergence;
use crate::definition::{Definition, Distribution, Functional, Point, Source, primed};
use crate::error::{Error, ErrorKind, Result};
use crate::expectation::Weight;
use crate::expr::{Expr, Name};
use crate::numeric::{Ladder, Tape, Task, Wire, escalate, formula_values, inaccurate, settle};
use crate::special::{Field, Real};

const BUDGET: i64 = 200_000;
/// Logarithms that stand in for that of zero.
const FLOORS: [f64; 2] = [-1e4, -1e6];
const MASSES: [&str; 2] = ["#log_mass", "#log_mass'"];

/// The divergence of a model that needs no integral.
pub(super) fn explicit(Definition { domain, source, .. }: &Definition) -> Result<Option<Expr>> {
    Ok(Some(match source {
        Source::Divergence(expr) => expr.clone(),
        Source::Potential(potential) => {
            let tangent = domain
                .parameters()
                .into_iter()
                .map(|name| potential.derivative(&name) * (Expr::symbol(&primed(&name)) - Expr::symbol(&name)));
            domain.at_second_point(potential) - potential - Expr::sum(tangent)
        }
        Source::Metric(_) => {
            return Err(Error::nonexistent("a model given by its metric has no divergence").with_hint("use `distance`"));
        }
        Source::Distribution(distribution @ Distribution { probabilities: Some(list), .. }, functional) => {
            finite_divergence(domain, distribution, list, functional).0
        }
        Source::Distribution(..) => return Ok(None),
    }))
}

/// Each integrand as a sum of weights with coefficients.
pub(super) fn weights(
    definition: &Definition,
    distribution: &Distribution,
    functional: &Functional,
) -> Result<Vec<Vec<(Weight, Expr)>>> {
    let algebra = definition.domain.algebra(BUDGET, false);
    [Functional::P, Functional::Q].iter().for_each(|name| algebra.assume(algebra.symbol(name)));
    let split =
        functional.integrands.iter().map(|integrand| Weight::split(algebra.import(integrand), &distribution.names()));
    split.collect::<Option<_>>().ok_or_else(|| Error::not_computed("the divergence's integrand is too large to expand"))
}

pub(super) fn support_moves(definition: &Definition, distribution: &Distribution) -> bool {
    distribution
        .variables
        .iter()
        .flat_map(|variable| variable.bounds.iter().flatten())
        .any(|bound| bound.mentions_any(&definition.domain.parameters()))
}

/// Two points that share their constants. As inputs: the first, and then the second's parameters.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a>(pub &'a Point, pub &'a Point, pub usize);

impl Pair<'_> {
    fn inputs<R: Real>(self) -> Vec<R> {
        self.0.get().into_iter().chain(self.1.get().into_iter().take(self.2)).collect()
    }
}

struct Written<'a>(Tape, Pair<'a>);

impl Task for Written<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        settle(&formula_values(&self.0, &self.1.inputs::<R>())?[0], f64::NEG_INFINITY, is_last, "the divergence")
    }
}

/// The limit as absent probabilities tend to zero, from the values where they have two very negative logarithms.
fn limit_at_zero<R: Real>(near: R, nearer: R, is_last: bool) -> Result<f64> {
    match (nearer.clone() - &near).sign() {
        Some(Ordering::Greater) if nearer.log2_size() > near.log2_size() + 1.0 && nearer.log2_size() > -1000.0 => {
            Ok(f64::INFINITY)
        }
        _ => settle(&nearer.clone().widened((nearer - near).log2_size()), -1000.0, is_last, "the divergence"),
    }
}

/// Between lists of probabilities, of which some may be zero. The tapes give the lists, and then the divergence.
struct Listed<'a>(Tape, Tape, Pair<'a>);

impl Task for Listed<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let inputs = self.2.inputs::<R>();
        let lists = self.0.eval(&inputs);
        let with_zeros_at = |log: f64| {
            let floored = lists.iter().map(|p| {
                if p.is_zero() || (is_last && p.sign().is_none()) { R::exact(log).exp().centre() } else { p.clone() }
            });
            self.1.eval(&inputs.iter().cloned().chain(floored).collect::<Vec<_>>()).swap_remove(0)
        };
        let [near, nearer] = FLOORS.map(with_zeros_at);
        limit_at_zero(near, nearer, is_last)
    }
}

struct Integrated<'a> {
    /// For each piece of the supports, with the density that is absent there.
    integrators: Vec<(Integrator, Option<usize>)>,
    normaliser: Option<Normaliser>,
    outer: Tape,
    pair: Pair<'a>,
}

impl Integrated<'_> {
    /// The inputs end with the logarithms of the two masses.
    fn with_zeros_at<R: Real>(&self, log: f64, inputs: &[R]) -> std::result::Result<R, Failure> {
        let (mut totals, masses) = (Vec::<R>::new(), inputs.len() - 2);
        for (integrator, absent) in &self.integrators {
            let mut inputs = inputs.to_vec();
            if let Some(absent) = absent {
                inputs[masses + absent] = inputs[masses + 1 - absent].clone() - &R::exact(log);
            }
            let values = integrator.integrate(&inputs, false)?.values;
            totals.resize(values.len(), R::exact(0.0));
            totals = values.into_iter().zip(&totals).map(|(value, total)| value + total).collect();
        }
        Ok(self.outer.eval(&[inputs, &totals].concat()).swap_remove(0))
    }
}

impl Task for Integrated<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let mut inputs = self.pair.inputs::<R>();
        for point in [self.pair.0, self.pair.1] {
            inputs.push(self.normaliser.as_ref().map_or(Ok(R::exact(0.0)), |normaliser| {
                normaliser.eval(&point.get()).map(|mut logs| logs.swap_remove(0))
            })?);
        }
        let settled = self.with_zeros_at(FLOORS[0], &inputs).and_then(|near| {
            Ok(match self.integrators.len() {
                1 => settle(&near, f64::NEG_INFINITY, is_last, "the divergence"),
                _ => limit_at_zero(near, self.with_zeros_at(FLOORS[1], &inputs)?, is_last),
            })
        });
        settled.unwrap_or_else(|failure| {
            if failure == Failure::Diverges {
                Ok(f64::INFINITY)
            } else {
                Err(failure.explain::<R>("the divergence's integral"))
            }
        })
    }
}

/// An absent density is the other one again, which its mass makes vanishingly small.
fn integrator(
    definition: &Definition,
    distribution: &Distribution,
    functional: &Functional,
    names: Vec<Name>,
    Piece { variables, absent }: Piece,
) -> Result<Integrator> {
    let (domain, terms) = (&definition.domain, weights(definition, distribution, functional)?);
    let density = distribution.with_exact_zeros(domain);
    let both = [density.clone(), domain.at_second_point(&density)];
    let densities: Vec<Expr> =
        (0..2).map(|own| &both[absent.map_or(own, |absent| 1 - absent)] / Expr::symbol(MASSES[own]).exp()).collect();
    let all = || terms.iter().flatten().map(|term| &term.0);
    let is_mixed = |weight: &&Weight| {
        !(weight.power.is_zero() && weight.second_power.is_one()
            || weight.power.is_one() && weight.second_power.is_zero())
    };
    let guides = all()
        .filter(is_mixed)
        .map(|weight| densities[0].pow(&weight.power) * densities[1].pow(&weight.second_power))
        .collect();
    let extras = all().map(Weight::expr).collect();
    let components = move |frame: &Frame<'_>| {
        let (logs, mut index) = (frame.graph.compile(&frame.logs, frame.names, frame.wires), 0..);
        let mut term = |(_, coefficient): &(Weight, Expr)| {
            frame.weight(index.next().unwrap_or(0), &logs)
                * &frame.graph.compile(std::slice::from_ref(coefficient), frame.names, frame.wires)[0]
        };
        Ok(terms.iter().map(|terms| frame.graph.zero().total(terms.iter().map(&mut term))).collect::<Vec<Wire>>())
    };
    Integrator::new(Problem {
        variables,
        names,
        parameters: Vec::new(),
        densities,
        guides,
        extras,
        is_polynomial: functional.is_kl(),
        components: Box::new(components),
        yardsticks: Vec::new(),
    })
}

fn integrated(
    definition: &Definition,
    distribution: &Distribution,
    functional: &Functional,
    pair: Pair<'_>,
) -> Result<f64> {
    let (domain, paired) = (&definition.domain, definition.domain.paired().names());
    let value = |expr: Expr| escalate(&Written(Tape::compile(&[expr], &paired), pair), Ladder::FORMULAS);
    let pieces = if !functional.is_kl() {
        overlap::pieces(domain, &distribution.variables, &value)?
    } else if overlap::overhangs(domain, &distribution.variables, &value)?.contains(&Some(0)) {
        return Ok(f64::INFINITY);
    } else {
        vec![Piece { variables: distribution.variables.clone(), absent: None }]
    };
    let names = [&paired[..], &MASSES.map(Name::from)].concat();
    let integrators = pieces
        .into_iter()
        .map(|piece| {
            let absent = piece.absent;
            Ok((integrator(definition, distribution, functional, names.clone(), piece)?, absent))
        })
        .collect::<Result<_>>()?;
    let outer = Tape::compile(std::slice::from_ref(&functional.outer), &[names, functional.integral_names()].concat());
    let normaliser = distribution.normalize.then(|| Normaliser::new(domain, distribution, 0)).transpose()?;
    escalate(&Integrated { integrators, normaliser, outer, pair }, Ladder::QUADRATURE)
}

impl Engine {
    pub(super) fn numeric_divergence(&self, pair: Pair<'_>) -> Result<f64> {
        let (definition, names) = (&*self.definition, self.definition.domain.paired().names());
        match &definition.source {
            Source::Distribution(distribution @ Distribution { probabilities: Some(list), .. }, functional) => {
                let symbols = |prefix: &str| {
                    (0..list.len()).map(|outcome| Name::from(format!("#{prefix}{outcome}"))).collect::<Vec<_>>()
                };
                let (p, q, list) = (
                    symbols("p"),
                    symbols("q"),
                    finite_divergence(&definition.domain, distribution, list, functional).1,
                );
                let term = |integrand: &Expr, k: usize| {
                    Functional::integrand_of(
                        &integrand.replace(&distribution.variables[0].name, &(k as i64).into()),
                        &Expr::symbol(&p[k]),
                        &Expr::symbol(&q[k]),
                    )
                };
                let divergence =
                    functional.with_integrals(|integrand| Expr::sum((0..list.len()).map(|k| term(integrand, k))));
                let lists: Vec<Expr> =
                    list.iter().cloned().chain(list.iter().map(|p| definition.domain.at_second_point(p))).collect();
                escalate(
                    &Listed(
                        Tape::compile(&lists, &names),
                        Tape::compile(&[divergence], &[names.clone(), p, q].concat()),
                        pair,
                    ),
                    Ladder::FORMULAS,
                )
            }
            Source::Distribution(distribution, functional) => integrated(definition, distribution, functional, pair),
            _ => escalate(
                &Written(
                    Tape::compile(&[explicit(definition)?.ok_or_else(|| inaccurate("the divergence"))?], &names),
                    pair,
                ),
                Ladder::FORMULAS,
            ),
        }
    }

    /// Refuses two points that are outside, or differ in their constants.
    pub(crate) fn check_pair(&self, from: &Point, to: &Point) -> Result<[bool; 2]> {
        let domain = &self.definition.domain;
        let are_interior = [domain.check(from)?, domain.check(to)?];
        domain.check_constants(from, to)?;
        if !domain.covariates.is_empty() {
            return Err(Error::input("this needs a model without covariates").with_hint("declare them as constants"));
        }
        Ok(are_interior)
    }

    /// D(from‖to), which may be infinite.
    pub(crate) fn divergence(&self, from: &Point, to: &Point) -> Result<f64> {
        let (are_interior, pair) = (self.check_pair(from, to)?, Pair(from, to, self.definition.domain.dimension));
        let has_fixed_support =
            self.definition.distribution().is_none_or(|distribution| !support_moves(&self.definition, distribution));
        for (point, _) in
            [from, to].into_iter().zip(are_interior).filter(|(_, is_interior)| *is_interior && has_fixed_support)
        {
            self.check_soundness(&Query::new(&[], point))
                .or_else(|error| if error.kind() == ErrorKind::DoesNotExist { Err(error) } else { Ok(()) })?;
        }
        let value = self.numeric_divergence(pair).or_else(|error| {
            let is_obstacle =
                matches!(error.kind(), ErrorKind::NotComputed | ErrorKind::Limit) && are_interior == [true; 2];
            let (formula, conditions) =
                is_obstacle.then(|| self.divergence_formula().ok()).flatten().flatten().ok_or(error.clone())?;
            let domain = self.definition.domain.paired().narrowed(conditions);
            domain.check(&Point::new([&from.values[..], &to.values[..pair.2]].concat())).map_err(|_| error)?;
            escalate(&Written(Tape::compile(&[formula], &domain.names()), pair), Ladder::FORMULAS)
        })?;
        if value < 0.0 && matches!(self.definition.source, Source::Potential(_)) {
            return Err(Error::nonexistent(
                "the potential is not convex between these points, so it has no divergence",
            ));
        }
        Ok(value)
    }
}
