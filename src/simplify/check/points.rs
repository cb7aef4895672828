//! The points at which a rule is tested.

use dashu_base::Abs;

use super::value::Evaluation;
use crate::expr::{Expr, Name, rational};
use crate::numeric::Random;
use crate::real::{Ball, Rational, Real};
use crate::tape::Tape;

pub(super) type Point = Vec<Rational>;

/// Twice the special values 1, −1, 0, 2, −2, ±½ and ±3. These reach zeros, poles and whole exponents, and the first
/// make the plainest counterexamples.
const SPECIAL_HALVES: [i64; 9] = [2, -2, 0, 4, -4, 1, -1, 6, -6];
/// Scattered values lie within this many decades of 1. Each range is as likely as the others.
const DECADES: [i64; 5] = [0, 1, 4, 15, 300];
/// Only so many are used at first, since some special functions are very slow at extreme arguments.
const FIRST_RANGES: usize = 2;
/// A point beside a root r is |r|/`BESIDE` from it, or 1/`BESIDE` if r = 0.
const BESIDE: u64 = 1_000_000_000;
/// How many scattered values each line gets, and the most roots.
const SCATTERED_PER_LINE: usize = 4;
const MAX_ROOTS_PER_LINE: usize = 12;
/// A change of sign is sought on a grid: ±10ᵏ for |k| up to `GRID_DECADES`, and ±k/2 for k up to `GRID_HALVES`.
const GRID_DECADES: i32 = 15;
const GRID_HALVES: i32 = 16;
/// This many halvings shrink an interval of one decade to the spacing of doubles.
const BISECTIONS: usize = 60;

pub(super) struct Sampler<'s> {
    random: Random,
    names: &'s [Name],
    /// Where one of these changes sign, the rule changes branch, or meets the edge of its domain or conditions.
    switches: Vec<Expr>,
    /// The numbers that occur in the rule.
    landmarks: Vec<Rational>,
    /// How many of the ranges in [`DECADES`] are in use.
    ranges: usize,
}

impl<'s> Sampler<'s> {
    pub(super) fn new(names: &'s [Name], switches: Vec<Expr>, landmarks: Vec<Rational>) -> Self {
        Self {
            random: Random::new(1),
            names,
            switches,
            landmarks,
            ranges: FIRST_RANGES,
        }
    }

    /// Lets scattered values reach further from 1.
    pub(super) fn widen(&mut self) {
        self.ranges = (self.ranges + 1).min(DECADES.len());
    }

    /// Every pair of special values for the first two variables, with special values at random for the others. Then
    /// each special value for all of them at once, since a sum of squares, say, vanishes only at the origin.
    pub(super) fn special_points(&mut self) -> Vec<Point> {
        let mut points = Vec::new();
        for second in SPECIAL_HALVES {
            for first in SPECIAL_HALVES {
                let mut point = vec![rational(first, 2), rational(second, 2)];
                point.resize_with(self.names.len(), || self.special_value());
                points.push(point);
            }
        }

        if self.names.len() > 2 {
            points.extend(SPECIAL_HALVES.map(|half| vec![rational(half, 2); self.names.len()]));
        }
        points
    }

    /// A third of these points are all positive, since many rules are defined only there.
    pub(super) fn scattered_point(&mut self) -> Point {
        let is_positive = self.below(3) == 0;
        let mut point = Vec::new();
        for _ in self.names {
            let value = self.scattered_value();
            point.push(if is_positive { value.abs() } else { value });
        }
        point
    }

    /// Points that differ from `through` only along `axis`: at, beside and between the roots of the switches, so that
    /// every interval between them has one, however narrow it is.
    pub(super) fn line(&mut self, through: &Point, axis: usize) -> Vec<Point> {
        let mut roots = self.roots(through, axis);
        roots.sort();
        roots.dedup();
        if roots.len() > MAX_ROOTS_PER_LINE {
            let first = self.below(roots.len() - MAX_ROOTS_PER_LINE + 1);
            roots = roots[first..first + MAX_ROOTS_PER_LINE].to_vec();
        }

        let mut values = Vec::new();
        for pair in roots.windows(2) {
            let share = rational(1 + self.below(99) as i64, 100);
            values.push(&pair[0] + (&pair[1] - &pair[0]) * share);
        }
        for root in roots {
            let size = if root.is_zero() {
                Rational::ONE
            } else {
                root.clone().abs()
            };
            for step in [&size / Rational::from(BESIDE), size] {
                values.extend([&root + &step, &root - &step]);
            }
            values.push(root);
        }
        values.extend((0..SCATTERED_PER_LINE).map(|_| self.scattered_value()));

        let moved = |value| {
            let mut point = through.clone();
            point[axis] = value;
            point
        };
        values.into_iter().map(moved).collect()
    }

