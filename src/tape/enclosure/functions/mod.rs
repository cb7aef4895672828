//! Each function on any enclosure.
//!
//! Near zero and far out a function is written in its leading terms, with a bound on the rest, so that its order of
//! magnitude survives an argument that spans many. Elsewhere the enclosure's own local rule serves. DLMF is the NIST
//! Digital Library of Mathematical Functions.

mod bessel;
mod confluent;
mod elementary;
mod expint;
mod gamma;
mod gauss;
mod incomplete;
mod lambert;
mod lerch;
mod majorant;
mod orders;
mod reduced;

pub(super) use gamma::LogGammaDerivative;
pub(super) use majorant::{beyond_tangent, has_majorant};
pub(super) use orders::{Bessel, BesselKind};

use super::traits::Enclosure;
use crate::expr::Func;

/// A primitive function of `arguments`.
pub(super) fn apply<E: Enclosure>(function: Func, arguments: &[E]) -> E {
    use Func::*;

    let first = arguments[0];
    let x = arguments[arguments.len() - 1];
    match function {
        Frozen | Estimate | Grouped => x,
        Vanishing => E::number(0.0),

        Exp => x.exp(),
        Log => elementary::log(x),
        LogAbs => x.ln_abs(),
        Abs => elementary::abs(x),
        Sign => elementary::sign(x),
        Sqrt => elementary::sqrt(x),
        Power => elementary::real_power(x, first),
        Log1p | Expm1 | Sin | Cos | Sinh | Cosh | Tanh | Asin | Acos | Atan | Asinh | Acosh
        | Atanh => elementary::smooth(function, x),

        Gamma => gamma::gamma(x),
        Lgamma => gamma::lgamma(x),
        LgammaRest => gamma::lgamma_rest(x),
        Polygamma => LogGammaDerivative::Polygamma(first).of(x),
        LogRising => gamma::log_rising(first, x),

        Erf | Erfc | LogErfc => incomplete::error_function(function, x),
        ScaledErfc => (incomplete::error_function(LogErfc, x) + x.square()).exp(),
        GammaP => incomplete::gamma_p(first, x),
        BetaInc => incomplete::beta_inc(first, arguments[1], x),

        GammaQ => expint::gamma_q(first, x),
        Expint => expint::scaled_expint(first, x) * (-x).exp(),
        ScaledExpint => expint::scaled_expint(first, x),
        HurwitzZeta => lerch::hurwitz_zeta(first, x),
        Polylog => lerch::polylog(first, x),
        Hyp1f1 => confluent::hyp1f1(first, arguments[1], x),
        Hyp2f1 => gauss::hyp2f1(first, arguments[1], arguments[2], x),
        LambertW => lambert::lambert_w(x),
        Derivative(_) if has_majorant(function) => majorant::derivative(function, arguments),
        Derivative(_) if let (Expint, index) = function.split() => {
            apply(ScaledExpint.with_index(index), arguments) * (-x).exp()
        }

        BesselI => bessel::bessel_i(first, x),
        BesselK => bessel::log_bessel_k(first, x).exp(),
        ScaledBesselI => bessel::bessel_i(first, x) * (-elementary::abs(x)).exp(),
        ScaledBesselK => (bessel::log_bessel_k(first, x) + x).exp(),
        LogBesselI => bessel::log_bessel_i(first, x),
        LogBesselK => bessel::log_bessel_k(first, x),
        LogReducedBesselK => reduced::reduced_bessel_k(function, first, arguments[1], x),

        PolygammaRest | ZetaDerivative => E::locally(function, arguments),
        Derivative(_) => orders::derivative(function, arguments),

        // A tape has the definitions of these, or a choice.
        Integral | Tan | Cot | Sec | Csc | Coth | Sech | Csch | Beta | Lbeta | Factorial
        | Binomial | NormalCdf | Zeta | Min | Max | If(_) => E::unknown(),
    }
}
