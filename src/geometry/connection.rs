//! Connections and curvature from the primitive tensors, written once for formulas and numbers alike.

use std::cell::OnceCell;
use std::rc::Rc;

use super::quantity::{Part, Quantity, Shape, Symmetry};
use super::tensor::Tensor;
use crate::numeric::linear;
use crate::real::Field;

/// Γ⁽⁰⁾_ijk, where `slope(a, b, c)` is ∂_a g_bc.
pub(crate) fn levi_civita<F: Field>(
    i: usize,
    j: usize,
    k: usize,
    mut slope: impl FnMut(usize, usize, usize) -> F,
) -> F {
    let sum = slope(i, j, k) + slope(j, i, k) - slope(k, i, j);
    sum.ratio(1, 2) * sum
}

pub(crate) struct Geometry<'p, F> {
    n: usize,
    alpha: F,
    primitive: &'p dyn Fn(Part) -> Rc<Tensor<F>>,
    /// The inverse metric and the determinant, unless the metric is singular.
    inverse: OnceCell<Option<(Tensor<F>, F)>>,
    christoffel: OnceCell<Tensor<F>>,
    ricci: OnceCell<Tensor<F>>,
}

impl<'p, F: Field> Geometry<'p, F> {
    pub(crate) fn new(n: usize, alpha: F, primitive: &'p dyn Fn(Part) -> Rc<Tensor<F>>) -> Self {
        Self {
            n,
            alpha,
            primitive,
            inverse: OnceCell::new(),
            christoffel: OnceCell::new(),
            ricci: OnceCell::new(),
        }
    }

    fn build(&self, quantity: Quantity, entry: impl FnMut(&[usize]) -> F) -> Tensor<F> {
        quantity.shape().fill_field(self.n, &self.alpha, entry)
    }

