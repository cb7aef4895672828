//! The one comparison loop: a test, run at an ordinary point, in every branch, and far along the ranges.

use std::cmp::Ordering;

use super::branches::{Branches, Signs};
use super::space::Space;
use super::switches::centres;
use crate::budget;
use crate::data::Design;
use crate::definition::{Distribution, Inequality, Point};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::geometry::{Part, Query};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::{Ladder, Tape};

/// The ordinary points tried in double precision before one is tried in more. Another point is cheaper than more bits.
const ORDINARY_ATTEMPTS: usize = 4;
/// The steps after which no further attempt is made to find a first point that can be compared: about half a second.
const PATIENCE: u64 = 40_000_000;
/// The most centres of narrow features that are visited.
const MAX_CENTRES: usize = 8;
/// How far from such a centre a point lies, if not on it.
const OFF_CENTRE: f64 = 1e-7;
/// The ordinary points at which a metric must be singular or indefinite, before that ends a comparison.
const DEFINITE_ATTEMPTS: usize = 14;

/// How many far points a test can afford. The steps are those that [`effort`] counts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    /// So many are tried, unless the test has taken `costly` steps.
    least: usize,
    costly: u64,
    /// More are tried, up to `most`, while it has taken fewer than `cheap` steps.
    most: usize,
    cheap: u64,
    /// Where far points are too dear or out of reach, ordinary ones make up this number.
    points: usize,
}

impl Effort {
    /// For a test that has no meaning away from ordinary points.
    pub(crate) const ORDINARY: Self = Self {
        least: 0,
        costly: 0,
        most: 0,
        cheap: 0,
        points: 1,
    };
    /// For formulas from exact algebra on a model that is proved to be one. Every table pays for this.
    pub(crate) const ROUTINE: Self = Self {
        least: 2,
        costly: 400_000,
        most: 8,
        cheap: 10_000,
        points: 1,
    };
    /// For a model that only numbers can show to be one.
    pub(crate) const WARY: Self = Self {
        least: 8,
        costly: 3_000_000,
        most: 16,
        cheap: 200_000,
        points: 2,
    };
    /// For a statement that the user asks to have judged.
    pub(crate) const SEARCHING: Self = Self {
        least: 8,
        costly: 20_000_000,
        most: 96,
        cheap: 2_000_000,
        points: 3,
    };

    /// Far points come in pairs, towards opposite ends, and a pair is not broken.
    fn allows(self, tried: usize, steps: u64) -> bool {
        tried % 2 == 1
            || (tried < self.least && steps < self.costly)
            || (tried < self.most && steps < self.cheap)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Double,
    /// As much as the numbers need.
    Raised,
}

/// One point at which a test is run.
pub(crate) struct Trial<'s> {
    space: &'s Space,
    /// The values of [`Space::names`].
    pub inputs: Vec<f64>,
    pub point: Point,
    pub design: Design,
    pub alpha: Expr,
    pub precision: Precision,
}

impl<'s> Trial<'s> {
    fn new(space: &'s Space, inputs: &[f64], precision: Precision) -> Self {
        let (symbols, rest) = inputs.split_at(space.model.symbols.len());
        let (covariates, rest) = rest.split_at(space.model.covariates.len());
        let alpha = match space.alpha.as_symbol() {
            Some(_) => format!("{:e}", rest[0])
                .parse()
                .expect("a finite double is a decimal"),
            None => space.alpha.clone(),
        };
        Self {
            space,
            inputs: inputs.to_vec(),
            point: Point::new(symbols),
            design: Design::one_row(covariates.to_vec()),
            alpha,
            precision,
        }
    }

    /// Where it is, as `a = 1, b = 2`.
    pub(crate) fn place(&self) -> String {
        self.space.describe(&self.inputs)
    }

    pub(crate) fn balls(&self) -> Vec<Ball> {
        self.inputs.iter().copied().map(Ball::exact).collect()
    }

    /// The values of the model's symbols and covariates.
    pub(crate) fn model_inputs(&self) -> Vec<Ball> {
        self.point
            .values
            .iter()
            .chain(&self.design.rows[0].0)
            .copied()
            .map(Ball::exact)
            .collect()
    }

