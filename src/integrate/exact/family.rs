//! The expectations that a density's geometry is made of.
//!
//! With l = log p, a *score* is a derivative of l, and is named by the indices of its parameters. So the product
//! l_ij l_k is `[vec![i, j], vec![k]]`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::StandardForm;
use super::conditions::Conditions;
use super::exponential::{Exponential, derivative};
use super::measure::{Measure, Technique};
use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain};
use crate::expr::{Expr, Name};
use crate::integrate::weight::Weight;

/// The symbol for how far a count lies above its first value.
const STEP: &str = "#step";

/// A density with its parameters, and the expectations that have been found under it.
pub(crate) struct Family<'a> {
    algebra: &'a Algebra,
    distribution: Distribution,
    parameters: Vec<Exact<'a>>,
    measure: Measure<'a>,
    /// What the density as typed is divided by: its integral if it is to be normalised, and otherwise 1.
    pub mass: Exact<'a>,
    /// l, after that division.
    pub log_density: Exact<'a>,
    /// Its form as an exponential family, if the log density separates.
    pub exponential: Option<Exponential<'a>>,
    /// Whether the density is proved not to be negative, and to integrate to 1.
    pub is_proved: bool,
    /// Whether no kink or end moves with the parameters, so that derivatives pass under the integral.
    pub is_regular: bool,
    /// What the integrals so far need in order to converge.
    pub conditions: Conditions<'a>,
    /// The measures p^a q^b of weights, by their densities.
    powers: RefCell<FxHashMap<Expr, Rc<Measure<'a>>>>,
    /// By the product of scores, in the order of [`in_standard_order`].
    expectations: RefCell<FxHashMap<Vec<Vec<usize>>, Exact<'a>>>,
}

/// The density at the second point of a divergence.
struct SecondPoint<'a> {
    mass: Exact<'a>,
    log_density: Exact<'a>,
}

impl<'a> Family<'a> {
    pub(crate) fn new(algebra: &'a Algebra, domain: &Domain, distribution: Distribution) -> Self {
        let parameters: Vec<Exact<'a>> = domain
            .parameters()
            .iter()
            .map(|name| algebra.symbol(name))
            .collect();
        let measure = Measure::new(algebra, &distribution.density, &distribution.variables)
            .tuned_to_scores(&parameters);

        // There is no model where the density has no integral, so its conditions may be assumed from here on.
        let conditions = Conditions::default();
        let integral = measure.integral(&[], &conditions);
        for condition in conditions.all() {
            algebra.assume(condition);
        }
        let mass = if distribution.normalize {
            integral
        } else {
            algebra.number(1)
        };

        algebra.assume(algebra.symbol(STEP));
        let is_proved = integral.equals(mass)
            && (is_non_negative(algebra, &distribution) || measure.is_non_negative_by_cases());
        let exponential = mass
            .known()
            .and_then(|mass| Exponential::recognise(&measure, mass, &parameters, &conditions));

        Self {
            algebra,
            is_regular: !distribution.support_moves(domain)
                && !has_moving_kink(&distribution, domain),
            log_density: measure.log_density() - mass.log(),
            distribution,
            parameters,
            measure,
            mass,
            exponential,
            is_proved,
            conditions,
            powers: RefCell::default(),
            expectations: RefCell::default(),
        }
    }

    /// How the expectations so far were taken, where they needed integrals.
    pub(crate) fn technique(&self) -> Technique {
        self.measure.technique()
    }

    /// The pieces of the support after the substitutions so far, with some of the integrals that were taken there.
    pub(crate) fn standard_forms(&self) -> Vec<StandardForm> {
        self.measure.standard_forms()
    }

