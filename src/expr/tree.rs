//! The shared expression tree and its constructors, which fold numbers and flatten sums and products.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_base::{BitTest, UnsignedAbs};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::functions::{Comparison, Func};
use super::number::Number;
use crate::real::Rational;

pub(crate) type Name = Arc<str>;

/// Exact powers are folded up to this many bits.
const MAX_NUMBER_BITS: usize = 1 << 14;

/// A named constant. The constant e is not one: it is the call `exp(1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// π, written `pi`.
    Pi,
    /// The Euler–Mascheroni constant, written `euler_gamma`.
    EulerGamma,
    /// `inf`, which can only be the end of a range or a support.
    Infinity,
}

/// The outermost operation of an [`Expr`], with its operands.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Node {
    /// An exact fraction.
    Number(Number),
    /// A name. At the second point of a divergence it ends in a prime.
    Symbol(Name),
    /// A named constant.
    Constant(Constant),
    /// Two or more terms, none of them a sum, and at most one a number. `a - b` is `a + (-1)*b`.
    Sum(Vec<Expr>),
    /// Two or more factors, none of them a product. Only the first can be a number. `a/b` is `a*b^(-1)`.
    Product(Vec<Expr>),
    /// A base and its exponent. A square root has the exponent 1/2.
    Power([Expr; 2]),
    /// A function and its arguments.
    Call(Func, Vec<Expr>),
}

/// A formula. It prints in the expression language, and parses back.
///
/// ```
/// use divgeo::Expr;
/// let (x, y) = (Expr::symbol("x"), Expr::symbol("y"));
/// let tree = (&x / &y).log() * &x - x + y;
/// assert_eq!(tree.to_string(), "log(x/y)*x - x + y");
/// assert_eq!(tree, "log(x/y)*x - x + y".parse()?);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone)]
pub struct Expr(Arc<Shared>);

struct Shared {
    node: Node,
    hash: u64,
    size: u32,
    depth: u32,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.hash == other.0.hash && self.0.node == other.0.node)
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

pub(crate) fn rational(numerator: i64, denominator: u64) -> Rational {
    Rational::from_parts(numerator.into(), denominator.into())
}

/// `base^exponent`, unless it is undefined or too large to hold.
fn exact_power(base: &Rational, exponent: &Rational) -> Option<Rational> {
    let whole = isize::try_from(exponent.numerator())
        .ok()
        .filter(|_| exponent.is_int())?;
    let bits = base
        .numerator()
        .unsigned_abs()
        .bit_len()
        .max(base.denominator().bit_len())
        - 1;
    if bits.saturating_mul(whole.unsigned_abs()) > MAX_NUMBER_BITS || (whole < 0 && base.is_zero())
    {
        return None;
    }
    let (numerator, denominator) = (
        base.numerator().pow(whole.unsigned_abs()),
        base.denominator().pow(whole.unsigned_abs()),
    );
    let power = Rational::from_parts(numerator, denominator);
    Some(if whole < 0 {
        Rational::ONE / power
    } else {
        power
    })
}

impl Node {
    fn children(&self) -> &[Expr] {
        match self {
            Self::Number(_) | Self::Symbol(_) | Self::Constant(_) => &[],
            Self::Sum(parts) | Self::Product(parts) | Self::Call(_, parts) => parts,
            Self::Power(parts) => parts,
        }
    }
}

impl Expr {
    fn new(node: Node) -> Self {
        let mut hasher = FxHasher::default();
        node.hash(&mut hasher);
        let size = node
            .children()
            .iter()
            .fold(1u32, |size, child| size.saturating_add(child.0.size));
        let depth = 1 + node
            .children()
            .iter()
            .map(|child| child.0.depth)
            .max()
            .unwrap_or(0);
        Self(Arc::new(Shared {
            node,
            hash: hasher.finish(),
            size,
            depth,
        }))
    }

