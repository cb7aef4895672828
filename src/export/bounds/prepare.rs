//! A formula in the operations that the analysis knows, with its constants worked out.

use rustc_hash::FxHashMap;

use super::{Demand, Entry, Recipe, Truncation};
use crate::expr::{Constant, Expr, Func, Node};
use crate::tape::constant_value;

/// A change in this bit of a number is lost when it is rounded to a double.
const HAIR_BITS: i64 = 80;

/// Remembers what it has done, so that a shared part is prepared once.
#[derive(Default)]
pub(super) struct Preparer {
    prepared: FxHashMap<Expr, Expr>,
    is_constant: FxHashMap<Expr, bool>,
}

impl Preparer {
    pub(super) fn entry(&mut self, entry: &Entry) -> Entry {
        let truncation = entry.recipe.truncation.as_ref().map(|own| Truncation {
            variable: self.prepare(&own.variable),
            remainder: self.prepare(&own.remainder),
            radius: own.radius.clone(),
            region: own
                .region
                .iter()
                .map(|own| own.map(|side| self.prepare(side)))
                .collect(),
        });
        Entry {
            recipe: Recipe {
                formula: self.prepare(&entry.recipe.formula),
                truncation,
            },
            demand: match &entry.demand {
                Demand::Within(scale) => Demand::Within(self.prepare(scale)),
                Demand::Positive => Demand::Positive,
            },
        }
    }

    fn prepare(&mut self, expr: &Expr) -> Expr {
        if expr.children().is_empty() {
            return expr.clone();
        }
        if let Some(known) = self.prepared.get(expr) {
            return known.clone();
        }

        let prepared = match expr.node() {
            _ if self.is_constant(expr) => folded(expr),
            Node::Sum(terms) => Expr::sum(self.gathered(terms, Expr::sum)),
            Node::Product(factors) => Expr::product(self.gathered(factors, Expr::product)),
            Node::Call(function, arguments)
                if !matches!(function, Func::Grouped | Func::Min | Func::Max)
                    && let Some(definition) = function.definition(arguments) =>
            {
                self.prepare(&definition)
            }
            _ => expr.map_children(|child| self.prepare(child)),
        };
        self.prepared.insert(expr.clone(), prepared.clone());
        prepared
    }

    /// The prepared `parts` of a sum or product, with all its constants as one where the first of them stood. They are
    /// joined before they are rounded, since they may cancel.
    fn gathered(&mut self, parts: &[Expr], join: fn(Vec<Expr>) -> Expr) -> Vec<Expr> {
        let mut constants = Vec::new();
        let mut others = Vec::new();
        let mut place = None;
        for part in parts {
            if self.is_constant(part) {
                place.get_or_insert(others.len());
                constants.push(part.clone());
            } else {
                others.push(self.prepare(part));
            }
        }

        if let Some(place) = place {
            others.insert(place, folded(&join(constants)));
        }
        others
    }

    /// Whether it is a finite number, as far as its form shows. A sum over rows depends on how many there are.
    fn is_constant(&mut self, expr: &Expr) -> bool {
        match expr.node() {
            Node::Symbol(_)
            | Node::Constant(Constant::Infinity)
            | Node::Call(Func::Integral, _) => {
                return false;
            }
            Node::Number(_) | Node::Constant(_) => return true,
            _ => {}
        }
        if let Some(known) = self.is_constant.get(expr) {
            return *known;
        }

        let answer = expr.children().iter().all(|child| self.is_constant(child));
        self.is_constant.insert(expr.clone(), answer);
        answer
    }
}

/// A constant as a decimal with all the digits of a double. A number or a name stays, and so does what has no value.
fn folded(constant: &Expr) -> Expr {
    if constant.children().is_empty() {
        return constant.clone();
    }
    let Ok(value) = constant_value(constant) else {
        return constant.clone();
    };

    // The analysis takes a number that a double holds for exact, as 1 + exp(−50) would be once rounded.
    let decimal = Expr::from(value);
    if decimal == Expr::of_double(value) {
        decimal * (Expr::from(2).pow(-HAIR_BITS) + 1)
    } else {
        decimal
    }
}
