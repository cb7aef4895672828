//! The graph of a model's primitive arrays.
//!
//! A divergence D(θ‖θ′) gives them by the relations of Eguchi (1983), with primes marking derivatives in the second
//! point, and all taken at θ′ = θ:
//!
//! g_ij = −∂_i ∂′_j D,  Γ_ijk = −∂′_i ∂′_j ∂_k D,  Γ̃_ijk = −∂_i ∂_j ∂′_k D.

use crate::definition::{Distribution, Domain, Functional, primed};
use crate::error::Result;
use crate::expr::{Expr, Name};
use crate::geometry::connection::levi_civita;
use crate::geometry::quantity::Part;
use crate::tape::{Differentiator, Graph, Wire};

/// A value that shows whether a model is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    /// The divergence where its two points meet, which must be zero.
    Diagonal,
    /// Its derivative there in this parameter, which must be zero.
    Slope(usize),
    /// g_ij − g_ji, which must be zero.
    Symmetry(usize, usize),
    /// The sum of the probabilities less 1, which must be zero.
    Total,
    /// The probability of this outcome, which must not be negative.
    Probability(usize),
    /// A derivative below those that are asked for. It may be anything, so long as it is the same from every side.
    Continuous,
}

/// Whether the two points of a divergence are one input, or two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Points {
    Together,
    Apart,
}

/// What a recipe's tape will give.
pub(super) struct Outputs {
    pub entries: Vec<Wire>,
    pub checks: Vec<(Check, Wire)>,
    /// The derivatives of the functions that the chain rule went through. The entries stand only where all of these
    /// are defined, since a zero coefficient can hide an infinite one.
    pub slopes: Vec<Wire>,
}

/// What the primitive arrays of a divergence are read from.
pub(super) struct Divergence<'j> {
    /// Differentiates D in the parameters of both points.
    pub whole: Differentiator<'j>,
    /// The same without the terms that cancel in Γ̃ − Γ, if those can be told in advance.
    pub tensorial: Option<Differentiator<'j>>,
    pub entropy: Option<Wire>,
}

/// Builds the graph of some primitive `parts` of a model.
pub(super) struct Builder<'a> {
    pub graph: Graph,
    pub domain: &'a Domain,
    pub parts: &'a [Part],
    /// The parameters, their primed twins, and the other symbols.
    pub names: Vec<Name>,
    /// The input that each of `names` stands for.
    pub wires: Vec<Wire>,
    /// How many inputs those are.
    pub inputs: usize,
    points: Points,
}

impl<'a> Builder<'a> {
    pub(super) fn new(domain: &'a Domain, parts: &'a [Part], points: Points) -> Self {
        let n = domain.dimension;
        let own_names = domain.names();
        let (parameters, others) = own_names.split_at(n);
        let twins: Vec<Name> = parameters.iter().map(|name| primed(name)).collect();

        let graph = Graph::new();
        let first_point = match points {
            Points::Together => 0,
            Points::Apart => n,
        };
        let inputs = graph.inputs(first_point + own_names.len());
        let (parameter_wires, other_wires) = inputs[first_point..].split_at(n);
        let twin_wires = &inputs[..n];

        Self {
            domain,
            parts,
            names: [parameters, &twins, others].concat(),
            wires: [parameter_wires, twin_wires, other_wires].concat(),
            inputs: inputs.len(),
            points,
            graph,
        }
    }

    /// Differentiates `exprs` in the parameters of both points.
    fn differentiator<'j>(&self, exprs: &[Expr]) -> Result<Differentiator<'j>> {
        let active = 2 * self.domain.dimension;
        Differentiator::new(&self.graph, exprs, &self.names, &self.wires, active)
    }

    /// The distinct entries of each part.
    fn entries(&self, mut entry: impl FnMut(Part, &[usize]) -> Wire) -> Vec<Wire> {
        let mut entries = Vec::new();
        for &part in self.parts {
            for indices in part.shape().distinct(self.domain.dimension) {
                entries.push(entry(part, &indices));
            }
        }
        entries
    }

