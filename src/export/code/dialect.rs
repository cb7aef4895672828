//! What a language must say of itself, and the way of writing the tree that most languages share.

use super::lines::Lines;
use super::tree::{Callee, Function, Operator, Outcome, Record, Statement, Term};
use crate::expr::Comparison;

/// How tightly an expression holds together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Choice,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

/// The text of an expression.
pub(super) struct Phrase {
    pub text: String,
    pub precedence: Precedence,
}

impl Phrase {
    pub(super) fn new(precedence: Precedence, text: String) -> Self {
        Self { text, precedence }
    }

    pub(super) fn atom(text: impl Into<String>) -> Self {
        Self::new(Precedence::Atom, text.into())
    }

    /// Its text, in parentheses if it holds less tightly than `least`.
    pub(super) fn at_least(self, least: Precedence) -> String {
        if self.precedence >= least {
            self.text
        } else {
            format!("({})", self.text)
        }
    }
}

/// The words in which languages differ most plainly.
pub(super) struct Words {
    pub comment: &'static str,
    /// What begins the name of all that is private to the file. No identifier made from a user's name has it.
    pub prefix: &'static str,
    pub infinity: &'static str,
    pub nan: &'static str,
    pub pi: &'static str,
    /// False, and then true.
    pub truths: [&'static str; 2],
    /// What ends a statement.
    pub terminator: &'static str,
    pub blocks: Blocks,
    /// The definitions that its code may need beside the library's, with a blank line after each.
    pub support: &'static str,
}

/// How the blocks of `if` and `while` are marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blocks {
    /// `if (test) {`
    Braces,
    /// `if test {`
    BareBraces,
    /// `if test`, and then `end`.
    End,
    /// `if test:`
    Colon,
}

/// A function, and the text that defines it.
pub(super) struct Definition {
    pub text: String,
    pub function: Function,
}

/// All that a file defines, as text.
#[derive(Default)]
pub(super) struct Sections {
    pub public_names: Vec<String>,
    pub public: Vec<String>,
    pub forms: Vec<Definition>,
    pub stored: Vec<String>,
    pub support: Vec<String>,
    pub records: Vec<String>,
    /// Each comes after those that it calls.
    pub library: Vec<Definition>,
}

impl Sections {
    /// What is private, in the order for a language that needs no declarations.
    pub(super) fn private(&self) -> Vec<&str> {
        let forms = self.forms.iter().map(|own| &own.text);
        let library = self.library.iter().map(|own| &own.text);
        let all = forms
            .chain(&self.stored)
            .chain(&self.support)
            .chain(&self.records)
            .chain(library);
        all.map(String::as_str).collect()
    }

    /// All of them, with `gap` between.
    pub(super) fn joined(&self, gap: &str) -> String {
        let public = self.public.iter().map(String::as_str);
        public.chain(self.private()).collect::<Vec<_>>().join(gap)
    }
}

/// One language's way of writing. [`Dialect::term`] and [`Dialect::statement`] leave what they share with other
/// languages to [`common_term`] and [`common_statement`].
pub(super) trait Dialect {
    fn words(&self) -> &Words;

    /// Whether a variable may not have this name.
    fn reserves(&self, word: &str) -> bool;

    /// The name of the function for a routine.
    fn public_name(&self, routine: &str) -> String {
        routine.into()
    }

    fn private_name(&self, name: &str) -> String {
        format!("{}{name}", self.words().prefix)
    }

    /// The name by which one of the [primitives](super::tree::primitive) is called.
    fn primitive(&self, name: &str) -> String;

    fn term(&self, term: &Term) -> Phrase;

    fn statement(&self, statement: &Statement, lines: &mut Lines);

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines);

    fn function(&self, function: Function, lines: &mut Lines);

    /// Defines a record's type, if the language needs that.
    fn record(&self, _record: &Record, _lines: &mut Lines) {}

    /// Defines a column, of which `values` has the numbers with commas between.
    fn stored(&self, name: &str, values: &str, lines: &mut Lines);

    /// The definition of a private name that is in neither the library nor the support.
    fn other_definition(&self, _name: &str) -> Option<String> {
        None
    }

    /// How many levels a definition is indented by, if it is private, and if it is public.
    fn margins(&self) -> [usize; 2] {
        [0, 0]
    }

    /// All that follows the header.
    fn file(&self, sections: &Sections) -> String;
}

