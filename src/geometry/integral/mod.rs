//! Numeric integrals and sums over a distribution's support.
//!
//! An [`Integrator`] cuts each variable's range at its ends, kinks and centres. On each side of each cut, the
//! integrand is rewritten in the logarithm of the distance from it ([`anchor`]) and in log space ([`logspace`]), and
//! compiled. A [`walk`] then finds the peaks and integrates, one variable inside another.

mod anchor;
mod hermite;
pub(crate) mod logspace;
mod tails;
mod walk;

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::algebra::{Algebra, Exact};
use crate::definition::{Distribution, Domain, Variable};
use crate::error::{Cause, Error, Result};
use crate::expr::{Expr, Func, Name, Node};
use crate::numeric::quadrature::Failure;
use crate::numeric::{Graph, Tape, Wire};
use crate::special::Real;
use anchor::Anchor;
use logspace::Scaled;

pub(crate) const MAX_VARIABLES: usize = 3;
const MAX_CENTRES: usize = 12;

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
    /// Further functions whose peaks matter.
    pub guides: Vec<Expr>,
    /// Parts of the integrand that are not known to be integrable, and whose [`tails`] are looked at.
    pub terms: Vec<Expr>,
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
    pub(crate) fn of(domain: &Domain, distribution: &Distribution, components: Box<Components>) -> Self {
        let (variables, densities) = (distribution.variables.clone(), vec![distribution.with_exact_zeros(domain)]);
        Self {
            variables,
            names: domain.names(),
            parameters: domain.parameters(),
            densities,
            guides: Vec::new(),
            terms: Vec::new(),
            extras: Vec::new(),
            is_polynomial: true,
            components,
            yardsticks: Vec::new(),
        }
    }
}

/// A place where a variable's range is cut.
struct Mark {
    place: Expr,
    /// Whether it is an end or a kink, and moves with the parameters.
    is_moving_break: bool,
    /// Which end it is, if it is one.
    end: Option<usize>,
    is_centre: bool,
}

/// The mark that a variable is measured from and on which side it lies, or `None` where it is used as it is.
type Side = Option<(usize, i8)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    /// The places of the next variable's marks.
    Marks,
    /// The sign and logarithm of each density and guide.
    Guide,
    /// The sign and logarithm of each term.
    Tails,
    /// The sign and logarithm of each density, and then the components.
    Whole,
}

type Tapes = FxHashMap<(Purpose, Vec<Side>), Arc<Tape>>;

pub(crate) struct Integrator {
    problem: Problem,
    marks: Vec<Vec<Mark>>,
    /// The gradient and Hessian of a log density that is quadratic.
    quadratic: Option<Tape>,
    count: usize,
    tapes: Mutex<Tapes>,
}

/// Integrals, each to be multiplied by `exp(log_scale)`.
pub(crate) struct Integrals<R> {
    pub values: Vec<R>,
    pub log_scale: f64,
}

/// Where `expr` may vanish. Where the variable occurs twice, it may still be a quadratic, or two exponentials that meet.
fn roots(expr: &Expr, name: &str) -> Option<Vec<Expr>> {
    expr.solve(name, 0.into()).or_else(|| {
        let (algebra, x) = (Algebra::new(20_000), Expr::symbol(name));
        let of_value = |value: Exact<'_>| match value.coefficients(value.algebra.import(&x)).as_deref() {
            Some(&[constant, linear, square]) => {
                let (centre, product) = (-linear / square / 2, constant / square);
                let (spread, centre) = ((centre.powi(2) - product).to_plain_expr()?.sqrt(), centre.to_plain_expr()?);
                Some(vec![&centre - &spread, centre + spread])
            }
            _ => value.to_expr()?.solve(name, 0.into()),
        };
        let balance = || if let [a, b] = expr.terms() { of_value(algebra.import(&(a / -b).log())) } else { None };
        of_value(algebra.import(expr)).or_else(balance)
    })
}

