//! The conditions that keep printed formulas away from the places where they have no value.
//!
//! Each denominator, logarithm, root and gamma function of a formula has a [`Requirement`]. One that is not proved
//! from the domain becomes a condition, so a removable singularity is stated like any other.

use std::cell::OnceCell;
use std::cmp::Ordering;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::domain::{Domain, Inequality, Symbol};
use super::sample::Stretch;
use crate::algebra::Algebra;
use crate::expr::{Comparison, Expr, Func, Name, Need, Node, Requirement};
use crate::numeric::Random;
use crate::real::{Ball, Interval, Real};
use crate::tape::Tape;
use crate::tape::enclosure::{SignOver, representative, sign_over};

/// The work of the algebra on all the requirements together, and on each assumption.
const BUDGET: i64 = 500_000;
const MAX_BISECTED_SYMBOLS: usize = 2;
const MAX_BOXES: usize = 40;
/// Branches nested deeper than this are examined without the help of their tests.
const MAX_NARROWINGS: usize = 3;
/// A longer factor of the determinant is stated only if it is seen to vanish.
const MAX_STATED_LENGTH: usize = 40;
const PROBES: usize = 48;
/// Singular points are mostly at values such as these, or where two coordinates are equal.
const PLAIN_VALUES: [f64; 5] = [0.0, 1.0, -1.0, 0.5, 2.0];

/// Formulas that are printed under one list of conditions.
#[derive(Default)]
pub(crate) struct Printout<'e> {
    pub plain: Vec<&'e Expr>,
    /// Those that divide by the metric's determinant, or take its root, and so presume a metric that is not singular.
    pub with_determinant: Vec<&'e Expr>,
}

impl Domain {
    /// The sign that intervals prove `value` to have over the ranges alone, if it is never zero.
    pub(crate) fn sign_over_ranges(&self, value: &Expr) -> Option<Ordering> {
        let names = value.symbols();
        if names.len() > MAX_BISECTED_SYMBOLS {
            return None;
        }

        let side = |name: &Name| {
            let symbol = self.symbols.iter().find(|symbol| symbol.name == *name);
            let [low, high] = symbol.map_or(Stretch::NONE.0, Symbol::interval);
            Interval::new(low.next_down(), high.next_up())
        };
        let sides: Vec<Interval> = names.iter().map(side).collect();
        let tape = Tape::compile(std::slice::from_ref(value), &names);
        let inside: Vec<Interval> = sides
            .iter()
            .map(|side| Interval::point(representative(*side)))
            .collect();
        let sign = tape.enclose(&inside)[0].sign().filter(|sign| sign.is_ne());
        sign.filter(|sign| sign_over(&tape, 0, *sign, &sides, MAX_BOXES) == SignOver::Proved)
    }

    /// What must hold beyond the domain's inequalities for the formulas to be defined: those of `candidates` that
    /// are not proved, and then whatever else the formulas require.
    pub(crate) fn exclusions(
        &self,
        candidates: &[Inequality],
        printout: &Printout<'_>,
    ) -> Vec<Inequality> {
        let mut examiner = Examiner::new(self, 0);
        for candidate in candidates {
            examiner.require(
                &Requirement {
                    need: Need::Positive,
                    value: candidate.excess(),
                },
                Presumption::None,
            );
        }
        examiner.examine(printout);

        let names = self.names();
        let written = |side: &Expr| side.avoiding(&names);
        let found = examiner.found.iter();
        found
            .map(|own| Inequality::new(written(&own.left), own.comparison, written(&own.right)))
            .collect()
    }
}

/// What speaks for a requirement that is not proved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Presumption {
    None,
    /// It holds wherever the metric is positive definite.
    Definite,
}

/// One side of an `if`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Branch {
    left: Expr,
    comparison: Comparison,
    right: Expr,
    is_taken: bool,
}

