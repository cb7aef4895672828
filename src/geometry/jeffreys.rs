//! The Jeffreys prior: the volume element, and its integral over the domain.

use serde::{Deserialize, Serialize};

use super::engine::{Engine, Method};
use super::evaluate::Query;
use super::integral::logspace::Scaled;
use super::moments::Normaliser;
use super::quantity::{Part, Quantity};
use super::symbolic::budget;
use super::verify::{ALLOWED, disagreement};
use crate::algebra::{Algebra, Exact};
use crate::definition::stored::Version;
use crate::definition::{Distribution, Domain, Inequality, Point, Stretch, Symbol, Variable};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expectation::{Conditions, Measure};
use crate::expr::{Expr, Func};
use crate::numeric::quadrature::{self, Estimate, Failure};
use crate::numeric::{Ladder, Random, TOLERANCE, Tape, Task, escalate, peaks, settle};
use crate::special::{Ball, Real};

const VOLUME: [Part; 1] = [Part::Is(Quantity::Volume)];

/// The Jeffreys prior of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Jeffreys {
    format: Version,
    /// √det g, if it has a closed form.
    pub density: Option<Expr>,
    /// Whether its integral is finite, if that could be decided.
    pub proper: Option<bool>,
    /// The integral, if it is a finite number.
    pub normalizer: Option<f64>,
    /// The integral in closed form, which may use the model's constants.
    pub normalizer_formula: Option<Expr>,
    /// What the density's formula requires, beyond the model's ranges.
    pub conditions: Vec<String>,
}

/// The domain as ranges, each in terms of the parameters before it, by Fourier–Motzkin elimination.
fn nested_ranges(domain: &Domain, algebra: &Algebra) -> Option<Vec<Variable>> {
    let mut open: Vec<Exact<'_>> =
        domain.inequalities.iter().map(|inequality| algebra.import(&inequality.excess())).collect();
    let mut variables = Vec::new();
    for name in domain.parameters().into_iter().rev() {
        let (x, mut ends) = (algebra.symbol(&name), [Vec::new(), Vec::new()]);
        for excess in open.extract_if(.., |excess| excess.depends_on(&[x])) {
            let [constant, slope] = excess.coefficients(x)?[..] else { return None };
            ends[usize::from(slope.sign()?.is_lt())].push(-constant / slope);
        }
        open.extend(ends[0].iter().flat_map(|low| ends[1].iter().map(move |high| *high - *low)));
        let tightest = |side: usize| {
            let is_looser = |a: Exact<'_>, b: Exact<'_>| {
                (a - b).sign().is_some_and(|sign| sign.is_gt() == (side == 1) && sign.is_ne())
            };
            let kept: indexmap::IndexSet<Exact<'_>> = ends[side]
                .iter()
                .copied()
                .filter(|end| !ends[side].iter().any(|other| is_looser(*end, *other)))
                .collect();
            let written = kept.into_iter().map(Exact::to_expr).collect::<Option<Vec<_>>>()?;
            Some(written.into_iter().reduce(|a, b| Expr::call([Func::Max, Func::Min][side], [a, b])))
        };
        variables.insert(0, Variable { name, bounds: [tightest(0)?, tightest(1)?], is_discrete: false });
    }
    Some(variables)
}

struct Total<'a>(Normaliser, &'a [f64]);

impl Task for Total<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let log = self.0.eval(&self.1.iter().map(|value| R::exact(*value)).collect::<Vec<_>>())?.swap_remove(0);
        settle(&log.exp(), f64::NEG_INFINITY, is_last, "the integral")
    }
}

