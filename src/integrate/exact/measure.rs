//! Integration against one density, over all its variables: the choice among the methods.

use std::cell::{Cell, OnceCell};

use super::axis::Axis;
use super::cases::{CaseMeasure, Cases};
use super::conditions::Conditions;
use super::gaussian::Gaussian;
use super::scope::Scope;
use super::standard::Table;
use super::substitution::{Reduction, StandardForm};
use super::{circle, ordering, rational, series};
use crate::algebra::{Algebra, Exact};
use crate::definition::Variable;
use crate::expr::Expr;
use crate::real::Field;

/// The operations on terms that one integral may take: once by completing squares, and once for all the other methods
/// together. It is about a quarter of what a whole tensor may take, so that a hard entry leaves some for the others.
const BUDGET: i64 = 400_000;
/// The symbol for the signed distance from the end of a half-line.
const OFFSET: &str = "#offset";

/// How a measure's integrals were taken, for a derivation to tell.
///
/// A density is *standard* if its terms are gamma, beta, Gaussian or Bessel integrands: see [`super::standard`].
pub(crate) enum Technique {
    /// The log density is a quadratic, whose squares were completed.
    Gaussian,
    /// Substitutions made the density standard.
    Substitution,
    /// The same, once for each sign of a symbol. The support 1 + ξx > 0 lies below −1/ξ for ξ < 0, and above for ξ > 0.
    Cases,
    /// Every variable is discrete.
    Summation,
    /// The innermost variable was summed, and the result integrated over the others.
    SumThenIntegral,
    /// Exponentials of sinusoids were integrated over a period.
    Circle,
    /// A half-line was reflected onto the whole line, where substitutions made the density standard.
    Reflection,
    /// None of those applies, so only rational terms could be integrated.
    Poles,
}

/// A density on its support. It need not be normalised. What is found out about it serves all its integrals.
pub(crate) struct Measure<'a> {
    algebra: &'a Algebra,
    density: Expr,
    declared: Vec<Variable>,
    /// From the outermost integral to the innermost.
    axes: Vec<Axis<'a>>,
    log_density: Exact<'a>,
    /// Its conditional means and variances, if the log density is a quadratic on the whole space.
    gaussian: Option<Gaussian<'a>>,
    /// Functions that the density will be multiplied by. A substitution should make those products standard too.
    expected_factors: Vec<Exact<'a>>,
    /// The density in standard form, along the innermost axis.
    reduction: OnceCell<Option<Reduction<'a>>>,
    /// The same for its even extension, if that axis is a half-line.
    reflected: OnceCell<Option<Reduction<'a>>>,
    /// The two cases, if the side on which the support lies turns on the sign of a symbol.
    cases: OnceCell<Option<Box<Cases<'a, Self>>>>,
    /// Whether [`circle::of_exponential`] has given an integral, and whether a method for poles has.
    used_circle: Cell<bool>,
    used_poles: Cell<bool>,
    /// Whether the density's own integral needed [`Table::Whole`].
    is_hypergeometric: Cell<bool>,
}

impl<'a> Measure<'a> {
    pub(crate) fn new(algebra: &'a Algebra, density: &Expr, variables: &[Variable]) -> Self {
        let axes: Vec<Axis<'a>> = variables
            .iter()
            .map(|variable| Axis::import(algebra, variable))
            .collect();
        let log_density = algebra.import(&density.log());

        Self {
            algebra,
            density: density.clone(),
            declared: variables.to_vec(),
            gaussian: Gaussian::recognise(log_density, &axes),
            axes,
            log_density,
            expected_factors: Vec::new(),
            reduction: OnceCell::new(),
            reflected: OnceCell::new(),
            cases: OnceCell::new(),
            used_circle: Cell::new(false),
            used_poles: Cell::new(false),
            is_hypergeometric: Cell::new(false),
        }
    }

    /// Prefers substitutions that also suit the scores in `parameters`, since those will be integrated next.
    pub(super) fn tuned_to_scores(mut self, parameters: &[Exact<'a>]) -> Self {
        if !self.is_gaussian() {
            let score = |parameter: &Exact<'a>| self.log_density.derivative(*parameter);
            self.expected_factors = parameters.iter().map(score).collect();
        }
        self
    }

    pub(super) fn variables(&self) -> Vec<Exact<'a>> {
        self.axes.iter().map(|axis| axis.x).collect()
    }

