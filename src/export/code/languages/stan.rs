//! Stan, from version 2.33. A record is a tuple, since an array of data cannot be returned as one of parameters.

use super::square;
use crate::export::code::dialect::{
    Blocks, Dialect, Phrase, Precedence, Sections, Words, common_statement, common_term,
};
use crate::export::code::identifiers::is_among;
use crate::export::code::lines::Lines;
use crate::export::code::scopes::{count_by_hand, declare};
use crate::export::functions::Function as Exported;

use crate::export::code::tree::{
    Binding, Function, Mode, Operator, Outcome, Role, Shape, Statement, Term, Type, Variable,
    targets,
};

const WORDS: Words = Words {
    comment: "//",
    prefix: "divgeo_",
    infinity: "positive_infinity()",
    nan: "not_a_number()",
    pi: "pi()",
    truths: ["0", "1"],
    terminator: ";",
    blocks: Blocks::Braces,
    support: include_str!("../support/stan.stan"),
};

/// The keywords and types, the words kept for later versions, and the functions that the code may call.
const RESERVED: &str = "for in while repeat until if then else true false target break continue return print reject \
    fatal_error profile get_lp increment_log_prob jacobian functions data transformed parameters model generated \
    quantities void int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix array \
    tuple simplex unit_vector sum_to_zero_vector sum_to_zero_matrix ordered positive_ordered cholesky_factor_corr \
    cholesky_factor_cov corr_matrix cov_matrix column_stochastic_matrix row_stochastic_matrix lower upper offset \
    multiplier var fvar struct typedef export auto extern static T pi e sqrt2 log10 not_a_number positive_infinity \
    negative_infinity machine_precision is_nan rows rep_vector rep_matrix rep_array pow abs floor sqrt exp exp2 expm1 \
    log log2 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh lgamma tgamma digamma trigamma erf erfc \
    gamma_p inc_beta";

/// The endings that give a name a meaning.
const SUFFIXES: &str = "lp rng lpdf lupdf lpmf lupmf cdf lcdf  lccdf jacobian";

pub(super) struct Stan;

impl Stan {
    fn kind(&self, kind: &Type) -> String {
        match kind {
            Type::Number => "real".into(),
            Type::Truth => "int".into(),
            Type::Record(record) => {
                format!("tuple({})", vec!["real"; record.fields.len()].join(", "))
            }
            Type::Column => "vector".into(),
        }
    }

    fn declared(&self, variable: &Variable) -> String {
        format!("{} {}", self.kind(&variable.kind), variable.name)
    }

    /// Defines a form through which no gradient flows, as its values and their central differences.
    fn with_gradient(&self, mut form: Function, shape: Shape, lines: &mut Lines) {
        let flat = Shape {
            order: 1,
            dimension: shape.size(),
        };
        let inner = format!("{}_values", form.name);
        let values = |moved: &str, sign: &str| {
            let argument = |own: &Variable| match own.name == moved {
                true => format!("{moved} {sign} divgeo_step({moved})"),
                false => own.name.clone(),
            };
            let arguments: Vec<String> = form.parameters.iter().map(argument).collect();
            format!("{}({})", self.private_name(&inner), arguments.join(", "))
        };

        self.open(&form, lines);
        lines.indented(|lines| {
            lines.code(&format!(
                "{} divgeo_entries = {};",
                sized_type(flat),
                values("", "")
            ));
            lines.code(&format!(
                "if (is_nan(divgeo_entries[1])) return {};",
                filled(shape, WORDS.nan)
            ));
            for Variable { name, .. } in form
                .parameters
                .iter()
                .filter(|own| own.kind == Type::Number)
            {
                let [above, below] = ["+", "-"].map(|sign| values(name, sign));
                lines.code(&format!(
                    "divgeo_entries += divgeo_tangent({name}, {above}, {below});"
                ));
            }
            let entries = (1..=shape.size()).map(|place| Term::Element {
                column: "divgeo_entries".into(),
                row: place.to_string(),
            });
            self.outcome(&Outcome::Accept(shape, entries.collect()), lines);
        });
        lines.code("}");
        lines.blank();

        reshape(&mut form.body, flat);
        let comment = "Its entries in one vector, without a gradient.".into();
        self.define(
            Function {
                name: inner,
                comment,
                role: Role::LaterForm(flat),
                ..form
            },
            lines,
        );
    }