    /// The derivative of the log density in the parameters with these indices.
    pub(crate) fn score(&self, indices: &[usize]) -> Exact<'a> {
        derivative(self.log_density, &self.parameters, indices)
    }

    fn scores(&self, scores: &[Vec<usize>]) -> Vec<Exact<'a>> {
        scores.iter().map(|indices| self.score(indices)).collect()
    }

    /// E\[`function`\].
    pub(crate) fn mean(&self, function: Exact<'a>) -> Exact<'a> {
        self.exponential
            .as_ref()
            .and_then(|exponential| exponential.mean(function, &self.measure.variables()))
            .unwrap_or_else(|| self.mean_of_product(&[function]))
    }

    /// The expectation of the product of `factors`, by integration. Those free of the variables are taken outside.
    fn mean_of_product(&self, factors: &[Exact<'a>]) -> Exact<'a> {
        let variables = self.measure.variables();
        let (varying, fixed): (Vec<_>, Vec<_>) = factors
            .iter()
            .partition(|factor| factor.depends_on(&variables));

        let mean = if varying.is_empty() {
            self.algebra.number(1)
        } else {
            self.measure.integral(&varying, &self.conditions) / self.mass
        };
        self.algebra.product(fixed) * mean
    }

    /// The integral of `weight` times the product of `scores`.
    pub(crate) fn moment(
        &self,
        weight: &Weight,
        scores: &[Vec<usize>],
        domain: &Domain,
    ) -> Exact<'a> {
        if *weight == Weight::unit() {
            return self.expectation(scores);
        }

        let algebra = self.algebra;
        let second = self.second_point(weight, domain);
        let rest = algebra.import_with(
            &weight.rest,
            &Weight::LOGS.map(Name::from),
            &[self.log_density, second.log_density],
        );
        if weight.power.is_one() && weight.second_power.is_zero() && scores.is_empty() {
            return self.mean(rest);
        }

        let measure = self.measure_of(weight, domain);
        let mut factors = self.scores(scores);
        factors.push(rest);
        let integral = measure.integral(&factors, &self.conditions);

        let masses = self.mass.pow(algebra.import(&weight.power))
            * second.mass.pow(algebra.import(&weight.second_power));
        integral / masses
    }

    /// The density q. If `weight` does not use it then p stands in, so that no primed symbol enters the algebra.
    fn second_point(&self, weight: &Weight, domain: &Domain) -> SecondPoint<'a> {
        let [_, log_q] = Weight::LOGS;
        if weight.second_power.is_zero() && !weight.rest.mentions(log_q) {
            return SecondPoint {
                mass: self.mass,
                log_density: self.log_density,
            };
        }

        let algebra = self.algebra;
        let mass = match self.mass.to_plain_expr() {
            Some(mass) => algebra.import(&domain.at_second_point(&mass)),
            None => algebra.unknown(),
        };
        let density = domain.at_second_point(&self.distribution.density);
        SecondPoint {
            mass,
            log_density: algebra.import(&density.log()) - mass.log(),
        }
    }

    /// The measure p^a q^b, for the densities as typed and the powers of `weight`.
    fn measure_of(&self, weight: &Weight, domain: &Domain) -> Rc<Measure<'a>> {
        let Distribution {
            density, variables, ..
        } = &self.distribution;
        let product =
            density.pow(&weight.power) * domain.at_second_point(density).pow(&weight.second_power);

        self.powers
            .borrow_mut()
            .entry(product)
            .or_insert_with_key(|product| Rc::new(Measure::new(self.algebra, product, variables)))
            .clone()
    }

    /// The expectation of a product of scores, whose orders add up to three at most.
    fn expectation(&self, scores: &[Vec<usize>]) -> Exact<'a> {
        let scores = in_standard_order(scores);
        if let Some(known) = self.expectations.borrow().get(&scores) {
            return *known;
        }

        let value = self
            .without_integral(&scores)
            .or_else(|| self.by_integral(&scores).known())
            .or_else(|| self.by_bartlett(&scores))
            .unwrap_or(self.algebra.unknown());
        self.expectations.borrow_mut().insert(scores, value);
        value
    }

    /// A lone score leaves its normaliser's derivative outside the integral, where it need not cancel.
    fn by_integral(&self, scores: &[Vec<usize>]) -> Exact<'a> {
        let [indices] = scores else {
            return self.mean_of_product(&self.scores(scores));
        };

        let parts = self.log_density.separate(&self.measure.variables());
        let free = parts
            .into_iter()
            .flatten()
            .filter(|(part, _)| part.is_one());
        let constant = self.algebra.sum(free.map(|(_, coefficient)| coefficient));

        let of_constant = derivative(constant, &self.parameters, indices);
        self.mean_of_product(&[self.score(indices) - of_constant]) + of_constant
    }

    /// The expectations that are the same in every family, and those that an exponential family has from η and μ.
    fn without_integral(&self, scores: &[Vec<usize>]) -> Option<Exact<'a>> {
        let pairing = |of_natural: &[usize], of_mean: &[usize]| {
            let exponential = self.exponential.as_ref()?;
            exponential.pairing(of_natural, of_mean).known()
        };
        match scores {
            [] => Some(self.algebra.number(1)),
            // E[l_i] = 0.
            [only] if only.len() == 1 => Some(self.algebra.number(0)),
            // So is its product with a constant.
            [ij, k]
                if ij.len() > 1
                    && k.len() == 1
                    && self.exponential.is_none()
                    && self.is_constant(ij) =>
            {
                Some(self.algebra.number(0))
            }
            // E[l_i l_k] = ∂_i η·∂_k μ, and E[l_ij l_k] = ∂_i ∂_j η·∂_k μ.
            [first, second] if second.len() == 1 => pairing(first, second),
            // E[l_i l_j l_k] = ∂_k η·∂_i ∂_j μ − ∂_i ∂_j η·∂_k μ.
            [i, j, k] => {
                let ij = [i[0], j[0]];
                Some(pairing(k, &ij)? - pairing(&ij, k)?)
            }
            _ => None,
        }
    }

    /// Whether the score with these indices is the same for every observation.
    fn is_constant(&self, indices: &[usize]) -> bool {
        let score = self.score(indices);
        score.is_known() && !score.depends_on(&self.measure.variables())
    }

    /// Bartlett's (1953) identities, which come of differentiating E\[l_i\] = 0 under the integral. They trade a
    /// product of scores for one higher derivative, which is often simpler.
    fn by_bartlett(&self, scores: &[Vec<usize>]) -> Option<Exact<'a>> {
        // E[l_ij] or E[l_ijk], with all the indices of the product.
        let of_merged = || {
            if !self.is_regular {
                return None;
            }
            self.expectation(&[scores.concat()]).known()
        };

        let value = match scores {
            // E[l_i l_j] = −E[l_ij].
            [i, _] if i.len() == 1 => -of_merged()?,
            // E[l_ij l_k] = −E[l_ijk] − ∂_k E[l_i l_j].
            [ij, k] => {
                let merged = of_merged()?;
                let metric = self.expectation(&[vec![ij[0]], vec![ij[1]]]);
                -merged - derivative(metric, &self.parameters, k)
            }
            // E[l_i l_j l_k] = −E[l_ijk] − E[l_ij l_k] − E[l_jk l_i] − E[l_ki l_j].
            [i, j, k] => {
                let mixed = [[i, j, k], [j, k, i], [k, i, j]]
                    .map(|[a, b, c]| self.expectation(&[vec![a[0], b[0]], c.clone()]));
                -of_merged()? - self.algebra.sum(mixed)
            }
            _ => return None,
        };
        value.known()
    }
}

