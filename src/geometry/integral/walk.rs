//! One integration at one point: pieces, their peaks, and the nesting of the variables.

use std::cmp::Ordering;

use super::{Integrals, Integrator, Purpose, Side};
use crate::expr::Func;
use crate::numeric::peaks::{self, Peak};
use crate::numeric::quadrature::{self, Estimate, Failure};
use crate::numeric::series::{self, Taper};
use crate::numeric::{Kind, Runner};
use crate::special::Real;

pub(super) type Outcome<T> = Result<T, Failure>;

/// How far below the highest peak, in nats, others are ignored.
const DEPTH: f64 = 700.0;
/// A sum whose peaks are all wider than this is taken as an integral.
const WIDE: f64 = 40.0;

/// An interval between neighbouring marks, as a map from the line.
pub(super) struct Piece<R> {
    /// The mark that negative places are measured from, and the one for positive places.
    pub sides: [Side; 2],
    /// The logarithm of its length, if that is finite.
    log_length: Option<R>,
    /// For whole numbers: the first, the direction, and the most steps.
    pub steps: Option<(f64, f64, f64)>,
}

impl<R: Real> Piece<R> {
    /// The side, the logarithm of the distance from its mark, and the logarithm of the Jacobian.
    fn place(&self, t: &R) -> (usize, R, R) {
        let Some(log_length) = &self.log_length else { return (0, t.clone(), t.clone()) };
        let (near, softening) = (-t.abs(), (-t.abs()).exp().ln_1p());
        let log_distance = near + log_length - &softening;
        (usize::from(t.mid_sign().is_gt()), log_distance.clone(), log_distance - softening)
    }

    /// How many steps from the first whole number a place is.
    fn step_at(&self, t: f64) -> f64 {
        let (half, log_distance, _) = self.place(&R::exact(t));
        if half == 0 {
            log_distance.mid().exp()
        } else {
            self.steps.map_or(0.0, |steps| steps.2) - log_distance.mid().exp()
        }
    }

    /// The side, the variable's input, and the logarithm of the Jacobian.
    pub(super) fn input(&self, t: &R, taper: Option<&Taper>) -> (Side, R, R) {
        let (half, log_distance, mut log_jacobian) = self.place(t);
        let Some((first, direction, last)) = self.steps else { return (self.sides[half], log_distance, log_jacobian) };
        let distance = log_distance.exp();
        if let Some(taper) = taper {
            log_jacobian = log_jacobian + taper.log_share(&distance, true);
        }
        (
            None,
            if half == 0 { distance * direction + first } else { -distance * direction + (first + direction * last) },
            log_jacobian,
        )
    }
}

pub(super) struct Walk<'a, R> {
    pub integrator: &'a Integrator,
    /// The fixed symbols, and the variables so far.
    inputs: Vec<R>,
    sides: Vec<Side>,
    runners: Vec<(Purpose, Vec<Side>, Runner<R>, f64)>,
    /// The logarithm of the integrand's highest peak.
    highest: f64,
    work_left: f64,
    estimate: Estimate,
    /// log₂ of the size against which each component's error is judged, if its own is smaller.
    floors: Vec<f64>,
}

