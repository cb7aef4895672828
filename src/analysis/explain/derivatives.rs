//! The steps for a model that only has to be differentiated: a divergence, a potential, a metric, or a list of
//! probabilities.

use super::{Named, Narrator, Step};
use crate::definition::Source;
use crate::expr::Expr;
use crate::geometry::Part;

/// Derivatives in the first and the second point of a divergence.
const FIRST: &str = "∂";
const SECOND: &str = "∂′";

impl<'a> Narrator<'_, 'a> {
    pub(super) fn of_metric(&self) -> Vec<Step> {
        let symbolic = self.symbolic;
        let metric = symbolic.primitive(Part::METRIC);
        let triples = Part::GAMMA.shape().distinct(symbolic.domain.dimension);
        let slopes = triples.map(|at| {
            let [i, j, k] = [at[0], at[1], at[2]];
            let name = format!("∂_{} g[{},{}]", self.name(k), self.name(i), self.name(j));
            (name, metric[[i, j]].derivative(symbolic.parameter(k)))
        });

        let text = "Both connections are Levi-Civita's, `Γ[i,j,k] = (∂_i g[j,k] + ∂_j g[i,k] - ∂_k g[i,j])/2`, and so \
                    `T = 0`. The derivatives of the metric are zero, apart from any shown here.";
        vec![self.step("Derivatives", text, slopes)]
    }

    pub(super) fn of_potential(&self, potential: &Expr) -> Vec<Step> {
        let mut derivatives = self.gradient("ψ", potential);
        derivatives.extend(self.as_derivatives(Part::METRIC, &[FIRST, FIRST], "ψ"));
        let mut text = String::from(
            "The divergence is Bregman's, `D = ψ(θ′) - ψ(θ) - ∇ψ(θ)·(θ′ - θ)`. Differentiating it and putting \
             `θ′ = θ` gives `g[i,j] = ∂_i ∂_j ψ`.",
        );

        if self.needs_connections() {
            derivatives.extend(self.as_derivatives(Part::CUBIC, &[FIRST, FIRST, FIRST], "ψ"));
            text += " In the same way `Γ = 0`, and `Γ̃[i,j,k] = T[i,j,k] = ∂_i ∂_j ∂_k ψ`.";
        }
        vec![self.step("Derivatives", &text, derivatives)]
    }

    pub(super) fn of_divergence(&self, divergence: &Expr) -> Vec<Step> {
        let mut steps = Vec::new();
        let series = self.symbolic.series.borrow().clone();
        if let Some(Source::Divergence(series)) = &series {
            let text = "`D` is an even function of a square root that vanishes at `θ′ = θ`, where the root has no \
                        derivative. Its series in that root agrees with it to third order, and takes its place.";
            let equation = ("D".into(), self.symbolic.algebra.simplify(series));
            steps.push(Step::new("Series", text, vec![equation]));
        }

        let smooth = match &series {
            Some(Source::Divergence(series)) => series,
            _ => divergence,
        };
        let text = "Differentiate in the first point, `θ`. Each derivative vanishes at `θ′ = θ`, where `D` is least.";
        steps.push(self.step("First derivatives", text, self.gradient("D", smooth)));
        steps.push(self.on_the_diagonal());
        steps
    }

    pub(super) fn of_probabilities(&self, probabilities: &[Expr], is_kl: bool) -> Vec<Step> {
        let letter = self.density_letter();
        let slopes = probabilities.iter().enumerate();
        let slopes =
            slopes.flat_map(|(outcome, own)| self.gradient(&format!("{letter}({outcome})"), own));

        let text = if is_kl {
            format!(
                "The support is finite, so `D` is a sum over the outcomes. Since their probabilities add up to 1, \
                 differentiating it at `θ′ = θ` gives `g[i,j] = ∑ (∂_i {letter}) (∂_j {letter})/{letter}` and \
                 `T[i,j,k] = ∑ (∂_i {letter}) (∂_j {letter}) (∂_k {letter})/{letter}²`."
            )
        } else {
            "The support is finite, so each integral in `D` is a sum over the outcomes. It is differentiated term by \
             term, by the chain rule.".into()
        };
        vec![
            self.step("Finite sums", &text, slopes),
            self.on_the_diagonal(),
        ]
    }

    /// The first derivatives of `formula`, which is called `function`.
    fn gradient(&self, function: &str, formula: &Expr) -> Vec<Named<'a>> {
        let symbolic = self.symbolic;
        let value = symbolic.algebra.import(formula);
        let slope = |i: usize| {
            (
                format!("∂_{} {function}", self.name(i)),
                value.derivative(symbolic.parameter(i)),
            )
        };
        (0..symbolic.domain.dimension).map(slope).collect()
    }

    pub(super) fn on_the_diagonal(&self) -> Step {
        let mut text = String::from(
            "Differentiate in the second point too, and put `θ′ = θ`. Then `g = -∂ ∂′ D`",
        );
        let mut negatives = self.as_derivatives(Part::METRIC, &[FIRST, SECOND], "D");
        if self.needs_connections() {
            text += ", and the third derivatives give `Γ = -∂′ ∂′ ∂ D` and `Γ̃ = -∂ ∂ ∂′ D`";
            negatives.extend(self.as_derivatives(Part::GAMMA, &[SECOND, SECOND, FIRST], "D"));
            negatives.extend(self.as_derivatives(Part::GAMMA_DUAL, &[FIRST, FIRST, SECOND], "D"));
        }

        let derivatives = negatives.into_iter().map(|(name, value)| (name, -value));
        self.step("Derivatives on the diagonal", &(text + "."), derivatives)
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
}
