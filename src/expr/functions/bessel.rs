//! The modified Bessel functions of real order. Their derivatives are DLMF 10.29.1 and 10.29.2.

use super::func::Func;
use super::gamma::polygamma;
use super::record::FunctionName::{Internal, Typed};
use super::record::Need::Positive;
use super::record::Partial::{Is, Unnamed};
use super::record::Spelling::Pattern;
use super::record::{
    Behaviour, Code, Expandable, Latex, Logarithm, Partial, Primitive, Record, Requirement,
    Spellings, Trend, Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::taylor::Taylor;
use crate::special::{bessel, bessel_order};

/// I_ν(x), of the first kind.
pub(super) struct BesselI;

impl Primitive<2> for BesselI {
    const RECORD: Record = Record {
        name: Typed("besseli"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::Function(Func::LogBesselI),
        latex: Latex::Subscripted("I"),
        code: Code::Rewritten(i_from_scaled),
    };

    fn domain([order, x]: &[Expr; 2]) -> Vec<Requirement> {
        domain_of_i(order, x)
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        bessel::bessel_i(order, x).value()
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        [Unnamed, Is(neighbours(Func::BesselI, order, x) / 2)]
    }
}

impl Expandable<2> for BesselI {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        bessel_order::scaled_i(order, x.value())
            .times_exp(x.value())
            .value()
    }
}

/// I_ν(x) exp(−|x|), which does not overflow.
pub(super) struct ScaledBesselI;

impl Primitive<2> for ScaledBesselI {
    const RECORD: Record = Record {
        name: Internal("scaled_besseli"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::ByOrder {
            zero: &Spellings {
                python: Pattern("special.i0e({1})"),
                jax: Pattern("special.i0e({1})"),
                torch: Pattern("torch.special.i0e({1})"),
                ..Spellings::helper("scaled_besseli_0_or_1")
            },
            one: &Spellings {
                python: Pattern("special.i1e({1})"),
                jax: Pattern("special.i1e({1})"),
                torch: Pattern("torch.special.i1e({1})"),
                ..Spellings::helper("scaled_besseli_0_or_1")
            },
            other: &Spellings::helper("scaled_besseli"),
        },
    };

    fn domain([order, x]: &[Expr; 2]) -> Vec<Requirement> {
        domain_of_i(order, x)
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        bessel::scaled_bessel_i(order, x)
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        let itself = call(Func::ScaledBesselI, order, x);
        // exp(−|x|) brings −sign(x), written as a division so that it has no value at 0.
        let slope = neighbours(Func::ScaledBesselI, order, x) / 2 - itself / x.apply(Func::Sign);
        [Unnamed, Is(slope)]
    }
}

impl Expandable<2> for ScaledBesselI {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        bessel_order::scaled_i(order, x.value()).value()
    }
}

/// log I_ν(x), which does not overflow. Its derivative has a value only for x > 0, where I of the next order is
/// positive too.
pub(super) struct LogBesselI;

impl Primitive<2> for LogBesselI {
    const RECORD: Record = Record {
        name: Internal("log_besseli"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::ByOrder {
            zero: &Spellings {
                python: Pattern("(np.log(special.i0e({1})) + abs({1}))"),
                torch: Pattern("(torch.log(torch.special.i0e({1})) + abs({1}))"),
                ..Spellings::helper("log_besseli_0_or_1")
            },
            one: &Spellings {
                python: Pattern("(np.log(special.i1e({1})) + abs({1}))"),
                torch: Pattern("(torch.log(torch.special.i1e({1})) + abs({1}))"),
                ..Spellings::helper("log_besseli_0_or_1")
            },
            other: &Spellings::helper("log_besseli"),
        },
    };

    fn domain([order, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![Positive.of(call(Func::BesselI, order, x))]
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        bessel::bessel_i(order, x).ln()
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        let slope = order / x + ratio_to_next(Func::LogBesselI, order, x);
        [Unnamed, Is(slope)]
    }
}

impl Expandable<2> for LogBesselI {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        bessel_order::scaled_i(order, x.value())
            .times_exp(x.value())
            .ln()
    }
}

/// K_ν(x), of the second kind.
pub(super) struct BesselK;

impl Primitive<2> for BesselK {
    const RECORD: Record = Record {
        name: Typed("besselk"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Decreasing,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::Function(Func::LogBesselK),
        latex: Latex::Subscripted("K"),
        code: Code::Rewritten(k_from_scaled),
    };

    fn domain([_, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![Positive.of(x)]
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        bessel::bessel_k(order, x).value()
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        [Unnamed, Is(-neighbours(Func::BesselK, order, x) / 2)]
    }
}

impl Expandable<2> for BesselK {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        bessel_order::scaled_k(order, x.value())
            .times_exp(&-x.value().clone())
            .value()
    }
}

/// K_ν(x) exp(x), which falls only like 1/√x.
pub(super) struct ScaledBesselK;

impl Primitive<2> for ScaledBesselK {
    const RECORD: Record = Record {
        name: Internal("scaled_besselk"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Decreasing,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::ByOrder {
            zero: &Spellings {
                python: Pattern("special.k0e({1})"),
                r: Pattern("besselK({1}, 0, TRUE)"),
                ..Spellings::helper("scaled_besselk")
            },
            one: &Spellings {
                python: Pattern("special.k1e({1})"),
                r: Pattern("besselK({1}, 1, TRUE)"),
                ..Spellings::helper("scaled_besselk")
            },
            other: &Spellings::helper("scaled_besselk"),
        },
    };

    fn domain([_, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![Positive.of(x)]
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        bessel::scaled_bessel_k(order, x)
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        let itself = call(Func::ScaledBesselK, order, x);
        let slope = itself - neighbours(Func::ScaledBesselK, order, x) / 2;
        [Unnamed, Is(slope)]
    }
}

impl Expandable<2> for ScaledBesselK {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        bessel_order::scaled_k(order, x.value()).value()
    }
}

/// log K_ν(x), which does not underflow.
pub(super) struct LogBesselK;

impl Primitive<2> for LogBesselK {
    const RECORD: Record = Record {
        name: Internal("log_besselk"),
        behaviour: Behaviour {
            trend: Trend::Decreasing,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::ByOrder {
            zero: &Spellings {
                python: Pattern("(np.log(special.k0e({1})) - ({1}))"),
                r: Pattern("(log(besselK({1}, 0, TRUE)) - ({1}))"),
                ..Spellings::helper("log_besselk")
            },
            one: &Spellings {
                python: Pattern("(np.log(special.k1e({1})) - ({1}))"),
                r: Pattern("(log(besselK({1}, 1, TRUE)) - ({1}))"),
                ..Spellings::helper("log_besselk")
            },
            other: &Spellings::helper("log_besselk"),
        },
    };

    fn domain([_, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![Positive.of(x)]
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        bessel::bessel_k(order, x).ln()
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        let slope = order / x - ratio_to_next(Func::LogBesselK, order, x);
        [Unnamed, Is(slope)]
    }
}

impl Expandable<2> for LogBesselK {
    fn expansion<R: Real>([order, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        bessel_order::scaled_k(order, x.value())
            .times_exp(&-x.value().clone())
            .ln()
    }
}

/// log((x/2)^ν K_ν(x)/k!), where ν = c + k, of the shift c, the count k and x.
///
/// For ν > 0 it is finite at x = 0, and it grows only like log k. So neither it nor its derivatives cancel there.
pub(super) struct LogReducedBesselK;

impl Primitive<3> for LogReducedBesselK {
    const RECORD: Record = Record {
        name: Internal("log_reduced_besselk"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Unavailable,
    };

    fn domain([_, count, x]: &[Expr; 3]) -> Vec<Requirement> {
        vec![Positive.of(count + 1), Positive.of(x)]
    }

    fn value<R: Real>([shift, count, x]: [&R; 3]) -> R {
        let shift = Taylor::constant(shift.clone());
        bessel_order::log_reduced_k(&shift, count, x)
            .value()
            .clone()
    }

    /// The derivative of x^ν K_ν(x) is −x^ν K_(ν−1)(x), DLMF 10.29.4.
    fn derivatives(arguments: &[Expr; 3]) -> [Partial; 3] {
        let [shift, count, x] = arguments;
        let at = |shift| Expr::call(Func::LogReducedBesselK, [shift, count.clone(), x.clone()]);
        let in_shift = Expr::call(Func::LogReducedBesselK.raised(0), arguments.clone());
        [
            Unnamed,
            Is(in_shift - polygamma(0, &(count + 1))),
            Is(-x * (at(shift - 1) - at(shift.clone())).exp() / 2),
        ]
    }
}

impl Expandable<3> for LogReducedBesselK {
    fn expansion<R: Real>([shift, count, x]: &[Taylor<R>; 3]) -> Taylor<R> {
        bessel_order::log_reduced_k(shift, count.value(), x.value())
    }
}

fn call(function: Func, order: impl Into<Expr>, x: &Expr) -> Expr {
    Expr::call(function, [order.into(), x.clone()])
}

/// I_ν(x) is x^ν times an entire function, so it is real for negative x only if ν is whole.
fn domain_of_i(order: &Expr, x: &Expr) -> Vec<Requirement> {
    match order.as_integer() {
        Some(_) => Vec::new(),
        None => vec![Positive.of(x)],
    }
}

/// The sum of `function` at the orders on either side.
fn neighbours(function: Func, order: &Expr, x: &Expr) -> Expr {
    call(function, order - 1, x) + call(function, order + 1, x)
}

/// The ratio of a Bessel function of the next order to this one, where `logarithm` is its logarithm.
fn ratio_to_next(logarithm: Func, order: &Expr, x: &Expr) -> Expr {
    (call(logarithm, order + 1, x) - call(logarithm, order, x)).exp()
}

/// I_ν(x), from its scaled form.
fn i_from_scaled(arguments: &[Expr]) -> Expr {
    let x = &arguments[1];
    Expr::call(Func::ScaledBesselI, arguments) * x.apply(Func::Abs).exp()
}

/// K_ν(x), from its scaled form.
fn k_from_scaled(arguments: &[Expr]) -> Expr {
    Expr::call(Func::ScaledBesselK, arguments) * (-&arguments[1]).exp()
}
