//! The one comparison loop: a test, run at an ordinary point, in every branch, and far along the ranges.

use super::outcome::{Failure, Outcome};
use super::survey::SEED;
use super::survey::Survey;
use super::trial::Precision;
use super::trial::Trial;
use crate::budget::{self, Meter, Stage};
use crate::error::{Cause, ErrorKind, Result};
use crate::numeric::Random;

/// The ordinary points tried in double precision before one is tried in more. Another point is cheaper than more bits.
const ORDINARY_ATTEMPTS: usize = 4;
/// The ordinary points at which a metric must be singular or indefinite, before that ends a comparison.
const DEFINITE_ATTEMPTS: usize = 14;
/// The steps after which no further attempt is made to find a first point that can be compared: about half a second.
const PATIENCE: u64 = 40_000_000;
/// The spread (how widely a point is drawn) of a mild ordinary point, where a matrix is better conditioned. The first
/// point's is 1.
const MILD_SPREAD: f64 = 0.4;
/// How fast the spread of the others grows. Further out, the components of a mixture are further apart.
const SPREAD_GROWTH: f64 = 0.3;

/// A further far point is tried while fewer than `points` have been, and the tests have taken fewer than `steps`.
#[derive(Clone, Copy, Debug)]
struct Quota {
    points: usize,
    steps: u64,
}

impl Quota {
    const NONE: Self = Self::new(0, 0);

    const fn new(points: usize, steps: u64) -> Self {
        Self { points, steps }
    }

    fn allows(self, tried: usize, steps: u64) -> bool {
        tried < self.points && steps < budget::scaled(self.steps)
    }
}

/// How many far points a test can afford.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    /// A few, for any test that is not costly.
    few: Quota,
    /// More, for a cheap one.
    many: Quota,
    /// Where far points are too dear or out of reach, ordinary ones make up this number of agreements.
    least_points: usize,
    /// Whether only mild ordinary points can be afforded.
    is_mild: bool,
}

impl Effort {
    /// For a test that has no meaning away from ordinary points.
    pub(crate) const ORDINARY: Self = Self {
        few: Quota::NONE,
        many: Quota::NONE,
        least_points: 1,
        is_mild: false,
    };
    /// For formulas from exact algebra on a model that is proved sound. Every table pays for this.
    pub(crate) const ROUTINE: Self = Self {
        few: Quota::new(2, 400_000),
        many: Quota::new(8, 10_000),
        least_points: 1,
        is_mild: false,
    };
    /// For a model that only numbers can show to be sound.
    pub(crate) const WARY: Self = Self {
        few: Quota::new(8, 3_000_000),
        many: Quota::new(16, 200_000),
        least_points: 2,
        is_mild: false,
    };
    /// For a model whose numbers are so dear that one far point could take seconds.
    pub(crate) const FRUGAL: Self = Self {
        few: Quota::NONE,
        many: Quota::new(1, 0),
        least_points: 2,
        is_mild: true,
    };
    /// For a statement that the user asks to have judged.
    pub(crate) const SEARCHING: Self = Self {
        few: Quota::new(8, 20_000_000),
        many: Quota::new(96, 2_000_000),
        least_points: 3,
        is_mild: false,
    };

    /// Far points come in pairs, towards opposite ends, and a pair is not broken.
    fn allows(self, tried: usize, steps: u64) -> bool {
        tried % 2 == 1 || self.few.allows(tried, steps) || self.many.allows(tried, steps)
    }
}

/// Runs `test` over the survey. It fails with [`ErrorKind::Disagreement`] where two sides differ, with
/// [`ErrorKind::NotComputed`] or [`ErrorKind::Limit`] where it cannot tell, and otherwise where one does not exist.
pub(crate) fn compare<'s>(
    survey: &Survey<'s>,
    effort: Effort,
    mut test: impl FnMut(&Trial<'s>) -> Result<()>,
) -> Outcome {
    let points = survey.branches.found.len() + survey.landmarks.len() + effort.many.points;
    let mut comparison = Comparison {
        survey,
        test: &mut test,
        outcome: Outcome::default(),
        is_mild: effort.is_mild,
        meter: Meter::new(PATIENCE),
        progress: budget::Task::begin(Stage::Verifying, points as u64),
    };

    comparison.run(effort);
    comparison.outcome
}

/// The state of one comparison.
struct Comparison<'c, 's> {
    survey: &'c Survey<'s>,
    test: &'c mut dyn FnMut(&Trial<'s>) -> Result<()>,
    outcome: Outcome,
    is_mild: bool,
    /// The steps of all the tests so far.
    meter: Meter,
    progress: budget::Task,
}

impl Comparison<'_, '_> {
    /// Tests an ordinary point, each other branch, the survey's landmarks, and then far points. A refutation ends it.
    fn run(&mut self, effort: Effort) {
        let survey = self.survey;
        let enough = self.test_ordinary_point();
        let precision = enough.unwrap_or(Precision::Double);
        self.seek_definite_metric(precision);
        if effort.many.points == 0 {
            return;
        }

        for branch in &survey.branches.found[1..] {
            if self.is_over() || (enough.is_none() && self.meter.is_spent()) {
                return;
            }
            self.test_any(branch.points.iter().cloned());
        }

        // Where nothing has passed yet, there is a refusal to give, and it should come at once.
        if self.outcome.points() == 0 {
            return;
        }
        for point in &survey.landmarks {
            if !self.is_over() && !self.meter.is_spent() {
                self.test_at(point, precision);
            }
        }

        // Far points that were tried and were out of reach are made up for.
        let wanted = match self.test_far_points(effort, precision) {
            0 => effort.least_points,
            _ => effort.least_points.max(2),
        };
        self.make_up(wanted, precision);
    }

