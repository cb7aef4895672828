//! The rounding error of a tree at each sample point, and the time that it takes.
//!
//! A tree is evaluated as written, on balls. So its error is the running bound that exported code and batches compute
//! for themselves, and a form that measures well is one that they will accept.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::offers::as_log1p_rest;
use super::price::price_of_root;
use crate::budget::Meter;
use crate::expr::{Comparison, Constant, Expr, Func, Name, Node};
use crate::real::{Ball, Real};

/// A relative error below this is as good as none.
const NEGLIGIBLE: f64 = 1e-13;
/// A relative error above this fails. It is a tenth of what callers accept, since their bounds are rougher.
const TOLERABLE: f64 = 5e-11;
/// A ball this narrow is about a value that has underflowed, which is harmless unless something magnifies it.
const UNDERFLOWED: f64 = 1e-250;

/// A function's value beyond this has overflowed, as far as code can use it: it must leave room for products.
const OVERFLOWED: f64 = 1e100;

/// Code bounds errors to first order, and so refuses an exponent whose error is more than this of 1 + its size.
const FIRST_ORDER: f64 = 3e-8;
/// The relative error of one operation.
const ROUNDING: f64 = f64::EPSILON / 2.0;

/// How bad an error is: one for each bit that it is above [`NEGLIGIBLE`], and [`FAILURE`] more if it fails.
pub(super) type Loss = u64;
pub(super) const FAILURE: Loss = 200;
/// The bits that are counted of one error, and for a value that has overflowed or does not exist.
const MOST_BITS: Loss = 60;
const BITS_OF_INVALID: Loss = 70;

/// The loss of a value whose error is about as large as itself.
pub(super) const NO_DIGITS: Loss = FAILURE + 40;
/// An operation is blamed for a loss that is this many bits more than any of its operands has.
const BLAMED_BITS: Loss = 2;

/// The arithmetic at all the points counts as one step of work for this many multiplications.
const MULTIPLICATIONS_PER_STEP: u64 = 50;

/// A tree at all the points.
pub(super) struct Reading {
    pub values: Vec<Ball>,
    /// Of the error relative to the value.
    pub losses: Rc<[Loss]>,
    /// Whether the outermost operation is to blame for the loss.
    pub cancels: Vec<bool>,
    /// In multiplications, were nothing shared.
    pub price: u64,
}

/// The loss of `value`, whose error counts relative to itself or to `scale`, whichever is larger.
fn loss(value: Ball, scale: f64) -> Loss {
    if !value.is_valid() {
        return FAILURE + BITS_OF_INVALID;
    }
    let size = value.mid().abs().max(scale);
    if value.radius() <= (NEGLIGIBLE * size).max(UNDERFLOWED) {
        return 0;
    }

    let error = value.radius() / size;
    let bits = ((error / NEGLIGIBLE).log2() as Loss).min(MOST_BITS);
    if error > TOLERABLE {
        FAILURE + bits
    } else {
        bits
    }
}

/// A factor that multiplies with no rounding, as the −1 of a difference does.
fn as_power_of_two(factor: &Expr) -> Option<f64> {
    let value = Ball::rational(factor.as_number()?);
    let is_exact =
        value.radius() == 0.0 && value.mid().abs().log2().round().exp2() == value.mid().abs();
    is_exact.then_some(value.mid())
}

/// log(1 + u) − u, whose slope is −u/(1 + u).
fn log1p_rest(u: &Ball) -> Ball {
    let slope = (u.mid().abs() + u.radius()) / (*u + 1.0).positive_end();
    let at_centre = u.centre().ln_1p() - u.centre();
    Ball::new(at_centre.mid(), at_centre.radius() + slope * u.radius())
}

fn may_overflow(tree: &Expr) -> bool {
    match tree.node() {
        Node::Power([_, exponent]) => exponent.as_number().is_none(),
        Node::Call(function, _) => matches!(
            function,
            Func::Exp
                | Func::Expm1
                | Func::Sinh
                | Func::Cosh
                | Func::Gamma
                | Func::BesselI
                | Func::BesselK
                | Func::ScaledErfc
                | Func::Expint
        ),
        _ => false,
    }
}

/// Reads trees at fixed points, each distinct part once.
pub(super) struct Gauge {
    names: Vec<Name>,
    points: Vec<Vec<f64>>,
    readings: RefCell<FxHashMap<Expr, Rc<Reading>>>,
    /// All the work of the search is counted here, since most of it is reading.
    pub work: Meter,
}

