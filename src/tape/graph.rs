//! The interned graph of scalar operations. Equal nodes are shared, and zeros and ones fold away.

use std::cell::RefCell;
use std::convert::identity;
use std::rc::Rc;

use dashu_base::{BitTest, UnsignedAbs};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::expr::{Comparison, Constant, Expr, Func, Name, Node, rational};
use crate::real::{Field, Rational, arithmetic};

pub(super) type Id = u32;
pub(super) const ZERO: Id = 0;
pub(super) const ONE: Id = 1;
const MINUS_ONE: Id = 2;
/// Larger exact numbers are left to the evaluator.
const MAX_FOLDED_BITS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Input(u32),
    /// An index into the table of exact numbers.
    Number(u32),
    Constant(Constant),
    Add,
    Sub,
    Mul,
    Neg,
    Recip,
    /// A primitive function, with its number of arguments.
    Call(Func, u8),
    /// Compares the first operand with zero, and gives the second or the third.
    Select(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    pub kind: Kind,
    pub(super) slots: [Id; 3],
}

impl std::hash::Hash for Op {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        state.write_u64(
            u64::from(self.slots[0]) << 32
                | u64::from(self.slots[1] ^ self.slots[2].rotate_left(16)),
        );
    }
}

impl Op {
    pub(crate) fn operands(&self) -> &[Id] {
        &self.slots[..match self.kind {
            Kind::Input(_) | Kind::Number(_) | Kind::Constant(_) => 0,
            Kind::Neg | Kind::Recip => 1,
            Kind::Add | Kind::Sub | Kind::Mul => 2,
            Kind::Call(_, arity) => arity as usize,
            Kind::Select(_) => 3,
        }]
    }
}

#[derive(Default)]
pub(super) struct Nodes {
    pub ops: IndexSet<Op, FxBuildHasher>,
    pub numbers: IndexSet<Rational, FxBuildHasher>,
    /// Whether the functions that only direct differentiation are kept, as they are until that is done.
    pub keeps_markers: bool,
}

impl Nodes {
    fn intern(&mut self, kind: Kind, slots: [Id; 3]) -> Id {
        self.ops.insert_full(Op { kind, slots }).0 as Id
    }

    fn number(&mut self, value: Rational) -> Id {
        let index = self.numbers.insert_full(value).0;
        self.intern(Kind::Number(index as u32), [ZERO; 3])
    }

    fn small_number(&self, id: Id) -> Option<&Rational> {
        let Kind::Number(index) = self.ops[id as usize].kind else {
            return None;
        };
        let value = &self.numbers[index as usize];
        (value.numerator().unsigned_abs().bit_len() + value.denominator().bit_len()
            < MAX_FOLDED_BITS)
            .then_some(value)
    }

    /// The argument of `id`, if it is an operation of this kind.
    fn inside(&self, kind: Kind, id: Id) -> Option<Id> {
        let op = self.ops[id as usize];
        (op.kind == kind).then_some(op.slots[0])
    }

    fn folded_number(&self, kind: Kind, [a, b, _]: [Id; 3]) -> Option<Rational> {
        let x = self.small_number(a)?;
        match kind {
            Kind::Add => Some(x + self.small_number(b)?),
            Kind::Sub => Some(x - self.small_number(b)?),
            Kind::Mul => Some(x * self.small_number(b)?),
            Kind::Neg => Some(-x),
            Kind::Recip if !x.is_zero() => Some(Rational::ONE / x),
            Kind::Call(Func::Abs, _) => Some(dashu_base::Abs::abs(x.clone())),
            Kind::Call(Func::Sign, _) => Some((x.cmp(&Rational::ZERO) as i8).into()),
            Kind::Call(Func::Frozen | Func::Estimate, _) => Some(x.clone()),
            _ => None,
        }
    }

