//! A density's moments by quadrature of hyper-dual derivatives, with the identities that check it.

use super::recipe::Moment;
use crate::definition::{Distribution, Domain};
use crate::error::{Error, Hint, Result};
use crate::expr::printer::{decimal, rounded};
use crate::expr::{Expr, Func, Name};
use crate::integrate::exact::Weight;
use crate::integrate::numeric::normaliser::{Normaliser, derivatives};
use crate::integrate::numeric::{Frame, Integrator, Problem};
use crate::real::Real;
use crate::simplify::logspace::Scaled;
use crate::tape::{Differentiator, Wire, inaccurate};

/// How far the identities may fail, beyond the quadrature's own error.
const SLACK: f64 = 2e-11;

impl Weight {
    pub(crate) fn expr(&self) -> Expr {
        let [first, second] = Self::LOGS.map(Expr::symbol);
        (&self.power * first + &self.second_power * second).exp() * &self.rest
    }
}

impl Frame<'_> {
    /// Extra number `index`, a function of the densities' logarithms `logs`, times the Jacobian.
    pub(crate) fn weight(&self, index: usize, logs: &[Wire]) -> Wire {
        let scaled = Scaled::of(&self.extras[index]);
        let names = [self.names, &Weight::LOGS.map(Name::from)].concat();
        let parts = self.graph.compile(
            &[scaled.mantissa, scaled.log_scale],
            &names,
            &[self.wires, logs].concat(),
        );
        (parts[1].clone() + &self.log_jacobian).apply(Func::Exp) * &parts[0]
    }
}

pub(crate) struct Moments {
    integrator: Integrator,
    normaliser: Option<Normaliser>,
    n: usize,
    /// Whether second derivatives of the log density are used.
    is_second_order: bool,
    wanted: usize,
}

impl Moments {
    pub(crate) fn new(
        domain: &Domain,
        distribution: &Distribution,
        mut moments: Vec<Moment>,
    ) -> Result<Self> {
        let (n, wanted, fixed) = (domain.dimension, moments.len(), domain.names().len());
        let is_second_order = moments
            .iter()
            .flat_map(|moment| &moment.scores)
            .any(|score| score.len() > 1);
        let is_zeroth_order = moments.iter().all(|moment| moment.scores.is_empty());
        let order = 1 + usize::from(is_second_order);
        let normaliser = distribution
            .normalize
            .then(|| Normaliser::new(domain, distribution, order))
            .transpose()?;
        let identities = (0..n)
            .filter(|_| !is_zeroth_order)
            .flat_map(|i| [vec![vec![i]], vec![vec![i], vec![i]], vec![vec![i; order]]]);
        moments.extend(
            std::iter::once(Vec::new())
                .chain(identities)
                .map(|scores| Moment {
                    weight: Weight::unit(),
                    scores,
                }),
        );
        let weights: indexmap::IndexSet<Weight> =
            moments.iter().map(|moment| moment.weight.clone()).collect();
        let is_polynomial = weights.iter().all(|weight| {
            weight.power.is_one() && (weight.rest.is_one() || weight.rest.as_symbol().is_some())
        });
        let (extras, subtracted) = (
            weights.iter().map(Weight::expr).collect(),
            if distribution.normalize {
                derivatives(n, order)
            } else {
                Vec::new()
            },
        );
        let powers: indexmap::IndexSet<&Expr> =
            weights.iter().map(|weight| &weight.power).collect();
        let guides = powers
            .into_iter()
            .filter(|power| !power.is_one())
            .map(|power| distribution.density.pow(power))
            .collect();
        let further: Vec<Name> = (0..subtracted.len())
            .map(|index| format!("#normaliser{index}").into())
            .collect();
        let square_of = |index: &usize| wanted + 2 + 3 * index;
        let yardstick = |moment: &Moment| {
            moment
                .scores
                .iter()
                .flatten()
                .filter(|_| moment.weight == Weight::unit())
                .map(square_of)
                .collect()
        };
        let yardsticks = moments.iter().map(yardstick).collect();
        let components = move |frame: &Frame<'_>| {
            let mut differentiator =
                Differentiator::new(frame.graph, &frame.logs, frame.names, frame.wires, n)?;
            let mut score = |indices: &[usize]| {
                let own = subtracted
                    .iter()
                    .position(|other| other == indices)
                    .map(|place| frame.wires[fixed + place].clone());
                differentiator.derivative(0, indices) - own.unwrap_or_else(|| frame.graph.zero())
            };
            let bases: Vec<Wire> = (0..weights.len())
                .map(|index| frame.weight(index, &[score(&[])]))
                .collect();
            let product = |moment: &Moment| {
                moment.scores.iter().fold(
                    bases[weights.get_index_of(&moment.weight).unwrap_or(0)].clone(),
                    |product, indices| product * score(indices),
                )
            };
            Ok(moments.iter().map(product).collect())
        };
        let mut problem = Problem {
            extras,
            guides,
            is_polynomial,
            yardsticks,
            ..Problem::of(domain, distribution, Box::new(components))
        };
        problem.names.extend(further);
        Ok(Self {
            integrator: Integrator::new(problem)?,
            normaliser,
            n,
            is_second_order,
            wanted,
        })
    }

    pub(crate) fn is_cheap(&self) -> bool {
        self.integrator.is_gaussian()
    }

    pub(crate) fn eval<R: Real>(&self, inputs: &[R]) -> Result<Vec<R>> {
        let mut fixed = inputs.to_vec();
        if let Some(normaliser) = &self.normaliser {
            fixed.extend(normaliser.eval(inputs)?);
        }
        let what = match (self.wanted, self.integrator.has_moving_break(true)) {
            (0, _) => "the integral of the density",
            (_, true) => {
                "an integral that defines the geometry, over a support that moves with the parameters,"
            }
            _ => "an integral that defines the geometry",
        };
        let mut values = self
            .integrator
            .integrate(&fixed, false)
            .map_err(|failure| failure.explain::<R>(what))?
            .values;
        let identities = values.split_off(self.wanted);
        let fails = |gap: R, scale: f64| gap.mid().abs() > 4.0 * gap.radius() + SLACK * scale;
        let mass = &identities[0];
        if fails(mass.clone() - 1.0, 1.0) && self.normaliser.is_none() {
            let error = Error::nonexistent(format!(
                "the density is not normalised: its total is {}, not 1",
                decimal(rounded(mass.mid(), 11))
            ));
            return Err(
                error.with_hint("mend its constant or its support, or set `normalize = true`")
            );
        }
        let is_kinked = self.is_second_order && self.integrator.has_moving_break(false);
        for [mean, square, second] in identities[1..].as_chunks().0.iter().take(self.n) {
            let breaks_bartlett =
                self.is_second_order && fails(second.clone() + square, square.mid());
            if is_kinked && (breaks_bartlett || self.normaliser.is_some()) {
                let error = Error::limit(
                    "the density has a kink that moves with the parameters, so quadrature gives only the metric and the cubic tensor",
                );
                return Err(error.with_hint(Hint::AskForMetricAndCubic));
            }
            if breaks_bartlett || fails(mean.clone(), square.mid().sqrt()) {
                return Err(Error::not_computed(
                    "the mean of the score did not converge to zero: the density is not normalised near this point, or its support moves",
                ));
            }
        }
        if mass.radius() > 1e-10 || fails(mass.clone() - 1.0, 1.0) {
            Err(inaccurate("the integral of the density"))
        } else {
            Ok(values)
        }
    }
}
