//! A family's bodies with their arguments set: their values at a node, and bounds on them over a cell.

use std::f64::consts::LOG2_E;

use super::body::Body;
use super::cell::{Cell, Coordinate};
use crate::budget;
use crate::real::{Big, Interval, Real, WideReal};
use crate::tape::enclosure::{Disc, Enclosure, Tail};
use crate::tape::op::Kind;
use crate::tape::program::Tape;
use crate::tape::runner::Runner;

/// A value whose error is above 2^this of it may have underflowed on the way, or have cancelled.
const DOUBTFUL: f64 = -20.0;
/// Beside an end, more bits are tried once a value has lost this many, beyond those that the rounding of t costs.
const LOST_BITS: f64 = 14.0;
/// The further bits in which a node is first tried again, beyond those that its nearness to an end may cancel.
const GUARD_BITS: f64 = 64.0;
/// Those are multiplied by these factors in turn, up to a limit.
const GUARD_FACTORS: [f64; 2] = [1.0, 4.0];
const MAX_GUARD_BITS: f64 = 3000.0;
/// The effect of the inputs' errors on a node is taken to be at most 2^this times that of one displacement of them.
const DISPLACEMENT_MARGIN: f64 = 3.0;
/// A family gives up raising the precision of its nodes once that has been of no use this often.
const MAX_VAIN_RAISES: usize = 8;
/// The work on one output at one node, outside the tape.
const STEPS_PER_OUTPUT: usize = 15;

pub(super) struct Integrand<'a, R> {
    body: &'a Body,
    /// The arguments, and then the last place.
    inputs: Vec<WideReal<R>>,
    /// The same without their exponents.
    narrow_inputs: Vec<R>,
    runner: Runner<R>,
    far_runner: Option<Runner<R>>,
    vain_raises: usize,
    /// The steps of one run that the tape does not charge itself: its calls, and the work on its outputs.
    extra_steps: usize,
}

/// What is known of one output's integral along a ray.
#[derive(Clone, Copy)]
pub(super) struct RayBound {
    pub mass: f64,
    pub is_infinite: bool,
}

/// log₂ of the error of `value` over its size.
fn log2_relative_error<R: Real>(value: &WideReal<R>) -> f64 {
    if !value.is_valid() {
        return f64::INFINITY;
    }
    (value.log2_radius() - value.log2_bound()).max(f64::NEG_INFINITY)
}

fn is_doubtful<R: Real>(value: &R) -> bool {
    !(value.is_valid() && value.radius() <= DOUBTFUL.exp2() * value.mid().abs())
}

impl<'a, R: Real> Integrand<'a, R> {
    pub(super) fn new(body: &'a Body, arguments: Vec<WideReal<R>>) -> Self {
        let narrow_inputs: Vec<R> = arguments.iter().map(WideReal::narrowed).collect();
        let far_tape = body.far_tape.clone();
        let runner = Runner::new(body.tape.clone(), &narrow_inputs);
        let call_steps: usize = runner.varying_kinds().map(Kind::extra_steps).sum();
        Self {
            body,
            runner,
            extra_steps: STEPS_PER_OUTPUT * (2 + body.tape.outputs().len()) + call_steps,
            far_runner: far_tape.map(|tape| Runner::new(tape, &narrow_inputs)),
            inputs: arguments,
            narrow_inputs,
            vain_raises: 0,
        }
    }

    pub(super) fn is_nested(&self) -> bool {
        self.body.tape.has_binder()
    }

    /// The outputs at `t`. An error is not worth lowering if it is below the output's entry in `harmless`.
    pub(super) fn at(
        &mut self,
        cell: &Cell,
        t: R,
        harmless: &dyn Fn(usize) -> f64,
    ) -> Vec<WideReal<R>> {
        let place = cell.place(t, R::exact);
        let count = self.body.arguments.len();
        self.inputs.truncate(count);
        self.inputs
            .extend(place.iter().cloned().map(WideReal::from));
        self.narrow_inputs.truncate(count);
        self.narrow_inputs.extend(place);

        let is_far = self.far_runner.is_some() && cell.is_far();
        let mut values = self.run(is_far);
        if is_far && !values.iter().all(WideReal::is_valid) {
            keep_better(&mut values, self.run(false));
        }

        if !self.is_nested() && self.vain_raises < MAX_VAIN_RAISES {
            self.raise_precision(cell, &mut values, harmless);
        }
        values
    }