impl Branch {
    /// Where it applies, unless that is only on a set of measure zero.
    fn region(&self) -> Option<Inequality> {
        let comparison = match (self.comparison, self.is_taken) {
            (Comparison::Equal, true) => return None,
            (Comparison::Equal, false) => return Some(non_zero(&(&self.left - &self.right))),
            (comparison, true) => comparison,
            (Comparison::Less, false) => Comparison::AtLeast,
            (Comparison::AtMost, false) => Comparison::Greater,
            (Comparison::Greater, false) => Comparison::AtMost,
            (Comparison::AtLeast, false) => Comparison::Less,
        };
        Some(Inequality::new(
            self.left.clone(),
            comparison,
            self.right.clone(),
        ))
    }

    /// `condition` on this side, and nothing on the other.
    fn restrict(&self, condition: &Inequality) -> Inequality {
        let [yes, no] = if self.is_taken {
            [condition.excess(), 1.into()]
        } else {
            [1.into(), condition.excess()]
        };
        let excess = Expr::branch(&self.left, self.comparison, &self.right, yes, no);
        Inequality::new(
            excess,
            if is_strict(condition) {
                Comparison::Greater
            } else {
                Comparison::AtLeast
            },
            0.into(),
        )
    }
}

fn is_strict(inequality: &Inequality) -> bool {
    !inequality.comparison.holds(Ordering::Equal)
}

fn non_zero(value: &Expr) -> Inequality {
    Inequality::new(value.apply(Func::Abs), Comparison::Greater, 0.into())
}

/// The requirements of some formulas, and the branches that they leave to be examined.
#[derive(Default)]
struct Walk<'e> {
    seen: FxHashSet<&'e Expr>,
    requirements: IndexMap<Requirement, Presumption>,
    branches: IndexMap<Branch, Printout<'e>>,
}

impl<'e> Walk<'e> {
    fn visit(&mut self, expr: &'e Expr, presumption: Presumption) {
        if expr.children().is_empty() || !self.seen.insert(expr) {
            return;
        }

        let Node::Call(Func::If(comparison), parts) = expr.node() else {
            expr.children()
                .iter()
                .for_each(|child| self.visit(child, presumption));
            for requirement in expr.requirements() {
                self.requirements.entry(requirement).or_insert(presumption);
            }
            return;
        };

        parts[..2]
            .iter()
            .for_each(|side| self.visit(side, presumption));
        for (formula, is_taken) in [(&parts[2], true), (&parts[3], false)] {
            let branch = Branch {
                left: parts[0].clone(),
                comparison: *comparison,
                right: parts[1].clone(),
                is_taken,
            };
            let printout = self.branches.entry(branch).or_default();
            match presumption {
                Presumption::None => printout.plain.push(formula),
                Presumption::Definite => printout.with_determinant.push(formula),
            }
        }
    }
}

/// A value at one probe.
struct Sighting {
    /// A value that cannot be told from zero counts as zero.
    sign: Ordering,
    /// The probe's side of each surface that is excluded already.
    cell: Vec<Option<Ordering>>,
}

struct Examiner<'d> {
    domain: &'d Domain,
    narrowings: usize,
    /// Assumes a little less than each inequality that admits equality, so that its proofs hold on the boundary.
    closure: OnceCell<Algebra>,
    /// Assumes every inequality strictly.
    interior: OnceCell<Algebra>,
    probes: OnceCell<Vec<Vec<Ball>>>,
    settled: FxHashSet<Expr>,
    found: Vec<Inequality>,
}

impl<'d> Examiner<'d> {
    fn new(domain: &'d Domain, narrowings: usize) -> Self {
        Self {
            domain,
            narrowings,
            closure: OnceCell::new(),
            interior: OnceCell::new(),
            probes: OnceCell::new(),
            settled: FxHashSet::default(),
            found: Vec::new(),
        }
    }

    fn closure(&self) -> &Algebra {
        self.closure.get_or_init(|| {
            let algebra = Algebra::new(BUDGET);
            for inequality in &self.domain.inequalities {
                let margin = Expr::fraction((!is_strict(inequality)).into(), 1 << 40);
                algebra.afresh(BUDGET, || {
                    algebra.assume(algebra.import(&(inequality.excess() + margin)))
                });
            }
            algebra
        })
    }

    fn is_nowhere_zero(&self, value: &Expr) -> bool {
        self.closure().is_nowhere_zero(value) || self.domain.sign_over_ranges(value).is_some()
    }

