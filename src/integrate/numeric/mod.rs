//! Numeric integrals and sums over a distribution's support, with bounds on what lies between and beyond the nodes.
//!
//! An [`Integrator`] cuts each variable's range at its [`marks`]. On each side of each, the integrand is rewritten in
//! the logarithm of the distance from it ([`anchor`]) and in log space ([`logspace`]), and compiled. The integrand has
//! *weights*, which are the densities and their mixed powers, and *components*, which are weights times scores.
//!
//! A [`walk`] takes one variable inside another. Each range is a few [`segment`]s, which a [`cover`] divides into
//! cells with [`bounds`]. [`quadrature`] then proves each cell negligible or gives it a Gauss rule. For an outer
//! variable the bounds are taken along [`section`]s, and may be overruled in [`outer`]. [`estimate`] has the cells that
//! no bound settles, and [`hermite`] and [`conditional`] the normal variables that need no cells.

mod anchor;
mod bounds;
mod conditional;
mod cover;
mod estimate;
mod failure;
mod gamma_ratios;
mod hermite;
mod jumps;
mod marks;
pub(crate) mod normaliser;
mod outer;
mod quadrature;
mod section;
mod segment;
mod walk;

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::definition::{Distribution, Domain, Variable};
use crate::error::{Error, Result};
use crate::expr::conditioning::well_conditioned;
use crate::expr::{Expr, Func, Name};
use crate::real::Real;
use crate::simplify::logspace::{self, Scaled};
use crate::tape::{Graph, Tape, Wire};
use anchor::{Anchor, Switches};
pub(crate) use failure::Failure;
use failure::Outcome;
use marks::{Layout, Mark};
pub(crate) use quadrature::log2_tolerance;
use walk::Walk;

pub(crate) const MAX_VARIABLES: usize = 3;

/// The expressions of an integrand, as they stand on one side of one cut in each variable.
pub(crate) struct Frame<'a> {
    pub graph: &'a Graph,
    pub names: &'a [Name],
    pub wires: &'a [Wire],
    /// The logarithm of each density.
    pub logs: Vec<Expr>,
    pub extras: Vec<Expr>,
    pub log_jacobian: Wire,
}

/// Gives the components of the integrand, Jacobian included.
pub(crate) type Components = dyn Fn(&Frame<'_>) -> Result<Vec<Wire>> + Send + Sync;

pub(crate) struct Problem {
    pub variables: Vec<Variable>,
    /// The symbols that are fixed during one integration.
    pub names: Vec<Name>,
    /// Those in which the integrand is differentiated.
    pub parameters: Vec<Name>,
    pub densities: Vec<Expr>,
    /// Products of powers of the densities, which carry the components' mass as the densities do.
    pub guides: Vec<Expr>,
    /// Further expressions that the components use.
    pub extras: Vec<Expr>,
    /// Whether the components are the first density times polynomials, if its logarithm is quadratic.
    pub is_polynomial: bool,
    pub components: Box<Components>,
    /// For each component, others whose square roots multiply to its natural size.
    pub yardsticks: Vec<Vec<usize>>,
}

impl Problem {
    /// Polynomials against one model's density.
    pub(crate) fn of(
        domain: &Domain,
        distribution: &Distribution,
        components: Box<Components>,
    ) -> Self {
        Self {
            variables: distribution.variables.clone(),
            names: domain.names(),
            parameters: domain.parameters(),
            densities: vec![distribution.with_exact_zeros(domain)],
            guides: Vec::new(),
            extras: Vec::new(),
            is_polynomial: true,
            components,
            yardsticks: Vec::new(),
        }
    }
}

/// The mark that a variable is measured from, and on which side of it the variable lies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Offset {
    mark: usize,
    direction: i8,
}

/// `None` where a variable is used as it is.
type Side = Option<Offset>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    /// The places of the next variable's marks.
    Marks,
    /// The logarithm of the last variable's standard deviation, where it is normal.
    Deviation,
    /// The sign of each density, each weight, and then each bump.
    Weights,
    /// The sign of each density, each weight, and then each component.
    Whole,
}

type Tapes = FxHashMap<(Purpose, Vec<Side>), Arc<Tape>>;

pub(crate) struct Integrator {
    problem: Problem,
    marks: Vec<Vec<Mark>>,
    has_hidden_break: bool,
    /// The gradient and Hessian of a log density that is quadratic.
    quadratic: Option<Tape>,
    /// That of the last variable, if it is normal given the others.
    precision: Option<Expr>,
    /// With several variables, each part of a mixture alone, so that each has sections through it.
    bumps: Vec<Expr>,
    weights: usize,
    components: usize,
    tapes: Mutex<Tapes>,
}

/// Integrals, each to be multiplied by `exp(log_scale)`.
pub(crate) struct Integrals<R> {
    pub values: Vec<R>,
    pub log_scale: f64,
}

