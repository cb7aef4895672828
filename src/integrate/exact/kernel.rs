//! The integrals that everything is reduced to: the gamma and beta kernels with logarithms, and a few more.

use super::chart::Range;
use super::gaussian::over_interval;
use super::measure::{Axis, Conditions};
use crate::algebra::{Atom, Exact};
use crate::expr::Func;
use crate::real::Field;

/// How many terms of a series at an end are examined for the first that does not cancel.
const MAX_CANCELLED: i32 = 8;

/// coefficient × u^(s₀ − 1) (1 − u)^(s₁ − 1) × log(u)^m₀ log(1 − u)^m₁ × exp(−r₀/u − r₁u − r₂u²).
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    coefficient: Exact<'a>,
    shapes: [Exact<'a>; 2],
    logs: [i32; 2],
    rates: [Exact<'a>; 3],
}

impl<'a> Term<'a> {
    fn read(part: Exact<'a>, coefficient: Exact<'a>, u: Exact<'a>, range: Range) -> Option<Self> {
        let (algebra, (number, primes)) = (u.algebra, part.primes()?);
        let (zero, one) = (algebra.number(0), algebra.number(1));
        let mut term = Self {
            coefficient: coefficient.scaled(&number),
            shapes: [one; 2],
            logs: [0; 2],
            rates: [zero; 3],
        };
        let ends = &[u, u - 1][..if range == Range::Unit { 2 } else { 1 }];
        let end_of = |prime: Exact<'a>| ends.iter().position(|end| end.equals(prime));
        for (prime, power) in primes {
            let exponent = algebra.number(power.clone());
            match prime.as_atom() {
                _ if !prime.depends_on(&[u]) => {
                    term.coefficient = term.coefficient
                        * if power.is_int() { prime } else { prime.abs() }.pow(exponent)
                }
                Some(Atom::Log(inner)) => {
                    term.logs[end_of(inner)?] = exponent
                        .as_integer()
                        .filter(|count| (1..=8).contains(count))?
                }
                Some(Atom::Exp(inner)) => {
                    let bases = [u.powi(-1), u, u.powi(2)]
                        .into_iter()
                        .chain(ends.iter().map(|end| end.log()));
                    let (index, multiple) = bases
                        .map(|base| inner * exponent / base)
                        .enumerate()
                        .find(|(_, ratio)| !ratio.depends_on(&[u]))?;
                    match index.checked_sub(3) {
                        Some(end) => term.shapes[end] = term.shapes[end] + multiple,
                        None => term.rates[index] = term.rates[index] - multiple,
                    }
                }
                _ => {
                    let end = end_of(prime)?;
                    term.shapes[end] = term.shapes[end] + exponent;
                    if end == 1 && exponent.as_integer().is_some_and(|whole| whole % 2 != 0) {
                        term.coefficient = -term.coefficient;
                    }
                }
            }
        }
        term.is_integrable(range).then_some(term)
    }

    /// The power of u, if this is a monomial times the exponential of a quadratic.
    fn degree(&self) -> Option<usize> {
        let is_plain = self.logs == [0, 0] && self.shapes[1].is_one() && self.rates[0].is_zero();
        usize::try_from(self.shapes[0].as_integer()? - 1)
            .ok()
            .filter(|degree| is_plain && *degree < 40)
    }

    fn is_integrable(&self, range: Range) -> bool {
        let has = self.rates.map(|rate| !rate.is_zero());
        match (range, has) {
            (Range::Line, _) | (_, [_, _, true]) => has[2] && self.degree().is_some(),
            (Range::Half, [false, true, _]) | (Range::Unit, [false, false, _]) => true,
            (Range::Half, [true, true, _]) => self.logs[0] == 0,
            (Range::Unit, [false, true, _]) => self.logs == [0, 0] && self.shapes[1].is_one(),
            _ => false,
        }
    }

    fn integral(&self, range: Range, conditions: &Conditions<'a>) -> Option<Exact<'a>> {
        let (algebra, [a, b], [inverse, rate, square]) =
            (self.coefficient.algebra, self.shapes, self.rates);
        let zero = algebra.number(0);
        if let Some(degree) = self
            .degree()
            .filter(|_| !square.is_zero() || (range == Range::Unit && !rate.is_zero()))
        {
            let polynomial: Vec<Exact<'a>> = (0..=degree)
                .map(|k| if k == degree { self.coefficient } else { zero })
                .collect();
            let bounds = [
                (range != Range::Line).then_some(zero),
                (range == Range::Unit).then_some(zero + 1),
            ];
            return over_interval(&polynomial, &[zero, -rate, -square], bounds, conditions);
        }
        if rate.is_zero() {
            let own = |order: i32, other: i32, shape: Exact<'a>| {
                if other == 0 {
                    shape.polygamma(order - 1)
                } else {
                    zero
                }
            };
            let cumulant =
                |m: i32, n: i32| own(m, n, a) + own(n, m, b) - (a + b).polygamma(m + n - 1);
            return Some(
                self.coefficient
                    * (a.gamma() * b.gamma() / (a + b).gamma())
                    * moment(self.logs, &cumulant, zero),
            );
        }
        conditions.require(rate)?;
        if !inverse.is_zero() {
            conditions.require(inverse)?;
            return Some(
                self.coefficient
                    * (inverse / rate).pow(a / 2)
                    * algebra.call(Func::BesselK, &[a, (rate * inverse).sqrt() * 2])
                    * 2,
            );
        }
        let share = if range == Range::Unit {
            algebra.call(Func::GammaP, &[a, rate])
        } else {
            zero + 1
        };
        let cumulant = |m: i32, _: i32| a.polygamma(m - 1) - if m == 1 { rate.log() } else { zero };
        Some(
            self.coefficient
                * (a.gamma() * rate.pow(-a) * share)
                * moment(self.logs, &cumulant, zero),
        )
    }
}

fn binomial(n: i32, k: i32) -> i32 {
    (0..k).fold(1, |product, i| product * (n - i) / (i + 1))
}

/// A joint moment of log u and log(1 − u), from their cumulants.
fn moment<'a>(
    [m, n]: [i32; 2],
    cumulant: &dyn Fn(i32, i32) -> Exact<'a>,
    zero: Exact<'a>,
) -> Exact<'a> {
    let [p, q] = match [m, n] {
        [0, 0] => return zero + 1,
        [0, _] => [0, 1],
        _ => [1, 0],
    };
    let splits = (0..=m - p).flat_map(|i| (0..=n - q).map(move |j| (i, j)));
    zero.total(splits.map(|(i, j)| {
        cumulant(i + p, j + q)
            * moment([m - p - i, n - q - j], cumulant, zero)
            * (binomial(m - p, i) * binomial(n - q, j))
    }))
}

