//! Seeded points near a site, at which a formula has a value.

use std::array;
use std::cmp::Ordering;

use super::Site;
use crate::algebra::Algebra;
use crate::expr::{Expr, Name};
use crate::numeric::Random;
use crate::real::{Ball, Big, Real};
use crate::tape::Tape;

pub(super) const SAMPLES: usize = 4;
/// The size of the coordinates of each sample. A function such as erf(100·a) looks constant on one scale only.
const SCALES: [f64; SAMPLES] = [1.0, 1.0, 1e-4, 20.0];
/// How many points are drawn for one sample. They spread further and further.
const MAX_DRAWS: u32 = 40;
/// The base-2 logarithms of the coordinates spread this much more at each draw.
const SPREAD_PER_DRAW: f64 = 0.25;
/// How far from the site a drawn point is tried, in turn.
const DISTANCES: [f64; 2] = [0.03, -0.03];
const SEED: u64 = 0x5a3b_1e50;

/// The plain formula is taken to serve where its relative error, as a ball, is below this.
const PLAIN_ERROR: f64 = 1e-11;
/// A series should reach at least this far, as a power of a half, however stable the plain formula is.
const LEAST_REACH: i32 = 17;

/// A jump is sought at this distance from the site and this many times further, in a precision that leaves some digits.
const JUMP_DISTANCE: f64 = 1e-10;
const JUMP_STEP: f64 = 1e3;
const JUMP_BITS: usize = 384;

/// The sign that the algebra's assumptions give each of `names`, if they give one.
pub(super) fn signs(names: &[Name], algebra: &Algebra) -> Vec<Option<Ordering>> {
    names
        .iter()
        .map(|name| algebra.weak_sign(&Expr::symbol(name)))
        .collect()
}

/// A point with these signs, whose coordinates are within a factor of 2^`spread` of `scale`/2.
pub(super) fn draw(
    signs: &[Option<Ordering>],
    scale: f64,
    spread: f64,
    random: &mut Random,
) -> Vec<f64> {
    let coordinate = |sign: &Option<Ordering>| {
        let magnitude = scale * (random.between(-spread, spread) - 1.0).exp2();
        let is_negative = sign.map_or_else(|| random.index(2) == 0, Ordering::is_lt);
        if is_negative { -magnitude } else { magnitude }
    };
    signs.iter().map(coordinate).collect()
}

pub(super) struct Samples<'a> {
    pub site: &'a Site,
    formula: Tape,
    /// Empty if the formula has a value at no point that was drawn.
    points: Vec<Vec<f64>>,
}

impl<'a> Samples<'a> {
    pub(super) fn new(site: &'a Site, formula: &Expr, algebra: &Algebra) -> Self {
        let mut samples = Self {
            site,
            formula: Tape::compile(std::slice::from_ref(formula), &site.names),
            points: Vec::new(),
        };
        let signs = signs(&site.names, algebra);
        let mut random = Random::new(SEED);

        let mut search = |scale: f64| {
            let spreads = (0..MAX_DRAWS).map(|draws| 1.0 + SPREAD_PER_DRAW * f64::from(draws));
            let mut points = spreads.map(|spread| draw(&signs, scale, spread, &mut random));
            points.find(|point| samples.has_value_near_site(point))
        };
        let points = SCALES
            .iter()
            .map(|scale| search(*scale).or_else(|| search(1.0)));
        samples.points = points.collect::<Option<_>>().unwrap_or_default();
        samples
    }

    fn value(&self, point: &[f64], h: f64) -> Option<Ball> {
        let inputs: Vec<Ball> = self
            .site
            .onto(point, h)?
            .into_iter()
            .map(Ball::exact)
            .collect();
        self.formula.eval(&inputs).pop().filter(Real::is_valid)
    }

    fn has_value_near_site(&self, point: &[f64]) -> bool {
        // A formula that cancels may have a value only further out.
        let distances = DISTANCES.into_iter().flat_map(|h| [h, 10.0 * h]);
        distances
            .filter(|h| *h > 0.0 || !self.site.is_one_sided)
            .any(|h| self.value(point, h).is_some())
    }

    /// Whether the formula itself has a value where h is 0.
    pub(super) fn has_value_on_site(&self) -> bool {
        self.points
            .first()
            .is_some_and(|point| self.value(point, 0.0).is_some())
    }

    /// Whether the formula jumps at the site, or `on_site` is not its limit there. One sample is enough to show it.
    pub(super) fn has_jump(&self, on_site: &Expr) -> bool {
        let on_site = Tape::compile(std::slice::from_ref(on_site), &self.site.names);
        let value = |tape: &Tape, point: &[f64], h: f64| {
            let inputs: Vec<Big> = self
                .site
                .onto(point, h)?
                .into_iter()
                .map(Big::exact)
                .collect();
            tape.eval(&inputs).pop().filter(Real::is_valid)
        };
        let differs = |point: &[f64], h: f64| {
            let limit = value(&on_site, point, 0.0)?.mid();
            let near = value(&self.formula, point, h)?;
            let further = value(&self.formula, point, JUMP_STEP * h)?.mid();

            // A continuous function is much nearer to its limit at the lesser distance.
            let gap = (near.mid() - limit).abs() - near.radius();
            Some(gap > (further - limit).abs() / 2.0 && gap > PLAIN_ERROR * limit.abs())
        };

        let sides = [JUMP_DISTANCE, -JUMP_DISTANCE];
        let sides = &sides[..if self.site.is_one_sided { 1 } else { 2 }];
        let mut trials = self
            .points
            .iter()
            .take(2)
            .flat_map(|point| sides.iter().map(move |h| (point, *h)));
        Big::with_bits(JUMP_BITS, || {
            trials.any(|(point, h)| differs(point, h) == Some(true))
        })
    }

    /// The values of the symbol `name`.
    pub(super) fn values(&self, name: &Name) -> Option<[f64; SAMPLES]> {
        let index = self.site.names.iter().position(|own| own == name)?;
        (!self.points.is_empty()).then(|| array::from_fn(|sample| self.points[sample][index]))
    }

    /// How far from the site the plain formula starts to keep enough digits, at the first sample, up to `limit`.
    pub(super) fn reach(&self, limit: f64) -> f64 {
        let is_accurate = |point: &[f64], h: f64| {
            let value = self.value(point, h).or_else(|| self.value(point, -h));
            value.is_some_and(|value| value.radius() <= PLAIN_ERROR * value.mid().abs())
        };
        let steps = (0..=2 * LEAST_REACH).rev();
        let mut distances = steps.map(|step| limit * (-0.5 * f64::from(step)).exp2());
        let found = self
            .points
            .first()
            .and_then(|point| distances.find(|h| is_accurate(point, *h)));
        found.unwrap_or(limit)
    }
}
