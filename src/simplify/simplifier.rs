//! The public simplifier.

use indexmap::IndexSet;

use super::built_in::FOR_USERS;
use super::egraph::{Length, Outcome, Saturation, Transformation};
use super::input;
use super::like_terms::LikeTerms;
use super::normal_form::NormalForm;
use super::proof::{Assumptions, Hidden, Prover};
use super::rule::Rule;
use super::search::Search;
use super::shape::Shapes;
use super::transformations::{ApplyRule, Flatten, KnownBranch};
use crate::budget::Meter;
use crate::error::Result;
use crate::expr::{Expr, ToInput};

/// The rounds of one saturation, and so roughly the longest detour through longer trees.
const ROUNDS: usize = 6;
/// A rewrite at the top of a large tree can make new parts below, which the next pass simplifies.
const MAX_PASSES: usize = 4;
/// The work of the saturations in one stage, and more for each distinct node. After that they are cut short.
const WORK: u64 = 4_000_000;
const WORK_PER_NODE: u64 = 200;

/// Shortens trees, with your assumptions and your own [`Rule`]s beside the built-in ones.
///
/// The result is never longer than the input, counting names, numbers and operators. It is defined and equal to the
/// input at every point where that is defined and the assumptions hold, provided that your rules are true. It may be
/// defined at more points, as `x + 1` is for `(x^2 - 1)/(x - 1)`. It need not be the shortest there is.
///
/// The work is counted, so the result is the same on every run. It is at most linear in the number of distinct nodes,
/// whatever the rules, and a [`Budget`](crate::Budget) can scale, cap or cancel it.
///
/// ```
/// use divgeo::{Expr, Rule, Simplifier};
///
/// let simplifier = Simplifier::new()
///     .assume("s > 0")?
///     .rule(Rule::new("double angle", "2*sin(a)*cos(a)", "sin(2*a)")?);
///
/// let tree: Expr = "cos(t)*abs(s)*2*sin(t)".parse()?;
/// let simplified = simplifier.explain(&tree);
/// assert_eq!(simplified.expr.to_string(), "sin(2*t)*s");
/// assert_eq!(simplified.rules, ["double angle", "abs of a non-negative"]);
/// assert_eq!(simplifier.simplify(&tree), simplified.expr);
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Simplifier {
    assumptions: Assumptions,
    rules: Vec<Rule>,
}

/// A simplified tree, and how it was reached. [`Simplifier`] has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplified {
    /// The tree.
    pub expr: Expr,
    /// The names of the rules that led to it, each once. One that matched, but led nowhere, is not among them.
    ///
    /// Beside rules there are `"like terms"`, `"known branch"` and `"normal form"`, which is cancellation.
    pub rules: Vec<String>,
}

impl Simplifier {
    /// A simplifier with the built-in rules, which assumes only that every name is a real number.
    pub fn new() -> Self {
        Self::default()
    }

    /// Assumes a condition, given as text or as a [`Condition`](crate::Condition).
    ///
    /// ```
    /// use divgeo::Simplifier;
    ///
    /// let refusal = Simplifier::new().assume("p < 1")?.assume("p > 2").unwrap_err();
    /// assert_eq!(refusal.message(), "`p > 2` contradicts `p < 1`");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Input`](crate::ErrorKind::Input) if the text does not parse, or the assumptions are proved to hold nowhere.
    /// A contradiction that is not linear may go unnoticed. [`Limit`](crate::ErrorKind::Limit) if the condition has
    /// over 400 nodes.
    pub fn assume(mut self, condition: impl ToInput) -> Result<Self> {
        self.assumptions.add(input::condition(condition)?)?;
        Ok(self)
    }

    /// Adds a rule. Yours are tried before the built-in ones, in the order given.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// The shortest equal tree that is found.
    pub fn simplify(&self, expr: &Expr) -> Expr {
        self.explain(expr).expr
    }

    /// The same tree as [`Simplifier::simplify`] gives, with the rules that led to it.
    pub fn explain(&self, expr: &Expr) -> Simplified {
        let nodes = expr.subexpressions().len();
        let prover = Prover::new(&self.assumptions.all(), Hidden::Jumps);
        let shapes = Shapes::default();
        let mut outcome = Outcome::unchanged(expr);

        // The rules have a stage to themselves, so that the normal form does not take apart what they would match.
        let mut transformations = self.rule_transformations(&prover);
        run_stage(&transformations, &shapes, nodes, &mut outcome);

        transformations.push(Box::new(NormalForm::new(&self.assumptions, nodes)));
        run_stage(&transformations, &shapes, nodes, &mut outcome);

        let used = outcome.used.iter().map(|index| &transformations[*index]);
        let names: IndexSet<&str> = used.filter_map(|own| own.name()).collect();
        Simplified {
            expr: outcome.tree,
            rules: names.into_iter().map(String::from).collect(),
        }
    }

    fn rule_transformations<'a>(&'a self, prover: &'a Prover) -> Vec<Box<dyn Transformation + 'a>> {
        let mut all: Vec<Box<dyn Transformation + 'a>> = Vec::new();
        for rule in self.rules.iter().map(Rule::identity).chain(&*FOR_USERS) {
            all.push(Box::new(ApplyRule { rule, prover }));
        }

        all.push(Box::new(KnownBranch { prover }));
        all.push(Box::new(Flatten));
        all.push(Box::new(LikeTerms));
        all
    }
}

/// Passes over the tree of `outcome` until it stops changing.
fn run_stage<'a>(
    transformations: &'a [Box<dyn Transformation + 'a>],
    shapes: &'a Shapes,
    nodes: usize,
    outcome: &mut Outcome,
) {
    let saturation = Saturation {
        transformations,
        shapes,
        cost: &Length::default(),
        rounds: ROUNDS,
    };
    let work = Meter::new(WORK + WORK_PER_NODE * nodes as u64);
    let mut search = Search::new(saturation, &work);

    for _ in 0..MAX_PASSES {
        let next = search.pass(&outcome.tree);
        if next.tree == outcome.tree {
            break;
        }
        outcome.advance_to(next);
    }
}

impl Expr {
    /// A tree that is no longer than this, and equal to it wherever this is defined. A [`Simplifier`] also takes
    /// assumptions and rules.
    ///
    /// ```
    /// let tree: divgeo::Expr = "(x^2 - 1)/(x - 1)*(sin(t)^2 + cos(t)^2)".parse()?;
    /// assert_eq!(tree.simplify().to_string(), "x + 1");
    /// # Ok::<(), divgeo::Error>(())
    /// ```
    pub fn simplify(&self) -> Self {
        Simplifier::new().simplify(self)
    }
}
