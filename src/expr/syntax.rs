//! An expression as it was written, before its names have meanings.

use std::ops::Range;

use super::binder::BinderKind;
use super::functions::{Comparison, Func};
use super::tree::Expr;
use crate::real::Rational;

/// A node of the parse tree, which remembers where it was typed.
#[derive(Clone, Debug)]
pub(crate) struct Syntax {
    pub shape: SyntaxKind,
    pub parts: Vec<Syntax>,
    /// Its bytes in the text.
    pub span: Range<usize>,
}

/// What a [`Syntax`] node is, and so what its parts are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SyntaxKind {
    Number(Rational),
    Infinity,
    /// A part, if there is one, is the index, as in `a[i]`.
    Name {
        name: String,
        primed: bool,
    },
    /// An index that runs between its two parts, as in `a[1..n]` or `a[i in 1..n]`. It repeats the list entry that
    /// holds it.
    Spread(Option<String>),
    Sum,
    Product,
    Negation,
    Reciprocal,
    Power,
    Call(String),
    /// `f[1,2](…)`, with the arguments that are differentiated in counted from 1, or `f''(…)`.
    Derivative {
        name: String,
        marks: DerivativeMarks,
    },
    /// The parts are the two sides of the condition, then the two branches.
    If(Comparison),
    /// `sum(i in 1..n, …)` or `prod(…)`. The parts are the first index, the last, and the body.
    Series {
        is_sum: bool,
        index: String,
    },
    /// `integral(z in (a, b), …)` or `root(…)`, with its bound name. The parts are the two ends and the body.
    Binder(BinderKind, String),
    /// `let(a = …, b = …, body)`. The parts are a value for each of these names, then the body.
    Let(Vec<String>),
    /// A tree that was built in Rust. The parts are its symbols, in the order of [`Expr::symbols`].
    Tree(Expr),
}

/// How a call says that it is of a derivative.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DerivativeMarks {
    Primes(usize),
    Positions(Vec<Rational>),
}

impl Syntax {
    pub(crate) fn depth(&self) -> usize {
        1 + self.parts.iter().map(Self::depth).max().unwrap_or(0)
    }

    /// The first range of indices in it, such as the `1..n` of `a[1..n]`.
    pub(super) fn spread(&self) -> Option<&Self> {
        match self.shape {
            SyntaxKind::Spread(_) => Some(self),
            _ => self.parts.iter().find_map(Self::spread),
        }
    }

    /// The name, if this is one with no prime. It may have an index.
    pub(crate) fn unprimed_name(&self) -> Option<&str> {
        match &self.shape {
            SyntaxKind::Name {
                name,
                primed: false,
            } => Some(name),
            _ => None,
        }
    }

    /// Whether it calls the function of this name.
    pub(crate) fn calls(&self, function: &str) -> bool {
        let calls_here = match &self.shape {
            SyntaxKind::Call(name) => name == function,
            SyntaxKind::Tree(tree) => tree.calls(|called: Func| called.name() == function),
            _ => false,
        };
        calls_here || self.parts.iter().any(|part| part.calls(function))
    }

    /// Makes every node point at `span`.
    pub(super) fn move_to(&mut self, span: &Range<usize>) {
        self.span = span.clone();
        for part in &mut self.parts {
            part.move_to(span);
        }
    }
}
