//! A body in which Γ(z + a)/Γ(z + b) keeps its digits however large z is.
//!
//! Each Γ(z + c) is Γ(z) times a rising factorial. The powers of Γ(z) are counted through products, and the multiples
//! of log Γ(z) through sums, so that they cancel as whole numbers.

use rustc_hash::FxHashMap;

use super::body::Rewriter;
use crate::expr::Func;
use crate::real::Field;
use crate::tape::graph::Wire;
use crate::tape::op::{Id, Kind};

/// A greater power of Γ(z) is no longer counted. Repeated squaring could overflow the count.
const MAX_COUNT: i32 = 1000;

/// `rest` × Γ(z)^`power` or `rest` + `multiple` × log Γ(z). At most one of the two counts is not zero.
#[derive(Clone)]
struct Split {
    rest: Wire,
    power: i32,
    multiple: i32,
}

impl From<Wire> for Split {
    fn from(rest: Wire) -> Self {
        Self::times_power(rest, 0)
    }
}

impl Split {
    fn times_power(rest: Wire, power: i32) -> Self {
        Self {
            rest,
            power,
            multiple: 0,
        }
    }

    fn plus_multiple(rest: Wire, multiple: i32) -> Self {
        Self {
            rest,
            power: 0,
            multiple,
        }
    }
}

pub(super) struct GammaRatios<'a> {
    plain: &'a Rewriter<'a>,
    /// Of the operations that differ from their plain form.
    splits: FxHashMap<Id, Split>,
    has_cancelled: bool,
}

impl<'a> GammaRatios<'a> {
    /// The `bodies`, which are among the `open` operations, if any Γ cancels in them.
    pub(super) fn rewrite(
        plain: &'a Rewriter<'a>,
        open: &[Id],
        bodies: &[Id],
    ) -> Option<Vec<Wire>> {
        let mut ratios = Self {
            plain,
            splits: FxHashMap::default(),
            has_cancelled: false,
        };
        for id in open {
            if let Some(split) = ratios.gamma(*id).or_else(|| ratios.carried(*id)) {
                ratios.splits.insert(*id, split);
            }
        }

        let whole = |id: &Id| ratios.whole(&ratios.split(*id));
        ratios
            .has_cancelled
            .then(|| bodies.iter().map(whole).collect())
    }

    fn variable(&self) -> &Wire {
        &self.plain.wires[&self.plain.source.variable]
    }

    fn split(&self, id: Id) -> Split {
        let known = self.splits.get(&id).cloned();
        known.unwrap_or_else(|| self.plain.wires[&id].clone().into())
    }

    fn whole(&self, split: &Split) -> Wire {
        let log_gamma = self.variable().apply(Func::Lgamma);
        let times = |count: i32| log_gamma.ratio(count, 1) * &log_gamma;
        times(split.power).apply(Func::Exp) * &split.rest + times(split.multiple)
    }

    /// Operation `id`, if it is Γ(z + c) or its logarithm.
    fn gamma(&self, id: Id) -> Option<Split> {
        let op = self.plain.source.op(id);
        let Kind::Call(function @ (Func::Gamma | Func::Lgamma), _) = op.kind else {
            return None;
        };
        let shift = self.plain.shift(op.slots[0])?;

        // √sign − 1 is 0, and has no value where Γ might be negative.
        let z = self.variable();
        let guard = |x: &Wire| x.apply(Func::Sign).apply(Func::Sqrt) - x.ratio(1, 1);
        let guards = (guard(z) + guard(&self.plain.wires[&op.slots[0]])).apply(Func::Estimate);
        let rising = Kind::Call(Func::LogRising, 2);
        let log_rising = self.plain.operation(rising, [z.clone(), shift].into_iter()) + guards;

        Some(match function {
            Func::Gamma => Split::times_power(log_rising.apply(Func::Exp), 1),
            _ => Split::plus_multiple(log_rising, 1),
        })
    }

    /// Operation `id`, if one of its operands differs from its plain form.
    fn carried(&mut self, id: Id) -> Option<Split> {
        let op = self.plain.source.op(id);
        if !op
            .operands()
            .iter()
            .any(|own| self.splits.contains_key(own))
        {
            return None;
        }

        let operands: Vec<Split> = op.operands().iter().map(|own| self.split(*own)).collect();
        let [a, b] = [&operands[0], &operands[operands.len() - 1]];
        let is_counted = |count: i32| count.abs() < MAX_COUNT;
        let are_factors = operands
            .iter()
            .all(|own| own.multiple == 0 && is_counted(own.power));
        let are_terms = operands
            .iter()
            .all(|own| own.power == 0 && is_counted(own.multiple));
        let rests = || {
            let rests = operands.iter().map(|own| own.rest.clone());
            self.plain.operation(op.kind, rests)
        };

        let split = match op.kind {
            Kind::Mul if are_factors => Split::times_power(rests(), a.power + b.power),
            Kind::Recip if are_factors => Split::times_power(rests(), -a.power),
            Kind::Neg | Kind::Add | Kind::Sub if are_factors && a.power == b.power => {
                Split::times_power(rests(), a.power)
            }
            Kind::Neg if are_terms => Split::plus_multiple(rests(), -a.multiple),
            Kind::Add if are_terms => Split::plus_multiple(rests(), a.multiple + b.multiple),
            Kind::Sub if are_terms => Split::plus_multiple(rests(), a.multiple - b.multiple),
            Kind::Call(Func::Exp, _) if are_terms => Split::times_power(rests(), a.multiple),
            _ => {
                let wholes = operands.iter().map(|own| self.whole(own));
                return Some(self.plain.operation(op.kind, wholes).into());
            }
        };

        let has_count = |own: &Split| own.power != 0 || own.multiple != 0;
        self.has_cancelled |= has_count(a) && !has_count(&split);
        Some(split)
    }
}
