//! The integral of a function from the start of a support.
//!
//! A term's antiderivative is guessed from the term's own parts, and a guess is kept if the normal form shows the term
//! to be a constant multiple of its derivative.

use super::{BOUND, low_end};
use crate::algebra::{Algebra, Exact};
use crate::definition::distribution::Variable;
use crate::definition::domain::Domain;
use crate::expr::{BinderKind, Expr, Func, Node};
use crate::real::Field;

/// The operations on terms that may be spent in all.
const WORK: i64 = 300_000;
/// No guess is made for a term with more nodes than this.
const MAX_SIZE: usize = 100;
/// A symbol that no model can have, which tends to zero at the lower end.
const SMALL: &str = "#small";

/// The integral or the sum of `function`, from the lower end of `variable` up to the variable itself.
pub(in crate::definition::read) fn accumulated(
    function: &Expr,
    variable: &Variable,
    domain: &Domain,
) -> Expr {
    let as_binder = |kind, function: &Expr| {
        let body = function.replace(&variable.name, &Expr::symbol(BOUND));
        Expr::binder(
            kind,
            BOUND,
            [low_end(variable), Expr::symbol(&variable.name)],
            body,
        )
    };
    if variable.is_discrete {
        return as_binder(BinderKind::Sum, function);
    }

    let algebra = domain.algebra_of_point(WORK);
    variable.assume(&algebra);
    let search = Search {
        algebra: &algebra,
        variable,
        x: algebra.symbol(&variable.name),
    };
    let closed = search.integral(function).and_then(Exact::to_expr);
    closed.unwrap_or_else(|| as_binder(BinderKind::Integral, function))
}

struct Search<'a> {
    algebra: &'a Algebra,
    variable: &'a Variable,
    x: Exact<'a>,
}

impl<'a> Search<'a> {
    fn varies(&self, expr: &Expr) -> bool {
        expr.mentions(&self.variable.name)
    }

    fn integral(&self, function: &Expr) -> Option<Exact<'a>> {
        // A guess may jump where a switch changes its branch.
        if function.switches().iter().any(|switch| self.varies(switch)) || function.has_binder() {
            return None;
        }
        let antiderivative = self.antiderivative(function)?;
        (antiderivative - self.at_low_end(antiderivative)?).known()
    }

    fn antiderivative(&self, function: &Expr) -> Option<Exact<'a>> {
        if function.size() > MAX_SIZE && function.terms().len() == 1 {
            return None;
        }
        let by_terms = |terms: &[Expr]| {
            let terms: Option<Vec<_>> =
                terms.iter().map(|term| self.antiderivative(term)).collect();
            Some(self.algebra.sum(terms?))
        };
        if function.terms().len() > 1 {
            return by_terms(function.terms());
        }

        self.guessed(function).or_else(|| {
            let terms = self.algebra.import(function).known()?.terms()?;
            let terms = terms.into_iter().map(|term| self.guessed(&term.to_expr()?));
            Some(self.algebra.sum(terms.collect::<Option<Vec<_>>>()?))
        })
    }

    fn guessed(&self, term: &Expr) -> Option<Exact<'a>> {
        let value = self.algebra.import(term).known()?;
        if !value.depends_on(&[self.x]) {
            return Some(value * self.x);
        }

        let parts = term
            .subexpressions()
            .into_iter()
            .filter(|part| self.varies(part));
        let mut guesses = parts.flat_map(|part| guesses(term, part));
        guesses.find_map(|guess| {
            let guess = self.algebra.import(&guess).known()?;
            let slope = guess
                .derivative(self.x)
                .known()
                .filter(|own| !own.is_zero())?;
            let factor = (value / slope).known()?;
            (!factor.depends_on(&[self.x])).then(|| factor * guess)
        })
    }

    /// The value at the lower end. At −∞ it is sought as a function of eˣ, or of 1/x.
    fn at_low_end(&self, value: Exact<'a>) -> Option<Exact<'a>> {
        let algebra = self.algebra;
        let small = algebra.symbol(SMALL);
        algebra.assume(small);

        let places = match &self.variable.bounds[0] {
            Some(low) => vec![algebra.import(low) + small],
            None => vec![small.log(), -small.powi(-1)],
        };
        let limit = |place| {
            value
                .at(self.x, place)
                .known()?
                .at(small, algebra.number(0))
                .known()
        };
        places.into_iter().find_map(limit)
    }
}

/// What the antiderivative of `term` may be a multiple of, going by one of its parts.
fn guesses(term: &Expr, part: &Expr) -> Vec<Expr> {
    let mut guesses = vec![part.clone(), term * part, part.log()];
    match part.node() {
        Node::Call(Func::Sin, angle) => guesses.push(angle[0].apply(Func::Cos)),
        Node::Call(Func::Cos, angle) => guesses.push(angle[0].apply(Func::Sin)),
        Node::Call(Func::Sinh, x) => guesses.push(x[0].apply(Func::Cosh)),
        Node::Call(Func::Cosh, x) => guesses.push(x[0].apply(Func::Sinh)),
        Node::Call(Func::Log, x) => guesses.push(&x[0] * (part - 1)),
        Node::Power([base, exponent]) => guesses.push(base.pow(exponent + 1)),
        _ => {}
    }
    if let Node::Power([base, exponent]) = part.node()
        && exponent.looks_negative()
    {
        guesses.push(base.pow(1 - exponent));
    }
    guesses
}
