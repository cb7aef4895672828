//! Formulas on a caller's dual numbers.

use std::any::{Any, TypeId};

use num_dual::DualNum;
use rustc_hash::FxHashSet;

use super::floating::{self, is_finite, real_part};
use super::hyper::{self, Hyper};
use super::steps::{Fault, Flaw, Steps};
use crate::budget;
use crate::error::{Cause, Error, Result};
use crate::expr::{Expr, Name};
use crate::real::{Ball, Big, Real};

/// A larger subexpression is not quoted in a message.
const MAX_QUOTED_SIZE: usize = 40;

/// Some formulas, and the names of their inputs.
#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    steps: Steps,
    names: Vec<Name>,
    outputs: usize,
}

impl Compiled {
    pub(crate) fn new(exprs: &[Expr], names: &[impl AsRef<str>]) -> Result<Self> {
        let names: Vec<Name> = names.iter().map(|name| name.as_ref().into()).collect();
        let mut seen = FxHashSet::default();
        if let Some(repeated) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(Error::input(format!("`{repeated}` is given twice")));
        }

        Ok(Self {
            steps: Steps::new(exprs, &names)?,
            names,
            outputs: exprs.len(),
        })
    }

    pub(crate) fn eval<D: DualNum>(&self, inputs: &[D]) -> Result<Vec<D>> {
        budget::check()?;
        if inputs.len() != self.names.len() {
            return Err(Error::input(format!(
                "the number of values must be {}, one for each name, not {}",
                self.names.len(),
                inputs.len()
            )));
        }

        let bounded = self.eval_bounded::<Ball, D>(inputs);
        if let Some(outputs) = bounded.or_else(|| self.eval_bounded::<Big, D>(inputs)) {
            return Ok(outputs);
        }

        self.require_finite(inputs, |input| real_part(input).is_finite())?;
        floating::eval(&self.steps, inputs).or_else(|fault| {
            self.require_finite(inputs, is_finite)?;
            Err(explain(&fault))
        })
    }

    fn require_finite<D>(&self, inputs: &[D], is_finite: impl Fn(&D) -> bool) -> Result<()> {
        match inputs.iter().position(|input| !is_finite(input)) {
            Some(index) => Err(Error::input(format!(
                "the number given for `{}` is not finite",
                self.names[index]
            ))),
            None => Ok(()),
        }
    }

    /// The outputs with their error bounds, if `D` is the library's own [`Hyper<R>`]. A caller's generic divergence
    /// is run on that type, and through `DualNum` alone only the nearest double to a value could be seen.
    fn eval_bounded<R: Real, D: DualNum>(&self, inputs: &[D]) -> Option<Vec<D>> {
        if TypeId::of::<D>() != TypeId::of::<Hyper<R>>() {
            return None;
        }

        let inputs: &dyn Any = &inputs.to_vec();
        let inputs: &Vec<Hyper<R>> = inputs.downcast_ref()?;
        let outputs: Box<dyn Any> = Box::new(hyper::eval(&self.steps, inputs, self.outputs));
        outputs.downcast().ok().map(|outputs| *outputs)
    }
}

fn explain(fault: &Fault) -> Error {
    let place = if fault.place.size() <= MAX_QUOTED_SIZE {
        format!("`{}`", fault.place)
    } else {
        "a part of the formula".into()
    };

    match fault.flaw {
        Flaw::Undefined => Error::nonexistent(format!("{place} is undefined at this point")),
        Flaw::NotSmooth => Error::nonexistent(format!(
            "{place} has a kink, a jump or an infinite derivative at this point"
        )),
        Flaw::Overflow => Error::limit(format!("{place}, or a derivative of it, overflows"))
            .caused_by(Cause::Range),
        Flaw::Underflow => Error::limit(format!(
            "{place}, or a derivative of it, depends on a number that underflows"
        ))
        .caused_by(Cause::Range),
        Flaw::Inaccurate => Error::not_computed(format!(
            "{place} could not be computed accurately at this point"
        )),
    }
}

/// The names and the numbers of `values`, apart.
pub(crate) fn unzip<'n, D: Clone>(values: &[(&'n str, D)]) -> (Vec<&'n str>, Vec<D>) {
    values.iter().cloned().unzip()
}

/// A formula that is ready to be evaluated many times, on any [`DualNum`]. [`Expr::compile`] makes it.
///
/// ```
/// use divgeo::Expr;
/// use divgeo::num_dual::second_derivative;
///
/// let potential: Expr = "lgamma(a) - a*log(b)".parse()?;
/// let compiled = potential.compile(&["a", "b"])?;
///
/// let (value, slope, curvature) = second_derivative(|a| compiled.eval(&[a, 1.0.into()]), 1.0)?;
/// assert_eq!(value, 0.0);
/// assert!((slope + 0.577_215_664_901_532_9_f64).abs() < 1e-15);
/// assert!((curvature - std::f64::consts::PI.powi(2) / 6.0).abs() < 1e-14);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CompiledExpr {
    compiled: Compiled,
}

impl CompiledExpr {
    /// The formula, with as many derivatives as `D` carries. `inputs` are in the order of the names.
    ///
    /// Each function's Taylor coefficients are right to 13 digits. Sums and products are plain floating point, so a
    /// formula that cancels loses digits, as it would if written in Rust, and that is not detected.
    ///
    /// # Errors
    /// - [`Input`](crate::ErrorKind::Input) if there is not one finite number for each name.
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if a part of the formula is undefined or not smooth at the
    ///   point. The branch that an `if` does not take is ignored.
    /// - [`Limit`](crate::ErrorKind::Limit) if a part overflows, or if one underflows and that would spoil the result.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if a function or a condition cannot be evaluated accurately.
    pub fn eval<D: DualNum>(&self, inputs: &[D]) -> Result<D> {
        Ok(self.compiled.eval(inputs)?.swap_remove(0))
    }
}

impl Expr {
    /// Prepares it to be evaluated on dual numbers, with inputs in the order of `names`. See [`CompiledExpr`].
    ///
    /// # Errors
    /// If a name is repeated, or a symbol of the formula is not among `names`.
    pub fn compile(&self, names: &[impl AsRef<str>]) -> Result<CompiledExpr> {
        let compiled = Compiled::new(std::slice::from_ref(self), names)?;
        Ok(CompiledExpr { compiled })
    }

    /// Its value on dual numbers, when each name has the given one. In a loop, use [`Expr::compile`].
    ///
    /// ```
    /// use divgeo::Expr;
    /// use divgeo::num_dual::HyperDual64;
    ///
    /// let formula: Expr = "x^2*y^3".parse()?;
    /// let x = HyperDual64::from(3.0).derivative1();
    /// let y = HyperDual64::from(-2.0).derivative2();
    /// assert_eq!(formula.eval_dual(&[("x", x), ("y", y)])?.eps1eps2, 72.0);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Expr::compile`] and [`CompiledExpr::eval`].
    pub fn eval_dual<D: DualNum>(&self, values: &[(&str, D)]) -> Result<D> {
        let (names, inputs) = unzip(values);
        self.compile(&names)?.eval(&inputs)
    }
}
