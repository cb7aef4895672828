//! The light simplification that a derivation does, before and after the normal form.
//!
//! It uses the rules alone, matched literally, and only on small trees. Conditions need hold only almost everywhere.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::built_in::FOR_DERIVATIONS;
use super::egraph::{Length, Saturation, Transformation};
use super::proof::Prove;
use super::search::{LargeTrees, Search};
use super::shape::Shapes;
use super::transformations::ApplyRule;
use crate::algebra::{Algebra, Exact};
use crate::budget::Meter;
use crate::expr::printer::is_half;
use crate::expr::{Expr, Func, Node, Requirement};

/// A tree with this many nodes is left as it is. Nobody will read it.
const MAX_SIZE: usize = 4800;
const ROUNDS: usize = 4;
/// The work of matching, for one tree.
const WORK: u64 = 2_000_000;
/// The operations on terms, for one condition.
const PROOF_WORK: i64 = 20_000;

/// For each rule, the functions that its left side calls, with repeats.
static NEEDED_FUNCTIONS: LazyLock<Vec<Vec<Func>>> = LazyLock::new(|| {
    let rules = FOR_DERIVATIONS.iter();
    rules.map(|rule| functions_in(&rule.left)).collect()
});

impl Algebra {
    /// A tree that is no longer than `expr`, and equal to it almost wherever that is defined under the assumptions.
    pub(crate) fn simplify(&self, expr: &Expr) -> Expr {
        if expr.size() >= MAX_SIZE || !has_functions_of_a_rule(expr) {
            return expr.clone();
        }

        let prover = AlmostEverywhere {
            algebra: self,
            answers: RefCell::default(),
        };
        let mut transformations: Vec<Box<dyn Transformation + '_>> = Vec::new();
        for rule in FOR_DERIVATIONS.iter() {
            let prover = &prover;
            transformations.push(Box::new(ApplyRule { rule, prover }));
        }

        let saturation = Saturation {
            transformations: &transformations,
            shapes: &Shapes::default(),
            cost: &Length,
            rounds: ROUNDS,
            explains: false,
        };
        let work = Meter::new(WORK);
        Search::new(saturation, LargeTrees::Keep, &work)
            .pass(expr)
            .tree
    }
}

impl Exact<'_> {
    /// As [`Exact::to_expr`], and then shortened by the rules.
    pub(crate) fn to_formula(self) -> Option<Expr> {
        Some(self.algebra.simplify(&self.to_expr()?))
    }
}

/// Proves the built-in rules' conditions, which all ask for a positive sign.
struct AlmostEverywhere<'a> {
    algebra: &'a Algebra,
    answers: RefCell<FxHashMap<Expr, bool>>,
}

impl Prove for AlmostEverywhere<'_> {
    fn proves(&self, goal: &Requirement) -> bool {
        let algebra = self.algebra;
        let sign = || algebra.afresh(PROOF_WORK, || algebra.import(&goal.value).deciding_sign());

        let mut answers = self.answers.borrow_mut();
        *answers
            .entry(goal.value.clone())
            .or_insert_with(|| sign() == Some(Ordering::Greater))
    }
}

/// The function of each distinct call, counting a square root as one.
fn functions_in(expr: &Expr) -> Vec<Func> {
    let function_of = |part: &Expr| match part.node() {
        Node::Call(function, _) => Some(*function),
        Node::Power([_, exponent]) if is_half(exponent) => Some(Func::Sqrt),
        _ => None,
    };
    let parts = expr.subexpressions().into_iter();
    parts.filter_map(function_of).collect()
}

/// Most formulas of a derivation fail this test, and so cost next to nothing.
fn has_functions_of_a_rule(expr: &Expr) -> bool {
    let present = functions_in(expr);
    // The commonest cases are settled without parsing the rules.
    if present.iter().all(|function| *function == Func::Polygamma) {
        return false;
    }

    let count = |all: &[Func], function: &Func| all.iter().filter(|own| *own == function).count();
    NEEDED_FUNCTIONS.iter().any(|needed| {
        let is_present = |function| count(&present, function) >= count(needed, function);
        needed.iter().all(is_present)
    })
}
