//! The loops over passes and nodes, around the steps of `library/quadrature.py`.
//!
//! NumPy, PyTorch and R are slow for each operation, so there one turn of the loop takes many nodes, each in a *lane*.
//! The language's support chooses how many, and merges the lanes after each pass.

use super::{NODE_FIELDS, results};
use crate::export::code::forms::graph::{Graph, Id};
use crate::export::code::forms::placement::Choices;
use crate::export::code::forms::schedule::Schedule;
use crate::export::code::forms::signature::Signature;
use crate::export::code::identifiers::Identifiers;
use crate::export::code::language::Language;
use crate::export::code::subset::Library;
use crate::export::code::tree::{Operator, Statement, Term, Type, names_read};
use crate::export::routine::Quadrature;
use crate::expr::{Expr, Name};
use crate::integrate::trapezoid::Nodes;

/// A longer formula is not quoted in a comment.
const LONGEST_QUOTED: usize = 200;
/// No more than this many errors are added up in one statement.
const ERRORS_AT_ONCE: usize = 16;

/// The variables of the rule.
pub(super) struct Names {
    grid: String,
    survey: String,
    node: String,
    lanes: String,
    pass: String,
    turn: String,
    errors: String,
    shift: String,
    integrals: Vec<IntegralNames>,
    peaks: Vec<String>,
}

struct IntegralNames {
    tally: String,
    value: String,
    error: String,
}

impl Names {
    pub(super) fn new(quadrature: &Quadrature, identifiers: &mut Identifiers<'_>) -> Self {
        let mut claim = |name: &str| identifiers.claim(name);
        let integral = |number: usize| IntegralNames {
            tally: claim(&format!("tally{number}")),
            value: claim(&format!("value{number}")),
            error: claim(&format!("error{number}")),
        };
        let integrals = (1..=quadrature.terms.len()).map(integral).collect();
        let peaks = (1..=quadrature.levels.len()).map(|number| claim(&format!("peak{number}")));
        Self {
            integrals,
            peaks: peaks.collect(),
            grid: claim("grid"),
            survey: claim("survey"),
            node: claim("node"),
            lanes: claim("lanes"),
            pass: claim("doubling"),
            turn: claim("turn"),
            errors: claim("errors"),
            shift: claim("shift"),
        }
    }
}

pub(super) struct Writer<'a> {
    pub quadrature: &'a Quadrature,
    pub language: Language,
    pub library: &'a Library,
    pub signature: Signature<'a>,
    pub names: Names,
}

fn read(name: &str) -> Term {
    Term::variable(name)
}

