//! How the expectations of a density were taken: the change of variable, the integrals that result, and their values.

use indexmap::IndexSet;

use super::scores::shortest;
use super::{Equation, Narrator, Step, density_letter};
use crate::algebra::Exact;
use crate::definition::{Distribution, Variable};
use crate::expr::{Constant, Expr, Name, Node};
use crate::geometry::Part;
use crate::integrate::exact::{Family, StandardForm, Technique};
use crate::integrate::named::NamedIntegrals;
use crate::numeric::Random;

/// An integral of greater length than this, in the unit of [`Expr::length`], is not written beside its value.
const LONGEST_INTEGRAL: usize = 80;
/// The most functions of the variables whose expectations are listed, and the most that a score is split into.
const MOST_MOMENTS: usize = 10;
/// An integral is written beside its value only if they agree this well at a seeded point.
const AGREEMENT: f64 = 1e-8;
const SEED: u64 = 1;
const SPREAD: f64 = 1.0;

/// A standard form, with each score in its variable.
struct Piece<'a> {
    form: StandardForm,
    /// What the algebra calls that variable. What is assumed of a symbol cannot be taken back, so each range has its own.
    symbol: String,
    scores: Vec<Exact<'a>>,
}

fn method(technique: &Technique) -> &'static str {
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
        Node::Sum(terms) => {
            for term in terms {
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
        if pieces.iter().any(|piece| !piece.form.integrals.is_empty()) {
            steps.push(self.substitution(method, &pieces));
            steps.push(standard_integrals(&pieces));
        } else if named.is_none() {
            steps.push(self.moments(method, family, &distribution.names()));
        }

        steps.extend(named.and_then(|named| self.standardisation(named, family, distribution)));
        steps.push(self.products_of_scores(family, &pieces));
        steps
    }

    /// `form`, in a variable that is not among the model's `[define]` names.
    fn renamed(&self, mut form: StandardForm) -> StandardForm {
        let numbered = (1u64..).map(|number| format!("{}{number}", form.new));
        let mut names = std::iter::once(form.new.to_string()).chain(numbered);
        let free = names.find(|name| !self.definition.vocabulary.has(name));
        let free = free.expect("there is no end of names");

        let integrands = form.integrals.iter_mut().map(|own| &mut own.integrand);
        for formula in integrands.chain([&mut form.old_in_new, &mut form.density]) {
            *formula = formula.replace(&form.new, &Expr::symbol(&free));
        }
        form.new = free.into();
        form
    }

    fn piece(&self, family: &Family<'a>, form: StandardForm) -> Piece<'a> {
        let form = self.renamed(form);
        let algebra = self.symbolic.algebra;
        let import = |end: &Expr| (!end.is_infinite_end()).then(|| algebra.import(end));
        let symbol = format!("{}#{:?}", form.new, form.ends);
        algebra.confine(
            algebra.symbol(&symbol),
            form.ends.each_ref().map(import),
            false,
        );

        let old = form.old_in_new.replace(&form.new, &Expr::symbol(&symbol));
        let in_new = |i: usize| match family.score(&[i]).to_expr() {
            Some(score) if score.mentions(&form.old) => {
                algebra.import(&score.replace(&form.old, &old))
            }
            _ => algebra.unknown(),
        };
        let scores = (0..self.symbolic.domain.dimension).map(in_new).collect();
        Piece {
            form,
            symbol,
            scores,
        }
    }

    /// `value`, in the variable of `piece`.
    fn written_on(&self, piece: &Piece<'a>, value: Exact<'a>) -> Option<Expr> {
        let formula = self.symbolic.write(value)?;
        Some(formula.replace(&piece.symbol, &Expr::symbol(&piece.form.new)))
    }

    /// The integral of l_i l_j p. Pieces that have one range and one density are taken together.
    fn integral_of_product(&self, pieces: &[Piece<'a>], i: usize, j: usize) -> Option<Expr> {
        let are_alike =
            |a: &Piece<'a>, b: &Piece<'a>| a.symbol == b.symbol && a.form.density == b.form.density;

        let mut integrals = Vec::new();
        for alike in pieces.chunk_by(are_alike) {
            let products = alike.iter().map(|own| own.scores[i] * own.scores[j]);
            let function = self.written_on(&alike[0], self.symbolic.algebra.sum(products))?;
            integrals.push(integral_over(
                &alike[0].form,
                function * &alike[0].form.density,
            ));
        }
        Some(Expr::sum(integrals)).filter(Expr::has_binder)
    }

    fn substitution(&self, method: &str, pieces: &[Piece<'a>]) -> Step {
        let mut text = String::from(method);
        if pieces.len() > 1 {
            text += " Each piece of the support has a change of its own.";
        }

        let mut equations = Vec::new();
        for piece in pieces {
            let form = &piece.form;
            let StandardForm {
                old,
                new,
                ends: [low, high],
                ..
            } = form;
            equations.push((old.to_string(), form.old_in_new.clone()));
            equations.push((
                format!("{} d{old}/d{new} on ({low}, {high})", self.density_letter()),
                form.density.clone(),
            ));
            equations.extend(
                self.named_scores(
                    piece
                        .scores
                        .iter()
                        .map(|score| self.written_on(piece, *score)),
                ),
            );
        }
        Step::new("Substitution", &text, equations)
    }

    fn density_letter(&self) -> &'static str {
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
            (0..self.symbolic.domain.dimension).filter_map(|i| family.score(&[i]).to_expr());
        let functions = scores
            .filter_map(|score| basis(&score, variables))
            .flatten();
        let singles: IndexSet<Exact<'a>> = functions
            .map(|function| algebra.import(&function))
            .collect();

        let mut all = singles.clone();
        for first in singles.iter().take(MOST_MOMENTS) {
            all.extend(
                singles
                    .iter()
                    .take(MOST_MOMENTS)
                    .map(|second| *first * *second),
            );
        }

        let moment = |function: &Exact<'a>| {
            let written = function
                .to_expr()
                .filter(|own| own.mentions_any(variables))?;
            let value = self.symbolic.write(family.mean(*function))?;
            Some((format!("E[{written}]"), value))
        };
        let equations: Vec<Equation> = all.iter().take(MOST_MOMENTS).filter_map(moment).collect();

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
            if let Some(integral) = self.integral_of_product(pieces, i, j)
                && integral.length() <= LONGEST_INTEGRAL
                && self.agree(&integral, &value)
            {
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

    /// The pieces need not add up to the support, as where it was folded. So an integral over them is compared.
    fn agree(&self, integral: &Expr, value: &Expr) -> bool {
        let domain = self.symbolic.domain;
        let Ok(point) = domain.sample(&mut Random::new(SEED), SPREAD) else {
            return false;
        };

        let names = domain.names();
        let values: Vec<(&str, f64)> = names.iter().map(|name| &**name).zip(point.values).collect();
        match (integral.eval(&values), value.eval(&values)) {
            (Ok(left), Ok(right)) => (left - right).abs() <= AGREEMENT * right.abs(),
            _ => false,
        }
    }
}

fn integral_over(form: &StandardForm, integrand: Expr) -> Expr {
    let [low, high] = form.ends.clone();
    Expr::integral(&form.new, low, high, integrand)
}

/// The integral of Euler's that `form` has the shape of, if it has.
fn eulers_integral(form: &StandardForm) -> Option<&'static str> {
    let varies = |factor: &&Expr| factor.mentions(&form.new);
    let calls = form
        .density
        .factors()
        .iter()
        .filter(varies)
        .filter(|factor| factor.calls(|_| true));
    let decay = (-Expr::symbol(&form.new)).exp();

    match (&form.ends, &Vec::from_iter(calls)[..]) {
        ([low, high], []) if low.is_zero() && high.is_one() => {
            Some(" Over `(0, 1)`, `∫ t^(a - 1) (1 - t)^(b - 1) dt = Γ(a) Γ(b)/Γ(a + b)`.")
        }
        ([low, high], [only]) if low.is_zero() && high.is_infinite_end() && **only == decay => {
            Some(" Over `(0, ∞)`, `∫ t^(a - 1) exp(-t) dt = Γ(a)`.")
        }
        _ => None,
    }
}

fn standard_integrals(pieces: &[Piece<'_>]) -> Step {
    let mut equations = IndexSet::new();
    for Piece { form, .. } in pieces {
        for own in &form.integrals {
            equations.insert((
                integral_over(form, own.integrand.clone()).to_string(),
                own.value.clone(),
            ));
        }
    }

    let mut text =
        String::from("Each term of a product of scores now gives a known integral, such as these.");
    let rules: IndexSet<&str> = pieces
        .iter()
        .filter_map(|piece| eulers_integral(&piece.form))
        .collect();
    text.extend(rules);
    if equations.iter().any(|(left, _)| left.contains("log(")) {
        text += " One with a logarithm is a derivative, in an exponent, of one without.";
    }
    Step::new("Standard integrals", &text, equations.into_iter().collect())
}
