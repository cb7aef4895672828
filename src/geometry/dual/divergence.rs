//! The geometry of a divergence that is written in Rust.

use std::rc::Rc;

use nalgebra::DMatrix;
use num_dual::DualNum;

use super::derivatives::Derivatives;
use crate::budget;
use crate::error::{Cause, Error, Result};
use crate::geometry::connection::Geometry;
use crate::geometry::quantity::{Part, Quantity};
use crate::geometry::query::{check_size, natural_size};
use crate::geometry::rank::eliminate;
use crate::geometry::tensor::Tensor;
use crate::real::Real;
use crate::tape::dual::Hyper;
use crate::tape::{Ladder, MAX_ACTIVE, Task, escalate, inaccurate, settle};

/// As many as a typed model may have.
const MAX_DIMENSION: usize = MAX_ACTIVE / 2;
/// The bits that are tried after double precision. A product of numbers with four ε's is 3⁴ = 81 products of their
/// parts, so the highest precisions are left out.
const LADDER: Ladder = Ladder(&[128, 320, 1024]);

/// A divergence D(θ‖θ′) written as Rust code, which may use loops, data and [`SpecialFunctions`](crate::SpecialFunctions).
///
/// The code is run on hyper-dual numbers that bound their own rounding error, in raised precision if need be. So
/// its geometry is as accurate as that of a typed model, or is refused. Those numbers are `Clone` but not `Copy`.
///
/// ```
/// use divgeo::num_dual::DualNum;
/// use divgeo::{Divergence, Quantity};
///
/// /// KL between normal distributions, each given by its mean and its standard deviation.
/// struct Normal;
///
/// impl Divergence for Normal {
///     fn dimension(&self) -> usize {
///         2
///     }
///
///     fn between<D: DualNum<Primitive = f64>>(&self, p: &[D], q: &[D]) -> D {
///         let shift = (p[0].clone() - &q[0]) / &q[1];
///         let ratio = p[1].clone() / &q[1];
///         (shift.powi(2) + ratio.powi(2) - 1.0) / 2.0 - ratio.ln()
///     }
/// }
///
/// let at = Normal.at(&[0.0, 2.0])?;
/// assert_eq!(at.metric()?[(1, 1)], 0.5);
/// assert!((at.get(Quantity::ScalarCurvature)?[[]] + 1.0).abs() < 1e-12);
/// assert_eq!(at.alpha(1.0)?.get(Quantity::ScalarCurvature)?[[]], 0.0);
/// # Ok::<(), divgeo::Error>(())
/// ```
pub trait Divergence {
    /// The number of coordinates of a point.
    fn dimension(&self) -> usize;

    /// D(`first`‖`second`).
    ///
    /// Compare numbers as `D`, and not through `re()`: a branch that is taken exactly at the point is then noticed,
    /// and refused if it is a kink. Whatever is computed from `re()` counts as a constant.
    fn between<D: DualNum<Primitive = f64>>(&self, first: &[D], second: &[D]) -> D;

    /// Its geometry at `point`.
    ///
    /// # Errors
    /// If the point does not have [`Divergence::dimension`] finite coordinates, or that is not from 1 to 64.
    fn at(&self, point: &[f64]) -> Result<DivergenceAt<'_, Self>> {
        let dimension = self.dimension();
        if !(1..=MAX_DIMENSION).contains(&dimension) {
            return Err(Error::limit(format!(
                "a divergence must have from 1 to {MAX_DIMENSION} coordinates, not {dimension}"
            )));
        }
        if point.len() != dimension {
            return Err(Error::input(format!(
                "the number of coordinates must be {dimension}, not {}",
                point.len()
            )));
        }
        if let Some(index) = point.iter().position(|value| !value.is_finite()) {
            return Err(Error::input(format!("coordinate {index} is not finite")));
        }

        Ok(DivergenceAt {
            divergence: self,
            point: point.to_vec(),
            alpha: 0.0,
        })
    }
}

/// The geometry of a [`Divergence`] at one point. The example there shows its use.
#[derive(Debug)]
pub struct DivergenceAt<'d, F: ?Sized> {
    divergence: &'d F,
    point: Vec<f64>,
    alpha: f64,
}

impl<F: ?Sized> Clone for DivergenceAt<'_, F> {
    fn clone(&self) -> Self {
        Self {
            point: self.point.clone(),
            ..*self
        }
    }
}