    /// The outputs at the last place: in plain doubles if that will do.
    fn run(&mut self, is_far: bool) -> Vec<WideReal<R>> {
        let (runner, tape) = match (&mut self.far_runner, &self.body.far_tape) {
            (Some(runner), Some(tape)) if is_far => (runner, tape),
            _ => (&mut self.runner, &self.body.tape),
        };

        budget::spend(self.extra_steps);
        if !tape.has_binder() {
            runner.run(&self.narrow_inputs);
            if !R::IS_DOUBLE || !runner.outputs().any(is_doubtful) {
                return runner.outputs().cloned().map(WideReal::from).collect();
            }
        }
        let values = tape.wide_values(&self.inputs);
        let outputs = tape.outputs().iter();
        outputs.map(|id| values[*id as usize].clone()).collect()
    }

    /// Improves those `values` at the last place that have cancelled.
    fn raise_precision(
        &mut self,
        cell: &Cell,
        values: &mut [WideReal<R>],
        harmless: &dyn Fn(usize) -> f64,
    ) {
        // Away from the ends, a value that has lost its digits is mostly just near a zero.
        let margin = if cell.is_logarithmic() {
            0.0
        } else {
            LOST_BITS
        };
        let allowed = if cell.is_logarithmic() {
            LOST_BITS + cell.low.abs().min(cell.high.abs()).max(1.0).log2() - R::bits() as f64
        } else {
            DOUBTFUL
        };
        let matters = |output: usize, error: f64| {
            let is_first = harmless(output) == f64::NEG_INFINITY && !cell.is_logarithmic();
            error > harmless(output) + margin && (error == f64::INFINITY || !is_first)
        };
        let is_poor = |(output, value): (usize, &WideReal<R>)| {
            let is_fine = value.mantissa.radius() < allowed.exp2() * value.mantissa.mid().abs();
            !is_fine
                && log2_relative_error(value) > allowed
                && matters(
                    output,
                    value.log2_bound() + log2_relative_error(value).min(0.0),
                )
                && (value.is_valid() || !cell.is_past_mass)
        };

        let t = self.narrow_inputs[self.body.arguments.len()].mid();
        let nearness = if cell.is_logarithmic() {
            cell.log_distance(t).abs() * LOG2_E
        } else {
            0.0
        };
        for factor in GUARD_FACTORS {
            let extra = factor * (GUARD_BITS + nearness);
            if extra > MAX_GUARD_BITS || !values.iter().enumerate().any(is_poor) {
                return;
            }
            let raised = in_more_bits(&self.body.tape, &self.inputs, extra as usize);
            keep_better(values, raised);
        }
        self.vain_raises += usize::from(values.iter().enumerate().any(is_poor));
    }

    /// The outputs over the set `t`, in a cell's coordinate.
    fn enclose<E: Enclosure>(&self, cell: &Cell, t: E) -> Vec<E> {
        budget::spend(self.extra_steps * E::COST);
        let place = cell.place(t, E::number);
        if let Some(runner) = self.far_runner.as_ref().filter(|_| cell.is_far()) {
            let outputs = runner.enclose(&place);
            if outputs.iter().all(|own| own.real_part().is_defined()) {
                return outputs;
            }
        }
        self.runner.enclose(&place)
    }

    /// The outputs on the complex disc with this centre and radius.
    pub(super) fn on_disc(&self, cell: &Cell, centre: f64, radius: f64) -> Vec<Disc> {
        self.enclose(
            cell,
            Disc::affine(centre, radius, centre.abs() * f64::EPSILON),
        )
    }

    /// Bounds on the masses of a finite cell, from the real axis alone.
    pub(super) fn masses(&self, cell: &Cell) -> Vec<f64> {
        let t = Tail::<2>::variable(cell.low, cell.at_share(1.0).max(cell.high - 1.0));
        let mut bounds: Vec<f64> = self.enclose(cell, t).into_iter().map(log2_bound).collect();

        let ranges = self.enclose(cell, Interval::new(cell.low, cell.high));
        for (bound, range) in bounds.iter_mut().zip(ranges) {
            if range.is_defined() {
                *bound = bound.min(range.magnitude().log2());
            }
            *bound += cell.width().log2();
        }
        bounds
    }

    /// Bounds on the masses of a ray, by tails with `N` orders of growth in the logarithm of the distance.
    pub(super) fn along_ray<const N: usize>(&self, ray: &Cell) -> Vec<RayBound> {
        /// The start of the ray is moved back by this share of its logarithm, to cover the rounding of that.
        const SLACK: f64 = 1e-15;

        let [start, end] = ray.ends_of_ray();
        let log_start = ray.log_distance(start);
        let from = log_start - (SLACK * (1.0 + log_start.abs())).copysign(end);
        let t = Tail::<N>::variable(from, end);

        let coordinate = Coordinate::Logarithm { unit: 1.0 };
        let logarithmic = ray.with(coordinate, log_start.min(end), log_start.max(end));
        let tails = self.enclose(&logarithmic, t).into_iter();
        tails
            .map(|tail| ray_bound(ray, tail, t, -log_start * LOG2_E))
            .collect()
    }

