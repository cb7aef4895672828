//! What can be exported: the quantities, and what samplers and boosters need beside them.

use std::fmt;
use std::str::FromStr;

use super::routine::Rows;
use crate::error::{Error, Result};
use crate::geometry::{Part, Quantity, Shape, Symmetry, natural_size};

/// A function that can be exported as source code. Its text is its name in that code.
///
/// ```
/// use divgeo::{Function, Quantity};
///
/// assert_eq!("log_density".parse(), Ok(Function::LogDensity));
/// assert_eq!(Function::from(Quantity::Metric).to_string(), "metric");
/// assert!("likelihood".parse::<Function>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    /// Any quantity.
    Quantity(Quantity),
    /// log p, of the variables and then the parameters.
    LogDensity,
    /// Its gradient in the parameters.
    Score,
    /// ∂_k g_ij, with k last.
    MetricDerivatives,
    /// log √det g, under KL if there is a distribution.
    LogJeffreys,
    /// Its gradient.
    LogJeffreysGradient,
}

impl Function {
    /// Those that are no quantity.
    const OTHERS: [Self; 5] = [
        Self::LogDensity,
        Self::Score,
        Self::MetricDerivatives,
        Self::LogJeffreys,
        Self::LogJeffreysGradient,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Quantity(quantity) => quantity.name(),
            Self::LogDensity => "log_density",
            Self::Score => "score",
            Self::MetricDerivatives => "metric_derivatives",
            Self::LogJeffreys => "log_jeffreys",
            Self::LogJeffreysGradient => "log_jeffreys_gradient",
        }
    }

    /// One sentence on what it returns, for the head of its code.
    pub(super) fn summary(self, rows: Option<&Rows>) -> String {
        let over = match rows {
            None => "",
            Some(Rows::Arguments(_)) => ", for the design whose columns are passed",
            Some(Rows::Stored { .. }) => ", for the stored design",
        };
        format!("{}{over}.", self.meaning())
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Quantity(Quantity::Metric) => "The metric g_ij",
            Self::Quantity(Quantity::InverseMetric) => "The inverse metric g^ij",
            Self::Quantity(Quantity::Gamma) => "The connection Gamma_ijk",
            Self::Quantity(Quantity::GammaDual) => "The dual connection Gamma*_ijk",
            Self::Quantity(Quantity::Cubic) => "The cubic tensor T_ijk",
            Self::Quantity(Quantity::GammaAlpha) => "The alpha-connection Gamma_ijk",
            Self::Quantity(Quantity::Christoffel) => "The Christoffel symbols Gamma_ij^k",
            Self::Quantity(Quantity::Riemann) => "The Riemann tensor R_ijkl",
            Self::Quantity(Quantity::Ricci) => "The Ricci tensor Ric_jk",
            Self::Quantity(Quantity::ScalarCurvature) => "The scalar curvature",
            Self::Quantity(Quantity::Volume) => "The volume element sqrt(det g)",
            Self::Quantity(Quantity::Entropy) => "The entropy, in nats",
            Self::Quantity(Quantity::Bias) => {
                "The first-order bias of the maximum-likelihood estimate, times the size of the sample"
            }
            Self::LogDensity => "The log density of one observation",
            Self::Score => "The gradient of one observation's log density in the parameters",
            Self::MetricDerivatives => "The derivative of g_ij in parameter k",
            Self::LogJeffreys => "The logarithm of Jeffreys' unnormalised prior, log(det g)/2",
            Self::LogJeffreysGradient => "The gradient of log(det g)/2",
        }
    }

    pub(super) fn shape(self) -> Shape {
        match self {
            Self::Quantity(quantity) => quantity.shape(),
            Self::LogDensity | Self::LogJeffreys => Shape::covariant(0, Symmetry::None),
            Self::Score | Self::LogJeffreysGradient => Shape::covariant(1, Symmetry::None),
            Self::MetricDerivatives => Shape::covariant(3, Symmetry::FirstTwo),
        }
    }

    /// The quantity that it is, or is made from. The metric also brings the conditions under which a density is one.
    pub(super) fn basis(self) -> Quantity {
        match self {
            Self::Quantity(quantity) => quantity,
            Self::LogJeffreys | Self::LogJeffreysGradient => Quantity::Volume,
            Self::LogDensity | Self::Score | Self::MetricDerivatives => Quantity::Metric,
        }
    }

    pub(super) fn takes_variables(self) -> bool {
        matches!(self, Self::LogDensity | Self::Score)
    }

    pub(super) fn depends_on_alpha(self) -> bool {
        matches!(self, Self::Quantity(quantity) if quantity.depends_on_alpha())
    }

    /// log₂ of an entry's size in an orthonormal frame, where `units` are those of the coordinates.
    pub(super) fn natural_size(self, indices: &[usize], units: &[f64]) -> f64 {
        match self {
            Self::Quantity(quantity) => natural_size(Part::Quantity(quantity), indices, units),
            _ => indices.iter().map(|index| units[*index]).sum(),
        }
    }
}

impl From<Quantity> for Function {
    fn from(quantity: Quantity) -> Self {
        Self::Quantity(quantity)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Function {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(other) = Self::OTHERS
            .into_iter()
            .find(|own| own.name() == name.trim())
        {
            return Ok(other);
        }

        name.parse().map(Self::Quantity).map_err(|error: Error| {
            let of_quantities = error.hint().unwrap_or_default();
            let others = Self::OTHERS.map(Self::name).join(", ");
            let hint = format!("{of_quantities} Export also takes {others}");
            error.with_hint(hint)
        })
    }
}
