//! Integrals, sums and roots on hyper-dual numbers.
//!
//! Each is replaced by its Taylor polynomial. The coefficients come from the rules for trees, which follow moving ends
//! and roots in another way than the graph differentiator does.

use rustc_hash::FxHashMap;

use crate::expr::{Expr, Name, Node};
use crate::real::Real;
use crate::tape::Tape;
use crate::tape::dual::{HyperJet, Jet};

/// The check reads no coefficient of more than three ε's.
const ORDER: usize = 3;
/// A binder with more symbols than this that vary has too many derivatives.
const MAX_VARYING: usize = 6;

/// `exprs` with a symbol for each binder, whose name and value are added to `names` and `values`.
pub(super) fn named<R: Real>(
    exprs: &[Expr],
    names: &mut Vec<Name>,
    values: &mut Vec<HyperJet<R>>,
) -> Option<Vec<Expr>> {
    let mut symbols: FxHashMap<&Expr, Expr> = FxHashMap::default();
    for part in exprs.iter().flat_map(Expr::subexpressions) {
        if matches!(part.node(), Node::Binder(..)) && !symbols.contains_key(part) {
            let name = format!("#binder {}", symbols.len());
            symbols.insert(part, Expr::symbol(&name));
            values.push(jet(part, names, values)?);
            names.push(name.into());
        }
    }

    let mut with_symbol =
        |original: &Expr, rebuilt| symbols.get(original).cloned().unwrap_or(rebuilt);
    let mut done = FxHashMap::default();
    Some(
        exprs
            .iter()
            .map(|expr| expr.rebuild(&mut done, &mut with_symbol))
            .collect(),
    )
}

/// A term of a Taylor polynomial.
struct Term<R> {
    derivative: Expr,
    /// The product of the offsets, over the factorials of their powers.
    monomial: HyperJet<R>,
    /// The inputs that it is a derivative in, in increasing order.
    inputs: Vec<usize>,
}

fn jet<R: Real>(binder: &Expr, names: &[Name], values: &[HyperJet<R>]) -> Option<HyperJet<R>> {
    let is_varying = |input: &usize| values[*input].varies() && binder.mentions(&names[*input]);
    let varying: Vec<usize> = (0..names.len()).filter(is_varying).collect();
    if varying.len() > MAX_VARYING {
        return None;
    }

    let mut terms = vec![Term {
        derivative: binder.clone(),
        monomial: HyperJet::Constant(R::exact(1.0)),
        inputs: Vec::new(),
    }];
    let mut next = 0;
    while terms
        .get(next)
        .is_some_and(|term| term.inputs.len() < ORDER)
    {
        for input in &varying {
            let lower = &terms[next];
            if lower.inputs.last().is_some_and(|last| last > input) {
                continue;
            }
            let inputs = [&lower.inputs[..], &[*input]].concat();
            let power = inputs.iter().filter(|own| *own == input).count();
            let share = HyperJet::Constant(R::exact(power as f64).recip());
            terms.push(Term {
                derivative: lower.derivative.derivative(&names[*input]).ok()?,
                monomial: lower.monomial.times(&values[*input].offset()).times(&share),
                inputs,
            });
        }
        next += 1;
    }

    let derivatives: Vec<Expr> = terms.iter().map(|term| term.derivative.clone()).collect();
    let centre: Vec<R> = values.iter().map(|value| value.value().clone()).collect();
    let coefficients = Tape::compile(&derivatives, names).eval(&centre);
    let products = terms
        .iter()
        .zip(coefficients)
        .map(|(term, coefficient)| term.monomial.times(&HyperJet::Constant(coefficient)));
    products.reduce(|sum, term| sum.plus(&term))
}
