//! The integral of a prior's formula over the domain, in closed form and by quadrature.

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain, Symbol, Variable};
use crate::engine::Evidence;
use crate::engine::verify::{ALLOWED, Candidates, Effort, Space, Survey, Target, compare};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::{Expr, Func};
use crate::geometry::symbolic::budget;
use crate::integrate::exact::{Conditions, Measure};
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::Real;
use crate::tape::{Ladder, Task, escalate, settle};

const LADDER: Ladder = Ladder(&[128]);

/// The domain as ranges, each in terms of the parameters before it, by Fourier–Motzkin elimination.
pub(super) fn nested_ranges(domain: &Domain, algebra: &Algebra) -> Option<Vec<Variable>> {
    let mut open: Vec<Exact<'_>> = domain
        .inequalities
        .iter()
        .map(|inequality| algebra.import(&inequality.excess()))
        .collect();
    let mut variables = Vec::new();
    for name in domain.parameters().into_iter().rev() {
        let x = algebra.symbol(&name);
        let mut ends = [Vec::new(), Vec::new()];
        for excess in open.extract_if(.., |excess| excess.depends_on(&[x])) {
            let [constant, slope] = excess.coefficients(x)?[..] else {
                return None;
            };
            ends[usize::from(slope.sign()?.is_lt())].push(-constant / slope);
        }
        open.extend(
            ends[0]
                .iter()
                .flat_map(|low| ends[1].iter().map(move |high| *high - *low)),
        );
        let tightest = |side: usize| {
            let is_looser = |a: Exact<'_>, b: Exact<'_>| {
                (a - b)
                    .sign()
                    .is_some_and(|sign| sign.is_gt() == (side == 1) && sign.is_ne())
            };
            let kept: indexmap::IndexSet<Exact<'_>> = ends[side]
                .iter()
                .copied()
                .filter(|end| !ends[side].iter().any(|other| is_looser(*end, *other)))
                .collect();
            let written = kept
                .into_iter()
                .map(Exact::to_expr)
                .collect::<Option<Vec<_>>>()?;
            Some(
                written
                    .into_iter()
                    .reduce(|a, b| Expr::call([Func::Max, Func::Min][side], [a, b])),
            )
        };
        variables.insert(
            0,
            Variable {
                name,
                bounds: [tightest(0)?, tightest(1)?],
                is_discrete: false,
            },
        );
    }
    Some(variables)
}

/// The integral of a formula over some of a domain's symbols, as a function of the others.
pub(super) struct Quadrature {
    normaliser: Normaliser,
    /// The places of those others among the symbols.
    fixed: Vec<usize>,
}

impl Quadrature {
    pub(super) fn new(domain: &Domain, integrand: &Expr, variables: &[Variable]) -> Result<Self> {
        let is_fixed = |axis: &usize| {
            variables
                .iter()
                .all(|variable| variable.name != domain.symbols[*axis].name)
        };
        let fixed: Vec<usize> = (0..domain.symbols.len()).filter(is_fixed).collect();
        let symbols = fixed
            .iter()
            .map(|axis| Symbol::free(domain.symbols[*axis].name.clone()))
            .collect();

        let distribution = Distribution {
            variables: variables.to_vec(),
            density: integrand.clone(),
            normalize: true,
            probabilities: None,
        };
        let normaliser = Normaliser::new(
            &Domain::new(symbols, 0, Vec::new(), Vec::new()),
            &distribution,
            0,
        )?;
        Ok(Self { normaliser, fixed })
    }

    /// Its value at a point of the domain. It is infinite where it is proved to diverge.
    pub(super) fn at(&self, point: &[f64]) -> Result<f64> {
        self.on_ladder(point, LADDER)
    }

    fn on_ladder(&self, point: &[f64], ladder: Ladder) -> Result<f64> {
        match escalate(
            &Total {
                quadrature: self,
                point,
            },
            ladder,
        ) {
            Err(error) if error.cause() == Some(Cause::Diverges) => Ok(f64::INFINITY),
            total => total,
        }
    }
}

