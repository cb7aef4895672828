//! One integral of a divergence between two distributions, cell by cell.
//!
//! Where one density is absent, the integrand is replaced by its exact limit. The integral is infinite if that limit
//! is, or if quadrature proves it to be.

use std::cmp::Ordering;

use super::cell::Cell;
use super::terms::split_integrand;
use crate::budget;
use crate::definition::{Approach, Distribution, Functional, Limit, Site};
use crate::error::{Cause, Error, Result};
use crate::expr::{Expr, Name};
use crate::geometry::moments::weight_in;
use crate::integrate::Weight;
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::{Field, Real};
use crate::tape::Tape;

/// The symbols for the logarithms of the two densities' masses.
pub(super) const LOG_MASSES: [&str; 2] = ["#log_mass", "#log_mass'"];
/// The symbol that tends to zero from above in a [limit](limit_in_epsilon).
pub(super) const EPSILON: &str = "#epsilon";

/// One integral ∫ F(P, Q) of a divergence, ready to be evaluated in any precision.
pub(super) enum Integral {
    /// Its integrand is zero in every cell.
    Zero,
    /// With this sign.
    Infinite(Ordering),
    Sum {
        /// The sum over the cells that are single outcomes.
        outcomes: Tape,
        /// The integral over each of the others.
        ranges: Vec<Integrator>,
    },
}

/// The value of an [`Integral`].
pub(super) enum Total<R> {
    Finite(R),
    /// With the signs that it may have.
    Infinite(Vec<Ordering>),
}

impl Integral {
    /// `inputs` has the values of [`Integrands::names`].
    pub(super) fn total<R: Real>(&self, inputs: &[R]) -> Result<Total<R>> {
        let (outcomes, ranges) = match self {
            Self::Zero => return Ok(Total::Finite(R::exact(0.0))),
            Self::Infinite(sign) => return Ok(Total::Infinite(vec![*sign])),
            Self::Sum { outcomes, ranges } => (outcomes, ranges),
        };

        let mut total = outcomes.eval(inputs).swap_remove(0);
        for range in ranges {
            let integrals = range.integrals(inputs);
            match integrals.map_err(|failure| failure.explain::<R>("the divergence's integral")) {
                Ok(integrals) => total = total + &integrals[0],
                Err(error) if error.cause() == Some(Cause::Diverges) => {
                    return Ok(Total::Infinite(vec![Ordering::Greater, Ordering::Less]));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Total::Finite(total))
    }
}

/// What the integrands of one divergence, between one pair of points, have in common.
pub(super) struct Integrands<'a> {
    pub site: &'a Site<'a>,
    pub family: &'a Distribution,
    pub cells: &'a [Cell],
    /// The symbols of both points, and then [`LOG_MASSES`].
    pub names: &'a [Name],
    pub is_kl: bool,
}

impl Integrands<'_> {
    /// The integral of `integrand`, a function of the two densities and the variables.
    pub(super) fn integral(&self, integrand: &Expr) -> Result<Integral> {
        let mut outcomes = Vec::new();
        let mut ranges = Vec::new();

        for cell in self.cells {
            budget::check()?;
            let own = match self.in_cell(integrand, cell)? {
                Limit::Finite(own) => own,
                Limit::Infinite(direction) => return self.infinite(&direction, cell),
            };
            if self.vanishes_by_equality(&own, cell) || own.is_zero() {
                continue;
            }

            if cell.is_single_outcome() {
                let [p, q] = normalised_densities(cell);
                outcomes.push(Functional::integrand_of(&own, &p, &q));
            } else {
                ranges.push((cell, own));
            }
        }
        if outcomes.is_empty() && ranges.is_empty() {
            return Ok(Integral::Zero);
        }

        Ok(Integral::Sum {
            outcomes: Tape::compile(&[Expr::sum(outcomes)], self.names),
            ranges: ranges
                .iter()
                .map(|(cell, own)| self.integrator(own, cell))
                .collect::<Result<_>>()?,
        })
    }

    /// `integrand` in `cell`, in the limit as any absent density tends to zero.
    fn in_cell(&self, integrand: &Expr, cell: &Cell) -> Result<Limit> {
        let own = cell.restrict(integrand);
        let absent = match &cell.densities {
            [None, _] => Functional::P,
            [_, None] => Functional::Q,
            [Some(_), Some(_)] => return Ok(Limit::Finite(own)),
        };
        limit_in_epsilon(self.site, &own.replace(absent, &Expr::symbol(EPSILON)))
    }

