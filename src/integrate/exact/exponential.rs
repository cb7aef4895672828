//! Log densities that separate, as l = η(θ)·F(x) + C(x) − ψ(θ).
//!
//! The score is then ∂η·(F − μ), with μ = E\[F\], so the whole geometry follows from the derivatives of η and μ
//! (Amari and Nagaoka, 2000, sections 2.3 and 3.5). The parameters θ need not be the natural ones, and the family may
//! be curved, with more statistics than parameters.

use super::conditions::Conditions;
use super::measure::Measure;
use crate::algebra::Exact;
use crate::numeric::linear;
use crate::real::Field;

/// A coefficient with this many terms is not compared with others, since the quotient would be costly to form.
/// Its statistic then stays apart, which is still correct.
const MAX_COMPARED_TERMS: usize = 40;

/// One product η_a F_a.
pub(crate) struct Component<'a> {
    /// η_a, a function of the parameters.
    pub natural: Exact<'a>,
    /// F_a, a function of the variables.
    pub statistic: Exact<'a>,
    /// The first term of the statistic, by which it is recognised in another function.
    leading: Exact<'a>,
}

/// A log density that separates.
pub(crate) struct Exponential<'a> {
    pub components: Vec<Component<'a>>,
    /// μ, in the order of the components.
    pub means: Vec<Exact<'a>>,
    /// ψ.
    pub log_partition: Exact<'a>,
    parameters: Vec<Exact<'a>>,
}

impl<'a> Exponential<'a> {
    /// Separates the density of `measure`, divided by its integral `mass`, if that can be done on a fixed support.
    pub(super) fn recognise(
        measure: &Measure<'a>,
        mass: Exact<'a>,
        parameters: &[Exact<'a>],
        conditions: &Conditions<'a>,
    ) -> Option<Self> {
        if measure.moves_with(parameters) {
            return None;
        }

        let variables = measure.variables();
        let mut family = Self {
            components: Vec::new(),
            means: Vec::new(),
            log_partition: mass.log(),
            parameters: parameters.to_vec(),
        };
        for (part, coefficient) in measure.log_density().separate(&variables)? {
            if part.depends_on(parameters) {
                return None;
            }
            if part.depends_on(&variables) {
                family.add_product(coefficient, part);
            } else {
                family.log_partition = family.log_partition - part * coefficient;
            }
        }

        // A Gaussian's moments cost less than the linear system.
        let solved = if measure.is_gaussian() {
            None
        } else {
            family.means_from_scores()
        };
        family.means = solved.unwrap_or_else(|| {
            let mean = |own: &Component<'a>| measure.integral(&[own.statistic], conditions) / mass;
            family.components.iter().map(mean).collect()
        });

        // Once the budget is spent, a derivative that is zero may not have been seen to be.
        mass.algebra.spend(0).then_some(family)
    }

    /// Adds `coefficient`(θ) × `function`(x) to the log density.
    fn add_product(&mut self, coefficient: Exact<'a>, function: Exact<'a>) {
        let moves_with = |parameter: &&Exact<'a>| !coefficient.derivative(**parameter).is_zero();
        let Some(&parameter) = self.parameters.iter().find(moves_with) else {
            // It belongs to C(x).
            return;
        };

        // Functions whose coefficients move in proportion make up one statistic.
        for component in &mut self.components {
            let natural = component.natural;
            if let Some(ratio) = proportion(coefficient, natural, parameter, &self.parameters) {
                component.statistic = component.statistic + ratio * function;
                return;
            }
        }
        self.components.push(Component {
            natural: coefficient,
            statistic: function,
            leading: function,
        });
    }

    /// μ without any integral. E\[∂_i l\] = 0 says that ∂_i η·μ = ∂_i ψ, which fixes μ unless the family is curved.
    fn means_from_scores(&self) -> Option<Vec<Exact<'a>>> {
        if self.components.len() != self.parameters.len() {
            return None;
        }

        let equation = |parameter: &Exact<'a>| {
            let naturals = self.components.iter().map(|component| component.natural);
            naturals
                .chain([self.log_partition])
                .map(|value| value.derivative(*parameter))
                .collect()
        };
        let system = self.parameters.iter().map(equation).collect();
        let (solution, _) = linear::solve(system, Exact::pivot_merit)?;
        Some(solution.into_iter().map(|row| row[0]).collect())
    }

    /// ∂η·∂μ, where each is differentiated in the parameters with its own indices.
    pub(super) fn pairing(&self, of_natural: &[usize], of_mean: &[usize]) -> Exact<'a> {
        // A factor that is zero makes the term zero, even where the other factor is unknown.
        let term = |(component, mean): (&Component<'a>, &Exact<'a>)| {
            let mean_slope = derivative(*mean, &self.parameters, of_mean);
            if mean_slope.is_zero() {
                return mean_slope;
            }
            let natural_slope = derivative(component.natural, &self.parameters, of_natural);
            if natural_slope.is_zero() {
                return natural_slope;
            }
            natural_slope * mean_slope
        };
        let terms = self.components.iter().zip(&self.means).map(term);
        self.log_partition.total(terms)
    }

    /// The expectation of `function`, if it is affine in the statistics.
    pub(super) fn mean(&self, function: Exact<'a>, variables: &[Exact<'a>]) -> Option<Exact<'a>> {
        let terms = function.separate(variables)?;
        let multiple_of = |component: &Component<'a>| {
            let term = terms.iter().find(|(part, _)| *part == component.leading);
            term.map_or(function.ratio(0, 1), |(_, coefficient)| *coefficient)
        };

        // Each F_a is traded for μ_a. If the variables are then gone, the function was affine.
        let trades = self
            .components
            .iter()
            .zip(&self.means)
            .map(|(component, mean)| multiple_of(component) * (*mean - component.statistic));
        let mean = (function + function.total(trades)).known()?;
        (!mean.depends_on(variables)).then_some(mean)
    }
}

/// The derivative of `value` in each of the `parameters` that `indices` name.
pub(super) fn derivative<'a>(
    value: Exact<'a>,
    parameters: &[Exact<'a>],
    indices: &[usize],
) -> Exact<'a> {
    indices
        .iter()
        .fold(value, |value, index| value.derivative(parameters[*index]))
}

/// r, if `value` − r × `other` is free of all the `parameters` and so is r. `value` must depend on `parameter`.
fn proportion<'a>(
    value: Exact<'a>,
    other: Exact<'a>,
    parameter: Exact<'a>,
    parameters: &[Exact<'a>],
) -> Option<Exact<'a>> {
    let has_same_parameters = parameters
        .iter()
        .all(|own| other.depends_on(&[*own]) == value.depends_on(&[*own]));
    if !has_same_parameters || other.weight() >= MAX_COMPARED_TERMS {
        return None;
    }

    let ratio = (value.derivative(parameter) / other.derivative(parameter)).known()?;
    if ratio.depends_on(parameters) {
        return None;
    }

    let remainder = value - ratio * other;
    let gradient: Vec<Exact<'a>> = parameters
        .iter()
        .map(|own| remainder.derivative(*own))
        .collect();
    gradient.iter().all(Field::is_zero).then_some(ratio)
}