    pub(crate) fn query<'q>(&'q self, parts: &'q [Part]) -> Query<'q> {
        Query {
            alpha: &self.alpha,
            design: Some(&self.design),
            ..Query::new(parts, &self.point)
        }
    }

    /// `None` leaves the precision to the route.
    pub(crate) fn ladder(&self) -> Option<Ladder> {
        (self.precision == Precision::Double).then_some(Ladder::DOUBLE)
    }
}

/// The points at which something is to be tested.
pub(crate) struct Survey<'s> {
    space: &'s Space,
    origin: Vec<f64>,
    branches: Branches,
    /// Points on narrow features, which are tried before the far ones.
    landmarks: Vec<Vec<f64>>,
}

/// The seed of the first ordinary point. Those that stand in for it take the next ones.
const SEED: u64 = 1;

impl<'s> Survey<'s> {
    pub(crate) fn new(space: &'s Space, switches: Vec<Expr>) -> Result<Self> {
        let origin = space.ordinary(&mut Random::new(SEED), 1.0)?;
        let branches = Branches::find(space, switches, &origin);
        Ok(Self {
            space,
            origin,
            branches,
            landmarks: Vec::new(),
        })
    }

    /// Adds the centres of any narrow features of a formula.
    pub(crate) fn at_centres(self, formula: &Expr) -> Self {
        self.with_landmarks(std::slice::from_ref(formula), 0.0)
    }

    /// Adds points just beside the centres of any narrow features of a model, which may have a kink at the centre.
    pub(crate) fn near_centres(self, typed: &[Expr]) -> Self {
        self.with_landmarks(typed, OFF_CENTRE)
    }

    fn with_landmarks(mut self, exprs: &[Expr], offset: f64) -> Self {
        let names = self.space.names();
        let origin: Vec<Ball> = self.origin.iter().copied().map(Ball::exact).collect();

        for centre in centres(exprs) {
            for (axis, name) in names
                .iter()
                .enumerate()
                .filter(|(_, name)| centre.mentions(name))
            {
                let zeros = centre.solve(name, 0.into()).unwrap_or_default();
                for zero in Tape::compile(&zeros, &names).eval(&origin) {
                    let mut point = self.origin.clone();
                    point[axis] = zero.mid() + offset * zero.mid().abs().max(1.0);
                    let is_whole =
                        !self.space.whole.symbols[axis].is_integer || point[axis].fract() == 0.0;
                    if zero.is_valid()
                        && is_whole
                        && self.space.contains(&point)
                        && !self.landmarks.contains(&point)
                    {
                        self.landmarks.push(point);
                    }
                }
            }
        }
        self.landmarks.truncate(MAX_CENTRES);
        self
    }

    /// Adds points at which `probe` has the other sign than at the ordinary point, if any can be found.
    pub(crate) fn with_probe(mut self, probe: Expr) -> Self {
        let found = Branches::find(self.space, vec![probe], &self.origin).found;
        self.landmarks.splice(
            0..0,
            found.into_iter().skip(1).flat_map(|branch| branch.points),
        );
        self
    }

    /// Adds a point at which the density is negative somewhere on its support, if one can be found.
    pub(crate) fn with_negative_density(mut self, distribution: &Distribution) -> Self {
        let space = Space::new(
            &self.space.model,
            &self.space.alpha,
            &distribution.variables,
        );
        let is_doubtful = |factor: &&Expr| space.may_switch(factor);
        let doubtful = Expr::product(
            distribution
                .density
                .factors()
                .iter()
                .filter(is_doubtful)
                .cloned(),
        );
        if distribution.probabilities.is_some() || doubtful.is_one() {
            return self;
        }

        let found = space
            .ordinary(&mut Random::new(SEED), 1.0)
            .ok()
            .and_then(|start| space.search(&[-doubtful], &start));
        self.landmarks
            .splice(0..0, found.map(|point| point[..self.origin.len()].to_vec()));
        self
    }

    /// The ordinary point.
    pub(crate) fn first(&self) -> Trial<'s> {
        Trial::new(self.space, &self.origin, Precision::Raised)
    }
}

/// A point at which the test did not pass.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub error: Error,
    pub place: String,
    signs: Signs,
}

impl Failure {
    /// Whether the metric is singular or indefinite there, which is no fault of a formula.
    pub(crate) fn is_degenerate(&self) -> bool {
        self.error.cause() == Some(Cause::Singular)
    }

