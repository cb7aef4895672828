//! A comparison between two expressions.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::functions::Comparison;
use super::parser::Parser;
use super::resolve::Resolver;
use super::scope::{Printed, Scope, Unscoped};
use super::source::SourceText;
use super::tree::Expr;
use crate::error::{Error, Result};

/// Two expressions with a comparison between them, such as `p + q < 1`.
///
/// A condition can constrain a model, choose between the branches of an `if`, or be assumed while simplifying. It
/// prints as text, parses back, and is serialised as that text.
///
/// ```
/// use divgeo::{Comparison, Condition, Expr};
///
/// let x = Expr::symbol("x");
/// let positive = x.greater_than(0);
///
/// assert_eq!(positive.to_string(), "x > 0");
/// assert_eq!(positive, "x > 0".parse::<Condition>()?);
/// assert_eq!(positive.left, x);
/// assert_eq!(positive.comparison, Comparison::Greater);
/// assert!(positive.is_strict());
///
/// assert_eq!(x.at_most(1).excess().to_string(), "1 - x");
/// assert_eq!(positive.if_else(x.log(), 0).to_string(), "if(x > 0, log(x), 0)");
/// assert_eq!(positive.map(Expr::exp).to_string(), "exp(x) > 1");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Condition {
    /// The side before the comparison.
    pub left: Expr,
    /// How the left side compares with the right.
    pub comparison: Comparison,
    /// The side after it.
    pub right: Expr,
}

impl Condition {
    /// `left comparison right`. [`Expr::greater_than`] and its like are shorter.
    pub fn new(left: Expr, comparison: Comparison, right: Expr) -> Self {
        Self {
            left,
            comparison,
            right,
        }
    }

    /// Whether it fails where its two sides are equal.
    pub fn is_strict(&self) -> bool {
        !self.comparison.holds(Ordering::Equal)
    }

    /// The greater side less the smaller, which is positive where an inequality holds strictly. For an equation it
    /// is the right side less the left.
    pub fn excess(&self) -> Expr {
        if self.comparison.holds(Ordering::Greater) {
            &self.left - &self.right
        } else {
            &self.right - &self.left
        }
    }

    /// The tree `if(condition, yes, no)`.
    pub fn if_else(&self, yes: impl Into<Expr>, no: impl Into<Expr>) -> Expr {
        Expr::branch(
            &self.left,
            self.comparison,
            &self.right,
            yes.into(),
            no.into(),
        )
    }

    /// The same comparison, with `change` applied to each side.
    pub fn map(&self, mut change: impl FnMut(&Expr) -> Expr) -> Self {
        Self::new(change(&self.left), self.comparison, change(&self.right))
    }

    /// `excess > 0`, with any constant term and any coefficient moved to the right: `2*x - 1` gives `x > 1/2`.
    pub(crate) fn positive(excess: &Expr) -> Self {
        let (numbers, others): (Vec<Expr>, Vec<Expr>) = excess
            .terms()
            .iter()
            .cloned()
            .partition(|term| term.as_number().is_some());
        let left = Expr::sum(others);
        let right = -Expr::sum(numbers);

        let coefficient = left.factors()[0].clone();
        if coefficient.as_number().is_none() || coefficient.is_zero() {
            return left.greater_than(right);
        }

        let comparison = if coefficient.looks_negative() {
            Comparison::Less
        } else {
            Comparison::Greater
        };
        Self::new(left / &coefficient, comparison, right / coefficient)
    }

    /// Reads two expressions with a comparison between them. An equation may have `=` for `==`.
    pub(crate) fn read(source: SourceText<'_>, scope: &dyn Scope) -> Result<Self> {
        let mut parser = Parser::new(source)?;
        let mut resolver = Resolver::new(source, scope);

        let left = resolver.resolve(&parser.expression()?)?;
        let comparison = match parser.comparison() {
            Some(comparison) => comparison,
            None if parser.eat("=") => Comparison::Equal,
            None => return Err(parser.unexpected("`=`, `<=` or `>=`")),
        };
        let right = resolver.resolve(&parser.expression()?)?;

        parser.finish()?;
        Ok(Self::new(left, comparison, right))
    }

    fn parse_in(text: &str, scope: &dyn Scope) -> Result<Self> {
        let label = "the condition";
        Self::read(SourceText { label, text }, scope)
    }
}

/// Conditions, as in the example on [`Condition`].
impl Expr {
    /// The condition `self > other`.
    pub fn greater_than(&self, other: impl Into<Self>) -> Condition {
        Condition::new(self.clone(), Comparison::Greater, other.into())
    }

    /// The condition `self >= other`.
    pub fn at_least(&self, other: impl Into<Self>) -> Condition {
        Condition::new(self.clone(), Comparison::AtLeast, other.into())
    }

    /// The condition `self < other`.
    pub fn less_than(&self, other: impl Into<Self>) -> Condition {
        Condition::new(self.clone(), Comparison::Less, other.into())
    }

    /// The condition `self <= other`.
    pub fn at_most(&self, other: impl Into<Self>) -> Condition {
        Condition::new(self.clone(), Comparison::AtMost, other.into())
    }

    /// The condition `self == other`.
    pub fn equal_to(&self, other: impl Into<Self>) -> Condition {
        Condition::new(self.clone(), Comparison::Equal, other.into())
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.left, self.comparison.text(), self.right)
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Read by the grammar, `x != 1` would say that the factorial of x is 1.
        if let Some((start, _)) = text
            .match_indices("!=")
            .find(|(start, _)| !text[*start..].starts_with("!=="))
        {
            let error = Error::input("there is no `!=`")
                .with_hint("write `x^2 > 0` for x other than 0, or `k! = 2` for a factorial");
            return Err(error.located("the condition", text, start..start + "!=".len()));
        }
        Self::parse_in(text, &Unscoped)
    }
}

impl Serialize for Condition {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse_in(&text, &Printed).map_err(serde::de::Error::custom)
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.to_string()
    }
}
