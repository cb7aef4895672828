//! An exported function in no language yet: its tests, and the forms that it tries in turn.
//!
//! A routine does this at each point:
//!
//! 1. Unless all its `conditions` hold, every entry is NaN.
//! 2. Unless all of `support` holds, every entry is −∞.
//! 3. The first [`Form`] that accepts its own result gives all the entries.
//! 4. If none does, every entry is NaN.
//!
//! A condition that is too delicate to compare in doubles is not among `conditions`, but among each form's checks. For
//! speed, the code lets the first form make the tests of steps 1 and 2 along with its own.
//!
//! In a form, a call of `Func::Integral` is the sum of its argument over the [`Rows`]. `Func::Grouped` is a pair of
//! parentheses that must be kept. Otherwise a sum or a product may be taken in any order.

use crate::expr::{Condition, Expr, Name};
use crate::geometry::Tensor;
use crate::integrate::trapezoid::{Effort, Nodes};

/// The bound on its error at which a form accepts an entry, relative to the entry or its scale. The promise is 10⁻⁹.
pub(super) const TOLERANCE: f64 = 5e-10;

pub(super) struct Routine {
    pub name: String,
    /// One sentence for its user, on what it returns.
    pub summary: String,
    /// The arguments that are numbers.
    pub arguments: Vec<Name>,
    /// What its forms sum over, if they do.
    pub rows: Option<Rows>,
    pub conditions: Vec<Test>,
    pub support: Vec<Test>,
    /// There is at least one, and all have the same shape.
    pub forms: Vec<Form>,
}

impl Routine {
    pub(super) fn has_quadrature(&self) -> bool {
        self.forms.iter().any(|form| !form.quadratures.is_empty())
    }
}

/// Something that must be true of a point. It is false if either side is NaN.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    Holds(Condition),
    IsWhole(Expr),
}

/// One way to compute all the entries.
pub(super) struct Form {
    /// What tells its function from the routine's others, in lower-case ASCII, as `series`. It need not be distinct.
    pub label: &'static str,
    /// One sentence for a reader of the code, on where it serves. It may hold the user's names.
    pub purpose: String,
    pub entries: Tensor<Expr>,
    pub arithmetic: Arithmetic,
    /// What gives the symbols of [`Quadrature::results`] in its formulas.
    pub quadratures: Vec<Quadrature>,
}

/// A formula as it is to be computed, and one that bounds its error.
#[derive(Clone, PartialEq)]
pub(super) struct Approximate {
    pub value: Expr,
    pub error: Expr,
}

/// Integrals or sums that one loop finds.
#[derive(Clone)]
pub(super) struct Quadrature {
    pub binders: Vec<Expr>,
    /// The arguments and columns that they depend on.
    pub arguments: Vec<Name>,
    pub nodes: Nodes,
    pub effort: Effort,
    /// Whether its results may be divided by the exponential of its [shift](Quadrature::shift), to keep them in range.
    pub is_shifted: bool,
    /// As in [`Integrands`](crate::integrate::trapezoid::Integrands). Each level is the least that it may be.
    pub terms: Vec<Approximate>,
    pub levels: Vec<Expr>,
}

impl Quadrature {
    /// The symbols for the value and the error of the binder at `index`, in a form's quadrature at `place`.
    pub(super) fn results(place: usize, index: usize) -> [Name; 2] {
        ["value", "error"].map(|own| format!("#{own} {place} {index}").into())
    }

    /// The symbol for the shift of a form's quadrature at `place`.
    pub(super) fn shift(place: usize) -> Name {
        format!("#shift {place}").into()
    }
}

/// How a form is computed, and how it knows whether to accept the result.
pub(super) enum Arithmetic {
    /// In doubles. It accepts if all the `checks` hold, each of which is false if either side is NaN.
    Double { checks: Vec<Condition> },
    /// In numbers of over 60 digits, which have an exponent that does not overflow and carry their own error.
    /// It accepts if each entry's error is within [`TOLERANCE`] of the entry or of its scale, as a double.
    Extended { scales: Tensor<Expr> },
}

/// The rows of a design. The names are those of its columns, which appear only inside sums over the rows.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rows {
    /// The caller passes each column as a vector, after the other arguments.
    Arguments(Vec<Name>),
    /// The file holds them, one list of values for each name.
    Stored {
        names: Vec<Name>,
        columns: Vec<Vec<f64>>,
    },
}
