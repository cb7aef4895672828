//! The state of one integration: the variables that are set so far, and the tapes that they are put into.

use std::cmp::Ordering;

use super::failure::{Failure, Outcome};
use super::segment::{Place, Segment};
use super::{Integrator, Offset, Purpose, Side};
use crate::budget;
use crate::expr::Func;
use crate::real::{Real, WideInterval};
use crate::tape::enclosure::{Disc, Enclosure};
use crate::tape::{Kind, Runner};

/// The steps of arithmetic that one integration may take, in one variable, in two and in more.
/// A thousand million take about two seconds.
const MAX_STEPS: [u64; 3] = [200_000_000, 500_000_000, 1_000_000_000];
/// The steps around one run of a tape.
const OVERHEAD: usize = 30;

/// A mark inside a variable's range, and where it is.
struct Cut<R> {
    mark: usize,
    place: R,
}

/// A tape with its fixed symbols set.
struct Prepared<R> {
    purpose: Purpose,
    sides: Vec<Side>,
    runner: Runner<R>,
    extra_steps: usize,
}

pub(super) struct Walk<'a, R> {
    pub integrator: &'a Integrator,
    /// The fixed symbols, and the variables so far.
    inputs: Vec<R>,
    sides: Vec<Side>,
    prepared: Vec<Prepared<R>>,
    /// The count of steps at which the work runs out.
    deadline: u64,
}

/// Values for the variables, on some region.
pub(super) struct Region<E> {
    sides: Vec<Side>,
    inputs: Vec<E>,
}

impl<E> Region<E> {
    pub(super) fn push(&mut self, side: Side, input: E) {
        self.sides.push(side);
        self.inputs.push(input);
    }

    pub(super) fn with_log_jacobian(mut self, log_jacobian: E) -> Self {
        self.inputs.push(log_jacobian);
        self
    }
}

/// The steps that an operation takes in double precision, beyond those that count themselves.
fn extra_steps(kind: Kind) -> usize {
    match kind {
        Kind::Call(Func::Sign | Func::Estimate | Func::Abs, _) => 0,
        Kind::Call(Func::Lgamma | Func::Polygamma | Func::LogRising | Func::LogErfc, _) => 25,
        Kind::Call(..) => 8,
        _ => 0,
    }
}

impl<'a, R: Real> Walk<'a, R> {
    pub(super) fn new(integrator: &'a Integrator, fixed: &[R]) -> Self {
        let deadline =
            budget::so_far() + MAX_STEPS[integrator.marks.len().clamp(1, MAX_STEPS.len()) - 1];
        Self {
            integrator,
            inputs: fixed.to_vec(),
            sides: Vec::new(),
            prepared: Vec::new(),
            deadline,
        }
    }

    /// How many variables are set.
    pub(super) fn level(&self) -> usize {
        self.sides.len()
    }

    /// How many variables are still to be set.
    pub(super) fn levels_left(&self) -> usize {
        self.integrator.marks.len() - self.level()
    }

    /// Runs `work` with the next variable set.
    pub(super) fn within<T>(
        &mut self,
        side: Side,
        input: R,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.sides.push(side);
        self.inputs.push(input);
        let result = work(self);
        self.sides.pop();
        self.inputs.pop();
        result
    }

    /// Runs `work` with the next variable set, and passes it the logarithm of the whole Jacobian so far.
    pub(super) fn at<T>(
        &mut self,
        place: Place<R>,
        log_jacobian: &R,
        work: impl FnOnce(&mut Self, R) -> T,
    ) -> T {
        self.within(place.side, place.input, |walk| {
            work(walk, place.log_jacobian + log_jacobian)
        })
    }

    /// The index of a prepared tape, for the variables that are set unless `sides` has others.
    fn prepare(&mut self, purpose: Purpose, sides: Option<&[Side]>) -> Outcome<usize> {
        let sides = sides.unwrap_or(&self.sides);
        if let Some(index) = self
            .prepared
            .iter()
            .position(|tape| tape.purpose == purpose && tape.sides == sides)
        {
            return Ok(index);
        }

        let tape = self.integrator.tape(purpose, sides)?;
        let runner = Runner::new(tape, &self.inputs[..self.integrator.problem.names.len()]);
        let extra_steps = OVERHEAD + runner.varying_kinds().map(extra_steps).sum::<usize>();
        self.prepared.push(Prepared {
            purpose,
            sides: sides.to_vec(),
            runner,
            extra_steps,
        });
        Ok(self.prepared.len() - 1)
    }

