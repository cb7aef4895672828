//! For each function, its own error in exported code, and how it passes on that of its arguments.

use std::f64::consts::{LOG10_2, LOG10_E};

use super::Bounds;
use super::bounded::{Bounded, NONE, UNDERFLOW};
use crate::export::library::accuracy::{self, Slope};
use crate::expr::{Condition, Expr, Func};
use crate::tape::batch::KnownSign;

/// The relative error, in roundings, that every language's logarithms, powers and circular functions keep to.
pub(super) const LIBRARY_ROUNDINGS: f64 = 4.0;
/// That of the others. JAX's `expm1` and hyperbolic functions need it.
const HYPERBOLIC_ROUNDINGS: f64 = 8.0;
/// |log x| is below this for every positive double x.
pub(super) const LARGEST_LOG: f64 = 745.0;
/// |x ψ(x)| is below this wherever Γ(x) does not overflow, for x > 0.
const GAMMA_CONDITION: f64 = 900.0;
/// log₁₀ of a bound on |log x| for any positive double x.
const MOST_OF_LOG: f64 = 2.9;
/// log₁₀ of a bound on any angle that an inverse function gives.
const MOST_OF_ANGLE: f64 = 0.5;
/// An exponential is known to be in range if its argument is below 10 to this power.
const SMALL_EXPONENT: f64 = 1.0;

/// A function at particular arguments.
pub(super) struct Sensitivity {
    /// Where the rest holds.
    pub valid: Vec<Condition>,
    /// Its error at exact arguments, in roundings of `magnitude`, or of its value if that is `None`.
    pub roundings: f64,
    pub magnitude: Option<Expr>,
    /// One for each argument.
    pub responses: Vec<Response>,
    pub sign: KnownSign,
    /// As in [`Bounded`]. A value with no upper bound is checked.
    pub least: f64,
    pub most: f64,
    pub underflow: f64,
}

/// How a function f responds to an error in its argument x.
pub(super) enum Response {
    /// |x f′/f| is at most this, and x must be clear of zero.
    Relative(f64),
    /// |x f′/f| is at most this, and the slope is bounded at zero. It is only for an x with a fixed relative error.
    Proportional(f64),
    /// |f′| ≤ 1 everywhere.
    Lipschitz,
    /// |f′| is at most `slope`, which changes little unless x moves by a good part of `distance`.
    Smooth { slope: Expr, distance: Expr },
    /// |f′| is at most this, which changes little unless x moves by a good part of itself.
    Singular(Expr),
    /// |x f′| is at most this times the function's own magnitude. It is only for an x with a fixed relative error.
    OfMagnitude(f64),
    /// |x f′/f| is less than this. It is only for an x with a fixed relative error.
    Conditioned(Expr),
    /// |f′| ≤ |f|.
    Exponential,
    /// |f′| = 1/|x|.
    Logarithmic,
    /// x must have no error.
    ExactOnly,
}

/// `None` if the function has no code. `value` is the call itself.
pub(super) fn sensitivity(
    function: Func,
    arguments: &[Bounded],
    value: &Expr,
    bounds: Bounds,
    is_positive: &dyn Fn(&Expr) -> bool,
) -> Option<Sensitivity> {
    let mut found = match elementary(function, &arguments[0], value) {
        Some(found) => found,
        None => special(function, arguments, value, is_positive)?,
    };

    if matches!(
        function,
        Func::Expm1 | Func::Sinh | Func::Tanh | Func::Asinh | Func::Acosh
    ) {
        found.roundings = HYPERBOLIC_ROUNDINGS;
    }
    if function == Func::Erfc && bounds == Bounds::Coarse {
        // Its magnitude is 1 + x²/8 times its value, and it underflows before x² is this large.
        found.magnitude = None;
        found.roundings *= 1.0 + LARGEST_LOG / 8.0;
    }
    let last = arguments.len() - 1;
    if arguments[last].has_fixed_error()
        && let Some(response) = cheaper_response(function, arguments, bounds, is_positive)
    {
        found.responses[last] = response;
    }
    Some(found)
}

