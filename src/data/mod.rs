//! Observations, and means over them.
//!
//! A `DataReader` turns a CSV file into [`Data`], which is named columns of numbers. [`Rows`] are the columns that
//! one model uses, with weights. Their distinct covariates form a [`Design`], over which a conditional model's tensors
//! are averaged. A [`RowMean`] averages an expression and its gradient over rows, and [`SufficientStatistics`] give
//! the same mean without a pass over the rows, where the expression allows it.

mod columns;
mod design;
mod mean;
#[cfg(feature = "csv")]
mod reader;
mod rows;
mod sufficient;

pub use columns::Data;
pub(crate) use design::{Design, DesignRow};
pub(crate) use mean::{RowMean, ValueAndGradient};
#[cfg(feature = "csv")]
pub use reader::DataReader;
pub(crate) use rows::Rows;
pub(crate) use sufficient::SufficientStatistics;
