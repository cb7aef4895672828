//! Trees as a list of steps, and their evaluation on any kind of number that carries derivatives.
//!
//! Unlike a graph, the list folds nothing away: `log(x) - log(x)` is undefined for a negative x.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::budget;
use crate::error::{Error, Result};
use crate::expr::{Comparison, Constant, Expr, Func, Name, Node};
use crate::real::{Rational, Real};

/// Whole powers up to this one are products, which are exact where they can be, and have no trouble at zero.
const MAX_MULTIPLIED_POWER: u64 = 64;

/// A value with its derivatives up to some order.
pub(crate) trait Jet: Clone {
    fn literal(literal: &Literal) -> Self;

    /// Whether it depends on anything that is being differentiated in.
    fn varies(&self) -> bool;

    /// The sign of the value, unless that is lost in its error.
    fn sign(&self) -> Option<Ordering>;

    fn plus(&self, other: &Self) -> Self;

    fn times(&self, other: &Self) -> Self;

    /// A primitive function, with this as its last argument. The `shapes` are the arguments before it, such as a
    /// Bessel function's order or a power's exponent. They do not vary.
    fn apply(&self, function: Func, shapes: &[&Self]) -> Outcome<Self>;

    /// A primitive function of `arguments`, of which an order or a shape varies.
    fn apply_to_all(function: Func, arguments: &[&Self]) -> Outcome<Self>;

    /// Whether the value has left the range of its type, where that must end the evaluation.
    fn has_overflowed(&self) -> bool {
        false
    }
}

/// Why a step has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// The argument is outside the function's domain.
    Undefined,
    /// There is a value, but a kink, a jump or an infinite slope leaves too few derivatives.
    NotSmooth,
    /// The value, or a derivative, is too large to hold.
    Overflow,
    /// The result depends on an earlier value that was too small to hold.
    Underflow,
    /// A function's Taylor coefficients, or the sign that decides a branch, could not be found accurately.
    Inaccurate,
}

pub(crate) type Outcome<T> = std::result::Result<T, Flaw>;

/// A flaw, and the subexpression that has it.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub flaw: Flaw,
    pub place: Expr,
}

/// A number in a tree.
#[derive(Clone, Debug)]
pub(crate) enum Literal {
    Fraction(Rational),
    Named(Constant),
}

impl Literal {
    pub(crate) fn value<R: Real>(&self) -> R {
        match self {
            Self::Fraction(value) => R::rational(value),
            Self::Named(constant) => constant.value(),
        }
    }
}

/// The place of a step in its list.
type Index = usize;

#[derive(Clone, Debug)]
enum Step {
    Input(usize),
    Literal(Literal),
    Add([Index; 2]),
    Multiply([Index; 2]),
    Power {
        base: Index,
        exponent: Index,
    },
    Call(Func, SmallVec<[Index; 3]>),
    /// `yes` if `excess` compares so with zero, and otherwise `no`.
    Choose {
        comparison: Comparison,
        excess: Index,
        yes: Index,
        no: Index,
    },
}

/// Some trees, with one step for each operation. What they share is listed once.
#[derive(Clone, Debug)]
pub(crate) struct Steps {
    steps: Vec<Step>,
    /// The subexpression that each step belongs to, for messages.
    places: Vec<Expr>,
    outputs: Vec<Index>,
}

impl Steps {
    /// The steps of `exprs`, whose inputs are `names`. Any other symbol is refused.
    pub(crate) fn new(exprs: &[Expr], names: &[Name]) -> Result<Self> {
        let mut list = Self {
            steps: Vec::new(),
            places: Vec::new(),
            outputs: Vec::new(),
        };
        let mut known = FxHashMap::default();
        for (input, name) in names.iter().enumerate() {
            let symbol = Expr::symbol(name);
            let index = list.push(Step::Input(input), &symbol);
            known.insert(symbol, index);
        }

        for expr in exprs {
            list.add_tree(expr, &mut known)?;
            list.outputs.push(known[expr]);
        }
        Ok(list)
    }

