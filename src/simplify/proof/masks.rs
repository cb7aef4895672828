//! Names that stand for the parts of a tree that the algebra must not see.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::expr::{Expr, Func, Node};
use crate::simplify::shape::is_small;

/// No name that can be typed begins with this. One that was built with it is masked itself.
const PREFIX: &str = "#mask";
/// Of a large tree, this many levels stay visible. They are enough for (a² − 1)/(a − 1) with a large a.
const VISIBLE_LEVELS: usize = 5;
/// The most nodes of a masked tree.
const MAX_SIZE: usize = 2000;

/// Which functions are masked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::simplify) enum Hidden {
    /// Those for which "almost everywhere" says nothing about a single point.
    Jumps,
    /// Also `abs`, `min` and `max`, which the algebra would write with jumps.
    JumpsAndKinks,
}

pub(super) struct Masks {
    hidden: Hidden,
    /// What each mask stands for, by its number.
    parts: IndexSet<Expr>,
}

/// The masking of one tree.
struct Masking<'m> {
    masks: &'m mut Masks,
    is_positive: &'m dyn Fn(&Expr) -> bool,
    /// A large part is masked if its own depth is at most this, which leaves the top levels of the tree visible.
    masked_depth: usize,
    done: FxHashMap<Expr, Expr>,
}

impl Masks {
    pub(super) fn new(hidden: Hidden) -> Self {
        Self {
            hidden,
            parts: IndexSet::new(),
        }
    }

    /// `tree` with masks, unless it is too large even so. `is_positive` is asked about masked bases of powers.
    pub(super) fn mask(
        &mut self,
        tree: &Expr,
        is_positive: &dyn Fn(&Expr) -> bool,
    ) -> Option<Expr> {
        let mut masking = Masking {
            masks: self,
            is_positive,
            masked_depth: tree.depth().saturating_sub(VISIBLE_LEVELS),
            done: FxHashMap::default(),
        };
        masking.visit(tree)
    }

    pub(super) fn unmask(&self, tree: &Expr) -> Expr {
        tree.substitute(|name| {
            let number: usize = name.strip_prefix(PREFIX)?.parse().ok()?;
            self.parts.get_index(number).cloned()
        })
    }

    fn name_for(&mut self, part: &Expr) -> Expr {
        let (number, _) = self.parts.insert_full(part.clone());
        Expr::symbol(&format!("{PREFIX}{number}"))
    }

    fn hides(&self, function: Func) -> bool {
        let jumps = matches!(function, Func::Sign | Func::If(_) | Func::Integral);
        let has_kink = matches!(function, Func::Abs | Func::Min | Func::Max);
        // Their recurrences divide by the argument, or raise it to a power, and so fail where it is zero.
        let has_singular_recurrence = matches!(function, Func::BesselI | Func::GammaP);

        jumps || has_singular_recurrence || (has_kink && self.hidden == Hidden::JumpsAndKinks)
    }
}

impl Masking<'_> {
    fn visit(&mut self, tree: &Expr) -> Option<Expr> {
        if let Some(known) = self.done.get(tree) {
            return Some(known.clone());
        }
        if self.done.len() > MAX_SIZE {
            return None;
        }

        let is_masked = match tree.node() {
            _ if !is_small(tree) && tree.depth() <= self.masked_depth => true,
            Node::Symbol(name) => name.starts_with('#'),
            Node::Call(function, _) => self.masks.hides(*function),
            // The algebra takes x^y for |x|^y, which it is not at (−1)³, and 0^y jumps.
            Node::Power([base, exponent]) if exponent.as_number().is_none() => {
                let base = self.visit(base)?;
                !(self.is_positive)(&base)
            }
            _ => false,
        };

        let result = if is_masked {
            self.masks.name_for(tree)
        } else {
            let parts = tree.children().iter().map(|part| self.visit(part));
            tree.with_children(parts.collect::<Option<_>>()?)
        };
        self.done.insert(tree.clone(), result.clone());
        (result.size() <= MAX_SIZE).then_some(result)
    }
}
