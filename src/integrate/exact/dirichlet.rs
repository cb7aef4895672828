//! Series in a power of the index, Σ zʲ (j + q)^(−s) logᵐ(j + q).
//!
//! With z = 1 that is (−1)ᵐ ∂ᵐ/∂sᵐ of Hurwitz's ζ(s, q), DLMF 25.11.1. With a whole q it is the same derivative of
//! the polylogarithm, DLMF 25.12.10, less its first terms.

use super::conditions::Conditions;
use super::standard::with_logs;
use crate::algebra::{Atom, Exact};
use crate::expr::Func;

/// The symbol for j + q.
const SHIFTED: &str = "#shifted";
/// The most first terms that a polylogarithm may lack.
const MAX_MISSING: i32 = 19;
/// The highest power of a logarithm. Each is one more derivative of ζ.
const MAX_LOG_POWER: i32 = 6;

/// The sum of `function` over `j` ≥ 0, if its terms are of that form, all with one q > 0.
pub(super) fn sum<'a>(
    function: Exact<'a>,
    j: Exact<'a>,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = j.algebra;
    let q = offset(function, j)?;
    let t = algebra.symbol(SHIFTED);
    algebra.assume(t);

    let mut sums = Vec::new();
    for (part, coefficient) in function.at(j, t - q).separate(&[t])? {
        sums.push(coefficient * Term::read(part, t)?.sum_from(q, conditions)?);
    }
    algebra.sum(sums).known()
}

/// q, from the first linear function of `j` whose logarithm or reciprocal is in `function`.
fn offset<'a>(function: Exact<'a>, j: Exact<'a>) -> Option<Exact<'a>> {
    let (part, _) = *function.separate(&[j])?.first()?;
    let of_linear = |linear: Exact<'a>| match linear.coefficients(j)?[..] {
        [constant, slope] => Some(constant / slope).filter(|q| q.is_positive()),
        _ => None,
    };
    part.parts_in(j).into_iter().find_map(of_linear)
}

/// zᵗ t^`power` log(t)^`logs`.
struct Term<'a> {
    z: Exact<'a>,
    power: Exact<'a>,
    logs: i32,
}

impl<'a> Term<'a> {
    /// `part` in that form, if it is a product of such factors and no others.
    fn read(part: Exact<'a>, t: Exact<'a>) -> Option<Self> {
        let algebra = t.algebra;
        let log = t.log();
        let (_, primes) = part.primes()?;
        let logs = match primes.into_iter().find(|(prime, _)| *prime == log) {
            Some((_, power)) => algebra.number(power).as_integer()?,
            None => 0,
        };
        let has_no_call = part.has_only(t, &|atom| !matches!(atom, Atom::Call(..)));
        if !(0..=MAX_LOG_POWER).contains(&logs) || !has_no_call {
            return None;
        }

        let mut term = Self {
            z: algebra.number(1),
            power: algebra.number(0),
            logs,
        };
        for (function, multiple) in (part / log.powi(logs)).log().separate(&[t])? {
            if function == t {
                term.z = multiple.exp();
            } else if function == log {
                term.power = multiple;
            } else {
                return None;
            }
        }
        Some(term)
    }

    /// Its sum over t = q, q + 1, ….
    fn sum_from(&self, q: Exact<'a>, conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let algebra = q.algebra;
        let Self { z, power, logs } = *self;
        if z.is_one() {
            conditions.require(-power - 1)?;
            let zeta = |s: Exact<'a>| algebra.call(Func::HurwitzZeta, &[s, q]);
            return Some(with_logs(-power, logs, zeta) * (-1i32).pow(logs.unsigned_abs()));
        }

        let first = q.as_integer().filter(|first| *first <= MAX_MISSING + 1)?;
        conditions.require(-z + 1)?;
        let tail = |s: Exact<'a>| {
            let missing = (1..first).map(|k| z.powi(k) / algebra.number(k).pow(s));
            algebra.call(Func::Polylog, &[s, z]) - algebra.sum(missing)
        };
        Some(with_logs(-power, logs, tail) * (-1i32).pow(logs.unsigned_abs()))
    }
}
