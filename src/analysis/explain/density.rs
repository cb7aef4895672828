//! The steps for a density, up to the expectations that its tensors are.

use super::expectations::method;
use super::{Named, Narrator, Step};
use crate::algebra::Exact;
use crate::definition::{Distribution, Functional};
use crate::integrate::exact::{Exponential, Family};

impl<'a> Narrator<'_, 'a> {
    pub(super) fn of_density(
        &self,
        family: &Family<'a>,
        distribution: &Distribution,
        functional: &Functional,
    ) -> Vec<Step> {
        let mut steps = vec![
            self.log_density(family, distribution),
            self.scores(family, functional),
        ];
        match &family.exponential {
            Some(exponential) => steps.extend(self.by_separation(family, exponential)),
            None => steps.extend(self.by_integration(family, distribution)),
        }
        if !functional.is_kl() {
            steps.push(self.on_the_diagonal());
        }

        if self.symbolic.used_duality.get() {
            let text = "The connections are dual, so `∂_k g[i,j] = Γ[k,i,j] + Γ̃[k,j,i]`. Their mean is then \
                        Levi-Civita's, `L[i,j,k] = (∂_i g[j,k] + ∂_j g[i,k] - ∂_k g[i,j])/2`, and with no further \
                        integral `Γ = L - T/2` and `Γ̃ = L + T/2`.";
            steps.push(Step::new("Connections", text, Vec::new()));
        }
        steps
    }

    fn log_density(&self, family: &Family<'a>, distribution: &Distribution) -> Step {
        let mut equations = Vec::from_iter(
            self.written_log_density(family)
                .map(|own| ("l".into(), own)),
        );
        let text = match (distribution.normalize, family.mass.known()) {
            (true, Some(mass)) => {
                equations.extend(self.symbolic.write(mass).map(|own| ("Z".into(), own)));
                "The density is divided by its total `Z`, and `l` is the logarithm of the result."
            }
            (true, None) => {
                "The density is divided by its total, for which no closed form was found."
            }
            (false, _) if family.is_proved => {
                "The density's total is proved to be 1. Its logarithm is `l`."
            }
            (false, _) => {
                "The density's total is 1, which was checked numerically. Its logarithm is `l`."
            }
        };
        Step::new("Log density", text, equations)
    }

    fn scores(&self, family: &Family<'a>, functional: &Functional) -> Step {
        let mut text = String::from("Write `l_i = ∂_i l`, and `E` for the expectation. ");
        text += match (functional.is_kl(), self.needs_connections()) {
            (true, false) => "Differentiating `D` under the integral gives `g[i,j] = E[l_i l_j]`.",
            (true, true) => {
                "Differentiating `D` under the integral gives `g[i,j] = E[l_i l_j]`, `Γ[i,j,k] = E[l_ij l_k]` and \
                 `T[i,j,k] = E[l_i l_j l_k]`."
            }
            (false, _) => {
                "Each derivative of `D` at `θ′ = θ` is found under its integrals by the chain rule, with \
                 `∂_i p = l_i p`. It is then a combination of integrals of products of these scores."
            }
        };

        let scores = (0..self.symbolic.domain.dimension).map(|i| self.written_score(family, i));
        Step::new("Scores", &text, self.named_scores(scores).collect())
    }

    pub(super) fn score_name(&self, parameter: usize) -> String {
        format!("l_{}", self.name(parameter))
    }

    fn by_separation(&self, family: &Family<'a>, exponential: &Exponential<'a>) -> [Step; 2] {
        let eta = self.free_letter(&["η", "ω", "τ"]);
        let f = self.free_letter(&["F", "S", "Y"]);
        let mu = self.free_letter(&["μ", "m", "M"]);

        let components = &exponential.components;
        let naturals = numbered(eta, components.iter().map(|own| own.natural));
        let means = numbered(mu, exponential.means.iter().copied());

        let mut values = numbered(f, components.iter().map(|own| own.statistic));
        values.extend(naturals.clone());
        values.push(("ψ".into(), exponential.log_partition));
        values.extend(means.clone());
        let mut separation = format!(
            "The log density separates, as `l = {eta}·{f} - ψ` plus a term that is free of the parameters. The \
             statistics have the means `{mu} = E[{f}]`, which satisfy `∂_i {eta}·{mu} = ∂_i ψ` since `E[l_i] = 0`."
        );

        if components.len() > self.symbolic.domain.dimension {
            separation += " The family is curved, with more statistics than parameters, so that does not determine them. ";
            separation += method(&family.technique());
        }

        let mut slopes = Vec::new();
        for (name, value) in naturals.iter().chain(&means) {
            for i in 0..self.symbolic.domain.dimension {
                let slope = value.derivative(self.symbolic.parameter(i));
                slopes.push((format!("∂_{} {name}", self.name(i)), slope));
            }
        }
        let mut rules = format!(
            "Each score is `l_i = ∂_i {eta}·({f} - {mu})`, and `E[{f} l_j] = ∂_j {mu}`. So \
             `E[l_i l_j] = ∂_i {eta}·∂_j {mu}`"
        );
        if self.needs_connections() {
            rules += &format!(
                ", `E[l_ij l_k] = ∂_i ∂_j {eta}·∂_k {mu}` and `E[(l_ij + l_i l_j) l_k] = ∂_k {eta}·∂_i ∂_j {mu}`"
            );
        }

        [
            self.step("Exponential family", &separation, values),
            self.step("Expectations", &(rules + "."), slopes),
        ]
    }
}

/// `values` as `name[1]`, `name[2]`, and so on.
fn numbered<'a>(name: &str, values: impl Iterator<Item = Exact<'a>>) -> Vec<Named<'a>> {
    values
        .zip(1..)
        .map(|(value, number)| (format!("{name}[{number}]"), value))
        .collect()
}
