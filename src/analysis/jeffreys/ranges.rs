//! A domain as the limits of an iterated integral, by Fourier–Motzkin elimination.

use indexmap::IndexSet;

use crate::algebra::{Algebra, Exact};
use crate::budget;
use crate::definition::{Domain, Variable};
use crate::expr::{Expr, Func};

#[derive(Clone, Copy)]
enum Side {
    Lower,
    Upper,
}

/// A range for each parameter, in terms of those before it. So p > 0, q > 0, p + q < 1 gives 0 < p < 1, 0 < q < 1 − p.
///
/// `None` unless each inequality is linear in the last parameter that it has, with a slope of known sign.
pub(super) fn nested_ranges(domain: &Domain, algebra: &Algebra) -> Option<Vec<Variable>> {
    // What must be positive, and has not yet been made an end.
    let mut excesses: Vec<Exact<'_>> = domain
        .inequalities
        .iter()
        .map(|inequality| algebra.import(&inequality.excess()))
        .collect();

    let mut variables = Vec::new();
    for name in domain.parameters().into_iter().rev() {
        let x = algebra.symbol(&name);
        let mut lower = Vec::new();
        let mut upper = Vec::new();
        for excess in excesses.extract_if(.., |excess| excess.depends_on(&[x])) {
            let [constant, slope] = excess.coefficients(x)?[..] else {
                return None;
            };
            let ends = if slope.sign()?.is_lt() {
                &mut upper
            } else {
                &mut lower
            };
            ends.push(-constant / slope);
        }

        // There is room for x wherever each lower end is below each upper one. So the list can grow quadratically.
        for low in &lower {
            budget::check().ok()?;
            excesses.extend(upper.iter().map(|high| *high - *low));
        }
        variables.push(Variable {
            name,
            bounds: [
                tightest(&lower, Side::Lower)?,
                tightest(&upper, Side::Upper)?,
            ],
            is_discrete: false,
        });
    }

    variables.reverse();
    Some(variables)
}

/// The bound that `ends` make together, which is `None` if there are none. It fails if one of them has no formula.
fn tightest(ends: &[Exact<'_>], side: Side) -> Option<Option<Expr>> {
    let is_looser = |end: Exact<'_>, other: Exact<'_>| {
        (end - other).sign().is_some_and(|sign| match side {
            Side::Lower => sign.is_lt(),
            Side::Upper => sign.is_gt(),
        })
    };
    let binding: IndexSet<Exact<'_>> = ends
        .iter()
        .copied()
        .filter(|end| !ends.iter().any(|other| is_looser(*end, *other)))
        .collect();

    let written: Vec<Expr> = binding
        .into_iter()
        .map(Exact::to_expr)
        .collect::<Option<_>>()?;
    let extreme = match side {
        Side::Lower => Func::Max,
        Side::Upper => Func::Min,
    };
    Some(
        written
            .into_iter()
            .reduce(|a, b| Expr::call(extreme, [a, b])),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    fn ranges(parameters: [&str; 2], constraint: &str) -> Option<Vec<String>> {
        let model = Model::from_potential("p^2 + q^2")
            .parameters(parameters)
            .constraints([constraint])
            .build()
            .unwrap();
        let domain = &model.engine().definition.domain;
        let variables = nested_ranges(domain, &domain.algebra_of_point(100_000))?;
        Some(variables.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn a_triangle_is_nested() {
        let found = ranges(["p > 0", "q > 0"], "p + q < 1").unwrap();
        assert_eq!(found, ["p in (0, 1)", "q in (0, 1 - p)"]);
    }

    #[test]
    fn a_disc_is_not() {
        assert_eq!(ranges(["p", "q"], "p^2 + q^2 < 1"), None);
    }
}
