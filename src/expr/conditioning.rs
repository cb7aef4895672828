//! Other spellings of a density, which keep their digits in its tails and show its kinks.

use super::functions::{Comparison, Func};
use super::tree::{Expr, Node};

/// `expr` without the spellings that cancel in a tail or hide a kink, such as 1 + erf(x) and sqrt(x²).
pub(crate) fn well_conditioned(expr: &Expr) -> Expr {
    expr.rewrite(&mut |part| match part.node() {
        Node::Sum(terms) if let Some(better) = with_conjugate(terms) => better,
        Node::Sum(terms) if let [a, b] = terms.as_slice() => {
            let either_way =
                |rewrite: fn(&Expr, &Expr) -> Option<Expr>| rewrite(a, b).or_else(|| rewrite(b, a));
            either_way(complement)
                .or_else(|| either_way(normal_mass))
                .unwrap_or_else(|| part.clone())
        }
        Node::Power([base, exponent]) if exponent.as_integer().is_none() => {
            with_absolute_values(base, exponent)
        }
        _ => part,
    })
}

/// `constant` + `other`, where `other` tends to −`constant`.
fn complement(constant: &Expr, other: &Expr) -> Option<Expr> {
    constant.as_number()?;
    let ratio = other / constant;
    let sign = if ratio.looks_negative() { -1 } else { 1 };
    let bare = ratio * sign;

    let better = match (bare.node(), sign) {
        (Node::Call(Func::Erf, x), _) => (&x[0] * -sign).apply(Func::Erfc),
        (Node::Call(Func::NormalCdf, x), -1) => (-&x[0]).apply(Func::NormalCdf),
        (Node::Call(Func::Tanh, x), _) => Expr::from(2) / ((&x[0] * (-2 * sign)).exp() + 1),
        (Node::Call(Func::Cos, x), _) => {
            (&x[0] / 2)
                .apply(if sign > 0 { Func::Cos } else { Func::Sin })
                .pow(2)
                * 2
        }
        (Node::Power([base, exponent]), -1)
            if exponent.as_integer() == Some(2)
                && matches!(base.node(), Node::Call(Func::Tanh, _)) =>
        {
            base.children()[0].apply(Func::Cosh).pow(-2)
        }
        // 1 − a/(a + b) is b/(a + b).
        (_, -1) => bare.factors().iter().find_map(|factor| {
            let total = Some(factor.pow(-1)).filter(|total| total.terms().len() == 2)?;
            let share = Expr::product(
                bare.factors()
                    .iter()
                    .filter(|other| *other != factor)
                    .cloned(),
            );
            let place = total.terms().iter().position(|term| *term == share)?;
            Some(&total.terms()[1 - place] / &total)
        })?,
        _ => return None,
    };
    Some(better * constant)
}

/// A term as a coefficient times its last factor.
pub(crate) fn with_coefficient(term: &Expr) -> (Expr, &Expr) {
    let factors = term.factors();
    (
        Expr::product(factors[..factors.len() - 1].to_vec()),
        &factors[factors.len() - 1],
    )
}

/// Φ(b) − Φ(a) or erf(b) − erf(a), as a difference of the tails that are small there.
fn normal_mass(upper: &Expr, lower: &Expr) -> Option<Expr> {
    let (coefficient, upper) = with_coefficient(upper);
    let (other_coefficient, lower) = with_coefficient(lower);
    let (Node::Call(function, b), Node::Call(other, a)) = (upper.node(), lower.node()) else {
        return None;
    };
    if function != other || coefficient != -other_coefficient {
        return None;
    }

    let tail = |x: &Expr| match function {
        Func::NormalCdf => Some((x / Expr::from(2).sqrt()).apply(Func::Erfc) / 2),
        Func::Erf => Some(x.apply(Func::Erfc)),
        _ => None,
    };
    let middle = (&a[0] + &b[0]).apply(Func::Estimate);
    let if_right = |yes: &Expr, no: &Expr| {
        Expr::branch(&middle, Comparison::Greater, &0.into(), yes.clone(), -no)
    };
    Some((tail(&if_right(&a[0], &b[0]))? - tail(&if_right(&b[0], &a[0]))?) * coefficient)
}

/// Whether `square` is `root`², written whole or factor by factor.
fn is_square_of(square: &Expr, root: &Expr) -> bool {
    let squared = |factor: &Expr| factor.pow(2);
    let by_factors = Expr::product(root.factors().iter().map(squared));
    let has_same_factors = by_factors.factors().len() == square.factors().len()
        && by_factors
            .factors()
            .iter()
            .all(|factor| square.factors().contains(factor));
    has_same_factors || *square == squared(root) || *square == squared(&-root)
}

/// u + √(u² + c), which is c/(√(u² + c) − u) where u is negative.
fn with_conjugate(terms: &[Expr]) -> Option<Expr> {
    let (root, radicand) = terms.iter().find_map(|term| match term.node() {
        Node::Power([base, exponent]) if *exponent == Expr::fraction(1, 2) => Some((term, base)),
        _ => None,
    })?;
    let u = Expr::sum(terms.iter().filter(|term| *term != root).cloned());
    let square = radicand
        .terms()
        .iter()
        .position(|term| is_square_of(term, &u))?;
    let c = Expr::sum(
        radicand
            .terms()
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != square)
            .map(|(_, term)| term.clone()),
    );

    // The sums are grouped so that they are not rewritten again.
    let root = root.apply(Func::Grouped);
    let is_positive = u.apply(Func::Estimate);
    (!c.is_zero()).then(|| {
        Expr::branch(
            &is_positive,
            Comparison::Greater,
            &0.into(),
            &root + &u,
            c / (&root - &u),
        )
    })
}

/// `base`^`exponent`, with the root of each even power as an absolute value.
fn with_absolute_values(base: &Expr, exponent: &Expr) -> Expr {
    let root = |factor: &Expr| match factor.node() {
        Node::Power([inner, power]) if power.as_integer().is_some_and(|whole| whole % 2 == 0) => {
            Some(inner.apply(Func::Abs).pow(power * exponent))
        }
        _ => None,
    };
    let others = Expr::product(
        base.factors()
            .iter()
            .filter(|factor| root(factor).is_none())
            .cloned(),
    );
    Expr::product(base.factors().iter().filter_map(root)) * others.pow(exponent)
}