    /// Lists `root` from the leaves up. A caller's tree can be too deep for recursion.
    fn add_tree(&mut self, root: &Expr, known: &mut FxHashMap<Expr, Index>) -> Result<()> {
        let mut pending = vec![root.clone()];
        while let Some(expr) = pending.last().cloned() {
            if known.contains_key(&expr) {
                pending.pop();
                continue;
            }

            let definition = match expr.node() {
                Node::Call(function, arguments) => function.definition(arguments),
                _ => None,
            };
            let parts = match &definition {
                Some(definition) => std::slice::from_ref(definition),
                None => expr.children(),
            };
            let waiting = pending.len();
            let unlisted = parts.iter().filter(|part| !known.contains_key(*part));
            pending.extend(unlisted.rev().cloned());
            if pending.len() > waiting {
                continue;
            }

            let operands: SmallVec<[Index; 4]> = parts.iter().map(|part| known[part]).collect();
            let index = match definition {
                Some(_) => operands[0],
                None => self.add_node(&expr, &operands)?,
            };
            known.insert(expr, index);
        }
        Ok(())
    }

    /// Lists the outermost operation of `expr`, whose children are the steps `operands`.
    fn add_node(&mut self, expr: &Expr, operands: &[Index]) -> Result<Index> {
        let step = match expr.node() {
            Node::Symbol(name) => {
                return Err(Error::input(format!("no value is given for `{name}`")));
            }
            Node::Binder(..) => {
                return Err(Error::not_computed(
                    "dual numbers cannot pass through an integral or a sum",
                ));
            }
            Node::Number(value) => Step::Literal(Literal::Fraction(value.rational().clone())),
            Node::Constant(constant) => Step::Literal(Literal::Named(*constant)),
            Node::Sum(_) => return Ok(self.chain(Step::Add, operands, expr)),
            Node::Product(_) => return Ok(self.chain(Step::Multiply, operands, expr)),
            Node::Power([_, exponent]) => match exponent.as_integer() {
                Some(whole) if (1..=MAX_MULTIPLIED_POWER).contains(&whole.unsigned_abs()) => {
                    return Ok(self.whole_power(operands[0], whole, expr));
                }
                _ => Step::Power {
                    base: operands[0],
                    exponent: operands[1],
                },
            },
            Node::Call(Func::If(comparison), _) => {
                let minus_one = self.minus_one(expr);
                let subtracted = self.push(Step::Multiply([minus_one, operands[1]]), expr);
                Step::Choose {
                    comparison: *comparison,
                    excess: self.push(Step::Add([operands[0], subtracted]), expr),
                    yes: operands[2],
                    no: operands[3],
                }
            }
            Node::Call(function, _) => Step::Call(*function, operands.into()),
        };
        Ok(self.push(step, expr))
    }

    fn push(&mut self, step: Step, place: &Expr) -> Index {
        self.steps.push(step);
        self.places.push(place.clone());
        self.steps.len() - 1
    }

    fn minus_one(&mut self, place: &Expr) -> Index {
        self.push(Step::Literal(Literal::Fraction(Rational::NEG_ONE)), place)
    }

    /// Joins `operands` from left to right.
    fn chain(&mut self, join: fn([Index; 2]) -> Step, operands: &[Index], place: &Expr) -> Index {
        let mut result = operands[0];
        for operand in &operands[1..] {
            result = self.push(join([result, *operand]), place);
        }
        result
    }

    /// A power by repeated squaring. The exponent is not zero.
    fn whole_power(&mut self, base: Index, whole: i64, place: &Expr) -> Index {
        match whole {
            _ if whole < 0 => {
                let exponent = self.minus_one(place);
                let reciprocal = self.push(Step::Power { base, exponent }, place);
                self.whole_power(reciprocal, -whole, place)
            }
            1 => base,
            _ if whole % 2 == 1 => {
                let even = self.whole_power(base, whole - 1, place);
                self.push(Step::Multiply([even, base]), place)
            }
            _ => {
                let root = self.whole_power(base, whole / 2, place);
                self.push(Step::Multiply([root, root]), place)
            }
        }
    }

