//! Sums and integrals in closed form.
//!
//! A [`Family`] is a density with its parameters, and gives the expectations of products of its scores. Where the log
//! density separates, it reads them off ([`exponential`]). Otherwise it asks a [`Measure`], which integrates over one
//! [`Axis`](axis::Axis) after another, by the first of these methods that applies:
//!
//! | Integrand | Method |
//! |---|---|
//! | A support that lies on either side of its end | Each of two [`cases`], by the methods below |
//! | A polynomial times the exponential of a quadratic | Completing the square: [`gaussian`] |
//! | A sum over whole numbers | Term by term ([`series`]), or as a [`hypergeometric`], [`dirichlet`] or [`lagrange`] series |
//! | The exponential of a sinusoid, over a period | Bessel functions: [`circle`] |
//! | Most densities | A [`substitution`] that leaves [`standard`] integrals: gamma, beta, Gaussian and Bessel |
//! | A rational function, or one of cos x and sin x | Partial fractions of [`polynomial`]s: [`rational`], [`circle`] |
//! | An even function, on a half-line | Reflection onto the whole line, and then a substitution |
//! | One that needs rarer functions | A substitution into the rest of the standard table |
//! | Two kinks that may lie in either order | Each [`ordering`], by a substitution |
//!
//! Partial fractions, reflection and orderings serve only the innermost axis.
//!
//! A method gives `None` where it does not apply, as its [`scope`] often shows at once,
//! or the algebra's budget runs out. What must be positive for its
//! integral to converge is added to a list of [`Conditions`], which stays with the result.

mod axis;
mod cases;
mod circle;
mod conditions;
mod dirichlet;
mod exponential;
mod family;
mod gaussian;
mod hypergeometric;
mod lagrange;
mod measure;
mod ordering;
mod polynomial;
mod rational;
mod scope;
mod series;
mod standard;
mod substitution;
#[cfg(test)]
mod tests;

pub(crate) use conditions::Conditions;
pub(crate) use exponential::Exponential;
pub(crate) use family::Family;
pub(crate) use measure::{Measure, Technique};
pub(crate) use substitution::StandardForm;
