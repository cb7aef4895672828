//! Distributions on finitely many outcomes, with hyper-dual probabilities.
//!
//! The geometry of a density comes from its moments by a recipe, which holds for any distribution. So the recipe can
//! be checked with no integral, on [`TwoOutcomes`] whose scores are those of the density at one place in its support.

use rustc_hash::FxHashMap;

use super::binders;
use crate::definition::{Definition, Distribution};
use crate::error::Result;
use crate::expr::{Expr, Name};
use crate::geometry::numeric::NumericRoute;
use crate::geometry::recipe::Moment;
use crate::geometry::{Part, draw};
use crate::integrate::Weight;
use crate::numeric::Random;
use crate::real::{Ball, Real};
use crate::tape::dual::{HyperJet, Jet, Steps};
use crate::tape::{Differentiator, Graph, Tape};

/// The probabilities of the two outcomes at the point. If they were equal, T would vanish.
const PROBABILITIES: [f64; 2] = [0.25, 0.75];

/// Trees on hyper-dual numbers, where each of `names` has its value. `None` if one has no derivatives there.
pub(super) fn evaluate<R: Real>(
    exprs: &[Expr],
    names: &[Name],
    values: &[HyperJet<R>],
) -> Option<Vec<HyperJet<R>>> {
    let mut names = names.to_vec();
    let mut values = values.to_vec();
    let exprs = binders::named(exprs, &mut names, &mut values)?;
    Steps::new(&exprs, &names).ok()?.eval(&values).ok()
}

/// One outcome and its probability.
pub(super) struct Event<R> {
    /// The values of the distribution's variables.
    place: Vec<f64>,
    pub probability: HyperJet<R>,
}

impl<R: Real> Event<R> {
    /// The outcomes of a distribution that is given as a list, at `point`. Those that never occur are left out.
    pub(super) fn listed(
        definition: &Definition,
        distribution: &Distribution,
        point: &[HyperJet<R>],
    ) -> Option<Vec<Self>> {
        let list = distribution.probabilities.as_ref()?;
        let mut probabilities = evaluate(list, &definition.domain.names(), point)?;
        if distribution.normalize {
            let total = probabilities
                .iter()
                .cloned()
                .reduce(|sum, own| sum.plus(&own))?;
            let factor = total.recip();
            for probability in &mut probabilities {
                *probability = probability.times(&factor);
            }
        }

        let mut events = Vec::new();
        for (index, probability) in probabilities.into_iter().enumerate() {
            if !list[index].is_zero() {
                let place = vec![index as f64];
                events.push(Self { place, probability });
            }
        }
        Some(events)
    }

    /// Its place, as numbers that do not vary.
    pub(super) fn constants(&self) -> impl Iterator<Item = HyperJet<R>> {
        constants(&self.place)
    }
}

fn constants<R: Real>(values: &[f64]) -> impl Iterator<Item = HyperJet<R>> {
    values
        .iter()
        .map(|value| HyperJet::Constant(R::exact(*value)))
}

/// A distribution on two outcomes whose odds are proportional to a density p(x; θ), at one fixed x.
pub(super) struct TwoOutcomes<'a> {
    distribution: &'a Distribution,
    /// Those of the domain, and then the variables.
    names: Vec<Name>,
    /// The x, which is drawn from the support. Both outcomes are there.
    place: Vec<f64>,
}

impl<'a> TwoOutcomes<'a> {
    /// `None` unless the model has a density. `values` are those of the domain's names.
    pub(super) fn new(
        definition: &'a Definition,
        values: &[f64],
        random: &mut Random,
    ) -> Option<Self> {
        let distribution = definition.distribution()?;
        if distribution.probabilities.is_some() {
            return None;
        }

        let names = [definition.domain.names(), distribution.names()].concat();
        let mut known: Vec<Ball> = values.iter().copied().map(Ball::exact).collect();
        for variable in &distribution.variables {
            known.push(draw(variable, &names, &known, random));
        }
        Some(Self {
            distribution,
            names,
            place: known[values.len()..].iter().map(Real::mid).collect(),
        })
    }

