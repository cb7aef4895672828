//! The steps of a derivation, read from the derivation itself.

use crate::algebra::Exact;
use crate::definition::Source;
use crate::engine::Engine;
use crate::error::Result;
use crate::expr::Expr;
use crate::geometry::Part;
use crate::geometry::symbolic::{Symbolic, with_symbolic};
use crate::integrate::exact::Family;
use crate::real::Field;

/// One step of a derivation.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// What the step is.
    pub title: String,
    /// What was done, in words.
    pub text: String,
    /// What came of it: a left side as text, and a formula.
    pub equations: Vec<(String, Expr)>,
}

fn step(
    title: &str,
    text: impl Into<String>,
    equations: impl IntoIterator<Item = (String, Expr)>,
) -> Step {
    Step {
        title: title.into(),
        text: text.into(),
        equations: equations.into_iter().collect(),
    }
}

impl Source {
    /// Its expressions, each with the name that it goes by.
    pub(crate) fn equations(&self, parameters: &[impl AsRef<str>]) -> Vec<(String, Expr)> {
        let name = |index: usize| match self {
            Self::Divergence(_) => "D".into(),
            Self::Potential(_) => "ψ".into(),
            Self::Metric(rows) => {
                format!(
                    "g[{},{}]",
                    parameters[index / rows.len()].as_ref(),
                    parameters[index % rows.len()].as_ref()
                )
            }
            Self::Distribution(distribution, _) if distribution.probabilities.is_some() => {
                format!("p({index})")
            }
            Self::Distribution(distribution, _) => {
                format!("p({})", distribution.names().join(", "))
            }
        };
        let functional = if let Self::Distribution(_, functional) = self {
            Some(("D".into(), functional.written()))
        } else {
            None
        };
        self.expressions()
            .into_iter()
            .enumerate()
            .map(|(index, expr)| (name(index), expr.clone()))
            .chain(functional)
            .collect()
    }
}

