//! Which of the forms that were found are worth their length.

use std::cmp::Reverse;

use super::cost::Cost;
use super::points::Point;
use super::trial::{ExtendedTrial, Trial};
use crate::budget::Meter;

/// The forms that extended precision could stand in for may be this many times as long as the first, and this much
/// longer, in operands.
const LENGTH_FACTOR: usize = 3;
const FREE_LENGTH: usize = 500;
/// If a file has the extended form anyway, another must spare it at least this many of the points.
const MIN_SPARED: usize = 4;
/// The work on finding out which points extended precision serves.
const EXTENDED_WORK: u64 = 30_000_000;

/// A form that serves points which the first refuses.
pub(super) struct Candidate {
    pub trial: Trial,
    pub label: &'static str,
    pub purpose: String,
    /// The indices of the hard points that it accepts, in increasing order.
    pub served: Vec<usize>,
}

pub(super) struct Selection {
    /// In the order in which they are to be tried.
    pub kept: Vec<Candidate>,
    pub needs_extended: bool,
}

impl Selection {
    pub(super) fn new(
        mut candidates: Vec<Candidate>,
        hard: &[Point],
        extended: &ExtendedTrial,
        first_length: usize,
    ) -> Self {
        let work = Meter::new(EXTENDED_WORK);
        // Once the work is spent, it is safer to bring the extended form along than to leave it out.
        let is_extended_enough =
            |index: &usize| work.is_spent() || work.measure(|| extended.accepts(&hard[*index]));

        let is_served = |index: &usize| candidates.iter().any(|own| own.served.contains(index));
        let mut unserved = (0..hard.len()).filter(|index| !is_served(index));
        let mut needs_extended = unserved.any(|index| is_extended_enough(&index));

        let mut kept: Vec<Candidate> = Vec::new();
        let mut room = LENGTH_FACTOR * first_length + FREE_LENGTH;
        while let Some((candidate, gained)) = take_best(&mut candidates, &kept) {
            let length = Cost::of(&candidate.trial.checked).length;
            let is_worthwhile = length <= room && (!needs_extended || gained.len() >= MIN_SPARED);

            // The first point that it gains is the nearest to a site, and so the hardest for mere precision.
            if is_worthwhile || !extended.accepts(&hard[gained[0]]) {
                room = room.saturating_sub(length);
                kept.push(candidate);
            } else {
                needs_extended = true;
            }
        }
        Self {
            kept,
            needs_extended,
        }
    }
}

/// Takes out the candidate that serves the most points which none of `kept` does, and gives it with those points.
fn take_best(
    candidates: &mut Vec<Candidate>,
    kept: &[Candidate],
) -> Option<(Candidate, Vec<usize>)> {
    let gained = |candidate: &Candidate| {
        let mut points = candidate.served.clone();
        points.retain(|index| !kept.iter().any(|own| own.served.contains(index)));
        points
    };
    let gains = candidates.iter().map(gained).enumerate();
    let (best, gained) = gains.min_by_key(|(_, points)| Reverse(points.len()))?;
    (!gained.is_empty()).then(|| (candidates.remove(best), gained))
}
