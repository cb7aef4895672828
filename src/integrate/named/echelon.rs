//! Linear relations among the integrals of terms, kept in echelon form.

use indexmap::IndexMap;

use super::terms::accumulate;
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
    row: Row<'a>,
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

    /// An equal row that holds no pivot. `None` if the algebra gives up.
    pub(super) fn reduce(&self, mut row: Row<'a>) -> Option<Row<'a>> {
        for relation in &self.relations {
            let Some(coefficient) = row.open.get(&relation.pivot) else {
                continue;
            };

            let multiple = -*coefficient / relation.row.open[&relation.pivot];
            row.known = (row.known + multiple * relation.row.known).known()?;
            for (column, coefficient) in &relation.row.open {
                accumulate(&mut row.open, *column, multiple * *coefficient)?;
            }
        }
        Some(row)
    }

    /// Records that a reduced `row` is zero. From now on, its heaviest term is replaced by the others.
    pub(super) fn insert(&mut self, row: Row<'a>, heaviness: impl Fn(Exact<'a>) -> f64) {
        let weighed = row.open.keys().map(|own| (*own, heaviness(own.term)));
        if let Some((pivot, _)) = weighed.max_by(|a, b| a.1.total_cmp(&b.1)) {
            self.relations.push(Relation { pivot, row });
        }
    }
}
