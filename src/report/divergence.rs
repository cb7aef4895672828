//! A divergence, as a number or as a formula.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::caveat::caveat;
use super::document::{Block, Equation, Span, listed, words};
use super::notation::condition;
use super::write::{Report, json_number, renders};
use crate::definition::stored::Version;
use crate::engine::DivergenceFormula;

renders!(DivergenceValue, DivergenceFormula);

/// A number from [`Model::divergence`](crate::Model::divergence), as a result to store or to write out.
///
/// ```
/// use divgeo::{DivergenceValue, Format, Model};
///
/// let value = Model::from_catalogue("bernoulli")?.divergence(&[0.5], &[1.0])?;
/// assert_eq!(DivergenceValue::from(value).render(Format::Json)?, "{\"value\":\"inf\"}\n");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DivergenceValue {
    format: Version,
    /// The divergence, which may be infinite.
    #[serde(with = "crate::definition::stored::extended")]
    pub value: f64,
}

impl From<f64> for DivergenceValue {
    fn from(value: f64) -> Self {
        Self {
            format: Version,
            value,
        }
    }
}

impl Report for DivergenceValue {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Line(vec![Span::number(self.value)])]
    }

    fn json(&self) -> impl Serialize {
        json!({ "value": json_number(self.value) })
    }
}

impl Report for DivergenceFormula {
    fn blocks(&self) -> Vec<Block> {
        let equation = Equation::new(Span::math("D", "D"), Span::Formula(self.formula.clone()));
        let mut blocks = vec![Block::Equation(equation)];

        if !self.inequalities().is_empty() {
            let conditions = self
                .inequalities()
                .iter()
                .map(|own| condition(own, |side| Span::Formula(side.clone())));
            blocks.push(Block::Line(listed("provided that ", conditions)));
        }
        if let Some(caveat) = caveat(self.evidence) {
            blocks.push(Block::Line(words(format!("({caveat})"))));
        }
        blocks
    }

    fn json(&self) -> impl Serialize {
        json!({ "formula": self.formula, "conditions": self.conditions(), "evidence": self.evidence })
    }
}
