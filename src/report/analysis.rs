//! A model's structure, and its prior.

use serde::Serialize;
use serde_json::json;

use super::caveat::with_caveat;
use super::document::{Block, Equation, Grid, Phrase, Row, Span, words};
use super::write::{Report, renders};
use crate::analysis::{AffineCoordinates, Jeffreys, Property, Structure};
use crate::expr::Expr;
use crate::geometry::Obstacle;

renders!(Structure, Jeffreys);

fn answer(holds: Option<bool>) -> Phrase {
    words(match holds {
        Some(true) => "yes",
        Some(false) => "no",
        None => "unknown",
    })
}

/// A property, with its names for programs and for people.
struct Named<'a> {
    key: &'static str,
    title: &'static str,
    property: &'a Property,
}

fn properties(structure: &Structure) -> [Named<'_>; 6] {
    let named = |key, title, property| Named {
        key,
        title,
        property,
    };
    [
        named("dually_flat", "Dually flat", &structure.dually_flat),
        named("e_affine", "e-affine coordinates", &structure.e_affine),
        named("m_affine", "m-affine coordinates", &structure.m_affine),
        named(
            "exponential_family",
            "Exponential family",
            &structure.exponential_family,
        ),
        named(
            "mixture_family",
            "Mixture family",
            &structure.mixture_family,
        ),
        named(
            "constant_curvature",
            "Constant curvature",
            &structure.constant_curvature,
        ),
    ]
}

/// The components of a vector that is written `plain` or `tex`, counted from 1.
fn components(plain: &str, tex: &str, formulas: &[Expr]) -> Block {
    let equation = |(formula, index): (&Expr, usize)| {
        let left = Span::math(format!("{plain}[{index}]"), format!("{tex}_{{{index}}}"));
        Equation::new(left, Span::Formula(formula.clone()))
    };
    Block::Equations(formulas.iter().zip(1..).map(equation).collect())
}

fn coordinates(own: &AffineCoordinates) -> Vec<Block> {
    let mut blocks = vec![
        Block::Heading(words("e-affine coordinates")),
        components("η", r"\eta", &own.natural),
        Block::Subheading(words("m-affine coordinates")),
        components("μ", r"\mu", &own.expectation),
    ];

    if let Some(statistics) = &own.statistics {
        let relation = Span::math("μ = E[F]", r"\mu = E[F]");
        blocks.push(Block::Subheading(vec![
            Span::text("Sufficient statistics, with "),
            relation,
        ]));
        blocks.push(components("F", "F", statistics));
    }

    let legendre = Span::math("ψ + φ = η·μ", r"\psi + \varphi = \eta \cdot \mu");
    blocks.push(Block::Subheading(vec![
        Span::text("Potentials, with "),
        legendre,
    ]));
    blocks.push(Block::Equations(vec![
        Equation::new(
            Span::math("ψ", r"\psi"),
            Span::Formula(own.potential.clone()),
        ),
        Equation::new(
            Span::math("φ", r"\varphi"),
            Span::Formula(own.dual_potential.clone()),
        ),
    ]));
    blocks
}

impl Report for Structure {
    fn blocks(&self) -> Vec<Block> {
        let row = |Named {
                       title, property, ..
                   }| {
            vec![
                words(title),
                answer(property.holds),
                words(&property.reason),
            ]
        };
        let mut blocks = vec![Block::Grid(Grid::without_header(properties(self).map(row)))];

        if let Some(curvature) = &self.curvature {
            let label = Span::text("Sectional curvature (Levi-Civita): ");
            blocks.extend([
                Block::Gap,
                Block::Line(vec![label, Span::Formula(curvature.clone())]),
            ]);
        }
        blocks.extend(self.coordinates.iter().flat_map(coordinates));
        blocks
    }

    fn json(&self) -> impl Serialize {
        let mut json =
            json!({ "curvature": self.curvature, "coordinates": self.coordinates, "reasons": {} });
        for Named { key, property, .. } in properties(self) {
            json[key] = json!(property.holds);
            json["reasons"][key] = json!(property.reason);
        }
        json
    }
}

/// The normaliser's formula and its value, as far as they are known.
fn normaliser(prior: &Jeffreys) -> Phrase {
    let formula = prior.normalizer_formula.clone().map(Span::Formula);
    let value = prior.normalizer.map(Span::number);
    let sides: Vec<Phrase> = formula
        .into_iter()
        .chain(value)
        .map(|side| vec![side])
        .collect();
    sides.join(&Span::text(" = "))
}

impl Report for Jeffreys {
    fn blocks(&self) -> Vec<Block> {
        let density = match &self.density {
            Some(density) => {
                with_caveat(vec![Span::Formula(density.clone())], self.evidence.density)
            }
            None => {
                let reason = self.missing.unwrap_or(Obstacle::NotFound).text();
                words(format!("{reason}; `eval --show volume` gives its values"))
            }
        };

        let mut rows: Vec<Row> = vec![vec![words("Density"), density]];
        if !self.conditions.is_empty() {
            rows.push(vec![
                words("Provided that"),
                words(self.conditions.join(", ")),
            ]);
        }
        rows.push(vec![words("Proper"), answer(self.proper)]);

        let normaliser = with_caveat(normaliser(self), self.evidence.normalizer);
        if !normaliser.is_empty() {
            rows.push(vec![words("Normaliser"), normaliser]);
        }
        vec![Block::Grid(Grid::without_header(rows))]
    }

    fn json(&self) -> impl Serialize {
        self
    }
}
