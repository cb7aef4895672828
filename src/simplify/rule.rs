//! A user's own rule.

use std::fmt;
use std::sync::Arc;

use super::check::check;
use super::identity::Identity;
use super::input;

use crate::error::{Error, Result};
use crate::expr::{Condition, Expr, ToInput};

/// The most nodes in one side of a rule, were nothing shared. Matching and testing recurse over them.
const MAX_SIZE: usize = 200;
const MAX_VARIABLES: usize = 12;
const MAX_CONDITIONS: usize = 32;

/// A named identity, by which a [`Simplifier`](crate::Simplifier) may replace its left side with its right.
///
/// It claims that wherever the left side is defined and the conditions hold, the right side is defined and equal to
/// it. Every name in it is a variable, which matches any tree.
///
/// The claim is tested when the rule is made, in raised precision at some hundreds of seeded points: special values,
/// both signs over 600 decades, and either side of each branch, condition and edge of the domain. **That is a test, and
/// not a proof.** A rule that is wrong only where nothing in its text points, or by less than the precision, can pass.
///
/// ```
/// use divgeo::Rule;
///
/// let rule = Rule::new("double angle", "2*sin(a)*cos(a)", "sin(2*a)")?;
/// assert_eq!(rule.name(), "double angle");
/// assert_eq!(rule.right().to_string(), "sin(2*a)");
/// assert_eq!(rule.to_string(), "double angle: 2*sin(a)*cos(a) -> sin(2*a)");
///
/// let refusal = Rule::new("root", "sqrt(a^2)", "a").unwrap_err();
/// assert!(refusal.message().contains("wrong at a = -1"));
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone)]
pub struct Rule(Arc<Identity>);

impl Rule {
    /// A rule without conditions. Each side is text or a tree.
    ///
    /// # Errors
    ///
    /// As for [`Rule::with_conditions`].
    pub fn new(name: impl Into<String>, left: impl ToInput, right: impl ToInput) -> Result<Self> {
        Self::with_conditions(name, left, right, None::<Condition>)
    }

    /// A rule that is applied only where all its conditions are proved from the simplifier's assumptions.
    ///
    /// ```
    /// use divgeo::{Expr, Rule, Simplifier};
    ///
    /// let rule = Rule::with_conditions("unwind", "acosh(cosh(a))", "a", ["a >= 0"])?;
    /// let simplifier = Simplifier::new().rule(rule).assume("s > 0")?;
    ///
    /// let tree: Expr = "acosh(cosh(s)) + acosh(cosh(m))".parse()?;
    /// assert_eq!(simplifier.simplify(&tree).to_string(), "s + acosh(cosh(m))");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Input`](crate::ErrorKind::Input) if a counterexample is found, which the message gives; if the right side
    ///   or a condition has a variable that the left side lacks; if the conditions contradict each other; if the name
    ///   is blank; or if some text does not parse.
    /// - [`NotComputed`](crate::ErrorKind::NotComputed) if the rule, or a branch of an `if` in it, could be tested at
    ///   no point.
    /// - [`Limit`](crate::ErrorKind::Limit) if a side has over 200 nodes, there are over 12 variables or 32
    ///   conditions, or it is too slow to evaluate.
    pub fn with_conditions(
        name: impl Into<String>,
        left: impl ToInput,
        right: impl ToInput,
        conditions: impl IntoIterator<Item = impl ToInput>,
    ) -> Result<Self> {
        let name = name.into();
        if name.trim().is_empty() {
            return Err(Error::input("a rule needs a name"));
        }

        let context = format!("the rule `{name}`");
        let conditions = conditions.into_iter().map(input::condition);
        let checked = || {
            Self::checked(
                name,
                input::expression(left)?,
                input::expression(right)?,
                conditions.collect::<Result<_>>()?,
            )
        };
        checked().map_err(|error| error.in_context(context))
    }

    fn checked(name: String, left: Expr, right: Expr, conditions: Vec<Condition>) -> Result<Self> {
        check_form(&left, &right, &conditions)?;

        let identity = Identity::new(name, left, right, conditions);
        check(&identity)?;
        Ok(Self(Arc::new(identity)))
    }

    /// The name by which [`Simplified`](crate::Simplified) lists it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The side that is looked for.
    pub fn left(&self) -> &Expr {
        &self.0.left
    }

    /// The side that is offered in its place.
    pub fn right(&self) -> &Expr {
        &self.0.right
    }

    /// What must be proved before it is applied.
    pub fn conditions(&self) -> &[Condition] {
        &self.0.conditions
    }

    pub(super) fn identity(&self) -> &Identity {
        &self.0
    }
}

/// Refuses a rule that is too large, or that uses a variable to which matching would give no value.
fn check_form(left: &Expr, right: &Expr, conditions: &[Condition]) -> Result<()> {
    let mut others = vec![right];
    others.extend(conditions.iter().flat_map(|own| [&own.left, &own.right]));
    if left.size() > MAX_SIZE || others.iter().any(|tree| tree.size() > MAX_SIZE) {
        return Err(Error::limit(format!(
            "a side may have at most {MAX_SIZE} nodes"
        )));
    }

    let variables = left.symbols();
    if variables.len() > MAX_VARIABLES || conditions.len() > MAX_CONDITIONS {
        return Err(Error::limit(format!(
            "it may have at most {MAX_VARIABLES} variables and {MAX_CONDITIONS} conditions"
        )));
    }

    let mut used = others.iter().flat_map(|tree| tree.symbols());
    match used.find(|name| !variables.contains(name)) {
        Some(name) => Err(Error::input(format!(
            "`{name}` is not on the left side, so it would have no value"
        ))),
        None => Ok(()),
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.name(), self.left(), self.right())?;
        for (index, condition) in self.conditions().iter().enumerate() {
            let joint = if index == 0 { "if" } else { "and" };
            write!(f, " {joint} {condition}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
