//! The primitive tensors of any model as one tape, by hyper-dual differentiation on the diagonal.
//!
//! For a density, the tape's further inputs are [`Moment`]s. Quadrature or closed forms supply those.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::connection::levi_civita;
use super::quantity::Part;
use crate::definition::{Distribution, Domain, Functional, Source, primed};
use crate::error::{Error, Result};
use crate::expr::{Expr, Name};
use crate::integrate::exact::Weight;
use crate::real::Field;
use crate::tape::{Differentiator, Graph, Tape, Wire};

const BUDGET: i64 = 500_000;

/// ∫ weight × a product of derivatives of the log density.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Moment {
    pub weight: Weight,
    pub scores: Vec<Vec<usize>>,
}

/// Something that must be zero, or for a probability not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    Diagonal,
    Slope(usize),
    Symmetry(usize, usize),
    Total,
    Probability(usize),
    /// Anything at all, so long as it is the same from every side: a derivative below those that are asked for.
    Continuous,
}

pub(crate) struct Recipe {
    /// Gives the distinct entries of each part, then the checks, then slopes that must be defined.
    pub tape: Tape,
    pub entries: usize,
    pub checks: Vec<Check>,
    pub moments: Vec<Moment>,
}

pub(crate) fn not_smooth() -> Error {
    Error::nonexistent(
        "the divergence is not smooth where its two points meet: it has too few derivatives there for what was asked",
    )
}

#[derive(Default)]
struct Outputs {
    entries: Vec<Wire>,
    checks: Vec<(Check, Wire)>,
    slopes: Vec<Wire>,
}

struct Builder<'a> {
    graph: Graph,
    domain: &'a Domain,
    parts: &'a [Part],
    /// The parameters, their primed twins, and the other symbols.
    names: Vec<Name>,
    wires: Vec<Wire>,
    inputs: usize,
    is_apart: bool,
    moments: RefCell<IndexSet<Moment>>,
}

impl Recipe {
    /// The inputs are the domain's names and then the moments. If the points are `apart`, the second one comes first.
    pub(crate) fn new(
        domain: &Domain,
        source: &Source,
        parts: &[Part],
        apart: bool,
    ) -> Result<Self> {
        let (graph, n, own) = (Graph::new(), domain.dimension, domain.names());
        let offset = if apart { n } else { 0 };
        let inputs = graph.inputs(own.len() + offset);
        let names = [
            &own[..n],
            &own[..n].iter().map(|name| primed(name)).collect::<Vec<_>>(),
            &own[n..],
        ]
        .concat();
        let wires = [
            &inputs[offset..offset + n],
            &inputs[..n],
            &inputs[offset + n..],
        ]
        .concat();
        let builder = Builder {
            graph,
            domain,
            parts,
            names,
            wires,
            inputs: inputs.len(),
            is_apart: apart,
            moments: RefCell::default(),
        };
        let Outputs {
            entries,
            checks,
            slopes,
        } = match source {
            Source::Divergence(expr) => builder.divergence(
                &mut builder.differentiator(std::slice::from_ref(expr))?,
                None,
                None,
            ),
            Source::Potential(expr) => builder.potential(expr)?,
            Source::Metric(rows) => builder.metric(rows)?,
            Source::Distribution(
                distribution @ Distribution {
                    probabilities: Some(list),
                    ..
                },
                functional,
            ) => builder.finite(distribution, list, functional)?,
            Source::Distribution(distribution, functional) => {
                builder.density(distribution, functional)?
            }
        };
        let (count, (checks, tested)): (_, (Vec<Check>, Vec<Wire>)) =
            (entries.len(), checks.into_iter().unzip());
        let tape = builder.graph.tape(&[entries, tested, slopes].concat());
        Ok(Self {
            tape,
            entries: count,
            checks,
            moments: builder.moments.into_inner().into_iter().collect(),
        })
    }
}

