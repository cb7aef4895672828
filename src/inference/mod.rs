//! Inference as geometry: data files, fits, optimisers, projections, error exponents and finite alphabets.

mod data;

pub use data::{Data, DataReader};