    /// Whether the two densities agree on one range of several, and the integrand is then zero, as no quadrature
    /// could show.
    fn vanishes_by_equality(&self, integrand: &Expr, cell: &Cell) -> bool {
        self.cells.len() > 1
            && !cell.is_single_outcome()
            && !self.family.normalize
            && cell.has_equal_densities(self.site)
            && self
                .site
                .vanishes(&integrand.replace(Functional::Q, &Expr::symbol(Functional::P)))
    }

    /// The integrand is infinite, with the sign of `direction`, wherever the one density in `cell` is positive.
    fn infinite(&self, direction: &Expr, cell: &Cell) -> Result<Integral> {
        let [present, _] = normalised_densities(cell);
        let present = present.substitute(|name| LOG_MASSES.contains(&name).then(|| 0.into()));
        let is_positive = cell.sign_inside(self.site, &present) == Some(Ordering::Greater);

        match self.site.sign(direction) {
            Some(sign) if sign.is_ne() && is_positive => Ok(Integral::Infinite(sign)),
            _ => Err(no_limit()),
        }
    }

    /// The quadrature of `integrand` over `cell`, as a sum of weights (powers of P and Q, times the rest) with their
    /// coefficients.
    fn integrator(&self, integrand: &Expr, cell: &Cell) -> Result<Integrator> {
        let domain = self.site.domain();
        let terms = split_integrand(domain, self.family, integrand)?;
        let (weights, coefficients): (Vec<Weight>, Vec<Expr>) = terms.into_iter().unzip();

        let paired = domain.paired();
        let [p, q] = normalised_densities(cell).map(|density| {
            cell.distribution(self.family, density)
                .with_exact_zeros(&paired)
        });
        // A product of powers of the densities may have its mass where neither of them has.
        let guides = weights
            .iter()
            .filter(|weight| !is_one_density(weight))
            .map(|weight| p.pow(&weight.power) * q.pow(&weight.second_power))
            .collect();

        let components = move |frame: &Frame<'_>| {
            let logs = frame.graph.compile(&frame.logs, frame.names, frame.wires);
            let coefficients = frame.graph.compile(&coefficients, frame.names, frame.wires);
            let term = |(index, coefficient)| weight_in(frame, index, &logs) * coefficient;
            Ok(vec![
                frame
                    .graph
                    .zero()
                    .total(coefficients.into_iter().enumerate().map(term)),
            ])
        };

        Integrator::new(Problem {
            variables: cell.variables.clone(),
            names: self.names.to_vec(),
            parameters: Vec::new(),
            densities: vec![p, q],
            guides,
            extras: weights.iter().map(Weight::to_expr).collect(),
            is_polynomial: self.is_kl,
            components: Box::new(components),
            natural_scales: Vec::new(),
        })
    }
}

/// Whether the powers of the densities in `weight` make just one or the other.
fn is_one_density(weight: &Weight) -> bool {
    (weight.power.is_one() && weight.second_power.is_zero())
        || (weight.power.is_zero() && weight.second_power.is_one())
}

/// The densities over their masses. One that is absent, and so is no longer in the integrand, repeats the other.
fn normalised_densities(cell: &Cell) -> [Expr; 2] {
    let normalised = |point: usize| {
        Some(cell.densities[point].as_ref()? / Expr::symbol(LOG_MASSES[point]).exp())
    };
    match [0, 1].map(normalised) {
        [Some(p), Some(q)] => [p, q],
        [Some(only), None] | [None, Some(only)] => [only.clone(), only],
        [None, None] => [0.into(), 0.into()],
    }
}

/// The limit of `expr` at `site`, as [`EPSILON`] tends to zero.
pub(super) fn limit_in_epsilon(site: &Site<'_>, expr: &Expr) -> Result<Limit> {
    let approach = Approach {
        site,
        epsilon: EPSILON.into(),
    };
    approach.limit(expr).ok_or_else(no_limit)
}

/// The refusal of an integrand with no limit where a density is zero. Its cause says that more precision would not
/// help.
fn no_limit() -> Error {
    Error::not_computed(
        "the divergence could not be computed: its integrand has no known limit where a density is zero",
    )
    .caused_by(Cause::Exhausted)
}
