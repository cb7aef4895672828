//! A graph of scalar operations, and the compilation of trees into it.

use std::cell::{Ref, RefCell};
use std::convert::identity;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::nodes::{Markers, Nodes};
use super::op::{Id, Kind, ONE, ZERO};
use crate::expr::{Comparison, Expr, Func, Name, Node, rational};
use crate::real::{Field, Rational, arithmetic};

/// A growing graph of operations, in which equal ones are one node. Its clones are the same graph.
#[derive(Clone)]
pub(crate) struct Graph {
    nodes: Rc<RefCell<Nodes>>,
}

/// A node of a graph. Arithmetic on wires adds further nodes.
#[derive(Clone)]
pub(crate) struct Wire {
    pub(super) graph: Graph,
    pub(super) id: Id,
}

impl Graph {
    pub(crate) fn new() -> Self {
        Self::with(Markers::Folded)
    }

    pub(super) fn with(markers: Markers) -> Self {
        Self {
            nodes: Rc::new(RefCell::new(Nodes::new(markers))),
        }
    }

    pub(super) fn nodes(&self) -> Ref<'_, Nodes> {
        self.nodes.borrow()
    }

    pub(super) fn wire(&self, id: Id) -> Wire {
        Wire {
            graph: self.clone(),
            id,
        }
    }

    /// The node of an operation, or of something simpler that equals it.
    pub(super) fn make(&self, kind: Kind, operands: &[Id]) -> Id {
        // Most of what differentiation asks for is one of these, which need no look at the store.
        match (kind, operands) {
            (Kind::Mul, [ZERO, _] | [_, ZERO]) => return ZERO,
            (Kind::Mul, [ONE, other] | [other, ONE])
            | (Kind::Add, [ZERO, other])
            | (Kind::Add | Kind::Sub, [other, ZERO]) => return *other,
            _ => {}
        }

        let slots = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(ZERO));
        let mut nodes = self.nodes.borrow_mut();
        if operands.is_empty() {
            nodes.intern(kind, slots)
        } else {
            nodes.make(kind, slots)
        }
    }

    pub(crate) fn input(&self, index: usize) -> Wire {
        self.wire(self.make(Kind::Input(index as u32), &[]))
    }

    /// The first `count` inputs.
    pub(crate) fn inputs(&self, count: usize) -> Vec<Wire> {
        (0..count).map(|index| self.input(index)).collect()
    }

    pub(crate) fn number(&self, value: Rational) -> Wire {
        let id = self.nodes.borrow_mut().number(value);
        self.wire(id)
    }

    pub(crate) fn zero(&self) -> Wire {
        self.wire(ZERO)
    }

    /// The nodes of `exprs`, in which each of `names` stands for its wire. Any other symbol is undefined.
    pub(crate) fn compile(&self, exprs: &[Expr], names: &[Name], wires: &[Wire]) -> Vec<Wire> {
        let symbols = names.iter().map(|name| Expr::symbol(name));
        let mut known: FxHashMap<Expr, Id> =
            symbols.zip(wires.iter().map(|wire| wire.id)).collect();

        let ids = exprs.iter().map(|expr| self.add_tree(expr, &mut known));
        ids.map(|id| self.wire(id)).collect()
    }

    fn add_tree(&self, expr: &Expr, known: &mut FxHashMap<Expr, Id>) -> Id {
        if let Some(id) = known.get(expr) {
            return *id;
        }

        let id = if let Node::Call(function, arguments) = expr.node()
            && let Some(definition) = function.definition(arguments)
        {
            self.add_tree(&definition, known)
        } else {
            let children = expr.children().iter();
            let parts: Vec<Id> = children.map(|child| self.add_tree(child, known)).collect();
            self.add_node(expr, &parts, known.len())
        };
        known.insert(expr.clone(), id);
        id
    }

    /// The outermost operation of `expr`, on the nodes of its children. No other has the same `serial`.
    fn add_node(&self, expr: &Expr, parts: &[Id], serial: usize) -> Id {
        match expr.node() {
            Node::Number(value) => self.number(value.rational().clone()).id,
            Node::Symbol(_) => self.undefined(serial),
            Node::Binder(closure, children) => self
                .add_binder(closure, children, parts)
                .unwrap_or_else(|| self.undefined(serial)),
            Node::Constant(constant) => self.make(Kind::Constant(*constant), &[]),
            Node::Sum(_) => self.balanced(Kind::Add, parts),
            // 0/0 is undefined, and a product with zero would fold to zero.
            Node::Product(factors) if let Some(place) = factors.iter().position(is_over_zero) => {
                parts[place]
            }
            // With its coefficient kept outside, a product is shared by all its multiples.
            Node::Product(factors) if factors[0].as_number().is_some() => {
                let rest = self.balanced(Kind::Mul, &parts[1..]);
                self.make(Kind::Mul, &[parts[0], rest])
            }
            Node::Product(_) => self.balanced(Kind::Mul, parts),
            Node::Power(_) => self.power(parts[0], parts[1]),
            Node::Call(Func::If(comparison), _) => {
                let excess = self.make(Kind::Sub, &parts[..2]);
                self.make(Kind::Select(*comparison), &[excess, parts[2], parts[3]])
            }
            Node::Call(function, _) => self.make(Kind::Call(*function, parts.len() as u8), parts),
        }
    }

    /// A node with no value, as the integral over a support has none on a tape. `serial` keeps it from cancelling against another.
    fn undefined(&self, serial: usize) -> Id {
        let serial = self.number(serial.into()).id;
        self.make(Kind::Call(Func::Integral, 1), &[serial])
    }

    /// The sum or product of `parts`, as a balanced tree, which keeps long ones shallow.
    fn balanced(&self, kind: Kind, parts: &[Id]) -> Id {
        if let [only] = parts {
            return *only;
        }

        let (left, right) = parts.split_at(parts.len().div_ceil(2));
        self.make(
            kind,
            &[self.balanced(kind, left), self.balanced(kind, right)],
        )
    }

    /// Whole and half-integer powers become products, which are faster and more accurate than the general power.
    fn power(&self, base: Id, exponent: Id) -> Id {
        match self.count_of_halves(exponent) {
            Some(halves) if halves % 2 == 0 => self.whole_power(base, halves / 2),
            Some(halves) => {
                let root = self.make(Kind::Call(Func::Sqrt, 1), &[base]);
                self.whole_power(root, halves)
            }
            None => self.make(Kind::Call(Func::Power, 2), &[exponent, base]),
        }
    }

    /// Twice the number at `id`, if that is a small integer.
    fn count_of_halves(&self, id: Id) -> Option<i32> {
        let doubled = self.nodes().small_number(id)? * Rational::from(2);
        if !doubled.is_int() {
            return None;
        }
        i32::try_from(doubled.numerator()).ok()
    }

    /// `base` to a whole power, by repeated squaring.
    fn whole_power(&self, base: Id, exponent: i32) -> Id {
        match exponent {
            ..0 => {
                let reciprocal = self.make(Kind::Recip, &[base]);
                self.whole_power(reciprocal, exponent.saturating_neg())
            }
            0 => ONE,
            _ if exponent % 2 == 1 => {
                let even = self.whole_power(base, exponent - 1);
                self.make(Kind::Mul, &[even, base])
            }
            _ => {
                let root = self.whole_power(base, exponent / 2);
                self.make(Kind::Mul, &[root, root])
            }
        }
    }
}

