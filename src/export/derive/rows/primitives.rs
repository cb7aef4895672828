//! The primitive arrays of a model with covariates, from those of the model in its predictors.
//!
//! With J_i = ∂η/∂θ_i and H_ij = ∂²η/∂θ_i∂θ_j, and with capitals for the smaller model's arrays, each of whose indices
//! is the owner of the one that is written:
//!
//! ```text
//! g_ij     = G_ij J_i J_j                          and T likewise
//! ∂_k g_ij = ∂_k G_ij J_i J_j J_k + G_ij (H_ik J_j + J_i H_jk)
//! Γ_ijk    = Γ_ijk J_i J_j J_k + G_ik H_ij J_k     and Γ̃ likewise
//! B_ijkl   = B_ijkl J_i J_j J_k J_l + A_ijkl − A_jikl
//! A_ijkl   = Γ_ilk J_i J_l H_jk − Γ̃_ikl J_i J_k H_jl + G_kl H_jk H_il
//! ```

use rustc_hash::FxHashMap;

use super::mean::Mean;
use crate::algebra::Algebra;
use crate::budget;
use crate::engine::{Evidence, refuse_missing};
use crate::error::Result;
use crate::export::derive::conditions::{definite, kinks, off};
use crate::export::derive::pullback::Pullback;
use crate::export::derive::slope::slope;
use crate::export::derive::unexportable;
use crate::export::functions::Function;
use crate::expr::{Condition, Expr};
use crate::geometry::symbolic::{Completion, needs_cubic};
use crate::geometry::{Part, Quantity, Shape, Tensor};

/// The algebra's work on all the derivatives of the smaller model's arrays. Those past it are not simplified.
const SLOPES_WORK: i64 = 1_500_000;

/// The verified arrays of the smaller model that one function needs.
pub(super) struct Primitives<'a> {
    pub pullback: &'a Pullback<'a>,
    /// In the smaller model's own names.
    arrays: FxHashMap<Part, Tensor<Expr>>,
    /// H_ij, if the function needs it.
    curvatures: Tensor<Expr>,
    /// Whether Levi-Civita's connection stands for both Γ and Γ̃, as it may if the function needs no other.
    pub is_self_dual: bool,
    /// What each row must meet.
    pub conditions: Vec<Condition>,
    pub evidence: Evidence,
    algebra: Algebra,
}

impl<'a> Primitives<'a> {
    pub(super) fn derive(
        pullback: &'a Pullback<'a>,
        function: Function,
        alpha: &Expr,
        completion: Completion,
    ) -> Result<Self> {
        let engine = pullback.smaller;
        let part = Part::Quantity(function.basis());
        let is_self_dual = !needs_cubic(part, alpha);

        // The curl is a derivative of Γ̃, and is taken here.
        let mut needed = Part::primitives(&[part]);
        needed.retain(|own| *own != Part::Curl && (part != Part::ENTROPY || *own == part));
        let source_of = |own: Part| match own {
            Part::GAMMA | Part::GAMMA_DUAL if is_self_dual => Part::Quantity(Quantity::GammaAlpha),
            _ => own,
        };
        let mut sources: Vec<Part> = needed.iter().copied().map(source_of).collect();
        sources.dedup();
        let levi_civita = Expr::from(0);
        let mut verified = engine.shown_formulas(&sources, &levi_civita)?;
        if verified.entries(&sources).is_none() {
            verified = engine.completed_formulas(&sources, &levi_civita, completion)?;
        }

        let mut arrays = FxHashMap::default();
        let mut evidence = Evidence::Compared;
        for own in needed {
            let source = source_of(own);
            let Some(array) = verified.part(source).and_then(Tensor::complete) else {
                let error = refuse_missing(engine, &verified, source, &levi_civita);
                return Err(unexportable(function, error));
            };
            arrays.insert(own, array);
            let of_source = verified.verification.evidence(source);
            evidence = evidence.min(of_source.unwrap_or(Evidence::Consistent));
        }

        let definition = &*engine.definition;
        let mut conditions = verified.conditions.clone();
        conditions.extend(kinks(definition, &verified).iter().map(off));
        if let Some(metric) = arrays.get(&Part::METRIC) {
            // One row's metric may be singular, whatever the function.
            let of_metric = Quantity::Metric.into();
            conditions.extend(definite(
                definition,
                &verified.conditions,
                metric,
                of_metric,
            ));
        }
        let mut conditions = pullback.conditions(&conditions);
        conditions.extend(pullback.off_kinks());

        let is_curved = arrays.contains_key(&Part::GAMMA)
            || arrays.contains_key(&Part::GAMMA_DUAL)
            || matches!(
                function,
                Function::MetricDerivatives | Function::LogJeffreysGradient
            );
        let curvature = |at: &[usize]| match is_curved {
            true => pullback.curvature(at[0], at[1]),
            false => Ok(0.into()),
        };
        Ok(Self {
            pullback,
            arrays,
            curvatures: filled(Part::METRIC.shape(), pullback.whole.dimension, curvature)?,
            is_self_dual,
            conditions,
            evidence,
            algebra: definition.domain.algebra_of_point(SLOPES_WORK),
        })
    }

    /// The mean of the metric. It is zero if only the entropy is wanted, which needs none.
    pub(super) fn metric(&self, mean: &Mean) -> Tensor<Expr> {
        let metric = self.lifted(Part::METRIC);
        let entry = |at: &[usize]| self.pulled(mean, &metric, at);
        Part::METRIC
            .shape()
            .fill_field(self.pullback.whole.dimension, &0.into(), entry)
    }