    /// The sign that `value` has wherever it is not zero.
    fn weak_sign(&self, value: &Expr) -> Option<Ordering> {
        let algebra = match self.domain.inequalities.iter().all(is_strict) {
            true => self.closure(),
            false => self
                .interior
                .get_or_init(|| self.domain.algebra(BUDGET, false)),
        };
        algebra.weak_sign(value)
    }

    /// Seeded points of the domain, many of them with plain or equal coordinates.
    fn probes(&self) -> &[Vec<Ball>] {
        self.probes.get_or_init(|| {
            let mut random = Random::new(9);
            let mut stretches = self.domain.stretches();
            stretches.extend(self.domain.covariates.iter().map(|_| Stretch::NONE));

            let points = (0..PROBES).map(|_| probe(&stretches, &mut random));
            let inside = points.filter(|point| {
                self.domain
                    .excesses(point)
                    .iter()
                    .all(|excess| *excess > 0.0)
            });
            inside
                .map(|point| point.into_iter().map(Ball::exact).collect())
                .collect()
        })
    }

    /// `value` at the probes that meet the conditions found so far.
    fn sightings(&self, value: &Expr) -> Vec<Sighting> {
        let excesses = self.found.iter().map(Inequality::excess);
        let walls = self
            .found
            .iter()
            .filter_map(|condition| match condition.left.node() {
                Node::Call(Func::Abs, inner) => Some(inner[0].clone()),
                _ => None,
            });
        let exprs: Vec<Expr> = std::iter::once(value.clone())
            .chain(excesses)
            .chain(walls)
            .collect();
        let tape = Tape::compile(&exprs, &self.domain.names());

        let sight = |point: &Vec<Ball>| {
            let values = tape.eval(point);
            let (excesses, walls) = values[1..].split_at(self.found.len());
            let is_admitted = excesses
                .iter()
                .all(|excess| excess.sign() == Some(Ordering::Greater));
            (is_admitted && values[0].is_valid()).then(|| Sighting {
                sign: values[0].sign().unwrap_or(Ordering::Equal),
                cell: walls.iter().map(Ball::sign).collect(),
            })
        };
        self.probes().iter().filter_map(sight).collect()
    }

    fn signs_seen(&self, value: &Expr) -> impl Iterator<Item = Ordering> + use<> {
        self.sightings(value)
            .into_iter()
            .map(|sighting| sighting.sign)
    }

    fn is_seen_to_vanish(&self, value: &Expr) -> bool {
        let sightings = self.sightings(value);
        let is_opposed = |own: &Sighting| {
            sightings
                .iter()
                .any(|other| other.cell == own.cell && other.sign != own.sign)
        };
        sightings
            .iter()
            .any(|own| own.sign.is_eq() || is_opposed(own))
    }

    fn examine(&mut self, printout: &Printout<'_>) {
        let mut walk = Walk::default();
        printout
            .plain
            .iter()
            .for_each(|formula| walk.visit(formula, Presumption::None));
        printout
            .with_determinant
            .iter()
            .for_each(|formula| walk.visit(formula, Presumption::Definite));

        // Short conditions come first, since they may settle the long ones.
        let mut requirements: Vec<(Requirement, Presumption)> = Vec::new();
        for (Requirement { need, value }, presumption) in walk.requirements {
            let values = if need == Need::NonZero {
                value.vanishing_factors()
            } else {
                vec![value]
            };
            requirements.extend(
                values
                    .into_iter()
                    .map(|value| (Requirement { need, value }, presumption)),
            );
        }
        requirements
            .sort_by_key(|(requirement, presumption)| (*presumption, requirement.value.size()));
        for (requirement, presumption) in &requirements {
            self.require(requirement, *presumption);
        }
        for (branch, formulas) in &walk.branches {
            self.examine_branch(branch, formulas);
        }
    }

