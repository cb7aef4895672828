//! A span of one segment, with what is known of the weights on it.

use std::cmp::{Ordering, Reverse};
use std::rc::Rc;

use super::bounds::{Magnitude, Masses, PerOutput};
use super::section::{Profile, Section};
use super::segment::Span;

/// The profiles of the later variables at three places of a cell. Neighbours share theirs.
#[derive(Clone)]
pub(super) struct Profiles {
    pub start: Rc<Profile>,
    /// Where the cell would be cut. It has at least one section.
    pub middle: Rc<Profile>,
    /// That of a ray is its start's again.
    pub end: Rc<Profile>,
}

pub(super) struct Cell {
    /// Its segment's index in the partition.
    pub segment: usize,
    pub span: Span,
    /// How many divisions led to it.
    pub depth: u32,
    /// How many of those were made because a rule served for the weights, and not for the components.
    pub failed_rules: u32,
    pub profiles: Profiles,
    /// Bounds on the weights' integrals over it.
    pub masses: Masses,
    /// The weights on its disc, times its width, once they are asked for.
    pub weights: Option<PerOutput<Magnitude>>,
}

impl Cell {
    /// Its distinct profiles that have sections, from its start outwards.
    pub(super) fn distinct_profiles(&self) -> impl Iterator<Item = &Profile> {
        let Profiles { start, middle, end } = &self.profiles;
        let is_middle_new = !Rc::ptr_eq(middle, start);
        let is_end_new = !Rc::ptr_eq(end, start) && !Rc::ptr_eq(end, middle);

        let distinct = [
            Some(&**start),
            is_middle_new.then_some(&**middle),
            is_end_new.then_some(&**end),
        ];
        let profiles = distinct.into_iter().flatten();
        profiles.filter(|profile| !profile.sections.is_empty())
    }

    pub(super) fn sections(&self) -> impl Iterator<Item = &Section> {
        self.distinct_profiles()
            .flat_map(|profile| &profile.sections)
    }

    /// The section through the highest peak at its middle.
    pub(super) fn main_section(&self) -> &Section {
        &self.profiles.middle.sections[0]
    }

    /// The weights on its disc, or none if they have not been asked for.
    pub(super) fn known_weights(&self) -> &[Magnitude] {
        self.weights.as_deref().unwrap_or_default()
    }

    /// The same sections on another span, of which nothing is known yet.
    pub(super) fn moved_to(&self, span: Span) -> Self {
        Self {
            span,
            profiles: self.profiles.clone(),
            masses: Masses::default(),
            weights: None,
            ..*self
        }
    }
}

/// A cell in a priority queue. Among equals, rays come first: they are few, and may prove the integral infinite.
pub(super) struct Ranked {
    pub rank: f64,
    pub cell: Cell,
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        let tie_break = |cell: &Cell| (cell.span.is_ray(), Reverse(cell.depth));
        self.rank
            .total_cmp(&other.rank)
            .then_with(|| tie_break(&self.cell).cmp(&tie_break(&other.cell)))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}
