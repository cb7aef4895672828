//! Points in every branch: in each region where all the switches keep their signs.

use std::cmp::Ordering;

use super::space::Space;
use crate::expr::Expr;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The seeded points among which branches are looked for first.
const POOL: usize = 48;
/// The points kept for one branch, in case the numbers cannot be had at the first.
const ALTERNATIVES: usize = 3;
/// Combinations of signs are not looked for beyond this many branches. Each sign of each switch still is.
const MAX_BRANCHES: usize = 32;
/// The searches by intervals that may be spent on combinations.
const MAX_SEARCHES: usize = 24;

/// The sign of each switch at a point: `None` where it is undefined or too small to tell.
pub(super) type Signs = Vec<Option<Ordering>>;

pub(super) struct Branch {
    pub signs: Signs,
    pub points: Vec<Vec<f64>>,
}

/// A switch, by its place in the list, and the sign that it is to have.
type Side = (usize, Ordering);

pub(super) struct Branches {
    pub switches: Vec<Expr>,
    tape: Tape,
    /// The first holds the ordinary point.
    pub found: Vec<Branch>,
}

impl Branches {
    /// Looks among seeded points, and then by intervals for each sign and combination that they missed.
    pub(super) fn find(space: &Space, switches: Vec<Expr>, origin: &[f64]) -> Self {
        let tape = Tape::compile(&switches, &space.names());
        let mut branches = Self {
            switches,
            tape,
            found: Vec::new(),
        };
        branches.add(origin.to_vec());
        if branches.switches.is_empty() {
            return branches;
        }

        space
            .far(origin, POOL)
            .for_each(|point| branches.add(point));

        let sides = (0..branches.switches.len())
            .flat_map(|index| [(index, Ordering::Greater), (index, Ordering::Less)]);
        let mut barren: Vec<Vec<Side>> = Vec::new();
        for side in sides {
            if !branches.reach(space, &[side], origin) {
                barren.push(vec![side]);
            }
        }

        branches.combine(space, origin, barren);
        branches
    }

    /// Crosses each switch from each branch, with the earlier switches held, as nested conditions need.
    fn combine(&mut self, space: &Space, origin: &[f64], mut barren: Vec<Vec<Side>>) {
        let limit = barren.len() + MAX_SEARCHES;
        let mut next = 0;

        while next < self.found.len() && self.found.len() < MAX_BRANCHES {
            let signs = self.found[next].signs.iter().enumerate();
            let sides: Vec<Side> = signs
                .filter_map(|(index, sign)| Some((index, (*sign)?)))
                .collect();
            for crossed in 1..sides.len() {
                let mut wanted = sides[..=crossed].to_vec();
                wanted[crossed].1 = wanted[crossed].1.reverse();

                let is_ruled_out = barren
                    .iter()
                    .any(|known| known.iter().all(|side| wanted.contains(side)));
                if !is_ruled_out && barren.len() < limit && !self.reach(space, &wanted, origin) {
                    barren.push(wanted);
                }
            }
            next += 1;
        }
    }

    pub(super) fn signs(&self, point: &[f64]) -> Signs {
        let inputs: Vec<Ball> = point.iter().copied().map(Ball::exact).collect();
        self.tape
            .eval(&inputs)
            .iter()
            .map(|value| value.sign().filter(|sign| sign.is_ne()))
            .collect()
    }

    fn add(&mut self, point: Vec<f64>) {
        let signs = self.signs(&point);
        // A switch that overflows or cancels at a far point does not put that point in a branch of its own.
        let covers = |branch: &Branch| {
            signs
                .iter()
                .zip(&branch.signs)
                .all(|(own, other)| own.is_none() || own == other)
        };
        let is_new = |side: (usize, &Option<Ordering>)| {
            self.found
                .iter()
                .all(|branch| branch.signs[side.0] != *side.1)
        };

        match self.found.iter().position(covers) {
            Some(index)
                if self.found[index].signs == signs
                    && self.found[index].points.len() < ALTERNATIVES =>
            {
                self.found[index].points.push(point);
            }
            None if self.found.len() < MAX_BRANCHES || signs.iter().enumerate().any(is_new) => {
                self.found.push(Branch {
                    signs,
                    points: vec![point],
                });
            }
            _ => {}
        }
    }

    /// Whether some branch has the `wanted` signs, once one has been searched for.
    fn reach(&mut self, space: &Space, wanted: &[Side], origin: &[f64]) -> bool {
        let matches = |signs: &Signs| {
            wanted
                .iter()
                .all(|(index, sign)| signs[*index] == Some(*sign))
        };
        if self.found.iter().any(|branch| matches(&branch.signs)) {
            return true;
        }

        let oriented = |(index, sign): &Side| &self.switches[*index] * (*sign as i32);
        let Some(witness) = space.search(&wanted.iter().map(oriented).collect::<Vec<_>>(), origin)
        else {
            return false;
        };

        // The search may end far out, where numbers are dear. The nearest point of the way there is tried first.
        let on_the_way = (0..10)
            .rev()
            .map(|halvings| space.between(origin, &witness, 0.5f64.powi(halvings)));
        let points: Vec<Vec<f64>> = on_the_way
            .chain([witness.clone()])
            .filter_map(|point| space.shortened(&point, |short| matches(&self.signs(short))))
            .take(ALTERNATIVES)
            .collect();

        let is_reached = !points.is_empty();
        points.into_iter().for_each(|point| self.add(point));
        is_reached
    }
}
