//! The list of built-in models, and of their counterparts in SciPy.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::document::{Block, Grid, Row, words};
use super::write::{Report, renders};
use crate::definition::census::{Census, Counterpart};
use crate::definition::{ModelFile, catalogue};
use crate::error::Result;

renders!(Catalogue);

/// The built-in models, with their files.
///
/// ```
/// use divgeo::{Catalogue, Format};
///
/// assert!(Catalogue::read()?.render(Format::Text)?.contains("categorical(n)"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Catalogue {
    entries: Vec<Entry>,
    census: Census,
}

#[derive(Clone, Debug)]
struct Entry {
    name: &'static str,
    file: ModelFile,
}

impl Catalogue {
    /// Reads every built-in file, at its default size.
    ///
    /// # Errors
    ///
    /// Only if a built-in file is faulty.
    pub fn read() -> Result<Self> {
        let mut entries = Vec::new();
        for name in catalogue::names() {
            let file = ModelFile::from_toml(&catalogue::text(name)?)?;
            entries.push(Entry { name, file });
        }
        let census = Census::read();
        Ok(Self { entries, census })
    }

    /// The families of scipy.stats that have a model, by SciPy's name. [`Counterpart`] has an example.
    pub fn scipy(&self) -> &IndexMap<String, Counterpart> {
        &self.census.typed
    }

    /// The families of scipy.stats that have none, each with the reason.
    ///
    /// ```
    /// assert!(divgeo::Catalogue::read()?.left_out().any(|(name, _)| name == "uniform"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn left_out(&self) -> impl Iterator<Item = (&str, &str)> {
        let reasons = self.census.untyped.iter().chain(&self.census.irregular);
        reasons.map(|(name, reason)| (name.as_str(), reason.as_str()))
    }

    /// SciPy's calls that give a model, or a case of it.
    ///
    /// ```
    /// assert_eq!(divgeo::Catalogue::read()?.in_scipy("weibull"), ["weibull_min(k, scale=lambda)"]);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn in_scipy(&self, model: &str) -> Vec<String> {
        let own = self.scipy().iter().filter(|(_, own)| own.model == model);
        own.map(|(name, own)| own.describe(name)).collect()
    }
}

impl Entry {
    fn row(&self) -> Row {
        // The one file that is written for its size, and so has no `sizes`, calls that size d.
        let size = if self.name == "mvnormal" {
            "(d)"
        } else if self.file.sizes.is_empty() {
            ""
        } else {
            "(n)"
        };
        let description = self.file.description.as_deref().unwrap_or_default();
        vec![words(format!("{}{size}", self.name)), words(description)]
    }

    fn json(&self, in_scipy: &[String]) -> Value {
        json!({
            "name": self.name,
            "title": self.file.name,
            "description": self.file.description,
            "parameters": self.file.parameters,
            "scipy": in_scipy,
        })
    }
}

impl Report for Catalogue {
    fn blocks(&self) -> Vec<Block> {
        let typed = self.scipy().iter();
        let typed = typed.map(|(name, own)| vec![words(&own.model), words(own.describe(name))]);
        let left_out = self.left_out();
        let left_out = left_out.map(|(name, reason)| vec![words(name), words(reason)]);

        vec![
            Block::Grid(Grid::without_header(self.entries.iter().map(Entry::row))),
            Block::Heading(words("The families of scipy.stats, which scipy.NAME finds")),
            Block::Grid(Grid::without_header(typed)),
            Block::Heading(words("Those that have no model")),
            Block::Grid(Grid::without_header(left_out)),
        ]
    }

    fn json(&self) -> impl Serialize {
        let entries = self.entries.iter();
        let models: Vec<Value> = entries
            .map(|entry| entry.json(&self.in_scipy(entry.name)))
            .collect();
        json!({ "models": models, "scipy": self.census })
    }
}
