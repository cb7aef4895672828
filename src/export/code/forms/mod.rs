//! A routine as functions: a public one, and a private one for each form.
//!
//! Its inputs are a [`signature`]. The formulas of one function, entries and checks alike, become one [`graph`] of
//! operations. [`placement`] finds which of those get names, and [`schedule`] puts them in order. A form in
//! wide numbers comes as statements already, which [`extended`] only names. Integrals have functions of their own, which
//! [`quadrature`] writes.
//!
//! The first form makes the routine's own tests too, but for those that its checks have [`implied`]. An ordinary point
//! then needs nothing else.
//!
//! Where code takes one point at a time, the public function tests the conditions and calls the forms itself. Where it
//! takes arrays, the language's support does that, so as to give each form only the points that are left.

mod extended;
mod graph;
mod implied;
mod placement;
mod quadrature;
mod schedule;
mod signature;

use rustc_hash::{FxHashMap, FxHashSet};

use graph::{Graph, Id};
use implied::Known;
use placement::Choices;
pub(super) use quadrature::Quadratures;
use schedule::{Schedule, sort_by_readiness};
use signature::Signature;
pub(super) use signature::StoredColumns;

use super::dialect::Dialect;
use super::language::Language;
use super::subset::Library;
use super::tree::{
    Dispatch, Function, Mode, Outcome, Role, Shape, Statement, Term, Type, names_read,
};
use crate::export::extended::program;
use crate::export::routine::{Arithmetic, Form, Routine, Test};
use crate::expr::{Condition, Expr};
use crate::geometry::Tensor;

/// The public function of `routine`, and then its private ones.
pub(super) fn functions(
    routine: &Routine,
    language: Language,
    dialect: &dyn Dialect,
    library: &Library,
    stored: &mut StoredColumns,
    quadratures: &mut Quadratures,
) -> Vec<Function> {
    for quadrature in routine.forms.iter().flat_map(|own| &own.quadratures) {
        quadratures.add(quadrature);
    }

    let entries = &routine.forms[0].entries;
    let writer = Writer {
        routine,
        language,
        library,
        quadratures,
        signature: Signature::of(routine, dialect, stored),
        shape: Shape {
            order: entries.order(),
            dimension: entries.dimension(),
        },
        layout: Layout::of(&routine.forms),
    };

    let forms: Vec<Function> = (0..routine.forms.len())
        .map(|index| writer.form(index))
        .collect();
    let mut tests = Vec::new();
    let body = if language.has_arrays() {
        writer.dispatch(&forms, &mut tests)
    } else {
        writer.attempts(&forms)
    };

    let public = Function {
        name: dialect.public_name(&routine.name),
        comment: routine.summary.clone(),
        role: Role::Public(writer.shape),
        mode: Mode::Elementwise,
        parameters: writer.signature.public_variables(),
        body,
    };
    [public].into_iter().chain(tests).chain(forms).collect()
}

/// Which entries are the same formula as each other in every form, with the same scale.
struct Layout {
    /// The first place of each distinct entry.
    firsts: Vec<usize>,
    /// The distinct entry at each place.
    entries: Vec<usize>,
}

impl Layout {
    fn of(forms: &[Form]) -> Self {
        let mut known: FxHashMap<Vec<&Expr>, usize> = FxHashMap::default();
        let mut layout = Self {
            firsts: Vec::new(),
            entries: Vec::new(),
        };
        for place in 0..forms[0].entries.entries().len() {
            let scales = forms.iter().filter_map(|form| match &form.arithmetic {
                Arithmetic::Extended { scales } => Some(scales),
                Arithmetic::Double { .. } => None,
            });
            let tensors = forms.iter().map(|form| &form.entries).chain(scales);
            let formulas = tensors.map(|tensor| &tensor.entries()[place]).collect();
            let entry = *known.entry(formulas).or_insert_with(|| {
                layout.firsts.push(place);
                layout.firsts.len() - 1
            });
            layout.entries.push(entry);
        }
        layout
    }

    fn distinct(&self, tensor: &Tensor<Expr>) -> Vec<Expr> {
        self.firsts
            .iter()
            .map(|place| tensor.entries()[*place].clone())
            .collect()
    }
}

struct Writer<'a> {
    routine: &'a Routine,
    language: Language,
    library: &'a Library,
    quadratures: &'a Quadratures,
    signature: Signature<'a>,
    shape: Shape,
    layout: Layout,
}

