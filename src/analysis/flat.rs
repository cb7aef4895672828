//! Affine coordinates and Legendre potentials, found by separating a function of two arguments.

use serde::{Deserialize, Serialize};

use crate::algebra::Exact;
use crate::definition::{Definition, Distribution, Source, primed};
use crate::expr::Expr;
use crate::geometry::symbolic::Symbolic;
use crate::real::Field;

/// The two affine charts of a dually flat model, as formulas in its parameters.
///
/// Its canonical divergence is D(θ‖θ′) = φ(θ) + ψ(θ′) − μ(θ)·η(θ′).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AffineCoordinates {
    /// η, in which Γ vanishes.
    pub natural: Vec<Expr>,
    /// μ, in which Γ̃ vanishes.
    pub expectation: Vec<Expr>,
    /// ψ, whose gradient in η is μ.
    pub potential: Expr,
    /// φ, whose gradient in μ is η.
    pub dual_potential: Expr,
    /// The sufficient statistics F, with μ = E\[F\], for an exponential family.
    pub statistics: Option<Vec<Expr>>,
}

/// Σ function × partner, where the functions depend on some symbols and the partners do not.
pub(crate) struct Separated<'a> {
    /// No combination of these functions was found to be constant.
    pub pairs: Vec<(Exact<'a>, Exact<'a>)>,
    /// What is left, which is free of the symbols.
    pub rest: Exact<'a>,
}

/// Rewrites a sum of such products with as few as elimination can find. `symbols` are the functions' own.
pub(crate) fn separate<'a>(
    products: Vec<(Exact<'a>, Exact<'a>)>,
    symbols: &[Exact<'a>],
) -> Option<Separated<'a>> {
    let algebra = symbols[0].algebra;
    let mut separated = Separated {
        pairs: Vec::new(),
        rest: algebra.number(0),
    };
    // For each function kept: a term that it leads with, it less the earlier ones, and how that is made from them.
    let mut basis: Vec<(Exact<'a>, Exact<'a>, Vec<Exact<'a>>)> = Vec::new();
    let terms = |value: Exact<'a>| {
        value
            .terms()?
            .into_iter()
            .map(|term| term.collect(symbols, true))
            .collect::<Option<Vec<_>>>()
            .map(|all| all.concat())
    };
    for (function, partner) in products {
        let (mut left, mut multiples) = (function, vec![algebra.number(0); basis.len()]);
        for (lead, reduced, recipe) in &basis {
            let share = |value: Exact<'a>| {
                Some(
                    algebra.sum(
                        terms(value)?
                            .into_iter()
                            .filter(|term| term.0 == *lead)
                            .map(|term| term.1),
                    ),
                )
            };
            let factor = share(left)? / share(*reduced)?;
            left = left - factor * *reduced;
            multiples
                .iter_mut()
                .zip(recipe)
                .for_each(|(multiple, part)| *multiple = *multiple + factor * *part);
        }
        match terms(left)?
            .into_iter()
            .find(|term| term.0.depends_on(symbols))
        {
            Some((lead, _)) => {
                basis.push((
                    lead,
                    left,
                    multiples
                        .iter()
                        .map(|multiple| -*multiple)
                        .chain([algebra.number(1)])
                        .collect(),
                ));
                separated.pairs.push((function, partner));
            }
            None => {
                separated
                    .pairs
                    .iter_mut()
                    .zip(multiples)
                    .for_each(|(pair, multiple)| pair.1 = pair.1 + multiple * partner);
                separated.rest = separated.rest + left * partner;
            }
        }
    }
    Some(separated)
}

