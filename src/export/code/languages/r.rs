//! R. A comparison with NaN gives NA there, which the code takes for false wherever it negates or branches.

use super::RENAMED_KEYWORDS;
use crate::export::code::dialect::{
    Blocks, Dialect, Phrase, Precedence, Sections, Words, common_statement, common_term,
};
use crate::export::code::identifiers::is_among;
use crate::export::code::lines::Lines;
use crate::export::code::scopes::count_by_hand;
use crate::export::code::tree::{
    Dispatch, Function, Mode, Operator, Outcome, Role, Statement, Term,
};

const WORDS: Words = Words {
    comment: "#",
    prefix: "divgeo_",
    infinity: "Inf",
    nan: "NaN",
    pi: "pi",
    truths: ["FALSE", "TRUE"],
    terminator: "",
    blocks: Blocks::Braces,
    support: include_str!("../support/r.R"),
};

/// R's parser may be a unit out in the last place of a decimal that is longer than this.
const LONGEST_EXACT_DECIMAL: usize = 12;

pub(super) struct R {
    mode: Mode,
}

impl R {
    pub(super) fn new() -> Self {
        Self {
            mode: Mode::Elementwise,
        }
    }

    /// `test`, with NA as false.
    fn decided(&self, test: &Term) -> Term {
        match test {
            Term::Not(_) | Term::Truth(_) => test.clone(),
            _ if self.mode == Mode::Scalar => Term::native("isTRUE", test.clone()),
            _ => Term::private("holds", vec![test.clone()]),
        }
    }

    fn dispatch(&self, dispatch: &Dispatch, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        let list =
            |items: Vec<String>| (!items.is_empty()).then(|| format!("list({})", items.join(", ")));
        let functions =
            |names: &[String]| list(names.iter().map(|own| self.private_name(own)).collect());

        // R's arrays have the first index fastest.
        let shape = dispatch.shape;
        let reversed = |place: usize| {
            let digits = std::iter::successors(Some(place), |rest| Some(rest / shape.dimension));
            digits.take(shape.order).fold(0, |flat, rest| {
                flat * shape.dimension + rest % shape.dimension
            })
        };
        let layout: Vec<String> = (0..shape.size())
            .map(|place| (dispatch.layout[reversed(place)] + 1).to_string())
            .collect();
        let lengths = vec![shape.dimension.to_string(); shape.order].join(", ");

        let arguments = [
            (
                "arguments",
                Some(format!("list({})", this.listed(&dispatch.arguments))),
            ),
            ("columns", list(this.texts(&dispatch.columns))),
            (
                "conditions",
                dispatch
                    .conditions
                    .as_ref()
                    .map(|own| self.private_name(own)),
            ),
            (
                "support",
                dispatch.support.as_ref().map(|own| self.private_name(own)),
            ),
            ("forms", functions(&dispatch.forms)),
            ("extended", functions(&dispatch.extended)),
            (
                "layout",
                (shape.order > 0).then(|| format!("array(c({}), c({lengths}))", layout.join(", "))),
            ),
        ];
        let given: Vec<String> = arguments
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name} = {}", value?)))
            .collect();
        lines.one_to_a_line("divgeo_evaluate(", &given, ")");
    }
}

/// A positive normal double in hexadecimal, which is read back exactly.
fn hexadecimal(value: f64) -> String {
    let fraction = value.to_bits() & ((1 << 52) - 1);
    let exponent = (value.to_bits() >> 52).cast_signed() - 1023;
    let digits = format!("1.{fraction:013x}");
    format!(
        "0x{}p{exponent}",
        digits.trim_end_matches('0').trim_end_matches('.')
    )
}

impl Dialect for R {
    fn words(&self) -> &Words {
        &WORDS
    }

    fn reserves(&self, word: &str) -> bool {
        is_among(word, RENAMED_KEYWORDS)
    }

    fn public_name(&self, routine: &str) -> String {
        // Base R has a function of this name.
        if routine == "gamma" {
            "connection_gamma".into()
        } else {
            routine.into()
        }
    }

    fn primitive(&self, name: &str) -> String {
        match (name, self.mode) {
            ("min" | "max", Mode::Elementwise) => format!("p{name}.int"),
            ("exp2", _) => self.private_name(name),
            _ => name.into(),
        }
    }

