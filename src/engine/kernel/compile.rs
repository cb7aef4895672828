//! A kernel's formulas as one batch.
//!
//! The batch's first outputs are the kernel's columns. The others must be positive for those to stand: the excess of
//! each range and guard, and the leading principal minors of a metric that is not known to be definite.

use std::sync::Arc;

use super::integrals::Integrals;
use super::stable::StableForms;
use crate::definition::{Point, Symbol};
use crate::engine::conditions::guards;
use crate::engine::engines::{BatchKey, Engines};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Condition, Expr, Name};
use crate::geometry::symbolic::Completion;
use crate::geometry::{Derived, Indices, Part, Quantity};
use crate::numeric::linear;
use crate::real::Field;
use crate::tape::batch::{Columns, Computed, KnownSign, Signature};
use crate::tape::{Batch, Graph, Tape};

/// What a kernel computes.
#[derive(Clone, Debug)]
pub(super) struct Specification {
    pub engines: Engines,
    pub quantities: Vec<Quantity>,
    pub alpha: Expr,
    pub columns: Columns,
}

/// What a kernel computes, as formulas.
pub(super) struct Formulas {
    pub columns: Vec<Column>,
    /// What must be positive for the ranges and guards to hold.
    pub excesses: Vec<Expr>,
    /// The entries of each metric that must be shown to be definite.
    pub metrics: Vec<Vec<Expr>>,
    /// Whether the model is proved sound.
    pub is_proved: bool,
}

impl Formulas {
    pub(super) fn each_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let columns = self.columns.iter_mut();
        let columns = columns.flat_map(|own| [&mut own.formula, &mut own.squared_size]);
        let metrics = self.metrics.iter_mut().flatten();
        columns.chain(&mut self.excesses).chain(metrics)
    }
}

pub(super) struct Column {
    pub formula: Expr,
    /// The square of its size in an orthonormal frame, or 0 if that is not known.
    pub squared_size: Expr,
}

impl Specification {
    fn key(&self) -> BatchKey {
        BatchKey {
            quantities: self.quantities.clone(),
            alpha: self.alpha.clone(),
            is_decimal: self.columns == Columns::Rounded,
        }
    }

    /// The point that has these inputs.
    pub(super) fn point(&self, values: Vec<f64>) -> Point {
        match self.columns {
            Columns::Exact => Point::new(values),
            Columns::Rounded => Point::decimal(values),
        }
    }

    /// The batch, if every entry has a closed form that needs no further check of the model.
    pub(super) fn batch(&self) -> Result<Option<Arc<Batch>>> {
        self.engines.batches().get(self.key(), || {
            let names = self.engines.domain().names();
            let formulas = self.formulas(Completion::ClosedForms)?;
            let proved = formulas.filter(|own| own.is_proved);
            let batch = proved.and_then(|own| self.compile(&own, &names, Computed::default()));
            Ok(batch.map(Arc::new))
        })
    }

    /// The formulas in integrals and sums, if every entry has one.
    pub(super) fn integrals(&self) -> Result<Option<Arc<Integrals>>> {
        self.engines.integrals().get(self.key(), || {
            let formulas = self.formulas(Completion::Integrals)?;
            Ok(formulas
                .and_then(|own| Integrals::new(self, own))
                .map(Arc::new))
        })
    }

    /// The forms for the points that the batch flags. They are sought when the first such point is met.
    pub(super) fn stable_forms(&self) -> Result<Arc<StableForms>> {
        self.engines.stable_forms().get(self.key(), || {
            let domain = self.engines.domain();
            let forms = self
                .formulas(Completion::ClosedForms)?
                .and_then(|own| StableForms::new(domain, own));
            Ok(Arc::new(forms.unwrap_or_default()))
        })
    }

    /// `None` if an entry has no formula.
    fn formulas(&self, completion: Completion) -> Result<Option<Formulas>> {
        let mut conditions = self.engines.domain().inequalities.clone();
        let mut metrics = Vec::new();
        let mut formulas = Vec::new();
        for group in self.engines.groups(&self.quantities)? {
            let definition = &group.engine.definition;
            let derived = match completion {
                Completion::ClosedForms => group.engine.formulas(&group.parts, &self.alpha),
                _ => group.engine.complete_formulas(&group.parts, &self.alpha),
            };
            // What stops the formulas may not stop the numbers, and each point will give its own verdict.
            let derived = match derived {
                Err(error) if is_only_of_formulas(&error, completion) => return Ok(None),
                derived => derived?,
            };
            conditions.extend(guards(definition, &derived));

            // Fisher information is never indefinite, and where it is singular a formula that needs its inverse is
            // undefined. So it needs no test.
            if !definition.is_fisher() {
                let Some(metric) = derived
                    .part(Part::METRIC)
                    .and_then(|metric| metric.complete())
                else {
                    return Ok(None);
                };
                metrics.push(metric.entries().to_vec());
            }
            formulas.push((group.parts, derived));
        }

        let entries_of = |quantity: &Quantity| {
            let part = Part::Quantity(*quantity);
            let (_, derived) = formulas.iter().find(|(parts, _)| parts.contains(&part))?;
            columns_of(derived, part)
        };
        let entries: Option<Vec<_>> = self.quantities.iter().map(entries_of).collect();
        Ok(entries.map(|entries| Formulas {
            columns: entries.into_iter().flatten().collect(),
            excesses: conditions.iter().map(Condition::excess).collect(),
            metrics,
            is_proved: formulas.iter().all(|(_, derived)| derived.is_proved),
        }))
    }