    /// The mean of a primitive `part`.
    pub(super) fn array(&self, part: Part, mean: &Mean) -> Result<Tensor<Expr>> {
        let metric = self.lifted(Part::METRIC);
        match part {
            Part::GAMMA | Part::GAMMA_DUAL => {
                let connection = self.lifted(part);
                self.fill(part.shape(), |at| {
                    let [i, j, k] = [at[0], at[1], at[2]];
                    let bend = [&self.curvatures[[i, j]], &self.pullback.slopes[k]];
                    self.pulled(mean, &connection, at)
                        + mean.of(self.entry(&metric, &[i, k]), &bend)
                })
            }
            Part::Curl => self.curl(mean),
            _ => {
                let tensor = self.lifted(part);
                self.fill(part.shape(), |at| self.pulled(mean, &tensor, at))
            }
        }
    }

    /// The mean of ∂_k g_ij.
    pub(super) fn metric_derivatives(&self, mean: &Mean) -> Result<Tensor<Expr>> {
        let shape = Function::MetricDerivatives.shape();
        let own = &self.arrays[&Part::METRIC];
        let derivatives = self.lifted_array(shape, |at| self.slope(own.get(&at[..2]), at[2]))?;
        let metric = self.lifted(Part::METRIC);

        self.fill(shape, |at| {
            let weight = self.entry(&metric, &at[..2]);
            let bend = |i: usize, j: usize| {
                mean.of(
                    weight,
                    &[&self.curvatures[[i, at[2]]], &self.pullback.slopes[j]],
                )
            };
            self.pulled(mean, &derivatives, at) + bend(at[0], at[1]) + bend(at[1], at[0])
        })
    }

    fn curl(&self, mean: &Mean) -> Result<Tensor<Expr>> {
        let own = &self.arrays[&Part::GAMMA_DUAL];
        let curl = self.lifted_array(Part::Curl.shape(), |at| {
            let slope = |a: usize, b: usize| self.slope(&own[[b, at[2], at[3]]], a);
            Ok(slope(at[0], at[1])? - slope(at[1], at[0])?)
        })?;
        let [metric, gamma, dual] =
            [Part::METRIC, Part::GAMMA, Part::GAMMA_DUAL].map(|own| self.lifted(own));

        let slopes = &self.pullback.slopes;
        let bend = |i: usize, j: usize, k: usize, l: usize| {
            let h = |a: usize, b: usize| &self.curvatures[[a, b]];
            mean.of(
                self.entry(&gamma, &[i, l, k]),
                &[&slopes[i], &slopes[l], h(j, k)],
            ) - mean.of(
                self.entry(&dual, &[i, k, l]),
                &[&slopes[i], &slopes[k], h(j, l)],
            ) + mean.of(self.entry(&metric, &[k, l]), &[h(j, k), h(i, l)])
        };
        self.fill(Part::Curl.shape(), |at| {
            let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
            self.pulled(mean, &curl, at) + bend(i, j, k, l) - bend(j, i, k, l)
        })
    }

    /// The derivative of a formula of the smaller model, in its parameter `index`.
    fn slope(&self, formula: &Expr, index: usize) -> Result<Expr> {
        let name = &self.pullback.smaller.definition.domain.symbols[index].name;
        slope(&self.algebra, formula, name)
    }

    /// An array of the smaller model, in the names of the whole one. One that was not needed is zero.
    fn lifted(&self, part: Part) -> Tensor<Expr> {
        match self.arrays.get(&part) {
            Some(array) => array.map(|entry| self.pullback.lifted(entry)),
            None => part
                .shape()
                .fill_field(self.pullback.rank(), &0.into(), |_| 0.into()),
        }
    }

    /// The same, from its distinct entries.
    fn lifted_array(
        &self,
        shape: Shape,
        entry: impl Fn(&[usize]) -> Result<Expr>,
    ) -> Result<Tensor<Expr>> {
        filled(shape, self.pullback.rank(), |at| {
            Ok(self.pullback.lifted(&entry(at)?))
        })
    }

    /// The entry of an array of the smaller model that the indices `at` of the whole one stand for.
    fn entry<'t>(&self, array: &'t Tensor<Expr>, at: &[usize]) -> &'t Expr {
        array.get(&self.pullback.owners(at))
    }

    /// The mean of that entry times the slope of each index, which is how a tensor is pulled back.
    fn pulled(&self, mean: &Mean, array: &Tensor<Expr>, at: &[usize]) -> Expr {
        let mut sorted = at.to_vec();
        sorted.sort_unstable();
        let slopes: Vec<&Expr> = sorted.iter().map(|i| &self.pullback.slopes[*i]).collect();
        mean.of(self.entry(array, at), &slopes)
    }

    fn fill(&self, shape: Shape, entry: impl Fn(&[usize]) -> Expr) -> Result<Tensor<Expr>> {
        filled(shape, self.pullback.whole.dimension, |at| Ok(entry(at)))
    }
}

/// An array from its distinct entries, unless one fails or the work is stopped.
fn filled(
    shape: Shape,
    n: usize,
    entry: impl Fn(&[usize]) -> Result<Expr>,
) -> Result<Tensor<Expr>> {
    let mut distinct = Vec::new();
    for at in shape.distinct(n) {
        budget::check()?;
        distinct.push(entry(&at)?);
    }

    let mut distinct = distinct.into_iter();
    Ok(shape.fill_field(n, &0.into(), |_| {
        distinct.next().unwrap_or_else(|| 0.into())
    }))
}
