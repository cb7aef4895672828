//! The sources of equal forms that may keep more digits.
//!
//! Identities of a few functions are [`rules`]. What no rule can state is a function from a tree to its other forms:
//! the [`scale`] that dominates taken out, [`cancellation`] by the normal form, with or without the [`leading`] terms of
//! special functions, the terms of [`sums`] joined, and a log density's [`saddle`]-point form. Each is shown only the
//! trees that lose digits.

mod cancellation;
mod leading;
pub(super) mod rules;
mod saddle;
mod scale;
mod sums;

pub(super) use cancellation::Cancellation;
pub(crate) use saddle::as_log1p_rest;

use std::cell::{Cell, Ref, RefCell};

use rustc_hash::FxHashSet;

use super::focus::{Facts, Focus};
use super::gauge::{Gauge, Loss, NO_DIGITS};
use super::search::Search;
use crate::budget::Meter;
use crate::expr::{Expr, Need};
use crate::simplify::egraph::{Offer, Transformation};
use crate::simplify::proof::Prove;
use crate::simplify::shape::{Equalities, Shapes};
use crate::simplify::transformations::ApplyRule;

/// The most nodes of an offer, were nothing shared. One on a common scale has that scale in every term.
const MAX_OFFER_SIZE: usize = 20_000;

/// The steps of matching one rule with one tree. A long sum would take millions, and is the normal form's to mend.
const MATCHING_WORK: u64 = 300;
/// An offer gains at a point if it has this many more bits there than any form that is known.
const LEAST_GAIN: Loss = 2;

/// A function from a tree to trees that are defined and equal wherever it is defined.
type Respelling = fn(&Context<'_>, &Expr) -> Vec<Expr>;

pub(super) const RESPELLINGS: [(Respelling, Trouble); 7] = [
    (sums::complements, Trouble::Cancellation),
    (sums::rising_factorials, Trouble::Cancellation),
    (sums::merged_logarithms, Trouble::Cancellation),
    (saddle::saddle_point_form, Trouble::Cancellation),
    (scale::on_common_scales, Trouble::Range),
    (cancellation::cancelled, Trouble::Either),
    (leading::with_leading_terms_cancelled, Trouble::Cancellation),
];

/// What a transformation can mend.
#[derive(Clone, Copy)]
pub(super) enum Trouble {
    /// The tree's outermost operation loses digits that its operands have.
    Cancellation,
    /// It has no value in doubles, or no digit.
    Range,
    Either,
}

/// What offers are made with, in the saturation of one tree.
pub(super) struct Context<'c> {
    gauge: &'c Gauge,
    facts: Facts<'c>,
    shapes: &'c Shapes,
    cancellation: &'c Cancellation,
    /// The points at which that tree, or a form that was chosen for it, loses digits. Nothing else is looked at.
    points: RefCell<Vec<usize>>,
    is_first_round: Cell<bool>,
    /// The parts of the offers on a common scale.
    rescaled: RefCell<FxHashSet<Expr>>,
}

impl<'c> Context<'c> {
    pub(super) fn new(search: &'c Search<'_>, focus: &Focus, tree: &Expr) -> Self {
        Self {
            gauge: &search.gauge,
            facts: search.signs.given(focus, tree),
            shapes: &search.shapes,
            cancellation: &search.cancellation,
            points: RefCell::new(focus.lossy_points(&search.gauge, &[tree])),
            is_first_round: Cell::new(true),
            rescaled: RefCell::default(),
        }
    }

