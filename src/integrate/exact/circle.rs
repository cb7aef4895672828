//! Functions of cos x and sin x, integrated over one period.

use super::axis::Axis;
use super::conditions::Conditions;
use super::rational::Pole;
use crate::algebra::Exact;
use crate::expr::{Expr, Func};
use crate::real::Field;

/// The symbols that stand for cos x and sin x, so that the algebra does not apply sin² = 1 − cos² to them.
const COSINE: &str = "#cosine";
const SINE: &str = "#sine";

/// `constant` + `cosine` cos x + `sine` sin x.
#[derive(Clone, Copy)]
struct Sinusoid<'a> {
    constant: Exact<'a>,
    cosine: Exact<'a>,
    sine: Exact<'a>,
}

impl<'a> Sinusoid<'a> {
    fn zero(x: Exact<'a>) -> Self {
        let zero = x.ratio(0, 1);
        Self {
            constant: zero,
            cosine: zero,
            sine: zero,
        }
    }

    fn amplitude_squared(self) -> Exact<'a> {
        self.cosine.powi(2) + self.sine.powi(2)
    }
}

/// An angle x, with cos x and sin x.
#[derive(Clone, Copy)]
struct Angle<'a> {
    x: Exact<'a>,
    cos: Exact<'a>,
    sin: Exact<'a>,
}

impl<'a> Angle<'a> {
    fn new(x: Exact<'a>) -> Self {
        Self {
            x,
            cos: x.algebra.call(Func::Cos, &[x]),
            sin: x.algebra.call(Func::Sin, &[x]),
        }
    }

    /// `function` as a sinusoid in this angle, if it is one.
    fn sinusoid(self, function: Exact<'a>) -> Option<Sinusoid<'a>> {
        let mut sinusoid = Sinusoid::zero(self.x);
        for (part, coefficient) in function.separate(&[self.x])? {
            if part.is_one() {
                sinusoid.constant = coefficient;
            } else if part == self.cos {
                sinusoid.cosine = coefficient;
            } else if part == self.sin {
                sinusoid.sine = coefficient;
            } else {
                return None;
            }
        }
        Some(sinusoid)
    }
}

/// The integral of `density` times `factors`, if that product is (a + b cos x + c sin x) exp(A cos x + B sin x).
///
/// With r² = A² + B², it is 2π (a I₀(r) + (b A + c B) I₁(r)/r), by DLMF 10.32.3.
pub(super) fn of_exponential<'a>(
    density: Exact<'a>,
    factors: &[Exact<'a>],
    axis: Axis<'a>,
) -> Option<Exact<'a>> {
    if !axis.is_full_turn() {
        return None;
    }
    let algebra = axis.x.algebra;
    let angle = Angle::new(axis.x);

    let exponent = angle
        .sinusoid(density.log())
        .unwrap_or(Sinusoid::zero(axis.x));
    let integrand = density * algebra.product(factors.iter().copied());
    let exponential = (exponent.cosine * angle.cos + exponent.sine * angle.sin).exp();
    let multiplier = angle.sinusoid(integrand / exponential)?;

    let radius = exponent.amplitude_squared().sqrt();
    let bessel = |order: i32| algebra.call(Func::BesselI, &[algebra.number(order), radius]);
    let aligned = multiplier.cosine * exponent.cosine + multiplier.sine * exponent.sine;
    let of_constant = multiplier.constant * bessel(0);
    // The radius may be zero, and then so is `aligned`.
    let mean = if aligned.is_zero() {
        of_constant
    } else {
        of_constant + aligned / radius * bessel(1)
    };
    (algebra.pi() * 2 * mean).known()
}