/// A response to the last argument, whose relative error is fixed, that costs the code less than the general one.
fn cheaper_response(
    function: Func,
    arguments: &[Bounded],
    bounds: Bounds,
    is_positive: &dyn Fn(&Expr) -> bool,
) -> Option<Response> {
    let x = &arguments[arguments.len() - 1];
    let is_digamma = function == Func::Polygamma && arguments[0].value.is_zero();
    match function {
        // |x ψ| ≤ 2(|log Γ| + 1), and x ψ′ ≤ 1 + 1/x ≤ 2(|ψ| + 1).
        _ if (function == Func::Lgamma || is_digamma) && is_positive(&x.value) => {
            Some(Response::OfMagnitude(2.0))
        }
        // |ψ| ≤ 1/x + log(1 + x), and Γ overflows before that logarithm is 6.
        Func::Gamma if bounds == Bounds::Tight && is_positive(&x.value) => {
            Some(Response::Conditioned(x.abs() * 6 + 1))
        }
        _ if bounds == Bounds::Tight => None,
        Func::Erfc => Some(Response::Proportional(2.0 * LARGEST_LOG + 1.0)),
        Func::Gamma if is_positive(&x.value) => Some(Response::Relative(GAMMA_CONDITION)),
        Func::Expm1 if x.sign == KnownSign::Negative => None,
        // Their condition numbers are at most |x| + 1, and beyond this they overflow or underflow.
        Func::Exp | Func::Expm1 | Func::Sinh | Func::Cosh => Some(Response::Proportional(
            10f64.powf(x.most).min(LARGEST_LOG) + 1.0,
        )),
        _ => None,
    }
}

impl Sensitivity {
    /// An elementary function, of which nothing more is known yet.
    fn new(response: Response) -> Self {
        Self {
            valid: Vec::new(),
            roundings: LIBRARY_ROUNDINGS,
            magnitude: None,
            responses: vec![response],
            sign: KnownSign::Unknown,
            least: NONE,
            most: f64::INFINITY,
            underflow: NONE,
        }
    }

    /// One that has the sign of `x`, and is close to it near zero.
    fn odd(x: &Bounded, response: Response, most: f64) -> Self {
        let least = if x.has_fixed_error() {
            x.least.min(0.0) - 1.0
        } else {
            NONE
        };
        Self {
            sign: x.sign,
            least,
            most,
            ..Self::new(response)
        }
    }
}

fn elementary(function: Func, x: &Bounded, value: &Expr) -> Option<Sensitivity> {
    let size = value.apply(Func::Abs);
    let is_fixed = x.has_fixed_error();
    // The functions that flatten out never enlarge a relative error, nor an absolute one.
    let flattening = if is_fixed {
        Response::Proportional(1.0)
    } else {
        Response::Lipschitz
    };
    let growing = |slope: Expr| Response::Smooth {
        slope,
        distance: x.abs() + 1,
    };
    // The inverse functions whose slopes are infinite at ±1.
    let gap = (x.abs() - 1).apply(Func::Abs);
    let steep = |slope: Expr| Response::Smooth {
        slope,
        distance: gap.clone(),
    };

    Some(match function {
        Func::Exp => exponential(x),
        Func::Log | Func::LogAbs => Sensitivity {
            most: MOST_OF_LOG,
            ..Sensitivity::new(Response::Logarithmic)
        },
        Func::Log1p if x.sign == KnownSign::Positive => {
            Sensitivity::odd(x, flattening, MOST_OF_LOG)
        }
        Func::Log1p => {
            let response = Response::Smooth {
                slope: (&x.value + 1).pow(-1),
                distance: &x.value + 1,
            };
            Sensitivity {
                valid: vec![x.value.greater_than(-1)],
                ..Sensitivity::odd(x, response, MOST_OF_LOG)
            }
        }
        Func::Expm1 if x.sign == KnownSign::Negative => Sensitivity::odd(x, flattening, 0.0),
        Func::Expm1 => Sensitivity::odd(x, growing(size + 1), f64::INFINITY),
        Func::Sinh => Sensitivity::odd(x, growing(size + 1), f64::INFINITY),
        Func::Cosh => Sensitivity {
            sign: KnownSign::Positive,
            least: 0.0,
            ..Sensitivity::new(Response::Exponential)
        },
        Func::Sin | Func::Cos => Sensitivity {
            most: 0.0,
            ..Sensitivity::new(Response::Lipschitz)
        },
        Func::Tanh => Sensitivity::odd(x, flattening, 0.0),
        Func::Atan => Sensitivity::odd(x, flattening, MOST_OF_ANGLE),
        Func::Asinh => Sensitivity::odd(x, flattening, MOST_OF_LOG),
        Func::Asin => Sensitivity::odd(x, steep(gap.sqrt().pow(-1)), f64::INFINITY),
        Func::Atanh => Sensitivity::odd(x, steep(gap.pow(-1)), f64::INFINITY),
        Func::Acos => Sensitivity {
            sign: KnownSign::Positive,
            ..Sensitivity::new(steep(gap.sqrt().pow(-1)))
        },
        Func::Acosh => Sensitivity {
            sign: KnownSign::Positive,
            ..Sensitivity::new(steep((&gap * x.abs()).sqrt().pow(-1)))
        },
        _ => return None,
    })
}

