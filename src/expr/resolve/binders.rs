//! Integrals and sums, and the names that they bind.

use rustc_hash::FxHashMap;

use super::{Resolver, unknown_name};
use crate::error::{Error, Result};
use crate::expr::binder::{Binder, BinderKind};
use crate::expr::scope::loose_name;
use crate::expr::syntax::Syntax;
use crate::expr::tree::Expr;

/// The most integrals and sums inside one another. Each level multiplies the work of evaluating by hundreds.
const MAX_NESTED: usize = 8;

impl Resolver<'_> {
    /// A sum, which is written out if both its ends are whole numbers.
    pub(super) fn sum(&mut self, syntax: &Syntax, index: &str) -> Result<Expr> {
        let ends = self.ends(syntax)?;
        if ends.iter().all(|end| end.as_number().is_some()) {
            self.scope.note_bound(index);
            return self.series(syntax, index).map(Expr::sum);
        }

        for (end, part) in ends.iter().zip(&syntax.parts) {
            if end.as_number().is_some() {
                self.whole_number(part)?;
            }
        }
        self.binder_between(ends, BinderKind::Sum, index, syntax)
    }

    /// The integral or sum over `name`, whose ends and body are the parts of `syntax`.
    pub(super) fn binder(&mut self, kind: BinderKind, name: &str, syntax: &Syntax) -> Result<Expr> {
        let ends = self.ends(syntax)?;
        self.binder_between(ends, kind, name, syntax)
    }

    fn ends(&mut self, syntax: &Syntax) -> Result<[Expr; 2]> {
        let mut end = |part: &Syntax| {
            let end = self.resolve(part)?;
            if !end.is_infinite_end() && end.holds_infinity() {
                let error = Error::input("an infinite end must be just `inf` or `-inf`");
                return Err(self.blame(error, part));
            }
            Ok(end)
        };
        Ok([end(&syntax.parts[0])?, end(&syntax.parts[1])?])
    }

    fn binder_between(
        &mut self,
        [low, high]: [Expr; 2],
        kind: BinderKind,
        name: &str,
        syntax: &Syntax,
    ) -> Result<Expr> {
        if self.bound.len() >= MAX_NESTED {
            return Err(Error::limit(format!(
                "integrals and sums are nested too deeply: the limit is {MAX_NESTED} levels"
            )));
        }

        // No typed name is like this one, so it captures nothing that a name from outside stands for.
        let variable = format!("{name}#{}", self.bound.len());
        self.scope.note_bound(name);
        self.bound.push(name.into());
        self.bind(name, Expr::symbol(&variable));
        let body = self.resolve(&syntax.parts[2]);
        self.unbind(name);
        self.bound.pop();

        let binder = Binder {
            kind,
            variable: variable.into(),
            low,
            high,
            body: body?,
        };
        self.work += binder.body.subexpressions().len();
        Ok(binder.closed_as(name))
    }

    /// The `meaning` of `name`. If that is a definition, the names in it that are bound here get their meanings.
    pub(super) fn with_bound_names(&mut self, name: &str, meaning: Expr) -> Result<Expr> {
        let may_use_any = !self.bound.is_empty() || self.scope.has_loose_names();
        if !may_use_any || !self.scope.is_definition(name) {
            return Ok(meaning);
        }
        self.work += meaning.subexpressions().len();

        let mut values = FxHashMap::default();
        for symbol in meaning.symbols() {
            let value = match loose_name(&symbol) {
                Some(loose) => {
                    let value = self.local(loose).cloned();
                    let value = value.or_else(|| self.scope.undeclared(loose, false));
                    Some(value.ok_or_else(|| self.unbound(loose, name))?)
                }
                None if self.bound.iter().any(|own| **own == *symbol) => {
                    self.local(&symbol).cloned()
                }
                None => None,
            };
            values.extend(value.map(|value| (symbol, value)));
        }
        Ok(meaning.substitute(|symbol| values.get(symbol).cloned()))
    }

    fn unbound(&self, loose: &str, definition: &str) -> Error {
        unknown_name(loose, &self.scope.names()).with_hint(format!(
            "`{definition}` uses it, so `{definition}` belongs inside an integral or a sum over `{loose}`"
        ))
    }
}
