//! Whether a prior's formula has a finite integral, and what that is.

use super::closed::{self, ClosedForm};
use super::ends::has_infinite_end;
use super::quadrature::Quadrature;
use super::ranges::nested_ranges;
use crate::algebra::{Algebra, Exact};
use crate::budget;
use crate::definition::{Domain, Variable};
use crate::error::Result;
use crate::expr::{Condition, Expr};
use crate::geometry::symbolic::work_limit;
use crate::numeric::Random;
use crate::tape::constant_value;

/// The seed of the point through which the domain is cut, wherever one line or one value of a constant is enough.
const SEED: u64 = 2;

/// What was shown of the integral of a prior.
pub(super) enum Total {
    Unknown,
    Infinite,
    Finite {
        /// `None` if it depends on the model's constants, or could not be computed to the promised accuracy.
        value: Option<f64>,
        closed: Option<ClosedForm>,
    },
}

/// The integral of `density` over `domain`.
///
/// The formula holds only where its `conditions` do. An integral that is infinite there is infinite on the whole, but
/// a finite one then shows nothing.
pub(super) fn of_formula(
    domain: &Domain,
    density: &Expr,
    conditions: &[Condition],
) -> Result<Total> {
    let domain = domain.narrowed(conditions.iter().cloned());
    let prior = Prior {
        algebra: domain.algebra_of_point(work_limit(domain.dimension)),
        point: domain.sample(&mut Random::new(SEED), 1.0)?.values,
        domain: &domain,
        density,
        is_whole: conditions.is_empty(),
    };
    prior.total()
}

/// A prior's formula, on the domain where it holds.
struct Prior<'p> {
    domain: &'p Domain,
    density: &'p Expr,
    /// Whether that is the model's whole domain.
    is_whole: bool,
    algebra: Algebra,
    /// An ordinary point: the parameters, and then the constants.
    point: Vec<f64>,
}

impl Prior<'_> {
    /// Tries to prove the integral infinite at an end or a pole, then a closed form, and then quadrature.
    fn total(&self) -> Result<Total> {
        // A constant that is separable only scales the integral, so what holds at one value of it holds at all.
        let constants = self.domain.dimension..self.point.len();
        let binding: Vec<usize> = constants.filter(|axis| !self.is_separable(*axis)).collect();
        if has_infinite_end(self.domain, self.density, &self.point, &binding)? {
            return Ok(Total::Infinite);
        }

        let Some(ranges) = nested_ranges(self.domain, &self.algebra) else {
            return Ok(Total::Unknown);
        };
        if self.is_whole
            && let Some(closed) = closed::total(self.domain, &self.algebra, self.density, &ranges)?
        {
            return self.in_closed_form(closed);
        }

        // Quadrature is at one value of each constant.
        if binding.is_empty() {
            self.by_quadrature(&ranges)
        } else {
            Ok(Total::Unknown)
        }
    }

    fn in_closed_form(&self, closed: ClosedForm) -> Result<Total> {
        let value = if closed.formula.symbols().is_empty() {
            Some(constant_value(&closed.formula)?)
        } else {
            None
        };
        let closed = ClosedForm {
            formula: closed.formula.avoiding(&self.domain.names()),
            ..closed
        };
        Ok(Total::Finite {
            value,
            closed: Some(closed),
        })
    }

    /// An infinite integral counts only in one variable: the only parameter, or one that separates from the others.
    fn by_quadrature(&self, ranges: &[Variable]) -> Result<Total> {
        let n = self.domain.dimension;

        // Divergence along one line shows nothing, unless the integral along every parallel line is a multiple of it.
        if n > 1 {
            for axis in (0..n).filter(|axis| self.is_separable(*axis)) {
                if self.integral_over(&ranges[axis..=axis])? == Some(f64::INFINITY) {
                    return Ok(Total::Infinite);
                }
            }
        }

        let has_constants = self.point.len() > n;
        Ok(match self.integral_over(ranges)? {
            Some(f64::INFINITY) if n == 1 => Total::Infinite,
            Some(total) if total.is_finite() && self.is_whole => Total::Finite {
                value: (!has_constants).then_some(total),
                closed: None,
            },
            _ => Total::Unknown,
        })
    }

    /// The integral over `variables`, with the other symbols at the ordinary point. `None` if quadrature fails.
    fn integral_over(&self, variables: &[Variable]) -> Result<Option<f64>> {
        let total = Quadrature::new(self.domain, self.density, variables)
            .and_then(|quadrature| quadrature.at(&self.point, None));
        budget::check()?;
        Ok(total.ok())
    }

    /// Whether the domain and the density are both products, of a part in the symbol at `axis` and a part in the other
    /// parameters.
    fn is_separable(&self, axis: usize) -> bool {
        !self.is_tied(axis) && self.is_factor(axis)
    }

    /// Whether some inequality ties the symbol at `axis` to a parameter other than itself.
    fn is_tied(&self, axis: usize) -> bool {
        let name = &self.domain.symbols[axis].name;
        let mut others = self.domain.parameters();
        others.retain(|other| other != name);

        let mut excesses = self.domain.inequalities.iter().map(Condition::excess);
        excesses.any(|excess| excess.mentions(name) && excess.mentions_any(&others))
    }

    /// Whether the density's logarithmic derivative in the symbol at `axis` is free of the other parameters.
    fn is_factor(&self, axis: usize) -> bool {
        let symbol = |axis: usize| self.algebra.symbol(&self.domain.symbols[axis].name);
        let others: Vec<Exact<'_>> = (0..self.domain.dimension)
            .filter(|other| *other != axis)
            .map(symbol)
            .collect();

        let rate = self.algebra.afresh(work_limit(0), || {
            let log_density = self.algebra.import(&self.density.log());
            log_density.derivative(symbol(axis))
        });
        rate.is_known() && !rate.depends_on(&others)
    }
}