fn marks(problem: &Problem, index: usize) -> Vec<Mark> {
    let (variable, later) = (
        &problem.variables[index],
        problem.variables[index + 1..].iter().map(|other| other.name.clone()).collect::<Vec<_>>(),
    );
    let mark = |place: Expr, end: Option<usize>, is_centre: bool| Mark {
        is_moving_break: !is_centre && place.mentions_any(&problem.parameters),
        place,
        end,
        is_centre,
    };
    let mut marks: Vec<Mark> =
        (0..2).filter_map(|side| Some(mark(variable.bounds[side].clone()?, Some(side), false))).collect();
    let is_own = |expr: &Expr| expr.mentions(&variable.name) && !expr.mentions_any(&later);
    let all = || problem.densities.iter().chain(&problem.extras);
    let kinks = all().flat_map(Expr::switches).filter(is_own).map(|switch| (switch, false));
    let sums = all()
        .flat_map(Expr::subexpressions)
        .filter(|sum| matches!(sum.node(), Node::Sum(_)) && is_own(sum) && sum.is_linear_in(&variable.name));
    for (zero, is_centre) in kinks.chain(sums.take(MAX_CENTRES).map(|sum| (sum.clone(), true))) {
        for place in roots(&zero, &variable.name).unwrap_or_default() {
            if marks.iter().all(|other| other.place != place) {
                marks.push(mark(place, None, is_centre));
            }
        }
    }
    // The whole line needs a cut somewhere.
    marks.push(mark(0.into(), None, true));
    marks
}

impl Integrator {
    pub(crate) fn new(mut problem: Problem) -> Result<Self> {
        let variables: Vec<Name> = problem.variables.iter().map(|variable| variable.name.clone()).collect();
        problem
            .densities
            .iter_mut()
            .chain(&mut problem.extras)
            .chain(&mut problem.terms)
            .for_each(|expr| *expr = logspace::well_conditioned(expr));
        let quadratic = hermite::quadratic(&problem);
        if quadratic.is_none()
            && problem.variables.iter().filter(|variable| !variable.is_discrete).count() > MAX_VARIABLES
        {
            return Err(Error::limit(format!(
                "numeric integration has a limit of {MAX_VARIABLES} continuous variables"
            )));
        }
        let bumps: Vec<Expr> =
            problem.densities.iter().flat_map(|density| logspace::components(density, &variables)).collect();
        problem.guides.extend(bumps);
        let marks = (0..variables.len()).map(|index| marks(&problem, index)).collect();
        let mut integrator = Self { problem, marks, quadratic, count: 0, tapes: Mutex::default() };
        // Building one tape now brings out any refusal to differentiate.
        let plain = vec![None; variables.len()];
        let tape = integrator.build(Purpose::Whole, &plain)?;
        integrator.count = tape.outputs().len() - 2 * integrator.problem.densities.len();
        integrator.tapes = Mutex::new([((Purpose::Whole, plain), Arc::new(tape))].into_iter().collect());
        Ok(integrator)
    }

    /// Whether an end, or else a kink, moves with the parameters.
    pub(crate) fn has_moving_break(&self, is_end: bool) -> bool {
        self.marks.iter().zip(&self.problem.variables).any(|(marks, variable)| {
            !variable.is_discrete && marks.iter().any(|mark| mark.is_moving_break && mark.end.is_some() == is_end)
        })
    }

    /// Whether a few nodes integrate it exactly.
    pub(crate) fn is_gaussian(&self) -> bool {
        self.quadratic.is_some()
    }

    /// With `rescales`, a density of any size can be integrated. Without, the scale is 1.
    pub(crate) fn integrate<R: Real>(&self, fixed: &[R], rescales: bool) -> std::result::Result<Integrals<R>, Failure> {
        match &self.quadratic {
            Some(quadratic) => hermite::integrate(self, quadratic, fixed, rescales),
            None if !self.problem.terms.is_empty() && tails::explodes(self, fixed) => Err(Failure::Explodes),
            None => walk::integrate(self, fixed, rescales),
        }
    }

