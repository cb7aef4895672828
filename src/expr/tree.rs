//! [`Expr`], the shared tree, and how to look inside it.

use std::hash::{Hash, Hasher};
use std::mem;
use std::sync::Arc;

use rustc_hash::{FxHashSet, FxHasher};

use super::binder::Closure;
use super::functions::Func;
use super::number::Number;
use crate::error::{Error, Result};
use crate::real::Rational;

/// The name of a symbol.
pub(crate) type Name = Arc<str>;

/// A tree of up to this many nodes, were nothing shared, is walked by plain recursion. It cannot overflow the stack,
/// and to visit its shared parts again is quicker than to remember them.
const SMALL_SIZE: u32 = 128;
/// The deepest tree that is compiled, differentiated or simplified. Those recurse, on a stack of perhaps 2 MB.
const MAX_DEPTH: u32 = 500;

/// A named constant. The constant e is not one: it is the call `exp(1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// π, written `pi`.
    Pi,
    /// The Euler–Mascheroni constant, written `euler_gamma`.
    EulerGamma,
    /// `inf`, which can only be the end of a range, a support, an integral or a sum.
    Infinity,
}

impl Constant {
    /// How the expression language writes it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::EulerGamma => "euler_gamma",
            Self::Infinity => "inf",
        }
    }
}

/// The outermost operation of an [`Expr`], with its operands.
///
/// There is no node for a difference or a quotient: `a - b` is `a + (-1)*b`, and `a/b` is `a*b^(-1)`.
///
/// ```
/// use divgeo::{Expr, Func, Node};
///
/// let expr: Expr = "3*log(x)".parse()?;
/// let Node::Product(factors) = expr.node() else { panic!("a product") };
///
/// assert!(matches!(factors[0].node(), Node::Number(number) if number.to_i64() == Some(3)));
/// assert!(matches!(factors[1].node(), Node::Call(Func::Log, _)));
/// assert_eq!(factors[1].children(), [Expr::symbol("x")]);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Node {
    /// An exact fraction.
    Number(Number),
    /// A name. At the second point of a divergence it ends in a prime.
    Symbol(Name),
    /// A named constant.
    Constant(Constant),
    /// Two or more terms, of which at most one is a number. A term is a sum itself only if it has over 1,024 terms.
    Sum(Vec<Expr>),
    /// Two or more factors, of which only the first can be a number. A factor is a product itself only if it has
    /// over 1,024 factors.
    Product(Vec<Expr>),
    /// A base and its exponent. A square root has the exponent 1/2.
    Power([Expr; 2]),
    /// A function and its arguments. Those of `if` are the two sides of its condition, then its two branches.
    Call(Func, Vec<Expr>),
    /// An integral, a sum or a root over a bound name. Its operands are its two ends, and then the other symbols that its
    /// body uses. The body is no operand, so a walk never meets the bound name.
    Binder(Closure, Vec<Expr>),
}

impl Node {
    fn children(&self) -> &[Expr] {
        match self {
            Self::Number(_) | Self::Symbol(_) | Self::Constant(_) => &[],
            Self::Sum(parts)
            | Self::Product(parts)
            | Self::Call(_, parts)
            | Self::Binder(_, parts) => parts,
            Self::Power(parts) => parts,
        }
    }

    fn into_children(self) -> Vec<Expr> {
        match self {
            Self::Number(_) | Self::Symbol(_) | Self::Constant(_) => Vec::new(),
            Self::Sum(parts)
            | Self::Product(parts)
            | Self::Call(_, parts)
            | Self::Binder(_, parts) => parts,
            Self::Power(parts) => parts.into(),
        }
    }

    /// Whether two nodes that have operands apply the same operation to as many.
    fn has_same_operation(&self, other: &Self) -> bool {
        let is_same_kind = match (self, other) {
            (Self::Call(own, _), Self::Call(theirs, _)) => own == theirs,
            (Self::Binder(own, _), Self::Binder(theirs, _)) => own == theirs,
            _ => mem::discriminant(self) == mem::discriminant(other),
        };
        is_same_kind && self.children().len() == other.children().len()
    }
}

