//! What every form of a function must compute, as a plain list.

use super::space::Space;
use crate::export::bounds::{Checked, Demand, Entry, Recipe};
use crate::export::derive::Formulas;
use crate::export::extended;
use crate::export::functions::Function;
use crate::export::routine::{Arithmetic, Form};
use crate::expr::{Expr, Func, Name, Node};
use crate::geometry::{Quantity, Shape, Tensor};
use crate::simplify::accuracy::without_markers;

/// The distinct entries of a function, and then its guards: the excesses of conditions that must be shown positive.
pub(super) struct Task {
    pub items: Vec<Item>,
    shape: Shape,
    dimension: usize,
    pub entry_count: usize,
}

pub(super) struct Item {
    /// As it was derived and verified.
    pub formula: Expr,
    pub scale: Scale,
}

/// What an item's error is measured against, beside the item itself.
pub(super) enum Scale {
    /// This formula, where 0 is none.
    Given(Expr),
    /// The geometric mean of these two items. A metric's scales are its own diagonal, in whatever form that takes.
    Diagonal([usize; 2]),
    /// It is a guard, of which only the sign matters.
    SignOnly,
}

/// Whether a form computes the scales that depend on the point. They take time, and may themselves be inaccurate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scales {
    Computed,
    Omitted,
}

impl Task {
    pub(super) fn new(function: Function, formulas: &Formulas, space: &Space) -> Self {
        let shape = function.shape();
        let dimension = space.domain.dimension;
        let places: Vec<_> = shape.distinct(dimension).collect();
        let on_diagonal = |index: usize| places.iter().position(|at| at[..] == [index, index]);

        let mut items = Vec::new();
        for at in &places {
            let formula =
                space.within_delicate_ends(&with_strict_signs(formulas.entries.get(at), space));
            let given = formulas.scales.get(at);
            let scale = match at[..] {
                _ if function != Function::Quantity(Quantity::Metric) || given.is_zero() => {
                    Scale::Given(given.clone())
                }
                [i, j]
                    if i != j
                        && let Some(ends) = on_diagonal(i).zip(on_diagonal(j)) =>
                {
                    Scale::Diagonal(ends.into())
                }
                _ => Scale::Given(0.into()),
            };
            items.push(Item { formula, scale });
        }

        items.extend(space.guards().into_iter().map(|formula| Item {
            formula,
            scale: Scale::SignOnly,
        }));
        Self {
            items,
            shape,
            dimension,
            entry_count: places.len(),
        }
    }

    pub(super) fn formulas(&self) -> Vec<Expr> {
        self.items.iter().map(|item| item.formula.clone()).collect()
    }

    /// Each item as it was derived.
    pub(super) fn derived(&self) -> Vec<Recipe> {
        self.formulas().into_iter().map(Recipe::from).collect()
    }

    /// The item at `index`, computed by `recipe`. `chosen` has a recipe for each item.
    pub(super) fn entry(
        &self,
        index: usize,
        recipe: &Recipe,
        chosen: &[Recipe],
        scales: Scales,
    ) -> Entry {
        let demand = match &self.items[index].scale {
            Scale::SignOnly => Demand::Positive,
            Scale::Given(scale) if scales == Scales::Computed || scale.as_number().is_some() => {
                Demand::Within(scale.clone())
            }
            Scale::Diagonal(ends) if scales == Scales::Computed => {
                Demand::Within(Expr::product(ends.map(|end| chosen[end].formula.sqrt())))
            }
            _ => Demand::Within(0.into()),
        };
        Entry {
            recipe: recipe.clone(),
            demand,
        }
    }

    pub(super) fn entries(&self, recipes: &[Recipe], scales: Scales) -> Vec<Entry> {
        let entry = |(index, recipe)| self.entry(index, recipe, recipes, scales);
        recipes.iter().enumerate().map(entry).collect()
    }

    pub(super) fn double_form(
        &self,
        label: &'static str,
        purpose: String,
        found: &Checked,
    ) -> Form {
        Form {
            label,
            purpose,
            entries: self.tensor(&found.values),
            arithmetic: Arithmetic::Double {
                checks: found.checks.clone(),
            },
            quadratures: Vec::new(),
        }
    }

