//! A parameter or constant with its range, and the primes that mark the second point of a divergence.

use crate::expr::{Comparison, Condition, Expr, Name};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// A parameter or a constant.
#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub name: Name,
    /// The lower and upper bound, each with whether it is strict.
    pub bounds: [Option<(Expr, bool)>; 2],
    /// Whether it takes only whole values, as the end of a discrete support does.
    pub is_integer: bool,
    /// Whether its range wraps round.
    pub is_periodic: bool,
}

impl Symbol {
    /// One that ranges over the whole line.
    pub(crate) fn free(name: Name) -> Self {
        Self {
            name,
            bounds: [None, None],
            is_integer: false,
            is_periodic: false,
        }
    }

    pub(crate) fn lower(&self) -> Option<&Expr> {
        let [lower, _] = &self.bounds;
        lower.as_ref().map(|(bound, _)| bound)
    }

    pub(crate) fn upper(&self) -> Option<&Expr> {
        let [_, upper] = &self.bounds;
        upper.as_ref().map(|(bound, _)| bound)
    }

    /// Applies `change` to each bound.
    pub(super) fn change_bounds(&mut self, change: impl Fn(&Expr) -> Expr) {
        for (bound, _) in self.bounds.iter_mut().flatten() {
            *bound = change(bound);
        }
    }

    /// Its range as conditions, each with the symbol on the left.
    pub(crate) fn inequalities(&self) -> impl Iterator<Item = Condition> + use<> {
        let condition = |bound: &Option<(Expr, bool)>, weak, strict| {
            let (bound, is_strict) = bound.clone()?;
            let comparison = if is_strict { strict } else { weak };
            Some(Condition::new(Expr::symbol(&self.name), comparison, bound))
        };

        let [lower, upper] = &self.bounds;
        let lower = condition(lower, Comparison::AtLeast, Comparison::Greater);
        let upper = condition(upper, Comparison::AtMost, Comparison::Less);
        lower.into_iter().chain(upper)
    }

    /// Its bounds as numbers, infinite where there are none or they depend on other symbols.
    pub(crate) fn interval(&self) -> [f64; 2] {
        [
            self.lower().and_then(value).unwrap_or(f64::NEG_INFINITY),
            self.upper().and_then(value).unwrap_or(f64::INFINITY),
        ]
    }
}

/// The value of a bound, if it has no symbols.
fn value(bound: &Expr) -> Option<f64> {
    let ball = Tape::compile(std::slice::from_ref(bound), &[]).eval::<Ball>(&[])[0];
    ball.is_valid().then(|| ball.mid())
}

/// The names of `symbols`, in order.
pub(super) fn names_of<'s>(symbols: impl IntoIterator<Item = &'s Symbol>) -> Vec<Name> {
    let symbols = symbols.into_iter();
    symbols.map(|symbol| symbol.name.clone()).collect()
}

/// The name of a parameter at the second point of a divergence.
pub(crate) fn primed(name: &str) -> Name {
    format!("{name}'").into()
}

/// `expr` with a prime on each of the `parameters`.
pub(super) fn with_primes(expr: &Expr, parameters: &[Name]) -> Expr {
    expr.substitute(|name| {
        let is_parameter = parameters.iter().any(|parameter| &**parameter == name);
        is_parameter.then(|| Expr::symbol(&primed(name)))
    })
}

/// `expr` where the two points of a divergence meet.
pub(crate) fn on_diagonal(expr: &Expr) -> Expr {
    expr.substitute(|name| name.strip_suffix('\'').map(Expr::symbol))
}
