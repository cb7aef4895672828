//! An array of formulas as the definition of a function.

use super::expression::Writer;
use super::identifiers::identifiers;
use super::language::Language::{self, C, Jax, Python, R, Rust, Stan};
use super::language::{Binding, INDENT, Role};
use crate::export::routine::Routine;
use crate::expr::Expr;
use crate::expr::sharing::{Abbreviated, Naming, abbreviate};

/// A list that would take this many columns has each of its items on a line of its own.
const LINE_WIDTH: usize = 80;

impl Routine {
    pub(super) fn definition(&self, writer: &Writer) -> String {
        let language = writer.language();
        let arguments = identifiers(&self.arguments);
        let formulas = self.in_terms_of(&arguments);

        let mut body = prologue(language, &arguments, &formulas);
        for part in &formulas.parts {
            body.push(language.assignment(
                Binding::Constant,
                &part.name,
                &writer.expr(&part.value),
            ));
        }
        let entries: Vec<String> = formulas
            .formulas
            .iter()
            .map(|own| writer.expr(own))
            .collect();
        body.extend(self.epilogue(language, &arguments, &entries));

        let role = Role::Exported {
            order: self.forms[0].entries.order(),
            dimension: self.forms[0].entries.dimension(),
        };
        let definition = language.function(role, &self.name, &arguments, &body);
        match language {
            // The signature does not show what the array holds.
            C => format!("// point: {}\n{definition}", arguments.join(", ")),
            _ => definition,
        }
    }

    /// The entries with `identifiers` for the arguments, and temporaries for what they share.
    fn in_terms_of(&self, identifiers: &[String]) -> Abbreviated {
        let identifier_of = |name: &str| {
            let place = self.arguments.iter().position(|own| &**own == name)?;
            Some(Expr::symbol(&identifiers[place]))
        };
        let renamed = self.forms[0]
            .entries
            .map(|entry| entry.substitute(identifier_of));

        let temporaries = (1..).map(|number| format!("t{number}"));
        let free = temporaries.filter(|name| !identifiers.contains(name));
        abbreviate(renamed.entries(), Naming::ForCode, free)
    }

    /// The statements that hand back `entries`, which are in row-major order.
    fn epilogue(
        &self,
        language: Language,
        arguments: &[String],
        entries: &[String],
    ) -> Vec<String> {
        let order = self.forms[0].entries.order();
        let dimension = self.forms[0].entries.dimension();
        let array = |brackets: Brackets| nested(entries, order, dimension, brackets, "");

        let value = match language {
            Python | Jax => format!("_stack({}, {})", arguments[0], array(SQUARE)),
            R => {
                let shape = match order {
                    0 => "NULL".into(),
                    _ => format!("rep({dimension}, {order})"),
                };
                format!("divgeo_stack(.n, {shape}, {})", list(entries, R_LIST, ""))
            }
            Rust => array(SQUARE),
            // Square brackets make a row vector or a matrix, and braces an array.
            Stan if order == 1 => array(SQUARE) + "'",
            Stan if order <= 2 => array(SQUARE),
            Stan => array(BRACES),
            C => {
                let store = |(index, entry): (usize, &String)| format!("out[{index}] = {entry};");
                return entries.iter().enumerate().map(store).collect();
            }
        };
        vec![language.result(&value)]
    }
}

/// The statements that make `arguments` ready: broadcast to one shape in Python and R, and unpacked in C.
fn prologue(language: Language, arguments: &[String], formulas: &Abbreviated) -> Vec<String> {
    let all = arguments.join(", ");
    let is_used = |name: &str| {
        let parts = formulas.parts.iter().map(|part| &part.value);
        parts
            .chain(&formulas.formulas)
            .any(|own| own.mentions(name))
    };
    let used = arguments
        .iter()
        .enumerate()
        .filter(|(_, name)| is_used(name));

    match language {
        Python | Jax if arguments.len() == 1 => vec![format!("{all}, = _broadcast({all})")],
        Python | Jax => vec![format!("{all} = _broadcast({all})")],
        R => {
            let mut lines = vec![format!(".n <- max(lengths(list({all})))")];
            lines.extend(used.map(|(_, name)| format!("{name} <- rep_len({name}, .n)")));
            lines
        }
        C => {
            let unpack = |(index, name): (usize, &String)| {
                language.assignment(Binding::Constant, name, &format!("point[{index}]"))
            };
            let lines: Vec<String> = used.map(unpack).collect();
            if lines.is_empty() {
                vec!["(void)point;".into()]
            } else {
                lines
            }
        }
        Rust | Stan => Vec::new(),
    }
}

#[derive(Clone, Copy)]
struct Brackets {
    open: &'static str,
    close: &'static str,
}

const SQUARE: Brackets = Brackets {
    open: "[",
    close: "]",
};
const BRACES: Brackets = Brackets {
    open: "{",
    close: "}",
};
const R_LIST: Brackets = Brackets {
    open: "list(",
    close: ")",
};

/// An array of this order as nested lists, starting on a line that is indented by `indent`.
fn nested(
    entries: &[String],
    order: usize,
    dimension: usize,
    brackets: Brackets,
    indent: &str,
) -> String {
    if order == 0 {
        return entries[0].clone();
    }

    let deeper = format!("{indent}{INDENT}");
    let slices: Vec<String> = entries
        .chunks(entries.len() / dimension)
        .map(|slice| nested(slice, order - 1, dimension, brackets, &deeper))
        .collect();
    list(&slices, brackets, indent)
}

/// `items` on one line if they fit, and otherwise one to a line.
fn list(items: &[String], Brackets { open, close }: Brackets, indent: &str) -> String {
    const SEPARATOR: &str = ", ";

    let width: usize = items.iter().map(|item| item.len() + SEPARATOR.len()).sum();
    if width < LINE_WIDTH {
        return format!("{open}{}{close}", items.join(SEPARATOR));
    }

    let lines = items.join(&format!(",\n{indent}{INDENT}"));
    format!("{open}\n{indent}{INDENT}{lines}\n{indent}{close}")
}
