//! The expectations that a density's geometry is made of.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::exponential::Exponential;
use super::measure::{Conditions, Measure};
use crate::algebra::{Algebra, Atom, Exact};
use crate::definition::{Distribution, Domain, Functional};
use crate::expr::{Expr, Name};
use crate::real::Field;

/// p^`power` times `rest`, a function of the variables and of the logarithms [`Weight::LOGS`] of the densities.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Weight {
    pub power: Expr,
    /// The power of the density at the second point.
    pub second_power: Expr,
    pub rest: Expr,
}

impl Weight {
    pub(crate) const LOGS: [&str; 2] = ["#log_p", "#log_q"];

    /// The density itself.
    pub(crate) fn unit() -> Self {
        Self {
            power: 1.into(),
            second_power: 0.into(),
            rest: 1.into(),
        }
    }

    /// Splits a function of P, Q and `variables` into weights, with their coefficients.
    pub(crate) fn split(function: Exact<'_>, variables: &[Name]) -> Option<Vec<(Self, Expr)>> {
        let algebra = function.algebra;
        let (densities, logs) = (
            [Functional::P, Functional::Q].map(|name| algebra.symbol(name)),
            Self::LOGS.map(|name| algebra.symbol(name)),
        );
        let pointwise: Vec<Exact<'_>> = variables
            .iter()
            .map(|name| algebra.symbol(name))
            .chain(logs)
            .collect();
        let weigh =
            |(part, coefficient): (Exact<'_>, Exact<'_>)| {
                let rates = part.primes()?.1.into_iter().filter_map(|(prime, power)| {
                    match prime.as_atom() {
                        Some(Atom::Exp(inner)) => Some(inner.scaled(&power)),
                        _ => None,
                    }
                });
                let exponent = part.algebra.sum(rates);
                let powers = Self::LOGS.map(|name| {
                    Some(exponent.derivative(part.algebra.symbol(name))).filter(|power| {
                        !power.depends_on(&Self::LOGS.map(|name| part.algebra.symbol(name)))
                    })
                });
                let [power, second_power] = powers.map(|power| power.unwrap_or(part.ratio(0, 1)));
                let rest = part
                    / (power * part.algebra.symbol(Self::LOGS[0])
                        + second_power * part.algebra.symbol(Self::LOGS[1]))
                    .exp();
                Some((
                    Self {
                        power: power.to_expr()?,
                        second_power: second_power.to_expr()?,
                        rest: rest.to_expr()?,
                    },
                    coefficient.to_expr()?,
                ))
            };
        function
            .substitute(&densities, &logs.map(Exact::exp))
            .collect(&pointwise, true)?
            .into_iter()
            .map(weigh)
            .collect()
    }
}

pub(crate) struct Family<'a> {
    algebra: &'a Algebra,
    distribution: Distribution,
    parameters: Vec<Exact<'a>>,
    measure: Measure<'a>,
    /// What the density is divided by.
    mass: Exact<'a>,
    pub log_density: Exact<'a>,
    pub exponential: Option<Exponential<'a>>,
    /// Whether the density is proved to be positive and to integrate to 1.
    pub is_proved: bool,
    /// Whether no kink or end moves with the parameters, so that derivatives pass under the integral.
    pub is_regular: bool,
    pub conditions: Conditions<'a>,
    powers: RefCell<FxHashMap<Expr, Rc<Measure<'a>>>>,
    moments: RefCell<FxHashMap<Vec<Vec<usize>>, Exact<'a>>>,
}

impl<'a> Family<'a> {
    pub(crate) fn new(algebra: &'a Algebra, domain: &Domain, distribution: Distribution) -> Self {
        let parameters: Vec<Exact<'a>> = domain
            .parameters()
            .iter()
            .map(|name| algebra.symbol(name))
            .collect();
        let mut measure = Measure::new(algebra, &distribution.density, &distribution.variables);
        if measure.gaussian.is_none() {
            measure.probes = parameters
                .iter()
                .map(|parameter| measure.log_density.derivative(*parameter))
                .collect();
        }
        let conditions = Conditions::default();
        let integral = measure.integral(&[], &conditions);
        conditions
            .all()
            .into_iter()
            .for_each(|condition| algebra.assume(condition));
        let mass = if distribution.normalize {
            integral
        } else {
            algebra.number(1)
        };
        // A count is known only to exceed its first value less a half, so it is also tried as that value plus a step.
        let step = Expr::symbol("#step");
        algebra.assume(algebra.import(&step));
        let from_first = |name: &str| {
            distribution
                .variables
                .iter()
                .find(|x| x.is_discrete && &*x.name == name)?
                .bounds[0]
                .as_ref()
                .map(|first| first + &step)
        };
        let is_non_negative = |factor: &Expr| {
            algebra.is_non_negative(factor)
                || (distribution.variables.len() == 1
                    && algebra.is_non_negative(&factor.substitute(from_first)))
        };
        let is_proved = integral.equals(mass)
            && (distribution.density.factors().iter().all(is_non_negative)
                || measure.is_non_negative_by_cases());
        let exponential = mass
            .known()
            .and_then(|mass| Exponential::recognise(&measure, mass, &parameters, &conditions));
        let bounds = distribution
            .variables
            .iter()
            .flat_map(|variable| variable.bounds.clone())
            .flatten();
        let kinks = distribution
            .density
            .switches()
            .into_iter()
            .filter(|switch| switch.mentions_any(&distribution.names()));
        let is_regular = !bounds
            .chain(kinks)
            .any(|place| place.mentions_any(&domain.parameters()));
        let log_density = measure.log_density - mass.log();
        let (powers, moments) = Default::default();
        Self {
            algebra,
            distribution,
            parameters,
            measure,
            mass,
            log_density,
            exponential,
            is_proved,
            is_regular,
            conditions,
            powers,
            moments,
        }
    }

