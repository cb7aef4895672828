//! Integrands as a paper writes them: a few named functions, times the density of the standard variable.
//!
//! A compact table cannot name what holds a bound name, so that is done here, for people alone. The skew normal's
//! z² exp(−a²z² − z²/2)/(πΦ(az)√(2π)) becomes z² w(z)² p₀(z).

use std::hash::BuildHasher;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::glossary::{Glossary, depends_on};
use super::monomial::{Monomial, e, quotient};
use crate::expr::{Binder, Expr, Name, Node};
use crate::integrate::named::Standardisation;

/// A part of an integrand that recurs is named from this length on, in the unit of [`Expr::length`].
const LEAST_NAMED_LENGTH: usize = 11;
/// An integrand of more nodes than this is left to be shortened like any other formula.
const LARGEST_BODY: usize = 1000;
/// Taking out the density may lengthen the rest by this much, since a reader then sees an expectation.
const ALLOWED_GROWTH: usize = 2;

/// A variable that a table's integrals or sums run over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StandardVariable {
    pub name: String,
    /// The model's variable, as a function of it.
    pub original: Expr,
    /// The weight in those integrals, which is its density up to a constant.
    pub density: Expr,
}

impl From<&Standardisation> for StandardVariable {
    fn from(standard: &Standardisation) -> Self {
        Self {
            name: standard.variable.name.to_string(),
            original: standard.old.clone(),
            density: standard.density.clone(),
        }
    }
}

/// A density that may be taken out of the integrands over `variable`.
pub(super) struct Weight {
    pub variable: Name,
    pub density: Expr,
    /// What the page calls it, if it has been shown.
    pub name: Option<Expr>,
}

/// Spells sums and products that differ only in their order as the first of them was spelt.
#[derive(Default)]
struct Spellings(FxHashMap<Expr, Expr>);

impl Spellings {
    fn unified(&mut self, formula: &Expr) -> Expr {
        formula.rewrite(&mut |part| {
            if !matches!(part.node(), Node::Sum(_) | Node::Product(_)) {
                return part;
            }
            let mut operands = part.children().to_vec();
            operands.sort_by_key(|operand| FxBuildHasher.hash_one(operand));
            self.0
                .entry(part.with_children(operands))
                .or_insert(part)
                .clone()
        })
    }
}

/// An integrand, as a function times any density that has been taken out of it.
struct Integrand {
    place: usize,
    binder: Binder,
    function: Expr,
    density: Expr,
}

/// Rewrites each of `values` that is an integral or a sum in functions, which `glossary` names. A density is named by
/// `letter`.
pub(super) fn name_functions(
    values: &mut [Expr],
    weights: &[Weight],
    letter: &str,
    glossary: &mut Glossary,
) {
    let mut spellings = Spellings::default();
    let densities: Vec<Expr> = weights
        .iter()
        .map(|own| spellings.unified(&own.density))
        .collect();

    let mut by_variable: IndexMap<Name, Vec<Integrand>> = IndexMap::new();
    for (place, value) in values.iter().enumerate() {
        let Some(binder) = value
            .as_binder()
            .filter(|own| own.body.size() <= LARGEST_BODY)
        else {
            continue;
        };
        let body = spellings.unified(&binder.body);

        let candidates = weights
            .iter()
            .zip(&densities)
            .filter(|(own, _)| own.variable == binder.variable);
        let divided = candidates.map(|(weight, density)| (weight, quotient(&body, density, 1)));
        let best = divided.min_by_key(|(_, function)| function.length());
        let (function, density) = match best {
            Some((weight, function)) if function.length() <= body.length() + ALLOWED_GROWTH => {
                let name = || glossary.density(letter, &weight.variable, &weight.density);
                (function, weight.name.clone().unwrap_or_else(name))
            }
            _ => (body, 1.into()),
        };

        let integrands = by_variable.entry(binder.variable.clone()).or_default();
        integrands.push(Integrand {
            place,
            binder,
            function,
            density,
        });
    }

    for (variable, mut integrands) in by_variable {
        name_ratio(&mut integrands, &variable, glossary);
        name_recurring_parts(&mut integrands, &variable, glossary);
        for own in integrands {
            values[own.place] = own.binder.of(own.function * own.density);
        }
    }
}

