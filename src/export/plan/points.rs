//! The points at which forms are tried: seeded, over twelve decades, and gathered where formulas cancel.

use std::cmp::Ordering;

use super::space::{Space, balls};
use crate::budget;
use crate::definition::{Distribution, Stretch};
use crate::error::Result;
use crate::export::bounds::ArgumentKind;
use crate::expr::Expr;
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

pub(super) type Point = Vec<f64>;

/// Any seed would do. It is fixed so that a model's code is always the same.
const SEED: u64 = 13;
/// How many ordinary points there are. They come first, and the others are made from them.
pub(super) const ORDINARY: usize = 16;
/// The search for one is given up after it has failed this often.
const MAX_FAILED_SEARCHES: usize = 4;
/// How many more are made in each [`Manner`].
const PER_MANNER: usize = 32;
/// The e-graph measures errors at no more points than this.
pub(super) const MEASURED_POINTS: usize = 64;
/// The logarithm of two million. Points reach a little further than the million that must be served.
const REACH: f64 = 14.5;
/// A corner's coordinates are moved inwards by up to this in their logarithms, so that their ratios vary.
const CORNER_JITTER: f64 = 2.0;
/// The values that people try first, at which formulas are often exactly zero or 0/0.
const ROUND_VALUES: [f64; 6] = [0.0, 1.0, 2.0, 0.5, -1.0, 3.0];
/// A draw that breaks a constraint is brought back to this share of the way from the constraint's edge.
const EDGE_SHARE: f64 = 1e-6;
/// The halvings of a bisection, which leave no gap between two doubles.
const HALVINGS: usize = 56;
/// A mode is sought on a grid of this step in the stretched coordinate, which is then halved this many times.
const MODE_STEP: f64 = 3.0;
const MODE_REFINEMENTS: usize = 24;
/// Zeros are sought of at most this many entries, and so many of each.
const MAX_CROSSED_ENTRIES: usize = 12;
const CROSSINGS_PER_ENTRY: usize = 2;

/// How the coordinates of an ordinary point are changed.
#[derive(Clone, Copy)]
enum Manner {
    /// One of them goes anywhere.
    One,
    /// Each goes anywhere.
    All,
    /// Most go near an end.
    Corner,
    /// One goes to an end.
    End,
    /// Most take round values.
    Round,
}

/// Points that meet the conditions, at which no density is known to be zero.
pub(super) fn draw(space: &Space) -> Result<Vec<Point>> {
    let mut sampler = Sampler {
        space,
        random: Random::new(SEED),
        density: space
            .distribution
            .as_ref()
            .map(|own| Density::new(own, space)),
    };

    let ordinary = sampler.ordinary_points()?;
    let mut points = ordinary.clone();
    for base in ordinary.iter().cycle().take(PER_MANNER) {
        for manner in [
            Manner::One,
            Manner::All,
            Manner::Corner,
            Manner::End,
            Manner::Round,
        ] {
            budget::check()?;
            points.extend(sampler.changed(base, manner));
        }
    }
    Ok(points)
}

/// Points at which one of `formulas` changes sign, found between pairs of `points`.
pub(super) fn zeros(formulas: &[Expr], points: &[Point], space: &Space) -> Vec<Point> {
    let names = space.names();
    let may_cancel = |formula: &&Expr| formula.contains(&|part| part.terms().len() > 1);

    let mut zeros = Vec::new();
    for formula in formulas.iter().filter(may_cancel).take(MAX_CROSSED_ENTRIES) {
        let tape = Tape::compile(std::slice::from_ref(formula), &names);
        let sign_at = |point: &[f64]| tape.eval(&balls(point))[0].sign();
        let is_positive = |point: &[f64]| tape.eval(&balls(point))[0].mid() > 0.0;

        let with_sign = |positive: bool| {
            let has_it =
                move |point: &&Point| sign_at(point).is_some_and(|own| own.is_gt() == positive);
            points.iter().filter(has_it).take(CROSSINGS_PER_ENTRY)
        };
        for (above, below) in with_sign(true).zip(with_sign(false)) {
            let share = last_share(HALVINGS, |share| {
                is_positive(&between(above, below, share, space))
            });
            zeros.push(between(above, below, share, space));
        }
    }
    zeros.retain(|point| space.admits(point));
    zeros
}

/// The point this `share` of the way `from` one `to` another, with whole coordinates kept so.
fn between(from: &[f64], to: &[f64], share: f64, space: &Space) -> Point {
    let coordinate = |axis: usize| {
        let value = from[axis] + share * (to[axis] - from[axis]);
        space.rounded(axis, value)
    };
    (0..from.len()).map(coordinate).collect()
}

