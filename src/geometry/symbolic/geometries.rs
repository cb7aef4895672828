//! The exact geometries of a derivation, from which its arrays are taken.

use std::cell::LazyCell;
use std::rc::Rc;

use super::minors::{self, Minors};
use super::primitives::{Symbolic, work_limit};
use crate::algebra::Exact;
use crate::expr::Expr;
use crate::geometry::connection::Geometry;
use crate::geometry::quantity::Part;
use crate::geometry::tensor::Tensor;

/// The two ways from the primitive arrays to the others.
pub(super) struct Geometries<'p, 'a> {
    general: Geometry<'p, Exact<'a>>,
    /// That of the metric alone, in which both connections are Levi-Civita's.
    riemannian: Geometry<'p, Exact<'a>>,
}

impl<'a> Symbolic<'a> {
    /// Runs `work`, which will ask its geometries for `parts`.
    pub(super) fn with_geometries<T>(
        &self,
        parts: &[Part],
        alpha: &Expr,
        work: impl FnOnce(&Geometries<'_, 'a>) -> T,
    ) -> T {
        let n = self.domain.dimension;
        let limit = work_limit(n);
        let primitive = |part: Part| self.primitive(part);

        let connection =
            LazyCell::new(|| Rc::new(self.algebra.afresh(limit, || self.levi_civita())));
        let curl = LazyCell::new(|| Rc::new(self.algebra.afresh(limit, || self.curl(&connection))));
        let self_dual = |part: Part| match part {
            Part::GAMMA | Part::GAMMA_DUAL => Rc::clone(&connection),
            Part::Curl => Rc::clone(&curl),
            _ => self.primitive(part),
        };

        let mut general = Geometry::new(n, self.algebra.import(alpha), &primitive);
        let mut riemannian = Geometry::new(n, self.algebra.number(0), &self_dual);
        if parts.iter().any(|part| part.inverts_metric())
            && let Some((inverse, determinant)) =
                self.algebra.afresh(limit, || self.inversion_over_roots())
        {
            general = general.with_inversion(inverse.clone(), determinant);
            riemannian = riemannian.with_inversion(inverse, determinant);
        }
        work(&Geometries {
            general,
            riemannian,
        })
    }

    pub(super) fn geometry_for<'g, 'p>(
        &self,
        geometries: &'g Geometries<'p, 'a>,
        part: Part,
        alpha: &Expr,
    ) -> &'g Geometry<'p, Exact<'a>> {
        if self.is_riemannian(part, alpha) {
            &geometries.riemannian
        } else {
            &geometries.general
        }
    }

    /// The inverse and the determinant of a small metric that has square roots in its sums. Elimination would divide by
    /// pivots that hold the roots, and those do not cancel again.
    fn inversion_over_roots(&self) -> Option<(Tensor<Exact<'a>>, Exact<'a>)> {
        let metric = self.primitive(Part::METRIC);
        let has_roots = metric
            .entries()
            .iter()
            .any(|entry| entry.has_root_in_a_sum());
        if !has_roots || metric.dimension() > minors::MAX_DIMENSION {
            return None;
        }

        let minors = Minors::of(&metric);
        let determinant = minors.determinant().reduced_over_roots();
        let reciprocal = determinant.powi(-1).known()?.reduced_over_roots();
        let inverse = minors.inverse(|cofactor| (cofactor * reciprocal).reduced_over_roots());
        Some((inverse, determinant))
    }

    /// Γ⁽⁰⁾, from the metric or, for an entry whose g has no closed form, as the mean of Γ and Γ̃.
    fn levi_civita(&self) -> Tensor<Exact<'a>> {
        let metric = self.primitive(Part::METRIC);
        let mean = |at: &[usize]| {
            (*self.primitive(Part::GAMMA).get(at) + *self.primitive(Part::GAMMA_DUAL).get(at)) / 2
        };

        self.fill(Part::GAMMA, |at| {
            let from_metric = self.levi_civita_entry(&metric, at).known();
            from_metric.unwrap_or_else(|| mean(at))
        })
    }
}
