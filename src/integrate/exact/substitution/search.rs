//! Iterative deepening (Korf, 1985) over chains of changes of variable.

use std::cell::{OnceCell, RefCell};

use super::change::Substitution;
use super::proposals::{Proposal, proposals};
use crate::integrate::exact::standard::Table;

/// The longest chain that is tried. The number of chains grows exponentially with it.
const MAX_DEPTH: usize = 4;
/// The algebra's work that one search may take, so that a density with no closed form is given up quickly.
const SEARCH_BUDGET: i64 = 60_000;
/// The work charged for looking below a node, which costs time even where the algebra remembers every result.
const VISIT_COST: usize = 20;

/// The longest chain and the work that are allowed for one integrand, once the density's own search is of no use.
const MAX_SECOND_DEPTH: usize = 2;
const SECOND_BUDGET: i64 = 30_000;

/// What the caller asks of a substitution, beyond making the density standard.
type Test<'t, 'a> = &'t dyn Fn(&Substitution<'a>) -> bool;

/// The chains that have been tried from one start. They are kept from one question to the next.
pub(super) struct Search<'a> {
    root: Node<'a>,
}

impl<'a> Search<'a> {
    pub(super) fn from(start: Substitution<'a>) -> Self {
        Self {
            root: Node::new(start),
        }
    }

    /// Substitutions that together cover the start, and put the density in the basic table.
    ///
    /// The shortest chains are taken. If some are not `preferred`, one more change is allowed to find ones that are.
    pub(super) fn for_density(&self, preferred: Test<'_, 'a>) -> Option<Vec<Substitution<'a>>> {
        let algebra = self.root.substitution.u.algebra;
        let deepen = |max_depth: usize, test: Test<'_, 'a>| {
            let is_goal = |node: &Node<'a>| node.is_basic && test(&node.substitution);
            algebra.attempt(SEARCH_BUDGET, || self.root.deepen(max_depth, &is_goal))
        };

        let shortest = deepen(MAX_DEPTH, &|_| true)?;
        if shortest.pieces.iter().all(preferred) {
            return Some(shortest.pieces);
        }
        let better = deepen((shortest.depth + 1).min(MAX_DEPTH), preferred);
        Some(better.unwrap_or(shortest).pieces)
    }

    /// Substitutions that together cover the start, put the density in `table`, and pass `test`.
    pub(super) fn for_integrand(
        &self,
        table: Table,
        test: Test<'_, 'a>,
    ) -> Option<Vec<Substitution<'a>>> {
        // Each depth looks again at the nodes above it.
        let failed = RefCell::new(Vec::new());
        let is_goal = |node: &Node<'a>| {
            let place = std::ptr::from_ref(node);
            if failed.borrow().contains(&place) {
                return false;
            }
            let substitution = &node.substitution;
            let passes = (node.is_basic || substitution.is_standard(table)) && test(substitution);
            failed.borrow_mut().extend((!passes).then_some(place));
            passes
        };

        let algebra = self.root.substitution.u.algebra;
        let solution = algebra.within(SECOND_BUDGET, || {
            self.root.deepen(MAX_SECOND_DEPTH, &is_goal)
        })?;
        Some(solution.pieces)
    }
}

/// Whether a node needs no further change.
type Goal<'g, 'a> = &'g dyn Fn(&Node<'a>) -> bool;

struct Solution<'a> {
    /// The length of its longest chain.
    depth: usize,
    pieces: Vec<Substitution<'a>>,
}

/// A node of an AND–OR tree. It is solved if it is a goal, or if all the pieces of any one proposal are solved.
struct Node<'a> {
    substitution: Substitution<'a>,
    /// Whether the density is in the basic table.
    is_basic: bool,
    /// The pieces of each proposal. They are kept from one depth to the next.
    children: OnceCell<Vec<Vec<Node<'a>>>>,
}

impl<'a> Node<'a> {
    fn new(substitution: Substitution<'a>) -> Self {
        Self {
            substitution,
            is_basic: substitution.is_standard(Table::Basic),
            children: OnceCell::new(),
        }
    }

    /// The shallowest solution, down to `max_depth`.
    fn deepen(&self, max_depth: usize, is_goal: Goal<'_, 'a>) -> Option<Solution<'a>> {
        (0..=max_depth).find_map(|depth| {
            let pieces = self.solve(depth, is_goal)?;
            Some(Solution { depth, pieces })
        })
    }

    /// Goals within `depth` changes of this one, which together cover it.
    fn solve(&self, depth: usize, is_goal: Goal<'_, 'a>) -> Option<Vec<Substitution<'a>>> {
        if is_goal(self) {
            return Some(vec![self.substitution]);
        }
        if depth == 0 || !self.substitution.u.algebra.spend(VISIT_COST) {
            return None;
        }

        let solve_all = |pieces: &Vec<Self>| {
            let mut solved = Vec::new();
            for piece in pieces {
                solved.extend(piece.solve(depth - 1, is_goal)?);
            }
            Some(solved)
        };
        self.children().iter().find_map(solve_all)
    }

    fn children(&self) -> &[Vec<Self>] {
        let pieces = |proposal: Proposal<'a>| {
            proposal
                .into_iter()
                .map(|change| self.substitution.then(change).map(Self::new))
                .collect()
        };
        self.children.get_or_init(|| {
            proposals(&self.substitution)
                .into_iter()
                .filter_map(pieces)
                .collect()
        })
    }
}