    /// From `names` to `leading`, and then to all that must be positive for `formulas` to hold.
    pub(super) fn tape(
        &self,
        leading: Vec<Expr>,
        formulas: &Formulas,
        names: &[Name],
    ) -> Option<Tape> {
        let domain = self.engines.domain();
        let graph = Graph::new();
        let inputs = graph.inputs(names.len());

        let mut minors = Vec::new();
        for metric in &formulas.metrics {
            let metric = graph.compile(metric, names, &inputs);
            minors.extend(leading_minors(&metric, domain.dimension));
        }

        let count = leading.len();
        let exprs = [leading, formulas.excesses.clone()].concat();
        let outputs = [graph.compile(&exprs, names, &inputs), minors].concat();
        // What must be positive and is always zero would leave every point in doubt.
        (!outputs[count..].iter().any(Field::is_zero)).then(|| graph.tape(&outputs))
    }

    /// The last of `names` are the `computed` columns.
    pub(super) fn compile(
        &self,
        formulas: &Formulas,
        names: &[Name],
        computed: Computed,
    ) -> Option<Batch> {
        let columns = formulas.columns.iter().map(|own| own.formula.clone());
        let tape = self.tape(columns.collect(), formulas, names)?;

        let signs: Vec<KnownSign> = self
            .engines
            .domain()
            .symbols
            .iter()
            .map(sign_in_range)
            .collect();
        let signature = Signature {
            fixed: &[],
            signs: &signs,
            columns: self.columns,
            computed,
            stored: formulas.columns.len(),
        };
        Some(Batch::compile(&tape, &signature))
    }
}

/// Whether the numeric route may answer in spite of `error`. Integrals are only a quicker way to its answers.
fn is_only_of_formulas(error: &Error, completion: Completion) -> bool {
    completion != Completion::ClosedForms
        || matches!(
            error.kind(),
            ErrorKind::NotComputed | ErrorKind::DoesNotExist
        )
}

/// The distinct entries of `part`, if they all have formulas.
fn columns_of(derived: &Derived, part: Part) -> Option<Vec<Column>> {
    let tensor = derived.part(part)?;
    let squared_size = |indices: &[usize]| {
        let metric = derived.part(Part::METRIC)?;
        let powers = indices.iter().zip(part.shape().variances());
        let factors = powers
            .map(|(index, power)| Some(metric[[*index, *index]].as_ref()?.pow(i64::from(*power))));
        let factors: Vec<Expr> = factors.collect::<Option<_>>()?;
        (!factors.is_empty()).then(|| Expr::product(factors))
    };

    let column = |indices: Indices| {
        Some(Column {
            formula: tensor.get(&indices).clone()?,
            squared_size: squared_size(&indices).unwrap_or_else(|| 0.into()),
        })
    };
    part.shape()
        .distinct(tensor.dimension())
        .map(column)
        .collect()
}

/// By Sylvester's criterion, these are all positive exactly if the `n` by `n` `matrix` is positive definite.
pub(super) fn leading_minors<F: Field>(matrix: &[F], n: usize) -> Vec<F> {
    let minor = |size: usize| {
        let rows = matrix.chunks(n).take(size).map(|row| row[..size].to_vec());
        // With all pivots of equal merit no rows are exchanged, so the determinant has its right sign.
        let (_, determinant) = linear::solve(rows.collect(), |_| Some(0.0))?;
        Some(determinant)
    };
    (1..=n).filter_map(minor).collect()
}

/// The sign that the range of `symbol` gives it, if any.
fn sign_in_range(symbol: &Symbol) -> KnownSign {
    let [low, high] = symbol.interval();
    match (low >= 0.0, high <= 0.0) {
        (true, false) => KnownSign::Positive,
        (false, true) => KnownSign::Negative,
        _ => KnownSign::Unknown,
    }
}
