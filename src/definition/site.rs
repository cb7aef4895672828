//! Signs and zeros at one point, decided by proof. A number that is merely too small to resolve has no sign here.

use std::cell::OnceCell;
use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::domain::{Domain, Point};
use super::functional::Functional;
use super::{Definition, Distribution, primed};
use crate::algebra::{Algebra, Exact};
use crate::expr::{Expr, Name};
use crate::real::{Big, Field, Real};
use crate::tape::{Tape, constant_sign};

/// The work allowed for one question.
const BUDGET: i64 = 100_000;
/// The precisions, in bits, in which a sign is sought once the algebra has failed to show a zero.
const PRECISIONS: [usize; 2] = [256, 2560];

/// The sign of an expression without symbols.
pub(crate) fn exact_sign(expr: &Expr) -> Option<Ordering> {
    if let Some(number) = expr.as_number() {
        return Some(number.cmp(&0.into()));
    }

    let by_algebra = || {
        Algebra::new(BUDGET)
            .import(expr)
            .is_zero()
            .then_some(Ordering::Equal)
    };
    let in_bits = |bits| {
        Big::with_bits(bits, || {
            Tape::compile(std::slice::from_ref(expr), &[]).eval::<Big>(&[])[0].sign()
        })
    };
    constant_sign(expr)
        .or_else(by_algebra)
        .or_else(|| PRECISIONS.into_iter().find_map(in_bits))
}

/// A model with exact values for its parameters and constants. Variables and covariates stay free.
pub(crate) struct Site<'a> {
    domain: &'a Domain,
    distribution: Option<&'a Distribution>,
    values: FxHashMap<Name, Expr>,
    algebra: OnceCell<Algebra>,
}

impl<'a> Site<'a> {
    /// Both points of the divergence are at `point`.
    pub(crate) fn new(definition: &'a Definition, point: &Point) -> Self {
        Self::between(definition, point, point)
    }

    pub(crate) fn between(definition: &'a Definition, from: &Point, to: &Point) -> Self {
        let domain = &definition.domain;
        let first = domain
            .symbols
            .iter()
            .map(|symbol| symbol.name.clone())
            .zip(from.exprs());
        let second = domain
            .parameters()
            .into_iter()
            .map(|name| primed(&name))
            .zip(to.exprs());
        Self {
            distribution: definition.distribution(),
            ..Self::of_values(domain, second.chain(first))
        }
    }

    /// Any symbol that has no value here stays free.
    pub(super) fn of_values(
        domain: &'a Domain,
        values: impl IntoIterator<Item = (Name, Expr)>,
    ) -> Self {
        Self {
            domain,
            distribution: None,
            values: values.into_iter().collect(),
            algebra: OnceCell::new(),
        }
    }

    pub(crate) fn domain(&self) -> &'a Domain {
        self.domain
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Expr> {
        self.values.get(name)
    }

    /// `expr` with the values put in. It must not divide by what vanishes here, since 1^(1/0) would fold to 1.
    pub(crate) fn bind(&self, expr: &Expr) -> Expr {
        expr.substitute(|name| self.value(name).cloned())
    }

    /// Whether the values settle `expr`.
    pub(crate) fn settles(&self, expr: &Expr) -> bool {
        expr.symbols()
            .iter()
            .all(|name| self.values.contains_key(name))
    }

    /// The sign here, if it is the same for all values of what is free.
    pub(crate) fn sign(&self, expr: &Expr) -> Option<Ordering> {
        let bound = self.bind(expr);
        if bound.symbols().is_empty() {
            return exact_sign(&bound);
        }

        self.ask(&bound, |value| {
            let is_constant = value.is_known() && value.is_constant();
            value.sign().or_else(|| {
                if is_constant {
                    exact_sign(&value.to_plain_expr()?)
                } else {
                    None
                }
            })
        })
    }

    /// Whether it is proved to be zero here.
    pub(crate) fn vanishes(&self, expr: &Expr) -> bool {
        self.sign(expr) == Some(Ordering::Equal)
    }

    /// Whether it is proved to be zero at every point of the model.
    pub(crate) fn vanishes_everywhere(&self, expr: &Expr) -> bool {
        expr.as_number().map_or_else(
            || self.ask(expr, |value| value.is_zero()),
            |number| number.is_zero(),
        )
    }

    /// Whether the algebra finds a value for it at a general point.
    pub(crate) fn has_value(&self, expr: &Expr) -> bool {
        self.ask(expr, |value| value.is_known())
    }

    /// Its normal form, which is the same function.
    pub(super) fn simplified(&self, expr: &Expr) -> Option<Expr> {
        self.ask(expr, |value| value.to_plain_expr())
    }

    fn ask<T>(&self, expr: &Expr, question: impl FnOnce(Exact<'_>) -> T) -> T {
        let algebra = self.algebra.get_or_init(|| self.new_algebra());
        algebra.afresh(BUDGET, || question(algebra.import(expr)))
    }

    /// It assumes only those ends of the support that the two points share.
    fn new_algebra(&self) -> Algebra {
        let algebra = self.domain().algebra(BUDGET, true);
        for density in [Functional::P, Functional::Q] {
            algebra.assume(algebra.symbol(density));
        }

        if let Some(mut distribution) = self.distribution.cloned() {
            let parameters = self.domain().parameters();
            for bound in distribution
                .variables
                .iter_mut()
                .flat_map(|variable| &mut variable.bounds)
            {
                bound.take_if(|bound| bound.mentions_any(&parameters));
            }
            distribution.assume(&algebra);
        }
        algebra
    }
}
