//! The log density and the score. They need no metric, and so exist for a model that has none.

use super::conditions::{kinks, off};
use super::pullback::Pullback;
use super::scales::{root, scales};
use super::slope::{slope, special_cases, with_exact_zeros, without_special_cases};
use super::verify::verify;
use super::{Formulas, unexportable};
use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Source};
use crate::engine::verify::confirm_total;
use crate::engine::{Engine, Evidence};
use crate::error::{Error, Result};
use crate::export::functions::Function;
use crate::expr::functions::Code;
use crate::expr::{Choice, Condition, Constant, Expr, Func, Node};
use crate::geometry::symbolic::Symbolic;
use crate::geometry::{Derived, Part, Tensor, suits_product_rule};
use crate::integrate::Weight;
use crate::simplify::accuracy::expanded_log;

/// The algebra's work on simplifying the whole score. The entries past it stay as the chain rule gives them.
const SCORE_WORK: i64 = 1_500_000;
/// The algebra's work on all of the metric's diagonal, which is only a scale here and so is not waited for.
const DIAGONAL_WORK: i64 = 200_000;

/// The formulas of the log density or the score, for one observation.
pub(super) fn formulas(engine: &Engine, function: Function) -> Result<Formulas> {
    Pullback::with(engine, |pullback| {
        let own = Pointwise::derive(pullback.smaller, function)?;
        let dimension = pullback.whole.dimension;
        let mut conditions = pullback.conditions(&own.conditions);

        let mut units = Vec::new();
        let mut entries = Vec::new();
        if function == Function::Score {
            for (i, slope) in pullback.slopes.iter().enumerate() {
                let owner = pullback.owners(&[i])[0];
                let size = if slope.is_one() {
                    1.into()
                } else {
                    slope.abs()
                };
                units.push(pullback.lifted(&own.units[owner]) * size);
                entries.push(pullback.lifted(&own.score[owner]) * slope);
            }
            conditions.extend(pullback.off_kinks());
        } else {
            entries.push(pullback.lifted(&own.log_density));
        }

        let entries = array(function, dimension, &entries);
        Ok(Formulas {
            scales: scales(function, &entries, &units),
            entries,
            conditions,
            counts: pullback.counts(),
            evidence: Evidence::Compared,
            rows: None,
            factors: None,
        })
    })
}

/// The scalar or the vector with these entries.
fn array(function: Function, dimension: usize, entries: &[Expr]) -> Tensor<Expr> {
    let entry = |at: &[usize]| entries[at.first().copied().unwrap_or(0)].clone();
    function.shape().fill_field(dimension, &0.into(), entry)
}

/// The formulas of a model that is not made smaller.
struct Pointwise {
    log_density: Expr,
    /// Empty, as are the units, unless the score is asked for.
    score: Vec<Expr>,
    units: Vec<Expr>,
    conditions: Vec<Condition>,
}

impl Pointwise {
    fn derive(engine: &Engine, function: Function) -> Result<Self> {
        let definition = &*engine.definition;
        let distribution = definition
            .distribution()
            .expect("the engine is a distribution's");
        let dimension = definition.domain.dimension;

        let (mut own, derived) = Symbolic::with(definition, |symbolic| {
            let derived = symbolic.derive_total();
            let log_density = log_density(symbolic, distribution)
                .ok_or_else(|| unexportable(function, no_normaliser()))?;

            let mut own = Self {
                log_density,
                score: Vec::new(),
                units: Vec::new(),
                conditions: Vec::new(),
            };
            if function == Function::Score {
                let added = symbolic
                    .algebra
                    .afresh(SCORE_WORK, || own.add_score(symbolic));
                added.map_err(|error| unexportable(function, error))?;
            }
            Ok((own, derived))
        })?;

        // At a kink in the parameters the score has one side's value. A special case has given way to its limit.
        if function == Function::Score {
            let gaps = special_cases(
                &definition.source.cloned_expressions(),
                &definition.domain.parameters(),
            );
            let mut switches = kinks(definition, &derived);
            switches.retain(|switch| !gaps.contains(switch));
            own.conditions.extend(switches.iter().map(off));
        }
        let of_total = conditions_of_total(engine, distribution, derived)?;

        // The score is compared with the slope of a log density that has itself been compared with the typed one.
        let check = |function: Function, entries: &[Expr], source: Expr| {
            let entries = array(function, dimension, entries);
            verify(engine, function, &entries, &of_total, &[source])
        };
        let log_density = std::slice::from_ref(&own.log_density);
        check(
            Function::LogDensity,
            log_density,
            distribution.log_density(),
        )?;
        if function == Function::Score {
            check(function, &own.score, Positive::of(&own.log_density).log)?;
        }

        own.conditions.splice(0..0, of_total);
        Ok(own)
    }

    /// Adds the score, its units, and the conditions for the density to be positive.
    fn add_score(&mut self, symbolic: &Symbolic<'_>) -> Result<()> {
        let Symbolic {
            algebra, domain, ..
        } = symbolic;
        let parameters = domain.parameters();

        let gaps = special_cases(std::slice::from_ref(&self.log_density), &parameters);
        let general = without_special_cases(&self.log_density, &gaps);
        let positive = Positive::of(&general);
        let log = with_exact_zeros(algebra, &positive.log, &domain.covariates);
        for name in &parameters {
            self.score.push(slope(algebra, &log, name)?);
        }
        self.conditions = positive.conditions;

        let diagonal = metric_diagonal(symbolic, &self.score);
        for ((score, name), entry) in self.score.iter().zip(&parameters).zip(diagonal) {
            self.units.push(match entry {
                Some(entry) => root(algebra, &entry),
                None => observed_unit(algebra, score, name),
            });
        }
        Ok(())
    }
}

