//! Formulas in integrals that may overflow or underflow, as a normaliser or a density's far tail does.
//!
//! A quadrature then gives each of its integrals as a value times exp(s), with one *shift* s for all. That factor is
//! carried through a formula as a power, so that it cancels from a ratio and comes out of a logarithm.

use rustc_hash::FxHashMap;

use crate::expr::{Expr, Func, Node};
use crate::real::Rational;

/// `mantissa` times the exponential of each shift to its power.
#[derive(Clone)]
struct Shifted {
    mantissa: Expr,
    powers: Vec<Rational>,
}

pub(super) struct Shifts {
    /// The symbol for the shift of each quadrature.
    symbols: Vec<Expr>,
    known: FxHashMap<Expr, Shifted>,
}

impl Shifts {
    /// Each of `groups` is the symbol of a shift, with the binders that have it.
    pub(super) fn new(groups: Vec<(Expr, &[Expr])>) -> Self {
        let mut known = FxHashMap::default();
        for (place, (_, binders)) in groups.iter().enumerate() {
            let power = |own: usize| Rational::from(u8::from(own == place));
            for binder in *binders {
                let shifted = Shifted {
                    mantissa: binder.clone(),
                    powers: (0..groups.len()).map(power).collect(),
                };
                known.insert(binder.clone(), shifted);
            }
        }
        Self {
            symbols: groups.into_iter().map(|(symbol, _)| symbol).collect(),
            known,
        }
    }

    /// `formula`, where each binder stands for its value without its shift.
    pub(super) fn restored(&mut self, formula: &Expr) -> Expr {
        let shifted = self.shifted(formula);
        self.exponent(&shifted).exp() * shifted.mantissa
    }

    fn exponent(&self, shifted: &Shifted) -> Expr {
        let terms = self.symbols.iter().zip(&shifted.powers);
        Expr::sum(terms.map(|(symbol, power)| Expr::number(power.clone()) * symbol))
    }

    fn plain(&self, mantissa: Expr) -> Shifted {
        Shifted {
            mantissa,
            powers: vec![Rational::ZERO; self.symbols.len()],
        }
    }

    fn shifted(&mut self, part: &Expr) -> Shifted {
        if let Some(known) = self.known.get(part) {
            return known.clone();
        }

        let children = part.children().iter();
        let operands: Vec<Shifted> = children.map(|own| self.shifted(own)).collect();
        let of_mantissas = |powers: Vec<Rational>| Shifted {
            mantissa: part.with_children(operands.iter().map(|own| own.mantissa.clone()).collect()),
            powers,
        };

        let shifted = match part.node() {
            Node::Sum(_) | Node::Call(Func::Grouped | Func::Abs, _)
                if operands.iter().all(|own| own.powers == operands[0].powers) =>
            {
                of_mantissas(operands[0].powers.clone())
            }
            Node::Product(_) => {
                let total = |place: usize| {
                    let powers = operands.iter().map(|own| &own.powers[place]);
                    powers.fold(Rational::ZERO, |all, own| all + own)
                };
                of_mantissas((0..self.symbols.len()).map(total).collect())
            }
            Node::Power([_, exponent]) if let Some(number) = exponent.as_number() => {
                of_mantissas(operands[0].powers.iter().map(|own| own * number).collect())
            }
            Node::Call(Func::Log, _) => {
                self.plain(operands[0].mantissa.log() + self.exponent(&operands[0]))
            }
            _ => {
                let whole = part.map_children(|own| self.restored(own));
                self.plain(whole)
            }
        };
        self.known.insert(part.clone(), shifted.clone());
        shifted
    }
}
