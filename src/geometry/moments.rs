//! A density's [`Moment`]s by quadrature, with the identities that check it.
//!
//! Beside the moments that are wanted, each integration finds the total mass and, for each score l_i, the terms of
//! the first two identities of Bartlett (1953): E\[l_i\] = 0, and E\[l_ii\] + E\[l_i²\] = 0. They fail where the density
//! is not normalised, and where a moving end or kink forbids differentiating under the integral.

use indexmap::IndexSet;

use super::recipe::Moment;
use crate::definition::{Distribution, Domain};
use crate::error::{Cause, Error, Hint, Result};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Func, Name};
use crate::integrate::Weight;
use crate::integrate::numeric::normaliser::{Normaliser, derivatives};
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::Real;
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, Wire, inaccurate};

/// An identity fails only if it is out by more than this many times its own error bound.
pub(crate) const SAFETY_FACTOR: f64 = 4.0;
/// It must also be out by this much more, relative to the size of its terms. It is a tenth of the error allowed in a
/// result.
pub(crate) const SLACK: f64 = 2e-11;
/// The greatest error bound at which the total mass counts as confirmed.
const MASS_TOLERANCE: f64 = 1e-10;
/// Enough digits to show that a total is not 1.
const SHOWN_DIGITS: usize = 11;

/// The integrals that check one parameter's score: E\[l_i\], E\[l_i²\] and E\[l_ii\].
const CHECKS_PER_SCORE: usize = 3;

/// Integrates some moments of one density, at any point.
pub(crate) struct Moments {
    /// Gives the wanted moments, the total mass, and then the checks on each score.
    integrator: Integrator,
    /// Gives the logarithm of the total and its derivatives, if the density is to be divided by that total.
    normaliser: Option<Normaliser>,
    /// Whether second derivatives of the log density are used.
    is_second_order: bool,
    /// How many moments were asked for.
    wanted: usize,
}

impl Moments {
    pub(crate) fn new(
        domain: &Domain,
        distribution: &Distribution,
        mut moments: Vec<Moment>,
    ) -> Result<Self> {
        let wanted = moments.len();
        let is_second_order = moments
            .iter()
            .flat_map(|moment| &moment.scores)
            .any(|score| score.len() > 1);
        let order = if is_second_order { 2 } else { 1 };

        let mut normaliser = None;
        let mut normaliser_derivatives = Vec::new();
        if distribution.normalize {
            normaliser = Some(Normaliser::new(domain, distribution, order)?);
            normaliser_derivatives = derivatives(domain.dimension, order);
        }

        let has_scores = moments.iter().any(|moment| !moment.scores.is_empty());
        moments.push(Moment::plain(Vec::new()));
        if has_scores {
            moments.extend((0..domain.dimension).flat_map(|i| checks_on_score(i, order)));
        }

        let integrand = Integrand {
            weights: moments.iter().map(|moment| moment.weight.clone()).collect(),
            moments,
            wanted,
            dimension: domain.dimension,
            symbols: domain.names().len(),
            normaliser_derivatives,
        };
        Ok(Self {
            integrator: Integrator::new(integrand.into_problem(domain, distribution))?,
            normaliser,
            is_second_order,
            wanted,
        })
    }

    /// Whether it needs adaptive quadrature, as all but a Gaussian density do.
    pub(super) fn is_adaptive(&self) -> bool {
        !self.integrator.is_gaussian()
    }

    /// The wanted moments, if the identities hold.
    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let mut fixed = inputs.to_vec();
        if let Some(normaliser) = &self.normaliser {
            fixed.extend(normaliser.eval(inputs)?);
        }

        let mut values = self
            .integrator
            .integrals(&fixed)
            .map_err(|failure| failure.explain::<R>(self.description()))?;
        self.check_identities(&values[self.wanted], &values[self.wanted + 1..])?;

