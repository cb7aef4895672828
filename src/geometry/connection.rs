//! Connections and curvature from the primitive arrays, written once for formulas and numbers alike.
//!
//! The α-connections are those of Amari and Nagaoka (2000). `docs/conventions.md` has the signs and the order of indices.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::quantity::{Part, Quantity};
use super::shape::{LOWER, Shape, Symmetry, UPPER};
use super::tensor::Tensor;
use crate::budget;
use crate::numeric::linear;
use crate::real::Field;

/// From this dimension on, one array may take long enough that cancellation must be noticed within it.
const LARGE_DIMENSION: usize = 8;

/// Γ⁽⁰⁾_ijk = (∂_i g_jk + ∂_j g_ik − ∂_k g_ij)/2, where `slope(a, b, c)` is ∂_a g_bc.
pub(crate) fn levi_civita<F: Field>(
    i: usize,
    j: usize,
    k: usize,
    mut slope: impl FnMut(usize, usize, usize) -> F,
) -> F {
    let sum = slope(i, j, k) + slope(j, i, k) - slope(k, i, j);
    sum.ratio(1, 2) * sum
}

/// The arrays that follow from the primitive ones, for one α. What several of them share is worked out once.
pub(crate) struct Geometry<'p, F> {
    n: usize,
    alpha: F,
    primitive: &'p dyn Fn(Part) -> Rc<Tensor<F>>,
    /// `None` if the metric is singular.
    inversion: OnceCell<Option<Inversion<F>>>,
    christoffel: OnceCell<Tensor<F>>,
    ricci: OnceCell<Tensor<F>>,
    /// Whether an array was left unfinished, because the work was stopped.
    is_interrupted: Cell<bool>,
}

/// What elimination on the metric gives.
struct Inversion<F> {
    inverse: Tensor<F>,
    determinant: F,
}

/// The coefficients of Γ and Γ̃ in a connection.
struct Blend<F> {
    gamma: F,
    dual: F,
}

/// Γ^(α), or its dual.
#[derive(Clone, Copy)]
pub(super) enum Connection {
    Alpha,
    MinusAlpha,
}

impl<'p, F: Field> Geometry<'p, F> {
    /// `primitive` gives the [primitive](Part::is_primitive) arrays in `n` dimensions, as they are needed.
    pub(crate) fn new(n: usize, alpha: F, primitive: &'p dyn Fn(Part) -> Rc<Tensor<F>>) -> Self {
        Self {
            n,
            alpha,
            primitive,
            inversion: OnceCell::new(),
            christoffel: OnceCell::new(),
            ricci: OnceCell::new(),
            is_interrupted: Cell::new(false),
        }
    }

    /// With the inverse and the determinant of the metric as the caller has found them.
    pub(crate) fn with_inversion(self, inverse: Tensor<F>, determinant: F) -> Self {
        Self {
            inversion: OnceCell::from(Some(Inversion {
                inverse,
                determinant,
            })),
            ..self
        }
    }

    /// The array of a primitive `part`, as it was given.
    pub(super) fn primitive(&self, part: Part) -> Rc<Tensor<F>> {
        (self.primitive)(part)
    }

    /// The array of `part`. For the volume it is the square, det g.
    ///
    /// `None` if it needs the inverse of a singular metric, or if the work was [stopped](budget::is_stopped).
    pub(crate) fn part(&self, part: Part) -> Option<Tensor<F>> {
        let tensor = match part {
            Part::METRIC
            | Part::GAMMA
            | Part::GAMMA_DUAL
            | Part::CUBIC
            | Part::ENTROPY
            | Part::Curl => (*(self.primitive)(part)).clone(),
            Part::Quantity(Quantity::GammaAlpha) => self.connection(Connection::Alpha),
            Part::Quantity(Quantity::Volume) => self.determinant(),
            Part::Quantity(Quantity::InverseMetric) => self.inverse()?.clone(),
            Part::Quantity(Quantity::Christoffel) => self.christoffel(self.inverse()?).clone(),
            Part::Quantity(Quantity::Riemann) => self.riemann(self.inverse()?),
            Part::Quantity(Quantity::Ricci) => self.ricci(self.inverse()?).clone(),
            Part::Quantity(Quantity::ScalarCurvature) => self.scalar_curvature(self.inverse()?),
            Part::Quantity(Quantity::Bias) => self.bias(self.inverse()?),
        };

        if self.is_interrupted.get() {
            return None;
        }
        Some(tensor)
    }