    /// Tests the survey's origin, or else another point of its branch. Returns the precision that was enough, if any.
    fn test_ordinary_point(&mut self) -> Option<Precision> {
        let survey = self.survey;
        let branches = &survey.branches;

        let is_mild = self.is_mild;
        let others =
            (1..ORDINARY_ATTEMPTS).filter_map(|index| ordinary_point(survey, index, is_mild));
        let stand_ins = others.filter(|point| branches.signs(point) == branches.found[0].signs);
        let origin = std::iter::once(survey.origin.clone());
        if is_mild {
            self.test_any(stand_ins.chain(origin))
        } else {
            self.test_any(origin.chain(stand_ins))
        }
    }

    /// Ranges are often declared wider than the region where the metric is positive, so other points are tried.
    fn seek_definite_metric(&mut self, precision: Precision) {
        for index in 1..DEFINITE_ATTEMPTS {
            let last_absence = self.outcome.absences.last();
            let was_degenerate = last_absence.is_some_and(Failure::is_degenerate);
            if self.outcome.points() > 0 || self.meter.is_spent() || !was_degenerate {
                return;
            }

            if let Some(point) = ordinary_point(self.survey, index, self.is_mild) {
                self.test_at(&point, precision);
            }
        }
    }

    /// Tests as many far points as `effort` affords, and returns how many were tried.
    fn test_far_points(&mut self, effort: Effort, precision: Precision) -> usize {
        let survey = self.survey;
        let mut far = survey.space.far(&survey.origin, effort.many.points);

        let mut tried = 0;
        while !self.is_over()
            && effort.allows(tried, self.meter.spent())
            && let Some(point) = far.next()
        {
            self.test_at(&point, precision);
            tried += 1;
        }
        tried
    }

    /// Tests fresh ordinary points until `wanted` points have passed.
    fn make_up(&mut self, wanted: usize, precision: Precision) {
        for index in DEFINITE_ATTEMPTS..DEFINITE_ATTEMPTS + ORDINARY_ATTEMPTS {
            if self.outcome.points() >= wanted || self.is_over() || self.meter.is_spent() {
                return;
            }

            if let Some(point) = ordinary_point(self.survey, index, self.is_mild) {
                self.test_at(&point, precision);
            }
        }
    }

    /// Tests `points`, which lie in one branch, in double precision until one gives a verdict, and failing that the
    /// first in more bits. Returns the precision that was enough. If none was, the branch is recorded as unreached.
    fn test_any(&mut self, mut points: impl Iterator<Item = Vec<f64>>) -> Option<Precision> {
        let first = points.next()?;
        let spent_before = self.meter.spent();
        let is_patient =
            |meter: &Meter| meter.spent() - spent_before < meter.limit() && !budget::is_stopped();

        let Some(mut failure) = self.test_at(&first, Precision::Double) else {
            return Some(Precision::Double);
        };
        for point in points {
            if is_patient(&self.meter) && self.test_at(&point, Precision::Double).is_none() {
                return Some(Precision::Double);
            }
        }

        if is_patient(&self.meter) && failure.error.cause() != Some(Cause::Exhausted) {
            match self.test_at(&first, Precision::Raised) {
                Some(again) => failure = again,
                None => return Some(Precision::Raised),
            }
        }
        self.outcome.unreached.push(failure);
        None
    }

    /// Tests one point and records the result. If the numbers could not be had there, it returns the failure instead.
    fn test_at(&mut self, inputs: &[f64], precision: Precision) -> Option<Failure> {
        let signs = self.survey.branches.signs(inputs);
        let trial = Trial::new(self.survey.space, inputs, signs, precision);
        let (result, steps) = budget::counted(|| (self.test)(&trial));
        self.meter.charge(steps.saturating_sub(trial.overhead()));
        self.progress.advance(1);

        let Err(error) = result else {
            self.outcome.agreed.push(trial.signs);
            return None;
        };
        let failure = Failure {
            error,
            place: trial.place(),
            signs: trial.signs,
        };
        match failure.error.kind() {
            ErrorKind::NotComputed | ErrorKind::Limit | ErrorKind::Cancelled => {
                return Some(failure);
            }
            ErrorKind::Disagreement => self.outcome.refutation = Some(failure),
            ErrorKind::Input | ErrorKind::Outside | ErrorKind::DoesNotExist => {
                self.outcome.absences.push(failure);
            }
        }
        None
    }

    fn is_over(&self) -> bool {
        self.outcome.refutation.is_some() || budget::is_stopped()
    }
}

/// The ordinary point with this index. Unless all are to be mild, those alternate with ever wider ones.
fn ordinary_point(survey: &Survey<'_>, index: usize, is_mild: bool) -> Option<Vec<f64>> {
    let spread = if is_mild || index % 2 == 1 {
        MILD_SPREAD
    } else {
        1.0 + SPREAD_GROWTH * (index % DEFINITE_ATTEMPTS) as f64
    };
    let mut random = Random::new(SEED + index as u64);
    survey.space.ordinary(&mut random, spread).ok()
}
