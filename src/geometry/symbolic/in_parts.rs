//! The arrays that need the inverse metric, written in named parts.
//!
//! Multiplied out, a curvature may fill pages or be beyond the algebra. In the entries of g, their derivatives, the
//! cofactors and the determinant, it is always a few short lines.

use std::cell::LazyCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::minors::{self, Minors};
use super::primitives::{Symbolic, work_limit};
use super::staged::{Meaning, Staged, Stages};
use super::unexpanded::Unexpanded;
use crate::algebra::Exact;
use crate::expr::sharing::NamedPart;
use crate::expr::{Expr, Name};
use crate::geometry::connection::{Connection, Geometry};
use crate::geometry::quantity::{Part, Quantity};
use crate::geometry::tensor::Tensor;
use crate::real::Field;

/// An entry up to this length is left as it is.
const SHORT_LENGTH: usize = 50;
/// A derivative of more terms is taken from the model's own tree, where that can be done.
const MAX_LEAF_WEIGHT: usize = 40;

/// Other forms of a derivation's long entries. Their names cannot be typed.
#[derive(Clone, Debug, Default)]
pub(crate) struct InParts {
    /// Each may use those before it.
    pub definitions: Vec<NamedPart>,
    /// Entries, each with its form in those names.
    pub forms: IndexMap<Expr, Expr>,
    /// The entries that were not multiplied out, and are only those forms with the definitions put in.
    pub unexpanded: FxHashSet<Expr>,
}

impl InParts {
    /// Adds those of another derivation.
    pub(crate) fn extend(&mut self, other: &Self) {
        self.definitions.extend_from_slice(&other.definitions);
        self.forms.extend(other.forms.clone());
        self.unexpanded.extend(other.unexpanded.iter().cloned());
    }

    /// Whether `entry` is a closed form, written out.
    pub(crate) fn is_closed_form(&self, entry: &Expr) -> bool {
        !entry.has_binder() && !self.unexpanded.contains(entry)
    }
}

/// An array as the algebra wrote it, with the geometry that it came from.
pub(super) struct Written<'w, 'p, 'a> {
    pub part: Part,
    pub geometry: &'w Geometry<'p, Exact<'a>>,
    pub formulas: &'w mut Tensor<Option<Expr>>,
}

fn is_long(entry: &Option<Expr>) -> bool {
    entry.as_ref().is_none_or(|own| own.length() > SHORT_LENGTH)
}

impl<'a> Symbolic<'a> {
    /// Forms in named parts for the long entries of `arrays`. They also fill the entries that have no formula.
    pub(super) fn in_parts(&self, mut arrays: Vec<Written<'_, '_, 'a>>, alpha: &Expr) -> InParts {
        if arrays.iter().all(|array| array.part == Part::ENTROPY) {
            return InParts::default();
        }
        let is_wanted = |array: &Written<'_, '_, 'a>| {
            let entries = array.formulas.entries();
            entries.contains(&None) || (array.part.inverts_metric() && entries.iter().any(is_long))
        };
        let Some(first) = arrays.iter().find(|array| is_wanted(array)) else {
            return InParts::default();
        };

        // Two derivations may serve one table, but never for the same quantity.
        let stages = Stages::new(self.algebra, format!("@{}", first.part.quantity()));
        let limit = work_limit(self.domain.dimension);
        let leaves = Leaves {
            stages: &stages,
            trees: Unexpanded::new(&self.simplified, self.domain.parameters()),
        };
        let metric = self.primitive(Part::METRIC);
        let metric = self
            .algebra
            .afresh(limit, || leaves.staged(Part::METRIC, alpha, &metric));
        let builder = Builder {
            minors: Minors::of(&metric),
            metric: Rc::new(metric.clone()),
            leaves,
            alpha,
        };

        let terms = |array: &Written<'_, '_, 'a>| {
            let build = || builder.array(array.part, array.geometry);
            self.algebra.afresh(limit, build)
        };
        let mut writer = PartWriter::new(self, &stages);
        for array in arrays.iter_mut().filter(|array| is_wanted(array)) {
            if let Some(terms) = terms(array) {
                writer.complete(array.formulas, &terms);
            }
        }
        for array in arrays.iter().filter(|array| !array.part.inverts_metric()) {
            if let Some(terms) = terms(array) {
                writer.offer(array.formulas, &terms);
            }
        }
        writer.finish()
    }
}

/// Gives names to the entries of the arrays that need no inverse.
struct Leaves<'s, 'a> {
    stages: &'s Stages<'a>,
    trees: Unexpanded<'s>,
}

