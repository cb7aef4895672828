//! What a table says before its formulas: the model, its conditions, and the sign conventions.

use super::Page;
use crate::analysis::named_expressions;
use crate::definition::{Distribution, Variable};
use crate::expr::Expr;
use crate::report::document::{Block, Equation, Phrase, Span, listed, words};
use crate::report::notation::{condition, label};

/// A model of this many nodes or more is not repeated, since it would bury the results.
const LONG_SOURCE: usize = 300;

impl Page<'_> {
    pub(in crate::report) fn title(&self) -> Vec<Block> {
        let model = &self.table.model;
        let title = model.name.as_deref().unwrap_or("Information geometry");

        let mut blocks = vec![Block::Title(title.into())];
        blocks.extend(
            model
                .description
                .iter()
                .map(|text| Block::Sentence(words(text))),
        );
        blocks
    }

    /// The density, divergence, potential or metric, and any support.
    pub(super) fn source(&self) -> Vec<Block> {
        let Some(definition) = &self.definition else {
            return Vec::new();
        };
        let mut blocks = Vec::new();

        let sizes = definition.source.expressions().into_iter().map(Expr::size);
        if sizes.fold(0, usize::saturating_add) < LONG_SOURCE {
            let sides = named_expressions(&definition.source, &self.table.parameters);
            let equations = sides
                .iter()
                .map(|(left, right)| Equation::new(label(left), self.notation.formula(right)));
            blocks.push(Block::Equations(equations.collect()));
        }

        if let Some(distribution) = definition.distribution() {
            blocks.push(self.support(distribution));
        }
        blocks
    }

    fn support(&self, distribution: &Distribution) -> Block {
        let ranges = distribution
            .variables
            .iter()
            .map(|variable| self.range(variable));

        let mut sentence = listed("Support: ", ranges);
        if distribution.normalize {
            sentence.push(Span::text("; p is divided by its total"));
        }
        Block::Sentence(sentence)
    }

    fn range(&self, variable: &Variable) -> Phrase {
        let name = self.notation.symbol(&variable.name);
        let [low, high] = &variable.bounds;
        let low = low.as_ref().map_or(Span::math("-∞", r"-\infty"), |end| {
            self.notation.formula(end)
        });
        let high = high.as_ref().map_or(Span::math("∞", r"\infty"), |end| {
            self.notation.formula(end)
        });

        if variable.is_discrete {
            let dots = Span::math("..", r", \dots, ");
            vec![
                name,
                Span::math(" in ", r" \in \{"),
                low,
                dots,
                high,
                Span::math("", r"\}"),
            ]
        } else {
            let comma = Span::math(", ", ", ");
            vec![
                name,
                Span::math(" in (", r" \in ("),
                low,
                comma,
                high,
                Span::math(")", ")"),
            ]
        }
    }

    /// The coordinates, the conditions on them, and the definitions of the tensors.
    pub(in crate::report) fn conventions(&self) -> Vec<Block> {
        let coordinates = self
            .table
            .parameters
            .iter()
            .map(|name| vec![self.notation.symbol(name)]);
        let mut blocks = vec![Block::Sentence(listed("Coordinates: ", coordinates))];

        let inequalities = &self.table.inequalities;
        if !inequalities.is_empty() {
            let conditions = inequalities
                .iter()
                .map(|own| condition(own, |side| self.notation.formula(side)));
            blocks.push(Block::Sentence(listed("Conditions: ", conditions)));
        }

        let definitions = [
            Span::math(
                "g[i,j] = -∂_i ∂′_j D",
                r"g_{ij} = -\partial_i \partial'_j D",
            ),
            Span::math(
                "Γ[i,j,k] = -∂′_i ∂′_j ∂_k D",
                r"\Gamma_{ijk} = -\partial'_i \partial'_j \partial_k D",
            ),
            Span::math(
                "Γ̃[i,j,k] = -∂_i ∂_j ∂′_k D",
                r"\tilde\Gamma_{ijk} = -\partial_i \partial_j \partial'_k D",
            ),
            Span::math("T = Γ̃ - Γ", r"T = \tilde\Gamma - \Gamma"),
        ];
        blocks.push(Block::Sentence(listed(
            "Convention: ",
            definitions.map(|span| vec![span]),
        )));
        blocks
    }
}
