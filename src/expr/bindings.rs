//! A tree cut into named parts, so that its text is no longer than the tree and no deeper than the parser allows.

use super::sharing::{Naming, abbreviate};
use super::tree::{Expr, Name};

/// Text is nested at most twice as deep as its tree, so a tree of up to this depth is within the parser's limit.
const MAX_PLAIN_DEPTH: usize = 99;
/// The depth at which a part gets a name even if it is used only once.
const MAX_PART_DEPTH: usize = 32;
/// A part of up to this many nodes, such as `x^2`, is repeated instead of named.
const MAX_REPEATED_SIZE: usize = 3;
/// Names are worth their while once the tree, written out, is this many times as large as it is in memory.
const MIN_SAVING: usize = 4;
/// The most nodes that an expression without `let` may have, once its names and sums are written out.
pub(super) const MAX_PLAIN_SIZE: usize = 200_000;
/// A tree that a model takes is stored with `let` from this size, so that its text costs little to write.
pub(super) const MAX_STORED_PLAIN_SIZE: usize = 10_000;

/// The parts of `let(t1 = …, t2 = …, body)`.
pub(crate) struct Bindings {
    /// Each name with its value, which may use the names before it.
    pub named: Vec<(Name, Expr)>,
    pub body: Expr,
}

impl Expr {
    /// Its named parts, if it is too large or too deep for its plain text to be read back.
    pub(crate) fn bindings(&self) -> Option<Bindings> {
        self.needs_bindings(MAX_PLAIN_SIZE)
            .then(|| Bindings::of(self))
    }

    /// Whether it is too deep for plain text, or has over `max_size` nodes of which most are repeats.
    pub(super) fn needs_bindings(&self, max_size: usize) -> bool {
        let stored_size = || {
            let parts = self.subexpressions().into_iter();
            parts.map(|part| part.children().len()).sum::<usize>()
        };
        self.depth() > MAX_PLAIN_DEPTH
            || (self.size() > max_size && self.size() / MIN_SAVING > stored_size())
    }
}

impl Bindings {
    /// Names each part of `tree` that is used more than once or lies too deep.
    pub(super) fn of(tree: &Expr) -> Self {
        let prefix = unused_prefix(&tree.symbols());
        let names = (1u64..).map(|number| format!("{prefix}{number}"));
        let naming = Naming::ForStorage {
            largest_repeated: MAX_REPEATED_SIZE,
            depth_limit: MAX_PART_DEPTH,
        };

        let mut abbreviated = abbreviate(std::slice::from_ref(tree), naming, names);
        let parts = abbreviated.parts.into_iter();
        Self {
            named: parts.map(|part| (part.name.into(), part.value)).collect(),
            body: abbreviated.formulas.swap_remove(0),
        }
    }
}

/// `t`, with enough underscores after it that no number can make it a part of one of `symbols`.
fn unused_prefix(symbols: &[Name]) -> String {
    let mut prefix = String::from("t");
    let is_used = |prefix: &str, symbol: &str| {
        let mut after_prefix = symbol.split(prefix).skip(1);
        after_prefix.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };

    while symbols.iter().any(|symbol| is_used(&prefix, symbol)) {
        prefix.push('_');
    }
    prefix
}
