//! Integrals, sums and roots over a bound name.
//!
//! The node is opaque. Its children are its two ends and the free symbols of its body, and the body sits beside them
//! as a [`Closure`], written in placeholders. So no walk meets the bound name or lifts a part out of the body, a
//! substitution cannot capture, and trees that differ only in the bound name are equal.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::Func;
use super::lexer::is_name;
use super::tree::{Constant, Expr, Name, Node};

/// Names that would read back as constants.
const RESERVED: [&str; 5] = ["pi", "π", "e", "euler_gamma", "inf"];

/// What a binder does with the values of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum BinderKind {
    Integral,
    /// The sum over the whole numbers from one end to the other. It is 0 if there are none.
    Sum,
    /// The place between the ends at which the body changes sign, which it must do just once.
    Root,
}

/// The body of a [`Node::Binder`], with its names taken out.
///
/// ```
/// use divgeo::{Expr, Node};
///
/// let tree: Expr = "integral(z in (0, 1), z^a)".parse()?;
/// assert!(matches!(tree.node(), Node::Binder(..)));
/// assert_eq!(format!("{:?}", tree.children()), "[0, 1, a]");
/// assert_eq!(tree, "integral(t in (0, 1), t^a)".parse()?);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Closure(Arc<Closed>);

#[derive(Debug)]
struct Closed {
    kind: BinderKind,
    /// In placeholders: number 0 is the bound name, and the others are the arguments in order of first use.
    body: Expr,
    arity: usize,
    /// The most binders that are inside one another in the body.
    nesting: usize,
    /// The bound name as it was given. Only printing looks at it.
    spelling: Name,
}

/// An integral or a sum, opened.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub kind: BinderKind,
    /// A name that can be printed, and that means nothing else in the body or the ends.
    pub variable: Name,
    pub low: Expr,
    pub high: Expr,
    pub body: Expr,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.kind == other.0.kind && self.0.body == other.0.body)
    }
}

impl Eq for Closure {}

impl Hash for Closure {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.kind.hash(state);
        self.0.body.hash(state);
    }
}

/// The symbol that stands for the bound name if `place` is 0, and otherwise for an argument. It cannot be typed.
fn placeholder(place: usize) -> Name {
    format!("#{place}").into()
}

impl Closure {
    pub(crate) fn kind(&self) -> BinderKind {
        self.0.kind
    }

    pub(crate) fn nesting(&self) -> usize {
        self.0.nesting
    }

    /// The body, in the symbols of [`Closure::placeholders`].
    pub(crate) fn body(&self) -> &Expr {
        &self.0.body
    }

    /// The symbols of the body: the bound one, and then one for each argument.
    pub(crate) fn placeholders(&self) -> Vec<Name> {
        (0..=self.0.arity).map(placeholder).collect()
    }

    /// The body with `variable` for the bound name, and these `arguments`.
    pub(crate) fn at(&self, variable: &Expr, arguments: &[Expr]) -> Expr {
        let values = std::iter::once(variable).chain(arguments);
        let values: FxHashMap<Name, &Expr> = self.placeholders().into_iter().zip(values).collect();
        self.body()
            .substitute(|name| values.get(name).copied().cloned())
    }

    /// The binder with these `children`, which are its ends and then its arguments.
    pub(crate) fn applied(&self, children: Vec<Expr>) -> Expr {
        let mut seen = FxHashSet::default();
        let is_renaming = children[2..]
            .iter()
            .all(|argument| argument.as_symbol().is_some() && seen.insert(argument));

        if is_renaming && children[0] != children[1] {
            Expr::new(Node::Binder(self.clone(), children))
        } else {
            self.opened(&children).closed_as(&self.0.spelling)
        }
    }

    /// The binder with these `children`, in a bound name that none of them uses.
    pub(crate) fn opened(&self, children: &[Expr]) -> Binder {
        let taken: FxHashSet<Name> = children.iter().flat_map(Expr::symbols).collect();
        let is_free = |name: &String| !taken.contains(&**name) && !RESERVED.contains(&&**name);

        let usual = match self.kind() {
            BinderKind::Integral | BinderKind::Root => ["z", "t", "u", "v"],
            BinderKind::Sum => ["j", "k", "i", "m"],
        };
        let given = Some(&*self.0.spelling).filter(|name| is_name(name));
        let numbered = (1u64..).map(|number| format!("{}{number}", usual[0]));
        let plain = given.into_iter().chain(usual).map(String::from);
        let variable = plain.chain(numbered).find(is_free);
        let variable = variable.expect("there is no end of names");

        Binder {
            kind: self.kind(),
            body: self.at(&Expr::symbol(&variable), &children[2..]),
            variable: variable.into(),
            low: children[0].clone(),
            high: children[1].clone(),
        }
    }
}

impl Binder {
    /// The tree that this is the opening of.
    pub(crate) fn closed(&self) -> Expr {
        self.closed_as(&self.variable)
    }

    /// The same integral or sum of another `body`.
    pub(crate) fn of(&self, body: Expr) -> Expr {
        Self {
            body,
            ..self.clone()
        }
        .closed()
    }

    /// Whether the body may jump at a value of the bound name that depends on `name`. The derivative of the integral
    /// is then not the integral of the derivative.
    pub(crate) fn has_jump_that_moves_with(&self, name: &str) -> bool {
        let moves = |sides: &[Expr]| {
            let mention = |name: &str| sides.iter().any(|side| side.mentions(name));
            mention(name) && mention(&self.variable)
        };
        self.body.contains(&|part| match part.node() {
            Node::Call(Func::Sign, sides) => moves(sides),
            Node::Call(Func::If(_), parts) => moves(&parts[..2]),
            _ => false,
        })
    }