impl Gauge {
    pub(super) fn new(names: &[Name], points: &[Vec<f64>], work: Meter) -> Self {
        Self {
            names: names.to_vec(),
            points: points.to_vec(),
            readings: RefCell::default(),
            work,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.points.len()
    }

    pub(super) fn read(&self, tree: &Expr) -> Rc<Reading> {
        if let Some(known) = self.readings.borrow().get(tree) {
            return known.clone();
        }

        let parts: Vec<Rc<Reading>> = tree.children().iter().map(|part| self.read(part)).collect();
        let own_price = price_of_root(tree);
        let price = parts
            .iter()
            .map(|part| part.price)
            .fold(own_price, u64::saturating_add);
        self.work
            .charge(1 + own_price * self.len() as u64 / MULTIPLICATIONS_PER_STEP);

        let mut values = self.values(tree);
        if may_overflow(tree) {
            for value in values.iter_mut().filter(|own| own.mid().abs() > OVERFLOWED) {
                *value = Ball::invalid();
            }
        }

        let losses: Rc<[Loss]> = values.iter().map(|value| loss(*value, 0.0)).collect();
        let cancels = |(point, own): (usize, &Loss)| {
            let is_less =
                |part: &Rc<Reading>| part.losses[point] % FAILURE + BLAMED_BITS <= own % FAILURE;
            *own > 0 && parts.iter().all(is_less)
        };
        let reading = Rc::new(Reading {
            cancels: losses.iter().enumerate().map(cancels).collect(),
            losses,
            values,
            price,
        });
        self.readings
            .borrow_mut()
            .insert(tree.clone(), reading.clone());
        reading
    }

    /// The losses of `tree`, where an error that is small beside `scale` does not count.
    pub(super) fn losses_within(&self, tree: &Expr, scale: &Expr) -> Rc<[Loss]> {
        let reading = self.read(tree);
        if scale.is_zero() {
            return reading.losses.clone();
        }

        let size = |scale: &Ball| scale.sign().map_or(0.0, |_| scale.mid().abs());
        let scales = self.read(scale);
        let pairs = reading.values.iter().zip(&scales.values);
        pairs
            .map(|(value, scale)| loss(*value, size(scale)))
            .collect()
    }

    /// Whether `left` compares so with `right` at each point, as code would find it. `None` if either has no value.
    pub(super) fn test(
        &self,
        left: &Expr,
        comparison: Comparison,
        right: &Expr,
    ) -> Vec<Option<bool>> {
        let holds = |(left, right): (&Ball, &Ball)| {
            let order = left.mid().partial_cmp(&right.mid())?;
            (left.is_valid() && right.is_valid()).then(|| comparison.holds(order))
        };
        let left = self.read(left);
        let right = self.read(right);
        left.values.iter().zip(&right.values).map(holds).collect()
    }

    /// Whether two trees are nowhere seen to differ. It guards against a fault in an offer.
    pub(super) fn agree(&self, first: &Expr, second: &Expr) -> bool {
        /// Allows for the rounding of the radii themselves.
        const SLACK: f64 = 4.0;

        let differ = |(first, second): (&Ball, &Ball)| {
            let difference = *first - second;
            difference.is_valid() && difference.mid().abs() > SLACK * difference.radius()
        };
        let first = self.read(first);
        let second = self.read(second);
        !first.values.iter().zip(&second.values).any(differ)
    }

    fn values(&self, tree: &Expr) -> Vec<Ball> {
        let everywhere = |value: Ball| vec![value; self.len()];
        match tree.node() {
            Node::Number(number) => everywhere(Ball::rational(number.rational())),
            // The −∞ of a log density has no error, and any number will do for it.
            Node::Constant(Constant::Infinity) => everywhere(Ball::exact(1.0)),
            Node::Constant(constant) => everywhere(constant.value()),
            Node::Symbol(name) => match self.names.iter().position(|own| own == name) {
                Some(axis) => self.points.iter().map(|at| Ball::exact(at[axis])).collect(),
                None => everywhere(Ball::invalid()),
            },
            Node::Sum(terms) => self.sum(terms),
            _ if let Some(u) = as_log1p_rest(tree) => {
                self.read(u).values.iter().map(log1p_rest).collect()
            }
            Node::Product(factors) => self.product(factors),
            Node::Power([base, exponent]) => self.power(base, exponent),
            Node::Call(function, arguments) => self.call(*function, arguments),
            Node::Binder(..) => everywhere(Ball::invalid()),
        }
    }

    fn fold(&self, parts: &[Expr], empty: f64, join: impl Fn(Ball, Ball) -> Ball) -> Vec<Ball> {
        let Some((first, others)) = parts.split_first() else {
            return vec![Ball::exact(empty); self.len()];
        };

        let mut totals = self.read(first).values.clone();
        for part in others {
            for (total, value) in totals.iter_mut().zip(&self.read(part).values) {
                *total = join(*total, *value);
            }
        }
        totals
    }

    /// Code may add three or more terms in any order, so each of them may be rounded.
    fn sum(&self, terms: &[Expr]) -> Vec<Ball> {
        let rounded =
            |term: Ball| Ball::new(term.mid(), term.radius() + term.mid().abs() * ROUNDING);
        match terms {
            [_, _] => self.fold(terms, 0.0, |sum, term| sum + term),
            _ => self.fold(terms, 0.0, |sum, term| sum + rounded(term)),
        }
    }

    /// As code writes it: one product over another.
    fn product(&self, factors: &[Expr]) -> Vec<Ball> {
        if let Some(exact) = as_power_of_two(&factors[0]) {
            let scaled = |own: &Ball| Ball::new(own.mid() * exact, own.radius() * exact.abs());
            let others = self.read(&Expr::product(factors[1..].to_vec()));
            return others.values.iter().map(scaled).collect();
        }

        let mut above = Vec::new();
        let mut below = Vec::new();
        for factor in factors {
            match factor.node() {
                Node::Power([base, exponent]) if exponent.looks_negative() => {
                    below.push(base.pow(-exponent));
                }
                _ => above.push(factor.clone()),
            }
        }

        let mut values = self.fold(&above, 1.0, |product, factor| product * factor);
        if !below.is_empty() {
            let divisors = self.fold(&below, 1.0, |product, factor| product * factor);
            for (value, divisor) in values.iter_mut().zip(divisors) {
                *value = *value / divisor;
            }
        }
        values
    }

    fn power(&self, base: &Expr, exponent: &Expr) -> Vec<Ball> {
        let bases = self.read(base);
        let bases = bases.values.iter();
        match exponent.as_integer() {
            Some(-1) => bases.map(Real::recip).collect(),
            Some(2) => bases.map(Real::square).collect(),
            Some(-2) => bases.map(|base| base.square().recip()).collect(),
            _ if *exponent == Expr::fraction(1, 2) => bases.map(Real::sqrt).collect(),
            _ => {
                let exponents = self.read(exponent);
                let pairs = bases.zip(&exponents.values);
                pairs.map(|(base, exponent)| base.power(exponent)).collect()
            }
        }
    }

    fn call(&self, function: Func, arguments: &[Expr]) -> Vec<Ball> {
        let readings: Vec<Rc<Reading>> = arguments.iter().map(|own| self.read(own)).collect();
        let points = 0..self.len();

        match function {
            Func::If(comparison) => {
                let tests = self.test(&arguments[0], comparison, &arguments[1]);
                let chosen = |point: usize| match tests[point] {
                    Some(true) => readings[2].values[point],
                    Some(false) => readings[3].values[point],
                    None => Ball::invalid(),
                };
                points.map(chosen).collect()
            }
            Func::Exp => {
                let is_linear = |x: &Ball| x.radius() <= FIRST_ORDER * (x.mid().abs() + 1.0);
                let exp = |x: &Ball| {
                    if is_linear(x) {
                        x.exp()
                    } else {
                        Ball::invalid()
                    }
                };
                readings[0].values.iter().map(exp).collect()
            }
            // A point stands for one row of a sum over rows.
            Func::Integral => readings[0].values.clone(),
            _ if let Some(definition) = function.definition(arguments) => {
                self.read(&definition).values.clone()
            }
            _ => {
                let value = |point: usize| {
                    let at: SmallVec<[&Ball; 3]> =
                        readings.iter().map(|own| &own.values[point]).collect();
                    if at.iter().all(|argument| argument.is_valid()) {
                        function.value(&at)
                    } else {
                        Ball::invalid()
                    }
                };
                points.map(value).collect()
            }
        }
    }
}
