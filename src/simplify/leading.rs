//! Formulas for large arguments, where the leading terms of polygamma functions cancel, as in a ψ′(a) − 1.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Node};

/// The highest order that is split. Curvature and its derivatives need no more.
const MAX_ORDER: i64 = 6;

impl Algebra {
    /// The same values, with each ψ⁽ⁿ⁾ split into its leading term and a rest, so that those terms cancel exactly.
    /// `None` if there is nothing to split, or the work is too much.
    pub(crate) fn without_leading_terms(&self, formulas: &[Expr]) -> Option<Vec<Expr>> {
        let mut rests = IndexSet::new();
        let split: Vec<Expr> = formulas
            .iter()
            .map(|formula| formula.rewrite(&mut |part| split_polygamma(part, &mut rests)))
            .collect();
        if rests.is_empty() {
            return None;
        }

        // The argument of one rest may hold earlier ones.
        let mut values: FxHashMap<String, Expr> = FxHashMap::default();
        for (index, rest) in rests.iter().enumerate() {
            let value = rest.substitute(|name| values.get(name).cloned());
            values.insert(name_of_rest(index), value);
        }

        let cancel = |formula| {
            let cancelled = self.import(formula).to_plain_expr()?;
            Some(cancelled.substitute(|name| values.get(name).cloned()))
        };
        split.iter().map(cancel).collect()
    }
}

fn name_of_rest(index: usize) -> String {
    format!("#rest{index}")
}

/// Writes ψ⁽ⁿ⁾(x) as its leading term −(n − 1)!/(−x)ⁿ, plus a name for the rest, which is added to `rests`.
fn split_polygamma(part: Expr, rests: &mut IndexSet<Expr>) -> Expr {
    let Node::Call(Func::Polygamma, arguments) = part.node() else {
        return part;
    };
    let Some(order @ 1..=MAX_ORDER) = arguments[0].as_integer() else {
        return part;
    };

    let (index, _) = rests.insert_full(Expr::call(Func::PolygammaRest, &arguments[..]));
    let factorial: i64 = (1..order).product();
    Expr::symbol(&name_of_rest(index)) - (-&arguments[1]).pow(-order) * factorial
}