impl<'s, 'a> Leaves<'s, 'a> {
    /// `exact` is the array of `part` at `alpha`.
    fn staged(
        &self,
        part: Part,
        alpha: &Expr,
        exact: &Tensor<Exact<'a>>,
    ) -> Tensor<Staged<'s, 'a>> {
        let zero = self.stages.staged(self.stages.algebra.number(0));
        part.shape().fill_field(exact.dimension, &zero, |at| {
            let value = *exact.get(at);
            let is_unwieldy = !value.is_known() || value.weight() > MAX_LEAF_WEIGHT;
            match is_unwieldy
                .then(|| self.trees.entry(part, alpha, at))
                .flatten()
            {
                Some(tree) => self.stages.of_tree(&tree),
                None => self.stages.staged(value),
            }
        })
    }
}

/// Builds the other arrays from those.
struct Builder<'s, 'a> {
    leaves: Leaves<'s, 'a>,
    metric: Rc<Tensor<Staged<'s, 'a>>>,
    minors: Minors<'s, Staged<'s, 'a>>,
    alpha: &'s Expr,
}

impl<'s, 'a> Builder<'s, 'a> {
    fn dimension(&self) -> usize {
        self.metric.dimension()
    }

    fn number(&self, value: i32) -> Staged<'s, 'a> {
        self.metric[[0, 0]].ratio(value, 1)
    }

    /// Each entry of `part` as one term. `None` if the metric is singular.
    fn array(&self, part: Part, exact: &Geometry<'_, Exact<'a>>) -> Option<Tensor<Exact<'a>>> {
        let staged = |own: Part, alpha: &Expr, array: &Tensor<Exact<'a>>| {
            Rc::new(self.leaves.staged(own, alpha, array))
        };
        if !part.inverts_metric() {
            return Some(staged(part, self.alpha, &exact.part(part)?).map(|entry| entry.term));
        }

        // The α-connection is the e-connection of another pair. So Γ and Γ̃ are blended before they get names.
        let blended = Part::Quantity(Quantity::GammaAlpha);
        let connection =
            LazyCell::new(|| staged(blended, self.alpha, &exact.connection(Connection::Alpha)));
        let dual = LazyCell::new(|| match part.quantity() {
            Quantity::Bias => staged(
                Part::GAMMA_DUAL,
                self.alpha,
                &exact.primitive(Part::GAMMA_DUAL),
            ),
            _ => staged(
                blended,
                &-self.alpha,
                &exact.connection(Connection::MinusAlpha),
            ),
        });
        let curl = LazyCell::new(|| {
            let linear = exact.linear_curvature();
            let entry = |at: &[usize]| -linear[[at[0], at[1], at[3], at[2]]];
            let curl = Part::Curl
                .shape()
                .fill_field(self.dimension(), &linear[[0; 4]], entry);
            staged(Part::Curl, self.alpha, &curl)
        });
        let primitive = |own: Part| match own {
            Part::METRIC => Rc::clone(&self.metric),
            Part::GAMMA => Rc::clone(&connection),
            Part::GAMMA_DUAL => Rc::clone(&dual),
            _ => Rc::clone(&curl),
        };

        let geometry = Geometry::new(self.dimension(), self.number(1), &primitive);
        let tensor = if self.dimension() <= minors::MAX_DIMENSION {
            self.by_cofactors(part, geometry)?
        } else {
            geometry.part(part)?
        };

        let algebra = self.leaves.stages.algebra;
        Some(tensor.map(|entry| match part.quantity() {
            Quantity::Volume => {
                algebra.assume(entry.term);
                entry.term.sqrt()
            }
            _ => entry.term,
        }))
    }

    fn by_cofactors(
        &self,
        part: Part,
        geometry: Geometry<'_, Staged<'s, 'a>>,
    ) -> Option<Tensor<Staged<'s, 'a>>> {
        let n = self.dimension();
        let determinant = self.minors.determinant();
        if determinant.is_zero() {
            return None;
        }
        let inverse = self.minors.inverse(|cofactor| cofactor / determinant);
        let geometry = geometry.with_inversion(inverse.clone(), determinant);
        if !part.quantity().is_curvature() {
            return geometry.part(part);
        }

        let riemann = self.riemann(geometry.part(Part::Quantity(Quantity::Riemann))?);
        let zero = self.number(0);
        let ricci = |at: &[usize]| {
            let indices = (0..n).flat_map(|i| (0..n).map(move |l| [i, l]));
            zero.total(indices.map(|[i, l]| inverse[[i, l]] * riemann[[i, at[0], at[1], l]]))
        };
        Some(match part.quantity() {
            Quantity::Riemann => riemann,
            Quantity::Ricci => part.shape().fill_field(n, &zero, ricci),
            _ => part
                .shape()
                .fill_field(n, &zero, |_| self.scalar_curvature(&riemann) / determinant),
        })
    }

    /// Levi-Civita's has more symmetries, by which fewer of its entries need a name.
    fn riemann(&self, general: Tensor<Staged<'s, 'a>>) -> Tensor<Staged<'s, 'a>> {
        if !self.alpha.is_zero() {
            return general;
        }

        let zero = self.number(0);
        let entry = |at: &[usize]| {
            let mut pairs = [[at[0], at[1]], [at[2].min(at[3]), at[2].max(at[3])]];
            let is_negated = (at[0] > at[1]) != (at[2] > at[3]);
            pairs[0].sort_unstable();
            pairs.sort_unstable();

            let [[i, j], [k, l]] = pairs;
            match general[[i, j, k, l]] {
                _ if at[2] == at[3] => zero,
                value if is_negated => -value,
                value => value,
            }
        };
        Quantity::Riemann
            .shape()
            .fill_field(self.dimension(), &zero, entry)
    }

    /// R det g = Σ (R_ijlk − R_ijkl) C_ij,kl over i < j and k < l. By Jacobi's theorem, the second cofactor C over
    /// det g is the minor g^ik g^jl − g^il g^jk.
    fn scalar_curvature(&self, riemann: &Tensor<Staged<'s, 'a>>) -> Staged<'s, 'a> {
        let n = self.dimension();
        let pairs = || (0..n).flat_map(|i| (i + 1..n).map(move |j| [i, j]));

        let mut terms = Vec::new();
        for [i, j] in pairs() {
            for [k, l] in pairs() {
                let cofactor = self.minors.cofactor(&[i, j], &[k, l]);
                if !cofactor.is_zero() {
                    terms.push(riemann[[i, j, l, k]] * cofactor);
                    terms.push(-riemann[[i, j, k, l]] * cofactor);
                }
            }
        }
        self.number(0).total(terms.into_iter())
    }
}