/// The one spelling of a product of scores: each one's indices sorted, and the higher derivatives first.
fn in_standard_order(scores: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut sorted = scores.to_vec();
    for indices in &mut sorted {
        indices.sort_unstable();
    }
    sorted.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    sorted
}

/// Whether each factor of the density is proved not to be negative on the support.
fn is_non_negative(algebra: &Algebra, distribution: &Distribution) -> bool {
    // The algebra knows only that a count exceeds its first value less a half. So a count is also tried as that value
    // plus a positive step, and the first value itself follows by continuity.
    let from_first = |factor: &Expr| {
        let [variable] = &distribution.variables[..] else {
            return None;
        };
        let [first, _] = &variable.bounds;
        match first {
            Some(first) if variable.is_discrete => {
                Some(factor.replace(&variable.name, &(first + Expr::symbol(STEP))))
            }
            _ => None,
        }
    };

    distribution.density.factors().iter().all(|factor| {
        algebra.is_non_negative(factor)
            || from_first(factor).is_some_and(|shifted| algebra.is_non_negative(&shifted))
    })
}

/// Whether a place at which the density changes its formula depends on the parameters.
fn has_moving_kink(distribution: &Distribution, domain: &Domain) -> bool {
    let variables = distribution.names();
    let parameters = domain.parameters();
    let switches = distribution.density.switches();
    switches
        .iter()
        .any(|switch| switch.mentions_any(&variables) && switch.mentions_any(&parameters))
}
