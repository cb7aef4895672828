//! Geometry on the dual numbers of a caller.
//!
//! A derived tensor becomes a [`CompiledTensor`], which a caller evaluates on dual numbers to differentiate through it.
//! In the other direction, a [`Divergence`] is a caller's generic code. The library runs it on hyper-dual numbers for
//! its mixed [`derivatives`], from which a [`DivergenceAt`] gives the connections and curvature.

mod derivatives;
mod divergence;
mod tensor;

pub use divergence::{Divergence, DivergenceAt};
pub use tensor::CompiledTensor;
