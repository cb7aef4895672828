//! A kernel's formulas, where they hold integrals or sums.
//!
//! Those depend on only some of the inputs, whose values are a *shape*. A *coefficient* is a largest part of a formula
//! that holds one and depends on nothing else. The coefficients are found once for each shape, on balls, and are further
//! columns of a batch. A point that the batch flags is run on balls too, which allow for the size of its frame.
//!
//! As in a table or in exported code, the model is taken to be sound wherever the verified conditions hold.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::compile::{Formulas, Specification};
use super::stable::StableForms;
use super::{Share, blocks, report};
use crate::budget::{self, Task};
use crate::definition::Point;
use crate::error::Result;
use crate::expr::{Expr, Name, Node};
use crate::integrate::trapezoid::{Effort, Group, Rule};
use crate::real::{Ball, Real};
use crate::tape::batch::{Columns, Computed};
use crate::tape::{Batch, Tape, datum};

/// The batch allows each coefficient this relative error, which leaves room for some to cancel.
const COEFFICIENT_ERROR: f64 = 4e-12;
/// A shape that needs more doublings of the nodes costs less by the numeric route.
const MAX_DOUBLINGS: u32 = 5;
/// When so many shapes are kept, all are forgotten.
const MAX_SHAPES: usize = 1 << 14;

/// The coefficients at one shape, if its integrals converged.
type Coefficients = Option<Arc<[Ball]>>;

pub(in crate::engine) struct Integrals {
    /// The places among the inputs of those that make a shape.
    shape: Vec<usize>,
    groups: Vec<Rules>,
    /// From the inputs and then the binders to the coefficients.
    coefficients: Tape,
    count: usize,
    /// These two take the inputs and then the coefficients.
    batch: Batch,
    on_balls: StableForms,
    /// By the bits of the shape.
    known: Mutex<FxHashMap<Vec<u64>, Coefficients>>,
}

/// The rules for one group, to be tried in turn.
struct Rules {
    /// The places of its arguments among the inputs.
    arguments: Vec<usize>,
    rules: [Rule; 2],
}

impl std::fmt::Debug for Integrals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Integrals").field(&self.shape).finish()
    }
}

impl Integrals {
    /// `None` if `formulas` hold no binder, or one that the rule does not take.
    pub(super) fn new(specification: &Specification, mut formulas: Formulas) -> Option<Self> {
        let names = specification.engines.domain().names();
        let all: Vec<Expr> = formulas.each_mut().map(|own| own.clone()).collect();
        let groups = Group::of(&all, |_| true).ok()?;
        if groups.is_empty() {
            return None;
        }

        let places = |symbols: &[Name]| -> Vec<usize> {
            let place = |symbol: &Name| names.iter().position(|own| own == symbol);
            symbols.iter().filter_map(place).collect()
        };
        let shape: IndexSet<Name> = groups
            .iter()
            .flat_map(|own| own.arguments.clone())
            .collect();
        let shape = Vec::from_iter(shape);

        let mut lifter = Lifter::new(&shape);
        formulas
            .each_mut()
            .for_each(|own| *own = lifter.lifted(own));
        let coefficients = Vec::from_iter(lifter.coefficients);
        let computed = Computed {
            count: coefficients.len(),
            error: COEFFICIENT_ERROR,
        };
        let mut with_coefficients = names.clone();
        with_coefficients.extend((0..computed.count).map(numbered));

        let rules = |group: &Group| Rules {
            arguments: places(&group.arguments),
            rules: Effort::ALL.map(|effort| Rule::new(group, effort)),
        };
        Some(Self {
            shape: places(&shape),
            groups: groups.iter().map(rules).collect(),
            coefficients: tape_of_coefficients(&coefficients, &groups, &names),
            count: computed.count,
            batch: specification.compile(&formulas, &with_coefficients, computed)?,
            on_balls: StableForms::as_they_stand(specification, &formulas, &with_coefficients),
            known: Mutex::default(),
        })
    }

