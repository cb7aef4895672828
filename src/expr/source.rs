//! A piece of the user's text, at which errors can point.

use std::ops::Range;

use crate::error::{Error, Result};

/// The longest text of one expression, in bytes.
const MAX_LENGTH: usize = 1 << 20;

/// A piece of the user's text, and what to call it in an error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SourceText<'a> {
    pub label: &'a str,
    pub text: &'a str,
}

impl SourceText<'_> {
    /// Makes `error` point at `span`, unless it already points somewhere.
    pub(crate) fn blame(&self, error: Error, span: Range<usize>) -> Error {
        error.located(self.label, self.text, span)
    }

    /// Makes `error` point at the whole text, unless it already points somewhere.
    pub(crate) fn blame_all(&self, error: Error) -> Error {
        self.blame(error, 0..self.text.len())
    }

    pub(super) fn check_length(&self) -> Result<()> {
        if self.text.len() > MAX_LENGTH {
            return Err(Error::limit(format!(
                "{} is longer than the limit of {MAX_LENGTH} bytes",
                self.label
            )));
        }
        Ok(())
    }
}
