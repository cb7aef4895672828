//! Rational functions, which no substitution turns into a gamma or beta integral.
//!
//! Partial fractions and Hermite's reduction (Bronstein, 2005, section 2.2) leave a simple fraction for each factor of
//! the denominator. Over the whole line, their integrals are the residues.

use super::axis::Axis;
use super::polynomial::Polynomial;
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::real::Field;

/// The highest degree of a denominator. A family's third moments have about twelve.
const MAX_DEGREE: usize = 40;

/// A factor `base`^`order` of a denominator.
#[derive(Clone, Copy)]
pub(super) struct Pole<'a> {
    pub base: Exact<'a>,
    pub order: i32,
}

impl<'a> Pole<'a> {
    /// The first factor of the denominator of `function` that depends on `x`, if its power is whole.
    pub(super) fn of(function: Exact<'a>, x: Exact<'a>) -> Option<Self> {
        let (_, primes) = function.primes()?;
        let (base, power) = primes
            .into_iter()
            .find(|(prime, power)| prime.depends_on(&[x]) && *power < 0.into())?;
        Some(Self {
            base,
            order: -x.algebra.number(power).as_integer()?,
        })
    }

    /// What is left of `function` when it is multiplied by this factor.
    pub(super) fn cleared_from(self, function: Exact<'a>) -> Exact<'a> {
        function * self.base.powi(self.order)
    }
}

/// The integral of `function`, if it is rational, and each factor of its denominator has [`Roots`] off the axis.
pub(super) fn by_partial_fractions<'a>(function: Exact<'a>, axis: Axis<'a>) -> Option<Exact<'a>> {
    let x = axis.x;
    let algebra = x.algebra;
    if !function.has_only(x, &|atom| matches!(atom, Atom::Symbol(_))) {
        return None;
    }

    let mut cleared = function;
    let mut factors = Vec::new();
    while let Some(pole) = Pole::of(cleared.separate(&[x])?.first()?.0, x) {
        factors.push(Factor::read(pole, axis)?);
        cleared = pole.cleared_from(cleared).known()?;
    }
    let mut numerator = Polynomial::read(cleared, x)?;

    let degree = factors
        .iter()
        .map(Factor::degree)
        .fold(0, usize::saturating_add);
    let is_bounded = axis.width().is_some();
    if degree > MAX_DEGREE || !(is_bounded || numerator.degree()? + 2 <= degree) {
        return None;
    }

    let mut integrals = Vec::new();
    while let Some(factor) = factors.pop() {
        let one = Polynomial::constant(algebra.number(1));
        let bases = factors
            .iter()
            .flat_map(|own| std::iter::repeat_n(&own.base, own.order));
        let cofactor = bases.fold(one, |product, base| &product * base);
        integrals.push(factor.take_from(&mut numerator, &cofactor, axis)?);
    }

    let antiderivative = numerator.antiderivative();
    integrals.push(change_over(axis, |end| antiderivative.at(end)));
    algebra.sum(integrals).known()
}

/// The change in a function between the ends, with nothing from an end that is infinite.
fn change_over<'a>(axis: Axis<'a>, function: impl Fn(Exact<'a>) -> Exact<'a>) -> Exact<'a> {
    let at = |end: Option<Exact<'a>>| end.map_or(axis.x.ratio(0, 1), &function);
    at(axis.upper) - at(axis.lower)
}

/// A factor `base`^`order` of a denominator.
struct Factor<'a> {
    base: Polynomial<'a>,
    order: usize,
    roots: Roots<'a>,
}

impl<'a> Factor<'a> {
    fn read(pole: Pole<'a>, axis: Axis<'a>) -> Option<Self> {
        let base = Polynomial::read(pole.base, axis.x)?;
        Some(Self {
            roots: Roots::of(&base, axis)?,
            order: pole.order.try_into().ok()?,
            base,
        })
    }

    fn degree(&self) -> usize {
        self.base.degree().unwrap_or(0).saturating_mul(self.order)
    }

    /// Takes this factor's partial fractions from `numerator`/(factor × `cofactor`), and gives their integral.
    /// What is left is the new `numerator`, over `cofactor`.
    fn take_from(
        &self,
        numerator: &mut Polynomial<'a>,
        cofactor: &Polynomial<'a>,
        axis: Axis<'a>,
    ) -> Option<Exact<'a>> {
        let algebra = axis.x.algebra;
        let f = &self.base;
        let slope = f.derivative();
        let over_cofactor = cofactor.inverse_modulo(f)?;
        let over_slope = slope.inverse_modulo(f)?;

        let mut integrals = Vec::new();
        // What the reduction of the higher powers adds to the next fraction.
        let mut carried = Polynomial::constant(algebra.number(0));
        for order in (1..=i32::try_from(self.order).ok()?).rev() {
            let own = (&numerator.modulo(f)? * &over_cofactor).modulo(f)?;
            *numerator = (&*numerator - &(&own * cofactor)).divided_by(f)?.quotient;
            let top = &own + &carried;
            if order == 1 {
                integrals.push(self.roots.integral(&top, axis)?);
                break;
            }

            // With top = s f′ + t f and n the order, ∫ top/fⁿ = −s/((n − 1) f^(n−1)) + ∫ (t + s′/(n − 1))/f^(n−1).
            let s = (&top * &over_slope).modulo(f)?;
            let t = (&top - &(&s * &slope)).divided_by(f)?.quotient;
            let s = s.times(algebra.number(1) / (order - 1));
            integrals.push(change_over(axis, |end| {
                -s.at(end) / f.at(end).powi(order - 1)
            }));
            carried = &t + &s.derivative();
        }
        Some(algebra.sum(integrals))
    }
}

