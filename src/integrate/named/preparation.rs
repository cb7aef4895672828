//! From a distribution to the charts that cover its support.

use super::chart::{Chart, Cover, Density};
use super::convergence::{MovingEnd, moving_ends};
use super::joint::Joint;
use super::pieces::{Piece, Ranges, smooth_pieces};
use super::spelling::respelt;
use super::standardise::standard_chart;
use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain, Variable};
use crate::expr::Expr;
use crate::real::Field;

/// A density of one variable, in standard form.
pub(super) struct Prepared<'a> {
    pub density: Density<'a>,
    pub cover: Cover<'a>,
    pub moving_ends: Vec<MovingEnd<'a>>,
    /// The density that it is a marginal of, if the model has more variables.
    pub joint: Option<Joint>,
}

/// `None` if no one variable can be left to integrate over, or its support cannot be cut into smooth pieces.
/// `mass` is what the density is to be divided by, which may be unknown.
pub(super) fn prepare<'a>(
    domain: &Domain,
    distribution: &Distribution,
    mass: Exact<'a>,
) -> Option<Prepared<'a>> {
    let algebra = mass.algebra;
    let distribution = distribution.clone().map(|own| respelt(algebra, own));
    if let [variable] = &distribution.variables[..] {
        return of_one_variable(domain, &distribution.density, variable, mass);
    }

    mass.known()?;
    Joint::candidates(algebra, &distribution)
        .into_iter()
        .find_map(|joint| {
            let prepared = of_one_variable(domain, &joint.marginal, &joint.outer, mass)?;

            // The wrong variable is left if the others' integrals have no closed form.
            let Prepared { density, cover, .. } = &prepared;
            let first = &cover.sheets[0];
            for parameter in &density.parameters {
                joint.conditional_moment(density, first, &[*parameter; 2])?;
            }
            Some(Prepared {
                joint: Some(joint),
                ..prepared
            })
        })
}

fn of_one_variable<'a>(
    domain: &Domain,
    formula: &Expr,
    variable: &Variable,
    mass: Exact<'a>,
) -> Option<Prepared<'a>> {
    let algebra: &Algebra = mass.algebra;
    let parameters = domain.parameters();
    let density = Density {
        algebra,
        formula: formula.clone(),
        variable: variable.name.clone(),
        parameters: parameters.iter().map(|name| algebra.symbol(name)).collect(),
    };

    // One that is typed with `if` may be zero on some pieces.
    let ranges = Ranges::new(algebra, variable);
    let has_mass = |piece: &Piece<'a>| {
        let (_, x) = piece.linear_chart(&ranges);
        !density.at(formula, x).is_zero()
    };
    let mut pieces = smooth_pieces(algebra, formula, variable)?;
    if pieces.len() > 1 {
        pieces.retain(has_mass);
    }

    let mut charts = Vec::new();
    for piece in &pieces {
        charts.push(standard_chart(&density, &ranges, *piece)?);
    }

    // Where the total has no closed form, any factor that is free of z may be dropped.
    let first = charts.first()?;
    let log_factor = match mass.known() {
        Some(mass) => mass.log(),
        None => constant_term(first, &density.parameters)?,
    };
    let charts: Vec<Chart<'a>> = charts.iter().map(|own| own.divided(log_factor)).collect();

    Some(Prepared {
        cover: Cover::new(&density, &charts),
        moving_ends: moving_ends(&density, &pieces),
        density,
        joint: None,
    })
}

/// The terms of the logarithm of the standard density of `chart` that depend on `parameters`, and not on z.
fn constant_term<'a>(chart: &Chart<'a>, parameters: &[Exact<'a>]) -> Option<Exact<'a>> {
    let terms = chart.log_standard.terms()?.into_iter();
    let constant =
        terms.filter(|term| term.depends_on(parameters) && !term.depends_on(&[chart.range.z]));
    Some(chart.x.total(constant))
}
