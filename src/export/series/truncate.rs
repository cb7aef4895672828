//! How many terms a series gets, and its cases.

use super::atoms::{Atoms, LOG_VARIABLE};
use super::bounds::{Region, Sized, TELLING_ORDERS, majorant, telling_terms};
use super::expansion::{Assumption, Case, Expansion};
use super::laurent::{Obstacle, Outcome, Ring, Series};
use super::polynomial::Polynomial;
use super::samples::Samples;
use super::write::two_digits;
use super::{Site, Truncated};
use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::{Condition, Expr};
use crate::real::Real;

/// The first attempt keeps this many orders of h.
const FIRST_LENGTH: i64 = 7;
/// No attempt keeps more orders of t.
const MAX_LENGTH: i64 = 96;
/// A series has at most this many terms, counting each term of each coefficient, but never under [`MIN_ORDERS`] orders.
const MAX_TERMS: usize = 30;
const MIN_ORDERS: usize = 3;
/// The remainder is 2^this times those coefficients, for the ones after them.
const LOG2_SAFETY: f64 = 1.0;
/// The relative remainder that is sought where the plain formula takes over.
const TARGET: f64 = 1e-10;
/// A number of the series must be known to this many bits.
const ACCURATE_BITS: f64 = 56.0;
/// At most this many conditions are split on, one inside another.
const MAX_SPLITS: usize = 4;

/// The search for the series of one formula at one site.
pub(super) struct Search<'a> {
    pub site: &'a Site,
    pub formula: &'a Expr,
    pub algebra: &'a Algebra,
    pub samples: &'a Samples<'a>,
    pub work: &'a Meter,
}

/// What one attempt found.
struct Attempt {
    series: Series,
    region: Region,
    /// How many of its coefficients that are not zero go into the value.
    kept: usize,
    /// How many more orders the next attempt should have, which is 0 if they would change nothing.
    missing: i64,
}

