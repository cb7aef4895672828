//! A tighter bound for formulas that invert the metric, by reverse differentiation (Linnainmaa, 1976).
//!
//! A running bound counts an integral's error once for each way in which it reaches the result, though in a curvature
//! those mostly cancel. Here each error is multiplied once, by the derivative of the result in the part that made it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Running, UNDERFLOW, share};
use crate::export::bounds::sensitivity::LIBRARY_ROUNDINGS;
use crate::export::operand::grouped;
use crate::expr::{Expr, Func, Node};

/// The parts of `formula` that are arithmetic on integrals, each after its operands.
pub(super) fn steps(formula: &Expr) -> Vec<&Expr> {
    let mut with_binders = FxHashSet::default();
    let mut steps = Vec::new();
    for part in formula.subexpressions() {
        let is_binder = matches!(part.node(), Node::Binder(..));
        if !is_binder && !part.children().iter().any(|own| with_binders.contains(own)) {
            continue;
        }

        with_binders.insert(part);
        match part.node() {
            Node::Sum(_) | Node::Product(_) | Node::Call(Func::Grouped, _) => steps.push(part),
            Node::Power([_, exponent]) if exponent.as_integer().is_some() => steps.push(part),
            _ => {}
        }
    }
    steps
}

impl Running {
    /// The error of `formula` to first order, where `steps` are its own. It has been tracked.
    pub(super) fn linear_error(&mut self, formula: &Expr, steps: &[&Expr]) -> Option<Expr> {
        // For each part, the derivative of the formula through each of its uses.
        let mut uses: FxHashMap<&Expr, Vec<Expr>> = FxHashMap::default();
        uses.insert(formula, vec![1.into()]);
        let mut operands = vec![formula];
        let mut errors = Vec::new();
        let weighted = |slope: &Expr, error: &Expr| grouped(&(slope.abs() * grouped(error)));

        for step in steps.iter().rev() {
            let Some(through) = uses.remove(step) else {
                continue;
            };
            let slope = grouped(&Expr::sum(through));
            let (partials, error) = self.local(step)?;
            errors.push(weighted(&slope, &error));

            for (operand, partial) in step.children().iter().zip(partials) {
                uses.entry(operand)
                    .or_default()
                    .push(grouped(&(&slope * partial)));
                operands.push(operand);
            }
        }

        // What is left was not taken apart, and has its running error.
        for operand in operands {
            if let Some(through) = uses.remove(operand) {
                let error = self.track(operand)?.whole_error();
                errors.push(weighted(&Expr::sum(through), &error));
            }
        }
        Some(grouped(&Expr::sum(errors)))
    }

    /// The derivatives of `step` in its operands, and the error that it adds.
    fn local(&mut self, step: &Expr) -> Option<(Vec<Expr>, Expr)> {
        let operands = self.each(step.children())?;
        let own = self.track(step)?;
        let count = operands.len();

        Some(match step.node() {
            Node::Sum(_) => {
                let sizes = Expr::sum(operands.iter().map(|own| own.abs()));
                (vec![1.into(); count], share(count as f64 - 1.0) * sizes)
            }
            Node::Product(_) => {
                let others = |place: usize| {
                    let others = operands[..place].iter().chain(&operands[place + 1..]);
                    grouped(&Expr::product(others.map(|own| own.value.clone())))
                };
                let error = share(count as f64) * own.abs() + UNDERFLOW;
                ((0..count).map(others).collect(), error)
            }
            Node::Power([_, exponent]) => {
                let partial = exponent * operands[0].value.pow(exponent - 1);
                let roundings = exponent.as_integer()?.unsigned_abs() as f64 + LIBRARY_ROUNDINGS;
                (vec![partial], share(roundings) * own.abs() + UNDERFLOW)
            }
            _ => (vec![1.into()], 0.into()),
        })
    }
}
