//! No formula is shown unverified: the simplified input is compared with the typed one, and each formula with the
//! numeric route, at seeded points.

use std::sync::Arc;

use super::engine::Engine;
use super::evaluate::{Query, Values, check_size, natural_size};
use super::quantity::Part;
use super::symbolic::{Derived, with_symbolic};
use super::tensor::Tensor;
use crate::definition::{Definition, Domain, Inequality, Point, Source, Variable, on_diagonal, primed};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::printer::decimal;
use crate::expr::{Comparison, Expr, Func, Name};
use crate::numeric::{Ladder, Random, Tape, constant_sign};
use crate::special::{Ball, Field, Real};

/// The accuracy asked of the numbers, and how far a formula may be from them.
const TOLERANCE: f64 = 1e-8;
pub(super) const ALLOWED: f64 = 1e-7;
pub(super) const ATTEMPTS: usize = 8;

pub(super) fn disagreement(what: impl std::fmt::Display, place: &str, first: f64, second: f64) -> Error {
    let message = format!(
        "{what} failed verification: at {place} one route gives {} and the other {}",
        decimal(first),
        decimal(second)
    );
    Error::new(ErrorKind::Disagreement, message).with_hint("`eval --method numeric` uses no derived formula")
}

/// A place in the support, given the values of `names` and of the earlier variables.
pub(super) fn draw(variable: &Variable, names: &[Name], values: &[Ball], random: &mut Random) -> Ball {
    let [low, high] = variable.bounds.each_ref().map(|bound| {
        bound.as_ref().map(|bound| Tape::compile(std::slice::from_ref(bound), names).eval(values)[0].mid())
    });
    let low = low.unwrap_or(high.map_or(-3.0, |high| high - 4.0));
    let x = random.between(low, high.unwrap_or(low + 6.0));
    Ball::exact(if variable.is_discrete { x.round() } else { x })
}

/// Compares the two off the diagonal too, and across the support.
pub(super) fn simplification(definition: &Definition, simplified: &Source) -> Result<()> {
    let (typed, simplified) = (definition.source.expressions(), simplified.expressions());
    if typed == simplified {
        return Ok(());
    }
    let (domain, mut random) = (definition.domain.paired(), Random::new(7));
    let variables = definition.distribution().map_or(&[][..], |distribution| &distribution.variables);
    let names: Vec<Name> =
        domain.names().into_iter().chain(variables.iter().map(|variable| variable.name.clone())).collect();
    let tape = Tape::compile(&typed.iter().chain(&simplified).map(|expr| (*expr).clone()).collect::<Vec<_>>(), &names);
    for _ in 0..4 {
        let point = domain.sample(&mut random, 1.0)?;
        let mut values: Vec<Ball> = point
            .values
            .iter()
            .copied()
            .chain(domain.covariates.iter().map(|_| random.between(0.2, 1.0)))
            .map(Ball::exact)
            .collect();
        for variable in variables {
            values.push(draw(variable, &names, &values, &mut random));
        }
        let results = tape.eval(&values);
        let (before, after) = results.split_at(typed.len());
        if let Some((a, b)) =
            before.iter().zip(after).find(|(a, b)| (**a - **b).sign().is_some_and(|sign| sign.is_ne()))
        {
            return Err(disagreement("the simplified input", &domain.describe(&point.values), a.mid(), b.mid()));
        }
    }
    Ok(())
}

/// A divergence with this metric and cubic tensor. Its connections and curvature are theirs.
fn divergence_with(domain: &Domain, metric: &Tensor<Option<Expr>>, cubic: &Tensor<Option<Expr>>) -> Option<Expr> {
    let (n, steps): (usize, Vec<Expr>) = (
        domain.dimension,
        domain.parameters().iter().map(|name| Expr::symbol(&primed(name)) - Expr::symbol(name)).collect(),
    );
    let terms = (0..n * n).map(|flat| {
        let (i, j) = (flat / n, flat % n);
        let own = metric[[i, j]].as_ref()?;
        let skew = Expr::sum((0..n).map(|k| Some(cubic[[i, j, k]].as_ref()? * &steps[k])).collect::<Option<Vec<_>>>()?);
        Some(((own + domain.at_second_point(own)) / 4 - skew / 12) * &steps[i] * &steps[j])
    });
    terms.collect::<Option<Vec<_>>>().map(Expr::sum)
}

