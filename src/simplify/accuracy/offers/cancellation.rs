//! Cancelling by the rational normal form, exactly, what would otherwise cancel in rounded numbers.
//!
//! The algebra sees only sums, products, whole powers and plain exponentials, and a name for anything else. So it undoes
//! no stable spelling, and what it finds holds wherever the tree is defined, and not only almost everywhere.

use std::cell::RefCell;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Context;
use crate::algebra::{Algebra, Exact};
use crate::budget::Meter;
use crate::expr::{Constant, Expr, Func, Node};

/// The algebra's operations on terms for one tree, and how many of them make a step of the search.
const WORK: i64 = 40_000;
const OPERATIONS_PER_STEP: u64 = 4;
/// What writing a form costs, in steps, beside the operations.
const STEPS_PER_FORM: u64 = 20;
/// A normal form with more terms is too long to be of use.
const MAX_TERMS: usize = 400;
/// One with more is not factored, which is slow and seldom finds anything.
const MAX_FACTORED_TERMS: usize = 12;

/// The forms of `tree` that the normal form gives.
pub(super) fn cancelled(context: &Context<'_>, tree: &Expr) -> Vec<Expr> {
    match tree.node() {
        Node::Sum(_) | Node::Product(_) => context.cancellation.forms(tree, &context.gauge.work),
        _ => Vec::new(),
    }
}

/// An algebra with no assumptions, and what it has found.
pub(in crate::simplify::accuracy) struct Cancellation {
    algebra: Algebra,
    known: RefCell<FxHashMap<Expr, Vec<Expr>>>,
}

impl Cancellation {
    pub(in crate::simplify::accuracy) fn new() -> Self {
        Self {
            algebra: Algebra::new(0),
            known: RefCell::default(),
        }
    }

    /// `tree` as one fraction, in factors.
    pub(super) fn factored(&self, tree: &Expr, work: &Meter) -> Option<Expr> {
        self.forms(tree, work).into_iter().next()
    }

    /// `tree` as one fraction, and then as a sum with one fraction for each product of functions.
    pub(super) fn forms(&self, tree: &Expr, work: &Meter) -> Vec<Expr> {
        if let Some(known) = self.known.borrow().get(tree) {
            return known.clone();
        }

        let algebra = &self.algebra;
        let before = algebra.work_done();
        let forms = algebra
            .afresh(WORK, || self.compute(tree))
            .unwrap_or_default();
        work.charge(STEPS_PER_FORM + (algebra.work_done() - before) / OPERATIONS_PER_STEP);

        // Each has the same normal form as the tree.
        let mut known = self.known.borrow_mut();
        for own in forms.iter().chain([tree]) {
            known.insert(own.clone(), forms.clone());
        }
        forms
    }

    fn compute(&self, tree: &Expr) -> Option<Vec<Expr>> {
        let algebra = &self.algebra;
        let mut masks = Masks::default();
        let value = algebra.import(&masks.mask(tree)).known()?;
        if value.weight() > MAX_TERMS {
            return None;
        }

        let mut forms = vec![in_factors(value)?];
        let hidden = (0..masks.hidden.len()).map(|index| algebra.import(&name_of_mask(index)));
        forms.extend(by_functions(value, &hidden.collect::<Vec<_>>()));
        Some(forms.iter().map(|form| masks.unmask(form)).collect())
    }
}

fn in_factors(value: Exact<'_>) -> Option<Expr> {
    if value.weight() > MAX_FACTORED_TERMS {
        return value.to_plain_expr();
    }
    value.factored().to_plain_expr()
}

/// `value` as a sum of products of `functions`, each with its coefficient in factors. `None` if there is only one.
fn by_functions<'a>(value: Exact<'a>, functions: &[Exact<'a>]) -> Option<Expr> {
    let products = value.separate(functions).filter(|all| all.len() > 1)?;
    let term = |(part, coefficient): (Exact<'_>, Exact<'_>)| {
        Some(in_factors(coefficient)? * part.to_plain_expr()?)
    };
    let terms: Option<Vec<Expr>> = products.into_iter().map(term).collect();
    terms.map(Expr::sum)
}

/// The parts of a tree that the algebra must not look into.
#[derive(Default)]
struct Masks {
    hidden: IndexSet<Expr>,
    masked: FxHashMap<Expr, Expr>,
}

fn name_of_mask(index: usize) -> Expr {
    Expr::symbol(&format!("#mask{index}"))
}

impl Masks {
    fn mask(&mut self, tree: &Expr) -> Expr {
        if let Some(known) = self.masked.get(tree) {
            return known.clone();
        }

        let masked = match tree.node() {
            _ if is_shown(tree) => tree.map_children(|part| self.mask(part)),
            // bˣ⁻¹ is not split, since it has a value at b = 0 where bˣ/b has none.
            _ => name_of_mask(self.hidden.insert_full(tree.clone()).0),
        };
        self.masked.insert(tree.clone(), masked.clone());
        masked
    }

    fn unmask(&self, tree: &Expr) -> Expr {
        tree.substitute(|name| {
            let index: usize = name.strip_prefix("#mask")?.parse().ok()?;
            self.hidden.get_index(index).cloned()
        })
    }
}

/// Whether the algebra is shown the outermost operation of `tree`.
fn is_shown(tree: &Expr) -> bool {
    let is_sum = |part: &Expr| matches!(part.node(), Node::Sum(_));
    match tree.node() {
        Node::Constant(constant) => *constant != Constant::Infinity,
        Node::Power([base, exponent]) => {
            let is_root_of_constant = exponent.as_number().is_some()
                && base
                    .factors()
                    .iter()
                    .all(|own| own.as_number().is_some() || *own == Expr::pi());
            exponent.as_integer().is_some() || is_root_of_constant
        }
        // It would multiply out the square in exp(−(x − m)²), and that cancels.
        Node::Call(Func::Exp, x) => !x[0].terms().iter().any(|term| term.contains(&is_sum)),
        Node::Call(..) | Node::Binder(..) => false,
        Node::Number(_) | Node::Symbol(_) | Node::Sum(_) | Node::Product(_) => true,
    }
}
