//! Proof that a prior's integral is infinite, from its order of growth towards an end or a pole.
//!
//! One parameter runs out along τ → ∞ while the others fill a small box, so the region has a volume. The integrand
//! there is enclosed by a [`Tail`], after the algebra has cancelled what cancels exactly.

use std::cmp::Ordering;

use indexmap::IndexSet;

use crate::algebra::Algebra;
use crate::definition::{Domain, Inequality};
use crate::expr::{Expr, Func, Name, Node};
use crate::real::Interval;
use crate::tape::Tape;
use crate::tape::enclosure::{Enclosure, Tail};

/// Enough terms for the leading ones to cancel.
type Detailed = Tail<4>;

const TAU: &str = "#tau";
/// Where τ starts.
const START: f64 = 1e30;
/// The half-width of the box, relative to the size of its centre.
const WIDTH: f64 = 1e-9;
/// From this argument on, the remainder of each expansion below is smaller than its last term's power of x.
const LARGE: f64 = 1e6;
/// That holds for Bessel functions up to this order.
const MAX_ORDER: i64 = 8;
/// The most ends and poles that are tried on one axis.
const MAX_PLACES: usize = 8;
/// The work allowed to the algebra for one sum.
const BUDGET: i64 = 200_000;

/// A way out along one axis: the parameter as a function of τ, and the size of its derivative.
struct Approach {
    place: Expr,
    jacobian: Expr,
}

/// Both infinities, and both sides of each place where an inequality or a base in `density` vanishes.
fn approaches(domain: &Domain, density: &Expr, name: &str) -> Vec<Approach> {
    let base = |part: &Expr| match part.node() {
        Node::Power([base, exponent]) if exponent.as_integer().is_none_or(|power| power < 0) => {
            Some(base.clone())
        }
        _ => None,
    };
    let bases = density.subexpressions().into_iter().filter_map(base);
    let vanishing = domain
        .inequalities
        .iter()
        .map(Inequality::excess)
        .chain(bases)
        .filter(|expr| expr.mentions(name));
    let factors = vanishing
        .flat_map(|expr| expr.factors().to_vec())
        .filter(|factor| factor.mentions(name));
    let places: IndexSet<Expr> = factors
        .filter_map(|factor| factor.solve(name, 0.into()))
        .flatten()
        .collect();

    let tau = Expr::symbol(TAU);
    let mut found = Vec::new();
    for side in [1, -1] {
        found.push(Approach {
            place: &tau * side,
            jacobian: 1.into(),
        });
        for place in places.iter().take(MAX_PLACES) {
            found.push(Approach {
                place: place + tau.pow(-1) * side,
                jacobian: tau.pow(-2),
            });
        }
    }
    found
}

/// The expansion of a function for large arguments, in which `rest` lies between −1 and 1.
fn expansion(function: Func, order: i64, x: &Expr, rest: &Expr) -> Option<Expr> {
    match function {
        Func::Polygamma if order == 1 => {
            Some(x.pow(-1) + x.pow(-2) / 2 + x.pow(-3) / 6 + rest * x.pow(-5))
        }
        Func::BesselI if order.abs() <= MAX_ORDER => {
            let mut term = Expr::from(1);
            let mut series = rest * x.pow(-3) + 1;
            for k in 1..=3 {
                term =
                    term * Expr::fraction((2 * k - 1) * (2 * k - 1) - 4 * order * order, 8 * k) / x;
                series = series + &term;
            }
            Some(x.exp() * series / (Expr::pi() * x * 2).sqrt())
        }
        _ => None,
    }
}

/// The inputs of an enclosure: the symbols, τ, and the remainders of expansions.
struct Region {
    names: Vec<Name>,
    values: Vec<Detailed>,
    algebra: Algebra,
}

impl Region {
    fn new(domain: &Domain, point: &[f64], binding: &[usize]) -> Self {
        let side = |axis: usize| {
            let [low, high] = domain.symbols[axis].interval();
            match axis {
                _ if binding.contains(&axis) => Interval::new(low, high),
                _ if axis < domain.dimension => {
                    Interval::around(point[axis], WIDTH * point[axis].abs())
                }
                _ => Interval::point(point[axis]),
            }
        };
        let sides = (0..point.len()).map(|axis| Detailed::constant(side(axis).into()));

        let algebra = Algebra::new(BUDGET);
        algebra.assume(algebra.symbol(TAU));
        Self {
            names: domain.names().into_iter().chain([TAU.into()]).collect(),
            values: sides
                .chain([Detailed::variable(START, f64::INFINITY)])
                .collect(),
            algebra,
        }
    }

    fn enclose(&self, expr: &Expr) -> Detailed {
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
        expr.rewrite(&mut |part| {
            let Node::Call(function, arguments) = part.node() else {
                return part;
            };
            let [order, x] = &arguments[..] else {
                return part;
            };

            let rest: Name = format!("#rest{}", self.names.len()).into();
            match order
                .as_integer()
                .and_then(|order| expansion(*function, order, x, &Expr::symbol(&rest)))
            {
                Some(expansion) if self.enclose(x).real_part().low() >= LARGE => {
                    self.names.push(rest);
                    self.values.push(Detailed::within(1.0));
                    expansion
                }
                _ => part,
            }
        })
    }

    /// Whether the approach stays inside the domain, and the integral of `density` along it is infinite.
    fn diverges(
        &mut self,
        domain: &Domain,
        density: &Expr,
        name: &str,
        approach: &Approach,
    ) -> bool {
        let along = |expr: &Expr| expr.replace(name, &approach.place);
        let holds = |excess: &Expr| {
            self.enclose(&self.cancelled(&along(excess))).sign() == Some(Ordering::Greater)
        };
        let mut excesses = domain.inequalities.iter().map(Inequality::excess);
        if !excesses.all(|excess| !excess.mentions(name) || holds(&excess)) {
            return false;
        }

        // The other factors are the same all the way, and are not zero on almost any line.
        let varying = Expr::product(
            density
                .factors()
                .iter()
                .filter(|factor| factor.mentions(name))
                .cloned(),
        );
        let integrand = along(&varying) * &approach.jacobian;
        if self.enclose(&integrand).has_infinite_integral() {
            return true;
        }
        let expanded = self.expanded(&integrand);
        self.enclose(&self.cancelled(&expanded))
            .has_infinite_integral()
    }
}

/// Whether the integral of `density` over `domain` is proved infinite, near a line through `point`.
/// The constants at the places `binding` take their whole ranges. The value of any other is of no account.
pub(super) fn has_infinite_end(
    domain: &Domain,
    density: &Expr,
    point: &[f64],
    binding: &[usize],
) -> bool {
    let mut region = Region::new(domain, point, binding);
    domain.parameters().iter().any(|name| {
        approaches(domain, density, name)
            .iter()
            .any(|approach| region.diverges(domain, density, name, approach))
    })
}
