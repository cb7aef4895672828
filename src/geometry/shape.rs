//! The indices of an array, and which of its entries repeat.
//!
//! Tapes and formulas give only the *distinct* entries of an array, in lexicographic order. A [`Shape`] lists those,
//! and fills in the rest.

use smallvec::SmallVec;

use super::tensor::Tensor;
use crate::real::Field;

/// The place of one entry. No array has more than four indices.
pub(crate) type Indices = SmallVec<[usize; 4]>;

/// The variance of a lower index: the power of a coordinate's unit by which the entry is divided.
pub(super) const LOWER: i8 = 1;
/// The variance of an upper index.
pub(super) const UPPER: i8 = -1;

/// How entries repeat when indices are exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symmetry {
    None,
    /// Exchanging the first two indices changes nothing.
    FirstTwo,
    /// Exchanging the first two indices changes the sign.
    SkewFirstTwo,
    /// The order of the indices does not matter.
    All,
}

/// The variance of each index of an array, and its symmetry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    /// [`LOWER`] or [`UPPER`] for each index.
    variances: &'static [i8],
    symmetry: Symmetry,
}

/// What symmetry says of one entry.
enum Relation {
    /// Nothing: it is the first of those that repeat each other.
    Distinct,
    Zero,
    Equals(Indices),
    Negates(Indices),
}

impl Shape {
    pub(super) const fn new(variances: &'static [i8], symmetry: Symmetry) -> Self {
        Self {
            variances,
            symmetry,
        }
    }

    /// The shape with `order` lower indices, and no upper one.
    pub(crate) const fn covariant(order: usize, symmetry: Symmetry) -> Self {
        const ALL_LOWER: &[i8] = &[LOWER; 4];
        Self::new(ALL_LOWER.split_at(order).0, symmetry)
    }

    pub(crate) fn variances(self) -> &'static [i8] {
        self.variances
    }

    pub(crate) fn symmetry(self) -> Symmetry {
        self.symmetry
    }

    /// The number of indices.
    pub(crate) fn order(self) -> usize {
        self.variances.len()
    }

    pub(crate) fn is_upper(self, position: usize) -> bool {
        self.variances[position] == UPPER
    }

    /// The number of entries, repeats included.
    pub(super) fn size(self, dimension: usize) -> u64 {
        (dimension as u64).saturating_pow(self.order() as u32)
    }

    /// The indices of every entry, in lexicographic order.
    fn all(self, dimension: usize) -> impl Iterator<Item = Indices> {
        let mut next = Indices::from_elem(0, self.order());

        (0..self.size(dimension)).map(move |_| {
            let indices = Indices::from_slice(&next);

            // Counting with carries spares two divisions for each index.
            for index in next.iter_mut().rev() {
                *index += 1;
                if *index < dimension {
                    break;
                }
                *index = 0;
            }
            indices
        })
    }

    fn is_distinct(self, indices: &[usize]) -> bool {
        match self.symmetry {
            Symmetry::None => true,
            Symmetry::FirstTwo => indices[0] <= indices[1],
            Symmetry::SkewFirstTwo => indices[0] < indices[1],
            Symmetry::All => indices.is_sorted(),
        }
    }

    fn relation(self, indices: &[usize]) -> Relation {
        if self.is_distinct(indices) {
            return Relation::Distinct;
        }

        let mut earlier = Indices::from_slice(indices);
        if self.symmetry == Symmetry::All {
            earlier.sort_unstable();
        } else {
            earlier.swap(0, 1);
        }

        match self.symmetry {
            Symmetry::SkewFirstTwo if indices[0] == indices[1] => Relation::Zero,
            Symmetry::SkewFirstTwo => Relation::Negates(earlier),
            _ => Relation::Equals(earlier),
        }
    }

    /// The indices of the entries that symmetry leaves distinct, in lexicographic order.
    pub(crate) fn distinct(self, dimension: usize) -> impl Iterator<Item = Indices> {
        self.all(dimension)
            .filter(move |indices| self.is_distinct(indices))
    }

    /// A whole array from its distinct entries, which are asked for in order.
    ///
    /// Only a skew array needs `negated`, which gives minus an entry, or zero if it is given none.
    pub(crate) fn fill<T: Clone>(
        self,
        dimension: usize,
        mut entry: impl FnMut(&[usize]) -> T,
        negated: impl Fn(Option<&T>) -> T,
    ) -> Tensor<T> {
        self.fill_dynamically(dimension, &mut entry, &negated)
    }

    /// The loop of [`Shape::fill`], which is compiled once for each type of entry and not for each of its many callers.
    fn fill_dynamically<T: Clone>(
        self,
        dimension: usize,
        entry: &mut dyn FnMut(&[usize]) -> T,
        negated: &dyn Fn(Option<&T>) -> T,
    ) -> Tensor<T> {
        let mut tensor: Tensor<T> = Tensor {
            dimension,
            order: self.order(),
            entries: Vec::with_capacity(self.size(dimension).try_into().unwrap_or(0)),
        };

        for indices in self.all(dimension) {
            let value = match self.relation(&indices) {
                Relation::Distinct => entry(&indices),
                Relation::Zero => negated(None),
                Relation::Equals(earlier) => tensor.get(&earlier).clone(),
                Relation::Negates(earlier) => negated(Some(tensor.get(&earlier))),
            };
            tensor.entries.push(value);
        }
        tensor
    }

    /// As [`Shape::fill`], for the field of `like`.
    pub(crate) fn fill_field<F: Field>(
        self,
        dimension: usize,
        like: &F,
        entry: impl FnMut(&[usize]) -> F,
    ) -> Tensor<F> {
        self.fill(dimension, entry, |value| match value {
            Some(value) => -value.clone(),
            None => like.ratio(0, 1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The array whose distinct entries are 1, 2, 3, ….
    fn numbered(order: usize, symmetry: Symmetry, dimension: usize) -> Vec<i32> {
        let mut count = 0;
        let next = |_: &[usize]| {
            count += 1;
            count
        };
        let shape = Shape::covariant(order, symmetry);
        let tensor = shape.fill(dimension, next, |entry| entry.map_or(0, |entry| -entry));

        assert_eq!(shape.distinct(dimension).count(), count as usize);
        tensor.entries
    }

    #[test]
    fn each_symmetry_fills_in_its_repeats() {
        assert_eq!(numbered(0, Symmetry::None, 3), [1]);
        assert_eq!(numbered(2, Symmetry::None, 2), [1, 2, 3, 4]);
        assert_eq!(numbered(3, Symmetry::FirstTwo, 2), [1, 2, 3, 4, 3, 4, 5, 6]);
        assert_eq!(numbered(3, Symmetry::All, 2), [1, 2, 2, 3, 2, 3, 3, 4]);
        assert_eq!(
            numbered(2, Symmetry::SkewFirstTwo, 3),
            [0, 1, 2, -1, 0, 3, -2, -3, 0]
        );
    }

    #[test]
    fn a_size_does_not_wrap_at_32_bits() {
        assert_eq!(Shape::covariant(4, Symmetry::None).size(256), 1 << 32);
    }
}