/// A formula, as an immutable tree whose parts are shared. Cloning is cheap.
///
/// # Building
///
/// Parse text, or combine symbols and numbers with operators and [functions](Expr::function). Numbers are exact, and
/// a double stands for its shortest decimal, so `0.1` is 1/10. Building folds numbers and flattens sums and products,
/// and does no other algebra. Two trees are equal if they have the same nodes in the same order.
///
/// ```
/// use divgeo::Expr;
///
/// let x = Expr::symbol("x");
/// let y = Expr::symbol("y");
/// let tree = (&x / &y).log() * &x - &x + &y;
///
/// assert_eq!(tree.to_string(), "log(x/y)*x - x + y");
/// assert_eq!(tree, "log(x/y)*x - x + y".parse()?);
/// assert_eq!((1 - &x * 0.5).to_string(), "1 - x/2");
/// assert_ne!(&x + &y, &y + &x);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Looking inside, and changing
///
/// Match on [`node`](Expr::node), list the [`symbols`](Expr::symbols), compute something from the leaves up with
/// [`fold`](Expr::fold), or make a new tree with [`replace_all`](Expr::replace_all) and [`transform`](Expr::transform).
///
/// ```
/// let tree: divgeo::Expr = "x*log(x/y)".parse()?;
///
/// assert_eq!(tree.symbols(), ["x".into(), "y".into()]);
/// assert_eq!(tree.replace_all([("y", 1)]).to_string(), "x*log(x)");
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Calculating
///
/// A tree can be [differentiated](Expr::derivative), [simplified](Expr::simplify), evaluated on
/// [doubles](Expr::eval) or on [dual numbers](Expr::eval_dual), and printed as text or [LaTeX](Expr::to_latex). A
/// [`Simplifier`](crate::Simplifier) takes assumptions and rules, and a [`ModelBuilder`](crate::ModelBuilder) takes a
/// tree wherever it takes text.
///
/// ```
/// let tree: divgeo::Expr = "x*log(x) - x".parse()?;
/// let slope = tree.derivative("x")?.simplify();
///
/// assert_eq!(slope.to_string(), "log(x)");
/// assert!(slope.to_latex().starts_with(r"\log"));
/// assert_eq!(slope.eval(&[("x", 1.0)])?, 0.0);
/// # Ok::<(), divgeo::Error>(())
/// ```
///
/// # Sharing and depth
///
/// A part that is used twice is stored once and visited once, so work follows the number of distinct parts and not
/// the length of the formula written out. A tree that would be far too long or too deep to write out is printed with
/// `let`, which parses back. Any depth can be built, compared, walked and printed, but one of over 500 levels is
/// refused where it would be evaluated, parsed or made a model.
///
/// ```
/// let mut x = divgeo::Expr::symbol("x");
/// for _ in 0..60 {
///     x = &x * &x + &x;
/// }
///
/// assert_eq!(x.subexpressions().len(), 121);
/// assert!(x.to_string().starts_with("let(t1 = x*x + x, t2 = t1*t1 + "));
/// assert_eq!(x, x.to_string().parse()?);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone)]
pub struct Expr(Arc<Shared>);

/// A node, with what would take a walk to find.
struct Shared {
    node: Node,
    hash: u64,
    /// The number of nodes, were nothing shared. It saturates.
    size: u32,
    depth: u32,
}

impl Shared {
    /// Moves its operands out, and leaves a dummy leaf that is dropped without recursion.
    fn take_children(&mut self) -> Vec<Expr> {
        self.depth = 1;
        mem::replace(&mut self.node, Node::Constant(Constant::Pi)).into_children()
    }
}

impl Drop for Shared {
    /// Takes a deep tree apart in a loop, where the compiler's own code would recurse.
    fn drop(&mut self) {
        if self.depth <= SMALL_SIZE {
            return;
        }

        let mut pending = self.take_children();
        while let Some(Expr(child)) = pending.pop() {
            if let Some(mut unshared) = Arc::into_inner(child) {
                pending.append(&mut unshared.take_children());
            }
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.0, &other.0) {
            return true;
        }
        if self.0.hash != other.0.hash {
            return false;
        }

        if self.is_small() {
            self.node() == other.node()
        } else {
            are_large_trees_equal(self, other)
        }
    }
}

