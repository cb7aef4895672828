//! Geometry on the dual numbers of a caller.
