//! The order in which a tape with binders is evaluated.

use indexmap::IndexMap;

use super::body::Body;
use super::compile::Levels;
use super::quadrature::integrate;
use super::root::solve;
use super::wide::wide_value;
use crate::budget;
use crate::expr::BinderKind;
use crate::real::{Real, WideReal};
use crate::tape::op::{Id, Kind};
use crate::tape::program::Tape;

/// The operations that have a value outside every body, with the binders gathered into families.
#[derive(Debug)]
pub(in crate::tape) struct Plan {
    steps: Vec<Step>,
}

#[derive(Debug)]
enum Step {
    Op(Id),
    Family(Box<Family>),
}

/// Binders over one range, of which none waits for another.
#[derive(Debug)]
struct Family {
    members: Vec<Id>,
    /// How many of the tape's first inputs it needs.
    inputs: usize,
    body: Body,
}

/// What the members of a family have in common.
#[derive(PartialEq, Eq, Hash)]
struct Kinship {
    variable: Id,
    inputs: usize,
    stage: usize,
    /// A root shares no nodes with another.
    root: Option<Id>,
}

/// What an operation depends on.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// The variables that are not yet bound.
    open: Levels,
    /// How many of the first inputs. Those that differ in this are kept apart, since a runner fixes the first few.
    inputs: usize,
    /// The most binders on a path down from it.
    stage: usize,
}

fn needs_of(tape: &Tape) -> Vec<Needs> {
    let mut all: Vec<Needs> = Vec::with_capacity(tape.ops().len());
    for op in tape.ops() {
        let mut needs = Needs::default();
        for operand in op.operands() {
            let below = all[*operand as usize];
            needs.open |= below.open;
            needs.inputs = needs.inputs.max(below.inputs);
            needs.stage = needs.stage.max(below.stage);
        }

        match op.kind {
            Kind::Input(index) => needs.inputs = index as usize + 1,
            Kind::Variable(bound) => needs.open |= 1 << bound.level,
            Kind::Binder => {
                needs.open &= !(1 << tape.bound(op.slots[0]).level);
                needs.stage += 1;
            }
            _ => {}
        }
        all.push(needs);
    }
    all
}

impl Plan {
    pub(in crate::tape) fn new(tape: &Tape) -> Self {
        let needs = needs_of(tape);
        let is_open: Vec<bool> = needs.iter().map(|own| own.open != 0).collect();

        let mut staged: Vec<(usize, Step)> = Vec::new();
        let mut families: IndexMap<Kinship, Vec<Id>> = IndexMap::new();
        for ((id, op), own) in (0..).zip(tape.ops()).zip(&needs) {
            match op.kind {
                _ if own.open != 0 => {}
                Kind::Binder => {
                    let variable = op.slots[0];
                    let key = Kinship {
                        variable,
                        inputs: own.inputs,
                        stage: own.stage,
                        root: (tape.bound(variable).kind == BinderKind::Root).then_some(id),
                    };
                    families.entry(key).or_default().push(id);
                }
                _ => staged.push((own.stage, Step::Op(id))),
            }
        }

        for (kinship, members) in families {
            let Kinship {
                variable,
                inputs,
                stage,
                ..
            } = kinship;
            let body_of = |member: &Id| tape.ops()[*member as usize].slots[1];
            let bodies: Vec<Id> = members.iter().map(body_of).collect();
            let family = Family {
                body: Body::new(tape, &is_open, variable, &bodies),
                members,
                inputs,
            };
            staged.push((stage, Step::Family(Box::new(family))));
        }

        // Each stage begins with its families, which need only earlier stages.
        staged.sort_by_key(|(stage, step)| (*stage, matches!(step, Step::Op(_))));
        Self {
            steps: staged.into_iter().map(|(_, step)| step).collect(),
        }
    }
}

impl Tape {
    /// As [`Tape::eval`], for outputs that may be out of the range of a double.
    pub(crate) fn eval_wide<R: Real>(&self, inputs: &[R]) -> Vec<WideReal<R>> {
        let inputs: Vec<WideReal<R>> = inputs.iter().cloned().map(WideReal::from).collect();
        let values = self.wide_values(&inputs);
        self.outputs()
            .iter()
            .map(|id| values[*id as usize].clone())
            .collect()
    }

    /// The value of every operation, with a wide exponent. One that lacks an input, or is part of a body, is invalid.
    pub(in crate::tape) fn wide_values<R: Real>(&self, inputs: &[WideReal<R>]) -> Vec<WideReal<R>> {
        /// An operation with a wide exponent takes about this many steps.
        const COST: usize = 2;

        budget::spend(COST * self.ops().len());
        let mut values = vec![WideReal::invalid(); self.ops().len()];
        let mut jets = self.jets();
        let Some(plan) = self.plan() else {
            for (id, op) in self.ops().iter().enumerate() {
                values[id] = wide_value(self, op, &values, inputs, &mut jets);
            }
            return values;
        };

        for step in &plan.steps {
            match step {
                Step::Op(id) => {
                    let id = *id as usize;
                    values[id] = wide_value(self, &self.ops()[id], &values, inputs, &mut jets);
                }
                Step::Family(family) if family.inputs <= inputs.len() => {
                    let arguments = family.body.arguments.iter();
                    let arguments = arguments.map(|id| values[*id as usize].clone()).collect();
                    let results = match family.body.bound.kind {
                        BinderKind::Root => vec![solve(&family.body, arguments)],
                        BinderKind::Integral | BinderKind::Sum => {
                            integrate(&family.body, arguments)
                        }
                    };
                    for (member, result) in family.members.iter().zip(results) {
                        values[*member as usize] = result;
                    }
                }
                Step::Family(_) => {}
            }
        }
        values
    }
}