    /// Fills the outputs of `share`, and returns the rows that it could not settle.
    pub(super) fn run(
        &self,
        specification: &Specification,
        share: &mut Share<'_>,
        task: Option<&Task>,
    ) -> Result<Vec<usize>> {
        let count = share.len();
        let mut workspace = self.batch.workspace(count, share.stores);
        self.batch.fill_uniform(&workspace, &mut share.outputs);
        let mut runner = self.on_balls.runner(specification.columns);
        let mut columns = vec![vec![0.0; workspace.lanes]; self.count];

        let mut doubtful = Vec::new();
        for rows in blocks(count, workspace.lanes) {
            let mut inputs: Vec<&[f64]> =
                share.inputs.iter().map(|own| &own[rows.clone()]).collect();
            let given = inputs.len();
            if !super::has_whole_integers(specification.engines.domain(), &inputs, 0..rows.len()) {
                doubtful.extend(rows);
                continue;
            }

            let runs = self.runs(specification, &inputs)?;
            for Run { rows, coefficients } in &runs {
                for (place, column) in columns.iter_mut().enumerate() {
                    column[rows.clone()].fill(for_batch(coefficients, place));
                }
            }
            inputs.extend(columns.iter().map(|own| &own[..rows.len()]));
            let outputs = share.outputs.iter_mut();
            let mut outputs: Vec<&mut [f64]> = outputs.map(|own| &mut own[rows.clone()]).collect();
            let mut flagged = self
                .batch
                .run(&mut workspace, &inputs, &mut outputs, 0..rows.len());

            flagged.retain(|row| {
                let run = &runs[runs.partition_point(|own| own.rows.end <= *row)];
                let point = inputs[..given].iter().map(|column| column[*row]);
                let coefficients = run.coefficients.as_ref();
                let Some(values) = coefficients.and_then(|own| runner.run(point, own)) else {
                    return true;
                };
                for (column, value) in outputs.iter_mut().zip(values) {
                    column[*row] = value;
                }
                false
            });
            report(task, rows.len() - flagged.len());
            doubtful.extend(flagged.iter().map(|row| rows.start + row));
        }
        Ok(doubtful)
    }

    /// The rows of `inputs`, as runs that each have one shape.
    fn runs(&self, specification: &Specification, inputs: &[&[f64]]) -> Result<Vec<Run>> {
        let count = inputs[0].len();
        let mut runs = Vec::new();
        let mut start = 0;
        while start < count {
            let mut end = count;
            for column in self.shape.iter().map(|place| inputs[*place]) {
                let same = column[start + 1..end]
                    .iter()
                    .take_while(|own| **own == column[start]);
                end = start + 1 + same.count();
            }

            budget::check()?;
            runs.push(Run {
                rows: start..end,
                coefficients: self.at_row(specification, inputs, start)?,
            });
            start = end;
        }
        Ok(runs)
    }

    fn at_row(
        &self,
        specification: &Specification,
        inputs: &[&[f64]],
        row: usize,
    ) -> Result<Coefficients> {
        let key = self.shape.iter().map(|place| inputs[*place][row].to_bits());
        let key: Vec<u64> = key.collect();
        if let Some(known) = self.lock().get(&key) {
            return Ok(known.clone());
        }

        // The fault of a point outside the ranges may not lie in its shape.
        let point = specification.point(inputs.iter().map(|column| column[row]).collect());
        if !specification.engines.domain().is_interior(&point) {
            return Ok(None);
        }
        let found = self.coefficients_at(specification, &point);
        budget::check()?;

        let mut known = self.lock();
        if known.len() >= MAX_SHAPES {
            known.clear();
        }
        known.insert(key, found.clone());
        Ok(found)
    }