    /// The error, with the place before it.
    pub(crate) fn located(&self) -> Error {
        self.error
            .clone()
            .in_context(format_args!("at {}", self.place))
    }
}

/// What a comparison showed.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// The signs of the switches at each point where the test passed.
    agreed: Vec<Signs>,
    /// A point where the two sides differ. The comparison ends there.
    pub refutation: Option<Failure>,
    /// Points where one side does not exist.
    pub absences: Vec<Failure>,
    /// One point of each branch in which the numbers could not be had at all.
    pub unreached: Vec<Failure>,
}

impl Outcome {
    /// At how many points the test passed.
    pub(crate) fn points(&self) -> usize {
        self.agreed.len()
    }

    /// In how many branches it passed.
    pub(crate) fn branches(&self) -> usize {
        let clear = self.agreed.iter().filter(|signs| !signs.contains(&None));
        clear.collect::<rustc_hash::FxHashSet<_>>().len().max(1)
    }

    /// Refuses a refutation, and a comparison that passed nowhere. `what` is the formula's name.
    pub(crate) fn require_agreement(&self, what: impl std::fmt::Display) -> Result<()> {
        if let Some(failure) = &self.refutation {
            return Err(failure.error.clone());
        }
        match (self.absences.first(), self.unreached.first()) {
            _ if self.points() > 0 => Ok(()),
            (Some(failure), _) => Err(failure.located()),
            (_, Some(failure)) if failure.error.kind() == ErrorKind::Limit => {
                Err(failure.located())
            }
            (_, Some(failure)) => Err(failure
                .error
                .clone()
                .in_context(format_args!("{what} could not be verified"))),
            _ => Err(Error::not_computed(format!("{what} could not be verified"))),
        }
    }

    /// The evidence for a formula that was tested against an independent computation.
    pub(crate) fn evidence(&self) -> super::evidence::Evidence {
        let is_whole = self.points() > 0 && self.unreached.is_empty();
        if is_whole {
            super::evidence::Evidence::Compared
        } else {
            super::evidence::Evidence::Consistent
        }
    }

    /// A condition that holds wherever the test passed and not at `failure`, if the sign of one switch is that.
    pub(crate) fn fence(&self, survey: &Survey<'_>, failure: &Failure) -> Option<Inequality> {
        let separates = |(index, _): &(usize, &Expr)| {
            let kept = failure.signs[*index].map(Ordering::reverse);
            kept.is_some()
                && self.points() > 0
                && self.agreed.iter().all(|signs| signs[*index] == kept)
        };
        let switches = survey.branches.switches.iter().enumerate();
        let (index, switch) = switches
            .filter(separates)
            .min_by_key(|(_, switch)| switch.size())?;

        let algebra = survey.space.algebra();
        let excess = switch * failure.signs[index]?.reverse() as i32;
        let expanded = algebra.afresh(super::space::SIGN_BUDGET, || {
            algebra.import(&excess).terms()
        });
        let terms = expanded.and_then(|terms| {
            terms
                .into_iter()
                .map(|term| term.to_expr())
                .collect::<Option<Vec<_>>>()
        });
        let plain = terms
            .map(Expr::sum)
            .filter(|sum| sum.size() <= excess.size() + 2);
        Some(Inequality::positive(&plain.unwrap_or(excess)))
    }
}

/// The spread of the ordinary point with this index. Milder ones, where a matrix is better conditioned, alternate with
/// wider ones, where the components of a mixture are further apart.
fn spread(index: usize) -> f64 {
    if index % 2 == 1 {
        0.4
    } else {
        1.0 + 0.3 * (index % DEFINITE_ATTEMPTS) as f64
    }
}

/// The state of one comparison.
struct Run<'r, 's> {
    survey: &'r Survey<'s>,
    test: &'r mut dyn FnMut(&Trial<'s>) -> Result<()>,
    outcome: Outcome,
    steps: u64,
}

