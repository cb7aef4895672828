//! Problems whose densities hold an integral, a sum or a root that depends on the variables.
//!
//! No enclosure sees through those, so the problem's own integrals are made binders too, around the rest, and a tape
//! evaluates the whole with estimated errors. A mode that it missed would show in the total mass, which callers check.

use std::f64::consts::LN_2;

use super::breakpoints::{Kind, Layout};
use super::failure::{Failure, Outcome};
use super::problem::{Frame, Integrals, Problem, Scaling};
use crate::budget;
use crate::error::{Error, Result};
use crate::expr::{Binder, BinderKind, Expr, Func, Inversion, Name, Node};
use crate::real::{Field, Real, WideReal};
use crate::simplify::logspace::Scaled;
use crate::tape::{Graph, Tape, Wire};

/// Symbols that no model can have: a root, and its value.
const ROOT: &str = "#root";
const PLACE: &str = "#place";
/// A change of variable leaves the support if it passes an end by this share of 1 + |end|.
const OVERSHOOT: f64 = 1e-9;

pub(super) struct Nested {
    /// The places of the first variable's kinks, and then its finite ends.
    cuts: Tape,
    kinks: usize,
    is_finite: [bool; 2],
    /// The integrals over the whole range. If it has kinks, then over the first, a middle and the last piece too.
    /// The ends of a piece follow the fixed symbols among the inputs.
    pieces: Vec<Tape>,
}

/// The outputs of a piece's tape that come before the components.
const MASS: usize = 0;
const NEGATIVE_MASS: usize = 1;
const MASS_OUTSIDE: usize = 2;
const CHECKS: usize = 3;

/// Whether `problem` must be integrated in this way.
pub(super) fn is_needed(problem: &Problem) -> bool {
    let variables = problem.variable_names();
    let varies =
        |part: &Expr| matches!(part.node(), Node::Binder(..)) && part.mentions_any(&variables);
    let mut exprs = problem.densities.iter().chain(&problem.extras);
    exprs.any(|expr| expr.contains(&varies))
}

impl Nested {
    pub(super) fn new(problem: &Problem, layout: &Layout) -> Result<Self> {
        let kinks_of = |level: usize| -> Vec<Expr> {
            let breakpoints = layout.breakpoints[level].iter();
            let is_cut = !problem.variables[level].is_discrete;
            let kinks = breakpoints.filter(|own| is_cut && own.kind == Kind::Kink);
            kinks.map(|own| own.place.clone()).collect()
        };
        if (1..problem.variables.len()).any(|level| !kinks_of(level).is_empty()) {
            return Err(Error::limit(
                "a density that holds an integral or a sum can have kinks only in its first variable",
            ));
        }

        let first = &problem.variables[0];
        let mut places = kinks_of(0);
        let kinks = places.len();
        places.extend(first.bounds.iter().flatten().cloned());

        let inversion = match &problem.variables[..] {
            [only] if kinks == 0 && !only.is_discrete => {
                problem.densities[0].inversion_at(&only.name)
            }
            _ => None,
        };
        let all_cuts = [[false, false], [false, true], [true, true], [true, false]];
        let are_cut = &all_cuts[..if kinks == 0 { 1 } else { all_cuts.len() }];
        let piece = |is_cut: &[bool; 2]| Builder::new(problem).tape(*is_cut, inversion.as_ref());

        Ok(Self {
            cuts: Tape::compile(&places, &problem.names),
            kinks,
            is_finite: first.bounds.each_ref().map(Option::is_some),
            pieces: are_cut.iter().map(piece).collect::<Result<_>>()?,
        })
    }

    /// The kinks that are inside the range, in order.
    fn cuts<R: Real>(&self, fixed: &[R]) -> Vec<R> {
        let mut places = self.cuts.eval(fixed);
        let mut ends = places.split_off(self.kinks).into_iter();
        let [low, high] = self
            .is_finite
            .map(|is_finite| is_finite.then(|| ends.next()).flatten());

        let is_below = |a: &R, b: &R| (b.clone() - a).sign().is_some_and(|sign| sign.is_gt());
        places.retain(|place| {
            place.is_valid()
                && low.as_ref().is_none_or(|low| is_below(low, place))
                && high.as_ref().is_none_or(|high| is_below(place, high))
        });
        places.sort_by(|a, b| a.mid().total_cmp(&b.mid()));
        places.dedup_by(|later, earlier| !is_below(earlier, later));
        places
    }