    /// The tree of the output with this number.
    pub(super) fn tree(&self, output: usize) -> &Expr {
        &self.places[self.outputs[output]]
    }

    /// The value of each tree. Only the branch that an `if` takes is evaluated.
    pub(crate) fn eval<J: Jet>(&self, inputs: &[J]) -> std::result::Result<Vec<J>, Fault> {
        budget::spend(self.steps.len());
        let mut values: Vec<Option<J>> = vec![None; self.steps.len()];
        let mut pending: Vec<Index> = self.outputs.iter().rev().copied().collect();

        while let Some(&index) = pending.last() {
            if values[index].is_some() {
                pending.pop();
                continue;
            }
            match attempt(&self.steps[index], &values, inputs) {
                Ok(value) => values[index] = Some(value),
                Err(Obstacle::Awaits(operand)) => pending.push(operand),
                Err(Obstacle::Flawed(flaw)) => {
                    let place = self.places[index].clone();
                    return Err(Fault { flaw, place });
                }
            }
        }

        let outputs = self.outputs.iter();
        Ok(outputs.filter_map(|index| values[*index].clone()).collect())
    }
}

/// What keeps a step from being taken.
enum Obstacle {
    /// This operand must be evaluated first.
    Awaits(Index),
    Flawed(Flaw),
}

impl From<Flaw> for Obstacle {
    fn from(flaw: Flaw) -> Self {
        Self::Flawed(flaw)
    }
}

/// The result of `step`, given the `values` that are known so far.
fn attempt<J: Jet>(
    step: &Step,
    values: &[Option<J>],
    inputs: &[J],
) -> std::result::Result<J, Obstacle> {
    let value = |index: &Index| values[*index].as_ref().ok_or(Obstacle::Awaits(*index));

    let result = match step {
        Step::Input(input) => inputs[*input].clone(),
        Step::Literal(Literal::Named(Constant::Infinity)) => return Err(Flaw::Undefined.into()),
        Step::Literal(literal) => J::literal(literal),
        Step::Add([left, right]) => value(left)?.plus(value(right)?),
        Step::Multiply([left, right]) => value(left)?.times(value(right)?),
        Step::Power { base, exponent } => power(value(base)?, value(exponent)?)?,
        Step::Call(function, operands) => {
            let mut arguments: SmallVec<[&J; 3]> = smallvec![];
            for operand in operands {
                arguments.push(value(operand)?);
            }
            call(*function, &arguments)?
        }
        Step::Choose {
            comparison,
            excess,
            yes,
            no,
        } => {
            let sign = sign_off_switch(value(excess)?)?;
            value(if comparison.holds(sign) { yes } else { no })?.clone()
        }
    };

    if result.has_overflowed() {
        return Err(Flaw::Overflow.into());
    }
    Ok(result)
}

fn power<J: Jet>(base: &J, exponent: &J) -> Outcome<J> {
    if exponent.varies() {
        let log = base.apply(Func::Log, &[])?;
        log.times(exponent).apply(Func::Exp, &[])
    } else {
        base.apply(Func::Power, &[exponent])
    }
}

fn call<J: Jet>(function: Func, arguments: &[&J]) -> Outcome<J> {
    let Some((last, shapes)) = arguments.split_last() else {
        return Err(Flaw::Undefined);
    };
    if shapes.iter().any(|shape| shape.varies()) {
        return J::apply_to_all(function, arguments);
    }
    if function == Func::Sign {
        sign_off_switch(*last)?;
    }
    last.apply(function, shapes)
}

/// The sign that decides a branch. Where it is about to change, there are no derivatives.
fn sign_off_switch<J: Jet>(switch: &J) -> Outcome<Ordering> {
    match switch.sign() {
        Some(Ordering::Equal) if switch.varies() => Err(Flaw::NotSmooth),
        Some(sign) => Ok(sign),
        None => Err(Flaw::Inaccurate),
    }
}