/// Compares without recursion, and each pair of parts only once.
fn are_large_trees_equal(first: &Expr, second: &Expr) -> bool {
    let mut compared = FxHashSet::default();
    let mut pending = vec![(first, second)];

    while let Some((left, right)) = pending.pop() {
        if left.is_small() || left.address() == right.address() {
            if left != right {
                return false;
            }
        } else if compared.insert((left.address(), right.address())) {
            if !left.node().has_same_operation(right.node()) {
                return false;
            }
            pending.extend(left.children().iter().zip(right.children()));
        }
    }
    true
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

/// The exact fraction `numerator/denominator`.
pub(crate) fn rational(numerator: i64, denominator: u64) -> Rational {
    Rational::from_parts(numerator.into(), denominator.into())
}

impl Expr {
    /// The tree with this node at its root, with nothing folded.
    pub(super) fn new(node: Node) -> Self {
        let mut hasher = FxHasher::default();
        node.hash(&mut hasher);

        let mut size = 1u32;
        let mut depth_below = 0;
        let body = match &node {
            Node::Binder(closure, _) => Some(closure.body()),
            _ => None,
        };
        for Self(child) in node.children().iter().chain(body) {
            size = size.saturating_add(child.size);
            depth_below = depth_below.max(child.depth);
        }

        Self(Arc::new(Shared {
            node,
            hash: hasher.finish(),
            size,
            depth: depth_below.saturating_add(1),
        }))
    }

    /// Its outermost operation, to match on. [`Node`] has an example.
    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// The operands of its outermost operation. A number, a symbol or a constant has none.
    pub fn children(&self) -> &[Self] {
        self.node().children()
    }

    /// Whether this is the number 0. Derived formulas that vanish are.
    ///
    /// ```
    /// let x = divgeo::Expr::symbol("x");
    /// assert!((&x * 0).is_zero());
    /// assert!(!(&x - &x).is_zero(), "building does not cancel");
    /// ```
    pub fn is_zero(&self) -> bool {
        self.as_number().is_some_and(Rational::is_zero)
    }

    pub(crate) fn is_one(&self) -> bool {
        self.as_number().is_some_and(Rational::is_one)
    }

    /// The number of nodes, were nothing shared, up to 2³² − 1.
    pub(crate) fn size(&self) -> usize {
        self.0.size as usize
    }

    /// The number of nodes on the longest path from the root.
    pub(crate) fn depth(&self) -> usize {
        self.0.depth as usize
    }

    /// Refuses a tree that is too deep to recurse over.
    pub(crate) fn check_depth(&self) -> Result<()> {
        if self.0.depth > MAX_DEPTH {
            return Err(Error::limit(format!(
                "written out, the expression is nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        Ok(())
    }

    /// Whether plain recursion over it is safe and quick.
    pub(super) fn is_small(&self) -> bool {
        self.0.size <= SMALL_SIZE
    }

    /// Where it is stored, which tells a shared part from an equal copy.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The terms of a sum. Anything else is its own only term.
    pub(crate) fn terms(&self) -> &[Self] {
        match self.node() {
            Node::Sum(terms) => terms,
            _ => std::slice::from_ref(self),
        }
    }

    /// The factors of a product. Anything else is its own only factor.
    pub(crate) fn factors(&self) -> &[Self] {
        match self.node() {
            Node::Product(factors) => factors,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn as_number(&self) -> Option<&Rational> {
        match self.node() {
            Node::Number(number) => Some(number.rational()),
            _ => None,
        }
    }

    pub(crate) fn as_integer(&self) -> Option<i64> {
        match self.node() {
            Node::Number(number) => number.to_i64(),
            _ => None,
        }
    }

    pub(crate) fn as_symbol(&self) -> Option<&Name> {
        match self.node() {
            Node::Symbol(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it is written with a leading minus.
    pub(crate) fn looks_negative(&self) -> bool {
        matches!(self.factors()[0].node(), Node::Number(number) if number.is_negative())
    }
}