    fn spend(&self, steps: usize) -> Outcome<()> {
        budget::spend(steps);
        if budget::so_far() < self.deadline {
            Ok(())
        } else {
            Err(Failure::Exhausted)
        }
    }

    /// A tape's outputs with the variables so far.
    pub(super) fn run(&mut self, purpose: Purpose, log_jacobian: R) -> Outcome<&Runner<R>> {
        let index = self.prepare(purpose, None)?;
        self.spend(self.prepared[index].extra_steps)?;

        self.inputs.push(log_jacobian);
        self.prepared[index].runner.run(&self.inputs);
        self.inputs.pop();
        Ok(&self.prepared[index].runner)
    }

    /// The variables so far, to which others can be added.
    pub(super) fn region<E: Enclosure>(&self) -> Region<E> {
        let variables = &self.inputs[self.integrator.problem.names.len()..];
        let inputs = variables
            .iter()
            .map(|input| E::constant(WideInterval::of(input)))
            .collect();
        Region {
            sides: self.sides.clone(),
            inputs,
        }
    }

    /// A tape's outputs on a whole region.
    pub(super) fn enclose<E: Enclosure>(
        &mut self,
        purpose: Purpose,
        region: &Region<E>,
    ) -> Outcome<Vec<E>> {
        let index = self.prepare(purpose, Some(&region.sides))?;
        self.spend(self.prepared[index].extra_steps * E::COST)?;
        Ok(self.prepared[index].runner.enclose(&region.inputs))
    }

    /// With all variables set: the weights, and then the components.
    pub(super) fn integrand(&mut self, log_jacobian: R) -> Outcome<Vec<R>> {
        let mut values = vec![R::exact(0.0); self.integrator.weights + self.integrator.components];
        self.add_integrand(log_jacobian, &mut values)
            .map(|()| values)
    }

    pub(super) fn add_integrand(&mut self, log_jacobian: R, sums: &mut [R]) -> Outcome<()> {
        let densities = self.integrator.problem.densities.len();
        let weights = self.integrator.weights;
        let runner = self.run(Purpose::Whole, log_jacobian.clone())?;
        let signs = || runner.outputs().take(densities);
        let values = || runner.outputs_from(densities);

        if signs().all(|sign| sign.is_zero()) {
            return Ok(());
        }
        if signs().any(|sign| sign.sign() == Some(Ordering::Less)) {
            return Err(Failure::Negative);
        }
        if signs().all(|sign| sign.is_valid() && !sign.is_zero()) && values().all(Real::is_valid) {
            sums.iter_mut()
                .zip(values())
                .for_each(|(sum, value)| *sum = value.clone() + &*sum);
            return Ok(());
        }

        // In raised precision, a weight that underflows is below exp(−10¹³), and its scores may well overflow.
        let has_vanished = |weight: &R| weight.is_valid() && weight.log2_bound() < -R::LOG_RANGE;
        match R::bits() {
            ..=53 => self.add_wide_integrand(&log_jacobian, sums),
            _ if values().take(weights).all(has_vanished) => Ok(()),
            _ => Err(Failure::Undefined),
        }
    }

