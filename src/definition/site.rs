//! Signs and zeros at one point, decided by proof. A number that is merely too small to resolve has no sign here.

use std::cell::OnceCell;
use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::distribution::Distribution;
use super::domain::Domain;
use super::functional::Functional;
use super::point::Point;
use super::source::Definition;
use super::symbol::{names_of, primed};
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

    if let Some(sign) = constant_sign(expr) {
        return Some(sign);
    }
    if Algebra::new(BUDGET).import(expr).is_zero() {
        return Some(Ordering::Equal);
    }

    let tape = Tape::compile(std::slice::from_ref(expr), &[]);
    let sign_in = |bits| Big::with_bits(bits, || tape.eval::<Big>(&[])[0].sign());
    PRECISIONS.into_iter().find_map(sign_in)
}

/// A model with exact values for its parameters and constants. Variables and covariates stay free.
pub(crate) struct Site<'a> {
    domain: &'a Domain,
    distribution: Option<&'a Distribution>,
    values: FxHashMap<Name, Expr>,
    /// Made when the first question needs it.
    algebra: OnceCell<Algebra>,
}

impl<'a> Site<'a> {
    /// Both points of the divergence are at `point`.
    pub(crate) fn new(definition: &'a Definition, point: &Point) -> Self {
        Self::between(definition, point, point)
    }

    /// The parameters are at `from`, and their primes at `to`.
    pub(crate) fn between(definition: &'a Definition, from: &Point, to: &Point) -> Self {
        let domain = &definition.domain;
        let primes = domain.parameters().into_iter().map(|name| primed(&name));

        let first = std::iter::zip(names_of(&domain.symbols), from.exprs());
        let second = std::iter::zip(primes, to.exprs());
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

    /// Whether every symbol of `expr` has a value here.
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
            if let Some(sign) = value.sign() {
                return Some(sign);
            }
            // The free symbols may have cancelled.
            if value.is_known() && value.is_constant() {
                return exact_sign(&value.to_plain_expr()?);
            }
            None
        })
    }

    /// The sign here, if it is known and not zero.
    pub(super) fn strict_sign(&self, expr: &Expr) -> Option<Ordering> {
        self.sign(expr).filter(|sign| sign.is_ne())
    }

    /// Whether it is proved to be zero here.
    pub(crate) fn vanishes(&self, expr: &Expr) -> bool {
        self.sign(expr) == Some(Ordering::Equal)
    }

    /// Whether it is proved to be zero at every point of the model.
    pub(crate) fn vanishes_everywhere(&self, expr: &Expr) -> bool {
        match expr.as_number() {
            Some(number) => number.is_zero(),
            None => self.ask(expr, |value| value.is_zero()),
        }
    }

    /// Whether the algebra finds a value for it at a general point.
    pub(crate) fn has_value(&self, expr: &Expr) -> bool {
        self.ask(expr, |value| value.is_known())
    }

    /// Its normal form, which is the same function.
    pub(super) fn simplified(&self, expr: &Expr) -> Option<Expr> {
        self.ask(expr, |value| value.to_plain_expr())
    }

    /// Puts `question` to the normal form of `expr`, on a budget of its own.
    fn ask<T>(&self, expr: &Expr, question: impl FnOnce(Exact<'_>) -> T) -> T {
        let algebra = self.algebra.get_or_init(|| self.new_algebra());
        algebra.afresh(BUDGET, || question(algebra.import(expr)))
    }

    /// An algebra that assumes the domain at both points, P > 0 and Q > 0, and those ends of the support that do not
    /// move with the parameters.
    fn new_algebra(&self) -> Algebra {
        let algebra = self.domain().algebra_of_pair(BUDGET);
        for density in [Functional::P, Functional::Q] {
            algebra.assume(algebra.symbol(density));
        }

        if let Some(mut distribution) = self.distribution.cloned() {
            let parameters = self.domain().parameters();
            for variable in &mut distribution.variables {
                for bound in &mut variable.bounds {
                    bound.take_if(|bound| bound.mentions_any(&parameters));
                }
            }
            distribution.assume(&algebra);
        }
        algebra
    }
}

impl Functional {
    /// What a name such as `renyi(r)` stands for at `site`, if its formula is 0/0 there.
    pub(crate) fn limit_at(&self, site: &Site<'_>) -> Option<Self> {
        self.limit_where(|name| site.value(name))
    }
}
