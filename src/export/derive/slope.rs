//! Derivatives of formulas, in forms that are fit to be exported.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::algebra::Algebra;
use crate::error::Result;
use crate::expr::{Choice, Comparison, Expr, Func, Name, Node};

/// The most of the algebra's work that one derivative's normal form may take. Past that, the plain one serves.
const REDUCING_WORK: i64 = 300_000;
/// The normal form may be this much longer than the plain one, which has factors such as s·s and ξ/ξ.
const ALLOWED_GROWTH: usize = 4;
/// The algebra's work on the sign of one exponent.
const SIGN_WORK: i64 = 20_000;

/// The derivative of `formula` in `name`, simplified as far as that leaves it as safe as the plain one.
///
/// The normal form takes (x/s)^k and exp(x − m) apart, into factors that overflow where they do not, and multiplies out
/// denominators that then cancel. So it serves only if it has no new [delicate](is_delicate) part, or cannot see those.
pub(super) fn slope(algebra: &Algebra, formula: &Expr, name: &str) -> Result<Expr> {
    let plain = formula.derivative(name)?;
    let reduced = |expr: &Expr| algebra.within(REDUCING_WORK, || algebra.import(expr).to_formula());

    let known: FxHashSet<&Expr> = plain
        .subexpressions()
        .into_iter()
        .map(without_power)
        .collect();
    let is_new = |part: &Expr| is_delicate(part) && !known.contains(without_power(part));
    let whole = reduced(&plain).filter(|own| !own.contains(&is_new));

    let masks = Masks::of(formula, &plain);
    let fractions = masks.fractions().into_iter();
    let tidied = fractions.map(|own| match reduced(&own) {
        Some(tidy) if tidy.length() <= own.length() + ALLOWED_GROWTH => tidy,
        _ => own,
    });
    let partial = masks.lifted(&Expr::sum(tidied));

    Ok(match whole {
        Some(whole) if whole.length() <= partial.length() => whole,
        _ => partial,
    })
}

/// Whether `part` is a call, a binder, a variable power or a sum below the line.
fn is_delicate(part: &Expr) -> bool {
    match part.node() {
        Node::Call(function, _) => !matches!(function, Func::If(_)),
        Node::Binder(..) => true,
        Node::Power([base, exponent]) => {
            exponent.as_number().is_none() || (exponent.looks_negative() && base.terms().len() > 1)
        }
        _ => false,
    }
}

/// The base of `part`, if it is a power by a number.
fn without_power(part: &Expr) -> &Expr {
    match part.node() {
        Node::Power([base, exponent]) if exponent.as_number().is_some() => base,
        _ => part,
    }
}

/// A derivative with names for its delicate parts, so that the normal form leaves them whole.
struct Masks {
    masked: Expr,
    /// What the name `#i` stands for.
    hidden: IndexSet<Expr>,
}

impl Masks {
    /// Those of `derivative`, which is that of `formula`.
    fn of(formula: &Expr, derivative: &Expr) -> Self {
        let known: FxHashSet<&Expr> = formula.subexpressions().into_iter().collect();
        let mut hidden = IndexSet::new();
        let mut mask =
            |part: &Expr| Expr::symbol(&format!("#{}", hidden.insert_full(part.clone()).0));

        let masked = derivative.rebuild(&mut FxHashMap::default(), &mut |original, rebuilt| {
            match original.node() {
                _ if !is_delicate(original) => rebuilt,
                Node::Power([base, exponent]) if exponent.as_number().is_some() => {
                    mask(base).pow(exponent)
                }
                // The power rule gave u^(k − 1), which is better as the u^k that is there already, over u.
                Node::Power([base, exponent])
                    if let higher = base.pow(exponent + 1)
                        && known.contains(&higher)
                        && !known.contains(original) =>
                {
                    let is_sum = base.terms().len() > 1;
                    mask(&higher) / if is_sum { mask(base) } else { base.clone() }
                }
                _ => mask(original),
            }
        });
        Self { masked, hidden }
    }

    /// Its terms, added up by the hidden parts that they divide by. Over one denominator they might cancel.
    fn fractions(&self) -> Vec<Expr> {
        let is_hidden = |base: &Expr| base.as_symbol().is_some_and(|name| name.starts_with('#'));
        let divisor = |factor: &Expr| match factor.node() {
            Node::Power([base, exponent]) if exponent.looks_negative() && is_hidden(base) => {
                base.as_symbol().cloned()
            }
            _ => None,
        };

        let mut groups: IndexMap<BTreeSet<Name>, Vec<Expr>> = IndexMap::new();
        for term in self.masked.terms() {
            let divisors = term.factors().iter().filter_map(divisor).collect();
            groups.entry(divisors).or_default().push(term.clone());
        }
        groups.into_values().map(Expr::sum).collect()
    }

    /// `formula` with what each name stands for.
    fn lifted(&self, formula: &Expr) -> Expr {
        formula.substitute(|name| {
            let index: usize = name.strip_prefix('#')?.parse().ok()?;
            self.hidden.get_index(index).cloned()
        })
    }
}

/// `formula` without the branches that are taken only where one of `gaps` is zero.
///
/// Such a branch, as in `if(xi == 0, …)`, has the right value but not the right derivatives. Those are the limits of
/// the other branch's.
pub(super) fn without_special_cases(formula: &Expr, gaps: &[Expr]) -> Expr {
    if gaps.is_empty() {
        return formula.clone();
    }

    formula.rebuild(
        &mut FxHashMap::default(),
        &mut |_, part| match Choice::of(&part) {
            Some(choice) if choice.comparison == Comparison::Equal && is_among(choice, gaps) => {
                choice.no.clone()
            }
            _ => part,
        },
    )
}

fn is_among(choice: Choice<'_>, gaps: &[Expr]) -> bool {
    gaps.contains(&choice.gap()) || gaps.contains(&(choice.right - choice.left))
}

/// The gaps of the tests for equality in `formulas` that move with the `parameters`.
pub(super) fn special_cases(formulas: &[Expr], parameters: &[Name]) -> Vec<Expr> {
    let mut gaps = Vec::new();
    let whole = Expr::sum(formulas.iter().cloned());

    for choice in whole.subexpressions().into_iter().filter_map(Choice::of) {
        let gap = choice.gap();
        if choice.comparison == Comparison::Equal
            && gap.mentions_any(parameters)
            && !gaps.contains(&gap)
        {
            gaps.push(gap);
        }
    }
    gaps
}

/// `formula` with a plain 0 for each positive power whose base is zero at a covariate, as t^h is at a dose t of zero.
/// There the power is zero for all parameters, but the chain rule gives 0 × log 0.
pub(super) fn with_exact_zeros(algebra: &Algebra, formula: &Expr, covariates: &[Name]) -> Expr {
    formula.rewrite(&mut |part| {
        let Node::Power([base, exponent]) = part.node() else {
            return part;
        };
        let is_covariate = |factor: &&Expr| {
            factor
                .as_symbol()
                .is_some_and(|name| covariates.contains(name))
        };
        let is_positive = || algebra.afresh(SIGN_WORK, || algebra.import(exponent).is_positive());

        match base.factors().iter().find(is_covariate) {
            Some(covariate) if exponent.as_number().is_none() && is_positive() => {
                covariate.equal_to(0).if_else(0, &part)
            }
            _ => part,
        }
    })
}
