//! The languages to export to.

use crate::expr::functions::{Spelling, Spellings};

/// A language to export to.
///
/// ```
/// use divgeo::{Language, Model, Quantity};
///
/// let formulas = Model::from_catalogue("poisson")?.formulas();
/// let code = formulas.export(Language::C, &[Quantity::Metric.into()])?;
/// assert!(code.contains("void metric(const double *point, double *out)"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Language {
    /// Python, with NumPy and SciPy.
    Python,
    /// Python, with JAX.
    Jax,
    /// Base R.
    R,
    /// C99.
    C,
    /// Rust, with the standard library alone.
    Rust,
    /// A Stan `functions` block.
    Stan,
    /// Python, with PyTorch.
    #[cfg_attr(feature = "cli", value(alias = "pytorch"))]
    Torch,
    /// Julia, with Base alone.
    Julia,
}

impl Language {
    /// Whether its code runs on whole arrays of points, and so computes both arms of a choice.
    pub(super) fn has_arrays(self) -> bool {
        matches!(self, Self::Python | Self::Jax | Self::Torch | Self::R)
    }

    /// This language's choice from `spellings`.
    pub(super) fn spelling(self, spellings: &Spellings) -> Spelling {
        match self {
            Self::Python => spellings.python,
            Self::Jax => spellings.jax,
            Self::Torch => spellings.torch,
            Self::R => spellings.r,
            Self::C => spellings.c,
            Self::Rust => spellings.rust,
            Self::Stan => spellings.stan,
            Self::Julia => spellings.julia,
        }
    }
}