    /// Writes the comment and the signature.
    fn open(&self, function: &Function, lines: &mut Lines) {
        lines.summary(&function.comment);

        let private = self.private_name(&function.name);
        let head = match &function.role {
            Role::Public(shape) => format!("{} {}", unsized_type(*shape), function.name),
            Role::FirstForm(shape) | Role::LaterForm(shape) => {
                format!("{} {private}", unsized_type(*shape))
            }
            Role::Helper(kind @ Type::Record(_)) => {
                lines.code(&self.kind(kind));
                private
            }
            Role::Helper(kind) => format!("{} {private}", self.kind(kind)),
        };

        let parameters: Vec<String> = function
            .parameters
            .iter()
            .map(|own| self.declared(own))
            .collect();

        lines.one_to_a_line(&format!("{head}("), &parameters, ") {");
    }

    fn define(&self, mut function: Function, lines: &mut Lines) {
        let this: &dyn Dialect = self;

        // An argument cannot be assigned to, so a copy is.
        let assigned: Vec<Variable> = targets(&function.body).into_iter().cloned().collect();
        for parameter in function
            .parameters
            .iter_mut()
            .filter(|own| assigned.contains(own))
        {
            let given =
                self.private_name(&format!("given_{}", parameter.name.trim_end_matches('_')));
            let copy = Statement::assign(
                &parameter.name,
                parameter.kind.clone(),
                Term::variable(&given),
            );
            function.body.insert(0, copy);
            parameter.name = given;
        }
        count_by_hand(&mut function.body);
        declare(&function.parameters, &mut function.body);

        self.open(&function, lines);
        if let Role::Public(shape) = function.role {
            lines.indented(|lines| {
                lines.code(&format!("{} divgeo_entries;", sized_type(shape)));
                if let Some(test) = function.unequal_lengths(|name| format!("rows({name})")) {
                    lines.opening(&format!("if ({test}) {{"));
                    lines.indented(|lines| lines.code("reject(\"the columns differ in length\");"));
                    lines.code("}");
                }
            });
        }
        this.body(&function.body, lines);
        this.close(lines);
    }
}

/// Makes a form give its entries in another shape.
fn reshape(block: &mut [Statement], shape: Shape) {
    for statement in block {
        if let Statement::Finish(Outcome::Refuse(own) | Outcome::Accept(own, _)) = statement {
            *own = shape;
        }
        statement
            .blocks_mut()
            .into_iter()
            .for_each(|inner| reshape(inner, shape));
    }
}

fn has_suffix(name: &str) -> bool {
    name.rsplit_once('_')
        .is_some_and(|(_, ending)| is_among(ending, SUFFIXES))
}

/// The type of an array, as a function's result.
fn unsized_type(shape: Shape) -> String {
    match shape.order {
        0 => "real".into(),
        1 => "vector".into(),
        2 => "matrix".into(),
        order => format!("array[{}] real", ",".repeat(order - 1)),
    }
}

/// The type of an array, as a variable.
fn sized_type(shape: Shape) -> String {
    let lengths = vec![shape.dimension.to_string(); shape.order].join(", ");
    match shape.order {
        0 => "real".into(),
        1 | 2 => format!("{}[{lengths}]", unsized_type(shape)),
        _ => format!("array[{lengths}] real"),
    }
}

/// An array with `value` everywhere.
fn filled(shape: Shape, value: &str) -> String {
    let length = shape.dimension;
    match shape.order {
        0 => value.into(),
        1 => format!("rep_vector({value}, {length})"),
        2 => format!("rep_matrix({value}, {length}, {length})"),
        order => (0..order).fold(value.into(), |inner, _| {
            format!("rep_array({inner}, {length})")
        }),
    }
}

impl Dialect for Stan {
    fn words(&self) -> &Words {
        &WORDS
    }

    fn reserves(&self, word: &str) -> bool {
        // A variable cannot have the name of a function in the file.
        is_among(word, RESERVED) || has_suffix(word) || word.parse::<Exported>().is_ok()
    }

    fn private_name(&self, name: &str) -> String {
        let name = format!("{}{name}", WORDS.prefix);
        if has_suffix(&name) { name + "_" } else { name }
    }

    fn primitive(&self, name: &str) -> String {
        match name {
            "min" | "max" | "exp" | "expm1" | "sinh" | "cosh" | "sqrt" | "log" | "log1p"
            | "acosh" | "atanh" => self.private_name(name),
            _ => name.into(),
        }
    }

