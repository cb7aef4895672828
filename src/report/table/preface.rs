//! What a table says before its formulas: the model, its conditions, and the sign conventions.

use super::Page;
use super::typed::Typed;
use crate::analysis::named_expressions;
use crate::definition::{Distribution, Variable};
use crate::expr::Expr;
use crate::report::document::{Block, Phrase, Span, listed, words};
use crate::report::notation::condition;

/// A model of this many nodes or more is not repeated, since it would bury the results.
const LONG_SOURCE: usize = 1000;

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
    pub(super) fn source(&mut self) -> Vec<Block> {
        let Some(definition) = &self.definition else {
            return Vec::new();
        };
        let sides = named_expressions(&definition.source, &self.table.parameters);
        let support = definition.distribution().map(|own| self.support(own));

        let mut blocks = self.as_typed(&sides);
        blocks.extend(support);
        blocks
    }

    /// Equations for the formulas of the model, in the names that it defines.
    pub(in crate::report) fn as_typed(&mut self, sides: &[(String, Expr)]) -> Vec<Block> {
        let model = &self.table.model;
        let mut sides = sides.to_vec();
        if let Some(definition) = &self.definition {
            let typed = Typed::new(model, definition);
            let named = typed.formulas();
            for (_, right) in &mut sides {
                *right = named.get(right).unwrap_or(right).clone();
            }
        }

        let sizes = sides.iter().map(|(_, right)| right.size());
        if sizes.fold(0, usize::saturating_add) >= LONG_SOURCE {
            return Vec::new();
        }
        let labelled = sides
            .into_iter()
            .map(|(left, right)| (self.notation.shorthand(&left), right));
        self.with_definitions(labelled.collect())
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