    /// As [`Binder::closed`], where the bound name is to print as `spelling`.
    pub(super) fn closed_as(&self, spelling: &str) -> Expr {
        let is_empty = self.kind == BinderKind::Integral && self.low == self.high;
        if is_empty || (self.body.is_zero() && self.kind != BinderKind::Root) {
            return 0.into();
        }

        let mut free = self.body.symbols();
        free.retain(|name| *name != self.variable);

        let names = std::iter::once(&self.variable).chain(&free);
        let places: FxHashMap<&str, usize> = names.map(|name| &**name).zip(0..).collect();
        let body = self
            .body
            .substitute(|name| Some(Expr::symbol(&placeholder(places[name]))));

        let closure = Closure(Arc::new(Closed {
            kind: self.kind,
            nesting: body.fold(|part, below: Vec<usize>| {
                let own = match part.node() {
                    Node::Binder(closure, _) => closure.nesting() + 1,
                    _ => 0,
                };
                below.into_iter().fold(own, usize::max)
            }),
            body,
            arity: free.len(),
            spelling: spelling.into(),
        }));
        let ends = [self.low.clone(), self.high.clone()];
        let arguments = free.iter().map(|name| Expr::symbol(name));
        Expr::new(Node::Binder(
            closure,
            ends.into_iter().chain(arguments).collect(),
        ))
    }
}

impl Expr {
    /// The integral of `body` as `variable` goes from `low` to `high`. Either end may be `inf` or `-inf`.
    pub(crate) fn integral(variable: &str, low: Self, high: Self, body: Self) -> Self {
        Self::binder(BinderKind::Integral, variable, [low, high], body)
    }

    /// The sum of `body` as `variable` takes each whole number from `low` to `high`. Either may be `inf` or `-inf`.
    pub(crate) fn series(variable: &str, low: Self, high: Self, body: Self) -> Self {
        Self::binder(BinderKind::Sum, variable, [low, high], body)
    }

    pub(crate) fn binder(
        kind: BinderKind,
        variable: &str,
        [low, high]: [Self; 2],
        body: Self,
    ) -> Self {
        let binder = Binder {
            kind,
            variable: variable.into(),
            low,
            high,
            body,
        };
        binder.closed()
    }

    /// Its parts, if it is an integral or a sum over a bound name.
    pub(crate) fn as_binder(&self) -> Option<Binder> {
        match self.node() {
            Node::Binder(closure, children) => Some(closure.opened(children)),
            _ => None,
        }
    }

    /// Whether it is, or holds, an integral or a sum over a bound name.
    pub(crate) fn has_binder(&self) -> bool {
        self.contains(&|part| matches!(part.node(), Node::Binder(..)))
    }

    /// Whether `inf` is in it, other than as an end of an integral or a sum.
    pub(crate) fn holds_infinity(&self) -> bool {
        let is_infinity = |part: &Self| *part.node() == Node::Constant(Constant::Infinity);
        self.contains(&is_infinity)
            && self.fold(|part, below: Vec<bool>| {
                is_infinity(part)
                    || (below.contains(&true) && !matches!(part.node(), Node::Binder(..)))
            })
    }

    /// Whether it is `inf` or `-inf`. [`Expr::looks_negative`] tells which.
    pub(crate) fn is_infinite_end(&self) -> bool {
        match self.factors() {
            [last] => *last.node() == Node::Constant(Constant::Infinity),
            [sign, last] => sign.as_number().is_some() && last.is_infinite_end(),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Expr {
        text.parse().unwrap()
    }

    #[test]
    fn binders_print_and_read_back() {
        for text in [
            "integral(z in (-inf, inf), exp(-a*z^2))",
            "2*sum(j in 0..inf, x^j/factorial(j))^2",
            "sum(k in -inf..n - 1, integral(t in (k, x), t*k*y))",
        ] {
            let tree = parse(text);
            assert_eq!(tree.to_string(), text);

            let stored = serde_json::to_string(&tree).unwrap();
            assert_eq!(serde_json::from_str::<Expr>(&stored).unwrap(), tree);
        }
    }

    #[test]
    fn the_bound_name_is_local() {
        let tree = parse("integral(z in (0, z), a*z)");
        assert_eq!(tree, parse("integral(t in (0, z), a*t)"));
        assert_eq!(tree.symbols().join(" "), "z a");

        let tree = parse("integral(z in (0, 1), a*z + b)");
        assert_eq!(
            tree.replace_all([("a", parse("z + b")), ("z", parse("7"))]),
            parse("integral(t in (0, 1), (z + b)*t + b)")
        );
        assert_eq!(
            parse("let(c = z, integral(z in (0, 1), c*z))").to_string(),
            "integral(t in (0, 1), z*t)"
        );
    }

    #[test]
    fn a_heavily_shared_body_stays_short() {
        let body = (0..60).fold(parse("z + a"), |x, _| &x * &x + &x);
        let tree = Expr::integral("z", 0.into(), 1.into(), body);
        assert!(tree.to_string().len() < 50_000);
        assert_eq!(parse(&tree.to_string()), tree);
    }

    #[test]
    fn derivatives_follow_leibniz() {
        let tree = parse("integral(z in (a, x^2), sin(x*z))");
        assert_eq!(
            tree.derivative("x").unwrap(),
            parse("integral(z in (a, x^2), cos(x*z)*z) + sin(x*x^2)*2*x")
        );
        assert_eq!(tree.derivative("a").unwrap(), parse("-sin(x*a)"));

        for text in ["sum(j in 0..x, j)", "integral(z in (0, 1), sign(z - x))"] {
            assert!(parse(text).derivative("x").is_err(), "{text}");
        }
    }
}
