//! Searching and rebuilding trees. Every walk here visits a shared part once, and is safe at any depth.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::Func;
use super::name::written_out;
use super::tree::{Expr, Name, Node};

/// An entry on the stack of a depth-first walk.
enum Visit<'e> {
    /// The children are still to be visited.
    Enter(&'e Expr),
    /// They have all been.
    Leave(&'e Expr),
}

/// Schedules the children of `expr`, from left to right, and then `expr` itself.
fn descend<'e>(expr: &'e Expr, pending: &mut Vec<Visit<'e>>) {
    pending.push(Visit::Leave(expr));
    pending.extend(expr.children().iter().rev().map(Visit::Enter));
}

impl Expr {
    /// Computes a result from the leaves up. `combine` is given each distinct subexpression once, with the results for
    /// its children.
    ///
    /// ```
    /// let tree: divgeo::Expr = "1 + log(x*y)".parse()?;
    /// let depth = tree.fold(|_, below: Vec<u32>| 1 + below.into_iter().max().unwrap_or(0));
    /// assert_eq!(depth, 4);
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn fold<T: Clone>(&self, mut combine: impl FnMut(&Self, Vec<T>) -> T) -> T {
        self.fold_remembering(&mut FxHashMap::default(), &mut combine)
    }

    /// As [`Expr::fold`], where `done` holds the results so far, and can be shared between trees.
    fn fold_remembering<T: Clone>(
        &self,
        done: &mut FxHashMap<Self, T>,
        combine: &mut dyn FnMut(&Self, Vec<T>) -> T,
    ) -> T {
        let mut results = Vec::new();
        let mut pending = vec![Visit::Enter(self)];

        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Enter(expr) => match done.get(expr) {
                    Some(known) => results.push(known.clone()),
                    None => descend(expr, &mut pending),
                },
                Visit::Leave(expr) => {
                    let operands = results.split_off(results.len() - expr.children().len());
                    let result = combine(expr, operands);
                    done.insert(expr.clone(), result.clone());
                    results.push(result);
                }
            }
        }
        results.swap_remove(0)
    }

    /// The same outermost operation, with `change` applied to each operand.
    ///
    /// ```
    /// let sum: divgeo::Expr = "x + y".parse()?;
    /// assert_eq!(sum.map_children(|term| term.pow(2)).to_string(), "x^2 + y^2");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn map_children(&self, change: impl FnMut(&Self) -> Self) -> Self {
        self.with_children(self.children().iter().map(change).collect())
    }

    /// Rebuilds from the leaves up. `change` is given each distinct subexpression, with its children already changed,
    /// and returns a replacement, or `None` to keep it.
    ///
    /// A rebuilt node can fold into one of its children, as `0 + x` does, and `change` then meets its own result. To
    /// put values for names, use [`Expr::substitute`], which never does.
    ///
    /// ```
    /// use divgeo::{Expr, Func, Node};
    ///
    /// let tree: Expr = "2*log1p(x)".parse()?;
    /// let spelt_out = tree.transform(|part| match part.node() {
    ///     Node::Call(Func::Log1p, arguments) => Some((1 + &arguments[0]).log()),
    ///     _ => None,
    /// });
    /// assert_eq!(spelt_out.to_string(), "2*log(1 + x)");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn transform(&self, mut change: impl FnMut(&Self) -> Option<Self>) -> Self {
        self.rewrite(&mut |part| change(&part).unwrap_or(part))
    }

    /// As [`Expr::transform`], where `change` returns what it keeps.
    pub(crate) fn rewrite(&self, change: &mut dyn FnMut(Self) -> Self) -> Self {
        self.rebuild(&mut FxHashMap::default(), &mut |_, rebuilt| change(rebuilt))
    }

    /// As [`Expr::rewrite`], where `change` also sees the original node, and `done` can be shared between trees.
    pub(crate) fn rebuild(
        &self,
        done: &mut FxHashMap<Self, Self>,
        change: &mut dyn FnMut(&Self, Self) -> Self,
    ) -> Self {
        self.fold_remembering(done, &mut |original, children| {
            change(original, original.with_children(children))
        })
    }

    /// Puts values for names, all at once: a name inside a value is left alone. `value_of` returns `None` for a name
    /// that is to stay.
    ///
    /// ```
    /// use divgeo::Expr;
    ///
    /// let divergence: Expr = "(m - m')^2/s".parse()?;
    /// let diagonal = divergence.substitute(|name| name.strip_suffix('\'').map(Expr::symbol));
    /// assert_eq!(diagonal.to_string(), "(m - m)^2/s");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn substitute(&self, value_of: impl Fn(&str) -> Option<Self>) -> Self {
        self.rebuild(&mut FxHashMap::default(), &mut |original, rebuilt| {
            original
                .as_symbol()
                .and_then(|name| value_of(name))
                .unwrap_or(rebuilt)
        })
    }

    /// As [`Expr::substitute`], from pairs of a name and its value. Of two values for one name, the last counts.
    ///
    /// ```
    /// use divgeo::Expr;
    ///
    /// let x = Expr::symbol("x");
    /// let y = Expr::symbol("y");
    /// assert_eq!((&x / &y).replace_all([("x", &y), ("y", &x)]), &y / &x);
    /// assert_eq!((&x / &y).replace_all([("y", 0.5)]), 2 * x);
    /// ```
    pub fn replace_all<'n>(
        &self,
        values: impl IntoIterator<Item = (&'n str, impl Into<Self>)>,
    ) -> Self {
        let values: FxHashMap<Cow<'_, str>, Self> = values
            .into_iter()
            .map(|(name, value)| (written_out(name), value.into()))
            .collect();
        self.substitute(|name| values.get(name).cloned())
    }

    pub(crate) fn replace(&self, name: &str, value: &Self) -> Self {
        self.substitute(|other| (other == name).then(|| value.clone()))
    }

    /// Each distinct subexpression once, with children before their parents, and so this one last.
    ///
    /// ```
    /// let tree: divgeo::Expr = "x*log(x)".parse()?;
    /// assert_eq!(format!("{:?}", tree.subexpressions()), "[x, log(x), x*log(x)]");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn subexpressions(&self) -> Vec<&Self> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![Visit::Enter(self)];

        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Enter(expr) if seen.insert(expr) => descend(expr, &mut pending),
                Visit::Enter(_) => {}
                Visit::Leave(expr) => order.push(expr),
            }
        }
        order
    }

    /// Its names, each once, in the order in which the tree holds them. Constants such as `pi` are not among them.
    ///
    /// ```
    /// let tree: divgeo::Expr = "pi*s^2 + m*s".parse()?;
    /// assert_eq!(tree.symbols().join(" "), "s m");
    /// assert!(tree.mentions("m") && !tree.mentions("pi"));
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn symbols(&self) -> Vec<Name> {
        self.subexpressions()
            .into_iter()
            .filter_map(Self::as_symbol)
            .cloned()
            .collect()
    }

    /// Whether `name` is among its [`symbols`](Expr::symbols).
    pub fn mentions(&self, name: &str) -> bool {
        let name = &*written_out(name);
        self.contains(&|expr| expr.as_symbol().is_some_and(|other| &**other == name))
    }

    pub(crate) fn mentions_any(&self, names: &[Name]) -> bool {
        self.contains(&|expr| expr.as_symbol().is_some_and(|name| names.contains(name)))
    }

    /// Whether it calls a function that passes `test`.
    pub(crate) fn calls(&self, test: impl Fn(Func) -> bool) -> bool {
        self.contains(&|expr| matches!(expr.node(), Node::Call(function, _) if test(*function)))
    }

    /// Whether any subexpression passes `test`.
    pub(crate) fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        if self.is_small() {
            return test(self) || self.children().iter().any(|child| child.contains(test));
        }

        let mut seen = FxHashSet::default();
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            if test(expr) {
                return true;
            }
            for child in expr.children() {
                if child.is_small() {
                    if child.contains(test) {
                        return true;
                    }
                } else if seen.insert(child.address()) {
                    pending.push(child);
                }
            }
        }
        false
    }
}