    pub(super) fn transformations(&self) -> Vec<Box<dyn Transformation + '_>> {
        let rules = rules::RULES.iter().map(|rule| {
            let prover = &self.facts;
            self.where_needed(ApplyRule { rule, prover }, Trouble::Either)
        });
        let respellings = RESPELLINGS.map(|(respelling, trouble)| {
            let respell = Respell {
                context: self,
                respelling,
                seen: RefCell::default(),
            };
            self.where_needed(respell, trouble)
        });
        rules.chain(respellings).collect()
    }

    fn where_needed<'t>(
        &'t self,
        inner: impl Transformation + 't,
        trouble: Trouble,
    ) -> Box<dyn Transformation + 't> {
        Box::new(WhereNeeded {
            context: self,
            inner,
            trouble,
        })
    }

    fn points(&self) -> Ref<'_, Vec<usize>> {
        self.points.borrow()
    }

    /// Ends a round, after which these `points` are the ones to mend.
    pub(super) fn end_round(&self, points: Vec<usize>) {
        self.points.replace(points);
        self.is_first_round.set(false);
    }

    fn is_positive(&self, tree: &Expr) -> bool {
        self.facts.proves(&Need::Positive.of(tree))
    }

    /// Whether `tree` has this trouble at one of the points.
    fn has(&self, tree: &Expr, trouble: Trouble) -> bool {
        let reading = self.gauge.read(tree);
        let has_it = |point: &usize| {
            let cancels = reading.cancels[*point];
            let is_lost = reading.losses[*point] >= NO_DIGITS;
            match trouble {
                Trouble::Cancellation => cancels,
                Trouble::Range => is_lost,
                Trouble::Either => cancels || is_lost,
            }
        };
        self.points().iter().any(has_it)
    }

    /// The least loss of any of `forms`, at each of the points.
    fn least_losses<'f>(&self, forms: impl Iterator<Item = &'f Expr>) -> Vec<Loss> {
        let mut least = vec![Loss::MAX; self.points().len()];
        for form in forms {
            let losses = &self.gauge.read(form).losses;
            for (least, point) in least.iter_mut().zip(self.points().iter()) {
                *least = losses[*point].min(*least);
            }
        }
        least
    }
}

/// A respelling as a transformation. It sees no equalities, so it is shown each tree once.
struct Respell<'c> {
    context: &'c Context<'c>,
    respelling: Respelling,
    seen: RefCell<FxHashSet<Expr>>,
}

impl Transformation for Respell<'_> {
    fn name(&self) -> Option<&str> {
        None
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        !tree.children().is_empty() && !self.seen.borrow().contains(tree)
    }

    fn offers(&self, tree: &Expr, _: &dyn Equalities, _: &Meter) -> Vec<Offer> {
        self.seen.borrow_mut().insert(tree.clone());
        let trees = (self.respelling)(self.context, tree);
        trees.into_iter().map(Offer::from).collect()
    }
}

/// Shows a transformation only the trees that have the trouble which it mends, and passes on only its useful offers.
struct WhereNeeded<'c, T> {
    context: &'c Context<'c>,
    inner: T,
    trouble: Trouble,
}

impl<T: Transformation> Transformation for WhereNeeded<'_, T> {
    fn name(&self) -> Option<&str> {
        self.inner.name()
    }

    fn may_apply(&self, tree: &Expr) -> bool {
        self.inner.may_apply(tree) && self.context.has(tree, self.trouble)
    }

    fn offers(&self, tree: &Expr, known: &dyn Equalities, _: &Meter) -> Vec<Offer> {
        let context = self.context;
        let gauge = context.gauge;
        gauge.work.charge(1);

        let others = known.other_forms(tree);
        let is_accurate = |form: &&Expr| {
            context
                .least_losses([*form].into_iter())
                .iter()
                .all(|loss| *loss == 0)
        };
        if gauge.work.is_spent() || others.iter().any(is_accurate) {
            return Vec::new();
        }

        let matching = Meter::exactly(MATCHING_WORK);
        let mut offers = self.inner.offers(tree, known, &matching);
        gauge.work.charge(matching.spent());

        // An offer in the first round may only lead to a better one. After that it must gain by itself.
        if !context.is_first_round.get() && !offers.is_empty() {
            let least = context.least_losses(others.into_iter().chain([tree]));
            let own = context.least_losses([tree].into_iter());
            offers.retain(|offer| {
                let losses = context.least_losses([&offer.tree].into_iter());
                let gains = losses
                    .iter()
                    .zip(&least)
                    .any(|(new, old)| new + LEAST_GAIN <= *old);
                let is_cheaper = gauge.read(&offer.tree).price < gauge.read(tree).price;
                gains || (is_cheaper && losses.iter().sum::<Loss>() <= own.iter().sum())
            });
        }
        offers
    }

    fn largest_offer(&self, _: usize) -> usize {
        MAX_OFFER_SIZE
    }
}
