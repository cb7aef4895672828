//! Tensors of formulas, on a caller's dual numbers.

use indexmap::IndexSet;
use num_dual::DualNum;

use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::tensor::Tensor;
use crate::tape::dual::{Compiled, unzip};

/// A tensor of formulas that is ready to be evaluated many times, on any [`DualNum`]. [`Tensor::compile`] makes it.
/// What the entries have in common is evaluated once.
///
/// ```
/// use divgeo::Model;
/// use divgeo::num_dual::Dual64;
///
/// let model = Model::from_catalogue("normal")?;
/// let metric = model.formulas().metric()?.compile(&["mu", "sigma"])?;
///
/// // g = diag(1, 2)/σ², and its derivative in σ.
/// let g = metric.eval(&[Dual64::from(0.0), Dual64::from(2.0).derivative()])?;
/// assert_eq!((g[[1, 1]].re, g[[1, 1]].eps), (0.5, -0.5));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CompiledTensor {
    /// The distinct formulas.
    compiled: Compiled,
    /// Which of them each entry is.
    places: Tensor<usize>,
}

impl CompiledTensor {
    /// Every entry, with as many derivatives as `D` carries. `inputs` are in the order of the names.
    ///
    /// The formulas know nothing of their model, so the point is not checked against its ranges.
    ///
    /// # Errors
    /// As [`CompiledExpr::eval`](crate::CompiledExpr::eval), which also says how accurate it is.
    pub fn eval<D: DualNum>(&self, inputs: &[D]) -> Result<Tensor<D>> {
        let values = self.compiled.eval(inputs)?;
        Ok(self.places.map(|place| values[*place].clone()))
    }
}

impl Tensor<Expr> {
    /// Prepares it to be evaluated on dual numbers, with inputs in the order of `names`. See [`CompiledTensor`].
    ///
    /// # Errors
    /// If a name is repeated, or a symbol of some entry is not among `names`.
    pub fn compile(&self, names: &[impl AsRef<str>]) -> Result<CompiledTensor> {
        let mut distinct = IndexSet::new();
        let places = self.map(|entry| distinct.insert_full(entry.clone()).0);

        let distinct: Vec<Expr> = distinct.into_iter().collect();
        let compiled = Compiled::new(&distinct, names)?;
        Ok(CompiledTensor { compiled, places })
    }

    /// Its entries on dual numbers, when each name has the given one. In a loop, use [`Tensor::compile`].
    ///
    /// ```
    /// use divgeo::num_dual::Dual64;
    ///
    /// let metric = divgeo::Model::from_catalogue("bernoulli")?.formulas().metric()?;
    /// let g = metric.eval_dual(&[("p", Dual64::from(0.5).derivative())])?;
    /// assert_eq!((g[[0, 0]].re, g[[0, 0]].eps), (4.0, 0.0));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Tensor::compile`] and [`CompiledTensor::eval`].
    pub fn eval_dual<D: DualNum>(&self, values: &[(&str, D)]) -> Result<Tensor<D>> {
        let (names, inputs) = unzip(values);
        self.compile(&names)?.eval(&inputs)
    }
}