    /// Σ a b, where a product with an exact zero is zero even if the other factor is unknown.
    fn dot<'t>(&self, pairs: impl Iterator<Item = (&'t F, &'t F)>) -> F
    where
        F: 't,
    {
        self.alpha.total(
            pairs
                .filter(|(a, b)| !a.is_zero() && !b.is_zero())
                .map(|(a, b)| a.clone() * b),
        )
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<F> {
        let n = self.n;
        (0..n).flat_map(move |i| (0..n).map(move |j| (i, j)))
    }

    /// (1 + α)/2 and (1 − α)/2.
    fn shares(&self) -> [F; 2] {
        let half = self.alpha.ratio(1, 2);
        [
            half.clone() + half.clone() * &self.alpha,
            half.clone() - half * &self.alpha,
        ]
    }

    /// Γ^(α), or Γ^(−α) if `is_dual`.
    fn connection(&self, is_dual: bool) -> Tensor<F> {
        let (gamma, dual, shares) = (
            (self.primitive)(Part::GAMMA),
            (self.primitive)(Part::GAMMA_DUAL),
            self.shares(),
        );
        let [own, other] = if is_dual {
            [&shares[1], &shares[0]]
        } else {
            [&shares[0], &shares[1]]
        };
        self.build(Quantity::GammaAlpha, |at| {
            self.dot([(own, gamma.get(at)), (other, dual.get(at))].into_iter())
        })
    }

    fn inverse(&self) -> Option<&(Tensor<F>, F)> {
        let invert = || {
            let mut rows = (self.primitive)(Part::METRIC).rows();
            rows.iter_mut().enumerate().for_each(|(i, row)| {
                row.extend((0..self.n).map(|j| self.alpha.ratio((i == j).into(), 1)))
            });
            // A positive definite matrix needs no exchange of rows.
            let (solution, determinant) =
                linear::solve(rows, |pivot| (!pivot.is_zero()).then_some(0.0))?;
            Some((
                self.build(Quantity::InverseMetric, |at| solution[at[1]][at[0]].clone()),
                determinant,
            ))
        };
        self.inverse.get_or_init(invert).as_ref()
    }

    fn christoffel(&self, inverse: &Tensor<F>) -> &Tensor<F> {
        self.christoffel.get_or_init(|| {
            let lower = self.connection(false);
            self.build(Quantity::Christoffel, |at| {
                self.dot((0..self.n).map(|l| (&lower[[at[0], at[1], l]], &inverse[[l, at[2]]])))
            })
        })
    }

    /// The part of R_ijkl that has derivatives of the connection.
    fn linear_curvature(&self) -> Tensor<F> {
        let (curl, [own, other]) = ((self.primitive)(Part::Curl), self.shares());
        let own = -own;
        self.build(Quantity::Riemann, |at| {
            self.dot(
                [
                    (&other, curl.get(at)),
                    (&own, &curl[[at[0], at[1], at[3], at[2]]]),
                ]
                .into_iter(),
            )
        })
    }

    fn riemann(&self, inverse: &Tensor<F>) -> Tensor<F> {
        let (linear, raised, dual) = (
            self.linear_curvature(),
            self.christoffel(inverse),
            self.connection(true),
        );
        let quadratic = |i: usize, j: usize, k: usize, l: usize| {
            self.dot((0..self.n).map(|m| (&raised[[j, k, m]], &dual[[i, l, m]])))
        };
        self.build(Quantity::Riemann, |at| {
            let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
            self.alpha.total(
                [
                    linear.get(at).clone(),
                    -quadratic(i, j, k, l),
                    quadratic(j, i, k, l),
                ]
                .into_iter(),
            )
        })
    }

    /// g^ij A_ijk.
    fn trace(&self, inverse: &Tensor<F>, tensor: &Tensor<F>) -> Vec<F> {
        (0..self.n)
            .map(|k| {
                self.dot(
                    self.pairs()
                        .map(|(i, j)| (&inverse[[i, j]], &tensor[[i, j, k]])),
                )
            })
            .collect()
    }

    /// Contracts before it multiplies, so that the Riemann tensor is never formed.
    fn ricci(&self, inverse: &Tensor<F>) -> &Tensor<F> {
        self.ricci.get_or_init(|| {
            let (linear, raised, dual) = (
                self.linear_curvature(),
                self.christoffel(inverse),
                self.connection(true),
            );
            let trace = self.trace(inverse, &dual);
            let raise_middle = |at: &[usize]| {
                self.dot((0..self.n).map(|l| (&inverse[[at[1], l]], &dual[[at[0], l, at[2]]])))
            };
            let mixed =
                Shape(&[1, -1, 1], Symmetry::None).fill_field(self.n, &self.alpha, raise_middle);
            self.build(Quantity::Ricci, |at| {
                if self.n == 1 {
                    return self.alpha.ratio(0, 1);
                }
                let [j, k] = [at[0], at[1]];
                let first = self.dot(
                    self.pairs()
                        .map(|(i, l)| (&inverse[[i, l]], &linear[[i, j, k, l]])),
                );
                let second = self.dot((0..self.n).map(|m| (&raised[[j, k, m]], &trace[m])));
                let third = self.dot(
                    self.pairs()
                        .map(|(i, m)| (&raised[[i, k, m]], &mixed[[j, i, m]])),
                );
                self.alpha.total([first, -second, third].into_iter())
            })
        })
    }

    /// `None` if it needs the inverse of a singular metric. For the volume it is the square, det g.
    pub(crate) fn part(&self, part: Part) -> Option<Tensor<F>> {
        let quantity = part.quantity();
        let scalar = |value: F| self.build(quantity, |_| value.clone());
        let inverse = || self.inverse().map(|pair| &pair.0);
        Some(match quantity {
            _ if Part::primitives(&[part]).contains(&part) => (*(self.primitive)(part)).clone(),
            Quantity::GammaAlpha => self.connection(false),
            Quantity::Volume => scalar(
                self.inverse()
                    .map_or(self.alpha.ratio(0, 1), |pair| pair.1.clone()),
            ),
            Quantity::Christoffel => self.christoffel(inverse()?).clone(),
            Quantity::Riemann => self.riemann(inverse()?),
            Quantity::Ricci => self.ricci(inverse()?).clone(),
            Quantity::ScalarCurvature => scalar(
                self.dot(
                    inverse()?
                        .entries()
                        .iter()
                        .zip(self.ricci(inverse()?).entries()),
                ),
            ),
            Quantity::Bias => {
                let (inverse, trace) = (
                    inverse()?,
                    self.trace(inverse()?, &(self.primitive)(Part::GAMMA_DUAL)),
                );
                self.build(quantity, |at| {
                    self.alpha.ratio(-1, 2)
                        * self.dot((0..self.n).map(|l| (&trace[l], &inverse[[l, at[0]]])))
                })
            }
            _ => inverse()?.clone(),
        })
    }
}