impl<F: Divergence + ?Sized> DivergenceAt<'_, F> {
    /// Chooses the α-connection, and its curvature. The default is 0, Levi-Civita's.
    ///
    /// # Errors
    /// If `alpha` is not finite.
    pub fn alpha(self, alpha: f64) -> Result<Self> {
        if !alpha.is_finite() {
            return Err(Error::input(format!("alpha must be finite, not {alpha}")));
        }
        Ok(Self { alpha, ..self })
    }

    /// One quantity, with each entry within 10⁻⁹ of itself or of its size in an orthonormal frame.
    ///
    /// # Errors
    /// - [`DoesNotExist`](crate::ErrorKind::DoesNotExist) if the code is not a divergence at the point: it is not
    ///   finite, not smooth, not zero or not stationary there, or its metric is indefinite or singular. The entropy and
    ///   the bias belong to a distribution, and are refused too.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if the accuracy cannot be had, or the metric cannot be told
    ///   from a singular one.
    /// - [`Limit`](crate::ErrorKind::Limit) if an entry is outside the range of a double, or there are too many.
    pub fn get(&self, quantity: Quantity) -> Result<Tensor<f64>> {
        if quantity.is_statistical() {
            return Err(Error::nonexistent(format!(
                "`{quantity}` needs a distribution, and a divergence in code has none"
            )));
        }

        let wanted = Part::Quantity(quantity);
        check_size(&[wanted], self.point.len())?;
        escalate(&Evaluation { at: self, wanted }, LADDER)
    }

    /// The metric, as a matrix.
    ///
    /// # Errors
    /// As [`DivergenceAt::get`].
    pub fn metric(&self) -> Result<DMatrix<f64>> {
        Ok(self.get(Quantity::Metric)?.matrix())
    }
}

/// One quantity at one point, in any precision.
struct Evaluation<'a, F: ?Sized> {
    at: &'a DivergenceAt<'a, F>,
    wanted: Part,
}

impl<F: Divergence + ?Sized> Task for Evaluation<'_, F> {
    type Output = Tensor<f64>;

    fn run<R: Real>(&self, is_last: bool) -> Result<Tensor<f64>> {
        let code =
            |first: &[Hyper<R>], second: &[Hyper<R>]| self.at.divergence.between(first, second);
        let mut derivatives = Derivatives::new(&code, &self.at.point, is_last);
        derivatives.require_divergence()?;

        let metric = derivatives.tensor(Part::METRIC)?;
        require_positive_definite(&metric)?;

        let tensor = derive(&mut derivatives, self.wanted, &metric, self.at.alpha)?;
        as_doubles(self.wanted, &tensor, &metric)
    }
}

fn require_positive_definite<R: Real>(metric: &Tensor<R>) -> Result<()> {
    let elimination = eliminate(metric)?;
    elimination.signature.require_definite()?;

    let rank = elimination.signature.rank;
    let n = metric.dimension();
    if rank == n {
        return Ok(());
    }
    let error = if elimination.is_proved {
        Error::nonexistent(format!("the metric is singular, with rank {rank} of {n}"))
    } else {
        Error::not_computed(format!(
            "the metric cannot be told from a singular one, with rank {rank} of {n}"
        ))
    };
    Err(error.caused_by(Cause::Singular))
}

/// `wanted`, from the primitive tensors that it needs.
fn derive<R: Real>(
    derivatives: &mut Derivatives<'_, R>,
    wanted: Part,
    metric: &Tensor<R>,
    alpha: f64,
) -> Result<Tensor<R>> {
    let mut primitives = std::collections::BTreeMap::new();
    for primitive in Part::primitives(&[wanted]) {
        primitives.insert(primitive, Rc::new(derivatives.tensor(primitive)?));
    }

    let primitive = |part: Part| Rc::clone(&primitives[&part]);
    let tensor = Geometry::new(metric.dimension(), R::exact(alpha), &primitive).part(wanted);
    budget::check()?;
    let tensor = tensor.ok_or_else(|| inaccurate(wanted.quantity()))?;

    if wanted.quantity() == Quantity::Volume {
        return Ok(tensor.map(|determinant| determinant.abs().sqrt()));
    }
    Ok(tensor)
}

/// The entries of `tensor`, if all are accurate.
fn as_doubles<R: Real>(part: Part, tensor: &Tensor<R>, metric: &Tensor<R>) -> Result<Tensor<f64>> {
    let n = metric.dimension();
    let units: Vec<f64> = (0..n).map(|i| metric[[i, i]].log2_size() / 2.0).collect();

    let entry = |at: &[usize]| {
        let scale = natural_size(part, at, &units);
        settle(
            tensor.get(at),
            scale,
            false,
            format_args!("`{}`", part.quantity()),
        )
    };
    let distinct = part.shape().distinct(n).map(|at| entry(&at));
    let mut entries = distinct.collect::<Result<Vec<f64>>>()?.into_iter();

    let next = |_: &[usize]| entries.next().unwrap_or(f64::NAN);
    let negated = |value: Option<&f64>| value.map_or(0.0, |value| 0.0 - value);
    Ok(part.shape().fill(n, next, negated))
}