/// Whether `factor` is a division by the number 0.
fn is_over_zero(factor: &Expr) -> bool {
    let Node::Power([base, exponent]) = factor.node() else {
        return false;
    };
    base.is_zero() && exponent.as_number().is_some() && exponent.looks_negative()
}

impl Wire {
    fn unary(&self, kind: Kind) -> Self {
        self.graph.wire(self.graph.make(kind, &[self.id]))
    }

    pub(super) fn binary(&self, kind: Kind, other: &Self) -> Self {
        self.graph.wire(self.graph.make(kind, &[self.id, other.id]))
    }

    /// A primitive function of one argument.
    pub(crate) fn apply(&self, function: Func) -> Self {
        self.unary(Kind::Call(function, 1))
    }

    /// `yes` where this is positive, and `no` elsewhere.
    pub(crate) fn if_positive(&self, yes: &Self, no: &Self) -> Self {
        let kind = Kind::Select(Comparison::Greater);
        self.graph
            .wire(self.graph.make(kind, &[self.id, yes.id, no.id]))
    }

    pub(crate) fn recip(&self) -> Self {
        self.unary(Kind::Recip)
    }

    fn plus(self, other: &Self) -> Self {
        self.binary(Kind::Add, other)
    }

    fn minus(self, other: &Self) -> Self {
        self.binary(Kind::Sub, other)
    }

    fn times(self, other: &Self) -> Self {
        self.binary(Kind::Mul, other)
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
        self.unary(Kind::Neg)
    }
}

impl Field for Wire {
    fn ratio(&self, numerator: i32, denominator: u32) -> Self {
        let value = rational(numerator.into(), denominator.into());
        self.graph.number(value)
    }

    fn is_zero(&self) -> bool {
        self.id == ZERO
    }
}
