//! Log densities that separate, as η(θ)·F(x) + C(x) − ψ(θ). Their whole geometry follows from η and `μ = E[F]`.

use super::measure::{Conditions, Measure};
use crate::algebra::Exact;
use crate::numeric::linear;
use crate::real::Field;

pub(crate) struct Exponential<'a> {
    pub statistics: Vec<Exact<'a>>,
    pub natural: Vec<Exact<'a>>,
    pub means: Vec<Exact<'a>>,
    /// ψ.
    pub log_partition: Exact<'a>,
    /// One term of each statistic, by which it is recognised.
    leading: Vec<Exact<'a>>,
    parameters: Vec<Exact<'a>>,
}

impl<'a> Exponential<'a> {
    /// `mass` is the integral of the measure's density, by which it is divided.
    pub(super) fn recognise(
        measure: &Measure<'a>,
        mass: Exact<'a>,
        parameters: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Self> {
        let (algebra, variables) = (mass.algebra, measure.variables());
        if measure
            .axes
            .iter()
            .flat_map(|axis| axis.bounds)
            .flatten()
            .any(|bound| bound.depends_on(parameters))
        {
            return None;
        }
        let gradient = |value: Exact<'a>| {
            parameters
                .iter()
                .map(|parameter| value.derivative(*parameter))
                .collect::<Vec<_>>()
        };
        let mut family = Self {
            statistics: vec![],
            natural: vec![],
            means: vec![],
            log_partition: mass.log(),
            leading: vec![],
            parameters: parameters.to_vec(),
        };
        for (part, coefficient) in measure.log_density.collect(&variables, true)? {
            if part.depends_on(parameters) {
                return None;
            }
            if !part.depends_on(&variables) {
                family.log_partition = family.log_partition - part * coefficient;
            } else if let Some(moving) = parameters
                .iter()
                .find(|parameter| !coefficient.derivative(**parameter).is_zero())
            {
                // Statistics whose coefficients move in proportion are one statistic.
                let proportion = |other: Exact<'a>| {
                    let is_alike = parameters.iter().all(|parameter| {
                        other.depends_on(&[*parameter]) == coefficient.depends_on(&[*parameter])
                    });
                    let ratio = (is_alike && other.weight() < 40)
                        .then(|| coefficient.derivative(*moving) / other.derivative(*moving))?
                        .known()?;
                    (!ratio.depends_on(parameters)
                        && gradient(coefficient - ratio * other)
                            .iter()
                            .all(Field::is_zero))
                    .then_some(ratio)
                };
                match family
                    .natural
                    .iter()
                    .enumerate()
                    .find_map(|(index, other)| Some((index, proportion(*other)?)))
                {
                    Some((index, ratio)) => {
                        family.statistics[index] = family.statistics[index] + ratio * part
                    }
                    None => [
                        (&mut family.statistics, part),
                        (&mut family.leading, part),
                        (&mut family.natural, coefficient),
                    ]
                    .into_iter()
                    .for_each(|(list, item)| list.push(item)),
                }
            }
        }
        // E[∂l] = 0 is a linear system for the means, when there are as many statistics as parameters.
        let solved =
            (family.natural.len() == parameters.len() && measure.gaussian.is_none()).then(|| {
                let row = |parameter: &Exact<'a>| {
                    family
                        .natural
                        .iter()
                        .chain([&family.log_partition])
                        .map(|value| value.derivative(*parameter))
                        .collect()
                };
                linear::solve(parameters.iter().map(row).collect(), Exact::pivot_merit)
            });
        family.means = match solved.flatten() {
            Some((solution, _)) => solution.into_iter().map(|row| row[0]).collect(),
            None => family
                .statistics
                .iter()
                .map(|statistic| measure.integral(&[*statistic], conditions) / mass)
                .collect(),
        };
        algebra.spend(0).then_some(family)
    }

    fn differentiated(&self, value: Exact<'a>, indices: &[usize]) -> Exact<'a> {
        indices.iter().fold(value, |value, index| {
            value.derivative(self.parameters[*index])
        })
    }

    /// ∂η·∂μ, with each differentiated in its own indices.
    pub(super) fn pairing(&self, of_natural: &[usize], of_means: &[usize]) -> Exact<'a> {
        let term = |(natural, mean): (&Exact<'a>, &Exact<'a>)| match self
            .differentiated(*mean, of_means)
        {
            slope if slope.is_zero() => slope,
            slope => Some(self.differentiated(*natural, of_natural)).map_or(slope, |other| {
                if other.is_zero() {
                    other
                } else {
                    other * slope
                }
            }),
        };
        self.log_partition
            .total(self.natural.iter().zip(&self.means).map(term))
    }

    /// The expectation of `function`, if it is linear in the statistics.
    pub(super) fn mean(&self, function: Exact<'a>, variables: &[Exact<'a>]) -> Option<Exact<'a>> {
        let parts = function.collect(variables, true)?;
        let coefficient = |index: usize| {
            parts
                .iter()
                .find(|(part, _)| *part == self.leading[index])
                .map_or(function.ratio(0, 1), |pair| pair.1)
        };
        let mean = function
            + function
                .total((0..self.means.len()).map(|index| {
                    coefficient(index) * (self.means[index] - self.statistics[index])
                }));
        mean.known().filter(|mean| !mean.depends_on(variables))
    }
}
