//! What people must be told of a formula that is not verified.

use super::document::{Phrase, Span};
use crate::engine::Evidence;

pub(super) fn caveat(evidence: Evidence) -> Option<&'static str> {
    if evidence.is_verified() {
        None
    } else {
        Some(evidence.meaning())
    }
}

/// `phrase`, followed by any caveat in brackets.
pub(super) fn with_caveat(mut phrase: Phrase, evidence: Option<Evidence>) -> Phrase {
    if let Some(caveat) = evidence.and_then(caveat) {
        phrase.push(Span::text(format!(" ({caveat})")));
    }
    phrase
}