    pub(super) fn log_density(&self) -> Exact<'a> {
        self.log_density
    }

    pub(super) fn is_gaussian(&self) -> bool {
        self.gaussian.is_some()
    }

    /// Whether a declared end of the support depends on one of `symbols`.
    pub(super) fn moves_with(&self, symbols: &[Exact<'a>]) -> bool {
        self.axes.iter().any(|axis| axis.moves_with(symbols))
    }

    /// Whether the support has [`Cases`], in each of which the density is proved not to be negative.
    pub(super) fn is_non_negative_by_cases(&self) -> bool {
        self.cases().is_some_and(Cases::are_non_negative)
    }

    /// The chief technique of the integrals so far.
    pub(super) fn technique(&self) -> Technique {
        if completed(&self.reduction).is_some() {
            Technique::Substitution
        } else if self.cases().is_some() {
            Technique::Cases
        } else if self.axes.iter().all(|axis| axis.is_discrete) {
            Technique::Summation
        } else if self.axes.last().is_some_and(|axis| axis.is_discrete) {
            Technique::SumThenIntegral
        } else if self.is_gaussian() {
            Technique::Gaussian
        } else if completed(&self.reflected).is_some() {
            Technique::Reflection
        } else if self.used_circle.get() && !self.used_poles.get() {
            Technique::Circle
        } else {
            Technique::Poles
        }
    }

    /// The pieces of the support after the substitutions so far, if there were any.
    pub(super) fn standard_forms(&self) -> Vec<StandardForm> {
        let reductions = [&self.reduction, &self.reflected];
        let used = reductions.into_iter().find_map(completed);
        used.map(Reduction::standard_forms).unwrap_or_default()
    }

    /// The integral of the density times the product of `factors`, which is unknown if no method finds it.
    /// What it needs in order to converge is added to `conditions`.
    pub(crate) fn integral(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Exact<'a> {
        if factors.iter().any(Field::is_zero) {
            return self.algebra.number(0);
        }
        if factors.iter().any(|factor| !factor.is_known()) {
            return self.algebra.unknown();
        }

        let found = match self.cases() {
            Some(cases) => cases.integral(factors, conditions),
            None => self
                .attempt(conditions, |needed| self.as_gaussian(factors, needed))
                .or_else(|| self.attempt(conditions, |needed| self.iterated(factors, needed))),
        };
        found.unwrap_or(self.algebra.unknown())
    }

    fn cases(&self) -> Option<&Cases<'a, Self>> {
        let find = || {
            Cases::find(
                self.algebra,
                &self.density,
                &self.declared,
                &self.expected_factors,
            )
        };
        self.cases.get_or_init(|| find().map(Box::new)).as_deref()
    }

    /// Runs `method` within [`BUDGET`]. Its conditions are kept only if it succeeds.
    fn attempt(
        &self,
        conditions: &Conditions<'a>,
        method: impl FnOnce(&Conditions<'a>) -> Option<Exact<'a>>,
    ) -> Option<Exact<'a>> {
        let needed = Conditions::default();
        let value = self.algebra.attempt(BUDGET, || method(&needed)?.known())?;

        // An inner integral that converges only for some values of an outer variable shows nothing of the whole.
        let variables = self.variables();
        if needed.all().iter().any(|own| own.depends_on(&variables)) {
            return None;
        }
        conditions.absorb(&needed)?;
        Some(value)
    }

    fn product(&self, factors: &[Exact<'a>]) -> Exact<'a> {
        self.algebra.product(factors.iter().copied())
    }

    fn as_gaussian(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let gaussian = self.gaussian.as_ref()?;
        gaussian.integral(self.product(factors), conditions)
    }

    /// Integrates along one axis after another, from the innermost.
    fn iterated(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let density = self.algebra.import(&self.density).known()?;
        let (innermost, outer) = self.axes.split_last()?;

        let mut value = self.along_innermost(density, factors, *innermost, conditions)?;
        for axis in outer.iter().rev() {
            value = along_outer(value, *axis, conditions)?;
        }
        Some(value)
    }

    /// Along the innermost axis the density is the same in every integral, so its reduction is found only once.
    fn along_innermost(
        &self,
        density: Exact<'a>,
        factors: &[Exact<'a>],
        axis: Axis<'a>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        if axis.is_discrete {
            return series::sum(density, factors, axis, conditions);
        }

        if !Scope::Elementary.covers(density, factors, axis.x) {
            return None;
        }

        let by_substitution = |table| {
            let find = || Reduction::find(density, &self.expected_factors, axis);
            let reduction = self.reduction.get_or_init(find).as_ref()?;
            reduction.integral(factors, table, conditions)
        };
        let by_poles = || {
            if !Scope::Rational.covers(density, factors, axis.x) {
                return None;
            }
            let integrand = density * self.product(factors);
            rational::by_partial_fractions(integrand, axis)
                .or_else(|| circle::of_rational(integrand, axis, conditions))
                .or_else(|| rational::with_logarithms(integrand, axis))
                .inspect(|_| self.used_poles.set(true))
        };
        // Where the density's own integral needs those functions, the mean of one factor may have them too.
        let by_hypergeometric = || match factors {
            [] => by_substitution(Table::Whole).inspect(|_| self.is_hypergeometric.set(true)),
            [_] if self.is_hypergeometric.get() => by_substitution(Table::Whole),
            _ => None,
        };
        circle::of_exponential(density, factors, axis)
            .inspect(|_| self.used_circle.set(true))
            .or_else(|| by_substitution(Table::Basic))
            .or_else(by_poles)
            .or_else(|| self.by_reflection(density, factors, axis, conditions))
            .or_else(|| by_substitution(Table::Special))
            .or_else(by_hypergeometric)
            .or_else(|| ordering::by_cases(density, factors, axis, conditions))
    }

    /// Over a half-line, as half of that over the whole line, if the density and each factor are even about the end.
    fn by_reflection(
        &self,
        density: Exact<'a>,
        factors: &[Exact<'a>],
        axis: Axis<'a>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        // A half-line has exactly one finite end.
        let end = axis.lower.xor(axis.upper)?;

        // The algebra sees that exp(y) + exp(−y) and cosh y are the same only if it writes both with exponentials.
        let y = self.algebra.symbol(OFFSET);
        self.algebra.use_exponentials_in(y);
        let as_even = |value: &Exact<'a>| {
            let shifted = value.at(axis.x, end + y);
            shifted.equals(shifted.at(y, -y)).then_some(shifted)
        };

        let find = || {
            let expected_factors: Vec<Exact<'a>> =
                self.expected_factors.iter().filter_map(as_even).collect();
            Reduction::find(as_even(&density)?, &expected_factors, Axis::whole_line(y))
        };
        let reduction = self.reflected.get_or_init(find).as_ref()?;
        let factors: Vec<Exact<'a>> = factors.iter().map(as_even).collect::<Option<_>>()?;
        Some(reduction.integral(&factors, Table::Basic, conditions)? / 2)
    }
}

/// The reduction in `cell`, if it was sought and has made the density standard.
fn completed<'c, 'a>(cell: &'c OnceCell<Option<Reduction<'a>>>) -> Option<&'c Reduction<'a>> {
    cell.get()?.as_ref().filter(|own| own.is_complete())
}

/// The integral along an outer axis of what the inner integrals left.
fn along_outer<'a>(
    function: Exact<'a>,
    axis: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    if axis.is_discrete {
        return series::sum(function, &[], axis, conditions);
    }
    circle::of_exponential(function, &[], axis)
        .or_else(|| Reduction::find(function, &[], axis)?.integral(&[], Table::Special, conditions))
}

impl<'a> CaseMeasure<'a> for Measure<'a> {
    fn of_case(algebra: &'a Algebra, density: &Expr, variable: Variable) -> Self {
        Self::new(algebra, density, &[variable])
    }

    fn set_expected_factors(&mut self, expected_factors: Vec<Exact<'a>>) {
        self.expected_factors = expected_factors;
    }

    fn integrate(&self, factors: &[Exact<'a>], conditions: &Conditions<'a>) -> Exact<'a> {
        self.integral(factors, conditions)
    }
}
