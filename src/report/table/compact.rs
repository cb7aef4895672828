//! A table as people read it: short entries, and the definitions of the names in them.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::Table;
use crate::definition::{Definition, Source};
use crate::expr::sharing::{Abbreviated, NamedPart};
use crate::expr::{Expr, Func, Scope};
use crate::geometry::{InParts, Quantity, Tensor};
use crate::numeric::Random;
use crate::simplify::short::{self, Draft, Formula};

/// The algebra's work on taking in a table's conditions.
const ASSUMPTIONS_WORK: i64 = 200_000;
/// The short formulas are compared with the verified ones at this many seeded points.
const CHECKED_POINTS: u64 = 2;
/// Where a covariate, or α if it is a name, is drawn for that.
const FREE_RANGE: [f64; 2] = [0.3, 0.9];
/// A shorter `[define]` is only another name, or a number.
const LEAST_DECLARED_LENGTH: usize = 2;

type Quantities = IndexMap<Quantity, Tensor<Option<Expr>>>;

/// The formulas of a [`Table`] in named parts, which are defined once for all its quantities.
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
    /// The shortest form that is found for the complete formulas of `table`.
    pub(super) fn of(table: &Table, definition: &Definition, in_parts: &InParts) -> Self {
        let declared = definition.domain.inequalities.len();
        let added = table.inequalities[declared..].iter();
        let added = added.filter(|condition| !condition.excess().has_binder());
        let domain = definition.domain.narrowed(added.cloned());

        let mut inputs = domain.names();
        inputs.extend(table.alpha.symbols());
        let point = |seed: u64| {
            let mut random = Random::new(seed);
            let mut values = domain.sample(&mut random, 1.0).ok()?.values;
            values.resize_with(inputs.len(), || {
                random.between(FREE_RANGE[0], FREE_RANGE[1])
            });
            Some(values)
        };

        let typed = typed_entries(table, definition);
        let formula = |whole: &Expr| Formula {
            typed: typed.get(whole).cloned(),
            whole: whole.clone(),
            in_parts: in_parts.forms.get(whole).cloned(),
            is_expanded: !in_parts.unexpanded.contains(whole),
        };
        let entries = distinct_formulas(&table.quantities);
        let draft = Draft {
            formulas: entries.iter().map(formula).collect(),
            parts: in_parts.definitions.clone(),
            declared: declared_parts(definition),
            typed: definition.source.expressions(),
            taken: &table.names(Some(definition)),
            points: (1..=CHECKED_POINTS).filter_map(point).collect(),
            inputs,
        };
        let short = draft.shortened(&domain.algebra_of_point(ASSUMPTIONS_WORK));
        Self::assembled(&table.quantities, &entries, short)
    }

    /// `quantities`, with names for the long parts that recur. No name is among those `taken`.
    pub(super) fn by_sharing(quantities: &Quantities, taken: &[&str]) -> Self {
        let entries = distinct_formulas(quantities);
        let formulas: Vec<Expr> = entries.iter().cloned().collect();
        Self::assembled(quantities, &entries, short::shared(&formulas, taken))
    }

    /// `quantities`, with the `short` form of each of its `entries`.
    fn assembled(quantities: &Quantities, entries: &IndexSet<Expr>, short: Abbreviated) -> Self {
        let Abbreviated { parts, formulas } = short;
        let shortened = |entry: &Option<Expr>| {
            let place = entries.get_index_of(entry.as_ref()?)?;
            Some(formulas[place].clone())
        };

        Self {
            definitions: parts
                .into_iter()
                .map(|part| (part.name, part.value).into())
                .collect(),
            quantities: quantities
                .iter()
                .map(|(quantity, tensor)| (*quantity, tensor.map(shortened)))
                .collect(),
        }
    }

    /// Whether it has no quantity, as in a table that was stored without it.
    pub(super) fn is_empty(&self) -> bool {
        self.quantities.is_empty()
    }
}

fn distinct_formulas(quantities: &Quantities) -> IndexSet<Expr> {
    let entries = quantities.values().flat_map(Tensor::entries);
    entries.flatten().cloned().collect()
}

/// The entries of the metric, each as it was typed, if the model is a metric.
fn typed_entries<'t>(table: &'t Table, definition: &Definition) -> IndexMap<&'t Expr, Expr> {
    let (Source::Metric(rows), Some(metric)) =
        (&definition.source, table.quantities.get(&Quantity::Metric))
    else {
        return IndexMap::new();
    };

    let names = definition.domain.names();
    let pairs = metric.entries().iter().zip(rows.iter().flatten());
    pairs
        .filter(|(_, typed)| !typed.calls(Func::is_internal))
        .filter_map(|(entry, typed)| Some((entry.as_ref()?, typed.avoiding(&names))))
        .collect()
}

/// The model's `[define]` names that depend on the point alone.
fn declared_parts(definition: &Definition) -> Vec<NamedPart> {
    let inputs = definition.domain.names();
    let vocabulary = &definition.vocabulary;

    let mut parts = Vec::new();
    for name in vocabulary.names() {
        if let Ok(Some(value)) = vocabulary.lookup(name, false)
            && value.as_number().is_none()
            && !value.calls(Func::is_internal)
            && value.length() >= LEAST_DECLARED_LENGTH
            && value.symbols().iter().all(|symbol| inputs.contains(symbol))
        {
            parts.push(NamedPart {
                name: name.into(),
                value: value.avoiding(&inputs),
            });
        }
    }
    parts
}
