//! How many terms a series gets, and what its remainder is made of.

use super::atoms::{Atoms, LOG_VARIABLE};
use super::bounds::{Region, Sized, TELLING_ORDERS, majorant, telling_terms};
use super::cases::Case;
use super::expansion::Expansion;
use super::laurent::{Obstacle, Outcome, Ring, Series};
use super::polynomial::Polynomial;
use super::samples::Samples;
use super::write::two_digits;
use super::{Goal, Site, Truncated};
use crate::algebra::Algebra;
use crate::budget::Meter;
use crate::expr::Expr;
use crate::real::Real;

/// The first attempt keeps this many orders of h. It is short, so that one whose coefficients swell still ends.
const FIRST_LENGTH: i64 = 4;
/// No attempt keeps more orders of t.
const MAX_LENGTH: i64 = 96;
/// A series has at most this many terms, counting each term of each coefficient.
const MAX_TERMS: usize = 30;
/// But it has at least this many coefficients, if they can be found.
const MIN_ORDERS: usize = 3;
/// The remainder is 2^this times the first coefficients that are left out, to cover the later ones.
const LOG2_SAFETY: f64 = 1.0;
/// log₂ of the relative size of a term that can be left out where the plain formula takes over. It is 2·10⁻¹¹.
const LOG2_NEGLIGIBLE: f64 = -35.5;

/// The search for the series of one formula at one site.
pub(super) struct Search<'a> {
    pub goal: Goal,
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
    /// The orders of t that each of its steps kept.
    length: i64,
    /// How many coefficients that are not zero the value should have. There may be fewer.
    wanted: usize,
    /// Whether it is so long that more zeros would prove nothing.
    is_long: bool,
}

impl Attempt {
    /// How many more orders the next attempt should have, which is 0 if they would change nothing.
    fn missing_orders(&self) -> i64 {
        let known = self.series.orders().count();
        if self.series.is_exact || (self.is_long && known <= TELLING_ORDERS) {
            return 0;
        }
        let missing = (self.wanted + TELLING_ORDERS).saturating_sub(known);
        (missing * self.series.terms.len()).div_ceil(known.max(1)) as i64
    }

    /// The order from which terms go into the remainder. `None` if too few are known to make one.
    fn cut(&self) -> Option<i64> {
        let orders: Vec<i64> = self.series.orders().map(|(order, _)| order).collect();
        let kept = if self.series.is_exact {
            self.wanted
        } else if orders.len() > TELLING_ORDERS {
            self.wanted.min(orders.len() - TELLING_ORDERS)
        } else {
            self.is_long.then_some(orders.len())?
        };
        Some(orders.get(kept).copied().unwrap_or(self.series.extent()))
    }

    /// The terms from the order `cut` on, with a margin for those that are not known.
    fn omitted_terms(&self, cut: i64) -> Vec<Sized> {
        let series = &self.series;
        let tail = series.tail(cut);
        let mut terms = telling_terms(&tail);

        // Where only zeros follow, the unknown terms are taken to be as large as the first is at the radius.
        if !series.is_exact && tail.terms.is_empty() {
            let first = Series::monomial(series.coefficient(series.start), series.end());
            terms = telling_terms(&first);
            for term in &mut terms {
                term.log2 -= self.region.log2_radius * series.terms.len() as f64;
            }
        }

        for term in &mut terms {
            term.log2 += LOG2_SAFETY;
        }
        terms
    }
}

