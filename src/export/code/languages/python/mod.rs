//! Python, with NumPy, JAX or PyTorch. Scalar code runs on Python's own floats in all three.
//!
//! This file has statements and definitions, [`terms`] has expressions, and [`traced`] has JAX's loops.

mod terms;
mod traced;

use super::{RENAMED_KEYWORDS, tuple};
use crate::export::code::dialect::{Blocks, Dialect, Phrase, Sections, Words, common_statement};
use crate::export::code::identifiers::is_among;
use crate::export::code::lines::{Lines, harmless};
use crate::export::code::scopes::declare;
use crate::export::code::tree::{
    Callee, Dispatch, Function, Mode, Outcome, Record, Role, Statement, Term,
};
use crate::export::library::PRIMITIVES;

const SCALAR_WORDS: Words = Words {
    comment: "#",
    prefix: "_",
    // An argument may be called `math`.
    infinity: "_float_inf",
    nan: "_float_nan",
    pi: "_float_pi",
    truths: ["False", "True"],
    terminator: "",
    blocks: Blocks::Colon,
    support: "",
};
const NUMPY_WORDS: Words = Words {
    infinity: "np.inf",
    nan: "np.nan",
    pi: "np.pi",
    support: include_str!("../../support/with_numpy.py"),
    ..SCALAR_WORDS
};
const JAX_WORDS: Words = Words {
    support: concat!(
        include_str!("../../support/with_jax.py"),
        "\n\n",
        include_str!("../../support/differences.py")
    ),
    ..NUMPY_WORDS
};
const TORCH_WORDS: Words = Words {
    infinity: "torch.inf",
    nan: "torch.nan",
    pi: "torch.pi",
    support: concat!(
        include_str!("../../support/with_torch.py"),
        "\n\n",
        include_str!("../../support/differences.py")
    ),
    ..SCALAR_WORDS
};

/// What begins the name of a primitive on Python's floats.
const ON_FLOATS: &str = "_float_";

/// The library of arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrays {
    NumPy,
    Jax,
    Torch,
}

pub(super) struct Python {
    arrays: Arrays,
    /// The mode and the parameters of the function that is being written.
    mode: Mode,
    parameters: Vec<String>,
}

impl Python {
    pub(super) fn new(arrays: Arrays) -> Self {
        Self {
            arrays,
            mode: Mode::Elementwise,
            parameters: Vec::new(),
        }
    }

    fn module(&self) -> &'static str {
        if self.arrays == Arrays::Torch {
            "torch"
        } else {
            "np"
        }
    }

    /// `head` and then `value`, in parentheses if it needs several lines.
    fn followed_by(&self, head: &str, value: &Term, lines: &mut Lines) {
        let phrase = self.term(&self.lifted(value));
        let whole = format!("{head} {}", phrase.text);
        if lines.fits(&whole)
            || matches!(
                value,
                Term::Call(Callee::Private(_), _) | Term::Construct(..)
            )
        {
            lines.code(&whole);
        } else {
            lines.bracketed(&format!("{head} ("), &phrase.text, ")");
        }
    }

    fn dispatch(&self, dispatch: &Dispatch, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        let unless_empty = |items: Vec<String>| (!items.is_empty()).then(|| tuple(&items));
        let functions = |names: &[String]| {
            unless_empty(names.iter().map(|own| self.private_name(own)).collect())
        };
        let layout: Vec<String> = dispatch.layout.iter().map(usize::to_string).collect();

        let arguments = [
            ("arguments", Some(tuple(&this.texts(&dispatch.arguments)))),
            ("columns", unless_empty(this.texts(&dispatch.columns))),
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
                "shape",
                unless_empty(vec![
                    dispatch.shape.dimension.to_string();
                    dispatch.shape.order
                ]),
            ),
            ("layout", (dispatch.shape.order > 0).then(|| tuple(&layout))),
            (
                "lazily",
                (dispatch.has_quadrature && self.arrays == Arrays::Jax).then(|| "True".into()),
            ),
        ];
        let given: Vec<String> = arguments
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name}={}", value?)))
            .collect();
        lines.one_to_a_line("return _evaluate(", &given, ")");
    }
}

