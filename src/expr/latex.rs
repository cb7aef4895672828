//! Trees to LaTeX.
