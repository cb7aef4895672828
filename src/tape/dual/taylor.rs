//! The Taylor coefficients of the primitive functions, to any order and with error bounds.
//!
//! The commonest functions have closed forms here. Any other's series is the integral of its derivative's, which is
//! found by arithmetic on truncated power series (Griewank and Walther, *Evaluating Derivatives*, 2008, chapter 13).

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::steps::{Flaw, Jet, Literal, Outcome, Steps};
use crate::expr::Func;
use crate::expr::functions::placeholders;
use crate::real::Real;
use crate::special::gamma::polygamma;

/// f⁽ᵏ⁾(x)/k!, from k = 0. One that does not exist is `R::invalid()`, which spreads like NaN.
pub(super) type Coefficients<R> = SmallVec<[R; 5]>;

/// The coefficients of a primitive `function` about `x`, its last argument, up to and including that of `order`.
///
/// The `fixed_arguments` come before x, as a Bessel function's order does. [`Func::Power`] takes the exponent and then
/// the base.
pub(super) fn coefficients<R: Real>(
    function: Func,
    fixed_arguments: &[&R],
    x: &R,
    order: usize,
) -> Coefficients<R> {
    if function == Func::Power {
        return power(x, fixed_arguments[0], order);
    }

    let mut arguments: SmallVec<[&R; 3]> = fixed_arguments.into();
    arguments.push(x);
    let value = function.value(&arguments);
    if order == 0 {
        return smallvec![value];
    }

    let lower = order - 1;
    let derivative_series = match function {
        Func::Exp => exponential(value.clone(), lower),
        Func::Expm1 => exponential(x.exp(), lower),
        Func::Log => reciprocal(x, lower),
        Func::Log1p => reciprocal(&(x.clone() + 1.0), lower),
        Func::Lgamma => polygammas(x, lower),
        Func::Tanh => squared_sech(x, lower),
        _ => derivative_from_table(function, fixed_arguments, x, lower),
    };

    let mut integral: Coefficients<R> = smallvec![value];
    for (k, coefficient) in derivative_series.into_iter().enumerate() {
        integral.push(divided_by(coefficient, k + 1));
    }
    integral
}

/// `value`/`count`. A division by 1 is skipped, since it would only widen the error bound.
fn divided_by<R: Real>(value: R, count: usize) -> R {
    if count == 1 {
        value
    } else {
        value / count as f64
    }
}

/// The series of the exponential, where it has this `value`.
fn exponential<R: Real>(value: R, order: usize) -> Coefficients<R> {
    let mut series: Coefficients<R> = smallvec![value];
    for k in 1..=order {
        series.push(divided_by(series[k - 1].clone(), k));
    }
    series
}

/// The series of 1/x: c_k = (−1)ᵏ/x^(k+1).
fn reciprocal<R: Real>(x: &R, order: usize) -> Coefficients<R> {
    let mut series: Coefficients<R> = smallvec![x.recip()];
    for k in 1..=order {
        series.push(-series[k - 1].clone() * &series[0]);
    }
    series
}

/// The series of the digamma function.
fn polygammas<R: Real>(x: &R, order: usize) -> Coefficients<R> {
    let inverse_factorials = exponential(R::exact(1.0), order);
    let terms = inverse_factorials.into_iter().enumerate();
    terms.map(|(k, factor)| polygamma(k, x) * factor).collect()
}

/// The binomial series of x^a: c_k = C(a, k) x^(a − k), so c_k = c_(k−1) (a − k + 1)/(k x).
///
/// An exact zero is not divided by. A ball that merely holds zero gives invalid terms, which ask for more precision.
/// Small whole powers in a tree never come here: [`Steps`] makes them products.
fn power<R: Real>(x: &R, exponent: &R, order: usize) -> Coefficients<R> {
    let is_exactly = |value: f64| exponent.mid() == value && (exponent.clone() - value).is_zero();
    if is_exactly(-1.0) {
        return reciprocal(x, order);
    }

    let value = if is_exactly(0.5) {
        x.sqrt()
    } else {
        x.power(exponent)
    };
    let mut series: Coefficients<R> = smallvec![value];
    let mut binomial = R::exact(1.0);
    for k in 1..=order {
        let factor = divided_by(exponent.clone() - (k - 1) as f64, k);
        binomial = binomial * &factor;

        series.push(if binomial.is_zero() {
            R::exact(0.0)
        } else if x.is_zero() {
            x.power(&(exponent.clone() - k as f64)) * &binomial
        } else {
            series[k - 1].clone() * factor / x
        });
    }
    series
}

