//! Improving a formula of any size, by saturating one piece after another.
//!
//! The e-graph enters neither the branches of an `if` nor the parts of a large tree. Those are improved first, each at
//! the points where it is computed, and extraction puts them in.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::focus::{Focus, Signs};
use super::gauge::{FAILURE, Gauge};
use super::offers::{Cancellation, Context};
use super::regimes;
use crate::algebra::Algebra;
use crate::expr::{Comparison, Condition, Expr, Func, Node};
use crate::simplify::egraph::{Cost, Forms, Judge};
use crate::simplify::shape::{Shapes, has_lazy_parts, is_small};

/// The rounds of one saturation, and so the most steps to a better form of one piece.
const ROUNDS: usize = 4;
/// How often a formula that still fails is saturated afresh from its best form.
const RESTARTS: usize = 1;
/// A tree with more distinct conditions is not split into cases, since each one doubles it.
const MAX_CONDITIONS: usize = 2;

/// What a form is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// For ordinary points. It has no new choices, and a function has to mend many points to pay for itself.
    Quick,
    /// For all points, at nearly any price.
    Safe,
}

/// Equal forms of one tree.
pub(super) struct Improved {
    pub quick: Expr,
    pub safe: Expr,
    /// The losers, some of which may serve points that the others do not.
    pub others: Vec<Expr>,
}

impl Improved {
    fn by_aim(form: impl Fn(Aim) -> Expr) -> Self {
        Self {
            quick: form(Aim::Quick),
            safe: form(Aim::Safe),
            others: Vec::new(),
        }
    }

    fn form(&self, aim: Aim) -> Expr {
        match aim {
            Aim::Quick => self.quick.clone(),
            Aim::Safe => self.safe.clone(),
        }
    }
}

pub(super) struct Search<'a> {
    pub gauge: Gauge,
    pub signs: Signs<'a>,
    pub shapes: Shapes,
    pub cancellation: Cancellation,
    done: RefCell<FxHashMap<(Expr, Focus), Rc<Improved>>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(algebra: &'a Algebra, gauge: Gauge) -> Self {
        Self {
            gauge,
            signs: Signs::new(algebra),
            shapes: Shapes::default(),
            cancellation: Cancellation::new(),
            done: RefCell::default(),
        }
    }

    /// The best forms of a whole formula, at the points of `focus`.
    pub(super) fn improve_fully(&self, formula: &Expr, focus: &Focus) -> Improved {
        let first = self.improve(formula, focus);
        let mut safe = first.safe.clone();
        let mut others = first.others.clone();

        let mut start = formula.clone();
        for _ in 0..RESTARTS {
            if safe == start {
                break;
            }
            start = safe;
            let next = self.improve(&start, focus);
            safe = next.safe.clone();
            others.extend(next.others.iter().cloned());
        }

        Improved {
            quick: first.quick.clone(),
            safe,
            others,
        }
    }

    fn improve(&self, tree: &Expr, focus: &Focus) -> Rc<Improved> {
        let unchanged = || Improved::by_aim(|_| tree.clone());
        if self.gauge.work.is_spent() || focus.failures(&self.gauge, tree).is_empty() {
            return Rc::new(unchanged());
        }
        let key = (tree.clone(), focus.clone());
        if let Some(known) = self.done.borrow().get(&key) {
            return known.clone();
        }

        let improved = Rc::new(if has_lazy_parts(tree) {
            self.improve_parts(tree, focus)
        } else {
            self.saturate(tree, focus).unwrap_or_else(unchanged)
        });
        self.done.borrow_mut().insert(key, improved.clone());
        improved
    }

    /// Improves each branch of an `if` under its condition, or the term of a sum over rows.
    fn improve_parts(&self, tree: &Expr, focus: &Focus) -> Improved {
        let mut foci = vec![focus.on_parts(); tree.children().len()];
        if let Some(condition) = condition_of(tree) {
            foci.splice(2.., focus.split(&self.gauge, &condition));
        }

        let parts = tree.children().iter().zip(&foci);
        let parts: Vec<Rc<Improved>> = parts.map(|(part, own)| self.improve(part, own)).collect();
        Improved::by_aim(|aim| tree.with_children(parts.iter().map(|own| own.form(aim)).collect()))
    }

    fn saturate(&self, tree: &Expr, focus: &Focus) -> Option<Improved> {
        let context = Context::new(self, focus, tree);
        let transformations = context.transformations();
        let work = &self.gauge.work;

        // The whole has its turn before its pieces, which could use up all the work.
        let mut forms = Forms::of(tree, &transformations, &self.shapes).grown(work)?;
        let by_cases = by_cases(tree).map(|cases| self.improve(&cases, focus).safe.clone());
        let on_parts = focus.on_parts();
        let pieces = self.improve_pieces(tree, &on_parts);

        let judge = |aim: Aim, focus| RoundingError {
            gauge: &self.gauge,
            focus,
            pieces: &pieces,
            aim,
        };

        let mut improved = Improved::by_aim(|_| tree.clone());
        for round in 0..ROUNDS {
            let before = focus.loss(&self.gauge, &improved.safe);

            let ranked = |aim: Aim| forms.ranked_by(&judge(aim, focus), &judge(aim, &on_parts));
            improved.quick = ranked(Aim::Quick).swap_remove(0);
            improved.others = ranked(Aim::Safe);
            improved.others.extend(by_cases.clone());
            let cost = |form: &&Expr| judge(Aim::Safe, focus).of(form);
            improved.safe = improved.others.iter().min_by_key(cost)?.clone();

            // The first round may only prepare for the second.
            let is_stuck = round > 0 && focus.loss(&self.gauge, &improved.safe) + FAILURE > before;
            let is_done = focus.failures(&self.gauge, &improved.safe).is_empty();
            let is_last = round + 1 == ROUNDS || work.is_spent();
            if is_stuck || (is_done && round > 0) || is_last {
                break;
            }

            forms.add(&improved.quick);
            context.end_round(
                focus.lossy_points(&self.gauge, &[tree, &improved.quick, &improved.safe]),
            );
            forms = forms.grown(work)?;
        }
        Some(improved)
    }

    /// Improves the parts of `tree` that the e-graph takes for leaves. Those that fail share the work that is left.
    fn improve_pieces(&self, tree: &Expr, focus: &Focus) -> FxHashMap<Expr, Rc<Improved>> {
        let work = &self.gauge.work;
        let mut pieces = pieces_of(tree);
        pieces.retain(|piece| !focus.failures(&self.gauge, piece).is_empty());
        pieces.sort_by_key(|piece| piece.size());

        let mut improved = FxHashMap::default();
        for (done, piece) in pieces.iter().enumerate() {
            let share = work.left() / (pieces.len() - done) as u64;
            improved.insert(
                (*piece).clone(),
                work.within(share, || self.improve(piece, focus)),
            );
        }
        improved
    }
}

