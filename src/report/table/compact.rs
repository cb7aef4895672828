//! A table as people read it: short entries, and the definitions of the names in them.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::expr::Expr;
use crate::expr::sharing::{self, Abbreviated, Naming};
use crate::geometry::{Quantity, Tensor};

/// The letters that parts are named by. Those left out mean something else in a table, or look like digits.
const LETTERS: &str = "ABCFGJKLMNSUVWXYZ";

/// The formulas of a [`Table`](super::Table) in named parts, which are defined once for all its quantities.
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// let table = Model::from_catalogue("burr")?.formulas().table(&[Quantity::ScalarCurvature])?;
/// let mut values = vec![("c", 2.0), ("k", 3.0)];
/// for part in &table.compact.definitions {
///     values.push((&part.name, part.value.eval(&values)?));
/// }
///
/// let curvature = table.compact.quantities[&Quantity::ScalarCurvature][[]].as_ref().unwrap();
/// assert!((curvature.eval(&values)? + 0.807044364102).abs() < 1e-9);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compact {
    /// What the names stand for. Each may use the model's parameters and constants, and the names before it. Each
    /// integral or infinite sum is a definition of its own. In JSON this is `where`.
    #[serde(rename = "where", default)]
    pub definitions: Vec<Abbreviation>,
    /// An entry is `None` only if it is among the table's [`missing`](super::Table::missing).
    #[serde(flatten)]
    pub quantities: IndexMap<Quantity, Tensor<Option<Expr>>>,
}

/// A name in a [`Compact`] table, which has an example. In JSON it is the pair of its name and its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(String, Expr)", into = "(String, Expr)")]
#[non_exhaustive]
pub struct Abbreviation {
    /// One of the model's own `[define]` names with its meaning, or else a name that the model does not use.
    pub name: String,
    /// What it stands for.
    pub value: Expr,
}

impl From<(String, Expr)> for Abbreviation {
    fn from((name, value): (String, Expr)) -> Self {
        Self { name, value }
    }
}

impl From<Abbreviation> for (String, Expr) {
    fn from(abbreviation: Abbreviation) -> Self {
        (abbreviation.name, abbreviation.value)
    }
}

impl Compact {
    /// `quantities`, with names for the long parts that recur. No name is among those `taken`.
    pub(super) fn by_sharing(
        quantities: &IndexMap<Quantity, Tensor<Option<Expr>>>,
        taken: &[&str],
    ) -> Self {
        let entries = quantities.values().flat_map(Tensor::entries).flatten();
        let distinct: IndexSet<Expr> = entries.cloned().collect();
        let formulas: Vec<Expr> = distinct.iter().cloned().collect();
        let Abbreviated { parts, formulas } =
            sharing::abbreviate(&formulas, Naming::ForReading, fresh_names(taken));

        let short = |entry: &Option<Expr>| {
            let place = distinct.get_index_of(entry.as_ref()?)?;
            Some(formulas[place].clone())
        };
        Self {
            definitions: parts
                .into_iter()
                .map(|part| (part.name, part.value).into())
                .collect(),
            quantities: quantities
                .iter()
                .map(|(quantity, tensor)| (*quantity, tensor.map(short)))
                .collect(),
        }
    }

    /// Whether it has no quantity, as in a table that was stored without it.
    pub(super) fn is_empty(&self) -> bool {
        self.quantities.is_empty()
    }
}

/// The letters, and then the letters with numbers, apart from those `taken`.
fn fresh_names(taken: &[&str]) -> impl Iterator<Item = String> {
    let letters = LETTERS.chars().map(String::from);
    let numbered = (1..).flat_map(|round: u32| {
        LETTERS
            .chars()
            .map(move |letter| format!("{letter}{round}"))
    });
    letters
        .chain(numbered)
        .filter(|name| !taken.contains(&name.as_str()))
}
