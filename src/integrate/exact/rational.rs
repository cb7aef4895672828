//! Integrals of functions with one pole, which no substitution turns into a gamma or beta kernel.

use super::measure::{Axis, Conditions};
use crate::algebra::{Atom, Exact};
use crate::expr::{Expr, Func};
use crate::real::Field;

/// The first factor of the denominator that depends on `x`, and its power there.
fn pole<'a>(function: Exact<'a>, x: Exact<'a>) -> Option<(Exact<'a>, i32)> {
    let is_pole = |(prime, power): &(Exact<'a>, _)| prime.depends_on(&[x]) && *power < 0.into();
    let (prime, power) = function.primes()?.1.into_iter().find(is_pole)?;
    Some((prime, -x.algebra.number(power).as_integer()?))
}

/// ∫ polynomial/(a + b x)^k over a finite interval that the pole lies outside.
pub(super) fn over_interval<'a>(
    function: Exact<'a>,
    Axis { x, bounds, .. }: Axis<'a>,
) -> Option<Exact<'a>> {
    let (algebra, ends, (pole, order)) = (x.algebra, [bounds[0]?, bounds[1]?], pole(function, x)?);
    let [a, b] = pole.coefficients(x)?[..] else {
        return None;
    };
    let [low, high] = ends.map(|end| a + b * end);
    (low * high).is_positive().then_some(())?;
    let term = |(coefficient, power): (Exact<'a>, i32)| {
        coefficient
            * if power == 0 {
                (high / low).log()
            } else {
                (high.powi(power) - low.powi(power)) / power
            }
    };
    let in_pole = (function * pole.powi(order))
        .at(x, (x - a) / b)
        .coefficients(x)?;
    Some(algebra.sum(in_pole.into_iter().zip(1 - order..).map(term)) / b)
}

/// The mean of (a + b cos x)^n round the circle, where `gap` is a² − b², by the recurrence of Legendre's functions.
fn mean_power<'a>(a: Exact<'a>, gap: Exact<'a>, n: i32) -> Exact<'a> {
    if n < 0 {
        return mean_power(a, gap, -n - 1) * gap.powi(n) * gap.sqrt() * a.signum();
    }
    let next = |[before, last]: [Exact<'a>; 2], k: i32| {
        [last, (a * last * (2 * k - 1) - gap * before * (k - 1)) / k]
    };
    (1..=n).fold([a.ratio(0, 1), a.ratio(1, 1)], next)[1]
}

/// ∫ polynomial(cos x, sin x)/(a + B cos x + C sin x)^k over a whole period.
pub(super) fn over_circle<'a>(
    function: Exact<'a>,
    Axis { x, bounds, .. }: Axis<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let (algebra, Some(Atom::Symbol(name))) = (x.algebra, x.as_atom()) else {
        return None;
    };
    (bounds[1]? - bounds[0]?)
        .equals(algebra.pi() * 2)
        .then_some(())?;
    let waves = [Func::Cos, Func::Sin].map(|wave| Expr::symbol(&name).apply(wave));
    let (names, zero) = (["#cosine", "#sine"], algebra.number(0));
    let [c, s] = names.map(|name| algebra.symbol(name));
    let in_waves = |value: Exact<'a>| {
        let mut named = |part: Expr| {
            waves
                .iter()
                .position(|wave| *wave == part)
                .map_or(part, |index| Expr::symbol(names[index]))
        };
        algebra
            .import(&value.to_plain_expr()?.rewrite(&mut named))
            .known()
            .filter(|own| !own.depends_on(&[x]))
    };
    let (pole, order) = pole(function, x).unwrap_or((algebra.import(&waves[0]), 0));
    let (above, below) = (in_waves(function * pole.powi(order))?, in_waves(pole)?);
    let [a, along, across] = [
        below.substitute(&[c, s], &[zero; 2]),
        below.derivative(c),
        below.derivative(s),
    ];
    (!(along.depends_on(&[c, s]) || across.depends_on(&[c, s]))).then_some(())?;
    // Turned through an angle y, the pole is a + u, where u = b cos y and v = b sin y. Odd powers of v cancel.
    let ([u, v], square) = ([c, s], along.powi(2) + across.powi(2));
    let turned = [
        (along * u - across * v) / square,
        (across * u + along * v) / square,
    ];
    let even = above
        .substitute(&[c, s], &turned)
        .coefficients(v)?
        .into_iter()
        .step_by(2);
    let in_u = algebra.sum(
        even.zip(0..)
            .map(|(coefficient, k)| coefficient * (square - u.powi(2)).powi(k)),
    );
    let gap = a.powi(2) - square;
    if order > 0 {
        conditions.require(gap)?;
    }
    let in_pole = in_u.at(u, u - a).coefficients(u)?.into_iter().zip(-order..);
    (algebra.sum(in_pole.map(|(coefficient, n)| coefficient * mean_power(a, gap, n)))
        * algebra.pi()
        * 2)
    .known()
}

/// ∫ Σ log(quadratic)/quadratic over the line. The logarithm is harmonic above the line, so its mean under a
/// Poisson kernel is its value at that kernel's pole.
pub(super) fn over_line<'a>(
    function: Exact<'a>,
    Axis { x, bounds, .. }: Axis<'a>,
) -> Option<Exact<'a>> {
    // The leading coefficient, and the real and imaginary parts of the upper root.
    let roots = |quadratic: Exact<'a>| {
        let [constant, linear, lead] = quadratic.coefficients(x)?[..] else {
            return None;
        };
        let centre = -linear / lead / 2;
        let height = Some(constant / lead - centre.powi(2))
            .filter(|square| square.is_positive())?
            .sqrt();
        Some([lead, centre, height])
    };
    let (pole, _) = pole(function, x).filter(|pole| pole.1 == 1 && bounds == [None; 2])?;
    let [lead, centre, height] = roots(pole)?;
    let mean = |(part, coefficient): (Exact<'a>, Exact<'a>)| match part.as_atom() {
        Some(Atom::Log(inner)) => roots(inner).map(|[own, middle, rise]| {
            coefficient * (own * ((centre - middle).powi(2) + (height + rise).powi(2))).log()
        }),
        _ => part.is_one().then_some(coefficient),
    };
    let means = (function * pole)
        .collect(&[x], true)?
        .into_iter()
        .map(mean)
        .collect::<Option<Vec<_>>>()?;
    (x.algebra.sum(means) * x.algebra.pi() / (lead * height)).known()
}
