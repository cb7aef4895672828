//! Proofs of a model's properties, in the exact algebra.

use super::isotropy::{anisotropy, mean_sectional};
use crate::algebra::Exact;
use crate::analysis::affine::AffineCoordinates;
use crate::analysis::separation::{self, FlatFamily, Separated};
use crate::analysis::survey::{RIEMANN, SCALAR};
use crate::definition::Source;
use crate::expr::Expr;
use crate::geometry::symbolic::{Symbolic, work_limit};
use crate::geometry::{Part, Tensor};
use crate::real::Field;

/// Curvature is not derived beyond this many parameters, since the Riemann tensor has about n⁴/2 distinct entries.
const MAX_CURVED_DIMENSION: usize = 8;

/// Why a property holds, in a few words. `None` if it is not proved.
type Reason = Option<&'static str>;

/// The reason for each property of a [`Structure`](super::Structure).
pub(super) struct Proofs {
    pub dually_flat: Reason,
    pub e_affine: Reason,
    pub m_affine: Reason,
    pub exponential_family: Reason,
    pub mixture_family: Reason,
    pub constant_curvature: Reason,
    /// The sectional curvature, if it is constant.
    pub curvature: Option<Expr>,
}

impl Proofs {
    /// `coordinates` are the model's affine coordinates, if they have been found and verified.
    pub(super) fn attempt(
        symbolic: &Symbolic<'_>,
        coordinates: Option<&AffineCoordinates>,
    ) -> Self {
        let prover = Prover::new(symbolic);
        let exponential = prover.as_family(FlatFamily::Exponential);
        let mixture = prover.as_family(FlatFamily::Mixture);
        let e_affine = prover.vanishing(Part::GAMMA, exponential.as_ref());
        let m_affine = prover.vanishing(Part::GAMMA_DUAL, mixture.as_ref());

        let dually_flat = if prover.dimension() == 1 {
            Some("there is one parameter")
        } else if coordinates.is_some() || e_affine.is_some() || m_affine.is_some() {
            Some("it has affine coordinates")
        } else if prover.is_kl() && (exponential.is_some() || mixture.is_some()) {
            Some("it is an exponential or a mixture family")
        } else if prover.is_gamma_flat() {
            Some("the curvature of Γ is zero")
        } else {
            None
        };

        let curvature = prover.constant_curvature();
        Self {
            dually_flat,
            e_affine,
            m_affine,
            exponential_family: exponential
                .map(|_| "its log density is linear in as many statistics as it has parameters"),
            mixture_family: mixture
                .map(|_| "its density is linear in as many weights as it has parameters"),
            constant_curvature: curvature
                .as_ref()
                .map(|_| "the Riemann tensor is a constant multiple of that of a sphere"),
            curvature,
        }
    }
}

fn is_zero(tensor: &Tensor<Exact<'_>>) -> bool {
    tensor.entries().iter().all(Field::is_zero)
}

struct Prover<'s, 'a> {
    symbolic: &'s Symbolic<'a>,
    parameters: Vec<Exact<'a>>,
}

impl<'s, 'a> Prover<'s, 'a> {
    fn new(symbolic: &'s Symbolic<'a>) -> Self {
        Self {
            symbolic,
            parameters: separation::parameters(symbolic),
        }
    }

    fn dimension(&self) -> usize {
        self.parameters.len()
    }

    fn is_kl(&self) -> bool {
        matches!(&self.symbolic.simplified, Source::Distribution(_, functional) if functional.is_kl())
    }

    /// Runs one proof on a budget of its own, so that a hard one does not starve the next.
    fn afresh<T>(&self, proof: impl FnOnce() -> T) -> T {
        self.symbolic
            .algebra
            .afresh(work_limit(self.dimension()), proof)
    }

    /// The model's distribution, as a family of this kind.
    fn as_family(&self, family: FlatFamily) -> Option<Separated<'a>> {
        let Source::Distribution(distribution, _) = &self.symbolic.simplified else {
            return None;
        };
        // Dividing by an unknown total only adds to ψ, but it may spoil a density's linearity.
        if family == FlatFamily::Mixture && distribution.normalize {
            return None;
        }
        self.afresh(|| family.recognise(self.symbolic, distribution))
    }

    /// Why `connection` is zero in the model's coordinates. Under KL it is zero in those of `family`, if there is one.
    fn vanishing(&self, connection: Part, family: Option<&Separated<'a>>) -> Reason {
        let has_affine_map = |family: &Separated<'a>| {
            let mut products = family.products.iter();
            products.all(|product| self.is_affine(product.function))
        };

        if self.is_kl() && family.is_some_and(has_affine_map) {
            Some("the family is flat in coordinates that are linear in these")
        } else if is_zero(&self.symbolic.primitive(connection)) {
            Some("every component is zero")
        } else {
            None
        }
    }

    fn is_constant(&self, value: Exact<'a>) -> bool {
        value.is_known() && !value.depends_on(&self.parameters)
    }

    fn is_affine(&self, function: Exact<'a>) -> bool {
        let mut parameters = self.parameters.iter();
        parameters.all(|parameter| self.is_constant(function.derivative(*parameter)))
    }

    /// These arrays of the α-connection, unless they are too large or do not exist.
    fn tensors<const N: usize>(
        &self,
        parts: [Part; N],
        alpha: i64,
    ) -> Option<[Tensor<Exact<'a>>; N]> {
        if self.dimension() > MAX_CURVED_DIMENSION {
            return None;
        }
        let tensors = self.symbolic.tensors(&parts, &alpha.into()).ok()?;
        tensors.try_into().ok()
    }

    /// Whether Γ, the connection with α = 1, has no curvature.
    fn is_gamma_flat(&self) -> bool {
        self.tensors([RIEMANN], 1)
            .is_some_and(|[riemann]| is_zero(&riemann))
    }

    /// The Levi-Civita sectional curvature, if it is the same at every point and in every plane.
    fn constant_curvature(&self) -> Option<Expr> {
        let n = self.dimension();
        if n == 1 {
            return Some(0.into());
        }

        let [scalar] = self.tensors([SCALAR], 0)?;
        let sectional = mean_sectional(&scalar[[]], n);
        if !self.is_constant(sectional) {
            return None;
        }

        // A surface has only one plane at each point.
        if n > 2 {
            let [metric, riemann] = self.tensors([Part::METRIC, RIEMANN], 0)?;
            if !self.afresh(|| is_zero(&anisotropy(&metric, &riemann, &sectional))) {
                return None;
            }
        }
        self.symbolic.write(sectional)
    }
}
