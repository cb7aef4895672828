//! Fits, descents, projections and error exponents.

use serde::Serialize;
use serde_json::{Value, json};

use super::document::{Block, Grid, Row, Span, row_of_numbers, words};
use super::write::{Report, json_number, renders};
use crate::inference::{Descent, Exponents, Fit, Nearest, Projection};

renders!(Fit, Descent, Projection, Nearest, Exponents);

/// The label of the entry at `index`: its name or, in a result that was stored without names, its number.
fn label(names: &[String], index: usize) -> String {
    names
        .get(index)
        .cloned()
        .unwrap_or_else(|| (index + 1).to_string())
}

fn by_name(names: &[String], values: &[f64]) -> Value {
    let entry = |(index, value): (usize, &f64)| (label(names, index), json_number(*value));
    values.iter().enumerate().map(entry).collect()
}

fn rows_by_name(names: &[String], values: &[f64]) -> Vec<Row> {
    let row =
        |(index, value): (usize, &f64)| row_of_numbers(Span::name(&label(names, index)), [*value]);
    values.iter().enumerate().map(row).collect()
}

/// A number for each parameter of a fit, where it has them.
struct Column<'a> {
    key: &'static str,
    values: Option<&'a [f64]>,
}

fn columns(fit: &Fit) -> [Column<'_>; 4] {
    [
        Column {
            key: "estimate",
            values: Some(&fit.estimate),
        },
        Column {
            key: "standard_error",
            values: Some(&fit.standard_error),
        },
        Column {
            key: "bias",
            values: fit.bias.as_deref(),
        },
        Column {
            key: "corrected",
            values: fit.corrected.as_deref(),
        },
    ]
}

fn estimates(fit: &Fit) -> Grid {
    let mut header: Row = vec![Vec::new()];
    let mut rows: Vec<Row> = fit
        .parameters
        .iter()
        .map(|name| vec![vec![Span::name(name)]])
        .collect();

    for Column { key, values } in columns(fit) {
        // The bias is that of maximum likelihood, and would mislead beside Firth's estimate.
        if fit.is_firth && key == "bias" {
            continue;
        }
        let Some(values) = values else { continue };

        header.push(words(key.replace('_', " ")));
        for (row, value) in rows.iter_mut().zip(values) {
            row.push(vec![Span::number(*value)]);
        }
    }
    Grid {
        header: Some(header),
        rows,
    }
}

impl Report for Fit {
    fn blocks(&self) -> Vec<Block> {
        let method = if self.is_firth {
            "Firth's estimate"
        } else {
            "Maximum likelihood"
        };
        let covariance = self.parameters.iter().zip(&self.covariance);
        let covariance = covariance
            .map(|(name, values)| row_of_numbers(Span::name(name), values.iter().copied()));

        let mut blocks = vec![
            Block::Line(vec![
                Span::text(format!("{method}, from ")),
                Span::number(self.observations),
                Span::text(" observations"),
            ]),
            Block::Gap,
            Block::Grid(estimates(self)),
            Block::Heading(words("Covariance")),
            Block::Grid(Grid::without_header(covariance)),
            Block::Gap,
            Block::Line(vec![
                Span::text("Log-likelihood "),
                Span::number(self.log_likelihood),
            ]),
        ];

        if self.bias.is_none() {
            let note =
                "No bias was found at this estimate: an integral that it needs did not converge.";
            blocks.push(Block::Line(words(note)));
        } else if self.corrected.is_none() && !self.is_firth {
            blocks.push(Block::Line(words(
                "The corrected estimate would lie outside the ranges.",
            )));
        }
        blocks
    }

    fn json(&self) -> impl Serialize {
        let mut json = json!({
            "parameters": self.parameters,
            "covariance": self.covariance,
            "log_likelihood": self.log_likelihood,
            "observations": self.observations,
        });
        for Column { key, values } in columns(self) {
            json[key] = json!(values.map(|values| by_name(&self.parameters, values)));
        }
        json
    }
}

impl Report for Descent {
    fn blocks(&self) -> Vec<Block> {
        let steps = self.path.len().saturating_sub(1);
        let ending = if self.is_minimum {
            "Converged to a strict local minimum"
        } else if self.converged {
            "Converged to a point that is not shown to be a minimum"
        } else {
            "Not converged"
        };
        let plural = if steps == 1 { "" } else { "s" };

        let mut rows = rows_by_name(
            &self.parameters,
            self.path.last().map_or(&[], Vec::as_slice),
        );
        rows.extend(
            self.losses
                .last()
                .map(|loss| row_of_numbers(Span::text("Loss"), [*loss])),
        );
        vec![
            Block::Line(words(format!("{ending}, after {steps} step{plural}"))),
            Block::Gap,
            Block::Grid(Grid::without_header(rows)),
        ]
    }

    fn json(&self) -> impl Serialize {
        self
    }
}

impl Report for Projection {
    fn blocks(&self) -> Vec<Block> {
        let mut rows = Vec::new();
        for (index, multiplier) in self.multipliers.iter().enumerate() {
            let title = format!("Multiplier of {}", label(&self.constraints, index));
            rows.push(row_of_numbers(Span::text(title), [*multiplier]));
        }
        rows.push(row_of_numbers(
            Span::text("Divergence (Sanov's exponent)"),
            [self.divergence],
        ));
        vec![Block::Grid(Grid::without_header(rows))]
    }

    fn json(&self) -> impl Serialize {
        let multipliers: Vec<Value> = self.multipliers.iter().copied().map(json_number).collect();
        json!({ "multipliers": multipliers, "divergence": self.divergence })
    }
}

impl Report for Nearest {
    fn blocks(&self) -> Vec<Block> {
        let mut rows = rows_by_name(&self.parameters, &self.estimate);
        rows.push(row_of_numbers(Span::text("Divergence"), [self.divergence]));
        vec![Block::Grid(Grid::without_header(rows))]
    }

    fn json(&self) -> impl Serialize {
        json!({ "estimate": by_name(&self.parameters, &self.estimate), "divergence": self.divergence })
    }
}

/// A number, with its names for programs and for people.
struct Named {
    key: &'static str,
    title: &'static str,
    value: f64,
}

fn exponents(found: &Exponents) -> Vec<Named> {
    let named = |key, title, value| Named { key, title, value };

    let mut all = vec![
        named("chernoff", "Chernoff", found.chernoff),
        named("stein", "Stein", found.stein),
    ];
    all.extend(
        found
            .threshold
            .map(|threshold| named("threshold", "Threshold", threshold)),
    );
    all.push(named("false_alarm", "False alarm", found.false_alarm));
    all.push(named("miss", "Miss", found.miss));
    all
}

impl Report for Exponents {
    fn blocks(&self) -> Vec<Block> {
        let row = |Named { title, value, .. }| row_of_numbers(Span::text(title), [value]);
        vec![Block::Grid(Grid::without_header(
            exponents(self).into_iter().map(row),
        ))]
    }

    fn json(&self) -> impl Serialize {
        exponents(self)
            .into_iter()
            .map(|Named { key, value, .. }| (key, json_number(value)))
            .collect::<Value>()
    }
}
