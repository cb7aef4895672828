//! What a table says before its formulas: the model, its conditions, and the sign conventions.

use super::Page;
use super::typed::Typed;
use crate::analysis::named_expressions;
use crate::definition::Variable;
use crate::expr::{Comparison, Condition, Expr, latex};
use crate::report::document::{Block, Phrase, Span, listed, words};
use crate::report::notation::condition;
use crate::report::write::plain;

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
        let sides = self.with_law(named_expressions(
            &definition.source,
            &self.table.parameters,
        ));

        let sizes = sides.iter().map(|(_, right)| right.size());
        let is_long = sizes.fold(0, usize::saturating_add) >= LONG_SOURCE;
        let mut blocks = if is_long {
            Vec::new()
        } else {
            self.in_own_names(&sides)
        };
        blocks.extend(self.support());
        blocks
    }

    /// The `sides` of the model's equations, after any function that was given in place of its density.
    pub(in crate::report) fn with_law(
        &self,
        mut sides: Vec<(String, Expr)>,
    ) -> Vec<(String, Expr)> {
        let typed = self
            .definition
            .as_ref()
            .map(|definition| Typed::new(&self.table.model, definition));
        if let Some(law) = typed.and_then(|typed| typed.law()) {
            // Where the density has no closed form, the function that it follows from says more.
            sides.retain(|(_, right)| !right.has_binder());
            sides.insert(0, law);
        }
        sides
    }

    /// Equations whose left sides are text, with their values in the names that the page knows.
    pub(in crate::report) fn in_own_names(&mut self, sides: &[(String, Expr)]) -> Vec<Block> {
        let equation = |(left, right): &(String, Expr)| {
            let chain = left.split(" = ").map(|side| self.notation.shorthand(side));
            let typed = self.typed.get(right).cloned();
            (
                chain.collect(),
                typed.unwrap_or_else(|| self.glossary.in_known_names(right, None)),
            )
        };
        self.with_definitions(sides.iter().map(equation).collect())
    }

    pub(in crate::report) fn support(&self) -> Option<Block> {
        let distribution = self.definition.as_ref()?.distribution()?;
        let ranges = distribution
            .variables
            .iter()
            .map(|variable| self.range(variable));

        let mut sentence = listed("Support: ", ranges);
        if distribution.normalize {
            sentence.push(Span::text("; the density is divided by its total"));
        }
        Some(Block::Sentence(sentence))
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
            // Infinity is no member of the set, so there the dots go on from the first two that are.
            let set = |end: &Expr| latex::formula(&self.notation.lettered(end));
            let members = match &variable.bounds {
                [Some(low), Some(high)] if *high == low + 1 => {
                    format!("{}, {}", set(low), set(high))
                }
                [Some(low), Some(high)] => format!(r"{}, \dots, {}", set(low), set(high)),
                [Some(low), None] => format!(r"{}, {}, \dots", set(low), set(&(low + 1))),
                [None, Some(high)] => format!(r"\dots, {}, {}", set(&(high - 1)), set(high)),
                [None, None] => r"\dots, -1, 0, 1, \dots".into(),
            };
            let range = plain::phrase(&[low, Span::text(".."), high]);
            vec![
                name,
                Span::math(format!(" in {range}"), format!(r" \in \{{{members}\}}")),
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

    /// Where it is typeset, a lower and an upper bound of one name are joined, as 0 < p < 1.
    fn conditions(&self) -> Vec<Phrase> {
        let are_bounds = |low: &Condition, high: &Condition| {
            low.left == high.left
                && matches!(low.comparison, Comparison::Greater | Comparison::AtLeast)
                && matches!(high.comparison, Comparison::Less | Comparison::AtMost)
        };

        let set = |side: &Expr| latex::formula(&self.notation.lettered(side));
        let written = |run: &[Condition]| match run {
            [low, high] => {
                let [below, above] =
                    [low, high].map(|own| if own.is_strict() { "<" } else { r"\le" });
                let plain =
                    [low, high].map(|own| own.map(|side| self.notation.lettered(side)).to_string());
                let tex = format!(
                    "{} {below} {} {above} {}",
                    set(&low.right),
                    set(&low.left),
                    set(&high.right)
                );
                vec![Span::math(plain.join(", "), tex)]
            }
            _ => condition(&run[0], |side| self.notation.formula(side)),
        };
        self.table
            .inequalities
            .chunk_by(are_bounds)
            .map(written)
            .collect()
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
            blocks.push(Block::Sentence(listed("Conditions: ", self.conditions())));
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