    /// A name. Write the second point of a divergence with a prime, as `"mu'"`.
    pub fn symbol(name: &str) -> Self {
        Self::new(Node::Symbol(name.into()))
    }

    /// The exact fraction `numerator/denominator`.
    pub fn fraction(numerator: i64, denominator: i64) -> Self {
        Self::from(numerator) / Self::from(denominator)
    }

    /// The constant π.
    pub fn pi() -> Self {
        Self::constant(Constant::Pi)
    }

    pub(crate) fn number(value: Rational) -> Self {
        Self::new(Node::Number(Number::new(value)))
    }

    pub(crate) fn constant(constant: Constant) -> Self {
        Self::new(Node::Constant(constant))
    }

    /// The sum of any number of terms.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        let (mut flat, mut constant, mut place) = (Vec::new(), Rational::ZERO, None);
        for term in terms {
            for part in term.terms() {
                match part.as_number() {
                    Some(value) if value.is_zero() => {}
                    Some(value) => {
                        constant += value;
                        place.get_or_insert(flat.len());
                    }
                    None => flat.push(part.clone()),
                }
            }
        }
        if !constant.is_zero() || flat.is_empty() {
            flat.insert(place.unwrap_or(0), Self::number(constant));
        }
        if flat.len() == 1 {
            flat.swap_remove(0)
        } else {
            Self::new(Node::Sum(flat))
        }
    }

    /// The product of any number of factors.
    pub fn product(factors: impl IntoIterator<Item = Self>) -> Self {
        let (mut flat, mut coefficient) = (Vec::new(), Rational::ONE);
        for factor in factors {
            for part in factor.factors() {
                match part.as_number() {
                    Some(value) => coefficient *= value,
                    None => flat.push(part.clone()),
                }
            }
        }
        if coefficient.is_zero() {
            // 0/0 must stay visible, to be refused.
            flat.retain(|factor| matches!(factor.node(), Node::Power([base, _]) if base.is_zero()));
        }
        if !coefficient.is_one() || flat.is_empty() {
            flat.insert(0, Self::number(coefficient));
        }
        if flat.len() == 1 {
            flat.swap_remove(0)
        } else {
            Self::new(Node::Product(flat))
        }
    }

    /// This raised to `exponent`.
    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        let exponent = exponent.into();
        if exponent.is_zero() || self.is_one() {
            return 1.into();
        }
        if exponent.is_one() {
            return self.clone();
        }
        let is_whole = exponent.as_number().is_some_and(Rational::is_int);
        match self.node() {
            Node::Number(base) => {
                if let Some(power) = exponent
                    .as_number()
                    .and_then(|exponent| exact_power(base.rational(), exponent))
                {
                    return Self::number(power);
                }
            }
            Node::Power([base, inner])
                if is_whole && inner.as_integer().is_some() && !base.is_zero() =>
            {
                return base.pow(inner * exponent);
            }
            Node::Power([base, inner]) if exponent.as_integer() == Some(-1) && !base.is_zero() => {
                return base.pow(-inner);
            }
            Node::Product(factors) if exponent.as_integer() == Some(-1) => {
                return Self::product(factors.iter().map(|factor| factor.pow(-1)));
            }
            Node::Call(Func::Exp, inner) if inner[0].is_one() => return exponent.exp(),
            _ => {}
        }
        Self::new(Node::Power([self.clone(), exponent]))
    }

    pub(crate) fn call(function: Func, arguments: impl Into<Vec<Self>>) -> Self {
        let mut arguments: Vec<Self> = arguments.into();
        match (function, arguments.as_slice()) {
            (Func::Exp, [x]) if x.is_zero() => return 1.into(),
            (Func::Grouped | Func::Estimate, [x]) if x.as_number().is_some() => {
                return arguments.swap_remove(0);
            }
            (Func::Log, [x]) if x.is_one() => return 0.into(),
            (Func::Log1p | Func::Expm1 | Func::Sin | Func::Asin | Func::Asinh, [x])
                if x.is_zero() =>
            {
                return 0.into();
            }
            (Func::If(_), [_, _, yes, no]) if yes == no => return arguments.swap_remove(2),
            (Func::If(comparison), [left, right, ..]) => {
                if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
                    return arguments.swap_remove(if comparison.holds(left.cmp(right)) {
                        2
                    } else {
                        3
                    });
                }
            }
            _ => {}
        }
        Self::new(Node::Call(function, arguments))
    }

    pub(crate) fn apply(&self, function: Func) -> Self {
        Self::call(function, [self.clone()])
    }

    pub(crate) fn branch(
        left: &Self,
        comparison: Comparison,
        right: &Self,
        yes: Self,
        no: Self,
    ) -> Self {
        Self::call(Func::If(comparison), [left.clone(), right.clone(), yes, no])
    }

    /// The entry of `list` that this whole number picks, where the first is number `first`.
    pub(crate) fn choose(&self, first: usize, list: &[Self]) -> Self {
        let (low, high) = list.split_at(list.len() / 2);
        if low.is_empty() {
            return high[0].clone();
        }
        let middle = first + low.len();
        Self::branch(
            self,
            Comparison::Less,
            &(middle as i64).into(),
            self.choose(first, low),
            self.choose(middle, high),
        )
    }

    /// The exponential.
    pub fn exp(&self) -> Self {
        self.apply(Func::Exp)
    }

    /// The natural logarithm.
    pub fn log(&self) -> Self {
        self.apply(Func::Log)
    }

    /// The square root.
    pub fn sqrt(&self) -> Self {
        self.pow(Self::fraction(1, 2))
    }

    /// Its outermost operation, to match on.
    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// The operands of its outermost operation.
    pub fn children(&self) -> &[Self] {
        self.0.node.children()
    }

    /// The number of nodes, were nothing shared.
    pub(crate) fn size(&self) -> usize {
        self.0.size as usize
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.depth as usize
    }

    pub(crate) fn terms(&self) -> &[Self] {
        if let Node::Sum(terms) = self.node() {
            terms
        } else {
            std::slice::from_ref(self)
        }
    }

    pub(crate) fn factors(&self) -> &[Self] {
        if let Node::Product(factors) = self.node() {
            factors
        } else {
            std::slice::from_ref(self)
        }
    }

    pub(crate) fn as_number(&self) -> Option<&Rational> {
        if let Node::Number(value) = self.node() {
            Some(value.rational())
        } else {
            None
        }
    }

    pub(crate) fn as_integer(&self) -> Option<i64> {
        self.as_number()
            .filter(|value| value.is_int())
            .and_then(|value| value.numerator().try_into().ok())
    }

    pub(crate) fn as_symbol(&self) -> Option<&Name> {
        if let Node::Symbol(name) = self.node() {
            Some(name)
        } else {
            None
        }
    }

    /// Whether this is the number 0. Derived formulas that vanish are.
    pub fn is_zero(&self) -> bool {
        self.as_number().is_some_and(Rational::is_zero)
    }

    pub(crate) fn is_one(&self) -> bool {
        self.as_number().is_some_and(Rational::is_one)
    }

    /// Whether it is written with a leading minus.
    pub(crate) fn looks_negative(&self) -> bool {
        self.factors()[0]
            .as_number()
            .is_some_and(|value| *value < Rational::ZERO)
    }

    pub(crate) fn with_children(&self, mut children: Vec<Self>) -> Self {
        match self.node() {
            _ if children == self.children() => self.clone(),
            Node::Sum(_) => Self::sum(children),
            Node::Product(_) => Self::product(children),
            Node::Power(_) => children[0].pow(children[1].clone()),
            Node::Call(function, _) => Self::call(*function, std::mem::take(&mut children)),
            _ => self.clone(),
        }
    }

    /// Rebuilds from the leaves up, passing each distinct node to `change` with its children already changed.
    ///
    /// A rebuilt node can fold into a changed child, as `1*x` does, and `change` then meets its own result. So it
    /// must leave its results as they are. To put values for names, use [`Expr::substitute`].
    pub(crate) fn rewrite(&self, change: &mut dyn FnMut(Self) -> Self) -> Self {
        self.rebuild(&mut FxHashMap::default(), &mut |_, rebuilt| change(rebuilt))
    }

    /// As [`Expr::rewrite`], where `change` also sees the original node, and `done` can be shared between trees.
    pub(crate) fn rebuild(
        &self,
        done: &mut FxHashMap<Self, Self>,
        change: &mut dyn FnMut(&Self, Self) -> Self,
    ) -> Self {
        if let Some(known) = done.get(self) {
            return known.clone();
        }
        let children = self
            .children()
            .iter()
            .map(|child| child.rebuild(done, change))
            .collect();
        let result = change(self, self.with_children(children));
        done.insert(self.clone(), result.clone());
        result
    }

    /// Puts values for names, all at once: a name inside a value is left alone.
    pub(crate) fn substitute(&self, value_of: impl Fn(&str) -> Option<Self>) -> Self {
        self.rebuild(&mut FxHashMap::default(), &mut |original, rebuilt| {
            original
                .as_symbol()
                .and_then(|name| value_of(name))
                .unwrap_or(rebuilt)
        })
    }

    pub(crate) fn replace(&self, name: &str, value: &Self) -> Self {
        self.substitute(|other| (other == name).then(|| value.clone()))
    }

    /// Each distinct subexpression, children first.
    pub(crate) fn subexpressions(&self) -> Vec<&Self> {
        fn visit<'e>(expr: &'e Expr, seen: &mut FxHashSet<&'e Expr>, order: &mut Vec<&'e Expr>) {
            if seen.insert(expr) {
                expr.children()
                    .iter()
                    .for_each(|child| visit(child, seen, order));
                order.push(expr);
            }
        }
        let mut order = Vec::new();
        visit(self, &mut FxHashSet::default(), &mut order);
        order
    }

    pub(crate) fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.contains(test))
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.contains(&|expr| expr.as_symbol().is_some_and(|other| &**other == name))
    }

    pub(crate) fn mentions_any(&self, names: &[Name]) -> bool {
        self.contains(&|expr| expr.as_symbol().is_some_and(|name| names.contains(name)))
    }

    pub(crate) fn calls(&self, test: impl Fn(Func) -> bool) -> bool {
        self.contains(&|expr| matches!(expr.node(), Node::Call(function, _) if test(*function)))
    }

    pub(crate) fn symbols(&self) -> Vec<Name> {
        self.subexpressions()
            .into_iter()
            .filter_map(Self::as_symbol)
            .cloned()
            .collect()
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self::number(value.into())
    }
}

impl From<i32> for Expr {
    fn from(value: i32) -> Self {
        Self::number(value.into())
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, |$a:ident, $b:ident| $body:expr) => {
        operator!(@on Expr, $trait, $method, |$a, $b| $body);
        operator!(@on &Expr, $trait, $method, |$a, $b| $body);
    };
    (@on $left:ty, $trait:ident, $method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl<T: Into<Expr>> std::ops::$trait<T> for $left {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                let ($a, $b): (Expr, Expr) = (self.into(), other.into());
                $body
            }
        }
    };
}

operator!(Add, add, |a, b| Expr::sum([a, b]));
operator!(Sub, sub, |a, b| Expr::sum([
    a,
    Expr::product([(-1).into(), b])
]));
operator!(Mul, mul, |a, b| Expr::product([a, b]));
operator!(Div, div, |a, b| Expr::product([a, b.pow(-1)]));

impl std::ops::Neg for &Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        self * -1
    }
}

impl std::ops::Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}