/// Where between 0 and 1 `holds` stops being true, by bisection.
pub(super) fn last_share(halvings: usize, holds: impl Fn(f64) -> bool) -> f64 {
    let mut inside = 0.0;
    let mut outside = 1.0;
    for _ in 0..halvings {
        let middle = f64::midpoint(inside, outside);
        if holds(middle) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    inside
}

struct Sampler<'a> {
    space: &'a Space,
    random: Random,
    density: Option<Density<'a>>,
}

impl Sampler<'_> {
    /// [`ORDINARY`] points. Some come twice if the search for one that meets the constraints often fails.
    fn ordinary_points(&mut self) -> Result<Vec<Point>> {
        let mut found = Vec::new();
        let mut failures = 0;
        while found.len() < ORDINARY && failures < MAX_FAILED_SEARCHES {
            match self.space.domain.sample(&mut self.random, 1.0) {
                Ok(symbols) => found.push(self.ordinary(symbols.values)),
                Err(_) => failures += 1,
            }
            budget::check()?;
        }

        // A delicate condition may be beyond the doubles of that search everywhere.
        if found.is_empty() {
            let symbols = self.space.plain_domain().sample(&mut self.random, 1.0)?;
            found.push(self.ordinary(symbols.values));
        }
        Ok(found.into_iter().cycle().take(ORDINARY).collect())
    }

    /// A point with these values of the parameters and constants.
    fn ordinary(&mut self, symbols: Vec<f64>) -> Point {
        let mut point = vec![0.0; self.space.variables().len()];
        point.extend(symbols);
        while point.len() < self.space.arguments.len() {
            let value = self.random.between(0.3, 1.5);
            let is_whole = self.space.is_whole(point.len());
            point.push(if is_whole {
                (4.0 * value).ceil()
            } else {
                value
            });
        }

        let Some(density) = &self.density else {
            return point;
        };
        let mut coordinates = vec![0.0; self.space.variables().len()];
        coordinates.fill_with(|| self.random.between(-1.5, 1.5));
        let typical = density.placed(&point, &coordinates);
        match density.log_at(&typical) {
            Some(_) => typical,
            None => density.at_mode(&point),
        }
    }

    fn changed(&mut self, base: &[f64], manner: Manner) -> Option<Point> {
        let first = self.space.variables().len();
        let chosen = first + self.random.index(base.len() - first);

        let mut point = base.to_vec();
        for (axis, value) in point.iter_mut().enumerate().skip(first) {
            let is_changed = match manner {
                Manner::One | Manner::End => axis == chosen,
                Manner::All => true,
                Manner::Corner | Manner::Round => self.random.index(4) > 0,
            };
            if is_changed && let Some(new) = self.value(axis, manner) {
                *value = if self.space.is_whole(axis) {
                    new.ceil()
                } else {
                    new
                };
            }
        }

        if !self.space.admits(&point) {
            let edge = last_share(HALVINGS, |share| {
                self.space.admits(&between(base, &point, share, self.space))
            });
            point = between(base, &point, edge * (1.0 - EDGE_SHARE), self.space);
        }
        self.with_data(point, manner)
    }

    fn value(&mut self, axis: usize, manner: Manner) -> Option<f64> {
        let argument = &self.space.arguments[axis];
        let side = self.random.between(-1.0, 1.0).signum();
        let coordinate = match manner {
            Manner::One | Manner::All => self.random.between(-REACH, REACH),
            Manner::Corner => side * (REACH - self.random.between(0.0, CORNER_JITTER)),
            Manner::End => side * REACH,
            Manner::Round => {
                let value = ROUND_VALUES[self.random.index(ROUND_VALUES.len())];
                let [low, high] = argument.interval;
                return (low < value && value < high).then_some(value);
            }
        };

        let stretch = Stretch(argument.interval);
        if !stretch.is_none() {
            return Some(stretch.value(coordinate));
        }
        // A free parameter may be the logarithm of one that spans twelve decades, or may span them itself.
        let is_logarithm = argument.kind != ArgumentKind::Parameter || self.random.index(2) == 0;
        let sign = self.random.between(-1.0, 1.0).signum();
        Some(if is_logarithm {
            coordinate
        } else {
            sign * coordinate.exp()
        })
    }

    /// `point` with its variables in a tail, or else at the mode, where the terms of a log density cancel most.
    fn with_data(&mut self, point: Point, manner: Manner) -> Option<Point> {
        let Some(density) = &self.density else {
            return Some(point);
        };

        let reach = match manner {
            Manner::Round => 0.0,
            // Data scale with a product of parameters, and so reach further than those.
            Manner::Corner => 2.0 * REACH,
            _ => REACH,
        };
        let mut coordinates = vec![0.0; self.space.variables().len()];
        coordinates.fill_with(|| reach * self.random.between(-1.0, 1.0));
        let anywhere = density.placed(&point, &coordinates);
        if self.random.index(2) == 0 && density.may_be_positive(&anywhere) {
            return Some(anywhere);
        }

        let at_mode = density.at_mode(&point);
        density.log_at(&at_mode).map(|_| at_mode)
    }
}