    fn tape(&self, purpose: Purpose, sides: &[Side]) -> std::result::Result<Arc<Tape>, Failure> {
        let mut tapes = self.tapes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tape) = tapes.get(&(purpose, sides.to_vec())) {
            return Ok(tape.clone());
        }
        let tape = Arc::new(self.build(purpose, sides).map_err(|_| Failure::Undefined)?);
        tapes.insert((purpose, sides.to_vec()), tape.clone());
        Ok(tape)
    }

    /// The inputs are the fixed symbols, one for each variable, and the logarithm of the Jacobian.
    fn build(&self, purpose: Purpose, sides: &[Side]) -> Result<Tape> {
        let (problem, graph) = (&self.problem, Graph::new());
        let mut exprs: Vec<Expr> = match purpose {
            Purpose::Marks => self.marks[sides.len()].iter().map(|mark| mark.place.clone()).collect(),
            Purpose::Guide => [&problem.densities[..], &problem.guides].concat(),
            Purpose::Tails => problem.terms.clone(),
            Purpose::Whole => [&problem.densities[..], &problem.extras].concat(),
        };
        let mut names = problem.names.clone();
        names.extend(problem.variables.iter().zip(sides).map(|(variable, side)| {
            if side.is_some() { format!("#{}", variable.name).into() } else { variable.name.clone() }
        }));
        for (level, (mark, direction)) in
            sides.iter().enumerate().rev().filter_map(|(level, side)| Some((level, (*side)?)))
        {
            let offset = Expr::symbol(&names[problem.names.len() + level]).apply(Func::Exp) * i32::from(direction);
            let anchor = Anchor::new(
                &problem.variables[level].name,
                &self.marks[level][mark].place,
                offset,
                &problem.parameters,
            );
            exprs = exprs.iter().map(|expr| anchor.apply(expr)).collect();
        }
        let wires = graph.inputs(names.len());
        if purpose == Purpose::Marks {
            return Ok(graph.tape(&graph.compile(&exprs, &names, &wires)));
        }
        let extras = exprs.split_off(if purpose == Purpose::Whole { problem.densities.len() } else { exprs.len() });
        let scaled: Vec<Scaled> = exprs.iter().map(Scaled::of).collect();
        let pairs: Vec<Expr> =
            scaled.iter().flat_map(|density| [density.sign(&problem.parameters), density.log()]).collect();
        let mut outputs = graph.compile(&pairs, &names, &wires);
        if purpose == Purpose::Whole {
            let logs = pairs.into_iter().skip(1).step_by(2).collect();
            outputs.extend((problem.components)(&Frame {
                graph: &graph,
                names: &names,
                wires: &wires,
                logs,
                extras,
                log_jacobian: graph.input(names.len()),
            })?);
        }
        Ok(graph.tape(&outputs))
    }
}

impl Failure {
    /// Double precision cannot tell divergence from overflow.
    pub(crate) fn is_divergence<R: Real>(self) -> bool {
        self == Self::Explodes || (self == Self::Diverges && R::bits() > 53)
    }

    pub(crate) fn explain<R: Real>(self, what: &str) -> Error {
        match self {
            Self::Negative => Error::nonexistent("the density is negative on part of its support"),
            Self::MovingJump => Error::nonexistent("the density jumps at a place that moves with the parameters, as at the end of a moving support, so the model has no geometry")
                .with_hint("make that parameter a constant, with `--fix`"),
            _ if self.is_divergence::<R>() => Error::nonexistent(format!("{what} diverges")).caused_by(Cause::Diverges),
            Self::Undefined => Error::not_computed(format!("{what} did not converge: its integrand is undefined or overflows on part of the support")),
            Self::Exhausted => Error::not_computed(format!("{what} did not converge to the promised accuracy within the limit on work")).caused_by(Cause::Exhausted),
            // Higher precision would ask still more of a rule that has failed for want of nodes.
            _ => {
                let error = Error::not_computed(format!("{what} did not converge to the promised accuracy"));
                if R::bits() > 53 { error.caused_by(Cause::Exhausted) } else { error }
            }
        }
    }
}
