//! The principal branch of Lambert's W, which solves w exp(w) = x (Corless and others, 1996).
//!
//! Newton's method finds a candidate, and its residual then bounds its error.

use std::f64::consts::{E, LN_2};

use crate::budget;
use crate::real::Real;

/// Each step doubles the bits, and the first guess has at least two.
const MAX_STEPS: usize = 20;
/// The work of one step, in steps of arithmetic.
const WORK_PER_STEP: usize = 40;
/// Left of this, the first guess comes from the series at the branch point.
const NEAR_BRANCH_POINT: f64 = -0.25;
/// log₂ of the largest error, over the scale on which the slope changes, for which the slope at the candidate serves.
const LOG2_MAX_ERROR: f64 = -3.0;

/// W(x), for x > −1/e.
pub(crate) fn lambert_w<R: Real>(x: &R) -> R {
    if x.is_zero() || !x.is_valid() {
        return x.clone();
    }

    let centre = x.centre();
    let mut w = first_guess(&centre).centre();
    for _ in 0..MAX_STEPS {
        budget::spend(WORK_PER_STEP);
        let step = newton_step(&w, &centre);
        w = (w - &step).centre();
        // A step that is not clear of zero is only rounding.
        if step.sign().is_none_or(|sign| sign.is_eq()) {
            break;
        }
    }

    // Twice Newton's step bounds the error, if the slope changes by less than half over that distance.
    let log2_error = newton_step(&w, x).log2_bound() + 1.0;
    let from_branch_point = w.clone() + 1.0;
    let log2_room = from_branch_point.log2_size().min(0.0) + LOG2_MAX_ERROR;
    if from_branch_point.mid_sign().is_gt() && log2_error < log2_room {
        w.widened(log2_error)
    } else {
        R::invalid()
    }
}

fn first_guess<R: Real>(x: &R) -> R {
    if x.mid() < NEAR_BRANCH_POINT {
        // DLMF 4.13.6, in p = √(2(ex + 1)).
        let p = ((R::exact(1.0).exp() * x + 1.0) * 2.0).sqrt();
        return ((p.clone() * (11.0 / 72.0) - 1.0 / 3.0) * &p + 1.0) * p - 1.0;
    }
    if x.mid() < E {
        return x.ln_1p();
    }
    let log = x.log2_size() * LN_2;
    R::exact(log - log.ln() + log.ln() / log)
}

/// Newton's step for w exp(w) − x. Past 1 it is that for w + log w − log x, which does not overflow.
fn newton_step<R: Real>(w: &R, x: &R) -> R {
    let residual = if w.mid() > 1.0 {
        (w.ln() + w - x.ln()) * w
    } else {
        w.clone() - (-w.clone()).exp() * x
    };
    residual / (w.clone() + 1.0)
}
