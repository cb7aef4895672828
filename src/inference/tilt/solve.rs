//! What can be settled before Newton's method, and where that starts.

use nalgebra::DVector;

use super::cumulants::{Cumulants, SymbolValues};
use super::newton::{Newton, Start};
use super::outcome::Outcome;
use super::problem::Tilt;
use crate::error::{Error, Result};
use crate::inference::precision::Precision;
use crate::inference::work::SearchLimit;

/// The size of the multiplier with which a search starts, if the statistics have no variance before the tilt.
const FIRST_TILT: f64 = 0.1;

/// The least divergence under the constraints of `tilt`, where its symbols have these values.
pub(crate) fn solve(tilt: &Tilt, symbols: &impl SymbolValues) -> Result<Outcome> {
    let unit_tilts = tilt.unit_tilts();
    let is_refuted_by = |t: &DVector<f64>| tilt.feasibility.rules_out(t, symbols);
    if unit_tilts.iter().any(is_refuted_by) {
        return Ok(Outcome::Infeasible);
    }

    let limit = SearchLimit::begin(tilt.count());
    let error = match tilt.untilted(symbols) {
        Ok((cumulants, _)) if needs_heavy_tilt(tilt, &cumulants, symbols) => {
            return Ok(Outcome::NotAttained);
        }
        Ok((cumulants, precision)) => {
            let start = Start {
                t: DVector::zeros(tilt.count()),
                cumulants,
                precision,
            };
            return Newton::new(tilt, symbols, &limit, start).run();
        }
        Err(error) => error,
    };

    if let Some(start) = start_with_lighter_tail(tilt, symbols, &limit) {
        return Newton::new(tilt, symbols, &limit, start).run();
    }
    if unit_tilts
        .iter()
        .all(|t| tilt.is_heavy_towards(t[0], symbols))
    {
        return Ok(Outcome::AtHeavyTail(0.0));
    }
    Err(Error::not_computed(
        "the projection did not converge: no tilt was found under which the constraints have a mean and a variance",
    )
    .with_hint(error.message()))
}

/// Whether the one mean is off its target, and only a tilt that cannot be normalised would bring it nearer.
fn needs_heavy_tilt(tilt: &Tilt, untilted: &Cumulants, symbols: &impl SymbolValues) -> bool {
    let mean = untilted.mean[0];
    mean.abs() > untilted.mean_errors[0] && tilt.is_heavy_towards(-mean.signum(), symbols)
}

/// Where the statistics have no variance, a small tilt that weighs their tail down enough to give them one.
fn start_with_lighter_tail(
    tilt: &Tilt,
    symbols: &impl SymbolValues,
    limit: &SearchLimit,
) -> Option<Start> {
    let precision = Precision::Double;

    for unit in tilt.unit_tilts() {
        if limit.is_spent() {
            break;
        }
        let t = unit * FIRST_TILT;
        if let Ok(cumulants) = limit.measure(|| tilt.cumulants.at(&t, symbols, precision)) {
            return Some(Start {
                t,
                cumulants,
                precision,
            });
        }
    }
    None
}
