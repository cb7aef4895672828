//! The check that a density is one, which comes before any search.

use crate::data::Design;
use crate::definition::Point;
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::geometry::Query;

/// Refuses a point at which the density is shown not to be one. A check that could not be made is no obstacle.
pub(super) fn refuse_if_unsound(
    engine: &Engine,
    point: &Point,
    design: Option<&Design>,
) -> Result<()> {
    let query = Query {
        design,
        ..Query::new(&[], point)
    };
    match engine.check_soundness(&query) {
        Err(error) if error.kind() == ErrorKind::DoesNotExist => Err(error),
        _ => Ok(()),
    }
}

/// Refuses a point whose density is not shown to be one. Its parameters are held, so its support may depend on them.
pub(super) fn require_sound(engine: &Engine, point: &Point) -> Result<()> {
    let query = Query::new(&[], point);
    match engine.check_soundness(&query) {
        Err(error) if error.kind() == ErrorKind::DoesNotExist => {
            engine.frozen().check_soundness(&query)
        }
        checked => checked,
    }
}
