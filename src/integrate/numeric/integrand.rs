//! A problem's tapes. There is one for each purpose and each choice of a breakpoint in each variable, built when it is
//! first asked for.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::anchor::{Anchor, Switches};
use super::breakpoints::{Layout, Offset};
use super::failure::{Failure, Outcome};
use super::gamma_ratios::with_gamma_ratios;
use super::problem::{Frame, Problem};
use crate::budget;
use crate::error::Result;
use crate::expr::{Expr, Func, Name};
use crate::simplify::logspace::{self, Scaled};
use crate::tape::{Graph, Tape, Wire};

/// The most tapes that are kept. Their number is a power of that of the breakpoints, and is as a rule below thirty.
pub(super) const MAX_TAPES: usize = 512;

/// What a tape gives. Its inputs are the fixed symbols, one for each variable that is set, and the logarithm of the
/// Jacobian, by which the weights and the components are multiplied.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// The places of the next variable's breakpoints.
    Breakpoints,
    /// The logarithm of the last variable's standard deviation, where it is normal.
    Deviation,
    /// The sign of each density, each weight, and then each part of a mixture.
    Weights,
    /// The sign of each density, each weight, and then each component.
    Whole,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    purpose: Purpose,
    offsets: Vec<Option<Offset>>,
}

pub(super) struct Integrand {
    pub problem: Problem,
    pub layout: Layout,
    /// The reciprocal of the last variable's variance, if it is normal given the others.
    pub last_precision: Option<Expr>,
    /// With several variables, each part of a mixture alone, so that each has sections through it.
    pub mixture_parts: Vec<Expr>,
    /// How many weights there are. The densities are the first of them.
    pub weights: usize,
    /// How many components there are.
    pub components: usize,
    tapes: Mutex<FxHashMap<Key, Arc<Tape>>>,
}

/// A graph with the inputs of one tape.
struct Builder<'a> {
    graph: &'a Graph,
    names: Vec<Name>,
    wires: Vec<Wire>,
    log_jacobian: Wire,
}

impl Builder<'_> {
    fn compile(&self, expr: &Expr) -> Wire {
        let exprs = std::slice::from_ref(expr);
        self.graph
            .compile(exprs, &self.names, &self.wires)
            .swap_remove(0)
    }

    /// exp(`log`) times the Jacobian.
    fn exponential(&self, log: &Expr) -> Wire {
        (self.compile(log) + &self.log_jacobian).apply(Func::Exp)
    }
}

impl Integrand {
    /// `last_precision` is as in the field of that name. It fails if the components cannot be differentiated.
    pub(super) fn new(
        problem: Problem,
        layout: Layout,
        last_precision: Option<Expr>,
    ) -> Result<Self> {
        let variables = problem.variable_names();
        let partitioned_variables = variables.len() - usize::from(last_precision.is_some());
        let mut mixture_parts = Vec::new();
        if partitioned_variables > 1 {
            for density in &problem.densities {
                mixture_parts.extend(logspace::bumps(density, &variables));
            }
        }

        let mut integrand = Self {
            weights: problem.densities.len() + problem.guides.len(),
            components: 0,
            problem,
            layout,
            last_precision,
            mixture_parts,
            tapes: Mutex::default(),
        };

        // Building one tape now brings out any refusal to differentiate, and tells how many components there are.
        let key = Key {
            purpose: Purpose::Whole,
            offsets: vec![None; variables.len()],
        };
        let tape = integrand.build(key.purpose, &key.offsets)?;
        integrand.components = tape.outputs().len() - integrand.densities() - integrand.weights;
        integrand.tapes().insert(key, Arc::new(tape));
        Ok(integrand)
    }

    pub(super) fn variables(&self) -> usize {
        self.problem.variables.len()
    }

    pub(super) fn densities(&self) -> usize {
        self.problem.densities.len()
    }

    /// How many values are integrated: the weights, and then the components.
    pub(super) fn outputs(&self) -> usize {
        self.weights + self.components
    }

    /// Whether the ends of a later sum depend on the variable at this level.
    pub(super) fn bounds_a_later_sum(&self, level: usize) -> bool {
        let variables = &self.problem.variables;
        let sums = variables[level + 1..]
            .iter()
            .filter(|later| later.is_discrete);
        sums.flat_map(|sum| sum.bounds.iter().flatten())
            .any(|end| end.mentions(&variables[level].name))
    }