    /// Minus a divergence's derivative in the parameters `first` of its first point, and `second` of its second.
    fn mixed(
        &self,
        divergence: &mut Differentiator<'_>,
        first: &[usize],
        second: &[usize],
    ) -> Wire {
        let twins = second.iter().map(|index| index + self.domain.dimension);
        let seeds: Vec<usize> = first.iter().copied().chain(twins).collect();
        -divergence.derivative(0, &seeds)
    }

    /// One entry by Eguchi's relations. The curl is −∂_j ∂_k ∂′_i ∂′_l D + ∂_i ∂_k ∂′_j ∂′_l D.
    fn divergence_entry(&self, divergence: &mut Divergence<'_>, part: Part, at: &[usize]) -> Wire {
        let whole = &mut divergence.whole;
        match part {
            Part::METRIC => self.mixed(whole, &at[..1], &at[1..]),
            Part::GAMMA => self.mixed(whole, &at[2..], &at[..2]),
            Part::GAMMA_DUAL => self.mixed(whole, &at[..2], &at[2..]),
            Part::CUBIC => {
                let source = divergence.tensorial.as_mut().unwrap_or(whole);
                self.mixed(source, &at[..2], &at[2..]) - self.mixed(source, &at[2..], &at[..2])
            }
            // The terms with three derivatives in the first point are symmetric in i and j, and cancel.
            Part::Curl => {
                let [i, j, k, l] = [at[0], at[1], at[2], at[3]];
                self.mixed(whole, &[j, k], &[i, l]) - self.mixed(whole, &[i, k], &[j, l])
            }
            // The entropy is the one other primitive part. Without a distribution it is undefined.
            _ => match &divergence.entropy {
                Some(entropy) => entropy.clone(),
                None => self.graph.zero().recip(),
            },
        }
    }

    /// The entries, with the checks that D and each ∂_i D vanish on the diagonal.
    pub(super) fn divergence_outputs(&self, mut divergence: Divergence<'_>) -> Outputs {
        let entries = self.entries(|part, at| self.divergence_entry(&mut divergence, part, at));

        let whole = &mut divergence.whole;
        let mut checks = vec![(Check::Diagonal, whole.derivative(0, &[]))];
        for i in 0..self.domain.dimension {
            checks.push((Check::Slope(i), whole.derivative(0, &[i])));
        }

        Outputs {
            entries,
            checks,
            slopes: whole.slopes(),
        }
    }

    /// The value and gradient of the first `count` expressions. Only a limit needs them.
    fn continuity(
        &self,
        differentiator: &mut Differentiator<'_>,
        count: usize,
    ) -> Vec<(Check, Wire)> {
        let mut checks = Vec::new();
        for output in 0..count {
            checks.push((Check::Continuous, differentiator.derivative(output, &[])));
            for i in 0..self.domain.dimension {
                checks.push((Check::Continuous, differentiator.derivative(output, &[i])));
            }
        }
        checks
    }

    pub(super) fn divergence(&self, divergence: &Expr) -> Result<Outputs> {
        Ok(self.divergence_outputs(Divergence {
            whole: self.differentiator(std::slice::from_ref(divergence))?,
            tensorial: None,
            entropy: None,
        }))
    }

    /// In the coordinates of a potential, Γ and the curl are zero, and g, Γ̃ and T are its derivatives.
    pub(super) fn potential(&self, potential: &Expr) -> Result<Outputs> {
        let mut differentiator = self.differentiator(std::slice::from_ref(potential))?;
        let entries = self.entries(|part, at| match part {
            Part::GAMMA | Part::Curl => self.graph.zero(),
            _ => differentiator.derivative(0, at),
        });
        let checks = match self.points {
            Points::Together => Vec::new(),
            Points::Apart => self.continuity(&mut differentiator, 1),
        };

        Ok(Outputs {
            entries,
            checks,
            slopes: differentiator.slopes(),
        })
    }

