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
use crate::definition::Domain;
use crate::error::{Cause, Error, Result};
use crate::integrate::numeric::log2_tolerance;
use crate::real::Real;

/// How many steps are taken each way along a line. Three give central differences of sixth order.
const REACH: usize = 3;
/// The most steps of arithmetic for all the neighbours of one point in one precision.
const MAX_WORK: u64 = 2_000_000_000;
/// A coordinate's length is halved at most this often to fit inside the ranges.
const MAX_HALVINGS: usize = 200;
/// With a step h, the estimated error of a difference is about h⁴, and that from a quadrature's error ε is ε/h. They
/// balance where h is this root of ε.
const BALANCING_ROOT: f64 = 5.0;

/// The route by finite differences.
#[derive(Clone)]
pub(crate) struct Differences {
    /// Gives the metric, and the cubic tensor unless only Levi-Civita's connection is wanted.
    pub tensors: Arc<NumericRoute>,
    /// The primitive parts to give.
    pub parts: Vec<Part>,
}

impl Differences {
    fn domain(&self) -> &Domain {
        &self.tensors.definition.domain
    }

    /// The distinct entries of each part.
    pub(super) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let n = self.domain().dimension;
        let has_curvature = self.parts.contains(&Part::Curl) && n > 1;

        let (centre, work) = budget::counted(|| self.tensors.eval(inputs));
        let centre = centre?;
        let lines = if has_curvature { n * (n + 1) / 2 } else { n };
        check_work(work, 2 * REACH * lines)?;

        let values = self.unpack(centre.iter().cloned());
        let steps = (0..n)
            .map(|axis| self.step(inputs, axis, &values.metric))
            .collect::<Result<_>>()?;
        let stencil = Stencil {
            differences: self,
            inputs,
            centre,
            steps,
        };

        let axes = (0..n)
            .map(|axis| stencil.line(&[axis]))
            .collect::<Result<Vec<_>>>()?;
        let jet = Jet {
            values,
            slopes: stencil.slopes(&axes),
            hessian: if has_curvature {
                stencil.hessian(&axes)?
            } else {
                Vec::new()
            },
        };

        let mut entries = Vec::new();
        for &part in &self.parts {
            entries.extend(part.shape().distinct(n).map(|at| jet.entry(part, &at)));
        }
        Ok(entries)
    }

    /// The step along `axis`, a power of two: about L ε^(1/5), for the quadrature's tolerance ε. The length L is about
    /// 1/√g_ii, halved until the point stays inside the ranges when it moves that far either way.
    fn step<R: Real>(&self, inputs: &[R], axis: usize, metric: &Tensor<R>) -> Result<f64> {
        let squared_length = &metric[[axis, axis]];
        let mut length = match squared_length.sign() {
            Some(sign) if sign.is_gt() => (-squared_length.log2_size() / 2.0).floor().exp2(),
            _ => 1.0,
        };

        for _ in 0..MAX_HALVINGS {
            if self.is_inside(inputs, axis, length) && self.is_inside(inputs, axis, -length) {
                return Ok(length * (log2_tolerance::<R>(1) / BALANCING_ROOT).floor().exp2());
            }
            length /= 2.0;
        }
        Err(Error::not_computed(
            "the metric cannot be differentiated on the boundary of the ranges",
        ))
    }

    /// Whether the point is inside the ranges when it is moved by `shift` along `axis`.
    fn is_inside<R: Real>(&self, inputs: &[R], axis: usize, shift: f64) -> bool {
        let domain = self.domain();
        let mut point: Vec<f64> = inputs[..domain.symbols.len()]
            .iter()
            .map(Real::mid)
            .collect();
        point[axis] += shift;
        domain
            .excesses(&domain.wrapped(point))
            .iter()
            .all(|excess| *excess > 0.0)
    }

    /// The arrays whose distinct entries, as the numeric route gives them, are `entries`.
    fn unpack<R: Real>(&self, mut entries: impl Iterator<Item = R>) -> Tensors<R> {
        let n = self.domain().dimension;
        let zero = R::exact(0.0);
        let mut next = |part: Part| {
            let shape = part.shape();
            if self.tensors.parts.contains(&part) {
                shape.fill_field(n, &zero, |_| entries.next().unwrap_or_else(R::invalid))
            } else {
                shape.fill_field(n, &zero, |_| zero.clone())
            }
        };

        Tensors {
            metric: next(Part::METRIC),
            cubic: next(Part::CUBIC),
            entropy: next(Part::ENTROPY),
        }
    }
}

/// Refuses to begin on so many `neighbours`, if at `work` each they would pass the limit.
fn check_work(work: u64, neighbours: usize) -> Result<()> {
    if work.saturating_mul(neighbours as u64) > budget::scaled(MAX_WORK) {
        let message =
            "the derivatives of the metric could not be computed within the limit on work";
        return Err(Error::not_computed(message).caused_by(Cause::Exhausted));
    }
    Ok(())
}

/// The neighbours of one point.
struct Stencil<'a, R> {
    differences: &'a Differences,
    inputs: &'a [R],
    /// The entries at the point itself.
    centre: Vec<R>,
    /// The step along each axis.
    steps: Vec<f64>,
}

/// The first and second derivatives of each entry along a line, in units of its step.
struct Line<R> {
    first: Vec<R>,
    second: Vec<R>,
}

