//! What a function's record holds.
//!
//! A record is a unit struct that implements [`Primitive`] or [`Composite`]. Neither trait has a default method, and
//! both know the number of arguments, so a record that lacks its value or one of its derivatives does not compile.

use std::ops::RangeInclusive;

use super::func::Func;
use crate::expr::tree::Expr;
use crate::real::Real;
use crate::special::taylor::Taylor;

/// A function of `N` arguments that is evaluated and differentiated by rules of its own.
///
/// Orders and shapes come first, and the argument proper comes last.
pub(super) trait Primitive<const N: usize> {
    const RECORD: Record;

    /// What the arguments must satisfy, for the function to have a value.
    fn domain(arguments: &[Expr; N]) -> Vec<Requirement>;

    /// The value with its error bound, which is invalid outside the domain.
    fn value<R: Real>(arguments: [&R; N]) -> R;

    /// The partial derivative in each argument.
    fn derivatives(arguments: &[Expr; N]) -> [Partial; N];
}

/// A [`Primitive`] with some derivatives that are [`Partial::Unnamed`].
pub(super) trait Expandable<const N: usize> {
    /// The function of Taylor polynomials, from which those derivatives are read. An argument in which the derivative
    /// has a formula is always a constant here.
    fn expansion<R: Real>(arguments: &[Taylor<R>; N]) -> Taylor<R>;
}

/// A function of `N` arguments whose value and derivatives are those of a formula in other functions.
pub(super) trait Composite<const N: usize> {
    const RECORD: Record;

    /// What the arguments must satisfy, for the function to have a value.
    fn domain(arguments: &[Expr; N]) -> Vec<Requirement>;

    fn definition(arguments: &[Expr; N]) -> Expr;
}

/// The facts about a function that do not depend on its arguments.
#[derive(Debug)]
pub(crate) struct Record {
    pub name: FunctionName,
    pub behaviour: Behaviour,
    pub logarithm: Logarithm,
    pub latex: Latex,
    pub code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FunctionName {
    /// A name of the expression language.
    Typed(&'static str),
    /// The library makes such calls for itself. They print under this name, which does not parse.
    Internal(&'static str),
    /// The derivatives of the function `of`, whose order is the first argument. They are written with primes.
    Primed {
        name: &'static str,
        of: &'static str,
    },
}

/// The derivative of a function in one of its arguments.
#[derive(Clone, Debug)]
pub(crate) enum Partial {
    Is(Expr),
    /// It is no formula in other functions, and so is a [`Func::Derivative`]. The record is also [`Expandable`].
    Unnamed,
    /// There is none, as in an order that must be whole. The text says what the argument is, as "order".
    Unavailable(&'static str),
    /// That of [`Func::definition`]. Only a [`Composite`] answers so.
    OfDefinition,
}

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    NonZero,
    Positive,
    NonNegative,
    /// None of 0, −1, −2, …, where Γ has its poles.
    OffPoles,
}

/// One condition of a domain: `value` must meet `need`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Requirement {
    pub need: Need,
    pub value: Expr,
}

impl Need {
    /// The requirement that `value` meets this need.
    pub(crate) fn of(self, value: impl Into<Expr>) -> Requirement {
        Requirement {
            need: self,
            value: value.into(),
        }
    }
}

/// How a function behaves in its last argument, on its whole domain and whatever its other arguments are.
#[derive(Clone, Debug)]
pub(crate) struct Behaviour {
    /// Bounds on all its values.
    pub range: RangeInclusive<f64>,
    pub trend: Trend,
    pub parity: Parity,
    pub zeros: Zeros,
    /// The function that undoes this one, and that this one undoes.
    pub inverse: Option<Func>,
}

impl Behaviour {
    /// Claims nothing, and so is true of every function.
    pub(super) const UNKNOWN: Self = Self {
        range: f64::NEG_INFINITY..=f64::INFINITY,
        trend: Trend::Unknown,
        parity: Parity::Unknown,
        zeros: Zeros::Unknown,
        inverse: None,
    };

    /// Odd and strictly increasing, so that it has the sign of its argument.
    pub(super) const ODD_INCREASING: Self = Self {
        trend: Trend::Increasing,
        parity: Parity::Odd,
        zeros: Zeros::OnlyAtZero,
        ..Self::UNKNOWN
    };
}

/// Strict monotonicity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trend {
    Increasing,
    Decreasing,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parity {
    Even,
    Odd,
    Unknown,
}

/// Where a function is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zeros {
    Nowhere,
    /// Exactly where its last argument is.
    OnlyAtZero,
    Unknown,
}

/// How to get the logarithm of a function without its value, which may overflow or underflow.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Logarithm {
    /// There is no better way than from the value.
    OfValue,
    /// It is the argument.
    Argument,
    /// It is this function of the same arguments.
    Function(Func),
    /// The logarithm of the magnitude is `magnitude` of the argument, and `sign` gives the sign.
    Signed {
        magnitude: Func,
        sign: fn(&Expr) -> Expr,
    },
    /// It is that of [`Func::definition`], taken factor by factor.
    OfDefinition,
    /// It is that of this equal formula in exponentials of the argument.
    OfExponentials(fn(&Expr) -> Expr),
    /// It is that of these parts, if the arguments call for them.
    Split(fn(&[Expr]) -> Option<Split>),
}

