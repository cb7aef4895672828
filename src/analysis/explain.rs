//! The steps of a derivation, read from the derivation itself.

use serde::{Deserialize, Serialize};

use crate::algebra::Exact;
use crate::budget;
use crate::definition::Source;
use crate::engine::Engine;
use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::Part;
use crate::geometry::symbolic::Symbolic;
use crate::integrate::exact::{Exponential, Family, Technique};
use crate::real::Field;

/// One step of a [`Derivation`](crate::Derivation).
///
/// ```
/// use divgeo::{Model, Quantity};
///
/// let derivation = Model::from_catalogue("exponential")?.formulas().derivation(&[Quantity::Metric])?;
/// let step = derivation.steps.iter().find(|step| step.title == "Log density").unwrap();
/// let (left, right) = &step.equations[0];
/// assert_eq!(format!("{left} = {right}"), "l = log(lambda) - lambda*x");
/// # Ok::<(), divgeo::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// What the step is.
    pub title: String,
    /// What was done, in words.
    pub text: String,
    /// What came of it: a left side as text, and a formula.
    pub equations: Vec<(String, Expr)>,
}

impl Step {
    fn new(title: &str, text: &str, equations: Vec<(String, Expr)>) -> Self {
        Self {
            title: title.into(),
            text: text.into(),
            equations,
        }
    }
}

/// The steps from the input up to the metric and the connections. The results themselves are the engine's formulas.
pub(crate) fn derivation_steps(engine: &Engine) -> Result<Vec<Step>> {
    let definition = &engine.definition;
    let input = named_expressions(&definition.source, &definition.domain.parameters());

    Symbolic::with(definition, |symbolic| {
        // The derivation chooses its methods as it goes, so it must run before it can be told.
        for part in [Part::METRIC, Part::GAMMA, Part::GAMMA_DUAL] {
            symbolic.primitive(part);
        }

        let narrator = Narrator { symbolic };
        let simplification = narrator.simplification(&input);
        let mut steps = vec![Step::new("Input", "", input), simplification];
        match (&symbolic.family, &symbolic.simplified) {
            (Some(family), _) => steps.extend(narrator.of_density(family)),
            (None, Source::Metric(_)) => steps.push(narrator.of_metric()),
            (None, Source::Potential(_)) => steps.push(narrator.of_potential()),
            (None, Source::Divergence(_) | Source::Distribution(..)) => {
                steps.extend(narrator.series());
                steps.push(narrator.of_divergence());
            }
        }
        budget::check()?;
        Ok(steps)
    })
}

/// The expressions that define a model, each with the name that it goes by.
pub(crate) fn named_expressions(
    source: &Source,
    parameters: &[impl AsRef<str>],
) -> Vec<(String, Expr)> {
    let name = |index: usize| match source {
        Source::Divergence(_) => "D".into(),
        Source::Potential(_) => "ψ".into(),
        Source::Metric(rows) => {
            let row = parameters[index / rows.len()].as_ref();
            let column = parameters[index % rows.len()].as_ref();
            format!("g[{row},{column}]")
        }
        Source::Distribution(distribution, _) => match distribution.probabilities {
            Some(_) => format!("p({index})"),
            None => format!("p({})", distribution.names().join(", ")),
        },
    };

    let mut named = Vec::new();
    for (index, expr) in source.expressions().into_iter().enumerate() {
        named.push((name(index), expr.clone()));
    }
    if let Source::Distribution(_, functional) = source {
        named.push(("D".into(), functional.written()));
    }
    named
}

/// An exact value, with the left side of its equation.
type Named<'a> = (String, Exact<'a>);

/// Derivatives in the first and the second point of a divergence.
const FIRST: &str = "∂";
const SECOND: &str = "∂′";

/// Tells the steps of a derivation that has been run.
struct Narrator<'s, 'a> {
    symbolic: &'s Symbolic<'a>,
}

