//! The gamma function, and what is made of it. Sections cited are of the DLMF.

use super::func::{Comparison, Func};
use super::record::FunctionName::{Internal, Typed};
use super::record::Need::{OffPoles, Positive};
use super::record::Partial::{Is, Unavailable};
use super::record::Spelling::{Call, Pattern};
use super::record::{
    Behaviour, Code, Composite, Latex, Logarithm, Partial, Primitive, Record, Requirement,
    Spellings, Trend, Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::gamma;

/// The highest order of a derivative of ψ or ζ that is evaluated. Its factorial is far from overflow.
pub(crate) const MAX_ORDER: i64 = 100;

/// Γ(x), §5.2.
pub(super) struct Gamma;

impl Primitive<1> for Gamma {
    const RECORD: Record = Record {
        name: Typed("gamma"),
        behaviour: Behaviour {
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::Signed {
            magnitude: Func::Lgamma,
            sign: sign_of_gamma,
        },
        latex: Latex::Symbol(r"\Gamma"),
        code: Code::Special(&Spellings {
            python: Call("special.gamma"),
            c: Call("tgamma"),
            ..Spellings::helper("gamma")
        }),
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![OffPoles.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        gamma::gamma(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(x.apply(Func::Gamma) * polygamma(0, x))]
    }
}

/// The sign of Γ(x): that of sin πx for x ≤ 0, by the reflection formula, and that of sin 1, so +1, for x > 0.
fn sign_of_gamma(x: &Expr) -> Expr {
    let angle = Expr::branch(x, Comparison::Greater, &0.into(), 1.into(), x * Expr::pi());
    angle.apply(Func::Sin).apply(Func::Sign)
}

/// log |Γ(x)|.
pub(super) struct Lgamma;

impl Primitive<1> for Lgamma {
    const RECORD: Record = Record {
        name: Typed("lgamma"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\log\Gamma"),
        code: Code::Special(&Spellings {
            python: Call("special.gammaln"),
            torch: Call("torch.lgamma"),
            r: Call("lgamma"),
            stan: Call("lgamma"),
            ..Spellings::helper("lgamma")
        }),
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![OffPoles.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        gamma::lgamma(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(polygamma(0, x))]
    }
}

/// Binet's function: log Γ(x) less Stirling's formula, (x − 1/2) log x − x + log(2π)/2. It falls like 1/(12x).
pub(super) struct LgammaRest;

impl Primitive<1> for LgammaRest {
    const RECORD: Record = Record {
        name: Internal("lgamma_rest"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Decreasing,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Special(&Spellings::helper("lgamma_rest")),
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![Positive.of(x)]
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        gamma::lgamma_rest(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        let digamma_rest = Expr::call(Func::PolygammaRest, [0.into(), x.clone()]);
        [Is(digamma_rest + x.pow(-1) / 2)]
    }
}

/// ψ⁽ⁿ⁾(x), the derivative of order n + 1 of log Γ, §5.15.
pub(super) struct Polygamma;

impl Primitive<2> for Polygamma {
    const RECORD: Record = Record {
        name: Typed("polygamma"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Primed(r"\psi"),
        code: Code::ByOrder {
            zero: &Spellings {
                python: Pattern("special.digamma({1})"),
                r: Pattern("digamma({1})"),
                ..Spellings::helper("digamma")
            },
            one: &Spellings::helper("trigamma"),
            other: &Spellings::helper("polygamma"),
        },
    };

    fn domain([_, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![OffPoles.of(x)]
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        of_whole_order(order, |order| gamma::polygamma(order, x))
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        of_next_order(Func::Polygamma, order, x)
    }
}

/// The polygamma function less its leading term at large x: ψ(x) − log x, and ψ⁽ⁿ⁾(x) + (n − 1)!/(−x)ⁿ for n > 0.
pub(super) struct PolygammaRest;

impl Primitive<2> for PolygammaRest {
    const RECORD: Record = Record {
        name: Internal("polygamma_rest"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::ByOrder {
            zero: &Spellings::helper("digamma_rest"),
            one: &Spellings::helper("trigamma_rest"),
            other: &Spellings::helper("polygamma_rest"),
        },
    };

    fn domain([order, x]: &[Expr; 2]) -> Vec<Requirement> {
        let need = if order.is_zero() { Positive } else { OffPoles };
        vec![need.of(x)]
    }

    fn value<R: Real>([order, x]: [&R; 2]) -> R {
        of_whole_order(order, |order| gamma::polygamma_rest(order, x))
    }

    fn derivatives([order, x]: &[Expr; 2]) -> [Partial; 2] {
        of_next_order(Func::PolygammaRest, order, x)
    }
}

/// log Γ(x + shift) − log Γ(x), which keeps its digits for large x.
pub(super) struct LogRising;

impl Primitive<2> for LogRising {
    const RECORD: Record = Record {
        name: Internal("log_rising"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Special(&Spellings::helper("log_rising")),
    };

    fn domain([x, shift]: &[Expr; 2]) -> Vec<Requirement> {
        vec![OffPoles.of(x + shift), OffPoles.of(x)]
    }

    fn value<R: Real>([x, shift]: [&R; 2]) -> R {
        gamma::log_rising(x, shift)
    }

    fn derivatives([x, shift]: &[Expr; 2]) -> [Partial; 2] {
        let at_end = polygamma(0, &(x + shift));
        [Is(&at_end - polygamma(0, x)), Is(at_end)]
    }
}

/// B(a, b), §5.12.
pub(super) struct Beta;

impl Composite<2> for Beta {
    const RECORD: Record = Record {
        name: Typed("beta"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfDefinition,
        latex: Latex::Symbol(r"\mathrm{B}"),
        code: Code::Definition,
    };

    fn domain([a, b]: &[Expr; 2]) -> Vec<Requirement> {
        vec![OffPoles.of(a + b), OffPoles.of(a), OffPoles.of(b)]
    }

    fn definition([a, b]: &[Expr; 2]) -> Expr {
        a.apply(Func::Gamma) * b.apply(Func::Gamma) / (a + b).apply(Func::Gamma)
    }
}

/// log |B(a, b)|.
pub(super) struct Lbeta;

impl Composite<2> for Lbeta {
    const RECORD: Record = Record {
        name: Typed("lbeta"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\log\mathrm{B}"),
        code: Code::Definition,
    };

    fn domain([a, b]: &[Expr; 2]) -> Vec<Requirement> {
        vec![OffPoles.of(a + b), OffPoles.of(a), OffPoles.of(b)]
    }

    fn definition([a, b]: &[Expr; 2]) -> Expr {
        a.apply(Func::Lgamma) + b.apply(Func::Lgamma) - (a + b).apply(Func::Lgamma)
    }
}

/// x!, for any real x.
pub(super) struct Factorial;

impl Composite<1> for Factorial {
    const RECORD: Record = Record {
        name: Typed("factorial"),
        behaviour: Behaviour {
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfDefinition,
        latex: Latex::Factorial,
        code: Code::Definition,
    };

    fn domain([x]: &[Expr; 1]) -> Vec<Requirement> {
        vec![OffPoles.of(x + 1)]
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        (x + 1).apply(Func::Gamma)
    }
}

/// The binomial coefficient, for any real n and k.
pub(super) struct Binomial;

impl Composite<2> for Binomial {
    const RECORD: Record = Record {
        name: Typed("binomial"),
        behaviour: Behaviour::UNKNOWN,
        logarithm: Logarithm::OfDefinition,
        latex: Latex::Binomial,
        code: Code::Definition,
    };

    fn domain([n, k]: &[Expr; 2]) -> Vec<Requirement> {
        vec![
            OffPoles.of(n - k + 1),
            OffPoles.of(n + 1),
            OffPoles.of(k + 1),
        ]
    }

    fn definition([n, k]: &[Expr; 2]) -> Expr {
        /// Up to this k, the polynomial is hardly longer than the ratio of Γs.
        const MAX_FACTORS: i64 = 20;

        // The ratio has a pole above and below wherever the polynomial is zero, and loses its digits near there.
        if let Some(count @ 0..=MAX_FACTORS) = k.as_integer() {
            return Expr::product((0..count).map(|j| (n - Expr::from(j)) / Expr::from(j + 1)));
        }

        let below = (k + 1).apply(Func::Gamma) * (n - k + 1).apply(Func::Gamma);
        (n + 1).apply(Func::Gamma) / below
    }
}

pub(super) fn polygamma(order: i64, x: &Expr) -> Expr {
    Expr::call(Func::Polygamma, [order.into(), x.clone()])
}

/// `function` at `order`, or invalid unless that is a whole number from 0 to [`MAX_ORDER`].
pub(super) fn of_whole_order<R: Real>(order: &R, function: impl FnOnce(usize) -> R) -> R {
    match order.integer() {
        Some(order @ 0..=MAX_ORDER) => function(order as usize),
        _ => R::invalid(),
    }
}

/// The derivatives of a `function` whose order counts how often it has been differentiated.
pub(super) fn of_next_order(function: Func, order: &Expr, x: &Expr) -> [Partial; 2] {
    [
        Unavailable("order"),
        Is(Expr::call(function, [order + 1, x.clone()])),
    ]
}
