//! Small results, as text and as JSON.

use divgeo::Format;
use serde_json::{Value, json};

use crate::output::Stop;

/// A result in the two formats that every command has.
pub struct Answer {
    pub text: String,
    pub json: Value,
}

impl Answer {
    pub fn render(self, format: Format) -> Result<String, Stop> {
        match format {
            Format::Text => Ok(self.text.trim_end().to_string() + "\n"),
            Format::Json => Ok(format!("{}\n", self.json)),
            _ => Err(Stop::Usage("this command writes text or json".into())),
        }
    }
}

/// A number for people, to nine digits.
pub fn short(value: f64) -> String {
    let value: f64 = format!("{value:.8e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-5..1e15).contains(&value.abs()) {
        format!("{}", value + 0.0)
    } else {
        format!("{value:e}")
    }
}

/// JSON has no infinity.
pub fn number(value: f64) -> Value {
    if value.is_finite() {
        json!(value)
    } else {
        json!(value.to_string())
    }
}

pub fn by_name(names: &[String], values: &[f64]) -> Value {
    Value::Object(
        names
            .iter()
            .cloned()
            .zip(values.iter().copied().map(number))
            .collect(),
    )
}

/// Rows of cells, in aligned columns.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
            .trim_end()
            .to_string()
            + "\n"
    };
    rows.iter().map(line).collect()
}

/// A row of a name and some numbers.
pub fn row(name: &str, values: impl IntoIterator<Item = f64>) -> Vec<String> {
    std::iter::once(name.into())
        .chain(values.into_iter().map(short))
        .collect()
}
