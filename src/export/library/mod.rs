//! The functions that exported files bring along, written once for all languages.
//!
//! They are in a subset of Python, so that they can be run as they stand. [`code`](super::code) describes the subset,
//! and translates what a file uses. A function may call those above it, in its own file or in one listed earlier.

pub(super) mod accuracy;

/// What every language has, in Python.
pub(super) const PRIMITIVES: &str = include_str!("primitives.py");

/// Code that also runs on whole arrays.
pub(super) const ELEMENTWISE: &[&str] = &[
    include_str!("sign.py"),
    include_str!("gamma.py"),
    include_str!("polygamma.py"),
    include_str!("zeta.py"),
    include_str!("erf.py"),
    include_str!("incomplete.py"),
    include_str!("bessel.py"),
    include_str!("expint.py"),
    include_str!("lerch.py"),
    include_str!("hypergeometric.py"),
    include_str!("lambert.py"),
    include_str!("orders.py"),
    include_str!("higher_orders.py"),
    include_str!("quadrature.py"),
];

/// Code that runs on one point at a time, in every language.
pub(super) const SCALAR: &[&str] = &[
    include_str!("extended.py"),
    include_str!("extended_elementary.py"),
    include_str!("extended_gamma.py"),
    include_str!("extended_special.py"),
    include_str!("extended_lerch.py"),
    include_str!("extended_hypergeometric.py"),
];
