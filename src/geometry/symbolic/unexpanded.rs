//! The arrays of a typed metric or potential, by differentiating its trees as they stand.
//!
//! A derivative of a tree shares its parts, and so is never much longer than the tree. It stands in where the normal
//! form is long, or is not reached.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::budget::Meter;
use crate::definition::Source;
use crate::expr::{Expr, Func, Name};
use crate::geometry::quantity::{Part, Quantity};
use crate::simplify::short::tidied;

/// How many distinct nodes may be differentiated in all.
const MAX_NODES: u64 = 300_000;

pub(super) struct Unexpanded<'s> {
    source: &'s Source,
    parameters: Vec<Name>,
    known: RefCell<FxHashMap<(Expr, usize), Option<Expr>>>,
    meter: Meter,
}

impl<'s> Unexpanded<'s> {
    pub(super) fn new(source: &'s Source, parameters: Vec<Name>) -> Self {
        Self {
            source,
            parameters,
            known: RefCell::default(),
            meter: Meter::new(MAX_NODES),
        }
    }

    /// An entry of an array that needs no inverse. `None` for any other kind of model, if the work runs out, or if
    /// the language cannot write it.
    pub(super) fn entry(&self, part: Part, alpha: &Expr, at: &[usize]) -> Option<Expr> {
        let tree = match self.source {
            Source::Potential(potential) => {
                let multiple = match part {
                    Part::METRIC | Part::GAMMA_DUAL | Part::CUBIC => 1.into(),
                    Part::Quantity(Quantity::GammaAlpha) => (1 - alpha) / 2,
                    Part::GAMMA | Part::Curl => return Some(0.into()),
                    Part::Quantity(_) => return None,
                };
                multiple * self.derivative(potential, at)?
            }
            Source::Metric(rows) => self.of_metric(rows, part, at)?,
            Source::Divergence(_) | Source::Distribution(..) => return None,
        };
        (!tree.calls(Func::is_internal)).then_some(tree)
    }

    /// Every connection is Levi-Civita's.
    fn of_metric(&self, rows: &[Vec<Expr>], part: Part, at: &[usize]) -> Option<Expr> {
        let slope =
            |[a, b]: [usize; 2], by: &[usize]| self.derivative(&rows[a.min(b)][a.max(b)], by);
        let twice = match (part, at) {
            (Part::METRIC, &[i, j]) => return slope([i, j], &[]),
            (Part::CUBIC, _) => 0.into(),
            (Part::Curl, &[i, j, k, l]) if k == l || i == j => 0.into(),
            (Part::Curl, &[i, j, k, l]) => {
                let added = slope([j, l], &[i, k])? + slope([i, k], &[j, l])?;
                added - slope([j, k], &[i, l])? - slope([i, l], &[j, k])?
            }
            (_, &[i, j, k]) if j == k => slope([j, k], &[i])?,
            (_, &[i, j, k]) if i == k => slope([i, k], &[j])?,
            (_, &[i, j, k]) => slope([j, k], &[i])? + slope([i, k], &[j])? - slope([i, j], &[k])?,
            _ => return None,
        };
        Some(twice / 2)
    }

    /// The indices are sorted, so that equal derivatives are equal trees.
    fn derivative(&self, tree: &Expr, indices: &[usize]) -> Option<Expr> {
        let mut indices = indices.to_vec();
        indices.sort_unstable();

        let mut known = self.known.borrow_mut();
        indices.into_iter().try_fold(tree.clone(), |tree, index| {
            let differentiate = || {
                self.meter.charge(tree.subexpressions().len() as u64);
                if self.meter.is_spent() {
                    return None;
                }
                Some(tidied(&tree.derivative(&self.parameters[index]).ok()?))
            };
            known
                .entry((tree.clone(), index))
                .or_insert_with(differentiate)
                .clone()
        })
    }
}
