//! What may mend an error.

use std::fmt;

/// A way to mend an error. Where the mend is a choice that the caller makes, each front end words it in its own
/// terms: the command line names a flag, and `Display` a Rust method.
///
/// ```
/// use divgeo::{Hint, Model};
///
/// let model = Model::from_catalogue("skew_normal")?;
/// let error = model.formulas().divergence().unwrap_err();
/// assert_eq!(error.hints(), [Hint::GiveTwoPoints]);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Advice about the model, the text or the data, which reads the same in every front end.
    Advice(String),
    /// Make a parameter a constant. It has no name here if the message has identified it.
    MakeConstant(Option<String>),
    /// Give this constant a value.
    GiveValue(String),
    /// Give the covariates.
    GiveData,
    /// Give the covariates, and ask for the volume element at a point.
    EvaluateVolume,
    /// Ask for the number between two points, and not for a formula.
    GiveTwoPoints,
    /// Start the search from a point of your own.
    GiveStart,
    /// Ask for numbers at a point, and not for formulas.
    AskForNumbers,
    /// Ask for the distance.
    AskForDistance,
    /// Ask only for the metric and the cubic tensor.
    AskForMetricAndCubic,
    /// Use the numeric route, which needs no derived formula.
    UseNumericMethod,
}

impl From<String> for Hint {
    fn from(advice: String) -> Self {
        Self::Advice(advice)
    }
}

impl From<&str> for Hint {
    fn from(advice: &str) -> Self {
        Self::Advice(advice.into())
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Advice(advice) => f.write_str(advice),
            Self::MakeConstant(Some(name)) => {
                write!(f, "make it a constant, with `fix(\"{name}\")`")
            }
            Self::MakeConstant(None) => f.write_str("make that parameter a constant, with `fix`"),
            Self::GiveValue(name) => write!(f, "give it with `fix(\"{name}=VALUE\")`"),
            Self::GiveData => f.write_str("give it with the method `data`"),
            Self::EvaluateVolume => {
                f.write_str("get `Quantity::Volume` from `Model::at`, with `data`")
            }
            Self::GiveTwoPoints => f.write_str("give two points to `Model::divergence`"),
            Self::GiveStart => f.write_str("try `Fitter::start`"),
            Self::AskForNumbers => f.write_str("`Model::at` gives numbers"),
            Self::AskForDistance => f.write_str("use `At::distance`"),
            Self::AskForMetricAndCubic => {
                f.write_str("ask for `Quantity::Metric` and `Quantity::Cubic`")
            }
            Self::UseNumericMethod => f.write_str("`Method::Numeric` uses no derived formula"),
        }
    }
}