/// A quotient of functions, such as φ(z)/Φ(z) or I₁(z)/I₀(z), with the function below its line.
struct Ratio {
    value: Expr,
    divisor: Expr,
}

impl Ratio {
    /// The one that `product` has a power of, if its functions of `variable` are one above the line and one below.
    fn inside(product: &Expr, variable: &str) -> Option<Self> {
        let powers = Monomial::of(product).powers;
        let is_function = |(base, exponent): &(&Expr, &Expr)| {
            let varies = base.mentions(variable) || exponent.mentions(variable);
            varies && matches!(base.node(), Node::Call(..)) && !exponent.is_zero()
        };
        let mut functions: Vec<(&Expr, &Expr)> = powers.iter().filter(is_function).collect();
        functions.sort_by_key(|(_, exponent)| exponent.as_integer().is_some_and(|own| own < 0));

        let [(above, exponent), (divisor, power)] = functions[..] else {
            return None;
        };
        let power = -power.as_integer().filter(|own| *own < 0)?;
        let root = (exponent / Expr::from(power)).simplify();
        if *above != e() && !root.is_one() {
            return None;
        }

        // A Gaussian takes its constant with it.
        let has_root_of_pi = powers.get(&Expr::pi()) == Some(&Expr::fraction(-power, 2));
        let constant = if has_root_of_pi {
            (2 * Expr::pi()).sqrt()
        } else {
            1.into()
        };
        Some(Self {
            value: above.pow(root) / (constant * divisor),
            divisor: divisor.clone(),
        })
    }
}

fn name_ratio(integrands: &mut [Integrand], variable: &str, glossary: &mut Glossary) {
    let Some(ratio) = integrands
        .iter()
        .find_map(|own| Ratio::inside(&own.function, variable))
    else {
        return;
    };

    for Integrand { function, .. } in integrands {
        let powers = Monomial::of(function).powers;
        let Some(exponent) = powers.get(&ratio.divisor).and_then(Expr::as_integer) else {
            continue;
        };
        let rest = quotient(function, &ratio.value, -exponent);
        if exponent < 0 && rest.length() + ratio.divisor.length() < function.length() {
            *function = rest * glossary.function(variable, &ratio.value).pow(-exponent);
        }
    }
}

fn name_recurring_parts(integrands: &mut [Integrand], variable: &str, glossary: &mut Glossary) {
    let can_be_named = |part: &Expr| {
        matches!(
            part.node(),
            Node::Sum(_) | Node::Call(..) | Node::Binder(..)
        )
    };

    // What lies inside a part that is named is met only once, in its definition.
    let mut counts: FxHashMap<Expr, usize> = FxHashMap::default();
    let mut pending: Vec<&Expr> = integrands.iter().map(|own| &own.function).collect();
    while let Some(part) = pending.pop() {
        let count = counts.entry(part.clone()).or_default();
        *count += 1;
        if *count == 1 || !can_be_named(part) {
            pending.extend(part.children());
        }
    }

    let mut done = FxHashMap::default();
    let mut name_if_due = |original: &Expr, part: Expr| {
        let recurs =
            counts[original] > 1 && can_be_named(&part) && part.length() >= LEAST_NAMED_LENGTH;
        let is_due = recurs || matches!(part.node(), Node::Binder(..));
        if is_due && depends_on(&part, variable) {
            glossary.function(variable, &part)
        } else {
            part
        }
    };
    let functions: Vec<Expr> = integrands
        .iter()
        .map(|own| own.function.rebuild(&mut done, &mut name_if_due))
        .collect();
    drop(done);

    for (integrand, function) in integrands.iter_mut().zip(functions) {
        integrand.function = function;
    }
}