fn exponential(x: &Bounded) -> Sensitivity {
    let spread = if x.most <= SMALL_EXPONENT {
        LOG10_E * 10f64.powf(x.most)
    } else {
        f64::INFINITY
    };
    let least = match x.sign {
        KnownSign::Positive => 0.0,
        _ => -spread,
    };
    let most = match x.sign {
        KnownSign::Negative => 0.0,
        _ => spread,
    };

    Sensitivity {
        sign: KnownSign::Positive,
        least,
        most,
        underflow: if least == NONE { UNDERFLOW } else { NONE },
        ..Sensitivity::new(Response::Exponential)
    }
}

fn special(
    function: Func,
    arguments: &[Bounded],
    value: &Expr,
    is_positive: &dyn Fn(&Expr) -> bool,
) -> Option<Sensitivity> {
    let values: Vec<Expr> = arguments.iter().map(|own| own.value.clone()).collect();
    let accuracy = accuracy::accuracy(function, &values, value, is_positive)?;

    // These are entire functions, which an argument of zero does not trouble.
    let is_entire = matches!(
        function,
        Func::Erf | Func::Erfc | Func::LogErfc | Func::ScaledErfc
    );
    let response = |(slope, x): (Slope, &Bounded)| match slope {
        Slope::Relative(condition) if is_entire && x.has_fixed_error() => {
            Response::Proportional(condition)
        }
        // Both slopes are below 2|x| + 1.2, which unlike a condition number allows x to cancel to zero.
        Slope::Relative(_) if matches!(function, Func::Erf | Func::LogErfc) => Response::Smooth {
            slope: match function {
                Func::Erf => Expr::from(1.2),
                _ => x.abs() * 2 + 1.2,
            },
            distance: x.abs() + 1,
        },
        Slope::Absolute(slope) if is_entire => Response::Smooth {
            slope,
            distance: x.abs() + 1,
        },
        Slope::Absolute(slope) => Response::Singular(slope),
        Slope::Relative(condition) => Response::Relative(condition),
        Slope::ExactOnly => Response::ExactOnly,
    };

    let mut found = Sensitivity {
        valid: accuracy.valid,
        roundings: accuracy.roundings,
        magnitude: accuracy.magnitude,
        responses: accuracy
            .slopes
            .into_iter()
            .zip(arguments)
            .map(response)
            .collect(),
        sign: if accuracy.is_positive {
            KnownSign::Positive
        } else {
            KnownSign::Unknown
        },
        least: NONE,
        most: f64::INFINITY,
        underflow: UNDERFLOW,
    };

    // A Bessel function is entire in its order, which may cancel to zero, as k/2 − 1 does.
    if is_bessel(function)
        && let Response::Singular(slope) = &found.responses[0]
    {
        found.responses[0] = Response::Smooth {
            slope: slope.clone(),
            distance: arguments[0].abs() + 1,
        };
    }
    narrow_by_range(&mut found, function, arguments);
    Some(found)
}

fn is_bessel(function: Func) -> bool {
    use Func::{BesselI, BesselK, LogBesselI, LogBesselK, ScaledBesselI, ScaledBesselK};
    matches!(
        function.split().0,
        BesselI | ScaledBesselI | LogBesselI | BesselK | ScaledBesselK | LogBesselK
    )
}

/// Bounds the error functions, and log Γ and the polygamma functions, if their argument is accurate and lies between two positive numbers.
fn narrow_by_range(found: &mut Sensitivity, function: Func, arguments: &[Bounded]) {
    if matches!(function, Func::Erf | Func::Erfc) {
        found.most = LOG10_2;
    }
    let x = &arguments[arguments.len() - 1];
    let reach = x.most.max(-x.least).max(0.0);
    let is_accurate = x.has_fixed_error() && x.underflow == NONE;
    if x.sign != KnownSign::Positive || !is_accurate || !reach.is_finite() {
        return;
    }

    match (function, arguments[0].value.as_integer()) {
        // Neither passes 1/x or x by more than a factor of a logarithm.
        (Func::Lgamma, _) => found.most = x.most.max(0.0) + MOST_OF_LOG,
        (Func::Polygamma, Some(0)) => found.most = (-x.least).max(0.0) + MOST_OF_LOG,
        // (n − 1)!/xⁿ ≤ |ψ⁽ⁿ⁾(x)| ≤ (n − 1)!/xⁿ + n!/xⁿ⁺¹.
        (Func::Polygamma, Some(order @ 1..)) => {
            let n = order as f64;
            found.least = -n * x.most;
            found.most = (n + 1.0) * (-x.least).max(0.0) + n * n.log10() + 1.0;
            if order % 2 == 0 {
                found.sign = KnownSign::Negative;
            }
        }
        _ => {}
    }
}
