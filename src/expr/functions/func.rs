//! The names of the functions, as a tree or a tape holds them.

use std::cmp::Ordering;

use super::derivative::Derivative;

/// How one side of a condition compares with the other.
///
/// ```
/// use divgeo::{Comparison, Expr, Func, Node};
///
/// let ramp: Expr = "if(x > 0, x, 0)".parse()?;
/// assert!(matches!(ramp.node(), Node::Call(Func::If(Comparison::Greater), _)));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Comparison {
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
    /// `==`
    Equal,
}

impl Comparison {
    /// Whether it is true of two sides that are in this order.
    pub(crate) fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
            Self::Equal => order.is_eq(),
        }
    }

    pub(crate) fn text(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::Equal => "==",
        }
    }
}

/// The function of a [`Node::Call`](crate::Node::Call). Orders and shapes are its first arguments.
///
/// Some names of the language have no variant: `ln` is [`Log`](Func::Log), `sqrt` is a power, and `digamma` and
/// `trigamma` are [`Polygamma`](Func::Polygamma).
///
/// ```
/// use divgeo::{Expr, Func, Node};
///
/// let formula: Expr = "trigamma(a)".parse()?;
/// let Node::Call(function, arguments) = formula.node() else { unreachable!() };
/// assert_eq!(*function, Func::Polygamma);
/// assert_eq!((function.name(), function.arity()), ("polygamma", 2));
/// assert_eq!(arguments[0], Expr::from(1));
/// # Ok::<(), divgeo::Error>(())
/// ```
// The order of the variants is the order in which calls are sorted in a derived formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Func {
    /// The natural logarithm.
    Log,
    /// The exponential.
    Exp,
    /// log(1 + x).
    Log1p,
    /// exp(x) − 1.
    Expm1,
    /// The absolute value.
    Abs,
    /// −1, 0 or 1.
    Sign,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The tangent.
    Tan,
    /// The cotangent.
    Cot,
    /// The secant.
    Sec,
    /// The cosecant.
    Csc,
    /// The hyperbolic sine.
    Sinh,
    /// The hyperbolic cosine.
    Cosh,
    /// The hyperbolic tangent.
    Tanh,
    /// The hyperbolic cotangent.
    Coth,
    /// The hyperbolic secant.
    Sech,
    /// The hyperbolic cosecant.
    Csch,
    /// The inverse sine.
    Asin,
    /// The inverse cosine.
    Acos,
    /// The inverse tangent.
    Atan,
    /// The inverse hyperbolic sine.
    Asinh,
    /// The inverse hyperbolic cosine.
    Acosh,
    /// The inverse hyperbolic tangent.
    Atanh,
    /// Γ(x).
    Gamma,
    /// log |Γ(x)|.
    Lgamma,
    /// ψ⁽ⁿ⁾(x), of n and then x.
    Polygamma,
    /// B(a, b).
    Beta,
    /// log |B(a, b)|.
    Lbeta,
    /// Γ(x + 1).
    Factorial,
    /// The binomial coefficient, of n and then k.
    Binomial,
    /// The error function.
    Erf,
    /// 1 − erf(x).
    Erfc,
    /// The standard normal distribution function.
    NormalCdf,
    /// The modified Bessel function I_ν(x), of ν and then x.
    BesselI,
    /// The modified Bessel function K_ν(x), of ν and then x.
    BesselK,
    /// Riemann's ζ(s).
    Zeta,
    /// The regularised lower incomplete gamma function P(a, x).
    GammaP,
    /// The regularised incomplete beta function Iₓ(a, b), of a, b and then x.
    BetaInc,
    /// The regularised upper incomplete gamma function Q(a, x).
    GammaQ,
    /// The exponential integral Eₙ(x), of n and then x.
    Expint,
    /// Hurwitz's ζ(s, a), which is `zeta` with two arguments.
    HurwitzZeta,
    /// The polylogarithm Liₛ(x), of s and then x.
    Polylog,
    /// Kummer's hypergeometric function ₁F₁(a; b; x).
    Hyp1f1,
    /// Gauss's hypergeometric function ₂F₁(a, b; c; x).
    Hyp2f1,
    /// The principal branch of Lambert's W.
    LambertW,
    /// The lesser of two values.
    Min,
    /// The greater of two values.
    Max,
    /// A choice. Its arguments are the left and right sides of the comparison, the value where that holds, and the
    /// value elsewhere.
    If(Comparison),
    /// The integral over the support, in a divergence between densities.
    Integral,
    /// A partial derivative that has no name of its own, as `besselk[1](p, x)`. It has the arguments of its function.
    Derivative(Derivative),

    // The rest cannot be typed. Their records say what they are.
    #[doc(hidden)]
    Sqrt,
    #[doc(hidden)]
    Power,
    #[doc(hidden)]
    LogAbs,
    #[doc(hidden)]
    LogErfc,
    #[doc(hidden)]
    LogBesselI,
    #[doc(hidden)]
    LogBesselK,
    #[doc(hidden)]
    ScaledBesselI,
    /// ζ⁽ⁿ⁾(s), of n and then s. It is written with primes, as `zeta''(s)`.
    ZetaDerivative,
    #[doc(hidden)]
    PolygammaRest,
    #[doc(hidden)]
    LogRising,
    #[doc(hidden)]
    LgammaRest,
    #[doc(hidden)]
    ScaledErfc,
    #[doc(hidden)]
    ScaledBesselK,
    #[doc(hidden)]
    LogReducedBesselK,
    #[doc(hidden)]
    ScaledExpint,
    #[doc(hidden)]
    Frozen,
    #[doc(hidden)]
    Grouped,
    #[doc(hidden)]
    Estimate,
    #[doc(hidden)]
    Vanishing,
}