/// The ways to split at most two indices into groups.
fn partitions(indices: &[usize]) -> Vec<Vec<Vec<usize>>> {
    match indices {
        [] => vec![vec![]],
        [i] => vec![vec![vec![*i]]],
        _ => vec![
            vec![indices.to_vec()],
            indices.iter().map(|index| vec![*index]).collect(),
        ],
    }
}

/// With P = p·exp(u) and Q = p·exp(v), `[a][b]` is the integrand's derivative ∂ᵤᵃ ∂ᵥᵇ at u = v = 0, weight by weight.
type Expansion = Vec<Vec<Vec<(Weight, Expr)>>>;

fn expand(integrand: &Expr, domain: &Domain, variables: &[Name]) -> Result<Expansion> {
    let (graph, algebra) = (Graph::new(), domain.algebra(BUDGET, false));
    algebra.assume(algebra.symbol(Functional::P));
    let names = [
        &["#u", "#v", Functional::P].map(Name::from)[..],
        &domain.names(),
        variables,
    ]
    .concat();
    let [p, q] = ["#u", "#v"].map(|shift| Expr::symbol(Functional::P) * Expr::symbol(shift).exp());
    let wires: Vec<Wire> = (0..names.len())
        .map(|index| {
            if index < 2 {
                graph.zero()
            } else {
                graph.input(index)
            }
        })
        .collect();
    let mut differentiator = Differentiator::new(
        &graph,
        &[Functional::integrand_of(integrand, &p, &q)],
        &names,
        &wires,
        2,
    )?;
    let mut outputs: Vec<Wire> = (0..9)
        .map(|k| differentiator.derivative(0, &[vec![0; k / 3], vec![1; k % 3]].concat()))
        .collect();
    outputs.extend(differentiator.slopes());
    let values = algebra.run(&graph.tape(&outputs), &mut |index| {
        algebra.symbol(&names[index])
    });
    if values.iter().any(|value| !value.is_known()) {
        return Err(not_smooth());
    }
    let rows = values[..9].chunks(3).map(|row| {
        row.iter()
            .map(|value| Weight::split(*value, variables))
            .collect()
    });
    rows.collect::<Option<_>>()
        .ok_or_else(|| Error::not_computed("the divergence's integrand is too large to expand"))
}