    pub(super) fn integrate<R: Real>(
        &self,
        fixed: &[R],
        scaling: Scaling,
    ) -> Outcome<Integrals<R>> {
        let over = |piece: usize, low: &R, high: &R| {
            self.pieces[piece].eval_wide(&[fixed, &[low.clone(), high.clone()]].concat())
        };
        let cuts = self.cuts(fixed);
        let mut totals = match (cuts.first(), cuts.last()) {
            (Some(first), Some(last)) => {
                let middles = cuts.windows(2).map(|ends| over(2, &ends[0], &ends[1]));
                let rest = middles.chain([over(3, last, last)]);
                rest.fold(over(1, first, first), |totals, piece| {
                    totals.into_iter().zip(&piece).map(|(a, b)| a + b).collect()
                })
            }
            _ => self.pieces[0].eval_wide(fixed),
        };

        let is_there = |output: usize| {
            totals[output]
                .mantissa
                .sign()
                .is_some_and(|sign| sign.is_gt())
        };
        if budget::is_stopped() {
            return Err(Failure::Exhausted);
        } else if is_there(NEGATIVE_MASS) {
            return Err(Failure::Negative);
        } else if is_there(MASS_OUTSIDE) {
            return Err(Failure::Undefined);
        } else if !totals.iter().all(WideReal::is_valid) {
            return Err(Failure::Unconverged);
        }

        let log_scale = match totals[MASS].log2_bound() * LN_2 {
            log_mass if scaling == Scaling::ByMass && log_mass.is_finite() => log_mass,
            _ => 0.0,
        };
        let factor = WideReal::exact(-log_scale).exp();
        let values = totals
            .drain(CHECKS..)
            .map(|total| (total * &factor).narrowed());
        Ok(Integrals {
            values: values.collect(),
            log_scale,
        })
    }
}

/// The graph of one piece.
struct Builder<'a> {
    problem: &'a Problem,
    graph: Graph,
    names: Vec<Name>,
    wires: Vec<Wire>,
    /// The variables of integration, from the outermost.
    bound: Vec<Wire>,
}

impl<'a> Builder<'a> {
    fn new(problem: &'a Problem) -> Self {
        let graph = Graph::new();
        Self {
            problem,
            names: problem.names.clone(),
            wires: graph.inputs(problem.names.len()),
            bound: Vec::new(),
            graph,
        }
    }

    fn compile(&self, expr: &Expr) -> Wire {
        let exprs = std::slice::from_ref(expr);
        self.graph
            .compile(exprs, &self.names, &self.wires)
            .swap_remove(0)
    }

    fn set(&mut self, name: &str, wire: Wire) {
        self.names.push(name.into());
        self.wires.push(wire);
    }

    fn bind(&mut self, name: &str, kind: BinderKind, ends: [Option<Wire>; 2]) {
        let level = self.problem.variables.len() - self.bound.len();
        let variable = self.graph.variable(kind, level, ends);
        self.bound.push(variable.clone());
        self.set(name, variable);
    }

    /// Binds the problem's own variables. An end of the first that `is_cut` is an input.
    fn bind_variables(&mut self, is_cut: [bool; 2]) {
        let problem = self.problem;
        for (level, variable) in problem.variables.iter().enumerate() {
            let ends = [0, 1].map(|end| match &variable.bounds[end] {
                _ if level == 0 && is_cut[end] => Some(self.graph.input(problem.names.len() + end)),
                bound => bound.as_ref().map(|own| self.compile(own)),
            });
            let kind = if variable.is_discrete {
                BinderKind::Sum
            } else {
                BinderKind::Integral
            };
            self.bind(&variable.name, kind, ends);
        }
    }

