//! A kernel's formulas as one batch.
//!
//! The batch's first outputs are the kernel's columns. The others must be positive for those to stand: the excess of
//! each range and guard, and the leading principal minors of a metric that is not known to be definite.

use std::sync::Arc;

use crate::definition::{Definition, Domain, Source, Symbol};
use crate::engine::conditions::guards;
use crate::engine::engines::{BatchKey, Engines, Spelling};
use crate::error::{ErrorKind, Result};
use crate::expr::{Condition, Expr};
use crate::geometry::{Part, Quantity};
use crate::numeric::linear;
use crate::real::Field;
use crate::tape::batch::{Columns, KnownSign, Signature};
use crate::tape::{Batch, Graph, Wire};

/// The algebra's work, in counted operations, on rewriting all the formulas to keep their digits at large arguments.
const RESPELLING_WORK: i64 = 100_000;

/// What a kernel computes.
#[derive(Clone, Debug)]
pub(super) struct Specification {
    pub engines: Engines,
    pub quantities: Vec<Quantity>,
    pub alpha: Expr,
    pub columns: Columns,
}

impl Specification {
    /// The batch, if every entry has a closed form that needs no further check of the model.
    pub(super) fn batch(&self, spelling: Spelling) -> Result<Option<Arc<Batch>>> {
        let key = BatchKey {
            quantities: self.quantities.clone(),
            alpha: self.alpha.clone(),
            is_decimal: self.columns == Columns::Rounded,
            spelling,
        };

        self.engines
            .batches()
            .get(key, || match self.compile(spelling) {
                // What stops the formulas may not stop the numbers, and each point will give its own verdict.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotComputed | ErrorKind::DoesNotExist
                    ) =>
                {
                    Ok(None)
                }
                compiled => Ok(compiled?.map(Arc::new)),
            })
    }

    /// `None` if an entry has no formula, the model is not proved sound, or `spelling` is nothing new.
    fn compile(&self, spelling: Spelling) -> Result<Option<Batch>> {
        let domain = self.engines.domain();
        let names = domain.names();
        let graph = Graph::new();
        let inputs = graph.inputs(names.len());

        let mut conditions = domain.inequalities.clone();
        let mut minors = Vec::new();
        let mut formulas = Vec::new();
        for group in self.engines.groups(&self.quantities)? {
            let definition = &group.engine.definition;
            let derived = group.engine.formulas(&group.parts, &self.alpha)?;
            conditions.extend(guards(definition, &derived));

            if !is_fisher(definition) {
                let Some(metric) = derived
                    .part(Part::METRIC)
                    .and_then(|metric| metric.complete())
                else {
                    return Ok(None);
                };
                let metric = graph.compile(metric.entries(), &names, &inputs);
                minors.extend(leading_minors(&metric, domain.dimension));
            }
            formulas.push((group.parts, derived));
        }

        let entries_of = |quantity: &Quantity| {
            let part = Part::Quantity(*quantity);
            let (_, derived) = formulas.iter().find(|(parts, _)| parts.contains(&part))?;
            if derived.is_proved {
                derived.entries(&[part])
            } else {
                None
            }
        };
        let entries: Option<Vec<_>> = self.quantities.iter().map(entries_of).collect();
        let Some(mut exprs) = entries.and_then(|entries| spelt(entries.concat(), spelling, domain))
        else {
            return Ok(None);
        };

        let stored = exprs.len();
        exprs.extend(conditions.iter().map(Condition::excess));
        let outputs = [graph.compile(&exprs, &names, &inputs), minors].concat();
        // What must be positive and is always zero would leave every point in doubt.
        if outputs[stored..].iter().any(Field::is_zero) {
            return Ok(None);
        }

        let signs: Vec<KnownSign> = domain.symbols.iter().map(sign_in_range).collect();
        let signature = Signature {
            fixed: &[],
            signs: &signs,
            columns: self.columns,
            stored,
        };
        Ok(Some(Batch::compile(&graph.tape(&outputs), &signature)))
    }
}

/// Fisher information is never indefinite, and where it is singular a formula that needs its inverse is undefined.
/// So it needs no test.
fn is_fisher(definition: &Definition) -> bool {
    matches!(&definition.source, Source::Distribution(_, functional) if functional.is_kl())
}

/// By Sylvester's criterion, these are all positive exactly if the `n` by `n` `matrix` is positive definite.
fn leading_minors(matrix: &[Wire], n: usize) -> Vec<Wire> {
    let minor = |size: usize| {
        let rows = matrix.chunks(n).take(size).map(|row| row[..size].to_vec());
        // With all pivots of equal merit no rows are exchanged, so the determinant has its right sign.
        let (_, determinant) = linear::solve(rows.collect(), |_| Some(0.0))?;
        Some(determinant)
    };
    (1..=n).filter_map(minor).collect()
}

/// `None` if `spelling` would be no different from the shortest.
fn spelt(entries: Vec<Expr>, spelling: Spelling, domain: &Domain) -> Option<Vec<Expr>> {
    match spelling {
        Spelling::Shortest => Some(entries),
        Spelling::ForLargeArguments => domain
            .algebra_of_point(RESPELLING_WORK)
            .without_leading_terms(&entries),
    }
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