        values.truncate(self.wanted);
        Ok(values)
    }

    /// What a message calls the integral.
    fn description(&self) -> &'static str {
        if self.wanted == 0 {
            "the integral of the density"
        } else if self.integrator.has_moving_end() {
            "an integral that defines the geometry, over a support that moves with the parameters,"
        } else {
            "an integral that defines the geometry"
        }
    }

    /// Refuses the integrals unless the `mass` is 1 and Bartlett's identities hold, to within their error bounds.
    fn check_identities<R: Real>(&self, mass: &R, score_checks: &[R]) -> Result<()> {
        let is_mass_wrong = is_nonzero(mass.clone() - 1.0, 1.0);
        if is_mass_wrong && mass.mid() < 1.0 && self.integrator.may_miss_mass() {
            let total = decimal(rounded(mass.mid(), SHOWN_DIGITS));
            return Err(Error::not_computed(format!(
                "the total that was found is {total}, not 1: the density is not normalised, or has a peak too narrow to be found"
            ))
            .caused_by(Cause::Exhausted));
        }
        if is_mass_wrong && self.normaliser.is_none() {
            return Err(unnormalised_density(&decimal(rounded(
                mass.mid(),
                SHOWN_DIGITS,
            ))));
        }

        let is_kinked = self.is_second_order && self.integrator.has_moving_kink();
        let (checks, _) = score_checks.as_chunks::<CHECKS_PER_SCORE>();
        for [mean, variance, mean_second_derivative] in checks {
            let breaks_second_identity = self.is_second_order
                && is_nonzero(mean_second_derivative.clone() + variance, variance.mid());

            // With a normaliser that identity holds by construction, and so cannot show a kink to be harmless.
            if is_kinked && (breaks_second_identity || self.normaliser.is_some()) {
                let error = Error::limit(
                    "the density has a kink that moves with the parameters, so quadrature gives only the metric and the cubic tensor",
                );
                return Err(error.with_hint(Hint::AskForMetricAndCubic));
            }
            if breaks_second_identity || is_nonzero(mean.clone(), variance.mid().sqrt()) {
                return Err(Error::not_computed(
                    "the mean of the score did not converge to zero: the density is not normalised near this point, or its support moves",
                ));
            }
        }

        if is_mass_wrong || mass.radius() > MASS_TOLERANCE {
            return Err(inaccurate("the integral of the density"));
        }
        Ok(())
    }
}

/// E\[l_i\], E\[l_i²\] and E\[l_ii\]. If `order` is 1, the third only keeps its place, and repeats the first.
fn checks_on_score(i: usize, order: usize) -> [Moment; CHECKS_PER_SCORE] {
    [
        Moment::plain(vec![vec![i]]),
        Moment::plain(vec![vec![i], vec![i]]),
        Moment::plain(vec![vec![i; order]]),
    ]
}

/// Whether `gap`, in an identity whose terms are of size `scale`, is too large to be the quadrature's fault.
fn is_nonzero<R: Real>(gap: R, scale: f64) -> bool {
    gap.mid().abs() > SAFETY_FACTOR * gap.radius() + SLACK * scale
}

/// The refusal of a density whose integral is `total`.
pub(crate) fn unnormalised_density(total: &str) -> Error {
    Error::nonexistent(format!(
        "the density is not normalised: its total is {total}, not 1"
    ))
    .with_hint("mend its constant or its support, or set `normalize = true`")
}

/// What is integrated: one component for each moment.
struct Integrand {
    /// The wanted ones, the total mass, and then the checks on each score.
    moments: Vec<Moment>,
    wanted: usize,
    /// Their distinct weights, which are the problem's extras.
    weights: IndexSet<Weight>,
    dimension: usize,
    /// The number of the model's symbols and covariates.
    symbols: usize,
    /// The derivatives of the log normaliser, whose values follow those symbols among the inputs.
    normaliser_derivatives: Vec<Vec<usize>>,
}