/// The integral of `density` over `variables` with the other symbols as at `point`. It is infinite if it diverges.
fn integral(domain: &Domain, density: &Expr, variables: &[Variable], point: &Point) -> Option<f64> {
    let others = domain
        .symbols
        .iter()
        .zip(&point.values)
        .filter(|(symbol, _)| variables.iter().all(|variable| variable.name != symbol.name));
    let (mut symbols, mut values): (Vec<Symbol>, Vec<f64>) =
        others.map(|(symbol, value)| (Symbol::free(symbol.name.clone()), *value)).unzip();
    symbols.push(Symbol::free("#unused".into()));
    values.push(0.0);
    let distribution =
        Distribution { variables: variables.to_vec(), density: density.clone(), normalize: true, probabilities: None };
    let total =
        Total(Normaliser::new(&Domain::new(symbols, 0, Vec::new(), Vec::new()), &distribution, 0).ok()?, &values);
    escalate(&total, Ladder(&[128]))
        .or_else(|error| if error.cause() == Some(Cause::Diverges) { Ok(f64::INFINITY) } else { Err(error) })
        .ok()
}

/// Whether the density falls no faster than the reciprocal of the distance, towards an end of one axis.
/// Its formula may cancel there beyond what quadrature can afford, so it is taken at a few places only.
fn has_heavy_end(domain: &Domain, density: &Expr, symbol: &Symbol, point: &Point) -> bool {
    let names = [&domain.names()[..], &["#t".into()]].concat();
    [(0, 1), (1, -1)].into_iter().any(|(side, inwards)| {
        let t = Expr::symbol("#t");
        let (place, log_jacobian) = match &symbol.bounds[side] {
            Some((end, _)) => (end + (-&t).exp() * inwards, -t),
            None => (t.exp() * -inwards, t),
        };
        let log = Scaled::of(&density.replace(&symbol.name, &place)).log() + log_jacobian;
        let rise = Tape::compile(&[log.replace("#t", &(Expr::symbol("#t") * 2)) - log], &names);
        [50.0, 150.0]
            .into_iter()
            .all(|t| rise.accurately(&[&point.values[..], &[t]].concat(), &|_| 0.0).is_ok_and(|rise| rise[0] > -1e-9))
    })
}

impl Engine {
    /// The length of a model with one parameter, from numbers alone.
    fn numeric_length(&self) -> Option<f64> {
        let stretch = Stretch(self.definition.domain.symbols[0].interval());
        let weight = |t: f64| {
            let [value, slope, _] = stretch.jet(t);
            let point = Point::new([value]);
            self.values(&Query { is_rough: true, ..Query::new(&VOLUME, &point) }, Method::Auto)
                .ok()
                .map(|values| values.tensors[0][[]] * slope)
        };
        let peaks = peaks::distinct(
            peaks::find(&mut |t| if t.abs() < 30.0 { weight(t).map_or(f64::NAN, f64::ln) } else { f64::NAN })?,
            50.0,
        );
        // Raising the floor lowers the accuracy that is sought to what the numbers have.
        let floor = peaks.first()?.log_height * std::f64::consts::LOG2_E + 12.0;
        let mut last: [(f64, f64); 2] = [(0.0, f64::INFINITY); 2];
        let mut integrand = |t: Ball, out: &mut [Ball]| {
            let side = &mut last[usize::from(t.mid() > 0.0)];
            let Some(value) = weight(t.mid()) else {
                return if t.mid().abs() > side.0 && side.1.log2() < floor - 44.0 {
                    Ok(false)
                } else {
                    Err(Failure::Undefined)
                };
            };
            *side = if t.mid().abs() > side.0 { (t.mid().abs(), value) } else { *side };
            out[0] = Ball::new(value, value * TOLERANCE / 4.0);
            Ok(true)
        };
        // Both ends are first probed as far out as a double can tell a point from the boundary.
        [-25.0, 25.0]
            .into_iter()
            .try_for_each(|t| integrand(Ball::exact(t), &mut [Ball::exact(0.0)]).map(drop))
            .ok()?;
        quadrature::integrate(&peaks, &[floor], Estimate::Difference, &mut integrand).ok().map(|total| total[0].mid())
    }

