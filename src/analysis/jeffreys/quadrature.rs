//! The numerical integral of a formula over some of a domain's symbols.

use crate::definition::{Distribution, Domain, Symbol, Variable};
use crate::error::{Cause, Result};
use crate::expr::Expr;
use crate::integrate::numeric::normaliser::Normaliser;
use crate::real::Real;
use crate::tape::{Ladder, Task, escalate, settle};

/// The precisions that are tried after double. Quadrature in more is too slow to wait for.
const LADDER: Ladder = Ladder(&[128]);

/// The integral of a positive formula, as a function of the symbols that it is not taken over.
pub(super) struct Quadrature {
    /// The formula is taken for a density that is known up to a factor, and this gives the logarithm of its total.
    normaliser: Normaliser,
    /// The places of the remaining symbols in the domain.
    fixed: Vec<usize>,
}

impl Quadrature {
    pub(super) fn new(domain: &Domain, integrand: &Expr, variables: &[Variable]) -> Result<Self> {
        let mut fixed = Vec::new();
        let mut symbols = Vec::new();
        for (axis, Symbol { name, .. }) in domain.symbols.iter().enumerate() {
            if variables.iter().all(|variable| variable.name != *name) {
                fixed.push(axis);
                symbols.push(Symbol::free(name.clone()));
            }
        }

        let constants = Domain::new(symbols, 0, Vec::new(), Vec::new());
        let distribution = Distribution {
            variables: variables.to_vec(),
            density: integrand.clone(),
            normalize: true,
            probabilities: None,
        };
        let normaliser = Normaliser::new(&constants, &distribution, 0)?;
        Ok(Self { normaliser, fixed })
    }

    /// Its value at a point of the domain, which is infinite where it is proved to diverge.
    /// A `ladder` of precisions takes the place of the usual one.
    pub(super) fn at(&self, point: &[f64], ladder: Option<Ladder>) -> Result<f64> {
        let evaluation = Evaluation {
            quadrature: self,
            point,
        };
        match escalate(&evaluation, ladder.unwrap_or(LADDER)) {
            Err(error) if error.cause() == Some(Cause::Diverges) => Ok(f64::INFINITY),
            total => total,
        }
    }
}

/// [`Quadrature::at`], in any precision.
struct Evaluation<'a> {
    quadrature: &'a Quadrature,
    point: &'a [f64],
}

impl Task for Evaluation<'_> {
    type Output = f64;

    fn run<R: Real>(&self, is_last: bool) -> Result<f64> {
        let Quadrature { normaliser, fixed } = self.quadrature;
        let inputs: Vec<R> = fixed
            .iter()
            .map(|axis| R::exact(self.point[*axis]))
            .collect();

        let log_total = normaliser.eval(&inputs)?.swap_remove(0);
        settle(&log_total.exp(), f64::NEG_INFINITY, is_last, "the integral")
    }
}
