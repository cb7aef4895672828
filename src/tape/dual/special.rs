//! Special functions for a caller's own code on dual numbers.

use std::cell::RefCell;
use std::rc::Rc;

use num_dual::DualNum;
use rustc_hash::FxHashMap;

use super::compiled::Compiled;
use super::floating::constant;
use crate::expr::functions::placeholders;
use crate::expr::{Expr, Func};

/// The special functions of the expression language, on every [`DualNum`], with as many derivatives as it carries.
///
/// They fail as `f64::ln` does: where a function or one of those derivatives is undefined or overflows, every part of
/// the result is NaN. Orders and shapes are plain numbers here. For derivatives in them, compile an [`Expr`].
///
/// ```
/// use divgeo::SpecialFunctions;
/// use divgeo::num_dual::{DualNum, first_derivative};
///
/// /// The entropy of the gamma distribution with shape `a` and rate 1.
/// fn entropy<D: DualNum<Primitive = f64> + Copy>(a: D) -> D {
///     a + a.lgamma() - (a - 1.0) * a.digamma()
/// }
///
/// let (value, slope) = first_derivative(entropy, 1.0);
/// assert_eq!(value, 1.0);
/// assert!((slope - 1.0_f64).abs() < 1e-15);
/// assert!(entropy(0.0_f64).is_nan());
/// ```
pub trait SpecialFunctions: DualNum {
    /// Γ(x).
    fn gamma(&self) -> Self {
        call(Func::Gamma, &[], &[self])
    }

    /// log |Γ(x)|.
    fn lgamma(&self) -> Self {
        call(Func::Lgamma, &[], &[self])
    }

    /// ψ(x), the derivative of log Γ.
    fn digamma(&self) -> Self {
        self.polygamma(0)
    }

    /// ψ′(x).
    fn trigamma(&self) -> Self {
        self.polygamma(1)
    }

    /// The derivative of ψ of this `order`.
    fn polygamma(&self, order: u32) -> Self {
        call(Func::Polygamma, &[order.into()], &[self])
    }

    /// log |B(x, `other`)|.
    fn lbeta(&self, other: &Self) -> Self {
        call(Func::Lbeta, &[], &[self, other])
    }

    /// The error function.
    fn erf(&self) -> Self {
        call(Func::Erf, &[], &[self])
    }

    /// 1 − erf x, which keeps its digits for large x.
    fn erfc(&self) -> Self {
        call(Func::Erfc, &[], &[self])
    }

    /// Φ(x), the standard normal distribution function.
    fn normal_cdf(&self) -> Self {
        call(Func::NormalCdf, &[], &[self])
    }

    /// The modified Bessel function of the first kind.
    fn bessel_i(&self, order: f64) -> Self {
        call(Func::BesselI, &[order], &[self])
    }

    /// The modified Bessel function of the second kind.
    fn bessel_k(&self, order: f64) -> Self {
        call(Func::BesselK, &[order], &[self])
    }

    /// Riemann's ζ(x).
    fn zeta(&self) -> Self {
        call(Func::Zeta, &[], &[self])
    }

    /// P(`shape`, x), the regularised lower incomplete gamma function.
    fn gamma_p(&self, shape: f64) -> Self {
        call(Func::GammaP, &[shape], &[self])
    }

    /// I_x(`a`, `b`), the regularised incomplete beta function.
    fn beta_inc(&self, a: f64, b: f64) -> Self {
        call(Func::BetaInc, &[a, b], &[self])
    }

    /// Q(`shape`, x) = 1 − P(`shape`, x), which keeps its digits for large x.
    fn gamma_q(&self, shape: f64) -> Self {
        call(Func::GammaQ, &[shape], &[self])
    }

    /// The exponential integral of this `order`.
    fn expint(&self, order: f64) -> Self {
        call(Func::Expint, &[order], &[self])
    }

    /// Hurwitz's ζ(`s`, x).
    fn hurwitz_zeta(&self, s: f64) -> Self {
        call(Func::HurwitzZeta, &[s], &[self])
    }

    /// The polylogarithm of this `order`.
    fn polylog(&self, order: f64) -> Self {
        call(Func::Polylog, &[order], &[self])
    }

    /// ₁F₁(`a`; `b`; x).
    fn hyp1f1(&self, a: f64, b: f64) -> Self {
        call(Func::Hyp1f1, &[a, b], &[self])
    }

    /// ₂F₁(`a`, `b`; `c`; x).
    fn hyp2f1(&self, a: f64, b: f64, c: f64) -> Self {
        call(Func::Hyp2f1, &[a, b, c], &[self])
    }

    /// The principal branch of Lambert's W.
    fn lambert_w(&self) -> Self {
        call(Func::LambertW, &[], &[self])
    }
}

impl<D: DualNum> SpecialFunctions for D {}

fn call<D: DualNum>(function: Func, shapes: &[f64], arguments: &[&D]) -> D {
    let mut inputs: Vec<D> = shapes.iter().copied().map(constant).collect();
    inputs.extend(arguments.iter().copied().cloned());

    let compiled = compiled_call(function, inputs.len());
    let value = compiled.and_then(|compiled| compiled.eval(&inputs).ok()?.pop());
    value.unwrap_or_else(|| arguments[0].clone() * constant::<D>(f64::NAN))
}

fn compiled_call(function: Func, arity: usize) -> Option<Rc<Compiled>> {
    thread_local! {
        /// At most one entry for each method of the trait.
        static KNOWN: RefCell<FxHashMap<Func, Option<Rc<Compiled>>>> = RefCell::default();
    }

    let compile = || {
        let (names, symbols) = placeholders(arity);
        let compiled = Compiled::new(&[Expr::call(function, symbols)], &names);
        compiled.ok().map(Rc::new)
    };
    KNOWN.with_borrow_mut(|known| known.entry(function).or_insert_with(compile).clone())
}