pub(super) fn integrate<R: Real>(integrator: &Integrator, fixed: &[R], rescales: bool) -> Outcome<Integrals<R>> {
    let mut walk = Walk::new(integrator, fixed);
    let survey = walk.survey(0.0)?;
    walk.highest =
        survey.iter().flat_map(|(_, peaks)| peaks).map(|peak| peak.log_height).fold(f64::NEG_INFINITY, f64::max);
    let log_scale = if rescales && walk.highest.is_finite() { walk.highest } else { 0.0 };
    walk.highest -= log_scale;
    let shifted = |(piece, peaks): (Piece<R>, Vec<Peak>)| {
        (piece, peaks.into_iter().map(|peak| Peak { log_height: peak.log_height - log_scale, ..peak }).collect())
    };
    let (survey, log_jacobian): (Vec<_>, _) = (survey.into_iter().map(shifted).collect(), R::exact(-log_scale));
    // A first rough pass finds each component's size, which one piece or one peak alone does not show.
    if survey.iter().any(|(piece, _)| piece.steps.is_none()) || !integrator.problem.guides.is_empty() {
        let sizes: Vec<f64> = walk
            .over_pieces(&survey, &log_jacobian)?
            .iter()
            .map(|size| size.sign().map_or(f64::NEG_INFINITY, |_| size.log2_size() - 2.0))
            .collect();
        let natural = |index: usize| {
            integrator
                .problem
                .yardsticks
                .get(index)
                .filter(|parts| !parts.is_empty())
                .map(|parts| parts.iter().map(|part| sizes[*part] / 2.0).sum())
        };
        walk.floors = sizes
            .iter()
            .enumerate()
            .map(|(index, own)| natural(index).map_or(*own, |natural| own.max(natural)).max(walk.floors[index]))
            .collect();
    }
    walk.estimate = if integrator.marks.len() > 1 { Estimate::Extrapolated } else { Estimate::Difference };
    Ok(Integrals { values: walk.over_pieces(&survey, &log_jacobian)?, log_scale })
}

/// The work of an operation, in multiplications.
fn cost<R: Real>(kind: Kind) -> f64 {
    match kind {
        Kind::Call(Func::Sign | Func::Estimate | Func::Abs, _) => 1.0,
        Kind::Call(
            Func::Exp | Func::Log | Func::LogAbs | Func::Log1p | Func::Expm1 | Func::Sqrt | Func::Sin | Func::Cos,
            _,
        ) => 12.0,
        Kind::Call(Func::Lgamma | Func::Polygamma | Func::LogErfc, _) if R::bits() == 53 => 30.0,
        Kind::Call(..) => R::bits() as f64,
        _ => 1.0,
    }
}

fn add_to<R: Real>(sums: &mut [R], terms: Vec<R>) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = sum.clone() + term);
}

impl<'a, R: Real> Walk<'a, R> {
    pub(super) fn new(integrator: &'a Integrator, fixed: &[R]) -> Self {
        Self {
            integrator,
            inputs: fixed.to_vec(),
            sides: Vec::new(),
            runners: Vec::new(),
            highest: f64::NEG_INFINITY,
            work_left: if R::bits() > 53 { 3.2e9 / R::bits() as f64 } else { 5e8 },
            estimate: Estimate::None,
            // What is left of a term that underflows never fades, so it must not be judged against itself.
            floors: vec![-R::LOG_RANGE * 1.1; integrator.count],
        }
    }

    /// How many variables are still to be set.
    pub(super) fn levels_left(&self) -> usize {
        self.integrator.marks.len() - self.sides.len()
    }

    pub(super) fn run(&mut self, purpose: Purpose) -> Outcome<&Runner<R>> {
        let place = match self.runners.iter().position(|runner| runner.0 == purpose && runner.1 == self.sides) {
            Some(place) => place,
            None => {
                let tape = self.integrator.tape(purpose, &self.sides)?;
                let cost = tape.ops().iter().map(|op| cost::<R>(op.kind)).sum();
                self.runners.push((
                    purpose,
                    self.sides.clone(),
                    Runner::new(tape, &self.inputs[..self.integrator.problem.names.len()]),
                    cost,
                ));
                self.runners.len() - 1
            }
        };
        let (_, _, runner, cost) = &mut self.runners[place];
        self.work_left -= *cost;
        runner.run(&self.inputs);
        if self.work_left > 0.0 { Ok(runner) } else { Err(Failure::Exhausted) }
    }

    /// Runs `work` with the next variable set.
    pub(super) fn within<T>(&mut self, side: Side, input: R, work: impl FnOnce(&mut Self) -> T) -> T {
        self.sides.push(side);
        self.inputs.push(input);
        let result = work(self);
        self.sides.pop();
        self.inputs.pop();
        result
    }