struct Verifier<'a> {
    engine: &'a Engine,
    derived: &'a Derived,
    /// The parts that have a formula.
    parts: Vec<Part>,
    /// Checks what quadrature cannot, by hyper-dual differentiation of a divergence.
    stand_in: std::cell::OnceCell<Option<(Engine, bool)>>,
}

impl Verifier<'_> {
    /// The stand-in, and whether quadrature must vouch for the metric and cubic tensor that it is made from.
    fn stand_in(&self) -> Option<(Engine, bool)> {
        let definition = &self.engine.definition;
        let from_tensors =
            || divergence_with(&definition.domain, self.derived.part(Part::METRIC)?, self.derived.part(Part::CUBIC)?);
        let (divergence, is_from_tensors) = match self.engine.numeric(&[Part::METRIC]) {
            Ok(_) => (from_tensors()?, true),
            Err(_) => {
                (super::divergence_formula::derive(definition).ok().filter(|_| self.derived.is_proved)??.0, false)
            }
        };
        Some((Engine::new(definition.with_source(Source::Divergence(divergence))), is_from_tensors))
    }

    fn numbers(&self, query: &Query<'_>, ladder: Option<Ladder>) -> Result<Values> {
        let refusal = match self.engine.numeric_values(query, ladder) {
            Err(error) if error.kind() == ErrorKind::Limit => error,
            values => return values,
        };
        let (stand_in, is_from_tensors) =
            self.stand_in.get_or_init(|| self.stand_in()).as_ref().ok_or(refusal.clone())?;
        let (own, others): (Vec<Part>, Vec<Part>) = query.parts.iter().partition(|part| {
            **part == Part::ENTROPY || (*is_from_tensors && matches!(**part, Part::METRIC | Part::CUBIC))
        });
        let mut values = stand_in.numeric_values(&Query { parts: &others, ..query.clone() }, None)?;
        let direct = if own.is_empty() {
            Vec::new()
        } else {
            self.engine.numeric_values(&Query { parts: &own, ..query.clone() }, ladder)?.tensors
        };
        let (mut direct, mut indirect) = (direct.into_iter(), values.tensors.into_iter());
        values.tensors = query
            .parts
            .iter()
            .filter_map(|part| if own.contains(part) { direct.next() } else { indirect.next() })
            .collect();
        Ok(values)
    }
}

