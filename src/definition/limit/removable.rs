//! Removable points, at which a model divides zero by zero.

use rustc_hash::FxHashMap;

use super::expansion::Locus;
use super::filler::Filler;
use super::series::{Obstacle, Outcome};
use crate::budget;
use crate::definition::point::Point;
use crate::definition::site::Site;
use crate::definition::source::{Definition, Source};
use crate::error::{Error, Result};
use crate::expr::{Choice, Expr, Name};

/// The most loci (surfaces on which a divisor vanishes) that may meet at one point. One is filled in each pass.
const MAX_LOCI: usize = 6;
/// The geometry takes three derivatives of a potential, and two of anything else at each point.
const POTENTIAL_ORDER: i64 = 3;
const DIVERGENCE_ORDER: i64 = 2;

/// What became of an expression at a point.
pub(super) enum Filling {
    /// It divides by nothing that is zero here. Its derivatives here are those of the original, or their limits.
    Regular(Expr),
    /// The divisor is zero here, and leaves a pole.
    Pole(Expr),
    /// A divisor is zero here, and there is no series to say more.
    Unknown,
}

/// The refusal for a distribution that divides by `divisor`.
pub(super) fn undefined(divisor: &Expr) -> Error {
    Error::not_computed(format!(
        "the distribution is undefined at this point, where `{divisor}` is zero, and no limit was found"
    ))
}

impl Site<'_> {
    /// `expr` through its removable singularities, with derivatives right up to `order` in each parameter.
    pub(super) fn fill(&self, expr: &Expr, order: i64) -> Filling {
        let mut expr = self.with_branches_taken(expr);

        for _ in 0..MAX_LOCI {
            // Each locus is tried on the same expression, since a Taylor polynomial could hide the pole on another.
            // Only the filling on the innermost, which is tried last, is kept.
            let mut filled = None;
            for divisor in self.vanishing_divisors(&expr).into_iter().rev() {
                match self.fill_zero_of(&divisor, &expr, order) {
                    Ok(regular) => filled = Some(regular),
                    Err(Obstacle::Pole) => return Filling::Pole(divisor),
                    Err(Obstacle::Unknown) => return Filling::Unknown,
                }
            }

            match filled {
                Some(filled) => expr = filled,
                None => return Filling::Regular(expr),
            }
        }

        if self.divides_by_zero(&expr) {
            Filling::Unknown
        } else {
            Filling::Regular(expr)
        }
    }

    /// `expr` with its singularity filled in along the locus on which `divisor` vanishes.
    fn fill_zero_of(&self, divisor: &Expr, expr: &Expr, order: i64) -> Outcome<Expr> {
        let filler = Filler {
            site: self,
            locus: self.locus(divisor).ok_or(Obstacle::Unknown)?,
            order,
        };
        filler.fill(expr)
    }

    /// An expression that divides by nothing that is zero here, and whose value here is the limit of `expr`.
    pub(crate) fn regular_value(&self, expr: &Expr) -> Option<Expr> {
        match self.fill(expr, 0) {
            Filling::Regular(regular) => Some(regular),
            Filling::Pole(_) | Filling::Unknown => None,
        }
    }

    /// `expr` with the values put in, or its limit where that would divide by zero.
    pub(crate) fn bind_in_limit(&self, expr: &Expr) -> Option<Expr> {
        Some(self.bind(&self.regular_value(expr)?))
    }

    /// `expr` without the choices that are settled throughout a neighbourhood of the point.
    fn with_branches_taken(&self, expr: &Expr) -> Expr {
        expr.transform(|part| {
            let choice = Choice::of(part)?;
            let gap = choice.gap();
            if !self.settles(&gap) || self.divides_by_zero(&gap) {
                return None;
            }
            Some(choice.taken(self.strict_sign(&gap)?).clone())
        })
    }

    /// The locus through this point on which `divisor` vanishes, if it has no other zero nearby.
    fn locus(&self, divisor: &Expr) -> Option<Locus> {
        let mut candidates = Vec::new();
        for symbol in divisor.symbols() {
            for place in self.places(divisor, &symbol) {
                let symbol = symbol.clone();
                candidates.push(Locus { symbol, place });
            }
        }

        // If the first coefficient vanished here too, another branch of zeros would cross this one.
        candidates.into_iter().find(|locus| {
            let first = locus.first_term(self, divisor);
            first.is_ok_and(|term| term.order > 0 && !self.vanishes(&term.coefficient))
        })
    }

    /// Expressions for `symbol` that pass through this point, and along which `divisor` may vanish: the roots of its
    /// parts that vanish here, and then the symbol's own value.
    fn places(&self, divisor: &Expr, symbol: &Name) -> Vec<Expr> {
        let Some(value) = self.value(symbol) else {
            return Vec::new();
        };

        let mut places = Vec::new();
        for part in divisor.subexpressions() {
            if part.mentions(symbol) && self.settles(part) && self.vanishes(part) {
                let roots = part.solve(symbol, 0.into()).into_iter().flatten();
                places.extend(roots.filter(|root| self.vanishes(&(root - value))));
            }
        }
        places.push(value.clone());
        places
    }
}

impl Definition {
    /// A model that is regular at `point` and has this one's limit for its geometry there, and only there.
    /// `None` if this one is regular already, or no series settles the matter.
    pub(crate) fn filled_at(&self, point: &Point) -> Result<Option<Self>> {
        let filled = self.source_filled_at(point);
        // Algebra that was stopped early fails to see zeros, and so takes a removable point for something else.
        budget::check()?;
        Ok(filled?.map(|source| self.with_source(source)))
    }

    fn source_filled_at(&self, point: &Point) -> Result<Option<Source>> {
        let site = Site::new(self, point);
        let order = match self.source {
            Source::Potential(_) => POTENTIAL_ORDER,
            _ => DIVERGENCE_ORDER,
        };

        let mut fillings = FxHashMap::default();
        let mut has_changed = false;
        for expr in self.source.expressions() {
            match site.fill(expr, order) {
                Filling::Regular(regular) => {
                    has_changed |= regular != *expr;
                    fillings.insert(expr, regular);
                }
                Filling::Pole(divisor) if self.distribution().is_some() => {
                    return Err(undefined(&divisor));
                }
                Filling::Pole(_) | Filling::Unknown => return Ok(None),
            }
        }

        let mut source = self.source.map(|expr| fillings[expr].clone());
        if let Source::Distribution(distribution, functional) = &mut source {
            site.drop_receded_bounds(distribution, &self.domain.active_inequalities(point)?);
            if let Some(limit) = functional.limit_at(&site) {
                *functional = limit;
                has_changed = true;
            }
        }
        Ok(has_changed.then_some(source))
    }
}
