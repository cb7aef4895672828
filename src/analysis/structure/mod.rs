//! What kind of geometry a model has. "Yes" needs a proof, and "no" a witness.
//!
//! [`proofs`] tries each [`Property`] in the exact algebra. For one that is not proved, [`witness`] looks for a point
//! at which a tensor that should vanish does not, and [`span`] for densities too varied to lie in a flat family.
//! [`isotropy`] states constant curvature for both.

mod isotropy;
mod proofs;
mod span;
mod witness;

use serde::{Deserialize, Serialize};

use super::affine::{AffineCoordinates, affine_coordinates};
use super::separation::FlatFamily;
use super::survey::{SCALAR, if_computed, model_survey, regular_space};
use crate::budget;
use crate::definition::stored::Version;
use crate::engine::Engine;
use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::Part;
use crate::geometry::symbolic::Symbolic;
use proofs::Proofs;
use witness::Search;

/// Whether a model has some property. It holds only if it is proved, and fails only if there is a witness.
///
/// ```
/// let structure = divgeo::Model::from_catalogue("poisson")?.structure()?;
/// assert_eq!(structure.m_affine.holds, Some(true));
/// assert_eq!(structure.m_affine.reason, "every component is zero");
///
/// // The witness is a point, and a component that is not zero there.
/// assert_eq!(structure.e_affine.holds, Some(false));
/// assert!(structure.e_affine.reason.starts_with("at lambda = "));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Property {
    /// `None` if it was neither proved nor refuted.
    pub holds: Option<bool>,
    /// The proof in a few words, or the witness.
    pub reason: String,
}

impl Property {
    /// By its `proof` if there is one, and otherwise by a search for a `witness` against it.
    fn decide(proof: Option<&str>, witness: impl FnOnce() -> Option<String>) -> Result<Self> {
        if let Some(reason) = proof {
            return Ok(Self {
                holds: Some(true),
                reason: reason.into(),
            });
        }

        let witness = witness();
        budget::check()?;
        Ok(match witness {
            Some(reason) => Self {
                holds: Some(false),
                reason,
            },
            None => Self {
                holds: None,
                reason: "no proof and no counterexample was found".into(),
            },
        })
    }
}

/// The structure of a model's geometry, from [`Model::structure`](crate::Model::structure).
///
/// ```
/// let structure = divgeo::Model::from_catalogue("normal")?.structure()?;
/// assert_eq!(structure.dually_flat.holds, Some(true));
/// assert_eq!(structure.mixture_family.holds, Some(false));
/// assert_eq!(structure.curvature.unwrap().to_string(), "-1/2");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Structure {
    format: Version,
    /// Whether Γ, and so Γ̃, has no curvature.
    pub dually_flat: Property,
    /// Whether Γ = 0 in these coordinates.
    pub e_affine: Property,
    /// Whether Γ̃ = 0 in these coordinates.
    pub m_affine: Property,
    /// Whether the distribution is an exponential family, with as many statistics as parameters.
    pub exponential_family: Property,
    /// Whether the distribution is an affine family of mixtures, in some coordinates.
    pub mixture_family: Property,
    /// Whether every Levi-Civita sectional curvature is the same, everywhere.
    pub constant_curvature: Property,
    /// That sectional curvature, if it is constant.
    pub curvature: Option<Expr>,
    /// The affine coordinates, where they were found.
    pub coordinates: Option<AffineCoordinates>,
}

/// Decides each property of a [`Structure`], as far as it can be decided.
pub(crate) fn classify(engine: &Engine) -> Result<Structure> {
    let definition = &engine.definition;
    // The proofs rest on the connections' formulas, so those must pass verification.
    if_computed(engine.shown_formulas(&[Part::GAMMA, Part::GAMMA_DUAL], &0.into()))?;

    let coordinates = affine_coordinates(engine)?;
    let proofs = Symbolic::with(definition, |symbolic| {
        Ok(Proofs::attempt(symbolic, coordinates.as_ref()))
    })?;
    budget::check()?;

    let space = regular_space(engine);
    let search = Search::new(engine, model_survey(engine, &space)?);
    let against = |family: FlatFamily| match definition.distribution() {
        Some(distribution) => span::witness_against(family, &definition.domain, distribution),
        None => Some("the model has no distribution".into()),
    };
    let structure = Structure {
        format: Version,
        dually_flat: Property::decide(proofs.dually_flat, || search.curvature_of_gamma())?,
        e_affine: Property::decide(proofs.e_affine, || search.component_of(Part::GAMMA))?,
        m_affine: Property::decide(proofs.m_affine, || search.component_of(Part::GAMMA_DUAL))?,
        exponential_family: Property::decide(proofs.exponential_family, || {
            against(FlatFamily::Exponential)
        })?,
        mixture_family: Property::decide(proofs.mixture_family, || against(FlatFamily::Mixture))?,
        constant_curvature: Property::decide(proofs.constant_curvature, || {
            search.varying_curvature()
        })?,
        curvature: proofs.curvature,
        coordinates,
    };

    // A constant curvature is a multiple of the scalar curvature's formula, so that must pass verification too.
    if structure.curvature.is_some() && definition.domain.dimension > 1 {
        engine.formulas(&[SCALAR], &0.into())?;
    }
    Ok(structure)
}

/// What the engine keeps of [`has_non_positive_curvature`].
struct IsNonPositive(bool);

/// Whether the model is a surface whose Levi-Civita curvature is proved never to be positive.
pub(crate) fn has_non_positive_curvature(engine: &Engine) -> bool {
    let prove = || {
        Symbolic::with(&engine.definition, |symbolic| {
            let scalar = symbolic.tensors(&[SCALAR], &0.into())?[0][[]];
            let is_non_positive = scalar.sign().is_some_and(|sign| sign.is_le());
            budget::check()?;
            Ok(IsNonPositive(is_non_positive))
        })
    };
    engine.definition.domain.dimension == 2 && engine.cached(prove).is_ok_and(|kept| kept.0)
}