/// A call as `factor` × exp(`log_scale`), where the factor neither grows nor decays exponentially.
pub(crate) struct Split {
    /// If there is one, the parts are of use only where this is positive, and the call itself is in range elsewhere.
    pub wherever_positive: Option<Expr>,
    pub factor: Expr,
    pub log_scale: Expr,
}

/// How a call is set in LaTeX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Latex {
    /// This symbol, then the arguments in parentheses.
    Symbol(&'static str),
    /// Its name in upright letters, then the arguments.
    Upright,
    /// This symbol with the order as a subscript, as I_ν(x).
    Subscripted(&'static str),
    /// This symbol with the order as primes, as ψ′(x).
    Primed(&'static str),
    /// As ₂F₁(a, b; c; x), with one lower parameter.
    Hypergeometric,
    /// A power of e, if the argument is short.
    Exponential,
    Bars,
    Factorial,
    Binomial,
    Integral,
    /// A comparison and two branches.
    Choice,
    /// ∂ with the arguments that it is taken in, then the call of the function.
    Derivative,
}

/// How a call is written in exported code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Code {
    /// Every language has it, as one of the primitives of `export/library/`.
    Standard,
    /// Each language has its own way.
    Special(&'static Spellings),
    /// Some languages have functions of their own for the orders 0 and 1.
    ByOrder {
        zero: &'static Spellings,
        one: &'static Spellings,
        other: &'static Spellings,
    },
    /// As its [`Func::definition`].
    Definition,
    /// As this equal formula in the arguments.
    Rewritten(fn(&[Expr]) -> Expr),
    /// As a [`Func::Derivative`] that the library has, with its counts before the arguments.
    Derivative(&'static Spellings),
    /// As the language's conditional expression.
    Choice,
    /// A formula that holds it is not exported.
    Unavailable,
}

/// A special function in each language. `special` is `scipy.special` in Python, and `jax.scipy.special` in JAX.
///
/// A language's own function is named only where it meets the claim in `export/library/accuracy/`. `docs/export.md`
/// says why the others do not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spellings {
    pub python: Spelling,
    pub jax: Spelling,
    pub torch: Spelling,
    pub r: Spelling,
    pub c: Spelling,
    pub rust: Spelling,
    pub stan: Spelling,
    pub julia: Spelling,
}

impl Spellings {
    /// For a function that no language has.
    pub(super) const fn helper(name: &'static str) -> Self {
        let helper = Spelling::Helper(name);
        Self {
            python: helper,
            jax: helper,
            torch: helper,
            r: helper,
            c: helper,
            rust: helper,
            stan: helper,
            julia: helper,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spelling {
    /// A call of this function of the language's library, with the same arguments.
    Call(&'static str),
    /// This code, where `{0}`, `{1}` and `{2}` stand for the arguments.
    Pattern(&'static str),
    /// The exported file brings this function of `export/library/`. One with fewer arguments takes the last ones.
    Helper(&'static str),
}
