//! The list of built-in models.

use serde::Serialize;
use serde_json::{Value, json};

use super::document::{Block, Grid, Row, words};
use super::write::{Report, renders};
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
        Ok(Self { entries })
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

    fn json(&self) -> Value {
        json!({
            "name": self.name,
            "title": self.file.name,
            "description": self.file.description,
            "parameters": self.file.parameters,
        })
    }
}

impl Report for Catalogue {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Grid(Grid::without_header(
            self.entries.iter().map(Entry::row),
        ))]
    }

    fn json(&self) -> impl Serialize {
        json!({ "models": self.entries.iter().map(Entry::json).collect::<Vec<_>>() })
    }
}
