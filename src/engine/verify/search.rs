//! A search for a region that seeded points would miss, by interval branch and bound.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::space::Space;
use crate::budget;
use crate::expr::{Condition, Expr, Name};
use crate::real::{Ball, Interval, Real};
use crate::tape::Tape;
use crate::tape::enclosure::{halves, representative};

/// The most boxes that one search examines. At two for each halving, that can close in on an interval of relative
/// width 10⁻¹⁵.
const MAX_BOXES: u64 = 256;
/// The most operations of its tape that one search spends, over all its boxes.
const MAX_OPERATIONS: u64 = 40_000;

/// The part of a space that bears on some expressions.
struct Subspace {
    /// The inputs that they use, with those that the space's inequalities tie to them.
    axes: Vec<usize>,
    /// What those inequalities keep positive.
    excesses: Vec<Expr>,
}

impl Space {
    /// Starts from the inputs of `exprs`, and takes in each inequality that shares one, until there are no more.
    fn subspace(&self, exprs: &[Expr]) -> Subspace {
        let names = self.names();
        let inequalities = self.whole.inequalities.iter();
        let mut unrelated: Vec<Expr> = inequalities.map(Condition::excess).collect();
        let mut excesses = Vec::new();

        loop {
            let is_used = |axis: &usize| {
                let mut users = exprs.iter().chain(&excesses);
                users.any(|expr| expr.mentions(&names[*axis]))
            };
            let axes: Vec<usize> = (0..names.len()).filter(is_used).collect();

            let known = excesses.len();
            let is_related =
                |excess: &mut Expr| axes.iter().any(|axis| excess.mentions(&names[*axis]));
            excesses.extend(unrelated.extract_if(.., is_related));
            if excesses.len() == known {
                return Subspace { axes, excesses };
            }
        }
    }

    /// A point at which all of `positive` are positive, if a counted bisection finds one. A box is dropped once one
    /// of them is proved not to be positive on it. Inputs that play no part stay as at `origin`.
    pub(super) fn search(&self, positive: &[Expr], origin: &[f64]) -> Option<Vec<f64>> {
        let Subspace { axes, excesses } = self.subspace(positive);
        let name = |axis: &usize| self.whole.symbols[*axis].name.clone();
        let names: Vec<Name> = axes.iter().map(name).collect();
        let tape = Tape::compile(&[positive, &excesses].concat(), &names);

        let whole_range = |axis: &usize| {
            let [low, high] = self.range(*axis);
            Interval::new(low, high)
        };
        let mut boxes = VecDeque::from([axes.iter().map(whole_range).collect::<Vec<_>>()]);
        let affordable = MAX_OPERATIONS / tape.ops().len().max(1) as u64;

        for _ in 0..budget::scaled(MAX_BOXES.min(affordable)) {
            budget::check().ok()?;
            let sides = boxes.pop_front()?;
            if tape.enclose(&sides).iter().any(|value| value.high() <= 0.0) {
                continue;
            }

            let mut point = origin.to_vec();
            for (axis, side) in axes.iter().zip(&sides) {
                point[*axis] = self.admissible(*axis, representative(*side));
            }
            let inputs: Vec<Ball> = axes.iter().map(|axis| Ball::exact(point[*axis])).collect();
            let is_positive = |value: &Ball| value.sign() == Some(Ordering::Greater);
            if tape.eval(&inputs).iter().all(is_positive) {
                return Some(point);
            }
            boxes.extend(halves(&sides).into_iter().flatten());
        }
        None
    }
}