/// The parts of a large tree, or the outermost choices and sums over rows in a small one.
fn pieces_of(tree: &Expr) -> Vec<&Expr> {
    let own = |part| {
        if is_small(tree) && !has_lazy_parts(part) {
            pieces_of(part)
        } else {
            vec![part]
        }
    };
    tree.children().iter().flat_map(own).collect()
}

fn condition_of(tree: &Expr) -> Option<Condition> {
    let Node::Call(Func::If(comparison), parts) = tree.node() else {
        return None;
    };
    Some(Condition::new(
        parts[0].clone(),
        *comparison,
        parts[1].clone(),
    ))
}

/// `tree` with an inner `if` outermost, so that each branch can cancel against what is around it.
fn by_cases(tree: &Expr) -> Option<Expr> {
    let pieces = if is_small(tree) {
        pieces_of(tree)
    } else {
        Vec::new()
    };
    let mut conditions = Vec::new();
    for condition in pieces.into_iter().filter_map(condition_of) {
        if !conditions.contains(&condition) {
            conditions.push(condition);
        }
    }
    let condition = conditions
        .first()
        .filter(|_| conditions.len() <= MAX_CONDITIONS)?;

    let taking = |branch: usize| {
        tree.rebuild(&mut FxHashMap::default(), &mut |original, rebuilt| {
            let is_chosen = condition_of(original).as_ref() == Some(condition);
            match original.children().get(branch) {
                Some(taken) if is_chosen => taken.clone(),
                _ => rebuilt,
            }
        })
    };
    let mut yes = taking(2);
    if let Some(name) = condition.left.as_symbol()
        && condition.comparison == Comparison::Equal
    {
        yes = yes.replace(name, &condition.right);
    }
    Some(condition.if_else(yes, taking(3)))
}

/// Costs a tree by its loss at the points, and then by its price.
struct RoundingError<'j> {
    gauge: &'j Gauge,
    focus: &'j Focus,
    pieces: &'j FxHashMap<Expr, Rc<Improved>>,
    aim: Aim,
}

impl Cost for RoundingError<'_> {
    fn of(&self, tree: &Expr) -> u64 {
        /// The multiplications that it is worth to mend one point.
        const QUICK_WORTH: u64 = 2;
        const SAFE_WORTH: u64 = 2000;

        let worth = match self.aim {
            Aim::Quick => QUICK_WORTH,
            Aim::Safe => SAFE_WORTH,
        };
        let price = self.gauge.read(tree).price.saturating_mul(FAILURE);
        price.saturating_add(worth * self.focus.loss(self.gauge, tree))
    }
}

impl Judge for RoundingError<'_> {
    fn is_content_with(&self, tree: &Expr) -> bool {
        self.focus.loss(self.gauge, tree) == 0
    }

    fn leaf(&self, tree: &Expr) -> Expr {
        let improved = self.pieces.get(tree);
        improved.map_or_else(|| tree.clone(), |own| own.form(self.aim))
    }

    fn join(&self, trees: &[Expr]) -> Option<Expr> {
        match self.aim {
            Aim::Quick => None,
            Aim::Safe => regimes::joined(self.gauge, self.focus, trees),
        }
    }
}