    fn term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        match (term, self.mode) {
            (Term::Number(value), _) if value.is_finite() && value.is_sign_positive() => {
                let decimal = common_term(self, term).text;
                let is_doubtful = decimal.len() > LONGEST_EXACT_DECIMAL
                    || decimal.contains('e') && value.log2().fract() == 0.0;
                if self.mode == Mode::Scalar && is_doubtful && value.is_normal() {
                    return Phrase::atom(hexadecimal(*value));
                }
                Phrase::atom(decimal.trim_end_matches(".0"))
            }
            (Term::Not(test), _) => Phrase::new(
                Precedence::Not,
                format!("!{}", this.operand(&self.decided(test), Precedence::Atom)),
            ),
            (Term::Binary(Operator::Power, sides), _) => this.raised("^", sides),
            (Term::Binary(Operator::And, sides), Mode::Elementwise) => {
                this.infix("&", Precedence::And, sides)
            }
            (Term::Binary(Operator::Or, sides), Mode::Elementwise) => {
                this.infix("|", Precedence::Or, sides)
            }
            (Term::Choice(parts), Mode::Elementwise) => this.call("divgeo_where", &parts[..]),
            (Term::Choice(parts), Mode::Scalar) => {
                let test = this.text(&self.decided(&parts[0]));
                let [yes, no] = [&parts[1], &parts[2]].map(|own| this.operand(own, Precedence::Or));
                Phrase::new(Precedence::Choice, format!("if ({test}) {yes} else {no}"))
            }
            (Term::Construct(record, values), _) => {
                let fields = record.fields.iter().zip(values);
                let fields: Vec<String> = fields
                    .map(|(name, value)| format!("{name} = {}", this.text(value)))
                    .collect();
                Phrase::atom(format!("list({})", fields.join(", ")))
            }
            (Term::Field { of, name, .. }, _) => {
                Phrase::atom(format!("{}${name}", this.operand(of, Precedence::Atom)))
            }
            _ => common_term(self, term),
        }
    }

    fn statement(&self, statement: &Statement, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match statement {
            Statement::Assign { target, value, .. } => {
                lines.code(&format!("{} <- {}", target.name, this.text(value)))
            }
            Statement::Table { name, values } => {
                lines.bracketed(&format!("{name} <- c("), &this.numbers(values), ")")
            }
            Statement::Return(value) => lines.code(&format!("return({})", this.text(value))),
            Statement::Each { item, table, body } => {
                this.block(&format!("for ({item} in {table}) {{"), body, lines)
            }
            Statement::Rows { row, column, body } => {
                this.block(
                    &format!("for ({row} in seq_along({column})) {{"),
                    body,
                    lines,
                );
            }
            _ => common_statement(self, statement, lines),
        }
    }

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match outcome {
            Outcome::Refuse(_) => lines.code("return(NULL)"),
            Outcome::Accept(_, entries) => lines.bracketed("c(", &this.listed(entries), ")"),
            Outcome::AcceptWhere(accepted, entries) => {
                let open = format!("list(accepted = {}, entries = list(", this.text(accepted));
                lines.one_to_a_line(&open, &this.texts(entries), "))");
            }
            Outcome::Dispatch(dispatch) => self.dispatch(dispatch, lines),
            Outcome::Fill(..) | Outcome::Attempt { .. } => {
                unreachable!("the support tries the forms")
            }
        }
    }

    fn function(&self, mut function: Function, lines: &mut Lines) {
        let inner = Self {
            mode: function.mode,
        };
        let this: &dyn Dialect = &inner;
        count_by_hand(&mut function.body);
        inner.decide_tests(&mut function.body);

        let name = match function.role {
            Role::Public(_) => function.name.clone(),
            _ => self.private_name(&function.name),
        };
        let parameters: Vec<&str> = function.parameters.iter().map(|own| &*own.name).collect();
        lines.summary(&function.comment);
        lines.opening(&format!("{name} <- function({}) {{", parameters.join(", ")));
        match function.body.split_last() {
            Some((Statement::Return(value), rest)) => {
                this.body(rest, lines);
                lines.indented(|lines| lines.code(&this.text(value)));
            }
            _ => this.body(&function.body, lines),
        }
        this.close(lines);
    }

    fn stored(&self, name: &str, values: &str, lines: &mut Lines) {
        lines.bracketed(&format!("{name} <- c("), values, ")");
    }

    fn margins(&self) -> [usize; 2] {
        [1, 0]
    }

    fn file(&self, sections: &Sections) -> String {
        let mut text = sections.public.join("\n");
        text += "\n# The rest is in an environment that only the functions above can see.\n";
        for name in &sections.public_names {
            text += &format!("environment({name}) <-\n");
        }
        let private = sections.private().join("\n");
        format!(
            "{text}local(envir = new.env(parent = asNamespace(\"stats\")), {{\n{private}\n    environment()\n}})\n"
        )
    }
}

impl R {
    /// Makes the test of each `if` and `while` one truth that is not NA. On arrays it must hold for all elements.
    fn decide_tests(&self, block: &mut [Statement]) {
        for statement in block {
            if let Statement::If { test, .. } | Statement::While { test, .. } = statement {
                *test = match self.mode {
                    Mode::Scalar => self.decided(test),
                    Mode::Elementwise => Term::native("isTRUE", Term::native("all", test.clone())),
                };
            }
            statement
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.decide_tests(inner));
        }
    }
}
