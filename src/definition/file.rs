//! The model file: its keys as text, and their reading from TOML.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, unknown};

const MAX_BYTES: usize = 4 << 20;

const KEYS: [&str; 20] = [
    "format",
    "name",
    "description",
    "parameters",
    "constants",
    "periodic",
    "sizes",
    "constraints",
    "covariates",
    "fix",
    "unconstrained",
    "support",
    "density",
    "log_density",
    "normalize",
    "probabilities",
    "divergence",
    "potential",
    "metric",
    "define",
];

/// The keys of a model file, as text. See `docs/models.md` for their meanings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelFile {
    /// The version of the format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    /// A title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What the parameters mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The coordinates, each with its range.
    pub parameters: Vec<String>,
    /// Symbols that are not coordinates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub constants: Vec<String>,
    /// Parameters whose range wraps round.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub periodic: Vec<String>,
    /// Further inequalities.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<String>,
    /// Data columns on which the density is conditional.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covariates: Vec<String>,
    /// Parameters made constants, as `nu`, and symbols given values, as `nu=3`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<String>,
    /// Whether to use logarithms and logits of bounded parameters as the coordinates.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconstrained: bool,
    /// The variables and their ranges.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub support: Vec<String>,
    /// The density or mass function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub density: Option<String>,
    /// Its logarithm, in place of `density`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_density: Option<String>,
    /// Whether the density is known only up to a factor.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub normalize: bool,
    /// A distribution on 0, 1, ….
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub probabilities: Vec<String>,
    /// A divergence: a formula, or beside a distribution a name or an expression over integrals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<String>,
    /// A convex function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub potential: Option<String>,
    /// A matrix, row by row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metric: Vec<Vec<String>>,
    /// Lengths of indexed names.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub sizes: IndexMap<String, i64>,
    /// Named subexpressions.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub define: IndexMap<String, String>,
}

/// A bare number stands for its text, digit for digit.
fn numbers_to_text(value: &mut DeValue<'_>) {
    let text = match value {
        DeValue::Float(number) => number.as_str().to_string(),
        DeValue::Integer(number) if number.radix() == 10 => number.as_str().to_string(),
        DeValue::Integer(number) => match i128::from_str_radix(number.as_str(), number.radix()) {
            Ok(whole) => whole.to_string(),
            Err(_) => return,
        },
        DeValue::Array(items) => {
            return items
                .iter_mut()
                .for_each(|item| numbers_to_text(item.get_mut()));
        }
        DeValue::Table(entries) => {
            return entries
                .iter_mut()
                .for_each(|(_, entry)| numbers_to_text(entry.get_mut()));
        }
        _ => return,
    };
    *value = DeValue::String(text.trim_start_matches('+').to_string().into());
}

impl ModelFile {
    /// Reads the keys, without making sense of them yet.
    pub fn from_toml(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::limit(format!(
                "the model file is larger than the limit of {MAX_BYTES} bytes"
            )));
        }
        let text = text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let located = |error: Error, span: Option<std::ops::Range<usize>>| match span {
            Some(span) => error.located("the model file", &text, span),
            None => error,
        };
        let syntax = |error: toml::de::Error| {
            located(
                Error::input(format!("this is not valid TOML: {}", error.message())),
                error.span(),
            )
        };

        let mut document = DeTable::parse(&text).map_err(syntax)?;
        for (key, value) in document.get_mut().iter_mut() {
            if !["format", "sizes"].contains(&key.get_ref().as_ref()) {
                numbers_to_text(value.get_mut());
            }
        }
        let keys: Vec<_> = document.get_ref().keys().cloned().collect();
        let mut table =
            toml::Table::deserialize(toml::de::Deserializer::from(document)).map_err(syntax)?;

        for (key, value) in &mut table {
            let span = keys
                .iter()
                .find(|other| other.get_ref() == key)
                .map(|key| key.span());
            if !KEYS.contains(&key.as_str()) {
                return Err(located(unknown("key", key, &KEYS), span));
            }
            if value.is_str()
                && [
                    "parameters",
                    "constants",
                    "periodic",
                    "constraints",
                    "covariates",
                    "fix",
                    "support",
                ]
                .contains(&key.as_str())
            {
                *value = vec![value.clone()].into();
            }
            let misplaced = value
                .as_table()
                .filter(|_| key == "define")
                .into_iter()
                .flatten();
            if let Some((inner, _)) = misplaced.into_iter().find(|(inner, _)| {
                [
                    "parameters",
                    "support",
                    "density",
                    "log_density",
                    "divergence",
                ]
                .contains(&inner.as_str())
            }) {
                return Err(located(
                    Error::input(format!("`{inner}` is inside [define]"))
                        .with_hint("put [define] after all the other keys"),
                    span,
                ));
            }
            let alone = toml::Table::from_iter([(key.clone(), value.clone())]);
            alone.try_into::<Self>().map_err(|error| {
                located(
                    Error::input(format!("`{key}` has an {}", error.message())),
                    span,
                )
            })?;
        }
        table.try_into().map_err(syntax)
    }

    /// The keys as TOML, which [`ModelFile::from_toml`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("text, lists and tables are all TOML")
    }
}