    pub(crate) fn jeffreys(&self) -> Result<Jeffreys> {
        let (domain, n) = (&self.definition.domain, self.definition.domain.dimension);
        if !domain.covariates.is_empty() {
            return Err(Error::input("with covariates the prior depends on the data")
                .with_hint("use `eval --show volume --data FILE`"));
        }
        let derived = self
            .formulas(&VOLUME, &0.into())
            .map(Some)
            .or_else(|error| if error.kind() == ErrorKind::NotComputed { Ok(None) } else { Err(error) })?;
        let (density, conditions) = derived.map_or((None, Vec::new()), |derived| {
            (derived.entries(&VOLUME).map(|mut only| only.swap_remove(0)), derived.conditions.clone())
        });
        let mut prior = Jeffreys {
            format: Version,
            density,
            proper: None,
            normalizer: None,
            normalizer_formula: None,
            conditions: conditions.iter().map(Inequality::to_string).collect(),
        };
        let has_constants = domain.symbols.len() > n;
        let Some(density) = &prior.density else {
            prior.normalizer = (domain.symbols.len() == 1 && domain.inequalities.len() == domain.ranges)
                .then(|| self.numeric_length())
                .flatten();
            return Ok(Jeffreys { proper: prior.normalizer.map(|_| true), ..prior });
        };
        if density.is_zero() {
            return Err(Error::nonexistent(
                "there is no Jeffreys prior, because the metric is singular at every point",
            ));
        }
        let (algebra, inner, mut random) =
            (domain.algebra(budget(n), false), domain.narrowed(conditions.iter().cloned()), Random::new(2));
        let (point, ranges) = (inner.sample(&mut random, 1.0)?, nested_ranges(&inner, &algebra));
        let parameters: Vec<Exact<'_>> = domain.parameters().iter().map(|name| algebra.symbol(name)).collect();
        // Numbers at one value of the constants speak for all only if the constants are a mere factor.
        let is_factor = |symbol: &Symbol| {
            algebra
                .import(&density.log())
                .derivative(algebra.symbol(&symbol.name))
                .known()
                .is_some_and(|rate| !rate.depends_on(&parameters))
        };
        let is_general = domain.symbols[n..].iter().all(is_factor);
        // A positive function whose integral along one axis diverges has no integral at all.
        let is_free = |symbol: &&Symbol| {
            !inner.inequalities.iter().any(|inequality| {
                inequality.excess().mentions(&symbol.name)
                    && (inequality.left.as_symbol() != Some(&symbol.name)
                        || !inequality.right.symbols().is_empty()
                        || conditions.contains(inequality))
            })
        };
        let axis = |symbol: &Symbol| {
            [Variable {
                name: symbol.name.clone(),
                bounds: symbol.bounds.clone().map(|bound| bound.map(|bound| bound.0)),
                is_discrete: false,
            }]
        };
        if is_general
            && domain.symbols[..n].iter().filter(is_free).any(|symbol| {
                integral(domain, density, &axis(symbol), &point)
                    .map_or_else(|| has_heavy_end(domain, density, symbol, &point), f64::is_infinite)
            })
        {
            return Ok(Jeffreys { proper: Some(false), ..prior });
        }
        let Some(ranges) = ranges.filter(|_| conditions.is_empty()) else { return Ok(prior) };
        let (needed, total) = (Conditions::default(), integral(domain, density, &ranges, &point));
        let exact = Measure::new(&algebra, density, &ranges)
            .integral(&[], &needed)
            .to_formula()
            .filter(|_| needed.all().is_empty());
        let values: Vec<(&str, f64)> =
            domain.symbols.iter().map(|symbol| &*symbol.name).zip(point.values.iter().copied()).collect();
        let closed = exact.as_ref().and_then(|exact| exact.eval(&values).ok());
        if let Some((closed, total)) =
            closed.zip(total).filter(|(closed, total)| (closed - total).abs() > ALLOWED * closed)
        {
            return Err(disagreement("the prior's normaliser", &domain.describe(&point.values), closed, total));
        }
        prior.proper = closed.map(|_| true).or(total.filter(|_| is_general).map(f64::is_finite));
        prior.normalizer = closed.or(total).filter(|total| total.is_finite() && !has_constants);
        Ok(Jeffreys { normalizer_formula: exact.filter(|_| closed.is_some()), ..prior })
    }
}
