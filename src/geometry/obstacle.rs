//! Why an entry has no formula.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The reason for a [missing](crate::Missing) formula.
///
/// ```
/// use divgeo::{Model, Obstacle, Quantity};
///
/// // Whether the kink lies inside the support depends on m.
/// let model = Model::from_density("exp(-abs(x - m))/sqrt(1 + x^2)").parameters(["m"]).support("x in (0, inf)");
/// let table = model.normalize().build()?.formulas().table(&[Quantity::Metric])?;
/// assert_eq!(table.missing[0].reason, Obstacle::NotFound);
/// assert_eq!(Obstacle::NotFound.text(), "no closed form found");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Obstacle {
    /// Every method was tried, and none gave a closed form. There may still be one.
    NotFound,
    /// The algebra reached its limit on work. More [effort](crate::Budget::effort) may find a formula.
    Limit,
    /// An integral that defines it diverges.
    Diverges,
}

impl Obstacle {
    /// In a few words.
    pub fn text(self) -> &'static str {
        match self {
            Self::NotFound => "no closed form found",
            Self::Limit => "limit on work reached",
            Self::Diverges => "diverges",
        }
    }

    /// The refusal of a request that needs every entry of `what`.
    pub(crate) fn refusal(self, what: impl fmt::Display) -> Error {
        match self {
            Self::NotFound => Error::not_computed(format!(
                "no closed form was found for some entries of `{what}`"
            )),
            Self::Limit => Error::not_computed(format!(
                "the algebra reached its limit on work in deriving `{what}`"
            )),
            Self::Diverges => {
                Error::nonexistent(format!("an integral that defines `{what}` diverges"))
            }
        }
    }
}