impl Search<'_> {
    /// The series where `assumptions` hold, with a branch for each further condition that it depends on.
    pub(super) fn in_cases(&self, assumptions: &[Assumption]) -> Option<Truncated> {
        let case = Case {
            site: self.site,
            assumptions,
        };
        let mut root = 1;
        loop {
            match self.in_root(&case, root) {
                Ok(truncated) => return Some(truncated),
                Err(Obstacle::Root(higher)) => root = higher,
                Err(Obstacle::Undecided(condition)) if assumptions.len() < MAX_SPLITS => {
                    return self.split(assumptions, &condition);
                }
                Err(_) => return None,
            }
        }
    }

    fn split(&self, assumptions: &[Assumption], condition: &Condition) -> Option<Truncated> {
        let [yes, no] = [true, false].map(|holds| {
            let condition = condition.clone();
            self.in_cases(&[assumptions, &[Assumption { condition, holds }]].concat())
        });
        yes.as_ref().or(no.as_ref())?;

        // A branch without a series has the formula itself.
        let [yes, no] = [yes, no].map(|branch| {
            branch.unwrap_or_else(|| Truncated {
                value: self.formula.clone(),
                remainder: 0.into(),
                radius: 1.0,
                region: Vec::new(),
            })
        });

        let mut region = Vec::new();
        for own in &yes.region {
            let is_shared = no.region.contains(own);
            region.push(own.map(|side| {
                condition.if_else(side, if is_shared { side.clone() } else { 0.into() })
            }));
        }
        let others = no.region.iter().filter(|own| !yes.region.contains(own));
        region.extend(others.map(|own| own.map(|side| condition.if_else(0, side))));

        Some(Truncated {
            value: condition.if_else(yes.value, no.value),
            remainder: condition.if_else(yes.remainder, no.remainder),
            radius: yes.radius.min(no.radius),
            region,
        })
    }

    /// Makes longer and longer attempts at a series in a `root` of h, and writes the last that succeeds.
    fn in_root(&self, case: &Case<'_>, root: i64) -> Outcome<Truncated> {
        let small = self.site.small_quantity(case.is_above() != Ok(false));
        let mut atoms = Atoms::new(self.algebra, self.samples, &small, root);
        let mut length = FIRST_LENGTH * root;
        let mut best: Option<Attempt> = None;

        loop {
            let attempt = self.attempt(case, &mut atoms, length);
            let more = match attempt {
                Ok(attempt) if attempt.missing == 0 => return self.write(&mut atoms, attempt),
                Ok(attempt) => {
                    let missing = attempt.missing;
                    best = Some(attempt);
                    missing
                }
                Err(Obstacle::TooShort) => length,
                Err(Obstacle::Unknown) => break,
                Err(obstacle) => return Err(obstacle),
            };
            if length >= MAX_LENGTH {
                break;
            }
            length = (length + more).min(MAX_LENGTH);
        }
        self.write(&mut atoms, best.ok_or(Obstacle::Unknown)?)
    }

    fn attempt(&self, case: &Case<'_>, atoms: &mut Atoms<'_>, length: i64) -> Outcome<Attempt> {
        let ring = Ring {
            length,
            work: self.work,
        };
        let mut expansion = Expansion::new(case, ring, atoms);
        let mut series = expansion.of(self.formula)?;
        let region = expansion.region;

        for term in series.terms.iter_mut().filter(|term| atoms.vanishes(term)) {
            *term = Polynomial::default();
        }
        let known = series.orders().count();
        if known == 0 && !series.is_exact {
            return Err(Obstacle::TooShort);
        }

        let wanted = self.orders_wanted(atoms, &series, &region);
        let available = if series.is_exact {
            known
        } else {
            known.saturating_sub(TELLING_ORDERS)
        };
        let is_long = series.terms.len() >= MAX_TERMS * atoms.root as usize;
        let missing =
            if series.is_exact || wanted <= available || (is_long && known <= TELLING_ORDERS) {
                0
            } else {
                // If even the last term matters, there is no telling how many more will.
                let terms = if wanted < known {
                    wanted + TELLING_ORDERS - known
                } else {
                    known.max(TELLING_ORDERS + 1)
                };
                (terms * series.terms.len().div_ceil(known)) as i64
            };
        Ok(Attempt {
            kept: wanted.min(available).max(1),
            missing,
            series,
            region,
        })
    }

    /// How many coefficients it takes to reach the plain formula, or how many fit.
    fn orders_wanted(&self, atoms: &Atoms<'_>, series: &Series, region: &Region) -> usize {
        let root = atoms.root as f64;
        let log2_reach = self
            .samples
            .reach((region.log2_radius * root).exp2())
            .log2()
            / root;
        let sizes: Vec<f64> = series
            .orders()
            .map(|(order, term)| atoms.log2_typical_size(term) + order as f64 * log2_reach)
            .collect();
        let is_enough = |count: &usize| {
            let rest = sizes[*count..].iter().take(TELLING_ORDERS);
            rest.map(|size| (size + LOG2_SAFETY + 1.0 - sizes[0]).exp2())
                .sum::<f64>()
                <= TARGET
        };
        let accurate = (1..sizes.len()).find(is_enough).unwrap_or(sizes.len());

        let mut terms = 0;
        let fitting = series.orders().take_while(|(_, coefficient)| {
            terms += coefficient.terms().len();
            terms <= MAX_TERMS
        });
        accurate.min(fitting.count()).max(MIN_ORDERS)
    }

    fn write(&self, atoms: &mut Atoms<'_>, attempt: Attempt) -> Outcome<Truncated> {
        let Attempt {
            mut series,
            region,
            kept,
            ..
        } = attempt;
        let cut = series.orders().nth(kept).map(|(order, _)| order);
        let cut = cut.unwrap_or(series.start + series.terms.len() as i64);
        let bounds = region.essential().ok_or(Obstacle::Unknown)?;
        let remainder =
            majorant(omitted_terms(&series, cut, &region), &bounds).ok_or(Obstacle::Unknown)?;

        let has_log_at_site = series.orders().any(|(order, term)| {
            let mut powers = term
                .terms()
                .iter()
                .map(|term| term.monomial.exponent(LOG_VARIABLE));
            powers.any(|power| power < 0 || (power > 0 && order <= 0))
        });
        if !has_log_at_site && self.site.is_finite() {
            atoms.write_log_as_finite();
        }

        series.terms.truncate((cut - series.start) as usize);
        let mut numbers = series
            .terms
            .iter()
            .flat_map(Polynomial::terms)
            .map(|term| &term.number);
        let is_accurate = numbers.all(|number| {
            number.mid().is_normal() && number.log2_radius() < number.log2_size() - ACCURATE_BITS
        });
        if !is_accurate {
            return Err(Obstacle::Unknown);
        }

        let radius = two_digits(region.log2_radius * atoms.root as f64, f64::floor);
        Ok(Truncated {
            value: atoms.horner(&series),
            remainder: atoms.majorant(&remainder),
            radius: radius.eval(&[]).map_err(|_| Obstacle::Unknown)?,
            region: bounds[1..]
                .iter()
                .map(|bound| atoms.condition(bound))
                .collect(),
        })
    }
}

/// The terms of `series` from the order `cut` on, with a margin for those that are not known.
fn omitted_terms(series: &Series, cut: i64, region: &Region) -> Vec<Sized> {
    let tail = series.tail(cut);
    let mut terms = telling_terms(&tail);

    // Where the known terms give out, the unknown ones are taken to be as large as the first at the radius.
    if !series.is_exact && tail.orders().count() < TELLING_ORDERS {
        let orders = series.terms.len() as i64;
        let first = Series::monomial(series.coefficient(series.start), series.end());
        terms.extend(telling_terms(&first).into_iter().map(|term| Sized {
            log2: term.log2 - region.log2_radius * orders as f64,
            ..term
        }));
    }

    for term in &mut terms {
        term.log2 += LOG2_SAFETY;
    }
    terms
}

impl Site {
    /// What a series is in powers of: h or −h. At a crossing each locus has its own atom, and this is 1.
    fn small_quantity(&self, is_above: bool) -> Expr {
        if self.is_crossing() {
            return 1.into();
        }

        if is_above {
            self.variable.clone()
        } else {
            -&self.variable
        }
    }
}
