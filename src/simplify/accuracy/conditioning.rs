//! Other spellings of a density, which keep their digits in its tails and show its kinks.

use crate::expr::{Comparison, Expr, Func, Node};

/// `expr` without the spellings that cancel in a tail or hide a kink, such as 1 + erf(x) and sqrt(x²).
pub(crate) fn well_conditioned(expr: &Expr) -> Expr {
    expr.rewrite(&mut |part| match part.node() {
        Node::Sum(terms) => without_cancellation(terms).unwrap_or(part),
        Node::Power([base, exponent]) if exponent.as_integer().is_none() => {
            with_absolute_values(base, exponent)
        }
        _ => part,
    })
}

/// The sum of `terms`, if it is one of those that are known to cancel.
pub(super) fn without_cancellation(terms: &[Expr]) -> Option<Expr> {
    if let Some(better) = with_conjugate(terms) {
        return Some(better);
    }
    let [a, b] = terms else {
        return None;
    };
    complement(a, b)
        .or_else(|| complement(b, a))
        .or_else(|| normal_mass(a, b))
        .or_else(|| normal_mass(b, a))
}

/// `constant` + `other` as `constant`·(1 ± t), if there is a form of 1 ± t that does not cancel.
fn complement(constant: &Expr, other: &Expr) -> Option<Expr> {
    constant.as_number()?;
    let ratio = other / constant;
    if let Some(better) = one_plus_sine(&ratio) {
        return Some(better * constant);
    }

    let better = if ratio.looks_negative() {
        one_minus(&-ratio)?
    } else {
        one_plus(&ratio)?
    };
    Some(better * constant)
}

/// 1 + `term`, if that is u/√(u² + c), which tends to −1 in a tail.
fn one_plus_sine(term: &Expr) -> Option<Expr> {
    term.factors().iter().find_map(|reciprocal| {
        let root = reciprocal.pow(-1);
        radicand(&root)?;

        let u = Expr::product(without(term.factors(), reciprocal));
        Some(with_conjugate(&[root, u])? * reciprocal)
    })
}

/// 1 + erf x = erfc(−x), 1 + tanh x = 2/(1 + e⁻²ˣ) and 1 + cos x = 2cos²(x/2). `None` for any other `term`.
fn one_plus(term: &Expr) -> Option<Expr> {
    match term.node() {
        Node::Call(Func::Erf, x) => Some((-&x[0]).apply(Func::Erfc)),
        Node::Call(Func::Tanh, x) => Some(Expr::from(2) / ((&x[0] * -2).exp() + 1)),
        Node::Call(Func::Cos, x) => Some((&x[0] / 2).apply(Func::Cos).pow(2) * 2),
        _ => None,
    }
}

/// 1 − `term` with no subtraction, where that is erf x, Φ(x), tanh x, tanh² x, cos x or a/(a + b).
fn one_minus(term: &Expr) -> Option<Expr> {
    match term.node() {
        Node::Call(Func::Erf, x) => Some(x[0].apply(Func::Erfc)),
        Node::Call(Func::NormalCdf, x) => Some((-&x[0]).apply(Func::NormalCdf)),
        Node::Call(Func::Tanh, x) => Some(Expr::from(2) / ((&x[0] * 2).exp() + 1)),
        Node::Call(Func::Cos, x) => Some((&x[0] / 2).apply(Func::Sin).pow(2) * 2),
        Node::Power([base, exponent])
            if exponent.as_integer() == Some(2)
                && let Node::Call(Func::Tanh, x) = base.node() =>
        {
            Some(x[0].apply(Func::Cosh).pow(-2))
        }
        _ => {
            let factors = term.factors();
            factors.iter().find_map(|own| other_share(factors, own))
        }
    }
}

/// b/(a + b), if the product of `factors` is a/(a + b), and `reciprocal` is its factor 1/(a + b).
fn other_share(factors: &[Expr], reciprocal: &Expr) -> Option<Expr> {
    let total = reciprocal.pow(-1);
    let [first, second] = total.terms() else {
        return None;
    };

    let numerator = Expr::product(without(factors, reciprocal));
    if numerator == *first {
        Some(second / &total)
    } else if numerator == *second {
        Some(first / &total)
    } else {
        None
    }
}

/// `parts` less one copy of `left_out`, which may occur several times.
fn without(parts: &[Expr], left_out: &Expr) -> Vec<Expr> {
    let mut rest = parts.to_vec();
    if let Some(index) = rest.iter().position(|part| part == left_out) {
        rest.remove(index);
    }
    rest
}

/// A term as a coefficient times its last factor.
pub(crate) fn with_coefficient(term: &Expr) -> (Expr, &Expr) {
    let (last, others) = term.factors().split_last().expect("a term has a factor");
    (Expr::product(others.to_vec()), last)
}

/// Φ(b) − Φ(a) or erf(b) − erf(a), as a difference of the tails that are small there.
fn normal_mass(upper: &Expr, lower: &Expr) -> Option<Expr> {
    let (coefficient, upper) = with_coefficient(upper);
    let (lower_coefficient, lower) = with_coefficient(lower);
    let (Node::Call(function, b), Node::Call(lower_function, a)) = (upper.node(), lower.node())
    else {
        return None;
    };
    if function != lower_function || coefficient != -lower_coefficient {
        return None;
    }

    let right_tail: fn(Expr) -> Expr = match function {
        Func::NormalCdf => |x| (x / Expr::from(2).sqrt()).apply(Func::Erfc) / 2,
        Func::Erf => |x| x.apply(Func::Erfc),
        _ => return None,
    };

    // A stretch that lies mostly left of zero has the same mass as its mirror image.
    let side = (&a[0] + &b[0]).apply(Func::Estimate);
    let or_mirrored = |end: &Expr, opposite: &Expr| {
        Expr::branch(
            &side,
            Comparison::Greater,
            &0.into(),
            end.clone(),
            -opposite,
        )
    };
    let near = or_mirrored(&a[0], &b[0]);
    let far = or_mirrored(&b[0], &a[0]);
    Some((right_tail(near) - right_tail(far)) * coefficient)
}

