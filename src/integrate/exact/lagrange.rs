//! Series in (a + b j)ʲ/j!, which come of Lagrange's inversion of w exp(−w).
//!
//! They are the moments of the generalised Poisson and Borel distributions (Consul and Jain, 1973). For 0 < b < 1, let
//!
//! S_m(a) = Σ_j (a + b j)^(j+m) exp(−a − b j)/j!.
//!
//! Jensen's formula is S_0 = 1/(1 − b). To split off one factor a + b j gives S_m(a) = a S_(m−1)(a) + b S_m(a + b),
//! and from that all the others follow.

use super::conditions::Conditions;
use super::rational::Pole;
use crate::algebra::{Atom, Exact};
use crate::real::Field;

/// The symbol for the index of the complete series.
const INDEX: &str = "#count";
/// The symbol for a in S_m(a).
const START: &str = "#start";
/// The largest |m|. A family's third moments need 4.
const MAX_EXCESS: i32 = 12;
/// The most first terms that a series may lack, as a zero-truncated density's lacks one.
const MAX_MISSING: i32 = 2;

/// The sum of `function` over `j` ≥ 0, if it is such a series, perhaps without its first terms.
pub(super) fn sum<'a>(
    function: Exact<'a>,
    j: Exact<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = j.algebra;
    base_of(function, j)?;

    // Of the whole number j the algebra knows only that it exceeds −½, which leaves the sign of F open.
    let index = algebra.symbol(INDEX);
    algebra.assume(index);

    (0..=MAX_MISSING).find_map(|missing| {
        let whole = function.at(j, index - missing);
        conditions.if_found(|needed| sum_from(missing, whole, index, needed))
    })
}

/// The sum of `function` over `j` ≥ `first`, if it is Fʲ zʲ/j! times whole powers of one linear F.
fn sum_from<'a>(
    first: i32,
    function: Exact<'a>,
    j: Exact<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = j.algebra;
    let (sample, _) = *function.separate(&[j])?.first()?;
    let base = base_of(sample, j)?;
    let [constant, slope] = base.coefficients(j)?[..] else {
        return None;
    };

    let kernel = base.pow(j) / (j + 1).gamma();
    let exponent = (sample / kernel).log().separate(&[j])?;
    let growth = exponent.into_iter().find(|(part, _)| *part == j);
    let z = growth.map_or(algebra.number(1), |(_, rate)| rate.exp());
    let b = preimage(z * slope)?;
    if !constant.is_positive() {
        return None;
    }
    for positive in [slope, b, -b + 1] {
        conditions.require(positive)?;
    }

    // From here on the symbol j stands for a + b j, which is F/scale.
    let scale = slope / b;
    let a = constant / scale;
    let rest = (function / kernel / z.pow(j)).at(j, (j - a) / b);
    let lowest = -Pole::of(rest, j).map_or(0, |pole| pole.order);
    let coefficients = (rest / j.powi(lowest)).coefficients(j)?;

    let mut terms = Vec::new();
    for (coefficient, m) in coefficients.into_iter().zip(lowest..) {
        terms.push(coefficient * jensen_sum(m, a, b)?);
    }

    let omitted = (0..first).map(|k| {
        rest.at(j, a + b * k) * ((constant + slope * k) * z).powi(k) / algebra.number(k + 1).gamma()
    });
    (algebra.sum(terms) * a.exp() - algebra.sum(omitted)).known()
}

/// F, if `function` has a power Fʲ of an F that depends on `j`.
fn base_of<'a>(function: Exact<'a>, j: Exact<'a>) -> Option<Exact<'a>> {
    let (sample, _) = *function.separate(&[j])?.first()?;
    sample.parts_in(j).into_iter().find_map(|part| {
        let Atom::Exp(exponent) = part.as_atom()? else {
            return None;
        };
        match (exponent / j).as_atom()? {
            Atom::Log(base) if base.depends_on(&[j]) => Some(base),
            _ => None,
        }
    })
}

/// b, if `value` is written as b exp(−b).
fn preimage(value: Exact<'_>) -> Option<Exact<'_>> {
    let algebra = value.algebra;
    let (_, primes) = value.primes()?;
    let exponents = primes
        .into_iter()
        .filter_map(|(prime, power)| match prime.as_atom()? {
            Atom::Exp(exponent) => Some(exponent.scaled(&power)),
            _ => None,
        });

    let b = -algebra.sum(exponents);
    (b * (-b).exp()).equals(value).then_some(b)
}

/// S_m(a).
fn jensen_sum<'a>(m: i32, a: Exact<'a>, b: Exact<'a>) -> Option<Exact<'a>> {
    if m.abs() > MAX_EXCESS {
        return None;
    }
    let start = a.algebra.symbol(START);
    let next = |value: Exact<'a>| value.at(start, start + b);

    let mut sum = (-b + 1).powi(-1);
    for _ in m..0 {
        sum = (sum - b * next(sum)) / start;
    }

    // Upwards, (1 − b) S_m − b ΔS_m = a S_(m−1) is solved by a series in the difference Δ, which ends for a polynomial.
    for _ in 0..m {
        let mut term = start * sum / (-b + 1);
        sum = a.ratio(0, 1);
        while !term.known()?.is_zero() {
            sum = sum + term;
            term = (next(term) - term) * b / (-b + 1);
        }
    }
    sum.at(start, a).known()
}
