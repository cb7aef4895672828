//! The names on a page, each of which is defined once, where it is first used.
//!
//! They are the compact table's, the functions that [`integrands`](super::integrands) are written in, and the parts of
//! any formula that would otherwise be too long to read.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expr::{Expr, Name, Node};

/// The most characters of a formula, which are about three lines.
const LONGEST_FORMULA: usize = 240;
/// A part of fewer characters is not named by itself to shorten a formula, but with its neighbours.
const SHORTEST_PART: usize = 50;
/// A name for fewer nodes than this, such as for 1/s, is not put in where it was not written.
const LEAST_RECOGNISED_SIZE: usize = 5;

/// The parts of long formulas are this letter with a number.
const PART_LETTER: &str = "U";
const FUNCTION_LETTERS: [&str; 4] = ["w", "v", "h", "q"];

#[derive(Clone, Default)]
pub(super) struct Glossary {
    meanings: IndexMap<Name, Expr>,
    /// The names that were given here, by their meanings.
    given: FxHashMap<Expr, Expr>,
    /// The names that stand in for what they are when written out, wherever that is met.
    known: IndexMap<Expr, Expr>,
    taken: FxHashSet<String>,
    defined: FxHashSet<Name>,
}

fn characters(expr: &Expr) -> usize {
    // Each node takes a character at least, and a shared tree may be far too long to write out.
    match expr.size() {
        size if size > 2 * LONGEST_FORMULA => size,
        _ => expr.to_string().chars().count(),
    }
}

fn is_too_long(expr: &Expr) -> bool {
    characters(expr) > LONGEST_FORMULA
}

/// Whether `expr` is a function of the bound name `variable`, if only through a name such as `w(z)`.
pub(super) fn depends_on(expr: &Expr, variable: &str) -> bool {
    let call = format!("({variable})");
    let symbols = expr.symbols();
    symbols
        .iter()
        .any(|name| **name == *variable || name.ends_with(&call))
}

/// `product` without each of the factors of `part`, if it has them all.
fn without_factors(product: &Expr, part: &Expr) -> Option<Expr> {
    let mut rest = product.factors().to_vec();
    for factor in part.factors() {
        rest.remove(rest.iter().position(|own| own == factor)?);
    }
    Some(Expr::product(rest))
}

