//! A divergence between densities, differentiated under the integral.
//!
//! The divergence is a function of integrals ∫ F(P, Q), where P and Q are the densities at its two points. Near the
//! diagonal write P = p·exp(u) and Q = p·exp(v). The derivatives of u and of v in the parameters are those of log p.
//! So by Faà di Bruno's formula, each derivative of an integral is a sum of [`Moment`]s: ∂ᵤᵃ ∂ᵥᵇ F, times a product of
//! derivatives of log p, integrated.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::builder::{Builder, Divergence, Outputs};
use crate::definition::{Distribution, Domain, Functional};
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::geometry::quantity::Part;
use crate::integrate::Weight;
use crate::real::Field;
use crate::tape::{Differentiator, Graph, Wire};

/// The algebra's work on one integrand's [`Expansion`], in counted operations.
const EXPANSION_WORK: i64 = 500_000;
/// No primitive array needs more than two derivatives in either point, so a and b take this many values.
const ORDERS: usize = 3;
/// The names of u and v.
const SHIFTS: [&str; 2] = ["#u", "#v"];

/// ∫ weight × a product of derivatives of the log density.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Moment {
    pub weight: Weight,
    /// For each factor, the parameters that it is differentiated in.
    pub scores: Vec<Vec<usize>>,
}

impl Moment {
    /// An expectation under the density itself.
    pub(crate) fn plain(scores: Vec<Vec<usize>>) -> Self {
        Self {
            weight: Weight::unit(),
            scores,
        }
    }
}

/// The refusal of a divergence that cannot be differentiated on the diagonal.
pub(crate) fn not_smooth() -> Error {
    Error::nonexistent(
        "the divergence is not smooth where its two points meet: it has too few derivatives there for what was asked",
    )
}

/// The derivatives ∂ᵤᵃ ∂ᵥᵇ F of one integrand at u = v = 0. Each is a sum of weights with coefficients `C`, which do
/// not depend on the variables.
struct Expansion<C> {
    /// With b running fastest.
    derivatives: Vec<Vec<(Weight, C)>>,
}

impl<C> Expansion<C> {
    fn derivative(&self, a: usize, b: usize) -> &[(Weight, C)] {
        &self.derivatives[a * ORDERS + b]
    }
}

impl Expansion<Expr> {
    /// Differentiates F(p eᵘ, p eᵛ) at u = v = 0, in the exact algebra. It fails if F is not smooth there.
    fn of(integrand: &Expr, domain: &Domain, variables: &[Name]) -> Result<Self> {
        let algebra = domain.algebra_of_point(EXPANSION_WORK);
        algebra.assume(algebra.symbol(Functional::P));

        let mut names = SHIFTS.map(Name::from).to_vec();
        names.push(Functional::P.into());
        names.extend(domain.names());
        names.extend_from_slice(variables);

        let graph = Graph::new();
        let mut wires = vec![graph.zero(); SHIFTS.len()];
        wires.extend((SHIFTS.len()..names.len()).map(|index| graph.input(index)));

        let [p, q] = SHIFTS.map(|shift| Expr::symbol(Functional::P) * Expr::symbol(shift).exp());
        let shifted = Functional::integrand_of(integrand, &p, &q);
        let mut differentiator =
            Differentiator::new(&graph, &[shifted], &names, &wires, SHIFTS.len())?;

        let mut outputs = Vec::new();
        for a in 0..ORDERS {
            for b in 0..ORDERS {
                outputs.push(differentiator.derivative(0, &[vec![0; a], vec![1; b]].concat()));
            }
        }
        outputs.extend(differentiator.slopes());

        let values = algebra.run(&graph.tape(&outputs), &mut |index| {
            algebra.symbol(&names[index])
        });
        let too_large = || Error::not_computed("the divergence's integrand is too large to expand");
        if values.iter().any(|value| !value.is_known()) {
            return Err(not_smooth());
        }

        let derivatives = values[..ORDERS * ORDERS]
            .iter()
            .map(|value| Weight::split(*value, variables).ok_or_else(too_large))
            .collect::<Result<_>>()?;
        Ok(Self { derivatives })
    }

    /// With the coefficients in the graph of `builder`.
    fn compiled(&self, builder: &Builder<'_>) -> Expansion<Wire> {
        let compile = |(weight, coefficient): &(Weight, Expr)| {
            let exprs = std::slice::from_ref(coefficient);
            let mut wires = builder.graph.compile(exprs, &builder.names, &builder.wires);
            (weight.clone(), wires.swap_remove(0))
        };
        let derivatives = self
            .derivatives
            .iter()
            .map(|terms| terms.iter().map(compile).collect());
        Expansion {
            derivatives: derivatives.collect(),
        }
    }
}

/// Which terms of a derivative are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Terms {
    All,
    /// Those with only first derivatives of log p. The others cancel in T, and may diverge where it does not.
    FirstDerivatives,
}

