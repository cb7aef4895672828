//! From the primitive arrays to any array, and from exact values to written formulas.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::derived::Derived;
use super::geometries::Geometries;
use super::in_parts::{InParts, Written};
use super::primitives::{BASE_WORK, Completion, Symbolic, has_unknown, work_limit};
use crate::algebra::Exact;
use crate::budget::{self, Stage, Task};
use crate::definition::Source;
use crate::error::{Cause, Error, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::connection::Geometry;
use crate::geometry::quantity::{Part, Quantity};
use crate::geometry::support::suits_product_rule;
use crate::geometry::tensor::Tensor;
use crate::integrate::exact::{Conditions, Measure};
use crate::real::Field;

/// A total is clearly not 1 if it is out by more than the reciprocal of this, which quadrature can confirm.
const CLEAR_GAP_RECIPROCAL: i64 = 100_000_000;

/// The algebra's work on an array that needs the inverse of a metric in named integrals. It is enough where much
/// cancels, and otherwise named parts read better.
const WORK_IN_INTEGRALS: i64 = 10_000;
/// For the same reason, such an entry of more terms is not written out.
const MAX_WEIGHT_IN_INTEGRALS: usize = 24;

/// Whether `part` needs the cubic tensor T, and not only the metric and its derivatives.
pub(crate) fn needs_cubic(part: Part, alpha: &Expr) -> bool {
    let is_levi_civita =
        alpha.is_zero() && part != Part::Curl && part.quantity().depends_on_alpha();
    let is_beyond_metric = |own: &Part| !matches!(*own, Part::METRIC | Part::ENTROPY);
    !is_levi_civita && Part::primitives(&[part]).iter().any(is_beyond_metric)
}

impl<'a> Symbolic<'a> {
    /// Formulas for `parts`, and for whatever else their verification needs.
    pub(crate) fn derive(&self, parts: &[Part], alpha: &Expr) -> Result<Derived> {
        let parts = self.with_parts_for_verification(parts, alpha);

        // Each entry counts twice: when its array has been worked out, and when it has been written.
        let size = |part: Part| part.shape().size(self.domain.dimension);
        let entries: u64 = parts.iter().map(|part| size(*part)).sum();
        let task = Task::begin(Stage::Deriving, entries.saturating_mul(2));

        self.with_geometries(&parts, alpha, |geometries| {
            self.derive_in(geometries, &parts, alpha, &task, size)
        })
    }

    /// As [`Symbolic::derive`], where each part advances `task` by its `size`.
    fn derive_in(
        &self,
        geometries: &Geometries<'_, 'a>,
        parts: &[Part],
        alpha: &Expr,
        task: &Task,
        size: impl Fn(Part) -> u64,
    ) -> Result<Derived> {
        let geometry = |part: Part| self.geometry_for(geometries, part, alpha);
        let mut exact = Vec::new();
        for &part in parts {
            exact.push(self.tensor(geometry(part), part)?);
            task.advance(size(part));
        }

        let abandoned = self.algebra.abandoned();
        let mut written = self.write_all(&exact, task)?;
        let is_too_long = self.algebra.abandoned() > abandoned;

        let mut in_parts = InParts::default();
        if self.completion == Completion::Integrals {
            let arrays = parts
                .iter()
                .zip(&mut written)
                .map(|(&part, formulas)| Written {
                    part,
                    geometry: geometry(part),
                    formulas,
                });
            in_parts = self.in_parts(arrays.collect(), alpha);
            budget::check()?;
        }

        let mut limited = Vec::new();
        for (&part, tensor) in parts.iter().zip(&exact) {
            // A known entry has no formula if it is too long, or else has a function that the language does not.
            let is_limited = if has_unknown(tensor) {
                self.is_limited(part, alpha)
            } else {
                is_too_long
            };
            if is_limited {
                limited.push(part);
            }
        }

        let formulas = || written.iter().flat_map(Tensor::entries);
        let has_open_expectation = parts
            .iter()
            .zip(&written)
            .any(|(part, formulas)| part.is_primitive() && formulas.entries().contains(&None));
        let scores = if has_open_expectation {
            self.written_scores()
        } else {
            None
        };
        let conditions = self.conditions();
        let is_proved = self.is_proved.get();
        let needs_total = !is_proved && formulas().any(Option::is_some);

        Ok(Derived {
            parts: parts.iter().copied().zip(written).collect(),
            in_parts,
            limited,
            divergent: self.divergent_moments(),
            integral_conditions: conditions.len(),
            conditions,
            is_proved,
            is_regular: self.is_regular(),
            excess_of_total: if needs_total {
                self.excess_of_total()
            } else {
                None
            },
            simplified: self.simplified.clone(),
            scores: scores.unwrap_or_default(),
            standardisations: self
                .named_integrals()
                .and_then(|named| named.standardisations())
                .unwrap_or_default(),
        })
    }

    /// No formulas, but what is known of a distribution's total. It is to be called before any expectation is taken.
    pub(crate) fn derive_total(&self) -> Derived {
        let conditions = self.conditions();
        let is_proved = match &self.family {
            Some(family) => family.is_proved,
            None => self.algebra.afresh(BASE_WORK, || self.is_sound_list()),
        };

        Derived {
            parts: Vec::new(),
            in_parts: InParts::default(),
            limited: Vec::new(),
            divergent: Vec::new(),
            integral_conditions: conditions.len(),
            conditions,
            is_proved,
            is_regular: self.is_regular(),
            excess_of_total: self.excess_of_total(),
            simplified: self.simplified.clone(),
            scores: Vec::new(),
            standardisations: Vec::new(),
        }
    }

    /// Whether the source is a list of probabilities that is proved to be one.
    fn is_sound_list(&self) -> bool {
        let Source::Distribution(distribution, _) = &self.simplified else {
            return false;
        };
        let list = distribution.probabilities.iter().flatten();
        let mut probabilities = list.map(|p| self.algebra.import(p));

        // Unless they are to be normalised, the model's inequalities keep them positive.
        if distribution.normalize {
            probabilities.all(Exact::is_positive)
        } else {
            self.algebra.sum(probabilities).is_one()
        }
    }

    fn is_regular(&self) -> bool {
        self.family.as_ref().is_none_or(|family| family.is_regular)
    }

    /// `parts`, after the metric, and with T if the others can be checked only through g and T.
    fn with_parts_for_verification(&self, parts: &[Part], alpha: &Expr) -> Vec<Part> {
        if parts == [Part::ENTROPY] {
            return parts.to_vec();
        }

        let mut all = IndexSet::from([Part::METRIC]);
        all.extend(parts);

        // Past a moving kink, and in many variables, quadrature gives only g and T. The rest is checked through those.
        let is_indirect = !self.is_regular()
            || matches!(&self.simplified, Source::Distribution(distribution, _) if suits_product_rule(distribution));
        if is_indirect && parts.iter().any(|part| needs_cubic(*part, alpha)) {
            all.insert(Part::CUBIC);
        }
        all.into_iter().collect()
    }

    /// The exact arrays, or an error if one needs the inverse of a metric that is singular everywhere.
    pub(crate) fn tensors(&self, parts: &[Part], alpha: &Expr) -> Result<Vec<Tensor<Exact<'a>>>> {
        self.with_geometries(parts, alpha, |geometries| {
            let tensor = |&part| self.tensor(self.geometry_for(geometries, part, alpha), part);
            parts.iter().map(tensor).collect()
        })
    }

    fn tensor(&self, geometry: &Geometry<'_, Exact<'a>>, part: Part) -> Result<Tensor<Exact<'a>>> {
        let is_in_integrals = part.inverts_metric() && {
            let metric = self.primitive(Part::METRIC);
            metric
                .entries()
                .iter()
                .any(|entry| self.has_integrals(*entry))
        };
        let limit = if is_in_integrals {
            WORK_IN_INTEGRALS
        } else {
            work_limit(self.domain.dimension)
        };
        let found = self.algebra.afresh(limit, || geometry.part(part));
        budget::check()?;

        // An entry that is not known is never taken for zero, so this is a proof.
        let Some(tensor) = found else {
            let quantity = part.quantity();
            let message = format!(
                "`{quantity}` does not exist, because the metric is singular at every point"
            );
            return Err(Error::nonexistent(message).caused_by(Cause::Singular));
        };
        if !part.inverts_metric() {
            return Ok(tensor);
        }

        let tensor = tensor.map(|entry| {
            if entry.weight() > MAX_WEIGHT_IN_INTEGRALS && self.has_integrals(*entry) {
                self.algebra.unknown()
            } else {
                entry.reduced_over_roots()
            }
        });
        if part.quantity() != Quantity::Volume {
            return Ok(tensor);
        }

        let root = |determinant: &Exact<'a>| {
            self.algebra.assume(*determinant);
            determinant.sqrt()
        };
        Ok(self.algebra.afresh(BASE_WORK, || tensor.map(root)))
    }

    /// Whether `part` is taken from the metric alone, so that it neither needs T nor inherits its conditions.
    /// An exponential family's T always exists, and is the shorter way.
    pub(super) fn is_riemannian(&self, part: Part, alpha: &Expr) -> bool {
        let needs_integrals = self
            .family
            .as_ref()
            .is_some_and(|family| family.exponential.is_none() || !family.is_regular);
        needs_integrals && part.quantity().depends_on_alpha() && !needs_cubic(part, alpha)
    }

    /// The primitive arrays from which `part` follows by arithmetic and differentiation alone.
    fn ingredients(&self, part: Part, alpha: &Expr) -> Vec<Part> {
        match part {
            _ if self.is_riemannian(part, alpha) => vec![Part::METRIC],
            Part::GAMMA | Part::GAMMA_DUAL | Part::Curl if self.family.is_some() => {
                vec![Part::METRIC, Part::CUBIC]
            }
            Part::Curl => vec![Part::GAMMA_DUAL],
            _ if part.is_primitive() => Vec::new(),
            _ => Part::primitives(&[part]),
        }
    }

    /// Whether the unknown entries of `part` are unknown for want of work alone.
    fn is_limited(&self, part: Part, alpha: &Expr) -> bool {
        if self.has_run_out_in(part) {
            return true;
        }

        // Arithmetic on known formulas fails only at the limit.
        let ingredients = self.ingredients(part, alpha);
        let is_whole_or_limited =
            |own: &Part| !self.is_partial(*own) || self.is_limited(*own, alpha);
        !ingredients.is_empty() && ingredients.iter().all(is_whole_or_limited)
    }

    /// Each entry as a formula. Equal entries are written once.
    fn write_all(
        &self,
        tensors: &[Tensor<Exact<'a>>],
        task: &Task,
    ) -> Result<Vec<Tensor<Option<Expr>>>> {
        let mut written: FxHashMap<Exact<'a>, Option<Expr>> = FxHashMap::default();
        let mut write = |entry: &Exact<'a>| {
            budget::check()?;
            let formula = written.entry(*entry).or_insert_with(|| self.write(*entry));
            task.advance(1);
            Ok(formula.clone())
        };
        tensors
            .iter()
            .map(|tensor| tensor.try_map(&mut write))
            .collect()
    }

    /// `value` as a formula to show, if the language can write it.
    pub(crate) fn write(&self, value: Exact<'a>) -> Option<Expr> {
        let formula = self.under_conditions(value).unwrap_or(value).to_formula()?;
        Some(
            self.with_integrals(&formula)?
                .avoiding(&self.domain.names()),
        )
    }

    /// `value` read anew under the conditions of the integrals, if there are any. They settle signs, and so the
    /// arguments of Γ, that were open while the integrals were taken.
    fn under_conditions(&self, value: Exact<'a>) -> Option<Exact<'a>> {
        let excesses = self.family.as_ref()?.conditions.all();
        if excesses.is_empty() {
            return None;
        }

        self.algebra.afresh(BASE_WORK, || {
            for excess in excesses {
                self.algebra.assume(excess);
            }
            self.algebra.import(&value.to_plain_expr()?).known()
        })
    }

    /// The formula of each score l_i = ∂_i log p, if the model is a density and all can be written.
    fn written_scores(&self) -> Option<Vec<Expr>> {
        let family = self.family.as_ref()?;
        (0..self.domain.dimension)
            .map(|i| self.write(family.score(&[i])))
            .collect()
    }

    /// What the integrals need, unless it holds throughout the ranges.
    pub(crate) fn conditions(&self) -> Vec<Condition> {
        let mut conditions = Vec::new();
        for excess in self
            .family
            .iter()
            .flat_map(|family| family.conditions.all())
        {
            // One that cannot be written becomes 0 > 0, which holds nowhere.
            let excess = excess.to_plain_expr().unwrap_or_else(|| 0.into());
            let always_holds = self
                .domain
                .sign_over_ranges(&excess)
                .is_some_and(|sign| sign.is_gt());
            if !always_holds {
                conditions.push(Condition::positive(&excess.avoiding(&self.domain.names())));
            }
        }
        conditions
    }

    /// (total − 1)² − 10⁻¹⁶, which is positive where the total is clearly not 1. See [`Derived::excess_of_total`].
    pub(crate) fn excess_of_total(&self) -> Option<Expr> {
        let Source::Distribution(distribution, _) = &self.simplified else {
            return None;
        };
        if distribution.normalize || self.family.as_ref().is_some_and(|family| family.is_proved) {
            return None;
        }

        let algebra = self.algebra;
        let total = algebra.afresh(BASE_WORK, || match &distribution.probabilities {
            Some(list) => algebra.sum(list.iter().map(|p| algebra.import(p))),
            None => Measure::new(algebra, &distribution.density, &distribution.variables)
                .integral(&[], &Conditions::default()),
        });

        let gap = total - 1;
        if gap.is_zero() {
            return None;
        }
        Some(gap.to_plain_expr()?.pow(2) - Expr::fraction(1, CLEAR_GAP_RECIPROCAL.pow(2)))
    }
}