    fn make(&mut self, kind: Kind, slots: [Id; 3]) -> Id {
        use Func::{Cos, Cosh, Exp, Expm1, Log, Log1p, LogAbs, Sin, Sinh, Sqrt, Vanishing};
        let [a, b, c] = slots;
        if let Some(value) = self.folded_number(kind, slots) {
            return self.number(value);
        }
        let (minus_a, minus_b) = (self.inside(Kind::Neg, a), self.inside(Kind::Neg, b));
        let negated = |this: &mut Self, kind: Kind, x: Id, y: Id| {
            let inner = this.make(kind, [x, y, ZERO]);
            this.make(Kind::Neg, [inner, ZERO, ZERO])
        };
        match (kind, minus_a, minus_b) {
            (Kind::Add | Kind::Sub, ..) if b == ZERO => a,
            (Kind::Add, ..) if a == ZERO => b,
            (Kind::Sub, ..) if a == b => ZERO,
            (Kind::Sub, ..) if a == ZERO => self.make(Kind::Neg, [b, ZERO, ZERO]),
            (Kind::Add, _, Some(y)) => self.make(Kind::Sub, [a, y, ZERO]),
            (Kind::Add, Some(x), _) => self.make(Kind::Sub, [b, x, ZERO]),
            (Kind::Sub, _, Some(y)) => self.make(Kind::Add, [a, y, ZERO]),
            (Kind::Sub, Some(x), _) => negated(self, Kind::Add, x, b),
            (Kind::Mul, ..) if a == ZERO || b == ZERO => ZERO,
            (Kind::Mul, ..) if a == ONE || b == ONE => a + b - ONE,
            (Kind::Mul, Some(x), _) => negated(self, kind, x, b),
            (Kind::Mul, _, Some(y)) => negated(self, kind, a, y),
            (Kind::Mul, ..) if a == MINUS_ONE => self.make(Kind::Neg, [b, ZERO, ZERO]),
            (Kind::Mul, ..) if b == MINUS_ONE => self.make(Kind::Neg, [a, ZERO, ZERO]),
            (Kind::Mul, ..) if self.inside(Kind::Recip, a.max(b)) == Some(a.min(b)) => ONE,
            (Kind::Add | Kind::Mul, ..) => self.intern(kind, [a.min(b), a.max(b), ZERO]),
            (Kind::Neg, Some(x), _) => x,
            (Kind::Recip, Some(x), _) => negated(self, kind, x, ZERO),
            (Kind::Call(Vanishing, _), ..) if !self.keeps_markers => ZERO,
            (Kind::Call(Func::Frozen, _), ..) if !self.keeps_markers => a,
            (Kind::Call(Exp | Cos | Cosh, _), ..) if a == ZERO => ONE,
            (Kind::Call(Expm1 | Log1p | Sin | Sinh | Sqrt, _), ..) if a == ZERO => ZERO,
            (Kind::Call(Log | LogAbs, _), ..) if a == ONE => ZERO,
            (Kind::Call(LogAbs | Func::Abs, _), Some(x), _) => self.make(kind, [x, ZERO, ZERO]),
            (Kind::Call(Log | LogAbs, _), ..) => self
                .inside(Kind::Call(Exp, 1), a)
                .unwrap_or_else(|| self.intern(kind, slots)),
            (Kind::Select(comparison), ..) => match self.small_number(a) {
                Some(value) => [c, b][usize::from(comparison.holds(value.cmp(&Rational::ZERO)))],
                None if b == c => b,
                None => self.intern(kind, slots),
            },
            _ => self.intern(kind, slots),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Graph(pub(super) Rc<RefCell<Nodes>>);

/// A node.
#[derive(Clone)]
pub(crate) struct Wire {
    graph: Graph,
    pub(super) id: Id,
}

impl Graph {
    pub(crate) fn new() -> Self {
        let mut nodes = Nodes::default();
        nodes.number(Rational::ZERO);
        nodes.number(Rational::ONE);
        nodes.number(Rational::NEG_ONE);
        Self(Rc::new(RefCell::new(nodes)))
    }

    pub(super) fn wire(&self, id: Id) -> Wire {
        Wire {
            graph: self.clone(),
            id,
        }
    }

    pub(super) fn make(&self, kind: Kind, operands: &[Id]) -> Id {
        match (kind, operands) {
            (Kind::Mul, [ZERO, _] | [_, ZERO]) => return ZERO,
            (Kind::Mul, [ONE, other] | [other, ONE])
            | (Kind::Add, [ZERO, other])
            | (Kind::Add | Kind::Sub, [other, ZERO]) => return *other,
            _ => {}
        }
        let slots = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(ZERO));
        let mut nodes = self.0.borrow_mut();
        if operands.is_empty() {
            nodes.intern(kind, slots)
        } else {
            nodes.make(kind, slots)
        }
    }

    pub(crate) fn input(&self, index: usize) -> Wire {
        self.wire(self.make(Kind::Input(index as u32), &[]))
    }

    pub(crate) fn inputs(&self, count: usize) -> Vec<Wire> {
        (0..count).map(|index| self.input(index)).collect()
    }

    pub(crate) fn number(&self, value: Rational) -> Wire {
        let id = self.0.borrow_mut().number(value);
        self.wire(id)
    }

    pub(crate) fn zero(&self) -> Wire {
        self.wire(ZERO)
    }

    /// The nodes of `exprs`, in which each of `names` stands for its wire. Any other symbol is undefined.
    pub(crate) fn compile(&self, exprs: &[Expr], names: &[Name], wires: &[Wire]) -> Vec<Wire> {
        let bound = names
            .iter()
            .zip(wires)
            .map(|(name, wire)| (Expr::symbol(name), wire.id));
        let mut known: FxHashMap<Expr, Id> = bound.collect();
        exprs
            .iter()
            .map(|expr| self.wire(self.add(expr, &mut known)))
            .collect()
    }

    fn add(&self, expr: &Expr, known: &mut FxHashMap<Expr, Id>) -> Id {
        if let Some(id) = known.get(expr) {
            return *id;
        }
        let id = match expr.node() {
            Node::Call(function, arguments)
                if let Some(definition) = function.definition(arguments) =>
            {
                self.add(&definition, known)
            }
            _ => {
                let parts: Vec<Id> = expr
                    .children()
                    .iter()
                    .map(|child| self.add(child, known))
                    .collect();
                self.combine(expr, &parts, known.len())
            }
        };
        known.insert(expr.clone(), id);
        id
    }

    fn combine(&self, expr: &Expr, parts: &[Id], serial: usize) -> Id {
        match expr.node() {
            Node::Number(value) => self.number(value.clone()).id,
            // A symbol with no wire is undefined, and must not cancel against another.
            Node::Symbol(_) => self.make(
                Kind::Call(Func::Integral, 1),
                &[self.number(serial.into()).id],
            ),
            Node::Constant(constant) => self.make(Kind::Constant(*constant), &[]),
            Node::Sum(_) => self.balanced(Kind::Add, parts),
            Node::Product(factors) if factors[0].as_number().is_some() => self.make(
                Kind::Mul,
                &[parts[0], self.balanced(Kind::Mul, &parts[1..])],
            ),
            Node::Product(_) => self.balanced(Kind::Mul, parts),
            Node::Power(_) => self.power(parts[0], parts[1]),
            Node::Call(Func::If(comparison), _) => self.make(
                Kind::Select(*comparison),
                &[self.make(Kind::Sub, &parts[..2]), parts[2], parts[3]],
            ),
            Node::Call(function, _) => self.make(Kind::Call(*function, parts.len() as u8), parts),
        }
    }

    /// A balanced tree keeps long sums shallow.
    fn balanced(&self, kind: Kind, parts: &[Id]) -> Id {
        let (left, right) = parts.split_at(parts.len().div_ceil(2));
        if right.is_empty() {
            left[0]
        } else {
            self.make(
                kind,
                &[self.balanced(kind, left), self.balanced(kind, right)],
            )
        }
    }

    fn power(&self, base: Id, exponent: Id) -> Id {
        let doubled = self
            .0
            .borrow()
            .small_number(exponent)
            .map(|value| value * Rational::from(2));
        match doubled
            .filter(Rational::is_int)
            .and_then(|value| i32::try_from(value.numerator()).ok())
        {
            Some(halves) if halves % 2 == 0 => self.whole_power(base, halves / 2),
            Some(halves) => self.whole_power(self.make(Kind::Call(Func::Sqrt, 1), &[base]), halves),
            None => self.make(Kind::Call(Func::Power, 2), &[exponent, base]),
        }
    }

    fn whole_power(&self, base: Id, exponent: i32) -> Id {
        match exponent {
            ..0 => self.whole_power(self.make(Kind::Recip, &[base]), exponent.saturating_neg()),
            0 => ONE,
            _ if exponent % 2 == 1 => {
                self.make(Kind::Mul, &[self.whole_power(base, exponent - 1), base])
            }
            _ => self.make(Kind::Mul, &[self.whole_power(base, exponent / 2); 2]),
        }
    }
}

impl Wire {
    fn operate(&self, kind: Kind, other: Option<&Self>) -> Self {
        let ids = [self.id, other.map_or(ZERO, |other| other.id)];
        self.graph.wire(
            self.graph
                .make(kind, &ids[..1 + usize::from(other.is_some())]),
        )
    }

    pub(crate) fn apply(&self, function: Func) -> Self {
        self.operate(Kind::Call(function, 1), None)
    }

    pub(crate) fn recip(&self) -> Self {
        self.operate(Kind::Recip, None)
    }

    fn plus(self, other: &Self) -> Self {
        self.operate(Kind::Add, Some(other))
    }

    fn minus(self, other: &Self) -> Self {
        self.operate(Kind::Sub, Some(other))
    }

    fn times(self, other: &Self) -> Self {
        self.operate(Kind::Mul, Some(other))
    }

    fn over(self, other: &Self) -> Self {
        self.times(&other.recip())
    }
}

arithmetic!(Wire, Wire, identity);
arithmetic!(Wire, &Wire, identity::<&Wire>);

impl std::ops::Neg for Wire {
    type Output = Self;

    fn neg(self) -> Self {
        self.operate(Kind::Neg, None)
    }
}

impl Field for Wire {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        self.graph
            .number(rational(numerator.into(), denominator.into()))
    }

    fn is_zero(&self) -> bool {
        self.id == ZERO
    }
}