    /// The marks inside the next variable's range, in order, with `None` for an infinite end.
    fn cuts(&mut self) -> Outcome<Vec<Option<(usize, R)>>> {
        let marks = &self.integrator.marks[self.sides.len()];
        let places: Vec<R> = self.run(Purpose::Marks)?.outputs().cloned().collect();
        let end = |side: usize| {
            marks.iter().position(|mark| mark.end == Some(side)).map(|index| (index, places[index].clone()))
        };
        let mut cuts = vec![end(0), end(1)];
        if cuts.iter().flatten().any(|(_, place)| !place.is_valid()) {
            return Err(Failure::Undefined);
        }
        for (index, place) in places.iter().enumerate().filter(|(index, _)| marks[*index].end.is_none()) {
            let is_beyond = |cut: &Option<(usize, R)>, side: Ordering| {
                cut.as_ref().is_none_or(|(_, other)| (place.clone() - other).sign() == Some(side))
            };
            let is_needed = index + 1 < marks.len() || cuts.iter().all(Option::is_none);
            let gap = cuts
                .windows(2)
                .position(|ends| is_beyond(&ends[0], Ordering::Greater) && is_beyond(&ends[1], Ordering::Less));
            if let Some(gap) = gap.filter(|_| is_needed && place.is_valid()) {
                cuts.insert(gap + 1, Some((index, place.clone())));
            }
        }
        Ok(cuts)
    }

    pub(super) fn pieces(&mut self) -> Outcome<Vec<Piece<R>>> {
        let cuts = self.cuts()?;
        if self.integrator.problem.variables[self.sides.len()].is_discrete {
            let whole =
                |cut: &Option<(usize, R)>, round: fn(f64) -> f64| cut.as_ref().map(|(_, place)| round(place.mid()));
            let run = |first: f64, direction: f64, last: f64| Piece {
                sides: [None; 2],
                log_length: last.is_finite().then(|| R::exact(last).ln()),
                steps: Some((first, direction, last)),
            };
            return Ok(
                match (
                    whole(&cuts[0], f64::ceil),
                    whole(&cuts[cuts.len() - 1], f64::floor),
                    whole(&cuts[1], f64::round),
                ) {
                    (Some(low), high, _) => vec![run(low, 1.0, high.unwrap_or(f64::INFINITY) - low)],
                    (_, Some(high), _) => vec![run(high, -1.0, f64::INFINITY)],
                    (.., middle) => [(0.0, 1.0), (-1.0, -1.0)]
                        .map(|(shift, direction)| run(middle.unwrap_or(0.0) + shift, direction, f64::INFINITY))
                        .into(),
                },
            );
        }
        let piece = |ends: &[Option<(usize, R)>]| {
            let [low, high] =
                [(0, 1), (1, -1)].map(|(end, direction)| ends[end].as_ref().map(|(mark, _)| (*mark, direction)));
            let length = ends[0].as_ref().zip(ends[1].as_ref()).map(|(low, high)| high.1.clone() - &low.1);
            let is_empty = length.as_ref().is_some_and(|length| length.sign().is_some_and(Ordering::is_le));
            (!is_empty).then(|| Piece {
                sides: [low.or(high), high.or(low)],
                log_length: length.map(|length| length.ln()),
                steps: None,
            })
        };
        Ok(cuts.windows(2).filter_map(piece).collect())
    }

    /// The logarithm of guide number `guide` with the variables so far, or of about its mass over the rest.
    fn height(&mut self, guide: usize) -> Outcome<f64> {
        if self.levels_left() > 0 {
            let mut highest = f64::NEG_INFINITY;
            for piece in self.pieces()? {
                highest = self
                    .peaks(&piece, guide, None)?
                    .iter()
                    .fold(highest, |highest, peak| highest.max(peak.log_height + peak.width.ln()));
            }
            return Ok(highest);
        }
        let runner = self.run(Purpose::Guide)?;
        let (sign, log) = (runner.output(2 * guide), runner.output(2 * guide + 1));
        // Rounding noise must not pass for a peak.
        let is_noise = !sign.is_valid() || log.log2_radius() > (log.log2_size() - 8.0).max(-2.0);
        Ok(if sign.is_zero() {
            f64::NEG_INFINITY
        } else if is_noise {
            f64::NAN
        } else {
            log.mid()
        })
    }

