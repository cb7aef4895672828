//! Connections and curvature from the metric at neighbouring points.
//!
//! The expectations that define Γ and Γ̃ hide a delta function at a moving kink, and may diverge where g does not.
//! But Γ = Γ⁽⁰⁾ − T/2 and Γ̃ = Γ⁽⁰⁾ + T/2, and Levi-Civita's Γ⁽⁰⁾ needs only derivatives of g. Here they are central
//! differences of whole integrals, so every kink and end moves as it should.

use std::sync::Arc;

use super::connection::levi_civita;
use super::numeric::NumericRoute;
use super::quantity::Part;
use super::tensor::Tensor;
use crate::budget;
use crate::error::{Cause, Error, Result};
use crate::integrate::numeric::log2_tolerance;
use crate::real::Real;

/// How many steps are taken each way along a line.
const REACH: usize = 3;
/// The most steps of arithmetic for all the neighbours of one point in one precision.
const MAX_WORK: u64 = 2_000_000_000;
/// A coordinate's length is halved at most this often to fit inside the ranges.
const MAX_HALVINGS: usize = 200;

#[derive(Clone)]
pub(crate) struct Differences {
    /// Gives the metric, and the cubic tensor unless only Levi-Civita's connection is wanted.
    pub tensors: Arc<NumericRoute>,
    /// The primitive parts to give.
    pub parts: Vec<Part>,
}

/// The first and second derivatives of each entry along a line, in units of its step.
struct Line<R> {
    first: Vec<R>,
    second: Vec<R>,
}

/// The limit of central differences over one, two and three steps, by Richardson's extrapolation, and the size of
/// the last correction.
fn extrapolate<R: Real>([one, two, three]: [R; REACH]) -> (R, f64) {
    let coarse = (one.clone() * 4.0 - &two) / 3.0;
    let fine = (one * 15.0 - two * 6.0 + three) / 10.0;
    let correction = (fine.clone() - coarse).log2_size();
    (fine, correction)
}

impl Differences {
    /// The distinct entries of each part.
    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let n = self.tensors.definition.domain.dimension;
        let has_curvature = self.parts.contains(&Part::Curl) && n > 1;

        let (centre, work) = budget::counted(|| self.tensors.eval(inputs));
        let centre = centre?;
        let lines = if has_curvature { n * (n + 1) / 2 } else { n };
        if work.saturating_mul((2 * REACH * lines) as u64) > MAX_WORK {
            let message =
                "the derivatives of the metric could not be computed within the limit on work";
            return Err(Error::not_computed(message).caused_by(Cause::Exhausted));
        }

        let values = self.unpack(centre.clone());
        let steps = (0..n)
            .map(|axis| self.step(inputs, axis, &values.metric))
            .collect::<Result<Vec<f64>>>()?;
        let along = |axes: &[usize]| self.line(inputs, &centre, axes, &steps);
        let axes = (0..n)
            .map(|axis| along(&[axis]))
            .collect::<Result<Vec<_>>>()?;
        let slopes: Vec<Tensors<R>> = (0..n)
            .map(|i| {
                self.unpack(
                    axes[i]
                        .first
                        .iter()
                        .map(|entry| entry.clone() / steps[i])
                        .collect(),
                )
            })
            .collect();

        // Row i has ∂_i ∂_j g for each j ≤ i.
        let mut hessian: Vec<Vec<Tensor<R>>> = vec![Vec::new(); n];
        for i in (0..n).filter(|_| has_curvature) {
            for j in 0..=i {
                let second = if i == j {
                    axes[i].second.clone()
                } else {
                    let diagonal = along(&[i, j])?.second.into_iter().enumerate();
                    diagonal
                        .map(|(entry, both)| {
                            (both - &axes[i].second[entry] - &axes[j].second[entry]) / 2.0
                        })
                        .collect()
                };
                let scaled = second.into_iter().map(|entry| entry / steps[i] / steps[j]);
                hessian[i].push(self.unpack(scaled.collect()).metric);
            }
        }

