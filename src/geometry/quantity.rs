//! The quantities, with their index symmetries.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::tensor::Tensor;
use crate::error::{Error, unknown};

/// Something that can be computed. `docs/conventions.md` has the definitions.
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

/// How entries repeat when indices are exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symmetry {
    None,
    FirstTwo,
    SkewFirstTwo,
    All,
}

/// Each index, as +1 if it is lower and −1 if upper, and the symmetry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape(pub &'static [i8], pub Symmetry);

const TABLE: [(Quantity, &str, Shape); 13] = [
    (Quantity::Metric, "metric", Shape(&[1, 1], Symmetry::All)),
    (
        Quantity::InverseMetric,
        "inverse_metric",
        Shape(&[-1, -1], Symmetry::All),
    ),
    (
        Quantity::Gamma,
        "gamma",
        Shape(&[1, 1, 1], Symmetry::FirstTwo),
    ),
    (
        Quantity::GammaDual,
        "gamma_dual",
        Shape(&[1, 1, 1], Symmetry::FirstTwo),
    ),
    (Quantity::Cubic, "cubic", Shape(&[1, 1, 1], Symmetry::All)),
    (
        Quantity::GammaAlpha,
        "gamma_alpha",
        Shape(&[1, 1, 1], Symmetry::FirstTwo),
    ),
    (
        Quantity::Christoffel,
        "christoffel",
        Shape(&[1, 1, -1], Symmetry::FirstTwo),
    ),
    (
        Quantity::Riemann,
        "riemann",
        Shape(&[1, 1, 1, 1], Symmetry::SkewFirstTwo),
    ),
    (Quantity::Ricci, "ricci", Shape(&[1, 1], Symmetry::None)),
    (
        Quantity::ScalarCurvature,
        "scalar_curvature",
        Shape(&[], Symmetry::None),
    ),
    (Quantity::Volume, "volume", Shape(&[], Symmetry::None)),
    (Quantity::Entropy, "entropy", Shape(&[], Symmetry::None)),
    (Quantity::Bias, "bias", Shape(&[-1], Symmetry::None)),
];

impl Quantity {
    /// The metric, both connections and the cubic tensor.
    pub const DEFAULT: [Self; 4] = [Self::Metric, Self::Gamma, Self::GammaDual, Self::Cubic];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub(crate) fn shape(self) -> Shape {
        TABLE[self as usize].2
    }

    /// Whether it belongs to the distribution, whatever divergence the model names.
    pub(crate) fn is_statistical(self) -> bool {
        matches!(self, Self::Entropy | Self::Bias)
    }

    pub(crate) fn depends_on_alpha(self) -> bool {
        (Self::GammaAlpha..=Self::ScalarCurvature).contains(&self)
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = TABLE
            .iter()
            .find(|entry| entry.1 == name.trim().to_lowercase().replace('-', "_"));
        found
            .map(|entry| entry.0)
            .ok_or_else(|| unknown("quantity", name, &TABLE.map(|entry| entry.1)))
    }
}

/// A quantity, or the one further array that curvature is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Is(Quantity),
    /// B_ijkl = ∂_i Γ̃_jkl − ∂_j Γ̃_ikl.
    Curl,
}

impl Part {
    pub(crate) const METRIC: Self = Self::Is(Quantity::Metric);
    pub(crate) const GAMMA: Self = Self::Is(Quantity::Gamma);
    pub(crate) const GAMMA_DUAL: Self = Self::Is(Quantity::GammaDual);
    pub(crate) const CUBIC: Self = Self::Is(Quantity::Cubic);
    pub(crate) const ENTROPY: Self = Self::Is(Quantity::Entropy);

    pub(crate) fn quantity(self) -> Quantity {
        if let Self::Is(quantity) = self {
            quantity
        } else {
            Quantity::Riemann
        }
    }

    pub(crate) fn shape(self) -> Shape {
        self.quantity().shape()
    }

    /// The parts that come straight from the model, and from which all of `parts` follow. The metric is first.
    pub(crate) fn primitives(parts: &[Self]) -> Vec<Self> {
        use Quantity::{
            Bias, Christoffel, GammaAlpha, InverseMetric, Ricci, Riemann, ScalarCurvature, Volume,
        };
        let needs = |part: &Self| match part {
            Self::Is(InverseMetric | Volume) => vec![],
            Self::Is(GammaAlpha | Christoffel) => vec![Self::GAMMA, Self::GAMMA_DUAL],
            Self::Is(Riemann | Ricci | ScalarCurvature) => {
                vec![Self::GAMMA, Self::GAMMA_DUAL, Self::Curl]
            }
            Self::Is(Bias) => vec![Self::GAMMA_DUAL],
            _ => vec![*part],
        };
        let all: std::collections::BTreeSet<Self> =
            parts.iter().flat_map(needs).chain([Self::METRIC]).collect();
        all.into_iter().collect()
    }
}

pub(crate) type Indices = smallvec::SmallVec<[usize; 4]>;

fn all_indices(dimension: usize, order: usize) -> impl Iterator<Item = Indices> {
    let mut next = Indices::from_elem(0, order);

    (0..dimension.pow(order as u32)).map(move |_| {
        let indices = Indices::from_slice(&next);

        // Counting with carries spares two divisions for each index.
        for index in next.iter_mut().rev() {
            *index += 1;
            if *index < dimension {
                break;
            }
            *index = 0;
        }
        indices
    })
}

impl Shape {
    /// The distinct entry that `indices` repeats, and with what sign.
    fn canonical(self, indices: &[usize]) -> (Indices, i8) {
        let mut indices = Indices::from_slice(indices);
        let sign = if self.1 == Symmetry::SkewFirstTwo {
            indices[1].cmp(&indices[0]) as i8
        } else {
            1
        };
        match self.1 {
            Symmetry::None => {}
            Symmetry::All => indices.sort_unstable(),
            _ if indices[0] > indices[1] => indices.swap(0, 1),
            _ => {}
        }
        (indices, sign)
    }

    /// The indices of the entries that symmetry leaves distinct, in lexicographic order.
    pub(crate) fn distinct(self, dimension: usize) -> impl Iterator<Item = Indices> {
        all_indices(dimension, self.0.len()).filter(move |indices| {
            let (first, sign) = self.canonical(indices);
            sign == 1 && first.iter().eq(indices)
        })
    }

    /// A whole array from its distinct entries, which are asked for in order.
    pub(crate) fn fill<T: Clone>(
        self,
        dimension: usize,
        mut entry: impl FnMut(&[usize]) -> T,
        times_sign: impl Fn(Option<&T>) -> T,
    ) -> Tensor<T> {
        let mut tensor: Tensor<T> = Tensor {
            dimension,
            order: self.0.len(),
            entries: Vec::with_capacity(dimension.pow(self.0.len() as u32)),
        };
        for indices in all_indices(dimension, self.0.len()) {
            let value = match self.canonical(&indices) {
                (_, 0) => times_sign(None),
                (first, _) if first.iter().eq(&indices) => entry(&indices),
                (first, 1) => tensor.get(&first).clone(),
                (first, _) => times_sign(Some(tensor.get(&first))),
            };
            tensor.entries.push(value);
        }
        tensor
    }

    /// As [`Shape::fill`], for the field of `like`.
    pub(crate) fn fill_field<F: crate::real::Field>(
        self,
        dimension: usize,
        like: &F,
        entry: impl FnMut(&[usize]) -> F,
    ) -> Tensor<F> {
        self.fill(dimension, entry, |value| {
            value.map_or_else(|| like.ratio(0, 1), |value| -value.clone())
        })
    }
}