    fn peaks(&mut self, piece: &Piece<R>, guide: usize, taper: Option<&Taper>) -> Outcome<Vec<Peak>> {
        if let Some((first, direction, last)) = piece.steps.filter(|steps| steps.2 < series::SHORT) {
            let ends = [0.0, (last / 2.0).floor(), last]
                .map(|step| self.within(None, R::exact(first + direction * step), |walk| walk.height(guide)));
            let heights = if self.sides.is_empty() && last > 2.0 {
                self.all_heights(piece, guide)?
            } else {
                ends.into_iter().collect::<Outcome<_>>()?
            };
            return Ok(vec![Peak::new(0.0, 1.0, heights.into_iter().fold(f64::NEG_INFINITY, f64::max))]);
        }
        let (mut failure, mut is_partly_undefined) = (None, false);
        // Where the far tails have been seen to fall, an endless height is a peak beyond reach.
        let problem = &self.integrator.problem;
        let is_bounded = guide < problem.densities.len() && !problem.terms.is_empty() && R::bits() > 53;
        let found = peaks::find(&mut |t| {
            let (side, input, log_jacobian) = piece.input(&R::exact(t), taper);
            let height = self
                .within(side, input, |walk| walk.height(guide))
                .inspect_err(|error| failure = Some(*error))
                .unwrap_or(f64::NAN);
            is_partly_undefined |= height.is_nan();
            failure = failure.or((is_bounded && height == f64::INFINITY).then_some(Failure::Exhausted));
            height + log_jacobian.mid()
        });
        let mut found =
            failure.filter(|failure| *failure != Failure::Undefined).map_or(found.ok_or(Failure::Diverges), Err)?;
        if found.is_empty() && is_partly_undefined && !self.sides.is_empty() && piece.steps.is_none() {
            return Err(Failure::Undefined);
        }
        if let (Some((first, direction, last)), None) = (piece.steps, taper) {
            // The first term may stand apart from the smooth run of the others, and only whole steps have mass.
            found.push(Peak::new(-3.0 - piece.log_length.as_ref().map_or(0.0, Real::mid), 1.0, 0.0));
            for peak in &mut found {
                let step = piece.step_at(peak.place);
                let [below, above] = [step.floor(), step.ceil().min(last)]
                    .map(|step| self.within(None, R::exact(first + direction * step), |walk| walk.height(guide)));
                peak.log_height = below?.max(above?).max(f64::NEG_INFINITY) + step.min(last - step).max(1.0).ln();
            }
        }
        Ok(found)
    }

    fn all_heights(&mut self, piece: &Piece<R>, guide: usize) -> Outcome<Vec<f64>> {
        let (first, direction, last) = piece.steps.unwrap_or_default();
        (0..=last as usize)
            .map(|step| self.within(None, R::exact(first + direction * step as f64), |walk| walk.height(guide)))
            .collect()
    }

    fn all_peaks(&mut self, piece: &Piece<R>, taper: Option<&Taper>, log_jacobian: f64) -> Outcome<Vec<Peak>> {
        let (problem, mut found) = (&self.integrator.problem, Vec::new());
        for guide in 0..problem.densities.len() + problem.guides.len() {
            // A bump alone may not be integrable where the whole is.
            match self.peaks(piece, guide, taper) {
                Err(Failure::Diverges | Failure::Undefined) if guide >= problem.densities.len() => {}
                peaks => found
                    .extend(peaks?.into_iter().map(|peak| Peak { log_height: peak.log_height + log_jacobian, ..peak })),
            }
        }
        Ok(peaks::distinct(found, DEPTH))
    }

    fn survey(&mut self, log_jacobian: f64) -> Outcome<Vec<(Piece<R>, Vec<Peak>)>> {
        let surveyed = self
            .pieces()?
            .into_iter()
            .map(|piece| self.all_peaks(&piece, None, log_jacobian).map(|peaks| (piece, peaks)));
        let surveyed = surveyed.collect::<Outcome<Vec<_>>>()?;
        self.check_moving_breaks(&surveyed)?;
        Ok(surveyed)
    }

