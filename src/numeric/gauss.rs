//! Gauss rules in any precision: for an interval, for equally spaced points, and for the normal density.
//!
//! Each [`Measure`] has a three-term recurrence for its orthonormal polynomials. The nodes are the eigenvalues of the
//! Jacobi matrix that it defines (Golub and Welsch, 1969), refined by Newton's method to the precision in use.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use nalgebra::DMatrix;
use rustc_hash::FxHashMap;

use crate::real::Real;

/// The extra bits in which a rule is computed, since the recurrence loses a few near the ends of the interval.
const GUARD_BITS: usize = 32;
/// The bits of a node that an eigenvalue in double precision is sure to have. Each of Newton's steps doubles them.
const STARTING_BITS: usize = 40;
/// A rule's error is about the integrand's coefficient of degree 2n. The fall from degree n/2 to n is continued for
/// this many more steps of n/2. Two would reach 2n, so this leaves a margin.
const EXTRAPOLATION: f64 = 1.5;
/// A thread that has this many rules forgets them all. One integral uses a few dozen.
const MAX_CACHED_RULES: usize = 1024;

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
    /// b_k in x p_k = b_(k+1) p_(k+1) + b_k p_(k−1), for the orthonormal polynomials. b_k² is k²/(4k² − 1) for the
    /// interval, that times 1 − (k/N)² for a lattice of N points, and k for the normal distribution.
    fn recurrence<R: Real>(self, degree: usize) -> R {
        let k = degree as f64;
        let legendre = R::exact(k * k) / (4.0 * k * k - 1.0);
        match self {
            Self::Uniform => legendre.sqrt(),
            Self::Normal => R::exact(k).sqrt(),
            Self::Lattice { log2_count } => {
                let share = R::exact(k / 2f64.powi(log2_count));
                (legendre * (-share.square() + 1.0)).sqrt()
            }
        }
    }
}

/// A rule of n nodes, which gives the mean of any polynomial of degree 2n − 1.
pub(crate) struct Rule<R> {
    pub nodes: Vec<R>,
    pub weights: Vec<R>,
    pub log_weights: Vec<R>,
    /// Weights that give a function's coefficients on the two highest orthonormal polynomials, and on two in the
    /// middle. One of each pair is odd and one even, since a symmetric function has only every other coefficient.
    highest: [Vec<R>; 2],
    middle: [Vec<R>; 2],
}

/// How far a rule may be off on some values, going by how fast their coefficients fall.
pub(crate) struct ErrorEstimate {
    pub log2_error: f64,
    /// Whether the highest coefficients are lost in the values' own errors, so that more nodes would not help.
    pub is_at_rounding: bool,
}

/// What tells one cached rule from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    number_type: TypeId,
    bits: usize,
    measure: Measure,
    nodes: usize,
}

thread_local! {
    static RULES: RefCell<FxHashMap<Key, Rc<dyn Any>>> = RefCell::default();
}

/// The orthonormal polynomials p_0 to p_n at `x`, where `recurrence` has b_1 to b_n.
fn polynomials<R: Real>(recurrence: &[R], x: &R) -> Vec<R> {
    let mut values = vec![R::exact(1.0), (x.clone() / &recurrence[0]).centre()];
    for k in 1..recurrence.len() {
        let next =
            (values[k].clone() * x - values[k - 1].clone() * &recurrence[k - 1]) / &recurrence[k];
        values.push(next.centre());
    }
    values
}

/// The Christoffel function: the reciprocal of the sum of the squares, which at a node is its weight.
fn christoffel<R: Real>(polynomials: &[R]) -> R {
    let squares = polynomials.iter().map(Real::square);
    polynomials[0].total(squares).recip().centre()
}

/// The roots of the highest polynomial in double precision, in increasing order.
fn jacobi_eigenvalues<R: Real>(recurrence: &[R]) -> Vec<f64> {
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
    eigenvalues
}

/// The root of the highest polynomial p_n beside `start`, by Newton's method. The Christoffel–Darboux identity gives
/// the slope at a root: 1/p_n′ = b_n p_(n−1) / Σ p_k², summed over k < n.
fn refined_root<R: Real>(recurrence: &[R], start: f64) -> R {
    let n = recurrence.len();
    let shortfall = R::bits().div_ceil(STARTING_BITS);
    let mut x = R::exact(start);

    for _ in 0..shortfall.next_power_of_two().ilog2() {
        let values = polynomials(recurrence, &x);
        let step = christoffel(&values[..n]) * &values[n] * &values[n - 1] * &recurrence[n - 1];
        x = (x - step).centre();
    }
    x
}