    /// An array from its distinct entries. Once the work is stopped, the rest are filled with anything.
    fn build(&self, shape: Shape, mut entry: impl FnMut(&[usize]) -> F) -> Tensor<F> {
        shape.fill_field(self.n, &self.alpha, |at| {
            if self.n >= LARGE_DIMENSION && at.last() == Some(&0) && budget::is_stopped() {
                self.is_interrupted.set(true);
            }
            if self.is_interrupted.get() {
                self.alpha.clone()
            } else {
                entry(at)
            }
        })
    }

    /// Σ a b, where a product with an exact zero is zero even if the other factor is unknown.
    fn dot<'t>(&self, pairs: impl IntoIterator<Item = (&'t F, &'t F)>) -> F
    where
        F: 't,
    {
        let products = pairs
            .into_iter()
            .filter(|(a, b)| !a.is_zero() && !b.is_zero())
            .map(|(a, b)| a.clone() * b);
        self.alpha.total(products)
    }

    /// The sum, over one index, of the product of two `factors`.
    fn contract<'t>(&self, factors: impl Fn(usize) -> (&'t F, &'t F)) -> F
    where
        F: 't,
    {
        self.dot((0..self.n).map(factors))
    }

    /// The same over two indices.
    fn contract_twice<'t>(&self, factors: impl Fn(usize, usize) -> (&'t F, &'t F)) -> F
    where
        F: 't,
    {
        let factors = &factors;
        self.dot((0..self.n).flat_map(|i| (0..self.n).map(move |j| factors(i, j))))
    }

    /// Γ^(α) = (1 + α)/2 Γ + (1 − α)/2 Γ̃.
    fn blend(&self) -> Blend<F> {
        let half = self.alpha.ratio(1, 2);
        Blend {
            gamma: half.clone() + half.clone() * &self.alpha,
            dual: half.clone() - half * &self.alpha,
        }
    }

    /// Γ^(α)_ijk or Γ^(−α)_ijk, with every index lower.
    pub(super) fn connection(&self, which: Connection) -> Tensor<F> {
        let gamma = (self.primitive)(Part::GAMMA);
        let dual = (self.primitive)(Part::GAMMA_DUAL);

        let mut blend = self.blend();
        if matches!(which, Connection::MinusAlpha) {
            std::mem::swap(&mut blend.gamma, &mut blend.dual);
        }

        self.build(Quantity::GammaAlpha.shape(), |at| {
            self.dot([(&blend.gamma, gamma.get(at)), (&blend.dual, dual.get(at))])
        })
    }

    /// By elimination on g with the identity beside it. `None` if g is singular.
    fn invert_metric(&self) -> Option<Inversion<F>> {
        let mut rows = (self.primitive)(Part::METRIC).rows();
        for (i, row) in rows.iter_mut().enumerate() {
            row.extend((0..self.n).map(|j| self.alpha.ratio(i32::from(i == j), 1)));
        }

        // A positive definite matrix needs no exchange of rows, so any pivot is as good as another.
        let merit = |pivot: &F| if pivot.is_zero() { None } else { Some(0.0) };
        let (solution, determinant) = linear::solve(rows, merit)?;

        let inverse = self.build(Quantity::InverseMetric.shape(), |at| {
            solution[at[1]][at[0]].clone()
        });
        Some(Inversion {
            inverse,
            determinant,
        })
    }

    fn inversion(&self) -> Option<&Inversion<F>> {
        self.inversion.get_or_init(|| self.invert_metric()).as_ref()
    }

    fn inverse(&self) -> Option<&Tensor<F>> {
        Some(&self.inversion()?.inverse)
    }

    fn determinant(&self) -> Tensor<F> {
        self.build(Quantity::Volume.shape(), |_| match self.inversion() {
            Some(inversion) => inversion.determinant.clone(),
            None => self.alpha.ratio(0, 1),
        })
    }

    /// Γ^(α)_ij^k = Γ^(α)_ijl g^lk.
    fn christoffel(&self, inverse: &Tensor<F>) -> &Tensor<F> {
        self.christoffel.get_or_init(|| {
            let lower = self.connection(Connection::Alpha);
            self.build(Quantity::Christoffel.shape(), |at| {
                self.contract(|l| (&lower[[at[0], at[1], l]], &inverse[[l, at[2]]]))
            })
        })
    }