/// Whether `square` is `root`², written whole or factor by factor.
fn is_square_of(square: &Expr, root: &Expr) -> bool {
    if *square == root.pow(2) || *square == (-root).pow(2) {
        return true;
    }

    let by_factors = Expr::product(root.factors().iter().map(|factor| factor.pow(2)));
    let expected = by_factors.factors();
    let found = square.factors();
    let unmatched = expected
        .iter()
        .fold(found.to_vec(), |rest, factor| without(&rest, factor));
    expected.len() == found.len() && unmatched.is_empty()
}

/// The base, if `term` is a square root.
fn radicand(term: &Expr) -> Option<&Expr> {
    match term.node() {
        Node::Power([base, exponent]) if *exponent == Expr::fraction(1, 2) => Some(base),
        _ => None,
    }
}

/// u + √(u² + c), which is c/(√(u² + c) − u) where u is negative.
fn with_conjugate(terms: &[Expr]) -> Option<Expr> {
    let root = terms.iter().find(|term| radicand(term).is_some())?;
    let u = Expr::sum(without(terms, root));

    let mut under_root = radicand(root)?.terms().to_vec();
    let square = under_root.iter().position(|term| is_square_of(term, &u))?;
    under_root.remove(square);
    let c = Expr::sum(under_root);
    if c.is_zero() {
        return None;
    }

    // The root is grouped so that the new sums are not rewritten again.
    let root = root.apply(Func::Grouped);
    let side = u.apply(Func::Estimate);
    let direct = &root + &u;
    let conjugate = c / (&root - &u);
    Some(Expr::branch(
        &side,
        Comparison::Greater,
        &0.into(),
        direct,
        conjugate,
    ))
}

/// `base`^`exponent`, with the root of each even power as an absolute value.
fn with_absolute_values(base: &Expr, exponent: &Expr) -> Expr {
    let mut roots = Vec::new();
    let mut others = Vec::new();
    for factor in base.factors() {
        match factor.node() {
            Node::Power([inner, power]) if power.as_integer().is_some_and(|n| n % 2 == 0) => {
                roots.push(inner.apply(Func::Abs).pow(power * exponent));
            }
            _ => others.push(factor.clone()),
        }
    }
    Expr::product(roots) * Expr::product(others).pow(exponent)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::real::{Ball, Big, Real};
    use crate::tape::Tape;

    fn at<R: Real>(expr: &Expr, x: f64) -> R {
        let tape = Tape::compile(std::slice::from_ref(expr), &["x".into()]);
        tape.eval(&[R::exact(x)]).swap_remove(0)
    }

    #[test]
    fn a_sum_that_cancels_keeps_its_value_and_gains_its_digits() {
        for (text, x) in [
            ("1 + erf(x)", -7.0),
            ("3 - 3*erf(x)", 7.0),
            ("1 - normal_cdf(x)", 9.0),
            ("1 + tanh(x)", -30.0),
            ("1 - tanh(x)", 30.0),
            ("1 - tanh(x)^2", 30.0),
            ("1 - cos(x)", 1e-9),
            ("1 - exp(x)/(1 + exp(x))", 50.0),
            ("normal_cdf(x + 1) - normal_cdf(x)", 9.0),
            ("erf(x + 1) - erf(x)", -8.0),
            ("x + sqrt(x^2 + 2)", -1e9),
            ("1 + x/sqrt(x^2 + 2)", -1e9),
            ("1 - (x - 1)/3/sqrt(2 + ((x - 1)/3)^2)", 1e9),
        ] {
            let typed: Expr = text.parse().unwrap();
            let right = Big::with_bits(256, || at::<Big>(&typed, x).mid());
            let error = |expr: &Expr| (at::<Ball>(expr, x).mid() / right - 1.0).abs();
            assert!(error(&typed) > 1e-3, "{text} does not cancel");
            assert!(error(&well_conditioned(&typed)) < 1e-12, "{text}");
        }
    }

    #[test]
    fn the_root_of_a_square_shows_its_kink() {
        let typed: Expr = "sqrt(a*x^2)".parse().unwrap();
        assert_eq!(well_conditioned(&typed).to_string(), "abs(x)*sqrt(a)");
    }

    #[test]
    fn a_part_that_is_repeated_keeps_its_value() {
        for text in [
            "x + sqrt(x^2 + 1) + sqrt(x^2 + 1)",
            "1 - y/(y + 3)/(y + 3)",
            "x*x*x + sqrt(x^2*x^2*y + 1)",
        ] {
            let typed: Expr = text.parse().unwrap();
            let at = [("x", -2.0), ("y", 5.0)];
            let ratio = well_conditioned(&typed).eval(&at).unwrap() / typed.eval(&at).unwrap();
            assert!((ratio - 1.0).abs() < 1e-12, "{text}");
        }
    }
}