    fn examine_branch(&mut self, branch: &Branch, formulas: &Printout<'_>) {
        let mut all = formulas.plain.iter().chain(&formulas.with_determinant);
        if !all.any(|formula| formula.contains(&|part| !part.requirements().is_empty())) {
            return;
        }
        if self.narrowings >= MAX_NARROWINGS {
            let known = self.found.len();
            self.examine(formulas);
            self.found[known..]
                .iter_mut()
                .for_each(|condition| *condition = branch.restrict(condition));
            return;
        }

        let domain = self
            .domain
            .narrowed(self.found.iter().cloned().chain(branch.region()));
        let mut inner = Examiner::new(&domain, self.narrowings + 1);
        inner.examine(formulas);
        self.found.extend(
            inner
                .found
                .iter()
                .map(|condition| branch.restrict(condition)),
        );
    }

    fn require(&mut self, Requirement { need, value }: &Requirement, presumption: Presumption) {
        match need {
            Need::NonZero => self.require_non_zero(value, presumption),
            _ if self.weak_sign(value) == Some(Ordering::Greater) => {
                if *need != Need::NonNegative {
                    self.require_non_zero(value, presumption);
                }
            }
            // A root of a negative number would make a real quantity complex.
            Need::NonNegative => {
                if self.signs_seen(value).any(Ordering::is_lt) {
                    let Inequality {
                        left,
                        comparison,
                        right,
                    } = Inequality::positive(value);
                    let weak = if comparison == Comparison::Less {
                        Comparison::AtMost
                    } else {
                        Comparison::AtLeast
                    };
                    self.state(Inequality::new(left, weak, right));
                }
            }
            // Γ has values between its poles too, but they are mentioned only if the domain has no others.
            Need::OffPoles if self.signs_seen(value).max().is_some_and(Ordering::is_le) => {
                let distance = (Expr::pi() * value).apply(Func::Sin).apply(Func::Abs);
                self.state(Inequality::positive(&Expr::call(
                    Func::Max,
                    [value.clone(), distance],
                )));
            }
            Need::Positive
                if presumption == Presumption::Definite && self.may_go_unstated(value) => {}
            Need::Positive | Need::OffPoles => self.state(Inequality::positive(value)),
        }
    }

    fn require_non_zero(&mut self, value: &Expr, presumption: Presumption) {
        for factor in value.vanishing_factors() {
            if !self.settled.insert(factor.clone()) || self.is_nowhere_zero(&factor) {
                continue;
            }
            match self.weak_sign(&factor) {
                Some(Ordering::Greater) => self.state(Inequality::positive(&factor)),
                Some(Ordering::Less) => self.state(Inequality::positive(&Expr::sum(
                    factor.terms().iter().map(|term| -term),
                ))),
                _ if presumption == Presumption::Definite && self.may_go_unstated(&factor) => {}
                _ => self.state(non_zero(&factor)),
            }
        }
    }

    /// A determinant such as a ψ′(a) − 1 is positive by a theorem that the algebra does not know. To repeat it as a
    /// condition would only say that the metric is not singular.
    fn may_go_unstated(&self, factor: &Expr) -> bool {
        let is_short_and_algebraic =
            factor.length() <= MAX_STATED_LENGTH && !factor.calls(|_| true);
        !is_short_and_algebraic && !self.is_seen_to_vanish(factor)
    }

    fn state(&mut self, condition: Inequality) {
        if self.found.contains(&condition) || self.domain.inequalities.contains(&condition) {
            return;
        }
        if is_strict(&condition) && self.narrowings < MAX_NARROWINGS {
            let algebra = self.closure();
            algebra.afresh(BUDGET, || {
                algebra.assume(algebra.import(&condition.excess()))
            });
        }
        self.found.push(condition);
    }
}

fn probe(stretches: &[Stretch], random: &mut Random) -> Vec<f64> {
    let mut point: Vec<f64> = Vec::new();
    for stretch in stretches {
        let pick = (random.bits() % 1024) as usize;
        let special = match pick % 4 {
            0 => Some(PLAIN_VALUES[pick / 4 % PLAIN_VALUES.len()]),
            1 if !point.is_empty() => Some(point[pick / 4 % point.len()]),
            _ => None,
        };
        let [low, high] = stretch.0;
        let inside = special.filter(|value| low < *value && *value < high);
        point.push(inside.unwrap_or_else(|| stretch.value(random.between(-3.0, 3.0))));
    }
    point
}