    fn tapes(&self) -> MutexGuard<'_, FxHashMap<Key, Arc<Tape>>> {
        self.tapes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(test)]
    pub(super) fn kept_tapes(&self) -> usize {
        self.tapes().len()
    }

    /// The tape that takes each variable at its offset from a breakpoint or, where it has none, as it is.
    pub(super) fn tape(&self, purpose: Purpose, offsets: &[Option<Offset>]) -> Outcome<Arc<Tape>> {
        let key = Key {
            purpose,
            offsets: offsets.to_vec(),
        };
        let mut tapes = self.tapes();
        if let Some(tape) = tapes.get(&key) {
            return Ok(tape.clone());
        }

        // Algebra that was stopped gives a worse tape, which must not be kept.
        let built = self.build(purpose, offsets);
        if budget::is_stopped() {
            return Err(Failure::Exhausted);
        }
        let tape = Arc::new(built.map_err(|_| Failure::Undefined)?);

        // An integration holds on to the tapes that it uses, so this never makes it build one twice.
        if tapes.len() >= MAX_TAPES {
            tapes.clear();
        }
        tapes.insert(key, tape.clone());
        Ok(tape)
    }

    /// The name of a tape's input for the variable at this level.
    fn input_name(&self, level: usize, offset: Option<Offset>) -> Name {
        let name = &self.problem.variables[level].name;
        match offset {
            Some(_) => format!("#log distance of {name}").into(),
            None => name.clone(),
        }
    }

    /// `exprs` with each variable that has an offset put at the distance exp(input) from its breakpoint.
    fn anchored(
        &self,
        mut exprs: Vec<Expr>,
        offsets: &[Option<Offset>],
        switches: Switches,
    ) -> Vec<Expr> {
        // A breakpoint may depend on earlier variables, so the last is put in first.
        for (level, offset) in offsets.iter().enumerate().rev() {
            let Some(offset) = *offset else { continue };
            let distance = Expr::symbol(&self.input_name(level, Some(offset))).exp();
            let anchor = Anchor::new(
                &self.problem.variables[level],
                &self.layout.breakpoints[level][offset.breakpoint].place,
                distance * i32::from(offset.direction),
                &self.problem.parameters,
                switches,
            );
            exprs = exprs.iter().map(|expr| anchor.apply(expr)).collect();
        }
        exprs
    }

    fn build(&self, purpose: Purpose, offsets: &[Option<Offset>]) -> Result<Tape> {
        let mut names = self.problem.names.clone();
        for (level, offset) in offsets.iter().enumerate() {
            names.push(self.input_name(level, *offset));
        }

        let graph = Graph::new();
        let builder = Builder {
            graph: &graph,
            wires: graph.inputs(names.len()),
            log_jacobian: graph.input(names.len()),
            names,
        };
        let outputs = match purpose {
            Purpose::Breakpoints => self.breakpoint_outputs(&builder, offsets),
            Purpose::Deviation => self.deviation_outputs(&builder, offsets),
            Purpose::Weights => self.weight_outputs(&builder, offsets),
            Purpose::Whole => self.whole_outputs(&builder, offsets)?,
        };
        Ok(graph.tape(&outputs))
    }

    fn breakpoint_outputs(&self, builder: &Builder<'_>, offsets: &[Option<Offset>]) -> Vec<Wire> {
        let breakpoints = &self.layout.breakpoints[offsets.len()];
        let places = breakpoints
            .iter()
            .map(|breakpoint| breakpoint.place.clone());
        let places = self.anchored(places.collect(), offsets, Switches::Open);
        builder
            .graph
            .compile(&places, &builder.names, &builder.wires)
    }

    fn deviation_outputs(&self, builder: &Builder<'_>, offsets: &[Option<Offset>]) -> Vec<Wire> {
        let precisions = self.last_precision.iter().cloned().collect();
        let precisions = self.anchored(precisions, offsets, Switches::Settled);
        let log_deviation = |precision: &Expr| logspace::with_safe_logs(&precision.log()) / -2;
        let log_deviations = precisions.iter().map(log_deviation);
        log_deviations.map(|log| builder.compile(&log)).collect()
    }

    fn weight_outputs(&self, builder: &Builder<'_>, offsets: &[Option<Offset>]) -> Vec<Wire> {
        let problem = &self.problem;
        let weights = [&problem.densities[..], &problem.guides, &self.mixture_parts].concat();
        let weights = self.in_log_space(&self.anchored(weights, offsets, Switches::Settled));

        // The mantissa stays outside the exponential: where it may vanish, it has a bound and its logarithm has none.
        let mut outputs = self.signs(builder, &weights);
        for weight in &weights {
            outputs
                .push(builder.exponential(&weight.log_scale) * builder.compile(&weight.mantissa));
        }
        outputs
    }

    fn whole_outputs(
        &self,
        builder: &Builder<'_>,
        offsets: &[Option<Offset>],
    ) -> Result<Vec<Wire>> {
        let problem = &self.problem;
        let exprs = [&problem.densities[..], &problem.guides, &problem.extras].concat();
        let mut exprs = self.anchored(exprs, offsets, Switches::Settled);
        let extras = exprs.split_off(self.weights);
        let weights = self.in_log_space(&exprs);

        // The components need the logarithms anyway.
        let mut outputs = self.signs(builder, &weights);
        let mut logs: Vec<Expr> = weights.iter().map(Scaled::log).collect();
        outputs.extend(logs.iter().map(|log| builder.exponential(log)));

        logs.truncate(self.densities());
        outputs.extend((problem.components)(&Frame {
            graph: builder.graph,
            names: &builder.names,
            wires: &builder.wires,
            logs,
            extras,
            log_jacobian: builder.log_jacobian.clone(),
        })?);
        Ok(outputs)
    }

    /// Each weight as mantissa × exp(log scale), with its ratios of gamma functions rewritten so as not to cancel.
    fn in_log_space(&self, weights: &[Expr]) -> Vec<Scaled> {
        let scaled = |weight: &Expr| {
            let mut scaled = Scaled::of(weight);
            scaled.log_scale = with_gamma_ratios(&scaled.log_scale, &self.problem.variables);
            scaled
        };
        weights.iter().map(scaled).collect()
    }

    /// The sign of each density among the `weights`.
    fn signs(&self, builder: &Builder<'_>, weights: &[Scaled]) -> Vec<Wire> {
        let sign = |density: &Scaled| builder.compile(&density.sign(&self.problem.parameters));
        weights[..self.densities()].iter().map(sign).collect()
    }
}