/// The roots of the highest polynomial, whose degree is even. The measures are symmetric, so half are mirror images.
fn roots<R: Real>(recurrence: &[R]) -> Vec<R> {
    let negative: Vec<R> = jacobi_eigenvalues(recurrence)[..recurrence.len() / 2]
        .iter()
        .map(|start| refined_root(recurrence, *start))
        .collect();
    let positive = negative.iter().rev().map(|root| -root.clone());
    negative.iter().cloned().chain(positive).collect()
}

impl<R: Real> Rule<R> {
    /// The rule with `count` nodes, which must be even, in the current precision.
    pub(crate) fn get(measure: Measure, count: usize) -> Rc<Self> {
        let key = Key {
            number_type: TypeId::of::<R>(),
            bits: R::bits(),
            measure,
            nodes: count,
        };
        let cached = RULES.with_borrow(|rules| rules.get(&key).cloned());
        if let Some(rule) = cached.and_then(|rule| rule.downcast().ok()) {
            return rule;
        }

        let log2_ulp = -(R::bits() as f64);
        let rule = R::with_guard_bits(GUARD_BITS, || Self::new(measure, count, log2_ulp));
        let rule = Rc::new(rule);
        RULES.with_borrow_mut(|rules| {
            if rules.len() >= MAX_CACHED_RULES {
                rules.clear();
            }
            rules.insert(key, rule.clone());
        });
        rule
    }

    /// The nodes and weights are given an error of a unit or two in the last place, 2^`log2_ulp`.
    fn new(measure: Measure, count: usize, log2_ulp: f64) -> Self {
        let recurrence: Vec<R> = (1..=count)
            .map(|degree| measure.recurrence::<R>(degree).centre())
            .collect();
        let roots = roots(&recurrence);
        let values: Vec<Vec<R>> = roots
            .iter()
            .map(|root| polynomials(&recurrence, root))
            .collect();

        let weights: Vec<R> = values
            .iter()
            .map(|at_node| christoffel(&at_node[..count]).widened(log2_ulp + 1.0))
            .collect();
        let for_degree = |degree: usize| {
            let product = |(weight, at_node): (&R, &Vec<R>)| weight.clone() * &at_node[degree];
            weights.iter().zip(&values).map(product).collect()
        };
        let with_error = |root: R| {
            let log2_error = log2_ulp + root.log2_bound().max(1.0) - 1.0;
            root.widened(log2_error)
        };

        Self {
            nodes: roots.into_iter().map(with_error).collect(),
            highest: [count - 1, count - 2].map(for_degree),
            middle: [count / 2, count / 2 - 1].map(for_degree),
            log_weights: weights.iter().map(Real::ln).collect(),
            weights,
        }
    }

    /// The error in the mean of a function that has `values` at the nodes. It is an estimate, and not a bound.
    pub(crate) fn estimate_error<'v>(
        &self,
        values: impl Iterator<Item = &'v R> + Clone,
    ) -> ErrorEstimate {
        let coefficient = |weights: &Vec<R>| {
            let pairs = weights.iter().zip(values.clone());
            weights[0].total(pairs.map(|(weight, value)| weight.clone() * value))
        };
        let highest = self.highest.each_ref().map(coefficient);
        let middle = self.middle.each_ref().map(coefficient);

        let log2_size = |[one, other]: &[R; 2]| one.log2_bound().max(other.log2_bound());
        let fall = (log2_size(&highest) - log2_size(&middle)).min(0.0);
        let may_be_zero = |coefficient: &R| coefficient.sign().is_none_or(|sign| sign.is_eq());
        ErrorEstimate {
            log2_error: log2_size(&highest) + EXTRAPOLATION * fall,
            is_at_rounding: highest.iter().all(may_be_zero),
        }
    }
}

/// Each node and weight of the Gauss–Hermite rule with five points, for the standard normal density.
///
/// It is exact to degree nine. The nodes are 0 and ±√(5 ± √10), with the weights 8/15 and (7 ∓ 2√10)/60.
pub(crate) fn hermite<R: Real>() -> [(R, R); 5] {
    let node_and_weight = |sign: f64| {
        let root = R::exact(10.0).sqrt() * sign;
        ((root.clone() + 5.0).sqrt(), (root * -2.0 + 7.0) / 60.0)
    };
    let mirrored = |(node, weight): &(R, R)| (-node.clone(), weight.clone());

    let centre = (R::exact(0.0), R::exact(8.0) / 15.0);
    let near = node_and_weight(-1.0);
    let far = node_and_weight(1.0);
    [mirrored(&far), mirrored(&near), centre, near, far]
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
