//! Parallel transport along any curve.

use nalgebra::{DMatrix, DVector};

use super::{Element, Space};
use crate::error::{Error, Result};
use crate::numeric::chebyshev::{DEGREE, NODES, RULE};

const TOLERANCE: f64 = 1e-11;
const MAX_PIECES: usize = 4000;

impl Space<'_> {
    /// The vector at the element's end, unless the element is too long to resolve.
    fn carry_over(&self, mut element: Element, vector: &DVector<f64>) -> Result<Option<DVector<f64>>> {
        let (n, samples) = (vector.len(), self.sample(element.nodes.as_slice())?);
        element.measure(&samples, 0);
        let velocities = element.velocities() * element.width;
        let coefficient = |row: usize, column: usize| {
            let ((node, k), (other, j)) = ((row / n + 1, row % n), (column / n, column % n));
            let turn = if node == other { samples.turn(node, velocities.column(node).as_slice(), j, k) } else { 0.0 };
            samples.unit(node, k) * (turn + if j == k { RULE.derivative[(other, node)] } else { 0.0 })
        };
        let equations = DMatrix::from_fn(n * DEGREE, n * NODES, coefficient);
        let Some(later) = equations.columns(n, n * DEGREE).lu().solve(&-(equations.columns(0, n) * vector)) else {
            return Ok(None);
        };
        let all = DMatrix::from_iterator(n, NODES, vector.iter().chain(&later).copied());
        let is_resolved = element.defect <= TOLERANCE
            && !self.is_blind(&element)
            && Element::largest(&samples, 0, &(&all * &RULE.tail)) <= TOLERANCE * samples.norm(0, vector.as_slice());
        Ok(is_resolved.then(|| all.column(DEGREE).into()))
    }

    /// Carries `vector` along `curve`, which is smooth between the given times.
    pub(crate) fn transport(
        &self,
        curve: &dyn Fn(f64) -> DVector<f64>,
        joints: &[f64],
        vector: &DVector<f64>,
    ) -> Result<DVector<f64>> {
        let mut vector = vector.component_div(&self.chart.slopes(&curve(0.0)));
        let mut pending: Vec<(f64, f64)> = joints.windows(2).rev().map(|ends| (ends[0], ends[1] - ends[0])).collect();
        for _ in 0..MAX_PIECES {
            let Some((start, width)) = pending.pop() else {
                return Ok(vector.component_mul(&self.chart.slopes(&curve(1.0))));
            };
            self.check_continuous(curve, start, width)?;
            match self
                .carry_over(Element::new(start, width, curve), &vector)
                .map_err(|error| Error::new(error.kind(), error.message()).in_context("along the curve"))?
            {
                Some(carried) => vector = carried,
                None if width < 1e-15 => break,
                None => pending.extend([(start + width / 2.0, width / 2.0), (start, width / 2.0)]),
            }
        }
        Err(Error::not_computed("the transport did not converge: the curve may jump, or pass near a singular metric"))
    }
}
