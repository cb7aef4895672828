//! What is left of a sum or a product while a pattern takes parts from it.

use smallvec::SmallVec;

use crate::expr::Expr;
use crate::simplify::shape::Operator;

/// A variable tries every subset of up to this many parts. Of more it tries all, one, and all but one.
const MAX_SUBSET_PARTS: usize = 5;

/// The parts are borrowed, and only the changes are held, so that backtracking in a long sum copies little.
#[derive(Clone)]
pub(super) struct Remainder<'t> {
    operator: Operator,
    original: &'t [Expr],
    /// What was put back, such as x² after x was taken from x³. Their places follow those of the original parts.
    added: Vec<Expr>,
    /// In increasing order.
    taken: SmallVec<[usize; 4]>,
}

impl<'t> Remainder<'t> {
    pub(super) fn new(operator: Operator, original: &'t [Expr]) -> Self {
        Self {
            operator,
            original,
            added: Vec::new(),
            taken: SmallVec::new(),
        }
    }

    /// The parts that are left, with their places.
    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &Expr)> {
        let all = self.original.iter().chain(&self.added).enumerate();
        all.filter(|(place, _)| self.taken.binary_search(place).is_err())
    }

    pub(super) fn len(&self) -> usize {
        self.original.len() + self.added.len() - self.taken.len()
    }

    pub(super) fn take(&mut self, place: usize) -> Expr {
        let position = self.taken.partition_point(|taken| *taken < place);
        self.taken.insert(position, place);

        match place.checked_sub(self.original.len()) {
            Some(index) => self.added[index].clone(),
            None => self.original[place].clone(),
        }
    }

    /// Adds a part, unless it is the 0 of a sum or the 1 of a product.
    pub(super) fn put(&mut self, part: Expr) {
        let is_neutral = match self.operator {
            Operator::Sum => part.is_zero(),
            _ => part.is_one(),
        };
        if !is_neutral {
            self.added.push(part);
        }
    }

    pub(super) fn place_of_number(&self) -> Option<usize> {
        let (place, _) = self.iter().find(|(_, part)| part.as_number().is_some())?;
        Some(place)
    }

    /// Subtracts a number from a sum, or divides a product by it. It fails only for a division by zero.
    pub(super) fn take_number(&mut self, number: &Expr) -> Option<()> {
        let mut numbers = match self.operator {
            Operator::Sum => vec![-number],
            _ if number.is_zero() => return None,
            _ => vec![number.pow(-1)],
        };
        if let Some(place) = self.place_of_number() {
            numbers.push(self.take(place));
        }

        self.put(self.operator.build(numbers));
        Some(())
    }

    /// The sets of places that one variable might take, with the whole first.
    pub(super) fn subsets(&self) -> impl Iterator<Item = Vec<usize>> {
        let places: Vec<usize> = self.iter().map(|(place, _)| place).collect();
        let count = places.len();
        let is_short = count <= MAX_SUBSET_PARTS;
        let subsets = if is_short {
            (1 << count) - 1
        } else {
            1 + 2 * count
        };

        (0..subsets).map(move |subset| {
            let is_member = |index: usize| match subset {
                // The bits of `subset` say which parts are left out.
                _ if is_short => (subset >> index) & 1 == 0,
                0 => true,
                _ if subset <= count => index == subset - 1,
                _ => index != subset - 1 - count,
            };
            let members = (0..count).filter(|index| is_member(*index));
            members.map(|index| places[index]).collect()
        })
    }

    /// The sum or product of what is left.
    pub(super) fn to_tree(&self) -> Expr {
        let parts = self.iter().map(|(_, part)| part.clone());
        self.operator.build(parts.collect())
    }

    /// The same, with `replacement` where the first part was taken.
    pub(super) fn around(&self, replacement: Expr) -> Expr {
        let mut parts: Vec<Expr> = self.iter().map(|(_, part)| part.clone()).collect();
        let first_gap = self.taken.first().copied().unwrap_or(0);
        parts.insert(first_gap.min(parts.len()), replacement);
        self.operator.build(parts)
    }
}
