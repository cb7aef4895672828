//! Proof that a prior's integral is infinite, from its order of growth towards an end or a pole.
//!
//! One parameter runs out along τ → ∞ while the others fill a small box, so the region has a volume. The integrand
//! there is enclosed by a [`Tail`], after the algebra has cancelled what cancels exactly.

use std::cmp::Ordering;

use indexmap::IndexSet;

use crate::algebra::Algebra;
use crate::budget;
use crate::definition::Domain;
use crate::error::Result;
use crate::expr::{Condition, Expr, Func, Name, Node};
use crate::real::Interval;
use crate::tape::Tape;
use crate::tape::enclosure::{Enclosure, Tail};

/// An enclosure with enough terms for the leading ones to cancel.
type Asymptotic = Tail<4>;

const TAU: &str = "#tau";
/// Where τ starts. It is so far out that a leading term outweighs the rest, whatever their coefficients.
const START: f64 = 1e30;
/// The half-width of the box, relative to the size of its centre. A small one keeps the bounds tight.
const WIDTH: f64 = 1e-9;
/// The least argument at which the remainders in [`expansion`] are within their stated bounds.
const LARGE: f64 = 1e6;
/// The highest order of a Bessel function for which that holds. There the next term is about 3×10⁴/x⁴.
const MAX_ORDER: i64 = 8;
/// The terms of a Bessel function's expansion after the first.
const BESSEL_TERMS: i64 = 3;
/// The most ends and poles that are tried on one axis.
const MAX_PLACES: usize = 8;
/// The algebra's work on one sum, in counted operations.
const BUDGET: i64 = 200_000;

