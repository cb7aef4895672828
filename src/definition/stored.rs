//! What stored models and results share: the format's version, and numbers that JSON cannot hold.

use crate::error::{Error, Result};

/// The version of the model file and of serialised results.
pub(crate) const FORMAT: u32 = 1;

/// Refuses a format from a later version.
pub(super) fn check_format(format: u32) -> Result<()> {
    if format > FORMAT {
        return Err(Error::input(format!(
            "this is format {format}, and this version of divgeo reads up to format {FORMAT}"
        )));
    }
    Ok(())
}

/// The version of a serialised result. A later one than this library knows is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        FORMAT
    }
}

impl TryFrom<u32> for Version {
    type Error = Error;

    fn try_from(format: u32) -> Result<Self> {
        check_format(format).map(|()| Self)
    }
}

/// A number that is written as text where it is infinite.
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
enum Extended {
    Finite(f64),
    Infinite(String),
}

impl Extended {
    fn new(value: f64) -> Self {
        if value.is_finite() {
            Self::Finite(value)
        } else {
            Self::Infinite(value.to_string())
        }
    }

    fn value<E: serde::de::Error>(self) -> std::result::Result<f64, E> {
        match self {
            Self::Finite(value) => Ok(value),
            Self::Infinite(text) => text.parse().map_err(E::custom),
        }
    }
}

/// For `#[serde(with)]`, on a number that may be infinite.
pub(crate) mod extended {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Extended;

    pub(crate) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        Extended::new(*value).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        Extended::deserialize(deserializer)?.value()
    }
}

/// As [`extended`], on a list.
pub(crate) mod extended_list {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Extended;

    pub(crate) fn serialize<S: Serializer>(
        values: &[f64],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().copied().map(Extended::new))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<f64>, D::Error> {
        Vec::<Extended>::deserialize(deserializer)?
            .into_iter()
            .map(Extended::value)
            .collect()
    }
}
