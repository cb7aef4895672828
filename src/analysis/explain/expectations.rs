//! How the expectations of a density were taken: by a [`substitution`](super::substitution), from its moments, or in
//! named integrals.

use indexmap::{IndexMap, IndexSet};

use super::scores::shortest;
use super::substitution::{Piece, standard_integrals};
use super::{Equation, Narrator, Step, density_letter};
use crate::algebra::Exact;
use crate::definition::{Distribution, Variable};
use crate::expr::{Constant, Expr, Func, Name, Node};
use crate::geometry::Part;
use crate::integrate::exact::{Family, Technique};
use crate::integrate::named::NamedIntegrals;

/// The most functions of the variables whose expectations are listed, and the most that a score is split into.
const MOST_MOMENTS: usize = 10;
/// The expectation of a longer function than this is no help in finding that of a score.
const LONGEST_MOMENT: usize = 30;
/// The first arguments of an `if`, before its branches.
const CONDITION_SIDES: usize = 2;

pub(super) fn method(technique: &Technique) -> &'static str {
    match technique {
        Technique::Gaussian => {
            "The log density is a quadratic, so completing the square gives the means and the covariances. By \
             Isserlis's theorem every other moment is a sum of their products."
        }
        Technique::SumThenIntegral => {
            "Each expectation is summed over the last variable, and then taken over the others in turn."
        }
        Technique::Circle => {
            "The support is one period, over which `∫ cos(n t) exp(k cos(t)) dt = 2 π I_n(k)`, with the modified \
             Bessel function `I_n`."
        }
        Technique::Substitution => {
            "Change the variable, so that the density takes a standard form."
        }
        Technique::Cases => {
            "The support lies on either side of its end, by the sign of one parameter. For each sign a change of \
             variable gives the density a standard form, and the two results agree."
        }
        Technique::Summation => {
            "Each expectation is a finite sum, or a series whose value is known: a hypergeometric, Dirichlet or \
             Lagrange series."
        }
        Technique::Reflection => {
            "Each integrand is even about the end of the support, so its integral is half that over the whole line. \
             Change the variable there, so that the density takes a standard form."
        }
        Technique::Poles => {
            "Each integrand that is a rational function is integrated by partial fractions."
        }
    }
}

fn ends_of(variable: &Variable) -> [Expr; 2] {
    let infinity = Expr::from(Constant::Infinity);
    let [low, high] = variable.bounds.clone();
    [low.unwrap_or(-&infinity), high.unwrap_or(infinity)]
}

/// The functions of `variables` that `formula` is a combination of, unless there are many.
fn basis(formula: &Expr, variables: &[Name]) -> Option<IndexSet<Expr>> {
    let mut functions = IndexSet::new();
    match formula.node() {
        _ if !formula.mentions_any(variables) => functions.extend([Expr::from(1)]),
        Node::Sum(_) | Node::Call(Func::If(_), _) => {
            let is_sum = matches!(formula.node(), Node::Sum(_));
            let skipped = if is_sum { 0 } else { CONDITION_SIDES };
            for term in &formula.children()[skipped..] {
                functions.extend(basis(term, variables)?);
            }
        }
        Node::Product(factors) => {
            functions.insert(1.into());
            for factor in factors {
                let own = basis(factor, variables)?;
                functions = functions
                    .iter()
                    .flat_map(|left| own.iter().map(move |right| left * right))
                    .collect();
            }
        }
        _ => functions.extend([formula.clone()]),
    }
    (functions.len() <= MOST_MOMENTS).then_some(functions)
}

