//! Tables of formulas.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::document::{Block, Span};
use super::notation::Notation;
use super::{Format, document, latex};
use crate::definition::stored::Version;
use crate::definition::{Definition, Inequality, ModelFile, Source};
use crate::engine::{Evidence, Missing, Obstacle};
use crate::expr::{Expr, Func, greek};
use crate::geometry::{Quantity, Tensor};

/// Formulas for some quantities of a model, with what stands behind them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Table {
    pub(crate) format: Version,
    pub(crate) model: ModelFile,
    /// The names of the coordinates, in the order of the indices.
    pub parameters: Vec<String>,
    /// The α of the connection, a number or a name.
    pub alpha: Expr,
    /// What the formulas require: the ranges, the constraints, and whatever their integrals need.
    #[serde(rename = "conditions")]
    pub(crate) inequalities: Vec<Inequality>,
    /// Whether there are formulas, and all were proved or compared with an independent computation.
    pub verified: bool,
    /// What stands behind each quantity that has a formula.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub evidence: IndexMap<Quantity, Evidence>,
    /// The distinct entries that have no formula, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Missing>,
    /// The first derivatives of the log density, if an entry remains as an expectation of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Expr>,
    /// An entry with no formula is `None`.
    #[serde(flatten)]
    pub quantities: IndexMap<Quantity, Tensor<Option<Expr>>>,
}

/// The expectation that an entry under KL is, as text and as LaTeX.
fn expectation(quantity: Quantity, names: &[String]) -> Option<Span> {
    let write = |score: &dyn Fn(&[String]) -> String| {
        let each: Vec<String> = names
            .iter()
            .map(|name| score(std::slice::from_ref(name)))
            .collect();
        match quantity {
            Quantity::Metric | Quantity::Cubic => Some(format!("E[{}]", each.join(" "))),
            Quantity::Gamma => Some(format!("E[{} {}]", score(&names[..2]), each[2])),
            Quantity::GammaDual => Some(format!(
                "E[({} + {} {}) {}]",
                score(&names[..2]),
                each[0],
                each[1],
                each[2]
            )),
            _ => None,
        }
    };
    let tex = |names: &[String]| {
        format!(
            "l_{{{}}}",
            names
                .iter()
                .map(|name| latex::name(name))
                .collect::<Vec<_>>()
                .join(" ")
        )
    };
    Some(Span::Math(
        write(&|names| format!("l[{}]", names.join(",")))?,
        write(&tex)?,
    ))
}

fn listed(items: impl Iterator<Item = Vec<Span>>) -> Vec<Span> {
    items.collect::<Vec<_>>().join(&Span::text(", "))
}

impl Table {
    /// What the formulas require, as inequalities in the expression language.
    pub fn conditions(&self) -> Vec<String> {
        self.inequalities.iter().map(ToString::to_string).collect()
    }