        let jet = Jet {
            values,
            slopes,
            hessian,
        };
        let entries = self
            .parts
            .iter()
            .flat_map(|part| part.shape().distinct(n).map(|at| jet.entry(*part, &at)));
        Ok(entries.collect())
    }

    /// A power of two that balances the error of a difference against that of quadrature.
    fn step<R: Real>(&self, inputs: &[R], axis: usize, metric: &Tensor<R>) -> Result<f64> {
        let domain = &self.tensors.definition.domain;
        let is_inside = |shift: f64| {
            let mut point: Vec<f64> = inputs[..domain.symbols.len()]
                .iter()
                .map(Real::mid)
                .collect();
            point[axis] += shift;
            domain
                .excesses(&domain.wrapped(point))
                .iter()
                .all(|excess| *excess > 0.0)
        };

        let own = &metric[[axis, axis]];
        let is_positive = own.sign().is_some_and(|sign| sign.is_gt());
        let unit_length = if is_positive {
            (-own.log2_size() / 2.0).floor().exp2()
        } else {
            1.0
        };
        let length = std::iter::successors(Some(unit_length), |length| Some(length / 2.0))
            .take(MAX_HALVINGS)
            .find(|length| is_inside(*length) && is_inside(-length))
            .ok_or_else(|| {
                Error::not_computed(
                    "the metric cannot be differentiated on the boundary of the ranges",
                )
            })?;
        Ok(length * (log2_tolerance::<R>(1) / 5.0).floor().exp2())
    }

    /// Differences along the line on which each of `axes` moves by its step.
    fn line<R: Real>(
        &self,
        inputs: &[R],
        centre: &[R],
        axes: &[usize],
        steps: &[f64],
    ) -> Result<Line<R>> {
        let at = |count: f64| {
            let mut moved = inputs.to_vec();
            for axis in axes {
                moved[*axis] = moved[*axis].clone() + count * steps[*axis];
            }
            // A finding about a neighbour is none about the point itself.
            self.tensors
                .eval(&moved)
                .map_err(|error| error.into_not_computed().in_context("close to this point"))
        };
        let ahead = (1..=REACH)
            .map(|count| at(count as f64))
            .collect::<Result<Vec<_>>>()?;
        let behind = (1..=REACH)
            .map(|count| at(-(count as f64)))
            .collect::<Result<Vec<_>>>()?;

        let mut line = Line {
            first: Vec::new(),
            second: Vec::new(),
        };
        for (entry, centre) in centre.iter().enumerate() {
            let odd =
                |k: usize| (ahead[k][entry].clone() - &behind[k][entry]) / (2 * (k + 1)) as f64;
            let even = |k: usize| {
                (ahead[k][entry].clone() + &behind[k][entry] - centre - centre)
                    / (k + 1).pow(2) as f64
            };
            let (first, first_error) = extrapolate(std::array::from_fn(odd));
            let (second, second_error) = extrapolate(std::array::from_fn(even));

            // A kink in the metric shows in only one of the two, and spoils both.
            let error = first_error.max(second_error) + 1.0;
            line.first.push(first.widened(error));
            line.second.push(second.widened(error));
        }
        Ok(line)
    }

    fn unpack<R: Real>(&self, entries: Vec<R>) -> Tensors<R> {
        let n = self.tensors.definition.domain.dimension;
        let mut entries = entries.into_iter();
        let mut next = |part: Part| {
            let is_given = self.tensors.parts.contains(&part);
            let entry = |_: &[usize]| {
                if is_given {
                    entries.next().unwrap_or_else(R::invalid)
                } else {
                    R::exact(0.0)
                }
            };
            part.shape().fill_field(n, &R::exact(0.0), entry)
        };
        Tensors {
            metric: next(Part::METRIC),
            cubic: next(Part::CUBIC),
            entropy: next(Part::ENTROPY),
        }
    }
}

/// What quadrature gives directly, or a derivative of it. What was not asked for is zero.
struct Tensors<R> {
    metric: Tensor<R>,
    cubic: Tensor<R>,
    entropy: Tensor<R>,
}

/// The tensors at a point, with their derivatives.
struct Jet<R> {
    values: Tensors<R>,
    slopes: Vec<Tensors<R>>,
    hessian: Vec<Vec<Tensor<R>>>,
}

impl<R: Real> Jet<R> {
    fn entry(&self, part: Part, at: &[usize]) -> R {
        let symmetric = || {
            levi_civita(at[0], at[1], at[2], |a, b, c| {
                self.slopes[a].metric[[b, c]].clone()
            })
        };
        let skew = || self.values.cubic.get(at).clone() / 2.0;
        match part {
            Part::METRIC => self.values.metric.get(at).clone(),
            Part::CUBIC => self.values.cubic.get(at).clone(),
            Part::GAMMA => symmetric() - skew(),
            Part::GAMMA_DUAL => symmetric() + skew(),
            Part::Curl => {
                self.dual_slope(at[0], [at[1], at[2], at[3]])
                    - self.dual_slope(at[1], [at[0], at[2], at[3]])
            }
            _ => self.values.entropy.get(at).clone(),
        }
    }

    /// ∂_i Γ̃_jkl.
    fn dual_slope(&self, i: usize, [j, k, l]: [usize; 3]) -> R {
        let symmetric = levi_civita(j, k, l, |a, b, c| {
            self.hessian[i.max(a)][i.min(a)][[b, c]].clone()
        });
        symmetric + self.slopes[i].cubic[[j, k, l]].clone() / 2.0
    }
}