/// `function` as a sum of kernels, if it is one.
pub(super) fn terms<'a>(function: Exact<'a>, u: Exact<'a>, range: Range) -> Option<Vec<Term<'a>>> {
    function
        .collect(&[u], true)?
        .into_iter()
        .map(|(part, coefficient)| Term::read(part, coefficient, u, range))
        .collect()
}

/// The coefficient of t^`order` in (1 − t)^(shape − 1) log(1 − t)^`logs`.
fn series_coefficient<'a>(shape: Exact<'a>, logs: i32, order: i32) -> Exact<'a> {
    match logs {
        0 => shape.algebra.product((1..=order).map(|k| (-shape + k) / k)),
        _ => shape.total((1..=order).map(|k| -series_coefficient(shape, logs - 1, order - k) / k)),
    }
}

/// Requires the whole integrand to be integrable at one end. Its terms need not be, if their singularities cancel.
fn require_convergence<'a>(
    terms: &[Term<'a>],
    end: usize,
    conditions: &Conditions<'a>,
) -> Option<()> {
    let mut doubtful: Vec<&Term<'a>> = terms
        .iter()
        .filter(|term| term.rates[0].is_zero() && !term.shapes[end].is_positive())
        .collect();
    while let Some(first) = doubtful.first() {
        let offset = |term: &Term<'a>| {
            (term.shapes[end] - first.shapes[end])
                .as_integer()
                .filter(|_| term.rates[1].equals(first.rates[1]))
        };
        let class: Vec<(i32, &Term<'a>)> = terms
            .iter()
            .filter_map(|term| Some((offset(term)?, term)))
            .collect();
        let least = class.iter().map(|member| member.0).min()?;
        let survives = |order: &i32| {
            let part = |logs: i32| {
                let members = class
                    .iter()
                    .filter(|(offset, term)| offset <= order && term.logs[end] == logs);
                first.coefficient.total(members.map(|(offset, term)| {
                    term.coefficient
                        * series_coefficient(
                            term.shapes[1 - end],
                            term.logs[1 - end],
                            order - offset,
                        )
                }))
            };
            !first.rates[1].is_zero()
                || class
                    .iter()
                    .any(|(_, term)| !part(term.logs[end]).is_zero())
        };
        conditions.require(
            first.shapes[end]
                + (least..least + MAX_CANCELLED)
                    .find(survives)
                    .unwrap_or(least + MAX_CANCELLED),
        )?;
        doubtful = doubtful
            .iter()
            .copied()
            .filter(|term| offset(term).is_none())
            .collect();
    }
    Some(())
}