    /// How expectations are taken, in words, with any substitutions and the density after each.
    pub(crate) fn method(&self) -> (&'static str, Vec<(String, Exact<'a>)>) {
        self.measure.method()
    }

    /// A derivative of the log density.
    pub(crate) fn score(&self, indices: &[usize]) -> Exact<'a> {
        indices.iter().fold(self.log_density, |value, index| {
            value.derivative(self.parameters[*index])
        })
    }

    pub(crate) fn mean(&self, function: Exact<'a>) -> Exact<'a> {
        let linear = self
            .exponential
            .as_ref()
            .and_then(|exponential| exponential.mean(function, &self.measure.variables()));
        linear.unwrap_or_else(|| self.mean_of_product(&[function]))
    }

    fn mean_of_product(&self, factors: &[Exact<'a>]) -> Exact<'a> {
        let (varying, fixed): (Vec<_>, Vec<_>) = factors
            .iter()
            .partition(|factor| factor.depends_on(&self.measure.variables()));
        let mean = if varying.is_empty() {
            self.algebra.number(1)
        } else {
            self.measure.integral(&varying, &self.conditions) / self.mass
        };
        self.algebra.product(fixed) * mean
    }

    /// ∫ weight × the product of these derivatives of the log density.
    pub(crate) fn moment(
        &self,
        weight: &Weight,
        scores: &[Vec<usize>],
        domain: &Domain,
    ) -> Exact<'a> {
        let algebra = self.algebra;
        if *weight == Weight::unit() {
            return self.expectation(scores);
        }
        let second = |value: Exact<'a>| {
            value.to_plain_expr().map_or(algebra.unknown(), |expr| {
                algebra.import(&domain.at_second_point(&expr))
            })
        };
        let has_second = !weight.second_power.is_zero() || weight.rest.mentions(Weight::LOGS[1]);
        let other_mass = if has_second {
            second(self.mass)
        } else {
            self.mass
        };
        let other_log = if has_second {
            algebra.import(&domain.at_second_point(&self.distribution.density).log())
                - other_mass.log()
        } else {
            self.log_density
        };
        let rest = algebra.import_with(
            &weight.rest,
            &Weight::LOGS.map(Name::from),
            &[self.log_density, other_log],
        );
        if weight.power.is_one() && weight.second_power.is_zero() && scores.is_empty() {
            return self.mean(rest);
        }
        let density = &self.distribution.density;
        let density =
            density.pow(&weight.power) * domain.at_second_point(density).pow(&weight.second_power);
        let new = || {
            Rc::new(Measure::new(
                algebra,
                &density,
                &self.distribution.variables,
            ))
        };
        let measure = self
            .powers
            .borrow_mut()
            .entry(density.clone())
            .or_insert_with(new)
            .clone();
        let factors: Vec<Exact<'a>> = scores
            .iter()
            .map(|indices| self.score(indices))
            .chain([rest])
            .collect();
        measure.integral(&factors, &self.conditions)
            / (self.mass.pow(algebra.import(&weight.power))
                * other_mass.pow(algebra.import(&weight.second_power)))
    }

    /// The expectation of a product of derivatives of the log density, of total order three at most.
    fn expectation(&self, scores: &[Vec<usize>]) -> Exact<'a> {
        let mut scores = scores.to_vec();
        scores
            .iter_mut()
            .for_each(|indices| indices.sort_unstable());
        scores.sort_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
        if let Some(known) = self.moments.borrow().get(&scores) {
            return *known;
        }
        let integrated = || {
            self.mean_of_product(
                &scores
                    .iter()
                    .map(|indices| self.score(indices))
                    .collect::<Vec<_>>(),
            )
            .known()
        };
        let value = self
            .by_structure(&scores)
            .or_else(integrated)
            .or_else(|| self.by_bartlett(&scores))
            .unwrap_or(self.algebra.unknown());
        self.moments.borrow_mut().insert(scores, value);
        value
    }

    fn by_structure(&self, scores: &[Vec<usize>]) -> Option<Exact<'a>> {
        let pairing = |natural: &[usize], means: &[usize]| {
            self.exponential.as_ref()?.pairing(natural, means).known()
        };
        match scores {
            [] => Some(self.algebra.number(1)),
            [only] if only.len() == 1 => Some(self.algebra.number(0)),
            [first, second] if second.len() == 1 => pairing(first, second),
            [i, j, k] => Some(pairing(k, &[i[0], j[0]])? - pairing(&[i[0], j[0]], k)?),
            _ => None,
        }
    }

    /// Differentiating `E[l_i] = 0` trades products of scores for higher derivatives, which are often simpler.
    fn by_bartlett(&self, scores: &[Vec<usize>]) -> Option<Exact<'a>> {
        let merged = || {
            self.is_regular
                .then(|| self.expectation(&[scores.concat()]).known())
                .flatten()
        };
        match scores {
            [first, _] if first.len() == 1 => Some(-merged()?),
            [first, second] => Some(
                -merged()?
                    - self
                        .expectation(&[vec![first[0]], vec![first[1]]])
                        .derivative(self.parameters[second[0]]),
            ),
            [i, j, k] => {
                let mixed = [[i, j, k], [j, k, i], [k, i, j]]
                    .map(|[a, b, c]| self.expectation(&[vec![a[0], b[0]], c.clone()]));
                Some(-merged()? - self.algebra.sum(mixed))
            }
            _ => None,
        }
        .and_then(Exact::known)
    }
}