    /// A random whole number from 0 to `count` − 1.
    pub(super) fn below(&mut self, count: usize) -> usize {
        (self.random.bits() % count as u64) as usize
    }

    fn special_value(&mut self) -> Rational {
        rational(SPECIAL_HALVES[self.below(SPECIAL_HALVES.len())], 2)
    }

    /// Of either sign. Most are decimals of four digits, and some are special values or the rule's own numbers.
    fn scattered_value(&mut self) -> Rational {
        let size = match self.below(8) {
            0 => self.special_value(),
            1 if !self.landmarks.is_empty() => {
                let index = self.below(self.landmarks.len());
                self.landmarks[index].clone()
            }
            _ => {
                let digits = rational(1000 + self.below(9000) as i64, 1000);
                let decades = DECADES[self.below(self.ranges)];
                let exponent = self.below(2 * decades as usize + 1) as i64 - decades;
                let scale = Rational::from(10).pow(exponent.unsigned_abs() as _);
                if exponent < 0 {
                    digits / scale
                } else {
                    digits * scale
                }
            }
        };
        if self.below(2) == 0 { size } else { -size }
    }

    /// Where the switches vanish on a line, and where they turn, since a narrow branch lies about a turning point.
    fn roots(&self, through: &Point, axis: usize) -> Vec<Rational> {
        let name = &self.names[axis];
        let fixed_value = |other: &str| {
            let index = self.names.iter().position(|own| &**own == other)?;
            (index != axis).then(|| Expr::number(through[index].clone()))
        };

        let mut roots = Vec::new();
        for switch in self.switches.iter().filter(|switch| switch.mentions(name)) {
            let along_line = switch.substitute(fixed_value);
            let slope = along_line.derivative_or_undefined(name);
            for function in [along_line, slope] {
                if !function.mentions(name) {
                    continue;
                }
                match function.solve(name, 0.into()) {
                    Some(solutions) => roots.extend(solutions.iter().filter_map(approximate)),
                    None => roots.extend(bisected_roots(function, name)),
                }
            }
        }
        roots
    }
}

/// A constant as a rational number, to double precision if it is not one.
fn approximate(constant: &Expr) -> Option<Rational> {
    let value = Evaluation::at(&[], &[]).value(constant).ok()?;
    value
        .exact
        .or_else(|| Rational::simplest_from_f64(value.ball.mid()))
}

/// The roots at which `function` changes sign between neighbouring points of a grid.
fn bisected_roots(function: Expr, name: &Name) -> Vec<Rational> {
    let tape = Tape::compile(&[function], std::slice::from_ref(name));
    let value_at = |x: f64| tape.eval(&[Ball::exact(x)])[0].mid();

    let powers = (-GRID_DECADES..=GRID_DECADES).map(|decade| 10_f64.powi(decade));
    let halves = (0..=GRID_HALVES).map(|halves| f64::from(halves) / 2.0);
    let mut grid: Vec<f64> = powers.chain(halves).flat_map(|x| [x, -x]).collect();
    grid.sort_by(f64::total_cmp);
    grid.dedup();

    let mut roots = Vec::new();
    for pair in grid.windows(2) {
        let mut low = pair[0];
        let mut high = pair[1];
        let sign_at_low = value_at(low).signum();
        if value_at(high).signum() != -sign_at_low {
            continue;
        }

        for _ in 0..BISECTIONS {
            let middle = low.midpoint(high);
            if value_at(middle).signum() == sign_at_low {
                low = middle;
            } else {
                high = middle;
            }
        }

        // A root that is a simple fraction is found exactly from one end or the other.
        roots.extend(
            [low, high]
                .into_iter()
                .filter_map(Rational::simplest_from_f64),
        );
    }
    roots
}