impl Builder<'_> {
    fn differentiator<'j>(&self, exprs: &[Expr]) -> Result<Differentiator<'j>> {
        Differentiator::new(
            &self.graph,
            exprs,
            &self.names,
            &self.wires,
            2 * self.domain.dimension,
        )
    }

    fn entries(&self, mut entry: impl FnMut(Part, &[usize]) -> Wire) -> Vec<Wire> {
        let all = self.parts.iter().flat_map(|part| {
            part.shape()
                .distinct(self.domain.dimension)
                .map(move |at| (*part, at))
        });
        all.map(|(part, at)| entry(part, &at)).collect()
    }

    /// The cubic tensor comes from `tensorial`, if given, which leaves out terms that would cancel.
    fn divergence<'j>(
        &self,
        whole: &mut Differentiator<'j>,
        mut tensorial: Option<&mut Differentiator<'j>>,
        entropy: Option<Wire>,
    ) -> Outputs {
        let n = self.domain.dimension;
        let mixed = |differentiator: &mut Differentiator<'j>, first: &[usize], second: &[usize]| {
            -differentiator.derivative(
                0,
                &first
                    .iter()
                    .copied()
                    .chain(second.iter().map(|index| index + n))
                    .collect::<Vec<_>>(),
            )
        };
        let entries = self.entries(|part, at| match part {
            Part::METRIC => mixed(whole, &at[..1], &at[1..]),
            Part::GAMMA => mixed(whole, &at[2..], &at[..2]),
            Part::GAMMA_DUAL => mixed(whole, &at[..2], &at[2..]),
            Part::CUBIC => {
                let differentiator = tensorial.as_deref_mut().unwrap_or(whole);
                mixed(differentiator, &at[..2], &at[2..])
                    - mixed(differentiator, &at[2..], &at[..2])
            }
            Part::Curl => {
                mixed(whole, &[at[1], at[2]], &[at[0], at[3]])
                    - mixed(whole, &[at[0], at[2]], &[at[1], at[3]])
            }
            _ => entropy.clone().unwrap_or_else(|| self.graph.zero().recip()),
        });
        let mut checks = vec![(Check::Diagonal, whole.derivative(0, &[]))];
        checks.extend((0..n).map(|i| (Check::Slope(i), whole.derivative(0, &[i]))));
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
        let seeds = || std::iter::once(vec![]).chain((0..self.domain.dimension).map(|i| vec![i]));
        let all = (0..count)
            .filter(|_| self.is_apart)
            .flat_map(|output| seeds().map(move |seeds| (output, seeds)));
        all.map(|(output, seeds)| (Check::Continuous, differentiator.derivative(output, &seeds)))
            .collect()
    }

    fn potential(&self, potential: &Expr) -> Result<Outputs> {
        let mut differentiator = self.differentiator(std::slice::from_ref(potential))?;
        let entries = self.entries(|part, at| {
            if matches!(part, Part::GAMMA | Part::Curl) {
                self.graph.zero()
            } else {
                differentiator.derivative(0, at)
            }
        });
        Ok(Outputs {
            entries,
            checks: self.continuity(&mut differentiator, 1),
            slopes: differentiator.slopes(),
        })
    }

    fn metric(&self, rows: &[Vec<Expr>]) -> Result<Outputs> {
        let (n, mut differentiator) = (rows.len(), self.differentiator(&rows.concat())?);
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
        let pairs = (0..n).flat_map(|i| (0..i).map(move |j| (j, i)));
        let checks = pairs
            .map(|(i, j)| (Check::Symmetry(i, j), g(i, j, &[]) - g(j, i, &[])))
            .collect();
        Ok(Outputs {
            entries,
            checks,
            slopes: differentiator.slopes(),
        })
    }

    fn finite(
        &self,
        distribution: &Distribution,
        list: &[Expr],
        functional: &Functional,
    ) -> Result<Outputs> {
        let (divergence, list) = finite_divergence(self.domain, distribution, list, functional);
        let entropy = -Expr::sum(list.iter().filter(|p| !p.is_zero()).map(|p| p * p.log()));
        let mut values = self
            .graph
            .compile(
                &[&[entropy, Expr::sum(list.clone()) - 1], &list[..]].concat(),
                &self.names,
                &self.wires,
            )
            .into_iter();
        let mut outputs = self.divergence(
            &mut self.differentiator(&[divergence])?,
            None,
            values.next(),
        );
        let checks = std::iter::once(Check::Total)
            .chain((0..).map(Check::Probability))
            .zip(values);
        outputs.checks.splice(0..0, checks);
        if self.is_apart {
            outputs
                .checks
                .extend(self.continuity(&mut self.differentiator(&list)?, list.len()));
        }
        Ok(outputs)
    }

    fn moment(&self, weight: &Weight, mut scores: Vec<Vec<usize>>) -> Wire {
        scores.sort();
        match scores.concat().len() {
            // The density is normalised, which is proved or checked apart.
            order @ 0..=1 if *weight == Weight::unit() => {
                self.graph.zero().ratio(1 - order as i32, 1)
            }
            _ => self.graph.input(
                self.inputs
                    + self
                        .moments
                        .borrow_mut()
                        .insert_full(Moment {
                            weight: weight.clone(),
                            scores,
                        })
                        .0,
            ),
        }
    }

    fn density(&self, distribution: &Distribution, functional: &Functional) -> Result<Outputs> {
        let n = self.domain.dimension;
        let with_wires = |terms: &Vec<(Weight, Expr)>| {
            let wire = |(weight, coefficient): &(Weight, Expr)| {
                (
                    weight.clone(),
                    self.graph
                        .compile(std::slice::from_ref(coefficient), &self.names, &self.wires)
                        .swap_remove(0),
                )
            };
            terms.iter().map(wire).collect::<Vec<_>>()
        };
        let expansions = functional
            .integrands
            .iter()
            .map(|integrand| expand(integrand, self.domain, &distribution.names()))
            .collect::<Result<Vec<_>>>()?;
        let expansions: Vec<Vec<Vec<_>>> = expansions
            .iter()
            .map(|rows| {
                rows.iter()
                    .map(|row| row.iter().map(with_wires).collect())
                    .collect()
            })
            .collect();
        let jet = |integral: usize, seeds: &[u8], is_tensorial: bool| {
            let (first, second): (Vec<usize>, Vec<usize>) = seeds
                .iter()
                .map(|seed| usize::from(*seed))
                .partition(|seed| *seed < n);
            let (mut sum, second) = (
                self.graph.zero(),
                partitions(&second.iter().map(|seed| seed - n).collect::<Vec<_>>()),
            );
            for (left, right) in partitions(&first)
                .iter()
                .flat_map(|left| second.iter().map(move |right| (left, right)))
            {
                let scores = [left.clone(), right.clone()].concat();
                if !is_tensorial || scores.iter().all(|score| score.len() == 1) {
                    let terms = expansions[integral][left.len()][right.len()].iter();
                    sum = terms.fold(sum, |sum, (weight, coefficient)| {
                        sum + self.moment(weight, scores.clone()) * coefficient
                    });
                }
            }
            sum
        };
        let names = [self.names.clone(), functional.integral_names()].concat();
        let wires: Vec<Wire> = self
            .wires
            .iter()
            .cloned()
            .chain((0..expansions.len()).map(|integral| jet(integral, &[], false)))
            .collect();
        let (whole, tensorial) = (
            |integral: usize, seeds: &[u8]| jet(integral, seeds, false),
            |integral: usize, seeds: &[u8]| jet(integral, seeds, true),
        );
        let outer = std::slice::from_ref(&functional.outer);
        let mut whole = Differentiator::composite(
            &self.graph,
            outer,
            &names,
            &wires,
            2 * n,
            Some((self.names.len(), &whole)),
        )?;
        let mut tensorial = Differentiator::composite(
            &self.graph,
            outer,
            &names,
            &wires,
            2 * n,
            Some((self.names.len(), &tensorial)),
        )?;
        let entropy = self.parts.contains(&Part::ENTROPY).then(|| {
            -self.moment(
                &Weight {
                    rest: Expr::symbol(Weight::LOGS[0]),
                    ..Weight::unit()
                },
                Vec::new(),
            )
        });
        Ok(self.divergence(&mut whole, Some(&mut tensorial), entropy))
    }
}