    fn coefficients_at(&self, specification: &Specification, point: &Point) -> Coefficients {
        let is_typed = specification.columns == Columns::Rounded;
        let mut inputs: Vec<Ball> = point
            .values
            .iter()
            .map(|own| datum(*own, is_typed))
            .collect();

        for Rules { arguments, rules } in &self.groups {
            let arguments: Vec<Ball> = arguments.iter().map(|place| inputs[*place]).collect();
            let mut attempts = rules.iter();
            inputs.extend(attempts.find_map(|rule| rule.values(&arguments, MAX_DOUBLINGS))?);
        }
        Some(self.coefficients.eval(&inputs).into())
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<Vec<u64>, Coefficients>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Consecutive rows that have one shape.
struct Run {
    rows: Range<usize>,
    coefficients: Coefficients,
}

/// The coefficient at `place` as the batch takes it. That is NaN, which flags the point, unless it is accurate enough.
fn for_batch(coefficients: &Coefficients, place: usize) -> f64 {
    match coefficients.as_ref().map(|own| own[place]) {
        Some(own) if own.radius() <= COEFFICIENT_ERROR * own.mid().abs() => own.mid(),
        _ => f64::NAN,
    }
}

/// A name that cannot be typed.
fn numbered(place: usize) -> Name {
    format!("#value {place}").into()
}

/// From `names`, and then the binders of `groups`, to `coefficients`.
fn tape_of_coefficients(coefficients: &[Expr], groups: &[Group], names: &[Name]) -> Tape {
    let mut names = names.to_vec();
    let mut named = FxHashMap::default();
    for (place, binder) in groups.iter().flat_map(|own| &own.binders).enumerate() {
        names.push(numbered(place));
        named.insert(binder.clone(), Expr::symbol(&numbered(place)));
    }

    let with_names = |own: &Expr| own.rebuild(&mut named, &mut |_, part| part);
    let coefficients: Vec<Expr> = coefficients.iter().map(with_names).collect();
    Tape::compile(&coefficients, &names)
}

/// What a part of a formula depends on. A part has the greatest of its operands'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Shape,
    Binders,
    Point,
}

/// Puts a name in the place of each coefficient.
struct Lifter<'a> {
    shape: &'a [Name],
    coefficients: IndexSet<Expr>,
    dependences: FxHashMap<Expr, Dependence>,
    lifted: FxHashMap<Expr, Expr>,
}

impl<'a> Lifter<'a> {
    fn new(shape: &'a [Name]) -> Self {
        Self {
            shape,
            coefficients: IndexSet::new(),
            dependences: FxHashMap::default(),
            lifted: FxHashMap::default(),
        }
    }

    fn dependence(&mut self, part: &Expr) -> Dependence {
        if let Some(known) = self.dependences.get(part) {
            return *known;
        }
        let dependence = match part.node() {
            Node::Binder(..) => Dependence::Binders,
            Node::Symbol(name) if !self.shape.contains(name) => Dependence::Point,
            _ => {
                let operands = part.children().iter().map(|own| self.dependence(own));
                operands.max().unwrap_or(Dependence::Shape)
            }
        };
        self.dependences.insert(part.clone(), dependence);
        dependence
    }

    fn lifted(&mut self, part: &Expr) -> Expr {
        if let Some(known) = self.lifted.get(part) {
            return known.clone();
        }

        let lifted = match (self.dependence(part), part.node()) {
            (Dependence::Shape, _) => part.clone(),
            (Dependence::Binders, _) => {
                Expr::symbol(&numbered(self.coefficients.insert_full(part.clone()).0))
            }
            (_, Node::Sum(terms)) => self.joined(terms, Expr::sum),
            (_, Node::Product(factors)) => self.joined(factors, Expr::product),
            _ => part.map_children(|own| self.lifted(own)),
        };
        self.lifted.insert(part.clone(), lifted.clone());
        lifted
    }

    /// A sum or a product, in which the `operands` that depend on the shape alone are taken together.
    fn joined(&mut self, operands: &[Expr], join: fn(Vec<Expr>) -> Expr) -> Expr {
        let (mut others, of_shape): (Vec<Expr>, Vec<Expr>) =
            (operands.iter().cloned()).partition(|own| self.dependence(own) == Dependence::Point);
        others.push(join(of_shape));
        join(others.iter().map(|own| self.lifted(own)).collect())
    }
}
