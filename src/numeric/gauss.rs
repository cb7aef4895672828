//! Gauss rules in any precision: for an interval, for equally spaced points, and for the normal density.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use nalgebra::DMatrix;
use rustc_hash::FxHashMap;

use crate::real::Real;

/// The recurrence loses a few bits near the ends of the interval.
const GUARD_BITS: usize = 32;
/// The bits of a node that an eigenvalue in double precision is sure to have.
const STARTING_BITS: usize = 40;
/// A rule's error is about its Legendre coefficient of degree 2n. From degrees n/2 and n, the fall is continued for
/// this many more steps of n/2, where 2 would reach it.
const EXTRAPOLATION: f64 = 1.5;

/// What a rule averages over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    /// The interval from −1 to 1, which gives the Gauss–Legendre rule.
    Uniform,
    /// The centres of 2^`log2_count` equal parts of it, whose orthogonal polynomials are Gram's.
    Lattice { log2_count: i32 },
    /// The standard normal distribution, which gives the Gauss–Hermite rule.
    Normal,
}

impl Measure {
    /// b_k in x p_k = b_(k+1) p_(k+1) + b_k p_(k−1), for the orthonormal polynomials.
    fn recurrence<R: Real>(self, degree: usize) -> R {
        let k = degree as f64;
        let legendre = R::exact(k * k) / (4.0 * k * k - 1.0);
        match self {
            Self::Uniform => legendre.sqrt(),
            Self::Normal => R::exact(k).sqrt(),
            Self::Lattice { log2_count } => {
                (legendre * (-R::exact(k / 2f64.powi(log2_count)).square() + 1.0)).sqrt()
            }
        }
    }
}

/// A rule of n nodes, which gives the mean of any polynomial of degree 2n − 1.
pub(crate) struct Rule<R> {
    pub nodes: Vec<R>,
    pub weights: Vec<R>,
    pub log_weights: Vec<R>,
    /// Weights that give the coefficients of the two highest orthonormal polynomials, and of two in the middle.
    highest: [Vec<R>; 2],
    middle: [Vec<R>; 2],
}

/// How far a rule may be off on some values, going by how fast their coefficients fall.
pub(crate) struct ErrorEstimate {
    pub log2_error: f64,
    /// Whether the highest coefficients are lost in the values' own errors, so that more nodes would not help.
    pub is_at_rounding: bool,
}

type Key = (TypeId, usize, Measure, usize);

thread_local! {
    static RULES: RefCell<FxHashMap<Key, Rc<dyn Any>>> = RefCell::default();
}

/// The orthonormal polynomials at `x`, up to the degree of the last recurrence coefficient.
fn polynomials<R: Real>(recurrence: &[R], x: &R) -> Vec<R> {
    let mut values = vec![R::exact(1.0), (x.clone() / &recurrence[0]).centre()];
    for k in 1..recurrence.len() {
        let next =
            (values[k].clone() * x - values[k - 1].clone() * &recurrence[k - 1]) / &recurrence[k];
        values.push(next.centre());
    }
    values
}

/// The reciprocal of the sum of the squares, which at a node is its weight.
fn christoffel<R: Real>(polynomials: &[R]) -> R {
    polynomials[0]
        .total(polynomials.iter().map(Real::square))
        .recip()
        .centre()
}

/// The roots of the highest polynomial: eigenvalues, after Golub and Welsch, and then Newton's steps.
fn roots<R: Real>(recurrence: &[R]) -> Vec<R> {
    let n = recurrence.len();
    let jacobi = DMatrix::from_fn(n, n, |i, j| {
        if i.abs_diff(j) == 1 {
            recurrence[i.min(j)].mid()
        } else {
            0.0
        }
    });
    let mut eigenvalues = jacobi.symmetric_eigenvalues().as_slice().to_vec();
    eigenvalues.sort_by(f64::total_cmp);

    // The slope at a root is from the Christoffel–Darboux identity.
    let newton = |x: R, _| {
        let values = polynomials(recurrence, &x);
        (x - christoffel(&values[..n]) * &values[n] * &values[n - 1] * &recurrence[n - 1]).centre()
    };
    let steps = R::bits()
        .div_ceil(STARTING_BITS)
        .next_power_of_two()
        .ilog2();
    let lower: Vec<R> = eigenvalues[..n / 2]
        .iter()
        .map(|start| (0..steps).fold(R::exact(*start), newton))
        .collect();
    lower
        .iter()
        .cloned()
        .chain(lower.iter().rev().map(|root| -root.clone()))
        .collect()
}

impl<R: Real> Rule<R> {
    /// The rule with an even number of nodes.
    pub(crate) fn get(measure: Measure, count: usize) -> Rc<Self> {
        let key = (TypeId::of::<R>(), R::bits(), measure, count);
        let known = RULES.with_borrow(|rules| rules.get(&key).cloned()?.downcast().ok());
        known.unwrap_or_else(|| {
            let log2_ulp = -(R::bits() as f64);
            let rule = Rc::new(R::with_guard_bits(GUARD_BITS, || {
                Self::new(measure, count, log2_ulp)
            }));
            RULES.with_borrow_mut(|rules| rules.insert(key, rule.clone()));
            rule
        })
    }