impl Integrator {
    pub(crate) fn new(mut problem: Problem) -> Result<Self> {
        let variables: Vec<Name> = problem
            .variables
            .iter()
            .map(|variable| variable.name.clone())
            .collect();
        for expr in problem
            .densities
            .iter_mut()
            .chain(&mut problem.guides)
            .chain(&mut problem.extras)
        {
            *expr = well_conditioned(expr);
        }

        let quadratic = hermite::quadratic(&problem);
        let continuous = problem
            .variables
            .iter()
            .filter(|variable| !variable.is_discrete)
            .count();
        if quadratic.is_none() && continuous > MAX_VARIABLES {
            return Err(Error::limit(format!(
                "numeric integration has a limit of {MAX_VARIABLES} continuous variables"
            )));
        }

        let Layout {
            mut marks,
            has_hidden_break,
            has_hidden_patch,
        } = Layout::new(&problem);
        if has_hidden_patch {
            let error = Error::limit(
                "numeric integration cannot solve for where a switch in several variables lies",
            );
            return Err(error.with_hint("list last a variable that it can be solved for"));
        }
        let last_marks = marks.last_mut().filter(|_| quadratic.is_none());
        let precision = last_marks.and_then(|marks| {
            let normal = conditional::normal(&problem, marks)?;
            *marks = vec![Mark::centre(normal.mean)];
            Some(normal.precision)
        });

        let has_sections = variables.len() > 1 + usize::from(precision.is_some());
        let mixtures = if has_sections {
            &problem.densities[..]
        } else {
            &[]
        };
        let mut integrator = Self {
            marks,
            precision,
            has_hidden_break,
            bumps: mixtures
                .iter()
                .flat_map(|density| logspace::bumps(density, &variables))
                .collect(),
            weights: problem.densities.len() + problem.guides.len(),
            components: 0,
            tapes: Mutex::default(),
            quadratic,
            problem,
        };

        // Building one tape now brings out any refusal to differentiate.
        let plain = vec![None; variables.len()];
        let tape = integrator.build(Purpose::Whole, &plain)?;
        integrator.components =
            tape.outputs().len() - integrator.problem.densities.len() - integrator.weights;
        integrator.tapes = Mutex::new(
            [((Purpose::Whole, plain), Arc::new(tape))]
                .into_iter()
                .collect(),
        );
        Ok(integrator)
    }

    /// Whether an end of a continuous variable's range moves with the parameters.
    pub(crate) fn has_moving_end(&self) -> bool {
        self.has_moving_break(true)
    }

    /// Whether a kink or a jump in a continuous variable moves with the parameters.
    pub(crate) fn has_moving_kink(&self) -> bool {
        self.has_moving_break(false)
    }

    /// The integrals of the components, for these values of the fixed symbols.
    pub(crate) fn integrals<R: Real>(&self, fixed: &[R]) -> Outcome<Vec<R>> {
        Ok(self.integrate(fixed, false)?.values)
    }

    /// The same with a common factor taken out, so that a density of any size can be integrated.
    pub(crate) fn scaled_integrals<R: Real>(&self, fixed: &[R]) -> Outcome<Integrals<R>> {
        self.integrate(fixed, true)
    }

    // FORWARDER
    pub(crate) fn has_moving_break(&self, is_end: bool) -> bool {
        let is_marked = self
            .marks
            .iter()
            .zip(&self.problem.variables)
            .any(|(marks, variable)| {
                !variable.is_discrete
                    && marks
                        .iter()
                        .any(|mark| mark.is_moving_break && mark.end.is_some() == is_end)
            });
        is_marked || (self.has_hidden_break && !is_end)
    }

    /// Whether a few nodes integrate it exactly.
    pub(crate) fn is_gaussian(&self) -> bool {
        self.quadratic.is_some()
    }

    /// With `rescales`, a density of any size can be integrated. Without, the scale is 1.
    pub(crate) fn integrate<R: Real>(&self, fixed: &[R], rescales: bool) -> Outcome<Integrals<R>> {
        if let Some(quadratic) = &self.quadratic {
            return hermite::integrate(self, quadratic, fixed, rescales);
        }

        let mut walk = Walk::new(self, fixed);
        let log_scale = if rescales {
            section::log_scale(&mut walk)?
        } else {
            0.0
        };

        // What is left of a value that underflows never fades, so it must not be judged against itself.
        let floors = vec![-R::LOG_RANGE * 1.1; self.weights + self.components];
        let values =
            quadrature::integrate(&mut walk, R::exact(-log_scale), floors)?.split_off(self.weights);
        Ok(Integrals { values, log_scale })
    }

