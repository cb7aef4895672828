//! Rust.

use super::square;
use crate::export::code::dialect::{
    Blocks, Dialect, Phrase, Precedence, Sections, Words, common_statement, common_term,
};
use crate::export::code::identifiers::is_among;
use crate::export::code::lines::Lines;
use crate::export::code::scopes::{count_by_hand, declare};
use crate::export::code::tree::{
    Binding, Function, Operator, Outcome, Record, Role, Shape, Statement, Term, Type, Variable,
    targets,
};

const WORDS: Words = Words {
    comment: "//",
    prefix: "divgeo_",
    infinity: "f64::INFINITY",
    nan: "f64::NAN",
    pi: "std::f64::consts::PI",
    truths: ["false", "true"],
    terminator: ";",
    blocks: Blocks::BareBraces,
    support: include_str!("../support/rust.txt"),
};

/// The keywords of every edition, and the variants in the prelude, which a pattern cannot bind.
const RESERVED: &str = "as async await break const continue crate dyn else enum extern false fn for if impl in let \
    loop match mod move mut pub ref return self Self static struct super trait true type unsafe use where while \
    abstract become box do final gen macro override priv try typeof unsized virtual yield None Some Ok Err std f64";

/// It is on each item, since a file that is included cannot have attributes of its own.
const ALLOW: &str = "#[allow(unused, nonstandard_style, clippy::all)]";

pub(super) struct Rust;

impl Rust {
    fn kind(&self, kind: &Type) -> String {
        match kind {
            Type::Number => "f64".into(),
            Type::Truth => "bool".into(),
            Type::Record(record) => self.private_name(&record.name),
            Type::Column => "&[f64]".into(),
        }
    }

    fn declared(&self, variable: &Variable) -> String {
        format!("{}: {}", variable.name, self.kind(&variable.kind))
    }

    /// The expression that `statement` returns, if it does.
    fn result(&self, statement: &Statement) -> Option<String> {
        let this: &dyn Dialect = self;
        Some(match statement {
            Statement::Return(value) => this.text(value),
            Statement::Finish(Outcome::Refuse(_)) => "None".into(),
            Statement::Finish(Outcome::Accept(shape, entries)) => {
                format!("Some({})", shape.nested(&this.texts(entries), &square))
            }
            Statement::Finish(Outcome::Fill(shape, value)) => {
                repeated(*shape, &this.numbers(&[*value]))
            }
            _ => return None,
        })
    }
}

/// An array of one item, or the type of an array.
fn repeated(shape: Shape, item: &str) -> String {
    (0..shape.order).fold(item.into(), |inner, _| {
        format!("[{inner}; {}]", shape.dimension)
    })
}

impl Dialect for Rust {
    fn words(&self) -> &Words {
        &WORDS
    }

    fn reserves(&self, word: &str) -> bool {
        is_among(word, RESERVED)
    }

    fn primitive(&self, name: &str) -> String {
        match name {
            "log" => "f64::ln".into(),
            "log1p" => "f64::ln_1p".into(),
            "expm1" => "f64::exp_m1".into(),
            "min" | "max" | "asinh" | "acosh" | "atanh" => self.private_name(name),
            _ => format!("f64::{name}"),
        }
    }

