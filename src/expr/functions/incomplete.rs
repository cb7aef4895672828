//! The error function, and the incomplete gamma and beta functions. Sections cited are of the DLMF.

use std::f64::consts::LN_2;

use super::func::Func;
use super::record::FunctionName::{Internal, Typed};
use super::record::Need::{NonNegative, Positive};
use super::record::Partial::{Is, Unnamed};
use super::record::Spelling::{Call, Pattern};
use super::record::{
    Behaviour, Code, Composite, Expandable, Latex, Logarithm, Partial, Primitive, Record,
    Requirement, Spellings, Trend, Zeros,
};
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::taylor::Taylor;
use crate::special::{incomplete, shapes};

/// The error function, §7.2.
pub(super) struct Erf;

impl Primitive<1> for Erf {
    const RECORD: Record = Record {
        name: Typed("erf"),
        behaviour: Behaviour {
            range: -1.0..=1.0,
            ..Behaviour::ODD_INCREASING
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Special(&Spellings {
            python: Call("special.erf"),
            jax: Call("special.erf"),
            torch: Call("torch.erf"),
            c: Call("erf"),
            stan: Call("erf"),
            ..Spellings::helper("erf")
        }),
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        incomplete::erf(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(erf_slope_over(x, 0.into()))]
    }
}

/// 1 − erf(x), which keeps its digits for large x.
pub(super) struct Erfc;

impl Primitive<1> for Erfc {
    const RECORD: Record = Record {
        name: Typed("erfc"),
        behaviour: Behaviour {
            range: 0.0..=2.0,
            trend: Trend::Decreasing,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::Function(Func::LogErfc),
        latex: Latex::Upright,
        code: Code::Special(&Spellings {
            python: Call("special.erfc"),
            jax: Call("special.erfc"),
            torch: Call("torch.erfc"),
            c: Call("erfc"),
            stan: Call("erfc"),
            ..Spellings::helper("erfc")
        }),
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        incomplete::ln_erfc(x).exp()
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(-erf_slope_over(x, 0.into()))]
    }
}

/// erfc(x) exp(x²), which falls only like 1/x.
pub(super) struct ScaledErfc;

impl Primitive<1> for ScaledErfc {
    const RECORD: Record = Record {
        name: Internal("scaled_erfc"),
        behaviour: Behaviour {
            range: 0.0..=f64::INFINITY,
            trend: Trend::Decreasing,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Special(&Spellings {
            python: Call("special.erfcx"),
            torch: Call("torch.special.erfcx"),
            ..Spellings::helper("scaled_erfc")
        }),
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        incomplete::scaled_erfc(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        let half = x * x.apply(Func::ScaledErfc) - Expr::pi().sqrt().pow(-1);
        [Is(half * 2)]
    }
}

/// log erfc(x), which does not underflow.
pub(super) struct LogErfc;

impl Primitive<1> for LogErfc {
    const RECORD: Record = Record {
        name: Internal("log_erfc"),
        behaviour: Behaviour {
            range: f64::NEG_INFINITY..=LN_2.next_up(),
            trend: Trend::Decreasing,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Upright,
        code: Code::Special(&Spellings::helper("log_erfc")),
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn value<R: Real>([x]: [&R; 1]) -> R {
        incomplete::ln_erfc(x)
    }

    fn derivatives([x]: &[Expr; 1]) -> [Partial; 1] {
        [Is(-erf_slope_over(x, x.apply(Func::LogErfc)))]
    }
}

/// erf′(x) over exp(`log_divisor`), in one exponential so that neither underflows.
fn erf_slope_over(x: &Expr, log_divisor: Expr) -> Expr {
    (-x.pow(2) - log_divisor).exp() * 2 / Expr::pi().sqrt()
}

/// Φ(x), the standard normal distribution function.
pub(super) struct NormalCdf;

impl Composite<1> for NormalCdf {
    const RECORD: Record = Record {
        name: Typed("normal_cdf"),
        behaviour: Behaviour {
            range: 0.0..=1.0,
            trend: Trend::Increasing,
            zeros: Zeros::Nowhere,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfDefinition,
        latex: Latex::Symbol(r"\Phi"),
        code: Code::Definition,
    };

    fn domain(_: &[Expr; 1]) -> Vec<Requirement> {
        Vec::new()
    }

    fn definition([x]: &[Expr; 1]) -> Expr {
        (-x / Expr::from(2).sqrt()).apply(Func::Erfc) / 2
    }
}

/// P(a, x), the regularised lower incomplete gamma function, §8.2.
pub(super) struct GammaP;

impl Primitive<2> for GammaP {
    const RECORD: Record = Record {
        name: Typed("gamma_p"),
        behaviour: Behaviour {
            range: 0.0..=1.0,
            trend: Trend::Increasing,
            zeros: Zeros::OnlyAtZero,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\mathrm{P}"),
        code: Code::Special(&Spellings {
            python: Call("special.gammainc"),
            r: Pattern("pgamma({1}, {0})"),
            ..Spellings::helper("gamma_p")
        }),
    };

    fn domain([a, x]: &[Expr; 2]) -> Vec<Requirement> {
        vec![Positive.of(a), NonNegative.of(x)]
    }

    fn value<R: Real>([a, x]: [&R; 2]) -> R {
        incomplete::gamma_p(a, x)
    }

    fn derivatives([a, x]: &[Expr; 2]) -> [Partial; 2] {
        let density = x.pow(a - 1) * (-x).exp() / a.apply(Func::Gamma);
        [Unnamed, Is(density)]
    }
}

impl Expandable<2> for GammaP {
    fn expansion<R: Real>([a, x]: &[Taylor<R>; 2]) -> Taylor<R> {
        shapes::incomplete_gamma(a, x.value()).lower()
    }
}

/// Iₓ(a, b), the regularised incomplete beta function, §8.17.
pub(super) struct BetaInc;

impl Primitive<3> for BetaInc {
    const RECORD: Record = Record {
        name: Typed("beta_inc"),
        behaviour: Behaviour {
            range: 0.0..=1.0,
            trend: Trend::Increasing,
            zeros: Zeros::OnlyAtZero,
            ..Behaviour::UNKNOWN
        },
        logarithm: Logarithm::OfValue,
        latex: Latex::Symbol(r"\mathrm{I}"),
        code: Code::Special(&Spellings {
            python: Call("special.betainc"),
            r: Pattern("pbeta({2}, {0}, {1})"),
            ..Spellings::helper("beta_inc")
        }),
    };

    fn domain([a, b, x]: &[Expr; 3]) -> Vec<Requirement> {
        vec![
            Positive.of(a),
            Positive.of(b),
            NonNegative.of(x * (Expr::from(1) - x)),
        ]
    }

    fn value<R: Real>([a, b, x]: [&R; 3]) -> R {
        incomplete::beta_inc(a, b, x)
    }

    fn derivatives([a, b, x]: &[Expr; 3]) -> [Partial; 3] {
        let total = Expr::call(Func::Beta, [a.clone(), b.clone()]);
        let density = x.pow(a - 1) * (Expr::from(1) - x).pow(b - 1) / total;
        [Unnamed, Unnamed, Is(density)]
    }
}

impl Expandable<3> for BetaInc {
    fn expansion<R: Real>([a, b, x]: &[Taylor<R>; 3]) -> Taylor<R> {
        shapes::incomplete_beta(a, b, x.value()).lower()
    }
}