/// Writes terms, and the definitions that they need.
struct PartWriter<'w, 'a> {
    symbolic: &'w Symbolic<'a>,
    stages: &'w Stages<'a>,
    definitions: Vec<NamedPart>,
    /// What each of those names stands for, with no other name in it.
    whole: FxHashMap<Name, Expr>,
    forms: IndexMap<Expr, Expr>,
    unexpanded: FxHashSet<Expr>,
}

impl<'w, 'a> PartWriter<'w, 'a> {
    fn new(symbolic: &'w Symbolic<'a>, stages: &'w Stages<'a>) -> Self {
        Self {
            symbolic,
            stages,
            definitions: Vec::new(),
            whole: FxHashMap::default(),
            forms: IndexMap::new(),
            unexpanded: FxHashSet::default(),
        }
    }

    /// Gives each long or missing entry of `formulas` its form among `terms`.
    fn complete(&mut self, formulas: &mut Tensor<Option<Expr>>, terms: &Tensor<Exact<'a>>) {
        for (entry, term) in formulas.entries.iter_mut().zip(terms.entries()) {
            if is_long(entry)
                && let Some(form) = self.write(*term)
            {
                let entry = entry.get_or_insert_with(|| {
                    let whole = self.with_definitions(&form);
                    if whole != form {
                        self.unexpanded.insert(whole.clone());
                    }
                    whole
                });
                self.forms.entry(entry.clone()).or_insert(form);
            }
        }
    }

    /// Gives a form to each entry that has become a part of others.
    fn offer(&mut self, formulas: &Tensor<Option<Expr>>, terms: &Tensor<Exact<'a>>) {
        for (entry, term) in formulas.entries().iter().zip(terms.entries()) {
            if let Some(entry) = entry
                && !self.forms.contains_key(entry)
                && let Some(plain) = term.to_plain_expr()
                && plain
                    .symbols()
                    .iter()
                    .any(|name| self.whole.contains_key(name))
                && let Some(form) = self.write(*term)
            {
                self.forms.insert(entry.clone(), form);
            }
        }
    }

    /// The tree of `value`, after the definitions of the names in it.
    fn write(&mut self, value: Exact<'a>) -> Option<Expr> {
        let tree = self.symbolic.write(value)?;
        for name in tree.symbols() {
            if !self.whole.contains_key(&name)
                && let Some(meaning) = self.stages.meaning(&name)
            {
                let value = match meaning {
                    Meaning::Value(value) => self.write(value)?,
                    Meaning::Tree(tree) => tree.avoiding(&self.symbolic.domain.names()),
                };
                self.whole
                    .insert(name.clone(), self.with_definitions(&value));
                let name = name.to_string();
                self.definitions.push(NamedPart { name, value });
            }
        }
        Some(tree)
    }

    fn with_definitions(&self, tree: &Expr) -> Expr {
        tree.substitute(|name| self.whole.get(name).cloned())
    }

    fn finish(self) -> InParts {
        InParts {
            definitions: self.definitions,
            forms: self.forms,
            unexpanded: self.unexpanded,
        }
    }
}
