//! The numerical test that a user's rule must pass. It looks for a counterexample, and finding none is not a proof.
//!
//! [`points`] offers special values, scattered values, and lines across the places where the rule changes branch.
//! At each, [`compare`] takes the [`value`] of both sides as balls, so a difference that it reports is never rounding
//! error. Last, every branch of every `if` must have been tested, or be proved out of reach.

mod compare;
mod points;
pub(super) mod value;

use std::cmp::Reverse;

use dashu_base::BitTest;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use self::compare::{Claim, Comparison, Verdict};
use self::points::{Point, Sampler};
use self::value::Branch;
use super::identity::Identity;
use super::proof::{Assumptions, are_contradictory, domain};
use crate::budget::{self, Meter};
use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, Func, Node, Requirement};
use crate::real::Rational;

/// The precision of most points. A rule with long numbers gets more, so that an error of their size shows.
const BITS: usize = 192;
/// The precision in which a failure is confirmed, and a few points of each round are tested.
const HIGH_BITS: usize = 1536;
const HIGH_PRECISION_POINTS_PER_ROUND: usize = 2;

/// Each round tests some scattered points, and then walks along lines from the last of them.
const ROUNDS: usize = 14;
const SCATTERED_POINTS_PER_ROUND: usize = 30;
/// A rule is refused if the work runs out before this many rounds have begun.
const MIN_ROUNDS: usize = 2;

/// The steps of arithmetic for all points, which is a few seconds, and for those in high precision.
const WORK: u64 = 300_000_000;
const HIGH_PRECISION_WORK: u64 = 20_000_000;
/// The work counted for each node of the rule: at one point for its exact arithmetic, and below, to lay out one line.
const WORK_PER_NODE: u64 = 100;
const WORK_PER_NODE_OF_LINE: u64 = 2000;

/// Refuses `rule` if a counterexample is found, or some part of it cannot be tested.
pub(super) fn check(rule: &Identity) -> Result<()> {
    let mut assumptions = Assumptions::default();
    for condition in &rule.conditions {
        assumptions.add(condition.clone())?;
    }

    let conditions: Vec<Requirement> = assumptions.all().into_iter().cloned().collect();
    let names = rule.left.symbols();
    let landmarks = numbers_in(rule, &conditions);
    let mut test = Test {
        bits: precision_for(&landmarks),
        sampler: Sampler::new(&names, switches_of(rule, &conditions), landmarks),
        claim: Claim {
            rule,
            names: &names,
            conditions: &conditions,
        },
        work: Meter::new(WORK),
        high_precision_work: Meter::new(HIGH_PRECISION_WORK),
        high_precision_points_due: 0,
        tried: FxHashSet::default(),
        agreements: 0,
        tests_of_branch: FxHashMap::default(),
    };
    test.run()?;

    let mut facts = conditions.clone();
    facts.extend(domain::necessary(&rule.left));
    test.require_every_branch(&rule.left, &facts)?;
    test.require_every_branch(&rule.right, &facts)
}

/// Every distinct part of the rule's sides and conditions.
fn parts_of<'r>(rule: &'r Identity, conditions: &'r [Requirement]) -> IndexSet<&'r Expr> {
    let conditions = conditions.iter().map(|condition| &condition.value);
    let trees = [&rule.left, &rule.right].into_iter().chain(conditions);
    trees.flat_map(Expr::subexpressions).collect()
}

fn numbers_in(rule: &Identity, conditions: &[Requirement]) -> Vec<Rational> {
    let parts = parts_of(rule, conditions).into_iter();
    parts.filter_map(Expr::as_number).cloned().collect()
}

/// Where x < 10⁻⁵⁰, sin(x) is x to 100 digits. So twice the length of the longest number is added.
fn precision_for(numbers: &[Rational]) -> usize {
    let bits = |number: &Rational| number.numerator().bit_len() + number.denominator().bit_len();
    let longest = numbers.iter().map(bits).max().unwrap_or(0);
    (BITS + 2 * longest).min(HIGH_BITS)
}

/// The expressions at whose zeros the rule changes branch, or meets the edge of its domain or of a condition.
fn switches_of(rule: &Identity, conditions: &[Requirement]) -> Vec<Expr> {
    let mut switches: IndexSet<Expr> = conditions.iter().map(|own| own.value.clone()).collect();
    for part in parts_of(rule, conditions) {
        switches.extend(part.switches());
        switches.extend(part.requirements().into_iter().map(|own| own.value));
    }
    switches.into_iter().collect()
}

/// How good a point is to walk on from. The best meets most conditions, and then takes the least tested branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Promise {
    /// How many of the conditions' requirements it meets, and one more if the left side is not undefined there.
    progress: usize,
    /// Among the branches that it takes, the fewest agreements that any has had. Fewer is better.
    tests_of_rarest_branch: Reverse<usize>,
}

/// A test under way.
struct Test<'t> {
    claim: Claim<'t>,
    sampler: Sampler<'t>,
    bits: usize,
    work: Meter,
    high_precision_work: Meter,
    /// How many more of this round's agreements are to be tested again in `HIGH_BITS`.
    high_precision_points_due: usize,
    tried: FxHashSet<Point>,
    /// At how many distinct points the sides were found to agree.
    agreements: usize,
    /// At how many of those each side of an `if` was taken.
    tests_of_branch: FxHashMap<Branch, usize>,
}

