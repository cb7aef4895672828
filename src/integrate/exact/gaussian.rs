//! Polynomials against the exponential of a quadratic, by completing the square in one variable after another.

use super::measure::{Axis, Conditions};
use crate::algebra::Exact;
use crate::expr::Func;
use crate::real::Field;

/// A variable that is normal, given those before it.
struct Conditional<'a> {
    x: Exact<'a>,
    mean: Exact<'a>,
    variance: Exact<'a>,
}

pub(super) struct Gaussian<'a> {
    /// The last variable comes first.
    steps: Vec<Conditional<'a>>,
    log_mass: Exact<'a>,
}

impl<'a> Gaussian<'a> {
    pub(super) fn recognise(log_density: Exact<'a>, axes: &[Axis<'a>]) -> Option<Self> {
        let algebra = log_density.algebra;
        let variables: Vec<Exact<'a>> = axes.iter().map(|axis| axis.x).collect();
        let (mut rest, mut steps, mut log_scale) = (log_density, Vec::new(), algebra.number(0));
        for axis in axes.iter().rev() {
            let is_line = !axis.is_discrete && axis.bounds.iter().all(Option::is_none);
            let [constant, linear, square] =
                is_line.then(|| rest.coefficients(axis.x)).flatten()?[..]
            else {
                return None;
            };
            let variance = (square * -2)
                .powi(-1)
                .known()
                .filter(|variance| !variance.depends_on(&variables))?;
            let mean = linear * variance;
            (rest, log_scale) = (
                constant + linear * mean / 2,
                log_scale + (variance * algebra.pi() * 2).log() / 2,
            );
            steps.push(Conditional {
                x: axis.x,
                mean,
                variance,
            });
        }
        Some(Self {
            steps,
            log_mass: (rest + log_scale).known()?,
        })
    }

    pub(super) fn integral(
        &self,
        function: Exact<'a>,
        conditions: &Conditions<'a>,
    ) -> Option<Exact<'a>> {
        let mean = self.steps.iter().try_fold(
            function,
            |function, Conditional { x, mean, variance }| {
                conditions.require(*variance)?;
                let zero = x.ratio(0, 1);
                Some(by_moments(
                    &function.coefficients(*x)?,
                    [zero, zero + 1],
                    |k, [before, last]| *mean * last + *variance * before * (k - 1),
                ))
            },
        )?;
        Some(mean * self.log_mass.exp())
    }
}

/// Σ `coefficients[k]` × moment k, where `next(k, …)` gives moment k from the two before it.
fn by_moments<'a>(
    coefficients: &[Exact<'a>],
    mut pair: [Exact<'a>; 2],
    next: impl Fn(i32, [Exact<'a>; 2]) -> Exact<'a>,
) -> Exact<'a> {
    pair[0]
        .algebra
        .sum(coefficients.iter().zip(0..).map(|(coefficient, k)| {
            if k > 0 {
                pair = [pair[1], next(k, pair)];
            }
            *coefficient * pair[1]
        }))
}

/// ∫ polynomial × exp(quadratic) between bounds, one of which is finite.
pub(super) fn over_interval<'a>(
    polynomial: &[Exact<'a>],
    exponent: &[Exact<'a>],
    bounds: [Option<Exact<'a>>; 2],
    conditions: &Conditions<'a>,
) -> Option<Exact<'a>> {
    let algebra = polynomial.first()?.algebra;
    let zero = algebra.number(0);
    let [linear, square] = [1, 2].map(|k| exponent.get(k).copied().unwrap_or(zero));
    // The difference of x^k exp(…) between the ends.
    let ends = |k: i32| {
        let [low, high] = bounds
            .map(|bound| bound.map_or(zero, |x| x.powi(k) * ((linear + square * x) * x).exp()));
        high - low
    };
    if !square.is_zero() {
        conditions.require(-square)?;
        let (scale, centre) = ((-square).sqrt(), -linear / square / 2);
        let erf = |side: usize| {
            bounds[side].map_or(zero + (2 * side as i32 - 1), |x| {
                algebra.call(Func::Erf, &[(x - centre) * scale])
            })
        };
        let mass =
            (erf(1) - erf(0)) * algebra.pi().sqrt() / scale / 2 * (linear * centre / 2).exp();
        return Some(by_moments(polynomial, [zero, mass], |k, [before, last]| {
            centre * last + (ends(k - 1) - before * (k - 1)) / square / 2
        }));
    }
    for (_, side) in bounds
        .iter()
        .zip([1, -1])
        .filter(|(bound, _)| bound.is_none())
    {
        conditions.require(linear * side)?;
    }
    let next = |k: i32, [_, last]: [Exact<'a>; 2]| {
        if linear.is_zero() {
            ends(k + 1) / (k + 1)
        } else {
            (ends(k) - last * k) / linear
        }
    };
    Some(by_moments(polynomial, [zero, next(0, [zero; 2])], next))
}
