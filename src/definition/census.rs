//! The families of scipy.stats, and the catalogue's model for each. `catalogue/scipy/census.toml` lists them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::catalogue;
use super::file::ModelFile;
use crate::error::{Error, Result, unknown};

const TEXT: &str = include_str!("../../catalogue/scipy/census.toml");

/// What may come before a name, to say that it is SciPy's. The longer is tried first.
const PREFIXES: [&str; 2] = ["scipy.stats.", "scipy."];

/// A family of scipy.stats, as a model of the catalogue or a case of one.
///
/// ```
/// use divgeo::Catalogue;
///
/// let catalogue = Catalogue::read()?;
/// let burr = &catalogue.scipy()["burr"];
/// assert_eq!((&*burr.model, &*burr.arguments), ("dagum", "a, p, scale=b"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Counterpart {
    /// The model's name in the catalogue.
    pub model: String,
    /// What is fixed in the model to give the family, as in a model file.
    #[serde(default)]
    pub fix: Vec<String>,
    /// SciPy's arguments, in the model's names.
    pub arguments: String,
    /// The part of SciPy's range of shapes that the model covers, if that is not all of it.
    pub only: Option<String>,
}

impl Counterpart {
    /// What makes the family only a case of the model, or the model only a part of the family. It is empty if nothing does.
    ///
    /// ```
    /// assert_eq!(divgeo::Catalogue::read()?.scipy()["gibrat"].case(), "with sigma=1");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn case(&self) -> String {
        let fixed = self.fix.iter().map(|fixed| {
            let state = if fixed.contains('=') { "" } else { " known" };
            format!("with {fixed}{state}")
        });
        let part = self.only.iter().map(|part| format!("for {part}"));
        fixed.chain(part).collect::<Vec<_>>().join(", ")
    }

    /// The call that gives this family in SciPy, where it is called `name`, and then its case.
    pub(crate) fn describe(&self, name: &str) -> String {
        let call = format!("{name}({})", self.arguments);
        match self.case() {
            case if case.is_empty() => call,
            case => format!("{call}, {case}"),
        }
    }

    /// The model's file, with this case fixed and SciPy's call in its description.
    fn file(&self, name: &str) -> Result<ModelFile> {
        let mut file = ModelFile::from_toml(&catalogue::text(&self.model)?)?;
        file.fix.extend_from_slice(&self.fix);

        let description = file.description.get_or_insert_default();
        *description += &format!(" In SciPy: {}.", self.describe(name));
        Ok(file)
    }
}

/// Each of SciPy's names is in one of these. Those with no model have the reason.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Census {
    pub typed: IndexMap<String, Counterpart>,
    pub untyped: IndexMap<String, String>,
    pub irregular: IndexMap<String, String>,
}

impl Census {
    pub(crate) fn read() -> Self {
        toml::from_str(TEXT).expect("a test reads the census")
    }
}

/// The file of a catalogue model, or else of a family by its name in SciPy. Where both have a name, as with `burr`, the
/// catalogue's meaning holds unless `scipy.` comes first.
pub(crate) fn find(request: &str) -> Result<String> {
    let refusal = match catalogue::text(request) {
        Ok(text) => return Ok(text),
        Err(error) => error,
    };

    let request = request.trim();
    let unprefixed = PREFIXES
        .iter()
        .find_map(|start| request.strip_prefix(start));
    let name = unprefixed.unwrap_or(request);

    let census = Census::read();
    if let Some(counterpart) = census.typed.get(name) {
        return Ok(counterpart.file(name)?.to_toml());
    }
    if let Some(reason) = census.untyped.get(name).or(census.irregular.get(name)) {
        let message = format!("the catalogue has no model for SciPy's `{name}`. {reason}");
        return Err(Error::input(message));
    }
    if unprefixed.is_none() {
        return Err(refusal);
    }

    let names: Vec<&str> = census.typed.keys().map(String::as_str).collect();
    Err(unknown("SciPy family", name, &names))
}
