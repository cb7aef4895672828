//! Julia. Only the public functions name any type, so that dual numbers pass through.

use super::tuple;
use crate::export::code::dialect::{
    Blocks, Dialect, Phrase, Sections, Words, common_statement, common_term,
};
use crate::export::code::identifiers::is_among;
use crate::export::code::lines::Lines;
use crate::export::code::scopes::{count_by_hand, declare};
use crate::export::code::tree::{
    Function, Mode, Operator, Outcome, Role, Shape, Statement, Term, Type, Variable,
};

const WORDS: Words = Words {
    comment: "#",
    prefix: "divgeo_",
    infinity: "Inf",
    nan: "NaN",
    pi: "3.141592653589793",
    truths: ["false", "true"],
    terminator: "",
    blocks: Blocks::End,
    support: include_str!("../support/julia.jl"),
};

/// The keywords, and the names in Base that the code uses.
const RESERVED: &str = "baremodule begin break catch const continue do else elseif end export false finally for \
    function global if import let local macro module quote return struct true try using while abstract mutable \
    primitive type public outer where in isa as ccall cglobal new nothing Inf NaN Base Core Main Real Float64 AbstractVector \
    DimensionMismatch throw length eachindex fill abs min max floor exp exp2 expm1 atan sinh cosh tanh asinh sign";

pub(super) struct Julia;

fn lengths(shape: Shape) -> String {
    tuple(&vec![shape.dimension.to_string(); shape.order])
}

impl Dialect for Julia {
    fn words(&self) -> &Words {
        &WORDS
    }

    fn reserves(&self, word: &str) -> bool {
        is_among(word, RESERVED)
    }

    fn primitive(&self, name: &str) -> String {
        match name {
            "abs" | "min" | "max" | "floor" | "exp" | "exp2" | "expm1" | "atan" | "sinh"
            | "cosh" | "tanh" | "asinh" => name.into(),
            // Base would throw an error outside their domains.
            _ => self.private_name(name),
        }
    }

    fn term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        match term {
            Term::Binary(Operator::Power, sides) => this.call("divgeo_pow", &sides[..]),
            Term::Construct(record, values) => {
                let fields = record.fields.iter().zip(values);
                let fields: Vec<String> = fields
                    .map(|(name, value)| format!("{name} = {}", this.text(value)))
                    .collect();
                Phrase::atom(tuple(&fields))
            }
            _ => common_term(self, term),
        }
    }

    fn statement(&self, statement: &Statement, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match statement {
            Statement::Table { name, values } => {
                lines.bracketed(&format!("{name} = ("), &(this.numbers(values) + ","), ")")
            }
            Statement::Each { item, table, body } => {
                this.block(&format!("for {item} in {table}"), body, lines)
            }
            Statement::Rows { row, column, body } => {
                this.block(&format!("for {row} in eachindex({column})"), body, lines)
            }
            _ => common_statement(self, statement, lines),
        }
    }

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        let result = match outcome {
            Outcome::Refuse(_) => "nothing".into(),
            Outcome::Accept(shape, entries) if shape.order == 0 => this.listed(entries),
            Outcome::Accept(shape, entries) => format!(
                "divgeo_array({}, {})",
                lengths(*shape),
                this.listed(entries)
            ),
            Outcome::Fill(shape, value) if shape.order == 0 => this.numbers(&[*value]),
            Outcome::Fill(shape, value) => {
                format!("fill({}, {})", this.numbers(&[*value]), lengths(*shape))
            }
            Outcome::Attempt {
                form, arguments, ..
            } => {
                lines.code(&format!(
                    "divgeo_entries = {}",
                    this.call(&self.private_name(form), arguments).text
                ));
                return lines.code("divgeo_entries === nothing || return divgeo_entries");
            }
            Outcome::AcceptWhere(..) | Outcome::Dispatch(_) => {
                unreachable!("Julia broadcasts by itself")
            }
        };
        lines.code(&format!("return {result}"));
    }

    fn function(&self, mut function: Function, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        count_by_hand(&mut function.body);
        declare(&function.parameters, &mut function.body);

        if !matches!(function.role, Role::Public(_)) {
            let names: Vec<&str> = function.parameters.iter().map(|own| &*own.name).collect();
            lines.summary(&function.comment);
            let opening = format!(
                "function {}({})",
                self.private_name(&function.name),
                names.join(", ")
            );
            if function.mode == Mode::Scalar && !matches!(function.role, Role::Helper(_)) {
                // A dual number is an error here, where it would otherwise come back with a slope of 0.
                for Variable { name, .. } in function
                    .parameters
                    .iter()
                    .rev()
                    .filter(|own| own.kind == Type::Number)
                {
                    let converted = Term::native("Float64", Term::variable(name));
                    function
                        .body
                        .insert(0, Statement::assign(name, Type::Number, converted));
                }
            }
            return this.block(&opening, &function.body, lines);
        }

        let typed = |own: &Variable| match own.kind {
            Type::Column => format!("{}::AbstractVector{{<:Real}}", own.name),
            _ => format!("{}::Real", own.name),
        };
        let parameters: Vec<String> = function.parameters.iter().map(typed).collect();
        if !function.comment.is_empty() {
            lines.code("\"\"\"");
            lines.marked("", &function.comment.replace('$', " "));
            lines.code("\"\"\"");
        }
        lines.opening(&format!(
            "function {}({})",
            function.name,
            parameters.join(", ")
        ));
        lines.indented(|lines| {
            if let Some(test) = function.unequal_lengths(|name| format!("length({name})")) {
                lines.opening(&format!("if {test}"));
                lines.indented(|lines| {
                    lines.code("throw(DimensionMismatch(\"the columns differ in length\"))")
                });
                lines.code("end");
            }
            for Variable { name, .. } in &function.parameters {
                lines.code(&format!("{name} = divgeo_widened({name})"));
            }
        });
        this.body(&function.body, lines);
        this.close(lines);
    }

    fn stored(&self, name: &str, values: &str, lines: &mut Lines) {
        lines.bracketed(&format!("const {name} = ["), values, "]");
    }

    fn file(&self, sections: &Sections) -> String {
        sections.joined("\n")
    }
}
