//! Results as text.
//!
//! A [`Table`], an [`Evaluation`] or a [`Derivation`] lays itself out as a [`document`], which is written as plain
//! text, Markdown or [`latex`]. Their JSON is their serde form. [`code`] writes source files, and [`chart`] SVG.

mod derivation;
mod document;
mod evaluation;
mod latex;
mod notation;
mod table;

pub use derivation::Derivation;
pub use evaluation::Evaluation;
pub use table::Table;

/// A way to write a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// Plain text, for a terminal.
    #[default]
    Text,
    /// Markdown, with formulas in LaTeX.
    Markdown,
    /// A complete LaTeX document.
    Latex,
    /// One row for each distinct component.
    Csv,
    /// The serde form.
    Json,
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("results have only text for keys") + "\n"
}

fn csv(rows: impl IntoIterator<Item = [String; 3]>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter()
        .for_each(|row| writer.write_record(row).expect("memory takes any row"));
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes any row")).into()
}