    /// Where an end or a kink moves, the density must fall to zero or be continuous.
    fn check_moving_breaks(&mut self, survey: &[(Piece<R>, Vec<Peak>)]) -> Outcome<()> {
        let marks = &self.integrator.marks[self.sides.len()];
        let mut limits: Vec<(usize, f64)> = Vec::new();
        for (piece, peaks) in survey {
            let halves = if piece.log_length.is_some() { 0..2 } else { 0..1 };
            for (half, (mark, _)) in halves
                .filter_map(|half| Some((half, piece.sides[half]?)))
                .filter(|(_, side)| marks[side.0].is_moving_break)
            {
                let outwards = if half == 0 { -1.0 } else { 1.0 };
                let reach = peaks.iter().map(|peak| peak.place * outwards).fold(0.0, f64::max);
                let [near, nearer] = [30.0, 40.0].map(|depth| {
                    let (side, input, _) = piece.input(&R::exact((reach + depth) * outwards), None);
                    self.within(side, input, |walk| walk.height(0))
                });
                let (near, nearer) = (near?, nearer?);
                // A density that grows without bound is left to the integrals, which then diverge.
                let is_level = (nearer - near).abs() < 1e-6;
                limits.extend(is_level.then_some((mark, nearer)));
            }
        }
        let is_matched = |(mark, limit): &(usize, f64)| {
            limits
                .iter()
                .filter(|other| other.0 == *mark && (other.1 - limit).abs() < 1e-8 * (1.0 + limit.abs()))
                .count()
                == 2
        };
        if limits.iter().all(is_matched) { Ok(()) } else { Err(Failure::MovingJump) }
    }

    /// The integrand with the variables so far, integrated over the rest.
    fn node(&mut self, log_jacobian: &R, out: &mut [R]) -> Outcome<bool> {
        let (densities, fixed) = (self.integrator.problem.densities.len(), self.integrator.problem.names.len());
        if self.levels_left() > 0 {
            let survey = self.survey(log_jacobian.mid())?;
            out.clone_from_slice(&self.over_pieces(&survey, log_jacobian)?);
            return Ok(true);
        }
        // Scores grow at most like powers of the distance, so this far down nothing can matter.
        let farness: f64 = self.inputs[fixed..]
            .iter()
            .zip(&self.sides)
            .map(|(input, side)| if side.is_some() { input.mid().abs() } else { input.log2_size().max(0.0) })
            .sum();
        let floor = self.highest - DEPTH - 40.0 * farness - log_jacobian.mid();
        let guides = self.integrator.problem.guides.len();
        let is_guided = |walk: &mut Self| {
            (densities..densities + guides).any(|guide| walk.height(guide).is_ok_and(|height| height > floor))
        };
        self.inputs.push(log_jacobian.clone());
        let runner = self.run(Purpose::Whole).map(|runner| {
            out.iter_mut().zip(runner.outputs().skip(2 * densities)).for_each(|(slot, value)| *slot = value.clone());
            let is_faint =
                |density: usize| runner.output(2 * density).is_zero() || runner.output(2 * density + 1).mid() < floor;
            // A logarithm that has lost all its digits leaves the density as good as undefined.
            let is_defined = |density: usize| {
                runner.output(2 * density).is_valid()
                    && (is_faint(density) || runner.output(2 * density + 1).radius() < 0.25)
            };
            let signs = (0..densities).map(|density| runner.output(2 * density).sign());
            ((0..densities).all(is_faint), signs.min().flatten(), (0..densities).all(is_defined))
        });
        self.inputs.pop();
        match runner? {
            (true, ..) if densities == 1 || !is_guided(self) => Ok(false),
            (_, Some(Ordering::Less), _) => Err(Failure::Negative),
            (_, Some(Ordering::Equal), _) | (.., false) => Err(Failure::Undefined),
            _ => Ok(true),
        }
    }

