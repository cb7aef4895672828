//! The product rule and the chain rule, for a mixed partial derivative of order one to four.
//!
//! The differentiations are numbered from 0, and a [`Subset`] of them is a lower derivative. In that notation neither
//! rule has any coefficients (Hardy, *Combinatorics of partial derivatives*, 2006).

use std::sync::LazyLock;

use smallvec::{SmallVec, smallvec};

/// The highest order of a derivative.
pub(super) const MAX_ORDER: usize = 4;

/// Some of the differentiations, with one bit for each.
pub(super) type Subset = u8;

/// Disjoint subsets, none of them empty, that hold all the differentiations.
pub(super) type Partition = SmallVec<[Subset; MAX_ORDER]>;

/// All of `order` differentiations.
pub(super) fn all(order: usize) -> Subset {
    (1 << order) - 1
}

/// Leibniz's rule: the derivative of ab is the sum, over every subset, of its derivative of a times its complement's
/// derivative of b.
///
/// The subsets could be in any order, but another would change the last digit of some results.
pub(super) fn leibniz(order: usize) -> &'static [Subset] {
    match order {
        1 => &[1, 0],
        2 => &[0, 1, 2, 3],
        3 => &[7, 1, 2, 4, 6, 5, 3, 0],
        _ => &[3, 2, 1, 0, 4, 5, 6, 7, 11, 10, 9, 8, 12, 13, 14, 15],
    }
}

/// Faà di Bruno's formula: the derivative of f(a) is the sum, over every partition, of f⁽ᵏ⁾(a) times the derivatives of
/// a that its k blocks stand for.
pub(super) fn faa_di_bruno(order: usize) -> &'static [Partition] {
    static PARTITIONS: LazyLock<[Vec<Partition>; MAX_ORDER]> =
        LazyLock::new(|| std::array::from_fn(|index| partitions(all(index + 1), 1)));
    &PARTITIONS[order - 1]
}

/// The partitions of `set` whose blocks, as numbers, increase from at least `least`. They are in lexicographic order.
fn partitions(set: Subset, least: Subset) -> Vec<Partition> {
    if set == 0 {
        return vec![smallvec![]];
    }

    let mut found = Vec::new();
    for first in (least..=set).filter(|block| block & !set == 0) {
        for mut partition in partitions(set & !first, first) {
            partition.insert(0, first);
            found.push(partition);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leibniz_has_each_subset_once() {
        for order in 1..=MAX_ORDER {
            let mut subsets = leibniz(order).to_vec();
            subsets.sort_unstable();
            assert_eq!(subsets, Vec::from_iter(0..=all(order)));
        }
    }

    #[test]
    fn partitions_are_counted_by_the_bell_numbers() {
        assert_eq!(
            [1, 2, 3, 4].map(|order| faa_di_bruno(order).len()),
            [1, 2, 5, 15]
        );

        let third: Vec<&[Subset]> = faa_di_bruno(3).iter().map(|own| &own[..]).collect();
        assert_eq!(third, [&[1, 2, 4][..], &[1, 6], &[2, 5], &[3, 4], &[7]]);
    }
}
