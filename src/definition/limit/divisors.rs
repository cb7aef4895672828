//! What a formula divides by, and where that vanishes.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::definition::point::Point;
use crate::definition::site::Site;
use crate::definition::source::{Definition, Source};
use crate::definition::symbol::on_diagonal;
use crate::expr::{Comparison, Expr, Func, Node};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The k-th covariate or variable is set to this over √k: values that no model is likely to single out.
const ORDINARY_VALUE: f64 = 0.618_034;

/// What the outermost operation of `expr` divides by. The argument of Γ counts, and so does a test for equality, which
/// spells out a limit. So does the argument of I₀, whose logarithm is differentiated through a quotient by it.
fn own_divisor(expr: &Expr) -> Option<Expr> {
    match expr.node() {
        Node::Power([base, exponent]) if exponent.looks_negative() => Some(base.clone()),
        Node::Call(Func::Gamma, arguments) => Some(arguments[0].clone()),
        Node::Call(Func::BesselI, arguments) if arguments[0].is_zero() => {
            Some(arguments[1].clone())
        }
        Node::Call(Func::If(Comparison::Equal), parts) => Some(&parts[0] - &parts[1]),
        _ => None,
    }
}

/// The factors, with symbols in them, of everything that `expr` divides by.
pub(super) fn divisors(expr: &Expr) -> IndexSet<Expr> {
    let mut found = IndexSet::new();
    let mut seen = FxHashSet::default();

    for divisor in expr.subexpressions().into_iter().filter_map(own_divisor) {
        let mut pending = vec![&divisor];
        while let Some(part) = pending.pop() {
            if !seen.insert(part.clone()) {
                continue;
            }
            match part.node() {
                Node::Product(factors) => pending.extend(factors.iter().rev()),
                Node::Power([base, exponent]) if exponent.as_number().is_some() => {
                    pending.push(base);
                }
                _ if part.symbols().is_empty() => {}
                _ => {
                    found.insert(part.clone());
                }
            }
        }
    }
    found
}

impl Site<'_> {
    /// The divisors of `expr` that are proved to be zero here.
    pub(super) fn vanishing_divisors(&self, expr: &Expr) -> Vec<Expr> {
        let is_given = |divisor: &Expr| {
            let names = divisor.symbols();
            names.iter().any(|name| self.value(name).is_some())
        };
        divisors(expr)
            .into_iter()
            .filter(|divisor| is_given(divisor) && self.vanishes(divisor))
            .collect()
    }

    /// Whether `expr` divides by something that is proved to be zero here.
    pub(super) fn divides_by_zero(&self, expr: &Expr) -> bool {
        !self.vanishing_divisors(expr).is_empty()
    }

    /// Whether `expr` is proved to be zero here, with no division by zero on the way.
    pub(crate) fn vanishes_regularly(&self, expr: &Expr) -> bool {
        !self.divides_by_zero(expr) && self.vanishes(expr)
    }
}

/// A model's divisors on a tape: a quick test for the points that may be removable.
pub(crate) struct Divisors {
    tape: Tape,
    /// How many covariates and variables follow the symbols among its inputs.
    free: usize,
}

impl Divisors {
    pub(crate) fn of(definition: &Definition) -> Self {
        let domain = &definition.domain;
        let mut inputs = domain.names();
        let mut expressions = definition.source.expressions();
        if let Source::Distribution(distribution, functional) = &definition.source {
            inputs.extend(distribution.names());
            expressions.push(&functional.outer);
        }

        let parameters = &inputs[..domain.dimension];
        let symbols = &inputs[..domain.symbols.len()];
        let mut outputs = IndexSet::new();
        for divisor in expressions.into_iter().flat_map(divisors) {
            let at_one_point = on_diagonal(&divisor);
            // What vanishes wherever the two points meet is no property of one point.
            let joins_two_points = at_one_point != divisor && divisor.mentions_any(parameters);
            if !joins_two_points && at_one_point.mentions_any(symbols) {
                outputs.insert(at_one_point);
            }
        }

        Self {
            tape: Tape::compile(&Vec::from_iter(outputs), &inputs),
            free: inputs.len() - symbols.len(),
        }
    }

    /// Whether double precision fails to show that every divisor is away from zero.
    pub(crate) fn may_vanish_at(&self, point: &Point) -> bool {
        if self.tape.outputs().is_empty() {
            return false;
        }

        let mut inputs = point.get::<Ball>();
        for count in 1..=self.free {
            inputs.push(Ball::exact(ORDINARY_VALUE / (count as f64).sqrt()));
        }

        let may_vanish =
            |value: &Ball| value.is_valid() && value.sign().is_none_or(|sign| sign.is_eq());
        self.tape.eval(&inputs).iter().any(may_vanish)
    }
}
