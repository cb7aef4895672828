//! Formulas for large arguments, where the leading terms of polygamma functions cancel, as in a ψ′(a) − 1.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::algebra::Algebra;
use crate::expr::{Expr, Func, Node};

impl Algebra {
    /// The same values, with those terms cancelled exactly. `None` if there are none, or the work is too much.
    pub(crate) fn without_leading_terms(&self, formulas: &[Expr]) -> Option<Vec<Expr>> {
        let (mut rests, name) = (IndexSet::new(), |index: usize| format!("#rest{index}"));
        let mut split = |expr: Expr| match expr.node() {
            Node::Call(Func::Polygamma, parts)
                if let Some(order @ 1..=6) = parts[0].as_integer() =>
            {
                let index = rests
                    .insert_full(Expr::call(Func::PolygammaRest, &parts[..]))
                    .0;
                Expr::symbol(&name(index)) - (-&parts[1]).pow(-order) * (1..order).product::<i64>()
            }
            _ => expr,
        };
        let formulas: Vec<Expr> = formulas
            .iter()
            .map(|formula| formula.rewrite(&mut split))
            .collect();
        rests.first()?;

        // The argument of one rest may hold earlier ones.
        let mut values: FxHashMap<String, Expr> = FxHashMap::default();
        for (index, rest) in rests.iter().enumerate() {
            let value = rest.substitute(|own| values.get(own).cloned());
            values.insert(name(index), value);
        }
        let rest = |own: &str| values.get(own).cloned();
        formulas
            .iter()
            .map(|formula| Some(self.import(formula).to_plain_expr()?.substitute(rest)))
            .collect()
    }
}