impl Test<'_> {
    fn run(&mut self) -> Result<()> {
        for point in self.sampler.special_points() {
            if !self.tried.contains(&point) {
                self.try_point(&point)?;
            }
        }

        let mut rounds_done = 0;
        while rounds_done < ROUNDS && !self.work.is_spent() {
            let mut point = Point::new();
            for _ in 0..SCATTERED_POINTS_PER_ROUND {
                point = self.sampler.scattered_point();
                self.try_point(&point)?;
            }
            self.high_precision_points_due = HIGH_PRECISION_POINTS_PER_ROUND;
            self.walk_from(point)?;
            self.sampler.widen();
            rounds_done += 1;
        }
        budget::check()?;

        if rounds_done < MIN_ROUNDS {
            return Err(Error::limit(
                "it takes too long to evaluate, so it could not be tested",
            ));
        }
        if self.agreements == 0 {
            return Err(Error::not_computed(
                "it could not be tested: no point was found where its conditions hold and both sides have values",
            ));
        }
        Ok(())
    }

    /// Moves along each axis in turn, twice over, to the most promising point of the line. This finds its way into
    /// conditions and branches that are narrow in several variables at once.
    fn walk_from(&mut self, mut point: Point) -> Result<()> {
        let dimension = point.len();
        let first_axis = self.sampler.below(dimension.max(1));

        for step in 0..2 * dimension {
            if self.work.is_spent() {
                break;
            }
            let axis = (first_axis + step) % dimension;
            let sampler = &mut self.sampler;
            let line = self.work.measure(|| sampler.line(&point, axis));
            self.work.charge(WORK_PER_NODE_OF_LINE * self.size());

            let mut best = None;
            for candidate in line {
                let promise = self.try_point(&candidate)?;
                let rank = Some((promise, self.sampler.below(u16::MAX.into())));
                if rank > best {
                    best = rank;
                    point = candidate;
                }
            }
        }
        Ok(())
    }

    fn size(&self) -> u64 {
        (self.claim.rule.left.size() + self.claim.rule.right.size()) as u64
    }

    /// Compares the sides at one point, and refuses the rule if they differ. `None` once the work is spent.
    fn try_point(&mut self, point: &Point) -> Result<Option<Promise>> {
        if self.work.is_spent() {
            return Ok(None);
        }
        let is_new = self.tried.insert(point.clone());
        let comparison = self.compare(point);

        let tests_of = |branch| self.tests_of_branch.get(branch).copied().unwrap_or(0);
        let fewest_tests = comparison.branches.iter().map(tests_of).min();
        let promise = Promise {
            progress: comparison.progress,
            tests_of_rarest_branch: Reverse(fewest_tests.unwrap_or(usize::MAX)),
        };

        match comparison.verdict {
            Verdict::Fails(how) => {
                let place = self.claim.describe_place(point);
                return Err(Error::input(format!("it is wrong{place}: {how}")));
            }
            Verdict::Agrees if is_new => {
                self.agreements += 1;
                for branch in comparison.branches {
                    *self.tests_of_branch.entry(branch).or_default() += 1;
                }
            }
            Verdict::Agrees | Verdict::Outside | Verdict::Unresolved => {}
        }
        Ok(Some(promise))
    }

    /// The comparison in the usual precision, or in the high one if it fails or its turn has come.
    fn compare(&mut self, point: &Point) -> Comparison {
        self.work.charge(WORK_PER_NODE * self.size());
        let usual = self.work.measure(|| self.claim.compare(point, self.bits));

        let is_due = self.high_precision_points_due > 0 && !self.high_precision_work.is_spent();
        match usual.verdict {
            Verdict::Fails(_) => {}
            Verdict::Agrees if is_due => self.high_precision_points_due -= 1,
            _ => return usual,
        }

        let work = &self.high_precision_work;
        let precise = work.measure(|| self.claim.compare(point, HIGH_BITS));
        match precise.verdict {
            Verdict::Agrees | Verdict::Fails(_) => precise,
            Verdict::Outside | Verdict::Unresolved => usual,
        }
    }

    /// Refuses the rule if a branch in `tree` was never tested, though `facts` may let it be taken.
    fn require_every_branch(&self, tree: &Expr, facts: &[Requirement]) -> Result<()> {
        let Node::Call(Func::If(comparison), parts) = tree.node() else {
            let mut parts = tree.children().iter();
            return parts.try_for_each(|part| self.require_every_branch(part, facts));
        };
        for side in &parts[..2] {
            self.require_every_branch(side, facts)?;
        }

        let test = Condition::new(parts[0].clone(), *comparison, parts[1].clone());
        for (test_holds, part) in [(true, &parts[2]), (false, &parts[3])] {
            let mut facts = facts.to_vec();
            if test_holds {
                facts.extend(domain::of_condition(&test));
            } else {
                facts.push(domain::of_negation(&test));
            }

            let branch = Branch {
                of: tree.clone(),
                test_holds,
            };
            if self.tests_of_branch.contains_key(&branch) {
                self.require_every_branch(part, &facts)?;
            } else if !are_contradictory(&facts.iter().collect::<Vec<_>>()) {
                return Err(Error::not_computed(format!(
                    "it could not be tested where `{test}` is {test_holds}"
                )));
            }
        }
        Ok(())
    }
}