impl Writer<'_> {
    fn graph(&self) -> Graph<'_> {
        Graph::new(self.language, self.library)
    }

    fn schedule<'s>(&'s self, graph: &'s Graph, roots: &[Id]) -> Schedule<'s> {
        let choices = Choices::of(self.language);
        Schedule::new(&graph.operations, roots, &self.signature, choices)
    }

    /// The function of the form at `index`.
    fn form(&self, index: usize) -> Function {
        let forms = &self.routine.forms;
        let form = &forms[index];
        let has_label = |own: &&Form| own.label == form.label;
        let mut name = format!("{}_{}", self.routine.name, form.label);
        if forms.iter().filter(has_label).count() > 1 {
            name += &format!("_{}", forms[..=index].iter().filter(has_label).count());
        }

        let (mode, body) = match &form.arithmetic {
            Arithmetic::Double { checks } => (
                Mode::Elementwise,
                self.in_doubles(form, checks, &self.tests_of(index)),
            ),
            Arithmetic::Extended { scales } => (Mode::Scalar, self.extended(&form.entries, scales)),
        };

        let mut parameters = self.signature.variables();
        if !self.language.has_arrays() {
            let used = names_read(&body);
            parameters.retain(|own| used.contains(&*own.name));
        }
        let role = if index == 0 {
            Role::FirstForm(self.shape)
        } else {
            Role::LaterForm(self.shape)
        };
        Function {
            name,
            comment: form.purpose.clone(),
            role,
            mode,
            parameters,
            body,
        }
    }

    /// The routine's tests that the form at `index` makes for itself.
    fn tests_of(&self, index: usize) -> Vec<Test> {
        if self.first_in_doubles() != Some(index) {
            return Vec::new();
        }
        [&self.routine.conditions[..], &self.routine.support].concat()
    }

    fn first_in_doubles(&self) -> Option<usize> {
        self.routine
            .forms
            .iter()
            .position(|form| matches!(form.arithmetic, Arithmetic::Double { .. }))
    }

    fn in_doubles(&self, form: &Form, checks: &[Condition], tests: &[Test]) -> Vec<Statement> {
        let entries = if self.language.has_arrays() {
            self.layout.distinct(&form.entries)
        } else {
            form.entries.entries().to_vec()
        };
        let checks: Vec<Test> = checks.iter().cloned().map(Test::Holds).collect();

        let mut graph = self.graph();
        for (place, quadrature) in form.quadratures.iter().enumerate() {
            graph.add_quadrature(quadrature, place, self.quadratures.name_of(quadrature));
        }
        let entries: Vec<Id> = entries.iter().map(|entry| graph.value(entry)).collect();
        let first_of_checks = graph.operations.len();
        let checks = distinct_tests(&mut graph, &checks);
        let mut tests = distinct_tests(&mut graph, tests);

        let known = Known::from(&graph.operations, &checks);
        tests.retain(|test| !checks.contains(test) && !known.implies(*test));
        let mut checks = [tests, checks].concat();
        sort_by_readiness(&graph.operations, first_of_checks, &mut checks);

        let mut schedule = self.schedule(&graph, &[&entries[..], &checks].concat());
        let outcome = if self.language.has_arrays() {
            let entries = entries.iter().map(|id| schedule.value(*id)).collect();
            let checks = checks.iter().map(|id| schedule.value(*id)).collect();
            let accepted = schedule.identifiers.claim("accepted");
            let all = conjunction(&mut schedule.body, checks, &accepted);
            if all.is_literal() {
                Outcome::AcceptWhere(all, entries)
            } else {
                schedule
                    .body
                    .push(Statement::assign(&accepted, Type::Truth, all));
                Outcome::AcceptWhere(Term::variable(&accepted), entries)
            }
        } else {
            let refuse = Statement::Finish(Outcome::Refuse(self.shape));
            schedule.test(&checks, |all| Statement::when(all.not(), refuse.clone()));
            Outcome::Accept(
                self.shape,
                entries.iter().map(|id| schedule.value(*id)).collect(),
            )
        };
        schedule.body.push(Statement::Finish(outcome));
        schedule.body
    }

    fn extended(&self, entries: &Tensor<Expr>, scales: &Tensor<Expr>) -> Vec<Statement> {
        let [entries, scales] = [entries, scales].map(|own| self.layout.distinct(own));
        let program = program(&entries, &scales, &self.signature.column_names());

        let distinct: Vec<usize> = (0..entries.len()).collect();
        let layout = if self.language.has_arrays() {
            &distinct
        } else {
            &self.layout.entries
        };
        extended::body(&program, layout, self.shape, &self.signature, self.library)
    }

    /// The body of a public function of one point.
    fn attempts(&self, forms: &[Function]) -> Vec<Statement> {
        let (before_tests, after_tests) =
            forms.split_at(usize::from(self.first_in_doubles() == Some(0)));
        // The first form tests the conditions itself. If only NaN can follow it, they need no second test.
        let conditions = if after_tests.is_empty() && self.routine.support.is_empty() {
            &[]
        } else {
            &self.routine.conditions[..]
        };

        let mut graph = self.graph();
        let conditions = distinct_tests(&mut graph, conditions);
        let support = distinct_tests(&mut graph, &self.routine.support);
        let fill = |value: f64| Statement::Finish(Outcome::Fill(self.shape, value));

        let mut schedule = self.schedule(&graph, &[&conditions[..], &support].concat());
        schedule.test(&conditions, |all| {
            Statement::when(all.not(), fill(f64::NAN))
        });
        schedule.test(&support, |all| {
            Statement::when(all.not(), fill(f64::NEG_INFINITY))
        });

        // A test may sum over a stored column, which then needs the name that the forms know it by.
        let used = names_read(&schedule.body);
        let mut body: Vec<Statement> = (self.signature.inputs.iter())
            .filter(|own| {
                matches!(own.source, Term::Stored(_)) && used.contains(&*own.variable.name)
            })
            .map(|own| Statement::assign(&own.variable.name, Type::Column, own.source.clone()))
            .collect();
        let attempt = |form: &Function| {
            let inputs = self.signature.inputs.iter();
            let passed = inputs.filter(|own| form.parameters.contains(&own.variable));
            Statement::Finish(Outcome::Attempt {
                shape: self.shape,
                form: form.name.clone(),
                arguments: passed.map(|own| own.source.clone()).collect(),
                has_rows: form.parameters.iter().any(|own| own.kind == Type::Column),
            })
        };

        body.extend(before_tests.iter().map(attempt));
        body.append(&mut schedule.body);
        body.extend(after_tests.iter().map(attempt));
        body.push(fill(f64::NAN));
        body
    }

    /// The body of a public function of arrays. The functions that make its tests are added to `tests`.
    fn dispatch(&self, forms: &[Function], tests: &mut Vec<Function>) -> Vec<Statement> {
        let mut tester = |own: &[Test], label: &str, comment: &str| {
            let function = (!own.is_empty()).then(|| self.tester(own, label, comment))?;
            let name = function.name.clone();
            tests.push(function);
            Some(name)
        };
        let sources = |kind: Type| {
            self.signature
                .of_kind(kind)
                .map(|own| own.source.clone())
                .collect()
        };
        let names = |mode: Mode| {
            forms
                .iter()
                .filter(|own| own.mode == mode)
                .map(|own| own.name.clone())
                .collect()
        };

        vec![Statement::Finish(Outcome::Dispatch(Box::new(Dispatch {
            arguments: sources(Type::Number),
            columns: sources(Type::Column),
            conditions: tester(
                &self.routine.conditions,
                "conditions",
                "Where this fails, every entry is NaN.",
            ),
            support: tester(
                &self.routine.support,
                "support",
                "Where this fails, every entry is -inf.",
            ),
            forms: names(Mode::Elementwise),
            extended: names(Mode::Scalar),
            has_quadrature: self.routine.has_quadrature(),
            shape: self.shape,
            layout: self.layout.entries.clone(),
        })))]
    }

    /// A function of arrays that tells where all of `tests` hold.
    fn tester(&self, tests: &[Test], label: &str, comment: &str) -> Function {
        let mut graph = self.graph();
        let tests = distinct_tests(&mut graph, tests);
        let mut schedule = self.schedule(&graph, &tests);
        let tests: Vec<Term> = tests.iter().map(|test| schedule.value(*test)).collect();
        let all = conjunction(
            &mut schedule.body,
            tests,
            &schedule.identifiers.claim("holds"),
        );
        schedule.body.push(Statement::Return(all));

        Function {
            name: format!("{}_{label}", self.routine.name),
            comment: comment.into(),
            role: Role::Helper(Type::Truth),
            mode: Mode::Elementwise,
            parameters: self.signature.variables(),
            body: schedule.body,
        }
    }
}

fn distinct_tests(graph: &mut Graph, tests: &[Test]) -> Vec<Id> {
    let mut seen = FxHashSet::default();
    tests
        .iter()
        .map(|test| graph.test(test))
        .filter(|id| seen.insert(*id))
        .collect()
}

/// Where all of `tests` hold. If there are many, statements gather the earlier ones in the variable `name`.
fn conjunction(body: &mut Vec<Statement>, tests: Vec<Term>, name: &str) -> Term {
    /// A longer chain would nest too deeply for some parsers.
    const LONGEST_CHAIN: usize = 32;

    let mut chain = Vec::new();
    for test in tests {
        if chain.len() == LONGEST_CHAIN {
            body.push(Statement::assign(
                name,
                Type::Truth,
                Term::all(chain.drain(..)),
            ));
            chain.push(Term::variable(name));
        }
        chain.push(test);
    }
    Term::all(chain)
}
