//! Lambert's W, on any enclosure.

use super::elementary::{SMALL, is_positive, log};
use crate::expr::Func;
use crate::tape::enclosure::traits::Enclosure;

/// From this log x on, W is between half of that and all of it, on a disc too.
const LARGE_LOG: f64 = 20.0;
/// Each use of W = log x − log W divides the uncertainty by about log x.
const REFINEMENTS: usize = 3;

/// W(x), which is x exp(−W) near zero and log x − log W far out.
pub(super) fn lambert_w<E: Enclosure>(x: E) -> E {
    if x.is_wide() && x.modulus().high() <= SMALL {
        // There |W| is less than 2|x|.
        return x * (x * E::within(2.0)).exp();
    }

    let logarithm = x.ln_abs();
    let places = logarithm.real_part();
    let is_far_out = is_positive(x) && places.low() >= LARGE_LOG;
    let is_within_reach = E::IS_REAL || logarithm.modulus().high() <= 2.0 * places.high();
    if is_far_out && is_within_reach && (x.is_wide() || !x.real_part().is_bounded()) {
        let guess = logarithm * (E::number(1.0) + E::within(0.5));
        return (0..REFINEMENTS).fold(guess, |w, _| logarithm - log(w));
    }
    E::locally(Func::LambertW, &[x])
}