impl<'a> Narrator<'_, 'a> {
    /// A step with those of `values` that have a formula other than zero.
    fn step(&self, title: &str, text: &str, values: impl IntoIterator<Item = Named<'a>>) -> Step {
        let equations = values
            .into_iter()
            .filter(|(_, value)| !value.is_zero())
            .filter_map(|(name, value)| Some((name, self.symbolic.write(value)?)));
        Step::new(title, text, equations.collect())
    }

    fn name(&self, parameter: usize) -> &str {
        &self.symbolic.domain.symbols[parameter].name
    }

    /// Shows those expressions of the `input` that the e-graph changed.
    fn simplification(&self, input: &[(String, Expr)]) -> Step {
        let parameters = self.symbolic.domain.parameters();
        let changed: Vec<(String, Expr)> =
            named_expressions(&self.symbolic.simplified, &parameters)
                .into_iter()
                .zip(input)
                .filter(|(after, before)| after != *before)
                .map(|(after, _)| after)
                .collect();

        let text = if changed.is_empty() {
            "The e-graph finds nothing shorter."
        } else {
            "The e-graph finds a shorter form, which is compared numerically with the input."
        };
        Step::new("Simplified", text, changed)
    }

    fn of_metric(&self) -> Step {
        let symbolic = self.symbolic;
        let metric = symbolic.primitive(Part::METRIC);
        let triples = Part::GAMMA.shape().distinct(symbolic.domain.dimension);
        let slopes = triples.map(|at| {
            let [i, j, k] = [at[0], at[1], at[2]];
            let name = format!("∂_{} g[{},{}]", self.name(k), self.name(i), self.name(j));
            (name, metric[[i, j]].derivative(symbolic.parameter(k)))
        });

        let text = "Both connections are the Levi-Civita connection, \
                    Γ[i,j,k] = (∂_i g[j,k] + ∂_j g[i,k] - ∂_k g[i,j])/2.";
        self.step("Route", text, slopes)
    }

    fn of_potential(&self) -> Step {
        let derivatives = [
            self.as_derivatives(Part::METRIC, &[FIRST, FIRST], "ψ"),
            self.as_derivatives(Part::CUBIC, &[FIRST, FIRST, FIRST], "ψ"),
        ];
        let text = "ψ is evaluated at θ + ε with nilpotent ε, and its derivatives are read off. \
                    Then g = ∂²ψ, Γ = 0 and Γ̃ = T = ∂³ψ.";
        self.step("Derivatives", text, derivatives.concat())
    }

    fn of_divergence(&self) -> Step {
        let negatives = [
            self.as_derivatives(Part::METRIC, &[FIRST, SECOND], "D"),
            self.as_derivatives(Part::GAMMA, &[SECOND, SECOND, FIRST], "D"),
            self.as_derivatives(Part::GAMMA_DUAL, &[FIRST, FIRST, SECOND], "D"),
        ];
        let derivatives = negatives
            .into_iter()
            .flatten()
            .map(|(name, value)| (name, -value));

        let text = "D(θ + ε‖θ + ε′) is evaluated with nilpotent ε and ε′, and its derivatives on the diagonal are \
                    read off. Their negatives are g, Γ and Γ̃.";
        self.step("Derivatives", text, derivatives)
    }

    /// The distinct entries of `part`, each named as a derivative of `function`, with one of `operators` to an index.
    fn as_derivatives(&self, part: Part, operators: &[&str], function: &str) -> Vec<Named<'a>> {
        let tensor = self.symbolic.primitive(part);

        let mut named = Vec::new();
        for at in part.shape().distinct(tensor.dimension()) {
            let mut name = String::new();
            for (operator, index) in operators.iter().zip(&at) {
                name += &format!("{operator}_{} ", self.name(*index));
            }
            named.push((name + function, *tensor.get(&at)));
        }
        named
    }

    /// The series that stood in for a divergence with a root in it, if one did.
    fn series(&self) -> Option<Step> {
        let Some(Source::Divergence(series)) = self.symbolic.series.borrow().clone() else {
            return None;
        };
        let text = "D is even in a root that vanishes on the diagonal. \
                    Its series in that root agrees with it to third order.";
        let equation = ("D".into(), self.symbolic.algebra.simplify(&series));
        Some(Step::new("Series", text, vec![equation]))
    }

    fn of_density(&self, family: &Family<'a>) -> [Step; 3] {
        let normalisation = if family.is_proved {
            "Its total is proved to be 1."
        } else {
            "Its total is not proved to be 1, and is checked numerically."
        };
        let log_density = [("l".into(), family.log_density)];

        [
            self.step("Log density", normalisation, log_density),
            match &family.exponential {
                Some(exponential) => self.by_separation(exponential),
                None => self.by_integration(family.technique()),
            },
            self.scores(family),
        ]
    }

    fn by_separation(&self, exponential: &Exponential<'a>) -> Step {
        let components = &exponential.components;
        let mut values = numbered("F", components.iter().map(|own| own.statistic));
        values.extend(numbered("η", components.iter().map(|own| own.natural)));
        values.push(("ψ".into(), exponential.log_partition));
        values.extend(numbered("μ", exponential.means.iter().copied()));

        let text = "The log density separates, as l = η·F + C(x) - ψ. With μ = E[F]: E[l_i l_j] = ∂_i η·∂_j μ, \
                    E[l_ij l_k] = ∂_i ∂_j η·∂_k μ, and E[(l_ij + l_i l_j) l_k] = ∂_k η·∂_i ∂_j μ.";
        self.step("Route: exponential family", text, values)
    }

    fn by_integration(&self, technique: Technique<'a>) -> Step {
        let text = match technique {
            Technique::Gaussian => {
                "The log density is a quadratic, so each expectation follows by completing the square."
            }
            Technique::SumThenIntegral => {
                "Each expectation is summed over the last variable, and then taken over the others in turn."
            }
            Technique::Circle => {
                "The support is one period, over which the exponential of a sinusoid integrates to Bessel functions."
            }
            Technique::Substitution(_) => {
                "A substitution turns the density into a known kernel, against which each term is integrated."
            }
            Technique::Cases => {
                "The support lies on either side of its end, by the sign of one symbol. For each sign a substitution \
                 turns the density into a known kernel, and the two results agree."
            }
            Technique::Summation => {
                "Each expectation is summed, as a finite sum or a hypergeometric series."
            }
            Technique::Reflection(_) => {
                "Each integrand is even about the end of the support, so its integral is half that over the whole \
                 line. There a substitution turns it into a known kernel."
            }
            Technique::Poles => {
                "No substitution turns the density into a known kernel. \
                 A term with one pole is integrated as it stands."
            }
        };
        let substitutions = match technique {
            Technique::Substitution(equations) | Technique::Reflection(equations) => equations,
            Technique::Gaussian
            | Technique::Cases
            | Technique::Summation
            | Technique::SumThenIntegral
            | Technique::Circle
            | Technique::Poles => Vec::new(),
        };
        self.step("Route: expectations", text, substitutions)
    }

    fn scores(&self, family: &Family<'a>) -> Step {
        let mut text = String::from(
            "On the diagonal, each derivative of D is a sum of integrals of products of these scores.",
        );
        if self.symbolic.used_duality.get() {
            text += " The connections follow as Γ⁽⁰⁾ ∓ T/2, \
                     with Γ⁽⁰⁾[i,j,k] = (∂_i g[j,k] + ∂_j g[i,k] - ∂_k g[i,j])/2.";
        }

        let score = |i: usize| (format!("l_{}", self.name(i)), family.score(&[i]));
        let scores = (0..self.symbolic.domain.dimension).map(score);
        self.step("Derivatives", &text, scores)
    }
}

/// `values` as `name[1]`, `name[2]`, and so on.
fn numbered<'a>(name: &str, values: impl Iterator<Item = Exact<'a>>) -> Vec<Named<'a>> {
    values
        .zip(1..)
        .map(|(value, number)| (format!("{name}[{number}]"), value))
        .collect()
}