    /// The table, written out.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => super::json(self),
            Format::Csv => {
                // A spreadsheet would try to compute a cell that starts with a minus sign.
                let cell = |entry: &Option<Expr>| {
                    entry
                        .as_ref()
                        .map(Expr::to_string)
                        .map_or(String::new(), |text| {
                            if text.starts_with('-') {
                                format!("({text})")
                            } else {
                                text
                            }
                        })
                };
                let rows = self.quantities.iter().flat_map(|(quantity, tensor)| {
                    self.entries(*quantity, tensor).map(move |(names, entry)| {
                        [quantity.to_string(), names.join(","), cell(entry)]
                    })
                });
                super::csv(
                    std::iter::once(["quantity", "indices", "formula"].map(String::from))
                        .chain(rows),
                )
            }
            _ => document::write(&self.blocks(), format),
        }
    }

    fn entries<'t>(
        &'t self,
        quantity: Quantity,
        tensor: &'t Tensor<Option<Expr>>,
    ) -> impl Iterator<Item = (Vec<&'t str>, &'t Option<Expr>)> {
        quantity
            .shape()
            .distinct(self.parameters.len())
            .map(move |at| {
                (
                    at.iter()
                        .map(|index| self.parameters[*index].as_str())
                        .collect(),
                    tensor.get(&at),
                )
            })
    }

    /// The title, and what the model is.
    pub(super) fn preface(
        &self,
        definition: Option<&Definition>,
        notation: &Notation<'_>,
    ) -> Vec<Block> {
        let mut blocks = vec![Block::Title(
            self.model
                .name
                .clone()
                .unwrap_or_else(|| "Information geometry".into()),
        )];
        blocks.extend(
            self.model
                .description
                .iter()
                .map(|text| Block::Sentence(vec![Span::text(text)])),
        );
        if let Some(definition) = definition {
            let is_short = definition
                .source
                .expressions()
                .iter()
                .map(|expr| expr.size())
                .sum::<usize>()
                < 300;
            let equations = definition
                .source
                .equations(&self.parameters)
                .into_iter()
                .filter(|_| is_short);
            blocks.push(Block::Equations(
                equations
                    .map(|(left, right)| (label(&left), vec![notation.formula(&right)]))
                    .collect(),
            ));
            let variables = definition
                .distribution()
                .iter()
                .flat_map(|distribution| &distribution.variables)
                .map(|variable| {
                    let end = |side: usize| {
                        variable.bounds[side].as_ref().map_or(
                            Span::math(["-∞", "∞"][side], [r"-\infty", r"\infty"][side]),
                            |end| notation.formula(end),
                        )
                    };
                    let marks = if variable.is_discrete {
                        [(" in ", r" \in \{"), ("..", r", \dots, "), ("", r"\}")]
                    } else {
                        [(" in (", r" \in ("), (", ", ", "), (")", ")")]
                    };
                    let [open, between, close] = marks.map(|(text, tex)| Span::math(text, tex));
                    vec![
                        notation.formula(&Expr::symbol(&variable.name)),
                        open,
                        end(0),
                        between,
                        end(1),
                        close,
                    ]
                })
                .collect::<Vec<_>>();
            let note = if definition
                .distribution()
                .is_some_and(|distribution| distribution.normalize)
            {
                "; p is divided by its total"
            } else {
                ""
            };
            blocks.extend((!variables.is_empty()).then(|| {
                Block::Sentence(
                    [
                        vec![Span::text("Support: ")],
                        listed(variables.into_iter()),
                        vec![Span::text(note)],
                    ]
                    .concat(),
                )
            }));
        }
        let coordinates = listed(
            self.parameters
                .iter()
                .map(|name| vec![notation.formula(&Expr::symbol(name))]),
        );
        blocks.push(Block::Sentence(
            [vec![Span::text("Coordinates: ")], coordinates].concat(),
        ));
        let conditions = self.inequalities.iter().map(
            |Inequality {
                 left,
                 comparison,
                 right,
             }| {
                vec![
                    notation.formula(left),
                    Span::Math(
                        format!(" {} ", comparison.text()),
                        format!(" {} ", latex::relation(*comparison)),
                    ),
                    notation.formula(right),
                ]
            },
        );
        blocks.extend((!self.inequalities.is_empty()).then(|| {
            Block::Sentence([vec![Span::text("Conditions: ")], listed(conditions)].concat())
        }));
        let convention = [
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
        blocks.push(Block::Sentence(
            [
                vec![Span::text("Convention: ")],
                listed(convention.into_iter().map(|span| vec![span])),
            ]
            .concat(),
        ));
        blocks
    }

    /// Each distinct component that is not zero, and then the names that were given to long parts.
    pub(super) fn results(&self, is_kl: bool, notation: &Notation<'_>) -> Vec<Block> {
        let non_zero = |(quantity, tensor): (&Quantity, _)| {
            let entries = self.entries(*quantity, tensor).filter(|(names, entry)| {
                names.is_empty() || entry.as_ref().is_none_or(|formula| !formula.is_zero())
            });
            (
                *quantity,
                entries
                    .map(|(names, entry)| (names, entry.clone()))
                    .collect::<Vec<_>>(),
            )
        };
        let mut sections: Vec<_> = self.quantities.iter().map(non_zero).collect();
        let definitions = notation.abbreviate(
            &mut sections
                .iter_mut()
                .flat_map(|section| &mut section.1)
                .filter_map(|entry| entry.1.as_mut())
                .collect::<Vec<_>>(),
        );
        let reasons: FxHashMap<(Quantity, Vec<&str>), Obstacle> = self
            .missing
            .iter()
            .map(|entry| {
                (
                    (
                        entry.quantity,
                        entry.indices.iter().map(String::as_str).collect(),
                    ),
                    entry.reason,
                )
            })
            .collect();

        let mut blocks = Vec::new();
        for (quantity, entries) in &sections {
            // A table that was stored without reasons gives none.
            let reason = |names: &[&str]| {
                reasons
                    .get(&(*quantity, names.to_vec()))
                    .map_or("no formula", |own| own.text())
            };
            let value = |names: &[&str], entry: &Option<Expr>| match (
                entry,
                expectation(
                    *quantity,
                    &names
                        .iter()
                        .map(|name| notation.name(name))
                        .collect::<Vec<_>>(),
                ),
            ) {
                (Some(formula), _) => vec![notation.formula(formula)],
                (None, Some(expectation)) if is_kl => {
                    vec![expectation, Span::text(format!("  ({})", reason(names)))]
                }
                _ => vec![Span::text(format!("({})", reason(names)))],
            };
            blocks.push(Block::Heading(notation.heading(*quantity, &self.alpha)));
            blocks.extend(
                entries
                    .is_empty()
                    .then(|| Block::Sentence(vec![Span::text("All components are zero.")])),
            );
            blocks.push(Block::Equations(
                entries
                    .iter()
                    .map(|(names, entry)| {
                        (notation.component(*quantity, names), value(names, entry))
                    })
                    .collect(),
            ));
        }
        let named = definitions.iter().map(|(name, value)| {
            (
                notation.formula(&Expr::symbol(name)),
                vec![notation.formula(value)],
            )
        });
        let score = |(name, score): (&String, &Expr)| {
            (
                Span::Math(
                    format!("l[{}]", notation.name(name)),
                    format!("l_{{{}}}", latex::name(name)),
                ),
                vec![notation.formula(score)],
            )
        };
        let equations: Vec<_> = named
            .chain(self.parameters.iter().zip(&self.scores).map(score))
            .collect();
        blocks.extend((!equations.is_empty()).then(|| Block::Heading(vec![Span::text("where")])));
        blocks.push(Block::Equations(equations));
        blocks.extend([
            Block::Heading(vec![Span::text("Notes")]),
            Block::Sentence(vec![Span::text(self.notes())]),
        ]);
        let has_polygamma = sections
            .iter()
            .flat_map(|section| &section.1)
            .filter_map(|entry| entry.1.as_ref())
            .chain(definitions.iter().map(|pair| &pair.1))
            .any(|formula| formula.calls(|function| function == Func::Polygamma));
        blocks.extend(has_polygamma.then(|| {
            Block::Legend(vec![
                Span::math("", r"\psi"),
                Span::text(" is the digamma function."),
            ])
        }));
        blocks
    }

    /// What was shown of the formulas, and what is to be done about the entries that have none.
    fn notes(&self) -> String {
        let mut notes =
            vec!["Components that are not listed are zero or follow by symmetry.".to_string()];

        let is_unverified = |(_, evidence): &(&Quantity, &Evidence)| !evidence.is_verified();
        let unverified: Vec<&str> = self
            .evidence
            .iter()
            .filter(is_unverified)
            .map(|(own, _)| own.name())
            .collect();
        if self.verified {
            notes.push("Each formula was verified numerically.".into());
        } else if !unverified.is_empty() {
            notes.push(format!(
                "Not verified, but {}: {}.",
                Evidence::Consistent.meaning(),
                unverified.join(", ")
            ));
        }

        if self
            .missing
            .iter()
            .any(|entry| entry.reason != Obstacle::Diverges)
        {
            notes.push("Where no formula was found, divgeo eval gives numbers.".into());
        }
        if let Some(place) = self.missing.iter().find_map(|entry| entry.at.as_ref()) {
            notes.push(format!(
                "An entry that diverges was shown to do so at {place}, and converged at no point tried."
            ));
        }
        notes.join(" ")
    }

    /// Runs `lay_out` with the model, unless a stored table's can no longer be read.
    pub(super) fn with_notation(
        &self,
        lay_out: impl FnOnce(Option<&Definition>, bool, &Notation<'_>) -> Vec<Block>,
    ) -> Vec<Block> {
        let definition = Definition::read(&self.model).ok();
        let declared = definition
            .as_ref()
            .map(|definition| crate::expr::Scope::names(&definition.vocabulary))
            .unwrap_or_default();
        let is_kl = matches!(definition.as_ref().map(|definition| &definition.source), Some(Source::Distribution(_, functional)) if functional.is_kl());
        lay_out(
            definition.as_ref(),
            is_kl,
            &Notation(
                declared
                    .into_iter()
                    .chain(self.alpha.as_symbol().map(|name| &**name))
                    .collect(),
            ),
        )
    }

    fn blocks(&self) -> Vec<Block> {
        self.with_notation(|definition, is_kl, notation| {
            self.preface(definition, notation)
                .into_iter()
                .chain(self.results(is_kl, notation))
                .collect()
        })
    }
}

/// The left side of an equation, which is plain text.
pub(super) fn label(text: &str) -> Span {
    let words = text
        .split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
        .map(|piece| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            (if word.is_empty() {
                String::new()
            } else {
                latex::name(word)
            }) + &piece[word.len()..]
                .replace(' ', r"\ ")
                .replace('∂', r"\partial ")
                .replace('′', "'")
        });
    let lettered = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        greek::lettered(word).map_or(piece.into(), |letter| letter + &piece[word.len()..])
    };
    Span::Math(
        text.split_inclusive(|c: char| !c.is_alphanumeric())
            .map(lettered)
            .collect(),
        words.collect(),
    )
}
