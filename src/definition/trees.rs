//! The trees behind the texts of a model that was built in Rust.
//!
//! A model's file is text, so that it can be saved. Where the caller gave a tree, the file also keeps the tree under
//! its text, and reading takes the tree. A key that is edited afterwards no longer matches, and is parsed.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::expr::{Built, Expr, Input, SourceText, Syntax, ToInput};

/// What was built in Rust, by its text.
#[derive(Clone, Default)]
pub(crate) struct Trees {
    entries: FxHashMap<String, Built>,
    supports: FxHashMap<String, BuiltSupport>,
}

/// A variable whose ends are trees.
#[derive(Clone)]
pub(crate) struct BuiltSupport {
    pub name: String,
    pub low: Expr,
    pub high: Expr,
    pub is_discrete: bool,
}

/// One entry of a model's file: its text, and its tree if it has one.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub source: SourceText<'a>,
    pub built: Option<&'a Built>,
}

impl Entry<'_> {
    /// The entry as one expression.
    pub(super) fn syntax(&self) -> Result<Syntax> {
        Syntax::of(self.source, self.built)
    }
}

impl Trees {
    /// Keeps the tree of `input`, if it has one, and returns its text.
    pub(crate) fn keep(&mut self, input: &Input) -> String {
        let text = input.text();
        match input.built() {
            Some(built) => self.entries.insert(text.into(), built.clone()),
            None => self.entries.remove(text),
        };
        text.into()
    }

    /// Keeps `support`, and returns its text.
    pub(crate) fn keep_support(&mut self, mut support: BuiltSupport) -> String {
        for end in [&mut support.low, &mut support.high] {
            *end = end.avoiding(&end.symbols());
        }

        let name = &support.name;
        let low = support.low.to_input();
        let high = support.high.to_input();
        let text = if support.is_discrete {
            format!("{name} in {low}..{high}")
        } else {
            format!("{name} in ({low}, {high})")
        };

        self.supports.insert(text.clone(), support);
        text
    }

    /// The entry with this text, which errors call `label`.
    pub(super) fn entry<'a>(&'a self, label: &'a str, text: &'a str) -> Entry<'a> {
        Entry {
            source: SourceText { label, text },
            built: self.entries.get(text),
        }
    }

    pub(super) fn support(&self, text: &str) -> Option<&BuiltSupport> {
        self.supports.get(text)
    }
}

/// The trees say nothing that their texts do not, so they make no two files differ.
impl PartialEq for Trees {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Trees {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trees").finish_non_exhaustive()
    }
}