struct Total<'a> {
    quadrature: &'a Quadrature,
    point: &'a [f64],
}

impl Task for Total<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let inputs: Vec<R> = self
            .quadrature
            .fixed
            .iter()
            .map(|axis| R::exact(self.point[*axis]))
            .collect();
        let log = self.quadrature.normaliser.eval(&inputs)?.swap_remove(0);
        settle(&log.exp(), f64::NEG_INFINITY, is_last, "the integral")
    }
}

/// One integration in closed form.
struct Stage<'a> {
    integrand: Expr,
    variables: &'a [Variable],
    result: Expr,
}

impl<'a> Stage<'a> {
    /// `None` unless the integral converges without conditions.
    fn derive(
        domain: &Domain,
        algebra: &Algebra,
        integrand: &Expr,
        variables: &'a [Variable],
    ) -> Option<Self> {
        let needed = Conditions::default();
        let integrate = || {
            Measure::new(algebra, integrand, variables)
                .integral(&[], &needed)
                .to_formula()
        };
        let result = algebra.afresh(budget(domain.dimension), integrate)?;
        needed.all().is_empty().then(|| Self {
            integrand: integrand.clone(),
            variables,
            result,
        })
    }

    fn verify(&self, domain: &Domain) -> Result<Evidence> {
        let Ok(quadrature) = Quadrature::new(domain, &self.integrand, self.variables) else {
            return Ok(Evidence::Consistent);
        };
        let space = Space::of(domain);
        let survey = Survey::new(&space, space.switches(std::slice::from_ref(&self.result)))?;
        let candidates = Candidates::new(vec![self.result.clone()], space.names());
        let effort = if self.result.symbols().is_empty() {
            Effort::ORDINARY
        } else {
            Effort::ROUTINE
        };

        let outcome = compare(&survey, effort, |trial| {
            let total =
                quadrature.on_ladder(&trial.point.values, trial.ladder().unwrap_or(LADDER))?;
            if total.is_infinite() {
                let message = format!(
                    "the prior's normaliser failed verification: at {} it diverges",
                    trial.place()
                );
                return Err(Error::new(ErrorKind::Disagreement, message));
            }
            let target = Target::within(ALLOWED, total, f64::NEG_INFINITY);
            candidates.require(trial, &[target], |_| "the prior's normaliser".into())
        });
        match outcome.refutation {
            Some(failure) => Err(failure.error),
            None if outcome.absences.is_empty() => Ok(outcome.evidence()),
            None => Ok(Evidence::Consistent),
        }
    }
}

/// The integrations over one parameter after another, from the innermost.
fn one_by_one<'a>(
    domain: &Domain,
    algebra: &Algebra,
    density: &Expr,
    ranges: &'a [Variable],
) -> Option<Vec<Stage<'a>>> {
    let mut stages: Vec<Stage<'a>> = Vec::new();
    for variable in ranges.chunks(1).rev() {
        let integrand = stages.last().map_or(density, |stage| &stage.result);
        stages.push(Stage::derive(domain, algebra, integrand, variable)?);
    }
    Some(stages)
}

/// The integral of `density` in closed form, if one is found, with what stands behind it.
///
/// Each integration is compared with quadrature in its own variable, so that any number of parameters can be checked.
pub(super) fn closed_total(
    domain: &Domain,
    algebra: &Algebra,
    density: &Expr,
    ranges: &[Variable],
) -> Result<Option<(Expr, Evidence)>> {
    let at_once = || Some(vec![Stage::derive(domain, algebra, density, ranges)?]);
    let Some(mut stages) = one_by_one(domain, algebra, density, ranges).or_else(at_once) else {
        return Ok(None);
    };

    let mut weakest = Evidence::Compared;
    for stage in &stages {
        weakest = weakest.min(stage.verify(domain)?);
    }
    Ok(stages.pop().map(|last| (last.result, weakest)))
}