/// Whether the integral of `density` over `domain` is proved infinite, near a line through `point`.
///
/// `binding` has the axes of the constants that may affect convergence, for which the proof covers their whole ranges.
/// Any other constant only scales the integral, and keeps its value in `point`.
pub(super) fn has_infinite_end(
    domain: &Domain,
    density: &Expr,
    point: &[f64],
    binding: &[usize],
) -> Result<bool> {
    let mut region = Region::new(domain, point, binding);
    for name in domain.parameters() {
        for approach in approaches(domain, density, &name) {
            budget::check()?;
            if region.stays_inside(domain, &approach) && region.diverges(density, &approach) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// A way out along one axis, as τ → ∞.
struct Approach {
    parameter: Name,
    /// The parameter's value, as a function of τ.
    value: Expr,
    /// The size of that function's derivative.
    jacobian: Expr,
}

impl Approach {
    /// `expr` as a function of τ.
    fn along(&self, expr: &Expr) -> Expr {
        expr.replace(&self.parameter, &self.value)
    }
}

/// The ways to both infinities, and to each of the [`singular_places`] from both sides.
fn approaches(domain: &Domain, density: &Expr, parameter: &Name) -> Vec<Approach> {
    let places = singular_places(domain, density, parameter);
    let tau = Expr::symbol(TAU);

    let mut found = Vec::new();
    for side in [1, -1] {
        found.push(Approach {
            parameter: parameter.clone(),
            value: &tau * side,
            jacobian: 1.into(),
        });
        for place in places.iter().take(MAX_PLACES) {
            found.push(Approach {
                parameter: parameter.clone(),
                value: place + tau.pow(-1) * side,
                jacobian: tau.pow(-2),
            });
        }
    }
    found
}

/// The values of `parameter` at which the domain ends, or `density` may have a pole.
fn singular_places(domain: &Domain, density: &Expr, parameter: &str) -> IndexSet<Expr> {
    let mut vanishing: Vec<Expr> = domain.inequalities.iter().map(Condition::excess).collect();
    for part in density.subexpressions() {
        if let Node::Power([base, exponent]) = part.node()
            && exponent.as_integer().is_none_or(|power| power < 0)
        {
            vanishing.push(base.clone());
        }
    }

    vanishing
        .iter()
        .flat_map(Expr::factors)
        .filter(|factor| factor.mentions(parameter))
        .filter_map(|factor| factor.solve(parameter, 0.into()))
        .flatten()
        .collect()
}

/// The asymptotic series of `function`(`order`, `x`) for x ≥ [`LARGE`], with a remainder whose factor `rest` is
/// between −1 and 1. Only the trigamma function and Bessel's I have one here.
fn expansion(function: Func, order: i64, x: &Expr, rest: &Expr) -> Option<Expr> {
    match function {
        // DLMF 5.15.8, whose next term is −1/(30 x⁵).
        Func::Polygamma if order == 1 => {
            Some(x.pow(-1) + x.pow(-2) / 2 + x.pow(-3) / 6 + rest * x.pow(-5))
        }
        // DLMF 10.40.1: I_ν(x) ~ eˣ/√(2πx) Σ t_k, with t_0 = 1 and t_k = t_(k−1) ((2k − 1)² − 4ν²)/(8k x).
        Func::BesselI if (-MAX_ORDER..=MAX_ORDER).contains(&order) => {
            let mut term = Expr::from(1);
            let mut series = rest * x.pow(-BESSEL_TERMS) + 1;
            for k in 1..=BESSEL_TERMS {
                let odd = 2 * k - 1;
                term = term * Expr::fraction(odd * odd - 4 * order * order, 8 * k) / x;
                series += &term;
            }
            Some(x.exp() * series / (Expr::pi() * x * 2).sqrt())
        }
        _ => None,
    }
}

/// The inputs of an enclosure: the domain's symbols, τ, and the remainders of expansions.
struct Region {
    names: Vec<Name>,
    values: Vec<Asymptotic>,
    algebra: Algebra,
}

impl Region {
    fn new(domain: &Domain, point: &[f64], binding: &[usize]) -> Self {
        let mut values = Vec::new();
        for (axis, centre) in point.iter().copied().enumerate() {
            let side = if binding.contains(&axis) {
                let [low, high] = domain.symbols[axis].interval();
                Interval::new(low, high)
            } else if axis < domain.dimension {
                Interval::around(centre, WIDTH * centre.abs())
            } else {
                Interval::point(centre)
            };
            values.push(Asymptotic::constant(side.into()));
        }

        let mut names = domain.names();
        names.push(TAU.into());
        values.push(Asymptotic::variable(START, f64::INFINITY));

        let algebra = Algebra::new(BUDGET);
        algebra.assume(algebra.symbol(TAU));
        Self {
            names,
            values,
            algebra,
        }
    }

    /// Whether the domain's inequalities are proved to hold all along `approach`.
    fn stays_inside(&self, domain: &Domain, approach: &Approach) -> bool {
        let holds = |excess: Expr| {
            let along = self.cancelled(&approach.along(&excess));
            self.enclose(&along).sign() == Some(Ordering::Greater)
        };
        let excesses = domain.inequalities.iter().map(Condition::excess);
        excesses
            .filter(|excess| excess.mentions(&approach.parameter))
            .all(holds)
    }

    /// Whether the integral of `density` along `approach` is proved infinite.
    fn diverges(&mut self, density: &Expr, approach: &Approach) -> bool {
        // The other factors are the same all the way, and are not zero on almost any line.
        let varying = density
            .factors()
            .iter()
            .filter(|factor| factor.mentions(&approach.parameter))
            .cloned();
        let integrand = approach.along(&Expr::product(varying)) * &approach.jacobian;
        if self.enclose(&integrand).has_infinite_integral() {
            return true;
        }

        let expanded = self.expanded(&integrand);
        self.enclose(&self.cancelled(&expanded))
            .has_infinite_integral()
    }

    fn enclose(&self, expr: &Expr) -> Asymptotic {
        Tape::compile(std::slice::from_ref(expr), &self.names).enclose(&self.values)[0]
    }

    /// `expr` with its sums in normal form, so that (1 − 1/τ) − 1 is not formed by subtraction.
    fn cancelled(&self, expr: &Expr) -> Expr {
        expr.rewrite(&mut |part| {
            if !matches!(part.node(), Node::Sum(_)) || !part.mentions(TAU) {
                return part;
            }
            self.algebra
                .afresh(BUDGET, || self.algebra.import(&part).to_plain_expr())
                .unwrap_or(part)
        })
    }

    /// `expr` with expansions for the special functions whose leading terms a metric tends to cancel.
    fn expanded(&mut self, expr: &Expr) -> Expr {
        expr.rewrite(&mut |part| self.expand_call(&part).unwrap_or(part))
    }

    /// The [`expansion`] of `call`, if it has one and its argument is large. Its remainder becomes a new input.
    fn expand_call(&mut self, call: &Expr) -> Option<Expr> {
        let Node::Call(function, arguments) = call.node() else {
            return None;
        };
        let [order, x] = &arguments[..] else {
            return None;
        };
        let rest: Name = format!("#rest{}", self.names.len()).into();
        let series = expansion(*function, order.as_integer()?, x, &Expr::symbol(&rest))?;

        let is_large = self.enclose(x).real_part().low() >= LARGE;
        if !is_large {
            return None;
        }
        self.names.push(rest);
        self.values.push(Asymptotic::within(1.0));
        Some(series)
    }
}