    /// The same by discs of no width, which are balls in double precision whose steps do not overflow.
    fn add_wide_integrand(&mut self, log_jacobian: &R, sums: &mut [R]) -> Outcome<()> {
        let region = self
            .region::<Disc>()
            .with_log_jacobian(Disc::constant(WideInterval::of(log_jacobian)));
        let outputs = self.enclose(Purpose::Whole, &region)?;
        let (signs, values) = outputs.split_at(self.integrator.problem.densities.len());

        let values: Vec<R> = values.iter().map(|value| value.range().to_ball()).collect();
        if !signs
            .iter()
            .all(|sign| sign.sign() == Some(Ordering::Greater))
            || !values.iter().all(Real::is_valid)
        {
            return Err(Failure::Undefined);
        }
        sums.iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum = value + &*sum);
        Ok(())
    }

    /// The logarithm of the next variable's standard deviation, if it is the last and is normal.
    pub(super) fn normal_log_deviation(&mut self) -> Outcome<Option<R>> {
        if self.integrator.precision.is_none() || self.levels_left() > 1 {
            return Ok(None);
        }
        Ok(Some(
            self.run(Purpose::Deviation, R::exact(0.0))?
                .output(0)
                .clone(),
        ))
    }

    /// The marks inside the next variable's range, in order, with `None` for an infinite end.
    fn cuts(&mut self) -> Outcome<Vec<Option<Cut<R>>>> {
        let marks = &self.integrator.marks[self.level()];
        let places: Vec<R> = self
            .run(Purpose::Marks, R::exact(0.0))?
            .outputs()
            .cloned()
            .collect();
        let cut = |mark: usize| Cut {
            mark,
            place: places[mark].clone(),
        };

        let end = |side: usize| {
            marks
                .iter()
                .position(|mark| mark.end == Some(side))
                .map(cut)
        };
        let mut cuts = vec![end(0), end(1)];
        if cuts.iter().flatten().any(|cut| !cut.place.is_valid()) {
            return Err(Failure::Undefined);
        }

        for (index, place) in places
            .iter()
            .enumerate()
            .filter(|(index, _)| marks[*index].end.is_none())
        {
            let is_beyond = |cut: &Option<Cut<R>>, side: Ordering| {
                cut.as_ref()
                    .is_none_or(|cut| (place.clone() - &cut.place).sign() == Some(side))
            };
            let is_between = |ends: &[Option<Cut<R>>]| {
                is_beyond(&ends[0], Ordering::Greater) && is_beyond(&ends[1], Ordering::Less)
            };

            // The last mark is there only so that the whole line has a cut.
            let is_needed = index + 1 < marks.len() || cuts.iter().all(Option::is_none);
            if is_needed
                && place.is_valid()
                && let Some(gap) = cuts.windows(2).position(is_between)
            {
                cuts.insert(gap + 1, Some(cut(index)));
            }
        }
        Ok(cuts)
    }

    /// The parts of the next variable's range.
    pub(super) fn segments(&mut self) -> Outcome<Vec<Segment<R>>> {
        let cuts = self.cuts()?;
        if self.integrator.problem.variables[self.level()].is_discrete {
            return Ok(lattices(&cuts));
        }

        let mut segments = Vec::new();
        for ends in cuts.windows(2) {
            let length = ends[0]
                .as_ref()
                .zip(ends[1].as_ref())
                .map(|(low, high)| high.place.clone() - &low.place);
            if length
                .as_ref()
                .is_some_and(|length| length.sign().is_some_and(Ordering::is_le))
            {
                continue;
            }

            let log_unit = length.map_or(R::exact(0.0), |length| (length * 0.5).ln());
            for (own, other, direction) in [(&ends[0], &ends[1], 1), (&ends[1], &ends[0], -1)] {
                segments.extend(own.as_ref().map(|own| Segment::Distance {
                    offset: Offset {
                        mark: own.mark,
                        direction,
                    },
                    opposite: other.as_ref().map(|other| other.mark),
                    log_unit: log_unit.clone(),
                }));
            }
        }
        Ok(segments)
    }
}

/// The whole numbers between the first and the last of `cuts`. Each endless lattice is followed by its far part.
fn lattices<R: Real>(cuts: &[Option<Cut<R>>]) -> Vec<Segment<R>> {
    let whole = |index: usize, round: fn(f64) -> f64| {
        cuts[index].as_ref().map(|cut| round(cut.place.mid()))
    };
    let endless = |first: f64, direction: f64| {
        [
            Segment::Lattice {
                first,
                direction,
                count: f64::INFINITY,
            },
            Segment::FarLattice { first, direction },
        ]
    };

    match (whole(0, f64::ceil), whole(cuts.len() - 1, f64::floor)) {
        (Some(low), Some(high)) if high < low => Vec::new(),
        (Some(first), Some(high)) => vec![Segment::Lattice {
            first,
            direction: 1.0,
            count: high - first + 1.0,
        }],
        (Some(low), None) => endless(low, 1.0).into(),
        (None, Some(high)) => endless(high, -1.0).into(),
        (None, None) => {
            let middle = whole(1, f64::round).unwrap_or(0.0);
            endless(middle, 1.0)
                .into_iter()
                .chain(endless(middle - 1.0, -1.0))
                .collect()
        }
    }
}