    /// Whether the ends of a later sum depend on the variable at this level.
    fn bounds_a_later_sum(&self, level: usize) -> bool {
        let sums = self.problem.variables[level + 1..]
            .iter()
            .filter(|variable| variable.is_discrete);
        sums.flat_map(|sum| sum.bounds.iter().flatten())
            .any(|end| end.mentions(&self.problem.variables[level].name))
    }

    fn tape(&self, purpose: Purpose, sides: &[Side]) -> Outcome<Arc<Tape>> {
        let mut tapes = self.tapes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tape) = tapes.get(&(purpose, sides.to_vec())) {
            return Ok(tape.clone());
        }

        let tape = Arc::new(self.build(purpose, sides).map_err(|_| Failure::Undefined)?);
        tapes.insert((purpose, sides.to_vec()), tape.clone());
        Ok(tape)
    }

    /// `exprs` with each variable that has a mark put at the distance exp(input) from it. `inputs` names those.
    fn anchored(
        &self,
        mut exprs: Vec<Expr>,
        sides: &[Side],
        inputs: &[Name],
        switches: Switches,
    ) -> Vec<Expr> {
        for (level, side) in sides.iter().enumerate().rev() {
            let Some(Offset { mark, direction }) = *side else {
                continue;
            };
            let offset = Expr::symbol(&inputs[level]).exp() * i32::from(direction);
            let variable = &self.problem.variables[level];
            let anchor = Anchor::new(
                variable,
                &self.marks[level][mark].place,
                offset,
                &self.problem.parameters,
                switches,
            );
            exprs = exprs.iter().map(|expr| anchor.apply(expr)).collect();
        }
        exprs
    }

    /// The inputs are the fixed symbols, one for each variable, and the logarithm of the Jacobian.
    fn build(&self, purpose: Purpose, sides: &[Side]) -> Result<Tape> {
        let problem = &self.problem;
        let input_name = |(variable, side): (&Variable, &Side)| match side {
            Some(_) => format!("#log distance of {}", variable.name).into(),
            None => variable.name.clone(),
        };
        let inputs: Vec<Name> = problem
            .variables
            .iter()
            .zip(sides)
            .map(input_name)
            .collect();
        let names = [&problem.names[..], &inputs].concat();

        let graph = Graph::new();
        let wires = graph.inputs(names.len());
        let log_jacobian = graph.input(names.len());
        let compile = |expr: &Expr| {
            graph
                .compile(std::slice::from_ref(expr), &names, &wires)
                .swap_remove(0)
        };

        let exprs = match purpose {
            Purpose::Marks => self.marks[sides.len()]
                .iter()
                .map(|mark| mark.place.clone())
                .collect(),
            Purpose::Deviation => self.precision.iter().cloned().collect(),
            Purpose::Weights => [&problem.densities[..], &problem.guides, &self.bumps].concat(),
            Purpose::Whole => [&problem.densities[..], &problem.guides, &problem.extras].concat(),
        };
        let switches = if purpose == Purpose::Marks {
            Switches::Open
        } else {
            Switches::Settled
        };
        let mut exprs = self.anchored(exprs, sides, &inputs, switches);
        match purpose {
            Purpose::Marks => return Ok(graph.tape(&graph.compile(&exprs, &names, &wires))),
            Purpose::Deviation => {
                return Ok(
                    graph.tape(&[compile(&(logspace::with_safe_logs(&exprs[0].log()) / -2))])
                );
            }
            Purpose::Weights | Purpose::Whole => {}
        }

        let extras = exprs.split_off(if purpose == Purpose::Whole {
            self.weights
        } else {
            exprs.len()
        });
        let scaled = |expr: &Expr| {
            let scaled = Scaled::of(expr);
            Scaled {
                log_scale: gamma_ratios::with_gamma_ratios(&scaled.log_scale, &problem.variables),
                ..scaled
            }
        };
        let weights: Vec<Scaled> = exprs.iter().map(scaled).collect();
        let densities = &weights[..problem.densities.len()];
        let mut outputs: Vec<Wire> = densities
            .iter()
            .map(|density| compile(&density.sign(&problem.parameters)))
            .collect();

        // A mantissa that may vanish has a bound where its logarithm has none. The components need the logarithm anyway.
        let exponential = |log: &Expr| (compile(log) + &log_jacobian).apply(Func::Exp);
        if purpose == Purpose::Weights {
            outputs.extend(
                weights
                    .iter()
                    .map(|weight| exponential(&weight.log_scale) * compile(&weight.mantissa)),
            );
        } else {
            let mut logs: Vec<Expr> = weights.iter().map(Scaled::log).collect();
            outputs.extend(logs.iter().map(exponential));

            logs.truncate(densities.len());
            let frame = Frame {
                graph: &graph,
                names: &names,
                wires: &wires,
                logs,
                extras,
                log_jacobian,
            };
            outputs.extend((problem.components)(&frame)?);
        }
        Ok(graph.tape(&outputs))
    }
}