impl Integrand {
    fn into_problem(self, domain: &Domain, distribution: &Distribution) -> Problem {
        let is_polynomial = self.weights.iter().all(|weight| {
            weight.power.is_one() && (weight.rest.is_one() || weight.rest.as_symbol().is_some())
        });
        let extras = self.weights.iter().map(Weight::to_expr).collect();
        let natural_scales = self
            .moments
            .iter()
            .map(|moment| self.natural_scale(moment))
            .collect();

        // A power of the density may have its mass elsewhere than the density has.
        let powers: IndexSet<&Expr> = self.weights.iter().map(|weight| &weight.power).collect();
        let guides = powers
            .into_iter()
            .filter(|power| !power.is_one())
            .map(|power| distribution.density.pow(power))
            .collect();

        let mut names = domain.names();
        for place in 0..self.normaliser_derivatives.len() {
            names.push(format!("#normaliser{place}").into());
        }

        Problem {
            names,
            extras,
            guides,
            is_polynomial,
            natural_scales,
            ..Problem::of(
                domain,
                distribution,
                Box::new(move |frame| self.components(frame)),
            )
        }
    }

    /// For each index i of `moment`, the place of the component E\[l_i²\]. Their square roots multiply to its natural
    /// size. Only a plain expectation has one.
    fn natural_scale(&self, moment: &Moment) -> Vec<usize> {
        if moment.weight != Weight::unit() {
            return Vec::new();
        }

        let first_check = self.wanted + 1;
        let variance_of = |i: &usize| first_check + CHECKS_PER_SCORE * i + 1;
        moment.scores.iter().flatten().map(variance_of).collect()
    }

    /// The integrand of each moment: its weight, times the Jacobian, times its derivatives of the log density.
    fn components(&self, frame: &Frame<'_>) -> Result<Vec<Wire>> {
        let mut differentiator = Differentiator::new(
            frame.graph,
            &frame.logs,
            frame.names,
            frame.wires,
            self.dimension,
        )?;
        // A derivative of the logarithm of the density, once that is normalised.
        let mut log_derivative = |indices: &[usize]| {
            let normaliser = self.normaliser_derivative(frame, indices);
            differentiator.derivative(0, indices) - normaliser.unwrap_or_else(|| frame.graph.zero())
        };

        let weights: Vec<Wire> = (0..self.weights.len())
            .map(|index| weight_in(frame, index, &[log_derivative(&[])]))
            .collect();

        let mut components = Vec::new();
        for moment in &self.moments {
            let index = self
                .weights
                .get_index_of(&moment.weight)
                .expect("each weight is listed");
            let mut product = weights[index].clone();
            for indices in &moment.scores {
                product = product * log_derivative(indices);
            }
            components.push(product);
        }
        Ok(components)
    }

    /// The input that holds this derivative of the log normaliser, if there is one.
    fn normaliser_derivative(&self, frame: &Frame<'_>, indices: &[usize]) -> Option<Wire> {
        let place = self
            .normaliser_derivatives
            .iter()
            .position(|own| own == indices)?;
        Some(frame.wires[self.symbols + place].clone())
    }
}

/// The weight that is extra number `index` of `frame`, times the Jacobian, where the densities have the logarithms
/// `logs`. The two exponents are added first, since either factor alone may overflow.
pub(crate) fn weight_in(frame: &Frame<'_>, index: usize, logs: &[Wire]) -> Wire {
    let scaled = Scaled::of(&frame.extras[index]);
    let names = [frame.names, &Weight::LOGS.map(Name::from)].concat();
    let wires = [frame.wires, logs].concat();

    let compiled = frame
        .graph
        .compile(&[scaled.mantissa, scaled.log_scale], &names, &wires);
    let mantissa = &compiled[0];
    let log_scale = compiled[1].clone();
    (log_scale + &frame.log_jacobian).apply(Func::Exp) * mantissa
}
