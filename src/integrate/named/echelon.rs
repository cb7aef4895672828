//! Linear relations among the integrals of terms, kept in echelon form.

use indexmap::IndexMap;

use super::terms::{accumulate, poles};
use crate::algebra::Exact;

/// The integral of one term against the standard density of one sheet. It may diverge.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Column<'a> {
    pub sheet: usize,
    pub term: Exact<'a>,
}

/// A value, as a known part plus the integral of a sum of terms.
#[derive(Clone)]
pub(super) struct Row<'a> {
    pub known: Exact<'a>,
    pub open: IndexMap<Column<'a>, Exact<'a>>,
}

/// A row whose value is zero, and which is used to eliminate its `pivot`.
struct Relation<'a> {
    pivot: Column<'a>,
    /// The coefficient of the pivot is 1.
    row: Row<'a>,
    has_poles: bool,
}

/// Whether a relation is used where that divides by something which vanishes for some parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Poles {
    Allowed,
    Avoided,
}

/// Relations, none of which holds the pivot of an earlier one.
#[derive(Default)]
pub(super) struct Echelon<'a> {
    relations: Vec<Relation<'a>>,
}

impl<'a> Echelon<'a> {
    pub(super) fn rank(&self) -> usize {
        self.relations.len()
    }

    /// An equal row that holds no pivot, except to avoid a pole. `None` if the algebra gives up.
    pub(super) fn reduce(&self, mut row: Row<'a>, policy: Poles) -> Option<Row<'a>> {
        for relation in &self.relations {
            let Some(coefficient) = row.open.get(&relation.pivot) else {
                continue;
            };

            if policy == Poles::Avoided && relation.has_poles {
                continue;
            }

            let multiple = -*coefficient;
            row.known = (row.known + multiple * relation.row.known).known()?;
            for (column, coefficient) in &relation.row.open {
                accumulate(&mut row.open, *column, multiple * *coefficient)?;
            }
        }
        Some(row)
    }

    /// Records that a reduced `row` is zero. From now on, its heaviest term is replaced by the others.
    pub(super) fn insert(&mut self, mut row: Row<'a>, heaviness: impl Fn(Exact<'a>) -> f64) {
        let weighed = row.open.keys().map(|own| (*own, heaviness(own.term)));
        let Some((pivot, _)) = weighed.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return;
        };

        let divisor = row.open[&pivot];
        let mut has_poles = false;
        for value in row.open.values_mut().chain([&mut row.known]) {
            *value = *value / divisor;
            match poles(*value) {
                Some(found) => has_poles |= !found.is_empty(),
                None => return,
            }
        }
        self.relations.push(Relation {
            pivot,
            row,
            has_poles,
        });
    }
}
