//! A problem that is ready to be integrated at many values of its fixed symbols.

use super::breakpoints::{Kind, Layout};
use super::evaluator::Evaluator;
use super::failure::Outcome;
use super::integrand::Integrand;
use super::nested::{self, Nested};
use super::problem::{Integrals, Problem, Scaling};
use super::removable::without_removable_singularities;
use super::{conditional, hermite, peaks, quadrature};
use crate::budget;
use crate::error::{Error, Result};
use crate::real::Real;
use crate::simplify::accuracy::conditioning::well_conditioned;
use crate::tape::Tape;

/// Each continuous variable multiplies the work by some hundreds.
const MAX_CONTINUOUS_VARIABLES: usize = 3;
/// log₂ of a size is at least −`LOG_RANGE` times this. A value that underflows leaves an error that never fades, so it
/// must not be judged against itself.
const FLOOR_MARGIN: f64 = 1.1;

pub(crate) struct Integrator {
    pub(super) integrand: Integrand,
    /// The gradient and Hessian of a log density that is quadratic.
    quadratic: Option<Tape>,
    /// What integrates a density that holds a binder in the variables.
    nested: Option<Nested>,
}

impl Integrator {
    /// Refuses too many variables, a switch that cannot be located, and components that cannot be built.
    pub(crate) fn new(mut problem: Problem) -> Result<Self> {
        let variables = problem.variable_names();
        let weights = problem.densities.iter_mut().chain(&mut problem.guides);
        for expr in weights.chain(&mut problem.extras) {
            *expr = well_conditioned(&without_removable_singularities(expr, &variables));
        }

        let quadratic = hermite::quadratic(&problem);
        let continuous = problem
            .variables
            .iter()
            .filter(|variable| !variable.is_discrete);
        if quadratic.is_none() && continuous.count() > MAX_CONTINUOUS_VARIABLES {
            return Err(Error::limit(format!(
                "numeric integration has a limit of {MAX_CONTINUOUS_VARIABLES} continuous variables"
            )));
        }

        let mut layout = Layout::new(&problem);
        if layout.has_hidden_patch {
            let error = Error::limit(
                "numeric integration cannot solve for where a switch in several variables lies",
            );
            return Err(error.with_hint("list last a variable that it can be solved for"));
        }
        let nested = nested::is_needed(&problem)
            .then(|| Nested::new(&problem, &layout))
            .transpose()?;
        let last_precision = match (&quadratic, &nested) {
            (None, None) => conditional::centre_on_mean(&problem, &mut layout),
            _ => None,
        };
        let integrand = Integrand::new(problem, layout, last_precision)?;

        // Algebra that was stopped has missed breakpoints and cancellations.
        budget::check()?;
        Ok(Self {
            integrand,
            quadratic,
            nested,
        })
    }

    /// Whether an end of a continuous variable's range moves with the parameters.
    pub(crate) fn has_moving_end(&self) -> bool {
        self.has_moving(Kind::LowEnd) || self.has_moving(Kind::HighEnd)
    }

    /// Whether a kink or a jump in a continuous variable moves with the parameters.
    pub(crate) fn has_moving_kink(&self) -> bool {
        self.has_moving(Kind::Kink) || self.integrand.layout.has_hidden_moving_switch
    }

    fn has_moving(&self, kind: Kind) -> bool {
        let variables = self.integrand.problem.variables.iter();
        variables
            .zip(&self.integrand.layout.breakpoints)
            .filter(|(variable, _)| !variable.is_discrete)
            .flat_map(|(_, breakpoints)| breakpoints)
            .any(|breakpoint| breakpoint.kind == kind && breakpoint.is_moving_break)
    }

    /// Whether its errors are only estimated, so that it may miss a narrow mode.
    pub(crate) fn may_miss_mass(&self) -> bool {
        self.nested.is_some()
    }

    /// Whether a few nodes integrate it exactly.
    pub(crate) fn is_gaussian(&self) -> bool {
        self.quadratic.is_some()
    }

    /// The integrals of the components, for these values of the fixed symbols. Their radii hold their errors.
    pub(crate) fn integrals<R: Real>(&self, fixed: &[R]) -> Outcome<Vec<R>> {
        Ok(self.run(fixed, Scaling::None)?.values)
    }

    /// The same with a common factor taken out, so that a density of any size can be integrated.
    pub(crate) fn scaled_integrals<R: Real>(&self, fixed: &[R]) -> Outcome<Integrals<R>> {
        self.run(fixed, Scaling::ByMass)
    }

    fn run<R: Real>(&self, fixed: &[R], scaling: Scaling) -> Outcome<Integrals<R>> {
        if let Some(nested) = &self.nested {
            return nested.integrate(fixed, scaling);
        }
        if let Some(quadratic) = &self.quadratic {
            return hermite::integrate(&self.integrand, quadratic, fixed, scaling);
        }

        let mut evaluator = Evaluator::new(&self.integrand, fixed);
        let log_scale = match scaling {
            Scaling::None => 0.0,
            Scaling::ByMass => peaks::log_mass(&mut evaluator)?,
        };

        let floors = vec![-R::LOG_RANGE * FLOOR_MARGIN; self.integrand.outputs()];
        let mut all = quadrature::integrate(&mut evaluator, R::exact(-log_scale), floors)?;
        Ok(Integrals {
            values: all.split_off(self.integrand.weights),
            log_scale,
        })
    }
}