impl dyn Dialect + '_ {
    pub(super) fn text(&self, term: &Term) -> String {
        self.term(term).text
    }

    pub(super) fn texts(&self, terms: &[Term]) -> Vec<String> {
        terms.iter().map(|term| self.text(term)).collect()
    }

    /// `terms`, with commas between.
    pub(super) fn listed(&self, terms: &[Term]) -> String {
        self.texts(terms).join(", ")
    }

    /// `values`, with commas between.
    pub(super) fn numbers(&self, values: &[f64]) -> String {
        self.listed(&values.iter().copied().map(Term::Number).collect::<Vec<_>>())
    }

    pub(super) fn operand(&self, term: &Term, least: Precedence) -> String {
        self.term(term).at_least(least)
    }

    pub(super) fn call(&self, name: &str, arguments: &[Term]) -> Phrase {
        Phrase::atom(format!("{name}({})", self.listed(arguments)))
    }

    /// `left operator right`, grouped from the left.
    pub(super) fn infix(
        &self,
        operator: &str,
        precedence: Precedence,
        sides: &[Term; 2],
    ) -> Phrase {
        // C's compilers want parentheses about `&&` inside `||`.
        let [least_left, least_right] = match precedence {
            Precedence::Or | Precedence::And => [precedence, Precedence::Not],
            Precedence::Comparison => [Precedence::Sum; 2],
            Precedence::Sum => [Precedence::Sum, Precedence::Product],
            _ => [Precedence::Product, Precedence::Sign],
        };
        let left = self.term(&sides[0]);
        let is_mixed = precedence == Precedence::Or && left.precedence == Precedence::And;
        let left = left.at_least(if is_mixed {
            Precedence::Not
        } else {
            least_left
        });
        let right = self.operand(&sides[1], least_right);
        Phrase::new(precedence, format!("{left} {operator} {right}"))
    }

    /// A power by an operator.
    pub(super) fn raised(&self, operator: &str, sides: &[Term; 2]) -> Phrase {
        let [base, exponent] = sides
            .each_ref()
            .map(|side| self.operand(side, Precedence::Atom));
        Phrase::new(Precedence::Power, format!("{base}{operator}{exponent}"))
    }

    pub(super) fn body(&self, block: &[Statement], lines: &mut Lines) {
        lines.indented(|lines| block.iter().for_each(|own| self.statement(own, lines)));
    }

    /// `opening`, the statements of `block`, and what closes them.
    pub(super) fn block(&self, opening: &str, block: &[Statement], lines: &mut Lines) {
        lines.opening(opening);
        self.body(block, lines);
        self.close(lines);
    }

    pub(super) fn close(&self, lines: &mut Lines) {
        match self.words().blocks {
            Blocks::Braces | Blocks::BareBraces => lines.code("}"),
            Blocks::End => lines.code("end"),
            Blocks::Colon => {}
        }
    }

    /// The line that opens a block with `keyword` and `test`.
    fn opening(&self, keyword: &str, test: &Term, lines: &Lines) -> String {
        let test = self.text(test);
        match self.words().blocks {
            Blocks::Braces => format!("{keyword} ({test}) {{"),
            Blocks::BareBraces => format!("{keyword} {test} {{"),
            Blocks::End => format!("{keyword} {test}"),
            Blocks::Colon if lines.fits(&format!("{keyword} {test}:")) => {
                format!("{keyword} {test}:")
            }
            Blocks::Colon => format!("{keyword} ({test}):"),
        }
    }

    fn branches(
        &self,
        test: &Term,
        then: &[Statement],
        otherwise: &[Statement],
        lines: &mut Lines,
    ) {
        let [else_if, last] = match self.words().blocks {
            Blocks::Braces | Blocks::BareBraces => ["} else if", "} else {"],
            Blocks::End => ["elseif", "else"],
            Blocks::Colon => ["elif", "else:"],
        };
        lines.opening(&self.opening("if", test, lines));
        self.body(then, lines);

        let mut rest = otherwise;
        while let [
            Statement::If {
                test,
                then,
                otherwise,
            },
        ] = rest
        {
            lines.opening(&self.opening(else_if, test, lines));
            self.body(then, lines);
            rest = otherwise;
        }
        if !rest.is_empty() {
            lines.code(last);
            self.body(rest, lines);
        }
        self.close(lines);
    }
}

