//! A model's formulas in the user's own `[define]` names.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::definition::{Definition, ModelFile, primed};
use crate::error::Result;
use crate::expr::{Expr, Resolver, Scope, SourceText, greek};

/// Reads the text of a model again, and leaves the names that it defines in place.
pub(super) struct Typed<'m> {
    file: &'m ModelFile,
    definition: &'m Definition,
}

impl<'m> Typed<'m> {
    pub(super) fn new(file: &'m ModelFile, definition: &'m Definition) -> Self {
        Self { file, definition }
    }

    fn read(&self, text: &str) -> Option<Expr> {
        let label = "the model";
        Resolver::read(SourceText { label, text }, self).ok()
    }

    /// What `name` stands for in the model, at the second point if it has a prime.
    fn meaning(&self, name: &str) -> Option<Expr> {
        let bare = name.trim_end_matches('\'');
        let meaning = self.definition.vocabulary.lookup(bare, false).ok()??;
        if bare == name {
            return Some(meaning);
        }

        let parameters = self.definition.domain.parameters();
        Some(meaning.substitute(|symbol| {
            let is_parameter = parameters.iter().any(|own| **own == *symbol);
            is_parameter.then(|| Expr::symbol(&primed(symbol)))
        }))
    }

    /// `formula`, with each defined name written out.
    pub(super) fn written_out(&self, formula: &Expr) -> Expr {
        formula.substitute(|name| {
            let is_defined = self.file.define.contains_key(name.trim_end_matches('\''));
            self.meaning(name).filter(|_| is_defined)
        })
    }

    /// The formulas as they were typed, by what they are when written out. One of the model's is not among those if
    /// it was carried over to other coordinates, or differentiates a name.
    pub(super) fn formulas(&self) -> FxHashMap<Expr, Expr> {
        let file = self.file;
        if file.define.is_empty() {
            return FxHashMap::default();
        }

        let single = [
            &file.density,
            &file.cdf,
            &file.hazard,
            &file.quantile,
            &file.divergence,
            &file.potential,
        ];
        let listed = file
            .probabilities
            .iter()
            .chain(file.metric.iter().flatten());
        let texts = single.into_iter().flatten().chain(listed);
        let logarithm = file.log_density.iter().filter_map(|text| self.read(text));

        let typed = texts
            .filter_map(|text| self.read(text))
            .chain(logarithm.map(|own| own.exp()));
        typed.map(|own| (self.written_out(&own), own)).collect()
    }

    /// The function that was given in place of a density, as the two sides of an equation.
    pub(super) fn law(&self) -> Option<(String, Expr)> {
        let x = &self.definition.distribution()?.variables[0].name;
        let keys = [
            (format!("cdf({x})"), &self.file.cdf),
            (format!("hazard({x})"), &self.file.hazard),
            ("quantile(u)".into(), &self.file.quantile),
        ];
        keys.into_iter().find_map(|(left, text)| {
            let source = SourceText {
                label: "the model",
                text: text.as_ref()?,
            };
            Some((
                left,
                Resolver::read(source, &self.definition.vocabulary).ok()?,
            ))
        })
    }

    /// The meaning of each defined name, in the others as far as can be.
    pub(super) fn definitions(&self) -> IndexMap<&'m str, Expr> {
        let mut all = IndexMap::new();
        for (name, text) in &self.file.define {
            if let Some(meaning) = self.meaning(name) {
                let typed = self
                    .read(text)
                    .filter(|own| self.written_out(own) == meaning);
                all.insert(name.as_str(), typed.unwrap_or(meaning));
            }
        }
        all
    }
}

impl Scope for Typed<'_> {
    fn lookup(&self, name: &str, is_primed: bool) -> Result<Option<Expr>> {
        let name = match greek::spelt_out(name) {
            Some(spelt) if !self.definition.vocabulary.has(name) => spelt,
            _ => name.into(),
        };
        let is_defined = self.file.define.contains_key(&name);
        let name = if is_primed {
            primed(&name).to_string()
        } else {
            name
        };

        let meaning = self.meaning(&name);
        Ok(meaning.map(|meaning| {
            if is_defined {
                Expr::symbol(&name)
            } else {
                meaning
            }
        }))
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Result<Option<Expr>> {
        self.definition.vocabulary.call(name, arguments)
    }
}