fn docstring(text: &str, lines: &mut Lines) {
    let whole = format!("\"\"\"{}\"\"\"", harmless(text));
    if lines.fits(&whole) {
        lines.verbatim(&whole);
    } else {
        lines.code("\"\"\"");
        lines.marked("", text);
        lines.code("\"\"\"");
    }
}

impl Dialect for Python {
    fn words(&self) -> &Words {
        match (self.mode, self.arrays) {
            (Mode::Scalar, _) => &SCALAR_WORDS,
            (_, Arrays::NumPy) => &NUMPY_WORDS,
            (_, Arrays::Jax) => &JAX_WORDS,
            (_, Arrays::Torch) => &TORCH_WORDS,
        }
    }

    fn reserves(&self, word: &str) -> bool {
        is_among(word, RENAMED_KEYWORDS) || (self.arrays == Arrays::Torch && word == "torch")
    }

    fn primitive(&self, name: &str) -> String {
        let module = self.module();
        match name {
            "abs" if self.arrays == Arrays::NumPy => name.into(),
            "abs" | "min" | "max" if self.mode == Mode::Scalar => name.into(),
            _ if self.mode == Mode::Scalar => format!("{ON_FLOATS}{name}"),
            "abs" | "exp2" | "log1p" | "sinh" | "cosh" | "atanh" if self.arrays == Arrays::Jax => {
                self.private_name(name)
            }
            "min" | "max" if self.arrays == Arrays::NumPy => self.private_name(name),
            "min" | "max" => format!("{module}.{name}imum"),
            "asin" | "acos" | "atan" | "asinh" | "acosh" | "atanh" => {
                format!("{module}.arc{}", &name[1..])
            }
            _ => format!("{module}.{name}"),
        }
    }

    fn term(&self, term: &Term) -> Phrase {
        match self.mode {
            Mode::Elementwise => self.array_term(term),
            Mode::Scalar => self.scalar_term(term),
        }
    }