/// The divergence between two lists of probabilities, written out, and the list once normalised.
pub(crate) fn finite_divergence(
    domain: &Domain,
    distribution: &Distribution,
    list: &[Expr],
    functional: &Functional,
) -> (Expr, Vec<Expr>) {
    let total = if distribution.normalize {
        Expr::sum(list.to_vec())
    } else {
        1.into()
    };
    let list: Vec<Expr> = list.iter().map(|p| p / &total).collect();
    let term = |integrand: &Expr, outcome: i64, p: &Expr| {
        Functional::integrand_of(
            &integrand.replace(&distribution.variables[0].name, &outcome.into()),
            p,
            &domain.at_second_point(p),
        )
    };
    let sum = |integrand: &Expr| {
        Expr::sum(
            (0..)
                .zip(&list)
                .filter(|(_, p)| !p.is_zero())
                .map(|(outcome, p)| term(integrand, outcome, p)),
        )
    };
    (functional.with_integrals(sum), list)
}

impl Recipe {
    /// Which of `moments` the tape reads. Hyper-dual passes ask for some that then drop out.
    pub(crate) fn live_moments(&self, inputs: usize) -> Vec<usize> {
        let read = self.tape.ops().iter().filter_map(|op| {
            if let crate::tape::Kind::Input(index) = op.kind {
                (index as usize).checked_sub(inputs)
            } else {
                None
            }
        });
        read.collect()
    }
}