/// A density, on coordinates that each run over the whole line.
struct Density<'a> {
    space: &'a Space,
    /// From a point to the density's logarithm and its sign.
    logarithm: Tape,
    /// For each variable, from a point to its two ends. An infinite one has no value.
    ends: Vec<Tape>,
}

impl<'a> Density<'a> {
    fn new(distribution: &Distribution, space: &'a Space) -> Self {
        let names = space.names();
        let scaled = distribution.scaled_density();
        let ends = distribution.variables.iter().map(|variable| {
            let ends = variable
                .bounds
                .clone()
                .map(|end| end.unwrap_or_else(Expr::undefined));
            Tape::compile(&ends, &names)
        });
        Self {
            space,
            logarithm: Tape::compile(&[scaled.log(), scaled.sign(&[])], &names),
            ends: ends.collect(),
        }
    }

    /// It may be so where doubles cannot tell, and those points are among the hardest.
    fn may_be_positive(&self, point: &[f64]) -> bool {
        let sign = self.logarithm.eval(&balls(point))[1].sign();
        sign.is_none_or(Ordering::is_gt)
    }

    /// `None` unless the density is positive.
    fn log_at(&self, point: &[f64]) -> Option<f64> {
        let outputs = self.logarithm.eval(&balls(point));
        (outputs[0].is_valid() && outputs[1].mid() > 0.0).then(|| outputs[0].mid())
    }

    /// `point`, with each variable at its coordinate in its own range.
    fn placed(&self, point: &[f64], coordinates: &[f64]) -> Point {
        let mut point = point.to_vec();
        for (axis, coordinate) in coordinates.iter().enumerate() {
            let ends = self.ends[axis].eval(&balls(&point));
            let end =
                |own: &Ball, otherwise: f64| if own.is_valid() { own.mid() } else { otherwise };
            let stretch = Stretch([
                end(&ends[0], f64::NEG_INFINITY),
                end(&ends[1], f64::INFINITY),
            ]);

            let value = if stretch.is_none() {
                coordinate.sinh()
            } else {
                stretch.value(*coordinate)
            };
            point[axis] = self.space.rounded(axis, value);
        }
        point
    }

    /// `point` with its variables near a mode, found along one coordinate after another.
    fn at_mode(&self, point: &[f64]) -> Point {
        let mut best = vec![0.0; self.ends.len()];
        for axis in 0..best.len() {
            let height = |coordinate: f64| {
                let mut coordinates = best.clone();
                coordinates[axis] = coordinate;
                let log = self.log_at(&self.placed(point, &coordinates));
                log.unwrap_or(f64::NEG_INFINITY)
            };
            best[axis] = highest(height);
        }
        self.placed(point, &best)
    }
}

/// About where `height` is greatest: the best point of a grid, and then of ever finer grids around it.
fn highest(height: impl Fn(f64) -> f64) -> f64 {
    let mut best = 0.0;
    let mut best_height = height(best);
    let mut step = MODE_STEP;
    let mut count = (REACH / MODE_STEP).ceil() as i32;

    for _ in 0..MODE_REFINEMENTS {
        let centre = best;
        for index in (-count..=count).filter(|index| *index != 0) {
            let coordinate = centre + step * f64::from(index);
            let own_height = height(coordinate);
            if own_height > best_height {
                best = coordinate;
                best_height = own_height;
            }
        }
        step /= 2.0;
        count = 1;
    }
    best
}

/// At most `count` of `points`, evenly spaced and with the last among them.
pub(super) fn spread(points: &[Point], count: usize) -> Vec<Point> {
    let step = points.len().div_ceil(count).max(1);
    points.iter().rev().step_by(step).cloned().collect()
}