/// The integral of polynomial(cos x, sin x)/(a + B cos x + C sin x)^k.
///
/// A rotation makes the pole a + u, with u = b cos y and b² = B² + C². What is odd in sin y then integrates to zero,
/// and the rest is a sum of whole powers of a + u.
pub(super) fn of_rational<'a>(
    function: Exact<'a>,
    axis: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = axis.x.algebra;
    let angle = Expr::symbol(&axis.name()?);
    if !axis.is_full_turn() {
        return None;
    }

    let symbols = [COSINE, SINE].map(|name| algebra.symbol(name));
    // A polynomial has no pole, so any base will do.
    let pole = Pole::of(function, axis.x).unwrap_or(Pole {
        base: algebra.import(&angle.apply(Func::Cos)),
        order: 0,
    });
    let numerator = in_symbols(pole.cleared_from(function), axis.x, &angle)?;
    let base = as_affine(in_symbols(pole.base, axis.x, &angle)?, symbols)?;
    let even = even_part(numerator, base, symbols)?;

    let a = base.constant;
    let gap = a.powi(2) - base.amplitude_squared();
    if pole.order > 0 {
        conditions.require(gap)?;
    }

    let [u, _] = symbols;
    let terms = even
        .at(u, u - a)
        .coefficients(u)?
        .into_iter()
        .zip(-pole.order..)
        .map(|(coefficient, n)| coefficient * mean_power(a, gap, n));
    (algebra.sum(terms) * algebra.pi() * 2).known()
}

/// `value` with [`COSINE`] and [`SINE`] for the functions of `angle`. `None` if it depends on `x` in any other way.
fn in_symbols<'a>(value: Exact<'a>, x: Exact<'a>, angle: &Expr) -> Option<Exact<'a>> {
    let cosine = angle.apply(Func::Cos);
    let sine = angle.apply(Func::Sin);
    let renamed = value.to_plain_expr()?.rewrite(&mut |part| {
        if part == cosine {
            Expr::symbol(COSINE)
        } else if part == sine {
            Expr::symbol(SINE)
        } else {
            part
        }
    });

    let imported = x.algebra.import(&renamed).known()?;
    (!imported.depends_on(&[x])).then_some(imported)
}

/// The coefficients of `value`, if it is affine in the `symbols` for the cosine and the sine.
fn as_affine<'a>(value: Exact<'a>, symbols: [Exact<'a>; 2]) -> Option<Sinusoid<'a>> {
    let [cos, sin] = symbols;
    let sinusoid = Sinusoid {
        constant: value.substitute(&symbols, &[value.ratio(0, 1); 2]),
        cosine: value.derivative(cos),
        sine: value.derivative(sin),
    };
    let is_affine = !sinusoid.cosine.depends_on(&symbols) && !sinusoid.sine.depends_on(&symbols);
    is_affine.then_some(sinusoid)
}

/// Rotates `polynomial` to the coordinates u = B cos x + C sin x and v = B sin x − C cos x of `base`, and keeps what is
/// even in v. Since u² + v² = b², that is a polynomial in u, which the first of `symbols` then stands for.
fn even_part<'a>(
    polynomial: Exact<'a>,
    base: Sinusoid<'a>,
    symbols: [Exact<'a>; 2],
) -> Option<Exact<'a>> {
    let [u, v] = symbols;
    let b_squared = base.amplitude_squared();
    let rotated = [
        (base.cosine * u - base.sine * v) / b_squared,
        (base.sine * u + base.cosine * v) / b_squared,
    ];

    let in_v = polynomial.substitute(&symbols, &rotated).coefficients(v)?;
    let terms = in_v
        .into_iter()
        .step_by(2)
        .zip(0..)
        .map(|(coefficient, k)| coefficient * (b_squared - u.powi(2)).powi(k));
    Some(u.algebra.sum(terms))
}

/// The mean of (a + b cos y)^n over a period, where `gap` is a² − b².
///
/// By Laplace's integral it is gap^(n/2) P_n(a/√gap), so it obeys the recurrence of the Legendre polynomials, and
/// P_(−n−1) = P_n gives the negative powers.
fn mean_power<'a>(a: Exact<'a>, gap: Exact<'a>, n: i32) -> Exact<'a> {
    if n < 0 {
        return mean_power(a, gap, -n - 1) * gap.powi(n) * gap.sqrt() * a.signum();
    }

    // k M_k = (2k − 1) a M_(k−1) − (k − 1) gap M_(k−2), from M_0 = 1.
    let mut before = a.ratio(0, 1);
    let mut last = a.ratio(1, 1);
    for k in 1..=n {
        let next = (a * last * (2 * k - 1) - gap * before * (k - 1)) / k;
        // The order of a pole is the user's, and may be in the millions.
        if !next.is_known() {
            return next;
        }
        before = last;
        last = next;
    }
    last
}