/// The series of sech² x = 4u/(1 + u)², where u = exp(−2|x|). As 1 − tanh² x it would cancel for large x.
fn squared_sech<R: Real>(x: &R, order: usize) -> Coefficients<R> {
    let rate = if x.mid_sign().is_lt() { 2.0 } else { -2.0 };
    let exponent = Series::variable(x, order).times(&Series::constant(R::exact(rate)));
    let decay = exponent.compose(&exponential(exponent.value().exp(), order));

    let sum = decay.plus(&Series::constant(R::exact(1.0)));
    let inverse = sum.compose(&reciprocal(sum.value(), order));
    let quarter = decay.times(&inverse).times(&inverse);
    let mut series = quarter.times(&Series::constant(R::exact(4.0))).terms;

    // The function is even, so about 0 its odd terms vanish exactly, which rounding would hide.
    if x.is_zero() {
        for term in series.iter_mut().skip(1).step_by(2) {
            *term = R::exact(0.0);
        }
    }
    series
}

/// The series of the derivative that the table of functions gives.
fn derivative_from_table<R: Real>(
    function: Func,
    fixed_arguments: &[&R],
    x: &R,
    order: usize,
) -> Coefficients<R> {
    let constants = fixed_arguments
        .iter()
        .copied()
        .cloned()
        .map(Series::constant);
    let mut arguments: SmallVec<[Series<R>; 3]> = constants.collect();
    arguments.push(Series::variable(x, order));

    let steps = derivative_steps(function, arguments.len());
    let derivative_series = steps.and_then(|steps| steps.eval(&arguments).ok()?.pop());
    match derivative_series {
        Some(Series { mut terms }) => {
            terms.resize(order + 1, R::exact(0.0));
            terms
        }
        None => smallvec![R::invalid(); order + 1],
    }
}

/// The steps of a function's derivative in its last argument, listed once for each thread.
fn derivative_steps(function: Func, arity: usize) -> Option<Rc<Steps>> {
    thread_local! {
        /// At most one entry for each function of the language.
        static KNOWN: RefCell<FxHashMap<Func, Option<Rc<Steps>>>> = RefCell::default();
    }

    let listed = || {
        let (names, symbols) = placeholders(arity);
        let steps = Steps::new(&[function.derivative(&symbols)], &names);
        steps.ok().map(Rc::new)
    };
    KNOWN.with_borrow_mut(|known| known.entry(function).or_insert_with(listed).clone())
}

/// A power series in one variable, cut off after some order. A constant has one term.
#[derive(Clone, Debug)]
struct Series<R> {
    terms: Coefficients<R>,
}

impl<R: Real> Series<R> {
    fn constant(value: R) -> Self {
        Self {
            terms: smallvec![value],
        }
    }

    /// x + t.
    fn variable(x: &R, order: usize) -> Self {
        let mut terms: Coefficients<R> = smallvec![x.clone(), R::exact(1.0)];
        terms.resize(order + 1, R::exact(0.0));
        Self { terms }
    }

    fn value(&self) -> &R {
        &self.terms[0]
    }

    /// The series of f(self), where f has these `coefficients` about this series' value, by Horner's rule.
    fn compose(&self, coefficients: &[R]) -> Self {
        let mut offset = self.clone();
        offset.terms[0] = R::exact(0.0);

        let mut result = Self::constant(R::exact(0.0));
        for coefficient in coefficients.iter().rev() {
            result = result.times(&offset);
            result.terms[0] = coefficient.clone();
        }
        result
    }
}

impl<R: Real> Jet for Series<R> {
    fn literal(literal: &Literal) -> Self {
        Self::constant(literal.value())
    }

    fn varies(&self) -> bool {
        self.terms.len() > 1
    }

    fn sign(&self) -> Option<Ordering> {
        self.value().sign()
    }

    fn plus(&self, other: &Self) -> Self {
        if self.terms.len() < other.terms.len() {
            return other.plus(self);
        }

        let mut sum = self.clone();
        for (term, added) in sum.terms.iter_mut().zip(&other.terms) {
            *term = term.clone() + added;
        }
        sum
    }

    fn times(&self, other: &Self) -> Self {
        let length = self.terms.len().max(other.terms.len());
        let mut terms: Coefficients<R> = smallvec![R::exact(0.0); length];

        for (i, left) in self.terms.iter().enumerate() {
            for (term, right) in terms[i..].iter_mut().zip(&other.terms) {
                *term = left.clone() * right + &*term;
            }
        }
        Self { terms }
    }

    /// No record's derivative has the last argument in an order or a shape.
    fn apply_to_all(_: Func, _: &[&Self]) -> Outcome<Self> {
        Err(Flaw::Undefined)
    }

    fn apply(&self, function: Func, fixed_arguments: &[&Self]) -> Outcome<Self> {
        let fixed_arguments: SmallVec<[&R; 2]> =
            fixed_arguments.iter().map(|own| own.value()).collect();
        let order = self.terms.len() - 1;
        Ok(self.compose(&coefficients(
            function,
            &fixed_arguments,
            self.value(),
            order,
        )))
    }
}