    /// The part of R_ijkl that has derivatives of the connection: (1 − α)/2 B_ijkl − (1 + α)/2 B_ijlk, for the curl B
    /// of Γ̃. By duality, the curl of Γ is −B_ijlk.
    pub(super) fn linear_curvature(&self) -> Tensor<F> {
        let curl = (self.primitive)(Part::Curl);
        let blend = self.blend();
        let minus_gamma = -blend.gamma;

        self.build(Quantity::Riemann.shape(), |at| {
            let transposed = &curl[[at[0], at[1], at[3], at[2]]];
            self.dot([(&blend.dual, curl.get(at)), (&minus_gamma, transposed)])
        })
    }

    /// R_ijkl = the linear part − Γ^(α)_jk^m Γ^(−α)_ilm + Γ^(α)_ik^m Γ^(−α)_jlm.
    fn riemann(&self, inverse: &Tensor<F>) -> Tensor<F> {
        let linear = self.linear_curvature();
        let raised = self.christoffel(inverse);
        let dual = self.connection(Connection::MinusAlpha);

        self.build(Quantity::Riemann.shape(), |at| {
            let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
            let terms = [
                linear.get(at).clone(),
                -self.contract(|m| (&raised[[j, k, m]], &dual[[i, l, m]])),
                self.contract(|m| (&raised[[i, k, m]], &dual[[j, l, m]])),
            ];
            self.alpha.total(terms.into_iter())
        })
    }

    /// g^ij A_ijk.
    fn trace(&self, inverse: &Tensor<F>, tensor: &Tensor<F>) -> Vec<F> {
        (0..self.n)
            .map(|k| self.contract_twice(|i, j| (&inverse[[i, j]], &tensor[[i, j, k]])))
            .collect()
    }

    /// A_i^j_k = g^jl A_ilk.
    fn raise_middle(&self, inverse: &Tensor<F>, tensor: &Tensor<F>) -> Tensor<F> {
        self.build(Shape::new(&[LOWER, UPPER, LOWER], Symmetry::None), |at| {
            self.contract(|l| (&inverse[[at[1], l]], &tensor[[at[0], l, at[2]]]))
        })
    }

    fn ricci(&self, inverse: &Tensor<F>) -> &Tensor<F> {
        self.ricci.get_or_init(|| self.compute_ricci(inverse))
    }

    /// Ric_jk = g^il R_ijkl, term by term. Contracting before multiplying takes n⁴ operations, and not n⁵.
    fn compute_ricci(&self, inverse: &Tensor<F>) -> Tensor<F> {
        let linear = self.linear_curvature();
        let raised = self.christoffel(inverse);
        let dual = self.connection(Connection::MinusAlpha);
        let trace = self.trace(inverse, &dual);
        let mixed = self.raise_middle(inverse, &dual);

        self.build(Quantity::Ricci.shape(), |at| {
            // A curve has no curvature, though the terms would cancel only to within rounding.
            if self.n == 1 {
                return self.alpha.ratio(0, 1);
            }

            let j = at[0];
            let k = at[1];
            let first = self.contract_twice(|i, l| (&inverse[[i, l]], &linear[[i, j, k, l]]));
            let second = self.contract(|m| (&raised[[j, k, m]], &trace[m]));
            let third = self.contract_twice(|i, m| (&raised[[i, k, m]], &mixed[[j, i, m]]));
            self.alpha.total([first, -second, third].into_iter())
        })
    }

    /// g^jk Ric_jk.
    fn scalar_curvature(&self, inverse: &Tensor<F>) -> Tensor<F> {
        let ricci = self.ricci(inverse);
        self.build(Quantity::ScalarCurvature.shape(), |_| {
            self.contract_twice(|j, k| (&inverse[[j, k]], &ricci[[j, k]]))
        })
    }

    /// b^k = −½ g^ij Γ̃_ijl g^lk, which is the formula of Cox and Snell (1968) in terms of the m-connection.
    fn bias(&self, inverse: &Tensor<F>) -> Tensor<F> {
        let trace = self.trace(inverse, &(self.primitive)(Part::GAMMA_DUAL));
        self.build(Quantity::Bias.shape(), |at| {
            self.alpha.ratio(-1, 2) * self.contract(|l| (&trace[l], &inverse[[l, at[0]]]))
        })
    }
}
