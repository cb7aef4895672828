//! How much was shown, in the terms that results report.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::geometry::{Derived, Part};

/// What stands behind a formula. The variants are in order of strength.
///
/// ```
/// use divgeo::{Evidence, Model};
///
/// let evidence = Model::from_catalogue("poisson")?.formulas().divergence_formula()?.evidence;
/// assert_eq!(evidence, Evidence::Compared);
/// assert!(evidence.is_verified() && evidence < Evidence::Proved);
/// assert_eq!(evidence.meaning(), "compared with an independent computation");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// It was found consistent with the engine's own algebra, and no independent computation confirmed all of it.
    Consistent,
    /// It agreed with an independent computation from the model as typed, at each point that was tried.
    Compared,
    /// It holds by definition, or by an exact argument.
    Proved,
}

impl Evidence {
    /// Whether anything beyond the engine's own algebra speaks for the formula.
    pub fn is_verified(self) -> bool {
        self > Self::Consistent
    }

    /// What it means, as the end of a sentence about a formula.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Consistent => "only found consistent with the engine's own algebra",
            Self::Compared => "compared with an independent computation",
            Self::Proved => "proved",
        }
    }
}

/// Where the numbers came from that a model's formulas were compared with, from the most direct to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    /// The numeric route, on the model as typed.
    #[default]
    Typed,
    /// Quadrature for g and T. The rest is by the numeric route, on a divergence that is built from their formulas.
    Integrals,
    /// The numeric route, on the engine's own formula for the divergence.
    OwnDivergence,
}

/// Formulas that were compared with the model's numbers and not refuted. It dereferences to them.
#[derive(Clone, Debug)]
pub(crate) struct Verified {
    derived: Derived,
    pub verification: Verification,
}

impl Verified {
    pub(super) fn new(derived: Derived, verification: Verification) -> Self {
        Self {
            derived,
            verification,
        }
    }

    /// Refuses a model that fails somewhere within the formulas' conditions.
    pub(crate) fn require_sound(&self) -> Result<()> {
        match &self.verification.flaw {
            Some(flaw) => Err(flaw.clone()),
            None => Ok(()),
        }
    }
}

impl Deref for Verified {
    type Target = Derived;

    fn deref(&self) -> &Derived {
        &self.derived
    }
}

/// What the comparison of a model's formulas showed.
#[derive(Clone, Debug)]
pub(crate) struct Verification {
    pub(super) basis: Basis,
    /// At how many points the formulas agreed with the numbers.
    pub(super) agreed: usize,
    /// In how many branches those points lie.
    pub(super) branches: usize,
    /// For each part that has a formula.
    pub(super) evidence: Vec<(Part, Evidence)>,
    /// Why the model is unsound, on a part of its ranges that no condition could exclude.
    pub(super) flaw: Option<Error>,
}

impl Verification {
    /// `None` if the part has no formula.
    pub(crate) fn evidence(&self, part: Part) -> Option<Evidence> {
        self.evidence
            .iter()
            .find(|(own, _)| *own == part)
            .map(|(_, evidence)| *evidence)
    }

    /// At how many points an independent computation confirmed the formulas.
    pub(crate) fn independent_points(&self) -> usize {
        if self.basis == Basis::OwnDivergence {
            0
        } else {
            self.agreed
        }
    }

    /// What was done, in a sentence or two.
    pub(crate) fn account(&self) -> String {
        let plural = if self.agreed == 1 { "" } else { "s" };
        let mut places = format!("at {} seeded point{plural}", self.agreed);
        if self.branches > 1 {
            places += &format!(" in {} branches", self.branches);
        }

        match self.basis {
            _ if self.evidence.is_empty() => "There is no formula to compare.".into(),
            Basis::Typed => {
                format!(
                    "Each was compared with hyper-dual differentiation of the input as typed, {places}."
                )
            }
            Basis::Integrals => format!(
                "The expectations were compared with quadrature of the input as typed, and what follows from them \
                 with hyper-dual differentiation of their formulas, {places}."
            ),
            Basis::OwnDivergence => format!(
                "There are too many variables for quadrature, so none was compared with the input as typed. They \
                 agree with hyper-dual differentiation of the engine's own formula for the divergence, {places}."
            ),
        }
    }
}