impl<'a> Narrator<'_, 'a> {
    pub(super) fn by_integration(
        &self,
        family: &Family<'a>,
        distribution: &Distribution,
    ) -> Vec<Step> {
        // These are read before anything more is integrated, which would add to them.
        let forms = family.standard_forms();
        let method = method(&family.technique());
        let pieces: Vec<Piece<'a>> = forms
            .into_iter()
            .map(|form| self.piece(family, form))
            .collect();

        let mut steps = Vec::new();
        let named = self.symbolic.named_integrals();
        if pieces.iter().any(Piece::has_integrals) {
            steps.push(self.substitution(method, &pieces));
            steps.push(standard_integrals(&pieces));
        } else if named.is_none() {
            steps.push(self.moments(method, family, &distribution.names()));
        }

        steps.extend(named.and_then(|named| self.standardisation(named, family, distribution)));
        steps.push(self.products_of_scores(family, &pieces));
        steps
    }

    pub(super) fn density_letter(&self) -> &'static str {
        density_letter(&self.symbolic.domain.parameters())
    }

    pub(super) fn named_scores(
        &self,
        scores: impl Iterator<Item = Option<Expr>>,
    ) -> impl Iterator<Item = Equation> {
        scores
            .enumerate()
            .filter_map(|(i, score)| Some((self.score_name(i), score?)))
    }

    /// The expectations of the functions that the scores are made of, and of their products in pairs.
    fn moments(&self, method: &str, family: &Family<'a>, variables: &[Name]) -> Step {
        let algebra = self.symbolic.algebra;
        let scores =
            (0..self.symbolic.domain.dimension).filter_map(|i| self.written_score(family, i));
        let singles: IndexSet<Expr> = scores
            .filter_map(|score| basis(&score, variables))
            .flatten()
            .take(MOST_MOMENTS)
            .collect();
        let product = |first: &Expr, second: &Expr| {
            if first == second {
                first.pow(2)
            } else {
                first * second
            }
        };
        let pairs = singles
            .iter()
            .flat_map(|first| singles.iter().map(move |second| product(first, second)));

        let mut functions: IndexMap<Exact<'a>, Expr> = IndexMap::new();
        for function in singles.iter().cloned().chain(pairs) {
            let written = shortest([self.normal_form(&function), Some(function.clone())]);
            if let Some(written) =
                written.filter(|own| own.length() <= LONGEST_MOMENT && own.mentions_any(variables))
            {
                functions
                    .entry(algebra.import(&function))
                    .or_insert(written);
            }
        }

        let moment = |(function, written): (&Exact<'a>, &Expr)| {
            Some((
                format!("E[{written}]"),
                self.symbolic.write(family.mean(*function))?,
            ))
        };
        let equations: Vec<Equation> = functions
            .iter()
            .take(MOST_MOMENTS)
            .filter_map(moment)
            .collect();

        let mut text = String::from(method);
        if !equations.is_empty() {
            text += " The scores and their products are combinations of functions such as these.";
        }
        Step::new("Moments", &text, equations)
    }

    fn standardisation(
        &self,
        named: &NamedIntegrals<'a>,
        family: &Family<'a>,
        distribution: &Distribution,
    ) -> Option<Step> {
        let forms = named.standardisations()?;
        let old = &distribution.variables.last()?.name;

        let mut equations = Vec::new();
        for form in &forms {
            let new = &form.variable.name;
            if form.old.as_symbol() == Some(new) && forms.len() == 1 {
                continue;
            }
            let [low, high] = ends_of(&form.variable);
            equations.push((old.to_string(), form.old.clone()));
            equations.push((
                format!("{} d{old}/d{new} on ({low}, {high})", self.density_letter()),
                form.density.clone(),
            ));

            let score = |(i, normal): (usize, &Expr)| {
                let by_hand = self
                    .written_score(family, i)
                    .and_then(|own| self.substituted(&own, old, &form.old));
                shortest([Some(normal.clone()), by_hand])
            };
            equations.extend(self.named_scores(form.scores.iter().enumerate().map(score)));
        }

        let mut text = String::from("No closed form was found for some expectations. ");
        if !equations.is_empty() {
            text += "The variable is standardised, to free them of as many parameters as can be. ";
        }
        if forms.iter().any(|form| form.is_symmetric) {
            text += "The density is symmetric, so odd integrands vanish. ";
        }
        text += "Terms that have a closed form are taken out. Others cancel by Bartlett's identities, \
                 `E[l_i] = 0` and `E[l_i l_j] = -E[l_ij]`";
        if distribution
            .variables
            .iter()
            .all(|variable| !variable.is_discrete)
        {
            text += ", or on integrating by parts";
        }
        text += ". What is left is given a name.";
        Some(Step::new("Named integrals", &text, equations))
    }

    /// Each E[l_i l_j], as an integral over the `pieces` where that is short, and with its value.
    fn products_of_scores(&self, family: &Family<'a>, pieces: &[Piece<'a>]) -> Step {
        let symbolic = self.symbolic;
        let mut equations = Vec::new();
        for at in Part::METRIC.shape().distinct(symbolic.domain.dimension) {
            let [i, j] = [at[0], at[1]];
            let value = if self.definition.is_fisher() {
                symbolic.primitive(Part::METRIC)[[i, j]]
            } else {
                family.mean(family.score(&[i]) * family.score(&[j]))
            };
            let Some(value) = symbolic.write(value) else {
                continue;
            };

            let mut left = format!("E[{} {}]", self.score_name(i), self.score_name(j));
            if let Some(integral) = self.integral_equal_to(&value, pieces, [i, j]) {
                left += &format!(" = {integral}");
            }
            equations.push((left, value));
        }

        let mut text =
            String::from("Multiply the scores out, and take the expectation of each term.");
        if self.needs_connections() {
            text += " Products of three are taken in the same way.";
        }
        Step::new("Expectations", &text, equations)
    }
}