impl<R: Real> Stencil<'_, R> {
    /// The entries where each of `axes` has moved by `count` of its steps.
    fn neighbour(&self, axes: &[usize], count: f64) -> Result<Vec<R>> {
        budget::check()?;
        let mut moved = self.inputs.to_vec();
        for &axis in axes {
            moved[axis] = moved[axis].clone() + count * self.steps[axis];
        }

        // A finding about a neighbour is none about the point itself.
        let entries = self.differences.tensors.eval(&moved);
        entries.map_err(|error| error.into_not_computed().in_context("close to this point"))
    }

    /// Differences along the line on which each of `axes` moves by its step.
    fn line(&self, axes: &[usize]) -> Result<Line<R>> {
        let side = |direction: f64| {
            (1..=REACH)
                .map(|count| self.neighbour(axes, direction * count as f64))
                .collect::<Result<Vec<_>>>()
        };
        let ahead = side(1.0)?;
        let behind = side(-1.0)?;

        let mut line = Line {
            first: Vec::new(),
            second: Vec::new(),
        };
        for (entry, centre) in self.centre.iter().enumerate() {
            let first = extrapolate(|count| {
                (ahead[count - 1][entry].clone() - &behind[count - 1][entry]) / (2 * count) as f64
            });
            let second = extrapolate(|count| {
                let sum = ahead[count - 1][entry].clone() + &behind[count - 1][entry];
                (sum - centre - centre) / (count * count) as f64
            });

            // A kink in the metric shows in only one of the two, and spoils both. The bound is twice the worse.
            let log2_error = first.log2_correction.max(second.log2_correction) + 1.0;
            line.first.push(first.value.widened(log2_error));
            line.second.push(second.value.widened(log2_error));
        }
        Ok(line)
    }

    /// The derivative of each array along each axis.
    fn slopes(&self, axes: &[Line<R>]) -> Vec<Tensors<R>> {
        let slope = |(line, step): (&Line<R>, &f64)| {
            self.differences
                .unpack(line.first.iter().map(|entry| entry.clone() / *step))
        };
        axes.iter().zip(&self.steps).map(slope).collect()
    }

    /// Row i has ∂_i ∂_j g for each j ≤ i.
    fn hessian(&self, axes: &[Line<R>]) -> Result<Vec<Vec<Tensor<R>>>> {
        let mut rows = vec![Vec::new(); axes.len()];
        for (i, row) in rows.iter_mut().enumerate() {
            for j in 0..=i {
                let in_steps = self.second_derivatives(axes, i, j)?;
                let entries = in_steps
                    .into_iter()
                    .map(|entry| entry / self.steps[i] / self.steps[j]);
                row.push(self.differences.unpack(entries).metric);
            }
        }
        Ok(rows)
    }

    /// ∂_i ∂_j of each entry. A mixed one is from (∂_i + ∂_j)² = ∂_i² + 2 ∂_i ∂_j + ∂_j².
    fn second_derivatives(&self, axes: &[Line<R>], i: usize, j: usize) -> Result<Vec<R>> {
        if i == j {
            return Ok(axes[i].second.clone());
        }

        let diagonal = self.line(&[i, j])?.second;
        let mixed = |(entry, both): (usize, R)| {
            (both - &axes[i].second[entry] - &axes[j].second[entry]) / 2.0
        };
        Ok(diagonal.into_iter().enumerate().map(mixed).collect())
    }
}

/// A derivative, with an estimate of its truncation error.
struct Extrapolation<R> {
    value: R,
    /// log₂ of the gap between the values of sixth and of fourth order. It is an estimate, and not a bound.
    log2_correction: f64,
}

/// The limit of the central `difference` over one, two and three steps, by the extrapolation of Richardson (1911).
///
/// Their errors are series in h². (4 d₁ − d₂)/3 cancels the term in h², and (15 d₁ − 6 d₂ + d₃)/10 that in h⁴ too.
fn extrapolate<R: Real>(difference: impl Fn(usize) -> R) -> Extrapolation<R> {
    let [one, two, three]: [R; REACH] = [1, 2, 3].map(difference);
    let fourth_order = (one.clone() * 4.0 - &two) / 3.0;
    let sixth_order = (one * 15.0 - two * 6.0 + three) / 10.0;

    Extrapolation {
        log2_correction: (sixth_order.clone() - fourth_order).log2_size(),
        value: sixth_order,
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
    /// Their first derivatives along each axis.
    slopes: Vec<Tensors<R>>,
    /// As [`Stencil::hessian`] gives it, or empty if there is no curvature to find.
    hessian: Vec<Vec<Tensor<R>>>,
}

impl<R: Real> Jet<R> {
    /// An entry of a primitive part.
    fn entry(&self, part: Part, at: &[usize]) -> R {
        let levi_civita = || {
            levi_civita(at[0], at[1], at[2], |a, b, c| {
                self.slopes[a].metric[[b, c]].clone()
            })
        };
        let half_cubic = || self.values.cubic.get(at).clone() / 2.0;

        match part {
            Part::METRIC => self.values.metric.get(at).clone(),
            Part::CUBIC => self.values.cubic.get(at).clone(),
            Part::GAMMA => levi_civita() - half_cubic(),
            Part::GAMMA_DUAL => levi_civita() + half_cubic(),
            Part::Curl => {
                let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
                self.dual_slope(i, [j, k, l]) - self.dual_slope(j, [i, k, l])
            }
            _ => self.values.entropy.get(at).clone(),
        }
    }

    /// ∂_i Γ̃_jkl = ∂_i Γ⁽⁰⁾_jkl + ∂_i T_jkl/2.
    fn dual_slope(&self, i: usize, [j, k, l]: [usize; 3]) -> R {
        let of_levi_civita = levi_civita(j, k, l, |a, b, c| {
            self.hessian[i.max(a)][i.min(a)][[b, c]].clone()
        });
        of_levi_civita + self.slopes[i].cubic[[j, k, l]].clone() / 2.0
    }
}
