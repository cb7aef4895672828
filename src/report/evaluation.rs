//! Numbers at one point.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::document::{Block, Span};
use super::notation::Notation;
use super::{Format, document};
use crate::definition::stored::Version;
use crate::engine::Method;
use crate::expr::Expr;
use crate::expr::printer::{decimal, rounded};
use crate::geometry::rank::describe_direction;
use crate::geometry::{Quantity, Tensor};

/// Some quantities of a model at one point, each within 10⁻⁹ of its value or of its size in an orthonormal frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Evaluation {
    pub(crate) format: Version,
    /// The names of the coordinates, in the order of the indices.
    pub parameters: Vec<String>,
    /// The parameters and constants, with their values.
    pub point: IndexMap<String, f64>,
    /// The α of the connection.
    pub alpha: Expr,
    /// The rank of the metric, or 0 if that is not known.
    #[serde(skip)]
    pub rank: usize,
    /// The rank of the metric. It is `None` if it could not be proved, or if the entropy was asked for
    /// where no metric was found.
    #[serde(rename = "rank")]
    pub known_rank: Option<usize>,
    /// A basis of the directions in which the metric vanishes.
    pub null_directions: Vec<Vec<f64>>,
    /// The route that gave the numbers.
    pub method: Method,
    /// The numbers.
    #[serde(flatten)]
    pub quantities: IndexMap<Quantity, Tensor<f64>>,
}

impl Serialize for Evaluation {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Evaluation {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Self::deserialize(deserializer)?;
        Ok(Self {
            rank: stored.known_rank.unwrap_or(0),
            ..stored
        })
    }
}

impl Evaluation {
    fn entries(&self, quantity: Quantity) -> impl Iterator<Item = (Vec<&str>, f64)> {
        let named = move |at: crate::geometry::Indices| {
            (
                at.iter()
                    .map(|index| self.parameters[*index].as_str())
                    .collect(),
                *self.quantities[&quantity].get(&at),
            )
        };
        quantity.shape().distinct(self.parameters.len()).map(named)
    }

    /// The numbers, written out. For people they are rounded to ten digits.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => super::json(self),
            Format::Csv => {
                let rows = self.quantities.keys().flat_map(|quantity| {
                    self.entries(*quantity).map(move |(names, value)| {
                        [quantity.to_string(), names.join(","), decimal(value)]
                    })
                });
                super::csv(
                    std::iter::once(["quantity", "indices", "value"].map(String::from)).chain(rows),
                )
            }
            _ => document::write(&self.blocks(), format),
        }
    }

    fn blocks(&self) -> Vec<Block> {
        let notation = Notation(self.point.keys().map(String::as_str).collect());
        let place: Vec<String> = self
            .point
            .iter()
            .map(|(name, value)| format!("{} = {}", notation.name(name), decimal(*value)))
            .collect();
        let route = if self.method == Method::Symbolic {
            "verified formulas"
        } else {
            "hyper-dual differentiation"
        };
        let mut blocks = vec![Block::Title(format!("At {}", place.join(", ")))];
        let rank = self
            .known_rank
            .map(|rank| format!(" The metric has rank {rank} of {}.", self.parameters.len()));
        blocks.push(Block::Sentence(vec![Span::text(format!(
            "From {route}.{}",
            rank.unwrap_or_default()
        ))]));
        blocks.extend(self.null_directions.iter().map(|direction| {
            Block::Sentence(vec![Span::text(format!(
                "Not identifiable: {}.",
                describe_direction(direction, &self.parameters)
            ))])
        }));
        for quantity in self.quantities.keys() {
            let entries = self
                .entries(*quantity)
                .filter(|(names, value)| names.is_empty() || *value != 0.0);
            let equations: Vec<_> = entries
                .map(|(names, value)| {
                    (
                        notation.component(*quantity, &names),
                        vec![Span::text(decimal(rounded(value, 10)))],
                    )
                })
                .collect();
            blocks.push(Block::Heading(notation.heading(*quantity, &self.alpha)));
            blocks.extend(
                equations
                    .is_empty()
                    .then(|| Block::Sentence(vec![Span::text("All components are zero.")])),
            );
            blocks.push(Block::Equations(equations));
        }
        blocks
    }
}
