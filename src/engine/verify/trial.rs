//! One point at which a test is run.

use std::cell::Cell;

use super::branches::Signs;
use super::space::Space;
use crate::budget;
use crate::data::Design;
use crate::definition::Point;
use crate::expr::Expr;
use crate::geometry::{Part, Query};
use crate::real::{Ball, Real};
use crate::tape::Ladder;

/// The precision that a test may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Double,
    /// As much as the numbers need.
    Raised,
}

/// A point of a [`Space`], in each of the forms that tests need.
pub(crate) struct Trial<'s> {
    space: &'s Space,
    /// The values of [`Space::names`].
    pub inputs: Vec<f64>,
    /// Those of the model's symbols.
    pub point: Point,
    /// Those of its covariates, as one row.
    pub design: Design,
    pub alpha: Expr,
    pub precision: Precision,
    /// The branch that it is in.
    pub(super) signs: Signs,
    /// The steps of the test that are not repeated at each point.
    overhead: Cell<u64>,
}

impl<'s> Trial<'s> {
    pub(super) fn new(
        space: &'s Space,
        inputs: &[f64],
        signs: Signs,
        precision: Precision,
    ) -> Self {
        let (symbols, rest) = inputs.split_at(space.model.symbols.len());
        let (covariates, rest) = rest.split_at(space.model.covariates.len());
        let alpha = if space.alpha.as_symbol().is_some() {
            let decimal = format!("{:e}", rest[0]);
            decimal.parse().expect("a finite double is a decimal")
        } else {
            space.alpha.clone()
        };

        Self {
            space,
            inputs: inputs.to_vec(),
            point: Point::new(symbols),
            design: Design::one_row(covariates.to_vec()),
            alpha,
            precision,
            signs,
            overhead: Cell::new(0),
        }
    }

    /// Where it is, as `a = 1, b = 2`.
    pub(crate) fn place(&self) -> String {
        self.space.describe(&self.inputs)
    }

    pub(crate) fn balls(&self) -> Vec<Ball> {
        self.inputs.iter().copied().map(Ball::exact).collect()
    }

    /// The values of the model's symbols and covariates.
    pub(super) fn model_values(&self) -> &[f64] {
        let model = &self.space.model;
        &self.inputs[..model.symbols.len() + model.covariates.len()]
    }

    /// The same, as balls.
    pub(crate) fn model_inputs(&self) -> Vec<Ball> {
        self.model_values()
            .iter()
            .copied()
            .map(Ball::exact)
            .collect()
    }

    pub(crate) fn query<'q>(&'q self, parts: &'q [Part]) -> Query<'q> {
        Query {
            alpha: &self.alpha,
            design: Some(&self.design),
            ..Query::new(parts, &self.point)
        }
    }

    /// The precisions that may be used. `None` leaves them to the route.
    pub(crate) fn ladder(&self) -> Option<Ladder> {
        match self.precision {
            Precision::Double => Some(Ladder::DOUBLE),
            Precision::Raised => None,
        }
    }

    /// Runs work that later points will not repeat, and that so has no bearing on how many of them can be afforded.
    pub(super) fn as_overhead<T>(&self, work: impl FnOnce() -> T) -> T {
        let (result, steps) = budget::counted(work);
        self.overhead.set(self.overhead.get() + steps);
        result
    }

    pub(super) fn overhead(&self) -> u64 {
        self.overhead.get()
    }
}
