//! Affine coordinates in the exact algebra, from a potential, an exponential family or a Bregman divergence.

use crate::algebra::{Algebra, Exact};
use crate::analysis::separation::{self, FlatFamily, Product, separate};
use crate::definition::{Definition, Distribution, Source, primed};
use crate::engine::draft_divergence;
use crate::expr::Expr;
use crate::geometry::symbolic::Symbolic;
use crate::real::Field;

/// Coordinates η and μ with a potential ψ, such that μ is the gradient of ψ in η. All are functions of the parameters.
pub(super) struct Legendre<'a> {
    pub natural: Vec<Exact<'a>>,
    pub means: Vec<Exact<'a>>,
    pub potential: Exact<'a>,
    /// F, for an exponential family.
    pub statistics: Option<Vec<Exact<'a>>>,
}

impl<'a> Legendre<'a> {
    /// `symbolic` must know the ranges of a divergence's second point too.
    pub(super) fn find(symbolic: &Symbolic<'a>, definition: &Definition) -> Option<Self> {
        match &symbolic.simplified {
            Source::Potential(potential) => Some(Self::of_potential(symbolic, potential)),
            Source::Distribution(distribution, functional) if functional.is_kl() => {
                Self::of_exponential_family(symbolic, distribution)
            }
            Source::Distribution(..) => {
                let closed = draft_divergence(definition).ok()??;
                Self::of_divergence(symbolic, &closed.formula)
            }
            Source::Divergence(divergence) => Self::of_divergence(symbolic, divergence),
            Source::Metric(_) => None,
        }
    }

    /// φ = η·μ − ψ, the Legendre transform of ψ.
    pub(super) fn dual_potential(&self) -> Exact<'a> {
        let pairs = self.natural.iter().zip(&self.means);
        let products = pairs.map(|(natural, mean)| *natural * *mean);
        self.potential.total(products) - self.potential
    }

    /// The parameters of a potential are η already.
    fn of_potential(symbolic: &Symbolic<'a>, potential: &Expr) -> Self {
        let potential = symbolic.algebra.import(potential);
        let natural = separation::parameters(symbolic);
        let gradient = natural.iter().map(|own| potential.derivative(*own));
        Self {
            means: gradient.collect(),
            natural,
            potential,
            statistics: None,
        }
    }

    /// From log p = η·F(x) + C(x) − ψ, with μ = E\[F\].
    fn of_exponential_family(symbolic: &Symbolic<'a>, distribution: &Distribution) -> Option<Self> {
        let algebra = symbolic.algebra;
        let products = FlatFamily::Exponential
            .recognise(symbolic, distribution)?
            .products;
        let statistics: Vec<Exact<'a>> = products.iter().map(|own| own.partner).collect();
        let variables = separation::variables(algebra, distribution);

        let means;
        let log_density;
        if let Some(family) = &symbolic.family {
            means = statistics.iter().map(|own| family.mean(*own)).collect();
            log_density = family.log_density;
        } else {
            let outcomes = Outcomes::new(algebra, distribution)?;
            means = statistics.iter().map(|own| outcomes.mean(*own)).collect();
            log_density = outcomes.last_log_probability()?;
        }

        // −ψ is the part of the log density that is free of the variables.
        let constant_terms = log_density
            .separate(&variables)?
            .into_iter()
            .filter(|(part, _)| !part.depends_on(&variables))
            .map(|(part, coefficient)| part * coefficient);
        Some(Self {
            natural: products.iter().map(|own| own.function).collect(),
            means,
            potential: -algebra.sum(constant_terms),
            statistics: Some(statistics),
        })
    }

    /// From a Bregman divergence in any coordinates, D(θ‖θ′) = φ(θ) + ψ(θ′) − μ(θ)·η(θ′).
    fn of_divergence(symbolic: &Symbolic<'a>, divergence: &Expr) -> Option<Self> {
        let algebra = symbolic.algebra;
        let first = separation::parameters(symbolic);
        let names = symbolic.domain.parameters();
        let second: Vec<Exact<'a>> = names
            .iter()
            .map(|name| algebra.symbol(&primed(name)))
            .collect();

        // The terms without θ′ are φ. The others, negated, are μ(θ)·η(θ′) − ψ(θ′).
        let mut products = Vec::new();
        for (partner, coefficient) in algebra.import(divergence).separate(&second)? {
            if !partner.depends_on(&second) {
                continue;
            }
            if partner.depends_on(&first) {
                return None;
            }
            products.push(Product {
                function: -coefficient,
                partner,
            });
        }

        let separated = separate(algebra, products, &first)?;
        if separated.products.len() != first.len() {
            return None;
        }
        let unprimed = |value: Exact<'a>| value.substitute(&second, &first);
        let products = &separated.products;
        Some(Self {
            natural: products.iter().map(|own| unprimed(own.partner)).collect(),
            means: products.iter().map(|own| own.function).collect(),
            potential: -unprimed(separated.rest),
            statistics: None,
        })
    }
}

/// A distribution that is given as a list of the probabilities of `x` = 0, 1, …, up to their `total`.
struct Outcomes<'a> {
    x: Exact<'a>,
    probabilities: Vec<Exact<'a>>,
    total: Exact<'a>,
}

impl<'a> Outcomes<'a> {
    fn new(algebra: &'a Algebra, distribution: &Distribution) -> Option<Self> {
        let list = distribution.probabilities.as_ref()?;
        let probabilities: Vec<Exact<'a>> = list.iter().map(|p| algebra.import(p)).collect();
        Some(Self {
            x: algebra.symbol(&distribution.variables[0].name),
            total: algebra.sum(probabilities.iter().copied()),
            probabilities,
        })
    }

    fn mean(&self, function: Exact<'a>) -> Exact<'a> {
        let algebra = self.x.algebra;
        let terms = self
            .probabilities
            .iter()
            .zip(0..)
            .map(|(p, outcome)| *p * function.at(self.x, algebra.number(outcome)));
        algebra.sum(terms) / self.total
    }

    /// The log density at the last outcome, against which the natural coordinates are log odds.
    fn last_log_probability(&self) -> Option<Exact<'a>> {
        Some((*self.probabilities.last()? / self.total).log())
    }
}
