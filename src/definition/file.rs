//! The model file: its keys as text, and their reading from TOML.

use std::ops::Range;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::trees::Trees;
use crate::error::{Error, Result, unknown};

/// The largest file that is read.
const MAX_BYTES: usize = 4 << 20;

/// Every key, in the order in which a refusal lists them.
const KEYS: [&str; 23] = [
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
    "cdf",
    "hazard",
    "quantile",
    "normalize",
    "probabilities",
    "divergence",
    "potential",
    "metric",
    "define",
];

/// The keys whose numbers are counts. Any other number is the text of an expression.
const COUNT_KEYS: [&str; 2] = ["format", "sizes"];

/// The lists for which a single entry can be written without brackets.
const LIST_KEYS: [&str; 7] = [
    "parameters",
    "constants",
    "periodic",
    "constraints",
    "covariates",
    "fix",
    "support",
];

/// Keys that are no definitions, but land in `[define]` when they are written below it.
const OFTEN_MISPLACED_KEYS: [&str; 5] = [
    "parameters",
    "support",
    "density",
    "log_density",
    "divergence",
];

/// The keys of a model file, as text. See `docs/models.md` for their meanings.
///
/// ```
/// use divgeo::{Model, ModelFile};
///
/// let mut file = ModelFile::from_toml("parameters = 'a'\npotential = 'exp(a)'")?;
/// assert_eq!(file.parameters, ["a"]);
///
/// file.potential = Some("a^2".into());
/// assert_eq!(ModelFile::from_toml(&file.to_toml())?, file);
/// assert_eq!(Model::try_from(file)?.at(&[0.0])?.metric()?[(0, 0)], 2.0);
/// # Ok::<(), divgeo::Error>(())
/// ```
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
    /// The distribution function, in place of `density`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cdf: Option<String>,
    /// The hazard function, in place of `density`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hazard: Option<String>,
    /// The quantile function, as a formula in `u`, in place of `density`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantile: Option<String>,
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
    /// The trees behind those texts that came from one.
    #[serde(skip)]
    pub(crate) trees: Trees,
}

/// A bare number stands for its text, digit for digit.
fn numbers_to_text(value: &mut DeValue<'_>) {
    match value {
        DeValue::Array(items) => {
            for item in items.iter_mut() {
                numbers_to_text(item.get_mut());
            }
        }
        DeValue::Table(entries) => {
            for (_, entry) in entries.iter_mut() {
                numbers_to_text(entry.get_mut());
            }
        }
        _ => {
            if let Some(digits) = decimal_digits(value) {
                *value = DeValue::String(digits.trim_start_matches('+').to_string().into());
            }
        }
    }
}

/// `None` if `value` is not a number.
fn decimal_digits(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::Float(number) => Some(number.as_str().into()),
        DeValue::Integer(number) if number.radix() == 10 => Some(number.as_str().into()),
        DeValue::Integer(number) => {
            let whole = i128::from_str_radix(number.as_str(), number.radix()).ok()?;
            Some(whole.to_string())
        }
        _ => None,
    }
}

/// Makes `error` point at `span` of the file's `text`, where that is known.
fn located(error: Error, text: &str, span: Option<Range<usize>>) -> Error {
    match span {
        Some(span) => error.located("the model file", text, span),
        None => error,
    }
}

/// Checks one key alone, so that a refusal can name it, and puts a single entry of a list in brackets.
fn check_key(key: &str, value: &mut toml::Value) -> Result<()> {
    if !KEYS.contains(&key) {
        return Err(unknown("key", key, &KEYS));
    }
    if value.is_str() && LIST_KEYS.contains(&key) {
        *value = vec![value.clone()].into();
    }

    if key == "define"
        && let Some(definitions) = value.as_table()
        && let Some(misplaced) = definitions
            .keys()
            .find(|name| OFTEN_MISPLACED_KEYS.contains(&name.as_str()))
    {
        return Err(Error::input(format!("`{misplaced}` is inside [define]"))
            .with_hint("put [define] after all the other keys"));
    }

    let alone = toml::Table::from_iter([(key.into(), value.clone())]);
    match alone.try_into::<ModelFile>() {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::input(format!("`{key}` has an {}", error.message()))),
    }
}

impl ModelFile {
    /// Reads the keys, without making sense of them yet.
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input), with the place, for text that is not TOML, an unknown key, or a value of
    /// the wrong type. [`Limit`](crate::ErrorKind::Limit) for over 4 MB.
    pub fn from_toml(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::limit(format!(
                "the model file is larger than the limit of {MAX_BYTES} bytes"
            )));
        }

        let without_byte_order_mark = text.trim_start_matches('\u{feff}');
        let text = without_byte_order_mark
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let invalid = |error: toml::de::Error| {
            let message = format!("this is not valid TOML: {}", error.message());
            located(Error::input(message), &text, error.span())
        };

        let mut document = DeTable::parse(&text).map_err(invalid)?;
        let mut spans = IndexMap::new();
        for (key, value) in document.get_mut().iter_mut() {
            spans.insert(key.get_ref().to_string(), key.span());
            if !COUNT_KEYS.contains(&key.get_ref().as_ref()) {
                numbers_to_text(value.get_mut());
            }
        }

        let deserializer = toml::de::Deserializer::from(document);
        let mut table = toml::Table::deserialize(deserializer).map_err(invalid)?;
        for (key, value) in &mut table {
            check_key(key, value)
                .map_err(|error| located(error, &text, spans.get(key).cloned()))?;
        }
        table.try_into().map_err(invalid)
    }

    /// The keys as TOML, which [`ModelFile::from_toml`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("text, lists and tables are all TOML")
    }
}