    fn term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        match term {
            Term::Binary(Operator::Power, sides) => this.call("f64::powf", &sides[..]),
            Term::Choice(parts) => {
                let test = this.operand(&parts[0], Precedence::Or);
                let [yes, no] = [&parts[1], &parts[2]].map(|own| this.text(own));
                Phrase::new(
                    Precedence::Choice,
                    format!("if {test} {{ {yes} }} else {{ {no} }}"),
                )
            }
            Term::Construct(record, values) => {
                this.call(&format!("{}::new", self.private_name(&record.name)), values)
            }
            _ => common_term(self, term),
        }
    }

    fn statement(&self, statement: &Statement, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        if let Some(result) = self.result(statement) {
            return lines.code(&format!("return {result};"));
        }
        match statement {
            Statement::Declare(variable) => {
                lines.code(&format!("let mut {};", self.declared(variable)))
            }
            Statement::Assign {
                target,
                binding: binding @ (Binding::Constant | Binding::Variable),
                value,
            } => {
                let qualifier = if *binding == Binding::Variable {
                    "mut "
                } else {
                    ""
                };
                lines.code(&format!(
                    "let {qualifier}{} = {};",
                    self.declared(target),
                    this.text(value)
                ));
            }
            Statement::Table { name, values } => {
                lines.bracketed(
                    &format!("let {name}: &[f64] = &["),
                    &this.numbers(values),
                    "];",
                );
            }
            Statement::Each { item, table, body } => {
                this.block(&format!("for &{item} in {table} {{"), body, lines)
            }
            Statement::Rows { row, column, body } => {
                this.block(&format!("for {row} in 0..{column}.len() {{"), body, lines);
            }
            _ => common_statement(self, statement, lines),
        }
    }

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        let Outcome::Attempt {
            form, arguments, ..
        } = outcome
        else {
            unreachable!("the others are results, or are for arrays of points");
        };
        let call = this.call(&self.private_name(form), arguments).text;
        lines.opening(&format!("if let Some(entries) = {call} {{"));
        lines.indented(|lines| lines.code("return entries;"));
        lines.code("}");
    }

    fn function(&self, mut function: Function, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        count_by_hand(&mut function.body);
        declare(&function.parameters, &mut function.body);

        let assigned = targets(&function.body);
        let parameter = |own: &Variable| {
            let qualifier = if assigned.contains(&own) { "mut " } else { "" };
            format!("{qualifier}{}", self.declared(own))
        };
        let parameters: Vec<String> = function.parameters.iter().map(parameter).collect();

        let private = format!("fn {}", self.private_name(&function.name));
        let (head, result) = match &function.role {
            Role::Public(shape) => (format!("pub fn {}", function.name), repeated(*shape, "f64")),
            Role::FirstForm(shape) | Role::LaterForm(shape) => {
                (private, format!("Option<{}>", repeated(*shape, "f64")))
            }
            Role::Helper(kind) => (private, self.kind(kind)),
        };

        lines.summary(&function.comment);
        lines.code(ALLOW);
        if let Role::LaterForm(_) = function.role {
            lines.code("#[inline(never)]");
        }
        lines.bracketed(
            &format!("{head}("),
            &parameters.join(", "),
            &format!(") -> {result} {{"),
        );

        lines.indented(|lines| {
            if let Role::Public(shape) = function.role
                && let Some(test) = function.unequal_lengths(|name| format!("{name}.len()"))
            {
                this.block(
                    &format!("if {test} {{"),
                    &[Statement::Finish(Outcome::Fill(shape, f64::NAN))],
                    lines,
                );
            }
            for (place, statement) in (1..).zip(&function.body) {
                match self.result(statement) {
                    Some(result) if place == function.body.len() => lines.code(&result),
                    _ => self.statement(statement, lines),
                }
            }
        });
        this.close(lines);
    }

    fn record(&self, record: &Record, lines: &mut Lines) {
        let name = self.private_name(&record.name);
        let fields: Vec<String> = record
            .fields
            .iter()
            .map(|own| format!("{own}: f64"))
            .collect();

        lines.summary(&record.comment);
        lines.code(ALLOW);
        lines.code("#[derive(Clone, Copy)]");
        lines.bracketed(&format!("struct {name} {{ "), &fields.join(", "), " }");
        lines.blank();
        lines.code(ALLOW);
        lines.code(&format!("impl {name} {{"));
        lines.indented(|lines| {
            lines.bracketed("fn new(", &fields.join(", "), ") -> Self {");
            lines.indented(|lines| lines.code(&format!("Self {{ {} }}", record.fields.join(", "))));
            lines.code("}");
        });
        lines.code("}");
    }

    fn stored(&self, name: &str, values: &str, lines: &mut Lines) {
        lines.code(ALLOW);
        lines.bracketed(&format!("static {name}: &[f64] = &["), values, "];");
    }

    fn file(&self, sections: &Sections) -> String {
        sections.joined("\n")
    }
}
