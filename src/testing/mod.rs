//! What the unit tests of several folders share.

pub(crate) mod expressions;
