//! The arrays that hold quantities.

use std::ops::Index;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An array with the same length on every axis. Index it as `tensor[[i, j, k]]`, and a scalar as `tensor[[]]`.
/// It is serialised as nested lists.
#[derive(Clone, Debug)]
pub struct Tensor<T> {
    pub(crate) dimension: usize,
    pub(crate) order: usize,
    pub(crate) entries: Vec<T>,
}

impl<T> Tensor<T> {
    /// The length of each axis. A scalar has none, and gives 1.
    pub fn dimension(&self) -> usize {
        if self.order == 0 { 1 } else { self.dimension }
    }

    /// The number of indices.
    pub fn order(&self) -> usize {
        self.order
    }

    /// All entries, with the last index running fastest.
    pub fn entries(&self) -> &[T] {
        &self.entries
    }

    /// The entry at `indices`.
    ///
    /// # Panics
    /// If there are too few or too many indices, or one is out of range.
    pub fn get(&self, indices: &[usize]) -> &T {
        assert!(
            indices.len() == self.order && indices.iter().all(|index| *index < self.dimension),
            "no entry {indices:?} in this tensor"
        );
        &self.entries[indices
            .iter()
            .fold(0, |flat, index| flat * self.dimension + index)]
    }

    pub(crate) fn map<U>(&self, change: impl FnMut(&T) -> U) -> Tensor<U> {
        Tensor {
            dimension: self.dimension,
            order: self.order,
            entries: self.entries.iter().map(change).collect(),
        }
    }

    pub(crate) fn try_map<U, E>(
        &self,
        change: impl FnMut(&T) -> Result<U, E>,
    ) -> Result<Tensor<U>, E> {
        Ok(Tensor {
            dimension: self.dimension,
            order: self.order,
            entries: self.entries.iter().map(change).collect::<Result<_, E>>()?,
        })
    }

    pub(crate) fn rows(&self) -> Vec<Vec<T>>
    where
        T: Clone,
    {
        self.entries
            .chunks(self.dimension.max(1))
            .map(<[T]>::to_vec)
            .collect()
    }
}

impl Tensor<f64> {
    pub(crate) fn matrix(&self) -> nalgebra::DMatrix<f64> {
        nalgebra::DMatrix::from_row_slice(self.dimension, self.dimension, &self.entries)
    }
}

impl<T, const N: usize> Index<[usize; N]> for Tensor<T> {
    type Output = T;

    fn index(&self, indices: [usize; N]) -> &T {
        self.get(&indices)
    }
}

impl<T: PartialEq> PartialEq for Tensor<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order && self.entries == other.entries
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Nested<T> {
    List(Vec<Self>),
    Entry(T),
}

fn nest<T>(entries: &[T], dimension: usize, order: usize) -> Nested<&T> {
    match order {
        0 => Nested::Entry(&entries[0]),
        _ => Nested::List(
            entries
                .chunks(entries.len() / dimension)
                .map(|chunk| nest(chunk, dimension, order - 1))
                .collect(),
        ),
    }
}

impl<T> Nested<T> {
    fn flatten(self) -> Option<Tensor<T>> {
        let items = match self {
            Self::Entry(entry) => {
                return Some(Tensor {
                    dimension: 1,
                    order: 0,
                    entries: vec![entry],
                });
            }
            Self::List(items) => items
                .into_iter()
                .map(Self::flatten)
                .collect::<Option<Vec<_>>>()?,
        };
        let (dimension, order) = (items.len(), items.first()?.order);
        let is_square = items
            .iter()
            .all(|item| item.order == order && (order == 0 || item.dimension == dimension));
        is_square.then(|| Tensor {
            dimension,
            order: order + 1,
            entries: items.into_iter().flat_map(|item| item.entries).collect(),
        })
    }
}

impl<T: Serialize> Serialize for Tensor<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        nest(&self.entries, self.dimension, self.order).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Tensor<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Nested::deserialize(deserializer)?.flatten().ok_or_else(|| {
            serde::de::Error::custom("a tensor's axes must all have the same length")
        })
    }
}
