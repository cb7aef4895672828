//! The points at which something is to be tested.

use super::branches::Branches;
use super::space::Space;
use super::switches::centres;
use super::trial::{Precision, Trial};
use crate::definition::Distribution;
use crate::error::Result;
use crate::expr::Expr;
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The seed of the first ordinary point. Those that stand in for it take the next ones.
pub(super) const SEED: u64 = 1;
/// The most centres of narrow features that are visited.
const MAX_CENTRES: usize = 8;
/// A point that is beside such a centre c, and not on it, lies this times max(|c|, 1) away.
const OFF_CENTRE: f64 = 1e-7;

/// An ordinary point, a few points in each branch, and any that seeded points would miss.
pub(crate) struct Survey<'s> {
    pub(super) space: &'s Space,
    /// The first ordinary point.
    pub(super) origin: Vec<f64>,
    pub(super) branches: Branches,
    /// Points on narrow features, which are tried before the far ones.
    pub(super) landmarks: Vec<Vec<f64>>,
}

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

    /// The ordinary point.
    pub(crate) fn first(&self) -> Trial<'s> {
        let signs = self.branches.found[0].signs.clone();
        Trial::new(self.space, &self.origin, signs, Precision::Raised)
    }

    /// Adds the centres of any narrow features of a formula.
    pub(crate) fn at_centres(self, formula: &Expr) -> Self {
        self.with_centres(std::slice::from_ref(formula), 0.0)
    }

    /// Adds points just beside the centres of any narrow features of a model, which may have a kink at the centre.
    pub(crate) fn near_centres(self, typed: &[Expr]) -> Self {
        self.with_centres(typed, OFF_CENTRE)
    }

    /// Adds landmarks at the relative `offset` from the centres of the narrow features of `exprs`.
    fn with_centres(mut self, exprs: &[Expr], offset: f64) -> Self {
        for centre in centres(exprs) {
            for point in self.zeros_along_axes(&centre, offset) {
                if !self.landmarks.contains(&point) {
                    self.landmarks.push(point);
                }
            }
        }
        self.landmarks.truncate(MAX_CENTRES);
        self
    }

    /// The points `offset` from a zero of `expr` that differ from the ordinary point in one input.
    fn zeros_along_axes(&self, expr: &Expr, offset: f64) -> Vec<Vec<f64>> {
        let names = self.space.names();
        let origin: Vec<Ball> = self.origin.iter().copied().map(Ball::exact).collect();

        let mut points = Vec::new();
        for (axis, name) in names.iter().enumerate() {
            if !expr.mentions(name) {
                continue;
            }

            let zeros = expr.solve(name, 0.into()).unwrap_or_default();
            for zero in Tape::compile(&zeros, &names).eval(&origin) {
                let mut point = self.origin.clone();
                point[axis] = zero.mid() + offset * zero.mid().abs().max(1.0);

                let is_fractional = self.space.is_integer(axis) && point[axis].fract() != 0.0;
                if zero.is_valid() && !is_fractional && self.space.contains(&point) {
                    points.push(point);
                }
            }
        }
        points
    }

    /// Adds the ordinary point with the other sign for each input that can have it.
    pub(super) fn with_opposite_signs(mut self) -> Self {
        let mut point = self.origin.clone();
        for axis in 0..point.len() {
            point[axis] = -point[axis];
            if !self.space.contains(&point) {
                point[axis] = -point[axis];
            }
        }
        if point != self.origin {
            self.landmarks.push(point);
        }
        self
    }

    /// Adds points at which `probe` has the other sign than at the ordinary point, if any can be found.
    pub(crate) fn with_probe(mut self, probe: Expr) -> Self {
        let branches = Branches::find(self.space, vec![probe], &self.origin);
        let others = branches.found.into_iter().skip(1);
        self.landmarks
            .splice(0..0, others.flat_map(|branch| branch.points));
        self
    }

    /// Adds a point at which the density is negative somewhere on its support, if one can be found.
    pub(crate) fn with_negative_density(mut self, distribution: &Distribution) -> Self {
        let with_variables = Space::new(
            &self.space.model,
            &self.space.alpha,
            &distribution.variables,
        );
        let factors = distribution.density.factors().iter();
        let doubtful = factors.filter(|factor| with_variables.may_switch(factor));
        let doubtful = Expr::product(doubtful.cloned());
        if distribution.probabilities.is_some() || doubtful.is_one() {
            return self;
        }

        if let Ok(start) = with_variables.ordinary(&mut Random::new(SEED), 1.0)
            && let Some(mut point) = with_variables.search(&[-doubtful], &start)
        {
            point.truncate(self.origin.len());
            self.landmarks.insert(0, point);
        }
        self
    }
}