impl Run<'_, '_> {
    /// Tests one point. It is returned if the numbers could not be had there.
    fn attempt(&mut self, inputs: &[f64], precision: Precision) -> Option<Failure> {
        let trial = Trial::new(self.survey.space, inputs, precision);
        let (result, steps) = budget::counted(|| (self.test)(&trial));
        self.steps += steps;

        let signs = self.survey.branches.signs(inputs);
        let Err(error) = result else {
            self.outcome.agreed.push(signs);
            return None;
        };
        let failure = Failure {
            error,
            place: trial.place(),
            signs,
        };
        match failure.error.kind() {
            ErrorKind::NotComputed | ErrorKind::Limit => return Some(failure),
            ErrorKind::Disagreement => self.outcome.refutation = Some(failure),
            _ => self.outcome.absences.push(failure),
        }
        None
    }

    /// Tests one of `points`, which are alike, and returns the precision that was enough.
    fn attempt_any(&mut self, mut points: impl Iterator<Item = Vec<f64>>) -> Option<Precision> {
        let first = points.next()?;
        let limit = self.steps + PATIENCE;
        let Some(mut failure) = self.attempt(&first, Precision::Double) else {
            return Some(Precision::Double);
        };

        for point in points {
            if self.steps < limit && self.attempt(&point, Precision::Double).is_none() {
                return Some(Precision::Double);
            }
        }

        if self.steps < limit && failure.error.cause() != Some(Cause::Exhausted) {
            match self.attempt(&first, Precision::Raised) {
                Some(again) => failure = again,
                None => return Some(Precision::Raised),
            }
        }
        self.outcome.unreached.push(failure);
        None
    }

    fn is_refuted(&self) -> bool {
        self.outcome.refutation.is_some()
    }
}

/// Runs `test` over the survey. It fails with [`ErrorKind::Disagreement`] where two sides differ, with
/// [`ErrorKind::NotComputed`] or [`ErrorKind::Limit`] where it cannot tell, and otherwise where one does not exist.
pub(crate) fn compare<'s>(
    survey: &Survey<'s>,
    effort: Effort,
    mut test: impl FnMut(&Trial<'s>) -> Result<()>,
) -> Outcome {
    let Survey {
        space,
        origin,
        branches,
        landmarks,
    } = survey;
    let mut run = Run {
        survey,
        test: &mut test,
        outcome: Outcome::default(),
        steps: 0,
    };

    let ordinary = |index: usize| {
        space
            .ordinary(&mut Random::new(SEED + index as u64), spread(index))
            .ok()
    };
    let stand_ins = (1..ORDINARY_ATTEMPTS).filter_map(ordinary);
    let stand_ins = stand_ins.filter(|point| branches.signs(point) == branches.found[0].signs);
    let precision = run.attempt_any(std::iter::once(origin.clone()).chain(stand_ins));

    // Ranges are often declared wider than the region where the metric is positive.
    for index in 1..DEFINITE_ATTEMPTS {
        if run.outcome.points() > 0
            || run.steps >= PATIENCE
            || !run
                .outcome
                .absences
                .last()
                .is_some_and(Failure::is_degenerate)
        {
            break;
        }
        ordinary(index)
            .and_then(|point| run.attempt(&point, precision.unwrap_or(Precision::Double)));
    }
    if effort.most == 0 {
        return run.outcome;
    }

    for branch in &branches.found[1..] {
        if run.is_refuted() || (precision.is_none() && run.steps >= PATIENCE) {
            return run.outcome;
        }
        run.attempt_any(branch.points.iter().cloned());
    }

    // Where nothing has passed yet, there is a refusal to give, and it should come at once.
    if run.outcome.points() == 0 {
        return run.outcome;
    }
    let precision = precision.unwrap_or(Precision::Double);
    for point in landmarks {
        if !run.is_refuted() && run.steps < PATIENCE {
            run.attempt(point, precision);
        }
    }
    let mut far = space.far(origin, effort.most);
    let mut tried = 0;
    while !run.is_refuted() && effort.allows(tried, run.steps) {
        let Some(point) = far.next() else { break };
        run.attempt(&point, precision);
        tried += 1;
    }

    let wanted = if tried > 0 {
        effort.points.max(2)
    } else {
        effort.points
    };
    for index in DEFINITE_ATTEMPTS..DEFINITE_ATTEMPTS + ORDINARY_ATTEMPTS {
        let is_short = run.outcome.points() < wanted && !run.is_refuted() && run.steps < PATIENCE;
        if is_short && let Some(point) = ordinary(index) {
            run.attempt(&point, precision);
        }
    }
    run.outcome
}
