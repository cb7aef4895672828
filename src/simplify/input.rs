//! Arguments that may be text or trees. No model declares their names, so any name will do.

use crate::error::Result;
use crate::expr::{Built, Condition, Expr, ToInput};

pub(super) fn expression(input: impl ToInput) -> Result<Expr> {
    let input = input.to_input();
    match input.built() {
        Some(Built::Tree(tree)) => Ok(tree.clone()),
        Some(Built::Condition(_)) | None => input.text().parse(),
    }
}

pub(super) fn condition(input: impl ToInput) -> Result<Condition> {
    let input = input.to_input();
    match input.built() {
        Some(Built::Condition(condition)) => Ok(condition.clone()),
        Some(Built::Tree(_)) | None => input.text().parse(),
    }
}
