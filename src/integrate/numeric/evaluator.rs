//! The integrand during one integration, with the fixed symbols and the outer variables set.

use std::cmp::Ordering;

use super::breakpoints::{Breakpoint, Offset};
use super::failure::{Failure, Outcome};
use super::integrand::{Integrand, Purpose};
use super::segment::Place;
use super::work::Work;
use crate::real::{Real, WideInterval};
use crate::tape::enclosure::{Disc, Enclosure};
use crate::tape::{Kind, Runner};

/// The work charged for the bookkeeping around one run of a tape, in steps of arithmetic.
const OVERHEAD_STEPS: usize = 30;

/// A tape with its fixed symbols set.
struct Prepared<R> {
    purpose: Purpose,
    offsets: Vec<Option<Offset>>,
    runner: Runner<R>,
    /// The steps of one run that the tape does not charge itself: the overhead, and the calls.
    extra_steps: usize,
}

/// A stack of the variables that are set, with the tapes that they have been put into.
pub(super) struct Evaluator<'a, R> {
    pub integrand: &'a Integrand,
    /// The fixed symbols, and an input for each variable that is set.
    inputs: Vec<R>,
    /// What each of those variables is measured from.
    offsets: Vec<Option<Offset>>,
    prepared: Vec<Prepared<R>>,
    work: Work,
}

/// Whole sets of values for the variables.
pub(super) struct Region<E> {
    offsets: Vec<Option<Offset>>,
    inputs: Vec<E>,
}

impl<E> Region<E> {
    /// Sets the next variable.
    pub(super) fn push(&mut self, offset: Option<Offset>, input: E) {
        self.offsets.push(offset);
        self.inputs.push(input);
    }

    /// Adds the last input, once all variables are set.
    pub(super) fn with_log_jacobian(mut self, log_jacobian: E) -> Self {
        self.inputs.push(log_jacobian);
        self
    }
}

impl<'a, R: Real> Evaluator<'a, R> {
    pub(super) fn new(integrand: &'a Integrand, fixed: &[R]) -> Self {
        Self {
            integrand,
            inputs: fixed.to_vec(),
            offsets: Vec::new(),
            prepared: Vec::new(),
            work: Work::new(integrand.variables()),
        }
    }

    /// How many variables are set, which is the index of the next.
    pub(super) fn level(&self) -> usize {
        self.offsets.len()
    }

    /// How many variables are still to be set.
    pub(super) fn levels_left(&self) -> usize {
        self.integrand.variables() - self.level()
    }

