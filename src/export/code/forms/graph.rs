//! Formulas as a graph of the operations that code will do, each of them once.
//!
//! A sum or a product becomes a chain of operations on two numbers, so that what two of them begin with is shared, and
//! so is a denominator.

use rustc_hash::FxHashMap;

use crate::export::code::language::Language;
use crate::export::code::subset::Library;
use crate::export::code::tree::{Callee, Operator, primitive};
use crate::export::routine::{Quadrature, Test};
use crate::expr::functions::{Code, Spelling, Spellings, differentiated, placeholders};
use crate::expr::{Comparison, Constant, Expr, Func, Name, Node, Number};
use crate::real::{Ball, Real};

/// A whole power up to this is multiplied out, which is many times quicker than `pow`.
const LARGEST_MULTIPLIED_POWER: u64 = 32;
/// A power n/2 with n up to this is a product with a square root.
const LARGEST_HALF_POWER: u64 = 7;
/// A fraction whose two parts are below this is written as one, unless it is a short decimal.
const SHORT_FRACTION: f64 = 1e4;

/// The place of an operation in its graph. Its operands have earlier ones.
pub(super) type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// The bits of a double.
    Number(u64),
    /// An argument or a column.
    Input(Name),
    Negation,
    Binary(Operator),
    /// Of a test, the value where it holds, and the value elsewhere.
    Choice,
    Call(Callee),
    SumOverRows,
    /// A call of the private function `name`, which gives the values and errors of so many integrals.
    Quadrature {
        name: String,
        count: usize,
    },
    /// The field at `index` of such a result.
    Field {
        index: usize,
        count: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operation {
    pub action: Action,
    pub operands: Vec<Id>,
}

pub(super) struct Graph<'a> {
    language: Language,
    library: &'a Library,
    pub operations: Vec<Operation>,
    known: FxHashMap<Operation, Id>,
    lowered: FxHashMap<Expr, Id>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(language: Language, library: &'a Library) -> Self {
        Self {
            language,
            library,
            operations: Vec::new(),
            known: FxHashMap::default(),
            lowered: FxHashMap::default(),
        }
    }

    /// The operation that gives the value of `expr`, none of whose functions has [`Code::Unavailable`].
    pub(super) fn value(&mut self, expr: &Expr) -> Id {
        let mut pending = vec![expr];
        while let Some(&part) = pending.last() {
            let waiting = pending.len();
            if !self.lowered.contains_key(part) {
                let children = part.children().iter().rev();
                pending.extend(children.filter(|child| !self.lowered.contains_key(child)));
                if pending.len() > waiting {
                    continue;
                }
                let id = self.lower(part);
                self.lowered.insert(part.clone(), id);
            }
            pending.pop();
        }
        self.lowered[expr]
    }

    /// Lets formulas use the results of `quadrature`, which is at `place` in its form and is the function `name`.
    pub(super) fn add_quadrature(&mut self, quadrature: &Quadrature, place: usize, name: String) {
        let arguments = quadrature.arguments.iter().map(|own| Expr::symbol(own));
        let mut operands: Vec<Id> = arguments.map(|own| self.value(&own)).collect();
        operands.push(self.number(quadrature.effort.doublings().into()));

        let count = quadrature.terms.len();
        let call = self.add(Action::Quadrature { name, count }, operands);
        let symbols = (0..count).flat_map(|binder| Quadrature::results(place, binder));
        for (index, symbol) in symbols.chain([Quadrature::shift(place)]).enumerate() {
            let field = self.add(Action::Field { index, count }, vec![call]);
            self.lowered.insert(Expr::symbol(&symbol), field);
        }
    }

    /// The operation that tells whether `test` holds.
    pub(super) fn test(&mut self, test: &Test) -> Id {
        match test {
            Test::Holds(condition) => {
                let sides = [&condition.left, &condition.right].map(|side| self.value(side));
                self.binary(Operator::Compare(condition.comparison), sides[0], sides[1])
            }
            Test::IsWhole(expr) => {
                let value = self.value(expr);
                let floor = self.primitive("floor", vec![value]);
                self.binary(Operator::Compare(Comparison::Equal), value, floor)
            }
        }
    }

    fn add(&mut self, action: Action, operands: Vec<Id>) -> Id {
        let operation = Operation { action, operands };
        *self.known.entry(operation).or_insert_with_key(|operation| {
            self.operations.push(operation.clone());
            self.operations.len() - 1
        })
    }

    fn number(&mut self, value: f64) -> Id {
        self.add(Action::Number(value.to_bits()), Vec::new())
    }

    fn as_number(&self, id: Id) -> Option<f64> {
        match self.operations[id].action {
            Action::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    fn negated(&mut self, id: Id) -> Id {
        match (self.as_number(id), &self.operations[id]) {
            (Some(value), _) => self.number(-value),
            (
                _,
                Operation {
                    action: Action::Negation,
                    operands,
                },
            ) => operands[0],
            _ => self.add(Action::Negation, vec![id]),
        }
    }

    /// What `id` is the negative of, if it is written with a minus.
    fn without_minus(&mut self, id: Id) -> Option<Id> {
        let has_minus = self.operations[id].action == Action::Negation
            || self.as_number(id).is_some_and(|value| value < 0.0);
        has_minus.then(|| self.negated(id))
    }

    fn binary(&mut self, operator: Operator, left: Id, right: Id) -> Id {
        let folded = match (operator, self.as_number(left), self.as_number(right)) {
            (Operator::Add, Some(a), Some(b)) => a + b,
            (Operator::Subtract, Some(a), Some(b)) => a - b,
            (Operator::Multiply, Some(a), Some(b)) => a * b,
            (Operator::Divide, Some(a), Some(b)) => a / b,
            (Operator::Multiply, Some(1.0), _) => return right,
            (Operator::Multiply | Operator::Divide, _, Some(1.0)) => return left,
            _ => return self.unfolded(operator, left, right),
        };
        self.number(folded)
    }

    /// An operation on two values, for which one with its operands swapped serves if the graph has it.
    fn unfolded(&mut self, operator: Operator, left: Id, right: Id) -> Id {
        let action = Action::Binary(operator);
        let swapped = Operation {
            action: action.clone(),
            operands: vec![right, left],
        };
        match (operator, self.known.get(&swapped)) {
            (Operator::Add | Operator::Multiply, Some(&id)) => id,
            (Operator::Subtract, Some(&id)) if left != right => self.negated(id),
            _ => {
                let operands = [(left, right), (right, left)]
                    .map(|(own, other)| self.kept_apart(operator, own, other));
                self.add(action, operands.into())
            }
        }
    }

    /// `operand`, behind a barrier if JAX's compiler would merge it with the operation that uses it. That turns
    /// (x + a) + b into x + (a + b) for numbers a and b, and two quotients into one that may overflow.
    fn kept_apart(&mut self, operator: Operator, operand: Id, other: Id) -> Id {
        use Operator::{Add, Divide, Subtract};

        let Operation { action, operands } = &self.operations[operand];
        let is_number = |id: &Id| self.as_number(*id).is_some();
        let would_merge = match (operator, action) {
            (Add | Subtract, Action::Binary(Add | Subtract)) => {
                is_number(&other) && operands.iter().any(is_number)
            }
            (Divide, Action::Binary(Divide)) => true,
            _ => false,
        };
        if self.language != Language::Jax || !would_merge {
            return operand;
        }
        self.add(
            Action::Call(Callee::Native("jax.lax.optimization_barrier")),
            vec![operand],
        )
    }

    fn primitive(&mut self, name: &'static str, operands: Vec<Id>) -> Id {
        self.add(Action::Call(Callee::Primitive(name)), operands)
    }

    /// The operation for `expr`, whose children have theirs.
    fn lower(&mut self, expr: &Expr) -> Id {
        let operands: Vec<Id> = expr
            .children()
            .iter()
            .map(|child| self.lowered[child])
            .collect();
        match expr.node() {
            Node::Number(number) => self.number(number.to_f64()),
            Node::Symbol(name) => self.add(Action::Input(name.clone()), Vec::new()),
            Node::Constant(Constant::Infinity) => self.number(f64::INFINITY),
            Node::Constant(constant) => self.number(constant.value::<Ball>().mid()),
            Node::Sum(_) => self.sum(&operands),
            Node::Product(factors) => self.product(factors),
            Node::Power(_) if *expr == Expr::undefined() => self.number(f64::NAN),
            Node::Call(Func::Grouped, _) => operands[0],
            Node::Call(Func::Integral, _) => self.add(Action::SumOverRows, operands),
            // A constant such as ζ(3) needs no function to be brought along.
            _ if operands.iter().all(|id| self.as_number(*id).is_some())
                && let Ok(value) = expr.eval(&[]) =>
            {
                self.number(value)
            }
            Node::Power([_, exponent]) if is_negative_number(exponent) => {
                self.product(std::slice::from_ref(expr))
            }
            Node::Power([_, exponent]) => self.power(operands[0], exponent),
            Node::Call(function, arguments) => self.call(*function, arguments, operands),
            Node::Binder(..) => self.number(f64::NAN),
        }
    }

    fn sum(&mut self, terms: &[Id]) -> Id {
        let mut total = terms[0];
        for &term in &terms[1..] {
            total = match (self.without_minus(total), self.without_minus(term)) {
                (_, Some(magnitude)) => self.binary(Operator::Subtract, total, magnitude),
                (Some(magnitude), None) => self.binary(Operator::Subtract, term, magnitude),
                (None, None) => self.binary(Operator::Add, total, term),
            };
        }
        total
    }

    /// One product over another, with the sign outside.
    fn product(&mut self, factors: &[Expr]) -> Id {
        let mut above = Vec::new();
        let mut below = Vec::new();
        for factor in factors {
            match factor.node() {
                Node::Number(number) if is_short_fraction(number) => {
                    above.push(self.number(number.numerator().to_f64()));
                    below.push(self.number(number.denominator().to_f64()));
                }
                Node::Power([base, exponent])
                    if is_negative_number(exponent) && !base.is_zero() =>
                {
                    below.push(self.power(self.lowered[base], &-exponent));
                }
                _ => above.push(self.lowered[factor]),
            }
        }

        let mut is_negative = false;
        for factor in above.iter_mut().chain(&mut below) {
            if let Some(magnitude) = self.without_minus(*factor) {
                is_negative = !is_negative;
                *factor = magnitude;
            }
        }

        let above = self.multiplied(above);
        let below = self.multiplied(below);
        let quotient = self.binary(Operator::Divide, above, below);
        if is_negative {
            self.negated(quotient)
        } else {
            quotient
        }
    }

    /// The product of `factors`, with the numbers first.
    fn multiplied(&mut self, mut factors: Vec<Id>) -> Id {
        factors.sort_by_key(|id| self.as_number(*id).is_none());
        let one = self.number(1.0);
        factors.into_iter().fold(one, |product, id| {
            self.binary(Operator::Multiply, product, id)
        })
    }

    /// A power whose exponent is no negative number.
    fn power(&mut self, base: Id, exponent: &Expr) -> Id {
        let whole = |expr: &Expr| expr.as_integer().map(i64::unsigned_abs);
        if let Some(count @ 1..=LARGEST_MULTIPLIED_POWER) = whole(exponent) {
            return self.whole_power(base, count);
        }

        if exponent.as_number().is_some()
            && self.as_number(base).is_none()
            && let Some(halves @ ..=LARGEST_HALF_POWER) = whole(&(exponent * 2))
        {
            let whole_part = self.whole_power(base, halves / 2);
            let root = self.primitive("sqrt", vec![base]);
            return self.binary(Operator::Multiply, whole_part, root);
        }

        let exponent_id = self.value(exponent);
        if let Some(base) = self
            .as_number(base)
            .and_then(|base| Expr::of_double(base).as_number().cloned())
            && self.as_number(exponent_id).is_some()
            && let Ok(value) = Expr::number(base).pow(exponent).eval(&[])
        {
            return self.number(value);
        }
        self.binary(Operator::Power, base, exponent_id)
    }

    /// By repeated squaring.
    fn whole_power(&mut self, base: Id, count: u64) -> Id {
        match count {
            0 => self.number(1.0),
            _ if count.is_multiple_of(2)
                && let Some(magnitude) = self.without_minus(base) =>
            {
                self.whole_power(magnitude, count)
            }
            1 => base,
            _ if count.is_multiple_of(2) => {
                let root = self.whole_power(base, count / 2);
                self.binary(Operator::Multiply, root, root)
            }
            _ => {
                let rest = self.whole_power(base, count - 1);
                self.binary(Operator::Multiply, rest, base)
            }
        }
    }

    fn call(&mut self, function: Func, arguments: &[Expr], operands: Vec<Id>) -> Id {
        if let Func::If(comparison) = function {
            let test = self.binary(Operator::Compare(comparison), operands[0], operands[1]);
            return self.add(Action::Choice, vec![test, operands[2], operands[3]]);
        }
        if function == Func::Abs {
            let operand = self.without_minus(operands[0]).unwrap_or(operands[0]);
            return self.primitive("abs", vec![operand]);
        }
        if let Some(name) = primitive(function.name()) {
            return self.primitive(name, operands);
        }

        match function.record().code {
            Code::Special(spellings) => self.special(spellings, operands),
            Code::ByOrder { zero, one, other } => match arguments[0].as_integer() {
                Some(0) => self.special(zero, operands),
                Some(1) => self.special(one, operands),
                _ => self.special(other, operands),
            },
            Code::Derivative(spellings) => {
                self.derivative(function, spellings, arguments, operands)
            }
            Code::Definition => {
                let definition = function.definition(arguments);
                self.value(&definition.expect("the record says that it has a definition"))
            }
            Code::Rewritten(formula) => self.value(&formula(arguments)),
            // No value is better than a wrong one.
            _ => self.number(f64::NAN),
        }
    }

    /// A derivative in an order or a shape. That of a function which is rewritten is the derivative of what it becomes.
    fn derivative(
        &mut self,
        call: Func,
        spellings: &Spellings,
        arguments: &[Expr],
        operands: Vec<Id>,
    ) -> Id {
        let (function, index) = call.split();
        if let Code::Rewritten(formula) = function.record().code {
            let (_, symbols) = placeholders(arguments.len());
            return self.value(&differentiated(formula(&symbols), index, arguments));
        }

        let counts = index.0[..arguments.len() - 1].iter();
        let counts: Vec<Id> = counts.map(|count| self.number(f64::from(*count))).collect();
        self.special(spellings, [counts, operands].concat())
    }

    fn special(&mut self, spellings: &Spellings, mut operands: Vec<Id>) -> Id {
        let callee = match self.language.spelling(spellings) {
            Spelling::Call(name) => Callee::Native(name),
            Spelling::Pattern(pattern) => Callee::Pattern(pattern),
            Spelling::Helper(name) => {
                if let Some(function) = self.library.function(name) {
                    operands.drain(..operands.len().saturating_sub(function.parameters.len()));
                }
                Callee::Private(name.into())
            }
        };
        self.add(Action::Call(callee), operands)
    }
}

fn is_negative_number(expr: &Expr) -> bool {
    expr.as_number().is_some() && expr.looks_negative()
}

/// Whether it reads best as a division, as 1/3 does and 1/4 does not.
fn is_short_fraction(number: &Number) -> bool {
    let parts = [number.numerator(), number.denominator()].map(|part| part.to_f64().abs());
    let is_decimal = SHORT_FRACTION % parts[1] == 0.0 || parts[1].log2().fract() == 0.0;
    parts.iter().all(|part| *part < SHORT_FRACTION) && !is_decimal
}