    /// The two outcomes at `point`, from the density as typed.
    pub(super) fn outcomes<R: Real>(&self, point: &[HyperJet<R>]) -> Option<Vec<Event<R>>> {
        let mut values = point.to_vec();
        values.extend(constants(&self.place));
        let typed = std::slice::from_ref(&self.distribution.density);
        let density = evaluate(typed, &self.names, &values)?.pop()?;

        let [first, second] = PROBABILITIES.map(R::exact);
        let weights = [
            density.times(&HyperJet::Constant(first / density.value())),
            HyperJet::Constant(second),
        ];
        let factor = weights[0].plus(&weights[1]).recip();
        let event = |weight: &HyperJet<R>| Event {
            place: self.place.clone(),
            probability: weight.times(&factor),
        };
        Some(weights.iter().map(event).collect())
    }

    /// The distinct entries that the recipe of `route` gives for this distribution, with scores from the differentiator.
    pub(super) fn entries<R: Real>(&self, route: &NumericRoute, inputs: &[R]) -> Result<Vec<R>> {
        let mut values = inputs.to_vec();
        values.extend(self.place.iter().copied().map(R::exact));
        let log_odds = self.derivatives_of_log(route, &values)?;

        let mut weights: FxHashMap<Weight, [R; 2]> = FxHashMap::default();
        let moment = |moment: &Moment| {
            if !weights.contains_key(&moment.weight) {
                weights.insert(moment.weight.clone(), self.weights(&moment.weight, &values));
            }

            let [mut first, mut second] = weights[&moment.weight].clone();
            for indices in &moment.scores {
                let [of_first, of_second] = log_odds.scores(indices);
                first = first * of_first;
                second = second * of_second;
            }
            first + second
        };
        Ok(route.entries_from_moments(inputs, moment))
    }

    /// The derivatives of the log density that `route` needs.
    fn derivatives_of_log<R: Real>(
        &self,
        route: &NumericRoute,
        values: &[R],
    ) -> Result<LogOdds<R>> {
        let n = route.definition.domain.dimension;
        let graph = Graph::new();
        let wires = graph.inputs(self.names.len());
        let log = [self.distribution.log_density()];
        let mut differentiator = Differentiator::new(&graph, &log, &self.names, &wires, n)?;

        let mut outputs: Vec<_> = (0..n).map(|i| differentiator.derivative(0, &[i])).collect();
        let is_connection = |part: &Part| matches!(*part, Part::GAMMA | Part::GAMMA_DUAL);
        if route.parts.iter().any(is_connection) {
            for i in 0..n {
                outputs.extend((0..n).map(|j| differentiator.derivative(0, &[i, j])));
            }
        }

        let mut gradient = graph.tape(&outputs).eval(values);
        let hessian = gradient.split_off(n);
        Ok(LogOdds { gradient, hessian })
    }

    /// What a moment's `weight` is at each outcome.
    fn weights<R: Real>(&self, weight: &Weight, values: &[R]) -> [R; 2] {
        if *weight == Weight::unit() {
            return PROBABILITIES.map(R::exact);
        }

        let names = [&self.names[..], &Weight::LOGS.map(Name::from)].concat();
        let tape = Tape::compile(&[weight.to_expr()], &names);
        PROBABILITIES.map(|probability| {
            let log = R::exact(probability).ln();
            tape.eval(&[values, &[log.clone(), log]].concat())
                .swap_remove(0)
        })
    }
}

/// The derivatives of η, the log odds of the first outcome, which are those of the log density.
struct LogOdds<R> {
    gradient: Vec<R>,
    /// By rows. It is empty if no connection is asked for.
    hessian: Vec<R>,
}

impl<R: Real> LogOdds<R> {
    /// A first or second derivative of each outcome's log probability: η − log(1 + e^η), and −log(1 + e^η).
    fn scores(&self, indices: &[usize]) -> [R; 2] {
        let [first, second] = PROBABILITIES;
        let (of_eta, of_normaliser) = match *indices {
            [i] => (self.gradient[i].clone(), self.gradient[i].clone() * first),
            [i, j] if let Some(own) = self.hessian.get(i * self.gradient.len() + j) => {
                let covariance = self.gradient[i].clone() * &self.gradient[j] * (first * second);
                (own.clone(), own.clone() * first + covariance)
            }
            _ => return [R::invalid(), R::invalid()],
        };
        [of_eta - &of_normaliser, -of_normaliser]
    }
}
