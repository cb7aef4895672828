//! The result of a derivation.

use super::in_parts::InParts;
use crate::definition::Source;
use crate::expr::{Condition, Expr};
use crate::geometry::obstacle::Obstacle;
use crate::geometry::quantity::Part;
use crate::geometry::tensor::Tensor;
use crate::integrate::named::Standardisation;

/// Formulas for some arrays of a model, and what the algebra found on the way. They are not yet verified.
#[derive(Clone, Debug)]
pub(crate) struct Derived {
    /// The metric, and then the others. The entropy, if asked for alone, comes without it. An entry with no closed
    /// form is `None`.
    pub parts: Vec<(Part, Tensor<Option<Expr>>)>,
    /// Other forms of the long entries, in named parts.
    pub in_parts: InParts,
    /// Those whose missing entries are missing because the limit on work was reached.
    pub(super) limited: Vec<Part>,
    /// The indices, in increasing order, of each product of two or three scores that is proved to have no expectation.
    pub divergent: Vec<Vec<usize>>,
    /// What the formulas need, beyond the model's own inequalities.
    pub conditions: Vec<Condition>,
    /// How many of those the integrals need. The rest, which verification adds, exclude where the model fails.
    pub integral_conditions: usize,
    /// Whether the model was proved sound: for instance, that its density is normalised.
    pub is_proved: bool,
    /// Whether no kink or end of the support moves with the parameters.
    pub is_regular: bool,
    /// A formula that is positive where the density's total is clearly not 1, if that total has a closed form and is
    /// not proved to be 1.
    pub excess_of_total: Option<Expr>,
    /// The source that the formulas were derived from.
    pub simplified: Source,
    /// The first derivatives of the log density, if some entry is left as an expectation of them.
    pub scores: Vec<Expr>,
    /// The variables that any named integrals run over.
    pub standardisations: Vec<Standardisation>,
}

impl Derived {
    pub(crate) fn part(&self, part: Part) -> Option<&Tensor<Option<Expr>>> {
        let (_, tensor) = self.parts.iter().find(|(own, _)| *own == part)?;
        Some(tensor)
    }

    /// Why the algebra left entries of `part` without a formula.
    pub(crate) fn obstacle(&self, part: Part) -> Obstacle {
        if self.limited.contains(&part) {
            Obstacle::Limit
        } else {
            Obstacle::NotFound
        }
    }

    /// The distinct entries of `parts`, if all have formulas.
    pub(crate) fn entries(&self, parts: &[Part]) -> Option<Vec<Expr>> {
        let mut entries = Vec::new();
        for &part in parts {
            let tensor = self.part(part)?;
            for indices in part.shape().distinct(tensor.dimension()) {
                entries.push(tensor.get(&indices).clone()?);
            }
        }
        Some(entries)
    }

    /// Whether an entry holds an integral or a sum.
    pub(crate) fn has_integrals(&self) -> bool {
        self.count_integral_entries() > 0
    }

    /// How many entries hold one.
    pub(crate) fn count_integral_entries(&self) -> usize {
        let entries = self.parts.iter().flat_map(|(_, tensor)| tensor.entries());
        entries.flatten().filter(|own| own.has_binder()).count()
    }

    /// With each such entry left open that `is_meant`, by its part and its formula.
    pub(crate) fn without_integrals(&self, is_meant: impl Fn(Part, &Expr) -> bool) -> Self {
        let mut derived = self.clone();
        for (part, tensor) in &mut derived.parts {
            let is_kept = |own: &Expr| !own.has_binder() || !is_meant(*part, own);
            *tensor = tensor.map(|entry| entry.clone().filter(is_kept));
        }
        derived
    }

    /// The conditions that verification added.
    pub(crate) fn added_conditions(&self) -> &[Condition] {
        &self.conditions[self.integral_conditions..]
    }
}
