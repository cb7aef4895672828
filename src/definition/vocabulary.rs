//! The names of a model that has been read.

use indexmap::IndexMap;

use crate::expr::{Expr, Name, greek};

/// Every name of a model, with its meaning. It is the [`Scope`](crate::expr::Scope) of any later expression.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    pub(super) meanings: IndexMap<String, Expr>,
}

impl Vocabulary {
    pub(crate) fn has(&self, name: &str) -> bool {
        self.meanings.contains_key(name)
    }

    /// The meaning of `name`, where `σ` may stand for `sigma`.
    pub(super) fn meaning(&self, name: &str) -> Option<&Expr> {
        self.meanings
            .get(name)
            .or_else(|| self.meanings.get(&greek::spelt_out(name)?))
    }

    /// With each meaning changed, or forgotten.
    pub(super) fn filter_map(self, change: impl Fn(&Expr) -> Option<Expr>) -> Self {
        let meanings = self
            .meanings
            .into_iter()
            .filter_map(|(name, meaning)| Some((name, change(&meaning)?)))
            .collect();
        Self { meanings }
    }

    /// With each of `names` standing for itself.
    pub(crate) fn with(&self, names: &[Name]) -> Self {
        let mut meanings = self.meanings.clone();
        for name in names {
            meanings.insert(name.to_string(), Expr::symbol(name));
        }
        Self { meanings }
    }
}
