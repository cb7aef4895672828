//! The one error type. Its kind separates "this does not exist" from "this could not be computed".

mod hint;

use std::fmt;
use std::ops::Range;

pub use hint::Hint;

/// The result of any operation that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a request was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text, file or arguments could not be understood.
    Input,
    /// The input is past a stated limit.
    Limit,
    /// A point lies outside the model's ranges or constraints.
    Outside,
    /// What was asked for does not exist, as with a divergent integral or the inverse of a singular metric.
    DoesNotExist,
    /// What was asked for may exist, but could not be computed to the promised accuracy.
    NotComputed,
    /// Two independent computations disagreed, so neither is shown.
    Disagreement,
    /// The caller cancelled the work, through its [`Budget`](crate::Budget).
    Cancelled,
}

/// Causes that the library itself acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A value is known, and no double holds it.
    Range,
    Singular,
    Diverges,
    /// What was typed as a divergence is not zero, or has no minimum, where its two points meet.
    NoDivergence,
    /// Rounding error, which more precision mends.
    Rounding,
    /// The limit on work, which more precision only makes worse.
    Exhausted,
}

/// The place in the user's text that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// What the text is, such as `density`.
    pub label: String,
    /// The whole text.
    pub text: String,
    /// The offending bytes of `text`.
    pub span: Range<usize>,
}

/// A refusal, with its cause and, where one is known, the mend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    hints: Vec<Hint>,
    /// The hints in the library's own words.
    hint: Option<String>,
    location: Option<Location>,
    index: Option<usize>,
    cause: Option<Cause>,
}

impl Error {
    /// An error with no hint or location.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            hints: Vec::new(),
            hint: None,
            location: None,
            index: None,
            cause: None,
        }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn outside(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Outside, message)
    }

    pub(crate) fn nonexistent(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::DoesNotExist, message)
    }

    pub(crate) fn not_computed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotComputed, message)
    }

    /// With `hint` in place of any others.
    pub(crate) fn with_hint(mut self, hint: impl Into<Hint>) -> Self {
        self.0.hints.clear();
        self.or_hint(hint)
    }

    /// With `hint` as a further choice.
    pub(crate) fn or_hint(mut self, hint: impl Into<Hint>) -> Self {
        self.0.hints.push(hint.into());
        self.0.hint = self.hint_in(Hint::to_string);
        self
    }

    /// Points at `span` of `text`, unless the error already points somewhere.
    pub(crate) fn located(mut self, label: &str, text: &str, span: Range<usize>) -> Self {
        self.0.location.get_or_insert_with(|| Location {
            label: label.into(),
            text: text.into(),
            span,
        });
        self
    }

    pub(crate) fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// The same message, as an obstacle that more precision may mend rather than as a finding.
    pub(crate) fn into_not_computed(mut self) -> Self {
        self.0.kind = ErrorKind::NotComputed;
        self.0.cause = self.0.cause.filter(|cause| *cause == Cause::Exhausted);
        self
    }

    pub(crate) fn cause(&self) -> Option<Cause> {
        self.0.cause
    }

    pub(crate) fn at_index(mut self, index: usize) -> Self {
        self.0.index = Some(index);
        self
    }

    /// Puts `context` before the message.
    pub fn in_context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Why the request was refused.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, in one sentence.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The ways to mend it, of which any one may do.
    pub fn hints(&self) -> &[Hint] {
        &self.0.hints
    }

    /// The hints as one sentence, in a front end's own `words`.
    pub fn hint_in(&self, words: impl Fn(&Hint) -> String) -> Option<String> {
        let choices: Vec<String> = self.hints().iter().map(words).collect();
        (!choices.is_empty()).then(|| choices.join(", or "))
    }

    /// The hints as one sentence, in terms of this library.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The place in the user's text.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The index of the refused point or row, when many were given.
    pub fn index(&self) -> Option<usize> {
        self.0.index
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(index) = self.index() {
            write!(f, "at index {index}: ")?;
        }
        write!(f, "{}", self.message())?;
        if let Some(Location { label, text, span }) = self.location() {
            write!(
                f,
                " (in {label}, at character {})",
                text[..span.start].chars().count() + 1
            )?;
        }
        self.hint().map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}

impl std::error::Error for Error {}

/// The candidate that `typed` is most likely a slip for.
pub(crate) fn closest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() + 1) / 3;
    let scored = candidates.into_iter().map(|name| {
        (
            strsim::damerau_levenshtein(&typed, &name.to_lowercase()),
            name,
        )
    });
    scored
        .filter(|(distance, _)| *distance <= allowed.min(3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// "Unknown `what`", with the nearest of `known` or else all of them as the hint.
pub(crate) fn unknown(what: &str, typed: &str, known: &[&str]) -> Error {
    let error = Error::input(format!("unknown {what} `{typed}`"));
    match closest(typed, known.iter().copied()) {
        Some(name) => error.with_hint(format!("did you mean `{name}`?")),
        None if known.is_empty() || known.len() > 24 => error,
        None => error.with_hint(format!("the choices are {}", known.join(", "))),
    }
}