impl<'a> Symbolic<'a> {
    fn equations(
        &self,
        named: impl IntoIterator<Item = (String, Exact<'a>)>,
    ) -> Vec<(String, Expr)> {
        named
            .into_iter()
            .filter(|pair| !pair.1.is_zero())
            .filter_map(|(name, value)| Some((name, self.write(value)?)))
            .collect()
    }

    fn names(&self, indices: &[usize]) -> Vec<&str> {
        indices
            .iter()
            .map(|index| &*self.domain.symbols[*index].name)
            .collect()
    }

    fn derivative_steps(&self) -> Vec<Step> {
        let (n, mut steps) = (self.domain.dimension, Vec::new());
        if let Some(Source::Divergence(series)) = &*self.series.borrow() {
            let text = "D is even in a root that vanishes on the diagonal. Its series in that root agrees with it to third order.";
            steps.push(step(
                "Series",
                text,
                [("D".into(), self.algebra.simplify(series))],
            ));
        }
        // Each array, with how many of its first indices are unprimed, or primed if negative, and its sign.
        let (text, arrays): (&str, &[(Part, isize, i32)]) = match self.simplified {
            Source::Metric(_) => {
                return vec![step(
                    "Route",
                    "Both connections are the Levi-Civita connection, Γ[i,j,k] = (∂_i g[j,k] + ∂_j g[i,k] - ∂_k g[i,j])/2.",
                    self.metric_slopes(),
                )];
            }
            Source::Potential(_) => (
                "ψ is evaluated at θ + ε with nilpotent ε, and its derivatives are read off. Then g = ∂²ψ, Γ = 0 and Γ̃ = T = ∂³ψ.",
                &[(Part::METRIC, 2, 1), (Part::CUBIC, 3, 1)],
            ),
            _ => (
                "D(θ + ε‖θ + ε′) is evaluated with nilpotent ε and ε′, and its derivatives on the diagonal are read off. Their negatives are g, Γ and Γ̃.",
                &[
                    (Part::METRIC, 1, -1),
                    (Part::GAMMA, -2, -1),
                    (Part::GAMMA_DUAL, 2, -1),
                ],
            ),
        };
        let function = if matches!(self.simplified, Source::Potential(_)) {
            "ψ"
        } else {
            "D"
        };
        let named = arrays.iter().flat_map(|&(part, leading, sign)| {
            part.shape().distinct(n).map(move |at| {
                let operators = self
                    .names(&at)
                    .into_iter()
                    .enumerate()
                    .map(|(place, name)| {
                        format!(
                            "∂{}_{name} ",
                            if (place < leading.unsigned_abs()) == (leading < 0) {
                                "′"
                            } else {
                                ""
                            }
                        )
                    });
                (
                    operators.collect::<String>() + function,
                    *self.primitive(part).get(&at) * sign,
                )
            })
        });
        steps.push(step("Derivatives", text, self.equations(named)));
        steps
    }

    fn metric_slopes(&self) -> Vec<(String, Expr)> {
        let (n, metric) = (self.domain.dimension, self.primitive(Part::METRIC));
        let slope = |at: crate::geometry::Indices| {
            (
                format!(
                    "∂_{} g[{}]",
                    self.names(&at)[2],
                    self.names(&at[..2]).join(",")
                ),
                metric.get(&at[..2]).derivative(self.parameter(at[2])),
            )
        };
        self.equations(Part::GAMMA.shape().distinct(n).map(slope))
    }

    fn density_steps(&self, family: &Family<'a>) -> Vec<Step> {
        let normalisation = if family.is_proved {
            "Its total is proved to be 1."
        } else {
            "Its total is not proved to be 1, and is checked numerically."
        };
        let mut steps = vec![step(
            "Log density",
            normalisation,
            self.equations([("l".into(), family.log_density)]),
        )];
        let numbered = |name: &'static str, values: &[Exact<'a>]| {
            values
                .iter()
                .enumerate()
                .map(move |(index, value)| (format!("{name}[{}]", index + 1), *value))
                .collect::<Vec<_>>()
        };
        if let Some(exponential) = &family.exponential {
            let lists = [
                numbered("F", &exponential.statistics),
                numbered("η", &exponential.natural),
                vec![("ψ".into(), exponential.log_partition)],
                numbered("μ", &exponential.means),
            ];
            let text = "The log density separates, as l = η·F + C(x) - ψ. With μ = E[F]: E[l_i l_j] = ∂_i η·∂_j μ, E[l_ij l_k] = ∂_i ∂_j η·∂_k μ, and E[(l_ij + l_i l_j) l_k] = ∂_k η·∂_i ∂_j μ.";
            steps.push(step(
                "Route: exponential family",
                text,
                self.equations(lists.concat()),
            ));
        } else {
            let (text, substitutions) = family.method();
            steps.push(step(
                "Route: expectations",
                text,
                self.equations(substitutions),
            ));
        }
        let scores = (0..self.domain.dimension)
            .map(|i| (format!("l_{}", self.names(&[i])[0]), family.score(&[i])));
        let duality = if self.used_duality.get() {
            " The connections follow as Γ⁽⁰⁾ ∓ T/2, with Γ⁽⁰⁾[i,j,k] = (∂_i g[j,k] + ∂_j g[i,k] - ∂_k g[i,j])/2."
        } else {
            ""
        };
        steps.push(step(
            "Derivatives",
            format!(
                "On the diagonal, each derivative of D is a sum of integrals of products of these scores.{duality}"
            ),
            self.equations(scores),
        ));
        steps
    }
}

/// The steps up to the results, which [`Engine::formulas`] gives.
pub(crate) fn explain(engine: &Engine) -> Result<Vec<Step>> {
    let (parameters, source) = (
        engine.definition.domain.parameters(),
        &engine.definition.source,
    );
    with_symbolic(&engine.definition, false, |symbolic| {
        for part in [Part::METRIC, Part::GAMMA, Part::GAMMA_DUAL] {
            symbolic.primitive(part);
        }
        let changed = symbolic
            .simplified
            .equations(&parameters)
            .into_iter()
            .zip(source.equations(&parameters))
            .filter(|(after, before)| after != before);
        let changed: Vec<(String, Expr)> = changed.map(|pair| pair.0).collect();
        let text = if changed.is_empty() {
            "The e-graph finds nothing shorter."
        } else {
            "The e-graph finds a shorter form, which is compared numerically with the input."
        };
        let first = vec![
            step("Input", "", source.equations(&parameters)),
            step("Simplified", text, changed),
        ];
        Ok([
            first,
            symbolic.family.as_ref().map_or_else(
                || symbolic.derivative_steps(),
                |family| symbolic.density_steps(family),
            ),
        ]
        .concat())
    })
}
