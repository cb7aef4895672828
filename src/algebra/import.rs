//! Trees and tapes evaluated in the exact field.

use rustc_hash::FxHashMap;

use super::form::{Algebra, Exact};
use crate::expr::{Expr, Func, Name, Node};
use crate::tape::{Kind, Tape};

type Known<'a> = FxHashMap<Expr, Exact<'a>>;

impl Algebra {
    pub(crate) fn import(&self, expr: &Expr) -> Exact<'_> {
        self.import_with(expr, &[], &[])
    }

    pub(crate) fn import_with<'a>(
        &'a self,
        expr: &Expr,
        names: &[Name],
        values: &[Exact<'a>],
    ) -> Exact<'a> {
        self.value(
            expr,
            &mut names
                .iter()
                .map(|name| Expr::symbol(name))
                .zip(values.iter().copied())
                .collect(),
        )
    }

    fn value<'a>(&'a self, expr: &Expr, known: &mut Known<'a>) -> Exact<'a> {
        if let Some(value) = known.get(expr) {
            return *value;
        }
        let value = match expr.node() {
            Node::Number(number) => self.number(number.clone()),
            Node::Symbol(name) => self.symbol(name),
            Node::Constant(constant) => self.constant(*constant),
            Node::Sum(terms) => self.sum(terms.iter().map(|term| self.value(term, known))),
            Node::Product(factors) => {
                self.product(factors.iter().map(|factor| self.value(factor, known)))
            }
            Node::Power([base, exponent]) => {
                self.value(base, known).pow(self.value(exponent, known))
            }
            Node::Call(Func::Log, arguments) => self.logarithm(&arguments[0], known),
            Node::Call(function, arguments) => self.call(
                *function,
                &arguments
                    .iter()
                    .map(|argument| self.value(argument, known))
                    .collect::<Vec<_>>(),
            ),
        };
        known.insert(expr.clone(), value);
        value
    }

    /// Takes a logarithm apart first, since the exponential of a long sum is costly to form.
    fn logarithm<'a>(&'a self, expr: &Expr, known: &mut Known<'a>) -> Exact<'a> {
        match expr.node() {
            Node::Product(factors) => {
                self.sum(factors.iter().map(|factor| self.logarithm(factor, known)))
            }
            Node::Power([base, exponent]) => {
                self.value(exponent, known) * self.logarithm(base, known)
            }
            Node::Call(Func::Exp, arguments) => self.value(&arguments[0], known),
            _ => self.value(expr, known).log(),
        }
    }

    pub(crate) fn run<'a>(
        &'a self,
        tape: &Tape,
        input: &mut dyn FnMut(usize) -> Exact<'a>,
    ) -> Vec<Exact<'a>> {
        let mut values: Vec<Exact<'a>> = Vec::with_capacity(tape.ops().len());
        for op in tape.ops() {
            let operands: Vec<Exact<'a>> = op
                .operands()
                .iter()
                .map(|operand| values[*operand as usize])
                .collect();
            values.push(match op.kind {
                Kind::Input(index) => input(index as usize),
                Kind::Number(index) => self.number(tape.number(index).clone()),
                Kind::Constant(constant) => self.constant(constant),
                Kind::Add => operands[0] + operands[1],
                Kind::Sub => operands[0] - operands[1],
                Kind::Mul => operands[0] * operands[1],
                Kind::Neg => -operands[0],
                Kind::Recip => operands[0].powi(-1),
                Kind::Call(function, _) => self.call(function, &operands),
                Kind::Select(comparison) => {
                    self.select(comparison, operands[0], operands[1], operands[2])
                }
            });
        }
        tape.outputs()
            .iter()
            .map(|output| values[*output as usize])
            .collect()
    }
}
