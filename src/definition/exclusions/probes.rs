//! The signs of a value at seeded points. They prove nothing, and only choose which conditions are worth stating.

use std::cmp::Ordering;

use crate::definition::domain::Domain;
use crate::definition::stretch::Stretch;
use crate::expr::{Condition, Expr, Func, Name, Node};
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The points drawn, of which those inside the domain are kept.
const DRAWS: usize = 48;
const SEED: u64 = 9;
/// Singular points are mostly at values such as these, or where two coordinates are equal.
const PLAIN_VALUES: [f64; 5] = [0.0, 1.0, -1.0, 0.5, 2.0];
/// A random number below this chooses a coordinate: its remainder by `KINDS` the kind, its quotient which of that
/// kind.
const PICKS: usize = 1024;
/// Of the kinds of coordinate, one is plain, one repeats an earlier coordinate, and the rest are random.
const KINDS: usize = 4;
/// How far from 0 a random coordinate lies before it is stretched onto its range.
const REACH: f64 = 3.0;

/// Seeded points of a domain, many of them with plain or equal coordinates.
pub(super) struct Probes {
    names: Vec<Name>,
    points: Vec<Vec<Ball>>,
}

/// A value at one probe.
struct Reading {
    /// A value that cannot be told from zero counts as zero.
    sign: Ordering,
    /// The probe's side of each surface that is excluded already.
    cell: Vec<Option<Ordering>>,
}

impl Probes {
    pub(super) fn new(domain: &Domain) -> Self {
        let mut random = Random::new(SEED);
        let mut stretches = domain.stretches();
        stretches.extend(domain.covariates.iter().map(|_| Stretch::NONE));

        let mut points = Vec::new();
        for _ in 0..DRAWS {
            let point = draw(&stretches, &mut random);
            if domain.excesses(&point).iter().all(|excess| *excess > 0.0) {
                points.push(point.into_iter().map(Ball::exact).collect());
            }
        }

        let names = domain.names();
        Self { names, points }
    }

    /// The signs of `value` at the probes that meet the `stated` conditions.
    pub(super) fn signs(&self, value: &Expr, stated: &[Condition]) -> Vec<Ordering> {
        let readings = self.readings(value, stated);
        readings.iter().map(|reading| reading.sign).collect()
    }

    /// Whether `value` is zero at a probe, or changes sign between two that no `stated` condition separates.
    pub(super) fn see_a_zero(&self, value: &Expr, stated: &[Condition]) -> bool {
        let readings = self.readings(value, stated);
        let is_opposed = |own: &Reading| {
            let mut others = readings.iter();
            others.any(|other| other.cell == own.cell && other.sign != own.sign)
        };
        readings
            .iter()
            .any(|own| own.sign.is_eq() || is_opposed(own))
    }

    fn readings(&self, value: &Expr, stated: &[Condition]) -> Vec<Reading> {
        let mut outputs = vec![value.clone()];
        outputs.extend(stated.iter().map(Condition::excess));
        outputs.extend(stated.iter().filter_map(excluded_surface));
        let tape = Tape::compile(&outputs, &self.names);

        let mut readings = Vec::new();
        for point in &self.points {
            let outputs = tape.eval(point);
            let value = outputs[0];
            let (excesses, surfaces) = outputs[1..].split_at(stated.len());

            let is_positive = |excess: &Ball| excess.sign() == Some(Ordering::Greater);
            if value.is_valid() && excesses.iter().all(is_positive) {
                readings.push(Reading {
                    sign: value.sign().unwrap_or(Ordering::Equal),
                    cell: surfaces.iter().map(Ball::sign).collect(),
                });
            }
        }
        readings
    }
}

/// The `f` of a condition `abs(f) > 0`.
fn excluded_surface(condition: &Condition) -> Option<Expr> {
    match condition.left.node() {
        Node::Call(Func::Abs, arguments) => Some(arguments[0].clone()),
        _ => None,
    }
}

/// A point within the ranges.
fn draw(stretches: &[Stretch], random: &mut Random) -> Vec<f64> {
    let mut point: Vec<f64> = Vec::new();
    for stretch in stretches {
        let pick = random.index(PICKS);
        let which = pick / KINDS;
        let special = match pick % KINDS {
            0 => Some(PLAIN_VALUES[which % PLAIN_VALUES.len()]),
            1 if !point.is_empty() => Some(point[which % point.len()]),
            _ => None,
        };

        let Stretch([low, high]) = *stretch;
        point.push(match special {
            Some(value) if low < value && value < high => value,
            _ => stretch.value(random.between(-REACH, REACH)),
        });
    }
    point
}