    fn new(measure: Measure, count: usize, log2_ulp: f64) -> Self {
        let recurrence: Vec<R> = (1..=count)
            .map(|degree| measure.recurrence::<R>(degree).centre())
            .collect();
        let nodes = roots(&recurrence);
        let values: Vec<Vec<R>> = nodes
            .iter()
            .map(|node| polynomials(&recurrence, node))
            .collect();

        let weights: Vec<R> = values
            .iter()
            .map(|at| christoffel(&at[..count]).widened(log2_ulp + 1.0))
            .collect();
        let of_degree = |degree: usize| {
            weights
                .iter()
                .zip(&values)
                .map(|(weight, at)| weight.clone() * &at[degree])
                .collect()
        };
        Self {
            nodes: nodes
                .iter()
                .map(|node| {
                    node.clone()
                        .widened(log2_ulp + node.log2_bound().max(1.0) - 1.0)
                })
                .collect(),
            highest: [count - 1, count - 2].map(of_degree),
            middle: [count / 2, count / 2 - 1].map(of_degree),
            log_weights: weights.iter().map(Real::ln).collect(),
            weights,
        }
    }

    /// The error in the mean of a function that has `values` at the nodes.
    pub(crate) fn estimate_error<'v>(
        &self,
        values: impl Iterator<Item = &'v R> + Clone,
    ) -> ErrorEstimate {
        let coefficient = |weights: &Vec<R>| {
            weights[0].total(
                weights
                    .iter()
                    .zip(values.clone())
                    .map(|(weight, value)| weight.clone() * value),
            )
        };
        let size = |pair: &[R; 2]| pair[0].log2_bound().max(pair[1].log2_bound());
        let highest = self.highest.each_ref().map(coefficient);
        let middle = self.middle.each_ref().map(coefficient);

        let fall = (size(&highest) - size(&middle)).min(0.0);
        ErrorEstimate {
            log2_error: size(&highest) + EXTRAPOLATION * fall,
            is_at_rounding: highest
                .iter()
                .all(|coefficient| coefficient.sign().is_none_or(|sign| sign.is_eq())),
        }
    }
}

/// The nodes and weights of the Gauss–Hermite rule with five points, for the standard normal density.
/// It is exact for polynomials of degree nine.
pub(crate) fn hermite<R: Real>() -> [(R, R); 5] {
    let pair = |sign: f64| {
        let root = R::exact(10.0).sqrt() * sign;
        ((root.clone() + 5.0).sqrt(), (root * -2.0 + 7.0) / 60.0)
    };
    let near = pair(-1.0);
    let far = pair(1.0);
    let mirrored = |(node, weight): &(R, R)| (-node.clone(), weight.clone());
    [
        mirrored(&far),
        mirrored(&near),
        (R::exact(0.0), R::exact(8.0) / 15.0),
        near,
        far,
    ]
}

#[cfg(test)]
mod tests {
    use super::{Measure, Rule};
    use crate::real::{Ball, Big, Real};

    fn mean_power<R: Real>(rule: &Rule<R>, degree: usize) -> R {
        let power = |x: &R| (0..degree).fold(R::exact(1.0), |product, _| product * x);
        rule.nodes[0].total(
            rule.nodes
                .iter()
                .zip(&rule.weights)
                .map(|(node, weight)| power(node) * weight),
        )
    }

    #[test]
    fn a_rule_is_exact_to_its_degree_and_within_its_radius() {
        for count in [2, 8, 24, 48] {
            for degree in [0, 2, 2 * count - 2] {
                let error = mean_power(&Rule::<Ball>::get(Measure::Uniform, count), degree)
                    * (degree + 1) as f64
                    - 1.0;
                assert!(
                    error.sign().is_none() && error.radius() < 1e-12,
                    "{count} nodes, degree {degree}: {error:?}"
                );
            }
        }

        let error = Big::with_bits(448, || {
            mean_power(&Rule::<Big>::get(Measure::Uniform, 32), 62) * 63.0 - 1.0
        });
        assert!(error.sign().is_none() && error.log2_radius() < -430.0);
    }

    #[test]
    fn a_lattice_rule_gives_the_sum() {
        let direct = (0..64)
            .map(|k| (f64::from(2 * k - 63) / 64.0).powi(30))
            .sum::<f64>()
            / 64.0;
        let by_rule = mean_power(
            &Rule::<Ball>::get(Measure::Lattice { log2_count: 6 }, 16),
            30,
        );
        assert!((by_rule.mid() / direct - 1.0).abs() < 1e-13);
    }

    #[test]
    fn the_estimate_tells_a_smooth_function_from_a_kink() {
        let rule = Rule::<Ball>::get(Measure::Uniform, 16);
        let estimate = |function: fn(&Ball) -> Ball| {
            rule.estimate_error(rule.nodes.iter().map(function).collect::<Vec<_>>().iter())
                .log2_error
        };
        assert!(estimate(|x| (*x + 2.0).recip()) < -40.0);
        assert!(estimate(|x| (*x - 0.3).abs()) > -12.0);
    }
}
