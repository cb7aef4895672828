//! Iterative deepening (Korf, 1985) over chains of changes of variable.

use std::cell::OnceCell;

use super::change::Substitution;
use super::proposals::{Proposal, proposals};

/// The longest chain that is tried. The number of chains grows exponentially with it.
const MAX_DEPTH: usize = 4;
/// The algebra's work that one search may take, so that a density with no closed form is given up quickly.
const SEARCH_BUDGET: i64 = 60_000;
/// The work charged for looking below a node, which costs time even where the algebra remembers every result.
const VISIT_COST: usize = 20;

/// What the caller asks of a substitution, beyond making the density standard.
type Test<'t, 'a> = &'t dyn Fn(&Substitution<'a>) -> bool;

/// Substitutions that together cover `start`, and make the density standard.
///
/// The shortest chains are taken. If some are not `preferred`, one more change is allowed to find ones that are.
pub(super) fn to_standard<'a>(
    start: Substitution<'a>,
    preferred: Test<'_, 'a>,
) -> Option<Vec<Substitution<'a>>> {
    let root = Node::new(start);
    let shortest = root.deepen(MAX_DEPTH, &|_| true)?;
    if shortest.pieces.iter().all(preferred) {
        return Some(shortest.pieces);
    }

    let better = root.deepen((shortest.depth + 1).min(MAX_DEPTH), preferred);
    Some(better.unwrap_or(shortest).pieces)
}

struct Solution<'a> {
    /// The length of its longest chain.
    depth: usize,
    pieces: Vec<Substitution<'a>>,
}

/// A node of an AND–OR tree. It is solved if it is standard, or if all the pieces of any one proposal are solved.
struct Node<'a> {
    substitution: Substitution<'a>,
    is_standard: bool,
    /// The pieces of each proposal. They are kept from one depth to the next.
    children: OnceCell<Vec<Vec<Node<'a>>>>,
}

impl<'a> Node<'a> {
    fn new(substitution: Substitution<'a>) -> Self {
        Self {
            substitution,
            is_standard: substitution.is_standard(),
            children: OnceCell::new(),
        }
    }

    /// The shallowest solution, down to `max_depth`, whose pieces all pass `test`.
    fn deepen(&self, max_depth: usize, test: Test<'_, 'a>) -> Option<Solution<'a>> {
        let at_depth = |depth: usize| {
            let pieces = self.solve(depth, test)?;
            Some(Solution { depth, pieces })
        };
        let algebra = self.substitution.u.algebra;
        algebra.attempt(SEARCH_BUDGET, || (0..=max_depth).find_map(at_depth))
    }

    /// Standard substitutions within `depth` changes of this one, which pass `test` and together cover it.
    fn solve(&self, depth: usize, test: Test<'_, 'a>) -> Option<Vec<Substitution<'a>>> {
        if self.is_standard && test(&self.substitution) {
            return Some(vec![self.substitution]);
        }
        if depth == 0 || !self.substitution.u.algebra.spend(VISIT_COST) {
            return None;
        }

        let solve_all = |pieces: &Vec<Self>| {
            let mut solved = Vec::new();
            for piece in pieces {
                solved.extend(piece.solve(depth - 1, test)?);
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