/// The kinds of factor whose simple fractions can be integrated. None has a root on the axis.
enum Roots<'a> {
    /// `lead` (x − `root`).
    Real {
        lead: Exact<'a>,
        root: Exact<'a>,
    },
    Conjugate(DefiniteQuadratic<'a>),
    /// `lead` (x⁴ + `p` x² + `q`), on the whole line or from 0 to infinity.
    Even {
        lead: Exact<'a>,
        p: Exact<'a>,
        q: Exact<'a>,
    },
}

impl<'a> Roots<'a> {
    fn of(factor: &Polynomial<'a>, axis: Axis<'a>) -> Option<Self> {
        match *factor.coefficients() {
            [constant, lead] => {
                let root = -constant / lead;
                let is_below = axis.lower.is_some_and(|lower| (lower - root).is_positive());
                let is_above = axis.upper.is_some_and(|upper| (root - upper).is_positive());
                (is_below || is_above).then_some(Self::Real { lead, root })
            }
            [_, _, _] => DefiniteQuadratic::of(factor).map(Self::Conjugate),
            [constant, linear, square, cube, lead] if linear.is_zero() && cube.is_zero() => {
                let p = square / lead;
                let q = constant / lead;
                let is_definite =
                    (q * 4 - p.powi(2)).is_positive() || (p.is_positive() && q.is_positive());
                let has_even_ends =
                    axis.upper.is_none() && axis.lower.is_none_or(|lower| lower.is_zero());
                (is_definite && has_even_ends).then_some(Self::Even { lead, p, q })
            }
            _ => None,
        }
    }

    /// The integral of `top` over the factor, which has a higher degree. A logarithm that grows at an infinite end is
    /// left out, since those of all the factors cancel.
    fn integral(&self, top: &Polynomial<'a>, axis: Axis<'a>) -> Option<Exact<'a>> {
        let algebra = axis.x.algebra;
        match *self {
            Self::Real { lead, root } => {
                Some(top.coefficient(0) / lead * change_over(axis, |end| (end - root).log()))
            }
            Self::Conjugate(DefiniteQuadratic {
                lead,
                centre,
                height,
            }) => {
                let logarithm =
                    change_over(axis, |end| ((end - centre).powi(2) + height.powi(2)).log());
                let infinite_ends =
                    i32::from(axis.lower.is_none()) + i32::from(axis.upper.is_none());
                let angle = change_over(axis, |end| {
                    algebra.call(Func::Atan, &[(end - centre) / height])
                }) + algebra.pi() * infinite_ends / 2;
                Some((top.coefficient(1) * logarithm / 2 + top.at(centre) * angle / height) / lead)
            }
            Self::Even { lead, p, q } => {
                let is_even = top.coefficient(1).is_zero() && top.coefficient(3).is_zero();
                let halves = match axis.lower {
                    None => 2,
                    Some(_) if is_even => 1,
                    Some(_) => return None,
                };

                // From 0 on, x² over the factor gives π/(2 √(2√q + p)), and 1 over it gives that over √q.
                // For a negative p that sum would cancel.
                let root = q.sqrt();
                let width = if (-p).is_positive() {
                    (q * 4 - p.powi(2)).sqrt() / (root * 2 - p).sqrt()
                } else {
                    (root * 2 + p).sqrt()
                };
                let weight = top.coefficient(2) + top.coefficient(0) / root;
                Some(weight * algebra.pi() * halves / (width * lead * 2))
            }
        }
    }
}

/// `lead` ((x − `centre`)² + `height`²), a quadratic whose roots are `centre` ± i `height`.
#[derive(Clone, Copy)]
struct DefiniteQuadratic<'a> {
    lead: Exact<'a>,
    centre: Exact<'a>,
    height: Exact<'a>,
}

impl<'a> DefiniteQuadratic<'a> {
    /// `None` unless `polynomial` is a quadratic that is proved to have no real root.
    fn of(polynomial: &Polynomial<'a>) -> Option<Self> {
        let [constant, linear, lead] = *polynomial.coefficients() else {
            return None;
        };
        let centre = -linear / lead / 2;
        let height_squared = constant / lead - centre.powi(2);
        height_squared.is_positive().then(|| Self {
            lead,
            centre,
            height: height_squared.sqrt(),
        })
    }

    /// The mean of its logarithm under the Cauchy density that is proportional to 1/`other`.
    ///
    /// With z its lower root, log|x − z|² is harmonic above the line. By Poisson's formula for the half-plane, its
    /// mean is its value at the upper root of `other`.
    fn mean_logarithm(self, other: Self) -> Exact<'a> {
        let distance_squared =
            (other.centre - self.centre).powi(2) + (other.height + self.height).powi(2);
        (self.lead * distance_squared).log()
    }
}

/// ∫ (c + Σ c_k log Q_k)/Q dx over the whole line, for quadratics Q and Q_k with no real root.
pub(super) fn with_logarithms<'a>(function: Exact<'a>, axis: Axis<'a>) -> Option<Exact<'a>> {
    let x = axis.x;
    let algebra = x.algebra;
    let pole = Pole::of(function, x)?;
    if pole.order != 1 || !axis.is_whole_line() {
        return None;
    }
    let quadratic = |value: Exact<'a>| DefiniteQuadratic::of(&Polynomial::read(value, x)?);
    let denominator = quadratic(pole.base)?;

    let mut means = Vec::new();
    for (part, coefficient) in pole.cleared_from(function).separate(&[x])? {
        means.push(match part.as_atom() {
            Some(Atom::Log(argument)) => {
                coefficient * quadratic(argument)?.mean_logarithm(denominator)
            }
            _ if part.is_one() => coefficient,
            _ => return None,
        });
    }

    // ∫ dx/Q = π/(lead × height).
    (algebra.sum(means) * algebra.pi() / (denominator.lead * denominator.height)).known()
}
