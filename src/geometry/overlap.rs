//! How the supports at two points lie against each other, where the support moves with the parameters.

use crate::definition::{Domain, Variable};
use crate::error::{Error, Result};
use crate::expr::Expr;

/// A part of the two supports' union.
pub(super) struct Piece {
    pub variables: Vec<Variable>,
    /// Which of the two densities is zero here, if one is.
    pub absent: Option<usize>,
}

/// Gives the value of an expression in both points' parameters.
pub(super) type Value<'a> = &'a dyn Fn(Expr) -> Result<f64>;

/// Which support reaches further at one end: 0 or 1, or `None` if they end together.
fn further(domain: &Domain, variable: &Variable, side: usize, value: Value<'_>) -> Result<Option<usize>> {
    let moving = variable.bounds[side].as_ref().filter(|bound| bound.mentions_any(&domain.parameters()));
    let shift = moving.map_or(Ok(0.0), |bound| value(domain.at_second_point(bound) - bound))?;
    Ok((shift != 0.0).then_some(usize::from((shift > 0.0) == (side == 1))))
}

/// [`further`] at every end.
pub(super) fn overhangs(domain: &Domain, variables: &[Variable], value: Value<'_>) -> Result<Vec<Option<usize>>> {
    variables.iter().flat_map(|variable| [0, 1].map(|side| further(domain, variable, side, value))).collect()
}

pub(super) fn pieces(domain: &Domain, variables: &[Variable], value: Value<'_>) -> Result<Vec<Piece>> {
    let outer = overhangs(domain, variables, value)?;
    let variable = match variables {
        _ if outer.iter().all(Option::is_none) => {
            return Ok(vec![Piece { variables: variables.to_vec(), absent: None }]);
        }
        [variable] => variable,
        _ => {
            return Err(Error::not_computed(
                "between different supports in several variables, only KL can be computed",
            ));
        }
    };
    let ends = [variable.bounds.clone(), variable.bounds.clone().map(|end| Some(domain.at_second_point(&end?)))];
    let piece = |bounds, absent| Piece { variables: vec![Variable { bounds, ..variable.clone() }], absent };
    let common = [0, 1].map(|side| ends[outer[side].map_or(0, |owner| 1 - owner)][side].clone());
    if let [Some(low), Some(high)] = &common
        && value(high - low)? <= 0.0
    {
        return Ok([0, 1].map(|owner| piece(ends[owner].clone(), Some(1 - owner))).into());
    }
    let fringes = [0, 1].into_iter().filter_map(|side| {
        let (owner, mut bounds) = (outer[side]?, [common[side].clone(), common[side].clone()]);
        bounds[side] = ends[owner][side].clone();
        Some(piece(bounds, Some(1 - owner)))
    });
    Ok(fringes.chain([piece(common.clone(), None)]).collect())
}