    /// The same for a ray that runs outwards, by tails in the distance, which can compare exponentials of it.
    pub(super) fn along_ray_by_distance(&self, ray: &Cell) -> Vec<RayBound> {
        let start = match ray.coordinate {
            Coordinate::Logarithm { unit } => (unit * ray.low.exp() - 1.0).min(f64::MAX.sqrt()),
            Coordinate::Distance | Coordinate::Index => ray.low,
        };
        let t = Tail::<2>::variable(start, f64::INFINITY);
        let tails = self.enclose(&ray.with(Coordinate::Distance, start, f64::INFINITY), t);
        tails
            .into_iter()
            .map(|tail| ray_bound(ray, tail, t, 0.0))
            .collect()
    }
}

/// log₂ of a bound on a function, which is infinite if the function may have no value.
fn log2_bound<const N: usize>(tail: Tail<N>) -> f64 {
    let bound = tail.log2_bound();
    if bound.is_nan() { f64::INFINITY } else { bound }
}

/// The mass of `tail` in `t`. On a lattice, a term is at most the tail times 2^`log2_per_term`.
fn ray_bound<const N: usize>(
    ray: &Cell,
    tail: Tail<N>,
    t: Tail<N>,
    log2_per_term: f64,
) -> RayBound {
    let integral = tail.log2_integral(t);
    // An order of growth turns at most twice, so its sum is within twice its greatest term of its integral.
    let mass = if ray.is_lattice() {
        integral.max(log2_bound(tail) + log2_per_term + 1.0) + 1.0
    } else {
        integral
    };
    RayBound {
        mass,
        is_infinite: integral == f64::INFINITY && tail.has_infinite_integral(),
    }
}

fn keep_better<R: Real>(values: &mut [WideReal<R>], others: Vec<WideReal<R>>) {
    for (value, other) in values.iter_mut().zip(others) {
        if other.is_valid() && (!value.is_valid() || other.log2_radius() < value.log2_radius()) {
            *value = other;
        }
    }
}

/// The outputs of `tape` in `extra` more bits.
fn in_more_bits<R: Real>(tape: &Tape, inputs: &[WideReal<R>], extra: usize) -> Vec<WideReal<R>> {
    if !R::IS_DOUBLE {
        let inputs: Vec<R> = inputs.iter().map(WideReal::narrowed).collect();
        let outputs = R::with_guard_bits(extra, || at_centres(tape, &inputs));
        return outputs.into_iter().map(WideReal::from).collect();
    }

    Big::with_bits(R::bits() + extra, || {
        let raised = |input: &WideReal<R>| {
            let unit = Big::exact(2.0).power(&Big::exact(input.exponent));
            Big::around(input.mantissa.mid(), input.mantissa.radius()) * unit
        };
        let inputs: Vec<Big> = inputs.iter().map(raised).collect();
        at_centres(tape, &inputs)
            .iter()
            .map(WideReal::rounded)
            .collect()
    })
}

/// The outputs of `tape` at the centres of its `inputs`. Balls would not see the errors of those cancel, as they do in
/// exp(z) − 1 − z, so their effect is found by displacing the inputs.
fn at_centres<R: Real>(tape: &Tape, inputs: &[R]) -> Vec<R> {
    let displaced = |(index, input): (usize, &R)| {
        if input.log2_radius() == f64::NEG_INFINITY {
            return input.clone();
        }
        // Unlike shares of the radii keep the effects of two inputs from cancelling.
        let share = (1.0 + index as f64).cos().signum() * (1.0 - 0.5 / (1.0 + index as f64));
        let radius = R::exact(2.0).power(&R::exact(input.log2_radius()));
        (input.centre() + radius * share).centre()
    };
    let centre = |input: &R| {
        if input.is_valid() {
            input.centre()
        } else {
            R::invalid()
        }
    };

    let at_centres = tape.eval(&inputs.iter().map(centre).collect::<Vec<R>>());
    let nearby = tape.eval(&inputs.iter().enumerate().map(displaced).collect::<Vec<R>>());
    let with_error = |(value, nearby): (R, R)| {
        let change = nearby - &value;
        if !change.is_valid() {
            return R::invalid();
        }
        value.widened(change.log2_bound() + DISPLACEMENT_MARGIN)
    };
    at_centres.into_iter().zip(nearby).map(with_error).collect()
}
