//! A graph of calls as statements: which calls get a variable, and which go inside a loop over the rows.

use super::graph::{Graph, Id, Operation};
use super::{Program, Step, Term};
use crate::expr::Name;

/// A call of more characters than this gets a variable, so that a call of two such still fits a line.
const MAX_INLINE_WIDTH: usize = 48;
/// About how many characters a variable or a double takes.
const LEAF_WIDTH: usize = 3;

/// The statements that compute `results`, which are doubles. `columns` are the inputs that change from row to row.
pub(super) fn schedule(graph: &Graph, results: &[Id], columns: &[Name]) -> Program {
    let operations = graph.operations();
    let mut scheduler = Scheduler {
        operations,
        facts: facts(operations, results, columns),
        written: vec![None; operations.len()],
        variables: 0,
    };

    let stages = results.iter().map(|&id| scheduler.facts[id].stage);
    let mut steps = Vec::new();
    for stage in 0..=stages.max().unwrap_or(0) {
        scheduler.write_stage(stage, &mut steps);
    }

    let entries = results.iter().map(|&id| scheduler.operand(id).term);
    Program {
        steps,
        entries: entries.collect(),
    }
}

/// Where an operation can be done, and how it is used.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// How many loops over the rows must have ended before it can be done.
    stage: usize,
    varies_by_row: bool,
    is_result: bool,
    /// A use in each row counts as two.
    uses: usize,
}

impl Facts {
    fn is_needed(self) -> bool {
        self.is_result || self.uses > 0
    }
}

fn facts(operations: &[Operation], results: &[Id], columns: &[Name]) -> Vec<Facts> {
    let mut facts: Vec<Facts> = Vec::with_capacity(operations.len());
    for operation in operations {
        let mut own = Facts::default();
        for &operand in operation.operands() {
            own.stage = own.stage.max(facts[operand].stage);
            own.varies_by_row |= facts[operand].varies_by_row;
        }
        match operation {
            Operation::Input(name) => own.varies_by_row = columns.contains(name),
            Operation::SumOverRows(_) => {
                own.stage += 1;
                own.varies_by_row = false;
            }
            Operation::Float(_) | Operation::Call(..) => {}
        }
        facts.push(own);
    }

    for &result in results {
        facts[result].is_result = true;
    }
    for (id, operation) in operations.iter().enumerate().rev() {
        if !facts[id].is_needed() {
            continue;
        }
        let is_in_loop = facts[id].varies_by_row || matches!(operation, Operation::SumOverRows(_));
        for &operand in operation.operands() {
            let enters_loop = is_in_loop && !facts[operand].varies_by_row;
            facts[operand].uses += 1 + usize::from(enters_loop);
        }
    }
    facts
}

/// The code that stands for an operation's value.
#[derive(Clone)]
struct Written {
    term: Term,
    width: usize,
    /// A variable in it that nothing else reads. The next value can take it over, so that a long sum needs only one.
    spare: Option<usize>,
}

impl Written {
    fn leaf(term: Term) -> Self {
        Self {
            term,
            width: LEAF_WIDTH,
            spare: None,
        }
    }
}

struct Scheduler<'g> {
    operations: &'g [Operation],
    facts: Vec<Facts>,
    written: Vec<Option<Written>>,
    /// How many there are so far.
    variables: usize,
}

impl Scheduler<'_> {
    /// Writes the loop that opens this stage, if it is not the first, and then what needs no later loop.
    fn write_stage(&mut self, stage: usize, steps: &mut Vec<Step>) {
        let is_due = |&id: &Id| {
            let facts = self.facts[id];
            facts.is_needed() && facts.stage == stage && !facts.varies_by_row
        };
        let (sums, others): (Vec<Id>, Vec<Id>) = (0..self.operations.len())
            .filter(is_due)
            .partition(|&id| matches!(self.operations[id], Operation::SumOverRows(_)));

        if !sums.is_empty() {
            self.write_loop(&sums, steps);
        }
        for id in others {
            self.write(id, steps);
        }
    }

    fn write_loop(&mut self, sums: &[Id], steps: &mut Vec<Step>) {
        for &sum in sums {
            let variable = self.new_variable();
            let value = Term::Call("wide", vec![Term::Float(0.0)]);
            steps.push(Step::Assign { variable, value });
            self.written[sum] = Some(Written::leaf(Term::Variable(variable)));
        }

        let mut body = Vec::new();
        for id in self.done_for_each_row(sums) {
            self.write(id, &mut body);
        }
        for &sum in sums {
            let total = self.operand(sum).term;
            let term = self.operand(self.operations[sum].operands()[0]).term;
            if let Term::Variable(variable) = total {
                let value = Term::Call("wide_add", vec![total, term]);
                body.push(Step::Assign { variable, value });
            }
        }
        steps.push(Step::OverRows(body));
    }

    /// The operations under `sums` that vary by row, in order.
    fn done_for_each_row(&self, sums: &[Id]) -> Vec<Id> {
        let mut is_inside = vec![false; self.operations.len()];
        let mut pending = sums.to_vec();
        while let Some(id) = pending.pop() {
            for &operand in self.operations[id].operands() {
                if self.facts[operand].varies_by_row && !is_inside[operand] {
                    is_inside[operand] = true;
                    pending.push(operand);
                }
            }
        }
        (0..is_inside.len()).filter(|&id| is_inside[id]).collect()
    }

    fn write(&mut self, id: Id, steps: &mut Vec<Step>) {
        let written = match &self.operations[id] {
            Operation::Input(name) => Written::leaf(Term::Input(name.clone())),
            Operation::Float(bits) => Written::leaf(Term::Float(f64::from_bits(*bits))),
            Operation::Call(name, operands) => {
                let call = self.call(name, operands);
                self.assign_if_due(id, call, steps)
            }
            Operation::SumOverRows(_) => unreachable!("a sum is written with its loop"),
        };
        self.written[id] = Some(written);
    }

    fn call(&self, name: &'static str, operands: &[Id]) -> Written {
        let operands: Vec<Written> = operands.iter().map(|&id| self.operand(id)).collect();
        let width: usize = operands.iter().map(|own| own.width + ", ".len()).sum();

        Written {
            width: name.len() + width,
            spare: operands.iter().find_map(|own| own.spare),
            term: Term::Call(name, operands.into_iter().map(|own| own.term).collect()),
        }
    }

    /// Gives `call` a variable if it is long or used again.
    fn assign_if_due(&mut self, id: Id, call: Written, steps: &mut Vec<Step>) -> Written {
        let facts = self.facts[id];
        let is_shared = facts.uses > 1;
        let is_number = matches!(&call.term, Term::Call("wide", value) if matches!(value[..], [Term::Float(_)]));
        if facts.is_result || is_number || (!is_shared && call.width <= MAX_INLINE_WIDTH) {
            return call;
        }

        let variable = call.spare.unwrap_or_else(|| self.new_variable());
        steps.push(Step::Assign {
            variable,
            value: call.term,
        });
        Written {
            spare: (!is_shared).then_some(variable),
            ..Written::leaf(Term::Variable(variable))
        }
    }

    fn operand(&self, id: Id) -> Written {
        self.written[id].clone().expect(
            "operands are written first, and a column appears only inside a sum over the rows",
        )
    }

    fn new_variable(&mut self) -> usize {
        self.variables += 1;
        self.variables - 1
    }
}