impl Glossary {
    /// One that will give none of the names that are `taken`.
    pub(super) fn avoiding<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            taken: taken.into_iter().map(String::from).collect(),
            ..Self::default()
        }
    }

    pub(super) fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    /// Records what `name` means, unless that is known.
    pub(super) fn insert(&mut self, name: &str, meaning: Expr) {
        self.reserve(name);
        self.meanings.entry(name.into()).or_insert(meaning);
    }

    /// Lets [`Glossary::in_known_names`] find `name`, which is `written_out`.
    pub(super) fn recognise(&mut self, name: &str, written_out: Expr) {
        if written_out.size() >= LEAST_RECOGNISED_SIZE {
            self.known
                .entry(written_out)
                .or_insert_with(|| Expr::symbol(name));
        }
    }

    /// Adds the names of `other`, after its own.
    pub(super) fn extend(&mut self, other: Self) {
        for (name, meaning) in other.meanings {
            self.insert(&name, meaning);
        }
        self.given.extend(other.given);
        self.taken.extend(other.taken);
    }

    /// The first of `letters` that is free, or else `stem` with a number.
    fn fresh(&mut self, letters: &[&str], stem: &str) -> String {
        let plain = letters.iter().map(|letter| letter.to_string());
        let numbered = (1u64..).map(|number| format!("{stem}{number}"));
        let name = plain
            .chain(numbered)
            .find(|name| !self.taken.contains(name));
        let name = name.expect("there is no end of names");
        self.reserve(&name);
        name
    }

    /// A name for `meaning` as a function of `variable`.
    pub(super) fn function(&mut self, variable: &str, meaning: &Expr) -> Expr {
        self.reserve(variable);
        let fresh = |glossary: &mut Self| glossary.fresh(&FUNCTION_LETTERS, FUNCTION_LETTERS[0]);
        self.name(meaning, |glossary| {
            format!("{}({variable})", fresh(glossary))
        })
    }

    /// A name for the standard density of `variable`, such as `p0(z)`.
    pub(super) fn density(&mut self, letter: &str, variable: &str, meaning: &Expr) -> Expr {
        let first = format!("{letter}0");
        self.name(meaning, |glossary| {
            format!("{}({variable})", glossary.fresh(&[&first], letter))
        })
    }

    /// A name for a part of a formula, which may lie in an integral or a sum over `variable`.
    pub(super) fn part(&mut self, part: &Expr, variable: Option<&str>) -> Expr {
        match (part.node(), variable) {
            (Node::Symbol(_) | Node::Number(_) | Node::Constant(_), _) => part.clone(),
            _ if part.looks_negative() => -self.part(&-part, variable),
            (Node::Power([base, exponent]), _) if exponent.as_number().is_some() => {
                self.part(base, variable).pow(exponent)
            }
            (_, Some(variable)) if depends_on(part, variable) => self.function(variable, part),
            _ => self.name(part, |glossary| glossary.fresh(&[], PART_LETTER)),
        }
    }

    fn name(&mut self, meaning: &Expr, choose: impl FnOnce(&mut Self) -> String) -> Expr {
        if let Some(known) = self.given.get(meaning) {
            return known.clone();
        }

        let name = choose(self);
        let symbol = Expr::symbol(&name);
        self.insert(&name, meaning.clone());
        self.given.insert(meaning.clone(), symbol.clone());
        symbol
    }

    /// `formula`, with names for enough of its parts that it is not too long.
    pub(super) fn shortened(&mut self, formula: &Expr) -> Expr {
        self.shortened_in(formula, None)
    }

    fn shortened_in(&mut self, formula: &Expr, variable: Option<&str>) -> Expr {
        if !is_too_long(formula) {
            return formula.clone();
        }
        formula.rewrite(&mut |part| match part.as_binder() {
            _ if !is_too_long(&part) => part,
            Some(binder) => binder.of(self.shortened_in(&binder.body, Some(&binder.variable))),
            None => self.with_operands_named(&part, variable),
        })
    }

    /// A formula that is too long, though none of its operands is.
    fn with_operands_named(&mut self, formula: &Expr, variable: Option<&str>) -> Expr {
        let mut operands = formula.children().to_vec();
        let mut by_length: Vec<usize> = (0..operands.len()).collect();
        by_length.sort_by_cached_key(|index| std::cmp::Reverse(characters(&operands[*index])));

        let mut excess = characters(formula).saturating_sub(LONGEST_FORMULA);
        for index in by_length {
            let length = characters(&operands[index]);
            if excess == 0 || length < SHORTEST_PART {
                break;
            }
            operands[index] = self.part(&operands[index], variable);
            excess = excess.saturating_sub(length.saturating_sub(characters(&operands[index])));
        }

        let formula = formula.with_children(operands);
        if !is_too_long(&formula) || !matches!(formula.node(), Node::Sum(_)) {
            return formula;
        }

        // Many short terms are named a few lines at a time.
        let mut runs: Vec<Vec<Expr>> = Vec::new();
        let mut room = 0;
        for term in formula.terms() {
            let length = characters(term) + " + ".len();
            if length > room {
                runs.push(Vec::new());
                room = LONGEST_FORMULA;
            }
            room = room.saturating_sub(length);
            runs.last_mut()
                .expect("there was no room at first")
                .push(term.clone());
        }
        Expr::sum(
            runs.into_iter()
                .map(|run| self.part(&Expr::sum(run), variable)),
        )
    }

    /// `formula`, with the name of each part that has one. A name that holds the `bound` one is another's.
    pub(super) fn in_known_names(&self, formula: &Expr, bound: Option<&str>) -> Expr {
        let is_usable = |meaning: &Expr| bound.is_none_or(|bound| !meaning.mentions(bound));
        let mut name = |original: &Expr, rebuilt: Expr| {
            if let Some(name) = self.known.get(original).filter(|_| is_usable(original)) {
                return name.clone();
            }

            // A product is flattened, so that z = (x - m)/s is not a node of a*z.
            let products = self
                .known
                .iter()
                .filter(|(meaning, _)| meaning.factors().len() > 1);
            products.fold(rebuilt, |product, (meaning, name)| {
                let rest = without_factors(&product, meaning).filter(|_| is_usable(meaning));
                rest.map_or(product, |rest| rest * name)
            })
        };
        formula.rebuild(&mut FxHashMap::default(), &mut name)
    }

    /// The definitions that `formulas` need, apart from those that were given out before.
    pub(super) fn first_used(&mut self, formulas: &[Expr]) -> Vec<(Name, Expr)> {
        let mut due = Vec::new();
        let mut pending: Vec<Name> = formulas.iter().flat_map(Expr::symbols).collect();
        while let Some(name) = pending.pop() {
            // A name with a prime is the same name at the second point.
            let name: Name = name.trim_end_matches('\'').into();
            let Some((place, _, meaning)) = self.meanings.get_full(&name) else {
                continue;
            };
            if self.defined.insert(name.clone()) {
                let variable = name.strip_suffix(')').and_then(|call| call.split_once('('));
                let meaning =
                    self.shortened_in(&meaning.clone(), variable.map(|(_, variable)| variable));
                pending.extend(meaning.symbols());
                due.push((place, name, meaning));
            }
        }

        // The integrals stand together, with the functions in them, before what may be written in them.
        due.sort_by_key(|(place, name, meaning)| {
            (!meaning.has_binder(), !name.ends_with(')'), *place)
        });
        due.into_iter()
            .map(|(_, name, meaning)| (name, meaning))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Expr {
        text.parse().unwrap()
    }

    #[test]
    fn a_name_is_defined_once_with_the_names_that_it_needs() {
        let mut glossary = Glossary::default();
        for (name, meaning) in [("A", "x + 1"), ("B", "x + 2"), ("C", "log(A)")] {
            glossary.insert(name, parse(meaning));
        }

        let mut names = |formula| {
            let due = glossary.first_used(&[parse(formula)]);
            due.into_iter()
                .map(|(name, _)| name)
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!([names("C*x"), names("A + B"), names("B")], ["A C", "B", ""]);
    }

    #[test]
    fn a_long_formula_is_cut_into_short_ones_with_the_same_value() {
        let x = Expr::symbol("x");
        let series = |sign: i32| Expr::sum((1..300).map(|k| x.pow(k) * sign.pow(k as u32) / k));
        let formula = series(1) / series(-1).exp();

        let mut glossary = Glossary::avoiding(["x"]);
        let short = glossary.shortened(&formula);
        let parts = glossary.first_used(std::slice::from_ref(&short));
        assert!(!is_too_long(&short) && parts.iter().all(|(_, meaning)| !is_too_long(meaning)));

        let mut restored = short;
        while let Some((name, meaning)) = parts.iter().find(|(name, _)| restored.mentions(name)) {
            restored = restored.replace(name, meaning);
        }
        let value = restored.eval(&[("x", 0.5)]).unwrap();
        assert!((value - 1.5 * std::f64::consts::LN_2).abs() < 1e-12);
    }
}
