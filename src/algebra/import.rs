//! Trees and tapes evaluated in the exact field.

use rustc_hash::FxHashMap;

use super::exact::{Algebra, Exact};
use crate::expr::{Constant, Expr, Func, Name, Node};
use crate::tape::{Kind, Tape};

impl Algebra {
    /// The normal form of a tree.
    pub(crate) fn import(&self, expr: &Expr) -> Exact<'_> {
        self.import_with(expr, &[], &[])
    }

    /// As [`Algebra::import`], with `values` for `names`.
    pub(crate) fn import_with<'a>(
        &'a self,
        expr: &Expr,
        names: &[Name],
        values: &[Exact<'a>],
    ) -> Exact<'a> {
        let symbols = names.iter().map(|name| Expr::symbol(name));
        let mut import = Import {
            algebra: self,
            known: symbols.zip(values.iter().copied()).collect(),
        };
        import.value(expr)
    }

    /// The value at `arguments` of the formula that `build` makes from placeholders for them, if it makes one.
    pub(super) fn import_formula<'a>(
        &'a self,
        arguments: &[Exact<'a>],
        build: impl FnOnce(&[Expr]) -> Option<Expr>,
    ) -> Option<Exact<'a>> {
        let name_of = |index| Name::from(format!("#{index}"));
        let names: Vec<Name> = (0..arguments.len()).map(name_of).collect();
        let placeholders: Vec<Expr> = names.iter().map(|name| Expr::symbol(name)).collect();
        Some(self.import_with(&build(&placeholders)?, &names, arguments))
    }

    /// The outputs of a tape. `input` is asked for each input that is used.
    pub(crate) fn run<'a>(
        &'a self,
        tape: &Tape,
        input: &mut dyn FnMut(usize) -> Exact<'a>,
    ) -> Vec<Exact<'a>> {
        let mut values: Vec<Exact<'a>> = Vec::with_capacity(tape.ops().len());
        let mut variables = FxHashMap::default();
        for op in tape.ops() {
            let places = op.operands().iter();
            let operands: Vec<Exact<'a>> = places.map(|place| values[*place as usize]).collect();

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
                Kind::Variable(bound) => {
                    let infinity = Expr::from(Constant::Infinity);
                    let end = |side: usize, infinite: Expr| {
                        if bound.is_finite[side] {
                            operands[side].to_expr()
                        } else {
                            Some(infinite)
                        }
                    };
                    match (end(0, -&infinity), end(1, infinity)) {
                        (Some(low), Some(high)) => {
                            let own =
                                self.bound_symbol(bound.kind, [low, high], bound.level.into());
                            variables.entry(values.len()).or_insert(own).symbol
                        }
                        _ => self.unknown(),
                    }
                }
                Kind::Binder => match variables.get(&(op.operands()[0] as usize)) {
                    Some(variable) => variable.close(operands[1], None),
                    None => self.unknown(),
                },
                Kind::Select(comparison) => {
                    self.select(comparison, operands[0], operands[1], operands[2])
                }
            });
        }

        let outputs = tape.outputs().iter();
        outputs.map(|place| values[*place as usize]).collect()
    }
}

/// The import of one tree, whose shared parts are imported once.
struct Import<'a> {
    algebra: &'a Algebra,
    known: FxHashMap<Expr, Exact<'a>>,
}

impl<'a> Import<'a> {
    fn value(&mut self, expr: &Expr) -> Exact<'a> {
        if let Some(value) = self.known.get(expr) {
            return *value;
        }

        let algebra = self.algebra;
        let value = match expr.node() {
            Node::Number(number) => algebra.number(number.rational().clone()),
            Node::Symbol(name) => algebra.symbol(name),
            Node::Constant(constant) => algebra.constant(*constant),
            Node::Sum(terms) => algebra.sum(terms.iter().map(|term| self.value(term))),
            Node::Product(factors) => algebra.product(factors.iter().map(|own| self.value(own))),
            Node::Power([base, exponent]) => self.value(base).pow(self.value(exponent)),
            Node::Binder(..) => {
                let symbols = expr.symbols().into_iter();
                let values: Vec<Exact<'a>> = symbols
                    .map(|name| self.value(&Expr::symbol(&name)))
                    .collect();
                algebra.binder_at(expr, &values)
            }
            Node::Call(Func::Log, arguments) => self.logarithm(&arguments[0]),
            Node::Call(function, arguments) => {
                let arguments: Vec<Exact<'a>> = arguments.iter().map(|x| self.value(x)).collect();
                algebra.call(*function, &arguments)
            }
        };
        self.known.insert(expr.clone(), value);
        value
    }

    /// log |`expr`|. Products and powers are taken apart first, since the exponential of a long sum is costly to form.
    fn logarithm(&mut self, expr: &Expr) -> Exact<'a> {
        let algebra = self.algebra;
        match expr.node() {
            Node::Product(factors) => algebra.sum(factors.iter().map(|own| self.logarithm(own))),
            Node::Power([base, exponent]) => self.value(exponent) * self.logarithm(base),
            Node::Call(Func::Exp, arguments) => self.value(&arguments[0]),
            _ => self.value(expr).log(),
        }
    }
}
