//! The entries of a tensor that its symmetry leaves distinct.

use crate::geometry::{Quantity, Tensor};

pub(super) struct Entry<'n, T> {
    /// The parameter that each index stands for.
    pub indices: Vec<&'n str>,
    pub value: T,
}

impl<T> Entry<'_, T> {
    /// A scalar is shown even where it is zero.
    pub(super) fn is_scalar(&self) -> bool {
        self.indices.is_empty()
    }
}

pub(super) fn distinct_entries<'n, T: Clone>(
    quantity: Quantity,
    tensor: &Tensor<T>,
    parameters: &'n [String],
) -> impl Iterator<Item = Entry<'n, T>> {
    quantity
        .shape()
        .distinct(parameters.len())
        .map(move |at| Entry {
            indices: at.iter().map(|index| parameters[*index].as_str()).collect(),
            value: tensor.get(&at).clone(),
        })
}
