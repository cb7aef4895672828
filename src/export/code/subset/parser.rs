//! The definitions and statements of the subset.

use super::terms::Names;
use super::tokens::{self, Line, Tokens};
use super::{Library, Parsed, defined_name, horner};
use crate::export::code::tree::{
    Function, Mode, Operator, Record, Role, Statement, Term, Type, Variable, names_read, targets,
};

/// Adds the definitions of one file to `library`.
pub(super) fn read(text: &str, mode: Mode, library: &mut Library) -> Parsed<()> {
    let lines = tokens::lines(text)?;
    let mut parser = Parser {
        rest: &lines,
        library,
        mode,
        variables: Vec::new(),
    };
    while let Some(line) = parser.rest.split_off_first() {
        parser.definition(line)?;
    }
    Ok(())
}

struct Parser<'a> {
    rest: &'a [Line<'a>],
    library: &'a mut Library,
    mode: Mode,
    /// Those that the current statement can see.
    variables: Vec<Variable>,
}

impl<'a> Parser<'a> {
    fn names(&self) -> Names<'_> {
        Names {
            library: self.library,
            mode: self.mode,
            variables: &self.variables,
        }
    }

    /// The next line, if it is inside the block that `head` opens.
    fn next_under(&mut self, head: &Line) -> Option<&'a Line<'a>> {
        self.rest.first().filter(|line| line.indent > head.indent)?;
        self.rest.split_off_first()
    }

    fn docstring(&mut self) -> String {
        let Some(text) = self.rest.first().and_then(Line::docstring) else {
            return String::new();
        };
        self.rest = &self.rest[1..];
        text
    }

    fn definition(&mut self, line: &'a Line<'a>) -> Parsed<()> {
        let mut tokens = Tokens::of(line);
        self.variables.clear();
        match tokens.take() {
            _ if line.docstring().is_some() => Ok(()),
            "import" | "from" => Ok(()),
            "def" => self.function(line, &mut tokens),
            "class" => self.record(line, &mut tokens),
            name => self.constant(name, line, &mut tokens),
        }
    }

    fn constant(&mut self, name: &str, line: &'a Line<'a>, tokens: &mut Tokens) -> Parsed<()> {
        tokens.expect("=")?;
        let names = self.names();

        let constant = match names.term(tokens) {
            // A record is made only where it is needed, by a function.
            Ok(value @ Term::Construct(..)) => {
                let role = Role::Helper(names.type_of(&value));
                self.add(
                    name,
                    line.comments.join(" "),
                    role,
                    Vec::new(),
                    vec![Statement::Return(value)],
                );
                return tokens.finish();
            }
            Ok(value) => Statement::assign(name, names.type_of(&value), value),
            // What is no expression may be a tuple.
            Err(error) => {
                let mut tokens = Tokens::of(line);
                if !(tokens.eat(name) && tokens.eat("=") && tokens.eat("(")) {
                    return Err(error);
                }
                let values = tokens.list(|tokens| match folded(&names.term(tokens)?) {
                    Some(value) => Ok(value),
                    None => tokens.error("a tuple holds only numbers"),
                })?;
                self.library.constants.push(Statement::Table {
                    name: name.into(),
                    values,
                });
                return tokens.finish();
            }
        };
        self.library.constants.push(constant);
        tokens.finish()
    }

    fn record(&mut self, head: &Line, tokens: &mut Tokens) -> Parsed<()> {
        let name = tokens.take().into();
        ["(", "NamedTuple", ")", ":"]
            .iter()
            .try_for_each(|own| tokens.expect(own))?;
        let comment = self.docstring();

        let mut fields = Vec::new();
        while let Some(line) = self.next_under(head) {
            let mut tokens = Tokens::of(line);
            fields.push(tokens.take().into());
            [":", "float", ""]
                .iter()
                .try_for_each(|own| tokens.expect(own))?;
        }
        self.library.records.push(
            Record {
                name,
                comment,
                fields,
            }
            .into(),
        );
        Ok(())
    }

    fn kind(&self, tokens: &mut Tokens) -> Parsed<Type> {
        match tokens.take() {
            "float" => Ok(Type::Number),
            "bool" => Ok(Type::Truth),
            name if let Some(record) = self.library.record(name) => {
                Ok(Type::Record(record.clone()))
            }
            name => tokens.error(&format!("`{name}` is no type")),
        }
    }

    fn function(&mut self, head: &Line, tokens: &mut Tokens) -> Parsed<()> {
        let name = tokens.take();
        if self.library.function(name).is_some() {
            return tokens.error("the name is taken");
        }

        tokens.expect("(")?;
        let parameters = tokens.list(|tokens| {
            let name = tokens.take();
            tokens.expect(":")?;
            Ok(Variable::new(name, self.kind(tokens)?))
        })?;
        tokens.expect("->")?;
        let role = Role::Helper(self.kind(tokens)?);

        self.variables.clone_from(&parameters);
        let comment = self.docstring();
        let body = self.block(head, tokens)?;
        self.add(name, comment, role, parameters, body);
        Ok(())
    }

    /// Adds a function to the library, with the definitions of its constants before its body.
    fn add(
        &mut self,
        name: &str,
        comment: String,
        role: Role,
        parameters: Vec<Variable>,
        mut body: Vec<Statement>,
    ) {
        // A constant uses only those before it, and a later one of the same name hides it.
        let mut wanted: Vec<String> = names_read(&body).into_iter().map(String::from).collect();
        let assigned = targets(&body);
        wanted.retain(|name| {
            !parameters
                .iter()
                .chain(assigned.iter().copied())
                .any(|own| own.name == *name)
        });
        for constant in self.library.constants.iter().rev() {
            if wanted.iter().any(|name| name == defined_name(constant)) {
                wanted.retain(|name| name != defined_name(constant));
                wanted.extend(
                    names_read(std::slice::from_ref(constant))
                        .into_iter()
                        .map(String::from),
                );
                body.insert(0, constant.clone());
            }
        }

        let mode = self.mode;
        self.library.functions.push(Function {
            name: name.into(),
            comment,
            role,
            mode,
            parameters,
            body,
        });
    }

    /// The statements under `head`, of whose `tokens` only the colon is left.
    fn block(&mut self, head: &Line, tokens: &mut Tokens) -> Parsed<Vec<Statement>> {
        tokens.expect(":")?;
        tokens.finish()?;

        let mut block = Vec::new();
        while let Some(line) = self.next_under(head) {
            if line.follows_blank && !block.is_empty() {
                block.push(Statement::Blank);
            }
            if !line.comments.is_empty() {
                block.push(Statement::Comment(line.comments.join(" ")));
            }

            let statement = self.statement(line)?;
            if let Some(last) = block.last_mut()
                && let Some(both) = horner::unrolled(last, &statement, self.library)
            {
                *last = both;
            } else {
                block.push(statement);
            }
        }
        Ok(block)
    }

    /// The block of a loop, whose variables are its own.
    fn loop_body(
        &mut self,
        head: &Line,
        tokens: &mut Tokens,
        item: Option<&str>,
    ) -> Parsed<Vec<Statement>> {
        let outer_count = self.variables.len();
        self.variables
            .extend(item.map(|name| Variable::new(name, Type::Number)));
        let body = self.block(head, tokens);
        self.variables.truncate(outer_count);
        body
    }

    fn statement(&mut self, line: &'a Line<'a>) -> Parsed<Statement> {
        let mut tokens = Tokens::of(line);
        let statement = match tokens.take() {
            "return" => Statement::Return(self.names().term(&mut tokens)?),
            "break" => Statement::Break,
            "if" => self.branches(line, &mut tokens)?,
            "for" => self.for_loop(line, &mut tokens)?,
            "while" => {
                let test = self.names().term(&mut tokens)?;
                Statement::While {
                    test,
                    body: self.loop_body(line, &mut tokens, None)?,
                }
            }
            name => self.assignment(name, &mut tokens)?,
        };
        tokens.finish()?;

        let suits_arrays = match &statement {
            Statement::If {
                then, otherwise, ..
            } => {
                let is_break =
                    |own: &Statement| matches!(own, Statement::Break | Statement::Comment(_));
                then.iter().all(is_break) && otherwise.is_empty()
            }
            Statement::While { .. } => false,
            _ => true,
        };
        if self.mode == Mode::Elementwise && !suits_arrays {
            return tokens.error("this cannot run on arrays");
        }
        Ok(statement)
    }

    fn assignment(&mut self, name: &str, tokens: &mut Tokens) -> Parsed<Statement> {
        if tokens.eat(":") {
            self.kind(tokens)?;
        }
        let operator = match tokens.take() {
            "=" => None,
            "+=" => Some(Operator::Add),
            "-=" => Some(Operator::Subtract),
            "*=" => Some(Operator::Multiply),
            "/=" => Some(Operator::Divide),
            _ => return tokens.error("this is no statement of the subset"),
        };

        let mut value = self.names().term(tokens)?;
        if let Some(operator) = operator {
            value = Term::binary(operator, Term::variable(name), value);
        }
        let kind = self.names().type_of(&value);
        match self.variables.iter().find(|own| own.name == name) {
            Some(earlier) if earlier.kind != kind => {
                return tokens.error("a variable changes its type");
            }
            Some(_) => {}
            None => self.variables.push(Variable::new(name, kind.clone())),
        }
        Ok(Statement::assign(name, kind, value))
    }

    fn branches(&mut self, head: &Line, tokens: &mut Tokens) -> Parsed<Statement> {
        let test = self.names().term(tokens)?;
        let then = self.block(head, tokens)?;

        let mut otherwise = Vec::new();
        if let Some(line) = self.rest.first()
            && line.indent == head.indent
            && matches!(line.tokens[0], "elif" | "else")
        {
            self.rest = &self.rest[1..];
            let mut tokens = Tokens::of(line);
            otherwise = match tokens.take() {
                "elif" => vec![self.branches(line, &mut tokens)?],
                _ => self.block(line, &mut tokens)?,
            };
        }
        Ok(Statement::If {
            test,
            then,
            otherwise,
        })
    }

    fn for_loop(&mut self, head: &Line, tokens: &mut Tokens) -> Parsed<Statement> {
        let item = tokens.take();
        if self.variables.iter().any(|own| own.name == item) {
            return tokens.error("a loop's variable must be new");
        }
        tokens.expect("in")?;

        let source = tokens.take();
        if matches!(self.library.constant(source), Some(Statement::Table { .. })) {
            let body = self.loop_body(head, tokens, Some(item))?;
            return Ok(Statement::Each {
                item: item.into(),
                table: source.into(),
                body,
            });
        }
        if source != "steps" || !tokens.eat("(") {
            return tokens.error("a loop runs over `steps` or a tuple");
        }

        let bounds = tokens.list(|tokens| self.names().term(tokens))?;
        let Ok([first, last]) = <[Term; 2]>::try_from(bounds) else {
            return tokens.error("`steps` takes two bounds");
        };
        let body = self.loop_body(head, tokens, Some(item))?;

        // Other languages read the counter and its bound again at each turn.
        let mut fixed = vec![item];
        last.each_name(&mut |name| fixed.push(name));
        if targets(&body).iter().any(|own| fixed.contains(&&*own.name)) {
            return tokens.error("the loop changes its counter or its bound");
        }
        Ok(Statement::Steps {
            counter: item.into(),
            first,
            last,
            body,
        })
    }
}

/// The value of a number, or of a quotient of two.
fn folded(term: &Term) -> Option<f64> {
    match term {
        Term::Number(value) => Some(*value),
        Term::Binary(Operator::Divide, sides) => Some(folded(&sides[0])? / folded(&sides[1])?),
        _ => None,
    }
}