/// `term` in the manner of C.
pub(super) fn common_term(dialect: &dyn Dialect, term: &Term) -> Phrase {
    match term {
        Term::Number(value) => number(dialect, *value),
        Term::Truth(truth) => Phrase::atom(dialect.words().truths[usize::from(*truth)]),
        Term::Variable(name) => Phrase::atom(name),
        Term::Element { column, row } => Phrase::atom(format!("{column}[{row}]")),
        Term::Stored(name) => Phrase::atom(dialect.private_name(name)),
        Term::Negation(operand) => negated(dialect.term(operand)),
        Term::Not(operand) => {
            let operand = dialect.operand(operand, Precedence::Atom);
            Phrase::new(Precedence::Not, format!("!{operand}"))
        }
        Term::Binary(operator, sides) => match operator {
            Operator::Add => dialect.infix("+", Precedence::Sum, sides),
            Operator::Subtract => dialect.infix("-", Precedence::Sum, sides),
            Operator::Multiply => dialect.infix("*", Precedence::Product, sides),
            Operator::Divide => dialect.infix("/", Precedence::Product, sides),
            Operator::Power => dialect.call("pow", &sides[..]),
            Operator::Compare(how) => {
                dialect.infix(Comparison::text(*how), Precedence::Comparison, sides)
            }
            Operator::And => dialect.infix("&&", Precedence::And, sides),
            Operator::Or => dialect.infix("||", Precedence::Or, sides),
        },
        Term::Choice(parts) => {
            let [test, yes, no] = parts
                .each_ref()
                .map(|own| dialect.operand(own, Precedence::Or));
            Phrase::new(Precedence::Choice, format!("{test} ? {yes} : {no}"))
        }
        Term::Call(callee, arguments) => match callee {
            Callee::Primitive(name) => dialect.call(&dialect.primitive(name), arguments),
            Callee::Private(name) => dialect.call(&dialect.private_name(name), arguments),
            Callee::Native(name) => dialect.call(name, arguments),
            Callee::Pattern(pattern) => Phrase::atom(filled(pattern, &dialect.texts(arguments))),
        },
        Term::Construct(record, values) => {
            dialect.call(&dialect.private_name(&record.name), values)
        }
        Term::Field { of, name, .. } => {
            Phrase::atom(format!("{}.{name}", dialect.operand(of, Precedence::Atom)))
        }
    }
}

/// The statements that every language writes alike, and a plain assignment.
pub(super) fn common_statement(dialect: &dyn Dialect, statement: &Statement, lines: &mut Lines) {
    let end = dialect.words().terminator;
    match statement {
        Statement::Comment(text) => lines.comment(text),
        Statement::Blank => lines.blank(),
        Statement::Declare(_) => {}
        Statement::Assign { target, value, .. } => {
            lines.code(&format!("{} = {}{end}", target.name, dialect.text(value)));
        }
        Statement::Return(value) => lines.code(&format!("return {}{end}", dialect.text(value))),
        Statement::If {
            test,
            then,
            otherwise,
        } => dialect.branches(test, then, otherwise, lines),
        Statement::While { test, body } => {
            dialect.block(&dialect.opening("while", test, lines), body, lines);
        }
        Statement::Break => lines.code(&format!("break{end}")),
        Statement::Finish(outcome) => dialect.outcome(outcome, lines),
        Statement::Table { .. }
        | Statement::Steps { .. }
        | Statement::Each { .. }
        | Statement::Rows { .. } => {
            unreachable!("each language writes its own tables and loops")
        }
    }
}

fn negated(operand: Phrase) -> Phrase {
    // The sign of a product may go on its first factor, since rounding is symmetric.
    if operand.precedence == Precedence::Product && !operand.text.starts_with('-') {
        return Phrase::new(Precedence::Product, format!("-{}", operand.text));
    }
    Phrase::new(
        Precedence::Sign,
        format!("-{}", operand.at_least(Precedence::Power)),
    )
}

fn number(dialect: &dyn Dialect, value: f64) -> Phrase {
    let words = dialect.words();
    match value {
        _ if value.is_nan() => Phrase::atom(words.nan),
        _ if value.is_sign_negative() => negated(dialect.term(&Term::Number(-value))),
        f64::INFINITY => Phrase::atom(words.infinity),
        std::f64::consts::PI => Phrase::atom(words.pi),
        _ => Phrase::atom(decimal(value)),
    }
}

/// The shortest digits that read back as `value`, which no language takes for an integer.
fn decimal(value: f64) -> String {
    /// An exponent must save more characters than this: `1000.0` and `0.001` stay, and `2e5` does not.
    const LEAST_SAVING: usize = 3;

    let plain = format!("{value:?}");
    let scientific = format!("{value:e}");
    if scientific.len() + LEAST_SAVING < plain.len() {
        scientific
    } else {
        plain
    }
}

/// `pattern`, with an argument for each `{index}`.
fn filled(pattern: &str, arguments: &[String]) -> String {
    let mut text = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('{')
        && let Some((index, after)) = after.split_once('}')
        && let Ok(index) = index.parse::<usize>()
    {
        text += before;
        text += &arguments[index];
        rest = after;
    }
    text + rest
}
