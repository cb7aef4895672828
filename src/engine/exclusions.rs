//! The conditions that printed arrays need beyond those of their integrals.

use super::Engine;
use crate::definition::{Inequality, Printout};
use crate::expr::Expr;
use crate::geometry::symbolic::Derived;
use crate::geometry::{Part, Quantity};

impl Engine {
    /// What must hold besides the domain and `stated` for the formulas of `parts` to be defined, and for no switch
    /// of the model to be on its edge.
    pub(crate) fn exclusions(
        &self,
        derived: &Derived,
        parts: &[Part],
        stated: &[Inequality],
    ) -> Vec<Inequality> {
        let mut printout = Printout::default();
        for (part, tensor) in derived
            .parts
            .iter()
            .filter(|(part, _)| parts.contains(part))
        {
            let list = match part.quantity() {
                Quantity::Metric
                | Quantity::Gamma
                | Quantity::GammaDual
                | Quantity::GammaAlpha
                | Quantity::Cubic
                | Quantity::Entropy => &mut printout.plain,
                _ => &mut printout.with_determinant,
            };
            list.extend(tensor.entries().iter().flatten());
        }

        // Where the metric has a zero on its diagonal it is singular, though that factor may have cancelled.
        let metric = derived
            .part(Part::METRIC)
            .filter(|_| !printout.with_determinant.is_empty());
        let diagonal = metric
            .iter()
            .flat_map(|metric| (0..metric.dimension()).filter_map(|i| metric[[i, i]].as_ref()));
        let reciprocals: Vec<Expr> = diagonal
            .filter(|entry| !entry.is_zero())
            .map(|entry| entry.pow(-1))
            .collect();
        printout.with_determinant.extend(&reciprocals);

        let guards = self.guards(derived);
        let switches: Vec<Inequality> = guards
            .into_iter()
            .filter(|own| !derived.conditions.contains(own))
            .collect();
        self.definition
            .domain
            .narrowed(stated.iter().cloned())
            .exclusions(&switches, &printout)
    }
}
