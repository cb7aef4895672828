//! One record for each function, with all that is known of it.
//!
//! A [`Func`] names a function in a tree or on a tape. Its record, of the same name, is a [`Primitive`] with a value
//! and a derivative in each argument, or a [`Composite`] with a definition in terms of others. Either has a domain and
//! a [`Record`] of facts: name, range, monotonicity, parity, zeros, logarithm, LaTeX and exported code. The methods of
//! `Func` here only look these up, and the tests check every record's claims against its values.
//!
//! To add a function, add a variant to `Func` and write its record. The compiler then points to the list below, and to
//! the matches in `tape/enclosure/`, where it needs bounds on whole sets before it can be integrated.
//!
//! A derivative that is no formula in other functions is a [`Derivative`]. For that the record answers
//! [`Partial::Unnamed`], and is listed below as [`Expandable`].

mod bessel;
mod derivative;
mod expint;
mod exponential;
mod func;
mod gamma;
mod hyperbolic;
mod hypergeometric;
mod incomplete;
mod lambert;
mod lerch;
mod markers;
mod piecewise;
mod record;
#[cfg(test)]
mod tests;
mod trigonometric;
mod zeta;

pub use derivative::Derivative;
pub(super) use derivative::of_call;
pub(crate) use derivative::{JetShape, MAX_ARITY, MultiIndex, differentiated, placeholders};
pub(super) use exponential::power_domain;
pub use func::{Comparison, Func};
pub(crate) use gamma::MAX_ORDER;
pub(crate) use record::{
    Code, Latex, Logarithm, Need, Parity, Partial, Record, Requirement, Spelling, Spellings, Split,
    Trend, Zeros,
};

use std::ops::RangeInclusive;

use super::tree::Expr;
use crate::real::Real;
use crate::special::taylor::Taylor;
use piecewise::If;
use record::{Composite, Expandable, FunctionName, Primitive};

/// Joins each variant of [`Func`] to its record. Every `match` is exhaustive, so none can be left out.
macro_rules! look_up {
    (
        primitives: $($primitive_file:ident::{$($primitive:ident),*}),*;
        composites: $($composite_file:ident::{$($composite:ident),*}),*;
        expandable: $($expandable_file:ident::{$($expandable:ident),*}),*;
    ) => {
        impl Func {
            /// Every function but `if` and the derivatives.
            const UNSORTED: &[Self] = &[$($(Self::$primitive,)*)* $($(Self::$composite,)*)*];

            pub(crate) fn record(self) -> &'static Record {
                match self {
                    $($(Self::$primitive => &$primitive_file::$primitive::RECORD,)*)*
                    $($(Self::$composite => &$composite_file::$composite::RECORD,)*)*
                    Self::If(_) => &If::RECORD,
                    Self::Derivative(derivative) => derivative.record(),
                }
            }

            /// The number of its arguments. `if` has four: the two sides of its comparison, and its two branches.
            pub fn arity(self) -> usize {
                match self {
                    $($(Self::$primitive => arity_of_domain($primitive_file::$primitive::domain),)*)*
                    $($(Self::$composite => arity_of_domain($composite_file::$composite::domain),)*)*
                    Self::If(_) => If::ARITY,
                    Self::Derivative(derivative) => derivative.function().arity(),
                }
            }

            /// What the arguments must satisfy, for the call to have a value.
            pub(crate) fn domain(self, arguments: &[Expr]) -> Vec<Requirement> {
                match self {
                    $($(Self::$primitive => $primitive_file::$primitive::domain(all(arguments)),)*)*
                    $($(Self::$composite => $composite_file::$composite::domain(all(arguments)),)*)*
                    Self::If(_) => Vec::new(),
                    Self::Derivative(derivative) => derivative.domain(arguments),
                }
            }

            /// The call in terms of other functions, if this one is composite, or these arguments make it so.
            pub(crate) fn definition(self, arguments: &[Expr]) -> Option<Expr> {
                if self == Self::HurwitzZeta {
                    return lerch::HurwitzZeta::as_polynomial(arguments);
                }
                match self {
                    $($(Self::$composite => Some($composite_file::$composite::definition(all(arguments))),)*)*
                    $($(Self::$primitive)|*)|* | Self::If(_) | Self::Derivative(_) => None,
                }
            }

            /// The derivative in the argument at `position`.
            pub(crate) fn partial(self, arguments: &[Expr], position: usize) -> Partial {
                match self {
                    $($(Self::$primitive => $primitive_file::$primitive::derivatives(all(arguments))[position].clone(),)*)*
                    $($(Self::$composite)|*)|* => Partial::OfDefinition,
                    Self::If(comparison) => If::derivatives(comparison, all(arguments))[position].clone(),
                    Self::Derivative(derivative) => derivative.partial(arguments, position),
                }
            }

            /// The function of Taylor polynomials, if it has derivatives with no name.
            fn expansion<R: Real>(self, arguments: &[Taylor<R>]) -> Taylor<R> {
                match self {
                    $($(Self::$expandable => $expandable_file::$expandable::expansion(all(arguments)),)*)*
                    _ => Taylor::invalid(),
                }
            }

            /// The value of a primitive function. A tape holds no other calls, and they are invalid here.
            pub(crate) fn value<R: Real>(self, arguments: &[&R]) -> R {
                match self {
                    $($(Self::$primitive => $primitive_file::$primitive::value(*all(arguments)),)*)*
                    $($(Self::$composite)|*)|* | Self::If(_) => R::invalid(),
                    Self::Derivative(derivative) => derivative.value(arguments),
                }
            }
        }
    };
}

