//! Calls of the language's functions, built in Rust.

use super::functions::{Func, MAX_ORDER, MultiIndex, of_call};
use super::syntax::DerivativeMarks;
use super::tree::Expr;
use crate::error::{Error, Result, unknown};
use crate::real::Rational;

/// The highest order of `polygamma` that can be typed. It leaves room for the derivatives.
const MAX_TYPED_ORDER: i64 = MAX_ORDER / 2;

/// The most differentiations in a derivative that is typed. It leaves room for the four that curvature adds.
const MAX_TYPED_DERIVATIVE: usize = 8;

macro_rules! functions_of_one_argument {
    ($($method:ident => $function:ident: $doc:literal,)*) => {$(
        #[doc = $doc]
        pub fn $method(&self) -> Self {
            self.apply(Func::$function)
        }
    )*};
}

/// Functions. The common ones have methods, and [`Expr::function`] calls any by its name.
///
/// ```
/// let x = divgeo::Expr::symbol("x");
/// assert_eq!((x.exp().log1p() - x.abs().lgamma()).to_string(), "log1p(exp(x)) - lgamma(abs(x))");
/// ```
impl Expr {
    functions_of_one_argument! {
        exp => Exp: "The exponential.",
        log => Log: "The natural logarithm.",
        expm1 => Expm1: "exp(x) − 1, which keeps its digits near 0.",
        log1p => Log1p: "log(1 + x), which keeps its digits near 0.",
        abs => Abs: "The absolute value.",
        sin => Sin: "The sine.",
        cos => Cos: "The cosine.",
        tan => Tan: "The tangent.",
        atan => Atan: "The inverse tangent.",
        cot => Cot: "The cotangent.",
        sec => Sec: "The secant.",
        csc => Csc: "The cosecant.",
        sinh => Sinh: "The hyperbolic sine.",
        cosh => Cosh: "The hyperbolic cosine.",
        tanh => Tanh: "The hyperbolic tangent.",
        coth => Coth: "The hyperbolic cotangent.",
        sech => Sech: "The hyperbolic secant.",
        csch => Csch: "The hyperbolic cosecant.",
        lambertw => LambertW: "The principal branch of Lambert's W.",
        gamma => Gamma: "The gamma function.",
        lgamma => Lgamma: "The logarithm of the gamma function.",
        factorial => Factorial: "The factorial, Γ(x + 1).",
        erf => Erf: "The error function.",
    }

    /// A call of any function of the language, by the name that it has in text. For `if`, see
    /// [`Condition::if_else`](crate::Condition::if_else).
    ///
    /// ```
    /// use divgeo::Expr;
    ///
    /// let call = Expr::function("besseli", [0.into(), Expr::symbol("kappa")])?;
    /// assert_eq!(call.to_string(), "besseli(0, kappa)");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) for an unknown name, a wrong number of arguments, or an order of `polygamma`
    /// that is not a whole number from 0 to 50.
    pub fn function(name: &str, arguments: impl Into<Vec<Self>>) -> Result<Self> {
        let arguments = arguments.into();

        let Some(arity) = Func::arity_of(name) else {
            let known: Vec<&str> = Func::names().collect();
            return Err(unknown("function", name, &known));
        };
        if !arity.contains(&arguments.len()) {
            let expected = match arity.into_inner() {
                (1, 1) => "1 argument".to_owned(),
                (least, most) if least == most => format!("{most} arguments"),
                (least, most) => format!("{least} or {most} arguments"),
            };
            return Err(Error::input(format!(
                "`{name}` takes {expected}, not {}",
                arguments.len()
            )));
        }
        if name == "polygamma" && !matches!(arguments[0].as_integer(), Some(0..=MAX_TYPED_ORDER)) {
            return Err(Error::input(format!(
                "the order of `polygamma` must be a whole number from 0 to {MAX_TYPED_ORDER}"
            )));
        }

        Ok(Func::call_by_name(name, arguments))
    }

    /// A derivative of the function `name`, at `arguments`. One that has a formula becomes that.
    pub(super) fn typed_derivative(
        name: &str,
        marks: &DerivativeMarks,
        arguments: Vec<Self>,
    ) -> Result<Self> {
        Self::function(name, arguments.clone())?;
        let index = multi_index(name, marks, arguments.len())?;
        if index.order() > MAX_TYPED_DERIVATIVE {
            return Err(Error::limit(format!(
                "this derivative of `{name}` is past the limit of order {MAX_TYPED_DERIVATIVE}"
            )));
        }
        if name == "polygamma" && index.0[0] > 0 {
            return Err(Error::input(
                "the order of `polygamma` is a whole number, so there is no derivative in it",
            ));
        }

        let call = |general| Func::call_by_name(name, general);
        Ok(of_call(call, index, &arguments))
    }
}

/// The differentiations that `marks` ask of the function `name`, which has `arity` arguments.
fn multi_index(name: &str, marks: &DerivativeMarks, arity: usize) -> Result<MultiIndex> {
    let none = MultiIndex::default();
    match marks {
        DerivativeMarks::Primes(count) if arity == 1 => {
            Ok((0..*count).fold(none, |index, _| index.raised(0)))
        }
        DerivativeMarks::Primes(_) => Err(Error::input(format!(
            "a prime does not say which argument of `{name}` is meant"
        ))
        .with_hint(format!("give its position, as `{name}[{arity}](…)`"))),
        DerivativeMarks::Positions(positions) => positions.iter().try_fold(none, |index, typed| {
            match (0..arity).find(|position| *typed == Rational::from(position + 1)) {
                Some(position) => Ok(index.raised(position)),
                None => Err(Error::input(format!("`{name}` has no argument {typed}"))
                    .with_hint(format!("its arguments are counted from 1 to {arity}"))),
            }
        }),
    }
}
