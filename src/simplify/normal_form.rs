//! The rational normal form as one more source of equal trees. It does the cancelling, which rules do badly.
//!
//! The algebra's equalities hold almost everywhere, and a simplified tree must be right at every point. Two functions
//! that are continuous at a point, and equal almost everywhere around it, are equal there. So whatever may jump is
//! hidden from the algebra, and its result is kept only if that is continuous and proved defined wherever the input is.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::egraph::{Offer, Transformation};
use super::proof::{Assumptions, Hidden, Prover, domain};
use super::shape::{Equalities, is_small};
use crate::budget::Meter;
use crate::expr::{Expr, Func, Node};

/// The operations on terms for all the trees of one simplification, and more for each of its distinct nodes.
const TOTAL_WORK: u64 = 4_000_000;
const WORK_PER_NODE: u64 = 100;
/// What it costs to set up the algebras for one tree.
const SETUP_WORK: u64 = 300;
/// A result may be this much longer, since rules often shorten it again, as they do sinh(x)/cosh(x).
const EXTRA_LENGTH: usize = 4;

pub(super) struct NormalForm<'a> {
    assumptions: &'a Assumptions,
    total_work: Meter,
    known: RefCell<FxHashMap<Expr, Option<Expr>>>,
}

impl<'a> NormalForm<'a> {
    pub(super) fn new(assumptions: &'a Assumptions, nodes: usize) -> Self {
        Self {
            assumptions,
            total_work: Meter::new(TOTAL_WORK + WORK_PER_NODE * nodes as u64),
            known: RefCell::default(),
        }
    }

    fn compute(&self, tree: &Expr, work: &Meter) -> Option<Expr> {
        let facts = if is_small(tree) {
            self.assumptions.bearing_on(tree)
        } else {
            self.assumptions.all()
        };
        let mut prover = Prover::new(&facts, Hidden::JumpsAndKinks);
        let result = normalise(tree, &mut prover);

        let spent = SETUP_WORK + prover.work_done();
        self.total_work.charge(spent);
        work.charge(spent);
        result
    }
}

/// `tree` through the normal form and back, unless the result is unchanged, too long, or not proved right everywhere.
fn normalise(tree: &Expr, prover: &mut Prover) -> Option<Expr> {
    let masked = prover.mask(tree)?;
    if !may_cancel(&masked) {
        return None;
    }

    // The result has to be right only where the tree is defined, so log(x) brings x > 0 with it.
    for requirement in domain::necessary(&masked) {
        prover.assume_masked(requirement);
    }

    let normal = prover.normal_form(&masked)?;
    let may_jump = normal.calls(|function| matches!(function, Func::Sign | Func::If(_)));
    if may_jump || normal == masked || normal.length() > masked.length() + EXTRA_LENGTH {
        return None;
    }

    let requirements = domain::sufficient(&normal);
    let is_defined = requirements.iter().all(|goal| prover.proves_masked(goal));
    is_defined.then(|| prover.unmask(&normal))
}

/// Whether the algebra is worth its cost. It is not for x² − y, which has no function, no name twice and few numbers.
fn may_cancel(tree: &Expr) -> bool {
    /// 2·(x + 1) − 2 has the fewest numbers that can cancel.
    const ENOUGH_NUMBERS: usize = 3;

    let mut names = FxHashSet::default();
    let mut numbers = 0;
    let mut pending = vec![tree];
    while let Some(node) = pending.pop() {
        match node.node() {
            Node::Call(..) => return true,
            Node::Power([_, exponent]) if exponent.as_integer().is_none() => return true,
            Node::Symbol(_) | Node::Constant(_) if !names.insert(node) => return true,
            Node::Number(_) => numbers += 1,
            _ => pending.extend(node.children()),
        }
    }
    numbers >= ENOUGH_NUMBERS
}

impl Transformation for NormalForm<'_> {
    fn name(&self) -> Option<&str> {
        Some("normal form")
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        !tree.children().is_empty()
    }

    fn offers(&self, tree: &Expr, _: &dyn Equalities, work: &Meter) -> Vec<Offer> {
        let mut known = self.known.borrow_mut();
        if !known.contains_key(tree) {
            if self.total_work.is_spent() || work.is_spent() {
                return Vec::new();
            }
            known.insert(tree.clone(), self.compute(tree, work));
        }
        known[tree].iter().cloned().map(Offer::from).collect()
    }
}