    fn statement(&self, statement: &Statement, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        let is_traced = self.mode == Mode::Elementwise && self.arrays == Arrays::Jax;
        match statement {
            Statement::Assign { target, value, .. } => {
                self.followed_by(&format!("{} =", target.name), value, lines)
            }
            Statement::Return(value) => self.followed_by("return", value, lines),
            Statement::Table { name, values } => {
                lines.bracketed(&format!("{name} = ("), &(this.numbers(values) + ","), ")");
            }
            // A loop over a table is unrolled, and runs to its end.
            Statement::If { .. } if is_traced => {}
            Statement::If { test, then, .. } if self.mode == Mode::Elementwise => {
                let test = Term::private("all", vec![test.clone()]);
                this.block(&format!("if {}:", this.text(&test)), then, lines);
            }
            Statement::Steps {
                counter,
                first,
                last,
                body,
            } if is_traced => self.traced_loop(counter, [first, last], body, lines),
            Statement::Steps {
                counter,
                first,
                last,
                body,
            } => {
                let steps = if self.mode == Mode::Scalar {
                    self.primitive("steps")
                } else {
                    "_steps".into()
                };
                this.block(
                    &format!(
                        "for {counter} in {steps}({}, {}):",
                        this.text(first),
                        this.text(last)
                    ),
                    body,
                    lines,
                );
            }
            Statement::Each { item, table, body }
                if self.mode == Mode::Elementwise && self.arrays == Arrays::Torch =>
            {
                this.block(&format!("for {item} in map(_real, {table}):"), body, lines);
            }
            Statement::Each { item, table, body } => {
                this.block(&format!("for {item} in {table}:"), body, lines)
            }
            Statement::Rows { row, column, body } => {
                this.block(&format!("for {row} in _float_rows({column}):"), body, lines)
            }
            _ => common_statement(self, statement, lines),
        }
    }

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match outcome {
            Outcome::Refuse(_) => lines.code("return None"),
            Outcome::Accept(_, entries) => {
                lines.one_to_a_line("return [", &this.texts(entries), "]")
            }
            Outcome::AcceptWhere(accepted, entries) => {
                let open = format!("return {}, [", this.text(&self.lifted(accepted)));
                lines.one_to_a_line(&open, &this.texts(entries), "]");
            }
            Outcome::Dispatch(dispatch) => self.dispatch(dispatch, lines),
            Outcome::Fill(..) | Outcome::Attempt { .. } => {
                unreachable!("the support tries the forms")
            }
        }
    }

    fn function(&self, mut function: Function, lines: &mut Lines) {
        declare(&function.parameters, &mut function.body);
        let parameters: Vec<String> = function
            .parameters
            .iter()
            .map(|own| own.name.clone())
            .collect();
        let name = match function.role {
            Role::Public(_) => function.name.clone(),
            _ => self.private_name(&function.name),
        };

        lines.bracketed(&format!("def {name}("), &parameters.join(", "), "):");
        if !function.comment.is_empty() {
            lines.indented(|lines| docstring(&function.comment, lines));
        }
        let inner: &dyn Dialect = &Self {
            arrays: self.arrays,
            mode: function.mode,
            parameters,
        };
        inner.body(&function.body, lines);
    }

    fn record(&self, record: &Record, lines: &mut Lines) {
        lines.code(&format!(
            "class {}(typing.NamedTuple):",
            self.private_name(&record.name)
        ));
        lines.indented(|lines| {
            docstring(&record.comment, lines);
            lines.blank();
            record
                .fields
                .iter()
                .for_each(|field| lines.code(&format!("{field}: float")));
        });
    }

    fn stored(&self, name: &str, values: &str, lines: &mut Lines) {
        let (open, close) = match self.arrays {
            Arrays::NumPy => ("np.array([", "])"),
            Arrays::Jax => ("numpy.array([", "])"),
            Arrays::Torch => ("torch.tensor([", "], dtype=torch.float64)"),
        };
        lines.bracketed(&format!("{name} = {open}"), values, close);
    }

    /// A primitive on Python's floats, copied from the library's own file.
    fn other_definition(&self, name: &str) -> Option<String> {
        let primitive = name.strip_prefix(ON_FLOATS)?;
        if is_among(primitive, "inf nan pi") {
            return Some(format!("{name} = math.{primitive}\n"));
        }
        if primitive == "rows" {
            return Some(format!(
                "def {name}(column):\n    return range(len(column))\n"
            ));
        }
        let head = format!("def {primitive}(");
        let rest = PRIMITIVES
            .split("\n\n\n")
            .find_map(|own| own.strip_prefix(&head))?;
        Some(format!(
            "def {name}({}\n",
            rest.replace(" -> Iterator[float]", "").trim_end()
        ))
    }

    fn file(&self, sections: &Sections) -> String {
        let code = sections.joined("\n\n");
        let uses = |module: &&str| {
            let lines = code
                .lines()
                .filter(|line| !line.trim_start().starts_with(['#', '"']));
            lines
                .flat_map(|line| {
                    line.split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c))
                })
                .any(|word| {
                    word.strip_prefix(module)
                        .is_some_and(|rest| rest.starts_with('.'))
                })
        };

        let standard = ["functools", "math", "typing", "warnings"]
            .into_iter()
            .filter(uses);
        let standard: String = standard
            .map(|module| format!("import {module}\n"))
            .collect();
        let [always, special] = match self.arrays {
            Arrays::NumPy => ["import numpy as np\n", "from scipy import special\n"],
            Arrays::Jax => [
                "import jax\nimport jax.numpy as np\nimport numpy\n",
                "from jax.scipy import special\n",
            ],
            Arrays::Torch => ["import torch\n", ""],
        };
        let special = if uses(&"special") { special } else { "" };
        format!("{standard}\n{always}{special}\n\n{code}")
    }
}
