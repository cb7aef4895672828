//! The entropy at a point where some outcomes have no probability, so that 0 log 0 must be left out.

use super::numeric::NumericEngine;
use crate::definition::{Definition, Distribution, Functional, Point, Site, Source};
use crate::geometry::{Query, Values};

/// The entropy of the one distribution at the point of `query`, taken by itself. `None` if that cannot be found, or
/// is nothing new.
pub(super) fn entropy_of_member(engine: &NumericEngine, query: &Query<'_>) -> Option<Values> {
    let member = member(&engine.definition, query.point)?;
    let source = Source::Distribution(member, Functional::kl());
    let definition = engine.frozen().definition.with_source(source);
    NumericEngine::new(definition)
        .numeric_values(query, None)
        .ok()
}

/// The distribution at `point`, with an exact zero for each probability that vanishes there. For a density it is the
/// limit at an end of the ranges, and there is none inside them.
fn member(definition: &Definition, point: &Point) -> Option<Distribution> {
    let site = Site::new(definition, point);
    let ends = definition.domain.active_inequalities(point).ok()?;
    let mut member = site.member(definition.distribution()?, &ends).ok()??;
    if member.probabilities.is_none() && ends.is_empty() {
        return None;
    }

    for probability in member.probabilities.iter_mut().flatten() {
        if site.vanishes(probability) {
            *probability = 0.into();
        }
    }
    Some(member)
}