impl Search<'_> {
    /// Makes longer and longer attempts at a series in a `root` of h, and writes the last that succeeds.
    pub(super) fn in_root(&self, case: &Case<'_>, root: i64) -> Outcome<Truncated> {
        // At a crossing, each locus has an atom of its own, and t only counts their degree.
        let small = match case.is_above() {
            _ if self.site.is_crossing() => 1.into(),
            Ok(false) => -&self.site.variable,
            _ => self.site.variable.clone(),
        };
        let mut atoms = Atoms::new(self, &small, root);
        let mut length = FIRST_LENGTH * root;
        let mut best = None;

        loop {
            let more = match self.attempt(case, &mut atoms, length) {
                Ok(attempt) if self.goal == Goal::Limit && attempt.series.end() > 0 => {
                    if attempt.series.start < 0 {
                        return Err(Obstacle::Unknown);
                    }
                    match self.on_site(&atoms, &attempt.series) {
                        Some(limit) => return Ok(limit),
                        None => best.insert(attempt).missing_orders(),
                    }
                }
                Ok(attempt) => best.insert(attempt).missing_orders(),
                Err(Obstacle::TooShort) => length * 3 / 4,
                Err(Obstacle::Unknown) => 0,
                Err(obstacle) => return Err(obstacle),
            };
            if more == 0 || length >= MAX_LENGTH {
                break;
            }
            length = (length + more).min(3 * length).min(MAX_LENGTH);
        }

        let mut attempt = best.ok_or(Obstacle::Unknown)?;
        self.regularise(&mut atoms, &mut attempt);
        let truncated = truncated(&atoms, &attempt);
        truncated
            .or_else(|| self.on_site(&atoms, &attempt.series))
            .ok_or(Obstacle::Unknown)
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
        let is_zero_limit = self.goal == Goal::Limit && series.start > 0 && !atoms.any_moves();
        if series.terms.is_empty() && !series.is_exact && !is_zero_limit {
            return Err(Obstacle::TooShort);
        }

        Ok(Attempt {
            wanted: self.orders_wanted(atoms, &series, &region),
            is_long: series.terms.len() >= MAX_TERMS,
            series,
            region,
            length,
        })
    }

    /// How many coefficients it takes to reach the plain formula, or how many fit.
    fn orders_wanted(&self, atoms: &Atoms<'_>, series: &Series, region: &Region) -> usize {
        if self.goal == Goal::Limit {
            return 1;
        }

        let root = atoms.root as f64;
        let log2_reach = self
            .samples
            .reach((region.log2_radius * root).exp2())
            .log2()
            / root;
        let size = |(order, term): (i64, &Polynomial)| {
            atoms.log2_typical_size(term) + order as f64 * log2_reach
        };
        let sizes: Vec<f64> = series.orders().map(size).collect();
        let [first, .., last] = sizes[..] else {
            return MIN_ORDERS;
        };

        // Beyond the known terms, the sizes are taken to fall as they have so far.
        let accurate = match sizes
            .iter()
            .rposition(|size| size - first > LOG2_NEGLIGIBLE)
        {
            Some(index) if index + 1 < sizes.len() => index + 1,
            _ => ((sizes.len() - 1) as f64 * LOG2_NEGLIGIBLE / (last - first).min(-1.0)).ceil()
                as usize,
        };

        // And the coefficients to grow by a term each, unless they are single terms.
        let known = series.orders().map(|(_, term)| term.terms().len());
        let longest = known.clone().max().unwrap_or(1);
        let later = (1..).map(|step| if longest == 1 { 1 } else { longest + step });
        let mut terms = 0;
        let fitting = known.chain(later).take_while(|length| {
            terms += length;
            terms <= MAX_TERMS
        });
        accurate.min(fitting.count()).max(MIN_ORDERS)
    }

    /// Writes what has no value on the site itself in a way that has one.
    fn regularise(&self, atoms: &mut Atoms<'_>, attempt: &mut Attempt) {
        if !self.site.is_finite() {
            return;
        }

        let series = &mut attempt.series;
        let has_log_on_site = series.orders().any(|(order, term)| {
            let mut powers = term
                .terms()
                .iter()
                .map(|term| term.monomial.exponent(LOG_VARIABLE));
            powers.any(|power| power < 0 || (power > 0 && order <= 0))
        });
        if !has_log_on_site {
            atoms.write_log_as_finite();
        }

        if self.site.is_crossing() {
            series.keep_coefficients(attempt.wanted + TELLING_ORDERS);
            for term in &mut series.terms {
                *term = atoms.divided_out(term);
            }
        }
    }

    /// The value on the site itself, which needs no remainder.
    fn on_site(&self, atoms: &Atoms<'_>, series: &Series) -> Option<Truncated> {
        let value = Series::from(series.coefficient(0));
        // An atom such as h⁻ᵃ might keep a later term from vanishing.
        let is_removable = self.site.is_finite() && series.start >= 0 && !atoms.any_moves();
        (is_removable && is_accurate(&value, atoms.goal)).then(|| Truncated {
            value: atoms.horner(&value),
            remainder: 0.into(),
            radius: 0.0,
            region: Vec::new(),
        })
    }
}

fn truncated(atoms: &Atoms<'_>, attempt: &Attempt) -> Option<Truncated> {
    let cut = attempt.cut()?;
    let bounds = attempt.region.essential()?;
    let remainder = majorant(attempt.omitted_terms(cut), &bounds)?;
    let value = attempt.series.head(cut);
    let radius = two_digits(bounds[0].log2 * atoms.root as f64, f64::floor)
        .eval(&[])
        .ok()?;

    let mut region = bounds[1..].to_vec();
    if !attempt.series.is_exact {
        let lost = (attempt.length - attempt.series.terms.len() as i64).max(0);
        region.extend(
            attempt
                .region
                .beyond_known_terms(&bounds, attempt.length, lost),
        );
    }

    is_accurate(&value, atoms.goal).then(|| Truncated {
        value: atoms.horner(&value),
        remainder: atoms.majorant(&remainder),
        radius,
        region: region.iter().map(|bound| atoms.condition(bound)).collect(),
    })
}

/// Whether each number of `series` is known to all the bits that are written, and is in the range of doubles.
fn is_accurate(series: &Series, goal: Goal) -> bool {
    let mut terms = series.terms.iter().flat_map(Polynomial::terms);
    terms.all(|term| {
        let number = &term.number;
        number.mid().is_normal() && number.log2_radius() < number.log2_size() - goal.bits() as f64
    })
}