/// The conditions under which `distribution` is one. It is refused if it fails where none can exclude that.
fn conditions_of_total(
    engine: &Engine,
    distribution: &Distribution,
    derived: Derived,
) -> Result<Vec<Condition>> {
    if derived.is_proved || !suits_product_rule(distribution) {
        return confirm_total(engine, derived);
    }

    // Bounded quadrature is too slow in so many variables. The rule that serves in its place comes with the metric.
    let metric = engine.shown_formulas(&[Part::METRIC], &0.into())?;
    Ok([&derived.conditions, metric.added_conditions()].concat())
}

fn no_normaliser() -> Error {
    Error::not_computed("no formula was found for the total that normalises the density")
}

/// The logarithm of the density as typed, less that of its total if it is to be normalised.
fn log_density(symbolic: &Symbolic<'_>, distribution: &Distribution) -> Option<Expr> {
    let algebra = symbolic.algebra;
    let log_total = if !distribution.normalize {
        0.into()
    } else if let Some(family) = &symbolic.family {
        match symbolic.write(family.mass) {
            Some(total) => expanded_log(algebra, &total),
            None => total_as_binder(distribution)?.log(),
        }
    } else {
        Expr::sum(distribution.probabilities.clone()?).log()
    };
    Some(expanded_log(algebra, &distribution.density) - log_total)
}

/// The integral or the sum of a density in one variable.
fn total_as_binder(distribution: &Distribution) -> Option<Expr> {
    let [variable] = &distribution.variables[..] else {
        return None;
    };

    let infinity = Expr::constant(Constant::Infinity);
    let [low, high] = variable.bounds.clone();
    let low = low.unwrap_or_else(|| -&infinity);
    let high = high.unwrap_or(infinity);
    let density = distribution.density.clone();
    Some(if variable.is_discrete {
        Expr::series(&variable.name, low, high, density)
    } else {
        Expr::integral(&variable.name, low, high, density)
    })
}

/// A log density, where the density is positive.
struct Positive {
    /// It has no branch that is −∞.
    log: Expr,
    /// That no such branch is taken.
    conditions: Vec<Condition>,
}

impl Positive {
    fn of(log_density: &Expr) -> Self {
        // Each part becomes itself without those branches, and a number that is 1 where it is finite and otherwise 0.
        let (log, is_finite) = log_density.fold(|part, operands: Vec<(Expr, Expr)>| {
            let (values, flags): (Vec<Expr>, Vec<Expr>) = operands.into_iter().unzip();
            let Some(choice) = Choice::of(part) else {
                let is_infinite = *part.node() == Node::Constant(Constant::Infinity);
                let flag = if is_infinite {
                    0.into()
                } else if matches!(part.node(), Node::Binder(..)) {
                    1.into()
                } else {
                    Expr::product(flags)
                };
                return (part.with_children(values), flag);
            };

            let flag = choice.condition().if_else(&flags[2], &flags[3]);
            let value = match (flags[2].is_zero(), flags[3].is_zero()) {
                (true, _) => values[3].clone(),
                (_, true) => values[2].clone(),
                _ => part.with_children(values),
            };
            (value, flag)
        });

        let flags = is_finite.factors().iter().filter(|flag| !flag.is_one());
        let as_condition = |flag: &Expr| match Choice::of(flag) {
            Some(choice) if choice.yes.is_one() && choice.no.is_zero() => choice.condition(),
            _ => flag.greater_than(0),
        };
        Self {
            log,
            conditions: flags.map(as_condition).collect(),
        }
    }
}

/// Each g_ii that comes quickly in closed form, and holds wherever the density is one.
fn metric_diagonal(symbolic: &Symbolic<'_>, score: &[Expr]) -> Vec<Option<Expr>> {
    let algebra = symbolic.algebra;
    let conditions = symbolic.conditions();

    let entry = |i: usize| {
        let value = match &symbolic.family {
            Some(family) => family.moment(&Weight::unit(), &[vec![i], vec![i]], symbolic.domain),
            None => variance_over_list(symbolic, &score[i]),
        };
        let formula = value.known()?.to_expr()?;
        (symbolic.conditions() == conditions && has_code(&formula)).then_some(formula)
    };
    algebra.afresh(DIAGONAL_WORK, || (0..score.len()).map(entry).collect())
}

/// Σ p s², for one entry s of the score of a list of probabilities.
fn variance_over_list<'a>(symbolic: &Symbolic<'a>, score: &Expr) -> Exact<'a> {
    let algebra = symbolic.algebra;
    let Source::Distribution(distribution, _) = &symbolic.simplified else {
        return algebra.unknown();
    };

    let outcome = &distribution.variables[0].name;
    let list = distribution.probabilities.iter().flatten();
    let probabilities: Vec<Exact<'a>> = list.map(|p| algebra.import(p)).collect();
    let terms = probabilities
        .iter()
        .enumerate()
        .take_while(|_| algebra.spend(score.size()))
        .map(|(k, p)| *p * algebra.import(&score.replace(outcome, &k.into())).powi(2));
    let total = algebra.sum(terms) / algebra.sum(probabilities.iter().copied());
    if algebra.spend(0) {
        total
    } else {
        algebra.unknown()
    }
}

/// √|∂²l/∂θ²|, whose square has the mean g_ii, and which does not vanish where the score does. It is 0 if there is no
/// code for it.
fn observed_unit(algebra: &Algebra, score: &Expr, name: &str) -> Expr {
    match slope(algebra, score, name) {
        Ok(second) if !second.is_zero() && has_code(&second) => second.abs().sqrt(),
        _ => 0.into(),
    }
}

fn has_code(formula: &Expr) -> bool {
    !formula.calls(|function: Func| matches!(function.record().code, Code::Unavailable))
}
