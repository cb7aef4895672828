//! Names for the subexpressions that formulas share.
