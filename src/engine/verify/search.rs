//! A search by intervals for a region that seeded points would miss.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::space::Space;
use crate::definition::Inequality;
use crate::expr::Expr;
use crate::real::{Ball, Interval, Real};
use crate::tape::Tape;
use crate::tape::enclosure::{halves, representative};

/// The most boxes that one search examines. Two for each halving reach a stretch of 10⁻¹⁵ of its place.
const MAX_BOXES: usize = 256;
/// The most operations that it spends on them.
const MAX_WORK: usize = 40_000;

impl Space {
    /// The axes that `exprs` use, with those that the inequalities tie to them, and those inequalities' excesses.
    fn involved(&self, exprs: &[Expr]) -> (Vec<usize>, Vec<Expr>) {
        let names = self.names();
        let mut open: Vec<Expr> = self
            .whole
            .inequalities
            .iter()
            .map(Inequality::excess)
            .collect();
        let mut bearing = Vec::new();
        loop {
            let is_used = |axis: &usize| {
                exprs
                    .iter()
                    .chain(&bearing)
                    .any(|expr| expr.mentions(&names[*axis]))
            };
            let axes: Vec<usize> = (0..names.len()).filter(is_used).collect();

            let known = bearing.len();
            bearing.extend(open.extract_if(.., |excess| {
                axes.iter().any(|axis| excess.mentions(&names[*axis]))
            }));
            if bearing.len() == known {
                return (axes, bearing);
            }
        }
    }

    /// A point at which all of `positive` are positive, if a counted bisection finds one. A box is dropped once one
    /// of them is proved not to be positive on it. Inputs that play no part stay as at `origin`.
    pub(super) fn search(&self, positive: &[Expr], origin: &[f64]) -> Option<Vec<f64>> {
        let (axes, excesses) = self.involved(positive);
        let names: Vec<_> = axes
            .iter()
            .map(|axis| self.whole.symbols[*axis].name.clone())
            .collect();
        let tape = Tape::compile(&[positive, &excesses].concat(), &names);

        let range =
            |axis: &usize| Interval::new(self.stretches[*axis].0[0], self.stretches[*axis].0[1]);
        let mut open = VecDeque::from([axes.iter().map(range).collect::<Vec<Interval>>()]);
        for _ in 0..MAX_BOXES.min(MAX_WORK / tape.ops().len().max(1)) {
            let sides = open.pop_front()?;
            if tape.enclose(&sides).iter().any(|value| value.high() <= 0.0) {
                continue;
            }

            let mut point = origin.to_vec();
            for (axis, side) in axes.iter().zip(&sides) {
                let value = representative(*side);
                point[*axis] = if self.whole.symbols[*axis].is_integer {
                    value.round()
                } else {
                    value
                };
            }
            let inputs: Vec<Ball> = axes.iter().map(|axis| Ball::exact(point[*axis])).collect();
            if tape
                .eval(&inputs)
                .iter()
                .all(|value| value.sign() == Some(Ordering::Greater))
            {
                return Some(point);
            }
            open.extend(halves(&sides).into_iter().flatten());
        }
        None
    }
}