impl<'a> Symbolic<'a> {
    pub(crate) fn parameters(&self) -> Vec<Exact<'a>> {
        (0..self.domain.dimension)
            .map(|index| self.parameter(index))
            .collect()
    }

    /// The density, or its logarithm less a function of the parameters, as functions of the parameters times
    /// functions of the variables.
    pub(crate) fn separated_density(
        &self,
        distribution: &Distribution,
        is_log: bool,
    ) -> Option<Separated<'a>> {
        let (algebra, parameters) = (self.algebra, self.parameters());
        let import = |p: &Expr| algebra.import(&if is_log { p.log() } else { p.clone() });
        let products: Vec<(Exact<'a>, Exact<'a>)> = match &distribution.probabilities {
            Some(list) => {
                let (x, reference) = (
                    Expr::symbol(&distribution.variables[0].name),
                    if is_log {
                        import(list.last()?)
                    } else {
                        algebra.number(0)
                    },
                );
                let indicator = |outcome: i64| {
                    algebra.import(&Expr::branch(
                        &x,
                        crate::expr::Comparison::Equal,
                        &outcome.into(),
                        1.into(),
                        0.into(),
                    ))
                };
                list.iter()
                    .zip(0..)
                    .map(|(p, outcome)| (import(p) - reference, indicator(outcome)))
                    .collect()
            }
            None => {
                let variables: Vec<Exact<'a>> = distribution
                    .names()
                    .iter()
                    .map(|name| algebra.symbol(name))
                    .collect();
                let terms = import(&distribution.density)
                    .collect(&variables, true)?
                    .into_iter()
                    .filter(|term| !is_log || term.0.depends_on(&variables));
                terms
                    .map(|(part, coefficient)| {
                        (!part.depends_on(&parameters)).then_some((coefficient, part))
                    })
                    .collect::<Option<_>>()?
            }
        };
        let is_fixed = distribution
            .variables
            .iter()
            .flat_map(|variable| variable.bounds.iter().flatten())
            .all(|bound| !bound.mentions_any(&self.domain.parameters()));
        separate(products, &parameters)
            .filter(|separated| is_fixed && separated.pairs.len() == parameters.len())
    }

    fn coordinates(
        &self,
        natural: Vec<Exact<'a>>,
        means: Vec<Exact<'a>>,
        potential: Exact<'a>,
        statistics: Option<Vec<Exact<'a>>>,
    ) -> Option<AffineCoordinates> {
        let write = |values: &[Exact<'a>]| {
            values
                .iter()
                .map(|value| self.write(*value))
                .collect::<Option<Vec<_>>>()
        };
        let dual = potential.total(
            natural
                .iter()
                .zip(&means)
                .map(|(natural, mean)| *natural * *mean),
        ) - potential;
        Some(AffineCoordinates {
            natural: write(&natural)?,
            expectation: write(&means)?,
            potential: self.write(potential)?,
            dual_potential: self.write(dual)?,
            statistics: statistics.and_then(|statistics| write(&statistics)),
        })
    }

    fn of_exponential_family(&self, distribution: &Distribution) -> Option<AffineCoordinates> {
        let (algebra, (natural, statistics)): (_, (Vec<_>, Vec<_>)) = (
            self.algebra,
            self.separated_density(distribution, true)?
                .pairs
                .into_iter()
                .unzip(),
        );
        let (means, log_density) = match (&self.family, &distribution.probabilities) {
            (Some(family), _) => (
                statistics
                    .iter()
                    .map(|statistic| family.mean(*statistic))
                    .collect(),
                family.log_density,
            ),
            (_, list) => {
                let (list, x) = (
                    list.as_ref()?
                        .iter()
                        .map(|p| algebra.import(p))
                        .collect::<Vec<_>>(),
                    algebra.symbol(&distribution.variables[0].name),
                );
                let total = algebra.sum(list.clone());
                let mean = |statistic: &Exact<'a>| {
                    algebra.sum(
                        list.iter()
                            .zip(0..)
                            .map(|(p, outcome)| *p * statistic.at(x, algebra.number(outcome))),
                    ) / total
                };
                (
                    statistics.iter().map(mean).collect(),
                    (*list.last()? / total).log(),
                )
            }
        };
        let variables: Vec<Exact<'a>> = distribution
            .names()
            .iter()
            .map(|name| algebra.symbol(name))
            .collect();
        let free = log_density
            .collect(&variables, true)?
            .into_iter()
            .filter(|term| !term.0.depends_on(&variables));
        self.coordinates(
            natural,
            means,
            -algebra.sum(free.map(|(part, coefficient)| part * coefficient)),
            Some(statistics),
        )
    }

    /// Recognises a Bregman divergence in any coordinates.
    fn of_divergence(&self, divergence: &Expr) -> Option<AffineCoordinates> {
        let (algebra, first) = (self.algebra, self.parameters());
        let second: Vec<Exact<'a>> = self
            .domain
            .parameters()
            .iter()
            .map(|name| algebra.symbol(&primed(name)))
            .collect();
        let terms = algebra
            .import(divergence)
            .collect(&second, true)?
            .into_iter()
            .filter(|term| term.0.depends_on(&second));
        let products = terms
            .map(|(part, coefficient)| (!part.depends_on(&first)).then_some((-coefficient, part)))
            .collect::<Option<_>>()?;
        let Separated { pairs, rest } =
            separate(products, &first).filter(|separated| separated.pairs.len() == first.len())?;
        let unprimed = |value: Exact<'a>| value.substitute(&second, &first);
        self.coordinates(
            pairs.iter().map(|pair| unprimed(pair.1)).collect(),
            pairs.iter().map(|pair| pair.0).collect(),
            -unprimed(rest),
            None,
        )
    }

    pub(crate) fn affine_coordinates(&self, definition: &Definition) -> Option<AffineCoordinates> {
        match &self.simplified {
            Source::Distribution(distribution, functional) if functional.is_kl() => {
                self.of_exponential_family(distribution)
            }
            Source::Potential(potential) => {
                let (potential, natural) = (self.algebra.import(potential), self.parameters());
                self.coordinates(
                    natural.clone(),
                    natural
                        .iter()
                        .map(|parameter| potential.derivative(*parameter))
                        .collect(),
                    potential,
                    None,
                )
            }
            Source::Divergence(divergence) => self.of_divergence(divergence),
            Source::Distribution(..) => self.of_divergence(
                &crate::engine::divergence_formula::derive(definition)
                    .ok()??
                    .formula,
            ),
            Source::Metric(_) => None,
        }
    }
}
