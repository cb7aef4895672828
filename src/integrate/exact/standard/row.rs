//! Which row of the table a term belongs to, if any.

use super::outer::Outer;
use super::range::Range;
use super::term::{End, Term};
use crate::real::Field;

/// How much of the table may be used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Table {
    /// The gamma, beta, Gaussian and Bessel integrals. Their values are the shortest, so they are always tried first.
    Basic,
    /// With exponential integrals, polylogarithms, and derivatives in an order.
    Special,
    /// With ₁F₁ and ₂F₁ too. Sums of those do not cancel, so they serve only a density whose own integral needs them.
    Whole,
}

/// A kind of term. F is its [outer](Outer) factor, and Lᵐ is logᵐ(u).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Row {
    /// uᵐ exp(−r u − q u²), where q ≠ 0 or the range is finite.
    Gaussian,
    /// u^(a−1) (1 − u)^(b−1), with the logarithms of both.
    Beta,
    /// u^(a−1) exp(−r u) Lᵐ on the half-line.
    Gamma,
    /// The same on the unit interval, for r > 0.
    IncompleteGamma,
    /// u^(a−1) exp(−r u − s/u) Lᵐ.
    Bessel,
    /// u^(a−1) (1 − u)^(b−1) exp(−r u).
    Kummer,
    /// u^(a−1) (1 − u)^(b−1) Fᵖ.
    Euler,
    /// A polynomial times Fᵖ logᵏ(F), and perhaps an exponential of F or of F².
    Shifted,
    /// u^(a−1) log(F).
    Logarithm,
    /// u^(a−1) exp(−r u) Lᵐ/Fⁿ.
    GammaWithPole,
    /// u^(a−1) exp(−r u − s/u)/Fⁿ, where a is half an odd number, and the pole is at −√(s/r).
    BesselWithPole,
    /// Whole powers of u and 1 − u over Fⁿ, with logarithms at this end.
    Polylogarithm(End),
    /// u^(a−1) Lᵐ/(1 + u)ⁿ, times a whole power of 1 − u.
    Alternating,
    /// Several poles, with each of which alone the term has a row.
    PartialFractions,
}

impl Row {
    pub(super) fn of(term: &Term<'_>, range: Range) -> Option<Self> {
        match term.outer[..] {
            [] => Self::without_outer(term, range),
            [outer] => Self::with_outer(term, outer, range),
            _ => {
                let mut poles = term.outer.iter();
                poles
                    .all(|own| {
                        own.pole_order().is_some() && Self::with_outer(term, *own, range).is_some()
                    })
                    .then_some(Self::PartialFractions)
            }
        }
    }

    /// The least table that has `term`, which is of this row.
    pub(super) fn table(self, term: &Term<'_>) -> Table {
        match self {
            Self::Gaussian | Self::Beta | Self::Gamma => Table::Basic,
            Self::IncompleteGamma | Self::Bessel if !term.has_logs() => Table::Basic,
            Self::Kummer | Self::Euler => Table::Whole,
            _ => Table::Special,
        }
    }

    fn without_outer(term: &Term<'_>, range: Range) -> Option<Self> {
        let has_rate = !term.decay.linear.is_zero();
        if !term.decay.square.is_zero() {
            return term.degree().map(|_| Self::Gaussian);
        }

        match range {
            Range::Line => None,
            Range::HalfLine if !has_rate => None,
            Range::HalfLine if term.is_flat_at_zero() => Some(Self::Bessel),
            Range::HalfLine => Some(Self::Gamma),
            Range::Unit if term.is_flat_at_zero() => None,
            Range::Unit if !has_rate => Some(Self::Beta),
            Range::Unit if term.degree().is_some() => Some(Self::Gaussian),
            Range::Unit if term.at_one.is_absent() && term.decay.linear.is_positive() => {
                Some(Self::IncompleteGamma)
            }
            Range::Unit => (!term.has_logs()).then_some(Self::Kummer),
        }
    }

    fn with_outer<'a>(term: &Term<'a>, outer: Outer<'a>, range: Range) -> Option<Self> {
        let decay = term.decay;
        let has_rate = !decay.linear.is_zero();
        let is_polynomial = term.degree().is_some();

        if !decay.square.is_zero() {
            let is_centred = (decay.linear * outer.slope).equals(decay.square * outer.constant * 2);
            return (is_polynomial && is_centred && decay.square.is_positive())
                .then_some(Self::Shifted);
        }
        match range {
            Range::Line => None,
            Range::HalfLine if !has_rate => None,
            Range::HalfLine if is_polynomial => Some(Self::Shifted),
            Range::HalfLine => Self::with_pole_on_half_line(term, outer),
            Range::Unit if term.is_flat_at_zero() => None,
            Range::Unit if has_rate => (is_polynomial
                && (decay.linear * outer.slope).is_positive())
            .then_some(Self::Shifted),
            Range::Unit if is_polynomial => Some(Self::Shifted),
            Range::Unit => Self::of_beta_with_outer(term, outer),
        }
    }

    fn with_pole_on_half_line<'a>(term: &Term<'a>, outer: Outer<'a>) -> Option<Self> {
        outer.pole_order()?;
        if !term.is_flat_at_zero() {
            return Some(Self::GammaWithPole);
        }

        let is_half_odd = (term.at_zero.shape * 2).as_integer()? % 2 != 0;
        let is_symmetric = (outer.constant / outer.slope)
            .powi(2)
            .equals(term.decay.reciprocal / term.decay.linear);
        (is_half_odd && is_symmetric && !term.has_logs()).then_some(Self::BesselWithPole)
    }

    fn of_beta_with_outer<'a>(term: &Term<'a>, outer: Outer<'a>) -> Option<Self> {
        let is_whole = |end: End| term.at(end).shape.as_integer().is_some();
        let is_rational = |end: End| is_whole(end) && term.at(end).logs == 0;

        if outer.pole_order().is_some() {
            for end in [End::Zero, End::One] {
                if is_whole(end) && is_rational(end.opposite()) {
                    return Some(Self::Polylogarithm(end));
                }
            }
            if is_rational(End::One) && outer.constant.equals(outer.slope) {
                return Some(Self::Alternating);
            }
        }

        match outer.logs {
            _ if term.has_logs() => None,
            0 => Some(Self::Euler),
            1 if outer.power.is_zero() && term.at_one.is_absent() && !is_whole(End::Zero) => {
                Some(Self::Logarithm)
            }
            _ => None,
        }
    }
}