    /// The form that computes `entries`, none of which is a series, in extended precision, if there is code for that.
    pub(super) fn extended_form(&self, entries: &[Entry]) -> Option<Form> {
        let mut values = Vec::new();
        let mut scales = Vec::new();
        for (item, entry) in self.items.iter().zip(entries) {
            let choices = [without_markers(&entry.recipe.formula), item.formula.clone()];
            values.push(choices.into_iter().find(extended::can_write)?);

            let scale = match &entry.demand {
                Demand::Within(scale) => without_markers(scale),
                Demand::Positive => 0.into(),
            };
            scales.push(if extended::can_write(&scale) {
                scale
            } else {
                0.into()
            });
        }

        // One entry with no value makes the form refuse.
        for guard in values.split_off(self.entry_count) {
            let first = values.iter().position(|own| !own.is_zero()).unwrap_or(0);
            values[first] = guard
                .greater_than(0)
                .if_else(&values[first], Expr::undefined());
        }
        Some(Form {
            label: "extended",
            purpose: "The last resort, which is slow: over 60 digits, and no overflow.".into(),
            entries: self.tensor(&values),
            arithmetic: Arithmetic::Extended {
                scales: self.filled(&scales, Expr::clone),
            },
            quadratures: Vec::new(),
        })
    }

    fn tensor(&self, values: &[Expr]) -> Tensor<Expr> {
        self.filled(values, |twin| -twin)
    }

    /// The whole array of the distinct `values`. `mirrored` gives an entry of a skew array from its twin.
    fn filled(&self, values: &[Expr], mirrored: fn(&Expr) -> Expr) -> Tensor<Expr> {
        let mut values = values.iter().cloned();
        let next = |_: &[usize]| {
            values
                .next()
                .expect("there is a value for each distinct entry")
        };
        self.shape.fill(self.dimension, next, |twin| {
            twin.map_or_else(|| 0.into(), mirrored)
        })
    }
}

/// `formula` with 1/sign(u) for sign(u), which is the same but has no value at 0.
///
/// The algebra takes signs apart, as sign(u/v) = sign(u)·sign(v), and so a derived formula says nothing where one is
/// zero. But a sign of the data is 0 at 0: that makes the score at a kink the mean of those on its two sides.
fn with_strict_signs(formula: &Expr, space: &Space) -> Expr {
    let variables: Vec<Name> = space
        .variables()
        .iter()
        .map(|own| own.name.clone())
        .collect();
    let is_sign = |part: &Expr| matches!(part.node(), Node::Call(Func::Sign, _));

    let plain = formula.transform(|part| match part.node() {
        Node::Power([base, exponent]) if is_sign(base) && exponent.as_integer() == Some(-1) => {
            Some(base.clone())
        }
        _ => None,
    });
    without_odd_signs(&plain)
        .transform(|part| (is_sign(part) && !part.mentions_any(&variables)).then(|| part.pow(-1)))
}

/// `formula` with |u|ⁿ for each sign(u)·uⁿ in which n is odd. That spares a series its branches.
fn without_odd_signs(formula: &Expr) -> Expr {
    formula.transform(|part| {
        let factors = part.factors();
        let (sign, u) = factors
            .iter()
            .enumerate()
            .find_map(|(place, own)| match own.node() {
                Node::Call(Func::Sign, u) => Some((place, &u[0])),
                _ => None,
            })?;
        let (power, exponent) =
            factors
                .iter()
                .enumerate()
                .find_map(|(place, own)| match own.node() {
                    Node::Power([base, exponent]) if base == u => {
                        Some((place, exponent.as_integer()?))
                    }
                    _ => None,
                })?;

        let mut factors = factors.to_vec();
        factors[sign] = 1.into();
        factors[power] = u.apply(Func::Abs).pow(exponent);
        (exponent % 2 != 0).then(|| Expr::product(factors))
    })
}
