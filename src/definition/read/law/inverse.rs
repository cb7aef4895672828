//! The distribution function that a quantile function is the inverse of.

use super::LEVEL;
use super::check::sample_points;
use crate::algebra::Exact;
use crate::definition::distribution::Variable;
use crate::definition::domain::Domain;
use crate::expr::{Binder, BinderKind, Expr, Name};
use crate::real::{Ball, Real};
use crate::tape::Tape;

/// The operations on terms that may be spent on one equation.
const WORK: i64 = 100_000;
/// A symbol that no model can have, for the part of the function that holds every use of the level.
const CORE: &str = "#core";
/// A candidate for the inverse is tried at these levels, and must give each back to within this.
const LEVELS: [f64; 4] = [0.07, 0.31, 0.62, 0.9];
const TOLERANCE: f64 = 1e-9;

/// The cdf: in closed form if one is found, and otherwise by a root.
pub(super) fn cdf(quantile: &Expr, variable: &Variable, domain: &Domain) -> Expr {
    let x = Expr::symbol(&variable.name);
    let core = core(quantile);
    let outer = quantile.with_part_replaced(&core, &Expr::symbol(CORE));

    let cores = outer.solve(CORE, x.clone()).unwrap_or_default();
    let mut candidates = cores
        .iter()
        .flat_map(|value| levels_at(&core, value, domain));
    if let Some(closed) = candidates.find(|own| is_inverse(own, quantile, variable, domain)) {
        return closed;
    }

    // A function of another quantile function, as g-and-h is of the normal one, is inverted in that.
    if let Some(inner) = quantile.inversion_at(LEVEL) {
        let outer = quantile.with_part_replaced(&inner.root, &Expr::symbol(CORE));
        if !outer.mentions(LEVEL) {
            let Binder {
                low,
                high,
                body,
                variable,
                ..
            } = inner.function;
            let root = Expr::binder(BinderKind::Root, CORE, [low, high], outer - x);
            return body.replace(&variable, &root);
        }
    }
    Expr::binder(BinderKind::Root, LEVEL, [0.into(), 1.into()], quantile - x)
}

/// The smallest part of `quantile` that holds every use of the level. Of a sum or a product, that is the operands that do.
fn core(quantile: &Expr) -> Expr {
    let mut part = quantile;
    loop {
        let mut varying = part.children().iter().filter(|own| own.mentions(LEVEL));
        match (varying.next(), varying.next()) {
            (Some(only), None) if part.as_binder().is_none() => part = only,
            _ => return part.clone(),
        }
    }
}

/// Candidates for the level at which `core` has this `value`.
fn levels_at(core: &Expr, value: &Expr, domain: &Domain) -> Vec<Expr> {
    if core.as_symbol().is_some() {
        return vec![value.clone()];
    }
    if let Some(inner) = core.inversion_at(LEVEL).filter(|own| own.root == *core) {
        return vec![inner.function.body.replace(&inner.function.variable, value)];
    }

    let algebra = domain.algebra_of_point(WORK);
    let level = algebra.symbol(LEVEL);
    algebra.confine(level, [0, 1].map(|end| Some(algebra.number(end))), false);
    let target = algebra.symbol(CORE);
    let function = algebra.import(core);

    // The function is a + b g, where g, a root of it or its exponential may be a ratio of linear functions.
    let pairs = function.separate(&[level]).unwrap_or_default();
    let (varying, fixed): (Vec<_>, Vec<_>) = pairs
        .into_iter()
        .partition(|(part, _)| part.depends_on(&[level]));
    let Some(&(_, scale)) = varying.first() else {
        return Vec::new();
    };
    let offset = algebra.sum(
        fixed
            .into_iter()
            .map(|(part, coefficient)| part * coefficient),
    );
    let [inner, inner_target] = [function, target].map(|own| (own - offset) / scale);

    let log_slope = inner.derivative(level) / inner;
    let exponent = log_slope.factor_free_of(level);
    let equations = [
        (inner, inner_target),
        (inner.exp(), inner_target.exp()),
        (
            inner.pow(exponent.powi(-1)),
            inner_target.pow(exponent.powi(-1)),
        ),
    ];

    // A ratio of linear functions is known from its value and two derivatives at one place.
    let half = algebra.number(1) / 2;
    let solution = |(ratio, wanted): (_, _)| {
        let slope = Exact::derivative(ratio, level);
        let [at, slope, bend] =
            [ratio, slope, slope.derivative(level)].map(|own| own.at(level, half));
        let rise = wanted - at;
        let level: Exact<'_> = half + rise / (slope + rise * bend / (slope * 2));
        Some(level.to_expr()?.replace(CORE, value))
    };
    equations.into_iter().filter_map(solution).collect()
}

/// Whether `candidate` undoes `quantile`, at several levels and points.
fn is_inverse(candidate: &Expr, quantile: &Expr, variable: &Variable, domain: &Domain) -> bool {
    let miss = candidate.replace(&variable.name, quantile) - Expr::symbol(LEVEL);
    let names = [domain.names(), vec![Name::from(LEVEL)]].concat();
    let tape = Tape::compile(&[miss, quantile.clone()], &names);

    let mut has_held = false;
    for point in sample_points(domain) {
        for level in LEVELS {
            let values = tape.eval(&[&point[..], &[Ball::exact(level)]].concat());
            let is_tight = values[0].radius() < TOLERANCE;
            let holds = values[0].mid().abs() <= TOLERANCE + values[0].radius();
            if values[1].is_valid() && !holds {
                return false;
            }
            has_held |= holds && is_tight;
        }
    }
    has_held
}