    /// With a metric alone, both connections are Levi-Civita's.
    pub(super) fn metric(&self, rows: &[Vec<Expr>]) -> Result<Outputs> {
        let n = rows.len();
        let mut differentiator = self.differentiator(&rows.concat())?;
        // The derivative of g_ij in the parameters `seeds`.
        let mut g =
            |i: usize, j: usize, seeds: &[usize]| differentiator.derivative(i * n + j, seeds);

        let entries = self.entries(|part, at| match part {
            Part::METRIC => g(at[0], at[1], &[]),
            Part::CUBIC => self.graph.zero(),
            Part::Curl => {
                let mut slope =
                    |i: usize, j: usize| levi_civita(j, at[2], at[3], |a, b, c| g(b, c, &[a, i]));
                slope(at[0], at[1]) - slope(at[1], at[0])
            }
            _ => levi_civita(at[0], at[1], at[2], |a, b, c| g(b, c, &[a])),
        });

        let mut checks = Vec::new();
        for j in 0..n {
            for i in 0..j {
                checks.push((Check::Symmetry(i, j), g(i, j, &[]) - g(j, i, &[])));
            }
        }

        Ok(Outputs {
            entries,
            checks,
            slopes: differentiator.slopes(),
        })
    }

    /// A list of probabilities is treated as the divergence that it writes out to.
    pub(super) fn probabilities(
        &self,
        distribution: &Distribution,
        list: &[Expr],
        functional: &Functional,
    ) -> Result<Outputs> {
        let list = normalised(distribution, list);
        let divergence = summed_divergence(self.domain, distribution, &list, functional);
        let entropy = -Expr::sum(list.iter().filter(|p| !p.is_zero()).map(|p| p * p.log()));
        let excess = Expr::sum(list.clone()) - 1;

        let exprs = [&[entropy, excess], &list[..]].concat();
        let mut wires = self
            .graph
            .compile(&exprs, &self.names, &self.wires)
            .into_iter();
        let mut outputs = self.divergence_outputs(Divergence {
            whole: self.differentiator(&[divergence])?,
            tensorial: None,
            entropy: wires.next(),
        });

        let checks = std::iter::once(Check::Total).chain((0..).map(Check::Probability));
        outputs.checks.splice(0..0, checks.zip(wires));
        if self.points == Points::Apart {
            let mut differentiator = self.differentiator(&list)?;
            outputs
                .checks
                .extend(self.continuity(&mut differentiator, list.len()));
        }
        Ok(outputs)
    }
}

/// The divergence between two points of a model whose probabilities are `list`, written out.
pub(crate) fn finite_divergence(
    domain: &Domain,
    distribution: &Distribution,
    list: &[Expr],
    functional: &Functional,
) -> Expr {
    summed_divergence(
        domain,
        distribution,
        &normalised(distribution, list),
        functional,
    )
}

/// `list`, divided by its sum if the model asks for that.
fn normalised(distribution: &Distribution, list: &[Expr]) -> Vec<Expr> {
    let total = if distribution.normalize {
        Expr::sum(list.to_vec())
    } else {
        1.into()
    };
    list.iter().map(|p| p / &total).collect()
}

/// `functional` with each integral as a sum over the outcomes that have some probability.
fn summed_divergence(
    domain: &Domain,
    distribution: &Distribution,
    probabilities: &[Expr],
    functional: &Functional,
) -> Expr {
    let variable = &distribution.variables[0].name;

    functional.with_integrals(|integrand: &Expr| {
        let possible = (0_i64..).zip(probabilities).filter(|(_, p)| !p.is_zero());
        Expr::sum(possible.map(|(outcome, p)| {
            let at_outcome = integrand.replace(variable, &outcome.into());
            Functional::integrand_of(&at_outcome, p, &domain.at_second_point(p))
        }))
    })
}