    /// The breakpoints of the next variable.
    pub(super) fn breakpoints(&self) -> &'a [Breakpoint] {
        &self.integrand.layout.breakpoints[self.level()]
    }

    /// Runs `work` with the next variable set.
    pub(super) fn with_variable<T>(
        &mut self,
        offset: Option<Offset>,
        input: R,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.offsets.push(offset);
        self.inputs.push(input);
        let result = work(self);
        self.offsets.pop();
        self.inputs.pop();
        result
    }

    /// Runs `work` with the next variable at `place`, and passes it `log_jacobian` with the place's own added.
    pub(super) fn at<T>(
        &mut self,
        place: Place<R>,
        log_jacobian: &R,
        work: impl FnOnce(&mut Self, R) -> T,
    ) -> T {
        self.with_variable(place.offset, place.input, |evaluator| {
            work(evaluator, place.log_jacobian + log_jacobian)
        })
    }

    /// The index of a prepared tape, for the variables that are set unless `offsets` has others.
    fn prepare(&mut self, purpose: Purpose, offsets: Option<&[Option<Offset>]>) -> Outcome<usize> {
        let offsets = offsets.unwrap_or(&self.offsets);
        let is_wanted = |tape: &Prepared<R>| tape.purpose == purpose && tape.offsets == offsets;
        if let Some(index) = self.prepared.iter().position(is_wanted) {
            return Ok(index);
        }

        let fixed = &self.inputs[..self.integrand.problem.names.len()];
        let runner = Runner::new(self.integrand.tape(purpose, offsets)?, fixed);
        let call_steps: usize = runner.varying_kinds().map(Kind::extra_steps).sum();
        self.prepared.push(Prepared {
            purpose,
            offsets: offsets.to_vec(),
            runner,
            extra_steps: OVERHEAD_STEPS + call_steps,
        });
        Ok(self.prepared.len() - 1)
    }

    /// Runs a tape with the variables that are set.
    pub(super) fn run(&mut self, purpose: Purpose, log_jacobian: R) -> Outcome<&Runner<R>> {
        let index = self.prepare(purpose, None)?;
        let prepared = &mut self.prepared[index];
        self.work.spend(prepared.extra_steps)?;

        self.inputs.push(log_jacobian);
        prepared.runner.run(&self.inputs);
        self.inputs.pop();
        Ok(&prepared.runner)
    }

    /// The variables that are set, as a region to which others can be added.
    pub(super) fn region<E: Enclosure>(&self) -> Region<E> {
        let variables = &self.inputs[self.integrand.problem.names.len()..];
        let constant = |input: &R| E::constant(WideInterval::of(input));
        Region {
            offsets: self.offsets.clone(),
            inputs: variables.iter().map(constant).collect(),
        }
    }

    /// A tape's outputs on a whole region.
    pub(super) fn enclose<E: Enclosure>(
        &mut self,
        purpose: Purpose,
        region: &Region<E>,
    ) -> Outcome<Vec<E>> {
        let index = self.prepare(purpose, Some(&region.offsets))?;
        let prepared = &self.prepared[index];
        self.work.spend(prepared.extra_steps * E::COST)?;
        Ok(prepared.runner.enclose(&region.inputs))
    }

    /// With all variables set: the weights, and then the components.
    pub(super) fn values(&mut self, log_jacobian: R) -> Outcome<Vec<R>> {
        let mut values = vec![R::exact(0.0); self.integrand.outputs()];
        self.add_values(log_jacobian, &mut values)?;
        Ok(values)
    }

    /// Adds the weights and the components to `sums`. Where all densities are zero it adds nothing, whatever the
    /// scores.
    pub(super) fn add_values(&mut self, log_jacobian: R, sums: &mut [R]) -> Outcome<()> {
        let densities = self.integrand.densities();
        let weights = self.integrand.weights;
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
            for (sum, value) in sums.iter_mut().zip(values()) {
                *sum = value.clone() + &*sum;
            }
            return Ok(());
        }

        if !R::is_raised() {
            return self.add_wide_values(&log_jacobian, sums);
        }
        // In raised precision, a weight that underflows is below exp(−10¹³), and its scores may well overflow.
        let has_vanished = |weight: &R| weight.is_valid() && weight.log2_bound() < -R::LOG_RANGE;
        if values().take(weights).all(has_vanished) {
            return Ok(());
        }
        Err(Failure::Undefined)
    }

    /// As `add_values`, after a possible overflow. Discs of no width serve as balls with a far wider exponent.
    fn add_wide_values(&mut self, log_jacobian: &R, sums: &mut [R]) -> Outcome<()> {
        let log_jacobian = Disc::constant(WideInterval::of(log_jacobian));
        let region = self.region::<Disc>().with_log_jacobian(log_jacobian);
        let outputs = self.enclose(Purpose::Whole, &region)?;
        let (signs, values) = outputs.split_at(self.integrand.densities());

        let values: Vec<R> = values.iter().map(|value| value.range().to_ball()).collect();
        let are_positive = signs
            .iter()
            .all(|sign| sign.sign() == Some(Ordering::Greater));
        if !are_positive || !values.iter().all(Real::is_valid) {
            return Err(Failure::Undefined);
        }

        for (sum, value) in sums.iter_mut().zip(values) {
            *sum = value + &*sum;
        }
        Ok(())
    }

    /// The logarithm of the next variable's standard deviation, if it is the last and is normal.
    pub(super) fn normal_log_deviation(&mut self) -> Outcome<Option<R>> {
        if self.integrand.last_precision.is_none() || self.levels_left() > 1 {
            return Ok(None);
        }
        let runner = self.run(Purpose::Deviation, R::exact(0.0))?;
        Ok(Some(runner.output(0).clone()))
    }
}
