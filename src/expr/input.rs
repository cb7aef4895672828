//! What a caller passes where an expression is wanted: text, or a tree that is taken as it is.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::bindings::{Bindings, MAX_STORED_PLAIN_SIZE};
use super::condition::Condition;
use super::lexer::is_name;
use super::number::Number;
use super::parser::Parser;
use super::printer::write_expr;
use super::resolve::Resolver;
use super::scope::Scope;
use super::source::SourceText;
use super::syntax::{Syntax, SyntaxKind};
use super::tree::{Expr, Node};
use crate::error::{Error, Result};

/// Text, a number, an [`Expr`] or a [`Condition`], or a reference to one, where a model takes an expression.
///
/// A tree is used as it is, with its sharing. Its names mean what they would in text. For a type of your own, return
/// the input of its text or its tree.
///
/// ```
/// use divgeo::{Expr, Input, Model, ToInput};
///
/// struct Square(&'static str);
///
/// impl ToInput for Square {
///     fn to_input(&self) -> Input {
///         Expr::symbol(self.0).pow(2).to_input()
///     }
/// }
///
/// let model = Model::from_potential(Square("a")).parameters(["a"]).build()?;
/// assert_eq!(model.at(&[1.0])?.metric()?[(0, 0)], 2.0);
/// assert_eq!(Square("a").to_input().to_string(), "a^2");
/// # Ok::<(), divgeo::Error>(())
/// ```
pub trait ToInput {
    /// The text or tree that this stands for.
    fn to_input(&self) -> Input;
}

/// Text or a tree whose names have not been checked yet. It comes from [`ToInput`], and prints as its text.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// What is parsed. Beside a tree, it is only for messages and for the model's file.
    text: String,
    built: Option<Built>,
}

/// What was built in Rust.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Built {
    Tree(Expr),
    Condition(Condition),
}

impl Input {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// `None` if it is only text.
    pub(crate) fn built(&self) -> Option<&Built> {
        self.built.as_ref()
    }

    /// Its text, which errors call `label`.
    pub(crate) fn source<'a>(&'a self, label: &'a str) -> SourceText<'a> {
        let text = self.text();
        SourceText { label, text }
    }

    /// Makes `error` point at all of it.
    pub(crate) fn blame(&self, label: &str, error: Error) -> Error {
        self.source(label).blame_all(error)
    }

    /// It as an expression in the names of `scope`.
    pub(crate) fn read(&self, label: &str, scope: &dyn Scope) -> Result<Expr> {
        let source = self.source(label);
        Resolver::new(source, scope).resolve(&Syntax::of(source, self.built())?)
    }

    /// It as a condition in the names of `scope`.
    pub(crate) fn read_condition(&self, label: &str, scope: &dyn Scope) -> Result<Condition> {
        let source = self.source(label);
        let Some(Built::Condition(condition)) = self.built() else {
            return Condition::read(source, scope);
        };

        let mut resolver = Resolver::new(source, scope);
        let left = resolver.resolve(&Syntax::of_tree(&condition.left, source)?)?;
        let right = resolver.resolve(&Syntax::of_tree(&condition.right, source)?)?;
        Ok(Condition::new(left, condition.comparison, right))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Syntax {
    /// One expression: the tree that was `built`, or else what `source` parses to.
    pub(crate) fn of(source: SourceText<'_>, built: Option<&Built>) -> Result<Self> {
        match built {
            Some(Built::Tree(tree)) => Self::of_tree(tree, source),
            // A condition is no expression, and its text gives the usual error.
            Some(Built::Condition(_)) | None => Parser::whole(source),
        }
    }

    /// `tree` as syntax, so that its names are resolved as those of text are. Errors point at all of `source`.
    pub(crate) fn of_tree(tree: &Expr, source: SourceText<'_>) -> Result<Self> {
        tree.check_depth()?;
        // The text is never parsed here, but a model's file must be able to hold it.
        source.check_length()?;

        if let Some(name) = tree.as_symbol() {
            return Self::of_symbol(name, source);
        }
        if let Node::Constant(constant) = tree.node() {
            return Self::of_symbol(constant.name(), source);
        }
        let symbols = tree.symbols();
        let parts = symbols.iter().map(|name| Self::of_symbol(name, source));
        Ok(Self {
            shape: SyntaxKind::Tree(tree.clone()),
            parts: parts.collect::<Result<_>>()?,
            span: 0..source.text.len(),
        })
    }

    /// A symbol's name may have a prime or an index, as `mu'` and `a[n - 1]` have.
    fn of_symbol(name: &str, source: SourceText<'_>) -> Result<Self> {
        let span = 0..source.text.len();
        if is_name(name) {
            let shape = SyntaxKind::Name {
                name: name.into(),
                primed: false,
            };
            let parts = Vec::new();
            return Ok(Self { shape, parts, span });
        }

        let label = source.label;
        match Parser::whole(SourceText { label, text: name }) {
            Ok(mut syntax) if matches!(syntax.shape, SyntaxKind::Name { .. }) => {
                syntax.move_to(&span);
                Ok(syntax)
            }
            _ => Err(source.blame_all(
                Error::input(format!("the symbol `{name}` is not a name"))
                    .with_hint("use letters, digits and `_`, starting with a letter"),
            )),
        }
    }
}

/// The text by which a model's file holds a tree. It names the shared parts sooner than `Display` does, so that it
/// is quick to write.
struct Stored<'e>(&'e Expr);

impl fmt::Display for Stored<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(tree) = self;
        if tree.needs_bindings(MAX_STORED_PLAIN_SIZE) {
            Bindings::of(tree).fmt(f)
        } else {
            write_expr(f, tree)
        }
    }
}

impl ToInput for Expr {
    fn to_input(&self) -> Input {
        // A tree can hold both the constant π and a symbol `pi`, which text cannot tell apart.
        let tree = self.avoiding(&self.symbols());
        Input {
            text: Stored(&tree).to_string(),
            built: Some(Built::Tree(tree)),
        }
    }
}

impl ToInput for Condition {
    fn to_input(&self) -> Input {
        let symbols = [self.left.symbols(), self.right.symbols()].concat();
        let condition = self.map(|side| side.avoiding(&symbols));

        let left = Stored(&condition.left);
        let right = Stored(&condition.right);
        Input {
            text: format!("{left} {} {right}", condition.comparison.text()),
            built: Some(Built::Condition(condition)),
        }
    }
}

impl ToInput for Input {
    fn to_input(&self) -> Input {
        self.clone()
    }
}

macro_rules! as_text {
    ($($type:ty),*) => {$(
        impl ToInput for $type {
            fn to_input(&self) -> Input {
                Input { text: self.to_string(), built: None }
            }
        }
    )*};
}

as_text!(str, String, char, fmt::Arguments<'_>, Number, f32, f64);
as_text!(i8, i16, i32, i64, i128, isize);
as_text!(u8, u16, u32, u64, u128, usize);

macro_rules! through_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: ToInput + ?Sized> ToInput for $pointer {
            fn to_input(&self) -> Input {
                T::to_input(self)
            }
        }
    )*};
}

through_pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

impl<T: ToInput + ToOwned + ?Sized> ToInput for Cow<'_, T> {
    fn to_input(&self) -> Input {
        T::to_input(self)
    }
}
