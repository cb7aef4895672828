//! Numbers at one point.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::document::{Block, Equation, Span, words};
use super::entries::distinct_entries;
use super::notation::Notation;
use super::write::{self, Format, Report};
use crate::definition::stored::Version;
use crate::engine::{Method, Request};
use crate::error::Error;
use crate::expr::Expr;
use crate::expr::printer::{decimal, rounded};
use crate::geometry::rank::describe_direction;
use crate::geometry::{Quantity, Tensor};

/// Digits for people: one more than is promised, so that rounding does not spoil the last good one.
const DIGITS: usize = 10;

/// Some quantities of a model at one point, each within 10⁻⁹ of its value or of its size in an orthonormal frame.
///
/// ```
/// use divgeo::{Format, Model, Quantity};
///
/// let evaluation = Model::from_catalogue("normal")?.at(&[0.0, 2.0])?.evaluate(&[Quantity::Metric])?;
/// assert_eq!(evaluation.known_rank, Some(2));
/// assert!(evaluation.render(Format::Text).contains("g[σ,σ] = 0.5"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Evaluation {
    format: Version,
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
    /// The numbers, written out as the command line writes them. For people they are rounded to ten digits.
    pub fn render(&self, format: Format) -> String {
        write::render(self, format).expect("an evaluation has every format")
    }

    pub(crate) fn compute(request: &Request, quantities: &[Quantity]) -> Result<Self, Error> {
        let domain = request.engines.domain();
        let values = request.values_with_rank(quantities)?;

        let names = domain.symbols.iter().map(|symbol| symbol.name.to_string());
        let signature = values.signature;
        Ok(Self {
            format: Version,
            parameters: domain.parameter_strings(),
            point: names.zip(request.point.values.iter().copied()).collect(),
            alpha: request.alpha.clone(),
            rank: signature.rank,
            known_rank: signature
                .is_known(domain.dimension)
                .then_some(signature.rank),
            null_directions: signature.null_directions,
            method: if values.is_symbolic {
                Method::Symbolic
            } else {
                Method::Numeric
            },
            quantities: quantities.iter().copied().zip(values.tensors).collect(),
        })
    }

    /// The point, the route, and what is known of the metric's rank.
    fn preface(&self, notation: &Notation) -> Vec<Block> {
        let assignment = |(name, value): (&String, &f64)| {
            format!("{} = {}", notation.name(name), decimal(*value))
        };
        let point: Vec<String> = self.point.iter().map(assignment).collect();

        let mut summary = match self.method {
            Method::Symbolic => "From verified formulas.".to_string(),
            Method::Numeric | Method::Auto => "From hyper-dual differentiation.".to_string(),
        };
        if let Some(rank) = self.known_rank {
            summary += &format!(" The metric has rank {rank} of {}.", self.parameters.len());
        }

        let mut blocks = vec![
            Block::Title(format!("At {}", point.join(", "))),
            Block::Sentence(words(summary)),
        ];
        for direction in &self.null_directions {
            let direction = describe_direction(direction, &self.parameters);
            blocks.push(Block::Sentence(words(format!(
                "Not identifiable: {direction}."
            ))));
        }
        blocks
    }
}

impl Report for Evaluation {
    fn blocks(&self) -> Vec<Block> {
        let notation = Notation::avoiding(self.point.keys().map(String::as_str));
        let mut blocks = self.preface(&notation);

        for (&quantity, tensor) in &self.quantities {
            let mut equations = Vec::new();
            for entry in distinct_entries(quantity, tensor, &self.parameters) {
                if entry.is_scalar() || entry.value != 0.0 {
                    let value = Span::Number(decimal(rounded(entry.value, DIGITS)));
                    equations.push(Equation::new(
                        notation.component(quantity, &entry.indices),
                        value,
                    ));
                }
            }
            blocks.extend(notation.section(quantity, &self.alpha, equations));
        }
        blocks
    }

    fn json(&self) -> impl Serialize {
        self
    }

    #[cfg(feature = "csv")]
    fn records(&self) -> Option<Vec<Vec<String>>> {
        let mut records = vec![["quantity", "indices", "value"].map(String::from).to_vec()];
        for (&quantity, tensor) in &self.quantities {
            for entry in distinct_entries(quantity, tensor, &self.parameters) {
                records.push(vec![
                    quantity.to_string(),
                    entry.indices.join(","),
                    decimal(entry.value),
                ]);
            }
        }
        Some(records)
    }
}
