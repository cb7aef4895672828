//! The arrays that hold quantities.

use std::ops::Index;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An array with the same length on every axis. Index it as `tensor[[i, j, k]]`, and a scalar as `tensor[[]]`.
/// It is serialised as nested lists.
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// let cubic = Model::from_catalogue("normal")?.formulas().get(Quantity::Cubic)?;
/// assert_eq!((cubic.order(), cubic.dimension()), (3, 2));
/// assert_eq!(cubic.entries().len(), 8);
/// assert_eq!(cubic[[1, 1, 1]].to_string(), "8/sigma^3");
/// assert_eq!(cubic.get(&[0, 0, 1]), &cubic[[1, 0, 0]]);
/// # Ok::<(), divgeo::Error>(())
/// ```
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
    ///
    /// If there are too few or too many indices, or one is out of range.
    pub fn get(&self, indices: &[usize]) -> &T {
        assert!(
            indices.len() == self.order && indices.iter().all(|index| *index < self.dimension),
            "no entry {indices:?} in this tensor"
        );

        let flat = indices
            .iter()
            .fold(0, |flat, index| flat * self.dimension + index);
        &self.entries[flat]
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

    /// The rows of a matrix.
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

impl<T: Clone> Tensor<Option<T>> {
    /// The array, unless an entry is missing.
    pub(crate) fn complete(&self) -> Option<Tensor<T>> {
        self.try_map(|entry| entry.clone().ok_or(())).ok()
    }
}

impl Tensor<f64> {
    pub(crate) fn matrix(&self) -> nalgebra::DMatrix<f64> {
        nalgebra::DMatrix::from_row_slice(self.dimension, self.dimension, &self.entries)
    }
}

impl<T, const N: usize> Index<[usize; N]> for Tensor<T> {
    type Output = T;

    /// # Panics
    ///
    /// As [`Tensor::get`] does.
    fn index(&self, indices: [usize; N]) -> &T {
        self.get(&indices)
    }
}

impl<T: PartialEq> PartialEq for Tensor<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order && self.entries == other.entries
    }
}

/// An array as it is serialised.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Nested<T> {
    List(Vec<Self>),
    Entry(T),
}

/// `entries` as lists that are `order` deep.
fn nest<T>(entries: &[T], dimension: usize, order: usize) -> Nested<&T> {
    if order == 0 {
        return Nested::Entry(&entries[0]);
    }

    let slices = entries.chunks(entries.len() / dimension);
    Nested::List(
        slices
            .map(|slice| nest(slice, dimension, order - 1))
            .collect(),
    )
}

impl<T> Nested<T> {
    /// `None` unless all the lists have one length, and all the entries one depth.
    fn flatten(self) -> Option<Tensor<T>> {
        match self {
            Self::Entry(entry) => Some(Tensor {
                dimension: 1,
                order: 0,
                entries: vec![entry],
            }),
            Self::List(items) => stack(
                items
                    .into_iter()
                    .map(Self::flatten)
                    .collect::<Option<_>>()?,
            ),
        }
    }
}

/// The array whose first index chooses among `slices`, if their axes are as long as there are slices.
fn stack<T>(slices: Vec<Tensor<T>>) -> Option<Tensor<T>> {
    let dimension = slices.len();
    let order = slices.first()?.order;
    let fits =
        |slice: &Tensor<T>| slice.order == order && (order == 0 || slice.dimension == dimension);
    if !slices.iter().all(fits) {
        return None;
    }

    Some(Tensor {
        dimension,
        order: order + 1,
        entries: slices.into_iter().flat_map(|slice| slice.entries).collect(),
    })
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
