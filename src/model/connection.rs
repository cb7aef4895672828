//! The metric and the Christoffel symbols at the many points of a path, within a limit on work.

use std::cell::Cell;

use rayon::prelude::*;

use super::{At, Kernel};
use crate::error::{Error, Result};
use crate::geometry::Quantity;
use crate::geometry::path::Connection;
use crate::numeric::TOLERANCE;
use crate::special::effort::counted;

/// About half a minute of one core.
const MAX_STEPS: u64 = 4_000_000_000;
/// The bound on the errors of a connection that only guides a search. The errors themselves are far smaller.
const ROUGH_TOLERANCE: f64 = 1e-5;
/// Points that are worked out one by one are shared among the cores in groups, so the count does not depend on timing.
const GROUP: usize = 32;

pub(super) struct Sampler<'a> {
    at: &'a At<'a>,
    kernel: Kernel,
    steps: Cell<u64>,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(at: &'a At<'a>) -> Result<Self> {
        let kernel = Kernel::new(at.model, &[Quantity::Metric, Quantity::Christoffel], at.alpha.clone(), at.method)?
            .with_design(at.design.clone());
        Ok(Self { at, kernel, steps: Cell::new(0) })
    }

    pub(super) fn exact(&self) -> Box<Connection<'_>> {
        self.within(TOLERANCE)
    }

    /// The same to fewer digits, where that is much cheaper.
    pub(super) fn rough(&self) -> Option<Box<Connection<'_>>> {
        (!self.kernel.is_compiled()).then(|| self.within(ROUGH_TOLERANCE))
    }

    /// A search that ran out of work has passed over routes, so even a result of it must be refused.
    pub(super) fn check_work(&self) -> Result<()> {
        if self.steps.get() <= MAX_STEPS {
            return Ok(());
        }
        Err(Error::not_computed(
            "the path was not found within the limit on work: it may leave the model's domain, or pass near a singular metric",
        ))
    }

    fn within(&self, tolerance: f64) -> Box<Connection<'_>> {
        let (domain, n) = (self.at.model.domain(), self.at.model.domain().dimension);
        let wraps: Vec<_> = (0..n).map(|axis| domain.wrapping(axis)).collect();
        Box::new(move |points, out| {
            self.check_work()?;
            let count = points.len() / n;
            let own =
                points.chunks(count).zip(&wraps).flat_map(|(column, wrap)| column.iter().map(|value| wrap(*value)));
            let constants = self.at.point.values[n..].iter().flat_map(|constant| std::iter::repeat_n(*constant, count));
            let points: Vec<f64> = own.chain(constants).collect();
            if self.kernel.is_compiled() {
                self.charged(counted(|| self.kernel.eval(&points, out)))
            } else {
                self.one_by_one(tolerance, &points, count, out)
            }
        })
    }

    fn charged<T>(&self, (result, steps): (T, u64)) -> T {
        self.steps.set(self.steps.get() + steps);
        result
    }

    fn one_by_one(&self, tolerance: f64, points: &[f64], count: usize, out: &mut [f64]) -> Result<()> {
        let kernel = &self.kernel;
        let evaluate = |row: usize| {
            counted(|| kernel.eval_carefully(points[row..].iter().step_by(count).copied().collect(), tolerance))
        };
        for start in (0..count).step_by(GROUP) {
            let group: Vec<_> = (start..count.min(start + GROUP)).into_par_iter().map(evaluate).collect();
            let group: Vec<_> = group.into_iter().map(|result| self.charged(result)).collect();
            for (row, values) in (start..).zip(group) {
                let values = values.map_err(|error| error.at_index(row))?;
                out[row..].iter_mut().step_by(count).zip(values).for_each(|(entry, value)| *entry = value);
            }
            self.check_work()?;
        }
        Ok(())
    }
}
