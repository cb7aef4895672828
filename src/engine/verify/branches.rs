//! Points in every branch: in each region where all the switches keep their signs.

use std::cmp::Ordering;

use super::space::Space;
use crate::budget;
use crate::expr::Expr;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The seeded points among which branches are looked for first.
const SEEDED_POINTS: usize = 48;
/// The points kept for one branch, in case the numbers cannot be had at the first.
const ALTERNATIVES: usize = 3;
/// Combinations of signs are not looked for beyond this many branches. Each sign of each switch still is.
const MAX_BRANCHES: usize = 32;
/// The searches for combinations end once this many have found nothing.
const MAX_FAILED_SEARCHES: usize = 24;
/// Points are tried from the origin towards one that a search found: at 2⁻⁹ of the way, then 2⁻⁸, and so on.
const MAX_HALVINGS: i32 = 9;

/// The sign of each switch at a point: `None` where it is undefined or too small to tell.
pub(super) type Signs = Vec<Option<Ordering>>;

pub(super) struct Branch {
    pub signs: Signs,
    pub points: Vec<Vec<f64>>,
}

/// One side of a switch.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Side {
    /// Its place in the list.
    switch: usize,
    sign: Ordering,
}

/// Whether a point with these `signs` is on all the `sides`.
fn is_on(sides: &[Side], signs: &Signs) -> bool {
    sides
        .iter()
        .all(|side| signs[side.switch] == Some(side.sign))
}

/// Some switches, and the branches that were found among them.
pub(super) struct Branches {
    pub switches: Vec<Expr>,
    tape: Tape,
    /// The first holds the ordinary point.
    pub found: Vec<Branch>,
}

impl Branches {
    /// Looks among seeded points, and then by intervals for each sign and combination that they missed.
    pub(super) fn find(space: &Space, switches: Vec<Expr>, origin: &[f64]) -> Self {
        let mut branches = Self {
            tape: Tape::compile(&switches, &space.names()),
            switches,
            found: Vec::new(),
        };
        branches.add(origin.to_vec());
        if branches.switches.is_empty() {
            return branches;
        }

        for point in space.far(origin, SEEDED_POINTS) {
            branches.add(point);
        }

        let mut empty_regions = Vec::new();
        for switch in 0..branches.switches.len() {
            for sign in [Ordering::Greater, Ordering::Less] {
                let region = vec![Side { switch, sign }];
                if !branches.reach(space, &region, origin) {
                    empty_regions.push(region);
                }
            }
        }

        branches.combine(space, origin, empty_regions);
        branches
    }

    /// Crosses each switch from each branch, with the earlier switches held, as nested conditions need. No part of one
    /// of the `empty_regions` is searched.
    fn combine(&mut self, space: &Space, origin: &[f64], mut empty_regions: Vec<Vec<Side>>) {
        let most_empty = empty_regions.len() + MAX_FAILED_SEARCHES;

        let mut next = 0;
        while next < self.found.len() && self.found.len() < MAX_BRANCHES {
            let signs = self.found[next].signs.iter().enumerate();
            let known = signs.filter_map(|(switch, sign)| sign.map(|sign| Side { switch, sign }));
            let sides: Vec<Side> = known.collect();

            for crossed in 1..sides.len() {
                let mut region = sides[..=crossed].to_vec();
                region[crossed].sign = region[crossed].sign.reverse();

                let holds_region =
                    |empty: &Vec<Side>| empty.iter().all(|side| region.contains(side));
                if empty_regions.len() >= most_empty || empty_regions.iter().any(holds_region) {
                    continue;
                }
                if !self.reach(space, &region, origin) {
                    empty_regions.push(region);
                }
            }
            next += 1;
        }
    }

    /// The sign of each switch at `point`. One that may be zero has none.
    pub(super) fn signs(&self, point: &[f64]) -> Signs {
        let inputs: Vec<Ball> = point.iter().copied().map(Ball::exact).collect();
        let strict_sign = |value: &Ball| value.sign().filter(|sign| sign.is_ne());
        self.tape.eval(&inputs).iter().map(strict_sign).collect()
    }

    /// Keeps `point`, if it is in a new branch or in one that has room for it.
    fn add(&mut self, point: Vec<f64>) {
        let signs = self.signs(&point);

        // A switch that overflows or cancels at a far point does not put that point in a branch of its own.
        let may_hold_point = |branch: &&mut Branch| {
            let mut pairs = signs.iter().zip(&branch.signs);
            pairs.all(|(own, other)| own.is_none() || own == other)
        };
        if let Some(branch) = self.found.iter_mut().find(may_hold_point) {
            if branch.signs == signs && branch.points.len() < ALTERNATIVES {
                branch.points.push(point);
            }
            return;
        }

        let is_new_side = |switch: usize| {
            let mut branches = self.found.iter();
            branches.all(|branch| branch.signs[switch] != signs[switch])
        };
        if self.found.len() < MAX_BRANCHES || (0..signs.len()).any(is_new_side) {
            let points = vec![point];
            self.found.push(Branch { signs, points });
        }
    }

    /// Whether some branch is on all the `sides`, once one has been searched for.
    fn reach(&mut self, space: &Space, sides: &[Side], origin: &[f64]) -> bool {
        if self.found.iter().any(|branch| is_on(sides, &branch.signs)) {
            return true;
        }
        if budget::is_stopped() {
            return false;
        }

        let oriented = |side: &Side| &self.switches[side.switch] * (side.sign as i32);
        let positive: Vec<Expr> = sides.iter().map(oriented).collect();
        let Some(witness) = space.search(&positive, origin) else {
            return false;
        };

        // The search may end far out, where numbers are dear. The nearest point of the way there is tried first.
        let shares = (0..=MAX_HALVINGS)
            .rev()
            .map(|halvings| 0.5f64.powi(halvings));
        let on_the_way = shares.map(|share| space.between(origin, &witness, share));
        let points: Vec<Vec<f64>> = on_the_way
            .chain([witness.clone()])
            .filter_map(|point| space.shortened(&point, |short| is_on(sides, &self.signs(short))))
            .take(ALTERNATIVES)
            .collect();

        let is_reached = !points.is_empty();
        for point in points {
            self.add(point);
        }
        is_reached
    }
}