/// Returns the number of points at which the formulas agree with the numbers.
pub(super) fn formulas(engine: &Engine, derived: &Derived, alpha: &Expr) -> Result<usize> {
    let (definition, n) = (&engine.definition, engine.definition.domain.dimension);
    simplification(definition, &derived.simplified)?;
    let has_formula =
        |pair: &&(Part, Tensor<Option<Expr>>)| pair.0 == Part::METRIC || pair.1.entries().iter().any(Option::is_some);
    let verifier = Verifier {
        engine,
        derived,
        parts: derived.parts.iter().filter(has_formula).map(|pair| pair.0).collect(),
        stand_in: Default::default(),
    };
    let entries = derived.parts.iter().filter(has_formula).enumerate().flat_map(|(place, (part, tensor))| {
        part.shape().distinct(n).filter_map(move |at| Some(((place, at.clone()), tensor.get(&at).clone()?)))
    });
    let (places, exprs): (Vec<_>, Vec<Expr>) = entries.unzip();
    let tape = Tape::compile(&exprs, &[definition.domain.names(), alpha.symbols()].concat());
    let is_piecewise = exprs.iter().any(|expr| {
        expr.size() < 5000 && expr.calls(|function| matches!(function, Func::Sign | Func::Abs | Func::If(_)))
    });
    let is_costly = n > 4 || definition.distribution().is_some_and(|distribution| distribution.variables.len() > 1);
    let wanted = if is_piecewise || (!derived.is_proved && !exprs.is_empty() && !is_costly) {
        4
    } else if is_costly || exprs.is_empty() {
        1
    } else {
        2
    };
    let (domain, mut random) = (definition.domain.narrowed(derived.conditions.iter().cloned()), Random::new(1));
    let (mut agreed, mut obstacle) = (0, None);
    for attempt in 0..wanted + ATTEMPTS {
        if agreed == wanted || (agreed > 0 && attempt >= ATTEMPTS / 2) {
            break;
        }
        let point: Point = domain.sample(&mut random, 1.0 + 0.3 * attempt as f64)?;
        let design = domain.sample_design(&mut random);
        let eighths = 3 - 8 * (attempt as i64 % 2);
        let own_alpha = if alpha.symbols().is_empty() { alpha.clone() } else { Expr::fraction(eighths, 8) };
        let query = Query {
            alpha: &own_alpha,
            design: Some(&design),
            tolerance: TOLERANCE,
            ..Query::new(&verifier.parts, &point)
        };
        let inputs = [&point.values[..], &design.rows[0].0, &[eighths as f64 / 8.0]].concat();
        // Another point is cheaper than more precision.
        let numbers = match verifier.numbers(&query, (attempt < ATTEMPTS / 2).then_some(Ladder::DOUBLE)) {
            Err(error) if error.kind() != ErrorKind::NotComputed => {
                return Err(error.in_context(format_args!("at {}", domain.describe(&point.values))));
            }
            numbers => numbers.and_then(|numbers| numbers.signature.require_definite().map(|()| numbers)),
        };
        let compared = numbers.and_then(|numbers| {
            let scale = |index: usize| natural_size(verifier.parts[places[index].0], &places[index].1, &numbers.units);
            for (index, value) in tape.accurately(&inputs, &scale)?.into_iter().enumerate() {
                let (part, number) =
                    (verifier.parts[places[index].0], *numbers.tensors[places[index].0].get(&places[index].1));
                if (value - number).abs() > ALLOWED * number.abs().max(scale(index).exp2()) {
                    return Err(disagreement(
                        format_args!("the formula for `{}`", part.quantity()),
                        &domain.describe(&point.values),
                        value,
                        number,
                    ));
                }
            }
            Ok(())
        });
        match compared {
            Ok(()) => agreed += 1,
            Err(error) if error.kind() == ErrorKind::Disagreement => return Err(error),
            Err(error) if error.kind() == ErrorKind::NotComputed && attempt > ATTEMPTS / 2 => {
                obstacle.get_or_insert(error);
                break;
            }
            Err(error) if error.kind() == ErrorKind::NotComputed && attempt < ATTEMPTS / 2 => {}
            Err(error) => obstacle = Some(error),
        }
    }
    match obstacle.filter(|_| agreed == 0) {
        Some(error) if error.kind() == ErrorKind::NotComputed && exprs.is_empty() => Ok(0),
        Some(error) if error.kind() == ErrorKind::NotComputed => {
            Err(error.in_context("the formulas could not be verified"))
        }
        Some(error) => Err(error),
        None => Ok(agreed),
    }
}

impl Engine {
    /// Verified formulas for `parts`.
    pub(crate) fn formulas(&self, parts: &[Part], alpha: &Expr) -> Result<Arc<Derived>> {
        self.derived.get((parts.to_vec(), alpha.clone()), || {
            check_size(parts, self.definition.domain.dimension)?;
            let derived = with_symbolic(&self.definition, false, |symbolic| symbolic.derive(parts, alpha))?;
            Ok(Derived { points: formulas(self, &derived, alpha)?, ..derived })
        })
    }

    /// Where formulas stand: their conditions hold, and no switch of the model is on its edge.
    pub(crate) fn guards(&self, derived: &Derived) -> Vec<Inequality> {
        let (names, algebra) = (self.definition.domain.names(), crate::algebra::Algebra::new(20_000));
        let switches = self
            .definition
            .source
            .expressions()
            .into_iter()
            .flat_map(Expr::switches)
            .map(|switch| on_diagonal(&switch));
        let own = switches.filter(|switch| {
            switch.symbols().iter().all(|name| names.contains(name))
                && constant_sign(switch).is_none()
                && !algebra.import(switch).is_zero()
        });
        derived
            .conditions
            .iter()
            .cloned()
            .chain(own.map(|switch| Inequality::new(switch.apply(Func::Abs), Comparison::Greater, 0.into())))
            .collect()
    }
}