/// Gives each moment that a graph needs an input of its own.
pub(super) struct Expectations<'a> {
    builder: &'a Builder<'a>,
    moments: RefCell<IndexSet<Moment>>,
}

impl<'a> Expectations<'a> {
    pub(super) fn new(builder: &'a Builder<'a>) -> Self {
        Self {
            builder,
            moments: RefCell::default(),
        }
    }

    /// The moments, in the order of their inputs.
    pub(super) fn into_moments(self) -> Vec<Moment> {
        self.moments.into_inner().into_iter().collect()
    }

    /// The outputs for the divergence `functional` between two members of `distribution`.
    pub(super) fn outputs(
        &self,
        distribution: &Distribution,
        functional: &Functional,
    ) -> Result<Outputs> {
        let builder = self.builder;
        let mut expansions = Vec::new();
        for integrand in &functional.integrands {
            expansions.push(
                Expansion::of(integrand, builder.domain, &distribution.names())?.compiled(builder),
            );
        }

        let all_terms = |integral: usize, seeds: &[u8]| {
            self.derivative(&expansions[integral], seeds, Terms::All)
        };
        let tensorial_terms = |integral: usize, seeds: &[u8]| {
            self.derivative(&expansions[integral], seeds, Terms::FirstDerivatives)
        };

        // The integrals are further symbols of the outer function, whose derivatives those two closures give.
        let names = [builder.names.clone(), functional.integral_names()].concat();
        let mut wires = builder.wires.clone();
        wires.extend((0..expansions.len()).map(|integral| all_terms(integral, &[])));

        let outer = std::slice::from_ref(&functional.outer);
        let active = 2 * builder.domain.dimension;
        let differentiator = |of_integrals| {
            let given = Some((builder.names.len(), of_integrals));
            Differentiator::composite(&builder.graph, outer, &names, &wires, active, given)
        };

        Ok(builder.divergence_outputs(Divergence {
            whole: differentiator(&all_terms)?,
            tensorial: Some(differentiator(&tensorial_terms)?),
            entropy: builder
                .parts
                .contains(&Part::ENTROPY)
                .then(|| self.entropy()),
        }))
    }

    /// −∫ p log p.
    fn entropy(&self) -> Wire {
        let [log_p, _] = Weight::LOGS;
        let weight = Weight {
            rest: Expr::symbol(log_p),
            ..Weight::unit()
        };
        -self.moment(&weight, Vec::new())
    }

    /// The derivative of one integral in the parameters `seeds`: 0..n are the first point's, and n..2n the second's.
    ///
    /// It is Σ ∫ ∂ᵤᵃ ∂ᵥᵇ F Π l_G, over each way to split the first point's seeds into a groups and the second's into
    /// b. The product is over all those groups G, and l_G is the derivative of log p in the parameters of G.
    fn derivative(&self, expansion: &Expansion<Wire>, seeds: &[u8], terms: Terms) -> Wire {
        let n = self.builder.domain.dimension;
        let seeds = seeds.iter().map(|seed| usize::from(*seed));
        let of_first: Vec<usize> = seeds.clone().filter(|seed| *seed < n).collect();
        let of_second: Vec<usize> = seeds.filter_map(|seed| seed.checked_sub(n)).collect();

        let mut sum = self.builder.graph.zero();
        for left in partitions(&of_first) {
            for right in partitions(&of_second) {
                let scores = [&left[..], &right[..]].concat();
                if terms == Terms::FirstDerivatives && scores.iter().any(|score| score.len() > 1) {
                    continue;
                }
                for (weight, coefficient) in expansion.derivative(left.len(), right.len()) {
                    sum = sum + self.moment(weight, scores.clone()) * coefficient;
                }
            }
        }
        sum
    }

    /// The input of the graph that stands for this moment, or its value if that is known to be 1 or 0.
    fn moment(&self, weight: &Weight, mut scores: Vec<Vec<usize>>) -> Wire {
        let graph = &self.builder.graph;
        scores.sort();

        // The density is normalised, which is proved or checked apart. So its total is 1, and a score's mean is 0.
        if *weight == Weight::unit() {
            match scores.concat().len() {
                0 => return graph.zero().ratio(1, 1),
                1 => return graph.zero().ratio(0, 1),
                _ => {}
            }
        }

        let weight = weight.clone();
        let (place, _) = self
            .moments
            .borrow_mut()
            .insert_full(Moment { weight, scores });
        graph.input(self.builder.inputs + place)
    }
}

/// The ways to split at most two indices into groups.
fn partitions(indices: &[usize]) -> Vec<Vec<Vec<usize>>> {
    let together = vec![indices.to_vec()];
    let apart = indices.iter().map(|index| vec![*index]).collect();
    if indices.len() < 2 {
        vec![apart]
    } else {
        vec![together, apart]
    }
}