    fn term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        match term {
            Term::Stored(name) => this.call(&self.private_name(name), &[]),
            Term::Binary(Operator::Power, sides) => this.raised("^", sides),
            Term::Construct(_, values) => this.call("", values),
            Term::Field { of, index, .. } => Phrase::atom(format!(
                "{}.{}",
                this.operand(of, Precedence::Atom),
                index + 1
            )),
            _ => common_term(self, term),
        }
    }

    fn statement(&self, statement: &Statement, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match statement {
            Statement::Declare(variable) => lines.code(&format!("{};", self.declared(variable))),
            // The type of a record takes most of a line.
            Statement::Assign {
                target:
                    target @ Variable {
                        kind: Type::Record(_),
                        ..
                    },
                binding: Binding::Constant | Binding::Variable,
                value,
            } => {
                lines.code(&format!("{};", self.declared(target)));
                lines.code(&format!("{} = {};", target.name, this.text(value)));
            }
            Statement::Assign { target, value, .. } if target.kind == Type::Column => {
                lines.code(&format!(
                    "vector[rows({0})] {1} = {0};",
                    this.text(value),
                    target.name
                ));
            }
            Statement::Assign {
                target,
                binding: Binding::Constant | Binding::Variable,
                value,
            } => {
                lines.code(&format!(
                    "{} = {};",
                    self.declared(target),
                    this.text(value)
                ));
            }
            Statement::Table { name, values } => {
                lines.bracketed(
                    &format!("array[{}] real {name} = {{", values.len()),
                    &this.numbers(values),
                    "};",
                );
            }
            Statement::Each { item, table, body } => {
                this.block(&format!("for ({item} in {table}) {{"), body, lines)
            }
            Statement::Rows { row, column, body } => {
                this.block(&format!("for ({row} in 1:rows({column})) {{"), body, lines);
            }
            _ => common_statement(self, statement, lines),
        }
    }

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        let result = match outcome {
            Outcome::Refuse(shape) => filled(*shape, WORDS.nan),
            Outcome::Fill(shape, value) => filled(*shape, &this.numbers(&[*value])),
            // Square brackets make a row vector or a matrix, and braces an array.
            Outcome::Accept(shape, entries) => match shape.order {
                1 => square(&this.texts(entries)) + "'",
                0 | 2 => shape.nested(&this.texts(entries), &square),
                _ => shape.nested(&this.texts(entries), &|items| {
                    format!("{{{}}}", items.join(", "))
                }),
            },
            Outcome::Attempt {
                shape,
                form,
                arguments,
                ..
            } => {
                let first = if shape.order == 0 {
                    String::new()
                } else {
                    square(&vec!["1".into(); shape.order])
                };
                lines.code(&format!(
                    "divgeo_entries = {};",
                    this.call(&self.private_name(form), arguments).text
                ));
                return lines.code(&format!(
                    "if (!is_nan(divgeo_entries{first})) return divgeo_entries;"
                ));
            }
            Outcome::AcceptWhere(..) | Outcome::Dispatch(_) => {
                unreachable!("Stan has no arrays of points")
            }
        };
        lines.code(&format!("return {result};"));
    }

    fn function(&self, mut function: Function, lines: &mut Lines) {
        // The results of a quadrature are the only records in a form that is in doubles.
        let has_records =
            (targets(&function.body).iter()).any(|own| matches!(own.kind, Type::Record(_)));
        match (&function.role, function.mode) {
            // The outermost nodes overflow, and a NaN that is dropped would still spoil the gradient.
            (&Role::FirstForm(shape) | &Role::LaterForm(shape), Mode::Elementwise)
                if has_records =>
            {
                let numbers = function
                    .parameters
                    .iter()
                    .filter(|own| own.kind == Type::Number);
                let frozen = numbers.map(|Variable { name, .. }| {
                    let value = Term::private("frozen", vec![Term::variable(name)]);
                    Statement::assign(name, Type::Number, value)
                });
                function.body.splice(..0, frozen);
                self.with_gradient(function, shape, lines)
            }
            (&Role::FirstForm(shape) | &Role::LaterForm(shape), Mode::Scalar) => {
                self.with_gradient(function, shape, lines)
            }
            _ => self.define(function, lines),
        }
    }

    fn stored(&self, name: &str, values: &str, lines: &mut Lines) {
        lines.code(&format!("vector {name}() {{"));
        lines.indented(|lines| lines.bracketed("return [", values, "]';"));
        lines.code("}");
    }

    fn margins(&self) -> [usize; 2] {
        [1, 1]
    }

    fn file(&self, sections: &Sections) -> String {
        format!("functions {{\n{}}}\n", sections.joined("\n"))
    }
}
