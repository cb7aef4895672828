//! Functions with one pole, which no substitution turns into a gamma or beta integral.

use super::axis::Axis;
use crate::algebra::{Atom, Exact};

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

/// ∫ polynomial/(a + b x)^k dx over a finite interval that the pole lies outside.
///
/// In t = a + b x the integrand is a sum of whole powers of t.
pub(super) fn over_interval<'a>(function: Exact<'a>, axis: Axis<'a>) -> Option<Exact<'a>> {
    let x = axis.x;
    let lower = axis.lower?;
    let upper = axis.upper?;
    let pole = Pole::of(function, x)?;
    let [a, b] = pole.base.coefficients(x)?[..] else {
        return None;
    };

    let first = a + b * lower;
    let last = a + b * upper;
    if !(first * last).is_positive() {
        return None;
    }

    // ∫ t^(n − 1) dt.
    let integral_of_power = |n: i32| {
        if n == 0 {
            (last / first).log()
        } else {
            (last.powi(n) - first.powi(n)) / n
        }
    };
    // From here on the symbol x stands for t.
    let numerator = pole.cleared_from(function).at(x, (x - a) / b);
    let terms = numerator
        .coefficients(x)?
        .into_iter()
        .zip(1 - pole.order..)
        .map(|(coefficient, n)| coefficient * integral_of_power(n));
    Some(x.algebra.sum(terms) / b)
}

/// `lead` ((x − `centre`)² + `height`²), a quadratic whose roots are `centre` ± i `height`.
#[derive(Clone, Copy)]
struct DefiniteQuadratic<'a> {
    lead: Exact<'a>,
    centre: Exact<'a>,
    height: Exact<'a>,
}

impl<'a> DefiniteQuadratic<'a> {
    /// `None` unless `polynomial` is a quadratic in `x` that is proved to have no real root.
    fn read(polynomial: Exact<'a>, x: Exact<'a>) -> Option<Self> {
        let [constant, linear, lead] = polynomial.coefficients(x)?[..] else {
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
pub(super) fn over_line<'a>(function: Exact<'a>, axis: Axis<'a>) -> Option<Exact<'a>> {
    let x = axis.x;
    let algebra = x.algebra;
    let pole = Pole::of(function, x)?;
    if pole.order != 1 || !axis.is_whole_line() {
        return None;
    }
    let denominator = DefiniteQuadratic::read(pole.base, x)?;

    let mut means = Vec::new();
    for (part, coefficient) in pole.cleared_from(function).separate(&[x])? {
        means.push(match part.as_atom() {
            Some(Atom::Log(argument)) => {
                coefficient * DefiniteQuadratic::read(argument, x)?.mean_logarithm(denominator)
            }
            _ if part.is_one() => coefficient,
            _ => return None,
        });
    }

    // ∫ dx/Q = π/(lead × height).
    (algebra.sum(means) * algebra.pi() / (denominator.lead * denominator.height)).known()
}