    /// Binds the argument of `function`, whose value the only variable is. Gives the logarithm of the Jacobian.
    fn bind_argument(&mut self, function: &Binder) -> Wire {
        let ends = [&function.low, &function.high];
        let ends = ends.map(|end| (!end.is_infinite_end()).then(|| self.compile(end)));
        self.bind(PLACE, BinderKind::Integral, ends);

        let value = function
            .body
            .replace(&function.variable, &Expr::symbol(PLACE));
        let slope = Scaled::of(&value.derivative_or_undefined(PLACE));
        self.set(&self.problem.variables[0].name, self.compile(&value));
        self.compile(&slope.log())
    }

    /// `value` where the first variable is outside its range, and otherwise 0.
    fn outside(&self, value: &Wire) -> Wire {
        let variable = &self.problem.variables[0];
        let ends = variable.bounds.iter().zip([-1, 1]);
        let beyond = ends.filter_map(|(end, outwards)| {
            let end = end.as_ref()?;
            let excess =
                (Expr::symbol(&variable.name) - end) * outwards - (end.abs() + 1) * OVERSHOOT;
            Some(self.compile(&excess).if_positive(value, &self.graph.zero()))
        });
        value.total(beyond)
    }

    fn tape(mut self, is_cut: [bool; 2], inversion: Option<&Inversion>) -> Result<Tape> {
        let problem = self.problem;
        let zero = self.graph.zero();
        let log_jacobian = match inversion {
            Some(inversion) => self.bind_argument(&inversion.function),
            None => {
                self.bind_variables(is_cut);
                zero.clone()
            }
        };

        // After the change of variable the root is known, but still moves with the parameters.
        let root = inversion.and_then(|own| Some((&own.root, own.root.as_binder()?)));
        let moving = root
            .as_ref()
            .map(|(_, equation)| equation.root_from(&Expr::symbol(PLACE)));
        let hidden = |expr: &Expr| match &root {
            Some((root, _)) => expr.with_part_replaced(root, &Expr::symbol(ROOT)),
            None => expr.clone(),
        };
        let shown = |expr: Expr| expr.substitute(|name| moving.clone().filter(|_| name == ROOT));

        let densities: Vec<Scaled> = problem
            .densities
            .iter()
            .map(|own| Scaled::of(&hidden(own)))
            .collect();
        let sign_of = |density: &Scaled| self.compile(&shown(density.sign(&problem.parameters)));
        let signs: Vec<Wire> = densities.iter().map(sign_of).collect();
        let logs: Vec<Expr> = densities.iter().map(|own| shown(own.log())).collect();
        let weight = |index: usize| (self.compile(&logs[index]) + &log_jacobian).apply(Func::Exp);

        let negative = signs.iter().enumerate();
        let negative =
            negative.map(|(index, sign)| (-sign.clone()).if_positive(&weight(index), &zero));
        let mass = signs[0].if_positive(&weight(0), &zero);
        let outside = if inversion.is_some() {
            self.outside(&mass)
        } else {
            zero.clone()
        };
        let mut outputs = vec![mass, zero.total(negative), outside];

        let components = (problem.components)(&Frame {
            graph: &self.graph,
            names: &self.names,
            wires: &self.wires,
            logs,
            extras: problem
                .extras
                .iter()
                .map(|own| shown(hidden(own)))
                .collect(),
            log_jacobian,
        })?;
        // Where all densities are zero nothing is added, whatever the scores.
        let any_mass = zero.total(signs.iter().map(|sign| sign.apply(Func::Abs)));
        outputs.extend(
            components
                .iter()
                .map(|own| any_mass.if_positive(own, &zero)),
        );

        let integral = |output: Wire| {
            let from_innermost = self.bound.iter().rev();
            from_innermost.fold(output, |body, variable| body.over_range_of(variable))
        };
        let outputs: Vec<Wire> = outputs.into_iter().map(integral).collect();
        Ok(self.graph.tape(&outputs))
    }
}
