//! The quantities, and which of them each is made from.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::shape::{LOWER, Shape, Symmetry, UPPER};
use crate::error::{Error, unknown};

/// Something that can be computed. `docs/conventions.md` has the definitions.
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// let quantity: Quantity = "scalar-curvature".parse()?;
/// assert_eq!(quantity, Quantity::ScalarCurvature);
/// assert_eq!(quantity.name(), "scalar_curvature");
///
/// let curvature = Model::from_catalogue("normal")?.formulas().get(quantity)?;
/// assert_eq!(curvature[[]].to_string(), "-1");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Quantity {
    /// g_ij.
    Metric,
    /// g^ij.
    InverseMetric,
    /// Γ_ijk, which under KL is the e-connection.
    Gamma,
    /// Γ̃_ijk, which under KL is the m-connection.
    GammaDual,
    /// T_ijk = Γ̃_ijk − Γ_ijk.
    Cubic,
    /// Γ^(α)_ijk.
    GammaAlpha,
    /// Γ^(α)_ij^k, with the upper index last.
    Christoffel,
    /// R_ijkl of the α-connection.
    Riemann,
    /// g^il R_ijkl.
    Ricci,
    /// g^jk Ric_jk.
    ScalarCurvature,
    /// √det g.
    Volume,
    /// −E\[log p\], in nats.
    Entropy,
    /// n times the first-order bias of the maximum-likelihood estimate.
    Bias,
}

impl Quantity {
    /// The metric, both connections and the cubic tensor.
    pub const DEFAULT: [Self; 4] = [Self::Metric, Self::Gamma, Self::GammaDual, Self::Cubic];

    const ALL: [Self; 13] = [
        Self::Metric,
        Self::InverseMetric,
        Self::Gamma,
        Self::GammaDual,
        Self::Cubic,
        Self::GammaAlpha,
        Self::Christoffel,
        Self::Riemann,
        Self::Ricci,
        Self::ScalarCurvature,
        Self::Volume,
        Self::Entropy,
        Self::Bias,
    ];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Metric => "metric",
            Self::InverseMetric => "inverse_metric",
            Self::Gamma => "gamma",
            Self::GammaDual => "gamma_dual",
            Self::Cubic => "cubic",
            Self::GammaAlpha => "gamma_alpha",
            Self::Christoffel => "christoffel",
            Self::Riemann => "riemann",
            Self::Ricci => "ricci",
            Self::ScalarCurvature => "scalar_curvature",
            Self::Volume => "volume",
            Self::Entropy => "entropy",
            Self::Bias => "bias",
        }
    }

    pub(crate) fn shape(self) -> Shape {
        match self {
            Self::ScalarCurvature | Self::Volume | Self::Entropy => {
                Shape::covariant(0, Symmetry::None)
            }
            Self::Bias => Shape::new(&[UPPER], Symmetry::None),
            Self::Metric => Shape::covariant(2, Symmetry::All),
            Self::InverseMetric => Shape::new(&[UPPER, UPPER], Symmetry::All),
            Self::Ricci => Shape::covariant(2, Symmetry::None),
            Self::Gamma | Self::GammaDual | Self::GammaAlpha => {
                Shape::covariant(3, Symmetry::FirstTwo)
            }
            Self::Christoffel => Shape::new(&[LOWER, LOWER, UPPER], Symmetry::FirstTwo),
            Self::Cubic => Shape::covariant(3, Symmetry::All),
            Self::Riemann => Shape::covariant(4, Symmetry::SkewFirstTwo),
        }
    }

    /// Whether it belongs to the distribution, whatever divergence the model names.
    pub(crate) fn is_statistical(self) -> bool {
        matches!(self, Self::Entropy | Self::Bias)
    }

    pub(crate) fn is_curvature(self) -> bool {
        matches!(self, Self::Riemann | Self::Ricci | Self::ScalarCurvature)
    }

    pub(crate) fn depends_on_alpha(self) -> bool {
        matches!(self, Self::GammaAlpha | Self::Christoffel) || self.is_curvature()
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Quantity {
    type Err = Error;

    /// Reads a [name](Quantity::name), in any case, and with `-` for `_` if you like.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) for any other text, with the nearest name as a hint.
    fn from_str(name: &str) -> Result<Self, Error> {
        let wanted = name.trim().to_lowercase().replace('-', "_");
        Self::ALL
            .into_iter()
            .find(|quantity| quantity.name() == wanted)
            .ok_or_else(|| unknown("quantity", name, &Self::ALL.map(Self::name)))
    }
}

/// A quantity, or the one further array that curvature is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Quantity(Quantity),
    /// B_ijkl = ∂_i Γ̃_jkl − ∂_j Γ̃_ikl.
    Curl,
}

impl Part {
    pub(crate) const METRIC: Self = Self::Quantity(Quantity::Metric);
    pub(crate) const GAMMA: Self = Self::Quantity(Quantity::Gamma);
    pub(crate) const GAMMA_DUAL: Self = Self::Quantity(Quantity::GammaDual);
    pub(crate) const CUBIC: Self = Self::Quantity(Quantity::Cubic);
    pub(crate) const ENTROPY: Self = Self::Quantity(Quantity::Entropy);

    /// The quantity that it is. The curl has the shape of the Riemann tensor, and goes by that name in messages.
    pub(crate) fn quantity(self) -> Quantity {
        match self {
            Self::Quantity(quantity) => quantity,
            Self::Curl => Quantity::Riemann,
        }
    }

    pub(crate) fn shape(self) -> Shape {
        self.quantity().shape()
    }

    /// The primitive parts that this is made from, besides the metric.
    fn ingredients(self) -> &'static [Self] {
        let Self::Quantity(quantity) = self else {
            return &[Self::Curl];
        };
        match quantity {
            Quantity::Metric | Quantity::InverseMetric | Quantity::Volume => &[],
            Quantity::Gamma => &[Self::GAMMA],
            Quantity::GammaDual | Quantity::Bias => &[Self::GAMMA_DUAL],
            Quantity::Cubic => &[Self::CUBIC],
            Quantity::Entropy => &[Self::ENTROPY],
            Quantity::GammaAlpha | Quantity::Christoffel => &[Self::GAMMA, Self::GAMMA_DUAL],
            Quantity::Riemann | Quantity::Ricci | Quantity::ScalarCurvature => {
                &[Self::GAMMA, Self::GAMMA_DUAL, Self::Curl]
            }
        }
    }

    /// Whether it comes straight from the model, and not from other parts.
    pub(crate) fn is_primitive(self) -> bool {
        self == Self::METRIC || self.ingredients() == [self]
    }

    /// Whether it is made from the inverse or the determinant of the metric.
    pub(crate) fn inverts_metric(self) -> bool {
        !self.is_primitive() && self != Self::Quantity(Quantity::GammaAlpha)
    }

    /// The primitive parts from which all of `parts` follow, in a fixed order. The metric is always there, and first.
    pub(crate) fn primitives(parts: &[Self]) -> Vec<Self> {
        let mut all = BTreeSet::from([Self::METRIC]);
        for part in parts {
            all.extend(part.ingredients());
        }
        all.into_iter().collect()
    }
}