    fn over_pieces(&mut self, survey: &[(Piece<R>, Vec<Peak>)], log_jacobian: &R) -> Outcome<Vec<R>> {
        let mut sums = vec![R::exact(0.0); self.integrator.count];
        let depth = if self.sides.is_empty() { DEPTH } else { 1.5 * R::bits() as f64 };
        for (piece, peaks) in survey {
            let is_short = piece.steps.is_some_and(|steps| steps.2 < series::SHORT);
            let is_faint = !is_short && peaks.iter().all(|peak| peak.log_height < self.highest - depth);
            match piece.steps {
                // A piece in which nothing was found must be empty, not merely undefined.
                None if peaks.is_empty() && self.sides.is_empty() => {
                    add_to(&mut sums, self.quadrature(piece, &[Peak::new(0.0, 1.0, 0.0)], None, log_jacobian)?)
                }
                _ if is_faint && (!self.sides.is_empty() || piece.steps.is_none()) => {}
                Some(steps) => add_to(&mut sums, self.sum(piece, steps, peaks, log_jacobian)?),
                None => add_to(&mut sums, self.quadrature(piece, peaks, None, log_jacobian)?),
            }
        }
        Ok(sums)
    }

    fn quadrature(&mut self, piece: &Piece<R>, peaks: &[Peak], taper: Option<&Taper>, outer: &R) -> Outcome<Vec<R>> {
        quadrature::integrate(peaks, &self.floors.clone(), self.estimate, &mut |t, out| {
            let (side, input, log_jacobian) = piece.input(&t, taper);
            self.within(side, input, |walk| walk.node(&(log_jacobian + outer), out))
        })
    }

    fn sum(
        &mut self,
        piece: &Piece<R>,
        (first, direction, last): (f64, f64, f64),
        peaks: &[Peak],
        outer: &R,
    ) -> Outcome<Vec<R>> {
        let (floors, level) = (self.floors.clone(), self.sides.len());
        let (mut seeds, mut flat) = (vec![0.0], 0.0f64);
        if last >= series::SHORT {
            let kinks =
                self.cuts()?.into_iter().flatten().filter(|(mark, _)| !self.integrator.marks[level][*mark].is_centre);
            seeds.extend(kinks.map(|(_, place)| ((place.mid() - first) * direction).round()));
            flat = seeds.iter().fold(0.0, |flat, step| step.min(last - step).max(flat));
            seeds.splice(0..0, peaks.iter().map(|peak| piece.step_at(peak.place).round()));
        }
        let is_smooth = flat < 1000.0
            && !self.integrator.problem.densities.iter().chain(&self.integrator.problem.extras).any(|expr| {
                let variable = &self.integrator.problem.variables[level].name;
                expr.contains(&|part| {
                    matches!(part.node(), crate::expr::Node::Call(Func::Sin | Func::Cos | Func::Tan, _))
                        && part.mentions(variable)
                })
            });
        let taper = Taper::new::<R>(flat);
        let width = |peak: &Peak| piece.step_at(peak.place + peak.width) - piece.step_at(peak.place);
        let may_integrate = is_smooth
            && last > 2.0 * taper.length()
            && peaks.iter().all(|peak| width(peak) > 4.0 || piece.step_at(peak.place) < 8.0 + flat);
        if last < series::SHORT || !may_integrate || peaks.iter().any(|peak| width(peak) < WIDE) {
            let budget = if may_integrate { 2000 } else { 2_000_000 };
            let direct = series::outwards(&seeds, last, budget, &floors, &mut |step, out| {
                self.within(None, R::exact(first + direction * step), |walk| walk.node(outer, out))
            });
            if !may_integrate || !matches!(direct, Err(Failure::Unconverged)) {
                return direct;
            }
        }
        let tapered = self.all_peaks(piece, Some(&taper), outer.mid())?;
        let mut sums = self.quadrature(piece, &tapered, Some(&taper), outer)?;
        let mut terms = sums.clone();
        for (end, inwards) in
            [(first, direction), (first + direction * last, -direction)].into_iter().filter(|end| end.0.is_finite())
        {
            for step in (0..taper.length() as u32).map(f64::from) {
                let log_share = taper.log_share(&R::exact(step), false) + outer;
                if self.within(None, R::exact(end + inwards * step), |walk| walk.node(&log_share, &mut terms))? {
                    add_to(&mut sums, terms.clone());
                }
            }
        }
        Ok(sums)
    }
}
