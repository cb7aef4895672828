//! The one reader for data files: CSV as spreadsheets, R and pandas save it.
//!
//! The bytes are decoded as [`text`], and a [`preview`] of its start is split with each separator in turn. [`detect`]
//! finds the header there, which gives the file's [`layout`]. The [`DataReader`] then streams the rows and parses each
//! needed [`cell`]. It watches for two faults that are valid CSV: stray [`quotes`], and rows of [`totals`].

mod cell;
mod detect;
mod layout;
mod preview;
mod quotes;
mod stream;
mod text;
mod totals;

pub use stream::DataReader;