impl Writer<'_> {
    fn has_lanes(&self) -> bool {
        self.language.has_arrays() && self.language != Language::Jax
    }

    /// Assigns the result of the library's `function` to `name`.
    fn set(&self, name: &str, function: &str, arguments: Vec<Term>) -> Statement {
        let kind = self.library.result_of(function);
        let kind = kind.expect("the library has the steps of the rule");
        Statement::assign(name, kind.clone(), Term::private(function, arguments))
    }

    /// A field of the variable `name`, whose type is that of the library's `function`.
    fn field(&self, name: &str, function: &str, field: &str) -> Term {
        let Some(Type::Record(record)) = self.library.result_of(function) else {
            unreachable!("the steps of the rule give records");
        };
        let index = record.fields.iter().position(|own| own == field);
        Term::Field {
            of: Box::new(read(name)),
            name: field.into(),
            index: index.expect("the record has the field"),
        }
    }

    /// What begins the names of the library's functions for these nodes.
    fn family(&self) -> &'static str {
        match self.quadrature.nodes {
            Nodes::Integral => "integral",
            Nodes::Series => "series",
            Nodes::FiniteSum(_) => "finite",
        }
    }

    fn arguments(&self) -> impl Iterator<Item = &str> {
        let inputs = &self.signature.inputs[..self.quadrature.arguments.len()];
        inputs.iter().map(|own| &*own.variable.name)
    }

    pub(super) fn body(&self, doublings: &str) -> Vec<Statement> {
        let Quadrature {
            terms,
            levels,
            nodes,
            ..
        } = self.quadrature;
        let names = &self.names;

        let mut graph = Graph::new(self.language, self.library);
        let mut lowered = |formula: &Expr| graph.value(formula);
        let length = match nodes {
            Nodes::FiniteSum(length) => Some(lowered(length)),
            _ => None,
        };
        let terms = terms.iter().flat_map(|own| [&own.value, &own.error]);
        let terms: Vec<Id> = terms.map(&mut lowered).collect();
        let levels: Vec<Id> = levels.iter().map(lowered).collect();

        let roots = [&terms[..], &levels, length.as_slice()].concat();
        let varying = NODE_FIELDS.map(|(symbol, _)| Name::from(symbol));
        let choices = Choices::of(self.language);
        let operations = &graph.operations;
        let mut schedule =
            Schedule::in_loop(operations, &roots, &self.signature, &varying, choices);
        let length = length.map(|id| schedule.value(id));
        let fixed = schedule.take_invariants();

        for (own, ids) in names.integrals.iter().zip(terms.chunks(2)) {
            let mut arguments = vec![read(&own.tally), read(&names.node)];
            arguments.extend(ids.iter().map(|id| schedule.value(*id)));
            schedule
                .body
                .push(self.set(&own.tally, "tallied", arguments));
        }
        for (peak, id) in names.peaks.iter().zip(levels) {
            let arguments = vec![read(peak), read(&names.node), schedule.value(id)];
            schedule.body.push(self.set(peak, "watched", arguments));
        }

        let mut passes = self.sweep(length, schedule.body);
        passes.push(Statement::Blank);
        passes.extend(self.judgement());

        let mut body = self.opening(fixed);
        body.push(Statement::Steps {
            counter: names.pass.clone(),
            first: Term::Number(0.0),
            last: read(doublings),
            body: passes,
        });
        let fields = names.integrals.iter();
        let fields = fields.flat_map(|own| [read(&own.value), read(&own.error)]);
        let fields = fields.chain([read(&names.shift)]);
        let record = results(names.integrals.len());
        body.push(Statement::Return(Term::Construct(record, fields.collect())));
        body
    }

    /// What comes before the passes. The `fixed` statements compute what is the same at every node.
    fn opening(&self, fixed: Vec<Statement>) -> Vec<Statement> {
        let names = &self.names;
        let mut body = Vec::new();
        for (own, binder) in names.integrals.iter().zip(&self.quadrature.binders) {
            if binder
                .as_binder()
                .is_some_and(|own| own.body.size() <= LONGEST_QUOTED)
            {
                body.push(Statement::Comment(format!("{} = {binder}", own.value)));
            }
            let unknown =
                |name: &String| Statement::assign(name, Type::Number, Term::Number(f64::NAN));
            body.extend([&own.value, &own.error].map(unknown));
        }
        body.push(Statement::assign(
            &names.shift,
            Type::Number,
            Term::Number(0.0),
        ));
        body.push(Statement::Blank);

        // R does not recycle a matrix.
        for name in self.arguments().filter(|_| self.language == Language::R) {
            let flat = Term::native("as.vector", read(name));
            body.push(Statement::assign(name, Type::Number, flat));
        }
        body.extend(fixed);

        let is_integral = self.quadrature.nodes == Nodes::Integral;
        let reach = is_integral.then(|| Term::Number(self.quadrature.effort.reach()));
        let first_grid = format!("{}_grid", self.family());
        body.push(self.set(&names.grid, &first_grid, Vec::from_iter(reach)));
        body.extend(
            names
                .peaks
                .iter()
                .map(|own| self.set(own, "no_peak", Vec::new())),
        );
        body
    }

    /// One pass over the nodes, with the statements `at_node` for each. `length` is that of a finite sum.
    fn sweep(&self, length: Option<Term>, at_node: Vec<Statement>) -> Vec<Statement> {
        let names = &self.names;
        let grid = || read(&names.grid);
        let mut body = Vec::new();
        for own in &names.integrals {
            body.push(self.set(&own.tally, "no_tally", Vec::new()));
        }
        for peak in &names.peaks {
            body.push(self.set(peak, "restarted", vec![read(peak), grid()]));
        }

        let count = self.field(&names.grid, "finite_grid", "nodes");
        let used = match &length {
            Some(length) => Term::private("finite_count", vec![grid(), length.clone()]),
            None => count.clone(),
        };
        let mut index = read(&names.turn);
        let mut last = Term::binary(Operator::Subtract, used.clone(), Term::Number(1.0));
        if self.has_lanes() {
            let inputs = [count].into_iter().chain(self.arguments().map(read));
            let lanes = Term::private("lanes", inputs.collect());
            body.push(Statement::assign(&names.lanes, Type::Number, lanes));
            index = Term::private("lane_indices", vec![index, read(&names.lanes)]);
            last = Term::private("last_turn", vec![used, read(&names.lanes)]);
        }

        let arguments = [grid(), index].into_iter().chain(length).collect();
        let mut turn = vec![self.set(&names.node, &format!("{}_node", self.family()), arguments)];
        let needed = names_read(&at_node);
        let inputs = &self.signature.inputs[self.quadrature.arguments.len()..];
        for (input, (_, field)) in inputs.iter().zip(NODE_FIELDS) {
            if needed.contains(&*input.variable.name) {
                let value = self.field(&names.node, "series_node", field);
                turn.push(Statement::assign(&input.variable.name, Type::Number, value));
            }
        }
        turn.extend(at_node);
        body.push(Statement::Steps {
            counter: names.turn.clone(),
            first: Term::Number(0.0),
            last,
            body: turn,
        });

        if self.has_lanes() {
            let tallies = names
                .integrals
                .iter()
                .map(|own| (&own.tally, "added_lanes"));
            let peaks = names.peaks.iter().map(|own| (own, "greatest_lanes"));
            for (name, merge) in tallies.chain(peaks) {
                let merged = Term::private(merge, vec![read(name), read(&names.lanes)]);
                body.push(Statement::assign(name, Type::Number, merged));
            }
        }
        body
    }

    /// What follows a pass: the values and their errors, and then the next grid unless those will do.
    fn judgement(&self) -> Vec<Statement> {
        let names = &self.names;
        let survey = || read(&names.survey);
        let grid = || read(&names.grid);

        let mut body = vec![self.set(&names.survey, "no_survey", Vec::new())];
        for peak in &names.peaks {
            body.push(self.set(&names.survey, "surveyed", vec![survey(), read(peak)]));
        }
        for own in &names.integrals {
            let arguments = vec![read(&own.tally), read(&own.value), survey(), grid()];
            body.push(self.set(&own.error, "tally_error", arguments));
            let total = self.field(&own.tally, "no_tally", "total");
            body.push(Statement::assign(&own.value, Type::Number, total));
        }

        if self.quadrature.is_shifted {
            let shift = self.field(&names.grid, "finite_grid", "shift");
            body.push(Statement::assign(&names.shift, Type::Number, shift));
        }

        let mut earlier = None;
        for run in names.integrals.chunks(ERRORS_AT_ONCE) {
            let errors = earlier
                .into_iter()
                .chain(run.iter().map(|own| read(&own.error)));
            let total = errors.reduce(|all, own| Term::binary(Operator::Add, all, own));
            body.extend(total.map(|own| Statement::assign(&names.errors, Type::Number, own)));
            earlier = Some(read(&names.errors));
        }

        let is_finished = Term::private("is_finished", vec![read(&names.errors), survey(), grid()]);
        body.push(Statement::when(is_finished, Statement::Break));
        let refined = format!("{}_refined", self.family());
        body.push(self.set(&names.grid, &refined, vec![grid(), survey()]));
        if self.quadrature.is_shifted {
            body.push(self.set(&names.grid, "shifted", vec![grid(), survey()]));
        }
        body
    }
}