/// The integral of a sum of kernels. Terms that diverge singly are continued analytically, through poles if need be.
pub(super) fn integral<'a>(
    terms: &[Term<'a>],
    u: Exact<'a>,
    range: Range,
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    (0..2).try_for_each(|end| require_convergence(terms, end, conditions))?;
    let epsilon = u.algebra.symbol("#epsilon");
    let is_pole = |shape: Exact<'a>| shape.as_integer().is_some_and(|whole| whole <= 0);
    let has_pole = |end: usize| {
        terms.iter().any(|term| {
            term.rates[0].is_zero()
                && (is_pole(term.shapes[end]) || is_pole(term.shapes[0] + term.shapes[1]))
        })
    };
    let shifts = [0, 1].map(|end| epsilon * i32::from(range == Range::Unit && has_pole(end)));
    let shifted = terms.iter().map(|term| Term {
        shapes: [0, 1].map(|end| term.shapes[end] + shifts[end]),
        ..*term
    });
    let total = u.algebra.sum(
        shifted
            .map(|term| term.integral(range, conditions))
            .collect::<Option<Vec<_>>>()?,
    );
    if total.depends_on(&[epsilon]) {
        total.limit_at_zero(epsilon)
    } else {
        total
    }
    .known()
}

/// ∫ (a + b cos x + c sin x) exp(A cos x + B sin x) over a whole period.
pub(super) fn over_circle<'a>(
    weight: Exact<'a>,
    factors: &[Exact<'a>],
    Axis { x, bounds, .. }: Axis<'a>,
) -> Option<Exact<'a>> {
    let algebra = x.algebra;
    (bounds[1]? - bounds[0]?)
        .equals(algebra.pi() * 2)
        .then_some(())?;
    let waves = [
        algebra.number(1),
        algebra.call(Func::Cos, &[x]),
        algebra.call(Func::Sin, &[x]),
    ];
    let harmonics = |function: Exact<'a>| {
        let mut amplitudes = [algebra.number(0); 3];
        for (part, coefficient) in function.collect(&[x], true)? {
            amplitudes[waves.iter().position(|wave| *wave == part)?] = coefficient;
        }
        Some(amplitudes)
    };
    let exponent = harmonics(weight.log()).map_or([algebra.number(0); 3], |[_, a, b]| {
        [algebra.number(0), a, b]
    });
    let rest = weight * algebra.product(factors.iter().copied())
        / (exponent[1] * waves[1] + exponent[2] * waves[2]).exp();
    let [constant, b, c] = harmonics(rest)?;
    let radius = (exponent[1].powi(2) + exponent[2].powi(2)).sqrt();
    let bessel = |order: i32| algebra.call(Func::BesselI, &[algebra.number(order), radius]);
    let aligned = b * exponent[1] + c * exponent[2];
    (algebra.pi()
        * 2
        * (constant * bessel(0)
            + if aligned.is_zero() {
                aligned
            } else {
                aligned / radius * bessel(1)
            }))
    .known()
}