look_up! {
    primitives:
        exponential::{Log, Exp, Log1p, Expm1, LogAbs, Sqrt, Power},
        trigonometric::{Sin, Cos, Asin, Acos, Atan},
        hyperbolic::{Sinh, Cosh, Tanh, Asinh, Acosh, Atanh},
        piecewise::{Abs, Sign},
        gamma::{Gamma, Lgamma, LgammaRest, Polygamma, PolygammaRest, LogRising},
        zeta::{ZetaDerivative},
        incomplete::{Erf, Erfc, ScaledErfc, LogErfc, GammaP, BetaInc},
        bessel::{BesselI, ScaledBesselI, LogBesselI, BesselK, ScaledBesselK, LogBesselK, LogReducedBesselK},
        expint::{GammaQ, Expint, ScaledExpint},
        lerch::{HurwitzZeta, Polylog},
        hypergeometric::{Hyp1f1, Hyp2f1},
        lambert::{LambertW},
        markers::{Integral, Frozen, Estimate, Vanishing};
    composites:
        trigonometric::{Tan, Cot, Sec, Csc},
        hyperbolic::{Coth, Sech, Csch},
        piecewise::{Min, Max},
        gamma::{Beta, Lbeta, Factorial, Binomial},
        zeta::{Zeta},
        incomplete::{NormalCdf},
        markers::{Grouped};
    expandable:
        expint::{GammaQ, Expint, ScaledExpint},
        lerch::{HurwitzZeta, Polylog},
        hypergeometric::{Hyp1f1, Hyp2f1},
        incomplete::{GammaP, BetaInc},
        bessel::{BesselI, ScaledBesselI, LogBesselI, BesselK, ScaledBesselK, LogBesselK, LogReducedBesselK};
}

/// The arguments of a call, as the array that its record takes.
#[inline(always)]
fn all<T, const N: usize>(arguments: &[T]) -> &[T; N] {
    arguments
        .try_into()
        .expect("a call's arguments are counted when it is made")
}

/// The number of arguments that a record's `domain` takes.
fn arity_of_domain<const N: usize>(_: fn(&[Expr; N]) -> Vec<Requirement>) -> usize {
    N
}

/// A further name of the language, for a formula in one argument.
struct Alias {
    name: &'static str,
    meaning: fn(&Expr) -> Expr,
}

const ALIASES: [Alias; 4] = [
    Alias {
        name: "ln",
        meaning: Expr::log,
    },
    Alias {
        name: "sqrt",
        meaning: Expr::sqrt,
    },
    Alias {
        name: "digamma",
        meaning: |x| gamma::polygamma(0, x),
    },
    Alias {
        name: "trigamma",
        meaning: |x| gamma::polygamma(1, x),
    },
];

/// Words that are written like calls, but have a grammar or a meaning of their own.
const KEYWORDS: [&str; 6] = ["if", "sum", "prod", "root", "diff", "normal_quantile"];

impl Func {
    /// Its name in the expression language. A [`Derivative`] has that of its function.
    pub fn name(self) -> &'static str {
        match self.naming() {
            FunctionName::Typed(name)
            | FunctionName::Internal(name)
            | FunctionName::Primed { name, .. } => name,
        }
    }

    fn naming(self) -> FunctionName {
        self.split().0.record().name
    }

    /// Whether only the library makes such calls, so that their text does not parse.
    pub(crate) fn is_internal(self) -> bool {
        matches!(self.naming(), FunctionName::Internal(_))
    }

    /// Whether the language calls it by its [name](Self::name).
    pub(crate) fn is_typed(self) -> bool {
        matches!(self.record().name, FunctionName::Typed(_))
    }

    /// The name that takes primes, if this function's first argument counts them.
    pub(super) fn primed_name(self) -> Option<&'static str> {
        match self.naming() {
            FunctionName::Primed { of, .. } => Some(of),
            FunctionName::Typed(_) | FunctionName::Internal(_) => None,
        }
    }

    /// Every function but `if`, in the order of the variants.
    pub(crate) fn all() -> Vec<Self> {
        let mut all = Self::UNSORTED.to_vec();
        all.sort_unstable();
        all
    }

    /// Every name that can be called.
    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        // `zeta` names two functions.
        let is_listed = |own: &Self| own.is_typed() && *own != Self::HurwitzZeta;
        let typed = Self::all().into_iter().filter(is_listed);
        typed
            .map(Self::name)
            .chain(ALIASES.iter().map(|alias| alias.name))
            .chain(KEYWORDS)
    }

    /// The functions called `name`, which differ in their numbers of arguments.
    fn typed_as(name: &str) -> impl Iterator<Item = Self> {
        let is_typed_so = move |own: &Self| own.name() == name && own.is_typed();
        Self::UNSORTED.iter().copied().filter(is_typed_so)
    }

    /// The numbers of arguments that the function or alias `name` can take.
    pub(crate) fn arity_of(name: &str) -> Option<RangeInclusive<usize>> {
        if ALIASES.iter().any(|alias| alias.name == name) {
            return Some(1..=1);
        }
        let arities = || Self::typed_as(name).map(Self::arity);
        Some(arities().min()?..=arities().max()?)
    }

    /// The call of a function that [`Func::arity_of`] knows, with that many arguments.
    pub(crate) fn call_by_name(name: &str, arguments: Vec<Expr>) -> Expr {
        if let Some(alias) = ALIASES.iter().find(|alias| alias.name == name) {
            return (alias.meaning)(&arguments[0]);
        }
        let function = Self::typed_as(name).find(|own| own.arity() == arguments.len());
        Expr::call(function.expect("`arity_of` knows the name"), arguments)
    }
}

/// 1/0, which has no value on a tape or in the normal form, and which no product with 0 hides.
pub(super) fn undefined() -> Expr {
    Expr::from(0).pow(-1)
}
